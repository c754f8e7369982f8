//! Ctrl-C, and SIGTERM and SIGHUP, by which systemd, Slurm and a closing terminal ask the same.

use std::time::{Duration, Instant};

/// `timeout`, systemd and shells send two signals for one request, all but at once.
const ONE_REQUEST: Duration = Duration::from_millis(200);

/// The exit code of a program that Ctrl-C has ended.
pub const INTERRUPTED: i32 = 130;

/// From now on each request to stop calls `handler`, on a thread of its own.
pub fn on_stop(mut handler: impl FnMut() + Send + 'static) {
    let mut last: Option<Instant> = None;
    keeping_nohup(|| {
        // Without the handler a signal ends the program at once, which leaves no file half written.
        let _ = ctrlc::set_handler(move || {
            if last.replace(Instant::now()).is_none_or(|last| last.elapsed() > ONE_REQUEST) {
                handler();
            }
        });
    });
}

/// Runs `install`, and then ignores SIGHUP again if it was ignored before, as under `nohup`.
#[cfg(unix)]
#[allow(unsafe_code, reason = "the standard library cannot tell whether a signal is ignored")]
fn keeping_nohup(install: impl FnOnce()) {
    // SAFETY: ignoring a signal installs no code, and no other handler of SIGHUP is displaced.
    let ignore = || unsafe { libc::signal(libc::SIGHUP, libc::SIG_IGN) };
    let was_ignored = ignore() == libc::SIG_IGN;
    install();
    if was_ignored {
        ignore();
    }
}

#[cfg(not(unix))]
fn keeping_nohup(install: impl FnOnce()) {
    install();
}
