//! What a blend can tell its user: the accuracy to expect, and the labels that look wrong.

use rustc_hash::FxHashSet;

use super::candidate::Check;
use super::cases::Cases;
use super::repeats::with_copies;
use crate::learn::{Finding, Kind};
use crate::metrics::Tally;

/// A label looks wrong if its probability is below `UNLIKELY / labels`, after all labels are made
/// equally common. So no label looks wrong just for being rare. The first number applies where an
/// automaton won, and the second where weighted automata did, since odd traces are then expected.
const UNLIKELY: [f64; 2] = [0.3, 0.02];

/// Below this balanced accuracy, a surprising label is likelier the model's fault than the data's.
const TRUSTED: f64 = 0.85;

/// The accuracy on another trace from the same source, which may be a repeat: each training trace
/// is predicted from the other folds and from its own other copies.
pub(super) fn expected(cases: &Cases<'_>, check: &Check, concentration: f64) -> Finding {
    let (held_out, unseen) = (&check.probabilities, check.balanced_accuracy);
    let (balance, mut tally) = (&cases.balance, Tally::default());
    for (place, same_word) in cases.words() {
        for case in same_word {
            let probabilities =
                with_copies(&held_out[place], same_word, Some(case.label), concentration);
            let right = balance.choose(&probabilities) == case.label;
            (0..case.copies).for_each(|_| tally.add(case.label, right));
        }
    }
    // Leaving a copy out counts against its own label, which can only understate the gain.
    let balanced_accuracy = tally.balanced_accuracy().unwrap_or(0.0).max(unseen);
    Finding::Expected { balanced_accuracy, unseen }
}

/// The traces whose labels are unlikely both when they are held out and by the `fitted` model,
/// and are not borne out by their copies.
pub(super) fn wrong_labels(
    cases: &Cases<'_>,
    check: &Check,
    fitted: &[Vec<f64>],
    concentration: f64,
    winner: Kind,
) -> Option<Finding> {
    if check.balanced_accuracy < TRUSTED {
        return None;
    }
    let unlikely = UNLIKELY[usize::from(winner == Kind::Weighted)] / cases.labels() as f64;
    let mut wrong = FxHashSet::default();
    for (place, same_word) in cases.words() {
        for case in same_word {
            let is_unlikely = |probabilities: &Vec<f64>| {
                let probabilities =
                    with_copies(probabilities, same_word, Some(case.label), concentration);
                let balanced = probabilities.iter().zip(&cases.shares).map(|(p, share)| p / share);
                let label = case.label.index();
                probabilities[label] / cases.shares[label] < unlikely * balanced.sum::<f64>()
            };
            // A label with one trace is never predicted for it.
            if cases.counts[case.label.index()] > 1.0
                && [&check.probabilities[place], &fitted[place]].into_iter().all(is_unlikely)
            {
                wrong.insert((case.word, Some(case.label)));
            }
        }
    }
    let traces = cases.sample.iter().filter(|trace| wrong.contains(&(trace.symbols, trace.label)));
    let mut lines: Vec<u32> = traces.map(|trace| trace.origin.line).collect();
    lines.sort_unstable();
    lines.dedup();
    (!lines.is_empty())
        .then(|| Finding::WrongLabels { file: cases.sample.name().to_owned(), lines })
}
