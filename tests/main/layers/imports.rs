//! Which source file names which, read from the syntax tree. Test code is left out.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use proc_macro2::{TokenStream, TokenTree};
use syn::visit::{self, Visit};

/// A file, by its module's path from the crate's root: `core::claims::zones`.
pub type Module = String;
pub type Imports = BTreeMap<Module, BTreeSet<Module>>;

/// Reads the crate whose `lib.rs` is in `src`. The root is the empty name.
pub fn read(src: &Path) -> Imports {
    let mut files = BTreeMap::new();
    gather(src, Vec::new(), &mut files);
    let targets = |(module, names): (&Vec<String>, &Names)| {
        let paths = names.paths.iter().filter_map(|path| names.resolve(module, path));
        let owners = paths.filter_map(|path| {
            (0..=path.len()).rev().map(|end| path[..end].to_vec()).find(|it| files.contains_key(it))
        });
        (module.join("::"), owners.filter(|it| it != module).map(|it| it.join("::")).collect())
    };
    files.iter().map(targets).collect()
}

fn gather(src: &Path, module: Vec<String>, files: &mut BTreeMap<Vec<String>, Names>) {
    let stem = src.join(module.join("/"));
    let candidates = [stem.join("lib.rs"), stem.join("mod.rs"), stem.with_extension("rs")];
    let source = candidates.iter().find_map(|file| std::fs::read_to_string(file).ok()).unwrap();
    let mut names = Names::default();
    names.visit_file(&syn::parse_file(&source).unwrap());
    for child in &names.children {
        gather(src, [module.as_slice(), std::slice::from_ref(child)].concat(), files);
    }
    files.insert(module, names);
}

/// What one file declares and mentions, as it is written.
#[derive(Default)]
struct Names {
    children: Vec<String>,
    aliases: BTreeMap<String, Vec<String>>,
    paths: Vec<Vec<String>>,
}

impl Names {
    /// The path from the crate's root, if it leads into the crate.
    fn resolve(&self, module: &[String], path: &[String]) -> Option<Vec<String>> {
        let (first, rest) = path.split_first()?;
        match first.as_str() {
            "crate" => Some(rest.to_vec()),
            "self" => Some([module, rest].concat()),
            "super" => {
                let ups = path.iter().take_while(|step| *step == "super").count();
                Some([&module[..module.len().checked_sub(ups)?], &path[ups..]].concat())
            }
            _ if self.children.contains(first) && !rest.is_empty() => Some([module, path].concat()),
            _ => {
                let alias = self.aliases.get(first).filter(|alias| alias[0] != *first)?;
                self.resolve(module, &[alias, rest].concat())
            }
        }
    }

    fn import(&mut self, mut path: Vec<String>, tree: &syn::UseTree) {
        let (item, name) = match tree {
            syn::UseTree::Path(step) => {
                path.push(step.ident.to_string());
                return self.import(path, &step.tree);
            }
            syn::UseTree::Group(group) => {
                return group.items.iter().for_each(|tree| self.import(path.clone(), tree));
            }
            syn::UseTree::Glob(_) => return self.paths.push(path),
            syn::UseTree::Name(it) => (&it.ident, None),
            syn::UseTree::Rename(it) => (&it.ident, Some(it.rename.to_string())),
        };
        path.extend((item != "self").then(|| item.to_string()));
        self.aliases.insert(name.or(path.last().cloned()).unwrap(), path.clone());
        self.paths.push(path);
    }

    /// A macro's arguments have no syntax tree, so each run of `a::b` in them is taken for a path.
    fn scan(&mut self, tokens: TokenStream) {
        let mut colons = 0;
        for token in tokens {
            match &token {
                TokenTree::Ident(name) if colons == 2 => {
                    self.paths.last_mut().unwrap().push(name.to_string());
                }
                TokenTree::Ident(name) => self.paths.push(vec![name.to_string()]),
                TokenTree::Group(group) => self.scan(group.stream()),
                _ => {}
            }
            let is_colon = matches!(token, TokenTree::Punct(mark) if mark.as_char() == ':');
            colons = if is_colon { colons + 1 } else { 0 };
        }
    }
}

impl Visit<'_> for Names {
    fn visit_item_mod(&mut self, item: &syn::ItemMod) {
        if item.content.is_none() && !is_for_tests(&item.attrs) {
            self.children.push(item.ident.to_string());
        }
    }

    fn visit_stmt(&mut self, statement: &syn::Stmt) {
        if !matches!(statement, syn::Stmt::Expr(syn::Expr::Call(it), _) if is_for_tests(&it.attrs))
        {
            visit::visit_stmt(self, statement);
        }
    }

    fn visit_item_use(&mut self, item: &syn::ItemUse) {
        self.import(Vec::new(), &item.tree);
    }

    fn visit_path(&mut self, path: &syn::Path) {
        self.paths.push(path.segments.iter().map(|step| step.ident.to_string()).collect());
        visit::visit_path(self, path);
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        self.visit_path(&call.path);
        self.scan(call.tokens.clone());
    }

    /// `pub(super)` names a module without using it.
    fn visit_visibility(&mut self, _: &syn::Visibility) {}
}

fn is_for_tests(attributes: &[syn::Attribute]) -> bool {
    attributes.iter().any(|it| {
        it.path().is_ident("cfg") && it.parse_args::<syn::Ident>().is_ok_and(|name| name == "test")
    })
}

/// Each largest set of files that all reach one another.
pub fn cycles(imports: &Imports) -> BTreeSet<Vec<&Module>> {
    let reach: BTreeMap<_, _> = imports.keys().map(|it| (it, reachable(imports, it))).collect();
    let cycle_of = |module: &Module| -> Vec<&Module> {
        reach[module].iter().copied().filter(|other| reach[other].contains(module)).collect()
    };
    imports.keys().map(cycle_of).filter(|cycle| !cycle.is_empty()).collect()
}

fn reachable<'a>(imports: &'a Imports, from: &Module) -> BTreeSet<&'a Module> {
    let mut reached = BTreeSet::new();
    let mut unvisited = Vec::from_iter(&imports[from]);
    while let Some(next) = unvisited.pop() {
        if reached.insert(next) {
            unvisited.extend(&imports[next]);
        }
    }
    reached
}
