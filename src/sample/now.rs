//! What time it is by the events of a log or a feed, a few of which may have wrong dates.
//!
//! One date in the future would make every running trace overdue. So a time is doubted if the pause before it is far
//! longer than any so far. To doubt a true time only delays an alarm.

use super::Sample;

/// A pause is doubted if it is `FAR` times the longest so far, once there have been `FEWEST_TIMES`. Between random
/// arrivals, fewer than one in 40,000 is.
const FAR: f64 = 10.0;
const FEWEST_TIMES: usize = 10;

/// In a log, at most one trace in this many is doubted. More are taken for a real break.
const TRACES_PER_DOUBT: usize = 20;

impl Sample {
    /// The time of its latest event that is not doubted.
    pub(crate) fn latest_time(&self) -> Option<f64> {
        let mut ends = Vec::from_iter(self.iter().filter_map(|trace| Some(trace.span()?[1])));
        ends.sort_unstable_by(f64::total_cmp);
        let sure = (ends.len() - ends.len().div_ceil(TRACES_PER_DOUBT)).max(FEWEST_TIMES);
        let (mut now, mut longest) = (*ends.first().filter(|_| self.has_clock())?, 0.0);
        for (rank, end) in ends.into_iter().enumerate() {
            if rank >= sure && end - now > FAR * longest {
                break;
            }
            (now, longest) = (end, (end - now).max(longest));
        }
        Some(now)
    }
}

/// The time of a feed. It follows a doubted time once the next event is as far off, and it can go back.
#[derive(Debug, Default)]
pub(crate) struct Clock {
    pub(crate) now: Option<f64>,
    ticks: usize,
    longest: f64,
    doubted: Option<f64>,
}

impl Clock {
    /// Takes the `time` of the next event.
    pub(crate) fn tick(&mut self, time: f64) {
        let pause = time - self.now.unwrap_or(time);
        if self.ticks < FEWEST_TIMES || pause.abs() <= FAR * self.longest {
            (self.now, self.longest, self.doubted) = (Some(time), pause.max(self.longest), None);
        } else if let Some(before) = self.doubted.replace(time) {
            self.now = Some(before.min(time));
        }
        self.ticks += 1;
    }
}
