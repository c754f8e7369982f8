use proptest::prelude::*;
use rand::Rng as _;

use super::aim::Aim;
use super::background::Background;
use super::codes::Example;
use super::moves::propose;
use super::prior::log_prior;
use super::problem::Problem;
use super::transitions::{LARGEST, Table};
use super::*;
use crate::automaton::Automaton;
use crate::metrics::Folds;
use crate::seed::{self, Rng};
use crate::testing::{samples, seeded};
use crate::{Control, Error, Finding, Label, Model, Sample, Symbol};

type Word = Vec<u32>;

fn rng(place: u64) -> Rng {
    seed::stream(1, b"tab test", [place, 0])
}

fn word(symbols: u32, rng: &mut Rng) -> Word {
    (0..rng.random_range(10..30)).map(|_| rng.random_range(0..symbols)).collect()
}

fn sample(traces: impl IntoIterator<Item = (Word, usize)>) -> Sample {
    let mut sample = Sample::default();
    for (word, label) in traces {
        sample.push(Some(&format!("l{label}")), word.iter().map(u32::to_string)).unwrap();
    }
    sample
}

/// Random words with the labels that `rule` gives them.
fn labelled(count: usize, symbols: u32, place: u64, rule: impl Fn(&[u32]) -> usize) -> Sample {
    let rng = &mut rng(place);
    sample((0..count).map(|_| word(symbols, rng)).map(|word| (word.clone(), rule(&word))))
}

/// Random words of which every `period`th holds `pattern`, spread out or not, and no other does.
fn planted(
    count: usize,
    symbols: u32,
    period: usize,
    pattern: &[u32],
    spread: bool,
    place: u64,
) -> Sample {
    let rng = &mut rng(place);
    let holds = |word: &[u32]| {
        if spread { has_subsequence(word, pattern) } else { has_substring(word, pattern) }
    };
    sample((0..count).map(|number| {
        let mut word =
            std::iter::repeat_with(|| word(symbols, rng)).find(|word| !holds(word)).unwrap();
        let is_faulty = number % period == 0;
        let mut position = word.len();
        for (placed, &symbol) in pattern.iter().rev().enumerate().filter(|_| is_faulty) {
            if spread || placed == 0 {
                position = rng.random_range(0..=position);
            }
            word.insert(position, symbol);
        }
        (word, is_faulty.into())
    }))
}

fn has_substring(word: &[u32], pattern: &[u32]) -> bool {
    word.windows(pattern.len()).any(|window| window == pattern)
}

fn has_subsequence(word: &[u32], pattern: &[u32]) -> bool {
    let mut rest = word.iter();
    pattern.iter().all(|wanted| rest.any(|symbol| symbol == wanted))
}

fn fit(sample: &Sample) -> Model {
    Tables::default().fit(sample, &Context::default()).unwrap().model
}

fn balanced_accuracy(model: &Model, test: &Sample) -> f64 {
    crate::metrics::evaluate(model, test).unwrap().balanced_accuracy
}

fn ends(automaton: &Automaton) -> usize {
    automaton.state_ids().map(|state| automaton.ends(state) as usize).sum()
}

fn problem(sample: &Sample) -> Problem<'_> {
    let examples =
        sample.iter().map(|trace| Example { symbols: trace.symbols, label: trace.label.unwrap() });
    Problem::new(examples.collect(), sample.alphabet().len(), &mut rng(0))
}

#[test]
fn finds_a_pair_in_one_trace_of_a_hundred() {
    for (symbols, spread) in [(10, false), (10, true), (300, false), (300, true)] {
        let model = fit(&planted(3000, symbols, 100, &[7, 3], spread, 1));
        assert_eq!(model.representative().states().len(), 3, "{symbols} {spread}");
        let test = planted(400, symbols, 2, &[7, 3], spread, 2);
        assert!(balanced_accuracy(&model, &test) > 0.99, "{symbols} {spread}");
    }
}

#[test]
fn finds_the_product_of_two_patterns() {
    let rule = |word: &[u32]| {
        let is_odd = word.iter().filter(|&&symbol| symbol == 0).count() % 2 == 1;
        usize::from(is_odd || has_substring(word, &[1, 2, 3]))
    };
    let model = fit(&labelled(1000, 4, 1, rule));
    assert_eq!(balanced_accuracy(&model, &labelled(500, 4, 2, rule)), 1.0);
}

#[test]
fn tells_many_labels_apart() {
    let rule = |word: &[u32]| word.iter().filter(|&&symbol| symbol == 0).count().min(7);
    let model = fit(&labelled(1000, 5, 1, rule));
    assert_eq!(balanced_accuracy(&model, &labelled(500, 5, 2, rule)), 1.0);
}

#[test]
fn finds_all_of_a_pattern_whose_start_alone_fits_the_labels() {
    let train = planted(600, 40, 2, &[1, 2, 3, 4, 5], false, 1);
    let near_misses = planted(100, 40, 1, &[1, 2, 3, 4, 9], false, 2);
    let model = fit(&train);
    assert_eq!(balanced_accuracy(&model, &train), 1.0);
    for prediction in model.predict(&near_misses) {
        assert_eq!(model.labels().name(prediction.label.0), "l0");
    }
}

#[test]
fn wrong_labels_do_not_change_the_table() {
    let rule = |word: &[u32]| usize::from(has_substring(word, &[0, 1]));
    let rng = &mut rng(1);
    let train = sample((0..1000).map(|number| {
        let word = word(5, rng);
        let label = rule(&word) ^ usize::from(number % 10 == 0);
        (word, label)
    }));
    let model = fit(&train);
    assert_eq!(model.representative().states().len(), 3);
    assert_eq!(balanced_accuracy(&model, &labelled(500, 5, 2, rule)), 1.0);
}

#[test]
fn noise_gives_one_state_and_no_confidence() {
    let rng = &mut rng(1);
    let noise = sample((0..600).map(|number| (word(8, rng), number % 2)));
    let Fit { model, findings, .. } = Tables::default().fit(&noise, &Context::default()).unwrap();
    assert_eq!((model.members().len(), model.representative().states().len()), (1, 1));
    assert!(model.predict(&noise)[0].probability < 0.6);
    assert!(findings.contains(&Finding::NothingFound));
}

#[test]
fn a_fold_is_predicted_without_its_own_labels() {
    // Only the first fold has labels that follow the rule, so they are there to be found.
    let rng = &mut rng(1);
    let traces: Vec<(Word, usize)> = (0..600).map(|number| (word(5, rng), number % 2)).collect();
    let folds = Folds::by_key(&(0..600).map(|number| Some(number >= 300)).collect::<Vec<_>>());
    let relabel = |(number, (word, label)): (usize, &(Word, usize))| {
        let by_rule = usize::from(has_substring(word, &[0, 1]));
        (word.clone(), if number < 300 { by_rule } else { *label })
    };
    let train = sample(traces.iter().enumerate().map(relabel));
    let (options, cases) = (
        SearchOptions::default(),
        Cases::in_folds(&train, &train.groups(crate::sample::Recurring::Together), folds, 1),
    );
    let (fit, held_out) = Growth::new(&options, &cases).grow(false, &Context::default()).unwrap();
    assert!(fit.model.representative().states().len() > 1);
    assert_eq!(held_out.len(), 600);
    for (case, held_out) in cases.cases.iter().zip(held_out) {
        let confidence = held_out.probabilities.into_iter().fold(0.0, f64::max);
        assert!([confidence < 0.55, confidence > 0.95][case.fold], "{case:?}: {confidence}");
    }
}

#[test]
fn the_model_does_not_depend_on_the_threads() {
    let rule = |word: &[u32]| word.iter().step_by(3).filter(|&&symbol| symbol < 2).count() / 3;
    let train = labelled(300, 4, 1, rule);
    let tables = Tables(SearchOptions { effort: 0.2, ..SearchOptions::default() });
    let [one, three] = [1, 3]
        .map(|threads| tables.fit(&train, &Context::default().threads(threads)).unwrap().model);
    assert!(one.members().len() > 1);
    assert_eq!((one.members(), one.weights()), (three.members(), three.weights()));
}

#[test]
fn the_observer_can_end_the_search() {
    let train = planted(200, 5, 2, &[0, 1], false, 1);
    let later = |control| move |done: f64| if done > 0.0 { control } else { Control::Continue };
    let noise = labelled(200, 5, 1, |word| word.iter().sum::<u32>() as usize / 3 % 2);
    let cancelled = Tables::default().fit(&noise, &Context::new(&later(Control::Cancel)));
    assert!(matches!(cancelled, Err(Error::Cancelled)));
    let at_once = Tables::default().fit(&train, &Context::new(&|_| Control::Finish)).unwrap();
    assert_eq!(at_once.model.representative().states().len(), 1);
}

#[test]
fn a_part_is_bounded_and_keeps_the_rare_label() {
    let train = planted(20_000, 10, 500, &[0, 1], false, 1);
    let problem = problem(&train);
    let traces = problem.batch.traces();
    assert!(traces.len() < 3000);
    assert_eq!(traces.iter().filter(|(_, label)| *label == 1).count(), 40);
    assert_eq!(problem.labels, [Label(1), Label(0)]);
}

#[test]
fn a_pair_gets_codes_though_each_of_its_symbols_is_in_every_trace() {
    // Every trace holds each of 100 symbols once, so only their order can matter.
    let rng = &mut rng(1);
    let train = sample((0..200).map(|number| {
        let mut word: Word = (0..98).collect();
        rand::seq::SliceRandom::shuffle(&mut word[..], rng);
        let position = if number % 2 == 1 { 98 } else { rng.random_range(0..90) };
        word.insert(position, 98);
        word.push(99);
        (word, number % 2)
    }));
    let problem = problem(&train);
    let last = Symbol(train.alphabet().number("99").unwrap());
    assert!(problem.codes.own().contains(&last));
}

#[test]
fn walks_through_a_machine_have_no_background() {
    let rng = &mut rng(1);
    let mut walk = || {
        (0..20)
            .scan(0, |at, _| {
                *at = (*at + rng.random_range(1..3)) % 6;
                Some(*at)
            })
            .collect()
    };
    let walks = sample((0..300).map(|number| (walk(), number % 2)));
    assert!(Background::fit(&problem(&walks).batch).is_none());
    assert!(Background::fit(&problem(&planted(300, 6, 2, &[0, 1, 2], false, 1)).batch).is_some());
}

#[test]
fn moves_keep_a_table_sound() {
    let train = planted(100, 80, 2, &[0, 1], false, 1);
    let (problem, rng) = (problem(&train), &mut rng(2));
    let mut aim = Aim::new(&problem, rng);
    let symbols: Vec<Symbol> = (0..train.alphabet().len()).map(Symbol::new).collect();
    let (mut table, mut largest) = (problem.one_state(), 0);
    aim.at_errors(&table);
    for _ in 0..20_000 {
        let mut moved = problem.one_state();
        moved.copy_from(&table);
        let Some(()) = propose(&mut moved, &mut aim) else { continue };
        table = moved;
        let mut sizes = vec![0; table.classes()];
        problem.codes.spell(&symbols).for_each(|code| sizes[table.class_of(code)] += 1);
        assert_eq!(table.sizes(), sizes);
        assert!(sizes.iter().all(|size| (1..=sizes[LARGEST]).contains(size)));
        assert_eq!(reachable(&table), table.states());
        assert!((f64::MIN..0.0).contains(&log_prior(&table)));
        largest = largest.max(table.entries());
    }
    assert!((240..=kernel::ENTRIES).contains(&largest));
}

fn reachable(table: &Table) -> usize {
    let row = |state| (0..table.classes()).map(move |class| (class, table.next(state, class)));
    crate::automaton::graph::Graph::explore(table.start(), row).states.len()
}

#[test]
fn odd_samples_are_counted_in_full() {
    let long = vec![0; 20_000];
    let cases = [
        vec![(vec![], 0), (vec![], 1)],
        vec![(vec![0], 0), (vec![0], 1), (vec![0], 1)],
        vec![(long.clone(), 0), (long.clone(), 1)],
        vec![(long, 0), (vec![1], 1), (vec![], 0)],
        (0..200).map(|number| (vec![number], number as usize)).collect(),
    ];
    for traces in cases {
        let train = sample(traces);
        let tables = Tables(SearchOptions { effort: 0.05, ..SearchOptions::default() });
        let model = tables.fit(&train, &Context::default()).unwrap().model;
        assert_eq!(ends(model.representative()), train.len());
    }
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn members_are_complete_distinct_and_count_every_trace(train in samples(60)) {
        let cases = Cases::new(&train, 1);
        let options = SearchOptions { effort: 0.01, ..SearchOptions::default() };
        let (fit, held_out) = Growth::new(&options, &cases).grow(false, &Context::default()).unwrap();
        let members = fit.model.members();
        prop_assert!(fit.model.weights().is_sorted_by(|a, b| a >= b));
        for (position, member) in members.iter().enumerate() {
            prop_assert!(!members[..position].contains(member));
            prop_assert_eq!(member.edge_count(), member.states().len() * train.alphabet().len());
            prop_assert!(member.shortest_paths()[1..].iter().all(Option::is_some));
            prop_assert_eq!(ends(member), train.len());
        }
        prop_assert_eq!(held_out.len(), cases.cases.len());
        for case in held_out {
            let total: f64 = case.probabilities.iter().sum();
            prop_assert!((total - 1.0).abs() < 1e-9);
        }
    }
}
