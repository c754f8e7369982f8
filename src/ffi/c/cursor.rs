//! One trace, an event at a time.

use std::ffi::c_char;
use std::mem::MaybeUninit;

use super::results::{Next, Prediction, Score};
use super::{call, fill, given, p_value, produce, text};
use crate::Label;
use crate::ffi::handles::{Cursor, Handle, scored};
use crate::ffi::status::{Failure, Status, c_string};

/// Makes a cursor at the empty trace. It keeps what it needs of `model`.
#[unsafe(no_mangle)]
pub extern "C" fn mergeforest_cursor_new(
    model: Option<&Handle>,
    out: Option<&mut MaybeUninit<Box<Cursor>>>,
) -> Status {
    produce(out, || Ok(Cursor::new(given(model, "model")?)))
}

/// Makes a second cursor at the same place, to try another continuation.
#[unsafe(no_mangle)]
pub extern "C" fn mergeforest_cursor_copy(
    cursor: Option<&Cursor>,
    out: Option<&mut MaybeUninit<Box<Cursor>>>,
) -> Status {
    produce(out, || Ok(given(cursor, "cursor")?.clone().into()))
}

/// Adds an event to the trace. The model need not know `symbol`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mergeforest_cursor_push(
    cursor: Option<&mut Cursor>,
    symbol: *const c_char,
) -> Status {
    call(|| {
        // SAFETY: the header's rule for strings.
        given(cursor, "cursor")?.inner.push_name(unsafe { text(symbol, "symbol") }?);
        Ok(())
    })
}

/// The vote on the trace if it ends here.
#[unsafe(no_mangle)]
pub extern "C" fn mergeforest_cursor_predict(
    cursor: Option<&Cursor>,
    out: Option<&mut MaybeUninit<Prediction>>,
) -> Status {
    produce(out, || Ok(given(cursor, "cursor")?.inner.probabilities().prediction().into()))
}

/// Writes the probability of each of the model's labels if the trace ends here.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mergeforest_cursor_probabilities(
    cursor: Option<&Cursor>,
    out: *mut f64,
    capacity: usize,
) -> Status {
    let probabilities = || {
        let cursor = &given(cursor, "cursor")?.inner;
        let (all, labels) = (cursor.probabilities(), cursor.model().labels().len());
        Ok((0..labels).map(|label| all.of(Label::new(label))).collect())
    };
    // SAFETY: the header's rule for arrays.
    unsafe { fill(out, capacity, probabilities) }
}

/// The natural logarithm of the probability that `symbol` comes next, or for NULL that the trace
/// ends here. The model must be probabilistic.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mergeforest_cursor_log_probability(
    cursor: Option<&Cursor>,
    symbol: *const c_char,
    out: Option<&mut MaybeUninit<f64>>,
) -> Status {
    produce(out, || {
        // SAFETY: the header's rule for strings.
        let name = (!symbol.is_null()).then(|| unsafe { text(symbol, "symbol") }).transpose()?;
        given(cursor, "cursor")?.log_probability(name)
    })
}

/// Writes the `length` likeliest next events, the likeliest first. There are as many events as the
/// model has symbols, and the end. The model must be probabilistic.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mergeforest_cursor_next(
    cursor: Option<&Cursor>,
    out: *mut Next,
    length: usize,
) -> Status {
    let events = || match scored(given(cursor, "cursor")?.inner.next_events(length))? {
        events if events.len() == length => Ok(events.into_iter().map(Next::from).collect()),
        all => {
            Err(Failure::argument(format!("length is {length}; there are {} events", all.len())))
        }
    };
    // SAFETY: the header's rule for arrays.
    unsafe { fill(out, length, events) }
}

/// How usual the trace is if it ends here. The model must be probabilistic.
#[unsafe(no_mangle)]
pub extern "C" fn mergeforest_cursor_score(
    cursor: Option<&Cursor>,
    out: Option<&mut MaybeUninit<Score>>,
) -> Status {
    produce(out, || Ok(scored(given(cursor, "cursor")?.inner.score())?.into()))
}

/// As mergeforest_model_p_values, for the trace if it ends here.
#[unsafe(no_mangle)]
pub extern "C" fn mergeforest_cursor_p_value(
    cursor: Option<&Cursor>,
    out: Option<&mut MaybeUninit<f64>>,
) -> Status {
    produce(out, || p_value(scored(given(cursor, "cursor")?.inner.score())?))
}

/// In words, why the trace gets its score if it ends here, or from a model without scores its
/// label. The text lasts until the next such call on `cursor`, or until that is freed.
#[unsafe(no_mangle)]
pub extern "C" fn mergeforest_cursor_reason(
    cursor: Option<&mut Cursor>,
    out: Option<&mut MaybeUninit<*const c_char>>,
) -> Status {
    produce(out, || {
        let cursor = given(cursor, "cursor")?;
        cursor.reason = c_string(&cursor.inner.reason().to_string());
        Ok(cursor.reason.as_ptr())
    })
}

/// Frees a cursor.
#[unsafe(no_mangle)]
pub extern "C" fn mergeforest_cursor_free(cursor: Option<Box<Cursor>>) {
    drop(cursor);
}
