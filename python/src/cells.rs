//! Python's values as text. The plain types are converted here, for speed, and anything else by a
//! function that the caller gives.

use std::collections::hash_map::Entry;
use std::fmt::Write;

use mergeforest::sample::Names;
use mergeforest::traces::{self, Column};
use pyo3::types::{PyBool, PyDict, PyFloat, PyInt, PyList, PyString, PyTuple};
use pyo3::{intern, prelude::*};
use rustc_hash::FxHashMap;

use crate::data::purpose;
use crate::error::exception;
use crate::settings::Settings;

fn integer(value: &Bound<'_, PyAny>) -> Option<i64> {
    value.cast_exact::<PyInt>().ok()?.extract().ok()
}

/// Lists of symbols, each numbered by its name.
#[derive(Default)]
pub struct Words {
    names: Names,
    symbols: Vec<u32>,
    ends: Vec<usize>,
}

impl Words {
    /// `lists` holds lists, tuples or arrays. `name` gets each symbol that is no string once, with
    /// the position of its list.
    pub fn new(lists: &Bound<'_, PyList>, name: &Bound<'_, PyAny>) -> PyResult<Self> {
        let (mut words, mut integers) = (Self::default(), FxHashMap::default());
        let others = PyDict::new(lists.py());
        for (position, list) in lists.iter().enumerate() {
            // One array at a time, since many new lists would set off the garbage collector.
            let is_array = !list.is_instance_of::<PyList>() && !list.is_instance_of::<PyTuple>();
            let list =
                if is_array { list.call_method0(intern!(list.py(), "tolist"))? } else { list };
            for symbol in list.try_iter()? {
                let symbol = symbol?;
                let mut named = || {
                    let text = name.call1((&symbol, position))?;
                    words.names.intern(text.cast::<PyString>()?.to_str()?).map_err(exception)
                };
                let number = match symbol.cast_exact::<PyString>() {
                    Ok(text) => words.names.intern(text.to_str()?).map_err(exception)?,
                    Err(_) => match integer(&symbol).map(|integer| integers.entry(integer)) {
                        Some(Entry::Occupied(known)) => *known.get(),
                        Some(Entry::Vacant(new)) => *new.insert(named()?),
                        // If it cannot be hashed, `name` says so better.
                        None => match others.get_item(&symbol).ok().flatten() {
                            Some(known) => known.extract()?,
                            None => {
                                let number = named()?;
                                others.set_item(&symbol, number)?;
                                number
                            }
                        },
                    },
                };
                words.symbols.push(number);
            }
            words.ends.push(words.symbols.len());
        }
        Ok(words)
    }

    pub fn iter(&self) -> impl Iterator<Item = impl Iterator<Item = &str> + Clone> {
        let starts = [0].into_iter().chain(self.ends.iter().copied());
        starts.zip(&self.ends).map(|(start, &end)| {
            self.symbols[start..end].iter().map(|&number| self.names.name(number))
        })
    }
}

#[pyclass(frozen, module = "mergeforest._native")]
pub struct Frame(pub traces::Frame);

#[pymethods]
impl Frame {
    /// Each of `columns` is a name, the cells, and, if its integers are times since 1970, the
    /// nanoseconds in their unit. `text` gives any other cell as a string or a list of strings.
    #[new]
    fn new(
        name: &str,
        columns: Vec<(String, Bound<'_, PyList>, Option<i64>)>,
        text: &Bound<'_, PyAny>,
    ) -> PyResult<Self> {
        let columns = (columns.into_iter())
            .map(|(name, cells, unit)| Ok((name, column(&cells, unit, text)?)))
            .collect::<PyResult<Vec<_>>>()?;
        traces::Frame::new(name, columns).map(Self).map_err(exception)
    }

    fn used_columns(&self, settings: &Settings, learning: bool) -> PyResult<Vec<usize>> {
        traces::used_columns(&self.0, &settings.0, purpose(learning)).map_err(exception)
    }
}

fn column(
    cells: &Bound<'_, PyList>,
    unit: Option<i64>,
    text: &Bound<'_, PyAny>,
) -> PyResult<Column> {
    let (mut column, mut room) = (Column::default(), String::new());
    for cell in cells {
        if let Ok(string) = cell.cast_exact::<PyString>() {
            column.push(string.to_str()?);
        } else if let Some(number) = integer(&cell) {
            room.clear();
            // Writing to a string cannot fail.
            let _ = match unit {
                Some(unit) => write!(room, "{}", time(number, unit)),
                None => write!(room, "{number}"),
            };
            column.push(&room);
        } else if let Ok(truth) = cell.cast_exact::<PyBool>() {
            column.push(if truth.is_true() { "True" } else { "False" });
        } else if let Ok(number) = cell.cast_exact::<PyFloat>() {
            match number.value() {
                missing if missing.is_nan() => column.push(""),
                // Adding 0 takes the sign off -0.
                whole if whole.fract() == 0.0 => column.push(&format!("{:.0}", whole + 0.0)),
                _ => column.push(number.str()?.to_str()?),
            }
        } else if cell.is_none() {
            column.push("");
        } else {
            let converted = text.call1((cell,))?;
            match converted.cast::<PyString>() {
                Ok(string) => column.push(string.to_str()?),
                Err(_) => column.push_list(&converted.extract::<Vec<String>>()?),
            }
        }
    }
    Ok(column)
}

/// A time as text. Those past the year 9999, which stand for "never", stay in that year.
fn time(count: i64, unit: i64) -> jiff::civil::DateTime {
    let since = jiff::SignedDuration::from_nanos_i128(
        (i128::from(count) * i128::from(unit)).clamp(-(1 << 90), 1 << 90),
    );
    jiff::civil::datetime(1970, 1, 1, 0, 0, 0, 0).saturating_add(since)
}
