//! A weighted automaton that adds up weak signs: each feature of a trace, such as an n-gram, has a
//! weight for each label.
//!
//! With `n(f)` occurrences of the feature `f` in the trace,
//!
//! ```text
//! x(f) = (1 + ln n(f)) rarity(f)        score(label) = sum of w(f, label) x(f) / |x|
//! ```
//!
//! which is a linear model on tf-idf vectors of length 1.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use crate::Symbol;
use crate::model::ngrams::{ANY, END, histories};

/// Positions further than this from both ends of a trace have no weights.
const FURTHEST: usize = 128;

/// The most steps between the two symbols of a pair, and the most symbols in the gap of a run. From 3
/// to 12 predict about equally well. Model files depend on it.
pub(super) const LONGEST_GAP: usize = 6;

/// Pads a [`Feature`] of fewer than three symbols.
const NO_SYMBOL: u32 = ANY.0;

/// The kind of features that have weights.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Features {
    /// Runs of up to three symbols, among which the start and the end count.
    Ngrams,
    /// A symbol with its distance from the start, and with its distance from the end.
    Positions,
    /// A symbol, alone and with each of the next few, whatever stands between.
    Pairs,
    /// Runs of this many symbols, among which the start and the end count. A few other symbols may
    /// stand in the middle of one.
    Runs(u8),
}

/// Symbols, padded in front with [`NO_SYMBOL`]; or an end (0 or 1), a distance and a symbol; or the
/// first half of a run, its gap and its second half, where a half has a [`code`] in each byte.
pub(crate) type Feature = [u32; 3];

/// [`Features::Runs`] tell only this many symbols apart. Over more, long runs hardly ever recur.
pub(crate) const RUN_SYMBOLS: usize = 253;

/// The byte of a symbol in a run. 0 is padding.
fn code(symbol: Symbol) -> u8 {
    if symbol == END { u8::MAX } else { symbol.index().min(RUN_SYMBOLS) as u8 + 1 }
}

/// The symbols in one half of a run.
pub(super) fn decode(half: u32) -> impl Iterator<Item = Symbol> + Clone {
    let symbol = |code: u8| if code == u8::MAX { END } else { Symbol(u32::from(code) - 1) };
    half.to_be_bytes().into_iter().filter(|&code| code > 0).map(symbol)
}

impl Features {
    /// Calls `visit` with each occurrence of a feature in `word`.
    #[inline]
    pub(crate) fn for_each(self, word: &[Symbol], mut visit: impl FnMut(Feature)) {
        self.for_each_at(word, |_, feature| visit(feature));
    }

    /// As [`for_each`](Self::for_each), with the position of the occurrence's last step.
    #[inline]
    pub(super) fn for_each_at(self, word: &[Symbol], mut visit: impl FnMut(usize, Feature)) {
        match self {
            Self::Ngrams => {
                histories(word.iter().copied()).enumerate().for_each(|(place, ([_, a, b], c))| {
                    let [a, b, c] = [a.0, b.0, c.0];
                    for feature in [[NO_SYMBOL, NO_SYMBOL, c], [NO_SYMBOL, b, c], [a, b, c]] {
                        visit(place, feature);
                    }
                })
            }
            Self::Positions => {
                let near = 0..word.len().min(FURTHEST);
                near.clone().for_each(|n| visit(n, [0, n as u32, word[n].0]));
                for (n, place) in near.map(|n| (n, word.len() - 1 - n)) {
                    visit(place, [1, n as u32, word[place].0]);
                }
            }
            Self::Pairs => {
                for (place, second) in word.iter().enumerate() {
                    let firsts = word[place.saturating_sub(LONGEST_GAP)..place].iter().map(|s| s.0);
                    firsts
                        .chain([NO_SYMBOL])
                        .for_each(|first| visit(place, [NO_SYMBOL, first, second.0]));
                }
            }
            Self::Runs(length) => {
                let (first, second) = (usize::from(length / 2), usize::from(length.div_ceil(2)));
                // For each step, the codes of the last four. The start is step 0.
                let mut last = vec![u32::from(code(END))];
                for (place, &symbol) in word.iter().chain([&END]).enumerate() {
                    last.push(last[place] << 8 | u32::from(code(symbol)));
                    let half = |step: usize, length| last[step] & u32::MAX >> (32 - 8 * length);
                    for gap in 0..(place + 3).saturating_sub(first + second).min(LONGEST_GAP + 1) {
                        let before = half(place + 1 - second - gap, first);
                        visit(place, [before, gap as u32, half(place + 1, second)]);
                    }
                }
            }
        }
    }

    /// Whether each half of a run has from one to four symbols.
    pub(crate) fn is_sound(self) -> bool {
        !matches!(self, Self::Runs(..2 | 9..))
    }

    /// The different features of `word`, each with its occurrences.
    fn of(self, word: &[Symbol]) -> Vec<(Feature, u32)> {
        let mut all = Vec::with_capacity((LONGEST_GAP + 1) * (word.len() + 1));
        self.for_each(word, |feature| all.push(feature));
        all.sort_unstable_by_key(|&[a, b, c]| {
            u128::from(a) << 64 | u128::from(b) << 32 | u128::from(c)
        });
        all.chunk_by(|a, b| a == b).map(|same| (same[0], same.len() as u32)).collect()
    }
}

/// The features that have weights, and how rare each is.
#[derive(Clone, Debug)]
pub(crate) struct Vocabulary {
    pub(crate) listing: Listing,
    /// For each feature, its position in the list and its rarity.
    rows: FxHashMap<Feature, (u32, f32)>,
    /// The rarity of any other feature.
    unlisted: f32,
}

#[derive(Clone, Debug)]
pub(crate) struct Listing {
    pub(crate) features: Features,
    /// The training traces.
    pub(crate) traces: u32,
    /// Each feature, followed by the number of those traces that have it.
    pub(crate) entries: Vec<[u32; 4]>,
}

impl Listing {
    fn rarity(&self, having: u32) -> f32 {
        1.0 + libm::logf((self.traces as f32 + 1.0) / (having.min(self.traces) as f32 + 1.0))
    }
}

impl From<Listing> for Vocabulary {
    fn from(listing: Listing) -> Self {
        let row = |(row, &[a, b, c, having]): (u32, &[u32; 4])| {
            ([a, b, c], (row, listing.rarity(having)))
        };
        let rows = (0..).zip(&listing.entries).map(row).collect();
        Self { rows, unlisted: listing.rarity(1), listing }
    }
}

impl Vocabulary {
    pub(crate) fn len(&self) -> usize {
        self.listing.entries.len()
    }

    /// The row and the rarity of `feature`, if it has weights.
    pub(crate) fn entry(&self, feature: Feature) -> Option<(u32, f32)> {
        self.rows.get(&feature).copied()
    }

    /// The value of a feature with this [`entry`](Self::entry) and `count`, before a vector is scaled. One
    /// without weights adds to the length, as it would have in a held-out trace.
    #[inline]
    pub(super) fn value(&self, entry: Option<(u32, f32)>, count: u32) -> f32 {
        static DAMPED: LazyLock<[f32; 32]> = LazyLock::new(|| std::array::from_fn(damped));
        let frequency = DAMPED.get(count as usize).copied();
        frequency.unwrap_or_else(|| damped(count as usize)) * entry.map_or(self.unlisted, |it| it.1)
    }

    /// The rows of a word's features with their values, from the [`entry`](Self::entry) and the
    /// occurrences of each.
    pub(crate) fn vector(
        &self,
        features: impl ExactSizeIterator<Item = (Option<(u32, f32)>, u32)>,
    ) -> Vec<(u32, f32)> {
        let (mut vector, mut squares) = (Vec::with_capacity(features.len() + 1), 0.0);
        for (known, count) in features {
            let value = self.value(known, count);
            vector.extend(known.map(|(row, _)| (row, value)));
            squares += value * value;
        }
        vector.iter_mut().for_each(|(_, value)| *value /= f32::sqrt(squares));
        vector
    }
}

fn damped(occurrences: usize) -> f32 {
    (1.0 + libm::logf(occurrences as f32)).max(0.0)
}

#[derive(Clone, Debug)]
pub(crate) struct Linear {
    pub(crate) vocabulary: Vocabulary,
    /// A row for each feature, with a weight for each label.
    pub(crate) weights: Vec<f32>,
    /// The score of each label before any feature.
    pub(crate) intercepts: Vec<f32>,
    /// The mean value in training of the first features, which are the commonest. Reasons use them.
    pub(crate) means: Vec<f32>,
}

impl Linear {
    pub(super) fn scores(&self, word: &[Symbol]) -> Vec<f64> {
        let mut scores = self.intercepts.clone();
        for (row, value) in self.vector(word) {
            let row = &self.weights[row as usize * scores.len()..];
            scores.iter_mut().zip(row).for_each(|(score, weight)| *score += value * weight);
        }
        scores.into_iter().map(f64::from).collect()
    }

    pub(super) fn vector(&self, word: &[Symbol]) -> Vec<(u32, f32)> {
        let (vocabulary, features) = (&self.vocabulary, self.vocabulary.listing.features.of(word));
        vocabulary
            .vector(features.into_iter().map(|(feature, count)| (vocabulary.entry(feature), count)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn runs_take_in_both_ends_and_every_gap() {
        let (word, mut runs) = ([0, 1, 2].map(Symbol), Vec::new());
        Features::Runs(4).for_each(&word, |[first, gap, second]| {
            runs.push((Vec::from_iter(decode(first).chain(decode(second))), gap));
        });
        let [a, b, c] = word;
        assert_eq!(
            runs,
            [(vec![END, a, b, c], 0), (vec![a, b, c, END], 0), (vec![END, a, c, END], 1)]
        );
    }
}
