//! The plugin's command line. `cpp/examples` tests the rest through C and C++.

use std::fs;

use tempfile::TempDir;

use super::plugin::{Command, strategies};
use crate::settings::Strategy;
use crate::traces::{self, Purpose};
use crate::{Result, Settings, learn};

const TRACES: &str = "5 2\n1 2 a b\n0 1 b\n0 2 a a\n1 3 b a b\n0 0\n";

/// The command for `TRACES` and `ini`, in a folder with a space in its name.
fn command(ini: &str, flags: &str) -> (TempDir, Result<Command>) {
    let folder = TempDir::with_prefix("two words").unwrap();
    let path = |name| folder.path().join(name).display().to_string();
    fs::write(path("train.dat"), TRACES).unwrap();
    fs::write(path("run.ini"), ini).unwrap();
    let mut arguments = vec!["--ini".to_owned(), path("run.ini"), path("train.dat")];
    arguments.extend(flags.split_whitespace().map(str::to_owned));
    (folder, Command::parse(&arguments))
}

#[test]
fn it_registers_only_what_flexfringe_lacks() {
    let names = strategies();
    assert!(["bmte", "forest", "particle"].iter().all(|name| names.contains(&(*name).to_owned())));
    assert!(!names.contains(&"alergia".to_owned()));
}

#[test]
fn it_writes_the_model_that_the_library_learns_and_predicts_with_it() {
    let ini = "heuristic-name = random_walk\nnrestimators = 7\nlargestblue = 1\ncolour = green\n";
    let (folder, learning) = command(ini, "--heuristic_name bmte -e 0.1 --largestblue=0");
    let report = learning.unwrap().run().unwrap();
    assert!(report[0].contains("run.ini:4: unknown setting `colour`"), "{report:?}");

    let mut settings = Settings::for_strategy(Strategy::Bmte);
    settings.learner.members = Some(7);
    let train = folder.path().join("train.dat");
    let sample = traces::read(&train, &settings, Purpose::Learn).unwrap();
    let model_file = folder.path().join("train.dat.ff.final.json");
    let expected = learn(&sample, &settings, &()).unwrap().model.to_json();
    assert_eq!(fs::read_to_string(&model_file).unwrap(), expected);

    let flags = ["--mode=predict", "--predicttype=1", "--aptafile"].map(str::to_owned);
    let files = [model_file, train].map(|path| path.display().to_string());
    Command::parse(&[&flags[..], &files].concat()).unwrap().run().unwrap();
    let table = fs::read_to_string(format!("{}.result", files[0])).unwrap();
    let predicted = table.lines().skip(1).map(|row| row.rsplit("; ").nth(1).unwrap());
    assert_eq!(predicted.collect::<Vec<_>>(), ["1", "0", "0", "1", "0"]);
}

#[test]
fn it_says_what_it_read_as_learn_does() {
    let ini = "heuristic-name = bmte\nsymbdist = 0\nslidingwindow = 1\nswsize = 2\nswstride = 1\n\
               typeconsistent = 0\noutputsinks = 1\n";
    let (folder, learning) = command(ini, "");
    let report = learning.unwrap().run().unwrap();
    assert!(report[0].ends_with("is ignored; did you mean `symboldist`?"), "{report:?}");
    assert!(report[1].starts_with("read ") && report[1].contains("5 traces"), "{report:?}");
    let left_out = "note: traces shorter than a window: 2; they are left out, as in FlexFringe";
    assert_eq!(report[2], left_out);
    assert!(folder.path().join("train.dat.ff.finalsinks.json").exists());

    let path = |name| folder.path().join(name).display().to_string();
    let model = format!("--aptafile={}", path("train.dat.ff.final.json"));
    let predicting = Command::parse(&["--mode=predict".to_owned(), model, path("train.dat")]);
    assert_eq!(predicting.unwrap().run().unwrap()[0], left_out);
}

#[test]
fn flexfringe_merges_only_where_our_engine_cannot() {
    let host = |ini: &str, flags| {
        command(&format!("heuristic-name = bmte\n{ini}"), flags).1.unwrap().host_heuristic
    };
    assert_eq!(host("base-heuristic = alergia\nsinkidentical = 0\npredictminimum = 1", ""), None);
    assert_eq!(host("base-heuristic = likelihoodratio", ""), None);
    assert_eq!(host("base-heuristic = kldistance", "").unwrap(), "kldistance");
    assert_eq!(host("base-heuristic = gini", "--depthcheck 1").unwrap(), "gini");
    assert_eq!(host("depthcheck = 1\nbase-heuristic = aic", "").unwrap(), "aic");
    assert_eq!(host("depthcheck = 1", "--depthcheck=0"), None);
    assert_eq!(host("base-heuristic = kldistance", "--mode predict"), None);
}

#[test]
fn it_refuses_what_neither_engine_can_do() {
    for (ini, flags, cause) in [
        ("heuristic-name = mixture", "", "no automaton"),
        ("heuristic-name = forest\ndepthcheck = 1", "", "depthcheck"),
        ("heuristic-name = bmte", "--mode=search", "mode = `search`"),
        ("heuristic-name = bmte\npredictminimum = 1", "--mode=predict", "predictminimum"),
        ("heuristic-name = bmte\nnrestimators = many", "", "run.ini:2"),
    ] {
        let message = command(ini, flags).1.err().unwrap().to_string();
        assert!(message.contains(cause), "{ini}: {message}");
    }
}
