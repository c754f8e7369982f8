//! The structure of the source: layers, folders without cycles, names and wording.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use crate::common::repo;

/// Each uses only those before it. `docs/architecture.md` says what each is for.
const LAYERS: &str = "ids text error limits seed math address_space parallel context files shard settings sample \
    memory automaton merge model draw traces metrics learn particle strategy mealy_dot \
    generate probe flexfringe predictor study store diff stream report ffi";

/// The binary, the crate's root and what only unit tests use.
const OUTSIDE: [&str; 4] = ["cli", "main", "lib", "testing"];

/// The path of an item or a module from the crate's root.
type Item = Vec<String>;

/// The files at or under `path`.
fn files(path: &Path) -> Vec<PathBuf> {
    match fs::read_dir(path) {
        Ok(entries) => entries.flat_map(|entry| files(&entry.unwrap().path())).collect(),
        Err(_) => vec![path.to_owned()],
    }
}

/// The code of each module of the library, without comments and unit tests.
fn modules() -> BTreeMap<Item, String> {
    let (root, mut modules) = (PathBuf::from(repo("src")), BTreeMap::new());
    for path in files(&root) {
        let relative = path.strip_prefix(&root).unwrap().to_str().unwrap();
        let Some(name) = relative.strip_suffix(".rs").filter(|it| !it.ends_with("tests")) else {
            continue;
        };
        let module = name.split('/').filter(|&part| part != "mod" && part != "lib");
        let text = fs::read_to_string(&path).unwrap();
        let lines = text.split("#[cfg(test)]\nmod tests {").next().unwrap().lines();
        let code = lines.filter(|line| !line.trim_start().starts_with("//"));
        modules.insert(module.map(str::to_owned).collect(), Vec::from_iter(code).join("\n"));
    }
    modules
}

/// Reads the path at the start of `text`, with any groups such as `{a::{b, c}, d}`, and adds each
/// of its ends to `found`. Gives the text after it.
fn read_path<'a>(text: &'a str, mut path: Item, found: &mut Vec<Item>) -> &'a str {
    let mut text = text.trim_start();
    if text.starts_with('{') {
        while !text.starts_with('}') {
            text = read_path(&text[1..], path.clone(), found);
            text = &text[text.find([',', '}']).unwrap()..];
        }
        return &text[1..];
    }
    let (word, rest) =
        text.split_at(text.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap());
    match word {
        "" => return rest,
        "crate" => path.clear(),
        "super" => drop(path.pop()),
        "self" => {}
        _ => path.push(word.to_owned()),
    }
    match rest.strip_prefix("::") {
        Some(rest) => read_path(rest, path, found),
        None => {
            found.push(path);
            rest
        }
    }
}

/// The items of this crate that `code` names, which is in `module`.
fn mentions(module: &Item, code: &str) -> Vec<Item> {
    let (mut found, mut rest) = (Vec::new(), code);
    let start =
        |text: &str| ["crate::", "super::", "self::"].iter().filter_map(|it| text.find(it)).min();
    while let Some(start) = start(rest) {
        let is_visibility = rest[..start].ends_with("(in ");
        let mut paths = Vec::new();
        rest = read_path(&rest[start..], module.clone(), &mut paths);
        found.extend(paths.into_iter().filter(|_| !is_visibility));
    }
    found
}

/// The module that defines `item`, through any re-exports.
fn home(item: &[String], modules: &BTreeMap<Item, String>) -> Item {
    let known = (0..=item.len()).rev().find(|&end| modules.contains_key(&item[..end])).unwrap();
    let module = item[..known].to_vec();
    let Some(name) = item.get(known) else { return module };
    let statements = modules[&module].split_inclusive(';').filter(|it| it.contains("use "));
    let mut imports = statements.flat_map(|statement| mentions(&module, statement));
    match imports.find(|import| import.last() == Some(name) && import[..] != item[..=known]) {
        Some(import) => home(&import, modules),
        None => module,
    }
}

/// For each folder, the pairs of its files or subfolders of which the first uses the second.
fn uses(modules: &BTreeMap<Item, String>) -> BTreeMap<Item, BTreeSet<[String; 2]>> {
    let mut uses = BTreeMap::<_, BTreeSet<_>>::new();
    for (module, code) in modules {
        for used in mentions(module, code).iter().map(|item| home(item, modules)) {
            let shared = module.iter().zip(&used).take_while(|(a, b)| a == b).count();
            if let Some((user, used)) = module.get(shared).zip(used.get(shared)) {
                let pairs = uses.entry(module[..shared].to_vec()).or_default();
                pairs.insert([user.clone(), used.clone()]);
            }
        }
    }
    uses
}

/// The pairs that lie on a cycle, or between two, in each folder that has any.
fn cycles(modules: &BTreeMap<Item, String>) -> Vec<String> {
    let mut cycles = Vec::new();
    for (folder, mut pairs) in uses(modules) {
        let is_loose = |pairs: &BTreeSet<[String; 2]>, [user, used]: &[String; 2]| {
            pairs.iter().all(|it| it[0] != *used) || pairs.iter().all(|it| it[1] != *user)
        };
        while let Some(loose) = pairs.iter().find(|pair| is_loose(&pairs, pair)).cloned() {
            pairs.remove(&loose);
        }
        cycles.extend(pairs.iter().map(|[a, b]| format!("src/{}: {a} uses {b}", folder.join("/"))));
    }
    cycles
}

#[test]
fn no_module_uses_a_later_layer() {
    let layer = |name: &str| {
        let position = LAYERS.split_whitespace().position(|layer| layer == name);
        position.unwrap_or_else(|| panic!("give {name} a place among the layers"))
    };
    for [user, used] in &uses(&modules())[&Item::new()] {
        assert!(OUTSIDE.contains(&&**user) || layer(used) < layer(user), "{user} uses {used}");
    }
}

#[test]
fn the_files_of_no_folder_form_a_cycle() {
    assert_eq!(cycles(&modules()), [""; 0]);
}

#[test]
fn the_check_sees_a_cycle_however_it_is_written() {
    for (module, code, expected) in [
        ("merge", "use crate::learn::Fit;", "src/: merge uses learn"),
        (
            "sample",
            "use crate::{Error, ids::{self, Label},\n    Model};",
            "src/: sample uses model",
        ),
        ("sample/names", "fn f() { crate::Model::load(path) }", "src/: sample uses model"),
        ("model/ngrams", "use super::{Members, Detector};", "src/model: ngrams uses detector"),
        ("model/detector/bags", "use crate::model::Score;", "src/model/detector: bags uses score"),
    ] {
        let mut modules = modules();
        let module: Item = module.split('/').map(str::to_owned).collect();
        modules.get_mut(&module).unwrap().push_str(code);
        assert!(cycles(&modules).iter().any(|found| found == expected), "{code}");
    }
}

#[test]
fn learners_take_typed_options_and_not_settings() {
    let modules = modules();
    let learners =
        modules.iter().filter(|(module, _)| module.first().is_some_and(|it| it == "learn"));
    let items: Vec<_> = learners.flat_map(|(module, code)| mentions(module, code)).collect();
    assert!(items.iter().any(|item| item == &["Sample"]));
    assert!(!items.iter().any(|item| item.iter().any(|name| name == "Settings")));
}

/// This takes every type that is marked `pub` to be in the API, even one that users cannot reach.
#[test]
fn no_two_public_types_have_one_name() {
    let mut homes = BTreeMap::<String, Vec<String>>::new();
    for (module, code) in modules() {
        let is_api = module.first().is_none_or(|it| it != "cli" && it != "ffi");
        for line in code.lines().filter(|_| is_api) {
            let words = Vec::from_iter(line.trim().split(|c: char| !c.is_alphanumeric()));
            if let ["pub", "struct" | "enum" | "trait" | "type", name, ..] = words[..] {
                homes.entry(name.to_owned()).or_default().push(module.join("::"));
            }
        }
    }
    assert!(homes.contains_key("Classifier"));
    homes.retain(|name, homes| !name.is_empty() && homes.len() > 1);
    assert_eq!(homes, BTreeMap::new());
}

/// Other code goes through `Predictor`, or asks for the one kind that it needs and fails without it.
#[test]
fn few_modules_branch_on_the_kind_of_model() {
    let asks = |code: &str| {
        let code = code.replace(char::is_whitespace, "");
        let kinds = ["Task::Labels", "Task::Anomalies", "Task::Outputs"];
        let compares = |kind| ["==", "!="].iter().any(|it| code.contains(&format!("{it}{kind}")));
        let tests = |kind| {
            [".ok()", ".is_", ".map", "{"].iter().any(|it| code.contains(&format!("{kind}{it}")))
        };
        kinds.iter().any(|kind| compares(kind) || code.contains(&format!("{kind}=>")))
            || code.contains("Self::Anomalies=>")
            || [".classifier()", ".detector()", ".transducer()"].iter().any(tests)
    };
    let found = modules().into_iter().filter(|(_, code)| asks(code));
    let found = Vec::from_iter(found.map(|(module, _)| module.join("/")));
    assert!(found.contains(&"predictor/automata".to_owned()) && found.len() <= 15, "{found:?}");
}

#[test]
fn no_text_has_a_vague_amount_in_place_of_a_name() {
    let places = "README.md CHANGELOG.md docs src python/src python/mergeforest include cpp ini \
        benches examples";
    let mut found = Vec::new();
    for path in places.split(' ').flat_map(|place| files(repo(place).as_ref())) {
        let text = fs::read_to_string(&path).unwrap_or_default().to_lowercase();
        let words =
            Vec::from_iter(text.split(|c: char| !c.is_alphanumeric()).filter(|it| !it.is_empty()));
        let vague =
            words.windows(3).filter(|it| it[0] == "so" && ["many", "much"].contains(&it[1]));
        found.extend(vague.map(|words| format!("{}: {}", path.display(), words.join(" "))));
    }
    assert_eq!(found, [""; 0]);
}
