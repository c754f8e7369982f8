//! The particles of a learner of traces as the members of a [`Model`].

use std::collections::VecDeque;

use super::family::END;
use super::filter::{Filter, Particle};
use super::pdfa::Pdfa;
use super::record::Record;
use super::states::State;
use super::summary::Summary;
use crate::automaton::{Automaton, Builder, Tally};
use crate::model::{self, Members, Training};
use crate::sample::Names;
use crate::{Label, Model, Result, Sample, Settings, Symbol};

/// The label that all traces count as.
const LABEL: &str = "0";

/// The model of `filter`, with its smoothing and p-values fitted to the `recent` traces.
///
/// It will score so many traces that it has not learned as it gets `stale`. So that many recent ones
/// are held out together, and an id that a few neighbours share is as new to them as to those.
pub(super) fn model(
    filter: &Filter,
    tokens: &Summary,
    recent: &VecDeque<Record>,
    stale: usize,
    settings: &Settings,
) -> Result<Model> {
    let mut sample = Sample::default();
    for symbols in recent.iter().filter_map(Record::trace) {
        sample.push(Some(LABEL), symbols)?;
    }
    let mut alphabet = Names::default();
    for name in tokens.names().chain(sample.alphabet().iter()) {
        alphabet.intern(name)?;
    }
    let (members, labels) = (members(filter, tokens, &alphabet)?, Names::distinct([LABEL])?);
    let rejecting = settings.learner.rejecting_label.as_deref();
    let mut model = Model::new(members, alphabet, labels, rejecting)?;
    model.record = model::Record::of(settings)?;
    let traces: Vec<usize> = (0..sample.len()).collect();
    let groups: Vec<_> = traces.rchunks(stale).map(Vec::from).collect();
    Ok(model.fitted(Training { sample: &sample, groups: &groups, with_markov: false }))
}

/// Each particle's automaton, with its counts under the first label.
pub(super) fn members(filter: &Filter, tokens: &Summary, alphabet: &Names) -> Result<Members> {
    let particles = &filter.particles;
    let automata = particles.iter().map(|particle| automaton(particle, tokens, alphabet));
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
fn automaton(particle: &Particle, tokens: &Summary, alphabet: &Names) -> Result<Automaton> {
    let pdfa = particle.components.first().and_then(|only| only.fields[0].downcast::<Pdfa>());
    let (states, silent) = (pdfa.map_or(&[][..], |pdfa| &pdfa.states), State::default());
    let (mut builder, mut order, mut done) = (Builder::default(), vec![0], 0);
    while let Some(&state) = order.get(done) {
        builder.state(done as i32);
        let mut tally = Tally { label: Label(0), ends: 0, passes: 0 };
        for transition in &states.get(state as usize).unwrap_or(&silent).transitions {
            let count = transition.count.round().min(1e11) as u64;
            let name = tokens.name(transition.token);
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
