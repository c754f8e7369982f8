//! The C ABI and the C++ bridge.
//!
//! [`c`] is the C ABI. The C++ API calls it too, and uses [`bridge`] for what C cannot express:
//! strings with a length, callbacks that throw, and copies. Both work on the same [`handles`].
//! [`status`] keeps errors and panics from crossing, and [`relay`] passes progress reports on.
//! [`host`] lets the strategies drive a C++ merger, and [`plugin`] runs a FlexFringe command line.

#![allow(unsafe_code)]

#[cfg(feature = "cpp")]
mod bridge;
mod c;
mod handles;
#[cfg(feature = "cpp")]
mod host;

#[cfg(feature = "cpp")]
mod plugin;
mod relay;
mod status;
#[cfg(all(test, feature = "cpp"))]
mod tests;
