//! Predicts the label of one trace, a symbol at a time.

use rustc_hash::FxHashMap;

use super::Classifier;
use super::blend::{Blend, Expert, Partial};
use super::chains::Chains;
use super::linear::{Feature, Features, Linear};
use crate::math::{Product, split_mix};
use crate::model::Probabilities;
use crate::model::ngrams::{ANY, END};
use crate::{StateId, Symbol};

/// Up to this length, reading a trace again costs about as much as keeping its [`Sums`].
const LONGEST_REREAD: usize = 32;

/// No n-gram or pair reaches further back than this.
const REACH: usize = 16;

/// Where a trace has come to in each member of a classifier.
#[derive(Clone, Debug)]
pub struct ClassifierCursor {
    classifier: Classifier,
    word: Vec<Symbol>,
    /// `None` once the trace has left that member.
    states: Vec<Option<StateId>>,
    sums: Option<Box<Sums>>,
}

impl Classifier {
    /// A cursor at the empty trace.
    pub fn start(&self) -> ClassifierCursor {
        let states = vec![Some(StateId::ROOT); self.ensemble.automata().len()];
        ClassifierCursor { classifier: self.clone(), word: Vec::new(), states, sums: None }
    }

    /// The same without its blend.
    pub(crate) fn unblended(&self) -> Self {
        Self { blend: None, ..self.clone() }
    }
}

impl ClassifierCursor {
    /// Adds `symbol` to the trace.
    pub fn push(&mut self, symbol: Symbol) {
        self.word.push(symbol);
        for (state, member) in self.states.iter_mut().zip(self.classifier.ensemble.automata()) {
            *state = state.and_then(|state| self.classifier.step(member, state, symbol));
        }
        if let Some(blend) =
            self.classifier.blend.as_ref().filter(|_| self.word.len() > LONGEST_REREAD)
        {
            let sums = self.sums.get_or_insert_with(|| Sums::new(blend).into());
            while sums.length < self.word.len() {
                sums.push(
                    blend,
                    &self.word[..=sums.length],
                    self.classifier.ensemble.alphabet.len(),
                );
            }
        }
    }

    /// The trace so far.
    pub fn word(&self) -> &[Symbol] {
        &self.word
    }

    /// The probabilities of the labels if the trace ends here. Merged machines may read the whole trace
    /// again for this.
    pub fn probabilities(&self) -> Probabilities {
        let vote = |of: &Classifier| {
            of.decide(self.states.iter().copied().enumerate(), &of.whole(&self.word))
        };
        match self.classifier.blend.as_ref().zip(self.sums.as_ref()) {
            Some((blend, sums)) => {
                let (partial, voters) =
                    (sums.partial(blend, &self.word), self.classifier.unblended());
                blend.finish(&partial, &vote(&voters), voters.ensemble.rejecting)
            }
            None => vote(&self.classifier),
        }
    }
}

/// What a blend has added up over the events so far, without the end of the trace.
#[derive(Clone, Debug, Default)]
struct Sums {
    length: usize,
    hash: u64,
    unknown: usize,
    /// For each expert. Only the part that suits its kind is used.
    experts: Vec<(Vec<Product>, FxHashMap<Feature, usize>, Vector)>,
}

/// The score of each label under a linear expert, before it is divided by the root of `squares`.
#[derive(Clone, Debug)]
struct Vector {
    scores: Vec<f64>,
    squares: f64,
}

impl Vector {
    /// Adds an occurrence of a `feature` that has had `count` before.
    fn add(&mut self, linear: &Linear, feature: Feature, count: usize) {
        let (vocabulary, labels) = (&linear.vocabulary, self.scores.len());
        let entry = vocabulary.entry(feature);
        let unlisted = || 1.0 + libm::logf((vocabulary.listing.traces as f32 + 1.0) / 2.0);
        let rarity = entry.map_or_else(unlisted, |(_, rarity)| rarity);
        let value = |count| {
            if count == 0 { 0.0 } else { f64::from((1.0 + libm::logf(count as f32)) * rarity) }
        };
        let (old, new) = (value(count), value(count + 1));
        self.squares += new * new - old * old;
        let weights = entry.map_or(&[][..], |(row, _)| &linear.weights[row as usize * labels..]);
        for (score, &weight) in self.scores.iter_mut().zip(weights) {
            *score += (new - old) * f64::from(weight);
        }
    }
}

/// Calls `visit` with the features that the last event of `word` completes, or else its end.
fn newest(linear: &Linear, word: &[Symbol], of_end: bool, mut visit: impl FnMut(Feature)) {
    let tail = &word[word.len().saturating_sub(REACH)..];
    linear.vocabulary.listing.features.for_each_at(tail, |place, feature| {
        if place + usize::from(!of_end) == tail.len() {
            visit(feature);
        }
    });
}

fn chain_step(chains: &Chains, products: &mut [Product], [last, next]: [Symbol; 2]) {
    let Some(&base) = chains.overall.get(&next) else { return };
    for (product, chain) in products.iter_mut().zip(&chains.chains) {
        product.times(chain.probability(&[ANY, last], next, base));
    }
}

/// Positions are counted from the end too, so each event changes them all. They are few however long the trace is.
fn is_summed(linear: &Linear) -> bool {
    linear.vocabulary.listing.features != Features::Positions
}

impl Sums {
    fn new(blend: &Blend) -> Self {
        let labels = blend.biases.len();
        let vector = Vector { scores: vec![0.0; labels], squares: 0.0 };
        let blank = (vec![Product::ONE; labels], FxHashMap::default(), vector);
        Self { experts: vec![blank; blend.experts.len()], ..Self::default() }
    }

    /// Takes in the last event of `word`. The alphabet has this number of `symbols`.
    fn push(&mut self, blend: &Blend, word: &[Symbol], symbols: usize) {
        let (symbol, last) = (word[self.length], word[..self.length].last().copied());
        (self.length, self.hash) = (self.length + 1, split_mix(self.hash, symbol.0));
        self.unknown += usize::from(symbol.index() >= symbols);
        for ((_, expert), (products, counts, vector)) in blend.experts.iter().zip(&mut self.experts)
        {
            match expert {
                Expert::Chains(chains) => {
                    chain_step(chains, products, [last.unwrap_or(END), symbol])
                }
                Expert::Linear(linear) if is_summed(linear) => {
                    newest(linear, word, false, |feature| {
                        let count = counts.entry(feature).or_default();
                        vector.add(linear, feature, *count);
                        *count += 1;
                    })
                }
                Expert::Linear(_) => {}
            }
        }
    }

    fn partial(&self, blend: &Blend, word: &[Symbol]) -> Partial {
        let scores = |number: usize, expert: &Expert| match expert {
            Expert::Chains(chains) => {
                let mut products = self.experts[number].0.clone();
                chain_step(chains, &mut products, [word[self.length - 1], END]);
                products.iter().map(|it| it.log() / (self.length as f64 + 1.0).sqrt()).collect()
            }
            Expert::Linear(linear) if is_summed(linear) => {
                let mut vector = self.experts[number].2.clone();
                newest(linear, word, true, |feature| vector.add(linear, feature, 0));
                let scores = vector.scores.iter().zip(&linear.intercepts);
                scores
                    .map(|(score, &first)| f64::from(first) + score / vector.squares.sqrt())
                    .collect()
            }
            Expert::Linear(linear) => linear.scores(word),
        };
        let mut logits = blend.biases.clone();
        for (number, (weight, expert)) in blend.experts.iter().enumerate() {
            logits
                .iter_mut()
                .zip(scores(number, expert))
                .for_each(|(logit, score)| *logit += weight * score);
        }
        Partial { logits, hash: self.hash >> 11, unknown: self.unknown as f64 / self.length as f64 }
    }
}
