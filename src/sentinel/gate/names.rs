//! The names that a test uses, and those that it declares.

use foldhash::{HashMap, HashSet};

use super::text::words;
use crate::syntax::suite::{Term, Unit, is_literal, is_name};

pub struct Names<'a> {
    used: HashSet<&'a str>,
    bound: HashSet<&'a str>,
    /// What each variable is given: a literal, or something else.
    values: HashMap<&'a str, Vec<Option<&'a str>>>,
    /// The names in each `const [a, b] = …` or `a, b = …`, by their number.
    unpacked: HashMap<usize, Vec<&'a str>>,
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
        Self { used, bound, values: values(&unit.terms), unpacked: unpacked(&unit.text) }
    }

    pub fn uses(&self, name: &str) -> bool {
        self.used.contains(name)
    }

    pub fn binds(&self, name: &str) -> bool {
        self.bound.contains(name)
    }

    /// The literal that `name` holds, if it is given nothing else.
    pub fn constant(&self, name: &str) -> Option<&'a str> {
        self.values.get(name).filter(|values| values.len() == 1)?[0]
    }

    pub fn is_reassigned(&self, name: &str) -> bool {
        self.values.get(name).is_some_and(|values| values.len() > 1)
    }

    /// The names that a list of this many values is taken apart into.
    pub fn unpacked(&self, number: usize) -> Option<&[&'a str]> {
        self.unpacked.get(&number).map(Vec::as_slice)
    }
}

fn values(terms: &[Term]) -> HashMap<&str, Vec<Option<&str>>> {
    let mut values: HashMap<_, Vec<_>> = HashMap::default();
    for [name, sign, value, next] in terms.array_windows() {
        if sign == "=" || sign == ":=" {
            let is_whole = is_literal(value) && (is_name(next) || next == "@");
            values.entry(name.as_str()).or_default().push(is_whole.then_some(value.as_str()));
        }
    }
    values
}

fn unpacked(text: &str) -> HashMap<usize, Vec<&str>> {
    let targets = text.lines().filter_map(|line| Some(line.split_once(" = ")?.0));
    let lists = targets.filter(|target| target.contains(',')).map(|list| {
        words(list).filter(|word| !matches!(*word, "const" | "let")).collect::<Vec<_>>()
    });
    lists.map(|names| (names.len(), names)).collect()
}

/// The words of `roundsHalfUp`, `rounds_half_up` or `rounds half up`.
pub fn parts(name: &str) -> Vec<Term> {
    let spaced: String = name
        .chars()
        .flat_map(|c| c.is_uppercase().then_some(' ').into_iter().chain(c.to_lowercase()))
        .collect();
    spaced.split([' ', '_']).filter(|part| !part.is_empty()).map(Term::new).collect()
}

/// The `slow` of each `pytest.mark.slow`.
pub fn marks(terms: &[Term]) -> impl Iterator<Item = &str> {
    terms.windows(3).filter(|it| it[0] == "mark" && it[1] == ".").map(|it| it[2].as_str())
}
