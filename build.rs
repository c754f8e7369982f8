//! Compiles the cxx bridge and the C++ API over it into the library.

#[cfg(not(feature = "cpp"))]
fn main() {
    // Without this line, a change to any file of the package would rebuild the library.
    println!("cargo::rerun-if-changed=build.rs");
}

#[cfg(feature = "cpp")]
fn main() {
    let bridges = ["src/ffi/bridge.rs", "src/ffi/host.rs"];
    let mut build = cxx_build::bridges(bridges);
    build.file("cpp/mergeforest.cpp").includes(["include", "cpp"]).std("c++17");
    build.compile("mergeforest-cpp");
    link_command_statically(build.get_compiler().to_command());
    for input in bridges.into_iter().chain(["include", "cpp/callbacks.hpp", "cpp/mergeforest.cpp"])
    {
        println!("cargo::rerun-if-changed={input}");
    }
}

/// The command runs no C++, yet to load the shared C++ library takes an eighth of a run of EDSM. So
/// where the `compiler` has a static one, the linker gets a folder in which it finds that first.
#[cfg(feature = "cpp")]
fn link_command_statically(mut compiler: std::process::Command) -> Option<()> {
    let found = compiler.arg("-print-file-name=libstdc++.a").output().ok()?.stdout;
    let folder = std::path::Path::new(&std::env::var_os("OUT_DIR")?).join("static");
    std::fs::create_dir_all(&folder).ok()?;
    std::fs::copy(str::from_utf8(&found).ok()?.trim(), folder.join("libstdc++.a")).ok()?;
    println!("cargo::rustc-link-arg-bins=-L{}", folder.display());
    Some(())
}
