//! Lists as programs print them, which is how pandas, NumPy, R and PostgreSQL save one in a cell.

use std::borrow::Cow;

const BRACKETS: [char; 6] = ['[', ']', '(', ')', '{', '}'];

/// The items of `text` if it is a list such as `['a', 'b']`, `[a,b]`, `[1 2]`, `{a,b}` or
/// `c("a", "b")`. Commas part them, or else blanks.
pub(crate) fn items(text: &str) -> Option<Vec<Cow<'_, str>>> {
    let enclosed = |(open, close)| text.strip_prefix(open)?.strip_suffix(close);
    let inside =
        [("[", "]"), ("(", ")"), ("{", "}"), ("c(", ")")].into_iter().find_map(enclosed)?;
    // In `[ a ]` and `()`, the brackets are symbols.
    if inside.ends_with(' ') || text == "()" {
        return None;
    }
    let by_commas = inside.contains(',');
    let ends_item = |c: char| if by_commas { c == ',' } else { c.is_whitespace() };
    let (mut items, mut rest) = (Vec::new(), inside.trim_start());
    while let Some(first) = rest.chars().next() {
        let (item, after) = if ['\'', '"'].contains(&first) {
            unquoted(&rest[1..], first)?
        } else {
            let (item, after) = rest.split_at(rest.find(ends_item).unwrap_or(rest.len()));
            (Some(item.trim_end()).filter(|item| !item.contains(BRACKETS))?.into(), after)
        };
        items.push(Some(item).filter(|item| !item.is_empty())?);
        rest = after.trim_start();
        rest = rest.strip_prefix(',').unwrap_or(rest).trim_start();
    }
    Some(items)
}

/// Whether `text` starts as a list does.
pub(crate) fn starts_as_one(text: &str) -> bool {
    text.starts_with(['[', '(', '{'])
}

/// The string that `text` holds up to its closing `quote`, and what follows that.
fn unquoted(text: &str, quote: char) -> Option<(Cow<'_, str>, &str)> {
    let (mut string, mut characters) = (String::new(), text.chars());
    loop {
        match characters.next()? {
            '\\' => string.push(characters.next().filter(|c| ['\\', '\'', '"'].contains(c))?),
            end if end == quote => return Some((string.into(), characters.as_str())),
            other => string.push(other),
        }
    }
}
