//! Splits a line or a cell into the symbols of a trace.

use std::borrow::Cow;

use super::builder::{Builder, Heading};

use super::rules::Rules;
use crate::error::{counted, quoted};
use crate::{Error, Result};

/// Adds the trace whose symbols stand in `text`, with the `separator` of the settings between them.
pub(crate) fn add(builder: &mut Builder<'_>, heading: Heading<'_>, text: &str) -> Result<()> {
    let plain = |word| (word, "");
    let Some(separator) = separator(builder.rules.reading.separator.as_deref()) else {
        return builder.add(heading, text.split_whitespace().map(plain)).map(drop);
    };
    let words =
        split(text, separator).map_err(|cause| Error::at(builder.name(), heading.line, cause))?;
    builder.add(heading, words.into_iter().map(plain)).map(drop)
}

pub(crate) fn add_words(
    builder: &mut Builder<'_>,
    heading: Heading<'_>,
    words: &[Cow<'_, str>],
) -> Result<()> {
    builder.add(heading, words.iter().map(|word| (&**word, ""))).map(drop)
}

/// The words in `text`, with the `separator` of the settings between them.
pub(crate) fn words<'a>(text: &'a str, rules: &Rules) -> Result<Vec<Cow<'a, str>>, String> {
    Ok(match separator(rules.reading.separator.as_deref()) {
        Some(separator) => split(text, separator)?.into_iter().map(Cow::from).collect(),
        None => text.split_whitespace().map(Cow::from).collect(),
    })
}

/// Adds the trace whose `inputs` stand in one cell and whose `outputs` in another.
pub(crate) fn add_steps(
    builder: &mut Builder<'_>,
    heading: Heading<'_>,
    inputs: &[Cow<'_, str>],
    outputs: &[Cow<'_, str>],
) -> Result<()> {
    let refused = |cause| Error::at(builder.name(), heading.line, cause);
    if !outputs.is_empty() && outputs.len() != inputs.len() {
        let (inputs, outputs) = (counted(inputs.len(), "input"), counted(outputs.len(), "output"));
        return Err(refused(format!("this row has {inputs} and {outputs}; give one for each")));
    }
    let outputs = outputs.iter().map(|output| &**output).chain(std::iter::repeat(""));
    let steps = inputs.iter().zip(outputs).map(|(input, output)| (&**input, "", Some(output)));
    builder.add_steps(heading, steps).map(drop)
}

/// The text between two symbols under the `setting`, unless that is any blanks.
pub(crate) fn separator(setting: Option<&str>) -> Option<&str> {
    match setting? {
        " " => None,
        "none" => Some(""),
        "tab" | "\\t" => Some("\t"),
        text => Some(text),
    }
}

fn split<'a>(text: &'a str, separator: &str) -> Result<Vec<&'a str>, String> {
    let mut words: Vec<&str> = text.split(separator).map(str::trim).collect();
    if separator.is_empty() {
        words.retain(|character| !character.is_empty());
        return Ok(words);
    }
    // Spreadsheets pad short rows with empty cells.
    while words.pop_if(|word| word.is_empty()).is_some() {}
    let symbol = |word: &'a str| match word.strip_prefix('"').map(|rest| rest.strip_suffix('"')) {
        None if !word.is_empty() => Ok(word),
        Some(Some(inside)) if !inside.is_empty() => Ok(inside),
        Some(None) => Err(format!(
            "the quote in {} is not closed before the next separator; use a separator that is in \
             no symbol",
            quoted(word)
        )),
        _ => Err("a symbol is blank; fill it in, or remove its separator".to_owned()),
    };
    words.into_iter().map(symbol).collect()
}
