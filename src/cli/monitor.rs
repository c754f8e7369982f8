//! `mergeforest stream MODEL`

use std::fmt::Display;

use mergeforest::predictor::{Alert, Wanted};
use mergeforest::stream::{Feed, Input, Monitor};
use mergeforest::traces::Item;
use mergeforest::{CsvWriter, Data, Model, Predictor, Result, Settings, Source};

use super::io::{self, STDIN};

/// The lines of a feed that could not be used.
#[derive(Default)]
pub struct Skipped(u64);

impl Skipped {
    pub fn add(&mut self, line: usize, cause: &dyn Display) {
        self.0 += 1;
        io::say(format_args!("warning: {STDIN}:{line}: skipped: {cause}"));
    }

    /// At the end of the feed, says how many there were.
    pub fn report(&self) {
        if self.0 > 0 {
            io::say(format_args!("warning: malformed lines skipped: {}", self.0));
        }
    }
}

pub fn run(model: &Model, settings: &Settings, wanted: &Wanted) -> Result<()> {
    let mut feed = Feed::for_model(Source::live(STDIN, std::io::stdin().lock())?, settings)?;
    let (mut csv, header) = (CsvWriter::new(io::Stdout::lock()), Alert::header(wanted.explain));
    let mut monitor =
        feed.gives_events().then(|| Monitor::new(model, settings, wanted)).transpose()?;
    let (mut has_header, mut skipped) = (monitor.is_some(), Skipped::default());
    if has_header {
        csv.row(&header).and_then(|()| csv.flush()).map_err(io::stdout_failed)?;
    }
    let write = |csv: &mut CsvWriter<_>, alerts: Vec<Alert>| {
        alerts
            .iter()
            .try_for_each(|alert| alert.row(&header).append_to(csv))
            .map_err(io::stdout_failed)
    };
    while let Some(Item { line, content }) = feed.read_next()? {
        feed.take_notes().iter().for_each(io::say);
        let alerts = match (content, &mut monitor) {
            (Ok(Input::Event(event)), Some(monitor)) => {
                monitor.add(line, &event).map_err(|it| it.to_string())
            }
            (Ok(Input::Trace(sample)), _) => {
                let data = Data::from(*sample);
                let rows = model.rows(&data, wanted)?;
                // Each trace is a sample of its own, so only its line tells where it is.
                let names =
                    Vec::from_iter(rows.names().filter(|&name| name != "row").map(str::to_owned));
                if !std::mem::replace(&mut has_header, true) {
                    csv.row(&names).map_err(io::stdout_failed)?;
                }
                rows.only(&names)?.append_to(&mut csv).map_err(io::stdout_failed)?;
                continue;
            }
            (content, _) => content.map(|_| Vec::new()),
        };
        write(&mut csv, alerts.inspect_err(|cause| skipped.add(line, cause)).unwrap_or_default())?;
    }
    skipped.report();
    write(&mut csv, monitor.map(|mut monitor| monitor.finish()).unwrap_or_default())
}
