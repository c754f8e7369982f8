//! The events and n-grams that weigh in the weighted automata, and their names in a reason.

use rustc_hash::FxHashMap;

use super::linear::{Feature, Features, LONGEST_GAP, decode};
use crate::Symbol;
use crate::model::ngrams::{ANY, END};
use crate::model::words::named;
use crate::sample::Names;

/// The most signs that are named.
const NAMED: usize = 3;

/// A sign is named only if its part is at least this share of the strongest one's.
const LEAST_SHARE: f64 = 0.2;

/// A feature of a trace, or its absence.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Sign {
    features: Features,
    feature: Feature,
    amount: Amount,
}

/// How much of a feature a trace has, against the average training trace.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) enum Amount {
    Missing,
    Little,
    /// It has the feature, and many traces do not.
    Present,
    Much,
}

/// The part of each sign in the lead of a label, in nats.
pub(crate) type Parts = FxHashMap<Sign, f64>;

impl Sign {
    pub(super) fn new(features: Features, feature: Feature, amount: Amount) -> Self {
        // Several experts have a weight for a single symbol.
        let is_single = features == Features::Pairs && feature[1] == ANY.0;
        Self { features: if is_single { Features::Ngrams } else { features }, feature, amount }
    }

    /// Its symbols, with [`END`] for the start and the end, and [`ANY`] for each symbol of a gap.
    fn steps(&self) -> Vec<Symbol> {
        let [a, b, c] = self.feature;
        match self.features {
            Features::Positions => vec![Symbol(c)],
            Features::Runs(_) => {
                decode(a).chain((0..b).take(LONGEST_GAP).map(|_| ANY)).chain(decode(c)).collect()
            }
            _ => [a, b, c].map(Symbol).into_iter().filter(|&symbol| symbol != ANY).collect(),
        }
    }

    fn symbols(&self) -> impl Iterator<Item = Symbol> {
        self.steps().into_iter().filter(|&symbol| symbol != ANY && symbol != END)
    }

    /// The position of the last step of its first occurrence in `word`, or else the end.
    pub(super) fn position(&self, word: &[Symbol]) -> usize {
        let mut first = word.len();
        self.features.for_each_at(word, |position, feature| {
            first = if feature == self.feature { first.min(position) } else { first };
        });
        first
    }

    /// The sign in words. If the model reads traces `reversed`, it is told in the user's direction.
    pub(crate) fn describe(&self, alphabet: &Names, reversed: bool) -> String {
        let (steps, [a, b, _], mut ends) = (self.steps(), self.feature, ["the start", "the end"]);
        let name = |&it: &Symbol| if it == ANY { "_".into() } else { named(alphabet.name(it.0)) };
        let mut names = Vec::from_iter(steps.iter().filter(|&&step| step != END).map(name));
        let [starts, stops] = [steps.first(), steps.last()].map(|step| step == Some(&END));
        if reversed {
            names.reverse();
            ends.reverse();
        }
        let what = match self.features {
            Features::Positions => {
                format!("{} as event {} from {}", names[0], b + 1, ends[usize::from(a > 0)])
            }
            Features::Pairs => names.join(" soon before "),
            Features::Ngrams | Features::Runs(_) => match (names.join(" "), starts, stops) {
                (run, ..) if run.is_empty() => "an empty trace".to_owned(),
                (run, true, true) => format!("{run} alone"),
                (run, true, false) => format!("{run} at {}", ends[0]),
                (run, false, true) => format!("{run} at {}", ends[1]),
                (run, false, false) => run,
            },
        };
        match self.amount {
            Amount::Missing => format!("no {what}"),
            Amount::Little => format!("less {what} than usual"),
            Amount::Present => what,
            Amount::Much => format!("more {what} than usual"),
        }
    }

    /// The strongest of `parts`, the strongest first. One is left out if it only repeats a part of a
    /// stronger one.
    pub(crate) fn strongest(parts: Parts) -> Vec<Self> {
        let mut ranked = Vec::from_iter(parts.into_iter().filter(|(_, part)| *part > 0.0));
        ranked.sort_unstable_by(|a, b| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0)));
        let least = ranked.first().map_or(0.0, |first| LEAST_SHARE * first.1);
        let mut chosen: Vec<Self> = Vec::new();
        for (sign, _) in ranked.into_iter().take_while(|(_, part)| *part >= least) {
            let covers = |stronger: &Self| {
                sign.symbols().all(|it| stronger.symbols().any(|known| known == it))
            };
            if chosen.len() < NAMED && sign.symbols().next().is_some() && !chosen.iter().any(covers)
            {
                chosen.push(sign);
            }
        }
        chosen
    }
}
