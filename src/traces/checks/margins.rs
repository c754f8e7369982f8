//! The rows that people put around a table's data: a rule or units below the header, and totals.
//! Each could be data too, so it takes more than a word to tell.

use crate::traces::number;

const TOTALS: [&str; 12] = [
    "total",
    "totals",
    "grand total",
    "subtotal",
    "sum",
    "average",
    "mean",
    "summe",
    "gesamt",
    "totaal",
    "totale",
    "somme",
];

const UNITS: &str = "- # % n count unit units ns us µs ms s sec secs second seconds min minutes h \
    hours d days b byte bytes kb kib mb mib gb gib mm cm m km g kg °c v a w hz $ € £ usd eur gbp";

/// Whether `cells` only underline the header, as in Markdown and the output of SQL clients.
pub(crate) fn is_rule<'a>(mut cells: impl Iterator<Item = &'a str> + Clone) -> bool {
    let is_line = |cell: &str| cell.contains("--") && cell.trim_matches(['-', ':', '+']).is_empty();
    cells.clone().filter(|cell| !cell.is_empty()).count() > 1
        && cells.all(|cell| cell.is_empty() || is_line(cell))
}

/// Whether `cells` hold nothing but units, and not just letters that could well be symbols. They
/// are units only if numbers stand below them.
pub(crate) fn may_be_units<'a>(mut cells: impl Iterator<Item = &'a str> + Clone) -> bool {
    let is_unit = |cell: &str| {
        let bare = cell.trim_matches(['(', ')', '[', ']']).to_lowercase();
        let is_known = |part: &str| UNITS.split(' ').any(|unit| unit == part);
        let is_enclosed = cell.starts_with(['(', '[']) && cell.ends_with([')', ']']);
        bare.split('/').all(is_known) || (is_enclosed && bare.chars().all(char::is_alphabetic))
    };
    let is_letter = |cell: &str| cell.len() == 1 && cell.chars().all(char::is_alphabetic);
    !cells.clone().all(is_letter) && cells.all(|cell| cell.is_empty() || is_unit(cell))
}

/// The word that starts `cells`, if it is one for a total and only figures follow it.
pub(crate) fn total<'a>(cells: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let mut filled = cells.filter(|cell| !cell.is_empty());
    let word = filled.next()?.trim_end_matches(':');
    let is_figure = |cell: &str| {
        let digits = cell.trim_matches(['$', '€', '£', '%']).replace([',', '.', ' ', ':'], "");
        cell == "-" || cell.starts_with('=') || number(&digits).is_ok()
    };
    let is_total = TOTALS.iter().any(|total| word.eq_ignore_ascii_case(total));
    (is_total && filled.all(is_figure)).then_some(word)
}
