//! Names within a label. AALpy knows no escapes, so whatever needs one is an HTML entity, which
//! Graphviz draws as the character.

/// The character that an entity at the start of `text` stands for, and the entity's length.
fn entity(text: &str) -> Option<(char, usize)> {
    let end = text.bytes().take(10).position(|byte| byte == b';')?;
    let character = match text[..end].strip_prefix('&')? {
        "amp" => '&',
        "quot" => '"',
        "lt" => '<',
        "gt" => '>',
        other => char::from_u32(other.strip_prefix('#')?.parse().ok()?)?,
    };
    Some((character, end + 1))
}

pub(super) fn escaped(name: &str) -> String {
    let mut escaped = String::new();
    for (at, character) in name.char_indices() {
        let rest = &name[at..];
        // AALpy strips braces around a label, and takes any line with `__start0` for the start.
        let is_unsafe = matches!(character, '"' | '\\')
            || character.is_control()
            || (at == 0 && character == '{')
            || rest.starts_with("__start")
            || entity(rest).is_some();
        match is_unsafe {
            true => escaped += &format!("&#{};", u32::from(character)),
            false => escaped.push(character),
        }
    }
    escaped
}

/// The name in `text`, without the blanks that some tools put around the slash.
pub(super) fn unescaped(text: &str) -> String {
    let (mut name, mut rest) = (String::new(), text);
    while let Some(first) = rest.chars().next() {
        let (character, length) = entity(rest).unwrap_or((first, first.len_utf8()));
        name.push(character);
        rest = &rest[length..];
    }
    name.trim().to_owned()
}
