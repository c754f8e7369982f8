//! The files that a run leaves, under FlexFringe's names.

use std::path::{Path, PathBuf};

use crate::automaton::Automaton;
use crate::files::{Outputs, with_suffix};
use crate::flexfringe::{dot, json};
use crate::settings::{Output, Strategy};
use crate::{AnyModel, Error, Result, Settings};

/// `PREFIX.final.json` and `PREFIX.final.dot`, as far as `output` asks for them.
#[derive(Clone, Debug)]
pub struct ModelFiles {
    prefix: PathBuf,
    output: Output,
    /// What follows the prefix.
    stem: &'static str,
}

impl ModelFiles {
    /// The files with this prefix.
    pub fn new(prefix: PathBuf, output: Output) -> Self {
        Self { prefix, output, stem: "final" }
    }

    /// `PREFIX.unfinished.json` and `.dot`, for a model that must not replace a finished one.
    #[must_use]
    pub fn unfinished(self) -> Self {
        Self { stem: "unfinished", ..self }
    }

    /// The files of a model that is learned from `train`. The prefix is `outputfile`, else
    /// `TRAIN.ff`, and for a shard `TRAIN.ff.I-of-N`.
    pub fn for_training(train: &Path, settings: &Settings) -> Result<Self> {
        let output = match (settings.strategy_or(Strategy::Forest), settings.run.output) {
            (Strategy::Mixture, Output::Dot) => {
                return Err(Error::Setting(
                    "a mixture has no automaton to draw; use output=json".into(),
                ));
            }
            (Strategy::Mixture, _) => Output::Json,
            (_, output) => output,
        };
        let shard =
            settings.run.shard.map(|shard| format!(".{}-of-{}", shard.number(), shard.count()));
        let default = || with_suffix(train, &format!(".ff{}", shard.unwrap_or_default()));
        Ok(Self::new(settings.run.output_file.clone().unwrap_or_else(default), output))
    }

    /// Their paths.
    pub fn paths(&self) -> impl Iterator<Item = PathBuf> + use<> {
        self.json("").into_iter().chain(self.dot(""))
    }

    /// Fails if they cannot be written, so that learning need not start in vain.
    pub fn check(&self) -> Result<()> {
        self.paths().try_for_each(|path| Outputs::check(&path))
    }

    /// Replaces them together. With [`Fit::with_sinks`](crate::Fit::with_sinks), the
    /// `finalsinks` files are written too.
    pub fn write(&self, model: &AnyModel, with_sinks: Option<&Automaton>) -> Result<()> {
        let (mut outputs, automata) = (Outputs::default(), model.automata().ok());
        let whole = automata.map(|model| model.view(model.representative()));
        let sinks =
            automata.zip(with_sinks).map(|(model, all)| model.view(all).without_red_states());
        for (part, view) in [("", whole), ("sinks", sinks)] {
            if let Some((path, view)) = self.dot(part).zip(view) {
                outputs.add(&path, |out| dot::write(out, view))?;
            }
        }
        if let Some(path) = self.json("") {
            outputs.add(&path, |out| model.write_json(out))?;
        }
        if let Some((path, sinks)) = self.json("sinks").zip(sinks) {
            outputs.add(&path, |out| json::write(out, sinks))?;
        }
        outputs.commit()
    }

    fn json(&self, part: &str) -> Option<PathBuf> {
        (self.output != Output::Dot)
            .then(|| with_suffix(&self.prefix, &format!(".{}{part}.json", self.stem)))
    }

    fn dot(&self, part: &str) -> Option<PathBuf> {
        (self.output != Output::Json)
            .then(|| with_suffix(&self.prefix, &format!(".{}{part}.dot", self.stem)))
    }
}
