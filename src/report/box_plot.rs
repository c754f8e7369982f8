//! The spread of each entrant's main figure, as a box plot.

use super::axes::{Axis, Mark, Scale};
use crate::study::{Metric, Study, Summary};

/// The room on each side for the labels of the axis, in percent of the width.
const MARGIN: f64 = 5.0;

/// Coordinates are percentages of the width, so that the names beside the plot can wrap.
pub(super) struct BoxPlot {
    pub(super) ticks: Vec<Mark>,
    pub(super) rows: Vec<Row>,
}

pub(super) struct Row {
    pub(super) name: String,
    /// The lowest value, the three quartiles and the highest value.
    pub(super) quantiles: [f64; 5],
    pub(super) dots: Vec<Mark>,
}

impl BoxPlot {
    /// It has no row for an entrant whose `metric` is not defined.
    pub(super) fn of(study: &Study, summaries: &[Summary<'_>], metric: &Metric) -> Self {
        let values: Vec<_> = summaries.iter().map(|summary| summary.values(metric)).collect();
        let defined = values.iter().flatten().flatten().copied();
        let axis = Axis::new(Scale::Zoomed, defined, [MARGIN, 100.0 - MARGIN]);
        let row = |(summary, values): (&Summary<'_>, &Vec<Option<f64>>)| {
            let dot = |(number, value): (usize, &Option<f64>)| {
                value.map(|it| Mark { at: axis.place(it), label: format!("{number}: {it:.4}") })
            };
            let dots: Vec<Mark> = (1..).zip(values).filter_map(dot).collect();
            let quantiles = quantiles(dots.iter().map(|dot| dot.at).collect())?;
            Some(Row { name: study.entrant(summary.entrant).to_string(), quantiles, dots })
        };
        let rows = summaries.iter().zip(&values).filter_map(row).collect();
        Self { ticks: axis.marks(), rows }
    }
}

/// The quantiles at 0, 1/4, 1/2, 3/4 and 1, interpolated between the nearest values.
fn quantiles(mut values: Vec<f64>) -> Option<[f64; 5]> {
    values.sort_by(f64::total_cmp);
    let last = values.len().checked_sub(1)?;
    Some([0.0, 0.25, 0.5, 0.75, 1.0].map(|level| {
        let rank = level * last as f64;
        let (below, above) = (values[rank.floor() as usize], values[rank.ceil() as usize]);
        below + rank.fract() * (above - below)
    }))
}

#[cfg(test)]
mod tests {
    use super::quantiles;

    #[test]
    fn quantiles_lie_between_the_nearest_values() {
        assert_eq!(quantiles(vec![8.0, 0.0, 4.0, 2.0]), Some([0.0, 1.5, 3.0, 5.0, 8.0]));
        assert_eq!([vec![7.0], vec![]].map(quantiles), [Some([7.0; 5]), None]);
    }
}
