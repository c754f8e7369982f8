//! Mealy machines for the tests, and an oracle for their equivalence that shares no code with the library.

use std::collections::{BTreeSet, VecDeque};

use mergeforest::files::Text;
use mergeforest::{Model, StateId, mealy_dot};
use rand::{Rng, SeedableRng};

use crate::common::repo;

pub fn mail() -> Model {
    mealy_dot::read(repo("examples/data/mail.dot")).unwrap()
}

/// The target and the output of each entry, which is `3 × state + input`.
pub type Table = Vec<(usize, usize)>;

pub fn random_table(states: usize, seed: u64) -> Table {
    let mut rng = rand_chacha::ChaCha8Rng::seed_from_u64(seed);
    (0..3 * states)
        .map(|_| (rng.random_range(0..states), rng.random_range(0..3u32) as usize))
        .collect()
}

pub fn of_table(table: &Table) -> Model {
    let edge = |(entry, (target, output)): (usize, &(usize, usize))| {
        format!("s{} -> s{target} [label=\"i{}/o{output}\"]\n", entry / 3, entry % 3)
    };
    let edges: String = table.iter().enumerate().map(edge).collect();
    mealy_dot::parse(&Text::new("random", &format!("digraph {{\n{edges}}}"))).unwrap()
}

pub fn random_machine(states: usize, seed: u64) -> Model {
    of_table(&random_table(states, seed))
}

/// The name of the output, and the next state, in the representative of `model`.
pub fn step<'a>(model: &'a Model, state: StateId, input: &str) -> Option<(&'a str, StateId)> {
    let edge = model.representative().edge(state, model.symbol(input))?;
    Some((model.outputs().name(edge.output?.0), edge.target.state()?))
}

/// A shortest list of inputs on which `a` and `b` differ, from these states.
pub fn difference([a, b]: [&Model; 2], from: [StateId; 2]) -> Option<Vec<&str>> {
    let (mut seen, mut queue) = (BTreeSet::from([from]), VecDeque::from([(from, Vec::new())]));
    while let Some((states, word)) = queue.pop_front() {
        for input in a.alphabet().iter() {
            let word = [&word[..], &[input]].concat();
            match (step(a, states[0], input), step(b, states[1], input)) {
                (Some(x), Some(y)) if x.0 == y.0 => {
                    queue.extend(seen.insert([x.1, y.1]).then_some(([x.1, y.1], word)));
                }
                _ => return Some(word),
            }
        }
    }
    None
}

pub fn are_equivalent(a: &Model, b: &Model) -> bool {
    difference([a, b], [StateId::ROOT; 2]).is_none()
}
