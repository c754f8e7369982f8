//! Scatter and line charts, as SVG.

use super::markup::{MUTED, Svg, svg, text, tooltip};

const WIDTH: f64 = 520.0;
const HEIGHT: f64 = 310.0;

/// The plot's edges.
const LEFT: f64 = 62.0;
const RIGHT: f64 = WIDTH - 24.0;
const TOP: f64 = 14.0;
const BOTTOM: f64 = HEIGHT - 48.0;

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

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Scale {
    Linear,
    /// Linear, and close up even where the values hardly differ.
    Zoomed,
    Percent,
    Log,
}

pub(super) struct Point {
    /// The entrant, which gives the colour and the shape.
    pub(super) series: usize,
    pub(super) x: f64,
    pub(super) y: f64,
    /// Half the length of its whisker.
    pub(super) deviation: f64,
    /// Whether it is background to the others.
    pub(super) faint: bool,
    /// What pointing at it shows.
    pub(super) note: String,
}

pub(super) struct Chart<'a> {
    pub(super) x: (&'a str, Scale),
    pub(super) y: &'a str,
    /// Whether lines join the neighbouring points of a series.
    pub(super) joined: bool,
    pub(super) points: Vec<Point>,
}

/// Round values that span the data, with their labels.
pub(super) struct Axis {
    scale: Scale,
    pub(super) ticks: Vec<(f64, String)>,
}

impl Axis {
    pub(super) fn new(scale: Scale, values: impl Iterator<Item = f64> + Clone) -> Self {
        let (low, high) = (values.clone().fold(f64::MAX, f64::min), values.fold(0.0, f64::max));
        let ticks = match scale {
            Scale::Log => {
                let power = |value: f64| libm::log10(value).clamp(-4.0, 6.0);
                let first = power(low).floor() as i32;
                let tick = |power: i32| {
                    let value = 10f64.powi(power);
                    (value, format!("{value:.*}", (-power).max(0) as usize))
                };
                (first..=(power(high).ceil() as i32).max(first + 1)).map(tick).collect()
            }
            Scale::Percent if low == high => vec![(low, format!("{:.0}%", 100.0 * low))],
            Scale::Percent | Scale::Linear | Scale::Zoomed => {
                let least = if scale == Scale::Zoomed { 0.01 } else { (0.1 * high).max(0.05) };
                let rough = (high - low).max(least) / 6.0;
                let unit = 10f64.powf(libm::log10(rough).floor());
                let steps = [1.0, 2.0, 5.0].map(|multiple| multiple * unit);
                let step = steps.into_iter().find(|&step| step >= rough).unwrap_or(10.0 * unit);
                let last = (high / step - 1e-9).ceil().max(2.0);
                let first = (low / step + 1e-9).floor().min(last - 2.0).max(0.0);
                let decimals = (-libm::log10(step) - 1e-9).ceil().max(0.0) as usize;
                let tick = |value: f64| match scale {
                    Scale::Percent => (value, format!("{:.0}%", 100.0 * value)),
                    _ => (value, format!("{value:.decimals$}")),
                };
                (first as u32..=last as u32).map(|count| tick(f64::from(count) * step)).collect()
            }
        };
        Self { scale, ticks }
    }

    /// Where `value` lies, from 0 at the first tick to 1 at the last.
    pub(super) fn share(&self, value: f64) -> f64 {
        let [(low, _), .., (high, _)] = self.ticks[..] else { return 0.5 };
        let scaled = |value| if self.scale == Scale::Log { libm::log10(value) } else { value };
        ((scaled(value) - scaled(low)) / (scaled(high) - scaled(low))).clamp(0.0, 1.0)
    }
}

impl Chart<'_> {
    /// The series that have points, in order.
    pub(super) fn series(&self) -> Vec<usize> {
        let series: std::collections::BTreeSet<_> = self.points.iter().map(|p| p.series).collect();
        series.into_iter().collect()
    }

    pub(super) fn svg(&self) -> Svg {
        let across = Axis::new(self.x.1, self.points.iter().map(|point| point.x));
        let ends = self.points.iter().flat_map(|p| [p.y - p.deviation, p.y + p.deviation]);
        // A whisker does not stretch an axis of shares past 1.
        let most = if self.points.iter().all(|point| point.y <= 1.0) { 1.0 } else { f64::MAX };
        // A lone point has only the whole scale to be read against.
        let whole = [0.0, 1.0].into_iter().filter(|_| self.points.len() == 1);
        let up = Axis::new(Scale::Linear, ends.map(|end| end.clamp(0.0, most)).chain(whole));
        let x_of = |value| LEFT + across.share(value) * (RIGHT - LEFT);
        let y_of = |value| BOTTOM - up.share(value) * (BOTTOM - TOP);

        let (mut grid, mut labels) = (String::new(), String::new());
        for (value, label) in &across.ticks {
            grid += &format!("M{:.1} {TOP}V{}", x_of(*value), BOTTOM + 4.0);
            labels += &text(x_of(*value), BOTTOM + 16.0, "middle", label);
        }
        for (value, label) in &up.ticks {
            grid += &format!("M{} {:.1}H{RIGHT}", LEFT - 4.0, y_of(*value));
            labels += &text(LEFT - 9.0, y_of(*value), "end", label);
        }
        let mut body = format!(
            "<path d=\"{grid}\" stroke=\"#e2e6eb\"/><g fill=\"{MUTED}\">{labels}</g>\n{}\
             <g transform=\"rotate(-90)\">{}</g>\n",
            text(LEFT.midpoint(RIGHT), HEIGHT - 10.0, "middle", self.x.0),
            text(-TOP.midpoint(BOTTOM), 11.0, "middle", self.y),
        );

        // With one value across, the series stand side by side so that none hides another.
        let series = self.series();
        let place = |point: &Point| {
            let rank = series.partition_point(|&other| other < point.series) as f64;
            let aside = 36.0 * (rank - (series.len() - 1) as f64 / 2.0);
            (x_of(point.x) + if across.ticks.len() == 1 { aside } else { 0.0 }, y_of(point.y))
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
                let [top, bottom] = [point.y + deviation, point.y - deviation].map(y_of);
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
        svg(WIDTH, HEIGHT, &format!("{} against {}", self.y, self.x.0), &body)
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
