//! Settings by keyword.

use std::collections::BTreeMap;
use std::path::PathBuf;

use mergeforest::flexfringe::{Overrides, ini::Ini};
use mergeforest::settings::{Key, SECTIONS, Strategy};
use pyo3::prelude::*;

use crate::error::exception;

pub fn keyword(name: &str) -> String {
    name.replace('-', "_")
}

/// The section, keyword and help of every setting.
#[pyfunction]
pub fn setting_keys() -> Vec<(&'static str, String, &'static str)> {
    let keys = SECTIONS.iter().flat_map(|section| section.keys.iter().map(|k| (section.title, k)));
    keys.map(|(title, key)| (title, keyword(key.name), key.help)).collect()
}

#[pyclass(frozen, module = "mergeforest._native")]
pub struct Settings(pub mergeforest::Settings);

#[pymethods]
impl Settings {
    #[new]
    fn new() -> Self {
        Self(mergeforest::Settings::default())
    }

    /// These settings under an `ini` file and then the `given` ones, and the remarks on that file.
    fn changed(
        &self,
        given: BTreeMap<String, String>,
        ini: Option<PathBuf>,
    ) -> PyResult<(Self, Vec<String>)> {
        let ini = ini.as_deref().map(Ini::open).transpose().map_err(exception)?;
        let overrides = Overrides::new(ini.unwrap_or_default(), given.into_iter().collect());
        let settings = overrides.over(&self.0).map_err(exception)?;
        Ok((Self(settings), overrides.remarks().map_err(exception)?))
    }

    fn annotated(&self, annotations: BTreeMap<String, String>) -> Self {
        let mut settings = self.0.clone();
        settings.annotations.extend(annotations);
        Self(settings)
    }

    fn annotations(&self) -> BTreeMap<String, String> {
        self.0.annotations.clone()
    }

    /// The value of each setting, as text.
    fn values(&self) -> BTreeMap<String, String> {
        let entry = |key: &Key| (keyword(key.name), key.value(&self.0));
        SECTIONS.iter().flat_map(|section| section.keys).map(entry).collect()
    }

    /// The strategy that is named or implied, if any is.
    pub fn strategy(&self) -> Option<&'static str> {
        let implied = self.0.strategy_or(Strategy::Forest);
        self.0
            .named_strategy()
            .or((implied != Strategy::Forest).then_some(implied))
            .map(Strategy::name)
    }
}
