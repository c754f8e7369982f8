//! What must hold for every sample, checked on random ones through the library.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering};

use mergeforest::files::Text;
use mergeforest::flexfringe::json;
use mergeforest::generate::Recipe;
use mergeforest::metrics::{Agreement, Conformance, evaluate};
use mergeforest::model::Members;
use mergeforest::sample::Names;
use mergeforest::settings::Strategy as Learner;
use mergeforest::{Control, Error, Finding, Label, Model, Sample, Settings, Symbol, learn};
use proptest::collection::{btree_map, vec};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

use crate::common::answers;

const EXACT: [Learner; 8] = [
    Learner::EvidenceDriven,
    Learner::CountDriven,
    Learner::Alergia,
    Learner::Aic,
    Learner::LikelihoodRatio,
    Learner::RandomWalk,
    Learner::Bmte,
    Learner::BmtePruned,
];

/// Settings under which FlexFringe can contradict its training data, and others that change a fold.
const TWISTS: [(&str, &str); 13] = [
    ("seed", "2"),
    ("largestblue", "1"),
    ("extend", "1"),
    ("ktail", "1"),
    ("kstate", "3"),
    ("testmerge", "0"),
    ("mergedata", "0"),
    ("mergecheck", "0"),
    ("blueblue", "1"),
    ("redfixed", "1"),
    ("markovian", "1"),
    ("base-heuristic", "aic"),
    ("base-heuristic", "likelihoodratio"),
];

pub fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

/// Different traces under the labels `0`, `1` and `2`, over up to ten awkward symbols.
pub fn samples() -> impl Strategy<Value = Sample> {
    const SYMBOLS: [&str; 10] =
        ["a", "GET /a", "say \"hi\"", "a\\b", "<C-v>", "café", "b-c", "0", "x;y", "&amp;"];
    let words = (1..=SYMBOLS.len())
        .prop_flat_map(|size| btree_map(vec(select(&SYMBOLS[..size]), 0..8), 0..3u8, 1..40));
    words.prop_map(|words: BTreeMap<_, _>| {
        let mut sample = Sample::default();
        for (word, label) in words {
            sample.push(Some(&label.to_string()), word).unwrap();
        }
        sample
    })
}

fn settings() -> impl Strategy<Value = Settings> {
    (select(&EXACT[..]), select(&TWISTS[..]), 1..8usize).prop_map(
        |(learner, (key, value), members)| {
            let mut settings = Settings::for_strategy(learner);
            settings.learner.members = Some(members);
            settings.statistics.state_count = 2;
            settings.set(key, value).unwrap();
            settings
        },
    )
}

/// The settings of any strategy for traces.
fn any_settings() -> impl Strategy<Value = Settings> {
    let others = select(&[Learner::Forest, Learner::Particle][..]).prop_map(|learner| {
        let mut settings = Settings::for_strategy(learner);
        settings.learner.effort = 0.02;
        settings
    });
    prop_oneof![3 => settings(), 1 => others]
}

fn model(sample: &Sample, settings: &Settings) -> Model {
    learn(sample, settings, &()).unwrap().model
}

fn truths(sample: &Sample) -> impl Iterator<Item = &str> {
    sample.iter().map(|trace| sample.labels().name(trace.label.unwrap().0))
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn every_member_agrees_with_every_training_label(sample in samples(), settings in settings()) {
        for (answers, truth) in answers(&model(&sample, &settings), &sample).iter().zip(truths(&sample)) {
            prop_assert!(answers.iter().all(|answer| answer == truth));
        }
    }

    #[test]
    fn a_saved_model_predicts_as_before(train in samples(), test in samples(), settings in any_settings()) {
        let before = model(&train, &settings);
        let after = Model::parse(&Text::new("model", &before.to_json())).unwrap();
        prop_assert_eq!(before.predict(&test), after.predict(&test));
        prop_assert_eq!(before.scores(&test), after.scores(&test));
        prop_assert_eq!(before.to_json(), after.to_json());
    }

    #[test]
    fn a_cursor_says_what_a_batch_does_and_probabilities_sum_to_one(train in samples(), test in samples(), settings in any_settings()) {
        let model = model(&train, &settings);
        let batch = model.classifier().map(|classifier| classifier.probabilities(&test));
        let steps = model.detector().map(|detector| detector.log_probabilities(&test));
        let predictions = model.predict(&test);
        for (row, trace) in test.iter().enumerate() {
            let (mut cursor, mut logs) = (model.start(), Vec::new());
            for symbol in trace.symbols.iter().map(|symbol| model.symbol(test.alphabet().name(symbol.0))) {
                logs.extend(cursor.log_probability(Some(symbol)));
                cursor.push(symbol);
            }
            logs.extend(cursor.log_probability(None));
            prop_assert_eq!(logs, steps.as_ref().map_or(Vec::new(), |steps| steps[row].clone()));
            let probabilities = cursor.probabilities();
            prop_assert_eq!(probabilities.prediction(), predictions[row]);
            prop_assert!(batch.iter().all(|batch| batch[row] == probabilities));
            let total: f64 = (0..model.labels().len() as u32).map(|label| probabilities.of(Label(label))).sum();
            prop_assert!((total - 1.0).abs() < 1e-9);
        }
    }

    #[test]
    fn the_flexfringe_part_of_a_file_is_the_representative(train in samples(), test in samples(), mut settings in any_settings()) {
        prop_assume!(train.labels().number("0").is_some() && train.labels().len() > 1);
        // A plain FlexFringe model has no place for another choice.
        settings.learner.rejecting_label = Some("0".to_owned());
        let ours = model(&train, &settings);
        let mut text = Vec::new();
        json::write(&mut text, ours.view(ours.representative())).unwrap();
        let plain = Model::parse(&Text::new("model", str::from_utf8(&text).unwrap())).unwrap();
        let member = ours.representative_index();
        for (trace, (plain, ours)) in test.iter().zip(answers(&plain, &test).into_iter().zip(answers(&ours, &test))) {
            // A table skips an unknown symbol, which FlexFringe's format cannot say.
            let is_known = |symbol: &mergeforest::Symbol| train.alphabet().number(test.alphabet().name(symbol.0)).is_some();
            if settings.learner.strategy != Learner::Forest || trace.symbols.iter().all(is_known) {
                prop_assert_eq!(&plain[0], &ours[member]);
            }
        }
    }

    #[test]
    fn metrics_follow_their_definitions(train in samples(), test in samples(), members in 2..7usize) {
        prop_assume!(train.labels().len() == 3);
        let mut settings = Settings::for_strategy(Learner::RandomWalk);
        settings.learner.members = Some(members);
        let model = model(&train, &settings);
        let (scores, rows) = (evaluate(&model, &test).unwrap(), answers(&model, &test));
        let rows: Vec<(&Vec<String>, &str)> = rows.iter().zip(truths(&test)).collect();
        let votes = |row: &[String]| ["0", "1", "2"].map(|label| row.iter().filter(|answer| *answer == label).count());
        let verdict = |row: &[String]| match votes(row) {
            [a, b, c] if b > a.max(c) => "1",
            [a, b, c] if c > a.max(b) => "2",
            _ => "0",
        };
        let average = |values: Vec<f64>| values.iter().sum::<f64>() / values.len() as f64;
        let share = |holds: &dyn Fn(&[String], &str) -> bool| average(rows.iter().map(|row| f64::from(holds(row.0, row.1))).collect());
        let pairs: Vec<_> = (0..members).flat_map(|a| (0..a).map(move |b| (a, b))).collect();

        let recall = |label| share(&|row, truth| truth == label && verdict(row) == label) / share(&|_, truth| truth == label);
        prop_assert!((scores.balanced_accuracy - average(test.labels().iter().map(recall).collect())).abs() < 1e-9);
        let both_wrong = pairs.iter().map(|&(a, b)| share(&|row, truth| row[a] != truth && row[b] != truth));
        prop_assert!((scores.double_fault.unwrap() - average(both_wrong.collect())).abs() < 1e-9);
        let bits = |count: usize| Some(count as f64 / members as f64).filter(|&p| p > 0.0).map_or(0.0, |p| -p * p.log2());
        prop_assert!((scores.entropy - average(rows.iter().map(|row| votes(row.0).map(bits).iter().sum()).collect())).abs() < 1e-9);

        // The eigenvalue is the least of x'Lx over unit vectors that sum to 0: find it by descent.
        let weight = |a: usize, b: usize| share(&|row, _| row[a] == row[b]);
        let weights: Vec<Vec<f64>> = (0..members).map(|a| (0..members).map(|b| weight(a, b)).collect()).collect();
        let mut x: Vec<f64> = (0..members).map(|a| (a as f64 + 1.0).sqrt().sin()).collect();
        for _ in 0..20_000 {
            let pull = |a: usize| (0..members).map(|b| weights[a][b] * (x[a] - x[b])).sum::<f64>();
            let next: Vec<f64> = (0..members).map(|a| x[a] - pull(a) / (members as f64 + 0.5)).collect();
            let centre = average(next.clone());
            let length = next.iter().map(|value| (value - centre).powi(2)).sum::<f64>().sqrt();
            x = next.iter().map(|value| (value - centre) / length).collect();
        }
        let least: f64 = pairs.iter().map(|&(a, b)| weights[a][b] * (x[a] - x[b]).powi(2)).sum();
        prop_assert!((scores.agreement_connectivity.unwrap() - least).abs() < 1e-3);
        prop_assert_eq!(Agreement::of(&model, &test).between(1, 0), Some(weights[1][0]));
    }

    #[test]
    fn a_split_keeps_copies_together_and_loses_nothing(sample in samples(), copies in any::<Vec<Index>>(), seed: u64) {
        let sample = sample.select((0..sample.len()).chain(copies.iter().map(|copy| copy.index(sample.len())))).unwrap();
        let (train, test) = mergeforest::metrics::split(&sample, 0.2, seed).unwrap();
        prop_assert_eq!(train.len() + test.len(), sample.len());
        prop_assert!(train.iter().all(|a| test.iter().all(|b| a.origin != b.origin)));
    }
}

/// Runs of a random Mealy machine of up to five states, over three inputs and three outputs.
fn runs() -> impl Strategy<Value = Sample> {
    const INPUTS: [&str; 3] = ["a", "GET /a", "say \"hi\""];
    const OUTPUTS: [&str; 3] = ["200 ok", "x/y", "café"];
    let machines = (1..=5usize).prop_flat_map(|states| vec(vec((0..states, 0..3usize), 3), states));
    (machines, vec(vec(0..3usize, 1..9), 1..25)).prop_map(|(machine, words)| {
        let mut sample = Sample::default();
        for word in words {
            let outputs = word.iter().scan(0, |state, &input| {
                let output;
                (*state, output) = machine[*state][input];
                Some(OUTPUTS[output])
            });
            sample.push_steps(word.iter().map(|&input| INPUTS[input]), outputs).unwrap();
        }
        sample
    })
}

/// The settings of any strategy for traces with outputs.
fn mealy_settings() -> impl Strategy<Value = Settings> {
    const LEARNERS: [Learner; 5] =
        [Learner::Forest, Learner::Mealy, Learner::RandomWalk, Learner::Bmte, Learner::BmtePruned];
    (select(&LEARNERS[..]), 1..8usize, 1..100u64).prop_map(|(learner, members, seed)| {
        let mut settings = Settings::for_strategy(learner);
        (settings.learner.members, settings.learner.seed) = (Some(members), seed);
        settings.learner.effort = 0.05;
        settings
    })
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn a_saved_mealy_model_replies_as_before(train in runs(), test in runs(), settings in mealy_settings()) {
        let before = model(&train, &settings);
        let after = Model::parse(&Text::new("model", &before.to_json())).unwrap();
        prop_assert_eq!(before.replies(&test).unwrap(), after.replies(&test).unwrap());
        prop_assert_eq!(before.to_json(), after.to_json());
    }

    #[test]
    fn a_mealy_cursor_replies_as_a_batch_does(train in runs(), test in runs(), settings in mealy_settings()) {
        let model = model(&train, &settings);
        let transducer = model.transducer().unwrap();
        for (trace, batch) in test.iter().zip(transducer.replies(&test)) {
            let (mut cursor, mut replies) = (transducer.start(), Vec::new());
            for input in trace.symbols.iter().map(|input| model.symbol(test.alphabet().name(input.0))) {
                replies.push(cursor.reply(input));
                cursor.push(input);
            }
            prop_assert!(replies.iter().all(|reply| reply.probability > 0.0 && reply.probability <= 1.0));
            prop_assert_eq!(replies, batch);
        }
    }

    #[test]
    fn every_mealy_member_agrees_with_clean_training_traces(train in runs(), settings in mealy_settings()) {
        let model = model(&train, &settings);
        let names = Sample::over(model.alphabet().clone(), model.labels().clone()).with_outputs(model.outputs().clone());
        for member in model.members() {
            let alone = Model::over(&names, Members::equal(vec![member.clone()]), None).unwrap();
            prop_assert_eq!(Conformance::of(&alone, &train).unwrap().step_accuracy, 1.0);
        }
    }

    #[test]
    fn threads_do_not_change_a_mealy_model(train in runs(), mut settings in mealy_settings()) {
        let [one, three] = [1, 3].map(|threads| {
            settings.run.threads = threads;
            model(&train, &settings).to_json()
        });
        prop_assert_eq!(one, three);
    }
}

#[test]
fn a_split_is_stratified() {
    let sample = Recipe::stamina(20, 5, 1000).generate(1).unwrap().train;
    let (_, test) = mergeforest::metrics::split(&sample, 0.2, 1).unwrap();
    for (name, count) in sample.labels().iter().zip(sample.label_counts()) {
        let in_test = test.label_counts()[test.labels().number(name).unwrap() as usize];
        assert!((in_test as f64 - 0.2 * count as f64).abs() <= 0.5);
    }
}

#[test]
fn generated_traces_are_labelled_by_their_target() {
    for recipe in
        [Recipe::stamina(50, 2, 400), Recipe::stamina(30, 20, 400), Recipe::abbadingo(32, 400)]
    {
        let problem = Recipe { noise: 0.1, ..recipe }.generate(7).unwrap();
        assert!(
            problem.target.representative().states().len().abs_diff(recipe.states)
                <= recipe.states / 10
        );
        assert_eq!(evaluate(&problem.target, &problem.test).unwrap().accuracy, 1.0);
        assert!(
            (0.85..0.95).contains(&evaluate(&problem.target, &problem.train).unwrap().accuracy)
        );
    }
}

#[test]
fn an_observer_can_cancel_any_learner_or_keep_what_it_has() {
    let train = Recipe::stamina(20, 5, 300).generate(1).unwrap().train;
    for learner in EXACT {
        let settings = Settings::for_strategy(learner);
        let from_the_fourth_call = |control| {
            let calls = AtomicUsize::new(0);
            learn(&train, &settings, &|_| {
                if calls.fetch_add(1, Ordering::Relaxed) < 3 { Control::Continue } else { control }
            })
        };
        assert!(
            matches!(from_the_fourth_call(Control::Cancel), Err(Error::Cancelled)),
            "{learner}"
        );
        let early = from_the_fourth_call(Control::Finish).unwrap();
        assert!(
            early.model.members().len() < 100 && early.findings.contains(&Finding::StoppedEarly),
            "{learner}"
        );
        assert_eq!(evaluate(&early.model, &train).unwrap().accuracy, 1.0, "{learner}");
    }
}

#[test]
fn a_sample_can_be_filled_by_number_but_only_with_numbers_that_have_names() {
    let names = |names: [&str; 2]| Names::distinct(names).unwrap();
    let mut by_number = Sample::over(names(["a", "b"]), names(["yes", "no"]));
    by_number.push_numbers(Some(Label(0)), &[Symbol(0), Symbol(1)]).unwrap();
    by_number.push_numbers(Some(Label(1)), &[]).unwrap();
    assert!(by_number.push_numbers(None, &[Symbol(2)]).is_err());
    assert!(by_number.push_numbers(Some(Label(2)), &[]).is_err());
    let mut by_name = Sample::default();
    by_name.push(Some("yes"), ["a", "b"]).unwrap();
    by_name.push(Some("no"), [""; 0]).unwrap();
    assert_eq!(by_number, by_name);
}
