//! Compiles the cxx bridge and the C++ API over it into the library.

#[cfg(not(feature = "cpp"))]
fn main() {
    // Without this line, a change to any file of the package would rebuild the library.
    println!("cargo::rerun-if-changed=build.rs");
}

#[cfg(feature = "cpp")]
fn main() {
    cxx_build::bridge("src/ffi/bridge.rs")
        .file("cpp/mergeforest.cpp")
        .includes(["include", "cpp"])
        .std("c++17")
        .compile("mergeforest-cpp");
    for input in ["src/ffi/bridge.rs", "include", "cpp/callbacks.hpp", "cpp/mergeforest.cpp"] {
        println!("cargo::rerun-if-changed={input}");
    }
}
