//! What a probabilistic automaton keeps: its states, and the sequences to revise them against.

use serde::{Deserialize, Serialize};

use super::family::END;

/// A token that a state has emitted, how often, and where it leads. The end leads to the start.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(from = "(u32, u32, f64)", into = "(u32, u32, f64)")]
pub(super) struct Transition {
    pub(super) token: u32,
    pub(super) target: u32,
    pub(super) count: f64,
}

impl From<(u32, u32, f64)> for Transition {
    fn from((token, target, count): (u32, u32, f64)) -> Self {
        Self { token, target, count }
    }
}

impl From<Transition> for (u32, u32, f64) {
    fn from(Transition { token, target, count }: Transition) -> Self {
        (token, target, count)
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct State {
    pub(super) total: f64,
    /// Ordered by token.
    pub(super) transitions: Vec<Transition>,
}

impl State {
    pub(super) fn position(&self, token: u32) -> Result<usize, usize> {
        self.transitions.binary_search_by_key(&token, |transition| transition.token)
    }

    pub(super) fn add(&mut self, new: Transition) {
        self.total += new.count;
        match self.position(new.token) {
            Ok(position) => self.transitions[position].count += new.count,
            Err(position) => self.transitions.insert(position, new),
        }
    }
}

/// Every sequence so far.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Buffer {
    /// The sequences, each with its end.
    pub(super) tokens: Vec<u32>,
    pub(super) weights: Vec<f64>,
    /// The number of tokens at the last revision.
    pub(super) revised_at: usize,
}

impl Buffer {
    pub(super) fn sequences(&self) -> impl Iterator<Item = (&[u32], f64)> {
        self.tokens.split_inclusive(|&token| token == END).zip(self.weights.iter().copied())
    }
}
