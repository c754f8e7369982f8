//! The elements of SVG that hold text. Each escapes it, so callers pass users' text as it is.

use std::fmt;

pub(super) const SANS: &str = "system-ui, 'Segoe UI', Helvetica, Arial, sans-serif";

/// Users' text is set in this, so that its width is known without the font.
pub(super) const MONO: &str = "ui-monospace, Menlo, Consolas, 'DejaVu Sans Mono', monospace";

pub(super) const INK: &str = "#1c2430";
pub(super) const MUTED: &str = "#5b6573";

/// `text` as the content of an element or of a quoted attribute.
fn escaped(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for character in text.chars() {
        match character {
            '&' => safe += "&amp;",
            '<' => safe += "&lt;",
            '>' => safe += "&gt;",
            '"' => safe += "&quot;",
            '\'' => safe += "&#39;",
            // XML has no way to write most of these.
            '\0'..='\x1f' | '\x7f'..='\u{9f}' | '\u{fffe}' | '\u{ffff}' => safe.push('\u{fffd}'),
            other => safe.push(other),
        }
    }
    safe
}

/// At most `most` characters of `text`, the last an ellipsis if it was longer.
pub(super) fn shortened(text: &str, most: usize) -> String {
    match text.chars().nth(most) {
        Some(_) => text.chars().take(most - 1).chain(['…']).collect(),
        None => text.to_owned(),
    }
}

/// The most room that `text` takes in [`MONO`] of `size` pixels.
pub(super) fn width(text: &str, size: f64) -> f64 {
    let ems = |character| {
        if character < '\u{530}' || "…→␣“”".contains(character) { 0.61 } else { 1.25 }
    };
    size * text.chars().map(ems).sum::<f64>()
}

/// A line of text, centred on `y`.
pub(super) fn text(x: f64, y: f64, anchor: &str, words: &str) -> String {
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

/// What pointing at the enclosing element shows.
pub(super) fn tooltip(words: &str) -> String {
    format!("<title>{}</title>", escaped(words))
}

/// A finished picture, which a template inserts without escaping it.
pub(super) struct Svg(pub(super) String);

impl askama::filters::HtmlSafe for Svg {}

impl fmt::Display for Svg {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// An SVG picture on white. `name` is what a screen reader calls it.
pub(super) fn svg(width: f64, height: f64, name: &str, body: &str) -> Svg {
    Svg(format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width:.0}\" height=\"{height:.0}\" \
         viewBox=\"0 0 {width:.0} {height:.0}\" role=\"img\" aria-label=\"{}\" \
         font-family=\"{SANS}\" font-size=\"12\" fill=\"{INK}\" style=\"--width:{width:.0}px\">\n\
         <rect width=\"100%\" height=\"100%\" fill=\"#fff\"/>\n{body}</svg>\n",
        escaped(name)
    ))
}
