//! The order of imports, as the architecture page gives it, and the glossary's words.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use petgraph::algo::tarjan_scc;
use petgraph::graph::DiGraph;
use syn::visit::{self, Visit};

/// A module's path from the crate's root, or a path as it is written.
type Names = Vec<String>;

/// What one file says, without its tests.
#[derive(Default)]
struct Module {
    children: Vec<String>,
    /// Each name that a `use` brings in, and the path that it stands for.
    imports: BTreeMap<String, Names>,
    /// Paths that the code itself uses. A re-export is not one.
    uses: Vec<Names>,
    types: Vec<String>,
}

impl Module {
    fn import(&mut self, tree: &syn::UseTree, mut path: Names, is_export: bool) {
        let (name, alias) = match tree {
            syn::UseTree::Path(step) => {
                path.push(step.ident.to_string());
                return self.import(&step.tree, path, is_export);
            }
            syn::UseTree::Group(group) => {
                return group
                    .items
                    .iter()
                    .for_each(|tree| self.import(tree, path.clone(), is_export));
            }
            syn::UseTree::Glob(_) => return self.uses.push(path),
            syn::UseTree::Name(name) => (&name.ident, None),
            syn::UseTree::Rename(rename) => (&rename.ident, Some(rename.rename.to_string())),
        };
        path.extend((name != "self").then(|| name.to_string()));
        self.uses.extend((!is_export).then(|| path.clone()));
        self.imports.insert(alias.unwrap_or_else(|| path[path.len() - 1].clone()), path);
    }
}

impl Visit<'_> for Module {
    fn visit_item_mod(&mut self, item: &syn::ItemMod) {
        let is_condition = |attribute: &syn::Attribute| match &attribute.meta {
            syn::Meta::List(list) => {
                let condition = list.tokens.to_string();
                !condition.starts_with("feature") || condition.contains("bench")
            }
            _ => false,
        };
        if item.content.is_none() && !item.attrs.iter().any(is_condition) {
            self.children.push(item.ident.to_string());
        }
    }

    fn visit_item_use(&mut self, item: &syn::ItemUse) {
        self.import(&item.tree, Vec::new(), !matches!(item.vis, syn::Visibility::Inherited));
    }

    fn visit_item(&mut self, item: &syn::Item) {
        match item {
            syn::Item::Struct(syn::ItemStruct { ident, .. })
            | syn::Item::Enum(syn::ItemEnum { ident, .. })
            | syn::Item::Trait(syn::ItemTrait { ident, .. })
            | syn::Item::Type(syn::ItemType { ident, .. }) => self.types.push(ident.to_string()),
            _ => {}
        }
        visit::visit_item(self, item);
    }

    fn visit_visibility(&mut self, _: &syn::Visibility) {}

    fn visit_path(&mut self, path: &syn::Path) {
        let names: Names = path.segments.iter().map(|step| step.ident.to_string()).collect();
        // One lower-case word is a variable, even if a module has that name.
        if names.len() > 1 || names[0].starts_with(char::is_uppercase) {
            self.uses.push(names);
        }
        visit::visit_path(self, path);
    }
}

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

fn load(name: Names, modules: &mut BTreeMap<Names, Module>) {
    let stem = root().join("src").join(name.iter().collect::<PathBuf>());
    let files = [stem.with_extension("rs"), stem.join("mod.rs"), stem.join("lib.rs")];
    let source = files.iter().find_map(|file| std::fs::read_to_string(file).ok()).unwrap();
    let mut module = Module::default();
    module.visit_file(&syn::parse_file(&source).unwrap());
    for child in &module.children {
        load([&name[..], std::slice::from_ref(child)].concat(), modules);
    }
    modules.insert(name, module);
}

/// The file that defines what `path` names in `from`, through any re-exports.
fn definer(modules: &BTreeMap<Names, Module>, from: &Names, path: &[String]) -> Names {
    let mut at = from.clone();
    for (step, name) in path.iter().enumerate() {
        let module = &modules[&at];
        let is_last = step + 1 == path.len();
        match (name.as_str(), module.imports.get(name)) {
            ("crate", _) => at.clear(),
            ("super", _) => drop(at.pop()),
            ("self", _) => {}
            (_, import) if module.children.contains(name) && !(is_last && import.is_some()) => {
                at.push(name.clone());
            }
            (_, Some(import)) if import[0] != *name || module.children.contains(name) => {
                return definer(modules, &at, &[import, &path[step + 1..]].concat());
            }
            _ => break,
        }
    }
    at
}

/// Every pair of a file and another file that it uses.
fn imports() -> BTreeSet<(Names, Names)> {
    let mut modules = BTreeMap::new();
    load(Vec::new(), &mut modules);
    let mut pairs = BTreeSet::new();
    for (name, module) in modules.iter().filter(|(name, _)| !name.is_empty()) {
        let used = module.uses.iter().map(|path| definer(&modules, name, path));
        pairs.extend(used.filter(|used| used != name).map(|used| (name.clone(), used)));
    }
    assert!(pairs.len() > 1000, "only {} imports were found", pairs.len());
    pairs
}

#[test]
fn a_module_uses_only_those_above_it() {
    let page = std::fs::read_to_string(root().join("docs/architecture.md")).unwrap();
    let rows = page.lines().filter_map(|line| line.strip_prefix("| `")?.split_once("` |"));
    let order: Vec<_> = rows.map(|(module, _)| module).collect();
    let rank = |file: &Names| {
        order.iter().position(|listed| *listed == file[0]).expect("the page lists every module")
    };
    let upward: Vec<_> =
        imports().into_iter().filter(|(user, used)| rank(used) > rank(user)).collect();
    assert!(upward.is_empty(), "{upward:?}");
}

#[test]
fn no_files_import_each_other_in_a_circle() {
    let (pairs, mut graph, mut nodes) = (imports(), DiGraph::<&Names, ()>::new(), BTreeMap::new());
    for (user, used) in &pairs {
        let [user, used] =
            [user, used].map(|file| *nodes.entry(file).or_insert_with(|| graph.add_node(file)));
        graph.add_edge(user, used, ());
    }
    let mut circles = String::new();
    for circle in tarjan_scc(&graph).iter().filter(|files| files.len() > 1) {
        for &user in circle {
            let used = graph.neighbors(user).filter(|used| circle.contains(used));
            let used: Vec<_> = used.map(|used| graph[used].join("::")).collect();
            circles += &format!("{} uses {}\n", graph[user].join("::"), used.join(", "));
        }
        circles += "\n";
    }
    assert!(circles.is_empty(), "\n{circles}");
}

#[test]
fn a_word_of_the_glossary_names_one_type_at_most() {
    let page = std::fs::read_to_string(root().join("docs/glossary.md")).unwrap();
    let rows = page.lines().filter_map(|line| line.strip_prefix("| ")?.split_once(" |"));
    let rows = rows.filter(|(_, meaning)| *meaning != " Meaning |");
    let words: Vec<_> = rows.flat_map(|(words, _)| words.split(", ")).collect();
    assert!(words.len() > 30, "only {words:?} were found");
    let mut modules = BTreeMap::new();
    load(Vec::new(), &mut modules);
    let mut shared = String::new();
    for word in words {
        let is_word = |name: &String| name.eq_ignore_ascii_case(&word.replace(' ', ""));
        let files = modules.iter().filter(|(_, module)| module.types.iter().any(is_word));
        let files: Vec<_> = files.map(|(file, _)| file.join("::")).collect();
        if files.len() > 1 {
            shared += &format!("{word}: {}\n", files.join(", "));
        }
    }
    assert!(shared.is_empty(), "\n{shared}");
}
