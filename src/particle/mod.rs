//! Particle learning.

use crate::model::Members;
use crate::observer::Watch;
use crate::{Error, Result, Sample, Settings};

/// The particles after one pass over `sample`, each with its counts and its weight.
pub(crate) fn members(
    _sample: &Sample,
    settings: &Settings,
    _watch: &Watch<'_>,
) -> Result<Members> {
    Err(Error::Unsupported(format!("{} is not available", settings.learner.strategy)))
}
