//! The names that a test uses, and those that it declares.

use foldhash::HashSet;

use crate::syntax::suite::{Term, Unit, is_literal, is_name};

pub struct Names<'a> {
    used: HashSet<&'a str>,
    bound: HashSet<&'a str>,
    terms: &'a [Term],
}

impl<'a> Names<'a> {
    pub fn of(unit: &'a Unit) -> Self {
        let (mut used, mut bound) = (HashSet::default(), HashSet::default());
        let term = |index: usize| unit.terms.get(index).map_or("", Term::as_str);
        let is_python = unit.terms.iter().any(|term| term == "def");
        let is_annotation =
            |name| matches!(name, "str" | "int" | "bool" | "float" | "bytes" | "list" | "dict");
        let mut end = 0;
        // Terms have no commas or parentheses, so parameters and patterns are runs of names.
        for run in unit.terms.chunk_by(|a, b| is_name(a) && is_name(b)) {
            let start = end;
            end += run.len();
            let is_pattern = matches!(term(end), "]" | "}") && term(end + 1) == "=";
            let mut is_parameter = false;
            for index in (start..end).filter(|&index| is_name(term(index))) {
                let is_declared = index > start
                    && matches!(term(index - 1), "let" | "const" | "var" | "mut" | "as");
                let is_assigned = matches!(term(index + 1), "=" | ":=" | "of" | "in")
                    || is_python && term(index + 1) == ":" && is_annotation(term(index + 2));
                used.insert(term(index));
                bound.extend(
                    (is_pattern || is_parameter || is_declared || is_assigned)
                        .then_some(term(index)),
                );
                is_parameter |= term(index) == "def";
            }
        }
        Self { used, bound, terms: &unit.terms }
    }

    pub fn uses(&self, name: &str) -> bool {
        self.used.contains(name)
    }

    pub fn binds(&self, name: &str) -> bool {
        self.bound.contains(name)
    }

    /// The literal that `name` holds, if it is given nothing else.
    pub fn constant(&self, name: &str) -> Option<&'a str> {
        self.binds(name).then_some(())?;
        let [_, _, value, next] = self.assignments(name).next()? else { return None };
        let is_whole = is_literal(value) && (is_name(next) || next == "@");
        (is_whole && !self.is_reassigned(name)).then_some(value)
    }

    pub fn is_reassigned(&self, name: &str) -> bool {
        self.assignments(name).nth(1).is_some()
    }

    fn assignments(&self, name: &str) -> impl Iterator<Item = &'a [Term]> {
        self.terms.windows(4).filter(move |it| it[0] == name && matches!(&*it[1], "=" | ":="))
    }
}

/// The words of `roundsHalfUp`, `rounds_half_up` or `rounds half up`.
pub fn parts(name: &str) -> Vec<Term> {
    let spaced: String = name
        .chars()
        .flat_map(|c| c.is_uppercase().then_some(' ').into_iter().chain(c.to_lowercase()))
        .collect();
    spaced.split([' ', '_']).filter(|part| !part.is_empty()).map(Term::new).collect()
}
