//! A probabilistic automaton for each label, whose state is the last symbol: a Markov chain.
//!
//! A chain backs off to the frequencies of the symbols under its label, and those to the
//! frequencies under all labels. The score of a label is the log probability of the trace divided
//! by the root of its length, since the steps of a real trace are far from independent.

use rustc_hash::FxHashMap;

use super::linear::Features;
use super::signs::{Amount, Sign};
use crate::math::Product;
use crate::model::ngrams::{ANY, Ngrams, Smoothing, histories};
use crate::{Label, Symbol};

const SMOOTHING: Smoothing = Smoothing { constant: 2.0, per_outcome: 3.0 };

/// The last symbol, the next, and how often they were seen in a row.
pub(crate) type Bigram = (Symbol, Symbol, u32);

#[derive(Clone, Debug)]
pub(crate) struct Chains {
    /// The context is the last symbol, or [`ANY`].
    chains: Vec<Ngrams<Symbol>>,
    /// The frequency of each outcome under all labels.
    overall: FxHashMap<Symbol, f64>,
}

impl Chains {
    /// The chains of labels that have these `bigrams`.
    pub(crate) fn new(bigrams: &[Vec<Bigram>]) -> Self {
        let mut chains = vec![Ngrams::new(SMOOTHING); bigrams.len()];
        let mut overall = FxHashMap::<_, f64>::default();
        let total: f64 = bigrams.iter().flatten().map(|bigram| f64::from(bigram.2)).sum();
        for (chain, bigrams) in chains.iter_mut().zip(bigrams) {
            for &(last, next, count) in bigrams.iter().filter(|bigram| bigram.2 > 0) {
                chain.add(ANY, next, count);
                chain.add(last, next, count);
                *overall.entry(next).or_default() += f64::from(count) / total;
            }
        }
        Self { chains, overall }
    }

    /// For each label, its bigrams in no set order.
    pub(crate) fn bigrams(&self) -> impl Iterator<Item = impl Iterator<Item = Bigram>> {
        self.chains.iter().map(|chain| chain.entries().filter(|entry| entry.0 != ANY))
    }

    /// Calls `visit` with each [sign](super::signs) of `word`, and its part in the lead of the first of
    /// two `labels`. A step's part is due to its symbol as far as the symbol's frequencies explain it.
    pub(super) fn for_each_part(
        &self,
        word: &[Symbol],
        labels: [Label; 2],
        mut visit: impl FnMut(Sign, f64),
    ) {
        let root = (word.len() as f64 + 1.0).sqrt();
        for ([.., last], next) in histories(word.iter().copied()) {
            let Some(&base) = self.overall.get(&next) else { continue };
            let part = |contexts: &[Symbol]| {
                let [own, other] = labels
                    .map(|label| self.chains[label.index()].probability(contexts, next, base));
                libm::log(own / other) / root
            };
            // A symbol's frequency is no cause of a step that both labels always take.
            let whole = part(&[ANY, last]);
            let single = part(&[ANY]).clamp(whole.min(0.0), whole.max(0.0));
            for (first, part) in [(ANY, single), (last, whole - single)] {
                visit(Sign::new(Features::Ngrams, [ANY.0, first.0, next.0], Amount::Present), part);
            }
        }
    }

    /// The score of each label. A symbol that no label has had is skipped.
    pub(crate) fn scores(&self, word: &[Symbol]) -> Vec<f64> {
        let mut products = vec![Product::ONE; self.chains.len()];
        for ([.., last], next) in histories(word.iter().copied()) {
            let Some(&base) = self.overall.get(&next) else { continue };
            for (product, chain) in products.iter_mut().zip(&self.chains) {
                product.times(chain.probability(&[ANY, last], next, base));
            }
        }
        let root = (word.len() as f64 + 1.0).sqrt();
        products.iter().map(|product| product.log() / root).collect()
    }
}
