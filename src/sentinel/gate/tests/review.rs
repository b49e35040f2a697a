//! The checks that only ask for a second look, and intents.

use super::{edit, file, repository};
use crate::model::gate::ChangedFile;
use crate::sentinel::gate::intent::{describes_change, unrelated_changes};
use crate::sentinel::gate::review::{affected_tests, review};

fn messages(file: ChangedFile) -> Vec<String> {
    let exists = |path: &str| repository().iter().any(|known| known == path);
    review(&[file], &exists).into_iter().map(|finding| finding.message).collect()
}

#[test]
fn a_new_dependency_is_named_and_a_new_version_is_not() {
    for (path, old, added) in [
        ("package.json", r#"{"dependencies": {"a": "1"@}}"#, r#", "left-pad": "2""#),
        ("Cargo.toml", "[dependencies]\na = '1'\n@", "left-pad = '2'\nown = { path = '..' }"),
        ("pyproject.toml", "[project]\ndependencies = ['a>=1'@]", ", 'Left_Pad[x]<2'"),
        ("requirements.txt", "a==1\r\n@", "# why\r\nleft-pad"),
        ("go.mod", "require (\n\tx.org/a v1\n@)", "\tx.org/left-pad v2\n"),
        ("pom.xml", "<version>1</version>@", "<dependency><artifactId>left-pad</artifactId>"),
        ("build.gradle", "api 'x:a:1'\n@", "api 'x:left-pad:2'"),
    ] {
        let without = old.replace('@', "");
        let found = messages(file(path, &without, &old.replace('@', added)));
        assert!(matches!(&found[..], [only] if only.contains("left-pad`")), "{path}: {found:?}");
        assert_eq!(messages(edit(path, &without, "1", "3")), [""; 0], "{path}");
    }
}

#[test]
fn only_a_new_import_of_a_missing_local_file_is_unverified() {
    for (path, old, new, missing) in [
        ("src/a.ts", "", "import a from './cart.js'; import b from 'b';", 0),
        ("src/a.ts", "", "import a from './carts'; require('../gone');", 2),
        ("src/a.ts", "import './built';", "import './built'; f();", 0),
        ("tests/a.py", "", "from .test_cart import a\nfrom .gone import b\nimport os", 1),
        ("src/lib.rs", "", "mod gone;\n#[path = \"x.rs\"]\nmod elsewhere;", 1),
    ] {
        assert_eq!(messages(file(path, old, new)).len(), missing, "{new}");
    }
}

#[test]
fn respacing_is_churn_only_away_from_the_real_change() {
    let old = "a\nb\nc\n1\n2\n3\n4\nreal\n";
    let found = messages(file("a.txt", old, " a\n b\n c\n1\n2\n3\n4\nchanged\n"));
    assert_eq!(found, ["only white space changed in 3 lines, away from any real change"]);
    assert_eq!(messages(edit("a.txt", old, "a\nb\nc\n", "if {\n a\n b\n c\n}\n")), [""; 0]);
}

#[test]
fn affected_tests_are_named_after_the_code_or_import_it() {
    let read = |path: &str| path.contains("tax.test").then(|| b"import './money';".to_vec());
    let affected = |path| affected_tests(&[file(path, "a", "b")], &repository(), &read);
    assert_eq!(affected("src/cart.ts"), ["src/cart.test.ts"]);
    assert_eq!(affected("src/money.ts"), ["src/tax.test.ts"]);
    assert_eq!(affected("shop/cart.py"), ["tests/test_cart.py"]);
    assert_eq!(affected("README.md"), [""; 0]);
}

#[test]
fn a_message_must_name_something() {
    for vague in ["", "wip", "fix", "Fix stuff", "fix: minor changes\n\nSigned-off-by: A <a@b.c>"] {
        assert!(!describes_change(vague), "{vague}");
    }
    for telling in ["Add login", "fix(cart): rounding", "修复购物车的舍入"] {
        assert!(describes_change(telling), "{telling}");
    }
}

#[test]
fn a_symbol_is_unrelated_unless_it_or_its_user_matches_the_intent() {
    let old = "fn round_total() { half(1) }\nfn half() { 1 }\nfn login() { 1 }\n";
    let found = |intent| unrelated_changes(&[edit("src/a.rs", old, "1", "2")], intent);
    let unrelated = found("Fix the rounding");
    assert!(matches!(&unrelated[..], [only] if only.message.starts_with("`login`")));
    assert_eq!(found("Said in other words entirely"), []);
}
