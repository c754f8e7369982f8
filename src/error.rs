//! The one error type of the library.

use std::io;
use std::path::Path;

use crate::text::visible;

/// The result of anything that can fail in this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong. The text is one line that names the place, the cause and, where there is
/// one, the fix.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file could not be read or written.
    #[error("cannot {action} {path}: {source}")]
    Io {
        /// `read` or `write`.
        action: &'static str,
        /// The file, as the caller named it.
        path: String,
        /// The operating system's reason.
        source: io::Error,
    },
    /// A line of a trace or ini file is wrong.
    #[error("{file}:{line}: {message}")]
    Line {
        /// The file, as the caller named it.
        file: String,
        /// The line, from 1.
        line: usize,
        /// The cause and the fix.
        message: String,
    },
    /// A trace file can be read in several ways, or seems to be something else, and settings decide.
    #[error("{file}:{line}: {cause}{}", Fix::listed(.fixes))]
    Unclear {
        /// The file, as the caller named it.
        file: String,
        /// The line, from 1.
        line: usize,
        /// What is unclear.
        cause: String,
        /// The ways to read it. Each has been tried, unless the text cannot be read twice.
        fixes: Vec<Fix>,
    },
    /// A model file is damaged, or is not a model.
    #[error("{file}: not a usable model: {message}")]
    Model {
        /// The file, as the caller named it.
        file: String,
        /// What is wrong with it.
        message: String,
    },
    /// A setting is misspelt, has a bad value or contradicts another.
    #[error("{0}")]
    Setting(String),
    /// The settings ask for a part of FlexFringe that mergeforest does not have.
    #[error("{0}")]
    Unsupported(String),
    /// The data as a whole do not suit the job, or exceed a limit.
    #[error("{0}")]
    Data(String),
    /// A host's state merger failed.
    #[error("the host failed: {0}")]
    Host(String),
    /// A system that is being tested has failed.
    #[error("{0}")]
    System(String),
    /// An [`Observer`](crate::Observer) cancelled the work.
    #[error("cancelled")]
    Cancelled,
}

/// Settings under which a file that was [unclear](Error::Unclear) can be read.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Fix {
    /// Keys and values for [`Settings::set`](crate::Settings::set).
    pub settings: Vec<(&'static str, String)>,
    /// When that is right, or what it does.
    pub effect: String,
}

impl Fix {
    pub(crate) fn new(key: &'static str, value: impl Into<String>, effect: &str) -> Self {
        Self { settings: vec![(key, value.into())], effect: effect.to_owned() }
    }

    #[must_use]
    pub(crate) fn and(mut self, key: &'static str, value: &str) -> Self {
        self.settings.push((key, value.to_owned()));
        self
    }

    /// The end of a message, with the `fixes` as flags that a shell takes as they are.
    pub(crate) fn listed(fixes: &[Self]) -> String {
        let flag = |(key, value): &(&str, String)| {
            let glue = if value.starts_with('-') { '=' } else { ' ' };
            match value.chars().all(|c| c.is_alphanumeric() || "-_.,:@/".contains(c)) {
                true => format!("--{key}{glue}{value}"),
                false => format!("--{key}{glue}'{}'", visible(value).replace('\'', r"'\''")),
            }
        };
        let fix = |fix: &Self| {
            format!("{} {}", Vec::from_iter(fix.settings.iter().map(flag)).join(" "), fix.effect)
        };
        if fixes.is_empty() {
            String::new()
        } else {
            format!(". Set {}", Vec::from_iter(fixes.iter().map(fix)).join(", or "))
        }
    }
}

impl Error {
    pub(crate) fn unclear(
        file: &str,
        line: usize,
        cause: impl Into<String>,
        fixes: impl IntoIterator<Item = Fix>,
    ) -> Self {
        Self::Unclear {
            file: file.to_owned(),
            line,
            cause: cause.into(),
            fixes: fixes.into_iter().collect(),
        }
    }

    /// The line that it is about and what it says of that, if it is about one.
    pub(crate) fn on_line(&self) -> Option<(usize, String)> {
        match self {
            Self::Line { line, message, .. } => Some((*line, message.clone())),
            Self::Unclear { line, cause, fixes, .. } => {
                Some((*line, format!("{cause}{}", Fix::listed(fixes))))
            }
            _ => None,
        }
    }

    pub(crate) fn reading(path: &Path, source: io::Error) -> Self {
        Self::Io { action: "read", path: path.display().to_string(), source }
    }

    pub(crate) fn writing(path: &Path, source: io::Error) -> Self {
        Self::Io { action: "write", path: path.display().to_string(), source }
    }

    pub(crate) fn at(file: &str, line: usize, message: impl Into<String>) -> Self {
        Self::Line { file: file.to_owned(), line, message: message.into() }
    }
}

/// `1 trace` or `2 traces`.
pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Quotes a user's text for a message, short and on one line.
pub(crate) fn quoted(text: &str) -> String {
    quoted_up_to(60, text)
}

/// As [`quoted`], for names that the user has to choose from.
pub(crate) fn listed(names: &[String]) -> String {
    quoted_up_to(600, &names.join(", "))
}

fn quoted_up_to(longest: usize, text: &str) -> String {
    let (shown, rest) =
        text.split_at(text.char_indices().nth(longest).map_or(text.len(), |it| it.0));
    format!("`{}{}`", visible(shown), if rest.is_empty() { "" } else { "…" })
}
