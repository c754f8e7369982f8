//! Runs the user's own FlexFringe, and scores its model as ours are scored.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

use serde_json::Value;

use super::numbered::Numbered;

use crate::files::{Outputs, Text};
use crate::flexfringe::dialects;
use crate::predictor::{Figures, Scoring};
use crate::{Error, Predictor, Result, Sample, Settings};

const EDSM: &str = include_str!("../../ini/edsm.ini");

/// The wall time of the whole program, and the figures of its stock EDSM.
pub(super) fn run(
    program: &Path,
    train: &Sample,
    test: &Sample,
    settings: &Settings,
    scoring: &Scoring<'_>,
) -> Result<(f64, Figures)> {
    let name = program.display();
    let failed = |source| Error::Io { action: "run", path: name.to_string(), source };
    // FlexFringe reads only plain words, and drops files where it runs.
    let numbered = Numbered::new(train, test, settings)?;
    let folder = tempfile::tempdir().map_err(failed)?;
    let file = |name| folder.path().join(name);
    Outputs::replace(&file("train.dat"), |out| numbered.train.write_abbadingo(out))?;
    std::fs::write(file("edsm.ini"), EDSM).map_err(failed)?;

    // A path must survive the change of folder; a bare name that is no file is sought on PATH.
    let absolute = std::path::absolute(program).ok().filter(|path| path.is_file());
    let mut command = Command::new(absolute.unwrap_or_else(|| PathBuf::from(program)));
    command.args(["--ini", "edsm.ini", "train.dat"]).current_dir(folder.path());
    let clock = Instant::now();
    let ended = command.stdin(Stdio::null()).stdout(Stdio::null()).output().map_err(failed)?;
    let seconds = clock.elapsed().as_secs_f64();

    let model = file("train.dat.ff.final.json");
    if !ended.status.success() || !model.exists() {
        let stderr = String::from_utf8_lossy(&ended.stderr);
        let last = stderr.lines().rfind(|line| !line.trim().is_empty()).unwrap_or("no message");
        let (data, status) = (train.name(), ended.status);
        return Err(failed(std::io::Error::other(format!(
            "it learned no model from {data} ({status}; {last}); --flexfringe needs FlexFringe's binary"
        ))));
    }
    let model = dialects::top_level(&Text::open(&model)?.content)
        .and_then(|keys| dialects::read(&keys))
        .map_err(|cause| {
            failed(std::io::Error::other(format!("its model is unusable: {cause}")))
        })?;
    let mut figures = model.evaluate(&(&numbered.test).into(), scoring)?;
    if let Some(unlabelled) = figures.values.get_mut("unlabelled") {
        *unlabelled = (test.len() - numbered.test.len()).into();
    }
    if let Some(Value::Object(recall)) = figures.values.get_mut("recall") {
        let label =
            |number: &str| numbered.labels.name(number.parse().unwrap_or(u32::MAX)).to_owned();
        *recall = recall.iter().map(|(number, recall)| (label(number), recall.clone())).collect();
    }
    Ok((seconds, figures))
}
