//! Two phases of an ensemble. [`Plan::new`] decides, on one thread, where each member sets out
//! alone. [`Plan::finish`] walks one member from there to a leaf with a random stream of its own,
//! so members can be finished in any order, on any thread or machine.

use rand::seq::IndexedRandom;
use rustc_hash::FxHashSet;

use super::cursor::Cursor;
use crate::automaton::Builder;
use crate::merge::{MergeSpace, Refinement};
use crate::seed::{self, QuickRng as Rng};
use crate::{Context, Result};

type Path = Vec<Refinement>;

/// How members are spread over the merge tree.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dealing {
    /// `random_walk`: each draws its refinements uniformly.
    Independent,
    /// `bmte`: at each node they are dealt evenly over the children.
    Balanced,
    /// `bmte_pruned`: as `Balanced`, but without the refinements that finished members used.
    Pruned,
}

/// For each member, the refinements that are settled before it walks at random.
pub(super) struct Plan {
    pub(super) starts: Vec<Path>,
    seed: u64,
}

impl Plan {
    /// Plans `members` members, or fewer if the tree has too few leaves or `context` ends the work.
    pub(super) fn new<S: MergeSpace + ?Sized>(
        cursor: &mut Cursor<'_, S>,
        dealing: Dealing,
        members: usize,
        seed: u64,
        context: &Context<'_>,
    ) -> Result<Self> {
        if dealing == Dealing::Independent {
            return Ok(Self { starts: vec![Path::new(); members], seed });
        }
        let rng = &mut seed::quick_stream(seed, b"deal    ", [0, 0]);
        let starts = deal(cursor, members, dealing == Dealing::Pruned, rng, context)?;
        let mut plan = Self { starts, seed };
        if plan.len() < members && !context.cut_short() {
            plan.top_up(cursor, members, rng, context)?;
        }
        Ok(plan)
    }

    pub(super) fn len(&self) -> usize {
        self.starts.len()
    }

    /// Walks `member` to its leaf, and leaves the cursor there.
    pub(super) fn finish<S: MergeSpace + ?Sized>(
        &self,
        cursor: &mut Cursor<'_, S>,
        member: usize,
        context: &Context<'_>,
        done: f64,
    ) -> Result<Builder> {
        cursor.go_to(&self.starts[member])?;
        cursor.walk(
            &mut seed::quick_stream(self.seed, b"member  ", [member as u64, 0]),
            context,
            done,
        )?;
        cursor.space.snapshot()
    }

    /// Adds random walks from skipped nodes (section 3.3), until there are `members` different
    /// leaves or the tree has no more.
    fn top_up<S: MergeSpace + ?Sized>(
        &mut self,
        cursor: &mut Cursor<'_, S>,
        members: usize,
        rng: &mut Rng,
        context: &Context<'_>,
    ) -> Result<()> {
        for member in 0..self.len() {
            self.finish(cursor, member, context, 0.0)?;
            self.starts[member] = cursor.path().to_vec();
        }
        // The members so far, sorted, are a trie of the visited nodes.
        let mut visited = self.starts.clone();
        visited.sort_unstable();
        let mut exhausted: FxHashSet<Path> = FxHashSet::default();
        cursor.climb_to(0)?;
        while self.len() < members && context.go_on(0.0)? {
            let taken = taken_children(&visited, cursor.path());
            if cursor.step(rng, |child| taken.contains(&child))? {
                cursor.walk(rng, context, 0.0)?;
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
/// So only `members` launches are made in all; members that are still stranded at a dead end are
/// left to `top_up`.
pub(super) fn deal<S: MergeSpace + ?Sized>(
    cursor: &mut Cursor<'_, S>,
    members: usize,
    prune: bool,
    rng: &mut Rng,
    context: &Context<'_>,
) -> Result<Vec<Path>> {
    let mut paths = Vec::new();
    let mut memory: FxHashSet<Refinement> = FxHashSet::default();
    let (mut stranded, mut launches) = (0, members);
    // The selected nodes: the depth of the parent, the refinement, and the members live there.
    let mut selected: Vec<(usize, Option<Refinement>, usize)> = vec![(0, None, members)];
    while let Some((depth, refinement, live)) = selected.pop() {
        if !context.go_on(0.0)? && !paths.is_empty() {
            break;
        }
        cursor.climb_to(depth)?;
        if live == 1 && !prune {
            paths.push(cursor.path().iter().copied().chain(refinement).collect());
            continue;
        }
        refinement.map_or(Ok(()), |refinement| cursor.descend(refinement))?;
        let pruned = |child| memory.contains(&child);
        stranded = launches.min(stranded);
        let alone = live == 1 && stranded == 0;
        while alone && cursor.step(rng, pruned)? {}
        if cursor.is_at_leaf() {
            memory.extend(cursor.path().iter().filter(|_| prune));
            paths.push(cursor.path().to_vec());
            continue;
        }
        let children =
            if alone { Vec::new() } else { cursor.children(live + stranded, rng, pruned)? };
        let (dealt, skipped) = children.split_at(live.min(children.len()));
        let depth = cursor.path().len();
        for (position, &child) in dealt.iter().enumerate() {
            let share = live / dealt.len() + usize::from(position < live % dealt.len());
            selected.push((depth, Some(child), share));
        }
        selected.extend(skipped.iter().map(|&child| (depth, Some(child), 1)));
        launches -= skipped.len();
        stranded = if children.is_empty() { stranded + live } else { stranded - skipped.len() };
    }
    Ok(paths)
}
