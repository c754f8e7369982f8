//! A position in the merge tree, and uniform random steps down from it.
//!
//! Listing a node's children means trying every (red, blue) pair. Drawing a pair, and drawing
//! again if it is refused, is just as uniform and usually takes a handful of trials.

use rand::{Rng as _, RngCore};
use rustc_hash::FxHashSet;

use crate::merge::{MergeSpace, Refinement, retrace};
use crate::seed::QuickRng as Rng;
use crate::{Context, Result};

/// A state merger and the refinements in force.
pub(super) struct Cursor<'s, S: MergeSpace + ?Sized> {
    pub(super) space: &'s mut S,
    path: Vec<Refinement>,
}

impl<'s, S: MergeSpace + ?Sized> Cursor<'s, S> {
    pub(super) fn new(space: &'s mut S) -> Self {
        Self { space, path: Vec::new() }
    }

    pub(super) fn path(&self) -> &[Refinement] {
        &self.path
    }

    pub(super) fn is_at_leaf(&self) -> bool {
        self.space.blues().is_empty()
    }

    pub(super) fn descend(&mut self, refinement: Refinement) -> Result<()> {
        self.space.apply(refinement)?;
        self.path.push(refinement);
        Ok(())
    }

    pub(super) fn climb_to(&mut self, depth: usize) -> Result<()> {
        while self.path.len() > depth {
            self.space.undo()?;
            self.path.pop();
        }
        Ok(())
    }

    pub(super) fn go_to(&mut self, path: &[Refinement]) -> Result<()> {
        retrace(&mut self.path, path, |step| match step {
            Some(refinement) => self.space.apply(refinement),
            None => self.space.undo(),
        })
    }

    /// Steps to a uniformly drawn child that is not `pruned`. Says whether there was one.
    #[inline]
    pub(super) fn step(
        &mut self,
        rng: &mut Rng,
        pruned: impl Fn(Refinement) -> bool,
    ) -> Result<bool> {
        let mut draws = Draws::new(self.space);
        while let Some(refinement) = draws.next(self.space, rng) {
            if !pruned(refinement) && self.space.apply_if_allowed(refinement)? {
                self.path.push(refinement);
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Steps at random until it reaches a leaf. `context` can cancel it, and is told `done`.
    pub(super) fn walk(&mut self, rng: &mut Rng, context: &Context<'_>, done: f64) -> Result<()> {
        while self.step(rng, |_| false)? {
            if self.path.len().is_multiple_of(1024) {
                context.go_on(done)?;
            }
        }
        Ok(())
    }

    /// `wanted` different children that are not `pruned`, or all if there are fewer, in
    /// uniformly random order.
    pub(super) fn children(
        &mut self,
        wanted: usize,
        rng: &mut Rng,
        pruned: impl Fn(Refinement) -> bool,
    ) -> Result<Vec<Refinement>> {
        let (mut children, mut seen) = (Vec::new(), FxHashSet::default());
        let mut draws = Draws::new(self.space);
        while children.len() < wanted
            && let Some(refinement) = draws.next(self.space, rng)
        {
            let allowed = match refinement {
                _ if pruned(refinement) || !seen.insert(refinement) => false,
                Refinement::Merge { red, blue } => self.space.allows(red, blue)?,
                Refinement::Promote { .. } => true,
            };
            children.extend(allowed.then_some(refinement));
        }
        Ok(children)
    }
}

/// The candidates of a node in random order. It draws with replacement, which needs no memory,
/// for as many draws as there are candidates; then it deals each once, so that none is missed.
struct Draws {
    choices: u32,
    blues: u32,
    with_replacement: u64,
    undealt: Option<Vec<(u32, u32)>>,
}

impl Draws {
    #[inline]
    fn new(space: &(impl MergeSpace + ?Sized)) -> Self {
        let (choices, blues) = (space.reds().len() as u32 + 1, space.blues().len() as u32);
        Self {
            choices,
            blues,
            with_replacement: u64::from(choices) * u64::from(blues),
            undealt: None,
        }
    }

    // As a call, this makes a whole ensemble a sixth slower.
    #[inline(always)]
    fn next(&mut self, space: &(impl MergeSpace + ?Sized), rng: &mut Rng) -> Option<Refinement> {
        let (choice, blue) = if self.with_replacement > 0 {
            self.with_replacement -= 1;
            // Each half of a draw is scaled to its range. The bias is too small to matter.
            let draw = rng.next_u64();
            let below = |half: u32, count: u32| (u64::from(half) * u64::from(count)) >> 32;
            (below(draw as u32, self.choices) as u32, below((draw >> 32) as u32, self.blues) as u32)
        } else {
            self.deal(rng)?
        };
        let blue = *space.blues().get(blue as usize)?;
        let red = space.reds().get(choice as usize);
        Some(red.map_or(Refinement::Promote { blue }, |&red| Refinement::Merge { red, blue }))
    }

    #[cold]
    fn deal(&mut self, rng: &mut Rng) -> Option<(u32, u32)> {
        let (choices, blues) = (self.choices, self.blues);
        let all =
            || (0..blues).flat_map(|blue| (0..choices).map(move |choice| (choice, blue))).collect();
        let undealt = self.undealt.get_or_insert_with(all);
        (!undealt.is_empty()).then(|| undealt.swap_remove(rng.random_range(0..undealt.len())))
    }
}
