//! A probabilistic automaton for each label, whose state is the last symbol: a Markov chain.
//!
//! A chain backs off to the frequencies of the symbols under its label, and those to the
//! frequencies under all labels. The score of a label is the log probability of the trace divided
//! by the root of its length, since the steps of a real trace are far from independent.

use rustc_hash::FxHashMap;

use crate::Symbol;
use crate::math::Product;
use crate::model::ngrams::{ANY, Ngrams, Smoothing, histories};

const SMOOTHING: Smoothing = Smoothing { constant: 2.0, per_outcome: 3.0 };

/// The last symbol, the next, and how often they were seen in a row.
pub(crate) type Bigram = (Symbol, Symbol, u32);

#[derive(Clone, Debug)]
pub(crate) struct Chains {
    /// The context is the last symbol, or [`ANY`].
    pub(super) chains: Vec<Ngrams<Symbol>>,
    /// The frequency of each outcome under all labels.
    pub(super) overall: FxHashMap<Symbol, f64>,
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

    /// The score of each label. A symbol that no label has had is skipped.
    pub(crate) fn scores(&self, word: &[Symbol]) -> Vec<f64> {
        let mut products = vec![Product::ONE; self.chains.len()];
        for ([.., last], next) in histories(word.iter().copied()) {
            self.step(&mut products, [last, next]);
        }
        Self::scores_of(&products, word.len())
    }

    /// Multiplies the product of each label by the probability of a step.
    #[inline]
    pub(super) fn step(&self, products: &mut [Product], [last, next]: [Symbol; 2]) {
        let Some(&base) = self.overall.get(&next) else { return };
        for (product, chain) in products.iter_mut().zip(&self.chains) {
            product.times(chain.probability(&[ANY, last], next, base));
        }
    }

    /// The scores of a trace of this `length`, whose steps have these `products`.
    pub(super) fn scores_of(products: &[Product], length: usize) -> Vec<f64> {
        let root = (length as f64 + 1.0).sqrt();
        products.iter().map(|product| product.log() / root).collect()
    }
}
