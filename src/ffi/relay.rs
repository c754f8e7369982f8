//! Passes the workers' progress reports to a foreign callback, one at a time.

use std::ffi::c_int;
use std::sync::Mutex;
use std::sync::atomic::{AtomicI32, Ordering};

use crate::{Control, Observer};

/// What a progress callback returns.
#[repr(C)]
#[derive(Clone, Copy)]
pub enum Verdict {
    /// Go on.
    Continue = 0,
    /// Stop as soon as there is a model, and return the best so far.
    Finish = 1,
    /// Stop now, without a model. Any other value means this too.
    Cancel = 2,
}

impl Verdict {
    fn of(answer: c_int) -> Self {
        let known = [Self::Continue, Self::Finish];
        known.into_iter().find(|&verdict| verdict as c_int == answer).unwrap_or(Self::Cancel)
    }
}

/// An observer whose callback never runs twice at once, never sees progress fall, and is not
/// called again once it has cancelled.
pub struct Relay<F> {
    /// The callback, and the last share that it was told.
    callback: Mutex<(F, f64)>,
    /// The sternest verdict so far.
    verdict: AtomicI32,
}

impl<F: FnMut(f64) -> c_int + Send> Relay<F> {
    pub fn new(callback: F) -> Self {
        Self { callback: Mutex::new((callback, 0.0)), verdict: (Verdict::Continue as c_int).into() }
    }

    fn control(&self) -> Control {
        match Verdict::of(self.verdict.load(Ordering::Relaxed)) {
            Verdict::Continue => Control::Continue,
            Verdict::Finish => Control::Finish,
            Verdict::Cancel => Control::Cancel,
        }
    }
}

impl<F: FnMut(f64) -> c_int + Send> Observer for Relay<F> {
    fn progress(&self, done: f64) -> Control {
        // Waiting would stall the workers, and deadlock a callback that calls the library.
        if let Ok(mut guard) = self.callback.try_lock()
            && self.control() != Control::Cancel
        {
            let (callback, told) = &mut *guard;
            *told = told.max(done);
            self.verdict.fetch_max(Verdict::of(callback(*told)) as c_int, Ordering::Relaxed);
        }
        self.control()
    }
}
