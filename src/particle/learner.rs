//! The strategy `particle` as a [`Learner`].

use super::automata;
use super::families::Families;
use super::mixture::Mixture;
use super::record::Record;
use crate::learn::{Fit, Labelled, Learner};
use crate::model::{Detector, Ensemble};
use crate::settings::{Online, Strategy};
use crate::{Context, Result, Settings};

/// Probabilistic automata, learned in one pass by a particle filter.
#[derive(Clone, Debug, Default)]
pub struct Particles {
    /// How many; unset, 4.
    pub particles: Option<usize>,
    /// The seed of all random choices.
    pub seed: u64,
    /// The bounds on states and memory, and how the past fades.
    pub online: Online,
    /// See [`Model::over`](crate::Model::over).
    pub rejecting_label: Option<String>,
}

impl Learner for Particles {
    fn search(&self, sample: Labelled<'_>, context: &Context<'_>) -> Result<Fit> {
        // A mixture keeps its options as settings, since its checkpoint has to record them.
        let mut settings = Settings::for_strategy(Strategy::Particle);
        (settings.learner.members, settings.learner.seed) = (self.particles, self.seed);
        settings.online = self.online.clone();
        let mut learner = Mixture::new(&settings, &Families::default())?;
        let records =
            learner.order(sample.len()).into_iter().map(|index| Record::of_trace(&sample, index));
        context.install(|| learner.pass(records, 0, context))?;

        let tokens = &learner.memory.summaries[0];
        let mut members = automata::members(&learner.filter, tokens, sample.alphabet())?;
        // The filter knows no labels, so the members are counted again on the sample. That would
        // undo fading, so faded counts are kept unless there are labels to count.
        if sample.labels().len() > 1 || self.online.half_life.is_none() {
            members.automata =
                members.automata.into_iter().map(|one| one.counted(&sample)).collect();
        }
        let ensemble = Ensemble::over(&sample, members, self.rejecting_label.as_deref())?;
        Ok(Fit::new(Detector::of_members(ensemble, &sample).into()))
    }
}
