//! Files that released versions wrote must keep opening, predicting, resuming and combining.

use std::fs;

use mergeforest::AnyModel;
use mergeforest::files::Text;
use mergeforest::particle::Families;

use crate::common::{Folder, column, repo};

/// Every stored checkpoint takes in at least this many records before it next revises.
const ROWS_BEFORE_A_REVISION: usize = 6;

/// A folder with a copy of the files of one format version.
fn stored(version: u32) -> Folder {
    let folder = Folder::new();
    for entry in
        fs::read_dir(repo(&format!("tests/stored/v{version}"))).unwrap().map(Result::unwrap)
    {
        fs::copy(entry.path(), folder.path("").join(entry.file_name())).unwrap();
    }
    folder
}

/// Later releases may add columns, but must repeat the stored ones. For a model without labels,
/// `accepted` stands for a `predicted` that was not the label of rejection. A stream left that blank.
fn assert_repeats(folder: &Folder, stored: &str, printed: &str) {
    let expected = folder.read(stored);
    assert!(expected.lines().count() > 1, "{stored}");
    let header =
        |csv: &str| Vec::from_iter(csv.lines().next().unwrap().split(',').map(String::from));
    let mut names = header(&expected);
    let accepted = "accepted".to_owned();
    if header(printed).contains(&accepted) && !names.contains(&accepted) {
        for (label, accepted) in
            column(&expected, "predicted").iter().zip(column(printed, "accepted"))
        {
            assert!(label.is_empty() || (label != "reject") == (accepted == "1"), "{stored}");
        }
        names.retain(|name| !["predicted", "probability", "log_odds"].contains(&&**name));
    }
    // Release 0.2.0 blamed a step even where weighted automata had decided.
    if stored.starts_with("weighted") || stored.starts_with("chains") {
        names.retain(|name| name != "reason" && !name.starts_with("deciding"));
    }
    for name in &names {
        assert_eq!(column(printed, name), column(&expected, name), "{name} in {stored}");
    }
}

/// A resumed stream soon revises its automata by random moves, which need not be those of the release that
/// wrote it. It must repeat the rows up to then, and the answers of all.
fn assert_resumes(folder: &Folder, stored: &str, printed: &str) {
    let (expected, start) = (folder.read(stored), |csv: &str| {
        String::from_iter(csv.split_inclusive('\n').take(1 + ROWS_BEFORE_A_REVISION))
    });
    assert_repeats(folder.write("start.csv", start(&expected)), "start.csv", &start(printed));
    let answer =
        if printed.lines().next().unwrap().contains("predicted") { "predicted" } else { "row" };
    assert_eq!(column(printed, answer), column(&expected, answer), "{stored}");
}

#[test]
fn a_model_of_each_strategy_predicts_as_it_did() {
    let folder = stored(1);
    let labelled =
        ["evidence_driven", "count_driven", "random_walk", "bmte", "bmte_pruned", "forest"];
    let unlabelled = ["alergia", "aic", "particle", "forest_unlabelled"];
    let cases = (labelled.map(|name| (name, "p.test.dat --members")).into_iter())
        .chain(unlabelled.map(|name| (name, "today.txt --explain")))
        .chain([("forest_sparse", "sparse.test.dat --members"), ("mixture", "more.csv")]);
    for (name, arguments) in cases {
        let printed = folder.ok(&format!("predict {name}.final.json {arguments}")).stdout;
        assert_repeats(&folder, &format!("{name}.predicted.csv"), &printed);
    }
}

#[test]
fn a_model_predicts_as_it_did_after_it_is_saved_again() {
    let folder = stored(1);
    for (name, arguments) in [
        ("forest_sparse", "sparse.test.dat --members"),
        ("forest_unlabelled", "today.txt --explain"),
    ] {
        let model = mergeforest::Model::load(folder.path(&format!("{name}.final.json"))).unwrap();
        model.save(folder.path("again.json")).unwrap();
        let printed = folder.ok(&format!("predict again.json {arguments}")).stdout;
        assert_repeats(&folder, &format!("{name}.predicted.csv"), &printed);
    }
}

#[test]
fn checkpoints_predict_and_resume() {
    let folder = stored(1);
    let printed = folder.ok("predict traces.checkpoint.json today.txt").stdout;
    assert_repeats(&folder, "traces.predicted.csv", &printed);
    let resume = |name: &str, feed: &str| {
        let saved = folder.read(&format!("{name}.checkpoint.json"));
        let resumed = folder.write("c", saved).run("stream --checkpoint c --resume continue", feed);
        assert_eq!(resumed.code, Some(0), "{}", resumed.stderr);
        resumed.stdout
    };
    assert_resumes(&folder, "records.resumed.csv", &resume("records", &folder.read("more.csv")));

    // Release 0.1.0 gave traces other scores in `stream` than in `predict`. Those of `predict` hold.
    let scores = ["log_probability", "anomaly_score", "anomalous"];
    let blank = ["predicted", "probability", "log_odds"];
    let (today, expected) = (folder.read("today.txt"), folder.read("traces.resumed.csv"));
    let resumed = resume("traces", &today);
    for name in expected
        .lines()
        .next()
        .unwrap()
        .split(',')
        .filter(|name| !scores.contains(name) && !blank.contains(name))
    {
        assert_eq!(column(&resumed, name), column(&expected, name), "{name}");
    }
    for (row, trace) in today.lines().enumerate() {
        let resumed = resume("traces", trace);
        for name in scores {
            assert_eq!(
                column(&resumed, name),
                column(&printed, name)[row..=row],
                "{name}: {trace}"
            );
        }
    }
}

#[test]
fn a_checkpoint_recognises_the_feed_that_it_has_seen() {
    let folder = stored(1);
    let feed = folder.read("walks.txt") + &folder.read("today.txt");
    let replayed = folder.run("stream --checkpoint traces.checkpoint.json --resume replay", &feed);
    assert_eq!(column(&replayed.stdout, "row"), column(&folder.read("traces.resumed.csv"), "row"));
}

#[test]
fn shards_combine() {
    let folder = stored(1);
    for (parts, arguments, stored) in [
        ("shard", "p.test.dat --members", "bmte.predicted.csv"),
        ("scoring_shard", "today.txt", "scoring_shards.predicted.csv"),
    ] {
        folder.ok(&format!("combine {parts}2.final.json {parts}1.final.json --outputfile whole"));
        let printed = folder.ok(&format!("predict whole.final.json {arguments}")).stdout;
        assert_repeats(&folder, stored, &printed);
    }
}

#[test]
fn the_parts_of_a_study_combine() {
    let folder = stored(1);
    let printed = folder.ok("combine part1.study.json part2.study.json --csv --report r.html");
    assert_repeats(&folder, "study.csv", &printed.stdout);
    assert!(folder.read("r.html").contains("The representative automaton of forest"));
}

#[test]
fn a_file_with_settings_that_this_release_does_not_know_opens_and_keeps_them() {
    let folder = stored(1);
    // The second is a near miss of a known key, which an ini file may not have.
    let added = r#""settings":{"colour":"green","nrestimator":"3","#;
    for (name, arguments) in [("bmte", "p.test.dat --members"), ("mixture", "more.csv")] {
        let text = folder.read(&format!("{name}.final.json")).replace(r#""settings":{"#, added);
        folder.write(name, text.replace(r#":"bmte""#, r#":"a_later_strategy""#));
        let printed = folder.ok(&format!("predict {name} {arguments}")).stdout;
        assert_repeats(&folder, &format!("{name}.predicted.csv"), &printed);
    }
    let saved = mergeforest::Model::load(folder.path("bmte")).unwrap().to_json();
    assert!(saved.contains(r#""colour":"green""#) && saved.contains("a_later_strategy"));
}

/// Opens the model called `name`, and saves it as `again`.
fn save_again(folder: &Folder, name: &str) {
    let text = Text::open(&folder.path(&format!("{name}.json"))).unwrap();
    AnyModel::parse(&text, &Families::default()).unwrap().save(folder.path("again.json")).unwrap();
}

/// The models of version 2, each with the arguments of `predict` and the file of what that printed.
const MODELS_OF_VERSION_2: [(&str, &str, &str); 11] = [
    ("tables.final", "tables.test.dat --members --explain", "tables.predicted"),
    ("weighted.final", "weighted.test.dat --members --explain", "weighted.predicted"),
    ("merged.final", "merged.test.dat --members --explain", "merged.predicted"),
    ("chains.final", "chains.test.dat --members --explain", "chains.predicted"),
    ("alergia.final", "tables.test.dat --explain", "alergia.predicted"),
    ("detector.final", "today.txt --explain --next 2", "detector.predicted"),
    ("detector.final", "today.txt --steps --top 3", "detector.steps"),
    ("mealy.final", "mealy.train.csv", "mealy.predicted"),
    ("mealy.final", "mealy.test.csv --steps", "mealy.steps"),
    ("mixture.final", "more.csv", "mixture.predicted"),
    ("events.checkpoint", "later.csv", "events.predicted"),
];

#[test]
fn each_model_of_version_2_predicts_as_it_did_and_loses_nothing_when_it_is_saved_again() {
    let folder = stored(2);
    for (name, arguments, expected) in MODELS_OF_VERSION_2 {
        save_again(&folder, name);
        for model in [name, "again"] {
            let predict =
                |arguments: &str| folder.ok(&format!("predict {model}.json {arguments}")).stdout;
            // `--next` takes traces to be unfinished, so their scores come from a run without it. `column`
            // finds the first of two with one name.
            let [finished, with_next] =
                [&arguments.replace(" --next 2", ""), arguments].map(predict);
            let rows = finished.lines().zip(with_next.lines()).map(|(a, b)| format!("{a},{b}\n"));
            let printed =
                if arguments.contains("--next") { String::from_iter(rows) } else { finished };
            assert_repeats(&folder, &format!("{expected}.csv"), &printed);
        }
    }
}

#[test]
fn the_checkpoints_of_version_2_resume() {
    let folder = stored(2);
    for (name, feed) in [("events", "later.csv"), ("records", "more.csv")] {
        let command = format!("stream --checkpoint {name}.checkpoint.json --resume continue");
        let resumed = folder.run(&command, &folder.read(feed));
        assert_resumes(&folder, &format!("{name}.resumed.csv"), &resumed.stdout);
    }
}

#[test]
fn the_shards_and_studies_of_version_2_combine() {
    let folder = stored(2);
    for (parts, traces) in [
        ("shard", "tables.test.dat"),
        ("search_shard", "weighted.test.dat"),
        ("scoring_shard", "today.txt"),
    ] {
        folder.ok(&format!("combine {parts}2.final.json {parts}1.final.json --outputfile whole"));
        let printed = folder.ok(&format!("predict whole.final.json {traces}")).stdout;
        let stored = format!("{parts}s.predicted.csv");
        if parts == "scoring_shard" {
            // The parts hold members and traces. The detector is fitted to them as this release does it.
            assert_eq!(column(&printed, "anomalous"), column(&folder.read(&stored), "anomalous"));
        } else {
            assert_repeats(&folder, &stored, &printed);
        }
    }
    for (name, parts, heading) in [
        ("labels", "labels1.study.json labels2", "The representative automaton of"),
        ("anomalies", "anomalies", "The anomaly scores of"),
        ("outputs", "outputs", "input / output"),
        ("folds", "folds", "Cross-validated on 2"),
    ] {
        let printed =
            folder.ok(&format!("combine {parts}.study.json --csv --report r.html")).stdout;
        assert_eq!(printed, folder.read(&format!("{name}.study.csv")), "{name}");
        assert!(folder.read("r.html").contains(heading), "{name}");
    }
}

#[test]
fn each_model_of_version_3_predicts_as_it_did_and_loses_nothing_when_it_is_saved_again() {
    let folder = stored(3);
    for (name, arguments, expected) in [
        ("motifs.final", "motifs.test.dat --explain", "motifs.predicted"),
        ("hidden.final", "walks.txt --explain", "hidden.predicted"),
        ("chain.final", "words.txt --explain", "chain.predicted"),
        ("bills.final", "bills.csv --explain", "bills.predicted"),
        ("bills.final", "bills.csv --steps --remaining --next 2", "bills.steps"),
        ("bills.checkpoint", "bills.csv", "bills.checkpoint.predicted"),
        ("coin.final", "coin.csv --steps", "coin.predicted"),
    ] {
        save_again(&folder, name);
        for model in [name, "again"] {
            let printed = folder.ok(&format!("predict {model}.json {arguments}")).stdout;
            assert_repeats(&folder, &format!("{expected}.csv"), &printed);
        }
    }
}

#[test]
fn the_checkpoint_of_version_3_resumes_and_its_shards_and_study_combine() {
    let folder = stored(3);
    let command = "stream --checkpoint bills.checkpoint.json --resume continue";
    let resumed = folder.run(command, &folder.read("bills.csv"));
    assert_resumes(&folder, "bills.resumed.csv", &resumed.stdout);

    folder.ok("combine shard2.final.json shard1.final.json --outputfile whole");
    let printed = folder.ok("predict whole.final.json motifs.test.dat").stdout;
    assert_repeats(&folder, "shards.predicted.csv", &printed);
    assert_repeats(&folder, "coin.study.csv", &folder.ok("combine coin.study.json --csv").stdout);
}
