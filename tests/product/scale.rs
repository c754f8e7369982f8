//! Large samples, many threads and shards of a search.

use mergeforest::generate::{Problem, Recipe};
use mergeforest::learn::{Merged, SearchOptions};
use mergeforest::metrics::evaluate;
use mergeforest::{Context, Learner as _, Model, Sample, Settings, files::Text, learn};

use crate::common::{Folder, column, repo};

fn settings(pairs: &[(&str, &str)]) -> Settings {
    let mut settings = Settings::default();
    pairs.iter().for_each(|(key, value)| settings.set(key, value).unwrap());
    settings
}

/// Sparse enough that the search needs beams and variants.
fn sparse() -> Problem {
    Recipe::stamina(40, 2, 220).generate(2).unwrap()
}

#[test]
fn a_search_with_beams_gives_the_same_model_on_any_number_of_threads() {
    let train = sparse().train;
    let [one, many] = ["1", "7"].map(|threads| {
        learn(&train, &settings(&[("threads", threads), ("effort", "0.2")]), &()).unwrap().model
    });
    assert!(one.members().len() > 8 && one.to_json() == many.to_json());
}

#[test]
fn shards_of_a_search_are_weighed_by_their_evidence() {
    let train = sparse().train;
    let learned = |shard: &str| {
        let settings =
            settings(&[("heuristic-name", "merged"), ("effort", "0.05"), ("shard", shard)]);
        let json = learn(&train, &settings, &()).unwrap().model.to_json();
        let file: serde_json::Value = serde_json::from_str(&json).unwrap();
        let evidence = file["mergeforest"]["part"]["search"]["evidence"].as_f64();
        (evidence, Model::parse(&Text::new(shard, &json)).unwrap())
    };
    let mut parts = Vec::from(["1/3", "2/3", "3/3"].map(learned));
    assert_eq!(parts[0].1.members(), learned("").1.members());
    let combined = |parts: &[(_, Model)]| {
        Model::combine(parts.iter().map(|(_, part)| (String::new(), part.clone())).collect())
            .unwrap()
    };
    let whole = combined(&parts);
    parts.sort_by(|a, b| b.0.unwrap().total_cmp(&a.0.unwrap()));
    assert_eq!(whole.to_json(), combined(&parts).to_json());

    let [(Some(most), best), (Some(less), second), _] = &parts[..] else { panic!() };
    assert!(most > less && whole.representative() == best.representative());
    let place = whole.members().iter().position(|member| member == second.representative());
    let weight = whole.weights()[place.unwrap()] / whole.weights()[0];
    assert!((weight - ((less - most) / 20.0).exp()).abs() < 1e-9, "{weight}");
}

#[test]
fn shards_of_forest_combine_for_labels_for_logs_and_for_outputs() {
    let folder = Folder::new();
    folder.write("log", "open read close\nopen close\nopen read read close\n".repeat(40));
    folder.write("steps", "list/denied login/ok list/files\nlogin/ok list/files list/files\n");
    let labelled = repo("examples/data/protocol.train.dat");
    for (train, flags, name) in [
        (&*labelled, "", "probability"),
        ("log", "", "p_value"),
        ("steps", "--slash output", "conforms"),
    ] {
        for part in 1..=2 {
            folder.ok(&format!(
                "learn {train} {flags} --effort 0.2 --shard {part}/2 --outputfile {part}"
            ));
        }
        folder.ok("combine 2.final.json 1.final.json --outputfile whole");
        folder.fails("combine whole.final.json --outputfile again", 1, &["whole model"]);
        let [part, whole] = ["1", "whole"].map(|model| {
            let rows = folder.ok(&format!("predict {model}.final.json {train}")).stdout;
            let numbers = column(&rows, name).into_iter().map(|cell| cell.parse::<f64>().unwrap());
            numbers.collect::<Vec<_>>()
        });
        let distance: f64 = part.iter().zip(&whole).map(|(a, b)| (a - b).abs()).sum();
        assert!(distance < 0.1 * part.len() as f64, "{train}: {part:?} {whole:?}");
    }
}

/// Every trace of `open`, 16 reads or writes and `close`. They are too many for the search.
fn long_log(label: impl Fn(usize) -> &'static str) -> Sample {
    let mut sample = Sample::default();
    for number in 0..1 << 16 {
        let actions = (0..16).map(|bit| ["read", "write"][number >> bit & 1]);
        sample
            .push(Some(label(number)), ["open"].into_iter().chain(actions).chain(["close"]))
            .unwrap();
    }
    sample
}

#[test]
fn what_is_rare_in_a_large_sample_is_learned_too() {
    let mut train = long_log(|number| ["even", "odd"][number & 1]);
    let mut rare = Sample::default();
    for (label, start) in [("even", "retry"), ("odd", "abort")] {
        for length in 1..4 {
            for sample in [&mut train, &mut rare] {
                sample.push(Some(label), [vec![start; length], vec!["close"]].concat()).unwrap();
            }
        }
    }
    let model = Merged(SearchOptions { effort: 0.05, ..Default::default() })
        .fit(&train, &Context::default());
    assert_eq!(evaluate(&model.unwrap().model, &rare).unwrap().accuracy, 1.0);
}

#[test]
fn an_odd_training_trace_is_found_although_only_a_part_of_a_large_log_is_held_out() {
    let mut train = long_log(|_| "ok");
    // The part is a random half, so it lacks some of these.
    for length in 1..=10 {
        train
            .push(Some("ok"), [vec!["close"; length], vec!["open"; 11 - length]].concat())
            .unwrap();
    }
    let fit = learn(&train, &settings(&[("effort", "0.05")]), &()).unwrap();
    let lines = fit.findings.iter().find_map(|finding| match finding {
        mergeforest::Finding::AnomalousTraining { lines, .. } => Some(lines.clone()),
        _ => None,
    });
    // The line before them is as odd, since no other trace only writes.
    let mut worst = lines.unwrap()[..11].to_vec();
    worst.sort_unstable();
    assert_eq!(worst, Vec::from_iter(65_536..=65_546));
}

#[test]
fn a_default_comparison_of_a_large_sample_leaves_out_the_slow_strategies() {
    let folder = Folder::new();
    let line =
        |number: usize| format!("{} 40 {}\n", number % 2, ["a ", "b "][number % 2].repeat(40));
    folder.write("p.train.dat", format!("4000 2\n{}", String::from_iter((0..4000).map(line))));
    folder.write("p.test.dat", format!("2 2\n{}{}", line(0), line(1)));
    let usual = folder.ok("compare p.train.dat --csv --effort 0.05");
    assert_eq!(column(&usual.stdout, "strategy"), ["edsm", "forest"]);
    assert!(usual.stderr.contains("bmte is left out: it is slow past"), "{}", usual.stderr);
    let named = folder.ok("compare p.train.dat --csv --strategies bmte --nrestimators 2");
    assert_eq!(column(&named.stdout, "strategy"), ["bmte"]);
}

#[cfg(target_os = "linux")]
#[test]
fn a_job_that_cannot_fit_in_memory_is_refused_with_its_estimate() {
    let folder = Folder::new();
    let line = |number: usize| format!("{number} {}\n", "a b ".repeat(2000));
    folder.write("apart", String::from_iter((0..300).map(|number| format!("s{}", line(number)))));
    folder.write("alike", format!("s{}", line(0)).repeat(300));
    let learn = |train: &str| {
        let flags = "--heuristic-name bmte --base-heuristic alergia --nrestimators 1 --threads 8";
        let command =
            format!("ulimit -v 1000000; exec \"$0\" learn {train} {flags} --format lines");
        let mut shell = std::process::Command::new("sh");
        shell.args(["-c", &command, env!("CARGO_BIN_EXE_mergeforest")]);
        let ended = shell.current_dir(folder.path("")).output().unwrap();
        (ended.status.code(), String::from_utf8(ended.stderr).unwrap())
    };
    let (code, message) = learn("apart");
    assert_eq!(code, Some(1), "{message}");
    assert!(message.contains("bmte would need about 1.2 GB for apart, and this process can have 1.0 GB; set fewer threads"), "{message}");
    assert_eq!(learn("alike").0, Some(0));
}
