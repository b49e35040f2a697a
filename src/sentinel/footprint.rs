//! Which symbols and lines an edit or a piece of work covers.

use crate::model::diff::{self, Lines};
use crate::model::hold::Footprint;
use crate::model::symbol::Symbols;

/// A version of a file, with its symbols.
#[derive(Clone, Copy)]
pub struct ParsedVersion<'a> {
    pub lines: &'a [&'a [u8]],
    pub symbols: &'a Symbols,
}

/// What work on these lines holds. Blank lines between symbols belong to nothing.
pub fn of_lines(source: ParsedVersion<'_>, lines: &Lines) -> Footprint {
    let mut footprint = Footprint::default();
    for line in lines.clone().filter(|&line| line < source.lines.len()) {
        let is_blank = diff::is_blank(source.lines[line]);
        match source.symbols.at(line) {
            Some(symbol) if is_blank && source.symbols.has_members(symbol) => {}
            Some(symbol) => footprint.add_symbol(&symbol.name),
            None if is_blank && !source.symbols.0.is_empty() => {}
            None => footprint.add_lines(line..line + 1),
        }
    }
    if lines.is_empty() {
        match source
            .symbols
            .around(lines.start)
            .filter(|symbol| !source.symbols.has_members(symbol))
        {
            Some(symbol) => footprint.add_symbol(&symbol.name),
            None => footprint.add_lines(lines.clone()),
        }
    }
    footprint
}

/// What turning `present` into `revised` touches: the lines it replaces, and the symbols it writes in.
pub fn of_edit(present: ParsedVersion<'_>, revised: ParsedVersion<'_>) -> Footprint {
    let mut footprint = Footprint::default();
    for hunk in diff::hunks(present.lines, revised.lines) {
        if hunk.old.is_empty() {
            footprint.add_lines(hunk.old);
        } else {
            footprint.extend(of_lines(present, &hunk.old));
        }
        if hunk.new.is_empty() {
            continue;
        }
        // An overload that is added above another takes over its name, without touching it.
        let is_overload = |name: &str| {
            let is_new = |lines: &Lines| hunk.new.start <= lines.start && lines.end <= hunk.new.end;
            present.symbols.0.iter().any(|it| it.name == name)
                && revised.symbols.0.iter().any(|it| it.name == name && is_new(&it.lines))
        };
        let written = of_lines(revised, &hunk.new).symbols;
        written
            .iter()
            .filter(|name| !is_overload(name))
            .for_each(|name| footprint.add_symbol(name));
    }
    footprint
}
