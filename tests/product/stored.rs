//! Files that released versions wrote must keep opening, predicting, resuming and combining.

use std::fs;

use crate::common::{Folder, column, repo};

/// A folder with a copy of the files of format version 1.
fn version_1() -> Folder {
    let folder = Folder::new();
    for entry in fs::read_dir(repo("tests/stored/v1")).unwrap().map(Result::unwrap) {
        fs::copy(entry.path(), folder.path("").join(entry.file_name())).unwrap();
    }
    folder
}

/// Later releases may add columns, but must repeat the stored ones.
fn assert_repeats(folder: &Folder, stored: &str, printed: &str) {
    let expected = folder.read(stored);
    assert!(expected.lines().count() > 1, "{stored}");
    for name in expected.lines().next().unwrap().split(',') {
        assert_eq!(column(printed, name), column(&expected, name), "{name} in {stored}");
    }
}

#[test]
fn a_model_of_each_strategy_predicts_as_it_did() {
    let folder = version_1();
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
    let folder = version_1();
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
    let folder = version_1();
    let printed = folder.ok("predict traces.checkpoint.json today.txt").stdout;
    assert_repeats(&folder, "traces.predicted.csv", &printed);
    let resume = |name: &str, feed: &str| {
        let saved = folder.read(&format!("{name}.checkpoint.json"));
        let resumed = folder.write("c", saved).run("stream --checkpoint c --resume continue", feed);
        assert_eq!(resumed.code, Some(0), "{}", resumed.stderr);
        resumed.stdout
    };
    assert_repeats(&folder, "records.resumed.csv", &resume("records", &folder.read("more.csv")));

    // Release 0.1.0 gave traces other scores in `stream` than in `predict`. Those of `predict` hold.
    let scores = ["log_probability", "anomaly_score", "anomalous"];
    let (today, expected) = (folder.read("today.txt"), folder.read("traces.resumed.csv"));
    let resumed = resume("traces", &today);
    for name in expected.lines().next().unwrap().split(',').filter(|name| !scores.contains(name)) {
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
    let folder = version_1();
    let feed = folder.read("walks.txt") + &folder.read("today.txt");
    let replayed = folder.run("stream --checkpoint traces.checkpoint.json --resume replay", &feed);
    assert_eq!(column(&replayed.stdout, "row"), column(&folder.read("traces.resumed.csv"), "row"));
}

#[test]
fn shards_combine() {
    let folder = version_1();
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
    let folder = version_1();
    let printed = folder.ok("combine part1.study.json part2.study.json --csv --report r.html");
    assert_repeats(&folder, "study.csv", &printed.stdout);
    assert!(folder.read("r.html").contains("The representative automaton of forest"));
}

#[test]
fn a_file_with_settings_that_this_release_does_not_know_opens_and_keeps_them() {
    let folder = version_1();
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
