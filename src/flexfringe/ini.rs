//! FlexFringe's ini dialect: bare keys, quoted values and one `[default]` section.

use std::collections::HashMap;
use std::path::Path;

use crate::error::quoted;
use crate::files::Text;
use crate::settings::{Settings, near_miss};
use crate::{Error, Result, Source};

/// One `key = value` line.
#[derive(Clone, Debug)]
pub(super) struct Entry {
    /// The line, from 1.
    pub(super) line: usize,
    /// The key, in lower case and with `-` for `_`.
    pub(super) key: String,
    /// The value without quotes; `true` for a bare key.
    pub(super) value: String,
}

/// A parsed ini file.
#[derive(Clone, Debug, Default)]
pub struct Ini {
    pub(super) name: String,
    /// One entry for each key. If a key is repeated, the first line wins, as in FlexFringe.
    pub(super) entries: Vec<Entry>,
    warnings: Vec<String>,
}

impl Ini {
    /// Reads the file at `path`.
    pub fn open(path: &Path) -> Result<Self> {
        Self::parse(&Text::open(path)?)
    }

    /// Parses `text`.
    pub fn parse(text: &Text) -> Result<Self> {
        let mut ini = Self { name: text.name.clone(), entries: Vec::new(), warnings: Vec::new() };
        let mut positions = HashMap::new();
        let mut skipping = None;
        let mut source = Source::from(text);
        while source.advance_to_content()? {
            let (line, content) = (source.number(), source.line().trim());
            if let Some(rest) = content.strip_prefix('[') {
                let Some((section, _)) = rest.split_once(']') else {
                    return Err(text.error(line, "this section name has no closing `]`"));
                };
                let ours = section.trim().eq_ignore_ascii_case("default");
                skipping = (!ours).then(|| (line, quoted(section)));
                if let Some((_, section)) = &skipping {
                    ini.warn(line, &format!("section {section} is ignored; only [default] counts"));
                }
            } else if skipping.is_none() && !content.starts_with([';', '#']) {
                let entry = entry(line, content).map_err(|cause| text.error(line, cause))?;
                let position = *positions.entry(entry.key.clone()).or_insert(ini.entries.len());
                match ini.entries.get(position) {
                    None => ini.entries.push(entry),
                    Some(first) if first.value == entry.value => {}
                    Some(first) => {
                        let (key, first) = (quoted(&entry.key), first.line);
                        ini.warn(line, &format!("{key} is set again; line {first} counts"));
                    }
                }
            }
        }
        // Otherwise learning would run with the defaults, and seem to have used the file.
        if let Some((line, section)) = skipping.filter(|_| ini.entries.is_empty()) {
            let message = format!("all settings are in section {section}; rename it to [default]");
            return Err(text.error(line, message));
        }
        Ok(ini)
    }

    /// Applies the entries to `settings`, and returns warnings about what was ignored.
    pub fn apply(mut self, settings: &mut Settings) -> Result<Vec<String>> {
        for Entry { line, key, value } in std::mem::take(&mut self.entries) {
            match settings.set_if_known(&key, &value) {
                Ok(true) => {}
                Ok(false) => {
                    let hint = near_miss(&key).map(|known| format!("; did you mean `{known}`?"));
                    let (key, hint) = (quoted(&key), hint.unwrap_or_default());
                    self.warn(line, &format!("unknown setting {key} is ignored{hint}"));
                }
                Err(Error::Unsupported(what)) => {
                    return Err(Error::Unsupported(format!("{}:{line}: {what}", self.name)));
                }
                Err(other) => return Err(Error::at(&self.name, line, other.to_string())),
            }
        }
        Ok(self.warnings)
    }

    fn warn(&mut self, line: usize, message: &str) {
        self.warnings.push(format!("{}:{line}: {message}", self.name));
    }
}

fn entry(line: usize, content: &str) -> Result<Entry, String> {
    let (key, value) = match content.split_once(['=', ':']) {
        Some((key, value)) => (key, unquoted(value.trim())?),
        None => match without_comment(content).split_once(char::is_whitespace) {
            Some((key, value)) if Settings::default().set(key, value.trim()).is_ok() => {
                return Err(format!("`=` is missing; write {key} = {}", value.trim()));
            }
            _ => (without_comment(content), "true"),
        },
    };
    let key = key.trim().trim_start_matches("--").to_lowercase().replace('_', "-");
    Ok(Entry { line, key, value: value.to_owned() })
}

fn unquoted(value: &str) -> Result<&str, String> {
    let mut characters = value.chars();
    let closing = match characters.next() {
        Some(quote @ ('"' | '\'' | '`')) => quote,
        Some('“') => '”',
        Some('‘') => '’',
        _ => return Ok(without_comment(value)),
    };
    match characters.as_str().split_once(closing) {
        Some((inside, after)) if without_comment(after).is_empty() => Ok(inside),
        _ => Err(format!("the quotes in {} do not enclose the whole value", quoted(value))),
    }
}

/// `text` up to a `;` or `#` that follows a blank.
fn without_comment(text: &str) -> &str {
    let mut marks = text.match_indices([';', '#']).map(|(position, _)| position);
    let start = marks.find(|&position| text[..position].ends_with(char::is_whitespace));
    text[..start.unwrap_or(text.len())].trim()
}
