//! Splits a job over machines.
//!
//! ```
//! use mergeforest::settings::Strategy;
//! use mergeforest::{Model, Settings, generate::Recipe, learn};
//!
//! let train = Recipe::stamina(8, 4, 100).generate(1)?.train;
//! let mut settings = Settings::for_strategy(Strategy::Bmte);
//! let whole = learn(&train, &settings, &())?.model;
//!
//! let mut parts = Vec::new();
//! for shard in ["1/2", "2/2"] {
//!     settings.set("shard", shard)?;
//!     parts.push((shard.to_owned(), learn(&train, &settings, &())?.model));
//! }
//! assert_eq!(Model::combine(parts)?.to_json(), whole.to_json());
//! # Ok::<(), mergeforest::Error>(())
//! ```

use std::fmt;
use std::str::FromStr;

use rand::RngCore as _;
use serde::{Deserialize, Serialize};

use crate::{Error, Result, seed};

/// Part `I` of `N`, written `I/N`. It takes every `N`th item of a job, from the `I`th on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Shard {
    number: usize,
    count: usize,
}

impl Shard {
    /// How a shard is written, for messages.
    pub(crate) const FORM: &str = "I/N with I from 1 to N";

    /// `I`, from 1.
    pub fn number(self) -> usize {
        self.number
    }

    /// `N`.
    pub fn count(self) -> usize {
        self.count
    }

    /// Whether the item at `index`, from 0, belongs to this part.
    pub fn contains(self, index: usize) -> bool {
        index % self.count == self.number - 1
    }

    /// The seed of this part of a search. The first part is the search without shards.
    pub(crate) fn seed(self, seed: u64) -> u64 {
        match self.number {
            1 => seed,
            number => seed::stream(seed, b"shard   ", [number as u64, 0]).next_u64(),
        }
    }

    /// Checks that `parts`, each with the name of its file, are the `N` parts of one job.
    pub fn check_complete<'a>(parts: impl IntoIterator<Item = (&'a str, Self)>) -> Result<()> {
        let mut parts: Vec<_> = parts.into_iter().collect();
        parts.sort_by_key(|&(_, shard)| shard);
        for pair in parts.windows(2) {
            let [(a, first), (b, second)] = [pair[0], pair[1]];
            if first.count != second.count {
                return Err(Error::Data(format!(
                    "{a} is part {first} and {b} is part {second}, so they are of different runs"
                )));
            } else if first == second {
                return Err(Error::Data(format!(
                    "{a} and {b} are both part {first}; give each part once"
                )));
            }
        }
        let count = parts.first().map_or(1, |(_, shard)| shard.count);
        if parts.len() == count {
            return Ok(());
        }
        let present = parts
            .iter()
            .zip(1..)
            .take_while(|((_, shard), number)| shard.number == *number)
            .count();
        let (missing, others) = (Self { number: present + 1, count }, count - parts.len() - 1);
        let others = if others > 0 { format!(", and so are {others} more") } else { String::new() };
        Err(Error::Data(format!(
            "part {missing} is missing{others}; run it with --shard {missing}"
        )))
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.number, self.count)
    }
}

impl FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let numbers = text
            .split_once('/')
            .and_then(|(i, n)| i.trim().parse().ok().zip(n.trim().parse().ok()));
        let shard = numbers.map(|(number, count)| Self { number, count });
        shard
            .filter(|shard| (1..=shard.count).contains(&shard.number))
            .ok_or_else(|| format!("expected {}", Self::FORM))
    }
}

impl TryFrom<String> for Shard {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<Shard> for String {
    fn from(shard: Shard) -> Self {
        shard.to_string()
    }
}
