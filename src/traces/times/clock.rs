//! Reads single times: that of `--now`, and those of a feed, which cannot wait for the whole column.

use super::spelling::{self, ANY_YEAR, DAY, Nanos, OR, PATTERNS, SECOND, UNITS};
use crate::error::quoted;
use crate::{Error, Result, Sample};

/// The seconds of `text` in a `format`, which is a pattern or a unit. If it lacks the year or the date, it is
/// the one that is `near` a given time.
fn seconds_in(text: &str, format: &str, near: Option<f64>) -> Option<f64> {
    let seconds = |nanos: Nanos| nanos as f64 / SECOND as f64;
    if let Some(unit) = UNITS.iter().find(|unit| unit.0 == format) {
        return spelling::count(text, unit.1)?.map(seconds);
    }
    let moment = spelling::moment(format, text)?;
    let Some(period) = moment.period else { return Some(seconds(moment.nanos)) };
    // Without a year, a date is taken to be of a common one, as it is in a whole column.
    let march = spelling::since_1970(jiff::civil::datetime(ANY_YEAR, 3, 1, 0, 0, 0, 0)) as Nanos;
    let leap_day = if period > DAY { DAY } else { 0 };
    let time = seconds(moment.nanos - if moment.nanos >= march { leap_day } else { 0 });
    let period = seconds(period - leap_day);
    Some(near.map_or(time, |near| time + ((near - time) / period).round() * period))
}

/// The seconds of `text`: in the known `format` if it fits that, and else in any spelling, if all that fit agree.
pub(crate) fn seconds(text: &str, format: Option<&str>, near: Option<f64>) -> Result<f64, String> {
    if let Some(seconds) = format.and_then(|format| seconds_in(text, format, near)) {
        return Ok(seconds);
    }
    let patterns = PATTERNS.iter().filter(|pattern| !pattern.starts_with("%y"));
    let mut fitting = patterns.filter_map(|pattern| seconds_in(text, pattern, near));
    match fitting.next() {
        Some(first) if fitting.all(|other| other == first) => Ok(first),
        Some(_) => Err(format!(
            "the time {} can be read in two ways; write it as 2027-01-31 09:30:00, or set --time-format",
            quoted(text)
        )),
        None => Err(format!("{} is no time; write it as 2027-01-31 09:30:00", quoted(text))),
    }
}

/// Whether a time that was read is a moment, and no date such as 9999-12-31.
pub(crate) fn is_real(seconds: f64) -> bool {
    seconds.abs() < (Nanos::MAX / SECOND) as f64
}

impl Sample {
    /// The seconds of a time that is written as those of its file are, or in any plain way.
    pub fn time(&self, text: &str) -> Result<f64> {
        let Some(latest) = self.latest_time() else {
            return Err(Error::Setting(format!(
                "--now needs times, and {} has none; for unfinished traces use --open",
                self.name()
            )));
        };
        let format = self.provenance.time_format.as_deref().unwrap_or("s");
        let (text, format) = (text.trim(), format.split(OR).next().unwrap_or(format));
        let found = match self.provenance.has_vague_times {
            false => seconds(text, Some(format), Some(latest)),
            // A full date may be far from what those times were taken to be. A time of day cannot.
            true => [format, ""]
                .iter()
                .find_map(|it| seconds_in(text, it, Some(latest)))
                .ok_or_else(|| {
                    format!(
                        "the times in {} do not tell the full date; write it as they are written",
                        self.name()
                    )
                }),
        };
        found.map_err(|cause| Error::Setting(format!("--now: {cause}")))
    }
}
