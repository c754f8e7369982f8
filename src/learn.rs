//! Runs the strategy that the settings name, and turns its automata into a model.

use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;

use crate::automaton::{Automaton, Builder, Color};
use crate::ensemble::cursor::Cursor;
use crate::ensemble::forest;
use crate::ensemble::merge_tree::Plan;
use crate::merge::MergeSpace;
use crate::merge::evidence::{Evidence, Pairs};
use crate::merge::frequencies::Frequencies;
use crate::merge::greedy::greedy;
use crate::merge::merger::Merger;
use crate::merge::tree::PrefixTree;
use crate::model::{Appeal, Members};
use crate::observer::Watch;
use crate::settings::{Heuristic, Strategy};
use crate::{Error, Model, Observer, Result, Sample, Settings, particle, traces};

/// The size of the thesis's ensembles.
const THESIS_MEMBERS: usize = 100;

/// What [`learn`] returns.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Learned {
    /// The model.
    pub model: Model,
    /// Under `outputsinks`, the one automaton with all the states that learning left alone.
    pub with_sinks: Option<Automaton>,
    /// What was learned, in a sentence or two.
    pub summary: String,
    /// What the user should know, a sentence each.
    pub notes: Vec<String>,
}

/// Learns a model from `sample`. It depends on the sample and the settings, and never on the
/// number of threads, unless `timelimit` or `observer` cuts the work short.
pub fn learn(sample: &Sample, settings: &Settings, observer: &dyn Observer) -> Result<Learned> {
    Job::run(sample, settings, observer, |job| {
        let Some(heuristic) = settings.heuristic() else {
            let Job { sample, watch, .. } = job;
            if settings.learner.strategy != Strategy::Forest {
                return settings.with_threads(|| particle::members(sample, settings, watch));
            }
            let forest = settings.with_threads(|| forest::grow(sample, settings, watch))?;
            (job.doubt, job.appeal, job.findings) =
                (forest.doubt, forest.appeal, Some(forest.summary));
            job.notes.extend(forest.notes);
            return Ok(forest.members);
        };
        job.check_suits(heuristic)?;
        let tree = PrefixTree::new(job.sample);
        let members = match heuristic {
            Heuristic::EvidenceDriven => job.merge(&tree, Pairs::Agreeing),
            Heuristic::CountDriven => job.merge(&tree, Pairs::All),
            Heuristic::Alergia | Heuristic::Aic => {
                job.merge(&tree, Frequencies::new(&tree, heuristic, &settings.statistics))
            }
        }?;
        Ok(Members::equal(members, heuristic.is_probabilistic()))
    })
}

/// As [`learn`], but `random_walk`, `bmte` or `bmte_pruned` drives your own state merger, on the
/// calling thread. It must hold the prefix tree of `sample` and number symbols as `sample` does.
/// Among several labels, every trace must have one.
///
/// Every refinement is undone before this returns, after an error too. Set `base-heuristic` to
/// `alergia` if the model is to give probabilities of traces.
pub fn learn_in(
    space: &mut dyn MergeSpace,
    sample: &Sample,
    settings: &Settings,
    observer: &dyn Observer,
) -> Result<Learned> {
    let strategy = settings.learner.strategy;
    if !matches!(strategy, Strategy::RandomWalk | Strategy::Bmte | Strategy::BmtePruned) {
        return Err(Error::Setting(format!(
            "{strategy} cannot drive a host's merger; use random_walk, bmte or bmte_pruned"
        )));
    }
    Job::run(sample, settings, observer, |job| {
        let mut cursor = Cursor::new(space);
        let members = job.plan(&mut cursor).and_then(|plan| {
            let members = job.own.iter().map(|&member| job.member(&plan, &mut cursor, member));
            members.filter_map(Result::transpose).collect::<Result<Vec<_>>>()
        });
        let restored = cursor.go_to(&[]);
        let members = members.and_then(|members| restored.map(|()| members))?;
        Ok(Members::equal(members, settings.learner.base.is_probabilistic()))
    })
}

/// One run of a learner.
struct Job<'a> {
    /// The traces, each with a label.
    sample: &'a Sample,
    settings: &'a Settings,
    watch: Watch<'a>,
    finished_members: AtomicUsize,
    with_sinks: Option<Automaton>,
    doubt: f64,
    appeal: Option<Appeal>,
    /// The members of the whole ensemble, and those that this run is to build.
    planned: usize,
    own: Vec<usize>,
    /// The learner's own part of the summary.
    findings: Option<String>,
    notes: Vec<String>,
}

impl Job<'_> {
    fn run(
        given: &Sample,
        settings: &Settings,
        observer: &dyn Observer,
        learner: impl FnOnce(&mut Job<'_>) -> Result<Members>,
    ) -> Result<Learned> {
        settings.check()?;
        settings.check_shard()?;
        let watch = Watch::new(observer, settings.run.time_limit);
        let sample = &*given.fully_labelled()?;
        if sample.is_empty() {
            return Err(Error::Data(format!("{} has no traces to learn from", sample.name())));
        }
        // A misspelt label should not surface only after the work is done.
        let named = settings.learner.rejecting_label.as_deref();
        traces::rejecting_label(&mut sample.labels().clone(), named, &[])?;

        let finished_members = AtomicUsize::new(0);
        let mut job = Job {
            sample,
            settings,
            watch,
            finished_members,
            with_sinks: None,
            doubt: 0.0,
            appeal: None,
            planned: 0,
            own: Vec::new(),
            findings: None,
            notes: Vec::new(),
        };
        if sample.len() < given.len() {
            job.notes.push(format!(
                "{} traces without a label were left out",
                given.len() - sample.len()
            ));
        }
        job.watch.go_on(0.0)?;
        let members = learner(&mut job)?;
        if job.watch.cut_short() {
            job.notes.push("learning was stopped early; this is the best model so far".to_owned());
        }
        let mut model =
            Model::trained(members, sample, settings)?.with_reservations(job.doubt, job.appeal)?;
        if let Some(shard) = settings.run.shard {
            model = model.into_part(shard, job.planned, sample);
        }
        observer.progress(1.0);
        let (strategy, traces) = (settings.learner.strategy, sample.len());
        let summary = match (model.members().len(), model.representative().states().len()) {
            (1, states) => {
                format!("{strategy}: one automaton of {states} states, from {traces} traces")
            }
            (members, states) => format!(
                "{strategy}: {members} members from {traces} traces; the representative has {states} states"
            ),
        };
        let summary = [summary].into_iter().chain(job.findings).collect::<Vec<_>>().join("\n");
        Ok(Learned { model, summary, with_sinks: job.with_sinks, notes: job.notes })
    }

    fn check_suits(&mut self, heuristic: Heuristic) -> Result<()> {
        let Self { sample, settings, .. } = *self;
        if sample.has_splittable_attribute() {
            return Err(Error::Unsupported(format!(
                "{}: splitting states on an attribute is not available in mergeforest; remove the \
                 flag `s` from the header",
                sample.name()
            )));
        }
        if settings.merging.keep_labels_apart
            && sample.labels().len() > 1
            && let Some(found) = traces::contradictions(sample)
        {
            return Err(Error::Data(format!(
                "{} ({} such in all), and {} must agree with every label; use \
                 heuristic-name=forest, which weighs the evidence, or typeconsistent=0",
                found.example, found.count, settings.learner.strategy
            )));
        }
        if sample.labels().len() == 1 && !heuristic.is_probabilistic() {
            self.notes.push(format!(
                "all traces have one label, and {heuristic} keeps states apart only by their \
                 labels, so nothing stops it from merging all into one state; use \
                 heuristic-name=forest, alergia or aic"
            ));
        }
        Ok(())
    }

    /// One greedy automaton, or the members of a merge-tree ensemble on all threads.
    fn merge<E: Evidence>(&mut self, tree: &PrefixTree, evidence: E) -> Result<Vec<Automaton>> {
        let settings = self.settings;
        let mut merger = Merger::new(tree, evidence, &settings.merging);
        if settings.learner.strategy.greedy_heuristic().is_some() {
            let complete = greedy(&mut merger, settings.learner.seed, &self.watch)?;
            if settings.run.output_sinks && !settings.merging.keep_white {
                self.with_sinks = Some(self.automaton(merger.states_up_to(Color::White))?);
            }
            // The red states alone would forget the traces that learning did not get to.
            let palest = if complete { merger.palest_kept() } else { Color::White };
            return Ok(vec![self.automaton(merger.states_up_to(palest))?]);
        }

        let mut cursor = Cursor::new(&mut merger);
        let plan = self.plan(&mut cursor)?;
        cursor.go_to(&[])?;
        let job = &*self;
        settings.with_threads(|| {
            // Neighbours share the start of their paths, so each run of them keeps one cursor.
            let runs =
                job.own.par_chunks(job.own.len().div_ceil(4 * rayon::current_num_threads()).max(1));
            let runs = runs.with_max_len(1).map(|run| {
                let mut merger = merger.clone();
                let mut cursor = Cursor::new(&mut merger);
                let members = run.iter().map(|&member| job.member(&plan, &mut cursor, member));
                members.filter_map(Result::transpose).collect::<Result<Vec<_>>>()
            });
            Ok(runs.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
        })
    }

    fn plan<S: MergeSpace + ?Sized>(&mut self, cursor: &mut Cursor<'_, S>) -> Result<Plan> {
        let learner = &self.settings.learner;
        let wanted = learner.members.unwrap_or(THESIS_MEMBERS);
        let plan = Plan::new(cursor, learner.strategy, wanted, learner.seed, &self.watch)?;
        if plan.len() < wanted && !self.watch.cut_short() {
            self.notes.push(format!(
                "the merge tree has only {} leaves, so there are that many members and not {wanted}",
                plan.len()
            ));
        }
        let shard = self.settings.run.shard;
        if shard.is_some_and(|shard| shard.count() > plan.len()) {
            return Err(Error::Setting(format!(
                "there are more shards than the {} members",
                plan.len()
            )));
        }
        self.own = (0..plan.len())
            .filter(|&member| shard.is_none_or(|shard| shard.contains(member)))
            .collect();
        self.planned = plan.len();
        Ok(plan)
    }

    /// A finished member, unless time is up. The first is always finished.
    fn member<S: MergeSpace + ?Sized>(
        &self,
        plan: &Plan,
        cursor: &mut Cursor<'_, S>,
        member: usize,
    ) -> Result<Option<Automaton>> {
        let done = self.finished_members.load(Ordering::Relaxed) as f64 / self.own.len() as f64;
        if !self.watch.go_on(done)? && member > self.own[0] {
            return Ok(None);
        }
        let automaton = self.automaton(plan.finish(cursor, member, &self.watch, done)?)?;
        self.finished_members.fetch_add(1, Ordering::Relaxed);
        Ok(Some(automaton))
    }

    fn automaton(&self, states: Builder) -> Result<Automaton> {
        let sample = self.sample;
        Ok(states.finish(sample.alphabet().len(), sample.labels().len())?.counted(sample))
    }
}
