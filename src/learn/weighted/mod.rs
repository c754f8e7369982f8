//! Weighted automata, for labels that are distributions over traces and not languages. No single
//! path decides such a label; many weak signs add up to it.

mod linear;

use rustc_hash::FxHashMap;

use super::blend::{self, Candidates, Cases, Experts, Scored};
use super::{Fit, Kind, Labelled, Learner};
use crate::model::classifier::blend::Expert;
use crate::model::classifier::chains::Chains;
use crate::model::classifier::linear::{Features, RUN_SYMBOLS};
use crate::model::ngrams::histories;
use crate::settings::ClassWeight;
use crate::{Context, Result, parallel};

/// The lengths of the runs that are tried in turn, for as long as held-out traces reward them.
const RUN_LENGTHS: [u8; 3] = [4, 6, 8];

/// A Markov chain for each label, and fitted weights on n-grams, pairs, positions and gapped runs,
/// blended. Its one member has a single state, and no say.
#[derive(Clone, Debug, Default)]
pub struct Weighted {
    /// The seed of all random choices.
    pub seed: u64,
    /// How much a rare label counts when one is predicted.
    pub class_weight: ClassWeight,
    /// See [`Model::over`](crate::Model::over).
    pub rejecting_label: Option<String>,
}

impl Learner for Weighted {
    fn search(&self, sample: Labelled<'_>, context: &Context<'_>) -> Result<Fit> {
        blend::check_suits(&sample, Kind::Weighted)?;
        context.install(|| {
            let cases = Cases::new(&sample, self.seed);
            let experts = Some(experts(&cases, self.seed, context)?);
            let candidates = Candidates { voters: Vec::new(), experts };
            blend::fit(&cases, candidates, self.class_weight, self.rejecting_label.as_deref())
        })
    }

    fn drops_repeated_exports(&self) -> bool {
        true
    }
}

/// The experts, each learned from all cases and scored on held-out folds.
pub(super) fn experts(cases: &Cases<'_>, seed: u64, context: &Context<'_>) -> Result<Experts> {
    const EXPERTS: [Option<Features>; 4] =
        [Some(Features::Pairs), Some(Features::Ngrams), Some(Features::Positions), None];
    let expert = |features: Option<Features>| {
        context.go_on(0.0)?;
        Ok(features.map_or_else(|| chains(cases), |features| linear::fit(cases, features, seed)))
    };
    let mut experts = Experts::new(cases, parallel::try_map(EXPERTS, expert)?);
    let has_runs = cases.sample.alphabet().len() <= RUN_SYMBOLS;
    for length in RUN_LENGTHS {
        let run = || linear::fit(cases, Features::Runs(length), seed);
        if !(has_runs && context.go_on(0.0)? && experts.add_if_it_pays(cases, run())) {
            break;
        }
    }
    Ok(experts)
}

fn chains(cases: &Cases<'_>) -> Scored {
    // For each label and step, its count in each fold.
    let folds = cases.folds.count();
    let mut counts = FxHashMap::<_, Vec<u32>>::default();
    for case in &cases.cases {
        for ([.., last], next) in histories(case.word.iter().copied()) {
            counts.entry((case.label, last, next)).or_insert_with(|| vec![0; folds])[case.fold] +=
                1;
        }
    }
    let mut counts: Vec<_> = counts.into_iter().collect();
    counts.sort_unstable();
    let without = |fold: Option<usize>| {
        let mut steps = vec![Vec::new(); cases.labels()];
        for ((label, last, next), counts) in &counts {
            let count = counts.iter().sum::<u32>() - fold.map_or(0, |fold| counts[fold]);
            steps[label.index()].push((*last, *next, count));
        }
        Chains::new(&steps)
    };
    let held_out = parallel::map(0..folds, |fold| {
        let chains = without(Some(fold));
        cases.in_fold(fold).map(|case| chains.scores(case.word)).collect()
    });
    Scored { held_out: cases.interleave(held_out).concat(), expert: Expert::Chains(without(None)) }
}
