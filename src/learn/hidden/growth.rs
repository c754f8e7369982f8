//! Doubles the states of hidden Markov models while held-out traces gain.
//!
//! A trace cannot be taken out of such a model once it has shaped the states. So the corpus is dealt to
//! two folds, and each has a model that learns without it and gives its traces their held-out
//! probabilities. The first model alone chooses the size. Both then go on with all traces, and predict
//! together.

use crate::model::detector::shares::{Step, loss, per_step};
use crate::model::detector::{Corpus, Draft, Word};
use crate::model::hidden::em::{Em, Schedule, Traces};
use crate::model::hidden::kernel::HiddenKernel;
use crate::model::hidden::{BLOCK, Counts, Hidden};
use crate::{Context, Result, math, parallel, seed};

/// With three or four, the model is about 0.005 nats a step better, and takes twice as long.
const FOLDS: u32 = 2;

/// A size is judged on about this many steps, which tell gains of a thousandth of a nat.
const CHECKED_STEPS: usize = 20_000;

/// The first try learns from one step for this much work of the search for merged machines, and so takes
/// about a tenth of its time. It learns from at least `SHORTEST_TRY`.
const WORK_PER_TRIED_STEP: u64 = 50;
const SHORTEST_TRY: usize = 20_000;

/// Its memory is shorter than that of a full stage, so that it moves in time. It ends at this share of its steps.
const TRY_MEMORY: f32 = 1500.0;
const TRY_LAST_MEMORY: f32 = 0.2;

/// A model is worth growing if it already adds this many nats to a step.
const PROMISING_GAIN: f64 = 0.005;

/// It is also worth growing if it lags behind the other kinds by less than this multiple of what the Markov
/// chain has gained, since that gain shows how much the merged machines miss.
const LAG_PER_MISSED: f64 = 10.0;

/// Doubling ends once it lowers the loss by less than this share. The next would hardly ever gain.
const WORTH_DOUBLING: f64 = 0.005;

/// There are at least this many different steps for each state.
const STEPS_PER_STATE: usize = 40;

/// Models that add fewer nats than this to a step are not worth their size and time.
const WORTH_KEEPING: f64 = 0.002;

/// Their one share seldom gains this many nats in all by chance.
const CHANCE_GAIN: f64 = 4.0;

/// A stage of EM learns from this range of steps, but makes at most `MOST_PASSES` over the data. With
/// fewer steps the states have not settled when they are judged.
const STAGE_STEPS: [usize; 2] = [600_000, 2_000_000];
const MOST_PASSES: usize = 30;

/// Within that range, the passes at each size and at the end.
const PASSES: usize = 4;
const LAST_PASSES: usize = 2;

/// The [memories](Schedule::memories) at each size. A short one lets new states find their parts.
const MEMORIES: [f32; 2] = [2500.0, 80_000.0];

/// Those at the end, which only make the counts precise.
const LAST_MEMORIES: [f32; 2] = [10_000.0, 1e6];

/// A factor that puts a probability safely below itself, however it was rounded.
const BELOW_ROUNDING: f32 = 0.9999;

#[derive(Clone, Copy)]
pub(crate) struct Plan<'a> {
    pub(crate) seed: u64,
    pub(crate) effort: f64,
    pub(crate) context: &'a Context<'a>,
}

/// The kinds that hidden states have to add to.
#[derive(Clone, Copy)]
pub(crate) struct Rivals<'a> {
    pub(crate) draft: &'a Draft<'a>,
    /// The work of the search for merged machines.
    pub(crate) work: u64,
}

pub(crate) struct Found {
    pub(crate) models: Vec<Hidden>,
    /// The probability of each step of the corpus, by a model that had not seen it.
    pub(crate) held_out: Vec<f32>,
}

/// The models of `corpus`, unless they add nothing to the `rivals` or the alphabet is too large.
pub(crate) fn learn<'a>(
    corpus: &'a Corpus,
    rivals: Option<Rivals<'a>>,
    plan: Plan<'a>,
) -> Result<Option<Found>> {
    let is_small = rivals.is_some() && corpus.outcomes.len() < BLOCK * STEPS_PER_STATE;
    if is_small || !Counts::is_allowed(BLOCK, corpus.outcome_count()) {
        return Ok(None);
    }
    let (mut first, judge) =
        (Fold::new(corpus, 0, plan), Judge::new(corpus, rivals.map(|it| it.draft)));
    if let Some(rivals) = rivals {
        let steps = ((rivals.work / WORK_PER_TRIED_STEP) as usize).max(SHORTEST_TRY);
        let steps = steps.min(first.stage(first.traces.steps(), PASSES));
        first.run(Schedule { steps, memories: [TRY_MEMORY, TRY_LAST_MEMORY * steps as f32] })?;
        if !judge.verdict(&first.em).is_promising {
            return Ok(None);
        }
    }
    first.settle()?;
    let mut best = judge.verdict(&first.em);
    while best.is_promising && first.may_double()? {
        let mut larger = first.clone();
        larger.double()?;
        let verdict = judge.verdict(&larger.em);
        let gain = best.loss - verdict.loss;
        if gain > WORTH_KEEPING {
            (first, best) = (larger, verdict);
        }
        if !(gain > WORTH_KEEPING && gain > WORTH_DOUBLING * best.loss) {
            break;
        }
    }
    if best.gain < WORTH_KEEPING {
        return Ok(None);
    }
    finish(first)
}

/// Grows the other folds to the size of the `first`, and lets all learn from the whole corpus.
fn finish(first: Fold<'_>) -> Result<Option<Found>> {
    let (corpus, plan, states) = (first.corpus, first.plan, first.em.states());
    let all = traces(corpus, |word| corpus.copies[word.group as usize]);
    let others = (1..FOLDS).map(|number| Fold::new(corpus, number, plan));
    let finished = parallel::try_map([first].into_iter().chain(others), |mut fold| {
        if fold.number > 0 {
            fold.settle()?;
        }
        while fold.em.states() < states && fold.may_double()? {
            fold.double()?;
        }
        let words = Vec::from_iter(corpus.words.iter().filter(|it| fold_of(it) == fold.number));
        let unseen = fold.em.model(1.0).map(|model| {
            let of_word =
                |at: usize| (words[at], Vec::from_iter(chances(&model, corpus, words[at])));
            parallel::map_range(words.len(), of_word)
        });
        let steps = fold.stage(all.steps(), LAST_PASSES);
        fold.traces = all.clone();
        fold.run(Schedule { steps, memories: LAST_MEMORIES })?;
        // With higher counts, a step that was never seen would be more surprising than in the held-out scores.
        Ok(unseen.zip(fold.em.model(1.0 - 1.0 / FOLDS as f32)))
    })?;
    let mut found = Found { models: Vec::new(), held_out: vec![0.0; corpus.outcomes.len()] };
    for fold in finished {
        let Some((words, model)) = fold else { return Ok(None) };
        for (word, chances) in words {
            found.held_out[word.steps.clone()].copy_from_slice(&chances);
        }
        found.models.push(model);
    }
    found.allow_for_copies(corpus);
    Ok(Some(found))
}

impl Found {
    /// Lowers the held-out probabilities of a repeated trace to those of the finished models. A new copy would
    /// otherwise score a hair above all the held-out ones, and be flagged however common it is.
    fn allow_for_copies(&mut self, corpus: &Corpus) {
        for word in corpus.words.iter().filter(|word| corpus.copies[word.group as usize] > 1) {
            let mut all = Vec::from_iter(self.models.iter().map(|it| chances(it, corpus, word)));
            for held_out in &mut self.held_out[word.steps.clone()] {
                let sum: f32 = all.iter_mut().filter_map(Iterator::next).sum();
                *held_out = held_out.min(BELOW_ROUNDING * sum / self.models.len() as f32);
            }
        }
    }
}

/// Judges the model of the first fold, on words of that fold.
struct Judge<'a> {
    corpus: &'a Corpus,
    words: Vec<&'a Word>,
    steps: Vec<Step>,
    rivals: Option<&'a Draft<'a>>,
}

struct Verdict {
    /// The mean surprise of a step, by the model alone.
    loss: f64,
    /// The nats that it adds to a step of the rivals, beyond chance.
    gain: f64,
    is_promising: bool,
}

impl<'a> Judge<'a> {
    fn new(corpus: &'a Corpus, rivals: Option<&'a Draft<'a>>) -> Self {
        let alone = |word: &'a Word| {
            (word, vec![Step::new(0.0, corpus.whole_weight(word.group)); word.steps.len()])
        };
        let mut own: Vec<_> = match rivals {
            Some(draft) => draft.trials().collect(),
            None => corpus.words.iter().map(alone).collect(),
        };
        own.retain(|(word, steps)| fold_of(word) == 0 && steps.len() <= corpus.heaviest);
        let size: usize = own.iter().map(|(_, steps)| steps.len()).sum();
        let (words, steps): (_, Vec<_>) =
            seed::thinned(own.into_iter(), size.div_ceil(CHECKED_STEPS)).unzip();
        Self { corpus, words, steps: steps.concat(), rivals }
    }

    fn verdict(&self, em: &Em) -> Verdict {
        let Some(model) = em.model(1.0) else {
            return Verdict { loss: f64::INFINITY, gain: 0.0, is_promising: false };
        };
        let hidden = self.words.iter().flat_map(|word| chances(&model, self.corpus, word));
        let with = |(&step, hidden)| Step { hidden, ..step };
        let steps = Vec::from_iter(self.steps.iter().zip(hidden).map(with));
        let loss = loss(&steps, |step| step.hidden.into());
        let Some(Draft { shares, gain_of_chain: missed, .. }) = self.rivals else {
            return Verdict { loss, gain: f64::INFINITY, is_promising: true };
        };
        let (gain, lag) = (
            shares.gain_of_hidden(&steps) - per_step(CHANCE_GAIN, &steps),
            loss - shares.loss(&steps),
        );
        Verdict {
            loss,
            gain,
            is_promising: gain >= PROMISING_GAIN || lag < LAG_PER_MISSED * missed,
        }
    }
}

/// A model that learns without one fold of the corpus. The copies of a group are dealt to the folds in
/// turn, and the first fold that gets one holds the group out.
#[derive(Clone)]
struct Fold<'a> {
    corpus: &'a Corpus,
    number: u32,
    traces: Traces<'a>,
    em: Em,
    plan: Plan<'a>,
}

impl<'a> Fold<'a> {
    fn new(corpus: &'a Corpus, number: u32, plan: Plan<'a>) -> Self {
        let traces = traces(corpus, |word| {
            let copies = corpus.copies[word.group as usize];
            let before = (number + FOLDS - fold_of(word)) % FOLDS;
            copies - copies.saturating_sub(before).div_ceil(FOLDS)
        });
        let em = Em::new(&traces, BLOCK, HiddenKernel::fastest(), [plan.seed, number.into()]);
        Self { corpus, number, traces, em, plan }
    }

    /// The steps of a stage that would like to make these `passes` over this `size` of data.
    fn stage(&self, size: usize, passes: usize) -> usize {
        let most = MOST_PASSES * size.min(self.corpus.outcomes.len());
        let steps = (passes * size).clamp(STAGE_STEPS[0], STAGE_STEPS[1]).min(most);
        (steps as f64 * self.plan.effort) as usize
    }

    fn run(&mut self, schedule: Schedule) -> Result<()> {
        self.em.run(&self.traces, schedule, &|| self.plan.context.go_on(0.0))
    }

    /// Fits the model at its present size.
    fn settle(&mut self) -> Result<()> {
        self.run(Schedule { steps: self.stage(self.traces.steps(), PASSES), memories: MEMORIES })
    }

    fn may_double(&self) -> Result<bool> {
        let (states, corpus) = (2 * self.em.states(), self.corpus);
        let is_allowed = Counts::is_allowed(states, corpus.outcome_count())
            && states * STEPS_PER_STATE
                <= corpus.outcomes.len().min(FOLDS as usize * self.traces.steps());
        Ok(is_allowed && self.plan.context.go_on(0.0)?)
    }

    fn double(&mut self) -> Result<()> {
        self.em.split();
        self.settle()
    }
}

/// The fold that holds `word` out. Unlike [`Folds`](crate::metrics::Folds), this deals distinct groups, not traces.
fn fold_of(word: &Word) -> u32 {
    (math::split_mix(0, word.group) % u64::from(FOLDS)) as u32
}

/// Each word of `corpus`, as many `times` as asked. A giant one is cut short.
fn traces(corpus: &Corpus, times: impl Fn(&Word) -> u32) -> Traces<'_> {
    let copies = |word: &Word| {
        let outcomes = &corpus.outcomes[word.steps.clone()];
        std::iter::repeat_n(&outcomes[..outcomes.len().min(corpus.heaviest)], times(word) as usize)
    };
    Traces::new(corpus.words.iter().flat_map(copies), corpus.outcome_count())
}

/// The probability of each step of `word`.
fn chances<'a>(
    model: &'a Hidden,
    corpus: &'a Corpus,
    word: &Word,
) -> impl Iterator<Item = f32> + use<'a> {
    let mut belief = model.start();
    let outcomes = corpus.outcomes[word.steps.clone()].iter();
    outcomes.map(move |&outcome| model.advance(&mut belief, outcome as usize) as f32)
}
