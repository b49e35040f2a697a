//! Whether a sed script can write a file or run a command, with its `w` and `e`.

use std::str::Chars;

use super::arguments::Arguments;
use super::words::Word;

const SCRIPT: &str = "-e --expression";

pub fn may_write(args: &[Word]) -> bool {
    let arguments = Arguments::parse(args, "-e --expression -l");
    let operand = arguments.operands.first().filter(|_| !arguments.has(SCRIPT));
    arguments.values(SCRIPT).chain(operand).any(|script| !only_prints(&script.text))
}

/// False too for whatever it does not follow.
fn only_prints(script: &str) -> bool {
    let mut rest = script.chars();
    while let Some(next) = rest.next() {
        match next {
            '/' => skip_to(&mut rest, '/'),
            's' | 'y' => {
                let delimiter = rest.next().unwrap_or('/');
                skip_to(&mut rest, delimiter);
                skip_to(&mut rest, delimiter);
                rest = rest.as_str().trim_start_matches(|it| "gpim".contains(it)).chars();
            }
            // The rest of the line is text.
            'a' | 'i' | 'c' | '#' => skip_to(&mut rest, '\n'),
            _ if next.is_ascii_digit() || next.is_whitespace() => {}
            _ if ",;{}!$_~+=IMpPdDqQnNgGhHxlz".contains(next) => {}
            _ => return false,
        }
    }
    true
}

fn skip_to(rest: &mut Chars<'_>, end: char) {
    while let Some(next) = rest.next().filter(|next| *next != end) {
        if next == '\\' {
            rest.next();
        }
    }
}
