//! The models that `shard` makes, and joining them into one.
//!
//! A part of a merge-tree ensemble has some of its members. A part of a search is a whole search
//! with a seed of its own, and is [pooled](super::pool) with the others.

use serde::{Deserialize, Serialize};

use super::anomaly::Scorer;
use super::pool::{Standing, pooled};
use super::{Density, Members, Model, Training};
use crate::shard::Shard;
use crate::{Error, Result, Sample, Symbol};

/// What marks a model as a part of a larger ensemble.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Part {
    shard: Shard,
    #[serde(flatten)]
    share: Share,
    /// The training sample's fingerprint.
    data: String,
    /// The release that built it, since another may draw other members from the same seed.
    release: String,
    /// The training traces, in the first part of a probabilistic ensemble. Its p-values depend
    /// on all members, so only `combine` can fit them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    traces: Vec<Vec<u32>>,
    /// Which of those are windows of one trace, if any are.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    groups: Vec<Vec<usize>>,
}

/// How a part belongs to the whole.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Share {
    /// It has its turns of so many members.
    Members(usize),
    /// It is one of several searches.
    Search(Standing),
}

impl Model {
    /// Marks this as `shard` of an ensemble that is learned from `sample`.
    pub(crate) fn into_part(mut self, shard: Shard, share: Share, sample: &Sample) -> Self {
        let needed = sample.iter().filter(|_| shard.number() == 1 && self.is_probabilistic());
        let traces: Vec<_> =
            needed.map(|trace| trace.symbols.iter().map(|symbol| symbol.0).collect()).collect();
        let groups = Some(sample.window_groups()).filter(|groups| groups.len() < traces.len());
        let groups = groups.unwrap_or_default();
        let release = env!("CARGO_PKG_VERSION").to_owned();
        self.record.part =
            Some(Part { shard, share, data: sample.fingerprint(), release, traces, groups });
        self
    }

    /// Which part of a larger ensemble this is, if it was learned with `shard`.
    pub fn shard(&self) -> Option<Shard> {
        self.record.part.as_ref().map(|part| part.shard)
    }

    /// Joins all parts of an ensemble, each with the name of its file, in any order.
    pub fn combine(models: Vec<(String, Self)>) -> Result<Self> {
        let take_part = |(name, mut model): (String, Self)| match model.record.part.take() {
            Some(part) => Ok((name, part, model)),
            None => Err(Error::Data(format!(
                "{name} is a whole model; only parts learned with --shard combine"
            ))),
        };
        let mut parts = models.into_iter().map(take_part).collect::<Result<Vec<_>>>()?;
        parts.sort_by_key(|(_, part, _)| part.shard);
        parts.iter().try_for_each(|other| check_belongs(&parts[0], other))?;
        Shard::check_complete(parts.iter().map(|(name, part, _)| (name.as_str(), part.shard)))?;

        let Some((name, part, first)) = parts.first() else {
            return Err(Error::Data("there are no parts to combine".to_owned()));
        };
        let searches = parts.iter().filter_map(|(_, part, model)| match &part.share {
            Share::Search(standing) => Some((standing, model)),
            Share::Members(_) => None,
        });
        let mut model = match pooled(&Vec::from_iter(searches)) {
            Some(model) => model,
            None => interleaved(&Vec::from_iter(parts.iter().map(|(.., model)| model)))?,
        };
        model.record = first.record.of_whole();
        if !first.is_probabilistic() {
            return Ok(model);
        }
        let mut training = Sample::over(first.alphabet.clone(), first.labels.clone());
        let damaged = || Error::Data(format!("{name}: its traces are damaged"));
        for trace in &part.traces {
            let word: Vec<_> = trace.iter().copied().map(Symbol).collect();
            training.push_numbers(None, &word).map_err(|_| damaged())?;
        }
        if first.held_out_scores().is_none() {
            let mut density = Density::smoothed(&model, &training);
            density.parameters.scorer = Scorer::of_version_1(&density, &model, &training);
            model.density = Some(density);
            return Ok(model);
        }
        let whole_traces = training.window_groups();
        let groups = if part.groups.is_empty() { &whole_traces } else { &part.groups };
        if !groups.iter().flatten().copied().eq(0..training.len()) {
            return Err(damaged());
        }
        let with_markov = matches!(part.share, Share::Search(_));
        Ok(model.fitted(Training { sample: &training, groups, with_markov }))
    }
}

/// The model whose members `parts` have taken in turns.
fn interleaved(parts: &[&Model]) -> Result<Model> {
    let (count, first) = (parts.len(), parts[0]);
    let member = |index: usize| parts[index % count].members()[index / count].clone();
    let total: usize = parts.iter().map(|part| part.members().len()).sum();
    let members = Members::equal((0..total).map(member).collect());
    // The representative of the whole is also that of its part, which chose the label by it.
    let rejecting = first.labels.name(parts[members.representative % count].rejecting.0);
    Model::new(members, first.alphabet.clone(), first.labels.clone(), Some(rejecting))?
        .with_outputs(first.outputs().clone())
}

fn check_belongs(
    (first_name, first_part, first): &(String, Part, Model),
    (name, part, model): &(String, Part, Model),
) -> Result<()> {
    let (ours, theirs) = (&first.record.text, &model.record.text);
    let members = |part: &Part| match part.share {
        Share::Members(members) => Some(members),
        Share::Search(_) => None,
    };
    let own = |all: usize| all.saturating_sub(part.shard.number() - 1).div_ceil(part.shard.count());
    let difference = if part.data != first_part.data
        || model.alphabet != first.alphabet
        || model.labels != first.labels
    {
        "from other traces".to_owned()
    } else if let Some((key, value)) =
        theirs.iter().find(|(key, value)| ours.get(*key) != Some(value))
    {
        format!("with another {key} ({value})")
    } else if part.release != first_part.release || members(part) != members(first_part) {
        "by another release of mergeforest".to_owned()
    } else if let Some(expected) = members(part).map(own).filter(|&n| n != model.members().len()) {
        return Err(Error::Data(format!(
            "{name} has {} of its {expected} members, as it was stopped early; learn it again",
            model.members().len()
        )));
    } else {
        return Ok(());
    };
    Err(Error::Data(format!(
        "{name} was learned {difference} than {first_name}; learn all parts alike"
    )))
}
