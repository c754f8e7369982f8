//! The C ABI and the C++ bridge.
//!
//! [`c`] and [`bridge`] are two thin faces over the same parts: [`status`] keeps errors and panics
//! from crossing, [`plain`] and [`cursor`] lay results out as C structs, and [`relay`] tames progress reports.
//! [`host`] lets the strategies drive a C++ merger, and [`plugin`] runs a FlexFringe command line.

#![allow(unsafe_code)]

#[cfg(feature = "cpp")]
mod bridge;
mod c;
mod cursor;
#[cfg(feature = "cpp")]
mod host;
mod mealy;
mod plain;
#[cfg(feature = "cpp")]
mod plugin;
mod relay;
mod status;
#[cfg(all(test, feature = "cpp"))]
mod tests;
