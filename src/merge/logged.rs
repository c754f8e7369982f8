//! A vector that can take its writes back.

use crate::StateId;

/// A value for each state, with an undo log.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Logged<T> {
    values: Vec<T>,
    log: Vec<(StateId, T)>,
}

impl<T: Copy> Logged<T> {
    pub(crate) fn new(values: Vec<T>) -> Self {
        Self { values, log: Vec::new() }
    }

    #[inline]
    pub(crate) fn get(&self, state: StateId) -> T {
        self.values[state.index()]
    }

    #[inline]
    pub(crate) fn values(&self) -> &[T] {
        &self.values
    }

    #[inline]
    pub(crate) fn set(&mut self, state: StateId, value: T) {
        let old = std::mem::replace(&mut self.values[state.index()], value);
        self.log.push((state, old));
    }

    /// For what only saves work, and so need not be taken back.
    #[inline]
    pub(crate) fn unlogged(&mut self, state: StateId) -> &mut T {
        &mut self.values[state.index()]
    }

    /// Makes all writes permanent.
    pub(crate) fn forget(&mut self) {
        self.log.clear();
    }

    /// The moment that [`rollback`](Self::rollback) can return to.
    #[inline]
    pub(crate) fn mark(&self) -> usize {
        self.log.len()
    }

    #[inline]
    pub(crate) fn rollback(&mut self, mark: usize) {
        for &(state, old) in self.log[mark..].iter().rev() {
            self.values[state.index()] = old;
        }
        self.log.truncate(mark);
    }
}
