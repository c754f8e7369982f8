//! How a caller watches long work and stops it.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use crate::{Error, Result};

/// An [`Observer`]'s answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Control {
    /// Go on.
    Continue,
    /// Stop as soon as there is a model, and return the best so far.
    Finish,
    /// Stop now, with [`Error::Cancelled`].
    Cancel,
}

/// Is told how far learning has come. Any worker thread may call it, several at once.
///
/// A closure `Fn(f64) -> Control` is an observer, and `()` is one that ignores everything.
pub trait Observer: Sync {
    /// Reports the share of the work that is done, from 0 to 1.
    fn progress(&self, done: f64) -> Control;
}

impl Observer for () {
    fn progress(&self, _done: f64) -> Control {
        Control::Continue
    }
}

impl<F: Fn(f64) -> Control + Sync> Observer for F {
    fn progress(&self, done: f64) -> Control {
        self(done)
    }
}

/// An observer and a time limit, as the learners see them.
pub(crate) struct Watch<'a> {
    observer: &'a dyn Observer,
    started: Instant,
    seconds: Option<f64>,
    finishing: AtomicBool,
}

impl<'a> Watch<'a> {
    pub(crate) fn new(observer: &'a dyn Observer, seconds: Option<f64>) -> Self {
        Self { observer, started: Instant::now(), seconds, finishing: AtomicBool::new(false) }
    }

    /// Reports progress, and says whether there is time for more work.
    pub(crate) fn go_on(&self, done: f64) -> Result<bool> {
        let late = self.seconds.is_some_and(|limit| self.started.elapsed().as_secs_f64() >= limit);
        match self.observer.progress(done.clamp(0.0, 1.0)) {
            Control::Cancel => return Err(Error::Cancelled),
            Control::Continue if !late => {}
            Control::Continue | Control::Finish => self.finishing.store(true, Ordering::Relaxed),
        }
        Ok(!self.cut_short())
    }

    /// Whether a learner has been told to finish early.
    pub(crate) fn cut_short(&self) -> bool {
        self.finishing.load(Ordering::Relaxed)
    }
}
