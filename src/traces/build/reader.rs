//! What each format's reader can do.

use super::builder::Builder;
use crate::{Result, Sample};

pub(crate) trait Reader {
    /// Reads one line or row, and says whether there was one. A trace goes into `builder` as soon
    /// as it is known to be complete.
    fn read_next(&mut self, builder: &mut Builder<'_>) -> Result<bool>;

    /// The line on which that line or row started.
    fn line(&self) -> usize;

    /// The sample of all traces that are left.
    fn read_all(&mut self, mut builder: Builder<'_>) -> Result<Sample> {
        while self.read_next(&mut builder)? {}
        builder.finish()
    }
}
