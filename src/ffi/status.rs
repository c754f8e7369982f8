//! Turns errors and panics into a status and a message.

use std::any::Any;
use std::cell::RefCell;
use std::ffi::{CString, c_char};
use std::fmt;
use std::panic::{self, AssertUnwindSafe};

use crate::Error;

/// How a call ended. Later releases may add values.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    /// It succeeded.
    Ok = 0,
    /// A null pointer, an index out of range, too small an array, or text that is not UTF-8.
    BadArgument = 1,
    /// A file could not be read or written.
    IoError = 2,
    /// A line of a trace or ini file is wrong.
    BadLine = 3,
    /// A model file is damaged, or is not a model.
    BadModel = 4,
    /// A setting is misspelt, has a bad value or contradicts another.
    BadSetting = 5,
    /// The settings ask for something that mergeforest does not have.
    Unsupported = 6,
    /// The data do not suit the job, or exceed a limit.
    BadData = 7,
    /// A host's state merger failed, or a system that is being tested.
    HostError = 8,
    /// The progress callback cancelled the work.
    Cancelled = 9,
    /// A bug in mergeforest. Handles may still be freed.
    InternalError = 10,
}

/// Why a call failed.
#[derive(Debug)]
pub struct Failure {
    pub status: Status,
    message: String,
}

pub type Outcome<T = ()> = Result<T, Failure>;

impl Failure {
    pub fn argument(message: String) -> Self {
        Self { status: Status::BadArgument, message }
    }

    fn panic(payload: &(dyn Any + Send)) -> Self {
        let text = payload.downcast_ref::<String>().map(String::as_str);
        let cause = text.or_else(|| payload.downcast_ref().copied()).unwrap_or("a panic");
        Self { status: Status::InternalError, message: format!("a bug in mergeforest: {cause}") }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let status = match error {
            Error::Io { .. } => Status::IoError,
            Error::Line { .. } | Error::Unclear { .. } => Status::BadLine,
            Error::Model { .. } => Status::BadModel,
            Error::Setting(_) => Status::BadSetting,
            Error::Unsupported(_) => Status::Unsupported,
            Error::Data(_) => Status::BadData,
            Error::Host(_) | Error::System(_) => Status::HostError,
            Error::Cancelled => Status::Cancelled,
        };
        Self { status, message: error.to_string() }
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

thread_local! {
    static LAST: RefCell<(Status, CString)> = RefCell::new((Status::Ok, CString::default()));
}

/// Runs `work` so that nothing unwinds into the caller, and records a failure for this thread.
pub fn guard<T>(work: impl FnOnce() -> Outcome<T>) -> Outcome<T> {
    let outcome = panic::catch_unwind(AssertUnwindSafe(work));
    outcome.unwrap_or_else(|payload| Err(Failure::panic(&*payload))).inspect_err(|failure| {
        // A C++ destructor may call us after this thread's storage has gone.
        let _ = LAST.try_with(|last| last.replace((failure.status, c_string(&failure.message))));
    })
}

/// The status of this thread's last failure.
#[cfg(any(test, feature = "cpp"))]
pub fn last_status() -> Status {
    LAST.try_with(|last| last.borrow().0).unwrap_or(Status::InternalError)
}

/// The message of this thread's last failure, valid until its next.
pub fn last_message() -> *const c_char {
    LAST.try_with(|last| last.borrow().1.as_ptr()).unwrap_or(c"".as_ptr())
}

/// `text` for C, which has no room for a zero byte.
pub fn c_string(text: &str) -> CString {
    CString::new(text.replace('\0', "\u{fffd}")).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_becomes_a_status() {
        let failure = guard::<()>(|| panic!("state {} is lost", std::hint::black_box(7)));
        assert_eq!(failure.unwrap_err().to_string(), "a bug in mergeforest: state 7 is lost");
        assert_eq!(last_status(), Status::InternalError);
        assert_eq!(std::thread::spawn(last_status).join().unwrap(), Status::Ok);
    }
}
