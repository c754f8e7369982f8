//! Says what has changed in a feed, by comparing the records before a drift with those after it.
//!
//! Every share and every mean is tested as two samples would be, and the one with the highest `z` is named.

use std::collections::BTreeMap;

use super::family::CellKind;
use super::record::{Cell, Fields, Record};
use crate::math::rounded;
use crate::model::words::{named, percent};

/// A difference with a lower `z` may be chance.
const LEAST_DEVIATIONS: f64 = 3.0;

/// What is observed: in a field, or for `None` the label, after a token if the field holds traces.
type Context<'a> = (Option<usize>, Option<Option<&'a str>>);

/// The largest difference between the records `before` and `after`, in words.
pub(super) fn largest(fields: &Fields, sides: [&[&Record]; 2]) -> Option<String> {
    let differences = shares(fields, sides)
        .into_iter()
        .chain(fields.numeric().filter_map(|field| means(fields, field, sides)));
    differences
        .filter(|it| it.0 >= LEAST_DEVIATIONS)
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map(|it| it.1)
}

fn means(fields: &Fields, field: usize, sides: [&[&Record]; 2]) -> Option<(f64, String)> {
    let moments = |records: &[&Record]| {
        let numbers = records.iter().filter_map(|it| {
            if let Cell::Number(number) = it.cells[field] { Some(number) } else { None }
        });
        let mean = crate::metrics::mean(numbers.clone())?;
        let variance = crate::metrics::mean(numbers.clone().map(|it| (it - mean).powi(2)))?;
        Some((mean, variance / numbers.count() as f64))
    };
    let [(old, of_old), (new, of_new)] = [moments(sides[0])?, moments(sides[1])?];
    let words = format!(
        "the mean of {} went from {} to {}",
        named(&fields.names[field]),
        rounded(old, 3),
        rounded(new, 3)
    );
    Some(((new - old).abs() / (of_old + of_new).sqrt(), words))
}

fn shares(fields: &Fields, sides: [&[&Record]; 2]) -> Option<(f64, String)> {
    let mut counts = BTreeMap::<Context<'_>, BTreeMap<Option<&str>, [f64; 2]>>::new();
    for (side, record) in
        (0..2).flat_map(|side| sides[side].iter().map(move |record| (side, record)))
    {
        let mut add = |context, token| {
            counts.entry(context).or_default().entry(token).or_default()[side] += 1.0
        };
        record.label.iter().for_each(|label| add((None, None), Some(&**label)));
        for (field, cell) in record.cells.iter().enumerate() {
            let Cell::Tokens(tokens) = cell else { continue };
            let tokens = tokens.iter().map(|token| Some(&**token));
            if fields.blanks[field].input() == CellKind::Sequence {
                let steps = [None].into_iter().chain(tokens.clone()).zip(tokens.chain([None]));
                steps.for_each(|(last, next)| add((Some(field), Some(last)), next));
            } else {
                tokens.for_each(|token| add((Some(field), None), token));
            }
        }
    }
    let tests = counts.iter().flat_map(|(context, outcomes)| {
        let [old, new] = [0, 1].map(|side| outcomes.values().map(|it| it[side]).sum::<f64>());
        outcomes.iter().map(move |(outcome, counts)| {
            let (shares, pooled) =
                ([counts[0] / old, counts[1] / new], (counts[0] + counts[1]) / (old + new));
            // Of two outcomes that trade places, the one that has risen is the news.
            let bonus = if shares[1] > shares[0] { 1.01 } else { 1.0 };
            (
                bonus * (shares[1] - shares[0]).abs()
                    / (pooled * (1.0 - pooled) * (1.0 / old + 1.0 / new)).sqrt(),
                context,
                outcome,
                shares,
            )
        })
    });
    let (z, &(field, last), outcome, [old, new]) =
        tests.filter(|it| it.0.is_finite()).max_by(|a, b| a.0.total_cmp(&b.0))?;
    let place = match (field, last) {
        (None, _) => "among the labels".to_owned(),
        (Some(field), None) => format!("in {}", named(&fields.names[field])),
        (_, Some(last)) => {
            last.map_or("at the start".to_owned(), |last| format!("after {}", named(last)))
        }
    };
    let outcome = outcome.map_or("the end".to_owned(), named);
    Some((z, format!("{place}, {outcome} went from {} to {}", percent(old), percent(new))))
}
