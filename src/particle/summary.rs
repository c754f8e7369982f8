//! What is known of a field as a whole: its tokens, or the scale of its numbers.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::family::{CellKind, UNKNOWN, Value, is_count};
use super::numeric::Gaussian;
use super::record::Cell;

/// The number of the first token. Those before it are the end and the unknown token.
const FIRST: usize = UNKNOWN as usize + 1;

/// A number counts as no further from the mean than this many standard deviations, so that one
/// wild value does not widen every component's prior for good.
const FURTHEST: f64 = 10.0;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct FieldSummary {
    moments: Gaussian,
    /// Each token and its uses, which are halved whenever tokens are forgotten.
    tokens: Vec<(Box<str>, u64)>,
    #[serde(skip)]
    numbers: FxHashMap<Box<str>, u32>,
}

impl FieldSummary {
    /// The number of tokens, with the end and the unknown token.
    pub(super) fn tokens(&self) -> usize {
        FIRST + self.tokens.len()
    }

    pub(super) fn names(&self) -> impl Iterator<Item = &str> {
        self.tokens.iter().map(|(name, _)| &**name)
    }

    pub(super) fn name(&self, token: u32) -> Option<&str> {
        Some(&self.tokens.get((token as usize).checked_sub(FIRST)?)?.0)
    }

    /// The mean and the variance. A field that has not varied gets a small one for its size.
    pub(super) fn scale(&self) -> (f64, f64) {
        let Gaussian { count, mean, squares } = self.moments;
        let guesses = [squares / count, mean * mean * 1e-6];
        (mean, guesses.into_iter().find(|&variance| variance > 1e-200).unwrap_or(1.0))
    }

    pub(super) fn value(&self, cell: &Cell, input: CellKind) -> Option<Value> {
        match cell {
            Cell::Missing => None,
            Cell::Number(number) => Some(Value { number: *number, tokens: Vec::new() }),
            Cell::Tokens(names) => {
                let number = |name| self.numbers.get(name).copied().unwrap_or(UNKNOWN);
                let mut tokens: Vec<u32> = names.iter().map(number).collect();
                if input == CellKind::Bag {
                    tokens.sort_unstable();
                }
                Some(Value { number: 0.0, tokens })
            }
        }
    }

    /// How many tokens of `cell` are unknown.
    pub(super) fn unknown(&self, cell: &Cell) -> usize {
        let Cell::Tokens(names) = cell else { return 0 };
        names.iter().filter(|&name| !self.numbers.contains_key(name)).count()
    }

    /// `cell` without its unknown tokens, if it has any. A sequence with a gap would be another
    /// sequence, so it counts as missing.
    pub(super) fn known_part(&self, cell: &Cell, input: CellKind) -> Option<Cell> {
        let Cell::Tokens(names) = cell else { return None };
        let known = names.iter().filter(|&name| self.numbers.contains_key(name));
        match (known.clone().count() == names.len(), input) {
            (true, _) => None,
            (false, CellKind::Bag) => Some(Cell::Tokens(known.cloned().collect())),
            (false, _) => Some(Cell::Missing),
        }
    }

    /// Takes in `cell`. Once there are `most` tokens, new ones stay unknown.
    pub(super) fn add(&mut self, cell: &Cell, most: usize) {
        match cell {
            Cell::Missing => {}
            Cell::Number(number) if self.moments.count < 20.0 || self.moments.squares == 0.0 => {
                self.moments.add(*number, 1.0);
            }
            Cell::Number(number) => {
                let (mean, variance) = self.scale();
                let reach = FURTHEST * variance.sqrt();
                self.moments.add(number.max(mean - reach).min(mean + reach), 1.0);
            }
            Cell::Tokens(names) => {
                for name in names {
                    if let Some(&number) = self.numbers.get(name) {
                        let uses = &mut self.tokens[number as usize - FIRST].1;
                        *uses = uses.saturating_add(1);
                    } else if self.tokens.len() < most {
                        self.numbers.insert(name.clone(), self.tokens() as u32);
                        self.tokens.push((name.clone(), 1));
                    }
                }
            }
        }
    }

    /// With `most` tokens, forgets the less used half, older ones first, and says which are kept.
    pub(super) fn make_room(&mut self, most: usize) -> Option<Vec<bool>> {
        if self.tokens.len() < most {
            return None;
        }
        let mut order: Vec<usize> = (0..self.tokens.len()).collect();
        order.sort_by_key(|&token| self.tokens[token].1);
        let mut kept = vec![true; self.tokens()];
        order[..order.len() / 2].iter().for_each(|&token| kept[FIRST + token] = false);
        let mut marks = kept[FIRST..].iter();
        self.tokens.retain_mut(|(_, uses)| {
            *uses /= 2;
            marks.next() == Some(&true)
        });
        self.index();
        Some(kept)
    }

    /// Rebuilds what a file leaves out, and says whether the rest makes sense.
    pub(super) fn index(&mut self) -> bool {
        self.numbers.clear();
        self.numbers.extend(self.tokens.iter().map(|(name, _)| name.clone()).zip(FIRST as u32..));
        let Gaussian { count, mean, squares } = self.moments;
        self.numbers.len() == self.tokens.len()
            && [count, mean.abs(), squares].into_iter().all(is_count)
    }
}
