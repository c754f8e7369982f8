//! Tells from its keys that an ini file was written for another version of FlexFringe.

use super::ini::Entry;
use crate::settings::Value;

/// Keys that FlexFringe has not read since before its release of 2022.
const RETIRED: [&str; 3] = ["extrapar", "finalred", "satdfabound"];

/// Keys that only its branch `sicco` reads.
const OF_BRANCH: [&str; 2] = ["swaddprefix", "predictfrequencyanomaly"];

/// A setting that the program around an ini file relies on, though the file does not name it.
pub(super) struct Implied {
    /// The line that gives it away.
    pub(super) line: usize,
    pub(super) key: &'static str,
    pub(super) value: &'static str,
    pub(super) reason: &'static str,
}

pub(super) fn implied(entries: &[Entry]) -> Vec<Implied> {
    let find = |keys: &[&str]| entries.iter().find(|entry| keys.contains(&entry.key.as_str()));
    // The stock files of the main branch still carry retired keys, so those alone prove nothing.
    // None of them asks for the sinks file, which serves programs that walk the model themselves.
    let walks = find(&["outputsinks"]).is_some_and(|entry| Value::parse(&entry.value) == Ok(true));
    let root = find(&RETIRED).filter(|_| walks).map(|entry| Implied {
        line: entry.line,
        key: "root-id",
        value: "0",
        reason: "with outputsinks, this key marks a file for FlexFringe of 2022 or earlier",
    });
    let rows = find(&OF_BRANCH).map(|entry| Implied {
        line: entry.line,
        key: "result-csv",
        value: "1",
        reason: "this key marks a file for FlexFringe's branch `sicco`",
    });
    root.into_iter().chain(rows).collect()
}
