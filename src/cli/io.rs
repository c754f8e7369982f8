//! The standard streams.

use std::borrow::Cow;
use std::collections::HashMap;
use std::fmt::Display;
use std::io::{self, BufWriter, StdoutLock, Write};
use std::path::Path;

use mergeforest::files::Text;
use mergeforest::traces::{self, Purpose};
use mergeforest::{Error, Model, Result, Sample, Settings};

pub fn is_stdin(path: &Path) -> bool {
    path == Path::new("-")
}

/// The text of a file, or of stdin for `-`.
pub fn text(path: &Path) -> Result<Text> {
    if is_stdin(path) {
        Text::read(Path::new("stdin"), io::stdin().lock())
    } else {
        Text::open(path)
    }
}

pub fn sample(path: &Path, settings: &Settings, purpose: Purpose) -> Result<Sample> {
    traces::parse(&text(path)?, settings, purpose)
}

/// Warns if `sample` and `model` have nothing in common, as when a file is read the wrong way.
pub fn check_alphabets(model: &Model, sample: &Sample) {
    let mut symbols = sample.alphabet().iter();
    if symbols.len() > 0 && symbols.all(|name| model.alphabet().number(name).is_none()) {
        say(format_args!("warning: the model knows none of the symbols in {}", sample.name()));
    }
}

/// Warns of labels, from the one at `first` on, that look like another spelling of an earlier one.
pub fn warn_of_twins(labels: &[impl AsRef<str>], first: usize) {
    let mut spellings = HashMap::new();
    for (place, label) in
        labels.iter().map(AsRef::as_ref).enumerate().take_while(|_| first < labels.len())
    {
        let twin = *spellings.entry(label.trim_end_matches('.').to_lowercase()).or_insert(label);
        if twin != label && place >= first {
            say(format_args!(
                "warning: {twin:?} and {label:?} count as two classes; if they are one, spell them alike"
            ));
        }
    }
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

/// A user's text as a CSV field: quoted where needed, and never a formula to a spreadsheet.
pub fn csv_field(text: &str) -> Cow<'_, str> {
    let is_formula = text.len() > 1
        && text.starts_with(['=', '+', '-', '@', '\t', '\r'])
        && text.parse::<f64>().is_err();
    if !is_formula && !text.contains([',', '"', '\n', '\r']) {
        return text.into();
    }
    format!("\"{}{}\"", if is_formula { "'" } else { "" }, text.replace('"', "\"\"")).into()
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
