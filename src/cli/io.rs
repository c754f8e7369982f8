//! The standard streams.

use std::fmt::Display;
use std::io::{self, BufWriter, StdoutLock, Write};
use std::path::Path;

use mergeforest::files::Text;

use mergeforest::{AnyModel, Data, Error, Model, Result, Settings, Source};

/// What messages call the standard input.
pub const STDIN: &str = "stdin";

pub fn is_stdin(path: &Path) -> bool {
    path == Path::new("-")
}

/// A file, or stdin for `-`.
pub fn source(path: &Path) -> Result<Source<'static>> {
    if is_stdin(path) { Source::new(STDIN, io::stdin().lock()) } else { Source::open(path) }
}

/// The whole text of a [`source`].
pub fn text(path: &Path) -> Result<Text> {
    source(path)?.try_into()
}

/// The model in `path`, for a command that needs automata.
pub fn automata(path: &Path) -> Result<Model> {
    Model::parse(&text(path)?)
}

/// Reads what `model` is to predict, and prints the notes on it.
pub fn test_data(path: &Path, model: &AnyModel, settings: &Settings) -> Result<Data<'static>> {
    let data = model.read(source(path)?, settings)?;
    data.notes_for(model.automata().ok()).iter().for_each(say);
    Ok(data)
}

/// Writes a message to stderr. If that is closed, there is nobody to tell.
pub fn say(message: impl Display) {
    let _ = writeln!(io::stderr(), "{message}");
}

/// Writes a command's result to stdout.
pub fn print(write: impl FnOnce(&mut BufWriter<StdoutLock<'_>>) -> io::Result<()>) -> Result<()> {
    let mut out = BufWriter::with_capacity(1 << 16, io::stdout().lock());
    let written = write(&mut out).and_then(|()| out.flush());
    written.map_err(stdout_failed)
}

pub fn stdout_failed(source: io::Error) -> Error {
    Error::Io { action: "write", path: "stdout".to_owned(), source }
}

pub fn print_json(value: &impl serde::Serialize) -> Result<()> {
    print(|out| {
        serde_json::to_writer_pretty(&mut *out, value)?;
        writeln!(out)
    })
}

/// Refuses to replace a file that the command was asked to read.
pub fn check_not_input(output: &Path, input: &Path) -> Result<()> {
    match (output.canonicalize(), input.canonicalize()) {
        (Ok(a), Ok(b)) if a == b => {
            Err(Error::Setting(format!("{} is an input; write to another file", output.display())))
        }
        _ => Ok(()),
    }
}
