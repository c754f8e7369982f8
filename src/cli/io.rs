//! The standard streams.

use std::fmt::Display;
use std::io::{self, BufWriter, IsTerminal, StdoutLock, Write};
use std::path::{Path, PathBuf};

use mergeforest::files::{FileKind, Outputs, Text};

use mergeforest::{AnyModel, Data, Error, Model, Result, Settings, Source, visible};

/// What messages call the standard input.
pub const STDIN: &str = "stdin";

pub fn is_stdin(path: &Path) -> bool {
    path == Path::new("-")
}

/// A file, or stdin for `-`.
pub fn source(path: &Path) -> Result<Source<'static>> {
    if is_stdin(path) { Source::new(STDIN, io::stdin().lock()) } else { Source::open(path) }
}

/// The traces of all `paths`, of which there must be some.
pub fn sources(paths: &[PathBuf]) -> Result<Source<'static>> {
    let later = paths[1..].iter().map(|path| source(path));
    Ok(source(&paths[0])?.followed_by(later.collect::<Result<Vec<_>>>()?))
}

/// The whole text of a [`source`].
pub fn text(path: &Path) -> Result<Text> {
    source(path)?.try_into()
}

/// The model in `path`, for a command that needs automata.
pub fn automata(path: &Path) -> Result<Model> {
    Model::parse(&text(path)?)
}

// What the user says of traces that are still running. A doc comment would replace the command's own help.
#[derive(clap::Args)]
pub struct Running {
    /// The traces may be unfinished, so their ends are not scored
    #[arg(long)]
    open: bool,
    /// With times, judge whether running traces are overdue at this time [default: the file's latest]
    #[arg(long, value_name = "TIME")]
    now: Option<String>,
}

/// Reads what `model` is to predict, and prints the notes on it. Gives the model for those traces too, which
/// are open if the user says so or that `is_implied`.
pub fn test_data(
    paths: &[PathBuf],
    (model, settings): (AnyModel, &Settings),
    (running, is_implied): (&Running, bool),
) -> Result<(AnyModel, Data<'static>)> {
    let data = model.read(sources(paths)?, settings)?;
    let open = running.open || is_implied && model.automata().is_ok();
    let model = model.for_running(&data, open, running.now.as_deref())?;
    data.notes_for(model.automata().ok()).iter().for_each(say);
    Ok((model, data))
}

/// Writes a message to stderr. If that is closed, there is nobody to tell.
pub fn say(message: impl Display) {
    let _ = writeln!(io::stderr(), "{}", visible(&message.to_string()));
}

/// The standard output. A terminal gets users' text made [`visible`], and a file or a pipe gets it as
/// it is.
pub struct Stdout {
    out: StdoutLock<'static>,
    /// For a terminal, the start of a line that is yet to be written.
    line: Option<Vec<u8>>,
}

impl Stdout {
    pub fn lock() -> Self {
        Self { out: io::stdout().lock(), line: io::stdout().is_terminal().then(Vec::new) }
    }
}

impl Write for Stdout {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let Some(line) = &mut self.line else { return self.out.write(bytes) };
        for part in bytes.split_inclusive(|&byte| byte == b'\n') {
            line.extend_from_slice(part);
            if line.pop_if(|byte| *byte == b'\n').is_some() {
                let text = String::from_utf8_lossy(&std::mem::take(line)).into_owned();
                writeln!(self.out, "{}", Vec::from_iter(text.split('\t').map(visible)).join("\t"))?;
            }
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        let rest = self.line.as_mut().map(std::mem::take).unwrap_or_default();
        write!(self.out, "{}", visible(&String::from_utf8_lossy(&rest)))?;
        self.out.flush()
    }
}

/// Writes a command's result to stdout.
pub fn print(write: impl FnOnce(&mut BufWriter<Stdout>) -> io::Result<()>) -> Result<()> {
    let mut out = BufWriter::with_capacity(1 << 16, Stdout::lock());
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

/// Writes the HTML `page` of a report, and says so.
pub fn write_page(path: &Path, page: &str) -> Result<()> {
    Outputs::replace(path, |out| out.write_all(page.as_bytes()))?;
    say(format_args!("wrote {}", path.display()));
    Ok(())
}

/// Refuses to replace a file that the command was asked to read.
pub fn check_not_input<'a>(
    output: &Path,
    inputs: impl IntoIterator<Item = &'a PathBuf>,
) -> Result<()> {
    let Ok(own) = output.canonicalize() else { return Ok(()) };
    if inputs.into_iter().any(|input| input.canonicalize().is_ok_and(|input| input == own)) {
        return Err(Error::Setting(format!(
            "{} is an input; write to another file",
            output.display()
        )));
    }
    Ok(())
}

/// Refuses a `report` that would replace one of the `inputs`, or a file of another kind.
pub fn check_report<'a>(
    report: Option<&PathBuf>,
    inputs: impl IntoIterator<Item = &'a PathBuf>,
) -> Result<()> {
    let Some(path) = report else { return Ok(()) };
    check_not_input(path, inputs).and_then(|()| Outputs::check_kind(path, FileKind::Html))
}
