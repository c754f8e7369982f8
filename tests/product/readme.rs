//! The README's commands, and the links of all pages.

use std::fs;
use std::path::Path;

use crate::common::{Folder, column, repo};
use crate::unlabelled::orders;

#[test]
fn every_command_in_the_readme_runs() {
    let readme = fs::read_to_string(repo("README.md")).unwrap();
    let ci = [".ci/run", ".ci/packages"].map(|ci| fs::read_to_string(repo(ci)).unwrap()).concat();
    let folder = Folder::new();
    for part in ["examples/data", "ini"] {
        fs::create_dir_all(folder.path(part)).unwrap();
        for entry in fs::read_dir(repo(part)).unwrap().map(Result::unwrap) {
            fs::copy(entry.path(), folder.path(part).join(entry.file_name())).unwrap();
        }
    }
    let blocks = readme.split("```sh\n").skip(1).map(|block| block.split("```").next().unwrap());
    let commands: Vec<&str> =
        blocks.flat_map(str::lines).map(|line| line.split(" #").next().unwrap().trim()).collect();
    assert!(commands.len() > 5);
    for command in commands {
        match command
            .strip_prefix("mergeforest ")
            .or(command.strip_prefix("cargo run --release -- "))
        {
            Some(arguments) => drop(folder.ok(arguments)),
            // A test cannot run the tests or an install, so CI has to.
            None => assert!(ci.lines().any(|line| line == command), "nothing runs `{command}`"),
        }
    }
}

#[test]
fn the_readme_shows_what_its_example_prints_and_draws() {
    let (folder, readme) = (orders(), fs::read_to_string(repo("README.md")).unwrap());
    folder.ok("learn orders.train.csv --outputfile m");
    let printed = folder.ok("predict m.final.json orders.test.csv --top 5 --explain").stdout;
    let [ids, flags, reasons] = ["id", "anomalous", "reason"].map(|name| column(&printed, name));
    assert_eq!(ids.len(), 5);
    for ((id, flag), reason) in ids.iter().zip(flags).zip(reasons) {
        assert!(readme.contains(&format!("| {id} | {flag} | {reason} |")), "{printed}");
    }
    let drawn = folder.ok("export m.final.json --format svg").stdout;
    assert!(drawn == fs::read_to_string(repo("docs/automaton.svg")).unwrap(), "export it again");
}

#[test]
fn every_link_in_the_docs_leads_to_a_file_and_a_heading() {
    let pages = fs::read_dir(repo("docs")).unwrap().map(|entry| entry.unwrap().path());
    for page in pages
        .filter(|page| page.extension().is_some_and(|extension| extension == "md"))
        .chain([repo("README.md").into()])
    {
        let text = fs::read_to_string(&page).unwrap();
        let links = text.split("](").skip(1).map(|rest| rest.split(')').next().unwrap());
        for link in links.filter(|link| !link.starts_with("http")) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            assert!(
                target.exists()
                    && (anchor.is_empty() || anchors(&target).iter().any(|known| known == anchor)),
                "{}: {link}",
                page.display()
            );
        }
    }
}

fn anchors(page: &Path) -> Vec<String> {
    let text = fs::read_to_string(page).unwrap().to_lowercase();
    let headings = text
        .lines()
        .filter(|line| line.starts_with('#'))
        .map(|line| line.trim_start_matches('#').trim());
    headings
        .map(|heading| {
            heading
                .replace(' ', "-")
                .replace(|c: char| !c.is_alphanumeric() && !"-_".contains(c), "")
        })
        .collect()
}
