//! Users' text where people read it, and numbers as they write them.

use std::borrow::Cow;
use std::path::Path;

/// Whether `character` acts on the text around it and is not shown itself. Those are the control
/// characters, which start a terminal's escape codes, and those that change the direction of writing
/// or break a line.
pub(crate) fn is_invisible(character: char) -> bool {
    character.is_control()
        || matches!(character, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// `text` with each character that could act on a terminal or reorder a line written as an escape,
/// such as `\u{1b}`.
///
/// ```
/// assert_eq!(mergeforest::visible("a\u{202e}b\n"), r"a\u{202e}b\n");
/// ```
pub fn visible(text: &str) -> Cow<'_, str> {
    if !text.contains(is_invisible) {
        return text.into();
    }
    let shown =
        |it: char| if is_invisible(it) { it.escape_default().to_string() } else { it.into() };
    text.chars().map(shown).collect::<String>().into()
}

/// The name of each of `paths` without its folders, or with as many as tell them all apart. Reports
/// are passed on, and should not give away where the files were.
pub(crate) fn file_names(paths: &[&str]) -> Vec<String> {
    let ending = |path: &str, parts: usize| {
        let all = Vec::from_iter(Path::new(path).iter());
        std::path::PathBuf::from_iter(&all[all.len().saturating_sub(parts)..]).display().to_string()
    };
    let endings = |parts| Vec::from_iter(paths.iter().map(|path| ending(path, parts)));
    let count = |names: Vec<String>| std::collections::BTreeSet::from_iter(names).len();
    let different = count(endings(usize::MAX));
    endings((1..).find(|&parts| count(endings(parts)) == different).unwrap_or(1))
}

/// The number in a cell, with a decimal point or comma. The error is the fix.
pub(crate) fn number(text: &str) -> Result<f64, &'static str> {
    if let Some((whole, rest)) = text.trim_start_matches(['-', '+']).split_once(',')
        && (rest.len() == 3 && whole.len() <= 3 && !whole.starts_with('0'))
    {
        return Err("the comma may mark decimals or thousands, so write a point or leave it out");
    }
    let number = text.parse().or_else(|_| text.replacen(',', ".", 1).parse());
    number.map_err(|_| "write a plain number such as 1234.5, or nothing if it is missing")
}
