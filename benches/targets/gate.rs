//! The test gate, against the parsing that it cannot do without.

use crate::measure::{interleaved, process, report_ratio, timed};
use crate::support::{World, binary};

const FILES: usize = 50;

/// 300 lines of tests, the first `changed` of which expect another value.
fn suite(file: usize, changed: usize) -> String {
    let test = |n: usize| {
        let total = n + usize::from(n < changed);
        format!(
            "it('adds {n} to cart {file}', () => {{\n  const cart = makeCart({{ items: [{n}, {file}] }})\n  expect(total(cart)).toBe({total})\n  expect(cart.items).toEqual([{n}, {file}])\n}})\n\n"
        )
    };
    (0..50).map(test).collect()
}

pub fn run() {
    let world = World::with(&[]);
    let write = |changed| {
        (0..FILES)
            .for_each(|file| world.write(format!("src/cart{file}.test.ts"), suite(file, changed)))
    };
    write(0);
    world.sh("git add -A && git commit -qm 'Add the tests'");
    let mut parser = tree_sitter::Parser::new();
    parser.set_language(&tree_sitter_typescript::LANGUAGE_TYPESCRIPT.into()).unwrap();
    for (changed, what) in [(2, "two tests"), (50, "every test")] {
        write(changed);
        let versions: Vec<_> =
            (0..FILES).flat_map(|file| [suite(file, 0), suite(file, changed)]).collect();
        let [parsing, gating] = interleaved(
            15,
            [
                &mut |_| {
                    timed(|| versions.iter().for_each(|version| drop(parser.parse(version, None))))
                },
                &mut |_| {
                    let (time, report) =
                        process(world.command(binary()).args(["gate", "--json"]), "");
                    assert_eq!(report.matches("changed_expectation").count(), FILES * changed);
                    time
                },
            ],
        );
        report_ratio(
            &format!("gating 50 files, {what} changed in each"),
            gating,
            parsing,
            Some(1.5),
        );
    }
}
