//! The three strategies of G. T. Kontos, "Ensemble Techniques for DFA Learning" (TU Delft, 2025).
//!
//! Each has two phases. [`Plan::new`] decides, on one thread, where each member sets out alone.
//! [`Plan::finish`] walks one member from there to a leaf with a random stream of its own, so
//! members can be finished in any order, on any thread or machine.

use rand::seq::IndexedRandom;
use rustc_hash::FxHashSet;

use super::cursor::Cursor;
use crate::Result;
use crate::automaton::Builder;
use crate::merge::{MergeSpace, Refinement};
use crate::observer::Watch;
use crate::seed::{self, Rng};
use crate::settings::Strategy;

type Path = Vec<Refinement>;

/// For each member, the refinements that are settled before it walks at random.
pub(crate) struct Plan {
    pub(super) starts: Vec<Path>,
    seed: u64,
}

impl Plan {
    /// Plans `members` members, or fewer if the tree has too few leaves or `watch` ends the work.
    pub(crate) fn new<S: MergeSpace + ?Sized>(
        cursor: &mut Cursor<'_, S>,
        strategy: Strategy,
        members: usize,
        seed: u64,
        watch: &Watch<'_>,
    ) -> Result<Self> {
        if strategy == Strategy::RandomWalk {
            return Ok(Self { starts: vec![Path::new(); members], seed });
        }
        let rng = &mut seed::stream(seed, b"deal    ", [0, 0]);
        let starts = deal(cursor, members, strategy == Strategy::BmtePruned, rng, watch)?;
        let mut plan = Self { starts, seed };
        if plan.len() < members && !watch.cut_short() {
            plan.top_up(cursor, members, rng, watch)?;
        }
        Ok(plan)
    }

    pub(crate) fn len(&self) -> usize {
        self.starts.len()
    }

    /// Walks `member` to its leaf, and leaves the cursor there.
    pub(crate) fn finish<S: MergeSpace + ?Sized>(
        &self,
        cursor: &mut Cursor<'_, S>,
        member: usize,
        watch: &Watch<'_>,
        done: f64,
    ) -> Result<Builder> {
        cursor.go_to(&self.starts[member])?;
        cursor.walk(&mut seed::stream(self.seed, b"member  ", [member as u64, 0]), watch, done)?;
        cursor.space.snapshot()
    }

    /// Adds random walks from skipped nodes (section 3.3), until there are `members` different
    /// leaves or the tree has no more.
    fn top_up<S: MergeSpace + ?Sized>(
        &mut self,
        cursor: &mut Cursor<'_, S>,
        members: usize,
        rng: &mut Rng,
        watch: &Watch<'_>,
    ) -> Result<()> {
        for member in 0..self.len() {
            self.finish(cursor, member, watch, 0.0)?;
            self.starts[member] = cursor.path().to_vec();
        }
        // The members so far, sorted, are a trie of the visited nodes.
        let mut visited = self.starts.clone();
        visited.sort_unstable();
        let mut exhausted: FxHashSet<Path> = FxHashSet::default();
        cursor.climb_to(0)?;
        while self.len() < members && watch.go_on(0.0)? {
            let taken = taken_children(&visited, cursor.path());
            if cursor.step(rng, |child| taken.contains(&child))? {
                cursor.walk(rng, watch, 0.0)?;
                let leaf = cursor.path().to_vec();
                visited.insert(visited.partition_point(|other| *other < leaf), leaf.clone());
                self.starts.push(leaf);
                cursor.climb_to(0)?;
                continue;
            }
            let is_open =
                |&&child: &&Refinement| !exhausted.contains(&[cursor.path(), &[child]].concat());
            let open: Vec<&Refinement> = taken.iter().filter(is_open).collect();
            if let Some(&&child) = open.choose(rng) {
                cursor.descend(child)?;
            } else {
                let Some(parent) = cursor.path().len().checked_sub(1) else { break };
                exhausted.insert(cursor.path().to_vec());
                cursor.climb_to(parent)?;
            }
        }
        Ok(())
    }
}

/// The refinements that follow `node` on the `sorted` paths.
fn taken_children(sorted: &[Path], node: &[Refinement]) -> Vec<Refinement> {
    let below = sorted[sorted.partition_point(|path| path.as_slice() < node)..].iter();
    let below = below.take_while(|path| path.starts_with(node));
    let mut children: Vec<_> = below.filter_map(|path| path.get(node.len()).copied()).collect();
    children.dedup();
    children
}

/// Deals the members down the tree, depth first: BMTE, or with `prune` the thesis's Algorithm 1.
///
/// Without pruning a member that is alone needs no more dealing, so its path ends there.
///
/// Below a node where some blue state must be promoted, but that promotion is in memory, every
/// path is a dead end, and the algorithm as printed launches members there for exponential time.
/// So only `members` launches are made in all; those still afloat are left to `top_up`.
pub(super) fn deal<S: MergeSpace + ?Sized>(
    cursor: &mut Cursor<'_, S>,
    members: usize,
    prune: bool,
    rng: &mut Rng,
    watch: &Watch<'_>,
) -> Result<Vec<Path>> {
    let mut paths = Vec::new();
    let mut memory: FxHashSet<Refinement> = FxHashSet::default();
    let (mut afloat, mut launches) = (0, members);
    // The selected nodes: the depth of the parent, the refinement, and the members live there.
    let mut selected: Vec<(usize, Option<Refinement>, usize)> = vec![(0, None, members)];
    while let Some((depth, refinement, live)) = selected.pop() {
        if !watch.go_on(0.0)? && !paths.is_empty() {
            break;
        }
        cursor.climb_to(depth)?;
        if live == 1 && !prune {
            paths.push(cursor.path().iter().copied().chain(refinement).collect());
            continue;
        }
        refinement.map_or(Ok(()), |refinement| cursor.descend(refinement))?;
        let pruned = |child| memory.contains(&child);
        afloat = launches.min(afloat);
        let alone = live == 1 && afloat == 0;
        while alone && cursor.step(rng, pruned)? {}
        if cursor.is_at_leaf() {
            memory.extend(cursor.path().iter().filter(|_| prune));
            paths.push(cursor.path().to_vec());
            continue;
        }
        let children =
            if alone { Vec::new() } else { cursor.children(live + afloat, rng, pruned)? };
        let (dealt, skipped) = children.split_at(live.min(children.len()));
        let depth = cursor.path().len();
        for (position, &child) in dealt.iter().enumerate() {
            let share = live / dealt.len() + usize::from(position < live % dealt.len());
            selected.push((depth, Some(child), share));
        }
        selected.extend(skipped.iter().map(|&child| (depth, Some(child), 1)));
        launches -= skipped.len();
        afloat = if children.is_empty() { afloat + live } else { afloat - skipped.len() };
    }
    Ok(paths)
}
