# Builds the static library with CARGO and copies it to ARCHIVE. Cargo is asked where it put the
# library, because that depends on the target in its environment and its configuration files.
execute_process(
  COMMAND "${CARGO}" rustc --locked --release --lib --no-default-features --features cpp
          --crate-type staticlib --message-format json-render-diagnostics
  OUTPUT_VARIABLE messages
  COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCH "{[^\n]*libmergeforest\\.a\"[^\n]*" artifact "${messages}")
string(JSON built GET "${artifact}" filenames 0)
file(COPY_FILE "${built}" "${ARCHIVE}" ONLY_IF_DIFFERENT)
