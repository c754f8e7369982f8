//! Times each version of the vector kernels against a plain loop: `cargo bench --bench kernel`.

mod hidden;
mod tables;

fn main() {
    tables::run();
    hidden::run();
}
