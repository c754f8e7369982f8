//! The three ensembles of G. T. Kontos, "Ensemble Techniques for DFA Learning" (TU Delft, 2025).
//!
//! The *merge tree* has the prefix tree as its root, and a child for each refinement. A member is
//! a leaf: an automaton with no blue state left.

mod cursor;
mod plan;
#[cfg(test)]
mod tests;

use std::sync::atomic::{AtomicUsize, Ordering};

use self::cursor::Cursor;
use self::plan::Plan;
use super::rules::MergerJob;
use super::{Finding, Fit, Labelled, Learner, Rules, fit_with};
use crate::automaton::Automaton;
use crate::merge::MergeSpace;
use crate::merge::evidence::Evidence;
use crate::merge::merger::Merger;
use crate::model::Share;
use crate::parallel::{self, Spares};
use crate::settings::Heuristic;
use crate::shard::Shard;
use crate::{Context, Error, Result, Sample, limits};

/// Equal members, each a leaf of the merge tree.
#[derive(Clone, Debug)]
pub struct MergeTree {
    /// How the members are spread over the tree.
    pub dealing: Dealing,
    /// Which merges are valid.
    pub rules: Rules,
    /// How many members.
    pub members: usize,
    /// The seed of all random choices.
    pub seed: u64,
    /// Builds only this part of the members, for [`Model::combine`](crate::Model::combine).
    pub shard: Option<Shard>,
}

/// How members are spread over the merge tree.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dealing {
    /// `random_walk`: each draws its refinements uniformly.
    Independent,
    /// `bmte`: at each node they are dealt evenly over the children.
    Balanced,
    /// `bmte_pruned`: as `Balanced`, but without the refinements that finished members used.
    Pruned,
}

impl Learner for MergeTree {
    fn search(&self, sample: Labelled<'_>, context: &Context<'_>) -> Result<Fit> {
        self.rules.run(&sample, Job { options: self, sample: &sample, context })
    }

    fn takes_outputs(&self) -> bool {
        self.rules.heuristic == Heuristic::Mealy
    }
}

impl MergeTree {
    /// The size of the thesis's ensembles.
    pub const MEMBERS: usize = 100;

    /// As [`fit`](Learner::fit), but in your own state merger and on the calling thread. See
    /// [`learn_in`](crate::learn_in).
    pub fn fit_in(
        &self,
        space: &mut dyn MergeSpace,
        sample: &Sample,
        context: &Context<'_>,
    ) -> Result<Fit> {
        fit_with(sample, context, |sample| {
            let job = Job { options: self, sample: &sample, context };
            let mut cursor = Cursor::new(space);
            let fit = job.plan(&mut cursor).and_then(|work| {
                let automata = job.members(&work, &work.own, &mut cursor)?;
                job.fit(&work, automata)
            });
            let restored = cursor.go_to(&[]);
            fit.and_then(|fit| restored.map(|()| fit))
        })
    }
}

struct Job<'a> {
    options: &'a MergeTree,
    sample: &'a Sample,
    context: &'a Context<'a>,
}

/// The plan of the whole ensemble, and the members of it that this run builds.
struct Work {
    plan: Plan,
    own: Vec<usize>,
    finished: AtomicUsize,
}

impl MergerJob for Job<'_> {
    fn run<E: Evidence>(self, mut merger: Merger<'_, E>) -> Result<Fit> {
        let mut cursor = Cursor::new(&mut merger);
        let work = self.plan(&mut cursor)?;
        cursor.go_to(&[])?;
        // A task for each member keeps all threads busy to the end.
        let mergers = Spares::new();
        let build = |run: &[usize]| {
            let in_merger = |merger: &mut Merger<'_, E>| {
                let mut cursor = Cursor::new(merger);
                let automata = self.members(&work, run, &mut cursor);
                cursor.go_to(&[])?;
                automata
            };
            mergers.with(|| merger.clone(), in_merger)
        };
        let runs = self.context.install(|| parallel::try_map(work.own.chunks(1), build))?;
        self.fit(&work, runs.into_iter().flatten().collect())
    }
}

impl Job<'_> {
    fn plan<S: MergeSpace + ?Sized>(&self, cursor: &mut Cursor<'_, S>) -> Result<Work> {
        let MergeTree { dealing, members, seed, shard, .. } = *self.options;
        if !(1..=limits::MEMBERS).contains(&members) {
            return Err(Error::Setting(format!(
                "there must be from 1 to {} members",
                limits::MEMBERS
            )));
        }
        let plan = Plan::new(cursor, dealing, members, seed, self.context)?;
        if shard.is_some_and(|shard| shard.count() > plan.len()) {
            let members = plan.len();
            return Err(Error::Setting(format!(
                "there are more shards than the {members} members"
            )));
        }
        let own =
            (0..plan.len()).filter(|&member| shard.is_none_or(|shard| shard.contains(member)));
        Ok(Work { own: own.collect(), plan, finished: AtomicUsize::new(0) })
    }

    /// Finishes `members` until time is up. The first of the whole run is always finished.
    fn members<S: MergeSpace + ?Sized>(
        &self,
        work: &Work,
        members: &[usize],
        cursor: &mut Cursor<'_, S>,
    ) -> Result<Vec<Automaton>> {
        let mut automata = Vec::new();
        for &member in members {
            let done = work.finished.load(Ordering::Relaxed) as f64 / work.own.len() as f64;
            if !self.context.go_on(done)? && member > work.own[0] {
                break;
            }
            automata
                .push(work.plan.finish(cursor, member, self.context, done)?.count(self.sample)?);
            work.finished.fetch_add(1, Ordering::Relaxed);
        }
        Ok(automata)
    }

    fn fit(&self, work: &Work, automata: Vec<Automaton>) -> Result<Fit> {
        let (leaves, wanted) = (work.plan.len(), self.options.members);
        let mut model = self.options.rules.model(automata, self.sample)?;
        if let Some(shard) = self.options.shard {
            model = model.into_part(shard, Share::Members(leaves), self.sample);
        }
        let mut fit = Fit::new(model);
        if leaves < wanted && !self.context.cut_short() {
            fit.findings.push(Finding::FewLeaves { leaves, wanted });
        }
        Ok(fit)
    }
}
