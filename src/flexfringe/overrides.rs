//! Flags over an ini file, as on FlexFringe's command line and on ours.

use super::ini::{Entry, Ini};
use crate::settings::{Value, same_name};
use crate::{Result, Settings};

/// Keys that FlexFringe has not read since before its release of 2022.
const RETIRED: [&str; 3] = ["extrapar", "finalred", "satdfabound"];

/// Keys that only its branch `sicco` reads.
const OF_BRANCH: [&str; 2] = ["swaddprefix", "predictfrequencyanomaly"];

/// The changes that an ini file, and then flags, make to any settings.
#[derive(Clone, Debug, Default)]
pub struct Overrides {
    ini: Ini,
    flags: Vec<(String, String)>,
    flexfringe_rules: bool,
    notes: Vec<String>,
}

impl Overrides {
    /// The ini file that FlexFringe reads if none is named.
    pub const DEFAULT_INI: &str = "flexfringe.ini";

    /// FlexFringe's flags of one letter, and the keys that they stand for.
    pub const SHORT_FLAGS: [(char, &str); 2] = [('e', "epsilon"), ('D', "delta")];

    /// `flags` are keys and values. A flag replaces its line in the ini file, even an invalid one.
    pub fn new(mut ini: Ini, flags: Vec<(String, String)>) -> Self {
        ini.entries.retain(|entry| flags.iter().all(|(key, _)| !same_name(key, &entry.key)));
        Self { ini, flags, ..Self::default() }
    }

    /// As [`new`](Self::new), on FlexFringe's command line. The settings get
    /// [its rules](Settings::with_flexfringe_rules), and an ini file that was written for another
    /// version of FlexFringe gets the output that its program expects.
    pub fn for_flexfringe(mut ini: Ini, flags: Vec<(String, String)>) -> Self {
        let mut notes = Vec::new();
        for (entry, reason) in implied(&ini.entries) {
            let Entry { line, key, value } = &entry;
            let keys = ini.entries.iter().map(|entry| &entry.key);
            if !keys.chain(flags.iter().map(|(key, _)| key)).any(|set| same_name(set, key)) {
                notes.push(format!("{}:{line}: {reason}, so {key} is {value}", ini.name));
                ini.entries.push(entry);
            }
        }
        Self { flexfringe_rules: true, notes, ..Self::new(ini, flags) }
    }

    /// Messages for the user, one line each: warnings about the lines of the ini file that are
    /// ignored, and notes on the settings that it implies.
    pub fn remarks(&self) -> Result<Vec<String>> {
        let warnings = self.ini.clone().apply(&mut self.under_rules(Settings::default()))?;
        let warnings = warnings.into_iter().map(|warning| format!("warning: {warning}"));
        Ok(warnings.chain(self.notes.iter().map(|note| format!("note: {note}"))).collect())
    }

    /// `settings` with the changes, checked.
    pub fn over(&self, settings: &Settings) -> Result<Settings> {
        let mut settings = self.under_rules(settings.clone());
        self.ini.clone().apply(&mut settings)?;
        self.flags.iter().try_for_each(|(key, value)| settings.set(key, value))?;
        settings.check().map(|()| settings)
    }

    fn under_rules(&self, settings: Settings) -> Settings {
        if self.flexfringe_rules { settings.with_flexfringe_rules() } else { settings }
    }

    /// Takes out the changes that only FlexFringe can honour, and returns each with its refusal.
    #[cfg(feature = "cpp")]
    pub(crate) fn take_unsupported(&mut self) -> Vec<(String, String, crate::Error)> {
        let mut taken = Vec::new();
        let mut keep = |key: &str, value: &str| match Settings::default().set(key, value) {
            Err(refusal @ crate::Error::Unsupported(_)) => {
                taken.push((key.to_owned(), value.to_owned(), refusal));
                false
            }
            _ => true,
        };
        self.ini.entries.retain(|entry| keep(&entry.key, &entry.value));
        self.flags.retain(|(key, value)| keep(key, value));
        taken
    }
}

/// The settings that a program for another version of FlexFringe relies on, each with the reason
/// to think so. An entry has the line of the key that identifies the version.
fn implied(entries: &[Entry]) -> Vec<(Entry, &'static str)> {
    let find = |keys: &[&str]| entries.iter().find(|entry| keys.contains(&entry.key.as_str()));
    let set = |sign: &Entry, key: &str, value: &str| Entry {
        line: sign.line,
        key: key.to_owned(),
        value: value.to_owned(),
    };
    // The stock files of the main branch still have retired keys, so those alone prove nothing.
    // None of them asks for the sinks file, which serves programs that walk the model themselves.
    let walks = find(&["outputsinks"]).is_some_and(|entry| Value::parse(&entry.value) == Ok(true));
    let root = find(&RETIRED).filter(|_| walks).map(|sign| {
        let reason = "with outputsinks, this key marks a file for FlexFringe of 2022 or earlier";
        (set(sign, "root-id", "0"), reason)
    });
    let rows = find(&OF_BRANCH).map(|sign| {
        (set(sign, "result-csv", "1"), "this key marks a file for FlexFringe's branch `sicco`")
    });
    root.into_iter().chain(rows).collect()
}
