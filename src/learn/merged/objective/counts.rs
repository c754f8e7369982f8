//! The counts of the walks at each node of a prefix tree, with short traces censored.
//!
//! Among several labels a trace stands once, however many walks would end with it. And short
//! traces are often missing, since the commonest ones were held out or filtered. Taken at face
//! value, a busy node near the root would then seem sure to reject, and never join its own state.

use libm::log;

use crate::learn::merged::examples::Hypothesis;
use crate::learn::merged::machine::Visits;
use crate::learn::merged::tuning;
use crate::merge::table::Table;
use crate::merge::tree::PrefixTree;

pub(crate) struct Counts {
    pub(crate) visits: Vec<Visits>,
    /// How many walks leave each node by each symbol.
    pub(crate) uses: Table,
    /// The term of the evidence that censoring leaves out. No merge changes it.
    pub(crate) ln_censoring: f64,
}

impl Counts {
    /// `votes` has an entry for each trace of `tree`.
    pub(crate) fn new(
        tree: &PrefixTree,
        votes: impl Iterator<Item = u32>,
        hypothesis: Hypothesis,
    ) -> Self {
        let mut visits = vec![Visits::default(); tree.len()];
        for (&(node, label), votes) in tree.ends.iter().zip(votes) {
            let end = match hypothesis.rejected() == Some(label) {
                true => Visits { rejected: votes, ..Visits::default() },
                false => {
                    Visits { total: 1, ends: 1, votes, label, support: votes, ..Visits::default() }
                }
            };
            visits[node.index()] = visits[node.index()].joined(end, 0);
        }
        let mut uses = Table::new(tree.len(), tree.symbols);
        for node in tree.descendants().rev() {
            let (parent, total) = (tree.parents[node.index()], visits[node.index()].total);
            if total > 0 {
                uses.insert(parent, tree.entries[node.index()], total);
                uses.forget();
                visits[parent.index()].total += total;
                visits[parent.index()].distinct += 1;
            }
        }
        uses.settle();
        let ln_censoring =
            if hypothesis.rejected().is_some() { censor(tree, &mut visits) } else { 0.0 };
        Self { visits, uses, ln_censoring }
    }

    /// The share of visits that are ends, among those that are not censored.
    pub(crate) fn hazard(&self) -> f64 {
        let sum =
            |count: fn(&Visits) -> u32| self.visits.iter().map(|node| f64::from(count(node))).sum();
        rate([sum(|node| node.ends), sum(|node| node.total - node.censored)])
    }
}

/// The posterior mean under Jeffreys's prior.
fn rate([ends, visits]: [f64; 2]) -> f64 {
    (ends + 0.5) / (visits + 1.0)
}

/// Censors visits of shallow nodes, so that the others end as often as deep ones do.
///
/// An end at such a node is less likely than its state makes it. Gives the log of that factor, over
/// all ends.
fn censor(tree: &PrefixTree, nodes: &mut [Visits]) -> f64 {
    let depths = tree.depths.iter().map(|&depth| depth as usize);
    let mut levels = vec![[0.0; 2]; depths.clone().max().map_or(0, |deepest| deepest + 1)];
    for (node, depth) in nodes.iter().zip(depths.clone()) {
        levels[depth][0] += f64::from(node.ends);
        levels[depth][1] += f64::from(node.total);
    }
    let shallow = levels.partition_point(|level| level[1] > tuning::SHALLOW_SHARE * levels[0][1]);
    let deep = rate([0, 1].map(|count| levels[shallow..].iter().map(|level| level[count]).sum()));

    let (mut left_out, mut remainder) = (0.0, 0.5);
    for (node, depth) in nodes.iter_mut().zip(depths).filter(|&(_, depth)| depth < shallow) {
        let ([ends, visits], passing) = (levels[depth], node.total - node.ends);
        let share = ((ends + 1.0) / (visits * deep + 1.0)).min(1.0);
        let share = share.min(tuning::MAX_SHALLOW_EVIDENCE / deep / f64::from(passing.max(1)));
        left_out += f64::from(node.ends) * log(share);
        // Counts are whole, so what rounding takes from one node goes to the next.
        remainder += share * f64::from(passing);
        let counted = (remainder as u32).min(passing);
        (node.censored, remainder) = (passing - counted, remainder - f64::from(counted));
    }
    left_out
}
