//! Shares out the work between a search for each fold and one for the whole sample.
//!
//! The folds' tables seed the search of the whole sample, and never the other way round: all that a
//! fold's search learns of the others is how long to go on. The work comes in stages, and the later
//! ones run only where tables have a chance against the other learners.

use rayon::prelude::*;

use super::Tables;
use super::background::Background;
use super::problem::{Example, Problem};
use super::search::{Rounds, Search};
use super::vote::Vote;
use crate::metrics::Folds;
use crate::model::Members;
use crate::{Context, Label, Result, Sample};

/// The most members, unless the options say otherwise. More seldom have any weight.
const MEMBERS: usize = 8;

/// The most tables that vote in a fold. Each costs a pass over the sample.
const FOLD_MEMBERS: usize = 4;

/// A part of the work.
struct Stage {
    /// The share of the labels that must be explained for it to run, if the traces look random.
    if_random: f64,
    /// The same otherwise. Tables explain up to two thirds of what merging explains in full.
    otherwise: f64,
    each_fold: Rounds,
    whole: Rounds,
}

const STAGES: [Stage; 3] = [
    // Finds a simple pattern, and is all that a hopeless sample costs.
    Stage {
        if_random: 0.0,
        otherwise: 0.0,
        each_fold: Rounds { patience: 1, most: 2 },
        whole: Rounds { patience: 2, most: 3 },
    },
    // Finds patterns whose parts say nothing by themselves.
    Stage {
        if_random: 0.0,
        otherwise: 0.8,
        each_fold: Rounds { patience: 1, most: 3 },
        whole: Rounds { patience: 5, most: 12 },
    },
    // Finds products of many patterns, and lets the folds catch up.
    Stage {
        if_random: 0.4,
        otherwise: 0.85,
        each_fold: Rounds { patience: 3, most: 8 },
        whole: Rounds { patience: 10, most: 24 },
    },
];

/// The background only chooses among tables that explain at least this share of the labels.
const NEARLY_EXPLAINED: f64 = 0.7;

/// The search with the background. Long patterns grow by a symbol or two in a round.
const WITH_BACKGROUND: Rounds = Rounds { patience: 5, most: 16 };

/// With a larger share of their symbols in common prefixes, traces give merging enough to go on.
const SHARED_PREFIXES: f64 = 0.3;

/// The tables of a sample, and those of its folds.
pub(super) struct Grown {
    /// Distinct complete automata that have counted the whole sample, best first.
    pub(super) members: Members,
    /// The label for states in which no training trace ends, if the data suggest one: that of most
    /// random traces.
    pub(super) usual_label: Option<Label>,
    /// For each fold, the vote of tables whose search never saw it.
    pub(super) by_fold: Vec<Vote>,
}

impl Tables {
    /// Grows tables on `sample`, which must have a label, and on all but each of its `folds`.
    pub(super) fn grow(
        &self,
        sample: &Sample,
        folds: &Folds,
        context: &Context<'_>,
    ) -> Result<Grown> {
        let (symbols, labels) = (sample.alphabet().len(), sample.labels().len());
        let all = || examples(sample, 0..sample.len());
        let outside = |fold| examples(sample, folds.train(fold));
        let search =
            |examples, place| Search::new(examples, symbols, self.seed, place, self.effort);
        context.install(|| {
            let mut whole = search(all(), 0);
            let of_fold = |fold| search(outside(fold), fold as u64 + 1);
            let mut searches: Vec<_> = (0..folds.count()).into_par_iter().map(of_fold).collect();
            run_stages(&mut whole, &mut searches, context)?;

            let vote = Vote::new(&whole, &all(), labels, self.members.unwrap_or(MEMBERS).max(1));
            let of_fold = |(fold, search)| Vote::new(search, &outside(fold), labels, FOLD_MEMBERS);
            let by_fold = searches.par_iter().enumerate().map(of_fold).collect();
            Ok(Grown { members: vote.members(sample)?, usual_label: whole.usual_label(), by_fold })
        })
    }
}

/// The labelled traces at `indices`.
fn examples(sample: &Sample, indices: impl Iterator<Item = usize>) -> Vec<Example<'_>> {
    let traces = indices.map(|index| sample.trace(index));
    traces
        .filter_map(|trace| Some(Example { symbols: trace.symbols, label: trace.label? }))
        .collect()
}

fn run_stages<'a>(
    whole: &mut Search<'a>,
    folds: &mut [Search<'a>],
    context: &Context<'_>,
) -> Result<()> {
    let done = |stages: usize| stages as f64 / (STAGES.len() + 1) as f64;
    let is_random = looks_random(&whole.problem);
    for (number, stage) in STAGES.iter().enumerate() {
        if whole.explained() < if is_random { stage.if_random } else { stage.otherwise } {
            break;
        }
        folds
            .par_iter_mut()
            .try_for_each(|fold| fold.advance(stage.each_fold, context, done(number)))?;
        folds.iter().for_each(|fold| whole.adopt(fold));
        whole.advance(stage.whole, context, done(number))?;
    }
    if whole.explained() >= NEARLY_EXPLAINED && whole.use_background() {
        whole.advance(WITH_BACKGROUND, context, done(STAGES.len()))?;
    }
    Ok(())
}

/// Whether the traces have independent symbols and few common prefixes. Then neither merging nor a
/// model of each label's traces has much to go on.
fn looks_random(problem: &Problem<'_>) -> bool {
    Background::fit(&problem.batch).is_some() && problem.shared_prefixes() < SHARED_PREFIXES
}
