//! The functions that a file defines and the calls that it makes: names and shapes, never code.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::ids::Digest;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Api {
    pub functions: Vec<Function>,
    pub calls: Vec<CallExpression>,
    /// The names in the file that could be types.
    pub types: BTreeSet<String>,
}

/// Languages that can call one another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Family {
    Rust,
    Python,
    JavaScript,
    Go,
    Java,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Function {
    pub family: Family,
    pub path: String,
    /// Counted from one.
    pub line: usize,
    /// The type that it is a member of. A constructor has none, and takes the type's name.
    pub owner: Option<String>,
    pub name: String,
    pub takes_self: bool,
    /// Without `self`.
    pub parameters: Vec<Parameter>,
    /// Recognises it under a new name.
    pub body: Option<Digest>,
}

impl Function {
    pub fn is_namesake(&self, other: &Self) -> bool {
        (&self.name, &self.owner, self.family) == (&other.name, &other.owner, other.family)
    }

    pub fn qualified_name(&self) -> String {
        self.owner
            .as_ref()
            .map_or_else(|| self.name.clone(), |owner| format!("{owner}.{}", self.name))
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Parameter {
    pub name: String,
    /// Only where a compiler enforces it.
    pub type_name: Option<String>,
    pub kind: ParameterStyle,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum ParameterStyle {
    Required,
    Optional,
    /// Takes any number of arguments.
    Rest,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CallExpression {
    pub family: Family,
    pub path: String,
    /// Counted from one.
    pub line: usize,
    pub name: String,
    pub via: Via,
    /// The words of its qualifier, and of the import that brought it into the file.
    pub origin: BTreeSet<String>,
    /// The file has a function of its own by this name.
    pub is_defined_here: bool,
    /// `None` when they cannot be counted, as with `f(*list)`.
    pub arguments: Option<usize>,
    pub keywords: Vec<String>,
    /// Tells a new call from an old one that has moved or been reformatted. It is never kept or
    /// shared, since short arguments could be guessed from it.
    #[serde(skip)]
    pub text: Digest,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Via {
    /// `f()`
    Nothing,
    /// `self.f()`
    This,
    /// `module::f()` or `Type.f()`
    Path,
    /// `value.f()`, on a value whose type we do not know.
    Value,
}
