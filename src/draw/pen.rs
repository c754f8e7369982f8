//! The colour, width and dashes of an arrow's line.

use super::diagram::Arrow;

/// The colours of the main path and of other arrows.
pub(super) const MAIN: &str = "#0b5cad";
pub(super) const OTHER: &str = "#7d8794";

/// The lowest support, in percent, of a solid line and of a dashed one. The rest are dotted.
pub(super) const SUPPORT_BOUNDS: [u8; 2] = [90, 50];

/// The width of the most used arrow. An unused one has the width 1.
const WIDEST: f64 = 7.0;

/// The least width of an arrow with a mark.
const MARKED_WIDTH: f64 = 3.5;

/// The widths in a Mealy machine are fixed, since its counts describe the tests and not the system.
const MEALY_MAIN_WIDTH: f64 = 4.0;
const MEALY_WIDTH: f64 = 1.3;

/// 0 for a solid line, 1 for a dashed one and 2 for a dotted one.
pub(super) fn support_class(support: u8) -> usize {
    SUPPORT_BOUNDS.iter().filter(|&&lowest| support < lowest).count()
}

#[derive(Clone, Copy)]
pub(super) struct Pen {
    pub(super) main: bool,
    pub(super) width: f64,
    pub(super) support_class: usize,
    /// The colour of the first mark on its arrow.
    pub(super) marked: Option<&'static str>,
}

impl Pen {
    /// The pen of `arrow`, in a drawing whose most used arrow has `most_uses`.
    pub(super) fn of(arrow: &Arrow, most_uses: u64) -> Self {
        let width = match arrow.output {
            Some(_) if arrow.main => MEALY_MAIN_WIDTH,
            Some(_) => MEALY_WIDTH,
            None => 1.0 + (WIDEST - 1.0) * arrow.uses as f64 / most_uses.max(1) as f64,
        };
        let marked = arrow.marks.first().map(|mark| mark.tone.style().1);
        let width = if marked.is_some() { width.max(MARKED_WIDTH) } else { width };
        Self { main: arrow.main, width, support_class: support_class(arrow.support), marked }
    }

    pub(super) fn colour(self) -> &'static str {
        self.marked.unwrap_or(if self.main { MAIN } else { OTHER })
    }

    /// The attributes of an SVG path.
    pub(super) fn svg(self) -> String {
        let Self { width, support_class, .. } = self;
        let dashes = match support_class {
            0 => String::new(),
            1 => format!(r#" stroke-dasharray="{:.0} 3""#, 6.0 + width),
            _ => r#" stroke-dasharray="2 3""#.to_owned(),
        };
        format!(r#"fill="none" stroke="{}" stroke-width="{width:.1}"{dashes}"#, self.colour())
    }

    /// The attributes of a dot edge. A high weight makes Graphviz keep the main path straight.
    pub(super) fn dot(self) -> String {
        let main = format!(" color=\"{MAIN}\" fontcolor=\"{MAIN}\" weight=100");
        format!("penwidth={:.2}{}", self.width, if self.main { &main } else { "" })
    }
}
