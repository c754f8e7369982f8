//! Studies and reports of models without labels: of normal traces, and Mealy machines.

use serde_json::Value;

use crate::common::{Folder, column, repo};

/// A folder with the README's orders.
pub fn orders() -> Folder {
    let folder = Folder::new();
    for name in ["orders.train.csv", "orders.test.csv"] {
        folder.copy(name, &repo(&format!("examples/data/{name}")));
    }
    folder
}

/// Every word of up to six inputs to a lock that `a a b` opens, with the outputs.
fn lock() -> String {
    let trace = |number: u32| {
        let inputs = format!("{number:b}")[1..].replace('0', "a").replace('1', "b");
        let step = |(at, input)| format!("{input}/{} ", u8::from(inputs[..=at].ends_with("aab")));
        inputs.char_indices().map(step).collect::<String>() + "\n"
    };
    (2..128).map(trace).collect()
}

fn json(folder: &Folder, command: &str) -> Value {
    serde_json::from_str(&folder.ok(&format!("{command} --json")).stdout).unwrap()
}

#[test]
fn compare_gives_the_figures_that_evaluate_gives_for_normal_traces() {
    let folder = orders();
    let study = json(&folder, "compare orders.train.csv --effort 0.1");
    let runs = study["runs"].as_array().unwrap();
    let names: Vec<_> = runs.iter().map(|run| run["strategy"].as_str().unwrap()).collect();
    assert_eq!(names, ["alergia", "aic", "likelihoodratio", "particle", "forest"]);

    folder.ok("learn orders.train.csv --effort 0.1 --outputfile m");
    let alone = json(&folder, "evaluate m.final.json orders.test.csv");
    for key in ["perplexity", "next_event_accuracy", "auc", "f1", "recall", "false_alarm_rate"] {
        assert!(alone[key].is_f64(), "{key}");
        assert_eq!((&runs[4][key], &study["overall"][4][key]["mean"]), (&alone[key], &alone[key]));
    }
    assert!(alone["auc"].as_f64() > Some(0.99));
}

#[test]
fn a_log_is_split_and_folded_with_copies_on_both_sides() {
    let folder = Folder::new();
    folder.write("log.txt", "a b\na b\na b\na c\n".repeat(100));
    for protocol in ["", "--folds 4"] {
        let flags = "--strategies alergia,bmte,edsm --nrestimators 3 --csv --report r.html";
        let outcome = folder.ok(&format!("compare log.txt {protocol} {flags}"));
        assert!(outcome.stderr.contains("edsm is left out: this model gives no scores"));
        assert_eq!(column(&outcome.stdout, "strategy"), ["alergia", "bmte"]);
        // One step of three is a choice of 3 to 1, so the truth has exp(0.562 / 3).
        let perplexity: f64 = column(&outcome.stdout, "perplexity")[0].parse().unwrap();
        assert!((perplexity - 1.206).abs() < 0.06, "{}", outcome.stdout);
        let page = folder.read("r.html");
        assert!(page.contains("perplexity") && !page.contains("AUC") && !page.contains("label “"));
    }
}

#[test]
fn a_report_marks_the_odd_step_and_counts_every_trace() {
    let folder = Folder::new();
    folder.write("log.train.txt", "open read close\nopen close\n".repeat(150));
    let test = "ok 2 open close\n".repeat(40) + "leak 2 open read\nodd 3 open <x> close\n";
    folder.write("log.test.txt", format!("42 4\n{test}"));
    folder.ok("learn log.train.txt --outputfile m");
    folder.ok("evaluate m.final.json log.test.txt --format abbadingo --report one.html");
    for part in 1..=2 {
        folder.ok(&format!(
            "compare log.train.txt --strategies alergia,forest --shard {part}/2 --outputfile {part}"
        ));
    }
    folder.ok("combine 1.study.json 2.study.json --report all.html");
    for page in ["one.html", "all.html"].map(|name| folder.read(name)) {
        assert!(
            page.contains("<code>open</code> <mark><code>&#60;x&#62;</code></mark> <code>close")
        );
        assert!(page.contains("<code>read</code> <mark>the end</mark><p>after `read`, expected"));
        assert!(page.contains("as 2 of the 42 test traces are") && !page.contains("<x>"));
        let count = |bar: &str| bar.split("<title>").nth(1)?.split(' ').next()?.parse::<u32>().ok();
        assert_eq!(page.split("class=\"bin\"").skip(1).filter_map(count).sum::<u32>(), 42);
        assert!(page.contains("40 normal traces from") && page.contains("> ×300<"));
    }
}

#[test]
fn compare_gives_trace_and_step_accuracy_for_outputs() {
    let folder = Folder::new();
    folder.write("lock.train.txt", lock());
    folder.write("lock.test.txt", "a/0 a/0 b/1\nb/0 b/1 a/0\nb/0\na/0 b/0 a/0\n");
    let flags = "--slash output --effort 0.1 --nrestimators 3 --csv";
    let csv = folder.ok(&format!("compare lock.train.txt {flags} --report r.html")).stdout;
    assert_eq!(column(&csv, "strategy"), ["mealy", "random_walk", "bmte", "bmte_pruned", "forest"]);
    assert_eq!(column(&csv, "trace_accuracy"), ["0.750000"; 5]);
    assert_eq!(column(&csv, "step_accuracy"), ["0.900000"; 5]);
    let page = folder.read("r.html");
    assert!(
        page.contains("<code>b</code> <mark><code>b</code></mark> <code>a</code><p>expected `0`")
    );

    folder.write("lock.txt", lock());
    for protocol in ["", "--folds 3"] {
        let csv =
            folder.ok(&format!("compare lock.txt --strategies mealy {protocol} {flags}")).stdout;
        assert_eq!(column(&csv, "trace_accuracy"), ["1.000000"]);
    }
}

#[test]
fn a_study_has_one_kind_of_problem() {
    let folder = orders();
    folder.ok("generate --outputfile p --states 5 --traces 60");
    folder.fails(
        "compare orders.train.csv p.train.dat",
        1,
        &["p.train.dat has two or more labels"],
    );
    folder.fails("compare p.train.dat --normal 1", 2, &["--normal", "one label or none"]);
    folder.fails("compare orders.train.csv --flexfringe x", 2, &["--flexfringe", "labels"]);
}
