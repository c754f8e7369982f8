//! The sizes past which input is refused. Below them, every id fits in 32 bits.

/// The largest trace, ini or model file, in bytes, both packed and unpacked.
pub const FILE_BYTES: u64 = 2 << 30;

/// The most that a workbook may unpack to, in bytes. A full sheet of a dozen columns takes about half.
pub const WORKBOOK_BYTES: u64 = 1 << 30;

/// The longest line of a trace file, in bytes.
pub const LINE_BYTES: usize = 256 << 20;

/// The longest line of a live feed, in bytes.
pub const FEED_LINE_BYTES: usize = 1 << 20;

/// The most memory for the traces of a live log that are not over, and for one of them, in bytes.
pub const OPEN_BYTES: usize = 64 << 20;
/// See [`OPEN_BYTES`].
pub const OPEN_TRACE_BYTES: usize = 4 << 20;

/// The deepest nesting in XES and JSON Lines.
pub const NESTING: usize = 64;

/// The most symbols and traces, taken together, in one sample. Windows count as cut.
pub const EVENTS: usize = 100_000_000;

/// The most distinct symbols, and the most distinct labels.
pub const NAMES: usize = 1_000_000;

/// The most members of an ensemble.
pub const MEMBERS: usize = 10_000;

/// The most worker threads.
pub const THREADS: usize = 1024;
