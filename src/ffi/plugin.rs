//! A FlexFringe command line that names one of our strategies, run as `mergeforest` would run it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::host::Contents;
use crate::error::quoted;
use crate::flexfringe::ini::Ini;
use crate::flexfringe::{Overrides, result};
use crate::sample::Names;
use crate::settings::{Heuristic, Mode, Strategy};
use crate::store::ModelFiles;
use crate::traces::{self, Note, Purpose};
use crate::{AnyModel, Error, Fit, Model, Result, Sample, Settings, Source, learn};

/// The values of `heuristic-name` that FlexFringe does not have itself.
pub fn strategies() -> Vec<String> {
    let ours = Strategy::ALL.iter().filter(|strategy| strategy.greedy_heuristic().is_none());
    ours.map(Strategy::to_string).collect()
}

/// What a command line asks for.
pub struct Command {
    trace_file: PathBuf,
    /// The ini file's entries and then the flags, less those that only FlexFringe can honour.
    overrides: Overrides,
    settings: Settings,
    /// Set if FlexFringe's merger must do the work, under this heuristic.
    pub host_heuristic: Option<String>,
    remarks: Vec<String>,
}

impl Command {
    /// `arguments` follow the program's name, and FlexFringe has accepted them.
    pub fn parse(arguments: &[String]) -> Result<Self> {
        let Arguments { trace_file, ini, mut flags } = Arguments::parse(arguments)?;
        // FlexFringe may have flags that we have never heard of, such as another plugin's.
        flags.retain(|(key, value)| {
            let mut settings = Settings::default().with_flexfringe_rules();
            !matches!(settings.set_if_known(key, value), Ok(false))
        });
        let ini = ini.as_deref().map(Ini::open).transpose()?;
        let mut overrides = Overrides::for_flexfringe(ini.unwrap_or_default(), flags);
        let lacking = overrides.take_unsupported();
        let (remarks, settings) = (overrides.remarks()?, overrides.over(&Settings::default())?);
        if settings.learner.strategy == Strategy::Mixture {
            return Err(Error::Unsupported(
                "a mixture has no automaton, so it cannot run in FlexFringe; use the mergeforest \
                 command"
                    .to_owned(),
            ));
        }
        let host_heuristic = host_heuristic(&settings, lacking)?;
        Ok(Self { trace_file, overrides, settings, host_heuristic, remarks })
    }

    /// Learns with our own engine, or predicts. Returns what to tell the user.
    pub fn run(&self) -> Result<Vec<String>> {
        match self.settings.run.mode {
            Mode::Predict => self.predict(),
            _ => self.learn(|sample| learn(sample, &self.settings, &())),
        }
    }

    /// Learns with `drive`, in a merger that holds `contents`.
    pub fn run_hosted(
        &self,
        contents: &Contents,
        drive: impl FnOnce(&Sample, &Settings) -> Result<Fit>,
    ) -> Result<Vec<String>> {
        let mut settings = self.settings.clone();
        if contents.probabilistic && !settings.learner.base.is_probabilistic() {
            settings.learner.base = Heuristic::Aic;
        }
        self.learn(|sample| {
            contents.check(sample)?;
            drive(sample, &settings)
        })
    }

    fn learn(&self, learner: impl FnOnce(&Sample) -> Result<Fit>) -> Result<Vec<String>> {
        let sample = traces::read(&self.trace_file, &self.settings, Purpose::Learn)?;
        let files = ModelFiles::for_training(&self.trace_file, &self.settings)?;
        files.check()?;
        let fit = learner(&sample)?.map(AnyModel::Finished);
        files.write(&fit.model, fit.with_sinks.as_ref())?;
        Ok(self.report(&Note::on_training(&sample), fit.report(), files.paths()))
    }

    fn predict(&self) -> Result<Vec<String>> {
        let Some(model_file) = &self.settings.run.model_file else {
            return Err(Error::Setting("--mode=predict needs --aptafile MODEL".to_owned()));
        };
        let model = Model::load(model_file)?;
        let settings = self.overrides.over(model.settings())?;
        let (paths, sample) =
            result::save(model_file, &model, Source::open(&self.trace_file)?, &settings)?;
        Ok(self.report(&Note::on_test(&sample, &model), [], paths))
    }

    fn report(
        &self,
        notes: &[Note],
        lines: impl IntoIterator<Item = String>,
        files: impl IntoIterator<Item = PathBuf>,
    ) -> Vec<String> {
        let before = self.remarks.iter().cloned().chain(notes.iter().map(Note::to_string));
        let files = files.into_iter().map(|path| format!("wrote {}", path.display()));
        before.chain(lines).chain(files).collect()
    }
}

impl Contents {
    /// Refuses a file that FlexFringe has not read as we have. It cuts a symbol short at an unusual
    /// character, and skips a column that it does not know, both without a word.
    fn check(&self, sample: &Sample) -> Result<()> {
        let name = sample.name();
        if sample.provenance.splittable {
            return Err(Error::Unsupported(format!(
                "{name}: ensembles cannot split states on an attribute; remove the flag `s` from \
                 the header"
            )));
        }
        let missed = |kind: &str, ours: &Names, theirs: &[String]| {
            let theirs: BTreeSet<&str> = theirs.iter().map(String::as_str).collect();
            let missed = ours.iter().find(|name| !theirs.contains(name))?;
            Some(format!("the {kind} {}", quoted(missed)))
        };
        let missed = missed("symbol", sample.alphabet(), &self.alphabet)
            .or_else(|| missed("label", sample.labels(), &self.labels))
            .or_else(|| (self.traces != sample.len()).then(|| format!("{} traces", sample.len())));
        missed.map_or(Ok(()), |missed| {
            Err(Error::Data(format!(
                "{name}: FlexFringe does not find {missed}; use only letters, digits and `_` in \
                 names, or CSV with the columns id, symb and type"
            )))
        })
    }
}

/// The heuristic under which FlexFringe's merger makes up for the `lacking` settings, if any
/// matters. Those that it cannot make up for are refused.
fn host_heuristic(
    settings: &Settings,
    lacking: Vec<(String, String, Error)>,
) -> Result<Option<String>> {
    let predicts = settings.run.mode == Mode::Predict;
    let matters = |key: &str| match key {
        "mode" => true,
        "base-heuristic" => !predicts && settings.heuristic().is_some(),
        _ => predicts == (key.starts_with("predict") || key.starts_with("align")),
    };
    let mut heuristic = None;
    for (key, value, refusal) in lacking.into_iter().filter(|(key, ..)| matters(key)) {
        match settings.heuristic().filter(|_| !predicts && key != "mode") {
            Some(_) if key == "base-heuristic" => heuristic = Some(value),
            Some(base) => heuristic = heuristic.or(Some(base.to_string())),
            None => return Err(refusal),
        }
    }
    Ok(heuristic)
}

/// A command line in FlexFringe's form, where every flag has one value.
struct Arguments {
    trace_file: PathBuf,
    ini: Option<PathBuf>,
    /// Keys are spelt as in [`Ini`].
    flags: Vec<(String, String)>,
}

impl Arguments {
    fn parse(arguments: &[String]) -> Result<Self> {
        let mut ini =
            Some(Path::new(Overrides::DEFAULT_INI).to_owned()).filter(|path| path.is_file());
        let (mut trace_file, mut flags) = (None, Vec::new());
        let mut words = arguments.iter().map(String::as_str);
        while let Some(word) = words.next() {
            match word.strip_prefix("--") {
                Some("") => trace_file = words.next().or(trace_file),
                Some(flag) => {
                    let spaced = || (flag, words.next().unwrap_or_default());
                    match flag.split_once('=').unwrap_or_else(spaced) {
                        ("ini", path) => ini = Some(path.into()),
                        (key, value) => {
                            flags.push((key.to_lowercase().replace('_', "-"), value.to_owned()));
                        }
                    }
                }
                // FlexFringe's two short flags belong to heuristics that we do not have.
                None if matches!(word, "-e" | "-D") => drop(words.next()),
                None if word.starts_with("-e") || word.starts_with("-D") => {}
                None => trace_file = Some(word),
            }
        }
        let missing = || Error::Setting("the command line names no trace file".to_owned());
        Ok(Self { trace_file: trace_file.ok_or_else(missing)?.into(), ini, flags })
    }
}
