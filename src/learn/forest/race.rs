//! Spends the budget on the stories that the data have not ruled out.
//!
//! Stories first compete on a small part of the sample. Those that are not far behind go on to a
//! large part, where the leader gets most of the work, and the winner is fitted to all of it.

use std::cmp::Reverse;

use rayon::prelude::*;

use super::Job;
use super::chain::Chain;
use super::problem::{Example, first};
use super::story::{Stage, Story};
use super::walks::Origin;
use crate::{Label, Result, seed};

/// The sizes of the small and the large part, in symbols.
const SMALL: usize = 12_000;
const LARGE: usize = 400_000;

/// The work, in pairs of states, after which the search ends at an `effort` of 1.
const BUDGET: f64 = 350e6;

/// The chains of a story that has no rival left.
const CHAINS: usize = 4;

/// While no machine is found, scouts go out every so many generations, with ever wider beams.
const SCOUTING: usize = 5;

/// Among many labels, only the commonest few are tried as the rejected one.
const CANDIDATES: usize = 4;

/// What the winning story found.
pub(super) struct Outcome {
    pub(super) origin: Origin,
    /// The best first.
    pub(super) finds: Vec<Chain>,
    pub(super) agreement: f64,
    pub(super) credible: bool,
    pub(super) error_rate: f64,
}

type Entry = (Origin, Option<Vec<Chain>>);

pub(super) fn run(job: &Job<'_>, examples: &[Example<'_>]) -> Result<Outcome> {
    let large = first(examples, LARGE);
    let entries = heats(job, large)?;
    let stage = Stage::new(job, large, 150.0);
    let winner = search(
        job,
        entries
            .into_par_iter()
            .map(|(origin, chains)| Story::new(job, &stage, origin, chains))
            .collect(),
    )?;
    if large.len() == examples.len() || job.context.cut_short() {
        return outcome(job, winner);
    }

    let stage = Stage::new(job, examples, 1.0);
    let chains = vec![winner.finds[0].clone(); 2];
    let mut whole = Story::new(job, &stage, winner.problem.origin, Some(chains));
    // A second generation is what sets aside the wrong labels among the new traces.
    for _ in 0..if winner.finds[0].mistakes > 0 { 2 } else { 1 } {
        whole.advance(1.0)?;
    }
    Ok(Outcome { agreement: winner.agreement, ..outcome(job, whole)? })
}

/// The best finds of `story`, and variants of the best one if `nrestimators` asks for more.
fn outcome(job: &Job<'_>, story: Story<'_>) -> Result<Outcome> {
    let (agreement, credible) = (story.agreement, story.is_credible());
    // Labels are doubted only if that clearly pays. While no machine has been found, its failures
    // are little reason to, so then it has to pay for each label.
    let (best, found) = (&story.finds[0], credible || agreement > 0.9);
    let bar = best.evidence - if found { 8.0 } else { 20.0 + 2.0 * f64::from(best.mistakes) };
    let doubts_labels = story.faithful.first().is_none_or(|find| find.evidence < bar);
    let mut finds = if doubts_labels { story.finds } else { story.faithful };
    let (problem, best) = (&story.problem, &finds[0]);
    let error_rate = if doubts_labels { problem.error_rate(best.mistakes) } else { 0.0 };

    let wanted = job.options.members.unwrap_or(0).saturating_sub(finds.len());
    let halves = [wanted / 2, wanted.div_ceil(2)]
        .into_par_iter()
        .enumerate()
        .filter(|&(_, count)| count > 0);
    let variants = halves.map(|(half, count)| {
        let rng = &mut seed::stream(job.options.seed, b"variants", [half as u64, 0]);
        best.variants(problem, count, rng, &|| job.context.go_on(1.0))
    });
    let variants = variants.collect::<Result<Vec<_>>>()?;
    finds.extend(variants.into_iter().flatten());
    finds.sort_by(|a, b| b.evidence.total_cmp(&a.evidence));
    Ok(Outcome { origin: problem.origin, finds, agreement, credible, error_rate })
}

/// The stories that survive a generation on the small part, with their chains.
fn heats(job: &Job<'_>, examples: &[Example<'_>]) -> Result<Vec<Entry>> {
    let labels = job.sample.labels();
    if labels.len() < 2 {
        return Ok(vec![(Origin::Walks(None), None)]);
    }
    let mut strays: Vec<Label> = (0..labels.len()).map(Label::new).collect();
    let counts = job.sample.label_counts();
    strays.sort_by_key(|&label| (label != job.usual_stray, Reverse(counts[label.index()])));
    strays.truncate(if job.options.rejecting_label.is_some() { 1 } else { CANDIDATES });
    let part = balanced_part(examples, labels.len());
    let stage = Stage::new(job, &part, 40.0);
    let heat = |origin| {
        let mut story = Story::new(job, &stage, origin, None);
        story.advance(0.0).map(|_| story)
    };
    let strays = strays.into_par_iter().with_max_len(1);
    let mut stories =
        strays.map(|label| heat(Origin::Walks(Some(label)))).collect::<Result<Vec<_>>>()?;
    // Labels only lower the evidence of unrelated words, so that story is often beaten untried.
    if stories.iter().all(|story| story.standing() < stage.words) {
        stories.push(heat(Origin::Unrelated)?);
    }
    drop_laggards(&mut stories, part.len());
    let whole = part.len() == examples.len();
    Ok(stories
        .into_iter()
        .map(|story| (story.problem.origin, (whole || story.is_credible()).then_some(story.chains)))
        .collect())
}

/// The first examples of each label, so that a rare label is not lost in a small part.
fn balanced_part<'a>(examples: &[Example<'a>], labels: usize) -> Vec<Example<'a>> {
    let mut room = vec![(SMALL / labels.min(CANDIDATES)) as isize; labels];
    let fits = |example: &&Example<'_>| {
        let room = &mut room[example.label.index()];
        std::mem::replace(room, *room - example.word.len() as isize - 1) > 0
    };
    first(&examples.iter().filter(fits).copied().collect::<Vec<_>>(), 2 * SMALL).to_vec()
}

/// Sorts the leader first, and drops those that are behind by more than the luck of a search.
fn drop_laggards(stories: &mut Vec<Story<'_>>, traces: usize) {
    stories.sort_by(|a, b| b.standing().total_cmp(&a.standing()));
    let least = stories[0].standing() - 60.0 - 0.2 * traces as f64;
    let mut place = 0..;
    stories.retain(|story| place.next() == Some(0) || story.standing() >= least);
}

/// Searches until the leading story is settled or the budget is spent, and gives that story.
fn search<'a>(job: &Job<'_>, mut stories: Vec<Story<'a>>) -> Result<Story<'a>> {
    let budget = BUDGET * job.options.effort;
    let traces = stories[0].problem.tree.ends.len();
    let mut work = 0.0;
    for turn in 0.. {
        let done = work / budget;
        let mut working = if turn % 3 == 0 { stories.len() } else { 1 };
        if turn % SCOUTING == 1 && stories[0].needs_scouts() {
            working = if turn == 1 { stories.len() } else { 1 };
            let lines = 60.0 + 90.0 * (turn / SCOUTING) as f64;
            let scouts = stories[..working].par_iter_mut().map(|story| story.scout(lines, done));
            work += scouts.sum::<Result<u64>>()? as f64;
        }
        let stints =
            stories[..working].par_iter_mut().with_max_len(1).map(|story| story.advance(done));
        work += stints.sum::<Result<u64>>()? as f64;
        drop_laggards(&mut stories, traces);
        if stories[0].is_settled() || work >= budget || !job.context.go_on(done)? {
            break;
        }
        if let [Story { chains, .. }] = &mut stories[..]
            && chains.len() < CHAINS
        {
            *chains = chains.iter().flat_map(|chain| [chain.clone(), chain.clone()]).collect();
        }
    }
    Ok(stories.swap_remove(0))
}
