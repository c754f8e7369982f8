//! Numbers as people write them.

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
