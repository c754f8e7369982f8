//! The settings that a study varies.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// Values to try for some settings. Each combination of them is a variant, so an empty grid has
/// one.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Grid(BTreeMap<String, Vec<String>>);

impl Grid {
    /// Tries these `values` of the setting `key` too.
    pub fn vary<'a>(&mut self, key: &str, values: impl IntoIterator<Item = &'a str>) {
        for value in values.into_iter().map(str::trim) {
            let known = self.0.entry(key.trim().to_lowercase()).or_default();
            if known.iter().all(|known| known != value) {
                known.push(value.to_owned());
            }
        }
    }

    /// The settings in alphabetical order, each with its values.
    pub fn axes(&self) -> &BTreeMap<String, Vec<String>> {
        &self.0
    }

    /// The number of variants.
    pub fn variants(&self) -> usize {
        self.0.values().map(Vec::len).fold(1, usize::saturating_mul)
    }

    /// The value of each setting in the variant `index`. The last setting changes fastest.
    pub(super) fn variant(&self, mut index: usize) -> BTreeMap<&str, &str> {
        let mut variant = BTreeMap::new();
        for (key, values) in self.0.iter().rev() {
            variant.insert(key.as_str(), values[index % values.len()].as_str());
            index /= values.len();
        }
        variant
    }
}
