//! Records, and the fields that they have.

use serde::{Deserialize, Serialize};

use super::families::Families;
use super::family::{CellKind, Slot};
use crate::error::quoted;
use crate::settings::{Reading, Settings, same_name};
use crate::traces::{Event, column_named};
use crate::{Error, Result, Sample};

/// Larger numbers could overflow when they are squared and summed.
const LARGEST: f64 = 1e100;

/// What a record has in one field.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Cell {
    /// Nothing.
    Missing,
    /// A number.
    Number(f64),
    /// A category, the words of a text or the symbols of a trace.
    Tokens(Vec<Box<str>>),
}

/// One thing to learn from or to predict.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Record {
    /// Its class, if that is known.
    pub label: Option<String>,
    /// A cell for each field other than the class, in the order of `fields`.
    pub cells: Vec<Cell>,
}

impl Record {
    /// The trace at `index` of `sample`, as `particle` takes it.
    pub fn of_trace(sample: &Sample, index: usize) -> Self {
        let symbols = sample.trace(index).symbols.iter();
        let tokens = symbols.map(|symbol| sample.alphabet().name(symbol.0).into());
        Self { label: None, cells: vec![Cell::Tokens(tokens.collect())] }
    }

    /// What stands for `event` in the digest of a feed.
    pub(crate) fn of_event(event: &Event) -> Self {
        Self { label: None, cells: vec![Cell::Tokens(event.cells.clone())] }
    }

    /// The symbols of a record that is a trace.
    pub(crate) fn trace(&self) -> Option<&[Box<str>]> {
        match &self.cells[..] {
            [Cell::Tokens(symbols)] => Some(symbols),
            _ => None,
        }
    }
}

/// The columns that a mixture models, each with its family.
#[derive(Clone, Debug)]
pub struct Fields {
    pub(super) class: Option<String>,
    pub(super) names: Vec<String>,
    pub(super) blanks: Vec<Slot>,
    /// Which cells of the class column stand for which label.
    pub(super) reading: Reading,
}

impl Fields {
    /// The `fields` of `settings`, whose labels are read by `blank-label` and `missing`.
    pub fn of(settings: &Settings, families: &Families) -> Result<Self> {
        Ok(Self {
            reading: settings.reading.clone(),
            ..Self::new(&settings.online.fields, families)?
        })
    }

    /// The fields that the setting `fields` names. Each of its `entries` is `COLUMN:KIND`.
    pub fn new(entries: &[String], families: &Families) -> Result<Self> {
        let mut fields = Self {
            class: None,
            names: Vec::new(),
            blanks: Vec::new(),
            reading: Reading::default(),
        };
        let wrong = |message: String| Err(Error::Setting(message));
        for entry in entries {
            let Some((name, kind)) = entry.rsplit_once(':') else {
                return wrong(format!(
                    "fields has {} without a kind; write COLUMN:KIND",
                    quoted(entry)
                ));
            };
            let (name, kind) = (name.trim().to_owned(), kind.trim());
            if !same_name(kind, "class") {
                fields.blanks.push(families.blank(kind)?);
                fields.names.push(name);
            } else if fields.class.replace(name).is_some() {
                return wrong("fields has two columns of the kind class; keep one".to_owned());
            }
        }
        if let Some(class) = &fields.class
            && column_named(&fields.names, class).is_some()
        {
            return wrong(format!("fields has the class {} twice; keep one", quoted(class)));
        }
        if fields.names.is_empty() {
            return wrong(
                "a mixture needs columns to model; name them, as in fields=label:class,size:gaussian"
                    .to_owned(),
            );
        }
        Ok(fields)
    }

    /// The column of the labels, if there is one.
    pub fn class(&self) -> Option<&str> {
        self.class.as_deref()
    }

    /// The other columns, in the order of a record's cells.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// The positions of the cells that hold numbers.
    pub fn numeric(&self) -> impl Iterator<Item = usize> + Clone {
        (0..self.names.len()).filter(|&field| self.blanks[field].input() == CellKind::Number)
    }

    /// Refuses a record whose cells do not suit the fields.
    pub(super) fn check(&self, record: &Record) -> Result<(), String> {
        let (found, expected) = (record.cells.len(), self.names.len());
        if found != expected {
            return Err(format!("a record has {found} cells, and the mixture {expected} fields"));
        }
        for ((cell, name), blank) in record.cells.iter().zip(&self.names).zip(&self.blanks) {
            let admitted = match (cell, blank.input()) {
                (Cell::Number(number), CellKind::Number) if number.abs() <= LARGEST => {
                    blank.admit(*number)
                }
                (Cell::Number(_) | Cell::Tokens(_), CellKind::Number) => {
                    Err("a number within 1e100")
                }
                (Cell::Number(_), _) => Err("tokens"),
                _ => Ok(()),
            };
            admitted.map_err(|expected| format!("{} must be {expected}", quoted(name)))?;
        }
        Ok(())
    }
}
