//! The C ABI. `include/mergeforest.h` is generated from here, doc comments included.
//!
//! Handles arrive as optional references and boxes, so that null checks cannot be forgotten.
//! Only strings and arrays are raw pointers, and the header's opening comment is their contract.

mod cursor;
mod events;
mod inputs;
mod mealy;
mod member;
mod model;
mod results;

use std::ffi::{CStr, CString, c_char};
use std::mem::MaybeUninit;
use std::{ptr, slice};

use super::handles::Handle;
use super::status::{self, Failure, Outcome, Status};
use crate::model::{Score, Task};
use crate::predictor::Scoring;
use crate::{Context, Error, Model, Predictor, Sample};

/// The release of the library, as MAJOR.MINOR.PATCH. Never freed.
#[unsafe(no_mangle)]
pub extern "C" fn mergeforest_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}

/// The message of the last call that failed on this thread, valid until the next one fails there.
/// Never NULL.
#[unsafe(no_mangle)]
pub extern "C" fn mergeforest_last_error() -> *const c_char {
    status::last_message()
}

fn call(work: impl FnOnce() -> Outcome) -> Status {
    status::guard(work).map_or_else(|failure| failure.status, |()| Status::Ok)
}

/// A call with one result, which is written only on success.
fn produce<T>(out: Option<&mut MaybeUninit<T>>, work: impl FnOnce() -> Outcome<T>) -> Status {
    call(|| {
        given(out, "out")?.write(work()?);
        Ok(())
    })
}

/// A call whose result is an array, which is written only on success.
///
/// # Safety
/// `out` is null or has room for `capacity` items.
unsafe fn fill<T>(out: *mut T, capacity: usize, work: impl FnOnce() -> Outcome<Vec<T>>) -> Status {
    call(|| {
        let items = work()?;
        if items.len() > capacity {
            let needed = items.len();
            return Err(Failure::argument(format!("capacity is {capacity}; {needed} are needed")));
        }
        for (position, item) in items.into_iter().enumerate() {
            let out = given(ptr::NonNull::new(out), "out")?;
            // SAFETY: `position` is below `capacity`.
            unsafe { out.add(position).write(item) };
        }
        Ok(())
    })
}

fn given<T>(argument: Option<T>, name: &str) -> Outcome<T> {
    argument.ok_or_else(|| Failure::argument(format!("{name} is NULL")))
}

/// # Safety
/// `string` is null, or ends in a zero byte and lasts for `'a`.
unsafe fn text<'a>(string: *const c_char, name: &str) -> Outcome<&'a str> {
    given(ptr::NonNull::new(string.cast_mut()), name)?;
    // SAFETY: it is not null, and the caller vouches for the rest.
    let string = unsafe { CStr::from_ptr(string) };
    string.to_str().map_err(|_| Failure::argument(format!("{name} is not UTF-8")))
}

/// # Safety
/// `items` is null or holds `length` items that last for `'a`.
unsafe fn array<'a, T>(items: *const T, length: usize, name: &str) -> Outcome<&'a [T]> {
    if length == 0 {
        return Ok(&[]);
    }
    given(ptr::NonNull::new(items.cast_mut()), name)?;
    // SAFETY: it is not null, and the caller vouches for the rest.
    Ok(unsafe { slice::from_raw_parts(items, length) })
}

/// # Safety
/// `strings` is null or holds `length` strings that suit [`text`].
unsafe fn texts<'a>(strings: *const *const c_char, length: usize) -> Outcome<Vec<&'a str>> {
    // SAFETY: the caller vouches for the array and its strings.
    unsafe { array(strings, length, "symbols")?.iter().map(|&s| text(s, "a symbol")).collect() }
}

/// One of a handle's strings, or null.
fn lend(strings: Option<&Vec<CString>>, index: usize) -> *const c_char {
    strings.and_then(|strings| strings.get(index)).map_or(ptr::null(), |string| string.as_ptr())
}

/// Runs `work` on a model and a sample, on all cores if the sample is large enough to pay for
/// starting them.
fn predict<T: Send>(
    model: Option<&Handle>,
    sample: Option<&Sample>,
    work: impl FnOnce(&Model, &Sample) -> T + Send,
) -> Outcome<T> {
    const WORTH_THREADS: usize = 1000;
    let (model, sample) = (&given(model, "model")?.model, given(sample, "sample")?);
    if sample.len() < WORTH_THREADS {
        return Ok(work(model, sample));
    }
    Ok(Context::default().install(|| Ok(work(model, sample)))?)
}

/// Gives the model's figures at `task` by their keys, and NaN for one that is not defined.
fn evaluate(
    model: Option<&Handle>,
    sample: Option<&Sample>,
    task: Task,
) -> Outcome<impl Fn(&str) -> f64> {
    let scoring = Scoring { task: Some(task), ..Scoring::default() };
    let figures = predict(model, sample, |model, it| model.evaluate(&it.into(), &scoring))??;
    Ok(move |key: &str| figures.get(key).unwrap_or(f64::NAN))
}

fn p_value(score: Score) -> Outcome<f64> {
    let cause = "this model gives no p-values; learn it again with this release";
    Ok(score.p_value.ok_or_else(|| Error::Unsupported(cause.to_owned()))?)
}
