//! The axes, ticks and grid that the plots share.

use crate::draw::markup::{MUTED, text};

/// The colour of the grid.
pub(super) const RULE: &str = "#e2e6eb";

/// A linear axis has about `STEPS` steps between round values.
const STEPS: f64 = 6.0;

/// The least range of a linear axis, so that noise does not look like a large difference. Unless
/// the axis is zoomed, it also spans `LEAST_SHARE` of its highest value.
const LEAST_RANGE: f64 = 0.05;
const LEAST_ZOOMED_RANGE: f64 = 0.01;
const LEAST_SHARE: f64 = 0.1;

/// Keeps a value that lies on a tick, apart from a rounding error, from adding another tick.
const TOLERANCE: f64 = 1e-9;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Scale {
    Linear,
    /// Linear, with a narrower least range, so that small differences show.
    Zoomed,
    Percent,
    Log,
}

/// A label at a coordinate.
pub(super) struct Mark {
    pub(super) at: f64,
    pub(super) label: String,
}

/// Maps values to coordinates. Its ticks are round values that span the data.
pub(super) struct Axis {
    scale: Scale,
    ticks: Vec<(f64, String)>,
    /// The coordinates of the first and the last tick.
    ends: [f64; 2],
}

impl Axis {
    pub(super) fn new(
        scale: Scale,
        values: impl Iterator<Item = f64> + Clone,
        ends: [f64; 2],
    ) -> Self {
        let (low, high) = (values.clone().fold(f64::MAX, f64::min), values.fold(0.0, f64::max));
        let percent = |value: f64| (value, format!("{:.0}%", 100.0 * value));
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
            Scale::Percent if low == high => vec![percent(low)],
            Scale::Percent | Scale::Linear | Scale::Zoomed => {
                let least = match scale {
                    Scale::Zoomed => LEAST_ZOOMED_RANGE,
                    _ => LEAST_RANGE.max(LEAST_SHARE * high),
                };
                let rough = (high - low).max(least) / STEPS;
                let unit = 10f64.powf(libm::log10(rough).floor());
                let steps = [1.0, 2.0, 5.0].map(|multiple| multiple * unit);
                let step = steps.into_iter().find(|&step| step >= rough).unwrap_or(10.0 * unit);
                let last = (high / step - TOLERANCE).ceil().max(2.0);
                let first = (low / step + TOLERANCE).floor().min(last - 2.0).max(0.0);
                let decimals = (-libm::log10(step) - TOLERANCE).ceil().max(0.0) as usize;
                let tick = |value: f64| match scale {
                    Scale::Percent => percent(value),
                    _ => (value, format!("{value:.decimals$}")),
                };
                (first as u32..=last as u32).map(|count| tick(f64::from(count) * step)).collect()
            }
        };
        Self { scale, ticks, ends }
    }

    /// The coordinate of `value`. With a single tick, that is the middle of the axis.
    pub(super) fn place(&self, value: f64) -> f64 {
        let [start, end] = self.ends;
        let [(low, _), .., (high, _)] = self.ticks[..] else { return start.midpoint(end) };
        let scaled = |value| if self.scale == Scale::Log { libm::log10(value) } else { value };
        let share = (scaled(value) - scaled(low)) / (scaled(high) - scaled(low));
        start + share.clamp(0.0, 1.0) * (end - start)
    }

    pub(super) fn marks(&self) -> Vec<Mark> {
        let mark =
            |(value, label): &(f64, String)| Mark { at: self.place(*value), label: label.clone() };
        self.ticks.iter().map(mark).collect()
    }
}

/// The size of a picture, and the edges of the plot inside it.
#[derive(Clone, Copy)]
pub(super) struct Frame {
    pub(super) width: f64,
    pub(super) height: f64,
    pub(super) left: f64,
    pub(super) right: f64,
    pub(super) top: f64,
    pub(super) bottom: f64,
}

impl Frame {
    pub(super) const fn new([width, height]: [f64; 2], left: f64, top: f64) -> Self {
        Self { width, height, left, right: width - 24.0, top, bottom: height - 48.0 }
    }

    /// The grid, the labels of the ticks and the titles. Each axis is a title and its ticks.
    pub(super) fn axes(self, across: (&str, &[Mark]), up: (&str, &[Mark])) -> String {
        let Self { height, left, right, top, bottom, .. } = self;
        let (mut grid, mut labels) = (String::new(), String::new());
        for Mark { at, label } in across.1 {
            grid += &format!("M{at:.1} {top}V{}", bottom + 4.0);
            labels += &text(*at, bottom + 16.0, "middle", label);
        }
        for Mark { at, label } in up.1 {
            grid += &format!("M{} {at:.1}H{right}", left - 4.0);
            labels += &text(left - 9.0, *at, "end", label);
        }
        format!(
            "<path d=\"{grid}\" stroke=\"{RULE}\"/><g fill=\"{MUTED}\">{labels}</g>\n{}\
             <g transform=\"rotate(-90)\">{}</g>\n",
            text(left.midpoint(right), height - 10.0, "middle", across.0),
            text(-top.midpoint(bottom), 11.0, "middle", up.0),
        )
    }
}
