//! One form for the claims that frameworks and linters spell in several ways.

use super::claim::{Strength, Term, TermList, TestClaim, is_name};

/// How Go's calls start that prepare or tidy the ground. That they succeed says nothing of the code.
const CHORES: [&str; 6] = ["Chdir", "CreateTemp", "Mkdir", "Remove", "Setenv", "Temp"];

impl TestClaim {
    /// With every length as `x.len`, every count of calls as `x.call_count`, `x.len == 0` or
    /// `x.len > 0` for whether there is any, and `assert False` as a failure.
    pub(super) fn settled(mut self) -> Self {
        if self.matcher == "==" && self.subject == ["false"] && self.expected == ["true"] {
            return Self::failure();
        }
        if let Some(is_empty) = self.take_emptiness() {
            if !respell_length(&mut self.subject) {
                self.subject.extend([".".into(), "len".into()]);
            }
            self.expected = vec!["0".into()];
            return if is_empty { self.exactly() } else { self.above() };
        }
        if let Some((member, implied)) = member_compared(&self.matcher) {
            self.subject.extend([".".into(), member.into()]);
            self.expected.extend(implied.map(Term::new));
            return self.exactly();
        }
        respell_length(&mut self.expected);
        if !respell_length(&mut self.subject) {
            return self;
        }
        match (&*self.matcher, &*self.expected.concat()) {
            ("!=", "0") | (">=", "1") => Self { expected: vec!["0".into()], ..self }.above(),
            _ => self,
        }
    }

    /// Whether the claim is that its subject is empty or that it is not, leaving only the subject.
    fn take_emptiness(&mut self) -> Option<bool> {
        match (&*self.matcher, &self.subject[..], &self.expected[..]) {
            ("empty" | "zero", _, []) => Some(true),
            ("notempty" | "not empty" | "notzero", _, []) => Some(false),
            ("==", [.., dot, question], [answer])
                if dot == "."
                    && matches!(&**question, "is_empty" | "isEmpty" | "isPresent")
                    && matches!(&**answer, "true" | "false") =>
            {
                let is_empty = (answer == "true") != (question == "isPresent");
                self.subject.truncate(self.subject.len() - 2);
                Some(is_empty)
            }
            _ => None,
        }
    }

    fn exactly(self) -> Self {
        Self { matcher: "==".into(), strength: Strength::Exact, ..self }
    }

    fn above(self) -> Self {
        Self { matcher: ">".into(), strength: Strength::Partial, ..self }
    }

    /// Whether it only says that a chore, such as making a folder, gave no error.
    pub(super) fn is_chore(&self) -> bool {
        let [package, _, call, ..] = &self.origin[..] else { return false };
        matches!(&**package, "os" | "ioutil")
            && CHORES.iter().any(|chore| call.starts_with(chore))
            && self.matcher == "=="
            && self.expected == ["null"]
    }
}

/// The member of its subject that a matcher compares, and the value if its name gives one.
fn member_compared(matcher: &str) -> Option<(&'static str, Option<&'static str>)> {
    Some(match matcher {
        "len" | "havelength" | "lengthof" | "hassize" => ("len", None),
        "calledtimes" => ("call_count", None),
        "calledonce" => ("call_count", Some("1")),
        "not called" | "notcalled" => ("call_count", Some("0")),
        "equalerror" => ("Error", None),
        _ => return None,
    })
}

/// Whether `terms` are a length, which they then spell as `x.len`.
fn respell_length(terms: &mut TermList) -> bool {
    match &mut terms[..] {
        [.., dot, name] if dot == "." && matches!(&**name, "len" | "Len" | "length" | "size") => {
            *name = "len".into();
        }
        [name, holder, ..] if name == "len" && is_name(holder) => {
            terms.rotate_left(1);
            terms.insert(terms.len() - 1, ".".into());
        }
        _ => return false,
    }
    true
}
