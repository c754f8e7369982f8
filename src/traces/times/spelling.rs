//! Times as people write them: a date by a strftime pattern, then a time of day and a zone; or a number.

use std::sync::LazyLock;

use jiff::civil::{Date, DateTime, Time};
use jiff::fmt::strtime::BrokenDownTime;

use crate::text::number;

/// A time in nanoseconds since 1970. One that has no zone counts as UTC.
pub(crate) type Nanos = i64;

pub(crate) const SECOND: Nanos = 1_000_000_000;
pub(super) const DAY: Nanos = 86_400 * SECOND;

/// The year of a date that has none. It is a leap year, so that every date exists.
pub(super) const ANY_YEAR: i16 = 2000;

/// The units of numbers, by their names in `time-format`.
pub(super) const UNITS: [(&str, Nanos); 4] =
    [("s", SECOND), ("ms", 1_000_000), ("us", 1000), ("ns", 1)];

/// What stands between the patterns of a file whose dates fit several.
pub(super) const OR: &str = " or ";

/// The patterns of dates. A `-` also stands for `/` and `.`, and beside the name of a month for a blank.
/// The empty pattern is for a time of day alone.
const DATES: [&str; 16] = [
    "%Y-%m-%d",
    "%d-%m-%Y",
    "%m-%d-%Y",
    "%d-%m-%y",
    "%m-%d-%y",
    "%y-%m-%d",
    "%d-%b-%Y",
    "%d-%b-%y",
    "%Y-%b-%d",
    "%b-%d-%Y",
    "%b %d, %Y",
    "%b %d",
    "%m-%d ",
    "%Y%m%d",
    "%y%m%d ",
    "",
];

/// The hours by which the zones of RFC 2822 and of Europe are ahead of UTC.
const ZONES: [(&str, i64); 18] = [
    ("Z", 0),
    ("UTC", 0),
    ("GMT", 0),
    ("EST", -5),
    ("EDT", -4),
    ("CST", -6),
    ("CDT", -5),
    ("MST", -7),
    ("MDT", -6),
    ("PST", -8),
    ("PDT", -7),
    ("WET", 0),
    ("WEST", 1),
    ("BST", 1),
    ("CET", 1),
    ("CEST", 2),
    ("EET", 2),
    ("EEST", 3),
];

/// Every pattern that is tried without a `time-format`.
pub(super) static PATTERNS: LazyLock<Vec<String>> = LazyLock::new(|| {
    let mut patterns = Vec::new();
    for date in DATES {
        for mark in
            ["-", "/", ".", " "].into_iter().filter(|&mark| mark != " " || date.contains("%b"))
        {
            let date = date.replace('-', mark);
            for pattern in [date.replace("%b", "%B"), date] {
                patterns.extend((!patterns.contains(&pattern)).then_some(pattern));
            }
        }
    }
    patterns
});

/// What a cell said.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Moment {
    pub(super) nanos: Nanos,
    pub(super) has_zone: bool,
    /// After how long the same text comes again, if it lacks the year or the whole date.
    pub(super) period: Option<Nanos>,
}

/// The time in `text`, which starts as `pattern` says. A time of day and a zone may follow.
pub(super) fn moment(pattern: &str, text: &str) -> Option<Moment> {
    let text = without_weekday(text.trim_matches(['[', ']']), pattern);
    let (parsed, used) = BrokenDownTime::parse_prefix(pattern.trim_end(), text).ok()?;
    if let Some(stamp) = parsed.timestamp().filter(|_| used == text.len()) {
        return Some(Moment {
            nanos: clamped(stamp.as_nanosecond()),
            has_zone: true,
            period: None,
        });
    }
    let (mut rest, is_packed) = (text.get(used..)?, pattern.trim_end().ends_with("%m%d"));
    let year = if pattern.starts_with("%y") {
        text.get(..2)
    } else {
        text.get(used.saturating_sub(2)..used)
    };
    let is_short_year =
        (pattern.starts_with("%y") || pattern.ends_with("%y")) && year?.parse::<u8>().is_err();
    // Digits alone are a date only at their full width, and a pattern that ends in a blank needs a time.
    if is_packed && (parsed.year() < Some(1970) || used < 6 || used % 2 == 1)
        || is_short_year
        || pattern.ends_with(' ') && !rest.starts_with(' ')
        || used > 0 && !is_packed && rest.starts_with(|c: char| c.is_ascii_digit())
    {
        return None;
    }
    let mut time = Time::midnight();
    if parsed.hour().is_some() {
        time = parsed.to_time().ok()?;
    } else if !rest.is_empty() || parsed.year().is_none() {
        let glue = |c: char| used > 0 && " T,@:-_".contains(c);
        (time, rest) = time_of_day(
            rest.trim_start_matches(" at").trim_start_matches(glue),
            parsed.year().is_some(),
        )?;
    }
    let (offset, rest) = zone(rest.trim_start())?;
    let offset = offset.or(parsed.offset().map(|offset| offset.seconds().into()));
    // `date` and C's `ctime` put the year last.
    let year = match (parsed.year(), rest) {
        (year, "") => year,
        (None, year) if parsed.month().is_some() => Some(year.parse().ok()?),
        _ => return None,
    };
    let (month, day) = (parsed.month().unwrap_or(1), parsed.day().unwrap_or(1));
    let date = match parsed.day_of_year() {
        Some(_) => parsed.to_date(),
        None => Date::new(year.unwrap_or(ANY_YEAR), month, day),
    };
    let date =
        date.ok().filter(|date| date.year() >= 1000 || used >= 10 && text.starts_with('0'))?;
    let period = if parsed.month().is_some() { 366 * DAY } else { DAY };
    let nanos = since_1970(date.to_datetime(time)) - i128::from(offset.unwrap_or(0) * SECOND);
    Some(Moment {
        nanos: clamped(nanos),
        has_zone: offset.is_some(),
        period: year.is_none().then_some(period),
    })
}

pub(super) fn since_1970(time: DateTime) -> i128 {
    time.duration_since(jiff::civil::datetime(1970, 1, 1, 0, 0, 0, 0)).as_nanos()
}

/// Dates such as 9999-12-31 stand for "never", and only have to come last.
fn clamped(nanos: i128) -> Nanos {
    nanos.clamp(-i128::from(Nanos::MAX), Nanos::MAX.into()) as Nanos
}

/// Whether `time` is a moment at all, and neither blank nor such a date.
pub(super) fn is_real(time: Nanos) -> bool {
    time.unsigned_abs() < Nanos::MAX.unsigned_abs()
}

fn without_weekday<'t>(text: &'t str, pattern: &str) -> &'t str {
    let is_day = |name: &&str| text.get(..3).is_some_and(|start| start.eq_ignore_ascii_case(name));
    let has_day = text.starts_with(char::is_alphabetic)
        && ["mon", "tue", "wed", "thu", "fri", "sat", "sun"].iter().any(is_day)
        && !pattern.to_lowercase().starts_with("%a");
    if has_day {
        text.trim_start_matches(char::is_alphabetic).trim_start_matches([',', ' '])
    } else {
        text
    }
}

/// The time of day that `text` starts with, and the rest. It needs a colon unless it is `after_date`.
fn time_of_day(text: &str, after_date: bool) -> Option<(Time, &str)> {
    let length =
        text.bytes().take_while(|byte| byte.is_ascii_digit() || b":.,".contains(byte)).count();
    let (figures, rest) = (&text[..length], text[length..].trim_start());
    let mut parts = figures.split([':', '.', ',']);
    let first = parts.next()?;
    let [hour, minute, second] = match first.len() {
        1 | 2 if after_date || figures[first.len()..].starts_with(':') => {
            [first, parts.next()?, parts.next().unwrap_or("00")]
        }
        4 | 6 if after_date => {
            [&first[..2], &first[2..4], if first.len() == 6 { &first[4..] } else { "00" }]
        }
        _ => return None,
    };
    let fraction = parts.next().unwrap_or_default().bytes().chain([b'0'; 9]).take(9);
    let nanos = fraction.fold(0, |nanos, digit| 10 * nanos + i32::from(digit - b'0'));
    let [hour, minute, second] =
        [hour, minute, second].map(|part| part.parse::<i8>().ok().filter(|_| part.len() <= 2));
    let is = |mark: &str| rest.get(..2).is_some_and(|start| start.eq_ignore_ascii_case(mark));
    let (hour, rest) = match hour? {
        hour @ 0..=12 if is("am") || is("pm") => {
            (hour % 12 + if is("pm") { 12 } else { 0 }, &rest[2..])
        }
        hour => (hour, rest),
    };
    // A leap second counts as the one before it.
    let second = second.map(|second| if second == 60 { 59 } else { second });
    Some((Time::new(hour, minute?, second?, nanos).ok().filter(|_| parts.next().is_none())?, rest))
}

/// The seconds by which the zone at the start of `text` is ahead of UTC, and the rest. A name that is not
/// known is taken for local time.
fn zone(text: &str) -> Option<(Option<i64>, &str)> {
    let (name, rest) =
        text.split_at(text.bytes().take_while(u8::is_ascii_uppercase).count().min(4));
    let (sign, rest) = match rest.trim_start().split_at_checked(1) {
        Some((sign @ ("+" | "-"), rest)) => (if sign == "+" { 1 } else { -1 }, rest),
        _ => {
            let hours = ZONES.iter().find(|zone| zone.0 == name).map(|zone| zone.1);
            return Some((hours.map(|hours| 3600 * hours), rest.trim_start()));
        }
    };
    let (figures, rest) = rest.split_at(rest.find([' ', '[']).unwrap_or(rest.len()));
    let (hours, minutes) =
        figures.split_once(':').or(figures.split_at_checked(2)).unwrap_or((figures, ""));
    let minutes = if minutes.is_empty() { 0 } else { minutes.parse::<u8>().ok()? };
    let seconds = 3600 * i64::from(hours.parse::<u8>().ok()?) + 60 * i64::from(minutes);
    // Go and JavaScript add the zone's name to its offset.
    let rest =
        Some(rest.trim_start()).filter(|rest| rest.starts_with(|c: char| c.is_ascii_digit()));
    Some((Some(sign * seconds), rest.unwrap_or_default()))
}

/// The number in `text` as a count of `unit`s. The inner option is empty if that is too many nanoseconds.
pub(super) fn count(text: &str, unit: Nanos) -> Option<Option<Nanos>> {
    // Nanoseconds since 1970 have more digits than a float.
    if let Ok(whole) = text.parse::<i64>() {
        return Some(whole.checked_mul(unit).filter(|&nanos| nanos > Nanos::MIN));
    }
    let number = number(text).ok().filter(|number| number.is_finite())?;
    let fraction = ((number - number.floor()) * unit as f64).round() as Nanos;
    let fits = (number * unit as f64).abs() < 9e18;
    Some(fits.then(|| number.floor() as Nanos * unit + fraction))
}

/// Whether `text` is a long number of which a spreadsheet has kept only a few digits, as in `1.9E+12`.
pub(super) fn is_rounded(text: &str) -> bool {
    let Some((digits, exponent)) = text.split_once("E+") else { return false };
    number(digits).is_ok()
        && exponent.parse::<usize>().is_ok_and(|exponent| exponent >= 9 && digits.len() < 9)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The different times that the patterns find in `text`, in UTC.
    fn readings(text: &str) -> Vec<String> {
        let moments = PATTERNS.iter().filter_map(|pattern| moment(pattern, text));
        let stamp =
            |it: Moment| jiff::Timestamp::from_nanosecond(it.nanos.into()).unwrap().to_string();
        std::collections::BTreeSet::from_iter(moments.map(stamp)).into_iter().collect()
    }

    #[test]
    fn each_usual_spelling_has_one_reading() {
        for text in [
            "2031-03-24T21:05:00Z",
            "2031-03-24 21:05",
            "2031/03/24 21:05:00",
            "2031-03-24 21:05:00,000",
            "2031-03-24T22:05:00+01:00",
            "2031-03-24 20:05:00 -0100",
            "2031-03-24 22:05:00+01",
            "2031-03-24 21:05:00 +0000 UTC m=+0.1",
            "2031-03-24 21:05:00 GMT",
            "2031-03-24-21.05.00.000",
            "2031-03-24T22:05+01:00[Europe/Paris]",
            "24.03.2031 21:05",
            "3/24/2031 9:05 PM",
            "3/24/2031, 9:05:00 pm",
            "24-Mar-2031 21:05:00",
            "24-MAR-31 09.05.00.000000 PM",
            "24 March 2031 21:05",
            "[24/Mar/2031:14:05:00 -0700]",
            "Mon, 24 Mar 2031 16:05:00 EST",
            "Mar 24, 2031 @ 21:05:00.000",
            "Monday, March 24, 2031 at 9:05 PM",
            "Mon Mar 24 21:05:00 2031",
            "Mon Mar 24 22:05:00 CET 2031",
            "Mon Mar 24 2031 22:05:00 GMT+0100 (Central European Time)",
            "20310324210500",
            "20310324T210500Z",
            "310324 210500",
        ] {
            assert_eq!(readings(text), ["2031-03-24T21:05:00Z"], "{text}");
        }
        assert_eq!(readings("Mar  4 12:05:01.25 AM"), ["2000-03-04T00:05:01.25Z"]);
        assert_eq!(readings("9:05"), ["2000-01-01T09:05:00Z"]);
        assert_eq!(readings("01/02/2031").len(), 2);
    }

    #[test]
    fn other_text_is_no_time() {
        for text in [
            "2030-02-30",
            "12",
            "10.5",
            "1.2.3",
            "1899583680000",
            "10.0.0.1",
            "25:00",
            "May 5",
            "2030-01-01 x",
            "é1:é",
        ] {
            assert_eq!(readings(text), [""; 0], "{text}");
        }
    }
}
