//! The names that a test uses, and those that it declares.

use foldhash::HashSet;

use crate::syntax::suite::{Term, Unit, is_name};

pub struct Names<'a> {
    used: HashSet<&'a str>,
    bound: HashSet<&'a str>,
}

impl<'a> Names<'a> {
    pub fn of(unit: &'a Unit) -> Self {
        let (mut used, mut bound) = (HashSet::default(), HashSet::default());
        let term = |index: usize| unit.terms.get(index).map_or("", Term::as_str);
        let mut end = 0;
        // Terms have no commas or parentheses, so parameters and patterns are runs of names.
        for run in unit.terms.chunk_by(|a, b| is_name(a) && is_name(b)) {
            let start = end;
            end += run.len();
            let is_pattern = matches!(term(end), "]" | "}") && term(end + 1) == "=";
            let mut is_parameter = false;
            for index in (start..end).filter(|&index| is_name(term(index))) {
                let is_declared =
                    index > start && matches!(term(index - 1), "let" | "const" | "mut" | "as");
                let is_assigned = matches!(term(index + 1), "=" | ":=" | "of" | "in");
                used.insert(term(index));
                bound.extend(
                    (is_pattern || is_parameter || is_declared || is_assigned)
                        .then_some(term(index)),
                );
                is_parameter |= term(index) == "def";
            }
        }
        Self { used, bound }
    }

    pub fn uses(&self, name: &str) -> bool {
        self.used.contains(name)
    }

    pub fn binds(&self, name: &str) -> bool {
        self.bound.contains(name)
    }
}
