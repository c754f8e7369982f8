//! The tokens of the dot language.

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Token {
    /// A name, a number or a quoted string.
    Text(String),
    /// The text between `<` and its `>`.
    Html(String),
    Arrow,
    Mark(char),
}

/// Each token of `text` with its line. An error is a line and a cause.
pub(super) fn tokens(text: &str) -> Result<Vec<(usize, Token)>, (usize, String)> {
    let (mut tokens, mut rest, mut line) = (Vec::new(), text, 1);
    while let Some(first) = rest.chars().next() {
        let open =
            |what: &str| (line, format!("the {what} that opens here is never closed; close it"));
        let is_plain = |c: char| c.is_alphanumeric() || c == '_' || c == '.';
        let (token, length) = match first {
            _ if first.is_whitespace() => (None, first.len_utf8()),
            _ if first == '#' || rest.starts_with("//") => {
                (None, rest.find('\n').unwrap_or(rest.len()))
            }
            _ if rest.starts_with("/*") => {
                (None, rest[2..].find("*/").ok_or_else(|| open("comment"))? + 4)
            }
            _ if rest.starts_with("->") => (Some(Token::Arrow), 2),
            '"' => quoted(rest).ok_or_else(|| open("quote"))?,
            '<' => html(rest).ok_or_else(|| open("`<`"))?,
            _ if first == '-' || is_plain(first) => {
                let mut others = rest.char_indices().skip(1);
                let end = others.find(|&(_, c)| !is_plain(c)).map_or(rest.len(), |(at, _)| at);
                (Some(Token::Text(rest[..end].to_owned())), end)
            }
            _ => (Some(Token::Mark(first)), first.len_utf8()),
        };
        tokens.extend(token.map(|token| (line, token)));
        line += rest[..length].matches('\n').count();
        rest = &rest[length..];
    }
    Ok(tokens)
}

/// In a quoted string, a backslash escapes a quote, a line end or another backslash.
fn quoted(text: &str) -> Option<(Option<Token>, usize)> {
    let (mut inside, mut characters) = (String::new(), text.char_indices().skip(1));
    loop {
        match characters.next()? {
            (at, '"') => return Some((Some(Token::Text(inside)), at + 1)),
            (_, '\\') => match characters.next()?.1 {
                '\n' => {}
                hidden @ ('"' | '\\') => inside.push(hidden),
                other => inside.extend(['\\', other]),
            },
            (_, other) => inside.push(other),
        }
    }
}

fn html(text: &str) -> Option<(Option<Token>, usize)> {
    let mut depth = 0isize;
    let end = text.bytes().position(|byte| {
        depth += isize::from(byte == b'<') - isize::from(byte == b'>');
        depth == 0
    })?;
    Some((Some(Token::Html(text[1..end].to_owned())), end + 1))
}
