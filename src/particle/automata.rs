//! The strategy `particle`, whose particles are the members of a [`Model`].

use super::families::Families;
use super::family::END;
use super::filter::Particle;
use super::mixture::Mixture;
use super::pdfa::Pdfa;
use super::record::{Cell, Record};
use super::states::State;
use crate::automaton::{Automaton, Builder, Tally};
use crate::learn::{Fit, Labelled, Learner};
use crate::model::{self, Members};
use crate::sample::Names;
use crate::settings::{Online, Strategy};
use crate::{Context, Error, Label, Model, Result, Sample, Settings, Symbol};

/// Probabilistic automata, learned in one pass by a particle filter.
#[derive(Clone, Debug, Default)]
pub struct Particles {
    /// How many; unset, 4.
    pub particles: Option<usize>,
    /// The seed of all random choices.
    pub seed: u64,
    /// The bounds on states and memory, and how the past fades.
    pub online: Online,
    /// See [`Model::new`].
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
        context.install(|| learner.pass(records, context))?;

        let mut members = learner.members(sample.alphabet())?;
        // The filter knows no labels. Faded counts stay as they are, for want of a way to share them.
        if sample.labels().len() > 1 || self.online.half_life.is_none() {
            members.automata =
                members.automata.into_iter().map(|one| one.counted(&sample)).collect();
        }
        let model = Model::over(&sample, members, self.rejecting_label.as_deref())?;
        Ok(Fit::new(model.probabilistic(Some(&sample))))
    }
}

impl Mixture {
    /// The model of a learner of traces, as it stands.
    pub fn to_model(&self) -> Result<Model> {
        if self.settings.learner.strategy != Strategy::Particle {
            return Err(Error::Unsupported("a mixture over records has no automata".to_owned()));
        }
        let mut recent = Sample::default();
        for cell in self.memory.course.recent.iter().flat_map(|record| &record.cells) {
            if let Cell::Tokens(tokens) = cell {
                recent.push(Some("0"), tokens)?;
            }
        }
        if recent.alphabet().is_empty() {
            recent.push(Some("0"), self.memory.summaries[0].names().take(1))?;
        }
        let mut alphabet = Names::default();
        for name in self.memory.summaries[0].names().chain(recent.alphabet().iter()) {
            alphabet.intern(name)?;
        }
        let (members, rejecting) =
            (self.members(&alphabet)?, &self.settings.learner.rejecting_label);
        let mut model =
            Model::new(members, alphabet, recent.labels().clone(), rejecting.as_deref())?;
        model.record = model::Record::of(&self.settings)?;
        Ok(model.probabilistic(Some(&recent)))
    }

    /// Each particle's automaton, with its counts under the first label.
    fn members(&self, alphabet: &Names) -> Result<Members> {
        let particles = &self.filter.particles;
        let automata = particles.iter().map(|particle| self.automaton(particle, alphabet));
        let weights: Vec<f64> =
            particles.iter().map(|particle| libm::exp(particle.log_weight).max(1e-50)).collect();
        let heaviest = (0..weights.len()).max_by(|&a, &b| weights[a].total_cmp(&weights[b]));
        Ok(Members {
            automata: automata.collect::<Result<_>>()?,
            weights,
            representative: heaviest.unwrap_or(0),
        })
    }

    /// The states that can be reached, numbered breadth first.
    fn automaton(&self, particle: &Particle, alphabet: &Names) -> Result<Automaton> {
        let pdfa = particle.components.first().and_then(|only| only.fields[0].downcast::<Pdfa>());
        let (states, silent) = (pdfa.map_or(&[][..], |pdfa| &pdfa.states), State::default());
        let (mut builder, mut order, mut done) = (Builder::default(), vec![0], 0);
        while let Some(&state) = order.get(done) {
            builder.state(done as i32);
            let mut tally = Tally { label: Label(0), ends: 0, passes: 0 };
            for transition in &states.get(state as usize).unwrap_or(&silent).transitions {
                let count = transition.count.round().min(1e11) as u64;
                let name = self.memory.summaries[0].name(transition.token);
                if transition.token == END {
                    tally.ends = count;
                } else if let Some(symbol) = name.and_then(|name| alphabet.number(name)) {
                    let known = order.iter().position(|&state| state == transition.target);
                    let target = known.unwrap_or(order.len());
                    order.extend(known.is_none().then_some(transition.target));
                    builder.edge(Symbol(symbol), target as i32, count);
                    tally.passes += count;
                }
            }
            builder.tally(tally);
            done += 1;
        }
        builder.finish(alphabet.len(), 1)
    }
}
