//! `compare` over files, repeats and shards.

use serde_json::Value;

use crate::common::{Folder, column};

const QUICK: &str = "--nrestimators 7 --effort 0.02";

/// Holds the problems `a` and `b`.
fn problems() -> Folder {
    let folder = Folder::new();
    folder.ok("generate --outputfile a --states 12 --alphabet 3 --traces 160 --seed 1");
    folder.ok("generate --outputfile b --states 12 --alphabet 4 --traces 160 --seed 2");
    folder
}

fn json(folder: &Folder, arguments: &str) -> Value {
    serde_json::from_str(&folder.ok(&format!("{arguments} --json")).stdout).unwrap()
}

fn entries<'a>(study: &'a Value, list: &str, strategy: &str) -> Vec<&'a Value> {
    study[list].as_array().unwrap().iter().filter(|entry| entry["strategy"] == strategy).collect()
}

/// `value` with every time set to one second.
fn timeless(mut value: Value) -> Value {
    match &mut value {
        Value::Array(items) => items.iter_mut().for_each(|item| *item = timeless(item.take())),
        Value::Object(fields) => fields.iter_mut().for_each(|(key, field)| {
            *field = if key == "seconds" { 1.0.into() } else { timeless(field.take()) }
        }),
        _ => {}
    }
    value
}

#[test]
fn a_repeat_is_what_learn_and_evaluate_give_for_its_seed() {
    let folder = problems();
    let study = json(&folder, &format!("compare a.train.dat --repeats 3 --seed 5 {QUICK}"));
    for strategy in ["random_walk", "bmte", "bmte_pruned", "forest"] {
        let runs = entries(&study, "runs", strategy);
        assert_eq!(runs.iter().map(|run| &run["seed"]).collect::<Vec<_>>(), [5, 6, 7]);
        folder.ok(&format!("learn a.train.dat --heuristic-name {strategy} --seed 7 {QUICK}"));
        let alone = json(&folder, "evaluate a.train.dat.ff.final.json a.test.dat");
        alone.as_object().unwrap().iter().for_each(|(key, value)| assert_eq!(&runs[2][key], value));
    }
    for deterministic in ["edsm", "edsm_allblue"] {
        assert_eq!(entries(&study, "runs", deterministic).len(), 1);
    }
}

#[test]
fn means_are_over_problems_and_deviations_over_seeds() {
    let folder = problems();
    let compare = format!(
        "compare a.test.dat a.train.dat b.train.dat --strategies edsm,bmte --repeats 2 {QUICK}"
    );
    let study = json(&folder, &compare);
    let runs = entries(&study, "runs", "bmte");
    let score = |run: usize| runs[run]["balanced_accuracy"].as_f64().unwrap();
    let check = |entry: &Value, first: f64, second: f64| {
        let figure = |name| entry["balanced_accuracy"][name].as_f64().unwrap();
        assert_ne!(first, second);
        assert!((figure("mean") - (first + second) / 2.0).abs() < 1e-12);
        assert!((figure("deviation") - (first - second).abs() / 2f64.sqrt()).abs() < 1e-12);
        (figure("mean"), figure("deviation"))
    };
    check(entries(&study, "means", "bmte")[1], score(2), score(3));
    let by_seed = [0, 1].map(|repeat| (score(repeat) + score(repeat + 2)) / 2.0);
    let (mean, deviation) = check(entries(&study, "overall", "bmte")[0], by_seed[0], by_seed[1]);

    let table = folder.ok(&compare).stdout;
    let overall = table.split_once("mean over 2 problems").unwrap().1;
    assert!(overall.contains(&format!("{mean:.3} ±{deviation:.3}")), "{table}");
    let csv = folder.ok(&format!("{compare} --csv")).stdout;
    assert_eq!(column(&csv, "data")[3..], ["b.train.dat", "", ""]);
    assert_eq!(column(&csv, "balanced_accuracy")[5], format!("{mean:.6}"));
    assert_eq!(column(&csv, "balanced_accuracy_deviation")[4..], ["", &format!("{deviation:.6}")]);
}

#[test]
fn a_named_heuristic_joins_the_strategies_once() {
    let folder = problems();
    folder.write("own.ini", "heuristic-name = count_driven");
    let names = |more: &str| {
        column(&folder.ok(&format!("compare a.train.dat --csv {QUICK} {more}")).stdout, "strategy")
    };
    assert_eq!(names("--ini own.ini")[5..], ["forest", "count_driven"]);
    assert_eq!(names("--heuristic-name bmte").len(), 6);
    assert_eq!(names("--strategies EDSM,edsm"), ["edsm"]);
    assert_eq!(names("--strategies edsm --heuristic-name forest"), ["edsm", "forest"]);
}

#[test]
fn a_strategy_that_refuses_a_problem_is_left_out_and_marked() {
    let folder = problems();
    folder.write("b.train.dat", folder.read("b.train.dat") + "0 1 0\n1 1 0\n");
    let compare = format!("compare a.train.dat b.train.dat --repeats 2 {QUICK} --strategies");
    let outcome = folder.ok(&format!("{compare} bmte,forest --report r.html"));
    assert_eq!(outcome.stderr.matches("bmte is left out").count(), 1, "{}", outcome.stderr);
    assert!(outcome.stdout.contains("bmte (only 1 of 2)"), "{}", outcome.stdout);
    folder.fails("compare b.train.dat --strategies edsm", 1, &["no strategy could learn"]);
}

#[test]
fn shards_combine_into_what_one_run_gives() {
    let folder = problems();
    let compare = format!("compare a.train.dat b.train.dat --repeats 2 {QUICK}");
    let whole = json(&folder, &format!("{compare} --threads 1 --outputfile whole"));
    for part in 1..=3 {
        let printed = folder.ok(&format!("{compare} --shard {part}/3 --outputfile {part}")).stdout;
        assert_eq!(printed, "");
    }
    let parts = "combine 3.study.json 1.study.json 2.study.json";
    assert_eq!(json(&folder, "combine whole.study.json"), whole);
    assert_eq!(timeless(json(&folder, parts)), timeless(whole));

    for name in ["whole", "1", "2", "3"].map(|name| format!("{name}.study.json")) {
        folder.write(&name, timeless(folder.read(&name).parse().unwrap()).to_string());
    }
    for format in ["", "--csv"] {
        let one = folder.ok(&format!("combine whole.study.json {format} --report one.html"));
        assert_eq!(folder.ok(&format!("{parts} {format} --report all.html")).stdout, one.stdout);
        assert!(folder.read("one.html") == folder.read("all.html"));
    }
}

#[test]
fn combine_refuses_parts_that_do_not_make_one_study() {
    let folder = problems();
    let make = |more: &str| folder.ok(&format!("compare --strategies edsm,bmte {QUICK} {more}"));
    make("a.train.dat --shard 1/2 --outputfile 1");
    folder.fails("combine 1.study.json", 1, &["part 2/2 is missing"]);
    folder.fails("combine 1.study.json 1.study.json", 1, &["both part 1/2"]);
    let both = "combine 1.study.json 2.study.json";
    for (other, complaint) in [
        ("b.train.dat --shard 2/2", "different data"),
        ("a.train.dat --shard 2/2 --seed 2", "different settings of seed"),
        ("a.train.dat --shard 2/2 --repeats 2", "different numbers of repeats"),
        ("a.train.dat --shard 2/2 --heuristic-name aic", "different strategies"),
        ("a.train.dat --shard 2/3", "different runs"),
        ("a.train.dat", "whole study"),
    ] {
        make(&format!("{other} --outputfile 2"));
        folder.fails(both, 1, &[complaint]);
    }
    make("a.train.dat --shard 2/2 --outputfile 2");
    folder.ok(both);
    let sound = folder.read("2.study.json");
    for (damaged, complaint) in [
        (sound[..sound.len() / 2].to_owned(), "not a usable part"),
        (sound.replace("\"problem\":0", "\"problem\":9"), "damaged"),
        (sound.replace("\"to\":1,", "\"to\":99,"), "damaged"),
        (sound.replace("\"mergeforest_study\":1", "\"mergeforest_study\":2"), "upgrade"),
    ] {
        folder.write("2.study.json", damaged).fails(both, 1, &["2.study.json", complaint]);
    }
}

#[test]
fn wrong_usage_is_refused_before_any_work() {
    let folder = problems();
    let before = folder.files();
    folder.fails("compare a.train.dat --shard 1/2", 2, &["--outputfile"]);
    folder.fails("compare a.train.dat --shard 1/2 --outputfile p --csv", 2, &["combine"]);
    folder.fails("compare a.train.dat --report a.test.dat", 2, &["is an input"]);
    folder.fails("compare a.train.dat --folds 3 --repeats 2", 2, &["--repeats"]);
    folder.fails("compare a.train.dat --repeats 0", 2, &["--repeats"]);
    folder.fails("compare a.train.dat --flexfringe ./absent", 1, &["cannot run ./absent"]);
    assert_eq!(folder.files(), before);
}

#[test]
#[cfg(unix)]
fn flexfringe_gets_plain_numbers_in_a_folder_of_its_own() {
    let folder = Folder::new();
    let event = |(trace, symbols): (usize, &str)| {
        let label = if symbols.len().is_multiple_of(2) { "no way" } else { "b-ok" };
        symbols.chars().map(|symbol| format!("{trace},GET /{symbol},{label}\n")).collect::<String>()
    };
    let log = |traces: &str| {
        "id,symb,type\n".to_owned() + &traces.split(' ').enumerate().map(event).collect::<String>()
    };
    folder.write("t.train.csv", log("x y xx xy yx yy xxx xyx yyy xxxx xyxy yxxy"));
    folder.write("t.test.csv", log("yxy yyxx xxyyx zz"));
    // Our own binary speaks FlexFringe's command line, and so stands in for it.
    std::os::unix::fs::symlink(env!("CARGO_BIN_EXE_mergeforest"), folder.path("f;f")).unwrap();
    let before = folder.files();

    let study = json(&folder, "compare t.train.csv --strategies edsm --repeats 2 --flexfringe f;f");
    let [ours, theirs] = ["edsm", "flexfringe"].map(|name| entries(&study, "runs", name));
    assert_eq!(theirs.len(), 1);
    for key in ["states", "recall", "sensitivity", "specificity"] {
        assert_eq!(ours[0][key], theirs[0][key], "{key}");
    }
    assert_eq!(folder.files(), before);
    folder.fails("compare t.train.csv --flexfringe true", 1, &["learned no model", "t.train.csv"]);
}
