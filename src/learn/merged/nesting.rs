//! Tells whether a sample holds the prefixes of its traces as traces of their own.
//!
//! A log that is labelled after every event gives such a sample. Its traces are not separate walks:
//! taken as such, a path that was walked once would seem common, and worth states of its own.

use super::examples::Example;
use super::tuning;
use crate::Symbol;

/// Whether the examples are prefixes of each other far more often than separate walks are.
///
/// Short walks often are, by chance. So only the tail of a word counts, from where it has parted
/// from all words but its own prefixes. Those may be hidden among the prefixes of other labels, as
/// when each ends in a rejected step, so each label is looked at alone too.
pub(super) fn is_nested(examples: &[Example<'_>]) -> bool {
    let mut sorted = examples.to_vec();
    sorted.sort_unstable_by_key(|example| example.word);
    let together = are_repeated([&sorted[..]]);
    sorted.sort_by_key(|example| example.label);
    together || are_repeated(sorted.chunk_by(|a, b| a.label == b.label))
}

/// The examples that are no proper prefix of another, in their order.
pub(super) fn without_prefixes<'a>(examples: &[Example<'a>]) -> Vec<Example<'a>> {
    let mut words: Vec<_> = examples.iter().map(|example| example.word).collect();
    words.sort_unstable();
    let is_prefix = |word: &[Symbol]| {
        let next = words.partition_point(|&other| other <= word);
        words.get(next).is_some_and(|next| next.starts_with(word))
    };
    examples.iter().filter(|example| !is_prefix(example.word)).copied().collect()
}

/// Whether prefixes repeat many of the steps in the tails of some `groups`, each sorted by word.
fn are_repeated<'a>(groups: impl IntoIterator<Item = &'a [Example<'a>]>) -> bool {
    let (mut steps, mut repeats) = (0, 0);
    for group in groups {
        let mut words: Vec<_> = group.iter().map(|example| example.word).collect();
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
    repeats as f64 > tuning::NESTED_SHARE * steps as f64 + tuning::NESTED_MARGIN
}

fn common_length(a: &[Symbol], b: &[Symbol]) -> usize {
    a.iter().zip(b).take_while(|(a, b)| a == b).count()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Label;
    use crate::generate::Recipe;
    use crate::learn::merged::examples;

    #[test]
    fn separate_walks_are_not_nested_and_their_prefixes_are() {
        let sample = Recipe::stamina(30, 2, 2000).generate(1).unwrap().train;
        let separate = examples::of(&sample, 1);
        assert!(!is_nested(&separate));

        let whole = without_prefixes(&separate[..100]);
        let prefixes = whole.iter().flat_map(|&example| {
            (1..=example.word.len())
                .map(move |end| Example { word: &example.word[..end], ..example })
        });
        let prefixes: Vec<_> = prefixes.collect();
        assert!(is_nested(&prefixes));
        let words = |examples: &[Example<'_>]| -> Vec<_> {
            examples.iter().map(|example| example.word.to_vec()).collect()
        };
        assert_eq!(words(&without_prefixes(&prefixes)), words(&whole));
    }

    #[test]
    fn prefixes_are_found_although_a_rejected_step_branches_off_each() {
        let steps = |length, last| [vec![Symbol(0); length], vec![Symbol(last)]].concat();
        let words: Vec<_> =
            (0..30).flat_map(|length| [steps(length, 0), steps(length, 1)]).collect();
        let examples = words.iter().zip(0..).map(|(word, place)| Example {
            word,
            label: Label(place % 2),
            votes: 1,
        });
        assert!(is_nested(&examples.collect::<Vec<_>>()));
    }
}
