//! Agreement with a real FlexFringe: its recorded outputs, its stock files and its baselines.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use mergeforest::metrics::{Evaluation, evaluate};
use mergeforest::settings::Strategy;
use mergeforest::traces::{self, Purpose};
use mergeforest::{Settings, learn};
use serde_json::Value;

use crate::common::{Folder, column, mean, repo, shared};

fn files_in(folder: &str) -> Vec<String> {
    let mut paths: Vec<_> = fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path().display().to_string())
        .collect();
    paths.sort();
    paths
}

fn file_name(path: &str) -> &str {
    Path::new(path).file_name().unwrap().to_str().unwrap()
}

/// A line for each node and edge, with the ids, sizes, flags and non-zero counts.
fn json_facts(text: &str) -> Vec<String> {
    let model: Value = serde_json::from_str(text).unwrap();
    let counts = |node: &Value, key: &str| -> BTreeMap<String, String> {
        let all = node["data"][key].as_object().cloned().unwrap_or_default();
        all.into_iter()
            .map(|(key, count)| (key, count.to_string()))
            .filter(|(_, count)| count.trim_matches('"') != "0")
            .collect()
    };
    let nodes = model["nodes"].as_array().unwrap().iter().map(|node| {
        let fields = ["id", "size", "isred", "isblue", "issink"].map(|key| node[key].to_string());
        format!(
            "{fields:?} {:?}",
            ["final_counts", "path_counts", "trans_counts"].map(|key| counts(node, key))
        )
    });
    let edges = model["edges"]
        .as_array()
        .unwrap()
        .iter()
        .map(|edge| format!("{} {} {}", edge["source"], edge["name"], edge["target"]));
    nodes.chain(edges).chain([model["types"].to_string(), model["alphabet"].to_string()]).collect()
}

/// The words of each line. Their order inside a label is an accident of hashing.
fn dot_facts(text: &str) -> Vec<BTreeSet<&str>> {
    text.lines().skip(1).map(|line| line.split_whitespace().collect()).collect()
}

/// Runs a golden case, and gives the name, our text and FlexFringe's for each of its outputs.
fn run_case(case: &str) -> Vec<(String, String, String)> {
    let folder = Folder::new();
    for path in files_in(case).iter().filter(|path| Path::new(path).is_file()) {
        folder.copy(file_name(path), path);
    }
    let before = folder.files().len();
    folder.ok(&folder.read("args.txt"));
    let expected = files_in(&format!("{case}/expected"));
    assert_eq!(folder.files().len(), before + expected.len(), "{case}: {:?}", folder.files());
    expected
        .iter()
        .map(|path| (path.clone(), folder.read(file_name(path)), fs::read_to_string(path).unwrap()))
        .collect()
}

#[test]
#[ignore = "needs ../shared"]
fn learning_gives_flexfringes_automata() {
    let cases = files_in(&shared("flexfringe/golden"));
    assert_eq!(cases.len(), 12);
    for (name, ours, theirs) in cases[..10].iter().flat_map(|case| run_case(case)) {
        if name.ends_with(".json") {
            assert_eq!(json_facts(&ours), json_facts(&theirs), "{name}");
        } else {
            assert_eq!(dot_facts(&ours), dot_facts(&theirs), "{name}");
        }
    }
}

fn result_rows(case: &str) -> [Vec<Vec<String>>; 2] {
    let (_, ours, theirs) = run_case(&shared(&format!("flexfringe/golden/{case}"))).remove(0);
    let rows = [ours, theirs].map(|text| {
        text.lines().map(|row| row.split("; ").map(str::to_owned).collect()).collect::<Vec<_>>()
    });
    assert_eq!(rows[0].len(), rows[1].len());
    rows
}

#[test]
#[ignore = "needs ../shared"]
fn predicted_labels_are_flexfringes_but_for_its_faults() {
    let [ours, theirs] = result_rows("11-predict-type");
    assert_eq!(ours[0], theirs[0]);
    for (ours, theirs) in ours[1..=20].iter().zip(&theirs[1..]) {
        // Its probabilities depend on leftover keys, which moves them by one correction at most.
        assert_eq!((&ours[..8], &ours[9]), (&theirs[..8], &theirs[9]));
        let [ours, theirs] = [ours, theirs].map(|row| row[10].parse::<f64>().unwrap());
        assert!((ours - theirs).abs() < 0.06, "{ours} {theirs}");
    }
    assert_eq!(ours[21].join("; "), "21; \"ok 0 \"; []; [0]; 0; 0; 0; ok; 0.909091; ok; 0.909091");
    assert_eq!(
        ours[22].join("; "),
        "22; \"ok 2 a z\"; [1,-2]; [0,0]; 0; 0; 0; ok; 0.333333; fail; 0.333333"
    );
    assert_eq!(ours[23][7..10], ["other", "0", "warn"]);
}

#[test]
#[ignore = "needs ../shared"]
fn scores_are_flexfringes_but_for_its_faults() {
    let [ours, theirs] = result_rows("12-predict-alergia");
    let mut fallen = 0;
    for (ours, theirs) in ours.iter().zip(&theirs) {
        if ours[2].contains("-2") {
            // Its lists stop where the trace leaves the automaton; ours go on, and cost more.
            assert!(ours[3].starts_with(theirs[3].trim_end_matches(']')), "{ours:?}");
            assert!(ours[4].parse::<f64>().unwrap() < theirs[4].parse().unwrap());
            fallen += 1;
        } else if !ours[1].ends_with(" 0 \"") {
            assert_eq!(ours, theirs);
        }
    }
    assert!(fallen < ours.len() / 2);
}

fn stamina(problem: usize, settings: &Settings) -> Evaluation {
    let read = |part| {
        traces::read(
            shared(&format!("data/stamina/{problem}.{part}.dat")),
            settings,
            Purpose::Learn,
        )
        .unwrap()
    };
    let model = learn(&read("train"), settings, &()).unwrap().model;
    evaluate(&model, &read("test")).unwrap()
}

#[test]
#[ignore = "needs ../shared"]
fn edsm_reproduces_the_baselines_of_all_stamina_problems() {
    let baselines = fs::read_to_string(shared("data/stamina/baselines.csv")).unwrap();
    for (name, largest_blue) in [("flexfringe_edsm", true), ("flexfringe_edsm_allblue", false)] {
        let mut settings = Settings::for_strategy(Strategy::EvidenceDriven);
        (settings.merging.largest_blue, settings.merging.extend) = (largest_blue, !largest_blue);
        let expected =
            column(&baselines, name).into_iter().zip(column(&baselines, &format!("{name}_states")));
        assert_eq!(expected.len(), 100);
        for (problem, (accuracy, states)) in (1..).zip(expected) {
            let scores = stamina(problem, &settings);
            assert_eq!(scores.states.to_string(), states, "{name} {problem}");
            assert!(
                (scores.balanced_accuracy - accuracy.parse::<f64>().unwrap()).abs() < 0.000_051,
                "{name} {problem}"
            );
        }
    }
}

#[test]
#[ignore = "needs ../shared"]
fn the_ensembles_score_as_in_the_thesis() {
    for strategy in [Strategy::RandomWalk, Strategy::Bmte] {
        let runs: Vec<_> =
            (1..=20).map(|problem| stamina(problem, &Settings::for_strategy(strategy))).collect();
        let accuracy = mean(runs.iter().map(|run| run.balanced_accuracy)).unwrap();
        assert!((accuracy - 0.70).abs() <= 0.025, "{strategy}: {accuracy}");
        // The published entropy of the random walk. docs/results.md explains why BMTE shares it.
        let entropy = mean(runs.iter().map(|run| run.entropy)).unwrap();
        assert!((entropy - 0.882).abs() <= 0.02, "{strategy}: {entropy}");
    }
}

#[test]
#[ignore = "needs ../shared"]
fn each_stock_ini_file_runs_or_is_refused_as_the_docs_say() {
    let docs = fs::read_to_string(repo("docs/flexfringe.md")).unwrap();
    let folder = Folder::new();
    folder.copy("train.dat", &shared("flexfringe/golden/07-alergia-words/train.dat"));
    folder.ok("learn train.dat --heuristic-name alergia --outputfile model");
    for path in files_in(&shared("flexfringe/ini")) {
        let name = file_name(&path);
        let row =
            docs.lines().find(|line| line.starts_with('|') && line.contains(&format!("`{name}`")));
        let verdict = row
            .unwrap_or_else(|| panic!("{name} is not in the docs"))
            .split('|')
            .nth(1)
            .unwrap()
            .trim();
        folder.copy(name, &path);
        let command = format!("train.dat --ini {name} --aptafile model.final.json");
        match verdict.strip_prefix("Refused: ") {
            None => assert!(!folder.ok(&command).stderr.contains("warning"), "{name}"),
            Some(lacking) => {
                let outcome = folder.run(&command, "");
                let named = outcome.stderr.split('`').nth(1).unwrap_or_default();
                assert!(
                    outcome.code == Some(1) && lacking.contains(&format!("`{named}`")),
                    "{name}: {}",
                    outcome.stderr
                );
            }
        }
    }
}

#[test]
#[ignore = "needs ../shared"]
fn real_users_files_load() {
    let folder = Folder::new();
    let file = |name: &str| shared(&format!("flexfringe/user-files/{name}"));
    for (traces, ini, count) in [
        ("tutorial1.traces", "edsm.ini", 20000),
        ("prefix-traces.txt", "alergia.ini", 536),
        ("suffix-traces.txt", "edsm.ini", 536),
    ] {
        folder.copy("traces", &file(traces)).copy("run.ini", &file(ini));
        assert!(folder.ok("traces --ini run.ini").stderr.contains(&format!("from {count} traces")));
    }
    assert!(folder.read("traces.ff.final.json").contains("\"infoD|http(s)\""));
}
