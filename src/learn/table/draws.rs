//! The random choices that moves make.

use rand::{Rng as _, RngCore};

use super::problem::Problem;
use super::transitions::Table;
use crate::seed::Rng;

/// The source of a run's random choices.
pub(super) struct Draws<'a> {
    rng: &'a mut Rng,
    /// The number of codes that stand for one symbol.
    codes: usize,
}

impl<'a> Draws<'a> {
    /// `problem` must not be trivial.
    pub(super) fn new(problem: &Problem<'_>, rng: &'a mut Rng) -> Self {
        Self { rng, codes: problem.codes.own().len() }
    }

    /// A code that stands for one symbol. Half the time a class is drawn first, so that the few
    /// symbols of a small class are not lost among the many of a large one.
    pub(super) fn code(&mut self, table: &Table) -> u8 {
        if !self.chance(0.5) {
            return self.any_code();
        }
        let (class, first) = (self.below(table.classes()), self.any_code());
        let mut codes = (first..self.codes as u8).chain(0..first);
        codes.find(|&code| table.class_of(code) == class).unwrap_or(first)
    }

    /// A uniformly drawn code that stands for one symbol.
    pub(super) fn any_code(&mut self) -> u8 {
        self.below(self.codes) as u8
    }

    /// A number below `count`, or 0. The bias of this quick method is too small to matter.
    pub(super) fn below(&mut self, count: usize) -> usize {
        ((u64::from(self.rng.next_u32()) * count as u64) >> 32) as usize
    }

    /// A number below `count` that is not `taken`, if there is one.
    pub(super) fn other(&mut self, count: usize, taken: usize) -> Option<usize> {
        let drawn = self.below(count - 1);
        (count > 1).then_some(drawn + usize::from(drawn >= taken))
    }

    pub(super) fn chance(&mut self, probability: f64) -> bool {
        self.uniform() < probability
    }

    /// A number from 0 to just below 1.
    pub(super) fn uniform(&mut self) -> f64 {
        self.rng.random::<f32>().into()
    }
}
