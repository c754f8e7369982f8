//! The file that holds every test, with a line of JSON for each.

use std::fs::File;
use std::io::{Read, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::files::Lock;
use crate::{Error, Result, limits};

#[derive(Serialize, Deserialize)]
pub(super) struct Test<S> {
    pub(super) inputs: Vec<S>,
    pub(super) outputs: Vec<S>,
}

/// A log of tests, which no other process writes meanwhile.
pub(super) struct Journal {
    pub(super) path: PathBuf,
    file: File,
    /// Its length before each test of this run, and now.
    lengths: Vec<u64>,
    _lock: Lock,
}

impl Journal {
    /// Opens or starts the log, and gives its tests. A last line that a crash has cut short is removed.
    pub(super) fn open(path: &Path) -> Result<(Self, Vec<Test<String>>)> {
        let (lock, writing) = (Lock::take(path)?, |cause| Error::writing(path, cause));
        let mut file =
            File::options().read(true).append(true).create(true).open(path).map_err(writing)?;
        let mut bytes = Vec::new();
        (&file)
            .take(limits::FILE_BYTES)
            .read_to_end(&mut bytes)
            .map_err(|cause| Error::reading(path, cause))?;
        let (mut tests, mut length) = (Vec::new(), 0);
        for (number, line) in (1..).zip(bytes.split_inclusive(|&byte| byte == b'\n')) {
            match serde_json::from_slice::<Test<String>>(line) {
                Ok(test) if test.inputs.len() == test.outputs.len() => tests.push(test),
                _ if line.trim_ascii().is_empty() => {}
                Err(cause)
                    if cause.is_eof()
                        && !line.ends_with(b"\n")
                        && length + line.len() < limits::FILE_BYTES as usize =>
                {
                    file.set_len(length as u64).map_err(writing)?;
                    break;
                }
                _ => {
                    let cause = "this is not a test with as many `outputs` as `inputs`; remove the line, or write to another prefix";
                    return Err(Error::at(&path.display().to_string(), number, cause));
                }
            }
            length += line.len();
        }
        if bytes[..length].last().is_some_and(|&byte| byte != b'\n') {
            length += file.write(b"\n").map_err(writing)?;
        }
        Ok((Self { path: path.to_owned(), file, lengths: vec![length as u64], _lock: lock }, tests))
    }

    pub(super) fn append(&mut self, test: &Test<&str>) -> Result<()> {
        let line = format!("{}\n", serde_json::json!(test));
        self.file.write_all(line.as_bytes()).map_err(|cause| Error::writing(&self.path, cause))?;
        self.lengths.push(self.lengths[self.lengths.len() - 1] + line.len() as u64);
        Ok(())
    }

    /// Removes the latest `tests` of this run.
    pub(super) fn remove(&mut self, tests: usize) -> Result<()> {
        self.lengths.truncate(self.lengths.len().saturating_sub(tests).max(1));
        let length = self.lengths[self.lengths.len() - 1];
        self.file.set_len(length).map_err(|cause| Error::writing(&self.path, cause))
    }
}
