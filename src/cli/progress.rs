//! A progress bar or line on a terminal, and Ctrl-C.

use std::fmt::Display;
use std::io::IsTerminal;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use mergeforest::{Control, Observer};

use super::signals;

const STEPS: u64 = 1000;

/// Quick work shows no bar at all.
const QUIET_AT_FIRST: Duration = Duration::from_millis(300);

static INTERRUPTED: AtomicBool = AtomicBool::new(false);

/// From now on a first Ctrl-C or other request to stop finishes with what is done so far, and
/// a second one quits.
pub fn finish_on_interrupt() {
    signals::on_stop(|| {
        if INTERRUPTED.swap(true, Ordering::Relaxed) {
            std::process::exit(signals::INTERRUPTED);
        }
    });
}

/// Whether there has been a request to stop.
pub fn is_interrupted() -> bool {
    INTERRUPTED.load(Ordering::Relaxed)
}

/// The bar is cleared when this is dropped.
pub struct Progress(Option<ProgressBar>);

impl Progress {
    pub fn new(activity: &'static str) -> Self {
        let style = ProgressStyle::with_template("{prefix} {wide_bar} {percent}% {elapsed}");
        let bar = |style| ProgressBar::new(STEPS).with_style(style).with_prefix(activity);
        Self(style.ok().filter(|_| std::io::stderr().is_terminal()).map(bar))
    }
}

impl Observer for Progress {
    fn progress(&self, done: f64) -> Control {
        if let Some(bar) = self.0.as_ref().filter(|bar| bar.elapsed() > QUIET_AT_FIRST) {
            bar.set_position(bar.position().max((done * STEPS as f64) as u64));
        }
        if is_interrupted() { Control::Finish } else { Control::Continue }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.0.iter().for_each(ProgressBar::finish_and_clear);
    }
}

/// A line that tells how far work of unknown length has come. It is cleared when this is dropped.
pub struct Line(Progress);

impl Line {
    pub fn new() -> Self {
        let line = Progress::new("");
        let style = ProgressStyle::with_template("{wide_msg}");
        line.0.iter().zip(style).for_each(|(bar, style)| bar.set_style(style));
        Self(line)
    }

    pub fn show(&self, text: impl Display) {
        if let Some(bar) = self.0.0.as_ref().filter(|bar| bar.elapsed() > QUIET_AT_FIRST) {
            bar.set_message(text.to_string());
        }
    }
}
