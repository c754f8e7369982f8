//! The colours of heat maps.

use crate::draw::markup::{MUTED, text};

/// Points of the viridis scale, whose lightness rises evenly for every kind of colour vision.
const STOPS: [[f64; 3]; 5] =
    [[68., 1., 84.], [59., 82., 139.], [33., 145., 140.], [94., 201., 98.], [253., 231., 37.]];

pub(super) const LEVELS: usize = 21;

/// The width of one colour in a [`scale`], and of all.
pub(super) const SWATCH: f64 = 10.0;
pub(super) const SCALE_WIDTH: f64 = SWATCH * LEVELS as f64;

/// Spreads the colours over a range of values, which several maps may share.
#[derive(Clone, Copy)]
pub(super) struct Shades {
    pub(super) low: f64,
    pub(super) high: f64,
}

impl Shades {
    /// From 0, the darkest, to below [`LEVELS`].
    pub(super) fn level(self, value: f64) -> usize {
        let level = (value - self.low) * (LEVELS - 1) as f64 / (self.high - self.low);
        (level as usize).min(LEVELS - 1)
    }
}

/// A row of all the colours between two labels, with its corner at `left` and `top`.
pub(super) fn scale(left: f64, top: f64, low: &str, high: &str) -> String {
    let swatch = |level| {
        let (x, colour) = (left + SWATCH * level as f64, colour(level));
        format!(r#"<rect x="{x}" y="{top}" width="{}" height="12" fill="{colour}"/>"#, SWATCH + 0.5)
    };
    let swatches: String = (0..LEVELS).map(swatch).collect();
    let low = text(left - 6.0, top + 6.0, "end", low);
    let high = text(left + SCALE_WIDTH + 6.0, top + 6.0, "start", high);
    format!(r#"{swatches}<g fill="{MUTED}">{low}{high}</g>"#)
}

pub(super) fn colour(level: usize) -> String {
    let place = (level * (STOPS.len() - 1)) as f64 / (LEVELS - 1) as f64;
    let below = (place as usize).min(STOPS.len() - 2);
    let (low, high, share) = (STOPS[below], STOPS[below + 1], place - below as f64);
    let [r, g, b] = [0, 1, 2].map(|k| (low[k] + share * (high[k] - low[k])).round() as u8);
    format!("#{r:02x}{g:02x}{b:02x}")
}
