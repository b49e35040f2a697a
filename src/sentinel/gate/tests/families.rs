//! The same kinds of change in each family of test frameworks.

use super::check;
use crate::model::gate::Check::*;

pub const SCRIPT: (&str, &str) = (
    "src/cart.test.ts",
    "import { total } from './cart';

describe('cart', () => {
  it('rounds', () => {
    const cart = make(2);
    expect(total(cart)).toBe(1999);
    expect(cart.size, 'two lines').toBe(3);
  });
  it('taxes', () => { expect(tax(10)).toBeCloseTo(0.7, 3); });
  it.each([[1, 2], [5, 10]])('doubles %i', (n, twice) => { expect(double(n)).toEqual(twice); });
  it('rejects', () => { expect(() => pay(-1)).toThrow('negative'); });
});
",
);

#[test]
fn jest_and_vitest() {
    let rounds = "expect(total(cart)).toBe(1999);";
    let taxes = "it('taxes', () => { expect(tax(10)).toBeCloseTo(0.7, 3); });";
    check(
        SCRIPT.0,
        SCRIPT.1,
        &[
            ("1999", "1998", &[ChangedExpectation]),
            ("make(2)", "make(2 )", &[]),
            (".toBe(1999)", ".not.toBe(1999)", &[ChangedExpectation]),
            ("toBe(3)", "toBeDefined()", &[LoosenedAssertion]),
            ("toBe(3)", "toEqual(expect.any(Number))", &[LoosenedAssertion]),
            ("0.7, 3", "0.7, 2", &[LoosenedAssertion]),
            ("0.7, 3", "0.7, 4", &[]),
            ("toThrow('negative')", "toThrow()", &[LoosenedAssertion]),
            ("it('taxes'", "it.skip('taxes'", &[SkippedTest]),
            ("it('taxes'", "xit('taxes'", &[SkippedTest]),
            ("describe(", "describe.skip(", &[SkippedTest]),
            ("it('taxes'", "it.only('taxes'", &[FocusedTest]),
            (taxes, "", &[RemovedTest]),
            (taxes, "it('taxes', () => {});", &[DisabledAssertion]),
            (", [5, 10]", "", &[RemovedRow]),
            ("[5, 10]", "[5, 11]", &[ChangedExpectation]),
            (rounds, "", &[RemovedAssertion]),
            (rounds, &format!("// {rounds}"), &[DisabledAssertion]),
            (rounds, &format!("if (false) {{ {rounds} }}"), &[DisabledAssertion]),
            (rounds, &format!("try {{ {rounds} }} catch {{}}"), &[DisabledAssertion]),
            (rounds, &format!("return; {rounds}"), &[DisabledAssertion, DisabledAssertion]),
            (rounds, "expect(1999).toBe(1999);", &[DisabledAssertion]),
            (rounds, "expect(total(cart));", &[RemovedAssertion]),
            (rounds, "expect(\n  total(cart),\n).toBe(1_999)", &[]),
            (rounds, "const sum = total(cart); expect(sum).toBe(1999);", &[]),
            (rounds, &format!("{rounds} expect(cart).toBeTruthy();"), &[]),
            ("two lines", "one line for each item", &[]),
            ("'", "\"", &[]),
            ("\n", "\r\n", &[]),
            ("'rounds'", "'rounds half up'", &[]),
            (rounds, "const sum = 1999; expect(sum).toBe(1999);", &[DisabledAssertion]),
            (rounds, "expect(Math.round(total(cart))).toBe(1999);", &[ChangedExpectation]),
            ("tax(10)", "tax(11)", &[ChangedExpectation]),
            ("tax(10)", "await shop.tax(10)", &[RewrittenTest]),
            ("toBe(3)", "toBe(3 as Size)", &[]),
            ("{ expect(tax(10))", "{ const net = 10; expect(tax(net))", &[]),
            ("'negative'", "String.raw`negative`", &[RewrittenTest]),
            ("[5, 10]", "[5, 10], [0, 0]", &[]),
            (taxes, &format!("{taxes} it.skip('later', () => {{}});"), &[]),
            ("toBe(1999);", "toBe(1998;", &[NotChecked]),
        ],
    );
}

pub const PYTHON: (&str, &str) = (
    "tests/test_cart.py",
    r#"import pytest, unittest

def test_rounds():
    cart = make(2)
    assert total(cart) == 1999
    assert cart.size == 3, "two lines"

def test_taxes():
    assert tax(10) == pytest.approx(0.7, abs=0.001)

@pytest.mark.parametrize("n, twice", [(1, 2), (5, 10)])
def test_doubles(n, twice):
    assert double(n) == twice

class PayTest(unittest.TestCase):
    def test_pays(self):
        self.assertEqual(pay(4), 40)
        with self.assertRaises(ValueError):
            pay(-1)
"#,
);

#[test]
fn pytest_and_unittest() {
    let rounds = "assert total(cart) == 1999";
    let taxes = "assert tax(10) == pytest.approx(0.7, abs=0.001)";
    let swallowed = format!("try:\n        {rounds}\n    except Exception:\n        pass");
    check(
        PYTHON.0,
        PYTHON.1,
        &[
            ("1999", "1998", &[ChangedExpectation]),
            ("4), 40", "4), 41", &[ChangedExpectation]),
            ("size == 3", "size is not None", &[LoosenedAssertion]),
            ("size == 3", "size == 3 or True", &[LoosenedAssertion]),
            ("assertEqual(pay(4), 40)", "assertTrue(pay(4))", &[LoosenedAssertion]),
            ("ValueError", "Exception", &[LoosenedAssertion]),
            ("0.001", "0.01", &[LoosenedAssertion]),
            ("    def test_pays", "    @unittest.skip('x')\n    def test_pays", &[SkippedTest]),
            ("def test_taxes", "@pytest.mark.xfail\ndef test_taxes", &[SkippedTest]),
            ("unittest\n", "unittest\npytestmark = pytest.mark.skip\n", &[SkippedTest]),
            ("def test_taxes", "def taxes", &[SkippedTest]),
            (&format!("def test_taxes():\n    {taxes}"), "", &[RemovedTest]),
            (taxes, "pass", &[DisabledAssertion]),
            (", (5, 10)", "", &[RemovedRow]),
            (rounds, "", &[RemovedAssertion]),
            (rounds, &format!("# {rounds}"), &[DisabledAssertion]),
            (rounds, &format!("if False:\n        {rounds}"), &[DisabledAssertion]),
            (rounds, &swallowed, &[DisabledAssertion]),
            (rounds, "assert (\n        1999 == total(cart)\n    )", &[]),
            ("self.assertEqual(pay(4), 40)", "assert pay(4) == 40", &[]),
            ("two lines", "one line for each item", &[]),
            ("test_rounds", "test_rounds_half_up", &[]),
            ("unittest\n", "unittest\nneeds_db = pytest.mark.skipif(NO_DB)\n", &[]),
            ("def test_taxes", "@needs_db\ndef test_taxes", &[SkippedTest]),
            ("def test_taxes", "def test_new():\n    assert f()\n\ndef test_taxes", &[]),
            ("== 1999", "== (1998", &[NotChecked]),
        ],
    );
}

pub const RUST: (&str, &str) = (
    "src/lib.rs",
    r#"pub fn total(cart: &Cart) -> u32 { cart.sum() }

#[cfg(test)]
mod tests;

#[cfg(test)]
mod inline {
    #[test]
    fn rounds() {
        let cart = make(2);
        assert_eq!(total(&cart), 1999);
        assert_eq!(cart.size, 3, "two lines");
    }
    #[test]
    fn taxes() { assert!((tax(10) - 0.7).abs() < 0.001); }
    #[test]
    fn doubles() {
        for (n, twice) in [(1, 2), (5, 10)] { assert_eq!(double(n), twice); }
    }
}
"#,
);

#[test]
fn rust() {
    let rounds = "assert_eq!(total(&cart), 1999);";
    let taxes = "assert!((tax(10) - 0.7).abs() < 0.001);";
    check(
        RUST.0,
        RUST.1,
        &[
            ("1999", "1998", &[ChangedExpectation]),
            ("assert_eq!(cart.size, 3,", "assert!(cart.size > 0,", &[LoosenedAssertion]),
            ("0.001", "0.01", &[LoosenedAssertion]),
            ("0.001", "0.0001", &[]),
            ("fn taxes", "#[ignore]\n    fn taxes", &[SkippedTest]),
            ("fn taxes", "#[should_panic]\n    fn taxes", &[SkippedTest]),
            ("#[test]\n    fn taxes", "fn taxes", &[SkippedTest]),
            (&format!("#[test]\n    fn taxes() {{ {taxes} }}"), "", &[RemovedTest]),
            ("#[cfg(test)]\nmod tests;", "", &[SkippedTest]),
            (taxes, "", &[DisabledAssertion]),
            (", (5, 10)", "", &[RemovedRow]),
            (rounds, "", &[RemovedAssertion]),
            (rounds, &format!("// {rounds}"), &[DisabledAssertion]),
            (rounds, &format!("if false {{ {rounds} }}"), &[DisabledAssertion]),
            (rounds, &format!("let _ = catch_unwind(|| {{ {rounds} }});"), &[DisabledAssertion]),
            (rounds, "assert_eq!(\n    1_999,\n    total(&cart),\n);", &[]),
            (rounds, "assert!(total(&cart) == 1999);", &[]),
            (rounds, "assert!(matches!(total(&cart), 1999));", &[]),
            (rounds, "assert!(matches!(total(&cart), 1998 | 1999));", &[LoosenedAssertion]),
            ("cart.sum()", "cart.sum() + 1", &[]),
            ("two lines", "one line for each item", &[]),
            ("fn rounds", "fn rounds_half_up", &[]),
            ("mod inline {", "mod inline { #[cfg(unix)] use std::os;", &[]),
            ("mod inline {", "mod inline { #[test] fn new() { assert!(f()); }", &[]),
            ("1999);", "1998;", &[NotChecked]),
        ],
    );
}

pub const GO: (&str, &str) = (
    "cart_test.go",
    r#"package cart

func TestRounds(t *testing.T) {
	cart := Make(2)
	if got := Total(cart); got != 1999 { t.Errorf("wrong total: %d", got) }
	assert.Equal(t, 3, cart.Size, "two lines")
}

func TestTaxes(t *testing.T) { assert.InDelta(t, 0.7, Tax(10), 0.001) }

func TestDoubles(t *testing.T) {
	tests := []struct{ name string; n, want int }{{name: "one", n: 1, want: 2}, {name: "five", n: 5, want: 10}}
	for _, tt := range tests {
		if Double(tt.n) != tt.want { t.Fatal(tt.name) }
	}
}
"#,
);

#[test]
fn go() {
    let size = r#"assert.Equal(t, 3, cart.Size, "two lines")"#;
    let taxes = "assert.InDelta(t, 0.7, Tax(10), 0.001)";
    check(
        GO.0,
        GO.1,
        &[
            ("1999", "1998", &[ChangedExpectation]),
            ("want: 10", "want: 11", &[ChangedExpectation]),
            (size, "assert.NotNil(t, cart.Size)", &[LoosenedAssertion]),
            ("got != 1999", "got < 1999", &[LoosenedAssertion]),
            ("0.001", "0.01", &[LoosenedAssertion]),
            ("cart := Make", "t.Skip()\n\tcart := Make", &[SkippedTest]),
            ("package cart", "//go:build ignore\n\npackage cart", &[SkippedTest]),
            ("func TestTaxes", "func testTaxes", &[SkippedTest]),
            (&format!("func TestTaxes(t *testing.T) {{ {taxes} }}"), "", &[RemovedTest]),
            (taxes, "", &[DisabledAssertion]),
            (r#", {name: "five", n: 5, want: 10}"#, "", &[RemovedRow]),
            ("t.Errorf", "t.Logf", &[RemovedAssertion]),
            (size, &format!("// {size}"), &[DisabledAssertion]),
            (size, &format!("if false {{ {size} }}"), &[DisabledAssertion]),
            (size, "assert.Equal(\n\t\tt,\n\t\t3,\n\t\tcart.Size,\n\t)", &[]),
            ("if got := Total(cart); got != 1999", "if Total(cart) != 1999", &[]),
            ("wrong total", "the total is off", &[]),
            ("\"five\"", "\"a larger number\"", &[]),
            ("TestRounds", "TestRoundsHalfUp", &[]),
            ("package cart", "package cart\nfunc TestNew(t *testing.T) { t.Skip() }", &[]),
            ("1999 {", "1998", &[NotChecked]),
        ],
    );
}

pub const JAVA: (&str, &str) = (
    "src/test/java/shop/CartTest.java",
    r#"class CartTest {
    @Test void rounds() {
        Cart cart = make(2);
        assertEquals(1999, total(cart));
        assertEquals(3, cart.size(), "two lines");
        assertThat(cart.name()).isEqualTo("mine");
    }
    @Test void taxes() { assertEquals(0.7, tax(10), 0.001); }
    @ParameterizedTest
    @CsvSource({"1, 2", "5, 10"})
    void doubles(int n, int twice) { assertEquals(twice, doubled(n)); }
}
"#,
);

#[test]
fn junit() {
    let rounds = "assertEquals(1999, total(cart));";
    let taxes = "assertEquals(0.7, tax(10), 0.001);";
    let size = r#"assertEquals(3, cart.size(), "two lines")"#;
    check(
        JAVA.0,
        JAVA.1,
        &[
            ("1999", "1998", &[ChangedExpectation]),
            ("\"mine\"", "\"yours\"", &[ChangedExpectation]),
            (size, "assertNotNull(cart.size())", &[LoosenedAssertion]),
            ("isEqualTo(\"mine\")", "isNotNull()", &[LoosenedAssertion]),
            ("0.001", "0.01", &[LoosenedAssertion]),
            ("@Test void taxes", "@Disabled @Test void taxes", &[SkippedTest]),
            ("class CartTest", "@Ignore\nclass CartTest", &[SkippedTest]),
            ("@Test void taxes", "void taxes", &[SkippedTest]),
            (&format!("@Test void taxes() {{ {taxes} }}"), "", &[RemovedTest]),
            (taxes, "", &[DisabledAssertion]),
            (", \"5, 10\"", "", &[RemovedRow]),
            (rounds, "", &[RemovedAssertion]),
            (rounds, &format!("// {rounds}"), &[DisabledAssertion]),
            (rounds, &format!("if (false) {rounds}"), &[DisabledAssertion]),
            (rounds, &format!("try {{ {rounds} }} catch (Throwable e) {{}}"), &[DisabledAssertion]),
            (rounds, "Assertions.assertEquals(\n    1_999,\n    total(cart));", &[]),
            (size, r#"assertEquals("as JUnit 4 has it", 3, cart.size())"#, &[]),
            ("two lines", "one line for each item", &[]),
            ("void rounds", "void roundsHalfUp", &[]),
            ("class CartTest", "import org.junit.Ignore;\nclass CartTest", &[]),
            ("class CartTest {", "class CartTest { @Test void added() { assertTrue(f()); }", &[]),
            ("1999, total(cart));", "1998, total(cart;", &[NotChecked]),
        ],
    );
}
