//! The local files that a source file imports.

use tree_sitter::Node;

use super::language::{Language, named_children, text_of};
use crate::model::api::Family;
use crate::model::gate::folder_and_name;

const SCRIPT_ENDINGS: [&str; 11] =
    ["ts", "tsx", "d.ts", "js", "jsx", "mjs", "cjs", "mts", "cts", "json", "vue"];

#[derive(Clone, Debug, PartialEq)]
pub struct Import {
    /// As it is written.
    pub name: String,
    pub line: usize,
    /// The paths from the top of the repository that would satisfy it.
    pub candidates: Vec<String>,
}

/// Relative imports in JavaScript, TypeScript and Python, and Rust's `mod name;`.
///
/// Other imports go through search paths that only the build knows.
pub fn local_imports(path: &str, source: &[u8]) -> Vec<Import> {
    let language = Language::of(path)
        .filter(|it| matches!(it.family, Some(Family::JavaScript | Family::Python | Family::Rust)));
    let Some(tree) = language.and_then(|language| language.parse(source, None)) else {
        return Vec::new();
    };
    let (mut imports, mut pending) = (Vec::new(), vec![tree.root_node()]);
    while let Some(node) = pending.pop() {
        match import(path, node, source) {
            Some((name, candidates)) => {
                let candidates: Option<_> =
                    candidates.iter().map(|path| normalised(path)).collect();
                let line = node.start_position().row + 1;
                imports.extend(candidates.map(|candidates| Import {
                    name: name.to_owned(),
                    line,
                    candidates,
                }));
            }
            // Modules inside modules and macros have folders of their own.
            None if path.ends_with(".rs") && node.kind() != "source_file" => {}
            None => pending.extend(named_children(node).into_iter().rev()),
        }
    }
    imports
}

fn import<'a>(path: &str, node: Node<'_>, source: &'a [u8]) -> Option<(&'a str, Vec<String>)> {
    let (folder, file) = folder_and_name(path);
    let field = |name| node.child_by_field_name(name).map(|child| text_of(child, source));
    let specifier = match node.kind() {
        "import_statement" | "export_statement" => field("source")?,
        "call_expression" if matches!(field("function")?, "require" | "import") => {
            let argument = node.child_by_field_name("arguments")?.named_child(0);
            text_of(argument.filter(|argument| argument.kind() == "string")?, source)
        }
        "import_from_statement" => {
            let name = field("module_name")?;
            let module = name.trim_start_matches('.');
            let up = "../"
                .repeat((name.len() - module.len()).checked_sub(1).filter(|_| !module.is_empty())?);
            let base = format!("{folder}/{up}{}", module.replace('.', "/"));
            return Some((
                name,
                [".py", ".pyi", ".pyx", "/__init__.py", ""]
                    .map(|ending| format!("{base}{ending}"))
                    .into(),
            ));
        }
        "mod_item" if field("body").is_none() => {
            let attributes =
                std::iter::successors(node.prev_named_sibling(), Node::prev_named_sibling);
            let mut attributes = attributes.take_while(|above| above.kind() == "attribute_item");
            let name = field("name")
                .filter(|_| !attributes.any(|above| text_of(above, source).contains("path")))?;
            let name = name.trim_start_matches("r#");
            // Any file may be the root of a crate, whose modules are beside it.
            let bases = [
                format!("{folder}/{name}"),
                format!("{folder}/{}/{name}", file.trim_end_matches(".rs")),
            ];
            return Some((
                name,
                bases
                    .iter()
                    .flat_map(|base| [format!("{base}.rs"), format!("{base}/mod.rs")])
                    .collect(),
            ));
        }
        _ => return None,
    };
    let name = specifier.trim_matches(['"', '\'']);
    let is_relative = name.split('/').next().is_some_and(|first| matches!(first, "." | ".."));
    let base = format!("{folder}/{}", name.split('?').next().filter(|_| is_relative)?);
    // TypeScript is imported by the name that it will be compiled to.
    let stem = [".js", ".jsx", ".mjs", ".cjs"]
        .iter()
        .find_map(|ending| base.strip_suffix(ending))
        .unwrap_or(&base);
    let endings = SCRIPT_ENDINGS
        .iter()
        .flat_map(|ending| [format!("{stem}.{ending}"), format!("{base}/index.{ending}")]);
    Some((
        name,
        [base.clone(), format!("{base}/package.json")].into_iter().chain(endings).collect(),
    ))
}

/// The path without `.` and `..`, unless it leaves the repository.
fn normalised(path: &str) -> Option<String> {
    let mut parts = Vec::new();
    for part in path.split('/') {
        match part {
            "" | "." => {}
            ".." => drop(parts.pop()?),
            _ => parts.push(part),
        }
    }
    Some(parts.join("/"))
}
