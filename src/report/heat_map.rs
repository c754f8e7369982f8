//! The agreement between members, as SVG.

use super::Portrait;
use super::markup::{MUTED, Svg, svg, text};

const SIDE: f64 = 200.0;
const LEFT: f64 = 40.0;
const TOP: f64 = 8.0;

/// Points of the viridis scale, whose lightness rises evenly for every kind of colour vision.
const STOPS: [[f64; 3]; 5] =
    [[68., 1., 84.], [59., 82., 139.], [33., 145., 140.], [94., 201., 98.], [253., 231., 37.]];

const LEVELS: usize = 21;

/// The colours from some percentage up to 100, which several maps share.
#[derive(Clone, Copy)]
pub(super) struct Shades {
    lowest: u8,
}

impl Shades {
    pub(super) fn spanning<'a>(portraits: impl Iterator<Item = &'a Portrait>) -> Self {
        let least = portraits.flat_map(|portrait| &portrait.agreement).flatten().min();
        Self { lowest: least.map_or(0, |least| least / 10 * 10).min(90) }
    }

    fn level(self, percent: u8) -> usize {
        let above = usize::from(percent.min(100) - self.lowest);
        above * (LEVELS - 1) / usize::from(100 - self.lowest)
    }

    pub(super) fn legend(self) -> Svg {
        let swatch = |level| {
            let (x, colour) = (LEFT as usize + 10 * level, colour(level));
            format!(r#"<rect x="{x}" y="4" width="10.5" height="12" fill="{colour}"/>"#)
        };
        let right = LEFT + 10.0 * LEVELS as f64;
        let body = format!(
            r#"{}<g fill="{MUTED}">{}{}</g>"#,
            (0..LEVELS).map(swatch).collect::<String>(),
            text(LEFT - 6.0, 10.0, "end", &format!("{}%", self.lowest)),
            text(right + 6.0, 10.0, "start", "100% of test traces answered alike"),
        );
        svg(right + 240.0, 20.0, "The colours of agreement", &body)
    }

    pub(super) fn map(self, Portrait { members, agreement, .. }: &Portrait) -> Svg {
        // One path for each colour keeps the file small.
        let mut paths = vec![String::new(); LEVELS];
        for (y, row) in agreement.iter().enumerate() {
            let mut x = 0;
            for run in row.chunk_by(|&a, &b| self.level(a) == self.level(b)) {
                paths[self.level(run[0])] += &format!("M{x} {y}.5h{}", run.len());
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
}

fn colour(level: usize) -> String {
    let place = (level * (STOPS.len() - 1)) as f64 / (LEVELS - 1) as f64;
    let below = (place as usize).min(STOPS.len() - 2);
    let (low, high, share) = (STOPS[below], STOPS[below + 1], place - below as f64);
    let [r, g, b] = [0, 1, 2].map(|k| (low[k] + share * (high[k] - low[k])).round() as u8);
    format!("#{r:02x}{g:02x}{b:02x}")
}
