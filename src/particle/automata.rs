//! The particles of a learner of traces as the members of a [`Model`].

use std::collections::VecDeque;

use super::family::END;
use super::filter::{Filter, Particle};
use super::pdfa::Pdfa;
use super::record::Record;
use super::states::State;
use super::summary::FieldSummary;
use crate::automaton::graph::Graph;
use crate::automaton::{Automaton, Builder, StateTally};
use crate::model::detector::Training;
use crate::model::{self, Detector, Ensemble, Members};
use crate::sample::{Names, UNLABELLED};
use crate::{Label, Model, Result, Sample, Settings, Symbol};

/// The model of `filter`, with its smoothing and p-values fitted to the `recent` traces.
///
/// The model scores up to `stale` traces before it is rebuilt. The recent traces are therefore held
/// out in runs of that length: a symbol that only a few neighbouring traces share, such as an id,
/// is then as new to them as it will be to the traces that come.
pub(super) fn model(
    filter: &Filter,
    tokens: &FieldSummary,
    recent: &VecDeque<Record>,
    stale: usize,
    settings: &Settings,
) -> Result<Model> {
    let mut sample = Sample::default();
    for symbols in recent.iter().filter_map(Record::trace) {
        sample.push(None, symbols)?;
    }
    let mut alphabet = Names::default();
    for name in tokens.names().chain(sample.alphabet().iter()) {
        alphabet.intern(name)?;
    }
    let (members, labels) =
        (members(filter, tokens, &alphabet)?, Names::distinct([UNLABELLED[0]])?);
    let rejecting = settings.learner.rejecting_label.as_deref();
    let ensemble = Ensemble::new(members, alphabet, labels, rejecting)?;
    let traces: Vec<usize> = (0..sample.len()).collect();
    let groups: Vec<_> = traces.rchunks(stale).map(Vec::from).collect();
    let detector =
        Detector::fit(ensemble, Training { sample: &sample, groups: &groups, with_chain: false });
    Ok(Model::from(detector).with_record(model::Record::of(settings)?))
}

/// Each particle's automaton, with its counts under the first label.
pub(super) fn members(filter: &Filter, tokens: &FieldSummary, alphabet: &Names) -> Result<Members> {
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
fn automaton(particle: &Particle, tokens: &FieldSummary, alphabet: &Names) -> Result<Automaton> {
    let pdfa = particle.components.first().and_then(|only| only.fields[0].downcast::<Pdfa>());
    let (states, silent) = (pdfa.map_or(&[][..], |pdfa| &pdfa.states), State::default());
    let transitions = |state: u32| states.get(state as usize).unwrap_or(&silent).transitions.iter();
    let count = |uses: f64| uses.round().min(1e11) as u64;
    let graph = Graph::explore(0, |state| {
        transitions(state).filter_map(|transition| {
            let symbol = Symbol(alphabet.number(tokens.name(transition.token)?)?);
            Some(((symbol, count(transition.count)), transition.target))
        })
    });
    let mut builder = Builder::default();
    for ((id, &state), edges) in (0..).zip(&graph.states).zip(&graph.edges) {
        let ends = transitions(state).find(|it| it.token == END).map_or(0, |it| count(it.count));
        let passes = edges.iter().map(|((_, uses), _)| uses).sum();
        builder.state(id).tally(StateTally { label: Label(0), ends, passes });
        for &((symbol, uses), target) in edges {
            builder.edge(symbol, target as i32, uses);
        }
    }
    builder.finish(alphabet.len(), 1)
}
