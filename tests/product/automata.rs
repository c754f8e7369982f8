//! The operations on automata, against what they mean for every short word.

use mergeforest::automaton::{Automaton, Builder, StateTally};
use mergeforest::{Label, Output, StateId, Symbol};
use proptest::collection::vec;
use proptest::prelude::*;

use crate::properties::seeded;

const STATES: usize = 5;

/// For each state: its label, and for each of two symbols the target and output, if there is one.
type Table = Vec<(Option<u32>, [Option<(usize, u32)>; 2])>;

fn tables() -> impl Strategy<Value = Table> {
    let edge = || prop::option::weighted(0.9, (0..STATES, prop_oneof![9 => Just(0), 1 => Just(1)]));
    vec((prop::option::weighted(0.9, 0..2u32), [edge(), edge()]), STATES)
}

/// `order` lists the states, and starts with 0.
fn automaton(table: &Table, order: &[usize]) -> Automaton {
    let mut builder = Builder::default();
    for &state in order {
        let (label, edges) = table[state];
        builder.state(state as i32);
        if let Some(label) = label {
            builder.tally(StateTally { label: Label(label), ends: 1, passes: 0 });
        }
        for (symbol, (target, output)) in (0..).zip(edges).filter_map(|(s, e)| Some((s, e?))) {
            builder.edge(Symbol(symbol), target as i32, 0).output(Output(output), 0);
        }
    }
    builder.finish(2, 2).unwrap()
}

/// Every word of up to `2 STATES` symbols, the shorter first. Those tell any two of these apart.
fn words() -> impl Iterator<Item = Vec<Symbol>> {
    let word = |bits: u32| (0..bits.ilog2()).map(|place| Symbol(bits >> place & 1)).collect();
    (1..2 << (2 * STATES)).map(word)
}

/// For each word that has a path from `state`, its last output and its label.
fn behaviour(
    automaton: &Automaton,
    state: StateId,
) -> Vec<Option<(Option<Output>, Option<Label>)>> {
    let step = |(state, _), &symbol: &Symbol| {
        Some((automaton.next(state, symbol)?, automaton.edge(state, symbol)?.output))
    };
    let end = |word: Vec<Symbol>| word.iter().try_fold((state, None), step);
    let answer = |(state, output): (StateId, _)| (output, automaton.states()[state.index()].label);
    words().map(|word| end(word).map(answer)).collect()
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn the_canonical_form_forgets_the_numbering_and_nothing_else(table in tables()) {
        let [first, second] = [[0, 1, 2, 3, 4], [0, 4, 2, 1, 3]].map(|order| automaton(&table, &order));
        let canonical = first.canonical().unwrap();
        prop_assert_eq!(&canonical, &second.canonical().unwrap());
        prop_assert_eq!(behaviour(&canonical, StateId::ROOT), behaviour(&first, StateId::ROOT));
    }

    #[test]
    fn the_minimal_automaton_behaves_alike_and_no_two_of_its_states_do(table in tables()) {
        let given = automaton(&table, &[0, 1, 2, 3, 4]);
        // The product with an automaton that counts to two has every state twice.
        let counter = automaton(&vec![(None, [Some((1, 0)); 2]), (None, [Some((0, 0)); 2])], &[0, 1]);
        let doubled = given.product(&counter, |state, _| given.states()[state.index()].label).unwrap();
        let minimal = doubled.minimal().unwrap();
        prop_assert_eq!(&minimal, &given.minimal().unwrap());
        let all: Vec<_> = minimal.state_ids().map(|state| behaviour(&minimal, state)).collect();
        prop_assert_eq!(&all[0], &behaviour(&given, StateId::ROOT));
        prop_assert!((0..all.len()).all(|state| !all[..state].contains(&all[state])));
    }

    #[test]
    fn the_product_runs_both(first in tables(), second in tables()) {
        let [a, b] = [first, second].map(|table| automaton(&table, &[0, 1, 2, 3, 4]));
        let pair = |p: StateId, q: StateId| Label(p.0 * STATES as u32 + q.0);
        let product = a.product(&b, |p, q| Some(pair(p, q))).unwrap();
        for word in words() {
            prop_assert_eq!(product.answer(&word), a.run(&word).zip(b.run(&word)).map(|(p, q)| pair(p, q)));
        }
    }

    #[test]
    fn no_word_reaches_a_state_sooner_than_its_shortest_path(table in tables()) {
        let given = automaton(&table, &[0, 1, 2, 3, 4]);
        let entries = given.shortest_paths();
        for state in given.state_ids().skip(1) {
            let back = std::iter::successors(entries[state.index()], |(from, _)| entries[from.index()]);
            let mut path: Vec<_> = back.map(|(_, symbol)| symbol).collect();
            path.reverse();
            let shortest = words().find(|word| given.run(word) == Some(state));
            prop_assert_eq!(path.len(), shortest.as_ref().map_or(0, Vec::len));
            prop_assert!(shortest.is_none() || given.run(&path) == Some(state));
        }
    }
}
