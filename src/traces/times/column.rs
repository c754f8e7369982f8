//! Reads a column of times in every spelling that fits it, since a late row may rule one out.

use super::spelling::{self, ANY_YEAR, DAY, Nanos, PATTERNS, SECOND, UNITS};

/// The time of an event whose cell is blank or cannot be read.
pub(super) const NO_TIME: Nanos = Nanos::MIN;

/// Numbers are taken for times since 1970, whatever their column is called, if all lie in these years.
const YEARS: std::ops::Range<Nanos> = 1990..2060;

/// No cell that is longer is a time.
const LONGEST: usize = 80;

/// A column is given up if this many of its first filled cells are no times.
const TRIES: usize = 3;

/// A column under one spelling.
pub(super) struct Reading {
    /// The pattern of the dates, or else the unit of the numbers.
    pattern: Option<String>,
    unit: Nanos,
    /// One for each event.
    pub(super) times: Vec<Nanos>,
    /// How many cells it cannot read, and the first with its event.
    pub(super) misses: usize,
    pub(super) first_miss: Option<(usize, String)>,
    has_zone: Option<bool>,
    pub(super) period: Option<Nanos>,
}

impl Reading {
    fn new(pattern: Option<&str>, unit: Nanos) -> Self {
        let (times, misses, first_miss, has_zone, period) = Default::default();
        Self {
            pattern: pattern.map(str::to_owned),
            unit,
            times,
            misses,
            first_miss,
            has_zone,
            period,
        }
    }

    /// Its value for `time-format`.
    pub(super) fn format(&self) -> &str {
        let unit = UNITS.iter().find(|unit| unit.1 == self.unit);
        self.pattern.as_deref().unwrap_or(unit.map_or("", |unit| unit.0))
    }

    pub(super) fn is_number(&self) -> bool {
        self.pattern.is_none()
    }

    /// Whether its times are those of a calendar, and not just counts or times of day.
    pub(super) fn has_dates(&self) -> bool {
        let year = |nanos: Nanos| 1970 + nanos / (365 * DAY);
        match self.pattern {
            Some(_) => self.period != Some(DAY),
            None => self.known().all(|nanos| YEARS.contains(&year(nanos))),
        }
    }

    fn known(&self) -> impl Iterator<Item = Nanos> + Clone {
        self.times.iter().copied().filter(|&time| time != NO_TIME)
    }

    fn span(&self) -> i128 {
        i128::from(self.known().max().unwrap_or(0)) - i128::from(self.known().min().unwrap_or(0))
    }

    fn read(&mut self, text: &str) -> Option<Nanos> {
        let Some(pattern) = &self.pattern else {
            // The unit is the largest in which every number is a time.
            while spelling::count(text, self.unit)?.is_none() && self.unit > 1 {
                self.unit /= 1000;
                self.times
                    .iter_mut()
                    .filter(|time| **time != NO_TIME)
                    .for_each(|time| *time /= 1000);
            }
            return spelling::count(text, self.unit)?;
        };
        let moment = spelling::moment(pattern, text)?;
        self.period = moment.period;
        (*self.has_zone.get_or_insert(moment.has_zone) == moment.has_zone).then_some(moment.nanos)
    }

    /// The times if the log crosses midnight or New Year, in two ways: with each as near as it can be to
    /// that of the row before, and with the period starting after its longest pause.
    pub(super) fn unwrapped(&self) -> Vec<Vec<Nanos>> {
        let Some(period) = self.period else { return Vec::new() };
        let mut sorted = Vec::from_iter(self.known());
        sorted.sort_unstable();
        let [Some(&first), Some(&last)] = [sorted.first(), sorted.last()] else {
            return Vec::new();
        };
        let pauses = sorted.windows(2).map(|pair| (pair[1] - pair[0], pair[1]));
        let (_, start) = pauses.chain([(first + period - last, first)]).max().unwrap_or_default();
        let shifted = |shift: &mut dyn FnMut(Nanos) -> Nanos| {
            self.times
                .iter()
                .map(|&time| if time == NO_TIME { time } else { shift(time) })
                .collect()
        };
        let mut latest = None;
        let mut nearest = |time: Nanos| {
            let before: Nanos = latest.unwrap_or(time);
            let step =
                (time.saturating_sub(before) % period + period + period / 2) % period - period / 2;
            *latest.insert(before.saturating_add(step))
        };
        vec![
            shifted(&mut nearest),
            shifted(&mut |time| time + if time < start { period } else { 0 }),
        ]
    }

    /// Takes dates without a year to be of a common year, unless one is a leap day.
    fn drop_unused_leap_day(&mut self) {
        let start =
            spelling::since_1970(jiff::civil::datetime(ANY_YEAR, 2, 29, 0, 0, 0, 0)) as Nanos;
        if self.period > Some(DAY) && !self.known().any(|time| (start..start + DAY).contains(&time))
        {
            self.times.iter_mut().filter(|time| **time > start).for_each(|time| *time -= DAY);
            self.period = Some(365 * DAY);
        }
    }
}

/// One column of times, or two that hold a date and a time of day.
#[derive(Default)]
pub(super) struct TimeColumn {
    /// Those with the fewest misses.
    pub(super) readings: Vec<Reading>,
    /// Once it is [settled](Self::settle), the other formats that fit and give the same waits.
    pub(super) rivals: Vec<String>,
    pub(super) events: usize,
    pub(super) filled: usize,
    /// The cell before, which a busy log has again.
    latest: String,
    /// The first cells that were no times in any spelling, and the first that was rounded, with their events.
    pub(super) unread: Vec<(usize, String)>,
    pub(super) rounded: Option<(usize, String)>,
}

impl TimeColumn {
    /// Adds the cell of the next event. `format` is the setting `time-format`.
    pub(super) fn add(&mut self, text: &str, format: Option<&str>) {
        let event = self.events;
        self.events += 1;
        self.filled += usize::from(!text.is_empty());
        if self.readings.is_empty() && !text.is_empty() && !self.is_given_up() {
            self.start(text, format);
        }
        let is_repeated = self.latest == text;
        text.clone_into(&mut self.latest);
        for reading in &mut self.readings {
            let known =
                reading.times.last().copied().filter(|&time| is_repeated && time != NO_TIME);
            let time =
                if text.is_empty() { Some(NO_TIME) } else { known.or_else(|| reading.read(text)) };
            reading.times.push(time.unwrap_or(NO_TIME));
            if time.is_none() {
                reading.misses += 1;
                reading.first_miss.get_or_insert_with(|| (event, text.to_owned()));
            } else if reading.is_number() && self.rounded.is_none() && spelling::is_rounded(text) {
                self.rounded = Some((event, text.to_owned()));
            }
        }
        if self.readings.len() > 1 {
            let fewest = self.readings.iter().map(|reading| reading.misses).min();
            self.readings.retain(|reading| Some(reading.misses) == fewest);
        }
    }

    fn start(&mut self, text: &str, format: Option<&str>) {
        let unit =
            |name| UNITS.iter().find(|unit| unit.0 == name).map(|unit| Reading::new(None, unit.1));
        let of_pattern = |pattern: &str| Reading::new(Some(pattern), 0);
        self.readings = match format {
            Some(format) => vec![unit(format).unwrap_or_else(|| of_pattern(format))],
            None if text.len() > LONGEST || !text.contains(|c: char| c.is_ascii_digit()) => {
                Vec::new()
            }
            None => {
                let fitting =
                    PATTERNS.iter().filter(|pattern| spelling::moment(pattern, text).is_some());
                fitting
                    .map(|pattern| of_pattern(pattern))
                    .chain([Reading::new(None, SECOND)])
                    .collect()
            }
        };
        self.readings.retain_mut(|reading| reading.read(text).is_some());
        if self.readings.is_empty() {
            self.unread.push((self.events - 1, text.to_owned()));
        }
        for reading in &mut self.readings {
            reading.times = vec![NO_TIME; self.events - 1];
            (reading.misses, reading.first_miss) =
                (self.unread.len(), self.unread.first().cloned());
        }
    }

    pub(super) fn is_given_up(&self) -> bool {
        self.unread.len() >= TRIES
    }

    /// Whether most filled cells are times.
    pub(super) fn is_mostly_read(&self) -> bool {
        self.readings.first().is_some_and(|reading| 2 * reading.misses < self.filled)
    }

    /// At the end of the file, keeps one reading of those that give the same waits. If one has the
    /// `earlier` format, which a model's training file had, it keeps that alone.
    pub(super) fn settle(&mut self, earlier: Option<&str>) {
        let readings = &mut self.readings;
        if let Some(place) = readings.iter().position(|reading| Some(reading.format()) == earlier) {
            *readings = vec![readings.swap_remove(place)];
        }
        if readings.iter().any(|reading| !reading.is_number()) {
            readings.retain(|reading| !reading.is_number());
        }
        // A year of two digits seldom comes first, and then makes days of what would be years.
        let is_rare = |reading: &Reading| reading.format().starts_with("%y");
        let usual = readings.iter().filter(|it| !is_rare(it)).map(Reading::span).min();
        readings
            .retain(|reading| !is_rare(reading) || usual.is_none_or(|span| reading.span() < span));
        let waits = |reading: &Reading| {
            let first = reading.known().next().unwrap_or(0);
            Vec::from_iter(reading.known().map(|time| time.saturating_sub(first)))
        };
        readings.dedup_by(|later, earlier| {
            let is_same = waits(later) == waits(earlier);
            // `May` fits both `%b` and `%B`, which never disagree.
            let is_rival = later.format().to_lowercase() != earlier.format().to_lowercase();
            self.rivals.extend((is_same && is_rival).then(|| later.format().to_owned()));
            is_same
        });
        readings.iter_mut().for_each(Reading::drop_unused_leap_day);
    }
}
