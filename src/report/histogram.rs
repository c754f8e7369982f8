//! The distribution of anomaly scores, as SVG.

use super::markup::{INK, MUTED, Svg, svg, text, tooltip};
use crate::error::counted;
use crate::study::Anomalies;

const WIDTH: f64 = 900.0;
const HEIGHT: f64 = 300.0;

/// The plot's edges.
const LEFT: f64 = 72.0;
const RIGHT: f64 = WIDTH - 24.0;
const TOP: f64 = 34.0;
const BOTTOM: f64 = HEIGHT - 48.0;

/// Of the normal and of the faulty traces.
const COLOURS: [&str; 2] = ["#0072b2", "#d55e00"];

/// The least room between two ticks.
const BETWEEN_TICKS: f64 = 44.0;

/// Where the axis of counts starts, in powers of ten, so that one trace has a bar.
const FLOOR: f64 = -0.3;

pub(super) fn histogram(anomalies: &Anomalies) -> Svg {
    let Anomalies { bins, threshold, .. } = anomalies;
    let borders =
        bins.iter().flat_map(|bin| [bin.low, bin.high]).chain(*threshold).map(libm::asinh);
    let (low, high) =
        (borders.clone().fold(0.0, f64::min) - 0.1, borders.fold(1.8, f64::max) + 0.1);
    let x_of = |score: f64| LEFT + (libm::asinh(score) - low) / (high - low) * (RIGHT - LEFT);
    let most = bins.iter().flat_map(|bin| bin.traces).fold(10, usize::max);
    let decades = libm::log10(most as f64).ceil().min(9.0);
    let y_of =
        |count: f64| BOTTOM - (libm::log10(count) - FLOOR) / (decades - FLOOR) * (BOTTOM - TOP);

    let (mut grid, mut labels) = (format!("M{LEFT} {BOTTOM}H{RIGHT}"), String::new());
    let round = (0..7).flat_map(|power| [1, 2, 5].map(|digit| digit * 10i32.pow(power)));
    let mut ticks: Vec<f64> = Vec::new();
    for score in [0].into_iter().chain(round.flat_map(|score| [score, -score])) {
        let x = x_of(score.into());
        if (LEFT..=RIGHT).contains(&x) && ticks.iter().all(|tick| (tick - x).abs() > BETWEEN_TICKS)
        {
            grid += &format!("M{x:.1} {TOP}V{}", BOTTOM + 4.0);
            labels += &text(x, BOTTOM + 16.0, "middle", &score.to_string());
            ticks.push(x);
        }
    }
    for count in (0..=decades as u32).map(|power| 10u32.pow(power)) {
        grid += &format!("M{} {:.1}H{RIGHT}", LEFT - 4.0, y_of(count.into()));
        labels += &text(LEFT - 9.0, y_of(count.into()), "end", &count.to_string());
    }
    let mut body = format!(
        "<path d=\"{grid}\" stroke=\"#e2e6eb\"/><g fill=\"{MUTED}\">{labels}</g>\n{}\
         <g transform=\"rotate(-90)\">{}</g>\n",
        text(LEFT.midpoint(RIGHT), HEIGHT - 10.0, "middle", "Anomaly score"),
        text(-TOP.midpoint(BOTTOM), 11.0, "middle", "Test traces (log scale)"),
    );

    let nouns =
        if anomalies.has_faults() { &["normal trace", "faulty trace"][..] } else { &["trace"] };
    for bin in bins {
        let width = (x_of(bin.high) - x_of(bin.low) - 1.0) / nouns.len() as f64;
        for (kind, noun) in nouns.iter().enumerate().filter(|&(kind, _)| bin.traces[kind] > 0) {
            let (x, y) = (x_of(bin.low) + 0.5 + width * kind as f64, y_of(bin.traces[kind] as f64));
            let traces = counted(bin.traces[kind], noun);
            body += &format!(
                "<rect class=\"bin\" x=\"{x:.1}\" y=\"{y:.1}\" width=\"{width:.1}\" height=\"{:.1}\" \
                 fill=\"{}\">{}</rect>\n",
                BOTTOM - y,
                COLOURS[kind],
                tooltip(&format!("{traces} from {:.2} to {:.2}", bin.low, bin.high))
            );
        }
    }
    if let Some(x) = threshold.map(x_of) {
        body += &format!(r#"<path d="M{x:.1} 6V{BOTTOM}" stroke="{INK}" stroke-dasharray="5 3"/>"#);
        body += &match x < RIGHT - 90.0 {
            true => text(x + 7.0, 16.0, "start", "flagged →"),
            false => text(x - 7.0, 16.0, "end", "← not flagged"),
        };
    }
    svg(WIDTH, HEIGHT, "How many test traces have each anomaly score", &body)
}
