//! Divides work among the threads of the caller's pool. Outside a pool, the calling thread does it.
//!
//! Tasks never depend on the number of threads, so neither does a result. And since work forks only
//! here, [`measure`] can tell how many threads it could keep busy.

use std::cell::Cell;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use rayon::prelude::*;

use crate::Result;

/// The most tasks for a range of small items. More would only add to the cost of handing them out.
const MOST_TASKS: usize = 256;

thread_local! {
    /// Within [`measure`], the time so far that more threads would have saved.
    static SAVED: Cell<Option<Duration>> = const { Cell::new(None) };
}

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

/// Things that are dear to set up, and of which any will do for a task. So there are only as many as
/// threads use at once.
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
    match SAVED.get() {
        Some(before) => {
            let ((a, a_time), (b, b_time)) = (timed(first), timed(second));
            note_fork(before, &[a_time, b_time]);
            (a, b)
        }
        None if in_pool() => rayon::join(first, second),
        None => (first(), second()),
    }
}

fn run(tasks: usize, work: &(dyn Fn(usize) + Sync)) {
    match SAVED.get() {
        Some(before) => {
            note_fork(before, &Vec::from_iter((0..tasks).map(|task| timed(|| work(task)).1)));
        }
        None if in_pool() => (0..tasks).into_par_iter().with_max_len(1).for_each(work),
        None => (0..tasks).for_each(work),
    }
}

/// The time of a piece of work. No number of threads makes it more than `work / span` times as fast.
#[derive(Clone, Copy, Debug, Default)]
pub struct Cost {
    /// On one thread.
    pub work: Duration,
    /// That of its longest chain of steps that wait for each other.
    pub span: Duration,
}

/// Does `work`, and gives its cost. It must run within a pool, of which it uses one thread.
pub fn measure<T>(work: impl FnOnce() -> T) -> (T, Cost) {
    let outside = SAVED.get();
    let result = timed(work);
    SAVED.set(outside);
    result
}

fn timed<T>(work: impl FnOnce() -> T) -> (T, Cost) {
    SAVED.set(Some(Duration::ZERO));
    let clock = Instant::now();
    let result = work();
    let work = clock.elapsed();
    (result, Cost { work, span: work.saturating_sub(SAVED.get().unwrap_or_default()) })
}

/// Side by side, `tasks` would have taken only the longest of their spans.
fn note_fork(before: Duration, tasks: &[Cost]) {
    let work: Duration = tasks.iter().map(|task| task.work).sum();
    let span = tasks.iter().map(|task| task.span).max().unwrap_or_default();
    SAVED.set(Some(before + work - span));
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

    #[test]
    fn a_fork_saves_all_but_its_longest_span() {
        let seconds = Duration::from_secs;
        let cost = |work, span| Cost { work: seconds(work), span: seconds(span) };
        note_fork(seconds(100), &[cost(9, 2), cost(4, 4), cost(1, 1)]);
        assert_eq!(SAVED.take(), Some(seconds(100 + 14 - 4)));
    }
}
