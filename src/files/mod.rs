//! Input and output: text that is read by the line or whole, CSV, and files that are replaced
//! atomically.

mod csv_writer;
mod decode;
mod destination;
mod lock;
mod outputs;
mod source;
mod workbook;

use std::io::Read;
use std::path::{Path, PathBuf};

pub use self::csv_writer::CsvWriter;
pub(crate) use self::csv_writer::{is_formula, unguarded};
pub(crate) use self::decode::encoding;
pub(crate) use self::lock::Lock;
pub use self::outputs::{FileKind, Outputs};
pub use self::source::Source;
use crate::{Error, Result};

/// The text of a file, with the name that messages give it.
#[derive(Clone, Debug)]
pub struct Text {
    /// The path, or what stands for one.
    pub name: String,
    /// The content, without a byte order mark.
    pub content: String,
}

impl Text {
    /// Text that is already in memory.
    pub fn new(name: &str, content: &str) -> Self {
        Self { name: name.to_owned(), content: content.to_owned() }
    }

    /// Reads a file.
    pub fn open(path: &Path) -> Result<Self> {
        Source::open(path)?.try_into()
    }

    /// Reads `source` to its end, calling it `path`.
    pub fn read(path: &Path, source: impl Read) -> Result<Self> {
        Source::new(&path.display().to_string(), source)?.try_into()
    }

    pub(crate) fn error(&self, line: usize, message: impl Into<String>) -> Error {
        Error::at(&self.name, line, message)
    }
}

impl TryFrom<Source<'_>> for Text {
    type Error = Error;

    fn try_from(source: Source<'_>) -> Result<Self> {
        Ok(Self { name: source.name().to_owned(), content: source.into_string()? })
    }
}

impl<'a> From<&'a Text> for Source<'a> {
    fn from(text: &'a Text) -> Self {
        Self::of_text(&text.name, &text.content)
    }
}

/// `prefix` with `suffix` added to its last part.
pub fn with_suffix(prefix: &Path, suffix: &str) -> PathBuf {
    let mut path = prefix.as_os_str().to_owned();
    path.push(suffix);
    path.into()
}
