use std::collections::HashMap;

use proptest::prelude::*;
use proptest::sample::Index;

use super::engine::{Engine, Trial};
use super::evidence::{Evidence, Pair, Pairs, SharedLabels};
use super::frequencies::Frequencies;
use super::tree::PrefixTree;
use crate::settings::{Heuristic, Merging, Statistics};
use crate::testing::{samples, seeded};
use crate::{Sample, StateId};

/// Merging by the book: a partition of the tree's nodes, closed until it is deterministic.
#[derive(Clone)]
struct Partition(Vec<usize>);

impl Partition {
    fn merged(&self, tree: &PrefixTree, a: StateId, b: StateId) -> Self {
        let mut blocks = self.0.clone();
        let mut pending = Some((blocks[a.index()], blocks[b.index()]));
        while let Some((keep, drop)) = pending {
            blocks.iter_mut().filter(|block| **block == drop).for_each(|block| *block = keep);
            let mut targets = HashMap::new();
            pending = tree.descendants().find_map(|node| {
                let edge = (blocks[tree.parents[node.index()].index()], tree.entries[node.index()]);
                let first = *targets.entry(edge).or_insert(blocks[node.index()]);
                (first != blocks[node.index()]).then_some((first, blocks[node.index()]))
            });
        }
        Self(blocks)
    }

    /// The number of blocks with a label, unless one has two.
    fn labelled(&self, tree: &PrefixTree) -> Option<usize> {
        let mut labels = HashMap::new();
        let agree = |&(node, label): &(StateId, _)| {
            *labels.entry(self.0[node.index()]).or_insert(label) == label
        };
        tree.ends.iter().all(agree).then_some(labels.len())
    }
}

/// Merges the chosen pair, or promotes its blue state if that is refused. Gives a pair that merged.
fn refine<E: Evidence>(
    engine: &mut Engine<'_, E>,
    (red, blue): &(Index, Index),
) -> Option<(StateId, StateId)> {
    let (red, blue) = (*red.get(engine.reds()), *blue.get(engine.blues()));
    let merged =
        engine.score(red, blue, &Trial::WHOLE).is_some() && engine.merge(red, blue, &Trial::WHOLE);
    if !merged {
        engine.promote(blue);
    }
    merged.then_some((red, blue))
}

fn undo_restores<E: Evidence + PartialEq>(
    tree: &PrefixTree,
    evidence: E,
    choices: &[(Index, Index)],
) {
    let mut engine = Engine::new(tree, evidence, true);
    let mut history = Vec::new();
    for choice in choices {
        if !engine.blues().is_empty() {
            history.push(engine.clone());
            refine(&mut engine, choice);
        }
    }
    while let Some(before) = history.pop() {
        engine.undo();
        assert!(engine == before, "at depth {}", history.len());
    }
}

/// Evidence that does not say which pairs it ignores, so that the engine shows it all of them.
#[derive(Clone)]
struct Thorough<E>(E);

impl<E: Evidence> Evidence for Thorough<E> {
    type Sum = E::Sum;
    type Mark = E::Mark;

    fn weigh(&mut self, pair: Pair, sum: &mut E::Sum) -> bool {
        self.0.weigh(pair, sum)
    }

    fn total(&self, sum: E::Sum) -> Option<f64> {
        self.0.total(sum)
    }

    fn join(&mut self, left: StateId, right: StateId) {
        self.0.join(left, right);
    }

    fn mark(&self) -> E::Mark {
        self.0.mark()
    }

    fn rollback(&mut self, mark: E::Mark) {
        self.0.rollback(mark);
    }
}

proptest! {
    #![proptest_config(seeded(128))]

    #[test]
    fn skipping_rare_branches_and_hopeless_merges_changes_no_score(sample in samples(40), choices in any::<Vec<(Index, Index)>>(), state_count in 1..5, fold_in_trials: bool, is_aic: bool, confidence_bound in 0.0..0.9f32) {
        let tree = PrefixTree::new(&sample);
        let statistics = Statistics { state_count, symbol_count: 1, confidence_bound, final_prob: true, ..Statistics::default() };
        let evidence = Frequencies::new(&tree, if is_aic { Heuristic::Aic } else { Heuristic::LikelihoodRatio }, &statistics);
        let mut thorough = Engine::new(&tree, Thorough(evidence.clone()), false);
        let mut engine = Engine::new(&tree, evidence, false);
        let trial = Trial::new(&Merging { fold_in_trials, ..Merging::default() });
        for (red, blue) in choices {
            if engine.blues().is_empty() {
                break;
            }
            let promotes = red.index(3) == 0;
            let (red, blue) = (*red.get(engine.reds()), *blue.get(engine.blues()));
            let (score, (edges, evidence)) = (thorough.score(red, blue, &trial), engine.edges_and_evidence());
            evidence.aim_at(blue, edges);
            prop_assert_eq!(engine.score(red, blue, &trial), score);
            prop_assert!(score <= Some(engine.evidence.highest(engine.size(blue))));
            if promotes {
                engine.promote(blue);
                thorough.promote(blue);
            } else {
                prop_assert!(engine.merge(red, blue, &trial) && thorough.merge(red, blue, &trial));
            }
        }
    }

    #[test]
    fn undo_restores_the_engine_exactly(sample in samples(40), choices in any::<Vec<(Index, Index)>>()) {
        let tree = PrefixTree::new(&sample);
        undo_restores(&tree, Pairs::Agreeing, &choices);
        let statistics = Statistics { state_count: 0, test_labels: true, ..Statistics::default() };
        undo_restores(&tree, Frequencies::new(&tree, Heuristic::Alergia, &statistics), &choices);
    }

    #[test]
    fn every_trial_agrees_with_merging_a_partition(sample in samples(14), choices in any::<Vec<(Index, Index)>>()) {
        let tree = PrefixTree::new(&sample);
        let mut engine = Engine::new(&tree, Pairs::Agreeing, true);
        let mut partition = Partition((0..tree.len()).collect());
        for choice in &choices {
            if engine.blues().is_empty() {
                break;
            }
            for red in engine.reds().to_vec() {
                for blue in engine.blues().to_vec() {
                    let after = partition.merged(&tree, red, blue).labelled(&tree);
                    let evidence = after.map(|after| (partition.labelled(&tree).unwrap() - after) as f64);
                    prop_assert_eq!(engine.score(red, blue, &Trial::WHOLE), evidence);
                }
            }
            if let Some((red, blue)) = refine(&mut engine, choice) {
                partition = partition.merged(&tree, red, blue);
            }
            let blocks = partition.0.iter().enumerate().filter(|(node, block)| node == *block);
            prop_assert_eq!(engine.state_count(), blocks.count());
        }
    }
}

#[test]
fn labels_that_are_not_kept_apart_agree_only_with_themselves_however_many_there_are() {
    let mut sample = Sample::default();
    sample.push(Some("0"), [""; 0]).unwrap();
    for label in (0..70).map(|label| label.to_string()) {
        sample.push(Some(&label), [&label]).unwrap();
    }
    let tree = PrefixTree::new(&sample);
    let mut engine = Engine::new(&tree, SharedLabels::new(&tree), false);
    for blue in tree.descendants() {
        let expected = f64::from(tree.entries[blue.index()].0 == 0);
        assert_eq!(engine.score(StateId::ROOT, blue, &Trial::WHOLE), Some(expected));
    }
}
