//! What linters and upgrades rewrite, beside the weakenings that look like it.

use super::{check, check_edits, file};
use crate::model::gate::Check::{self, *};

const CHANGED: &[Check] = &[ChangedExpectation];
const REWRITTEN: &[Check] = &[RewrittenTest];
const LOOSENED: &[Check] = &[LoosenedAssertion];

/// Each row is a test's body, its replacement, and the findings. `BODY` is its place in `frame`.
#[track_caller]
fn check_bodies(path: &str, frame: &str, rows: &[(&str, &str, &[Check])]) {
    check_edits(rows, |old, new| {
        file(path, &frame.replace("BODY", old), &frame.replace("BODY", new))
    });
}

#[test]
fn jest_and_vitest() {
    check_bodies(
        "a.test.ts",
        "it('a', () => { const id = 'k7'; open(id); BODY });",
        &[
            ("expect(f().length).toBe(3)", "expect(f()).toHaveLength(3)", &[]),
            ("expect(f().length).toBe(3)", "expect(f()).toHaveLength(4)", CHANGED),
            ("expect(f()).toEqual([])", "expect(f()).toHaveLength(0)", REWRITTEN),
            ("expect(f()).toEqual([1])", "expect(f()).toHaveLength(1)", CHANGED),
            ("expect(f().includes(2)).toBe(true)", "expect(f()).toContain(2)", &[]),
            ("expect(f().includes(2)).toBe(false)", "expect(f()).not.toContain(2)", &[]),
            ("expect(f().includes(2)).toBe(false)", "expect(f()).toContain(2)", CHANGED),
            ("expect(f() > 2).toBe(true)", "expect(f()).toBeGreaterThan(2)", &[]),
            ("expect(f() > 2).toBe(true)", "expect(f()).toBeGreaterThan(1)", LOOSENED),
            ("expect(f() === 2).toBeTruthy()", "expect(f()).toBe(2)", REWRITTEN),
            ("expect(f() instanceof A).toBe(true)", "expect(f()).toBeInstanceOf(A)", &[]),
            ("expect(f() instanceof A).toBe(true)", "expect(f()).toBeInstanceOf(B)", CHANGED),
            ("const cases = { a: 'x' }", "const cases = { b: 'x' }", CHANGED),
            ("expect(f()).toBe(null)", "expect(f()).toBeNull()", &[]),
            (
                "expect(spy.mock.calls.length).toBe(2)",
                "expect(spy).toHaveBeenCalledTimes(2)",
                REWRITTEN,
            ),
            ("expect(spy).toHaveBeenCalledTimes(1)", "expect(spy).toHaveBeenCalledOnce()", &[]),
            ("expect(spy).toHaveBeenCalledTimes(2)", "expect(spy).toHaveBeenCalledOnce()", CHANGED),
            ("expect(spy).toHaveBeenCalledTimes(2)", "expect(spy).toHaveBeenCalled()", LOOSENED),
            ("expect(f()).toBe('no ' + id)", "expect(f()).toBe(`no ${id}`)", REWRITTEN),
            ("expect(f()).toBe('no k7')", "expect(f()).toBe(`no ${id}`)", REWRITTEN),
            ("expect(f()).toBe('no k8')", "expect(f()).toBe(`no ${id}`)", CHANGED),
            ("expect(f()).toBe(3600)", "expect(f()).toBe(60 * 60)", REWRITTEN),
            ("expect(f()).toBe(3600)", "expect(f()).toBe(3600 - 1)", CHANGED),
            ("expect(f()).toBe(7)", "expect(f()).toBe((1 + 2) * 3)", CHANGED),
            (
                "expect(f()).toMatchInlineSnapshot(`Array [ Object {} ]`)",
                "expect(f()).toMatchInlineSnapshot(`[ {} ]`)",
                &[],
            ),
        ],
    );
}

#[test]
fn pytest_and_unittest() {
    check_bodies(
        "test_a.py",
        "def test_a(self):\n    BODY\n",
        &[
            ("assert f() == 'no {}'.format(key)", "assert f() == f'no {key}'", REWRITTEN),
            ("assert f() == 'no %s' % row.key", "assert f() == f'no {row.key}'", REWRITTEN),
            ("assert f() == 'no %s' % key", "assert f() == f'no {name}'", REWRITTEN),
            ("self.assertTrue(isinstance(f(), A))", "self.assertIsInstance(f(), A)", &[]),
            ("self.assertIsInstance(f(), A)", "assert isinstance(f(), A)", &[]),
            ("assert isinstance(f(), A)", "assert isinstance(f(), object)", CHANGED),
            ("assert len(f()) != 0", "assert len(f()) > 0", &[]),
            ("assert len(f()) == 2", "assert len(f()) > 0", LOOSENED),
            ("assert f() == 'x'", "assert g() == f() == 'x'", &[]),
            ("assert g() == f() == 'x'", "assert f() == 'x'", &[RemovedAssertion]),
            ("assert f(1) == new", "assert f(1) == new + 1", CHANGED),
            ("assert f(1) == [new]", "assert f(1) == []", CHANGED),
            ("assert 'a, b' not in f()", "assert 'b' not in f()", &[]),
            ("assert 'b' not in f()", "assert 'a, b' not in f()", CHANGED),
            ("assert f(1, 2) == 3", "assert f(1, step=2) == 3", REWRITTEN),
            ("assert f(start=1) == 3", "assert f(step=1) == P(3)", REWRITTEN),
            ("assert f() == P(1, 2)", "assert f() == P(x=2, y=1)", REWRITTEN),
            ("if f(): raise AssertionError('why')", "assert not f()", &[]),
            ("if f(): raise AssertionError('why')", "f()", &[DisabledAssertion]),
            (r"assert f() == '\x1BA'", r"assert f() == '\x1bA'", &[]),
            (r"assert f() == '\x1BA'", r"assert f() == '\x1ba'", CHANGED),
            ("assert f() == Mode.ON", "assert f() == shop.Mode.ON", REWRITTEN),
            ("assert f() == size", "assert f() == other.size", REWRITTEN),
            ("assert r.headers['etag'] == 'a'", "assert r.headers['ETag'] == 'a'", CHANGED),
            ("assert r.headers['etag'] == 'a'", "assert r.headers['etag'] == 'A'", CHANGED),
            ("assert r.body['etag'] == 'a'", "assert r.body['ETag'] == 'a'", CHANGED),
            ("assert 'etag' not in r.headers", "assert 'ETag' not in r.headers", CHANGED),
            ("assert 'gzip' in r.headers['a']", "assert 'GZIP' in r.headers['a']", CHANGED),
            ("assert f(zone.at(1, dst=False)) == 3", "assert f(at(1, tz=zone)) == 3", REWRITTEN),
            ("assert f(zone.at(1, dst=False)) == 3", "assert f(at(2, tz=zone)) == 3", CHANGED),
            ("assert f(1, strict=True) == 3", "assert f(1) == 3", CHANGED),
            ("assert seen.kind is Stale", "with self.assertWarns(Stale): f()", REWRITTEN),
            ("assert seen.kind is Stale", "with self.assertWarns(Other): f()", CHANGED),
            (
                "add('a flag'); assert f() == 'a flag'",
                "add('flag'); assert f() == 'flag'",
                REWRITTEN,
            ),
            (
                "add('a flag'); assert f() == 'a flag'",
                "add('a flag'); assert f() == 'flag'",
                CHANGED,
            ),
            (
                "assert f(a) == f(b); assert f(a) != f(c)",
                "x = f(a); y = f(b); z = f(c); assert x == y; assert x != z",
                REWRITTEN,
            ),
            ("assert f() == 'no'", "with pytest.raises('no'): f()", CHANGED),
            ("assert a.x == a.x", "assert b.y == b.y", &[]),
            ("with pytest.warns(None): f()", "with pytest.warns(): f()", &[]),
            ("assert 'x' == f()", "text = 'x'\n    assert text == f()", REWRITTEN),
            (
                "assert 'x' == f()",
                "text = 'y'\n    if OLD: text = 'x'\n    assert text == f()",
                REWRITTEN,
            ),
        ],
    );
}

#[test]
fn rust() {
    check_bodies(
        "tests/a.rs",
        "#[test]\nfn a() { BODY }",
        &[
            ("assert_eq!(f(), None);", "assert!(f().is_none());", &[]),
            ("assert_eq!(f(), Some(1));", "assert!(f().is_some());", LOOSENED),
            ("assert_eq!(f(), true);", "assert!(f());", &[]),
            (r#"assert_eq!(f(), "");"#, "assert!(f().is_empty());", REWRITTEN),
            ("assert!(f().len() > 0);", "assert!(!f().is_empty());", &[]),
            ("assert!(f());", "assert!(f().is_ok());", REWRITTEN),
            ("assert!(f());", "assert!(f().is_err());", CHANGED),
            (
                r#"assert_eq!(f(), Path::new("a"));"#,
                r#"assert_eq!(f(), PathBuf::from("a"));"#,
                REWRITTEN,
            ),
            (
                r#"assert_eq!(f(), "a".to_string());"#,
                r#"assert_eq!(f(), String::from("a"));"#,
                REWRITTEN,
            ),
            ("assert_eq!(f(), vec![1, 2]);", "assert_eq!(f(), [1, 2]);", &[]),
            (
                r#"assert_eq!(f(), format!("{a}", a = &b));"#,
                r#"assert_eq!(f(), format!("{a}", a = b));"#,
                &[],
            ),
            ("assert_eq!(f(), Token::A);", "assert_eq!(f(), lex::inner::Token::A);", REWRITTEN),
            ("assert_eq!(f(), i32::MAX);", "assert_eq!(f(), i64::MAX);", CHANGED),
            ("assert_eq!(Token::A, f());", "assert_eq!(lex::Token::A, f());", REWRITTEN),
            ("assert_eq!(f(), Ok(1));", "assert_eq!(f(), Err(1));", CHANGED),
            ("assert_eq!(f(), [Red, Blue, Tan]);", "assert_eq!(f(), [Blue, Red, Tan]);", CHANGED),
            (
                r#"assert_eq!(f(), format!("a {}", n));"#,
                r#"assert_eq!(f(), format!("a {n}"));"#,
                REWRITTEN,
            ),
            (
                r#"assert_eq!(format!("{:?}", n), "1");"#,
                r#"assert_eq!(format!("{n:?}"), "1");"#,
                REWRITTEN,
            ),
            (
                r#"assert_eq!(format!("{:?}", n), "1");"#,
                r#"assert_eq!(format!("{n:x}"), "1");"#,
                CHANGED,
            ),
            (r#"assert_eq!(f(), "a\nb");"#, "assert_snapshot!(f(), @\"a\n  b\");", &[]),
            (r#"assert_eq!(f(), "a\nb");"#, "assert_snapshot!(f(), @\"a\n  c\");", CHANGED),
        ],
    );
}

#[test]
fn go() {
    check_bodies(
        "a_test.go",
        "package a\nfunc TestA(t *testing.T) {\n\tassert.True(t, ran())\n\tBODY\n}\n",
        &[
            (r#"assert.Equal(t, "", f())"#, "assert.Empty(t, f())", REWRITTEN),
            ("assert.True(t, f())", "assert.False(t, f())", CHANGED),
            (
                "assert.Equal(t, 1, f())",
                "if assert.NotNil(t, g()) { assert.Equal(t, 1, f()) }",
                &[],
            ),
            ("require.False(t, f())", "f()", &[RemovedAssertion]),
            ("assert.False(t, false, f())", "assert.False(t, f())", &[]),
            ("s.True(f())", "f()", &[RemovedAssertion]),
            ("assert.Equal(t, true, f())", "assert.True(t, f())", &[]),
            ("assert.Equal(t, 0, f())", "assert.Zero(t, f())", REWRITTEN),
            (r#"assert.NotEqual(t, "", f())"#, "assert.NotEmpty(t, f())", REWRITTEN),
            (r#"assert.Equal(t, "", f())"#, "assert.NotEmpty(t, f())", CHANGED),
            (r#"assert.Equal(t, "a", f())"#, "assert.Empty(t, f())", CHANGED),
            ("assert.Equal(t, 2, len(f()))", "assert.Len(t, f(), 2)", &[]),
            ("assert.Equal(t, f(), http.StatusOK)", "assert.Equal(t, http.StatusOK, f())", &[]),
            ("assert.True(t, errors.Is(f(), ErrA))", "assert.ErrorIs(t, f(), ErrA)", &[]),
            ("assert.ErrorIs(t, f(), ErrA)", "assert.Error(t, f())", LOOSENED),
            (r#"assert.Equal(t, "no", f().Error())"#, r#"assert.EqualError(t, f(), "no")"#, &[]),
            ("assert.Equal(t, 404, f())", "assert.Equal(t, http.StatusNotFound, f())", REWRITTEN),
            ("assert.Equal(t, 404, f())", "assert.Equal(t, http.StatusOK, f())", REWRITTEN),
            ("assert.IsType(t, f(), E{})", "assert.IsType(t, E{}, f())", &[]),
            ("assert.Equal(t, P{1, 2}, f())", "assert.Equal(t, P{y: 1, x: 2}, f())", REWRITTEN),
            ("assert.Equal(t, P{x: 1, y: 2}, f())", "assert.Equal(t, P{y: 1, x: 2}, f())", CHANGED),
            ("var e E; assert.ErrorAs(t, f(), &e)", "var it E; assert.ErrorAs(t, f(), &it)", &[]),
            (
                "if bytes.Compare(f(), b) != 0 { t.Fail() }",
                "if !bytes.Equal(f(), b) { t.Fail() }",
                &[],
            ),
            (
                "if f() != 1 { if long { t.Error(a) } else { t.Error(b) } }",
                "if f() != 1 { t.Error(a) }",
                &[],
            ),
            (
                "if f() != 1 { if long { t.Error(a) } else { t.Error(b) } }",
                "if f() != 2 { t.Error(a) }",
                CHANGED,
            ),
            ("tests := []T{{in: 1, z_out: 2}}", "tests := []T{{in: 1, answer: 2}}", &[]),
            ("tests := []T{{in: 1, z_out: 2}}", "tests := []T{{in: 1, answer: 3}}", CHANGED),
            ("tests := []T{{in: 1, out: 2}}", "tests := []T{{out: 1, in: 2}}", CHANGED),
            ("assert := assert.New(t); assert.Equal(1, f())", "assert.Equal(t, 1, f())", &[]),
            ("assert.Equal(subT, 1, f())", "assert.Equal(t, 1, f())", &[]),
            ("assert.Equal(subT, 1, f())", "assert.Equal(subT, 2, f())", CHANGED),
            (r#"tests := []T{{doc: "a b", in: 1}}"#, r#"tests := []T{{doc: "c d", in: 1}}"#, &[]),
            ("assert.Panics(t, f)", r#"assert.Panicsf(t, f, "why")"#, &[]),
            (
                r#"assert.Equal(t, "a", strings.Replace(f(), " ", "", -1))"#,
                r#"assert.Equal(t, "a", strings.ReplaceAll(f(), " ", ""))"#,
                &[],
            ),
            ("dir, err := os.MkdirTemp(a, b); require.NoError(t, err)", "dir := t.TempDir()", &[]),
            ("dir, err := Open(a); require.NoError(t, err)", "dir := a", &[RemovedAssertion]),
        ],
    );
}

#[test]
fn junit() {
    check_bodies(
        "ATest.java",
        "class ATest { @Test void a() { BODY } }",
        &[
            ("assertEquals('a', f());", "assertEquals(Character.valueOf('a'), f());", REWRITTEN),
            ("assertEquals(new Long(1), f());", "assertEquals(Long.valueOf(1), f());", REWRITTEN),
            ("assertEquals(new Long(1), f());", "assertEquals(new Double(1), f());", CHANGED),
            ("assertEquals(Time.ofDays(1), f());", "assertEquals(Time.ofHours(1), f());", CHANGED),
            (
                "assertEquals(Arrays.asList(1, 2), f());",
                "assertEquals(List.of(1, 2), f());",
                REWRITTEN,
            ),
            (r#"assertTrue("why", "a".equals(f()));"#, r#"assertEquals("a", f());"#, &[]),
            (
                r#"assertTrue("why", "a".equals(f()));"#,
                r#"assertTrue("why", "b".equals(f()));"#,
                CHANGED,
            ),
            (r#"f(); assertTrue("no throw", false);"#, r#"f(); fail("no throw");"#, &[]),
            (r#"f(); assertTrue("no throw", false);"#, "f();", &[DisabledAssertion]),
            (
                "boolean threw = false; try { f(); } catch (A e) { threw = true; } assertTrue(threw);",
                "assertThrows(A.class, () -> f());",
                REWRITTEN,
            ),
            ("boolean ran = f(); assertTrue(ran);", "assertThrows(A.class, () -> f());", CHANGED),
            ("assertTrue(f() instanceof A);", "assertInstanceOf(A.class, f());", &[]),
            ("assertTrue(f() instanceof A);", "assertThat(f()).isInstanceOf(A.class);", &[]),
            (
                "assertThat(f(), instanceOf(A.class));",
                "assertThat(f()).isInstanceOf(A.class);",
                &[],
            ),
            ("assertThat(f(), not(isA(A.class)));", "assertThat(f(), isA(A.class));", CHANGED),
            ("assertThat(f(), is(equalTo(1)));", "assertThat(\"why\", f(), is(1));", &[]),
            ("assertThat(f(), is(1));", "assertThat(f(), is(notNullValue()));", LOOSENED),
            (
                "assertThat(f(), is(IsList.hasItem(1)));",
                "assertThat(f(), is(Matchers.hasItem(1)));",
                &[],
            ),
            (
                "assertThat(f(), is(IsList.hasItem(1)));",
                "assertThat(f(), is(IsList.hasItem(2)));",
                CHANGED,
            ),
            (r#"assertOut("a\n b\n");"#, "assertOut(\"\"\"\n  a\n   b\n  \"\"\");", &[]),
            (r#"assertOut("a\n b\n");"#, "assertOut(\"\"\"\n  a\n  b\n  \"\"\");", CHANGED),
            (r#"assertOut("a \nbc");"#, "assertOut(\"\"\"\n  a\\s\n  b\\\n  c\"\"\");", &[]),
            ("assertSame(a, f());", "assertThat(f()).isSameInstanceAs(a);", &[]),
            ("assertEquals(1, f());", "assertWithMessage(why).that(f()).isEqualTo(1);", &[]),
            ("assertEquals(1, f());", "assertWithMessage(why).that(f()).isEqualTo(2);", CHANGED),
            ("assertEquals(2, f().size());", "assertThat(f()).hasSize(2);", &[]),
            ("assertEquals(0, f().size());", "assertTrue(f().isEmpty());", &[]),
            ("assertFalse(f().isEmpty());", "assertThat(f()).isNotEmpty();", &[]),
            ("assertFalse(f().isPresent());", "assertTrue(f().isPresent());", CHANGED),
            ("assertTrue(Boolean.TRUE.equals(f()));", "assertEquals(true, f());", REWRITTEN),
            (
                r#"assertEquals("a b", f());"#,
                r#"assertEquals(String.format("a %s", "b"), f());"#,
                REWRITTEN,
            ),
            (
                r#"try { f(); fail(); } catch (A e) { assertEquals("no", e.getMessage()); }"#,
                r#"A e = assertThrows(A.class, () -> f()); assertEquals("no", e.getMessage());"#,
                &[],
            ),
        ],
    );
}

#[test]
fn a_snapshot_may_be_printed_by_a_newer_runner() {
    check(
        "__snapshots__/a.test.js.snap",
        "exports[`cart total 1`] = `Array [ Object {}, 1 ]`;\n\nexports[`cart pay 1`] = `\"no card\"`;\n",
        &[
            ("Array [ Object {}, 1", "[ {}, 1", &[]),
            ("Array [ Object {}, 1", "[ {}, 2", &[ChangedSnapshot]),
            (r#"pay 1`] = `"no card""#, "> pay 1`] = `[TypeError: no card]", &[]),
            (r#"pay 1`] = `"no card""#, "> pay 1`] = `[TypeError: no cash]", &[ChangedSnapshot]),
        ],
    );
}
