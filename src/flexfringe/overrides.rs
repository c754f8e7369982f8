//! Flags over an ini file, as on FlexFringe's command line and on ours.

use super::ini::Ini;
use crate::settings::same_name;
use crate::{Error, Result, Settings};

/// The changes that an ini file, and then flags, make to any settings.
#[derive(Clone, Debug, Default)]
pub struct Overrides {
    ini: Ini,
    flags: Vec<(String, String)>,
}

impl Overrides {
    /// The ini file that FlexFringe reads if none is named.
    pub const DEFAULT_INI: &str = "flexfringe.ini";

    /// `flags` are keys and values. One beats the ini, even a line that would be refused.
    pub fn new(mut ini: Ini, flags: Vec<(String, String)>) -> Self {
        ini.entries.retain(|entry| flags.iter().all(|(key, _)| !same_name(key, &entry.key)));
        Self { ini, flags }
    }

    /// Warnings about the lines of the ini file that are ignored.
    pub fn warnings(&self) -> Result<Vec<String>> {
        self.ini.clone().apply(&mut Settings::default())
    }

    /// `settings` with the changes, checked.
    pub fn over(&self, settings: &Settings) -> Result<Settings> {
        let mut settings = settings.clone();
        self.ini.clone().apply(&mut settings)?;
        self.flags.iter().try_for_each(|(key, value)| settings.set(key, value))?;
        settings.check().map(|()| settings)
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
