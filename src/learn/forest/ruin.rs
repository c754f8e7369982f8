//! Chooses the transitions that a round of search drops.

use libm::log;
use rand::Rng as _;

use super::machine::Machine;
use super::problem::Problem;
use super::walks::Origin;
use crate::seed::Rng;

/// How much less each further step after a transition says about it.
const FADE: f64 = 0.6;

/// For each transition of `machine`, whether it goes. `fit` caches [`fits`] for this machine.
pub(super) fn ruin(
    machine: &Machine,
    problem: &Problem,
    fit: &mut Option<Vec<f64>>,
    rng: &mut Rng,
) -> Vec<bool> {
    let Machine { states, transitions, .. } = machine;
    let first = if problem.origin == Origin::Unrelated { 10 } else { 0 };
    match rng.random_range(first..22) {
        // Those after which the machine predicts little better than chance.
        0..10 => {
            let bar = 15.0 * rng.random::<f64>();
            let fit = fit.get_or_insert_with(|| fits(machine, problem));
            fit.iter()
                .map(|&fit| fit < bar + 3.0 * log(rng.random::<f64>() / rng.random::<f64>()))
                .collect()
        }
        // Those that few traces use.
        10..15 => {
            let some = transitions.get(rng.random_range(0..transitions.len().max(1)));
            let few = some.map_or(0.0, |some| f64::from(some.uses)) * 6.0 * rng.random::<f64>();
            transitions
                .iter()
                .map(|transition| rng.random::<f64>() * (few + f64::from(transition.uses)) < few)
                .collect()
        }
        // Any.
        15..18 => {
            let share = 0.3 * rng.random::<f64>();
            transitions.iter().map(|_| rng.random_bool(share)).collect()
        }
        // All into a few states.
        _ => {
            let chosen: Vec<u32> = (0..rng.random_range(1..=4))
                .map(|_| rng.random_range(0..states.len() as u32))
                .collect();
            transitions.iter().map(|transition| chosen.contains(&transition.target)).collect()
        }
    }
}

/// For each transition, how much better than by overall frequencies the machine predicts the
/// next few outcomes of the walks that take it. No outcome helps to predict itself.
fn fits(machine: &Machine, problem: &Problem) -> Vec<f64> {
    let Machine { states, transitions, .. } = machine;
    let tree = &problem.tree;
    let mut uses = vec![0.0; tree.symbols];
    transitions
        .iter()
        .for_each(|transition| uses[transition.symbol.index()] += f64::from(transition.uses));
    let ends: f64 = states.iter().map(|state| f64::from(state.ends)).sum();
    let total = ends + uses.iter().sum::<f64>();
    let odds = |count: u32, visits: u32, overall: f64| {
        log((f64::from(count.saturating_sub(1)) * total / overall.max(1.0) + 2.0)
            / (f64::from(visits) + 1.0))
    };
    let of_end: Vec<f64> = states.iter().map(|state| odds(state.ends, state.total, ends)).collect();
    let sources =
        (0..states.len()).flat_map(|state| machine.span(state).map(move |_| states[state].total));
    let of_step: Vec<f64> = transitions
        .iter()
        .zip(sources)
        .map(|(step, visits)| odds(step.uses, visits, uses[step.symbol.index()]))
        .collect();

    // For each node of the tree: the transition into it, its walks, and their fading future.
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
    for &(node, _) in tree.ends.iter().filter(|&&(_, label)| Some(label) != problem.origin.stray())
    {
        nodes[node.index()].1 += 1.0;
        nodes[node.index()].2 +=
            state_of(&nodes, node.index()).map_or(0.0, |state| of_end[state] as f32);
    }
    let mut fits = vec![0.0; transitions.len()];
    for node in (1..tree.len()).rev() {
        if let (Some(step), walks, future) = nodes[node] {
            fits[step as usize] += f64::from(future);
            let parent = &mut nodes[tree.parents[node].index()];
            parent.1 += walks;
            parent.2 += FADE as f32 * future + walks * of_step[step as usize] as f32;
        }
    }
    fits
}
