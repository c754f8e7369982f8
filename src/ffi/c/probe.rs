//! Learning by testing a system.

use std::ffi::{CString, c_char, c_void};
use std::mem::MaybeUninit;
use std::ptr;

use super::inputs::{Options, or_defaults};
use super::{given, produce, text, texts};
use crate::ffi::handles::{self, Handle};
use crate::ffi::status::{Status, c_string};
use crate::probe::System;
use crate::{Error, Result};

/// Sends `input` to a system and returns its output, which must last until the next call. An
/// `input` of NULL asks for a reset, whose answer is any string. An answer of NULL says that the
/// system has failed. It is called only on the calling thread, and must not throw or longjmp.
pub type Answer =
    Option<unsafe extern "C" fn(input: *const c_char, user: *mut c_void) -> *const c_char>;

/// A system to test, and for how long.
#[repr(C)]
pub struct Probing {
    /// The system.
    pub answer: Answer,
    /// Is passed to `answer`.
    pub user: *mut c_void,
    /// The names of the inputs.
    pub inputs: *const *const c_char,
    /// Their number.
    pub input_count: usize,
    /// Go on until the tests are complete for up to this many more states than the model has.
    pub extra_states: usize,
    /// Stop when the inputs and resets reach this number; 0 for no limit.
    pub budget: u64,
    /// A reset costs as much as this many inputs; 0 for 1.
    pub reset_cost: f64,
    /// A file that gets each test as it runs, and that a later call goes on from; or NULL.
    pub log: *const c_char,
}

struct Callback {
    answer: unsafe extern "C" fn(*const c_char, *mut c_void) -> *const c_char,
    user: *mut c_void,
}

impl Callback {
    fn ask(&self, input: Option<CString>) -> Result<String> {
        // SAFETY: the callback takes `user` and a string or null, and returns a string or null.
        let output = unsafe {
            let input = input.as_ref().map_or(ptr::null(), |input| input.as_ptr());
            text((self.answer)(input, self.user), "its answer")
        };
        output
            .map(str::to_owned)
            .map_err(|cause| Error::System(format!("the system has failed: {cause}")))
    }
}

impl System for Callback {
    fn reset(&mut self) -> Result<()> {
        self.ask(None).map(drop)
    }

    fn step(&mut self, input: &str) -> Result<String> {
        self.ask(Some(c_string(input)))
    }
}

/// Learns a Mealy machine by testing a system. `settings` may be NULL. mergeforest_model_summary
/// says what is then known. If the system fails, so does the call, and the log has the tests so far.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mergeforest_probe(
    probing: Option<&Probing>,
    settings: Option<&Options>,
    out: Option<&mut MaybeUninit<Box<Handle>>>,
) -> Status {
    produce(out, || {
        let probing = given(probing, "probing")?;
        // SAFETY: the header's rules for arrays and strings.
        let (inputs, log) = unsafe {
            let log = if probing.log.is_null() { "" } else { text(probing.log, "log")? };
            (texts(probing.inputs, probing.input_count)?, log)
        };
        let probe =
            handles::probe(&inputs, probing.extra_states, probing.budget, probing.reset_cost, log);
        let mut system = Callback { answer: given(probing.answer, "answer")?, user: probing.user };
        Handle::probed(&probe, &mut system, &or_defaults(settings))
    })
}
