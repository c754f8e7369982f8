//! The probabilities of a detector while they are fitted: first the members, then the other kinds.

use super::corpus::{Corpus, Group, Word};
use super::density::{Chance, Density};
use super::optimism::Refit;
use super::shares::{self, Shares, Step};
use super::{chain, held_out};
use crate::automaton::Automaton;
use crate::model::hidden::Hidden;
use crate::model::{Ensemble, Members};
use crate::{Sample, parallel, seed};

/// The kinds are compared on about this many steps. More would not change their shares.
const TRIAL_STEPS: usize = 120_000;

/// A chain that adds fewer nats than this to a step is not worth its size and time.
const LEAST_GAIN_OF_CHAIN: f64 = 0.001;

/// Its many shares can gain this many nats in all by chance, or by being less surprised at a few faults.
const CHANCE_GAIN: f64 = 20.0;

pub(crate) struct Draft<'a> {
    pub(super) density: Density,
    pub(super) sample: &'a Sample,
    pub(crate) corpus: &'a Corpus,
    /// One for each outcome of the corpus.
    steps: Vec<Step>,
    /// For each refit: the words of its own fold as it scores them, and those of the next fold.
    pub(super) refitted: Vec<[Vec<Scored>; 2]>,
    /// The words on which the kinds are compared, as members would score them that had never seen them.
    trials: Vec<Scored>,
    /// How much less surprising a step is to the members for having shaped their states, in nats.
    optimism: f64,
    pub(crate) shares: Shares,
    /// The nats that the Markov chain adds to a step of the automata, beyond chance.
    pub(crate) gain_of_chain: f64,
}

/// A word of the corpus, with the probabilities that some members give its steps.
#[derive(Clone)]
pub(super) struct Scored {
    pub(super) place: usize,
    /// How often it occurs among the traces that were scored.
    pub(super) copies: u32,
    members: Vec<f64>,
}

impl<'a> Draft<'a> {
    /// The members of `ensemble` alone. They have counted `sample`, which uses their alphabet.
    pub(crate) fn new(ensemble: Ensemble, sample: &'a Sample, corpus: &'a Corpus) -> Self {
        let density = Density::smoothed(ensemble, sample);
        let mut draft = Self {
            steps: Vec::with_capacity(corpus.outcomes.len()),
            refitted: Vec::new(),
            trials: Vec::new(),
            optimism: 0.0,
            shares: Shares::default(),
            gain_of_chain: 0.0,
            density,
            sample,
            corpus,
        };
        let all = corpus.groups_of(0..sample.len());
        for word in draft.score(&draft.density.ensemble.members, &all, true) {
            let weight = corpus.whole_weight(corpus.words[word.place].group);
            draft.steps.extend(word.members.iter().map(|&members| Step::new(members, weight)));
        }
        draft
    }

    /// Chooses the words on which the kinds are compared.
    fn choose_trials(&mut self) {
        let traces = seed::thinned(0..self.sample.len(), self.steps.len().div_ceil(TRIAL_STEPS));
        let groups = self.corpus.groups_of(traces);
        let words = groups.iter().flat_map(|it| it.places.iter().map(|&place| (place, it.copies)));
        self.trials = words.map(|(place, copies)| self.by_members(place, copies)).collect();
    }

    pub(crate) fn representative(&self) -> &Automaton {
        self.density.ensemble.representative()
    }

    fn by_members(&self, place: usize, copies: u32) -> Scored {
        let steps = &self.steps[self.corpus.words[place].steps.clone()];
        Scored { place, copies, members: steps.iter().map(|step| step.members).collect() }
    }

    /// The words of `groups`, as `members` score them without the counts of each group.
    pub(super) fn score(
        &self,
        members: &Members,
        groups: &[Group],
        are_counted: bool,
    ) -> Vec<Scored> {
        let symbols = |&place: &usize| self.corpus.symbols(place, self.sample);
        let words = groups.iter().map(|group| group.places.iter().map(symbols).collect());
        let scores = held_out::members(&self.density, members, &Vec::from_iter(words), are_counted);
        let words =
            groups.iter().flat_map(|group| group.places.iter().map(|&it| (it, group.copies)));
        words
            .zip(scores)
            .map(|((place, copies), members)| Scored { place, copies, members })
            .collect()
    }

    /// Lets `refits`, one for each of some folds, stand in for the members where the kinds are compared.
    ///
    /// The members are too sure of the traces that shaped their states. But a refit has had less data and
    /// less work. Its loss on the traces that it has seen tells what that costs, and its probabilities are
    /// scaled up to make up for it.
    pub(crate) fn add_refits(&mut self, refits: &[Refit]) {
        let fold = |refit: &Refit| self.corpus.groups_of(refit.left_out.iter().copied());
        let scores = refits.iter().zip(refits.iter().cycle().skip(1)).map(|(refit, next)| {
            [(refit, false), (next, true)]
                .map(|(of, is_seen)| self.score(&refit.members, &fold(of), is_seen))
        });
        self.refitted = scores.collect();
        let [mut unseen, seen] = [0, 1]
            .map(|side| Vec::from_iter(self.refitted.iter().flat_map(|both| both[side].clone())));
        if unseen.is_empty() {
            return;
        }
        let own = Vec::from_iter(seen.iter().map(|word| self.by_members(word.place, word.copies)));
        let [of_unseen, of_seen, of_members] = [&unseen, &seen, &own].map(|it| self.loss_of(it));
        self.optimism = (of_unseen - of_seen).max(0.0);
        let factor = libm::exp(of_unseen - (of_members + self.optimism));
        unseen.iter_mut().flat_map(|word| &mut word.members).for_each(|step| *step *= factor);
        self.trials = unseen;
        self.fit_shares();
    }

    fn loss_of(&self, words: &[Scored]) -> f64 {
        let steps = Vec::from_iter(words.iter().flat_map(|word| self.steps_of(word)));
        shares::loss(&steps, |step| step.members)
    }

    /// The steps of a word, with the probabilities that other members give them.
    fn steps_of<'s>(&'s self, word: &'s Scored) -> impl Iterator<Item = Step> + 's {
        let Word { group, steps, .. } = &self.corpus.words[word.place];
        let weight = self.corpus.weight(*group, word.copies);
        let steps = self.steps[steps.clone()].iter().zip(&word.members);
        steps.map(move |(step, &members)| Step { members, weight, ..*step })
    }

    /// The words on which the kinds are compared, with their steps.
    pub(crate) fn trials(&self) -> impl Iterator<Item = (&'a Word, Vec<Step>)> {
        self.trials.iter().map(|it| (&self.corpus.words[it.place], self.steps_of(it).collect()))
    }

    /// The steps of all those words.
    pub(crate) fn trial_steps(&self) -> Vec<Step> {
        self.trials.iter().flat_map(|word| self.steps_of(word)).collect()
    }

    /// Adds a Markov chain. It comes before the refits and the hidden states.
    pub(crate) fn add_chain(&mut self) {
        let (chain, chances) = chain::grow(self.corpus);
        for (step, (chain, order)) in self.steps.iter_mut().zip(chances) {
            *step = Step { chain, order, ..*step };
        }
        self.density.chain = Some(chain);
        self.choose_trials();
        self.fit_shares();
    }

    /// Adds hidden Markov `models`, which gave the steps these `held_out` probabilities.
    pub(crate) fn add_hidden(&mut self, models: Vec<Hidden>, held_out: Vec<f32>) {
        self.set_hidden(models, held_out);
        self.fit_shares();
    }

    /// As [`add_hidden`](Self::add_hidden), but they predict alone.
    pub(crate) fn replace_by_hidden(&mut self, models: Vec<Hidden>, held_out: Vec<f32>) {
        self.set_hidden(models, held_out);
        self.choose_trials();
        self.shares = Shares { hidden: 1.0, ..Shares::default() };
    }

    fn set_hidden(&mut self, models: Vec<Hidden>, held_out: Vec<f32>) {
        self.steps.iter_mut().zip(held_out).for_each(|(step, hidden)| step.hidden = hidden);
        self.density.hidden = models;
    }

    fn fit_shares(&mut self) {
        let mut steps = self.trial_steps();
        let with = Shares::fit(&steps);
        let loss = with.loss(&steps);
        steps.iter_mut().for_each(|step| step.chain = 0.0);
        let without = Shares::fit(&steps);
        self.gain_of_chain = without.loss(&steps) - loss - shares::per_step(CHANCE_GAIN, &steps);
        self.shares = if self.gain_of_chain > LEAST_GAIN_OF_CHAIN { with } else { without };
    }

    /// The held-out loss of the representative alone, in nats for each step.
    pub(crate) fn loss_of_representative(&self) -> f64 {
        let shown = Members::equal(vec![self.representative().clone()]);
        let group = |word: &Scored| self.corpus.words[word.place].group;
        let groups = self.trials.chunk_by(|a, b| group(a) == group(b) && a.place < b.place);
        let groups = groups.map(|words| Group {
            places: words.iter().map(|word| word.place).collect(),
            copies: words[0].copies,
        });
        self.loss_of(&self.score(&shown, &Vec::from_iter(groups), true)) + self.optimism
    }

    /// Gives the density its shares, and drops the kinds that have none.
    pub(super) fn settle(&mut self) {
        self.shares = self.shares.with_final_odds();
        let Self { density, shares, .. } = self;
        density.chain.take_if(|_| !shares.has_chain());
        let levels = density.chain.iter_mut().flat_map(|chain| &mut chain.levels);
        levels.zip(shares.chain).for_each(|(level, share)| level.share = share);
        density.hidden.retain(|_| shares.hidden > 0.0);
        density.hidden_share = shares.hidden;
    }

    /// For each word of the corpus, the chances of its steps.
    pub(super) fn chances(&self) -> Vec<Vec<Chance>> {
        parallel::map_range(self.corpus.words.len(), |place| {
            let steps = &self.steps[self.corpus.words[place].steps.clone()];
            steps.iter().map(|step| Chance::new(self.shares.mix(step))).collect()
        })
    }

    /// The chances of the steps of a `word` that other members have scored.
    pub(super) fn chances_of(&self, word: &Scored) -> Vec<Chance> {
        self.steps_of(word).map(|step| Chance::new(self.shares.mix(&step))).collect()
    }
}
