//! Flags over an ini file, as on FlexFringe's command line and on ours.

use super::ini::{Entry, Ini};
use super::vintage;
use crate::settings::same_name;
use crate::{Error, Result, Settings};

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

    /// `flags` are keys and values. One beats the ini, even a line that would be refused.
    pub fn new(mut ini: Ini, flags: Vec<(String, String)>) -> Self {
        ini.entries.retain(|entry| flags.iter().all(|(key, _)| !same_name(key, &entry.key)));
        Self { ini, flags, ..Self::default() }
    }

    /// As [`new`](Self::new), on FlexFringe's command line. The settings get
    /// [its rules](Settings::with_flexfringe_rules), and an ini file that was written for another
    /// version of FlexFringe gets the output that its program expects.
    pub fn for_flexfringe(mut ini: Ini, flags: Vec<(String, String)>) -> Self {
        let mut notes = Vec::new();
        for vintage::Implied { line, key, value, reason } in vintage::implied(&ini.entries) {
            let keys = ini.entries.iter().map(|entry| &entry.key);
            if !keys.chain(flags.iter().map(|(key, _)| key)).any(|set| same_name(set, key)) {
                notes.push(format!("{}:{line}: {reason}, so {key} is {value}", ini.name));
                ini.entries.push(Entry { line, key: key.to_owned(), value: value.to_owned() });
            }
        }
        Self { flexfringe_rules: true, notes, ..Self::new(ini, flags) }
    }

    /// What the user should hear, a line each: the [warnings](Self::warnings), and the settings
    /// that the ini file implies.
    pub fn remarks(&self) -> Result<Vec<String>> {
        let warnings = self.warnings()?.into_iter().map(|warning| format!("warning: {warning}"));
        Ok(warnings.chain(self.notes.iter().map(|note| format!("note: {note}"))).collect())
    }

    /// Warnings about the lines of the ini file that are ignored.
    pub fn warnings(&self) -> Result<Vec<String>> {
        self.ini.clone().apply(&mut self.under_rules(Settings::default()))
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
    pub fn take_unsupported(&mut self) -> Vec<(String, String, Error)> {
        let mut taken = Vec::new();
        let mut keep = |key: &str, value: &str| match Settings::default().set(key, value) {
            Err(refusal @ Error::Unsupported(_)) => {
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
