//! Reading text files, and replacing output files atomically.

use std::fs::{self, File};
use std::io::{self, BufWriter, Read, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use crate::{Error, Result, Source};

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
        Self::of_text(&text.name, Box::new(text.content.as_bytes()))
    }
}

/// Files that replace their namesakes together, once all are complete. Dropping them before
/// [`commit`](Self::commit) leaves the earlier files as they were.
#[derive(Debug, Default)]
pub struct Outputs {
    staged: Vec<(NamedTempFile, PathBuf)>,
}

impl Outputs {
    /// Fails if `path` cannot be written, so that long work need not start in vain.
    pub fn check(path: &Path) -> Result<()> {
        stage(path).map(drop).map_err(|cause| Error::writing(path, cause))
    }

    /// Writes the future content of `path` beside it.
    pub fn add(
        &mut self,
        path: &Path,
        write: impl FnOnce(&mut BufWriter<&File>) -> io::Result<()>,
    ) -> Result<()> {
        let staged = stage(path).and_then(|(file, destination)| {
            let mut out = BufWriter::with_capacity(1 << 16, file.as_file());
            write(&mut out)?;
            out.flush()?;
            drop(out);
            // Otherwise a power cut could leave neither the earlier content nor the new.
            if destination.exists() {
                file.as_file().sync_data()?;
            }
            Ok((file, destination))
        });
        self.staged.push(staged.map_err(|cause| Error::writing(path, cause))?);
        Ok(())
    }

    /// Moves every file into place.
    pub fn commit(self) -> Result<()> {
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

/// A temporary file that can take the place of `path`, and that place with links followed.
fn stage(path: &Path) -> io::Result<(NamedTempFile, PathBuf)> {
    let destination = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    let earlier = fs::metadata(&destination).ok();
    if earlier.as_ref().is_some_and(|earlier| !earlier.is_file()) {
        return Err(io::Error::other("it exists and is not a regular file"));
    }
    let folder = destination.parent().unwrap_or(Path::new("."));
    // `create_new` gives the permissions of any new file, where `tempfile` would make it private.
    let create = |path: &Path| File::create_new(path);
    let file = tempfile::Builder::new().prefix(".mergeforest").make_in(folder, create)?;
    if let Some(earlier) = earlier {
        file.as_file().set_permissions(earlier.permissions())?;
    }
    Ok((file, destination))
}

/// `prefix` with `suffix` added to its last part.
pub fn with_suffix(prefix: &Path, suffix: &str) -> PathBuf {
    let mut path = prefix.as_os_str().to_owned();
    path.push(suffix);
    path.into()
}
