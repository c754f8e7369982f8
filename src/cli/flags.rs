//! A flag for every setting, made from the library's list of keys.

use std::path::{Path, PathBuf};

use clap::{Arg, ArgMatches, Command, value_parser};
use mergeforest::flexfringe::Overrides;
use mergeforest::flexfringe::ini::Ini;
use mergeforest::particle::Families;
use mergeforest::settings::{SECTIONS, foreign_keys};
use mergeforest::{AnyModel, Result, Settings};

use super::io;

/// Which flags a command's help lists. Every command accepts all, as it does an ini file's keys.
pub const NONE: u8 = 0;
pub const FOR_READING: u8 = 1;
pub const ALL: u8 = 2;

/// The keys that `-h` lists. `--help` adds the rest.
const COMMON: [&str; 9] = [
    "heuristic-name",
    "nrestimators",
    "seed",
    "effort",
    "false-alarms",
    "outputfile",
    "format",
    "threads",
    "timelimit",
];

/// `--ini` and the settings given as flags.
#[derive(Clone, Debug, Default)]
pub struct Flags<const LISTED: u8> {
    ini: Option<PathBuf>,
    given: Vec<(String, String)>,
}

impl<const LISTED: u8> Flags<LISTED> {
    /// The changes that the ini file and then the flags make to any settings.
    pub fn read(&self) -> Result<Overrides> {
        announced(Overrides::new(open(self.ini.as_deref())?, self.given.clone()))
    }

    /// As [`read`](Self::read), on FlexFringe's command line.
    pub fn read_for_flexfringe(&self) -> Result<Overrides> {
        let default = Some(Path::new(Overrides::DEFAULT_INI)).filter(|path| path.is_file());
        let ini = open(self.ini.as_deref().or(default))?;
        announced(Overrides::for_flexfringe(ini, self.given.clone()))
    }

    /// The model in `path`, and its settings under the ini file and the flags.
    pub fn model(&self, path: &Path) -> Result<(AnyModel, Settings)> {
        let model = AnyModel::parse(&io::text(path)?, &Families::default())?;
        let settings = self.over(model.settings())?;
        Ok((model.with_false_alarms(settings.learner.false_alarms)?, settings))
    }

    /// `settings` under the ini file and the flags.
    pub fn over(&self, settings: &Settings) -> Result<Settings> {
        self.read()?.over(settings)
    }
}

fn open(ini: Option<&Path>) -> Result<Ini> {
    Ok(ini.map(Ini::open).transpose()?.unwrap_or_default())
}

fn announced(overrides: Overrides) -> Result<Overrides> {
    overrides.remarks()?.iter().for_each(io::say);
    Ok(overrides)
}

/// The letter of a flag that FlexFringe has a short form for.
fn short(name: &str) -> Option<char> {
    Overrides::SHORT_FLAGS.iter().find(|(_, long)| *long == name).map(|&(letter, _)| letter)
}

fn flag(name: &'static str) -> Arg {
    let spellings = [name.replace('-', "_"), name.replace('_', "-")];
    let aliases = spellings.into_iter().filter(|spelling| spelling != name);
    Arg::new(name).long(name).aliases(aliases).value_name("VALUE").allow_negative_numbers(true)
}

impl<const LISTED: u8> clap::Args for Flags<LISTED> {
    fn augment_args(command: Command) -> Command {
        let defaults = Settings::default();
        let keys =
            SECTIONS.iter().flat_map(|section| section.keys.iter().map(|key| (section.title, key)));
        let flags = keys.map(|(title, key)| {
            let reads = title == "Reading traces"
                || ["format", "threads", "false-alarms"].contains(&key.name);
            if LISTED == NONE || LISTED == FOR_READING && !reads {
                return flag(key.name).hide(true);
            }
            let help = match key.value(&defaults) {
                default if default.is_empty() => key.help.to_owned(),
                default => format!("{} [default: {default}]", key.help),
            };
            flag(key.name)
                .help(help)
                .help_heading(title)
                .hide_short_help(!COMMON.contains(&key.name))
        });
        let ini =
            Arg::new("ini").long("ini").value_name("FILE").value_parser(value_parser!(PathBuf));
        command
            .arg(ini.help(
                "Settings, as in FlexFringe's ini files. Each key is also a flag, which wins",
            ))
            .args(flags)
            .args(foreign_keys().map(|name| flag(name).short(short(name)).hide(true)))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl<const LISTED: u8> clap::FromArgMatches for Flags<LISTED> {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let names = SECTIONS
            .iter()
            .flat_map(|section| section.keys)
            .map(|key| key.name)
            .chain(foreign_keys());
        let given = names
            .filter_map(|name| Some((name.to_owned(), matches.get_one::<String>(name)?.clone())));
        Ok(Self { ini: matches.get_one("ini").cloned(), given: given.collect() })
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|flags| *self = flags)
    }
}
