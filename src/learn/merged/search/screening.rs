//! A first look at the hypotheses, on a small part of the sample.

use std::cmp::Reverse;

use super::chain::Chain;
use super::competition::drop_laggards;
use super::job::Job;
use super::population::{Population, Stage, Standard};
use crate::learn::merged::examples::{self, Example, Hypothesis};
use crate::learn::merged::tuning;
use crate::{Label, Result, parallel};

/// A hypothesis that passed the screening.
pub(super) struct Finalist {
    pub(super) hypothesis: Hypothesis,
    pub(super) beats_null: bool,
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
}

impl<'a> Screening<'a> {
    /// See [`Sample::is_nested`](crate::Sample::is_nested).
    pub(crate) fn new(job: &Job<'_>, examples: Vec<Example<'a>>, is_nested: bool) -> Result<Self> {
        // Prefixes of each other are not independent walks, but they give a label at every step.
        let hypotheses = if is_nested { vec![Hypothesis::LabelsOnly] } else { hypotheses(job) };
        let part = examples::first(&examples, tuning::SEARCH_SYMBOLS);
        let (finalists, work) = screen(job, part, &hypotheses)?;
        Ok(Self { examples, hypotheses, finalists, work })
    }

    /// Whether the traces have already proved to be walks through a machine.
    pub(crate) fn shows_walks(&self) -> bool {
        self.finalists[0].beats_null && self.finalists[0].hypothesis != Hypothesis::LabelsOnly
    }

    /// Whether a hypothesis of walks is left, or one that beats the null.
    pub(crate) fn is_promising(&self) -> bool {
        let promises = |one: &Finalist| one.beats_null || one.hypothesis != Hypothesis::LabelsOnly;
        self.finalists.iter().any(promises)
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
        return Ok((vec![Finalist { hypothesis, beats_null: false, chains: None }], 0));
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
    let finalists = populations.into_iter().map(|population| {
        let (hypothesis, beats_null) = (population.problem.hypothesis, population.beats_null());
        let chains = (beats_null || part.len() == examples.len()).then_some(population.chains);
        Finalist { hypothesis, beats_null, chains }
    });
    Ok((finalists.collect(), work.iter().sum()))
}

/// The hypotheses to compare: walks with each likely rejected label, and labels alone.
fn hypotheses(job: &Job<'_>) -> Vec<Hypothesis> {
    let counts = job.sample.label_counts();
    let mut labels: Vec<Label> = (0..counts.len()).map(Label::new).collect();
    labels.sort_by_key(|&label| (label != job.usual_rejecting, Reverse(counts[label.index()])));
    labels.truncate(if job.named_rejecting.is_some() { 1 } else { tuning::REJECTED_CANDIDATES });
    let walks = labels.into_iter().map(|label| Hypothesis::Walks(Some(label)));
    walks.chain([Hypothesis::LabelsOnly]).collect()
}
