//! Tells whether a sample holds the prefixes of its traces as traces of their own.
//!
//! A log that is labelled after every event gives such a sample. Its traces are not independent
//! walks. If they were counted as such, a path that was walked once would seem common enough to
//! deserve states of its own.

use super::Sample;
use crate::{Label, Symbol};

/// A sample is nested if prefixes repeat more than this share of the steps in its words' tails.
/// Independent walks reach about 0.1, so a lower value would mistake some of them for prefixes.
const NESTED_SHARE: f64 = 0.3;

/// The number of repeats that is needed on top of that share, so that chance does not decide in a
/// small sample.
const NESTED_MARGIN: f64 = 50.0;

type Labelled<'a> = (&'a [Symbol], Option<Label>);

impl Sample {
    /// Whether the traces are prefixes of each other far more often than separate walks are.
    ///
    /// Short walks are often prefixes of others by chance. So only the *tail* of a word counts: the
    /// part that it shares with no word other than its own prefixes. A tail can be hidden by words
    /// of another label, as when a rejected step branches off every prefix, so each label is also
    /// tested alone.
    pub(crate) fn is_nested(&self) -> bool {
        let mut sorted: Vec<Labelled<'_>> =
            self.iter().map(|trace| (trace.symbols, trace.label)).collect();
        sorted.sort_unstable();
        let together = are_repeated([&sorted[..]]);
        sorted.sort_by_key(|trace| trace.1);
        together || are_repeated(sorted.chunk_by(|a, b| a.1 == b.1))
    }
}

/// Whether prefixes repeat many of the steps in the tails of some `groups`, each sorted by word.
fn are_repeated<'a>(groups: impl IntoIterator<Item = &'a [Labelled<'a>]>) -> bool {
    let (mut steps, mut repeats) = (0, 0);
    for group in groups {
        let mut words: Vec<_> = group.iter().map(|trace| trace.0).collect();
        words.dedup();
        // In this order, a word comes right after the prefixes that reach into its tail.
        let runs: Vec<_> = words.chunk_by(|word, next| next.starts_with(word)).collect();
        let longest = |run: usize| runs.get(run)?.last().copied();
        for (number, run) in runs.iter().enumerate() {
            let Some((word, prefixes)) = run.split_last() else { continue };
            let neighbours = [number.checked_sub(1).and_then(longest), longest(number + 1)];
            let shared = neighbours.into_iter().flatten().map(|other| common_length(word, other));
            let shared = shared.max().unwrap_or(0);
            let tail = |word: &&[Symbol]| word.len().saturating_sub(shared);
            steps += tail(word);
            repeats += prefixes.iter().map(tail).sum::<usize>();
        }
    }
    repeats as f64 > NESTED_SHARE * steps as f64 + NESTED_MARGIN
}

/// Pairs of positions among different `words` that connect each run of prefixes: a word with the
/// next in sorted order, if that extends it.
pub(super) fn runs(words: &[&[Symbol]]) -> Vec<[usize; 2]> {
    let mut sorted = Vec::from_iter(0..words.len());
    sorted.sort_unstable_by_key(|&place| words[place]);
    let pairs = sorted.windows(2).map(|pair| [pair[0], pair[1]]);
    pairs.filter(|&[prefix, word]| words[word].starts_with(words[prefix])).collect()
}

/// The length of the longest prefix that two words share.
pub(crate) fn common_length(a: &[Symbol], b: &[Symbol]) -> usize {
    a.iter().zip(b).take_while(|(a, b)| a == b).count()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::generate::Recipe;
    use crate::metrics::Folds;

    #[test]
    fn separate_walks_are_not_nested_and_their_prefixes_are() {
        let separate = Recipe::stamina(30, 2, 2000).generate(1).unwrap().train;
        assert!(!separate.is_nested());

        let mut prefixes = Sample::over(separate.alphabet().clone(), separate.labels().clone());
        for trace in separate.iter().take(100) {
            for end in 1..=trace.symbols.len() {
                prefixes.push_numbers(trace.label, &trace.symbols[..end]).unwrap();
            }
        }
        assert!(prefixes.is_nested());
    }

    #[test]
    fn prefixes_are_found_although_a_rejected_step_branches_off_each() {
        let mut sample = Sample::default();
        for (length, last) in (0..30).flat_map(|length| [(length, "a"), (length, "b")]) {
            sample.push(Some(last), [vec!["a"; length], vec![last]].concat()).unwrap();
        }
        assert!(sample.is_nested());
    }

    #[test]
    fn the_prefixes_of_a_run_share_a_fold() {
        let mut sample = Sample::default();
        for (run, length) in (0..10).flat_map(|run| (1..=12).map(move |length| (run, length))) {
            sample.push(Some(["odd", "even"][length % 2]), vec![run.to_string(); length]).unwrap();
        }
        let folds = Folds::of_traces(&sample, 5, 1);
        assert_eq!(folds.count(), 5);
        assert!(folds.of_cases().chunks(12).all(|run| run.iter().all(|fold| *fold == run[0])));
    }
}
