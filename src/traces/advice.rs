//! The advice of an error on a file that is unclear, which is tried before it is given.

use crate::settings::Format;
use crate::{Error, Fix, Result, Settings};

/// Why a file seems to be something else than it was taken for, and the settings that may be right.
pub(crate) struct Doubt {
    pub(super) cause: String,
    pub(super) fixes: Vec<Fix>,
}

impl Doubt {
    pub(super) fn new(cause: &str) -> Self {
        Self { cause: cause.to_owned(), fixes: Vec::new() }
    }

    /// The same, on lines that may be the rows of a table.
    pub(super) fn of_a_table(mut self) -> Self {
        self.cause += "; if this is a table, name its columns with --symbol-column or --trace-column, and \
            number them with --header 0 if it has no header";
        self
    }

    /// Its error on `line` of `file`. Naming the `format` overrules any doubt.
    pub(super) fn refusal(self, file: &str, line: usize, format: Format) -> Error {
        let overrule = Fix::new("format", format.name(), "only if the file is right as it stands");
        Error::unclear(file, line, self.cause, self.fixes.into_iter().chain([overrule]))
    }
}

/// Reads the same data again with other settings, if that can be done.
type Reader<'a, T> = &'a dyn Fn(&Settings) -> Option<Result<T>>;

/// A fix may lead to one more error, whose own fixes are then added to it.
const STEPS: usize = 2;

/// `error` with only such fixes under which reading succeeds and passes every check.
pub(super) fn tried<T>(mut error: Error, settings: &Settings, read: Reader<'_, T>) -> Error {
    if let Error::Unclear { fixes, .. } = &mut error {
        *fixes = fixes.drain(..).flat_map(|fix| working(fix, settings, read, STEPS)).collect();
    }
    error
}

fn working<T>(fix: Fix, settings: &Settings, read: Reader<'_, T>, steps: usize) -> Vec<Fix> {
    let mut changed = settings.clone();
    if fix.settings.iter().any(|(key, value)| changed.set(key, value).is_err()) {
        return Vec::new();
    }
    let is_overrule = |fix: &Fix| fix.settings[0].0 == "format" || fix.settings[0].1 == " ";
    match read(&changed) {
        None | Some(Ok(_)) => vec![fix],
        // A check that has to be overruled was not passed.
        Some(Err(Error::Unclear { fixes, .. })) if steps > 1 && !is_overrule(&fix) => {
            let next = fixes
                .into_iter()
                .filter(|next| !is_overrule(next) && next.settings[0].0 != fix.settings[0].0);
            let joined = next.map(|next| Fix {
                settings: [&fix.settings[..], &next.settings].concat(),
                effect: format!("{}, and {}", fix.effect, next.effect),
            });
            joined.flat_map(|joined| working(joined, settings, read, steps - 1)).collect()
        }
        Some(Err(_)) => Vec::new(),
    }
}
