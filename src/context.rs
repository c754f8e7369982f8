//! Where long work runs, and how a caller watches it and stops it.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use crate::parallel::in_pool;
use crate::{Error, Result, address_space};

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

/// The threads, the observer and the deadline of a piece of work. None of them changes a result,
/// unless it ends the work early.
///
/// The library never uses rayon's global pool, whose threads a forked child would lack.
#[derive(Clone)]
pub struct Context<'a> {
    observer: &'a dyn Observer,
    threads: usize,
    started: Instant,
    seconds: Option<f64>,
    finishing: Arc<AtomicBool>,
    /// The shares of the whole work at which this piece of it starts and ends.
    span: [f64; 2],
}

impl Default for Context<'_> {
    fn default() -> Self {
        Self::new(&())
    }
}

impl<'a> Context<'a> {
    /// Work on all cores and without a deadline, which reports to `observer`.
    pub fn new(observer: &'a dyn Observer) -> Self {
        let (started, finishing) = (Instant::now(), Arc::default());
        Self { observer, threads: 0, started, seconds: None, finishing, span: [0.0, 1.0] }
    }

    /// Sets the number of threads; 0 is one for each core, or `RAYON_NUM_THREADS`.
    #[must_use]
    pub fn threads(self, threads: usize) -> Self {
        Self { threads, ..self }
    }

    /// Finishes with the best result so far once `seconds` have passed from now.
    #[must_use]
    pub fn time_limit(self, seconds: Option<f64>) -> Self {
        Self { started: Instant::now(), seconds, ..self }
    }

    /// Runs `work` on the threads, which end with it. Within a rayon pool, that pool is used.
    pub fn install<T: Send>(&self, work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
        if in_pool() {
            return work();
        }
        let pool =
            rayon::ThreadPoolBuilder::new().num_threads(address_space::threads(self.threads));
        let failed = |cause| Error::Setting(format!("cannot start threads: {cause}; set fewer"));
        pool.build_scoped(|thread| thread.run(), |pool| pool.install(work)).map_err(failed)?
    }

    /// Reports the share of the work that is `done`, and says whether there is time for more.
    pub fn go_on(&self, done: f64) -> Result<bool> {
        let late = self.seconds.is_some_and(|limit| self.started.elapsed().as_secs_f64() >= limit);
        match self.observer.progress(self.of_whole(done.clamp(0.0, 1.0))) {
            Control::Cancel => return Err(Error::Cancelled),
            Control::Continue if !late => {}
            Control::Continue | Control::Finish => self.finishing.store(true, Ordering::Relaxed),
        }
        Ok(!self.cut_short())
    }

    /// The context of the piece of this work that runs `from` one share of it `to` another.
    pub(crate) fn part(&self, from: f64, to: f64) -> Self {
        Self { span: [from, to].map(|share| self.of_whole(share)), ..self.clone() }
    }

    /// The context of a short piece of work whose progress is not worth telling.
    pub(crate) fn unmeasured(&self) -> Self {
        Self { span: [0.0; 2], ..self.clone() }
    }

    fn of_whole(&self, share: f64) -> f64 {
        self.span[0] + share * (self.span[1] - self.span[0])
    }

    /// Reports that all work is done. It is too late to stop it.
    pub(crate) fn finish(&self) {
        self.observer.progress(1.0);
    }

    /// Whether the work has been told to finish early.
    pub fn cut_short(&self) -> bool {
        self.finishing.load(Ordering::Relaxed)
    }
}
