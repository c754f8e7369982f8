//! A probabilistic automaton for each label, whose state is the last symbol: a Markov chain.
//!
//! A chain backs off to the frequencies of the symbols under its label, and those to the
//! frequencies under all labels. The score of a label is the log probability of the trace over the
//! root of its length, since the steps of a real trace are far from independent.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::ngrams::{Ngrams, Smoothing, trigrams};
use crate::Symbol;

const SMOOTHING: Smoothing = Smoothing { constant: 2.0, per_outcome: 3.0 };

/// The context that knows nothing of the last symbol.
const ANY: u64 = u64::MAX;

/// For each label, its steps: the last symbol, the next, and how often they were seen in a row.
pub(crate) type Steps = Vec<Vec<[u32; 3]>>;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(from = "Steps", into = "Steps")]
pub(crate) struct Chains {
    steps: Steps,
    chains: Vec<Ngrams>,
    /// The frequency of each outcome under all labels.
    overall: FxHashMap<u32, f64>,
}

impl From<Steps> for Chains {
    fn from(steps: Steps) -> Self {
        let mut chains = vec![Ngrams::new(SMOOTHING); steps.len()];
        let mut overall = FxHashMap::<_, f64>::default();
        let total: f64 = steps.iter().flatten().map(|step| f64::from(step[2])).sum();
        for (chain, steps) in chains.iter_mut().zip(&steps) {
            for &[last, next, count] in steps.iter().filter(|step| step[2] > 0) {
                chain.add(ANY, Symbol(next), count);
                chain.add(last.into(), Symbol(next), count);
                *overall.entry(next).or_default() += f64::from(count) / total;
            }
        }
        Self { steps, chains, overall }
    }
}

impl From<Chains> for Steps {
    fn from(chains: Chains) -> Self {
        chains.steps
    }
}

impl Chains {
    /// A symbol that no label has had says nothing.
    pub(crate) fn scores(&self, word: &[Symbol]) -> Vec<f64> {
        let mut products = vec![crate::math::Product::ONE; self.chains.len()];
        for [_, last, next] in trigrams(word) {
            let Some(&base) = self.overall.get(&next) else { continue };
            for (product, chain) in products.iter_mut().zip(&self.chains) {
                product.times(chain.probability(&[ANY, last.into()], Symbol(next), base));
            }
        }
        let root = (word.len() as f64 + 1.0).sqrt();
        products.iter().map(|product| product.log() / root).collect()
    }

    pub(super) fn suits(&self, labels: usize) -> bool {
        self.chains.len() == labels
    }
}
