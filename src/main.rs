//! The `mergeforest` command.

fn main() -> std::process::ExitCode {
    mergeforest::cli::main(std::env::args_os()).into()
}
