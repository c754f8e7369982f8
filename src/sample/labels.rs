//! What a sample's labels mean, and where they contradict each other.

use std::cmp::Reverse;
use std::collections::hash_map::Entry;
use std::fmt;

use rustc_hash::FxHashMap;

use super::{Names, Sample};
use crate::error::{counted, quoted};
use crate::settings::NULLS;
use crate::{Error, Label, Result};

/// The label that `text` gives, unless it says that there is none.
pub(crate) fn label(text: &str) -> Option<&str> {
    Some(text).filter(|text| !["", "?"].contains(text))
}

/// As [`label`] for a table's cell, which may be one of the words for a `missing` label.
pub(crate) fn table_label<'a>(cell: &'a str, missing: &[String]) -> Option<&'a str> {
    label(cell).filter(|&cell| missing.iter().all(|word| word != cell))
}

/// Whether `cell` is one of the [`NULLS`].
pub(crate) fn is_null(cell: &str) -> bool {
    NULLS.contains(&cell)
}

/// What Abbadingo's test files write for a trace without a label.
pub(crate) const ABBADINGO_UNLABELLED: &str = "-1";

/// Whether [`ABBADINGO_UNLABELLED`] is a class in an Abbadingo file with these `labels`. It is if
/// it stands against `1` or `+1` alone.
pub(crate) fn minus_one_is_a_class(labels: &Names) -> bool {
    let mut others = labels.iter().filter(|&name| name != ABBADINGO_UNLABELLED).peekable();
    others.peek().is_some() && others.all(|name| name == "1" || name == "+1")
}

/// The labels of a model that was learned without any. Learners count each trace under the first,
/// since FlexFringe's heuristics and files need a label, and the second is that of rejection.
pub(crate) const UNLABELLED: [&str; 2] = ["0", "reject"];

/// The names that mean rejection, most telling first.
const REJECTING: [&str; 7] = ["0", "false", "no", "reject", "rejected", "negative", "neg"];

/// The label of words that a model cannot place: the one `named`, else a plain word for
/// rejection, else the one with the highest `claim`. The order of the labels plays no part.
///
/// A lone label describes the traces that do occur, so another name is added for rejection.
pub(crate) fn rejecting_label(
    labels: &mut Names,
    named: Option<&str>,
    claim: &[u64],
) -> Result<Label> {
    if labels.len() < 2 {
        let unused = UNLABELLED[usize::from(labels.number(UNLABELLED[0]).is_some())];
        return labels.intern(named.unwrap_or(unused)).map(Label);
    }
    if let Some(name) = named {
        return labels.number(name).map(Label).ok_or_else(|| {
            let (name, found) =
                (quoted(name), quoted(&labels.iter().collect::<Vec<_>>().join(", ")));
            Error::Setting(format!("rejecting-label is {name}, but the labels are {found}"))
        });
    }
    let rank =
        |&(number, name): &(usize, &str)| (Reverse(claim.get(number).copied()), name.to_owned());
    let claimed = labels.iter().enumerate().min_by_key(rank).map_or(0, |(number, _)| number);
    Ok(plain_rejecting_label(labels).unwrap_or(Label::new(claimed)))
}

/// The label whose name says that it rejects, if there is one.
pub(crate) fn plain_rejecting_label(labels: &Names) -> Option<Label> {
    let rank = |name: &str| REJECTING.iter().position(|word| name.eq_ignore_ascii_case(word));
    let plain = (0..)
        .zip(labels.iter())
        .filter_map(|(number, name)| Some((rank(name)?, name, Label(number))));
    plain.min().map(|(.., label)| label)
}

impl Sample {
    /// Fails if the events of a trace have several labels, and no setting says which counts.
    pub(crate) fn check_labels(&self) -> Result<()> {
        let unclear = self.provenance.unclear_labels.clone();
        unclear.map_or(Ok(()), |(file, line, cause, fixes)| {
            Err(Error::Unclear { file, line, cause, fixes })
        })
    }

    /// The number of traces that a learner leaves out, because others have labels and they have none.
    ///
    /// It is an error if a table names one label and leaves the other traces blank. Such a table
    /// usually marks its faults, and to learn from those alone would take them for normal.
    pub(crate) fn unlabelled(&self) -> Result<usize> {
        let counts = self.label_counts();
        let labelled = counts.iter().sum::<u64>() as usize;
        let left_out = if labelled == 0 || self.has_outputs() { 0 } else { self.len() - labelled };
        let only =
            counts.iter().position(|&count| count as usize == labelled).filter(|_| left_out > 0);
        let Some((only, cell)) = only.zip(self.provenance.first_missing.as_ref()) else {
            return Ok(left_out);
        };
        let (label, traces) = (quoted(self.labels().name(only as u32)), counted(labelled, "trace"));
        let (others, fix) = match cell.is_empty() {
            true => (
                "blank".to_owned(),
                "--blank-label normal if a blank is a label, or --blank-label '?' to leave those traces out",
            ),
            false => (
                quoted(cell),
                "--missing '' if that is a label, or write `?` to leave those traces out",
            ),
        };
        Err(Error::Data(format!(
            "{}: the label is {label} in {traces}, and {others} in the other {left_out}, so {label} would be learned as normal; set {fix}",
            self.name()
        )))
    }
}

/// The traces of a sample that stand under two labels.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Contradictions {
    /// The name of the sample.
    pub file: String,
    /// How many traces contradict an earlier one.
    pub count: usize,
    /// The lines and labels of the first such pair.
    pub first: [(u32, String); 2],
    /// The ids of that pair, if the traces have ids.
    pub ids: Option<[String; 2]>,
}

impl fmt::Display for Contradictions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { file, count, first: [(earlier, a), (line, b)], ids } = self;
        let (a, b) = (quoted(a), quoted(b));
        let [other, own] = match ids {
            Some([other, own]) => {
                [format!("as {} on", quoted(other)), format!("the trace {}", quoted(own))]
            }
            None => ["on", "this trace"].map(str::to_owned),
        };
        write!(
            f,
            "{file}:{line}: {own} is labelled {b}, but {a} {other} line {earlier} ({count} such in all)"
        )
    }
}

impl Contradictions {
    /// Those of `sample`, if it has any.
    pub fn of(sample: &Sample) -> Option<Self> {
        let mut first = FxHashMap::with_capacity_and_hasher(sample.len(), Default::default());
        let mut pairs = sample.iter().filter_map(|trace| {
            let here = (trace.origin.line, trace.label?, sample.id(trace));
            match first.entry(trace.symbols) {
                Entry::Occupied(earlier) => {
                    Some([*earlier.get(), here]).filter(|[a, b]| a.1 != b.1)
                }
                Entry::Vacant(entry) => {
                    entry.insert(here);
                    None
                }
            }
        });
        let pair = pairs.next()?;
        let first = pair.map(|(line, label, _)| (line, sample.labels().name(label.0).to_owned()));
        let ids = pair[0].2.zip(pair[1].2).map(|(earlier, own)| [earlier, own].map(str::to_owned));
        Some(Self { file: sample.name().to_owned(), count: 1 + pairs.count(), first, ids })
    }
}
