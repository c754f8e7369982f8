//! Replaces output files atomically.

use std::fs::{self, File};
use std::io::{self, BufWriter, Read, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use super::destination::{Destination, open_stream};
use super::lock::Lock;
use crate::{Error, Result};

/// Files that replace their namesakes together, once all are complete. Dropping them before
/// [`commit`](Self::commit) leaves the earlier files as they were.
///
/// A link is followed. A device, a pipe or `/dev/stdout` is written to at once.
#[derive(Debug, Default)]
pub struct Outputs {
    staged: Vec<(NamedTempFile, PathBuf)>,
}

/// A kind of output whose name the user chooses, and could give to a file of data by mistake.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FileKind {
    /// A report.
    Html,
    /// A drawing.
    Svg,
    /// A drawing for Graphviz.
    Dot,
    /// An automaton in JSON.
    Automaton,
}

impl FileKind {
    /// What messages call it, and what the start of such a file has.
    fn name_and_mark(self) -> (&'static str, &'static str) {
        match self {
            Self::Html => ("a report", "<!doctype html"),
            Self::Svg => ("an SVG drawing", "<svg"),
            Self::Dot => ("a dot drawing", "digraph "),
            Self::Automaton => ("an automaton", "\"types\""),
        }
    }
}

impl Outputs {
    /// Fails if `path` cannot be written, so that long work need not start in vain.
    pub fn check(path: &Path) -> Result<()> {
        let checked = Destination::of(path).and_then(|destination| match destination {
            Destination::File(path) => stage(&path).map(drop),
            Destination::Stream(_) => Ok(()),
        });
        checked.map_err(|cause| Error::writing(path, cause))
    }

    /// As [`check`](Self::check), and fails if `path` holds something other than `kind`.
    pub fn check_kind(path: &Path, kind: FileKind) -> Result<()> {
        const START: u64 = 256;
        let (name, mark) = kind.name_and_mark();
        let start = existing(path, START)?;
        if start.is_empty() || String::from_utf8_lossy(&start).to_lowercase().contains(mark) {
            return Self::check(path);
        }
        Err(not_replaced(path, &format!("is not {name}")))
    }

    /// Writes the future content of `path` beside it.
    pub fn add(
        &mut self,
        path: &Path,
        write: impl FnOnce(&mut BufWriter<&File>) -> io::Result<()>,
    ) -> Result<()> {
        let fill = |file: &File| {
            let mut out = BufWriter::with_capacity(1 << 16, file);
            write(&mut out).and_then(|()| out.flush())
        };
        let added = Destination::of(path).and_then(|destination| match destination {
            Destination::Stream(path) => fill(&open_stream(&path)?),
            Destination::File(path) => {
                let file = stage(&path)?;
                fill(file.as_file())?;
                // Otherwise a power cut could leave neither the earlier content nor the new.
                if path.exists() {
                    file.as_file().sync_data()?;
                }
                self.staged.push((file, path));
                Ok(())
            }
        });
        added.map_err(|cause| Error::writing(path, cause))
    }

    /// As [`add`](Self::add), for `content` that cannot be told from a user's own data. It fails
    /// if `path` holds anything else.
    pub fn add_new(&mut self, path: &Path, content: &[u8]) -> Result<()> {
        let earlier = existing(path, content.len() as u64 + 1)?;
        if !earlier.is_empty() && earlier != content {
            return Err(not_replaced(path, "holds other data"));
        }
        self.add(path, |out| out.write_all(content))
    }

    /// Moves every file into place. If another process does the same with the same files, all of
    /// them come from one of the two.
    pub fn commit(self) -> Result<()> {
        let _turn =
            if let [(_, first), _, ..] = &self.staged[..] { Lock::wait_for(first) } else { None };
        for (file, path) in self.staged {
            file.persist(&path).map_err(|failed| Error::writing(&path, failed.error))?;
        }
        Ok(())
    }

    /// Replaces one file.
    pub fn replace(
        path: &Path,
        write: impl FnOnce(&mut BufWriter<&File>) -> io::Result<()>,
    ) -> Result<()> {
        let mut outputs = Self::default();
        outputs.add(path, write)?;
        outputs.commit()
    }
}

/// The start of the file that writing to `path` would replace, up to a number of `bytes`.
fn existing(path: &Path, bytes: u64) -> Result<Vec<u8>> {
    let mut start = Vec::new();
    let read = Destination::of(path).and_then(|destination| match destination {
        Destination::File(path) if path.exists() => {
            File::open(path)?.take(bytes).read_to_end(&mut start)
        }
        _ => Ok(0),
    });
    read.map(|_| start).map_err(|cause| Error::writing(path, cause))
}

fn not_replaced(path: &Path, reason: &str) -> Error {
    let path = path.display();
    Error::Setting(format!("{path} exists and {reason}; write to another file, or remove it first"))
}

/// A temporary file that can take the place of `path`.
fn stage(path: &Path) -> io::Result<NamedTempFile> {
    let folder = path.parent().unwrap_or(Path::new("."));
    // `create_new` gives the permissions of any new file, where `tempfile` would make it private.
    let create = |path: &Path| File::create_new(path);
    let file = tempfile::Builder::new().prefix(".mergeforest").make_in(folder, create)?;
    if let Ok(earlier) = fs::metadata(path) {
        file.as_file().set_permissions(earlier.permissions())?;
    }
    Ok(file)
}
