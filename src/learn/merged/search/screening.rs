//! A first look at the hypotheses, on a small part of the sample.

use std::cmp::Reverse;

use rustc_hash::FxHashSet;

use super::chain::Chain;
use super::competition::drop_laggards;
use super::job::Job;
use super::population::{Population, Stage, Standard};
use crate::learn::merged::examples::{self, Example, Hypothesis};
use crate::learn::merged::tuning;
use crate::learn::{Finding, blend};
use crate::{Label, Result, parallel};

/// A hypothesis that passed the screening.
pub(super) struct Finalist {
    pub(super) hypothesis: Hypothesis,
    pub(super) beats_null: bool,
    /// The most that its machine is likely to explain of the labels that it has not seen, where 0 is
    /// chance and 1 is all.
    reach: f64,
    /// Its chains, if they are worth keeping.
    pub(super) chains: Option<Vec<Chain>>,
}

/// The hypotheses that a first look at the data leaves.
pub(crate) struct Screening<'a> {
    /// The traces to explain, in random order.
    pub(crate) examples: Vec<Example<'a>>,
    /// The likeliest first.
    pub(super) hypotheses: Vec<Hypothesis>,
    /// Those of them that are left, the leader first.
    pub(super) finalists: Vec<Finalist>,
    pub(super) work: u64,
    /// From 0 to 1, how far merges can be judged by the labels alone: see [`examples::overlap`].
    pub(crate) overlap: f64,
}

impl<'a> Screening<'a> {
    /// See [`Sample::is_nested`](crate::Sample::is_nested).
    pub(crate) fn new(job: &Job<'_>, examples: Vec<Example<'a>>, is_nested: bool) -> Result<Self> {
        // Prefixes of each other are not independent walks, but they give a label at every step.
        let hypotheses = if is_nested { vec![Hypothesis::LabelsOnly] } else { hypotheses(job) };
        let part = examples::first(&examples, tuning::SEARCH_SYMBOLS);
        let (finalists, work) = screen(job, part, &hypotheses)?;
        let pairs = examples::overlap(&examples) as f64;
        let overlap = if is_nested { 1.0 } else { (pairs / tuning::AMPLE_OVERLAP).min(1.0) };
        Ok(Self { examples, hypotheses, finalists, work, overlap })
    }

    /// Whether the traces have already proved to be walks through a machine.
    pub(crate) fn shows_walks(&self) -> bool {
        self.finalists[0].beats_null && self.finalists[0].hypothesis != Hypothesis::LabelsOnly
    }

    /// Whether that machine also tells most labels.
    pub(crate) fn shows_machine(&self) -> bool {
        self.shows_walks() && self.finalists[0].reach >= tuning::AMPLE_REACH
    }

    /// Whether a hypothesis of walks is left, or one that beats the null.
    pub(crate) fn is_promising(&self) -> bool {
        let promises = |one: &Finalist| one.beats_null || one.hypothesis != Hypothesis::LabelsOnly;
        self.finalists.iter().any(promises)
    }

    /// Whether a machine is likely to tell the labels apart, or to do better than another kind that
    /// has `explained` this share of them.
    pub(crate) fn has_a_chance(&self, explained: f64) -> bool {
        let reach = self.finalists.iter().map(|finalist| finalist.reach).fold(0.0, f64::max);
        match self.shows_walks() {
            true => reach >= tuning::LEAST_REACH,
            false => self.overlap == 1.0 || reach >= explained.max(tuning::LEAST_REACH),
        }
    }
}

/// The hypotheses that survive a generation on a small part of `examples`, the leader first, and
/// the work done.
fn screen(
    job: &Job<'_>,
    examples: &[Example<'_>],
    hypotheses: &[Hypothesis],
) -> Result<(Vec<Finalist>, u64)> {
    if let [hypothesis] = *hypotheses {
        return Ok((vec![Finalist { hypothesis, beats_null: false, reach: 1.0, chains: None }], 0));
    }
    let part = examples::for_screening(examples, job.sample.labels().len());
    let stage = Stage::new(job, &part, tuning::SCREENING_PACE);
    let attempt = |hypothesis| {
        let mut population = Population::new(job, &stage, hypothesis, None);
        population.advance(0.0).map(|work| (population, work))
    };
    let walks = hypotheses.iter().filter(|&&one| one != Hypothesis::LabelsOnly);
    let mut tried = parallel::try_map(walks.copied(), attempt)?;
    // Labels only lower the evidence of the words, so that hypothesis is often beaten untried.
    if let Standard::Null(null) = stage.standard
        && tried.iter().all(|(population, _)| population.score() < null.ln_words)
    {
        tried.push(attempt(Hypothesis::LabelsOnly)?);
    }
    let (mut populations, work): (Vec<_>, Vec<_>) = tried.into_iter().unzip();
    drop_laggards(&mut populations, part.len());
    let seen = FxHashSet::from_iter(part.iter().map(|example| example.word));
    let unseen = Vec::from_iter(examples.iter().filter(|it| !seen.contains(it.word)).copied());
    let finalists = populations.into_iter().map(|population| {
        let (hypothesis, beats_null) = (population.problem.hypothesis, population.beats_null());
        let reach = reach(job, &population, &unseen);
        let chains = (beats_null || part.len() == examples.len()).then_some(population.chains);
        Finalist { hypothesis, beats_null, reach, chains }
    });
    Ok((finalists.collect(), work.iter().sum()))
}

/// See [`Finalist::reach`]. It is 1 if too few examples are `unseen` to tell.
fn reach(job: &Job<'_>, population: &Population<'_>, unseen: &[Example<'_>]) -> f64 {
    let labels = job.sample.labels().len();
    let results = (0..).zip(unseen).map(|(group, it)| (group, it.label.0, population.is_right(it)));
    let Some(Finding::Expected { range: [_, high], .. }) = blend::expected(results, labels) else {
        return 1.0;
    };
    (high * labels as f64 - 1.0) / (labels as f64 - 1.0)
}

/// The hypotheses to compare: walks with each likely rejected label, and labels alone.
fn hypotheses(job: &Job<'_>) -> Vec<Hypothesis> {
    let counts = job.sample.label_counts();
    let mut labels: Vec<Label> = (0..counts.len()).map(Label::new).collect();
    labels.sort_by_key(|&label| (label != job.usual_rejecting, Reverse(counts[label.index()])));
    // Among many labels, the hypotheses differ in so few traces that one stands for all.
    if job.named_rejecting.is_some() || labels.len() > tuning::REJECTED_CANDIDATES {
        labels.truncate(1);
    }
    let walks = labels.into_iter().map(|label| Hypothesis::Walks(Some(label)));
    walks.chain([Hypothesis::LabelsOnly]).collect()
}
