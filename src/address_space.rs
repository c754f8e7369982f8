//! What `ulimit -v` leaves for the data.

/// The addresses that a process takes before it reads anything, and those that each thread takes for
/// its stack and its own heap.
const PROCESS_ADDRESSES: f64 = 100e6;
const THREAD_ADDRESSES: f64 = 72e6;

/// The threads to start where `wanted` are asked for, or one for each core if that is 0. Under
/// `ulimit -v` there are no more than fit in a third of it.
pub(crate) fn threads(wanted: usize) -> usize {
    let Some(limit) = limit() else { return wanted };
    let wanted = if wanted == 0 { cores() } else { wanted };
    wanted.min((limit / 3.0 / THREAD_ADDRESSES) as usize).max(1)
}

pub(crate) fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

/// The bytes that are left beside this number of `threads`, if there is a limit.
pub(crate) fn left(threads: usize) -> Option<f64> {
    limit().map(|limit| limit - PROCESS_ADDRESSES - THREAD_ADDRESSES * threads as f64)
}

/// `ulimit -v` in bytes, if it is set.
pub(crate) fn limit() -> Option<f64> {
    #[cfg(unix)]
    return rustix::process::getrlimit(rustix::process::Resource::As)
        .current
        .map(|bytes| bytes as f64);
    #[cfg(not(unix))]
    None
}
