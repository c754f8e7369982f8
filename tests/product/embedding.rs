//! The C header. `.ci/cpp` runs the C and C++ programs.

use std::{env, fs};

use crate::common::repo;

#[test]
fn the_c_header_is_current() {
    let config = cbindgen::Config::from_file(repo("cbindgen.toml")).unwrap();
    let builder = cbindgen::Builder::new().with_config(config).with_src(repo("src/ffi/mod.rs"));
    let mut generated = Vec::new();
    builder.generate().unwrap().write(&mut generated);

    let path = repo("include/mergeforest.h");
    if env::var_os("UPDATE_HEADER").is_some() {
        fs::write(&path, &generated).unwrap();
    }
    assert!(
        fs::read(&path).unwrap() == generated,
        "{path} is stale; run UPDATE_HEADER=1 cargo test --test product embedding"
    );
}
