//! How much it says about a state that walks pass it without ending.
//!
//! Among several labels a trace stands once, however many walks would end with it. And short
//! traces are often missing, since the commonest ones were held out or filtered. Taken at face
//! value, a busy node near the root would then seem sure to reject, and never join its own state.

use libm::log;

use super::walks::Visits;
use crate::merge::tree::PrefixTree;

/// The depths that at least this share of the walks reach are shallow.
const SHALLOW: f64 = 0.6;

/// The most nats that the walks through a shallow node say against ending there.
const MOST_TOLD: f64 = 0.4;

/// The share of visits that are ends, among those that are not spared.
pub(super) fn hazard(nodes: &[Visits]) -> f64 {
    let sum = |count: fn(&Visits) -> u32| nodes.iter().map(|node| f64::from(count(node))).sum();
    rate([sum(|node| node.ends), sum(|node| node.total - node.spared)])
}

fn rate([ends, visits]: [f64; 2]) -> f64 {
    (ends + 0.5) / (visits + 1.0)
}

/// Spares visits of shallow nodes, so that the others end as often as deep ones do.
///
/// An end at such a node is less likely than its state makes it. Gives the log of that factor, over
/// all ends.
pub(super) fn spare(tree: &PrefixTree, nodes: &mut [Visits]) -> f64 {
    let depths = tree.depths.iter().map(|&depth| depth as usize);
    let mut levels = vec![[0.0; 2]; depths.clone().max().map_or(0, |deepest| deepest + 1)];
    for (node, depth) in nodes.iter().zip(depths.clone()) {
        levels[depth][0] += f64::from(node.ends);
        levels[depth][1] += f64::from(node.total);
    }
    let shallow = levels.partition_point(|level| level[1] > SHALLOW * levels[0][1]);
    let deep = rate([0, 1].map(|count| levels[shallow..].iter().map(|level| level[count]).sum()));

    let (mut left_out, mut remainder) = (0.0, 0.5);
    for (node, depth) in nodes.iter_mut().zip(depths).filter(|&(_, depth)| depth < shallow) {
        let ([ends, visits], passing) = (levels[depth], node.total - node.ends);
        let share = ((ends + 1.0) / (visits * deep + 1.0)).min(1.0);
        let share = share.min(MOST_TOLD / deep / f64::from(passing.max(1)));
        left_out += f64::from(node.ends) * log(share);
        // Counts are whole, so what rounding takes from one node goes to the next.
        remainder += share * f64::from(passing);
        let counted = (remainder as u32).min(passing);
        (node.spared, remainder) = (passing - counted, remainder - f64::from(counted));
    }
    left_out
}
