//! The stated rate of false alarms on logs that are small, noisy, sparse or repeated, and the scores of
//! the log that a model learned from.

use std::collections::BTreeSet;

use mergeforest::{Finding, Fit, Model, Sample, Settings, learn};
use rand::Rng;

use crate::common::{Folder, column, mean, shared};
use crate::sources::{Walks, Word, lines, names, unlabelled};

fn fit(sample: &Sample) -> Fit {
    learn(sample, &Settings::default(), &()).unwrap()
}

fn flags(model: &Model, words: &[Word]) -> Vec<bool> {
    model.scores(&unlabelled(words)).unwrap().iter().map(|score| score.anomalous).collect()
}

fn rate(model: &Model, words: &[Word]) -> f64 {
    mean(flags(model, words).into_iter().map(f64::from)).unwrap()
}

/// The mean rate of false alarms over some `seeds`, after learning from `traces` of `source`: alone,
/// each twice, and with weights from 0.05 to 1.
fn rates(source: fn(u64) -> Walks, traces: usize, seeds: u64) -> [f64; 3] {
    let mut means = [0.0; 3];
    for mut walks in (1..=seeds).map(source) {
        let (train, test) = (walks.take(traces), walks.take(3000));
        let weights = Vec::from_iter(train.iter().map(|_| walks.rng.random_range(0.05..1.0)));
        let (alone, doubled) = (unlabelled(&train), unlabelled(&[train.clone(), train].concat()));
        let weighted = alone.weighted(&weights).unwrap();
        for (mean, sample) in means.iter_mut().zip([alone, doubled, weighted]) {
            *mean += rate(&fit(&sample).model, &test) / seeds as f64;
        }
    }
    means
}

fn assert_rate_holds(source: fn(u64) -> Walks) -> Vec<[f64; 3]> {
    // One model of 300 traces has a rate with a standard deviation of 0.6 points.
    let sizes = [(60, 4), (300, 6), (2000, 1), (20_000, 1)];
    let found = Vec::from_iter(sizes.map(|(traces, seeds)| rates(source, traces, seeds)));
    println!("{found:.4?}");
    assert!(found.as_flattened().iter().all(|&rate| rate <= 0.015), "{sizes:?}: {found:?}");
    found
}

#[test]
fn the_rate_holds_on_clean_logs_and_is_not_far_lower() {
    let of_2000 = assert_rate_holds(Walks::clean)[2];
    assert!(of_2000.iter().all(|&rate| rate >= 0.005), "{of_2000:?}");
}

#[test]
fn the_rate_holds_on_noisy_logs() {
    assert_rate_holds(Walks::noisy);
}

#[test]
fn the_rate_holds_on_sparse_logs() {
    assert_rate_holds(Walks::sparse);
}

#[test]
fn a_repeated_export_and_equal_weights_give_the_scores_of_the_log_itself() {
    let mut walks = Walks::clean(1);
    let (train, test) = (walks.take(200), unlabelled(&walks.take(50)));
    let expected = fit(&unlabelled(&train)).model.scores(&test).unwrap();
    let thrice = unlabelled(&[&train[..]; 3].concat());
    for (sample, times) in [(thrice, 3), (unlabelled(&train).weighted(&[2.0; 200]).unwrap(), 2)] {
        let Fit { model, findings, .. } = fit(&sample);
        assert!(findings.contains(&Finding::Repeated { times, traces: 200 }), "{findings:?}");
        assert_eq!(model.scores(&test).unwrap(), expected);
    }
}

#[test]
fn the_real_copies_of_a_common_trace_count_as_evidence() {
    // No other trace has its symbols, so it is normal only by its copies.
    let (mut train, common) = (Walks::clean(1).take(300), vec![30, 31, 32]);
    let mut counts = vec![1.0; train.len()];
    train.push(common.clone());
    counts.push(60.0);
    let counted = unlabelled(&train).weighted(&counts).unwrap();
    let once = unlabelled(&train);
    train.extend(vec![common.clone(); 59]);
    let p_value = |sample: &Sample| {
        let scores = fit(sample).model.scores(&unlabelled(std::slice::from_ref(&common)));
        scores.unwrap()[0].p_value.unwrap()
    };
    assert!(p_value(&unlabelled(&train)) > 0.1 && p_value(&counted) > 0.1);
    assert!(p_value(&once) < 0.05);
}

#[test]
fn the_rate_holds_for_new_groups_where_a_column_names_them() {
    // Each user has an event of their own, and no two of their traces are alike otherwise.
    let mut walks = Walks::clean(2);
    let mut log = |users: std::ops::Range<usize>| {
        let rows = users
            .flat_map(|user| [user; 4])
            .map(|user| format!("u{user},hello{user} {}\n", names(&walks.take(1)[0]).join(" ")));
        format!("user,steps\n{}", String::from_iter(rows))
    };
    let folder = Folder::new();
    folder.write("train.csv", log(0..150)).write("test.csv", log(150..400));
    folder.ok("learn train.csv --trace-column steps --group-column user --outputfile m");
    let flags = column(&folder.ok("predict m.final.json test.csv").stdout, "anomalous");
    assert!(flags.iter().filter(|flag| *flag == "1").count() <= 25);
}

/// Replaces a stretch in every 200th of `words` with random symbols. Gives their positions.
fn plant_faults(words: &mut [Word], walks: &mut Walks) -> Vec<usize> {
    let faulty = Vec::from_iter((100..words.len()).step_by(200));
    for &index in &faulty {
        words[index][4..7].fill_with(|| walks.rng.random_range(0..20));
    }
    faulty
}

#[test]
fn the_faults_of_the_only_log_are_flagged_as_those_of_a_later_log_would_be() {
    let mut walks = Walks::clean(3);
    let mut log = walks.take(3000);
    let earlier = fit(&unlabelled(&walks.take(3000))).model;
    let faulty = plant_faults(&mut log, &mut walks);
    let (later, own) = (flags(&earlier, &log), flags(&fit(&unlabelled(&log)).model, &log));
    let visible = Vec::from_iter(faulty.into_iter().filter(|&index| later[index]));
    let found = visible.iter().filter(|&&index| own[index]).count();
    assert!(visible.len() >= 10 && found * 10 >= visible.len() * 8, "{found} of {visible:?}");
    assert!(own.iter().filter(|&&flag| flag).count() <= 30);
}

#[test]
fn faults_with_one_cause_do_not_vouch_for_each_other() {
    let mut log = Walks::noisy(5).take(3000);
    log[..15].iter_mut().for_each(|word| word.insert(5, 99));
    let flags = flags(&fit(&unlabelled(&log)).model, &log);
    assert!(flags[..15].iter().filter(|&&flag| flag).count() >= 12, "{:?}", &flags[..15]);
}

#[test]
#[ignore = "needs ../shared"]
fn nor_do_the_faults_of_hdfs() {
    let [normal, faulty] = ["train", "test_abnormal"].map(|name| {
        std::fs::read_to_string(shared(&format!("data/hdfs/hdfs_{name}.txt"))).unwrap()
    });
    let faults = String::from_iter(faulty.split_inclusive('\n').step_by(700).take(24));
    let folder = Folder::new();
    folder.write("log", faults + &normal).ok("learn log --format lines --outputfile m");
    let flags = column(&folder.ok("predict m.final.json log").stdout, "anomalous");
    assert!(flags[..24].iter().filter(|flag| *flag == "1").count() >= 20, "{:?}", &flags[..24]);
}

#[test]
fn predict_on_the_training_log_agrees_with_learn_and_says_so() {
    let mut walks = Walks::clean(4);
    let mut log = walks.take(800);
    for index in plant_faults(&mut log, &mut walks) {
        log[index].insert(5, 100 + index);
    }
    let events = |(id, word): (usize, &Word)| {
        String::from_iter(names(word).iter().map(|name| format!("case{id},{name}\n")))
    };
    let folder = Folder::new();
    let rows = String::from_iter(log.iter().enumerate().map(events));
    let said =
        folder.write("log.csv", format!("id,symb\n{rows}")).ok("learn log.csv --outputfile m");
    let note = said.stderr.lines().find(|line| line.contains("look anomalous")).unwrap();
    let listed = Vec::from_iter(note.split('`').skip(1).step_by(2));
    let planted = BTreeSet::from(["case100", "case300", "case500", "case700"]);
    assert!(BTreeSet::from_iter(listed.clone()).is_superset(&planted), "{note}");

    let top = folder.ok(&format!("predict m.final.json log.csv --top {} --explain", listed.len()));
    assert!(top.stderr.contains("are the training traces"), "{}", top.stderr);
    assert_eq!(column(&top.stdout, "id"), listed);
    assert!(column(&top.stdout, "anomalous").iter().all(|flag| flag == "1"));
    let figures = folder.ok("evaluate m.final.json log.csv").stdout;
    assert!(figures.contains("training traces, held out"), "{figures}");

    // A log that has grown is recognised too, and a new one is not.
    let new = walks.take(400);
    folder.write("grown", lines(&[log, new.clone()].concat())).write("new", lines(&new));
    let grown = folder.ok("predict m.final.json grown");
    assert!(grown.stderr.contains("include training traces"), "{}", grown.stderr);
    assert_eq!(column(&grown.stdout, "anomalous")[300], "1");
    assert_eq!(folder.ok("predict m.final.json new").stderr, "");
}
