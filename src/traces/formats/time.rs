//! The times of events: ISO 8601 dates, with or without a zone, and numbers.

use jiff::fmt::temporal::Pieces;

use crate::traces::number;

/// A moment. Only those of one [`Kind`] can be compared.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Time {
    whole: i64,
    /// The bits of a number from 0 up to 1, which are ordered as the number is.
    fraction: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Kind {
    Number,
    Date,
    ZonedDate,
}

/// Reads the times of one column, which must all be of one kind.
#[derive(Default)]
pub(crate) struct Clock(Option<Kind>);

impl Clock {
    /// The time in `text`, or what is wrong with it and the fix.
    pub(crate) fn read(&mut self, text: &str) -> Result<Time, &'static str> {
        let (kind, time) = parse(text)?;
        match (*self.0.get_or_insert(kind), kind) {
            (first, kind) if first == kind => Ok(time),
            (Kind::Number, _) | (_, Kind::Number) => {
                Err("the column has both numbers and dates; write all times alike")
            }
            _ => Err("the column has times with a zone and without; give all a zone, or none"),
        }
    }
}

/// Whether `text` is written as a date, even one that cannot be read.
pub(crate) fn is_date(text: &str) -> bool {
    parse(text).is_ok_and(|(kind, _)| kind != Kind::Number) || has_year_last(text)
}

fn parse(text: &str) -> Result<(Kind, Time), &'static str> {
    let time = |whole, fraction: f64| Time { whole, fraction: fraction.abs().to_bits() };
    // Nanoseconds since 1970 have more digits than a float.
    if let Ok(whole) = text.parse() {
        return Ok((Kind::Number, time(whole, 0.0)));
    } else if let Some(number) = number(text).ok().filter(|number| number.abs() < 9e18) {
        return Ok((Kind::Number, time(number.floor() as i64, number - number.floor())));
    } else if text.is_empty() {
        return Err("fill it in or remove the row");
    } else if has_year_last(text) {
        return Err("such dates could be day-first or month-first, so write them as 2030-12-31");
    }
    let unknown = "write an ISO date such as 2030-12-31 23:59:59, or a plain number";
    let pieces = Pieces::parse(text).map(Pieces::into_owned).or_else(|_| {
        // As databases and Go print them.
        let iso = text.replacen('/', "-", 2).replace(" +", "+").replace(" -", "-");
        Pieces::parse(&iso.replace(" UTC", "Z")).map(Pieces::into_owned).map_err(|_| unknown)
    })?;
    let civil = pieces.date().to_datetime(pieces.time().unwrap_or_default());
    let offset = pieces.to_numeric_offset();
    let seconds = civil.duration_since(jiff::civil::DateTime::MIN).as_secs()
        - offset.map_or(0, |offset| i64::from(offset.seconds()));
    let kind = if offset.is_some() { Kind::ZonedDate } else { Kind::Date };
    Ok((kind, time(seconds, f64::from(civil.subsec_nanosecond()) / 1e9)))
}

/// The times that a date with its year last means, if it is day-first and if it is month-first.
pub(crate) fn both_readings(text: &str) -> [Option<Time>; 2] {
    let read = |day_first: bool| {
        let mut numbers = text.split(|c: char| !c.is_ascii_digit()).filter(|part| !part.is_empty());
        let [first, second, year, hour, minute, seconds] =
            [(); 6].map(|()| numbers.next().map_or(Some(0), |part| part.parse::<i16>().ok()));
        let (day, month) = if day_first { (first?, second?) } else { (second?, first?) };
        let hour = match text.to_ascii_lowercase().trim_start_matches(|c: char| !c.is_alphabetic())
        {
            "" => hour?,
            "am" => hour? % 12,
            "pm" => hour? % 12 + 12,
            _ => return None,
        };
        // As POSIX reads two digits.
        let year = year? + [2000, 1900, 0][usize::from(year? > 68) + usize::from(year? > 99)];
        let [month, day, hour, minute, seconds] =
            [month, day, hour, minute?, seconds?].map(|part| i8::try_from(part).unwrap_or(-1));
        let civil = jiff::civil::DateTime::new(year, month, day, hour, minute, seconds, 0).ok()?;
        Some(Time {
            whole: civil.duration_since(jiff::civil::DateTime::MIN).as_secs(),
            fraction: 0,
        })
    };
    // With a zone, the time on the clock does not give the order.
    let has_zone = text.split_once(':').is_some_and(|(_, rest)| rest.contains(['+', '-']));
    if has_year_last(text) && !has_zone { [true, false].map(read) } else { [None; 2] }
}

/// Whether `text` starts as `31/12/2030`, `12-31-30` or `31.12.2030` do.
fn has_year_last(text: &str) -> bool {
    let date = text.split([' ', 'T', ',']).next().unwrap_or_default();
    let digits = |part: &str| part.bytes().all(|byte| byte.is_ascii_digit()).then_some(part.len());
    let mut parts = date.split(['/', '.', '-']).map(digits);
    matches!(
        [(); 4].map(|()| parts.next()),
        [Some(Some(1 | 2)), Some(Some(1 | 2)), Some(Some(2 | 4)), None]
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_of_one_kind_are_ordered_however_they_are_written() {
        for ascending in [
            &["-2.5", "-2", "0,25", "9", "10", "1700000000000000001", "1700000000000000002"][..],
            &["1969-12-31", "2030-01-01 09:00", "2030/01/01 09:00:00.5", "2030-01-01T09:00:01"],
            &["2030-01-01T10:00+02:00", "2030-01-01 08:30:00 UTC", "2030-01-01 08:00:00 -0100"],
        ] {
            let mut clock = Clock::default();
            let times: Vec<_> = ascending.iter().map(|text| clock.read(text).unwrap()).collect();
            assert!(times.is_sorted_by(|a, b| a < b), "{ascending:?}");
        }
    }

    #[test]
    fn a_time_that_leaves_doubt_is_refused() {
        for (first, second, cause) in [
            ("1", "01/02/2030 10:00", "day-first or month-first"),
            ("1", "1.2.30", "day-first or month-first"),
            ("1", "2030-01-01", "numbers and dates"),
            ("2030-01-01T10:00Z", "2030-01-01T10:00", "zone"),
            ("1", "2030-02-30", "ISO"),
            ("1", "NaN", "ISO"),
        ] {
            let mut clock = Clock::default();
            clock.read(first).unwrap();
            assert!(clock.read(second).unwrap_err().contains(cause), "{second}");
        }
    }
}
