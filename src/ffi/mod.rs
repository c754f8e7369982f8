//! The C ABI and the C++ bridge.
