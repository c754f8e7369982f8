//! The traces that a search has to explain.

use rand::seq::SliceRandom;
use rustc_hash::FxHashMap;

use super::ends::hazard;
use super::prior::{log_add, rising};
use super::style::{Facts, Style};
use super::walks::{Judge, Origin, Visits, Walks};
use crate::merge::tree::PrefixTree;
use crate::{Label, Sample, StateId, Symbol, seed};

/// However often a trace is repeated, its label counts at most this many times.
const MOST_VOTES: u32 = 8;

/// The log prior odds that a sample has any wrong labels.
const NOISY: f64 = -5.0;

/// A wrong label costs at least as much as it would at this rate. Otherwise a machine that
/// explains nothing could call a third of the labels wrong, and the search would settle there.
pub(super) const HIGHEST_RATE: f64 = 0.06;

/// The size of the memo of a judge that will score many merges, and of one for a single machine.
pub(super) const LARGE_MEMO: usize = 1 << 13;
pub(super) const SMALL_MEMO: usize = 1 << 6;

#[derive(Clone, Copy)]
pub(super) struct Example<'a> {
    pub(super) word: &'a [Symbol],
    pub(super) label: Label,
    /// How much its label counts.
    pub(super) votes: u32,
}

/// The traces of a fully labelled sample in random order, so that any first few are a fair part.
///
/// Among several labels, a repeat is no new evidence of which paths exist, so each trace stands
/// once. It does vouch for the label, as far as it is repeated more than traces usually are.
pub(super) fn examples(sample: &Sample, seed: u64) -> Vec<Example<'_>> {
    let all = sample.iter().map(|trace| Example {
        word: trace.symbols,
        label: trace.label.unwrap_or_default(),
        votes: 1,
    });
    let mut examples: Vec<Example<'_>> = Vec::new();
    let mut places = FxHashMap::default();
    for example in all {
        let next = examples.len();
        match if sample.labels().len() > 1 {
            *places.entry((example.word, example.label)).or_insert(next)
        } else {
            next
        } {
            place if place < next => examples[place].votes += 1,
            _ => examples.push(example),
        }
    }
    let mut repeats: Vec<u32> = examples.iter().map(|example| example.votes).collect();
    repeats.sort_unstable();
    let usual = repeats.get(repeats.len() / 2).copied().unwrap_or(1);
    examples
        .iter_mut()
        .for_each(|example| example.votes = (example.votes / usual).clamp(1, MOST_VOTES));
    examples.shuffle(&mut seed::stream(seed, b"examples", [0, 0]));
    examples
}

/// The first examples, up to about `size` symbols and ends.
pub(super) fn first<'e, 'a>(examples: &'e [Example<'a>], size: usize) -> &'e [Example<'a>] {
    let mut total = 0;
    let fitting = examples.iter().take_while(|example| {
        total += example.word.len() + 1;
        total - example.word.len() <= size
    });
    &examples[..fitting.count()]
}

/// Traces left out for being in no walk's class, although their label says so.
#[derive(Clone, Default, PartialEq)]
pub(super) struct SetAside {
    /// Their positions among the examples, rising.
    pub(super) places: Vec<usize>,
    /// Their log probability as rejected traces.
    pub(super) evidence: f64,
}

pub(super) struct Problem {
    pub(super) origin: Origin,
    pub(super) tree: PrefixTree,
    /// For each of the tree's traces, how much its label counts.
    votes: Vec<u32>,
    pub(super) set_aside: SetAside,
    labels: u32,
    pub(super) facts: Facts,
    /// The part of the evidence that is the same for every machine.
    pub(super) of_sparing: f64,
    /// The style to begin with, before there is a machine to fit one to.
    pub(super) style: Style,
}

impl Problem {
    pub(super) fn new(
        sample: &Sample,
        examples: &[Example<'_>],
        origin: Origin,
        set_aside: SetAside,
    ) -> Self {
        let kept = examples
            .iter()
            .enumerate()
            .filter(|(place, _)| set_aside.places.binary_search(place).is_err());
        let mut problem = Self {
            origin,
            tree: PrefixTree::of(
                sample,
                kept.clone().map(|(_, example)| (example.word, example.label)),
            ),
            votes: kept.map(|(_, example)| example.votes).collect(),
            labels: examples.iter().map(|example| example.votes).sum(),
            set_aside,
            facts: Facts { symbols: sample.alphabet().len(), hazard: 0.0 },
            style: Style::VAGUE,
            of_sparing: 0.0,
        };
        if origin != Origin::Unrelated {
            problem.fit_to_tree();
        }
        problem
    }

    fn fit_to_tree(&mut self) {
        const EVENNESS: [f64; 4] = [0.2, 1.0, 4.0, 32.0];
        let Walks { visits, uses, of_sparing, .. } = self.walks(self.judge(Style::VAGUE, 1));
        self.facts.hazard = hazard(visits.values());
        self.of_sparing = of_sparing;
        let busy =
            (0..self.tree.len()).map(StateId::new).filter(|&node| visits.get(node).total > 1);
        let busy = busy.take(2000);
        // Rejected traces end only where walks do not, so they would make such nodes seem common.
        let nodes: Vec<_> =
            busy.clone().map(|node| Visits { strays: 0, ..visits.get(node) }).collect();
        let fit = |evenness| {
            let style = Style::of_nodes(&nodes, evenness, self.facts);
            let mut judge = self.judge(style.clone(), SMALL_MEMO);
            let symbols = busy.clone().flat_map(|node| uses.row(node));
            let of_uses: f64 = symbols.map(|(_, count)| judge.uses(count)).sum();
            (of_uses + nodes.iter().map(|&node| judge.paths(node)).sum::<f64>(), style)
        };
        let best = EVENNESS.into_iter().map(fit).max_by(|a, b| a.0.total_cmp(&b.0));
        self.style = best.map_or(Style::VAGUE, |(_, style)| style);
    }

    pub(super) fn judge(&self, style: Style, memo: usize) -> Judge {
        Judge::new(self.origin, self.tree.labels, self.tree.symbols, style, memo)
    }

    pub(super) fn walks(&self, judge: Judge) -> Walks {
        Walks::new(&self.tree, &self.votes, self.origin, judge)
    }

    /// The log probability of the traces set aside and of so many more wrong labels. Most samples
    /// have none; the others have a rate of a few in a hundred, which is integrated out.
    pub(super) fn of_mistakes(&self, mistakes: u32) -> f64 {
        let wrong = mistakes + self.set_aside.places.len() as u32;
        let likely = wrong.min((HIGHEST_RATE * f64::from(self.labels)).ceil() as u32);
        let noisy = NOISY + rising(1.0, likely) + rising(30.0, self.labels - likely)
            - rising(31.0, self.labels)
            + f64::from(wrong - likely) * libm::log(HIGHEST_RATE);
        self.set_aside.evidence + if wrong == 0 { log_add(0.0, noisy) } else { noisy }
    }

    /// The share of wrong labels, if a machine takes so many to be wrong.
    pub(super) fn error_rate(&self, mistakes: u32) -> f64 {
        (f64::from(mistakes) + self.set_aside.places.len() as f64) / f64::from(self.labels)
    }
}
