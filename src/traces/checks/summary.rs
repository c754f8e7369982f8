//! What a file held, in figures by which a user can tell that it was read as meant.

use super::note::Note;
use crate::Sample;
use crate::error::{counted, listed, quoted};
use crate::settings::Format;

/// The labels that are listed. A file may have a million.
const SHOWN_LABELS: usize = 10;

impl Note {
    pub(super) fn on_traces(sample: &Sample) -> Self {
        let counted_out =
            sample.provenance.counted.then(|| sample.with_weights_as_copies().ok()).flatten();
        let (sample, provenance) = (counted_out.as_deref().unwrap_or(sample), &sample.provenance);
        let (traces, events) = match provenance.windowed {
            None => (counted(sample.len(), "trace"), sample.total_length()),
            Some(traces) => {
                let (traces, windows) = (counted(traces, "trace"), counted(sample.len(), "window"));
                (format!("{traces} in {windows}"), provenance.events)
            }
        };
        let names = match (sample.alphabet().len(), sample.outputs().len()) {
            (symbols, 0) => counted(symbols, "symbol"),
            (inputs, outputs) => {
                format!("{}, {}", counted(inputs, "input"), counted(outputs, "output"))
            }
        };
        let size = format!("{traces}, {}, {names}", counted(events, "event"));
        let labels = Vec::from_iter(sample.labels().iter().zip(sample.label_counts()));
        Self::on_contents(
            sample.name(),
            provenance.format,
            (sample.len(), size),
            &labels,
            &provenance.columns,
        )
    }

    /// Says that `file` held a number of cases, which `size` has in words. `labels` has the cases
    /// of each label, and `columns` the names of the columns that have each role.
    pub(crate) fn on_contents(
        file: &str,
        format: Option<Format>,
        (cases, size): (usize, String),
        labels: &[(&str, u64)],
        columns: &[(&str, Vec<String>)],
    ) -> Self {
        let shown = labels.iter().take(SHOWN_LABELS);
        let mut counts: Vec<_> = shown.map(|(name, n)| format!("{} ({n})", quoted(name))).collect();
        if labels.len() > SHOWN_LABELS {
            counts.push(format!("{} others", labels.len() - SHOWN_LABELS));
        }
        let unlabelled = cases as u64 - labels.iter().map(|label| label.1).sum::<u64>();
        counts.extend((unlabelled > 0).then(|| format!("none ({unlabelled})")));
        let counts = format!("labels {}", counts.join(", "));
        let mut parts = vec![size, if labels.is_empty() { "no labels".to_owned() } else { counts }];

        let used = columns.iter().map(|(role, names)| format!("{role} {}", listed(names)));
        let used = used.collect::<Vec<_>>().join(", ");
        parts.extend((!used.is_empty()).then(|| format!("columns: {used}")));
        let format = format.map(|format| format!(" as {format}")).unwrap_or_default();
        Self(format!("read {file}{format}: {}", parts.join("; ")))
    }
}
