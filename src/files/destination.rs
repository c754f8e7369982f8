//! Where output to a path ends up.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

/// As many links as Linux follows.
const MOST_LINKS: usize = 40;

pub(super) enum Destination {
    /// A regular file or none yet, with links followed. It can be replaced.
    File(PathBuf),
    /// A device, a pipe, or a file that the caller has opened for us, as `/dev/stdout` names one.
    /// It can only be written to.
    Stream(PathBuf),
}

impl Destination {
    pub(super) fn of(path: &Path) -> io::Result<Self> {
        let mut path = std::path::absolute(path)?;
        for _ in 0..MOST_LINKS {
            if descriptor(&path).is_some() {
                return Ok(Self::Stream(path));
            }
            match fs::symlink_metadata(&path).map(|file| file.file_type()) {
                Ok(kind) if kind.is_symlink() => path = path.with_file_name(fs::read_link(&path)?),
                Ok(kind) if kind.is_dir() => return Err(io::ErrorKind::IsADirectory.into()),
                Ok(kind) if !kind.is_file() => return Ok(Self::Stream(path)),
                _ => return Ok(Self::File(path)),
            }
        }
        Err(io::Error::other("its links form a loop"))
    }
}

/// The number of the open file that `path` stands for, if it is in the folder of those.
fn descriptor(path: &Path) -> Option<u32> {
    let number = path.file_name()?.to_str()?.parse().ok()?;
    (path.parent()?.canonicalize().ok()? == Path::new("/dev/fd").canonicalize().ok()?)
        .then_some(number)
}

/// Opens a [`Destination::Stream`] so that what is written follows what it has.
pub(super) fn open_stream(path: &Path) -> io::Result<File> {
    // Opened anew, these would have a position of their own, and later output would overwrite ours.
    #[cfg(unix)]
    match descriptor(path) {
        Some(1) => {
            return std::os::fd::AsFd::as_fd(&io::stdout()).try_clone_to_owned().map(File::from);
        }
        Some(2) => {
            return std::os::fd::AsFd::as_fd(&io::stderr()).try_clone_to_owned().map(File::from);
        }
        _ => {}
    }
    File::options().append(true).open(path)
}
