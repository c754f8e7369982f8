//! Hidden states and long memory: logs whose latest events do not reveal what comes next.

use mergeforest::learn::Kind;
use mergeforest::settings::Strategy;
use mergeforest::{Finding, Fit, Model, Settings, learn};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::common::{Folder, column, mean};
use crate::sources::{Walks, Word, lines, names, unlabelled};

const MOODS: usize = 4;
const SYMBOLS: usize = 12;
const ENDS: f64 = 0.04;

/// A source stays in its mood with this chance, and else takes the next.
const STAYS: f64 = 0.9;

/// A mood shows in this share of the events, as one of three symbols. The others are noise.
const SHOWS: f64 = 0.5;

fn moody(count: usize, seed: u64) -> Vec<Word> {
    let rng = &mut ChaCha8Rng::seed_from_u64(seed);
    let word = |_| {
        let (mut word, mut mood) = (Word::new(), 0);
        while !rng.random_bool(ENDS) {
            let shows = rng.random_bool(SHOWS);
            word.push(rng.random_range(if shows { 3 * mood..3 * mood + 3 } else { 0..SYMBOLS }));
            mood = (mood + usize::from(!rng.random_bool(STAYS))) % MOODS;
        }
        word
    };
    (0..count).map(word).collect()
}

/// The log probability of `word` under the source of [`moody`].
fn true_log_probability(word: &Word) -> f64 {
    let (mut moods, mut log) = ([1.0, 0.0, 0.0, 0.0], ENDS.ln());
    for symbol in word {
        let emits =
            |mood| (1.0 - SHOWS) / 12.0 + if symbol / 3 == mood { SHOWS / 3.0 } else { 0.0 };
        let joint: [f64; MOODS] = std::array::from_fn(|mood| moods[mood] * emits(mood));
        let sum: f64 = joint.iter().sum();
        let next = |mood: usize| STAYS * joint[mood] + (1.0 - STAYS) * joint[(mood + 3) % MOODS];
        (moods, log) =
            (std::array::from_fn(|mood| next(mood) / sum), log + (sum * (1.0 - ENDS)).ln());
    }
    log
}

fn fit(words: &[Word], strategy: Strategy, threads: usize) -> Fit {
    let mut settings = Settings::for_strategy(strategy);
    settings.set("threads", &threads.to_string()).unwrap();
    learn(&unlabelled(words), &settings, &()).unwrap()
}

/// The kinds, the best first, and the perplexity that is announced.
fn account(fit: &Fit) -> (Vec<Kind>, f64) {
    let found = fit.findings.iter().find_map(|finding| match finding {
        Finding::Perplexities { ranking, model, .. } => {
            Some((ranking.iter().map(|entry| entry.0).collect(), *model))
        }
        _ => None,
    });
    found.unwrap()
}

/// The mean surprise of a step of `words`, each of which has one of these log probabilities.
fn surprise(words: &[Word], logs: impl Iterator<Item = f64>) -> f64 {
    -logs.sum::<f64>() / words.iter().map(|word| word.len() + 1).sum::<usize>() as f64
}

fn surprise_by(model: &Model, words: &[Word]) -> f64 {
    let scores = model.scores(&unlabelled(words)).unwrap();
    surprise(words, scores.iter().map(|score| score.log_probability))
}

#[test]
fn hidden_states_come_near_the_true_source_and_keep_the_promises() {
    let (train, test) = (moody(1000, 1), moody(3000, 2));
    let least = surprise(&test, test.iter().map(true_log_probability));
    for strategy in [Strategy::Forest, Strategy::Hidden] {
        let fit = fit(&train, strategy, 1);
        let ((kinds, announced), found) = (account(&fit), surprise_by(&fit.model, &test));
        assert_eq!(kinds[0], Kind::Hidden);
        assert!((least - 0.001..least + 0.02).contains(&found), "{found} against {least}");
        assert!((announced.ln() - found).abs() < 0.04, "{announced} against {}", found.exp());
        let scores = fit.model.scores(&unlabelled(&test)).unwrap();
        let rate = mean(scores.iter().map(|score| f64::from(score.anomalous))).unwrap();
        assert!((0.001..=0.015).contains(&rate), "{rate}");
    }
}

#[test]
fn they_are_the_same_on_any_threads_and_in_a_file_and_in_a_cursor() {
    let (train, test) = (moody(300, 1), unlabelled(&moody(20, 2)));
    let (fit, folder) = (fit(&train, Strategy::Forest, 1), Folder::new());
    assert!(account(&fit).0.contains(&Kind::Hidden));
    assert!(fit.model.to_json() == self::fit(&train, Strategy::Forest, 3).model.to_json());
    fit.model.save(folder.path("m.json")).unwrap();
    let model = Model::load(folder.path("m.json")).unwrap();
    let scores = model.scores(&test).unwrap();
    assert_eq!(scores, fit.model.scores(&test).unwrap());
    for (word, score) in moody(20, 2).iter().zip(scores) {
        let mut cursor = model.detector().unwrap().start();
        for symbol in names(word).iter().map(|name| model.symbol(name)) {
            let next = cursor.next_events(SYMBOLS + 1);
            let listed = next.iter().find(|next| next.symbol == Some(symbol)).unwrap().probability;
            assert!((listed.ln() - cursor.log_probability(Some(symbol))).abs() < 0.01);
            cursor.push(symbol);
        }
        assert!((cursor.score().anomaly_score - score.anomaly_score).abs() < 1e-9);
    }
}

#[test]
fn a_common_trace_is_never_flagged_even_if_it_scores_highest() {
    for (seed, strategy) in (1..=6).zip([Strategy::Hidden, Strategy::Forest].into_iter().cycle()) {
        let mut train = if seed % 4 == 1 { Vec::new() } else { moody(150, seed) };
        let common = [vec![0, 1], vec![0, 2, 1], (0..SYMBOLS).rev().collect()];
        train.extend(common.iter().cycle().take(30 + seed as usize).cloned());
        let scores = fit(&train, strategy, 1).model.scores(&unlabelled(&common)).unwrap();
        assert!(scores.iter().all(|score| score.p_value.unwrap() > 0.05), "{seed}: {scores:?}");
    }
}

#[test]
fn they_are_left_out_where_the_events_reveal_the_state() {
    let fit = fit(&Walks::clean(1).take(2000), Strategy::Forest, 1);
    assert_eq!(account(&fit).0, [Kind::Merged]);
}

#[test]
fn the_chain_remembers_as_far_back_as_pays() {
    // Each trace is three of 150 phrases, so two symbols and the five after them come together.
    let rng = &mut ChaCha8Rng::seed_from_u64(1);
    let phrases = [(); 150].map(|()| [(); 8].map(|()| rng.random_range(0..4)));
    let word = |_| Word::from_iter((0..3).flat_map(|_| phrases[rng.random_range(0..150)]));
    let words = Vec::from_iter((0..800).map(word));
    let fit = fit(&words[..500], Strategy::Forest, 1);
    let file: serde_json::Value = serde_json::from_str(&fit.model.to_json()).unwrap();
    assert!(file["mergeforest"]["density"]["chain"]["levels"].as_array().unwrap().len() > 6);
    // The source has 0.60, and random symbols would have 1.33.
    assert!(surprise_by(&fit.model, &words[500..]) < 0.95);
}

#[test]
fn one_giant_trace_does_not_speak_for_all_the_others() {
    let (mut words, rng) = (Walks::clean(1).take(1000), &mut ChaCha8Rng::seed_from_u64(1));
    let usual = account(&fit(&words, Strategy::Forest, 1)).1;
    words.push((0..50_000).map(|step| 100 + step % 2 * rng.random_range(1..3)).collect());
    let with_giant = account(&fit(&words, Strategy::Forest, 1)).1;
    assert!(with_giant < 4.0 * usual, "{with_giant} against {usual}");
}

#[test]
fn a_log_of_one_trace_is_not_mixed_with_kinds_that_nothing_could_check() {
    let fit = fit(&[[0, 1, 2].repeat(1000)], Strategy::Forest, 1);
    assert!(!fit.findings.iter().any(|it| matches!(it, Finding::Perplexities { .. })));
    let mut cursor = fit.model.detector().unwrap().start();
    cursor.push(fit.model.symbol(&names(&[0])[0]));
    assert!(cursor.next_events(1)[0].probability > 0.95);
}

#[test]
fn the_strategy_hidden_takes_the_smallest_logs_and_draws_them() {
    let folder = Folder::new();
    for log in ["a\n".to_owned(), "a b\nb\n".to_owned(), lines(&moody(5, 1))] {
        folder.write("log.txt", &log);
        let learned =
            folder.ok("learn log.txt --format lines --heuristic-name hidden --outputfile m");
        assert_eq!(learned.stderr.contains("hidden states won"), log.lines().count() > 1);
        assert!(!learned.stderr.contains("NaN"));
        assert!(folder.read("m.final.dot").contains("digraph"));
        let scores = column(&folder.ok("predict m.final.json log.txt").stdout, "log_probability");
        assert!(scores.iter().all(|score| (-1e4..0.0).contains(&score.parse::<f64>().unwrap())));
    }
}

#[test]
fn more_unknown_events_rank_higher_even_where_many_traces_have_one() {
    let mut words = Walks::clean(1).take(200);
    (0..40).for_each(|trace| words[trace].push(100 + trace));
    let model = fit(&words, Strategy::Forest, 1).model;
    let with = |unknown: usize| [&words[50][..], &vec![999; unknown]].concat();
    let scores = model.scores(&unlabelled(&[0, 1, 30].map(with))).unwrap();
    assert!(scores.is_sorted_by(|a, b| a.anomaly_score + 0.6 < b.anomaly_score), "{scores:?}");
    assert!(scores[2].anomalous);
}
