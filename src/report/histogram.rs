//! The distribution of anomaly scores, as SVG.

use super::axes::{Frame, Mark, RULE};
use crate::draw::markup::{INK, Svg, svg, text, tooltip};
use crate::error::counted;
use crate::study::Anomalies;

const FRAME: Frame = Frame::new([900.0, 300.0], 72.0, 34.0);

/// The colours of the normal and of the faulty traces.
const COLOURS: [&str; 2] = ["#0072b2", "#d55e00"];

/// The least distance between two ticks.
const BETWEEN_TICKS: f64 = 44.0;

/// In asinh of the score, the axis reaches at least `LEAST_TOP`, which is a score of about 3, so
/// that normal scores do not look extreme. It has `PADDING` at each end.
const LEAST_TOP: f64 = 1.8;
const PADDING: f64 = 0.1;

/// Where the axis of counts starts, in powers of ten, so that one trace has a bar.
const FLOOR: f64 = -0.3;

/// The axis of scores has an asinh scale: linear near 0, and logarithmic far from it.
pub(super) fn histogram(anomalies: &Anomalies) -> Svg {
    let Anomalies { bins, threshold, .. } = anomalies;
    let Frame { left, right, top, bottom, .. } = FRAME;
    let borders =
        bins.iter().flat_map(|bin| [bin.low, bin.high]).chain(*threshold).map(libm::asinh);
    let low = borders.clone().fold(0.0, f64::min) - PADDING;
    let high = borders.fold(LEAST_TOP, f64::max) + PADDING;
    let x_of = |score: f64| left + (libm::asinh(score) - low) / (high - low) * (right - left);
    let most = bins.iter().flat_map(|bin| bin.traces).fold(10, usize::max);
    let decades = libm::log10(most as f64).ceil().min(9.0);
    let y_of =
        |count: f64| bottom - (libm::log10(count) - FLOOR) / (decades - FLOOR) * (bottom - top);

    let round = (0..7).flat_map(|power| [1, 2, 5].map(|digit| digit * 10i32.pow(power)));
    let mut scores: Vec<Mark> = Vec::new();
    for score in [0].into_iter().chain(round.flat_map(|score| [score, -score])) {
        let at = x_of(score.into());
        let is_free = scores.iter().all(|tick| (tick.at - at).abs() > BETWEEN_TICKS);
        if is_free && (left..=right).contains(&at) {
            scores.push(Mark { at, label: score.to_string() });
        }
    }
    let counts = (0..=decades as u32).map(|power| 10u32.pow(power));
    let counts =
        Vec::from_iter(counts.map(|it| Mark { at: y_of(it.into()), label: it.to_string() }));
    let mut body = format!(r#"<path d="M{left} {bottom}H{right}" stroke="{RULE}"/>"#);
    body += &FRAME.axes(("Anomaly score", &scores), ("Test traces (log scale)", &counts));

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
                bottom - y,
                COLOURS[kind],
                tooltip(&format!("{traces} from {:.2} to {:.2}", bin.low, bin.high))
            );
        }
    }
    if let Some(x) = threshold.map(x_of) {
        body += &format!(r#"<path d="M{x:.1} 6V{bottom}" stroke="{INK}" stroke-dasharray="5 3"/>"#);
        body += &match x < right - 90.0 {
            true => text(x + 7.0, 16.0, "start", "flagged →"),
            false => text(x - 7.0, 16.0, "end", "← not flagged"),
        };
    }
    svg(FRAME.width, FRAME.height, "How many test traces have each anomaly score", &body)
}
