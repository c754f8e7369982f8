//! Lets a table remember one more fact.
//!
//! Some outputs depend on what happened long ago, such as a message that a broker retains. To
//! carry that, every state in between needs a copy, and no single copy pays. So the whole table is
//! doubled, with a flag that starts clear, and a greedy search finds the entries that flip it.

use rand::Rng as _;
use rand::seq::SliceRandom;

use super::likelihood::Likelihood;
use super::table::{START, Table};
use crate::seed::Rng;

/// What a flip must gain in nats: about its cost under the prior.
const FLIP: f64 = 2.0;

/// Each gain is lowered by up to this share at random, so that attempts differ.
const JITTER: f64 = 0.5;

/// The targets of `table` with a flag added, if a flag helps. `work` bounds the search.
pub(super) fn with_flag(
    table: &Table<'_>,
    likelihood: Likelihood,
    work: u64,
    rng: &mut Rng,
) -> Option<Vec<u32>> {
    let (half, states) = (table.targets.len(), table.visits.len() as u32);
    let flagged = table.targets.iter().map(|target| target + states);
    let targets = table.targets.iter().copied().chain(flagged).collect();
    let mut doubled = Table::new(table.steps, targets, likelihood.mixing());

    // An entry flips alone, or with all that have its input and output.
    let used = (START + 1..half).filter(|&entry| table.tallies[entry].onward > 0);
    let mut used: Vec<usize> = used.collect();
    used.sort_by_key(|&entry| table.tallies[entry].pair);
    let groups = used.chunk_by(|&a, &b| table.tallies[a].pair == table.tallies[b].pair);
    let groups = groups.filter(|group| group.len() > 1).chain(used.chunks(1));
    let mut flips: Vec<_> = groups.flat_map(|group| [(group, 0), (group, half)]).collect();
    let flip = |table: &mut Table<'_>, (group, side): (&[usize], usize)| {
        let flipped = (table.targets[group[0] + side] < states) as u32 * states;
        for entry in group.iter().map(|entry| entry + side) {
            table.set(entry, table.targets[entry] % states + flipped);
        }
        table.cost()
    };

    let (mut cost, mut helps) = (doubled.cost(), false);
    while doubled.work < work {
        flips.shuffle(rng);
        let mut best = (cost - FLIP, None);
        for &candidate in &flips {
            if doubled.work > work {
                break;
            }
            let tried = flip(&mut doubled, candidate);
            doubled.undo();
            let tried = cost + (tried - cost) * (1.0 - JITTER * rng.random::<f64>());
            best = if tried < best.0 { (tried, Some(candidate)) } else { best };
        }
        let Some(best) = best.1 else { break };
        (cost, helps) = (flip(&mut doubled, best), true);
        doubled.keep();
    }
    helps.then_some(doubled.targets)
}
