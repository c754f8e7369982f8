//! `mergeforest._native`: the library's types as Python objects. `_native.pyi` declares them, and
//! the package's Python modules give them the manners of scikit-learn.

mod cells;
mod data;
mod diff;
mod error;
mod member;
mod model;
mod monitor;
mod probe;
mod settings;
mod study;
mod work;

use pyo3::prelude::*;

#[pymodule]
mod _native {
    use std::ffi::OsString;

    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::{
        cells::Frame,
        data::Data,
        diff::diff,
        member::Member,
        model::Model,
        monitor::Monitor,
        probe::{output_name, probe},
        settings::{Settings, setting_keys},
        study::compare,
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    /// Runs the command line, and gives its exit code.
    #[pyfunction]
    fn main(py: Python<'_>, arguments: Vec<OsString>) -> u8 {
        py.detach(|| mergeforest::cli::main(arguments))
    }

    /// Whether a table takes `text` for that very label.
    #[pyfunction]
    fn is_label(text: &str) -> bool {
        mergeforest::traces::is_label(text)
    }
}
