use std::collections::{BTreeMap, BTreeSet};

use proptest::prelude::*;

use super::Dealing;
use super::cursor::Cursor;
use super::plan::{Plan, deal};
use crate::Context;
use crate::merge::evidence::Pairs;
use crate::merge::merger::Merger;
use crate::merge::tree::PrefixTree;
use crate::merge::{MergeSpace, Refinement};
use crate::settings::Merging;
use crate::testing::{samples, seeded};
use crate::{Sample, seed};

/// Every child of the current node, found by trying all pairs.
fn all_children(space: &mut impl MergeSpace) -> Vec<Refinement> {
    let mut children = Vec::new();
    for blue in space.blues().to_vec() {
        children.push(Refinement::Promote { blue });
        for red in space.reds().to_vec() {
            children.extend(
                space.allows(red, blue).unwrap().then_some(Refinement::Merge { red, blue }),
            );
        }
    }
    children
}

/// The number of leaves below the current node, counted up to `most`.
fn leaves(space: &mut impl MergeSpace, most: usize) -> usize {
    let mut count = usize::from(space.blues().is_empty());
    for child in all_children(space) {
        if count < most {
            space.apply(child).unwrap();
            count += leaves(space, most - count);
            space.undo().unwrap();
        }
    }
    count
}

fn with_cursor(sample: &Sample, test: impl FnOnce(&mut Cursor<'_, Merger<'_, Pairs>>)) {
    let (tree, rules) = (PrefixTree::new(sample), Merging::default());
    test(&mut Cursor::new(&mut Merger::new(&tree, Pairs::All, &rules)));
}

/// The whole path of each member.
fn paths(
    cursor: &mut Cursor<'_, impl MergeSpace>,
    dealing: Dealing,
    members: usize,
    seed: u64,
) -> Vec<Vec<Refinement>> {
    let context = Context::default();
    let plan = Plan::new(cursor, dealing, members, seed, &context).unwrap();
    let path = |member| plan.finish(cursor, member, &context, 0.0).map(|_| cursor.path().to_vec());
    (0..plan.len()).map(path).collect::<Result<_, _>>().unwrap()
}

/// Pearson's test, at a level that a fair sampler misses about once in a million runs.
fn assert_uniform(counts: &BTreeMap<Refinement, u32>, expected: &[Refinement]) {
    assert_eq!(counts.keys().collect::<BTreeSet<_>>(), expected.iter().collect());
    let mean = f64::from(counts.values().sum::<u32>()) / counts.len() as f64;
    let statistic: f64 =
        counts.values().map(|&count| (f64::from(count) - mean).powi(2) / mean).sum();
    let freedom = counts.len() as f64 - 1.0;
    assert!(statistic < freedom + 7.0 * freedom.sqrt() + 20.0, "{statistic} for {counts:?}");
}

proptest! {
    #![proptest_config(seeded(48))]

    #[test]
    fn drawn_refinements_are_uniform_over_the_valid_ones(sample in samples(30), depth in 0..6usize, seed: u64) {
        with_cursor(&sample, |cursor| {
            let rng = &mut seed::quick_stream(seed, b"test    ", [0, 0]);
            while cursor.path().len() < depth && cursor.step(rng, |_| false).unwrap() {}
            let (depth, valid) = (cursor.path().len(), all_children(cursor.space));
            let (mut stepped, mut dealt) = (BTreeMap::new(), BTreeMap::new());
            for _ in 0..300 * valid.len() {
                cursor.step(rng, |_| false).unwrap();
                *stepped.entry(cursor.path()[depth]).or_default() += 1;
                cursor.climb_to(depth).unwrap();
                let children = cursor.children(3, rng, |_| false).unwrap();
                assert_eq!(children.len(), valid.len().min(3));
                *dealt.entry(children[children.len() - 1]).or_default() += 1;
            }
            if !valid.is_empty() {
                assert_uniform(&stepped, &valid);
                assert_uniform(&dealt, &valid);
            }
        });
    }

    #[test]
    fn bmte_deals_members_evenly_at_every_node(sample in samples(40), members in 1..60usize, seed: u64) {
        prop_assume!(PrefixTree::new(&sample).len() > 40);
        with_cursor(&sample, |cursor| {
            let mut paths = paths(cursor, Dealing::Balanced, members, seed);
            paths.sort();
            for depth in 0..4 {
                paths.retain(|path| path.len() > depth);
                for live in paths.chunk_by(|a, b| a[..depth] == b[..depth]) {
                    cursor.go_to(&live[0][..depth]).unwrap();
                    let share = |child| live.iter().filter(|path| path[depth] == child).count();
                    let shares: Vec<usize> = all_children(cursor.space).into_iter().map(share).collect();
                    assert!(shares.iter().max().unwrap() - shares.iter().min().unwrap() <= 1, "{shares:?}");
                }
            }
        });
    }

    #[test]
    fn members_reach_different_leaves_and_all_of_a_small_tree(sample in samples(3), members in 1..80usize, seed: u64) {
        with_cursor(&sample, |cursor| {
            let expected = leaves(cursor.space, members);
            for dealing in [Dealing::Balanced, Dealing::Pruned] {
                let paths = paths(cursor, dealing, members, seed);
                assert_eq!((paths.len(), paths.iter().collect::<BTreeSet<_>>().len()), (expected, expected));
                cursor.go_to(&[]).unwrap();
            }
        });
    }
}

#[test]
fn a_pruned_member_repeats_no_refinement_of_an_earlier_one_after_they_part() {
    let sample = crate::generate::Recipe::stamina(20, 5, 100).generate(1).unwrap().train;
    with_cursor(&sample, |cursor| {
        let repeats = |paths: Vec<Vec<Refinement>>| {
            let [first, second] = &paths[..] else { return None };
            let shared = first.iter().zip(second).take_while(|(a, b)| a == b).count();
            Some(second[shared + 1..].iter().filter(|step| first.contains(step)).count())
        };
        let mut pruned = Vec::new();
        for seed in 0..20 {
            let rng = &mut seed::quick_stream(seed, b"test    ", [0, 0]);
            pruned.extend(repeats(deal(cursor, 2, true, rng, &Context::default()).unwrap()));
        }
        assert!(pruned.len() >= 10 && pruned.iter().all(|&repeats| repeats == 0), "{pruned:?}");
        assert!((0..20).any(|seed| repeats(paths(cursor, Dealing::Balanced, 2, seed)) > Some(0)));
    });
}
