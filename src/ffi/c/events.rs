//! Events with times and values, and running traces.

use std::ffi::c_char;
use std::mem::MaybeUninit;

use super::results::Score;
use super::{array, call, given, p_value, produce, text};
use crate::ffi::handles::{Cursor, scored};
use crate::ffi::status::{Outcome, Status, c_string};
use crate::sample::NamedEvent;
use crate::{Error, Sample};

/// A value of an event.
#[repr(C)]
pub struct Value {
    /// The name of its column.
    pub name: *const c_char,
    /// The number or the category, as text. An empty one keeps the trace's last value.
    pub text: *const c_char,
}

/// An event with its time and values.
#[repr(C)]
pub struct Event {
    /// The name of its symbol.
    pub symbol: *const c_char,
    /// Its time in seconds since 1970, or NaN for none.
    pub time: f64,
    /// It may be NULL if `length` is 0.
    pub values: *const Value,
    /// The number of values.
    pub length: usize,
}

/// The seconds from the last event so far to the trace's final one.
#[repr(C)]
pub struct Remaining {
    /// Half of such traces take longer.
    pub median: f64,
    /// A tenth take less than this.
    pub low: f64,
    /// A tenth take more than this.
    pub high: f64,
}

fn known(time: f64) -> Option<f64> {
    Some(time).filter(|time| !time.is_nan())
}

/// The symbol of an event, and its values.
type Texts<'a> = (&'a str, Vec<(&'a str, &'a str)>);

/// # Safety
/// The pointers in `event` follow the header's rules for strings and arrays.
unsafe fn texts(event: &Event) -> Outcome<Texts<'_>> {
    // SAFETY: the caller vouches for all of them.
    unsafe {
        let values = array(event.values, event.length, "values")?.iter();
        let values =
            values.map(|value| Ok((text(value.name, "a name")?, text(value.text, "a value")?)));
        Ok((text(event.symbol, "a symbol")?, values.collect::<Outcome<_>>()?))
    }
}

fn named<'a>(event: &Event, (symbol, values): &'a Texts<'_>) -> NamedEvent<'a> {
    NamedEvent { symbol, time: known(event.time), values }
}

/// As mergeforest_sample_add, with times and values. Either all events of a sample have times, or none has.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mergeforest_sample_add_events(
    sample: Option<&mut Sample>,
    label: *const c_char,
    events: *const Event,
    length: usize,
) -> Status {
    call(|| {
        // SAFETY: the header's rule for strings.
        let label = (!label.is_null()).then(|| unsafe { text(label, "label") }).transpose()?;
        // SAFETY: the header's rule for arrays.
        let events = unsafe { array(events, length, "events") }?;
        // SAFETY: the header's rules for arrays and strings.
        let texts =
            events.iter().map(|event| unsafe { texts(event) }).collect::<Outcome<Vec<_>>>()?;
        let events =
            Vec::from_iter(events.iter().zip(&texts).map(|(event, texts)| named(event, texts)));
        Ok(given(sample, "sample")?.push_events(label, &events)?)
    })
}

/// As mergeforest_cursor_push, with a time and values. After an error, the cursor is where it was.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mergeforest_cursor_push_event(
    cursor: Option<&mut Cursor>,
    event: Option<&Event>,
) -> Status {
    call(|| {
        let event = given(event, "event")?;
        // SAFETY: the header's rules for arrays and strings.
        let texts = unsafe { texts(event) }?;
        Ok(given(cursor, "cursor")?.inner.push_event(named(event, &texts))?)
    })
}

/// The time that is left. The model and the events so far must have times.
#[unsafe(no_mangle)]
pub extern "C" fn mergeforest_cursor_remaining(
    cursor: Option<&Cursor>,
    out: Option<&mut MaybeUninit<Remaining>>,
) -> Status {
    let lacking = || {
        Error::Unsupported("a remaining time needs a model that was learned with times, and events with its times and values".into())
    };
    produce(out, || {
        let left = given(cursor, "cursor")?.inner.remaining().ok_or_else(lacking)?;
        Ok(Remaining { median: left.median, low: left.low, high: left.high })
    })
}

/// How usual the trace is if it may still be running at the time `now`, or for NaN at that of its last
/// event. The model must be probabilistic.
#[unsafe(no_mangle)]
pub extern "C" fn mergeforest_cursor_running_score(
    cursor: Option<&Cursor>,
    now: f64,
    out: Option<&mut MaybeUninit<Score>>,
) -> Status {
    produce(out, || Ok(scored(given(cursor, "cursor")?.inner.running_score(known(now)))?.into()))
}

/// The p-value of that score.
#[unsafe(no_mangle)]
pub extern "C" fn mergeforest_cursor_running_p_value(
    cursor: Option<&Cursor>,
    now: f64,
    out: Option<&mut MaybeUninit<f64>>,
) -> Status {
    produce(out, || p_value(scored(given(cursor, "cursor")?.inner.running_score(known(now)))?))
}

/// The reason for that score. The text lasts as that of mergeforest_cursor_reason does.
#[unsafe(no_mangle)]
pub extern "C" fn mergeforest_cursor_running_reason(
    cursor: Option<&mut Cursor>,
    now: f64,
    out: Option<&mut MaybeUninit<*const c_char>>,
) -> Status {
    produce(out, || {
        let cursor = given(cursor, "cursor")?;
        cursor.reason = c_string(&scored(cursor.inner.running_reason(known(now)))?.to_string());
        Ok(cursor.reason.as_ptr())
    })
}
