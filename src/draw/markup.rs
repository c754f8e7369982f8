//! SVG elements for drawings and charts. They escape their text, so callers pass it unchanged.

use std::fmt;

use crate::text::visible;

pub(crate) const SANS: &str = "system-ui, 'Segoe UI', Helvetica, Arial, sans-serif";

/// Users' text is set in a monospace font, so that its width is known without measuring it.
pub(crate) const MONO: &str = "ui-monospace, Menlo, Consolas, 'DejaVu Sans Mono', monospace";

pub(crate) const INK: &str = "#1c2430";
pub(crate) const MUTED: &str = "#5b6573";

/// `text` as the content of an element or of a quoted attribute.
fn escaped(text: &str) -> String {
    // XML cannot represent these characters.
    quick_xml::escape::escape(visible(text).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}"))
        .into_owned()
}

/// At most `most` characters of `text`, the last an ellipsis if it was longer.
pub(crate) fn shortened(text: &str, most: usize) -> String {
    match text.chars().nth(most) {
        Some(_) => text.chars().take(most - 1).chain(['…']).collect(),
        None => text.to_owned(),
    }
}

/// An upper bound on the width of `text` in [`MONO`] of `size` pixels.
pub(super) fn width(text: &str, size: f64) -> f64 {
    // Latin, Greek and Cyrillic fill one cell. Other scripts may come from a wider fallback font.
    let is_narrow = |character| character < '\u{530}' || "…→␣“”".contains(character);
    size * text.chars().map(|it| if is_narrow(it) { 0.61 } else { 1.25 }).sum::<f64>()
}

/// A line of text, centred on `y`.
pub(crate) fn text(x: f64, y: f64, anchor: &str, words: &str) -> String {
    styled_text(x, y, anchor, &[(words, "")])
}

/// A line of [`text`] in `runs`: words, and the attributes of their style.
pub(super) fn styled_text(x: f64, y: f64, anchor: &str, runs: &[(&str, &str)]) -> String {
    let run = |&(words, style): &(&str, &str)| match style {
        "" => escaped(words),
        _ => format!("<tspan {style}>{}</tspan>", escaped(words)),
    };
    let content: String = runs.iter().map(run).collect();
    format!(r#"<text x="{x:.1}" y="{y:.1}" dy=".35em" text-anchor="{anchor}">{content}</text>"#)
}

/// The text that appears when the pointer rests on the enclosing element.
pub(crate) fn tooltip(words: &str) -> String {
    format!("<title>{}</title>", escaped(words))
}

/// A finished picture, which a template inserts without escaping it.
pub(crate) struct Svg(pub(crate) String);

impl askama::filters::HtmlSafe for Svg {}

impl fmt::Display for Svg {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// An SVG picture on white. `name` is what a screen reader calls it.
pub(crate) fn svg(width: f64, height: f64, name: &str, body: &str) -> Svg {
    Svg(format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width:.0}\" height=\"{height:.0}\" \
         viewBox=\"0 0 {width:.0} {height:.0}\" role=\"img\" aria-label=\"{}\" \
         font-family=\"{SANS}\" font-size=\"12\" fill=\"{INK}\" style=\"--width:{width:.0}px\">\n\
         <rect width=\"100%\" height=\"100%\" fill=\"#fff\"/>\n{body}</svg>\n",
        escaped(name)
    ))
}
