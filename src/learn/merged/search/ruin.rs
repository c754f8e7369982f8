//! Chooses the transitions that a round of search drops.

use libm::log;
use rand::Rng as _;

use crate::learn::merged::machine::Machine;
use crate::learn::merged::objective::problem::Problem;
use crate::learn::merged::tuning;
use crate::seed::Rng;

/// For each transition of `machine`, whether it goes. `gains` caches its [`predictive_gains`].
pub(super) fn ruin(
    machine: &Machine,
    problem: &Problem,
    gains: &mut Option<Vec<f64>>,
    rng: &mut Rng,
) -> Vec<bool> {
    // Only walks are predicted.
    if rng.random_bool(problem.hypothesis.choose([tuning::POOR_RUIN_SHARE, 0.0])) {
        poorly_predicting(gains.get_or_insert_with(|| predictive_gains(machine, problem)), rng)
    } else if rng.random() {
        rarely_used(machine, rng)
    } else {
        into_some_states(machine, rng)
    }
}

/// Spares transitions at random, until only a few are `dropped`.
pub(super) fn thin(dropped: &mut [bool], rng: &mut Rng) {
    let count = dropped.iter().filter(|&&drops| drops).count();
    let share = (tuning::LOCAL_RUIN / count as f64).min(1.0);
    dropped.iter_mut().for_each(|drops| *drops &= rng.random_bool(share));
}

/// The transitions after which the machine predicts little better than chance.
fn poorly_predicting(gains: &[f64], rng: &mut Rng) -> Vec<bool> {
    let threshold = tuning::MAX_POOR_GAIN * rng.random::<f64>();
    let mut noise = || tuning::POOR_GAIN_NOISE * log(rng.random::<f64>() / rng.random::<f64>());
    gains.iter().map(|&gain| gain < threshold + noise()).collect()
}

fn rarely_used(machine: &Machine, rng: &mut Rng) -> Vec<bool> {
    let uses = machine.transitions.iter().map(|transition| f64::from(transition.uses));
    let some = uses.clone().nth(rng.random_range(0..uses.len().max(1))).unwrap_or(0.0);
    let few = some * tuning::MAX_RARE_FACTOR * rng.random::<f64>();
    uses.map(|uses| rng.random::<f64>() * (few + uses) < few).collect()
}

fn into_some_states(machine: &Machine, rng: &mut Rng) -> Vec<bool> {
    let (count, states) = (rng.random_range(1..=tuning::MAX_RUINED_STATES), machine.states.len());
    let chosen: Vec<u32> = (0..count).map(|_| rng.random_range(0..states as u32)).collect();
    machine.transitions.iter().map(|transition| chosen.contains(&transition.target)).collect()
}

/// For each transition, how much better than by overall frequencies the machine predicts the
/// next few outcomes of the walks that take it. No outcome helps to predict itself.
fn predictive_gains(machine: &Machine, problem: &Problem) -> Vec<f64> {
    let Machine { states, transitions, .. } = machine;
    let tree = &problem.tree;
    let mut uses = vec![0.0; tree.symbols];
    transitions
        .iter()
        .for_each(|transition| uses[transition.symbol.index()] += f64::from(transition.uses));
    let ends: f64 = states.iter().map(|state| f64::from(state.ends)).sum();
    let total = ends + uses.iter().sum::<f64>();
    let odds = |count: u32, visits: u32, overall: f64| {
        log((f64::from(count.saturating_sub(1)) * total / overall.max(1.0)
            + tuning::GAIN_SMOOTHING)
            / (f64::from(visits) - 1.0 + tuning::GAIN_SMOOTHING))
    };
    let ln_end: Vec<f64> = states.iter().map(|state| odds(state.ends, state.total, ends)).collect();
    let sources =
        (0..states.len()).flat_map(|state| machine.span(state).map(move |_| states[state].total));
    let ln_step: Vec<f64> = transitions
        .iter()
        .zip(sources)
        .map(|(step, visits)| odds(step.uses, visits, uses[step.symbol.index()]))
        .collect();

    // For each node of the tree: the transition into it, its walks, and their discounted future.
    let mut nodes: Vec<(Option<u32>, f32, f32)> = vec![(None, 0.0, 0.0); tree.len()];
    let state_of = |nodes: &[(Option<u32>, f32, f32)], node: usize| match node {
        0 => Some(0),
        _ => nodes[node].0.map(|step| transitions[step as usize].target as usize),
    };
    for node in 1..tree.len() {
        let step = state_of(&nodes, tree.parents[node].index())
            .and_then(|state| machine.find(state, tree.entries[node]));
        nodes[node].0 = step.map(|step| step as u32);
    }
    for &(node, _) in
        tree.ends.iter().filter(|&&(_, label)| Some(label) != problem.hypothesis.rejected())
    {
        nodes[node.index()].1 += 1.0;
        nodes[node.index()].2 +=
            state_of(&nodes, node.index()).map_or(0.0, |state| ln_end[state] as f32);
    }
    let mut gains = vec![0.0; transitions.len()];
    for node in (1..tree.len()).rev() {
        if let (Some(step), walks, future) = nodes[node] {
            gains[step as usize] += f64::from(future);
            let parent = &mut nodes[tree.parents[node].index()];
            parent.1 += walks;
            parent.2 +=
                tuning::GAIN_DISCOUNT as f32 * future + walks * ln_step[step as usize] as f32;
        }
    }
    gains
}
