use rand::Rng as _;

use super::likelihood::Likelihood;
use super::moves::Moves;
use super::steps::{Step, Steps};
use super::table::Table;
use crate::{Output, Symbol, seed};

type Trace = Vec<Step>;

fn steps(traces: &[Trace], inputs: usize) -> Steps {
    Steps::new(traces.iter().map(Vec::as_slice), inputs)
}

fn trace(steps: &[(u32, u32)]) -> Trace {
    steps.iter().map(|&(input, output)| (Symbol(input), Output(output))).collect()
}

#[test]
fn only_another_output_after_the_same_inputs_is_a_contradiction() {
    let agreeing = [trace(&[(0, 0), (1, 1)]), trace(&[(1, 0), (1, 0)]), trace(&[(0, 0)])];
    assert!(!steps(&agreeing, 2).contradictory);
    let differing = [trace(&[(0, 0), (1, 1)]), trace(&[(0, 0), (0, 0)]), trace(&[(0, 0), (1, 0)])];
    assert!(steps(&differing, 2).contradictory);
}

#[test]
fn a_changed_table_equals_one_counted_afresh() {
    for round in 0..20 {
        let rng = &mut seed::stream(round, b"test    ", [0, 0]);
        // In odd rounds all traces start alike, as traffic does.
        let mut random_trace = |_| {
            let first = (round % 2 == 1).then_some((0, 0));
            let rest = (0..rng.random_range(0..12))
                .map(|_| (rng.random_range(0..3), rng.random_range(0..3)));
            trace(&Vec::from_iter(first.into_iter().chain(rest)))
        };
        let steps = steps(&Vec::from_iter((0..40).map(&mut random_trace)), 3);
        assert_eq!(steps.traffic.is_some(), round % 2 == 1);
        let likelihood = Likelihood::with_further(round as f64, vec![[100, 2]], 3);
        let (mut table, mut moves) = (Table::new(&steps, vec![1; 6], likelihood), Moves::default());
        let mut most_states = 0;
        for _ in 0..300 {
            moves.renew(&table);
            moves.propose(&mut table, rng);
            if table.hopeful_cost().is_some() && rng.random() {
                table.keep()
            } else {
                table.undo()
            }

            let mut fresh = Table::new(&steps, table.targets.clone(), likelihood);
            assert_eq!((&table.states, &table.visits), (&fresh.states, &fresh.visits));
            assert_eq!(table.misses(), fresh.misses());
            let nodes = |table: &Table<'_>, entry| {
                std::collections::BTreeSet::from_iter(table.nodes(entry))
            };
            assert!(
                (0..table.targets.len()).all(|entry| nodes(&table, entry) == nodes(&fresh, entry))
            );
            assert!((table.cost() - fresh.cost()).abs() < 1e-6);
            most_states = most_states.max(table.live().count());
        }
        assert!(most_states > 2);
    }
}
