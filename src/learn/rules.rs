//! What the learners share that merge by FlexFringe's rules.

use super::{Finding, Fit};
use crate::automaton::Automaton;
use crate::merge::evidence::{Evidence, Pairs, SharedLabels};
use crate::merge::frequencies::Frequencies;
use crate::merge::merger::Merger;
use crate::merge::outputs::Outputs;
use crate::merge::tree::PrefixTree;
use crate::model::{Detector, Ensemble, Members};
use crate::sample::Contradictions;
use crate::settings::{Heuristic, Merging, Statistics};
use crate::{Context, Error, Model, Result, Sample};

/// Which merges are valid, and how good each is.
#[derive(Clone, Debug)]
pub struct Rules {
    /// What scores a merge.
    pub heuristic: Heuristic,
    /// Which refinements are on offer.
    pub merging: Merging,
    /// The tests of the probabilistic heuristics.
    pub statistics: Statistics,
    /// See [`Model::over`].
    pub rejecting_label: Option<String>,
}

/// Work on a merger of any heuristic. It is a trait because a closure cannot be generic.
pub(super) trait MergerJob {
    fn run<E: Evidence>(
        &self,
        merger: Merger<'_, E>,
        sample: &Sample,
        context: &Context<'_>,
    ) -> Result<Fit>;
}

impl Rules {
    /// `heuristic` with FlexFringe's defaults.
    pub fn new(heuristic: Heuristic) -> Self {
        let (merging, statistics) = Default::default();
        Self { heuristic, merging, statistics, rejecting_label: None }
    }

    /// Runs `job` on a merger that holds the prefix tree of `sample`.
    pub(super) fn run(
        &self,
        job: &impl MergerJob,
        sample: &Sample,
        context: &Context<'_>,
    ) -> Result<Fit> {
        self.check_suits(sample)?;
        let (tree, rules) = (&PrefixTree::new(sample), &self.merging);
        let mut fit = match self.heuristic {
            Heuristic::EvidenceDriven if !rules.keep_labels_apart => {
                job.run(Merger::new(tree, SharedLabels::new(tree), rules), sample, context)
            }
            Heuristic::EvidenceDriven => {
                job.run(Merger::new(tree, Pairs::Agreeing, rules), sample, context)
            }
            Heuristic::CountDriven => {
                job.run(Merger::new(tree, Pairs::All, rules), sample, context)
            }
            Heuristic::Alergia | Heuristic::Aic | Heuristic::LikelihoodRatio => {
                let evidence = Frequencies::new(tree, self.heuristic, &self.statistics);
                job.run(Merger::new(tree, evidence, rules), sample, context)
            }
            Heuristic::Mealy => {
                super::require_outputs(sample)?;
                job.run(Merger::new(tree, Outputs::new(tree, sample), rules), sample, context)
            }
        }?;
        if self.heuristic == Heuristic::Mealy {
            let edges = fit.model.representative().all_edges();
            let contradicted = edges.iter().any(|edge| edge.misses > 0);
            fit.findings.extend(contradicted.then_some(Finding::ContradictoryOutputs));
        } else if sample.labels().len() == 1 && !self.heuristic.is_probabilistic() {
            fit.findings.push(Finding::NothingToKeepApart(self.heuristic));
        }
        Ok(fit)
    }

    /// The model in which `automata` have an equal say.
    pub(super) fn model(&self, automata: Vec<Automaton>, sample: &Sample) -> Result<Model> {
        let (members, rejecting) = (Members::equal(automata), self.rejecting_label.as_deref());
        match self.heuristic.is_probabilistic() {
            true => {
                Ok(Detector::of_members(Ensemble::over(sample, members, rejecting)?, sample).into())
            }
            false => Model::over(sample, members, rejecting),
        }
    }

    fn check_suits(&self, sample: &Sample) -> Result<()> {
        if sample.provenance.splittable {
            return Err(Error::Unsupported(format!(
                "{}: splitting states on an attribute is not available in mergeforest; `mergeforest learn` \
                 with forest learns guards on it, or else remove the flag `s` from the header",
                sample.name()
            )));
        }
        if self.merging.keep_labels_apart
            && sample.labels().len() > 1
            && let Some(found) = Contradictions::of(sample)
        {
            return Err(Error::Data(format!(
                "{found}, and this strategy must agree with every label; use \
                 heuristic-name=forest, which weighs the evidence, or typeconsistent=0"
            )));
        }
        Ok(())
    }
}
