//! The families by name.

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::beta::Beta;
use super::family::{Family, Slot};
use super::multinomial::Multinomial;
use super::numeric::{Exponential, Gaussian, Poisson};
use super::pdfa::Pdfa;
use crate::error::quoted;
use crate::settings::same_name;
use crate::{Error, Result};

/// The kinds that `fields` can name. The default has the six built-in ones.
#[derive(Clone, Debug)]
pub struct Families(Vec<(String, Slot)>);

impl Default for Families {
    fn default() -> Self {
        Self(Vec::new())
            .with("gaussian", Gaussian::default())
            .with("exponential", Exponential::default())
            .with("poisson", Poisson::default())
            .with("beta", Beta::default())
            .with("multinomial", Multinomial::default())
            .with("pdfa", Pdfa::default())
    }
}

impl Families {
    /// Adds or replaces `kind`. Each component starts as a copy of `blank`.
    #[must_use]
    pub fn with<F>(mut self, kind: &str, blank: F) -> Self
    where
        F: Family + Clone + Serialize + DeserializeOwned,
    {
        self.0.retain(|(name, _)| !same_name(name, kind));
        self.0.push((kind.to_owned(), Slot::new(blank)));
        self
    }

    pub(super) fn blank(&self, kind: &str) -> Result<Slot> {
        let found = self.0.iter().find(|(name, _)| same_name(name, kind));
        found.map(|(_, blank)| blank.clone()).ok_or_else(|| {
            let kinds: Vec<&str> = self.0.iter().map(|(name, _)| name.as_str()).collect();
            let (kind, kinds) = (quoted(kind), kinds.join(", "));
            Error::Setting(format!("fields names the kind {kind}; use one of class, {kinds}"))
        })
    }
}
