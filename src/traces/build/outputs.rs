//! The outputs of a file's events. Either all have one, or none has.

use crate::error::quoted;
use crate::sample::Names;
use crate::{Error, Output, Result};

#[derive(Default)]
pub(crate) struct Outputs {
    pub(crate) names: Names,
    /// The line and the input of the first event without an output.
    first_without: Option<(usize, String)>,
}

impl Outputs {
    /// The output of the event `input` on `line` of `file`. An empty `name` is no output.
    pub(crate) fn of(
        &mut self,
        file: &str,
        line: usize,
        [input, name]: [&str; 2],
    ) -> Result<Option<Output>> {
        let output = if name.is_empty() {
            self.first_without.get_or_insert_with(|| (line, input.to_owned()));
            None
        } else {
            Some(Output(self.names.intern_cell(name)?))
        };
        match &self.first_without {
            Some((line, input)) if !self.names.is_empty() => {
                let message = format!(
                    "{} has no output, though other events have one; give it one, such as `none` \
                     if there was no reply",
                    quoted(input)
                );
                Err(Error::at(file, *line, message))
            }
            _ => Ok(output),
        }
    }

    /// Refuses a file whose events all lack outputs.
    pub(crate) fn require(&self, file: &str) -> Result<()> {
        let Some((line, input)) = &self.first_without else { return Ok(()) };
        let message = format!(
            "{} has no output, nor has any other event; write events as INPUT/OUTPUT under --slash \
             output, or name the outputs of a table with --output-column",
            quoted(input)
        );
        Err(Error::at(file, *line, message))
    }
}
