//! Finds new calls to functions that someone else has removed, renamed or given other parameters.
//!
//! There is no type checker here, so a call counts only where its file, its import or an unusual
//! name ties it to the function.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::model::api::{Api, CallExpression, Family, Function, Parameter, ParameterStyle, Via};
use crate::model::forecast::{Breakage, BrokenCall, ChangedFunction, UseSite};
use crate::model::text::is_among;

/// Members of so many types that a call on some value says nothing. Lower case, without `_`.
const COMMON: &str = "add append apply asref asstr build call clear clone close contains \
    containskey copy count create default delete equals error execute filter find flush fmt \
    foreach format from get getid getname getvalue hash hashcode hasnext indexof init insert into \
    isempty isvalid iter join keys len length list load lock log map name new next open parse pop \
    push put read remove render reset run save send set setname setup setvalue size sort start \
    stop string todict tojson tostring tryfrom update value values wait write";

/// What some work did to functions, and what it newly calls. It holds names and shapes, no code.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ApiChange {
    /// Definitions that are no longer as they were.
    lost: Vec<Function>,
    /// Definitions that are new or changed.
    gained: Vec<Function>,
    /// Unchanged overloads of lost ones.
    kept: Vec<Function>,
    calls: Vec<CallExpression>,
    /// The types that each file with new calls names.
    types: HashMap<String, BTreeSet<String>>,
}

impl ApiChange {
    /// The change from one version of a file to another.
    pub fn between(old: Api, new: Api) -> Self {
        let before: HashSet<_> = old.functions.iter().map(calling_form).collect();
        let after: HashSet<_> = new.functions.iter().map(calling_form).collect();
        let lost: Vec<_> =
            old.functions.iter().filter(|it| !after.contains(&calling_form(it))).cloned().collect();
        let (mut kept, gained): (Vec<_>, _) =
            new.functions.iter().cloned().partition(|it| before.contains(&calling_form(it)));
        kept.retain(|function| lost.iter().any(|lost| lost.is_namesake(function)));
        let mut old_calls = HashMap::new();
        for call in &old.calls {
            *old_calls.entry(call.text).or_insert(0_isize) += 1;
        }
        let mut calls = new.calls;
        calls.retain(|call| {
            let unmatched = old_calls.entry(call.text).or_insert(0);
            *unmatched -= 1;
            *unmatched < 0
        });
        let types = calls.first().map(|call| (call.path.clone(), new.types)).into_iter().collect();
        Self { lost, gained, kept, calls, types }
    }

    /// The new calls in `other` that this change breaks: the first for each function and file.
    pub fn breaks(&self, other: &Self) -> Vec<BrokenCall> {
        let mut lost: HashMap<&str, Vec<&Function>> = HashMap::new();
        for function in &self.lost {
            // Work that changes the same function knows of it, or will meet it as a conflict.
            if !other.lost.iter().chain(&other.gained).any(|own| own.is_namesake(function)) {
                lost.entry(&function.name).or_default().push(function);
            }
        }
        let broken = other.calls.iter().filter_map(|call| {
            let is_called =
                |function: &&&Function| other.reaches(call, function) && fits(call, function);
            self.breakage(lost.get(&*call.name)?.iter().find(is_called)?, call)
        });
        let mut seen = HashSet::new();
        broken
            .filter(|call| seen.insert((call.callee.function.clone(), call.called.path.clone())))
            .collect()
    }

    /// The functions that can no longer be called just as they were.
    pub fn functions(&self) -> impl Iterator<Item = ChangedFunction> {
        self.lost.iter().filter_map(|old| {
            let successors = self.successors(old);
            let has_only_moved = successors.iter().any(|new| new.parameters == old.parameters);
            (!has_only_moved).then(|| self.fate(old, &successors))
        })
    }

    fn breakage(&self, old: &Function, call: &CallExpression) -> Option<BrokenCall> {
        let successors = self.successors(old);
        if successors.iter().any(|new| fits(call, new) && same_meaning(old, new, call)) {
            return None;
        }
        let called = UseSite { path: call.path.clone(), line: call.line };
        Some(BrokenCall { callee: self.fate(old, &successors), called })
    }

    /// What now has its name: in its own file, or else in any.
    fn successors(&self, old: &Function) -> Vec<&Function> {
        let mut successors: Vec<_> =
            self.gained.iter().chain(&self.kept).filter(|new| new.is_namesake(old)).collect();
        if successors.iter().any(|new| new.path == old.path) {
            successors.retain(|new| new.path == old.path);
        }
        successors
    }

    fn fate(&self, old: &Function, successors: &[&Function]) -> ChangedFunction {
        let is_renamed = |new: &&Function| {
            old.body.is_some()
                && (new.body, &new.owner, &new.path) == (old.body, &old.owner, &old.path)
        };
        let (change, now) = match (successors.first(), self.gained.iter().find(is_renamed)) {
            (Some(&new), _) => {
                (Breakage::Parameters { before: signature(old), after: signature(new) }, new)
            }
            (None, Some(new)) => (Breakage::Renamed { to: new.qualified_name() }, new),
            (None, None) => (Breakage::Removed, old),
        };
        let defined = UseSite { path: now.path.clone(), line: now.line };
        ChangedFunction { function: old.qualified_name(), change, defined }
    }

    /// Whether `call`, which is one of ours and has the function's name, is a call of it.
    fn reaches(&self, call: &CallExpression, function: &Function) -> bool {
        if call.family != function.family {
            return false;
        }
        let is_same_file = call.path == function.path;
        let is_unusual = is_compound(&call.name) && !is_common(&call.name);
        let is_package_mate = matches!(call.family, Family::Go | Family::Java)
            && Path::new(&call.path).parent() == Path::new(&function.path).parent();
        match (call.via, &function.owner) {
            (Via::Nothing, Some(_)) if call.family != Family::Java => false,
            (Via::Nothing, _) | (Via::This, Some(_)) if is_same_file => true,
            (Via::Nothing | Via::This, _) if call.is_defined_here => false,
            (Via::Nothing | Via::Path, Some(owner)) => call.origin.contains(owner),
            (Via::This | Via::Value, Some(owner)) => {
                let names_owner = self.types.get(&call.path).is_some_and(|t| t.contains(owner));
                is_unusual && (is_same_file || !call.is_defined_here)
                    || names_owner && !is_common(&call.name)
            }
            (Via::Nothing, None) if call.origin.is_empty() => {
                is_package_mate
                    || is_unusual && matches!(call.family, Family::Rust | Family::Python)
            }
            (Via::Nothing | Via::Path, None) => module_words(function)
                .is_some_and(|words| words.into_iter().all(|word| call.origin.contains(word))),
            (Via::This | Via::Value, None) => false,
        }
    }
}

/// The changes to several files as one, so that a function which moved is not lost.
impl FromIterator<Self> for ApiChange {
    fn from_iter<Files: IntoIterator<Item = Self>>(files: Files) -> Self {
        let mut all = Self::default();
        for file in files {
            all.lost.extend(file.lost);
            all.gained.extend(file.gained);
            all.kept.extend(file.kept);
            all.calls.extend(file.calls);
            all.types.extend(file.types);
        }
        all
    }
}

/// All that a caller depends on.
fn calling_form(function: &Function) -> (Family, Option<&str>, &str, bool, &[Parameter]) {
    let Function { family, owner, name, takes_self, parameters, .. } = function;
    (*family, owner.as_deref(), name, *takes_self, parameters)
}

/// The name that other files import the function's module by, in words.
fn module_words(function: &Function) -> Option<Vec<&str>> {
    let path = Path::new(&function.path);
    let stem = path.file_stem()?.to_str()?;
    let name = match (function.family, stem) {
        (Family::Rust, "lib" | "main") => "crate",
        (Family::Go, _) | (_, "mod" | "__init__" | "index") => {
            path.parent()?.file_name()?.to_str()?
        }
        _ => stem,
    };
    Some(name.split(['-', '.']).collect())
}

fn is_compound(name: &str) -> bool {
    name.trim_matches('_').chars().skip(1).any(|c| c == '_' || c.is_uppercase())
}

fn is_common(name: &str) -> bool {
    let name = name.replace('_', "").to_lowercase();
    is_among(COMMON, &name)
}

/// Whether the function takes as many arguments as the call gives, and by those names.
fn fits(call: &CallExpression, function: &Function) -> bool {
    let Some(given) = call.arguments else { return true };
    let parameters = &function.parameters;
    let count = |kind| parameters.iter().filter(|parameter| parameter.kind == kind).count();
    let is_open = count(ParameterStyle::Rest) > 0;
    let takes =
        |given| given >= count(ParameterStyle::Required) && (is_open || given <= parameters.len());
    let may_pass_self = function.takes_self && call.via == Via::Path && given > 0;
    let knows =
        |keyword: &String| is_open || parameters.iter().any(|parameter| parameter.name == *keyword);
    (takes(given) || may_pass_self && takes(given - 1)) && call.keywords.iter().all(knows)
}

/// Whether each positional argument still lands on a parameter of the same type and purpose.
fn same_meaning(old: &Function, new: &Function, call: &CallExpression) -> bool {
    let positional =
        call.arguments.map_or(usize::MAX, |all| all.saturating_sub(call.keywords.len()));
    old.parameters.iter().zip(&new.parameters).take(positional).all(|(was, is)| {
        let has_moved =
            was.name != is.name && new.parameters.iter().any(|other| other.name == was.name);
        let is_retyped =
            was.type_name.as_ref().zip(is.type_name.as_ref()).is_some_and(|(a, b)| a != b);
        !has_moved && !is_retyped
    })
}

fn signature(function: &Function) -> String {
    let describe = |Parameter { name, type_name, kind }: &Parameter| {
        let name = match kind {
            ParameterStyle::Required => name.clone(),
            ParameterStyle::Optional => format!("{name}?"),
            ParameterStyle::Rest => format!("...{name}"),
        };
        type_name.iter().fold(name, |name, type_name| format!("{name}: {type_name}"))
    };
    function.parameters.iter().map(describe).collect::<Vec<_>>().join(", ")
}
