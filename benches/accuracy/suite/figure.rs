//! One cell of a table, and how the cells of a column are summed up.

use std::fmt;

#[derive(Clone, Copy)]
enum Total {
    /// The mean over the problems, in which this cell has the given weight.
    Mean(f64),
    Geometric,
    Sum,
}

#[derive(Clone, Copy)]
pub struct Figure {
    pub column: &'static str,
    /// `None` where the figure is not defined or not known.
    pub value: Option<f64>,
    total: Total,
    places: usize,
}

impl Figure {
    /// A figure that is averaged over the problems.
    pub fn new(column: &'static str, value: impl Into<Option<f64>>) -> Self {
        Self { column, value: value.into(), total: Total::Mean(1.0), places: 3 }
    }

    /// A figure that is added up over the problems.
    pub fn sum(column: &'static str, value: f64) -> Self {
        Self { total: Total::Sum, places: 0, ..Self::new(column, value) }
    }

    /// A ratio, of which the geometric mean is taken.
    pub fn geometric(column: &'static str, value: Option<f64>) -> Self {
        Self { total: Total::Geometric, ..Self::new(column, value) }
    }

    /// The number of sure `predictions`, and the share of those that are right. Each is given as
    /// its probability and whether it is right. The total of the share pools all problems.
    pub fn sure(predictions: impl Iterator<Item = (f64, bool)>) -> [Self; 2] {
        /// A prediction with at least this probability counts as sure.
        const SURE: f64 = 0.95;
        let sure = Vec::from_iter(predictions.filter(|it| it.0 >= SURE).map(|it| it.1));
        let (count, right) = (sure.len() as f64, Self::new("sure and right", share(sure)));
        [Self::sum("sure", count), Self { total: Total::Mean(count), places: 4, ..right }]
    }

    /// The same figure, printed with this number of decimal places.
    pub fn places(self, places: usize) -> Self {
        Self { places, ..self }
    }

    /// The total of a column. It has no value if a cell that counts has none, since a mean over
    /// fewer problems could not be compared with the other columns.
    pub fn total(cells: &[Self]) -> Option<Self> {
        let weight = |cell: &Self| if let Total::Mean(weight) = cell.total { weight } else { 1.0 };
        let counted = cells.iter().filter(|cell| weight(cell) > 0.0);
        let sum: Option<f64> = counted.map(|cell| Some(weight(cell) * cell.value?)).sum();
        let first = cells.first()?;
        let divisor = match first.total {
            Total::Mean(_) => cells.iter().map(weight).sum(),
            Total::Geometric => {
                let logs: Option<Vec<_>> =
                    cells.iter().map(|cell| Some(cell.value?.ln())).collect();
                return Some(Self { value: logs.and_then(mean).map(f64::exp), ..*first });
            }
            Total::Sum => 1.0,
        };
        Some(Self { value: sum.filter(|_| divisor > 0.0).map(|sum| sum / divisor), ..*first })
    }
}

impl fmt::Display for Figure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.value.map_or(Ok(()), |value| write!(f, "{value:.*}", self.places))
    }
}

/// The mean, unless there are no values.
pub fn mean(values: impl IntoIterator<Item = f64>) -> Option<f64> {
    let values = Vec::from_iter(values);
    (!values.is_empty()).then(|| values.iter().sum::<f64>() / values.len() as f64)
}

/// The share of `cases` that hold, unless there are none.
pub fn share(cases: impl IntoIterator<Item = bool>) -> Option<f64> {
    mean(cases.into_iter().map(f64::from))
}
