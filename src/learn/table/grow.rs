//! Shares out the work between a search for each fold and one for the whole sample.
//!
//! The folds' tables seed the search of the whole sample, and never the other way round: all that a
//! fold's search learns of the others is how long to go on. The work comes in stages, and the later
//! ones run only where tables have a chance against the other learners.

use super::background::Background;
use super::codes::Example;
use super::search::{Rounds, Search};
use super::vote::Vote;
use crate::learn::blend::{Cases, HeldOut, Voters};
use crate::learn::{Fit, Kind, SearchOptions};
use crate::{Context, Model, Result, parallel};

/// The most members, unless the options say otherwise. More seldom have any weight.
const MEMBERS: usize = 8;

/// The most tables that vote in a fold. Each costs a pass over the sample.
const FOLD_MEMBERS: usize = 4;

/// A part of the work.
struct Stage {
    /// The share of the labels that must be explained for it to run, if the traces look random.
    if_random: f64,
    /// The share that is needed otherwise. On walks through a machine, tables explain up to two
    /// thirds.
    otherwise: f64,
    each_fold: Rounds,
    whole: Rounds,
}

const STAGES: [Stage; 3] = [
    // Finds a simple pattern, and is all that a hopeless sample costs.
    Stage {
        if_random: 0.0,
        otherwise: 0.0,
        each_fold: Rounds::of_fold(2, 4),
        whole: Rounds::of_whole(2, 3),
    },
    // Finds patterns whose parts say nothing by themselves.
    Stage {
        if_random: 0.0,
        otherwise: 0.8,
        each_fold: Rounds::of_fold(2, 6),
        whole: Rounds::of_whole(5, 12),
    },
    // Finds products of many patterns, and lets the folds catch up.
    Stage {
        if_random: 0.4,
        otherwise: 0.85,
        each_fold: Rounds::of_fold(6, 16),
        whole: Rounds::of_whole(10, 24),
    },
];

/// Takes the place of the first stage where another kind is likelier.
const BRIEF: Stage =
    Stage { each_fold: Rounds::of_fold(1, 1), whole: Rounds::of_whole(0, 0), ..STAGES[0] };

/// The background only chooses among tables that explain at least this share of the labels.
const NEARLY_EXPLAINED: f64 = 0.7;

/// The search with the background. Long patterns grow by a symbol or two in a round.
const WITH_BACKGROUND: Rounds = Rounds::of_whole(5, 16);

/// With a larger share of their symbols in common prefixes, traces give merging enough to go on.
const SHARED_PREFIXES: f64 = 0.3;

/// The searches for the tables of a sample, and for those of its folds.
pub(crate) struct Growth<'a> {
    options: &'a SearchOptions,
    cases: &'a Cases<'a>,
    whole: Search<'a>,
    folds: Vec<Search<'a>>,
    /// Whether the traces have independent symbols and few common prefixes. Then neither merging
    /// nor a model of each label's traces has much to go on.
    pub(crate) looks_random: bool,
}

impl<'a> Growth<'a> {
    pub(crate) fn new(options: &'a SearchOptions, cases: &'a Cases<'a>) -> Self {
        let (&SearchOptions { seed, effort, .. }, symbols) =
            (options, cases.sample.alphabet().len());
        let search = |fold: Option<usize>| {
            let place = fold.map_or(0, |fold| fold as u64 + 1);
            Search::new(outside(cases, fold).collect(), symbols, seed, place, effort)
        };
        let of_folds = || parallel::map(0..cases.folds.count(), |fold| search(Some(fold)));
        let (whole, folds) = parallel::join(|| search(None), of_folds);
        let looks_random = Background::fit(&whole.problem.batch).is_some()
            && whole.problem.shared_prefixes() < SHARED_PREFIXES;
        Self { options, cases, whole, folds, looks_random }
    }

    /// The tables of all traces, with the predictions of each fold by tables that never saw it. If
    /// another kind `is_likelier`, they get little work unless they soon explain most labels.
    pub(crate) fn voters(self, is_likelier: bool, context: &Context<'_>) -> Result<Voters> {
        let cases = self.cases;
        let (fit, held_out) = self.grow(is_likelier, context)?;
        Ok(Voters::new(Kind::Tables, cases, fit, &held_out))
    }

    pub(super) fn grow(
        mut self,
        is_brief: bool,
        context: &Context<'_>,
    ) -> Result<(Fit, Vec<HeldOut>)> {
        self.run_stages(is_brief, context)?;
        let Self { options, cases, whole, folds, .. } = &self;
        let (sample, labels) = (cases.sample, cases.labels());
        let members = || {
            let most = options.members.unwrap_or(MEMBERS).max(1);
            let vote = Vote::new(whole, outside(cases, None), labels, most);
            (vote.members(sample), Some(vote.standing()))
        };
        let held_out = |(fold, search)| {
            let vote = Vote::new(search, outside(cases, Some(fold)), labels, FOLD_MEMBERS);
            cases.in_fold(fold).map(|case| vote.predict(case.word)).collect()
        };
        let ((members, standing), by_fold) =
            parallel::join(members, || parallel::map(folds.iter().enumerate(), held_out));
        // States in which no training trace ends get the label of most random traces.
        let usual = whole.usual_label().map(|label| sample.labels().name(label.0));
        let mut model =
            Model::over(sample, members?, options.rejecting_label.as_deref().or(usual))?;
        model.voters.vote.soft = true;
        Ok((Fit { standing, ..Fit::new(model) }, cases.interleave(by_fold)))
    }

    fn run_stages(&mut self, is_brief: bool, context: &Context<'_>) -> Result<()> {
        let Self { whole, folds, looks_random, .. } = self;
        let done = |stages: usize| stages as f64 / (STAGES.len() + 1) as f64;
        for (number, stage) in STAGES.iter().enumerate() {
            let stage = if number == 0 && is_brief { &BRIEF } else { stage };
            if whole.explained() < if *looks_random { stage.if_random } else { stage.otherwise } {
                break;
            }
            let advance =
                |fold: &mut Search<'_>| fold.advance(stage.each_fold, context, done(number));
            parallel::try_map(folds.iter_mut(), advance)?;
            folds.iter().for_each(|fold| whole.adopt(fold));
            whole.advance(stage.whole, context, done(number))?;
        }
        if whole.explained() >= NEARLY_EXPLAINED && whole.use_background() {
            whole.advance(WITH_BACKGROUND, context, done(STAGES.len()))?;
        }
        Ok(())
    }
}

/// The traces of the sample that are not in `fold`.
fn outside<'a>(
    cases: &'a Cases<'a>,
    fold: Option<usize>,
) -> impl Iterator<Item = Example<'a>> + Clone {
    let traces = cases.sample.iter().zip(cases.folds.of_cases());
    traces
        .filter(move |(_, own)| fold.is_none() || **own != fold)
        .filter_map(|(trace, _)| Some(Example { symbols: trace.symbols, label: trace.label? }))
}
