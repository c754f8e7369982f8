//! The default learner away from sparse machines: which kind wins, and whether it knows how sure
//! to be.

use mergeforest::files::Text;
use mergeforest::generate::Recipe;
use mergeforest::learn::Kind;
use mergeforest::metrics::evaluate;
use mergeforest::traces::{self, Purpose};
use mergeforest::{Finding, Fit, Label, Model, Sample, Settings, learn};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::common::{Folder, column, shared};

type Word = Vec<usize>;

fn forest(train: &Sample) -> Fit {
    learn(train, &Settings::default(), &()).unwrap()
}

/// With a small budget, for data on which the search for merged machines would spend all of it.
fn quick_forest(train: &Sample) -> Fit {
    let mut settings = Settings::default();
    settings.learner.effort = 0.1;
    learn(train, &settings, &()).unwrap()
}

fn draw(
    count: usize,
    seed: u64,
    trace: impl Fn(usize, &mut ChaCha8Rng) -> (&'static str, Word),
) -> Sample {
    let (mut sample, rng) = (Sample::default(), &mut ChaCha8Rng::seed_from_u64(seed));
    for (label, word) in (0..count).map(|place| trace(place, rng)) {
        sample.push(Some(label), word.iter().map(|symbol| format!("e{symbol}"))).unwrap();
    }
    sample
}

fn word(symbols: usize, lengths: std::ops::Range<usize>, rng: &mut ChaCha8Rng) -> Word {
    (0..rng.random_range(lengths)).map(|_| rng.random_range(0..symbols)).collect()
}

fn average(values: impl IntoIterator<Item = f64>) -> f64 {
    let values = Vec::from_iter(values);
    values.iter().sum::<f64>() / values.len() as f64
}

/// For each trace, the probability of its prediction and whether that is right.
fn outcomes(model: &Model, test: &Sample) -> Vec<(f64, bool)> {
    let truths = test.iter().map(|trace| test.labels().name(trace.label.unwrap().0));
    let pairs = model.predict(test).into_iter().zip(truths);
    pairs.map(|(one, truth)| (one.probability, model.labels().name(one.label.0) == truth)).collect()
}

fn balanced(model: &Model, test: &Sample) -> f64 {
    evaluate(model, test).unwrap().balanced_accuracy
}

fn announced(fit: &Fit) -> f64 {
    let expected = fit.findings.iter().find_map(|finding| match finding {
        Finding::Expected { balanced_accuracy, .. } => Some(*balanced_accuracy),
        _ => None,
    });
    expected.unwrap()
}

fn ranking(fit: &Fit) -> Vec<Kind> {
    let ranking = fit.findings.iter().find_map(|finding| match finding {
        Finding::Kinds { ranking, .. } => Some(ranking.iter().map(|entry| entry.0).collect()),
        _ => None,
    });
    ranking.unwrap_or_else(|| panic!("{:?}", fit.findings))
}

fn wrong_lines(fit: &Fit) -> Vec<u32> {
    let lines = fit.findings.iter().find_map(|finding| match finding {
        Finding::WrongLabels { lines, .. } => Some(lines.clone()),
        _ => None,
    });
    lines.unwrap_or_default()
}

#[test]
fn a_faulty_pair_in_one_trace_of_a_hundred_is_found_whatever_the_labels_are_called() {
    let names = [["ok", "fault"], ["1", "0"], ["0", "1"], ["yes", "no"]];
    for (symbols, labels) in [10, 300].into_iter().cycle().zip(names) {
        let trace = |faulty: bool, rng: &mut ChaCha8Rng| {
            let clean = |word: &Word| word.windows(2).all(|pair| pair != [3, 7]);
            let mut word =
                std::iter::repeat_with(|| word(symbols, 8..25, rng)).find(clean).unwrap();
            if faulty {
                let place = rng.random_range(0..word.len());
                word.splice(place..place, [3, 7]);
            }
            (labels[usize::from(faulty)], word)
        };
        let fit = forest(&draw(2000, 1, |place, rng| trace(place % 100 == 0, rng)));
        let test = draw(400, 2, |place, rng| trace(place % 2 == 0, rng));
        assert!(balanced(&fit.model, &test) >= 0.97, "{symbols} {labels:?}: {:?}", fit.findings);
        assert!(wrong_lines(&fit).is_empty(), "{:?}", fit.findings);
    }
}

/// Whether the symbol 0 comes an even number of times, which no n-gram tells.
fn parity(rng: &mut ChaCha8Rng, flipped: bool) -> (&'static str, Word) {
    let word = word(6, 15..25, rng);
    let even = word.iter().filter(|&&symbol| symbol == 0).count() % 2 == 0;
    (if even != flipped { "even" } else { "odd" }, word)
}

#[test]
fn a_small_table_wins_where_few_events_matter_and_ends_the_search() {
    let fit = forest(&draw(600, 1, |_, rng| parity(rng, false)));
    assert_eq!(ranking(&fit), [Kind::Tables]);
    assert_eq!(fit.model.representative().states().len(), 2);
    assert_eq!(balanced(&fit.model, &draw(300, 2, |_, rng| parity(rng, false))), 1.0);
}

#[test]
fn the_lines_with_wrong_labels_are_listed_and_lower_the_probability() {
    let fit = quick_forest(&draw(600, 1, |place, rng| parity(rng, place % 25 == 7)));
    assert_eq!(wrong_lines(&fit), Vec::from_iter((8..=600).step_by(25)));
    let outcomes = outcomes(&fit.model, &draw(300, 2, |_, rng| parity(rng, false)));
    assert!(
        outcomes.iter().all(|&(probability, right)| right && (0.92..0.99).contains(&probability))
    );
}

#[test]
fn weighted_automata_win_where_labels_are_distributions_and_are_as_sure_as_they_are_right() {
    // Each user favours a third of the commands a little.
    let trace = |place: usize, rng: &mut ChaCha8Rng| {
        let mut word = word(30, 20..21, rng);
        for symbol in word.iter_mut().filter(|_| rng.random_bool(0.25)) {
            *symbol = *symbol % 10 + 10 * (place % 3);
        }
        (["ann", "bob", "eve"][place % 3], word)
    };
    let (fit, test) = (quick_forest(&draw(900, 1, trace)), draw(3000, 2, trace));
    assert_eq!(ranking(&fit)[0], Kind::Weighted);
    let (accuracy, outcomes) = (balanced(&fit.model, &test), outcomes(&fit.model, &test));
    assert!(accuracy > 0.7, "{accuracy}");
    for claimed in [announced(&fit), average(outcomes.iter().map(|outcome| outcome.0))] {
        assert!((claimed - accuracy).abs() < 0.05, "{claimed} against {accuracy}");
    }
    let loaded = Model::parse(&Text::new("model", &fit.model.to_json())).unwrap();
    assert_eq!(
        loaded.classifier().unwrap().probabilities(&test),
        fit.model.classifier().unwrap().probabilities(&test)
    );
}

#[test]
fn merged_machines_win_on_walks() {
    let problem = Recipe::stamina(30, 5, 800).generate(1).unwrap();
    let fit = forest(&problem.train);
    assert_eq!(ranking(&fit)[0], Kind::Merged);
    let accuracy = balanced(&fit.model, &problem.test);
    assert!(accuracy > 0.97 && (announced(&fit) - accuracy).abs() < 0.03, "{:?}", fit.findings);
}

#[test]
fn with_random_labels_it_says_that_it_found_nothing() {
    let coin = |rng: &mut ChaCha8Rng| ["heads", "tails"][rng.random_range(0..2)];
    // Short traces repeat, and long ones do not.
    for lengths in [1..7, 10..20] {
        let trace = |_, rng: &mut ChaCha8Rng| (coin(rng), word(6, lengths.clone(), rng));
        let fit = quick_forest(&draw(1500, 1, trace));
        assert!(fit.findings.contains(&Finding::NothingFound), "{:?}", fit.findings);
        assert!(outcomes(&fit.model, &draw(500, 2, trace)).iter().all(|outcome| outcome.0 < 0.6));
        assert!(wrong_lines(&fit).is_empty(), "{:?}", fit.findings);
    }
}

#[test]
fn random_labels_on_true_walks_are_not_mistaken_for_the_machines() {
    let walks = Recipe::stamina(20, 5, 1600).generate(1).unwrap().train;
    let accepted = walks.labels().number("1").map(Label);
    let words: Vec<Word> = (walks.iter().filter(|trace| trace.label == accepted))
        .map(|trace| trace.symbols.iter().map(|symbol| symbol.index()).collect())
        .collect();
    let fit = quick_forest(&draw(words.len(), 1, |place, rng| {
        (["0", "1"][rng.random_range(0..2)], words[place].clone())
    }));
    assert!(announced(&fit) < 0.58, "{:?}", fit.findings);
}

#[test]
fn the_prefixes_of_a_run_do_not_vouch_for_each_other() {
    // A run keeps one random label, which only its own prefixes tell.
    let runs = |seed| {
        let rng = &mut ChaCha8Rng::seed_from_u64(seed);
        let runs: Vec<_> =
            (0..40).map(|run| (["a", "b"][run % 2], word(30, 12..13, rng))).collect();
        draw(400, 1, |place, _| (runs[place / 10].0, runs[place / 10].1[..3 + place % 10].to_vec()))
    };
    let fit = quick_forest(&runs(1));
    assert!(announced(&fit) < 0.75, "{:?}", fit.findings);
    assert!(average(outcomes(&fit.model, &runs(2)).iter().map(|outcome| outcome.0)) < 0.8);
}

#[test]
fn a_handful_of_random_traces_never_makes_it_sure() {
    for seed in 0..8 {
        let trace =
            |_, rng: &mut ChaCha8Rng| (["0", "1"][rng.random_range(0..2)], word(2, 5..12, rng));
        let model = quick_forest(&draw(12, seed, trace)).model;
        assert!(
            outcomes(&model, &draw(200, 99, trace)).iter().all(|outcome| outcome.0 < 0.95),
            "{seed}"
        );
    }
}

#[test]
fn a_repeated_trace_gets_the_shares_of_its_own_labels() {
    let shares = |words: usize| {
        // The word `n` is labelled `yes` 6 times in 10 if `n` is even, and 1 time in 10 if not.
        let trace = |place: usize, _: &mut ChaCha8Rng| {
            let word = place % words;
            (if place / words % 10 < [6, 1][word % 2] { "yes" } else { "no" }, vec![word])
        };
        let train = draw(100 * words, 1, trace);
        let model = quick_forest(&train).model;
        let yes = Label(model.labels().number("yes").unwrap());
        model.classifier().unwrap().probabilities(&train)[..words]
            .iter()
            .map(|one| one.of(yes))
            .collect::<Vec<_>>()
    };
    for words in [1, 4] {
        for (share, expected) in shares(words).into_iter().zip([0.6, 0.1, 0.6, 0.1]) {
            assert!((share - expected).abs() < 0.03, "{words} words: {share} for {expected}");
        }
    }
}

#[test]
fn a_trace_of_unknown_symbols_gets_no_more_than_the_share_of_its_label() {
    let trace = |place: usize, rng: &mut ChaCha8Rng| match place % 4 {
        0 => ("attack", [word(5, 3..9, rng), vec![5]].concat()),
        _ => ("normal", word(5, 3..9, rng)),
    };
    let model = forest(&draw(400, 1, trace)).model;
    let strangers =
        draw(2, 1, |place, _| ("normal", [vec![77, 88], vec![1, 77, 2]][place].clone()));
    let [(alone, true), (among_known, true)] = outcomes(&model, &strangers)[..] else { panic!() };
    assert!(alone <= 0.75 && (alone..0.95).contains(&among_known), "{alone} {among_known}");
}

#[test]
fn a_label_with_one_trace_does_not_spoil_the_others() {
    let trace = |place, rng: &mut ChaCha8Rng| match (place, parity(rng, false)) {
        (5, (_, word)) => ("Even", word),
        (_, trace) => trace,
    };
    let model = quick_forest(&draw(600, 1, trace)).model;
    let outcomes = outcomes(&model, &draw(300, 2, |_, rng| parity(rng, false)));
    assert!(outcomes.iter().all(|&(probability, right)| right && probability > 0.95));
}

#[test]
fn learn_says_which_kind_won_and_what_to_expect() {
    let (folder, mut text) = (Folder::new(), Vec::new());
    draw(600, 1, |place, rng| parity(rng, place == 40)).write_abbadingo(&mut text).unwrap();
    let messages = folder.write("t.dat", text).ok("learn t.dat --effort 0.1").stderr;
    for part in [
        "small tables won",
        "expect a balanced accuracy of about 1.00",
        "the representative alone",
        "t.dat: the label of the trace on line 42 looks wrong",
    ] {
        assert!(messages.contains(part), "{part}: {messages}");
    }
    assert_eq!(column(&folder.ok("predict t.dat.ff.final.json t.dat").stdout, "row").len(), 600);
}

#[test]
fn a_mixture_is_not_sure_of_labels_that_are_noise() {
    let rows = |count: usize, seed| {
        let rng = &mut ChaCha8Rng::seed_from_u64(seed);
        let row = |_| {
            let text: Vec<_> =
                word(400, 30..31, rng).iter().map(|token| format!("w{token}")).collect();
            format!("{},{}\n", ["p", "q"][rng.random_range(0..2)], text.join(" "))
        };
        format!("label,text\n{}", (0..count).map(row).collect::<String>())
    };
    let folder = Folder::new();
    folder.write("train.csv", rows(400, 1)).write("test.csv", rows(200, 2));
    folder.ok("learn train.csv --fields label:class,text:multinomial --outputfile m");
    let probabilities = column(&folder.ok("predict m.final.json test.csv").stdout, "probability");
    assert!(average(probabilities.iter().map(|cell| cell.parse().unwrap())) < 0.6);
}

fn read(path: &str) -> Sample {
    traces::read(shared(path), &Settings::default(), Purpose::Learn).unwrap()
}

#[test]
#[ignore = "needs ../shared"]
fn it_gets_the_small_cases_right() {
    let case = |name: &str| {
        let fit = forest(&read(&format!("cases/learning/{name}.train.dat")));
        (fit, read(&format!("cases/learning/{name}.test.dat")))
    };
    let (fit, test) = case("rare");
    assert_eq!(balanced(&fit.model, &test), 1.0);
    let (fit, test) = case("prefixes");
    assert!(evaluate(&fit.model, &test).unwrap().accuracy >= 0.98);
    let (fit, test) = case("noise");
    assert!(fit.findings.contains(&Finding::NothingFound));
    assert!(outcomes(&fit.model, &test).iter().all(|outcome| outcome.0 < 0.6));
    let (fit, test) = case("tiny");
    assert!(outcomes(&fit.model, &test).iter().all(|outcome| outcome.0 < 0.95));
}

#[test]
fn the_steps_of_a_long_trace_have_the_probabilities_of_its_prefixes() {
    let trace = |place: usize, rng: &mut ChaCha8Rng| {
        let lean = |symbol: usize| if symbol == 5 { place % 2 } else { symbol };
        (["a", "b"][place % 2], word(6, 20..60, rng).into_iter().map(lean).collect())
    };
    let settings = Settings::for_strategy(mergeforest::settings::Strategy::Weighted);
    let model = learn(&draw(200, 1, trace), &settings, &()).unwrap().model;
    // The last symbol is unknown to the model.
    let long = word(7, 6000..6001, &mut ChaCha8Rng::seed_from_u64(2));
    let lengths = [1, 32, 33, 34, 50, 300, 6000];
    let prefixes = draw(lengths.len(), 0, |place, _| ("a", long[..lengths[place]].to_vec()));
    let steps = model.steps(&prefixes, 0).unwrap().last().unwrap();
    for (length, whole) in lengths.into_iter().zip(model.predict(&prefixes)) {
        let step = steps[length - 1].prediction;
        assert_eq!(step.label, whole.label);
        assert!(
            (step.probability - whole.probability).abs() < 1e-5,
            "{length}: {step:?} {whole:?}"
        );
    }
}
