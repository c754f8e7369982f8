//! What each format's reader can do.

use super::builder::Builder;
use super::rules::Rules;
use crate::{Result, Sample};

pub(crate) trait Reader {
    /// Reads one line or row, and says whether there was one. A trace goes into `builder` as soon
    /// as it is known to be complete.
    fn read_next(&mut self, builder: &mut Builder<'_>) -> Result<bool>;

    /// The line on which that line or row started.
    fn line(&self) -> usize;

    /// Refuses the `sample` that it has read, if a row of that seems to be no trace.
    fn check(&self, _sample: &Sample, _rules: &Rules) -> Result<()> {
        Ok(())
    }

    /// Adds all traces that are left.
    fn read_rest(&mut self, builder: &mut Builder<'_>) -> Result<()> {
        while self.read_next(builder)? {}
        Ok(())
    }

    /// The sample of all traces that are left.
    fn read_all(&mut self, mut builder: Builder<'_>) -> Result<Sample> {
        self.read_rest(&mut builder)?;
        builder.finish()
    }
}
