//! The settings of `particle`, `mixture` and streams.

use super::value::section;
use crate::Result;

section! {
    /// The online learners.
    pub struct Online in online {
        /// For mixture: COLUMN:KIND,... with the kinds class, gaussian, exponential, poisson, beta,
        /// multinomial and pdfa
        "fields" fields: Vec<String> = Vec::new(),
    }
}

impl Online {
    pub(super) fn check(&self) -> Result<()> {
        Ok(())
    }
}
