//! The C ABI and the C++ bridge.
//!
//! [`c`] and [`bridge`] are two thin faces over the same parts: [`status`] keeps errors and panics
//! from crossing, [`plain`] lays results out as C structs, and [`relay`] tames progress reports.
//! [`host`] lets the strategies drive a C++ merger, and [`plugin`] runs a FlexFringe command line.

#![allow(unsafe_code)]

mod bridge;
mod c;
mod host;
mod plain;
mod plugin;
mod relay;
mod status;
#[cfg(test)]
mod tests;
