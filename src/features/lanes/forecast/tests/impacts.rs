use super::*;
use crate::syntax::api;

/// What happens to new code in `caller` when `path` goes from `old` to `new`.
fn check(path: &str, old: &str, new: &str, caller: &str, code: &str) -> String {
    let change = |path: &str, old: &str, new: &str| {
        let read = |source: &str| api::read(path, source.as_bytes()).expect(source);
        // Through JSON, as it is cached and shared.
        let json = serde_json::to_string(&ApiChange::between(read(old), read(new))).unwrap();
        serde_json::from_str::<ApiChange>(&json).unwrap()
    };
    let before = if caller == path { old } else { "" };
    let broken =
        change(path, old, new).breaks(&change(caller, before, &format!("{before}\n{code}")));
    broken
        .iter()
        .map(|call| format!("{} {}", call.callee.function, call.callee.change))
        .collect::<Vec<_>>()
        .join("; ")
}

#[test]
#[rustfmt::skip]
fn a_broken_call_is_found_in_each_language() {
    for (path, old, new, caller, code, expected) in [
        ("src/auth.rs", "pub fn login(u: &str) {}", "pub fn login(u: &str, otp: u8) {}",
         "src/x.rs", "use crate::auth::login; fn f() { login(\"a\"); }",
         "login changed from (u: &str) to (u: &str, otp: u8)"),
        ("src/auth.rs", "pub fn login(u: u8) { 1 }", "pub fn sign_in(u: u8) { 1 }",
         "src/x.rs", "fn f() { assert!(auth::login(1)); }", "login renamed to sign_in"),
        ("src/a.rs", "impl Cart { fn net_price(&self, n: u8) {} }", "impl Cart { fn net_price(&self, n: u64) {} }",
         "src/x.rs", "fn f() { cart.net_price(n); }", "Cart.net_price changed from (n: u8) to (n: u64)"),
        ("src/a.rs", "impl Cart { fn new() {} }", "", "src/x.rs", "fn f() { Cart::new(); }", "Cart.new removed"),
        ("a.rs", "fn get() {}", "", "a.rs", "fn f() { get(); }", "get removed"),
        ("app/tax.py", "def rate(a, zone=1): pass", "def rate(a, region=1): pass",
         "x.py", "from app.tax import rate\nrate(1, zone=2)", "rate changed from (a, zone?) to (a, region?)"),
        ("tax.py", "def rate(a, b): pass", "def rate(b, a): pass",
         "x.py", "import tax as t\nt.rate(1, 2)", "rate changed from (a, b) to (b, a)"),
        ("m.py", "class Cart:\n def __init__(self): pass", "class Cart:\n def __init__(self, user: str): pass",
         "x.py", "from m import Cart\nCart()", "Cart changed from () to (user)"),
        ("src/date-utils.js", "export const parse = s => 1", "",
         "x.ts", "import { parse } from './date-utils';\r\nparse('a')", "parse removed"),
        ("db/index.js", "function query(a) {}", "function query(a, b, ...c) {}",
         "x.js", "const db = require('./db'); db.query(1)", "query changed from (a) to (a, b, ...c)"),
        ("a.ts", "class Cart { total(a?: number) {} }", "class Cart { total(a: number) {} }",
         "x.tsx", "const C = (c: Cart) => <p>{c.total()}</p>", "Cart.total changed from (a?: number) to (a: number)"),
        ("tax/a.go", "package tax\nfunc Rate(a, b int) {}\n", "package tax\nfunc Rate(a int) {}\n",
         "x.go", "package x\nimport \"app/tax\"\nfunc f() { tax.Rate(1, 2) }\n", "Rate changed from (a: int, b: int) to (a: int)"),
        ("p/a.go", "package p\nfunc (c *Cart) AddItem() {}\n", "package p\n",
         "p/b.go", "package p\nfunc f() { c.AddItem() }\n", "Cart.AddItem removed"),
        ("p/Tax.java", "class Tax { static int of(int a) {} static int of() {} }", "class Tax { static int of() {} }",
         "q/X.java", "class X { void f() { Tax.of(1); } }", "Tax.of changed from (a: int) to ()"),
        ("p/Tax.java", "class Tax { Tax() {} }", "class Tax { Tax(int a) {} }",
         "p/X.java", "class X { Tax t = new Tax(); }", "Tax changed from () to (a: int)"),
    ] {
        assert_eq!(check(path, old, new, caller, code), expected, "{code}");
    }
}

#[test]
#[rustfmt::skip]
fn a_harmless_change_or_a_doubtful_call_is_passed_over() {
    for (path, old, new, caller, code) in [
        ("a.rs", "impl Cart { fn get(&self) {} }", "", "x.rs", "fn f(c: Cart) { map.get(); }"),
        ("a.rs", "impl Cart { fn is_empty(&self) {} }", "", "x.rs", "fn f() { list.is_empty(); }"),
        ("a.rs", "impl Cart { fn new() {} }", "", "x.rs", "fn f() { Vec::new(); }"),
        ("a.rs", "fn load_user() {}", "", "x.rs", "use crate::b::load_user; fn f() { load_user(); }"),
        ("a.rs", "fn load_user() {}", "", "x.rs", "fn load_user() {} fn f() { load_user(); }"),
        ("a.rs", "fn load_user() {}", "", "x.rs", "// load_user()\nconst S: &str = \"load_user()\";"),
        ("a.rs", "fn load_user() {}", "", "x.py", "load_user()"),
        ("a.rs", "fn load_user(a: u8) {}", "fn load_user(mut id: u8) { 2 }", "x.rs", "fn f() { a::load_user(1); }"),
        ("a.rs", "fn old() {} fn g() { old(); }", "fn g() {}", "a.rs", "fn f() {}"),
        ("a.py", "def rate(a): pass", "def rate(a: int, *, b=1): pass", "x.py", "from a import rate\nrate(1)"),
        ("a.py", "def f():\n def make_row(): pass", "def f(): pass", "x.py", "make_row()"),
        ("a.js", "function parse(s) {}", "", "x.js", "JSON.parse(s)"),
        ("p/a.go", "package p\nfunc run() {}\n", "package p\n", "q/b.go", "package q\nfunc f() { run() }\n"),
        ("T.java", "class T { void of(int a) {} void of() {} }", "class T { void of() {} }",
         "X.java", "class X { void f() { T.of(); } }"),
    ] {
        assert_eq!(check(path, old, new, caller, code), "", "{code}");
    }
}

#[test]
fn the_forecast_names_both_places_before_and_after_a_landing() {
    let (fixture, a, b) = two_lanes(&[("tax.py", "def net_rate(a):\n    return 1\n")]);
    let impacts = || -> Vec<_> {
        let line = |Impact { changer, caller, call }: Impact| {
            format!(
                "{} {} {} {} {}",
                changer.name, call.callee.change, call.callee.defined, caller.name, call.called
            )
        };
        forecast(&fixture).impacts.into_iter().map(line).collect()
    };
    b.write("cart.py", "import tax\ntax.net_rate(1)\n");
    a.write("tax.py", "def net_rate(a:\n");
    assert_eq!(impacts(), [""; 0], "half-written code has lost nothing");
    a.write("tax.py", "from rates import *\n")
        .write("rates.py", "def net_rate(a):\n    return 2\n");
    assert_eq!(impacts(), [""; 0], "a function that moved is still there");
    a.write("rates.py", "").write("tax.py", "\ndef rate(a):\n    return 1\n");
    assert_eq!(impacts(), ["a renamed to rate tax.py:2 b cart.py:2"]);
    a.commit();
    fixture.main.git("merge -q a");
    assert_eq!(impacts(), ["main renamed to rate tax.py:2 b cart.py:2"]);
}
