//! Gives the kernel's byte codes to the symbols that may matter.
//!
//! A symbol's *association* is the log Bayes factor for "traces that hold it have other labels than
//! the rest", or that of the best adjacent pair that it is part of. If a label depends on two
//! symbols at a distance, each of them is either associated with it or so common that it is in most
//! traces. So the codes go to the most associated symbols and to the most common ones.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use super::dirichlet::Dirichlet;
use super::kernel::CODES;
use crate::{Label, Symbol};

/// The codes that go to the commonest symbols, whatever their association. Few more can each be in
/// most traces of a usual length.
const COMMON: usize = 16;

/// The code of all symbols that have none of their own, if there are any.
pub(super) const OTHER: u8 = CODES as u8 - 1;

/// A labelled trace.
#[derive(Clone, Copy, Debug)]
pub(super) struct Example<'a> {
    pub(super) symbols: &'a [Symbol],
    pub(super) label: Label,
}

/// A numbering of symbols by bytes.
#[derive(Clone)]
pub(super) struct Codes {
    of_symbol: Vec<u8>,
    /// The symbols that have a code of their own, by code.
    own: Vec<Symbol>,
    /// Their associations.
    associations: Vec<f64>,
}

impl Codes {
    /// The codes for `examples`; `symbols` and `labels` are the sizes of the sample's alphabets.
    pub(super) fn new(examples: &[Example<'_>], symbols: usize, labels: usize) -> Self {
        let test = Association::new(examples, labels);
        let (mut associations, mut holders) = (vec![f64::NEG_INFINITY; symbols], vec![0; symbols]);
        // A symbol is tested as a pair of itself.
        test.each(
            |word| word.iter().map(|symbol| [*symbol; 2]),
            |[symbol, _], traces, association| {
                (associations[symbol.index()], holders[symbol.index()]) = (association, traces);
            },
        );
        let mut own: Vec<Symbol> =
            (0..symbols).filter(|&symbol| holders[symbol] > 0).map(Symbol::new).collect();
        if symbols > CODES {
            // A symbol is in many pairs, so the best of them is higher by chance.
            let chance = libm::log(symbols as f64);
            test.each(
                |word| word.windows(2).map(|pair| [pair[0], pair[1]]),
                |pair, _, association| {
                    for symbol in pair {
                        let best = &mut associations[symbol.index()];
                        *best = best.max(association - chance);
                    }
                },
            );
            own.sort_by_key(|symbol| Reverse(holders[symbol.index()]));
            if let Some(rest) = own.get_mut(COMMON..) {
                rest.sort_by(|a, b| associations[b.index()].total_cmp(&associations[a.index()]));
            }
            own.truncate(OTHER.into());
        }
        let mut of_symbol = vec![OTHER; symbols];
        (0..).zip(&own).for_each(|(code, symbol)| of_symbol[symbol.index()] = code);
        let associations = own.iter().map(|symbol| associations[symbol.index()]).collect();
        Self { of_symbol, own, associations }
    }

    pub(super) fn spell(&self, word: &[Symbol]) -> impl Iterator<Item = u8> {
        word.iter().map(|symbol| self.of_symbol[symbol.index()])
    }

    /// The symbols that have a code of their own, by code.
    pub(super) fn own(&self) -> &[Symbol] {
        &self.own
    }

    /// Their associations with the labels.
    pub(super) fn associations(&self) -> &[f64] {
        &self.associations
    }

    /// The size of the alphabet.
    pub(super) fn symbols(&self) -> usize {
        self.of_symbol.len()
    }
}

/// Tests features of traces against their labels.
struct Association<'a> {
    examples: &'a [Example<'a>],
    dirichlet: Dirichlet,
    totals: Vec<u32>,
}

impl<'a> Association<'a> {
    fn new(examples: &'a [Example<'a>], labels: usize) -> Self {
        let mut totals = vec![0; labels];
        examples.iter().for_each(|example| totals[example.label.index()] += 1);
        Self { examples, dirichlet: Dirichlet::new(labels, examples.len()), totals }
    }

    /// Calls `report` with each feature, the number of traces that have it, and its association.
    fn each<I: Iterator<Item = [Symbol; 2]>>(
        &self,
        features: impl Fn(&'a [Symbol]) -> I,
        mut report: impl FnMut([Symbol; 2], usize, f64),
    ) {
        // For each feature, the last trace that had it, and where its counts are.
        let mut seen = FxHashMap::default();
        let labels = self.totals.len();
        let mut counts: Vec<u32> = Vec::new();
        for (trace, example) in self.examples.iter().enumerate() {
            for feature in features(example.symbols) {
                let (last, start) = seen.entry(feature).or_insert_with(|| {
                    counts.resize(counts.len() + labels, 0);
                    (usize::MAX, counts.len() - labels)
                });
                counts[*start + example.label.index()] +=
                    u32::from(std::mem::replace(last, trace) != trace);
            }
        }
        let together = self.dirichlet.log_evidence(&self.totals);
        let mut without = Vec::new();
        for (feature, (_, start)) in seen {
            let with = &counts[start..][..labels];
            without.clear();
            without.extend(self.totals.iter().zip(with).map(|(total, with)| total - with));
            let apart = self.dirichlet.log_evidence(with) + self.dirichlet.log_evidence(&without);
            report(feature, with.iter().sum::<u32>() as usize, apart - together);
        }
    }
}
