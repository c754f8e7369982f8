//! The agreement between members, as SVG.

use super::shades::{LEVELS, SCALE_WIDTH, Shades, colour, scale};
use crate::draw::markup::{MUTED, Svg, svg, text};
use crate::study::{Entrant, Portrait};

const SIDE: f64 = 200.0;
const LEFT: f64 = 40.0;
const TOP: f64 = 8.0;

/// The colours from a multiple of 10% below the lowest agreement in `models`, up to 100%.
pub(super) fn shades(models: &[(Entrant<'_>, &Portrait)]) -> Shades {
    let least = models.iter().flat_map(|(_, portrait)| &portrait.agreement).flatten().min();
    Shades { low: least.map_or(0, |least| least / 10 * 10).min(90).into(), high: 100.0 }
}

pub(super) fn colour_key(shades: &Shades) -> Svg {
    let body = scale(LEFT, 4.0, &format!("{}%", shades.low), "100% of test traces answered alike");
    svg(LEFT + SCALE_WIDTH + 240.0, 20.0, "The colours of agreement", &body)
}

pub(super) fn map(Portrait { members, agreement, .. }: &Portrait, shades: &Shades) -> Svg {
    let level = |percent: u8| shades.level(percent.into());
    // One path for each colour keeps the file small.
    let mut paths = vec![String::new(); LEVELS];
    for (y, row) in agreement.iter().enumerate() {
        let mut x = 0;
        for run in row.chunk_by(|&a, &b| level(a) == level(b)) {
            paths[level(run[0])] += &format!("M{x} {y}.5h{}", run.len());
            x += run.len();
        }
    }
    let cell = SIDE / agreement.len() as f64;
    let mut body = format!(
        r#"<g transform="translate({LEFT} {TOP})scale({cell:.4})" shape-rendering="crispEdges">"#
    );
    for (level, path) in paths.iter().enumerate().filter(|(_, path)| !path.is_empty()) {
        body += &format!("<path d=\"{path}\" stroke=\"{}\"/>\n", colour(level));
    }
    body += &format!(r#"</g><g fill="{MUTED}" font-size="11">"#);
    for place in [0, agreement.len() - 1] {
        let (middle, number) = (cell * (place as f64 + 0.5), members[place].to_string());
        body += &text(LEFT + middle, TOP + SIDE + 11.0, "middle", &number);
        body += &text(LEFT - 5.0, TOP + middle, "end", &number);
    }
    body += &format!(
        r#"{}<g transform="rotate(-90)">{}</g></g>"#,
        text(LEFT + SIDE / 2.0, TOP + SIDE + 11.0, "middle", "member"),
        text(-TOP - SIDE / 2.0, LEFT - 12.0, "middle", "member"),
    );
    svg(LEFT + SIDE + 14.0, TOP + SIDE + 22.0, "Agreement between members", &body)
}
