//! Scatter and line charts, as SVG.

use std::collections::BTreeSet;

use super::axes::{Axis, Frame, Scale};
use crate::draw::markup::{Svg, svg, tooltip};

const FRAME: Frame = Frame::new([520.0, 310.0], 62.0, 14.0);

/// The distance between series that have the same x and are drawn side by side.
const BETWEEN_SERIES: f64 = 36.0;

/// Okabe and Ito's colours, which colour-blind readers can tell apart, with grey for yellow.
const COLOURS: [&str; 8] =
    ["#8a8f98", "#1c2430", "#0072b2", "#e69f00", "#cc79a7", "#009e73", "#d55e00", "#56b4e9"];

/// Each series has a shape too, for print.
const SHAPES: [&str; 7] = [
    "M-4-4H4V4H-4Z",
    "M-1.6-5H1.6V-1.6H5V1.6H1.6V5H-1.6V1.6H-5V-1.6H-1.6Z",
    "M0-5.4 5.2 4H-5.2Z",
    "M0-5.6 5.6 0 0 5.6-5.6 0Z",
    "M0 5.4 5.2-4H-5.2Z",
    "M-4.6 0a4.6 4.6 0 1 0 9.2 0a4.6 4.6 0 1 0-9.2 0Z",
    "M5.4 0-4 5.2V-5.2Z",
];

pub(super) struct Point {
    /// The entrant, which gives the colour and the shape.
    pub(super) series: usize,
    pub(super) x: f64,
    pub(super) y: f64,
    /// Half the length of its whisker.
    pub(super) deviation: f64,
    /// Whether it is background to the others.
    pub(super) faint: bool,
    /// Its tooltip.
    pub(super) note: String,
}

pub(super) struct Chart {
    pub(super) x: (String, Scale),
    pub(super) y: &'static str,
    /// Whether lines join the neighbouring points of a series.
    pub(super) joined: bool,
    pub(super) points: Vec<Point>,
}

impl Chart {
    /// The series that have points, in order.
    pub(super) fn series(&self) -> Vec<usize> {
        BTreeSet::from_iter(self.points.iter().map(|point| point.series)).into_iter().collect()
    }

    pub(super) fn svg(&self) -> Svg {
        let ((title, scale), Frame { left, right, top, bottom, .. }) = (&self.x, FRAME);
        let across = Axis::new(*scale, self.points.iter().map(|point| point.x), [left, right]);
        let ends = self.points.iter().flat_map(|p| [p.y - p.deviation, p.y + p.deviation]);
        // A whisker does not stretch an axis of shares past 1.
        let most = if self.points.iter().all(|point| point.y <= 1.0) { 1.0 } else { f64::MAX };
        // A single point is shown on the whole scale from 0 to 1.
        let whole = [0.0, 1.0].into_iter().filter(|_| self.points.len() == 1);
        let heights = ends.map(|end| end.clamp(0.0, most)).chain(whole);
        let up = Axis::new(Scale::Linear, heights, [bottom, top]);
        let (series, ticks) = (self.series(), across.marks());
        let mut body = FRAME.axes((title, &ticks), (self.y, &up.marks()));

        // If all points have the same x, the series stand side by side so that none hides another.
        let place = |point: &Point| {
            let rank = series.partition_point(|&other| other < point.series) as f64;
            let aside = BETWEEN_SERIES * (rank - (series.len() - 1) as f64 / 2.0);
            (across.place(point.x) + if ticks.len() == 1 { aside } else { 0.0 }, up.place(point.y))
        };
        for run in self.points.chunk_by(|a, b| a.series == b.series).filter(|_| self.joined) {
            let corners = run.iter().map(place).map(|(x, y)| format!("{x:.1},{y:.1} "));
            body += &format!(
                "<polyline points=\"{}\" fill=\"none\" stroke=\"{}\" stroke-width=\"1.8\"/>\n",
                corners.collect::<String>(),
                colour(run[0].series)
            );
        }
        let has_background = self.points.iter().any(|point| point.faint);
        for point in &self.points {
            let ((x, y), Point { series, deviation, .. }) = (place(point), point);
            if *deviation > 0.0 {
                let [top, bottom] = [point.y + deviation, point.y - deviation].map(|y| up.place(y));
                let colour = colour(*series);
                body += &format!(r#"<path d="M{x:.1} {top:.1}V{bottom:.1}" stroke="{colour}"/>"#);
            }
            let (size, opacity) = match point.faint {
                true => (0.7, 0.35),
                false => (if has_background { 1.6 } else { 1.1 }, 1.0),
            };
            body += &format!(
                "<g transform=\"translate({x:.1} {y:.1})scale({size})\" opacity=\"{opacity}\">\
                 {}{}</g>\n",
                tooltip(&point.note),
                marker(*series)
            );
        }
        svg(FRAME.width, FRAME.height, &format!("{} against {title}", self.y), &body)
    }
}

fn colour(series: usize) -> &'static str {
    COLOURS[series % COLOURS.len()]
}

fn marker(series: usize) -> String {
    let (shape, colour) = (SHAPES[series % SHAPES.len()], colour(series));
    format!(r##"<path d="{shape}" fill="{colour}" stroke="#fff" stroke-width=".6"/>"##)
}

/// The marker of a series, to stand in a line of HTML.
pub(super) fn key(series: usize) -> Svg {
    let marker = marker(series);
    Svg(format!(r#"<svg class="key" viewBox="-6 -6 12 12" aria-hidden="true">{marker}</svg>"#))
}
