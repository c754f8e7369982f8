//! The particles of `particle` as the members of a [`Model`].

use super::family::END;
use super::filter::Particle;
use super::mixture::Mixture;
use super::pdfa::State;
use super::record::Cell;
use crate::automaton::{Automaton, Builder, Tally};
use crate::model::Members;
use crate::settings::Strategy;
use crate::traces::Names;
use crate::{Error, Label, Model, Result, Sample, Symbol};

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
        Model::trained(self.members(&alphabet)?, &recent.spelled_in(&alphabet), &self.settings)
    }

    /// Each particle's automaton, with its counts under the first label.
    pub(super) fn members(&self, alphabet: &Names) -> Result<Members> {
        let particles = &self.filter.particles;
        let automata = particles.iter().map(|particle| self.automaton(particle, alphabet));
        let weights: Vec<f64> =
            particles.iter().map(|particle| libm::exp(particle.log_weight).max(1e-50)).collect();
        let heaviest = (0..weights.len()).max_by(|&a, &b| weights[a].total_cmp(&weights[b]));
        Ok(Members {
            automata: automata.collect::<Result<_>>()?,
            weights,
            representative: heaviest.unwrap_or(0),
            probabilistic: true,
            rejecting: None,
        })
    }

    /// The states that can be reached, numbered breadth first.
    fn automaton(&self, particle: &Particle, alphabet: &Names) -> Result<Automaton> {
        let pdfa = particle.components.first().and_then(|only| only.fields[0].as_pdfa());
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
