//! Divides work among the threads of the caller's pool. Outside a pool, the calling thread does it.
//!
//! Tasks never depend on the number of threads, so neither does a result.

use std::sync::Mutex;

use rayon::prelude::*;

use crate::Result;

/// The most tasks for a range of small items. More would only add to the cost of handing them out.
const MOST_TASKS: usize = 256;

/// Whether the calling thread belongs to a pool.
pub(crate) fn in_pool() -> bool {
    rayon::current_thread_index().is_some()
}

/// `work` on each of `items`, each as a task of its own.
pub(crate) fn map<I: Send, T: Send>(
    items: impl IntoIterator<Item = I>,
    work: impl Fn(I) -> T + Sync,
) -> Vec<T> {
    let slots: Vec<_> = items.into_iter().map(|item| Mutex::new((Some(item), None))).collect();
    run(slots.len(), &|task| {
        if let Ok(mut slot) = slots[task].lock() {
            slot.1 = slot.0.take().map(&work);
        }
    });
    slots.into_iter().filter_map(|slot| slot.into_inner().ok()?.1).collect()
}

/// As [`map`], with the first error if there is one.
pub(crate) fn try_map<I: Send, T: Send>(
    items: impl IntoIterator<Item = I>,
    work: impl Fn(I) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    map(items, work).into_iter().collect()
}

/// `work` on each number below `count`, where that is too little for a task.
pub(crate) fn map_range<T: Send>(count: usize, work: impl Fn(usize) -> T + Sync) -> Vec<T> {
    let length = count.div_ceil(MOST_TASKS).max(1);
    let block = |start: usize| Vec::from_iter((start..count.min(start + length)).map(&work));
    let mut all = Vec::with_capacity(count);
    map((0..count).step_by(length), block).into_iter().for_each(|block| all.extend(block));
    all
}

/// Values that are costly to make, and of which any will do for a task. Only as many are made as
/// there are threads that use one at the same time.
pub(crate) struct Spares<T>(Mutex<Vec<T>>);

impl<T> Spares<T> {
    pub(crate) fn new() -> Self {
        Self(Mutex::new(Vec::new()))
    }

    /// Does `work` with an idle one, or else with a `new` one.
    pub(crate) fn with<R>(&self, new: impl FnOnce() -> T, work: impl FnOnce(&mut T) -> R) -> R {
        let idle = self.0.lock().ok().and_then(|mut idle| idle.pop());
        let mut taken = idle.unwrap_or_else(new);
        let result = work(&mut taken);
        if let Ok(mut idle) = self.0.lock() {
            idle.push(taken);
        }
        result
    }
}

/// Two different tasks.
pub(crate) fn join<A: Send, B: Send>(
    first: impl FnOnce() -> A + Send,
    second: impl FnOnce() -> B + Send,
) -> (A, B) {
    if in_pool() { rayon::join(first, second) } else { (first(), second()) }
}

fn run(tasks: usize, work: &(dyn Fn(usize) + Sync)) {
    match in_pool() {
        true => (0..tasks).into_par_iter().with_max_len(1).for_each(work),
        false => (0..tasks).for_each(work),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Context;

    #[test]
    fn results_keep_their_order_with_and_without_threads() {
        let squares = || (map(0..7, |n| n * n), map_range(1000, |n| n * n));
        let expected = |count: usize| Vec::from_iter((0..count).map(|n| n * n));
        assert_eq!(squares(), (expected(7), expected(1000)));
        let in_pool = Context::default().threads(3).install(|| Ok(squares())).unwrap();
        assert_eq!(in_pool, squares());
    }
}
