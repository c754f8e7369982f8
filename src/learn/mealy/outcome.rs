//! Makes a model of the machines that a search has found, and says what is known of it.

use super::answers::Answers;
use super::likelihood::{FURTHER_OUTPUT, Likelihood};
use crate::automaton::Automaton;
use crate::learn::{Finding, Fit, finding};
use crate::model::words::{named, several_outputs};
use crate::model::{Ensemble, Members, Minimal, Suite, Testing, Transducer};
use crate::{Model, Result, Sample, StateId, Symbol, parallel};

/// The most tests that a model keeps for `suggest`.
const KEPT_TESTS: usize = 200;

/// Random tests that would take a transition this often miss it less than once in 20,000 times.
const AVOIDED_USES: f64 = 10.0;

/// The model in which `machines` vote, with the counts of `sample`. The first represents them. The `answers` are
/// those of the tests that may prove it.
pub(crate) fn outcome(
    machines: Vec<Automaton>,
    sample: &Sample,
    answers: &Answers,
    is_traffic: bool,
) -> Result<Fit> {
    let members = members(machines, sample, is_traffic)?;
    let is_traffic = is_traffic || avoids_inputs(&members.automata[0], sample.alphabet().len());
    let mut testing = Testing { is_traffic, ..Testing::default() };
    let machine = Minimal::of(&members.automata[0], sample.alphabet().len());
    if let Ok(machine) = machine {
        // A suite proves nothing of a machine that other tests refute, or of a system that answers at random.
        let may_prove = answers.counterexamples(&machine).is_empty()
            && members.automata[0].all_further().is_empty();
        let suite = Suite::of(&machine);
        for level in (0..).take_while(|&level| suite.size(level).is_ok()) {
            testing.untested.extend(
                suite.level(level).filter(|test| !answers.has_tested(test)).take(KEPT_TESTS),
            );
            if !testing.untested.is_empty() {
                break;
            }
            testing.complete_for = (may_prove && !answers.are_random()).then_some(level);
        }
    }
    let transducer =
        Transducer::new(Ensemble::over(sample, members, None)?, sample.outputs().clone())?;
    let proof = testing
        .complete_for
        .map(|extra| Finding::Complete { extra, is_noisy: answers.are_noisy() });
    let model = Model::from(transducer.with_testing(Some(testing.into())));
    let mut findings = findings(&model, sample)?;
    findings.extend(proof);
    Ok(Fit { findings, ..Fit::new(model) })
}

/// Each different one of `machines`, weighted by its repeats. They are made minimal, unless their states also
/// tell of the inputs of traffic.
fn members(machines: Vec<Automaton>, sample: &Sample, is_traffic: bool) -> Result<Members> {
    let machines = distinct(machines.into_iter().map(|machine| (machine, 1.0)));
    let first = machines[0].0.clone().counted(sample);
    let entries = first.all_edges().iter().map(|edge| [edge.count, edge.misses.into()]).collect();
    let likelihood = Likelihood::with_further(FURTHER_OUTPUT, entries, sample.outputs().len());
    let counted =
        |it: Automaton| it.counted_with(sample, |count, uses| likelihood.of_misses(count, uses).1);
    let machines = parallel::try_map(machines, |(machine, weight)| {
        let machine = counted(machine);
        let minimal = machine.minimal_mealy()?;
        let is_smaller = !is_traffic && minimal.states().len() < machine.states().len();
        Ok((if is_smaller { counted(minimal) } else { machine }, weight))
    })?;
    let (automata, weights) = distinct(machines).into_iter().unzip();
    Ok(Members { automata, weights, representative: 0 })
}

/// Whether a state of `machine` never got an input that random tests would have given it many times. That
/// shows traffic even where any input may come first. It only lowers the probabilities of guesses: to search
/// again with a model of the inputs finds no better machines, and gives aimed tests false states.
fn avoids_inputs(machine: &Automaton, inputs: usize) -> bool {
    let (mut uses, edges) = (vec![0.0; inputs], machine.all_edges());
    edges.iter().for_each(|edge| uses[edge.symbol.index()] += edge.count as f64);
    let steps: f64 = uses.iter().sum();
    machine.state_ids().map(|state| machine.edges(state)).any(|edges| {
        let share = edges.iter().map(|edge| edge.count as f64).sum::<f64>() / steps;
        edges
            .iter()
            .any(|it| machine.is_guess(it) && share * uses[it.symbol.index()] > AVOIDED_USES)
    })
}

/// Each different machine with the sum of its weights.
fn distinct(machines: impl IntoIterator<Item = (Automaton, f64)>) -> Vec<(Automaton, f64)> {
    let mut all: Vec<(Automaton, f64)> = Vec::new();
    for (machine, weight) in machines {
        match all.iter_mut().find(|other| other.0 == machine) {
            Some(other) => other.1 += weight,
            None => all.push((machine, weight)),
        }
    }
    all
}

fn findings(model: &Model, sample: &Sample) -> Result<Vec<Finding>> {
    let (shown, steps) = (model.representative(), sample.total_length());
    let guessed = shown.all_edges().iter().filter(|edge| shown.is_guess(edge)).count();
    let mut findings = vec![Finding::Transitions { all: shown.edge_count(), guessed }];
    findings.extend(random(model));
    let misses: u64 = shown.all_edges().iter().map(|edge| u64::from(edge.misses)).sum();
    let wrong = misses - shown.all_further().iter().map(|it| u64::from(it.1.count)).sum::<u64>();
    if wrong == 0 {
        findings.push(Finding::AgreesWithAll { steps });
        return Ok(findings);
    }
    let deviations = model.transducer()?.deviations(sample)?.into_iter().zip(sample.iter());
    let mut traces = Vec::from_iter(deviations.filter_map(|(it, trace)| it.map(|_| trace)));
    traces.sort_by_key(|trace| trace.origin.line);
    let (file, lines, ids) = finding::places(sample, traces);
    findings.push(Finding::WrongOutputs { file, steps, wrong: wrong as usize, lines, ids });
    Ok(findings)
}

/// The finding on the transitions with several outputs, which describes the most used one.
fn random(model: &Model) -> Option<Finding> {
    let shown = model.representative();
    let all = shown
        .state_ids()
        .flat_map(|state| shown.edges(state).iter().map(move |edge| (state, edge)));
    let random = all.filter(|(state, edge)| shown.several(*state, edge.symbol).next().is_some());
    let (state, edge) = random.clone().max_by_key(|it| it.1.count)?;
    let (entries, input) =
        (shown.shortest_paths(), |symbol: Symbol| named(model.alphabet().name(symbol.0)));
    let way = std::iter::successors(entries[state.index()], |entry: &(StateId, _)| {
        entries[entry.0.index()]
    });
    let mut way = Vec::from_iter(way.map(|entry| input(entry.1)));
    way.reverse();
    let place = if way.is_empty() {
        "at the start".to_owned()
    } else {
        format!("after {}", way.join(", "))
    };
    let outputs =
        several_outputs(shown, (state, edge.symbol), |it| named(model.outputs().name(it.0)))?;
    let example = format!("{place}, {} gives {outputs}", input(edge.symbol));
    Some(Finding::SeveralOutputs { transitions: random.count(), example })
}
