//! `compare` over files, folds, grids, repeats and shards.

use std::sync::Mutex;

use mergeforest::files::Text;
use mergeforest::metrics::{Classification, auc};
use mergeforest::study::{AUC, Dataset, Plan, Protocol};
use mergeforest::traces::{self, Purpose};
use mergeforest::{Context, Control, Error, Label, Model, Settings};
use serde_json::Value;

use crate::common::{Folder, column, mean, repo};

const QUICK: &str = "--nrestimators 7 --effort 0.02";

const SESSIONS: &str = "sessions.csv --fields label:class,pause:exponential,errors:poisson";

/// Holds the problems `a` and `b`, and the records of [`SESSIONS`].
fn problems() -> Folder {
    let folder = Folder::new();
    folder.ok("generate --outputfile a --states 12 --alphabet 3 --traces 160 --seed 1");
    folder.ok("generate --outputfile b --states 12 --alphabet 4 --traces 160 --seed 2");
    folder.copy("sessions.csv", &repo("examples/data/sessions.csv"));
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
    assert_shards_combine(&folder, &format!("compare a.train.dat b.train.dat --repeats 2 {QUICK}"));
}

#[test]
fn shards_of_a_cross_validation_combine_into_what_one_run_gives() {
    let folder = problems();
    let grid = "--vary components=1,2 --vary unlabelled=0,1 --labelled 0.5";
    assert_shards_combine(&folder, &format!("compare {SESSIONS} --folds 2 --repeats 2 {grid}"));

    // `bmte` learns only when the fold with this contradiction is set aside, which one shard sees.
    folder.write("b.train.dat", folder.read("b.train.dat") + "0 1 0\n1 1 0\n");
    let compare = "compare a.train.dat b.train.dat --folds 3 --strategies bmte --nrestimators 3";
    assert_shards_combine(&folder, compare);
    let combined = folder.ok("combine 1.study.json 2.study.json 3.study.json");
    assert!(combined.stdout.contains("bmte (only 1 of 2)"), "{}", combined.stdout);
    assert_eq!(combined.stderr.matches("bmte is left out").count(), 1, "{}", combined.stderr);
}

fn assert_shards_combine(folder: &Folder, compare: &str) {
    let whole = json(folder, &format!("{compare} --threads 1 --outputfile whole"));
    for part in 1..=3 {
        let printed = folder.ok(&format!("{compare} --shard {part}/3 --outputfile {part}")).stdout;
        assert_eq!(printed, "");
    }
    let parts = "combine 3.study.json 1.study.json 2.study.json";
    assert_eq!(json(folder, "combine whole.study.json"), whole);
    assert_eq!(timeless(json(folder, parts)), timeless(whole));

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
        ("a.train.dat --shard 2/2 --folds 2", "different folds"),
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
        (sound.replace("\"grid\":{}", "\"grid\":{\"seed\":[]}"), "damaged"),
        (sound.replace("\"to\":1,", "\"to\":99,"), "damaged"),
        (sound.replace("\"mergeforest_study\":3", "\"mergeforest_study\":4"), "upgrade"),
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
    folder.fails("compare a.train.dat --labelled 0.5", 2, &["for a mixture"]);
    folder.fails("compare a.train.dat --vary effort=1,0", 2, &["effort must be above 0"]);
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
    let study = json(&folder, "compare t.train.csv --strategies edsm --folds 2 --flexfringe f;f");
    let [ours, theirs] = ["edsm", "flexfringe"].map(|name| entries(&study, "folds", name));
    assert_eq!([&ours[1]["auc"], &ours[1]["recall"]], [&theirs[1]["auc"], &theirs[1]["recall"]]);
    assert_eq!(folder.files(), before);
    folder.fails("compare t.train.csv --flexfringe true", 1, &["learned no model", "t.train.csv"]);
}

/// Writes `all.csv` with a column `part`, and the rows outside and inside part 1 on their own.
fn write_parts(folder: &Folder, parts: usize) {
    let sessions = folder.read("sessions.csv");
    let (header, rows) = sessions.split_once('\n').unwrap();
    for (name, wanted) in
        [("all.csv", [true; 2]), ("train.csv", [true, false]), ("test.csv", [false, true])]
    {
        let rows = (0..parts).cycle().zip(rows.lines());
        let rows = rows.filter(|&(part, _)| wanted[usize::from(part == 1)]);
        let rows: String = rows.map(|(part, row)| format!("{part},{row}\n")).collect();
        folder.write(name, format!("part,{header}\n{rows}"));
    }
}

#[test]
fn a_fold_is_what_learn_and_evaluate_give_for_its_rows_variant_and_seed() {
    let (folder, fields) = (problems(), SESSIONS.split_once(' ').unwrap().1);
    write_parts(&folder, 3);
    let grid = "--vary components=1,3 --vary unlabelled=1,0 --repeats 2 --seed 5";
    let study = json(&folder, &format!("compare all.csv {fields} --fold-column part {grid}"));
    let runs = entries(&study, "folds", "mixture");
    assert_eq!(runs.len(), 4 * 3 * 2);
    let varied = serde_json::json!({ "components": "3", "unlabelled": "1" });
    let run =
        runs.iter().find(|run| run["varied"] == varied && run["fold"] == 2 && run["seed"] == 6);

    folder.ok(&format!("learn train.csv {fields} --components 3 --unlabelled 1 --seed 6"));
    let alone = json(&folder, "evaluate train.csv.ff.final.json test.csv");
    for key in ["auc", "accuracy", "balanced_accuracy", "recall"] {
        assert_eq!(run.unwrap()[key], alone[key], "{key}");
    }
}

#[test]
fn shards_with_other_folds_or_another_grid_do_not_combine() {
    let (folder, fields) = (problems(), SESSIONS.split_once(' ').unwrap().1);
    let make =
        |more: &str| folder.ok(&format!("compare all.csv {fields} --fold-column part {more}"));
    write_parts(&folder, 2);
    make("--shard 1/2 --outputfile 1");
    write_parts(&folder, 3);
    for (other, complaint) in [
        ("", "different data"),
        ("--vary components=2", "different varied settings"),
        ("--labelled 0.5", "different shares of labels"),
    ] {
        make(&format!("{other} --shard 2/2 --outputfile 2"));
        folder.fails("combine 1.study.json 2.study.json", 1, &[complaint]);
    }
}

#[test]
fn a_cross_validation_averages_seeds_first_and_deviates_over_folds() {
    let folder = problems();
    let compare = "compare a.train.dat --folds 2 --repeats 2 --strategies edsm,random_walk \
                   --vary nrestimators=3";
    let study = json(&folder, compare);
    assert_eq!(entries(&study, "folds", "edsm").len(), 2);
    let aucs = entries(&study, "folds", "random_walk").into_iter().map(|run| run["auc"].as_f64());
    let aucs: Vec<f64> = aucs.flatten().collect();
    let [first, second] = [0, 2].map(|at| mean([aucs[at], aucs[at + 1]]).unwrap());
    assert!(aucs[0] != aucs[1] && first != second, "{aucs:?}");
    let (auc, deviation) = (first.midpoint(second), (first - second).abs() / 2f64.sqrt());

    let run = entries(&study, "runs", "random_walk")[0];
    assert_eq!(run["fold_aucs"], serde_json::json!([first, second]));
    assert!((run["auc_deviation"].as_f64().unwrap() - deviation).abs() < 1e-12);
    assert!(folder.ok(compare).stdout.contains(&format!("{auc:.3} ±{deviation:.3}")));
    let csv = folder.ok(&format!("{compare} --csv")).stdout;
    let cells = ["varied_nrestimators", "runs", "auc"].map(|name| column(&csv, name).remove(1));
    assert_eq!(cells, ["3", "4", &format!("{auc:.6}")]);
}

#[test]
fn traces_are_ranked_by_the_probabilities_and_not_by_the_bare_vote() {
    let model = Model::load(repo("tests/stored/v1/forest_sparse.final.json")).unwrap();
    let test = repo("tests/stored/v1/sparse.test.dat");
    let test = traces::read(test, model.settings(), Purpose::Predict).unwrap();
    let positive = Label(model.labels().number("1").unwrap());
    let truths = test.iter().map(|trace| test.labels().name(trace.label.unwrap().0) == "1");
    let area = |scores: Vec<f64>| auc(scores.into_iter().zip(truths.clone())).unwrap();

    let share = |labels: Vec<String>| {
        let weights = labels.iter().zip(model.weights()).filter(|(label, _)| *label == "1");
        weights.map(|(_, weight)| weight).sum::<f64>()
    };
    let votes = crate::common::answers(&model, &test).into_iter().map(share);
    let by_vote = area(votes.collect());
    let by_probability = area(
        model.classifier().unwrap().probabilities(&test).iter().map(|p| p.of(positive)).collect(),
    );
    let found = Classification::of(&model, &test).auc.unwrap();
    assert!((found - by_probability).abs() < (found - by_vote).abs() / 10.0, "{found} {by_vote}");
}

#[test]
fn the_library_tests_mixtures_on_held_out_records_and_obeys_its_observer() {
    let mut settings = Settings::default();
    settings.set("fields", "label:class,pause:exponential,errors:poisson").unwrap();
    let train = Text::open(repo("examples/data/sessions.csv").as_ref()).unwrap();
    let labelled = column(&train.content, "label").iter().filter(|label| !label.is_empty()).count();
    let (mut plan, data) = (Plan::new(settings), [Dataset { train, test: None }]);
    (plan.protocol, plan.repeats) = (Some(Protocol::HeldOut), 4);

    let seen = Mutex::new(Vec::new());
    let watch = |done| {
        seen.lock().unwrap().push(done);
        Control::Continue
    };
    let study = plan.run(&data, &Context::new(&watch).threads(1)).unwrap();
    assert!(study.runs.iter().all(|run| run.cases().abs_diff(labelled / 5) <= 1));
    assert!(study.summaries(None)[0].mean(&AUC).unwrap() > 0.7);
    let seen = seen.into_inner().unwrap();
    assert!(seen.is_sorted() && seen.contains(&0.5) && seen.ends_with(&[1.0]));

    let stopped = |control| {
        let observer = |done| if done > 0.3 { control } else { Control::Continue };
        plan.run(&data, &Context::new(&observer).threads(1))
    };
    assert!(matches!(stopped(Control::Cancel), Err(Error::Cancelled)));
    let finished = stopped(Control::Finish).unwrap();
    // The second of the four runs was under way.
    assert_eq!((finished.runs.len(), &finished.runs[0].figures), (1, &study.runs[0].figures));
}
