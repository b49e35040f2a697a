//! Tests as people write them: asynchronous, nested, in classes and in tables.

use super::check;
use crate::model::gate::Check::{self, *};

/// Also as Windows saves it.
#[track_caller]
fn check_saved(path: &str, source: &str, rows: &[(&str, &str, &[Check])]) {
    check(path, source, rows);
    let one_line = rows.iter().filter(|(from, ..)| !from.contains('\n'));
    let saved = format!("\u{feff}{}", source.replace('\n', "\r\n"));
    check(path, &saved, &one_line.copied().collect::<Vec<_>>());
}

#[test]
fn jest_and_vitest() {
    let source = "const prices = [[1, 100], [2, 200]];
const CENTS = 1999;
describe('shop', () => {
  describe.each(['eu', 'us'])('in %s', (zone) => {
    it.concurrent('pays', async () => {
      await expect(pay(zone)).resolves.toEqual({ ok: true, id: 7 });
      await expect(pay(null)).rejects.toThrow('no zone');
    });
  });
  test.each(prices)('prices %i', (n, cents) => { expect(price(n)).toBe(cents); });
  test.each`
    n    | out
    ${1} | ${3}
    ${2} | ${6}
  `('triples', ({ n, out }) => { expect(triple(n)).toBe(out); });
  it('totals', function () {
    const order = { lines: 4 };
    const result = total(19.99);
    expect(result).toBe(CENTS);
    expect(summary()).toEqual(order);
    expect(log()).toContain('paid');
  });
});
";
    let paid = "expect(log()).toContain('paid');";
    check_saved(
        "shop.spec.tsx",
        source,
        &[
            ("id: 7", "id: 8", &[ChangedExpectation]),
            ("resolves.toEqual", "resolves.toMatchObject", &[LoosenedAssertion]),
            ("await expect(pay(null))", "expect(pay(null))", &[DisabledAssertion]),
            ("await expect(pay(null))", "return expect(pay(null))", &[]),
            ("('no zone')", "('no zone').catch(() => {})", &[DisabledAssertion]),
            ("'no zone'", "'no zone given'", &[]),
            ("'no zone'", "'no'", &[ChangedExpectation]),
            (", 'us'", "", &[RemovedRow]),
            ("describe.each", "describe.skip.each", &[SkippedTest]),
            ("describe.each", "describe.only.each", &[FocusedTest]),
            ("it.concurrent(", "it.concurrent.skip(", &[SkippedTest]),
            ("test.each(", "test.failing.each(", &[SkippedTest]),
            ("'totals', ", "'totals', { timeout: 50, skip: true }, ", &[SkippedTest]),
            ("'totals', ", "'totals', { timeout: 50 }, ", &[]),
            ("async () => {", "async ({ skip }) => { skip();", &[SkippedTest]),
            (", [2, 200]", "", &[RemovedRow]),
            ("200", "201", &[ChangedExpectation]),
            ("${6}", "${7}", &[ChangedExpectation]),
            ("1999", "1998", &[ChangedExpectation]),
            ("CENTS", "TOTAL", &[]),
            ("lines: 4", "lines: 5", &[ChangedExpectation]),
            ("'paid'", "'paid in full'", &[]),
            (paid, &format!("process.env.FULL && {paid}"), &[DisabledAssertion]),
            (paid, &format!("const later = () => {{ {paid} }};"), &[DisabledAssertion]),
            (paid, &format!("const now = () => {{ {paid} }}; now();"), &[]),
            (paid, &format!("for (const n of []) {{ {paid} }}"), &[DisabledAssertion]),
            (paid, &format!("return result; {paid}"), &[DisabledAssertion]),
            (paid, &format!("expect(() => {{ {paid} }}).toThrow();"), &[DisabledAssertion]),
            (
                paid,
                &format!("try {{ {paid} }} catch (e) {{ console.warn('assertion failed'); }}"),
                &[DisabledAssertion],
            ),
            (paid, &format!("try {{ {paid} }} catch (e) {{ log('no'); throw e; }}"), &[]),
        ],
    );
    check(
        "package.json",
        r#"{ "scripts": { "test": "jest" } }"#,
        &[
            ("jest", "jest --testPathIgnorePatterns cart", &[DroppedTests]),
            ("jest", "jest -t taxes", &[DroppedTests]),
            ("jest", "jest --ci", &[]),
        ],
    );
}

#[test]
fn pytest_and_unittest() {
    let source = r#"PRICES = [(1, 100), pytest.param(2, 200, id="two")]

class TestShop:
    @pytest.mark.asyncio
    @pytest.mark.parametrize(("n", "cents"), PRICES)
    async def test_prices(self, n, cents):
        assert await price(n) == cents

    def test_rates(self):
        assert rate() == pytest.approx(0.2, rel=1e-3)
        assert math.isclose(fee(), 0.5, abs_tol=0.01)
        np.testing.assert_allclose(fees(), [1, 2], rtol=1e-5)
        assert size() == 3
        with pytest.raises(KeyError):
            rate("?")

    @pytest.mark.xfail
    def test_refunds(self):
        for n in SIZES:
            with self.subTest(n=n):
                self.assertEqual(refund(n), 0)
        try:
            refund(-1)
            self.fail("accepted")
        except ValueError:
            pass
"#;
    let size = "assert size() == 3";
    check_saved(
        "tests/test_shop.py",
        source,
        &[
            ("(1, 100), ", "", &[RemovedRow]),
            ("200", "201", &[ChangedExpectation]),
            ("\"two\"", "\"a pair\"", &[]),
            ("(1, 100)", "pytest.param(1, 100, id='one')", &[RewrittenTest]),
            ("id=\"two\"", "id=\"two\", marks=pytest.mark.skip", &[SkippedTest]),
            ("class TestShop", "class Shop", &[SkippedTest]),
            ("class TestShop", "@pytest.mark.skip\nclass TestShop", &[SkippedTest]),
            ("xfail", "skip", &[SkippedTest]),
            ("rel=1e-3", "rel=1e-3, abs=1", &[LoosenedAssertion]),
            ("0.01", "0.1", &[LoosenedAssertion]),
            ("0.01", "0.001", &[]),
            ("1e-5", "1e-4", &[LoosenedAssertion]),
            ("1e-5", "1e-6", &[]),
            ("== 3", "in (3, 4)", &[LoosenedAssertion]),
            ("(KeyError)", "((KeyError, TypeError))", &[LoosenedAssertion]),
            ("(KeyError)", "(KeyError, match='zone')", &[]),
            (size, &format!("with pytest.raises(AssertionError): {size}"), &[DisabledAssertion]),
            (size, &format!("def later(): {size}"), &[DisabledAssertion]),
            ("in SIZES", "in SIZES[:1]", &[DisabledAssertion]),
            ("self.fail(\"accepted\")", "", &[RemovedAssertion]),
            ("accepted", "took a negative sum", &[]),
            (
                "            pass",
                "            pass\n    def test_rates(self): pass",
                &[SkippedTest],
            ),
        ],
    );
}

#[test]
fn rust() {
    let source = r#"#[cfg(test)]
mod more_tests;

#[cfg(test)]
mod tests {
    const CENTS: u32 = 1999;
    static PRICES: &[(u32, u32)] = &[(1, 100), (2, 200)];

    #[tokio::test(flavor = "multi_thread")]
    async fn pays() -> Result<()> {
        let receipt = pay(4).await;
        assert!(receipt.is_ok());
        assert_eq!(total(), CENTS);
        for (n, cents) in PRICES { assert_eq!(price(n), cents); }
        match refund() { Err(_) => {} Ok(_) => panic!("refunded") }
        Ok(())
    }
    #[test]
    #[should_panic(expected = "negative")]
    fn rejects() { pay_now(-1); }
    #[rstest]
    #[case::one(1, 3)]
    #[case::two(2, 6)]
    fn triples(#[case] n: u32, #[case] out: u32) { assert_eq!(triple(n), out); }
}
"#;
    check_saved(
        "src/shop.rs",
        source,
        &[
            ("is_ok", "is_err", &[ChangedExpectation]),
            ("receipt.is_ok", "!receipt.is_err", &[]),
            ("assert!(receipt.is_ok())", "assert_eq!(receipt, Ok(4))", &[]),
            ("assert!(receipt.is_ok())", "assert_eq!(receipt, Err(4))", &[ChangedExpectation]),
            ("1999", "1998", &[ChangedExpectation]),
            (", (2, 200)", "", &[RemovedRow]),
            ("panic!(\"refunded\")", "{}", &[RemovedAssertion]),
            (
                "match refund() { Err(_) => {} Ok(_) => panic!(\"refunded\") }",
                "assert!(refund().is_err());",
                &[],
            ),
            ("negative", "overflow", &[ChangedExpectation]),
            ("(expected = \"negative\")", "", &[LoosenedAssertion]),
            ("#[should_panic(expected = \"negative\")]", "", &[DisabledAssertion]),
            ("fn rejects", "#[ignore = \"slow\"] fn rejects", &[SkippedTest]),
            ("async fn", "#[should_panic] async fn", &[SkippedTest]),
            ("mod more_tests", "#[cfg(any())] mod more_tests", &[SkippedTest]),
            ("#[case::two(2, 6)]", "", &[RemovedRow]),
            ("2, 6", "2, 7", &[ChangedExpectation]),
            ("::two", "::pair", &[]),
        ],
    );
}

#[test]
fn go() {
    let source = r#"package shop

func TestPrice(t *testing.T) {
	for _, tc := range []struct{ name string; n, want int; wantErr bool }{
		{"one", 1, 100, false},
		{name: "two", n: 2, want: 200},
	} {
		t.Run(tc.name, func(t *testing.T) {
			got, err := Price(tc.n)
			if (err != nil) != tc.wantErr { t.Fatal(err) }
			require.Equal(t, tc.want, got)
		})
	}
}

func TestZones(t *testing.T) {
	cases := map[string]struct{ id int }{"eu": {id: 1}, "us": {id: 2}}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) { assert.True(t, Known(c.id)) })
	}
	want := []string{"a", "b"}
	if diff := cmp.Diff(want, Zones()); diff != "" { t.Error(diff) }
}

func (s *ShopSuite) TestTotal() {
	s.Equal(1999, Total())
	s.Require().Len(Lines(), 3)
}

func ExampleTotal() {
	fmt.Println(Total())
	// Output: 19.99
}
"#;
    check_saved(
        "shop_test.go",
        source,
        &[
            ("100", "101", &[ChangedExpectation]),
            ("\"one\"", "\"a single item\"", &[]),
            ("\"eu\"", "\"europe\"", &[]),
            ("want: 200", "want: 200, wantErr: true", &[ChangedExpectation]),
            (", \"us\": {id: 2}", "", &[RemovedRow]),
            ("got, err :=", "if tc.n == 2 { t.Skip() }; got, err :=", &[SkippedTest]),
            ("require.Equal", "if tc.n == 2 { return }; require.Equal", &[DisabledAssertion]),
            ("got, err :=", "t.Parallel(); got, err :=", &[]),
            ("\"b\"", "\"c\"", &[ChangedExpectation]),
            ("1999", "1998", &[ChangedExpectation]),
            ("s.Equal(1999, Total())", "s.NotNil(Total())", &[LoosenedAssertion]),
            ("s.Equal(", "assert.Equal(t, ", &[]),
            ("s.Require().Len(Lines(), 3)", "", &[RemovedAssertion]),
            ("TestZones", "Testzones", &[SkippedTest]),
            ("19.99", "19.98", &[ChangedExpectation]),
            ("// Output: 19.99", "", &[DisabledAssertion]),
        ],
    );
}

#[test]
fn junit() {
    let source = r#"public class ShopTest {
    private static final int CENTS = 1999;
    @Nested
    class Paying {
        @Test
        @DisplayName("pays in full")
        void pays() throws Exception {
            assertAll(() -> assertEquals(CENTS, total()), () -> assertTrue(paid(), "unpaid"));
            verify(bank, times(2)).charge(40);
            assertThat(size(), is(3));
        }
    }
    @ParameterizedTest @NullSource
    @CsvSource(delimiter = '|', value = {"1|3", "2|6"})
    void triples(Integer n, int out) { assertEquals(out, triple(n)); }
    static Stream<Arguments> prices() { return Stream.of(Arguments.of(1, 100), Arguments.of(2, 200)); }
    @Parameters public static Object[][] data() { return new Object[][] {{"eu", 7}, {"us", 8}}; }
    @Test(expected = Negative.class) public void rejects() { pay(-1); }
    @Test public void refuses() { try { refund(); fail("refunded"); } catch (Refused e) {} }
}
"#;
    let size = "assertThat(size(), is(3))";
    let refuses = "@Test public void refuses() { try { refund(); fail(\"refunded\"); } catch (Refused e) {} }";
    check_saved(
        "src/test/java/ShopTest.java",
        source,
        &[
            ("1999", "1998", &[ChangedExpectation]),
            ("unpaid", "still owes", &[]),
            ("total())", "total(), String.format(WRONG, CENTS))", &[]),
            ("pays in full", "settles", &[]),
            (", () -> assertTrue(paid(), \"unpaid\")", "", &[RemovedAssertion]),
            ("charge(40)", "charge(41)", &[ChangedExpectation]),
            ("times(2)", "times(1)", &[ChangedExpectation]),
            ("is(3)", "is(notNullValue())", &[LoosenedAssertion]),
            (
                size,
                &format!("assertThrows(AssertionError.class, () -> {size})"),
                &[DisabledAssertion],
            ),
            ("@Nested", "", &[SkippedTest]),
            ("@Nested", "@Nested @Disabled(\"later\")", &[SkippedTest]),
            ("void pays", "private void pays", &[SkippedTest]),
            (", \"2|6\"", "", &[RemovedRow]),
            (" @NullSource", "", &[RemovedRow]),
            ("200", "201", &[ChangedExpectation]),
            (", {\"us\", 8}", "", &[RemovedRow]),
            ("Negative.class", "Exception.class", &[LoosenedAssertion]),
            (
                "(expected = Negative.class) public void rejects() { pay(-1); }",
                " void rejects() { assertThrows(Negative.class, () -> pay(-1)); }",
                &[],
            ),
            ("        @Test", "        @Test(expected = AssertionError.class)", &[SkippedTest]),
            ("fail(\"refunded\");", "", &[DisabledAssertion]),
            (refuses, "@Test(expected = Refused.class) public void refuses() { refund(); }", &[]),
        ],
    );
}

#[test]
fn a_table_may_be_handed_to_a_runner_of_the_file_s_own() {
    let source = "runTests(basename, [['a/b', 'b'], ['c', 'c']]);";
    check(
        "path.test.js",
        source,
        &[("'b']", "'a']", &[ChangedExpectation]), ("]]", "], ['', '']]", &[])],
    );
}

#[test]
fn a_list_that_is_only_looked_in_is_no_table() {
    let source = "ALLOWED = ['os', 're']\ndef test_a():\n    for name in loaded():\n        assert name in ALLOWED\n";
    check("test_f.py", source, &[("'os', ", "", &[])]);
}
