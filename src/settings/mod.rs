//! Settings as users write them. Each is a struct field, an ini key and a flag, declared once in a
//! section. [`learn`](fn@crate::learn) turns them into a [`Learner`](crate::Learner).
//!
//! ```
//! use mergeforest::settings::{Settings, Strategy};
//!
//! let mut settings = Settings::default();
//! settings.learner.strategy = Strategy::Bmte;
//! settings.set("nrestimators", "25")?;
//! assert_eq!(settings.learner.members, Some(25));
//! assert!(settings.set("nrestimator", "25").is_err());
//! # Ok::<(), mergeforest::Error>(())
//! ```

mod foreign;
mod online;
mod sections;
pub(crate) mod value;

use std::collections::BTreeMap;
use std::sync::Arc;

pub(crate) use self::foreign::NAMING_A_PART;
pub use self::online::*;
pub use self::sections::*;
pub(crate) use self::value::Value;
pub use self::value::{Bound, duration};
use crate::error::quoted;
use crate::{Context, Error, Observer, Result, limits};

/// The rate of false alarms, unless it is set.
pub(crate) const FALSE_ALARMS: f64 = 0.01;

/// What the name of an annotation starts with, among the settings in a model's file.
const ANNOTATION: &str = "annotation:";

/// The keys under which a model's file has [`Learned::time_columns`], a line each, and their format.
const FOUND_TIME: [&str; 2] = ["found-time-column", "found-time-format"];

/// The key of [`Learned::number_columns`], a line each.
const FOUND_NUMBERS: &str = "found-number-columns";

/// Everything that a run can be told.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Settings {
    /// Which learner runs.
    pub learner: Learning,
    /// How the run is carried out.
    pub run: Run,
    /// How events become traces.
    pub reading: Reading,
    /// Which refinements are on offer.
    pub merging: Merging,
    /// The tests of the probabilistic heuristics.
    pub statistics: Statistics,
    /// The online learners.
    pub online: Online,
    /// The columns of a `.result` file.
    pub results: Results,
    /// What a program wants a model to keep for it. Learning and predicting ignore it.
    pub annotations: BTreeMap<String, String>,
    /// Whether `heuristic-name` was set, even if to its default.
    strategy_named: bool,
    /// Likewise for `base-heuristic`.
    base_named: bool,
    pub(crate) learned: Learned,
    pub(crate) flexfringe_rules: bool,
}

/// In the settings of a model, how its training file was read. Later files are read alike.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Learned {
    /// `Auto` if that is not known. Unlike the setting `format`, this decides only where a file's
    /// content fits several formats.
    pub(crate) format: Format,
    /// Whether the header gives other columns their roles even though `symbol-column` is set.
    pub(crate) header_roles: bool,
    /// The columns that held the times, and the pattern or unit of those.
    pub(crate) time_columns: Vec<String>,
    pub(crate) time_format: Option<String>,
    /// The columns of values that held numbers.
    pub(crate) number_columns: Vec<String>,
    /// The templates of the messages in `template-column`, which are the model's symbols.
    pub(crate) templates: Option<Arc<[String]>>,
}

/// One setting, by name.
#[derive(Debug)]
pub struct Key {
    /// The ini key, which is also the flag.
    pub name: &'static str,
    /// What it does.
    pub help: &'static str,
    pub(crate) set: fn(&mut Settings, &str) -> Result<(), String>,
    pub(crate) get: fn(&Settings) -> String,
}

impl Key {
    /// Its value in `settings`, as text.
    pub fn value(&self, settings: &Settings) -> String {
        (self.get)(settings)
    }
}

/// A group of keys.
#[derive(Debug)]
pub struct Section {
    /// Its heading in help and docs.
    pub title: &'static str,
    /// Its keys.
    pub keys: &'static [Key],
    shapes_model: bool,
}

/// All keys, in the order of the help.
pub const SECTIONS: &[Section] = &[
    Section { title: "Learner", keys: Learning::KEYS, shapes_model: true },
    Section { title: "Run", keys: Run::KEYS, shapes_model: false },
    Section { title: "Reading traces", keys: Reading::KEYS, shapes_model: true },
    Section { title: "Merging", keys: Merging::KEYS, shapes_model: true },
    Section { title: "Statistical tests", keys: Statistics::KEYS, shapes_model: true },
    Section { title: "Online learners", keys: Online::KEYS, shapes_model: true },
    Section { title: "The .result file", keys: Results::KEYS, shapes_model: false },
];

fn keys() -> impl Iterator<Item = &'static Key> {
    SECTIONS.iter().flat_map(|section| section.keys)
}

/// FlexFringe's keys that [`Settings::set`] knows, though they have no field here.
pub fn foreign_keys() -> impl Iterator<Item = &'static str> {
    foreign::without_effect().chain(foreign::lacking())
}

/// Whether two names are equal but for letter case and `-` against `_`.
pub(crate) fn same_name(a: &str, b: &str) -> bool {
    let plain = |byte: u8| if byte == b'_' { b'-' } else { byte.to_ascii_lowercase() };
    a.bytes().map(plain).eq(b.bytes().map(plain))
}

/// The known key that `name` is most likely a slip for.
pub(crate) fn near_miss(name: &str) -> Option<&'static str> {
    let squeezed = |name: &str| name.to_lowercase().replace(['-', '_', ' '], "");
    let name = Some(squeezed(name)).filter(|name| name.len() < 64)?;
    let slips = if name.len() > 7 { 2 } else { 1 };
    let known = keys().map(|key| key.name).chain(foreign_keys());
    let distances = known.map(|key| (strsim::osa_distance(&squeezed(key), &name), key));
    distances.min_by_key(|&(distance, _)| distance).filter(|&(d, _)| d <= slips).map(|(_, key)| key)
}

impl Settings {
    /// The defaults, with `strategy` in place of `forest`.
    pub fn for_strategy(strategy: Strategy) -> Self {
        let learner = Learning { strategy, ..Learning::default() };
        Self { learner, ..Self::default() }.with_strategy_named()
    }

    /// The same settings, under FlexFringe's rules for reading where they differ from ours: a
    /// blank label is `0`, a trace shorter than a window is left out, `/` starts free data without
    /// a note, and neither the order of rows nor their ids are checked. An ini file may have
    /// any unknown key.
    #[must_use]
    pub fn with_flexfringe_rules(self) -> Self {
        Self { flexfringe_rules: true, ..self }
    }

    /// The same settings, whose strategy holds even if it is the default and there are `fields`.
    pub(crate) fn with_strategy_named(self) -> Self {
        Self { strategy_named: true, ..self }
    }

    /// Takes the `symbols` of a model for the templates of later messages, if they came from any.
    pub(crate) fn know_templates<'a>(&mut self, symbols: impl Iterator<Item = &'a str>) {
        self.learned.templates =
            self.reading.template_column.is_some().then(|| symbols.map(str::to_owned).collect());
    }

    /// The same settings, with those for reading a file that `other` has changed from their defaults.
    pub(crate) fn with_reading_of(&self, other: &Self) -> Result<Self> {
        let (mut settings, defaults) = (self.clone(), Self::default());
        let format = Run::KEYS.iter().filter(|key| key.name == "format");
        let mut changed = Reading::KEYS
            .iter()
            .chain(format)
            .filter(|key| key.value(other) != key.value(&defaults));
        changed.try_for_each(|key| settings.set(key.name, &key.value(other)))?;
        Ok(settings)
    }

    /// The strategy, unless it is only the default.
    pub fn named_strategy(&self) -> Option<Strategy> {
        let strategy = self.learner.strategy;
        (self.strategy_named || strategy != Learning::default().strategy).then_some(strategy)
    }

    /// The strategy that is named; else `mixture` if there are `fields`; else `for_traces`.
    pub fn strategy_or(&self, for_traces: Strategy) -> Strategy {
        let of_records = !self.online.fields.is_empty();
        self.named_strategy().unwrap_or(if of_records { Strategy::Mixture } else { for_traces })
    }

    /// Makes `base` the heuristic of the merge-tree ensembles, unless one has been chosen.
    pub(crate) fn default_base(&mut self, base: Heuristic) {
        if !self.base_named && self.learner.base == Learning::default().base {
            self.learner.base = base;
        }
    }

    /// The share of normal traces that may be flagged as anomalous.
    pub fn false_alarms(&self) -> f64 {
        self.learner.false_alarms.unwrap_or(FALSE_ALARMS)
    }

    /// Sets one key from text. Letter case and `-` against `_` make no difference.
    ///
    /// FlexFringe's keys without effect are accepted; those that would change the result in a way
    /// we lack give [`Error::Unsupported`].
    pub fn set(&mut self, key: &str, value: &str) -> Result<()> {
        if self.set_if_known(key, value)? {
            return Ok(());
        }
        Err(Error::Setting(format!("unknown setting {}", quoted(key))))
    }

    /// As [`set`](Self::set), but an unknown key gives `false`. One that resembles a known key is
    /// still an error, except under FlexFringe's rules.
    pub(crate) fn set_if_known(&mut self, name: &str, value: &str) -> Result<bool> {
        let lacking = |key: &str, instead: &str| {
            let value = quoted(value);
            Error::Unsupported(format!(
                "{key} = {value} is not available in mergeforest; {instead}"
            ))
        };
        if let Some(key) = keys().find(|key| same_name(key.name, name)) {
            (key.set)(self, value).map_err(|expected| {
                if NAMING_A_PART.contains(&key.name) {
                    let hint = foreign::instead(value).unwrap_or_default();
                    return lacking(key.name, &format!("{hint}use {expected}"));
                }
                Error::Setting(format!("{} must be {expected}, not {}", key.name, quoted(value)))
            })?;
            self.strategy_named |= key.name == "heuristic-name";
            self.base_named |= key.name == "base-heuristic";
        } else if let Some(key) = foreign::lacking().find(|key| same_name(key, name)) {
            if !foreign::is_off(value) {
                return Err(lacking(key, "remove it or switch it off"));
            }
        } else if !foreign::without_effect().any(|key| same_name(key, name)) {
            let Some(key) = near_miss(name).filter(|_| !self.flexfringe_rules) else {
                return Ok(false);
            };
            let name = quoted(name);
            return Err(Error::Setting(format!("unknown setting {name}; did you mean `{key}`?")));
        }
        Ok(true)
    }

    /// Checks the ranges, and the settings against each other.
    pub fn check(&self) -> Result<()> {
        let Self { learner, run, reading, merging, statistics, online, results, .. } = self;
        online.check()?;
        let require = |holds: bool, rule: &str| match holds {
            true => Ok(()),
            false => Err(Error::Setting(rule.to_owned())),
        };
        require(
            learner.members.is_none_or(|members| (1..=limits::MEMBERS).contains(&members)),
            &format!("nrestimators must be from 1 to {}", limits::MEMBERS),
        )?;
        require(
            run.threads <= limits::THREADS,
            &format!("threads must be at most {}", limits::THREADS),
        )?;
        require(learner.effort > 0.0, "effort must be above 0")?;
        require(
            self.false_alarms() > 0.0 && self.false_alarms() < 1.0,
            "false-alarms must be a share above 0 and below 1, such as 0.01",
        )?;
        require(run.time_limit.is_none_or(|limit| limit > 0.0), "timelimit must be above 0")?;
        require(
            !reading.windows || (1..=reading.window_size).contains(&reading.window_stride),
            "swstride must be from 1 to swsize",
        )?;
        require(
            reading.encoding.iter().all(|name| crate::files::encoding(name).is_some()),
            "encoding must be a name such as windows-1252, iso-8859-15, shift_jis or utf-16le",
        )?;
        require((0.0..=1.0).contains(&merging.score_noise), "random must be from 0 to 1")?;
        let extra =
            [results.correction_seen, results.correction_unseen, results.correction_per_seen];
        require(
            statistics.correction >= 0.0 && extra.iter().all(|&correction| correction >= 0.0),
            "a correction must not be negative",
        )?;
        require(
            results.skip_penalty >= 0.0 && results.distance_penalty >= 0.0,
            "alignskippenalty and aligndistancepenalty must not be negative",
        )?;
        let alpha = statistics.confidence_bound;
        require(
            self.heuristic() != Some(Heuristic::Alergia) || (alpha > 0.0 && alpha <= 2.0),
            "alergia needs a confidence_bound above 0 and at most 2",
        )
    }

    /// Checks that the strategy's work can be divided, if `shard` asks for that.
    pub fn check_shard(&self) -> Result<()> {
        let strategy = self.learner.strategy;
        let reason = match strategy {
            _ if self.run.shard.is_none() => return Ok(()),
            Strategy::RandomWalk | Strategy::Bmte => return Ok(()),
            Strategy::Forest | Strategy::Merged | Strategy::Tables => return Ok(()),
            Strategy::BmtePruned => "each member avoids the refinements of those before it",
            Strategy::Weighted => "its weights are fitted together",
            Strategy::Hidden => "its models are grown and checked together",
            Strategy::Particle | Strategy::Mixture => "its particles are resampled together",
            _ => "it learns one automaton",
        };
        Err(Error::Setting(format!(
            "{strategy} cannot be sharded, because {reason}; forest, random_walk and bmte can"
        )))
    }

    /// The heuristic that judges merges, for the strategies that use one of FlexFringe's.
    pub fn heuristic(&self) -> Option<Heuristic> {
        match self.learner.strategy {
            Strategy::RandomWalk | Strategy::Bmte | Strategy::BmtePruned => Some(self.learner.base),
            other => other.greedy_heuristic(),
        }
    }

    /// The settings that shape a model, as its file records them.
    pub(crate) fn record(&self) -> BTreeMap<String, String> {
        let shaping = SECTIONS.iter().filter(|section| section.shapes_model);
        let keys = shaping.flat_map(|section| section.keys);
        let format = Some(self.learned.format).filter(|&format| format != Format::Auto);
        let format = format.map(|format| ("format".to_owned(), format.to_string()));
        let annotations = self.annotations.iter();
        let annotations =
            annotations.map(|(name, text)| ([ANNOTATION, name].concat(), text.clone()));
        let values = keys.map(|key| (key.name.to_owned(), key.value(self)));
        let Learned { time_columns, time_format, number_columns, .. } = &self.learned;
        let time = time_format.iter().flat_map(|format| {
            FOUND_TIME.map(str::to_owned).into_iter().zip([time_columns.join("\n"), format.clone()])
        });
        let numbers = (!number_columns.is_empty())
            .then(|| (FOUND_NUMBERS.to_owned(), number_columns.join("\n")));
        values.chain(format).chain(time).chain(numbers).chain(annotations).collect()
    }

    /// The reverse of [`record`](Self::record). Keys that only a later release knows are ignored.
    pub(crate) fn from_record(record: &BTreeMap<String, String>) -> Result<Self> {
        let mut settings = Self::default();
        let is_known = |name: &str| name != "format" && keys().any(|key| key.name == name);
        let mut known = record.iter().filter(|(name, _)| is_known(name));
        known.try_for_each(|(key, value)| settings.set(key, value))?;
        settings.annotations = (record.iter())
            .filter_map(|(name, text)| Some((name.strip_prefix(ANNOTATION)?.into(), text.clone())))
            .collect();
        let format = record.get("format").and_then(|name| name.parse().ok());
        settings.learned.format = format.unwrap_or(Format::Auto);
        let names = |key| {
            Vec::from_iter(record.get(key).iter().flat_map(|it| it.lines()).map(str::to_owned))
        };
        settings.learned.time_columns = names(FOUND_TIME[0]);
        settings.learned.time_format = record.get(FOUND_TIME[1]).cloned();
        settings.learned.number_columns = names(FOUND_NUMBERS);
        // Up to release 0.2.0, the last label always counted.
        if !record.contains_key("mixed-labels") && !settings.reading.label_columns.is_empty() {
            settings.reading.mixed_labels = Some(MixedLabels::Last);
        }
        settings.check()?;
        Ok(settings)
    }

    /// The context that `threads` and `timelimit` ask for. The time counts from now.
    pub fn context<'a>(&self, observer: &'a dyn Observer) -> Context<'a> {
        Context::new(observer).threads(self.run.threads).time_limit(self.run.time_limit)
    }
}
