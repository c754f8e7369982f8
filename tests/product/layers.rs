//! The top-level modules form layers: each uses only those before it.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use crate::common::repo;

/// `docs/architecture.md` says what each is for.
const LAYERS: &str = "ids error limits seed math parallel context decode source files csv_writer shard settings sample memory \
    automaton merge model diagram traces metrics learn particle strategy mealy_dot generate flexfringe study store stream report ffi";

/// The binary, the crate's root and what only unit tests use.
const OUTSIDE: [&str; 4] = ["cli", "main", "lib", "testing"];

/// The code of a file or folder, without comments and unit tests.
fn code(path: &Path) -> String {
    if path.is_dir() {
        let entries = fs::read_dir(path).unwrap().map(|entry| entry.unwrap().path());
        return entries.map(|path| code(&path)).collect();
    } else if path.ends_with("tests.rs") || path.extension().is_none_or(|end| end != "rs") {
        return String::new();
    }
    let text = fs::read_to_string(path).unwrap();
    let lines = text.split("#[cfg(test)]\nmod tests {").next().unwrap().lines();
    lines
        .filter(|line| !line.trim_start().starts_with("//"))
        .map(|line| format!("{line}\n"))
        .collect()
}

fn first_word(text: &str) -> &str {
    text.trim_start().split(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap()
}

/// The first segment of a path, or of each path in a group such as `{a::{b, c}, d}`.
fn heads(path: &str) -> Vec<&str> {
    let Some(group) = path.strip_prefix('{') else { return vec![first_word(path)] };
    let (mut heads, mut depth) = (vec![first_word(group)], 0);
    for (position, character) in group.char_indices() {
        match character {
            '{' => depth += 1,
            '}' if depth == 0 => break,
            '}' => depth -= 1,
            ',' if depth == 0 => heads.push(first_word(&group[position + 1..])),
            _ => {}
        }
    }
    heads.retain(|head| !head.is_empty());
    heads
}

/// The modules that `code` uses, by name or through what `root` re-exports.
fn uses<'a>(code: &'a str, root: &'a str) -> BTreeSet<&'a str> {
    let exports = root.split("pub use crate::").skip(1).map(|rest| rest.split_once("::").unwrap());
    let exports: Vec<_> = exports.map(|(module, names)| (module, heads(names))).collect();
    let module = |path: &'a str, name: &'a str| {
        let is_module = name.starts_with(char::is_lowercase)
            && path.split(';').next().unwrap().contains(&format!("{name}::"));
        let export = exports.iter().find(|(_, names)| !is_module && names.contains(&name));
        export.map_or(name, |(module, _)| module)
    };
    let paths = code.split("crate::").skip(1);
    paths.flat_map(|path| heads(path).into_iter().map(move |name| module(path, name))).collect()
}

/// The modules that `code`, which belongs to `module`, may not use.
fn later_layers<'a>(module: &str, code: &'a str, root: &'a str) -> Vec<&'a str> {
    let layer = |name: &str| {
        let position = LAYERS.split_whitespace().position(|layer| layer == name);
        position.unwrap_or_else(|| panic!("give {name} a place among the layers"))
    };
    uses(code, root).into_iter().filter(|&used| layer(used) > layer(module)).collect()
}

#[test]
fn no_module_uses_a_later_one_so_there_is_no_cycle() {
    let root = code(repo("src/lib.rs").as_ref());
    for path in fs::read_dir(repo("src")).unwrap().map(|entry| entry.unwrap().path()) {
        let module = path.file_stem().unwrap().to_str().unwrap();
        if !OUTSIDE.contains(&module) {
            assert_eq!(later_layers(module, &code(&path), &root), [""; 0], "{module} uses these");
        }
    }
}

#[test]
fn the_check_sees_a_cycle_however_it_is_written() {
    let root = code(repo("src/lib.rs").as_ref());
    for (code, expected) in [
        ("use crate::store::ModelFiles;", "store"),
        ("use crate::{Error, sample::{self, Names},\n    Model};", "model"),
        ("fn f() { crate::learn(&sample) }", "strategy"),
        ("use crate::learn::Fit;", "learn"),
    ] {
        assert_eq!(later_layers("merge", code, &root), [expected], "{code}");
    }
}

#[test]
fn the_files_of_the_readers_and_of_the_online_learners_form_no_cycle() {
    for folder in ["src/traces", "src/particle"] {
        let paths = fs::read_dir(repo(folder)).unwrap().map(|entry| entry.unwrap().path());
        let mut files: Vec<_> = paths
            .map(|path| (path.file_stem().unwrap().to_str().unwrap().to_owned(), code(&path)))
            .collect();
        // Take away each file that uses none of those left. A cycle would stay.
        while let Some(free) = files.iter().position(|(_, code)| {
            let mut used = code.split("super::").skip(1).flat_map(heads);
            used.all(|used| files.iter().all(|(name, _)| name != used))
        }) {
            files.remove(free);
        }
        let left: Vec<_> = files.iter().map(|(name, _)| name).collect();
        assert!(left.is_empty(), "{folder} has a cycle among {left:?}");
    }
}

#[test]
fn learners_take_typed_options_and_not_settings() {
    assert!(!code(repo("src/learn").as_ref()).contains("Settings"));
}
