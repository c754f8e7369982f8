//! Lengthens the contexts of a chain, one level at a time, while held-out traces gain.
//!
//! The longest contexts count how often each outcome follows them. A shorter one matters only where
//! the longer one has not seen the outcome. So, as Kneser and Ney (1995) found, it does better to
//! count the different longer contexts that the outcome has followed: its *continuation count*.
//!
//! The steps of each context lie side by side, sorted by outcome and then by group. One pass over them
//! gives both kinds of count, with and without the group of each step.

use std::ops::Range;

use super::{Chain, Level, MOST_ORDER};
use crate::model::detector::corpus::{Corpus, Word};
use crate::model::detector::smoothing::{Case, PitmanYor};
use crate::model::ngrams::Counts;

/// About how many steps the smoothing of a level is fitted on.
const FITTED_ON: usize = 4000;

/// A longer context must add this many nats to a step. Each level takes as much time and space as the last.
const LEAST_GAIN: f64 = 0.002;

/// The values that are tried for [`PitmanYor::per_outcome`].
const PER_OUTCOME: [f64; 5] = [0.0, 0.25, 1.0, 3.0, 10.0];

/// The two kinds of count, as positions in a pair.
const PLAIN: usize = 0;
const CONTINUATION: usize = 1;

/// A step of the corpus.
#[derive(Clone, Copy)]
struct Step {
    at: u32,
    outcome: u32,
    group: u32,
    /// The symbol before its context.
    before: u32,
}

/// A step whose context another group has visited.
struct Known {
    at: u32,
    weight: f32,
    /// Whether no other group has its outcome after the longer context.
    is_novel: bool,
    /// For each kind, the count, the total and the distinct outcomes without its group.
    counts: [[u32; 3]; 2],
}

/// A context, with both kinds of count for each outcome.
struct Node {
    key: [u32; 2],
    counts: Range<usize>,
}

/// The chain of `corpus`, with shares of 0. It comes with the held-out probability of each step, and
/// the length of the longest context that this used.
pub(in crate::model::detector) fn grow(corpus: &Corpus) -> (Chain, Vec<(f32, u8)>) {
    let mut tree = Tree::new(corpus);
    let mut shorter = vec![(1.0 / corpus.outcome_count() as f32, 0); corpus.outcomes.len()];
    // How far the log likelihood of `shorter` is above that of equal probabilities.
    let mut so_far = 0.0;
    let (mut best, mut levels) = ((f64::NEG_INFINITY, Vec::new(), 0, Vec::new()), Vec::new());
    let weight = |word: &Word| f64::from(corpus.whole_weight(word.group)) * word.steps.len() as f64;
    let least_gain = LEAST_GAIN * corpus.words.iter().map(weight).sum::<f64>();
    for order in 0..=MOST_ORDER {
        let known = tree.add_level(order);
        let counts = |step: &Known, kind: usize| {
            let [count, total, distinct] = step.counts[kind].map(f64::from);
            Counts { count, total, distinct }
        };
        // Gives the level with one kind of count, and what it adds to the log likelihood.
        let apply = |kind: usize, chances: &mut [(f32, u8)]| {
            let counted = || known.iter().filter(move |step| kind == PLAIN || step.is_novel);
            let cases = counted().step_by(counted().count().div_ceil(FITTED_ON).max(1));
            let case = |step: &Known| -> Case {
                (counts(step, kind), chances[step.at as usize].0.into(), step.weight.into())
            };
            let smoothing = PitmanYor::fitted(&Vec::from_iter(cases.map(case)), &PER_OUTCOME);
            let mut gain = 0.0;
            for step in &known {
                let before = chances[step.at as usize].0;
                let after = smoothing.probability(counts(step, kind), before.into()) as f32;
                chances[step.at as usize] = (after.max(f32::MIN_POSITIVE), order as u8);
                gain += f64::from(step.weight * libm::logf(chances[step.at as usize].0 / before));
            }
            (Level { smoothing, share: 0.0 }, gain)
        };
        let mut as_last = shorter.clone();
        let (last, gain) = apply(PLAIN, &mut as_last);
        if so_far + gain > best.0 + least_gain {
            best = (so_far + gain, [&levels[..], &[last]].concat(), tree.nodes.len(), as_last);
        } else if order > best.1.len() || known.is_empty() {
            // One level without a gain is passed over, since a symbol may act from a distance.
            break;
        }
        let (level, gain) = apply(CONTINUATION, &mut shorter);
        levels.push(level);
        so_far += gain;
    }
    let (_, levels, nodes, chances) = best;
    (tree.into_chain(levels, nodes), chances)
}

/// The contexts so far, the shortest first.
struct Tree<'a> {
    corpus: &'a Corpus,
    nodes: Vec<Node>,
    counts: Vec<(u32, [u32; 2])>,
    /// The number of the first node of each level.
    firsts: Vec<usize>,
    /// The key and the steps of each context of the next level.
    next: Vec<([u32; 2], Range<usize>)>,
    steps: Vec<Step>,
    /// Scratch, by symbol: the one group that has the outcome after it, or [`SHARED`] or [`UNSEEN`].
    owners: Vec<u32>,
    /// Scratch, by group and kind: its part of the total, and the outcomes that it alone has.
    own: Vec<[[u32; 2]; 2]>,
}

const SHARED: u32 = u32::MAX - 1;
const UNSEEN: u32 = u32::MAX;

impl<'a> Tree<'a> {
    fn new(corpus: &'a Corpus) -> Self {
        let mut steps = Vec::with_capacity(corpus.outcomes.len());
        for word in &corpus.words {
            let step = |at: usize| Step {
                at: at as u32,
                outcome: corpus.outcomes[at],
                group: word.group,
                before: 0,
            };
            steps.extend(word.steps.clone().map(step));
        }
        steps.sort_by_key(|step| step.outcome);
        Self {
            corpus,
            nodes: Vec::new(),
            counts: Vec::new(),
            firsts: Vec::new(),
            next: vec![([0, 0], 0..steps.len())],
            steps,
            owners: vec![UNSEEN; corpus.outcome_count()],
            own: vec![Default::default(); corpus.copies.len()],
        }
    }

    /// Adds the contexts of this `order`, and gives the steps that are known in them.
    fn add_level(&mut self, order: usize) -> Vec<Known> {
        let (Corpus { outcomes, end, .. }, mut known) = (self.corpus, Vec::new());
        self.firsts.push(self.nodes.len());
        for (key, range) in std::mem::take(&mut self.next) {
            for step in &mut self.steps[range.clone()] {
                step.before =
                    (step.at as usize).checked_sub(order + 1).map_or(*end, |at| outcomes[at]);
            }
            let (first, is_start) = (self.counts.len(), order > 0 && key[1] == *end);
            self.count(range.clone(), is_start, &mut known);
            let number = self.nodes.len() as u32;
            self.nodes.push(Node { key, counts: first..self.counts.len() });
            if is_start {
                continue;
            }
            let (mut start, steps) = (range.start, &mut self.steps[range]);
            steps.sort_by_key(|step| step.before);
            for longer in steps.chunk_by(|a, b| a.before == b.before) {
                self.next.push(([number, longer[0].before], start..start + longer.len()));
                start += longer.len();
            }
        }
        known
    }

    /// Counts the outcomes of one context's `steps`, and adds those steps to `known`. A context that
    /// `is_start` has no longer ones, so both its counts are plain.
    fn count(&mut self, steps: Range<usize>, is_start: bool, known: &mut Vec<Known>) {
        let Self { corpus, owners, own, counts, .. } = self;
        let copies = &corpus.copies;
        let (steps, first) = (&self.steps[steps], known.len());
        let (mut totals, mut distinct) = ([0; 2], 0);
        for same in steps.chunk_by(|a, b| a.outcome == b.outcome) {
            let mut all = [0; 2];
            for step in same {
                let (owner, copies) =
                    (&mut owners[step.before as usize], copies[step.group as usize]);
                all = [all[PLAIN] + copies, all[CONTINUATION] + u32::from(*owner == UNSEEN)];
                let is_alone = copies == 1 && (*owner == UNSEEN || *owner == step.group);
                *owner = if is_alone { step.group } else { SHARED };
            }
            all[CONTINUATION] = all[if is_start { PLAIN } else { CONTINUATION }];
            for group in same.chunk_by(|a, b| a.group == b.group) {
                let (number, from) = (group[0].group, known.len());
                known.extend(group.iter().map(|step| Known {
                    at: step.at,
                    weight: corpus.whole_weight(number),
                    is_novel: is_start || owners[step.before as usize] == number,
                    counts: Default::default(),
                }));
                let mut part = [group.len() as u32, 0];
                for step in group {
                    let owner = &mut owners[step.before as usize];
                    part[CONTINUATION] += u32::from(is_start || *owner == number);
                    *owner = SHARED;
                }
                for (kind, [total, alone]) in own[number as usize].iter_mut().enumerate() {
                    *total += part[kind];
                    *alone += u32::from(part[kind] == all[kind]);
                    known[from..]
                        .iter_mut()
                        .for_each(|it| it.counts[kind][0] = all[kind] - part[kind]);
                }
            }
            same.iter().for_each(|step| owners[step.before as usize] = UNSEEN);
            counts.push((same[0].outcome, all));
            (totals, distinct) = ([0, 1].map(|kind| totals[kind] + all[kind]), distinct + 1);
        }

        let mut kept = first;
        for (place, step) in (first..).zip(steps) {
            for (kind, [total, alone]) in own[step.group as usize].into_iter().enumerate() {
                known[place].counts[kind][1..]
                    .copy_from_slice(&[totals[kind] - total, distinct - alone]);
            }
            if known[place].counts[PLAIN][1] > 0 {
                known.swap(kept, place);
                kept += 1;
            }
        }
        known.truncate(kept);
        steps.iter().for_each(|step| own[step.group as usize] = Default::default());
    }

    /// The chain of the first `nodes`, which fill these `levels`.
    fn into_chain(self, levels: Vec<Level>, nodes: usize) -> Chain {
        let last = self.firsts[levels.len() - 1];
        let mut chain = Chain::new(levels, self.corpus.outcome_count());
        for (number, node) in self.nodes[..nodes].iter().enumerate() {
            let kind = if number < last { CONTINUATION } else { PLAIN };
            let counts = self.counts[node.counts.clone()].iter();
            chain.push(
                node.key,
                &Vec::from_iter(counts.map(|(outcome, all)| [*outcome, all[kind]])),
            );
        }
        chain
    }
}

#[cfg(test)]
mod tests {
    use rand::Rng as _;

    use super::*;
    use crate::{Sample, seed};

    /// The oracle counts all traces but one again, and asks the finished chain.
    #[test]
    fn a_held_out_probability_is_that_of_a_chain_that_never_saw_the_trace() {
        let (mut sample, rng) = (Sample::default(), &mut seed::stream(1, b"testing ", [0, 0]));
        for _ in 0..120 {
            let mut word = Vec::from_iter((0..3).map(|_| rng.random_range(0..3)));
            for at in 0..rng.random_range(0..12) {
                word.push(if rng.random_bool(0.9) { (word[at] + 1) % 3 } else { 3 });
            }
            sample.push(None, word.iter().map(u8::to_string)).unwrap();
        }
        let alone = Vec::from_iter((0..sample.len()).map(|trace| vec![trace]));
        let corpus = Corpus::new(&sample, &alone);
        let (chain, chances) = grow(&corpus);
        assert!(chain.levels.len() > 3 && corpus.copies.iter().any(|&copies| copies > 1));
        for word in &corpus.words {
            let others = alone.iter().filter(|group| group[0] != word.trace).cloned();
            let others = Corpus::new(&sample, &Vec::from_iter(others));
            let mut tree = Tree::new(&others);
            (0..chain.levels.len()).for_each(|order| _ = tree.add_level(order));
            let nodes = tree.nodes.len();
            let (oracle, mut history) =
                (tree.into_chain(chain.levels.clone(), nodes), [corpus.end; _]);
            for at in word.steps.clone() {
                let [expected, _] = oracle.probability(&history, corpus.outcomes[at]);
                assert!((f64::from(chances[at].0) / expected - 1.0).abs() < 1e-5, "step {at}");
                history.rotate_right(1);
                history[0] = corpus.outcomes[at];
            }
        }
    }
}
