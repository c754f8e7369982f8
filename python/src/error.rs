//! The library's errors as exceptions.

use std::io;

use mergeforest::Error;
use mergeforest::settings::SECTIONS;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::settings::keyword;

/// `OSError` or one of its subclasses for a file, and `ValueError` for the rest.
pub fn exception(error: Error) -> PyErr {
    match &error {
        Error::Io { source, .. } => io::Error::new(source.kind(), error.to_string()).into(),
        _ => PyValueError::new_err(worded(&error)),
    }
}

/// A message of the library, with keywords where it names flags.
pub fn worded(message: &impl ToString) -> String {
    let names = SECTIONS.iter().flat_map(|section| section.keys).map(|key| key.name);
    let message = message.to_string().replace(" --open", " open=True").replace("--now", "now");
    names.fold(message, |text, name| {
        let text = text.replace(&format!(" --{name}"), &format!(" {}", keyword(name)));
        match text.strip_prefix(name) {
            Some(rest) if rest.starts_with(' ') => keyword(name) + rest,
            _ => text,
        }
    })
}
