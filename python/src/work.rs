//! Runs the library without the GIL.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use mergeforest::{Control, Observer, Result};
use pyo3::prelude::*;

use crate::error::exception;

/// How often the calling thread looks for Ctrl-C and reports progress.
const POLL: Duration = Duration::from_millis(100);

/// That of a main thread, on which the command line runs the same work.
const STACK_BYTES: usize = 8 << 20;

/// Runs `work` on the calling thread, while Python's other threads go on.
pub fn detached<T: Send>(py: Python<'_>, work: impl FnOnce() -> Result<T> + Send) -> PyResult<T> {
    py.detach(work).map_err(exception)
}

/// Runs `work` that may be long. Python handles signals only on its main thread, so the work gets
/// another, and the caller's waits, calls `progress` with the share done, and cancels the work if
/// that or a signal's handler raises.
pub fn watched<T: Send>(
    py: Python<'_>,
    progress: Option<Py<PyAny>>,
    work: impl FnOnce(&dyn Observer) -> Result<T> + Send,
) -> PyResult<T> {
    let (done, cancelled) = (AtomicU64::new(0), AtomicBool::new(false));
    let observer = |share: f64| {
        // The bits of numbers from 0 up are ordered as the numbers are.
        done.fetch_max(share.abs().to_bits(), Relaxed);
        if cancelled.load(Relaxed) { Control::Cancel } else { Control::Continue }
    };
    let attend = |py: Python<'_>| {
        py.check_signals()?;
        let share = f64::from_bits(done.load(Relaxed));
        progress.iter().try_for_each(|report| report.call1(py, (share,)).map(drop))
    };
    py.detach(|| {
        thread::scope(|scope| {
            let (running, ended) = mpsc::channel::<()>();
            let worker =
                thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, || {
                    let _running = running;
                    work(&observer)
                })?;
            while ended.recv_timeout(POLL) == Err(RecvTimeoutError::Timeout) {
                Python::attach(attend).inspect_err(|_| cancelled.store(true, Relaxed))?;
            }
            worker
                .join()
                .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
                .map_err(exception)
        })
    })
}
