//! Finds the outputs that are shown to come at random.
//!
//! A state that is hard to find looks much like chance. But no state explains different outputs after the very
//! same steps from the start.

use std::collections::BTreeMap;

use super::likelihood::{FURTHER_OUTPUT, Likelihood};
use super::steps::{Node, Steps};

/// For each pair of `steps`, whether it takes turns with another after the same steps, more often than noise would.
pub(super) fn random_pairs(steps: &Steps) -> Vec<bool> {
    let mut nodes = Vec::from_iter(steps.nodes[1..].iter().filter(|_| steps.contradictory));
    nodes.sort_unstable_by_key(|node| (node.parent, node.input, !node.weight, node.pair));
    // By the commonest pair of a repeated word: its uses and misses. By two pairs: how often the rarer one came.
    let (mut entries, mut turns) = (vec![[0; 2]; steps.pairs.len()], BTreeMap::<_, u32>::new());
    for word in nodes.chunk_by(|a, b| (a.parent, a.input) == (b.parent, b.input)) {
        let (&Node { pair, weight, .. }, others) = (word[0], &word[1..]);
        let misses = others.iter().map(|other| u64::from(other.weight)).sum::<u64>();
        if weight > 1 || misses > 0 {
            let entry = &mut entries[pair as usize];
            *entry = [entry[0] + u64::from(weight) + misses, entry[1] + misses];
        }
        for other in others {
            let both = [pair.min(other.pair), pair.max(other.pair)].map(|pair| pair as usize);
            *turns.entry(both).or_default() += other.weight;
        }
    }
    let likelihood = Likelihood::with_further(FURTHER_OUTPUT, entries.clone(), steps.outputs);
    let mut random = vec![false; steps.pairs.len()];
    for ([a, b], count) in turns {
        if likelihood.of_misses(count, (entries[a][0] + entries[b][0]) as u32).1 {
            (random[a], random[b]) = (true, true);
        }
    }
    random
}
