//! What a study compares, and how.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::Grid;
use crate::files::Text;
use crate::model::Task;
use crate::settings::{Merging, Strategy};
use crate::traces::{self, Purpose};
use crate::{Error, Result, Settings};

/// The name under which the user's FlexFringe takes part.
pub(super) const PEER: &str = "flexfringe";

const FOLDS: usize = 10;

/// The most folds, the most repeats, and the most entrants.
pub(super) const MOST: usize = 1000;

/// The files of one problem. They are text, since entrants may read them in different ways.
#[derive(Clone, Debug)]
pub struct Dataset {
    /// The traces or records to learn from.
    pub train: Text,
    /// Those for a held-out test. Cross-validation does not use them.
    pub test: Option<Text>,
}

/// Which cases a model is tested on.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Protocol {
    /// The test part of each [`Dataset`], or else a fifth of its cases.
    #[default]
    HeldOut,
    /// Each of this number of random, stratified folds in turn.
    Folds(usize),
    /// Each of the folds that this CSV column names in turn. Only for mixtures.
    FoldColumn(String),
}

/// A study that is yet to be [run](Self::run).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Plan {
    /// What all strategies have in common. `timelimit` holds for each run, and `shard` asks for a
    /// part of the runs.
    pub settings: Settings,
    /// `edsm`, `edsm_allblue` or any `heuristic-name`. If empty, `mixture` where there are
    /// `fields`, and else those that suit the traces: with labels, without, or with outputs. One
    /// that the settings name joins them.
    pub strategies: Vec<String>,
    /// The settings to vary.
    pub grid: Grid,
    /// See [`chosen_protocol`](Self::chosen_protocol).
    pub protocol: Option<Protocol>,
    /// The share of a mixture's training labels that it gets to see.
    pub labelled: Option<f64>,
    /// For models of normal traces, their label among the test traces. Unset, the
    /// labels' names decide, as in `evaluate`.
    pub normal: Option<String>,
    /// The number of seeds for each strategy that draws at random.
    pub repeats: usize,
    /// A FlexFringe binary, whose stock EDSM joins the strategies.
    pub flexfringe: Option<PathBuf>,
    /// Whether held-out runs keep what a report shows of their models.
    pub portraits: bool,
}

impl Plan {
    /// The usual strategies under `settings`, each run once.
    pub fn new(settings: Settings) -> Self {
        Self {
            settings,
            strategies: Vec::new(),
            grid: Grid::default(),
            protocol: None,
            labelled: None,
            normal: None,
            repeats: 1,
            flexfringe: None,
            portraits: false,
        }
    }

    /// The `protocol` if it is set. Otherwise a grid or a mixture gets 10 folds, and the rest a
    /// held-out test.
    pub fn chosen_protocol(&self) -> Protocol {
        let has_mixture = self.names(Task::Labels).contains(&Strategy::Mixture.to_string());
        let usual = match has_mixture || !self.grid.axes().is_empty() {
            true => Protocol::Folds(FOLDS),
            false => Protocol::HeldOut,
        };
        self.protocol.clone().unwrap_or(usual)
    }

    /// The strategies but for the peer, each once and in its usual spelling.
    fn names(&self, task: Task) -> Vec<String> {
        let of_records = self.settings.strategy_or(Strategy::Forest) == Strategy::Mixture
            || self.grid.axes().contains_key("fields");
        let listed = match (self.strategies.is_empty(), of_records) {
            (true, true) => vec![Strategy::Mixture.to_string()],
            (true, false) => task.profile().strategies.iter().map(|it| it.0.to_owned()).collect(),
            (false, _) => self.strategies.clone(),
        };
        let named = self.settings.named_strategy().filter(|_| !of_records);
        let mut names = Vec::new();
        for name in listed.into_iter().chain(named.map(|strategy| strategy.to_string())) {
            let name = name.trim().to_lowercase().replace('-', "_");
            if !names.contains(&name) {
                names.push(name);
            }
        }
        names
    }

    /// The task that the first of `datasets` sets.
    pub(super) fn task(&self, datasets: &[Dataset]) -> Result<Task> {
        // A strategy that is named has a say in how traces are read.
        let (_, entrants) = self.entrants(Task::Labels)?;
        let named = self.settings.named_strategy().filter(|_| self.strategies.is_empty());
        let reader = entrants.iter().find(|entrant| Some(entrant.learner.strategy) == named);
        let has_mixture = entrants.iter().any(|of| of.learner.strategy == Strategy::Mixture);
        let task = match reader.or(entrants.first()).zip(datasets.first()) {
            Some((reader, first)) if !has_mixture => {
                Task::of(&traces::parse(&first.train, reader, Purpose::Learn)?)
            }
            _ => Task::Labels,
        };
        let given = [
            self.flexfringe.as_ref().map(|_| "--flexfringe"),
            self.normal.as_ref().map(|_| "--normal"),
        ];
        for other in Task::ALL.into_iter().filter(|&other| other != task).map(Task::profile) {
            if let Some(flag) = other.flag.filter(|_| given.contains(&other.flag)) {
                return Err(Error::Setting(format!(
                    "{flag} is for training traces with {}",
                    other.sign
                )));
            }
        }
        Ok(task)
    }

    /// Checks the plan, and gives the names of its strategies and the settings of its entrants.
    pub(super) fn entrants(&self, task: Task) -> Result<(Vec<String>, Vec<Settings>)> {
        let wrong = |message: String| Err(Error::Setting(message));
        let (mut names, mut given) = (self.names(task), self.settings.clone());
        (task.profile().prepare)(&mut given);
        let strategies = names.iter().map(|name| strategy(name, &given));
        let mut strategies = strategies.collect::<Result<Vec<_>>>()?;
        if self.flexfringe.is_some() {
            names.push(PEER.to_owned());
            strategies.push(strategy("edsm", &self.settings)?);
        }
        if !(1..=MOST).contains(&self.repeats) {
            return wrong(format!("--repeats must be from 1 to {MOST}"));
        } else if self.labelled.is_some_and(|share| !(share > 0.0 && share <= 1.0)) {
            return wrong("--labelled must be above 0 and at most 1".to_owned());
        } else if self.grid.variants().saturating_mul(names.len()) > MOST {
            return wrong(format!("--vary gives more than {MOST} combinations"));
        }
        let for_mixtures =
            self.labelled.is_some() || matches!(self.protocol, Some(Protocol::FoldColumn(_)));

        let mut entrants = Vec::new();
        for common in strategies {
            for variant in 0..self.grid.variants() {
                let mut settings = common.clone();
                for (key, value) in self.grid.variant(variant) {
                    settings.set(key, value)?;
                }
                settings.check()?;
                if for_mixtures && settings.learner.strategy != Strategy::Mixture {
                    return wrong(
                        "--fold-column and --labelled are for a mixture; set `fields`".into(),
                    );
                }
                // The study is in shards, and its models are whole.
                settings.run.shard = None;
                entrants.push(settings);
            }
        }
        Ok((names, entrants))
    }
}

/// The settings that the strategy `name` stands for.
fn strategy(name: &str, given: &Settings) -> Result<Settings> {
    let mut settings = given.clone();
    if name == "edsm" || name == "edsm_allblue" {
        settings.learner.strategy = Strategy::EvidenceDriven;
        settings.merging = Merging::default();
        settings.merging.keep_labels_apart = given.merging.keep_labels_apart;
        settings.merging.largest_blue = name == "edsm";
        settings.merging.extend = name != "edsm";
    } else {
        let unknown = |choices| {
            Error::Setting(format!("unknown strategy `{name}`: {choices}, edsm, edsm_allblue"))
        };
        settings.learner.strategy = name.parse().map_err(unknown)?;
    }
    Ok(settings.with_strategy_named())
}
