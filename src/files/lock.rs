//! Gives a file one writer among all processes.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};

use super::destination::Destination;
use crate::{Error, Result};

/// The sole right to replace a file, until this is dropped or the process ends, however it does.
///
/// Each replacement is a new file, so what is locked is `.NAME.lock` beside it.
#[derive(Debug)]
pub(crate) struct Lock {
    path: PathBuf,
    _held: File,
}

impl Lock {
    /// Fails if another process, or another lock of this one, has that right for `path`.
    pub(crate) fn take(path: &Path) -> Result<Self> {
        Self::try_take(path, File::try_lock).map_err(|cause| Error::writing(path, cause))
    }

    /// Waits until no other has that right for `path`. There is none if locks cannot be had there.
    pub(crate) fn wait_for(path: &Path) -> Option<Self> {
        Self::try_take(path, |file| file.lock().map_err(TryLockError::Error)).ok()
    }

    fn try_take(path: &Path, lock: fn(&File) -> Result<(), TryLockError>) -> io::Result<Self> {
        let Destination::File(target) = Destination::of(path)? else {
            return Err(io::Error::other("it is not a regular file"));
        };
        let name = target.file_name().unwrap_or_default().to_string_lossy();
        let path = target.with_file_name(format!(".{name}.lock"));
        loop {
            // Windows cannot lock a file that is open only to append.
            let file =
                File::options().read(true).write(true).create(true).truncate(false).open(&path)?;
            match lock(&file) {
                // The last holder removed it between our opening and locking it.
                Ok(()) if is_removed(&file)? => {}
                Ok(()) => return Ok(Self { path, _held: file }),
                Err(TryLockError::WouldBlock) => {
                    let message = "another run is writing it; stop that one, or name another file";
                    return Err(io::Error::new(io::ErrorKind::ResourceBusy, message));
                }
                // Some file systems of clusters have no locks, which must not stop all streams.
                Err(TryLockError::Error(cause)) if has_no_locks(&cause) => {
                    return Ok(Self { path, _held: file });
                }
                Err(TryLockError::Error(cause)) => return Err(cause),
            }
        }
    }
}

/// Whether locking failed because the file system has no locks. NFS without its lock service says `ENOLCK`.
fn has_no_locks(cause: &io::Error) -> bool {
    #[cfg(unix)]
    if cause.raw_os_error() == Some(rustix::io::Errno::NOLCK.raw_os_error()) {
        return true;
    }
    cause.kind() == io::ErrorKind::Unsupported
}

impl Drop for Lock {
    fn drop(&mut self) {
        // One that stays behind is not locked, and does no harm.
        if cfg!(unix) {
            let _ = fs::remove_file(&self.path);
        }
    }
}

#[cfg(unix)]
fn is_removed(file: &File) -> io::Result<bool> {
    Ok(std::os::unix::fs::MetadataExt::nlink(&file.metadata()?) == 0)
}

#[cfg(not(unix))]
fn is_removed(_: &File) -> io::Result<bool> {
    Ok(false)
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn a_file_system_without_locks_stops_no_stream() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("checkpoint");
        assert!(
            Lock::try_take(&path, |_| Err(TryLockError::Error(rustix::io::Errno::NOLCK.into())))
                .is_ok()
        );
        assert!(
            Lock::try_take(&path, |_| Err(TryLockError::Error(rustix::io::Errno::IO.into())))
                .is_err()
        );
        // Locks on Windows need the right to read or to write, which appending does not give.
        let readable = |mut file: &File| {
            io::Read::read(&mut file, &mut [0]).map(drop).map_err(TryLockError::Error)
        };
        assert!(Lock::try_take(&path, readable).is_ok());
    }
}
