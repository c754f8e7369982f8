//! Raw logs, whose lines have the templates that the authors of loghub gave them (Zhu et al., 2023).

use std::collections::HashMap;
use std::path::Path;

use mergeforest::Settings;
use mergeforest::files::Text;
use mergeforest::traces::{self, Purpose};

use super::{Figure, Problem, Result};

/// Each log with its pattern, and the figure of Drain3 0.9.11 with its defaults.
const LOGS: [(&str, &str, f64); 2] =
    [("OpenSSH", "syslog", 0.71), ("BGL", r"^(?:\S+ ){8}\S+ ?(?<message>.*)", 0.96)];

pub fn raw(folder: &Path) -> Result<Vec<Problem>> {
    let problem = |(name, pattern, peer)| {
        let [log, truth] =
            ["log.gz", "templates.txt"].map(|end| folder.join(format!("{name}_2k.{end}")));
        Problem::new(name, vec![Figure::new("Drain3", peer)], move || {
            let mut settings = Settings::default();
            for (key, value) in
                [("pattern", pattern), ("template-column", "message"), ("time-column", "none")]
            {
                settings.set(key, value)?;
            }
            let (sample, truth) =
                (traces::read(&log, &settings, Purpose::Learn)?, Text::open(&truth)?);
            let pairs = Vec::from_iter(sample.trace(0).symbols.iter().zip(truth.content.lines()));
            let (mut ours, mut theirs, mut both) = (HashMap::new(), HashMap::new(), HashMap::new());
            for pair in &pairs {
                *ours.entry(pair.0).or_insert(0) += 1;
                *theirs.entry(pair.1).or_insert(0) += 1;
                *both.entry(pair).or_insert(0) += 1;
            }
            let exact = pairs
                .iter()
                .filter(|pair| both[pair] == ours[pair.0] && both[pair] == theirs[pair.1]);
            Ok(vec![
                Figure::new("grouped exactly", exact.count() as f64 / pairs.len() as f64),
                Figure::sum("templates", ours.len() as f64),
            ])
        })
    };
    Ok(LOGS.map(problem).into())
}
