//! The mean of a figure over two varied settings, as heat maps.

use std::collections::BTreeMap;

use super::shades::{LEVELS, SCALE_WIDTH, SWATCH, Shades, colour, scale};
use super::table::Cell;
use crate::draw::markup::{MUTED, Svg, svg};
use crate::study::{Metric, Study, Summary};

/// The least range of values that the colours span, so that noise does not look like a difference.
const LEAST_SPAN: f64 = 0.01;

/// From this level on, a colour is bright enough for dark text.
const BRIGHT: usize = 10;

/// A map for each strategy and each variant of the other settings, all in the same colours.
pub(super) struct HeatMaps<'a> {
    pub(super) down: Setting<'a>,
    pub(super) across: Setting<'a>,
    pub(super) maps: Vec<Map>,
    pub(super) colour_key: Svg,
}

pub(super) struct Setting<'a> {
    pub(super) key: &'a str,
    pub(super) values: &'a [String],
}

pub(super) struct Map {
    pub(super) name: String,
    /// A tile is missing where an entrant lacks the figure.
    pub(super) rows: Vec<Vec<Option<Tile>>>,
}

#[derive(Clone)]
pub(super) struct Tile {
    pub(super) figure: Cell,
    pub(super) colour: String,
    pub(super) is_dark: bool,
}

impl<'a> HeatMaps<'a> {
    /// The maps over the first two settings that have several values, if there are two.
    pub(super) fn of(study: &'a Study, summaries: &[Summary<'_>], metric: &Metric) -> Option<Self> {
        let axes = study.grid.axes().iter().filter(|(_, values)| values.len() > 1);
        let mut axes = axes.map(|(key, values)| Setting { key, values });
        let (down, across) = (axes.next()?, axes.next()?);
        let scored: Vec<_> =
            summaries.iter().filter_map(|of| Some((of, of.mean(metric)?))).collect();
        let means = scored.iter().map(|&(_, mean)| mean);
        let high = means.clone().reduce(f64::max)?;
        let shades = Shades { low: means.clone().fold(high - LEAST_SPAN, f64::min), high };

        let (mut maps, mut positions) = (Vec::new(), BTreeMap::new());
        for &(summary, mean) in &scored {
            let mut entrant = study.entrant(summary.entrant);
            let mut take = |setting: &Setting<'_>| {
                let value = entrant.varied.remove(setting.key)?;
                setting.values.iter().position(|other| other == value)
            };
            let (row, column) = (take(&down)?, take(&across)?);
            let map = *positions.entry(entrant.to_string()).or_insert_with_key(|name| {
                let rows = vec![vec![None; across.values.len()]; down.values.len()];
                maps.push(Map { name: name.clone(), rows });
                maps.len() - 1
            });
            let (figure, level) = (Cell::of(summary, metric), shades.level(mean));
            maps[map].rows[row][column] =
                Some(Tile { figure, colour: colour(level), is_dark: level < BRIGHT });
        }
        Some(Self { down, across, maps, colour_key: colour_key(shades, means, metric.title) })
    }
}

/// The scale of colours, under a histogram of the `means`.
fn colour_key(shades: Shades, means: impl Iterator<Item = f64>, title: &str) -> Svg {
    const LEFT: f64 = 48.0;
    const BASE: f64 = 28.0;
    let mut counts = [0u32; LEVELS];
    means.for_each(|mean| counts[shades.level(mean)] += 1);
    let unit = (BASE - 4.0) / f64::from(counts.into_iter().fold(2, u32::max));
    let bar = |(level, count): (usize, u32)| {
        let x = LEFT + SWATCH * (level as f64 + 0.5);
        format!("M{x} {BASE}v-{:.1}", unit * f64::from(count))
    };
    let bars: String = counts.into_iter().enumerate().map(bar).collect();
    let (low, high) = (format!("{:.3}", shades.low), format!("{:.3} mean {title}", shades.high));
    let scale = scale(LEFT, BASE + 2.0, &low, &high);
    let body = format!(r#"<path d="{bars}" stroke="{MUTED}" stroke-width="8"/>{scale}"#);
    let name = format!("The colours of {title}, and how many cells have each");
    svg(LEFT + SCALE_WIDTH + 160.0, BASE + 18.0, &name, &body)
}
