//! Marks the models that `shard` makes, and joins them into one.
//!
//! The parts of a merge-tree ensemble have built its members in turns. The parts of a search are
//! pooled by their evidence. Each search weighs its members against its own best. With the evidence
//! `E` of that best, a member's weight is multiplied by `exp((E - highest E) / temperature)`.

use super::detector::Training;
use super::kinds::Head;
use super::{
    Classifier, Detector, Ensemble, Members, Model, Part, Record, Share, Standing, Transducer,
};
use crate::sample::Recurring;
use crate::shard::Shard;
use crate::{Error, Result, Sample};

/// The most pooled members, unless the settings say otherwise. More would only slow predictions.
const MOST_MEMBERS: usize = 256;

/// A member with less than this share of the best one's weight is dropped.
const LEAST_WEIGHT: f64 = 1e-6;

/// A part, with the name of its file.
struct Named<'a> {
    name: &'a str,
    part: &'a Part,
    model: &'a Model,
}

impl Model {
    /// Marks this as `shard` of an ensemble that is learned from `sample`.
    pub(crate) fn into_part(self, shard: Shard, share: Share, sample: &Sample) -> Self {
        let keeps_traces =
            shard.number() == 1 && self.detector().is_ok() && matches!(share, Share::Members(_));
        let kept = sample.iter().filter(|_| keeps_traces);
        let traces: Vec<_> = kept.map(|trace| trace.symbols.to_vec()).collect();
        let groups = keeps_traces
            .then(|| sample.groups(Recurring::Apart))
            .filter(|groups| groups.len() < traces.len());
        let part = Part {
            shard,
            share,
            data: sample.fingerprint(),
            release: env!("CARGO_PKG_VERSION").to_owned(),
            traces,
            groups: groups.unwrap_or_default(),
            fit_detector: Detector::fit,
        };
        let record = Record { part: Some(part), ..self.record().clone() };
        self.with_record(record)
    }

    /// Joins all parts of an ensemble, each with the name of its file, in any order.
    pub fn combine(models: Vec<(String, Self)>) -> Result<Self> {
        let mut parts = models.iter().map(Named::of).collect::<Result<Vec<_>>>()?;
        parts.sort_by_key(|named| named.part.shard);
        parts.iter().try_for_each(|other| other.check_belongs_with(&parts[0]))?;
        Shard::check_complete(parts.iter().map(|named| (named.name, named.part.shard)))?;
        let Some(first) = parts.first() else {
            return Err(Error::Data("there are no parts to combine".to_owned()));
        };
        let (leader, members) = pooled(&parts).unwrap_or_else(|| interleaved(&parts));
        let ensemble = leader.ensemble().with_members(members)?;
        let whole: Self = match &leader.head {
            Head::None => Classifier { ensemble: ensemble.into(), ..leader.voters.clone() }.into(),
            // The p-values of a search rest on other machines than its members.
            Head::Detector(own) if first.part.traces.is_empty() => {
                own.with_ensemble(ensemble).into()
            }
            Head::Detector(_) => first.detector(ensemble)?.into(),
            Head::Transducer(own) => Transducer::new(ensemble, own.outputs().clone())?
                .with_testing(own.testing.clone())
                .into(),
        };
        let unfinished = parts.iter().any(|named| named.model.record().unfinished);
        let whole = whole.with_attributes(leader.voters.attributes.clone());
        Ok(whole.with_record(Record { part: None, unfinished, ..first.model.record().clone() }))
    }
}

/// The best of some searches, and the members of all that can vote with it.
fn pooled<'a>(parts: &[Named<'a>]) -> Option<(&'a Model, Members)> {
    let searches = parts.iter().filter_map(|named| match &named.part.share {
        Share::Search(standing) => Some((standing, named.model)),
        Share::Members(_) => None,
    });
    let (cheapest, _) = searches.clone().min_by(|a, b| a.0.cost.total_cmp(&b.0.cost))?;
    let mut rivals: Vec<(&Standing, _)> =
        searches.filter(|rival| rival.0.search == cheapest.search).collect();
    rivals.sort_by(|a, b| b.0.evidence.total_cmp(&a.0.evidence));
    let &(best, leader) = rivals.first()?;

    // The leader's representative stays first, since its vote and its blend were fitted to it.
    let mut members = vec![(1.0, leader.representative())];
    for (standing, model) in rivals.iter().filter(|rival| rival.0.hypothesis == best.hypothesis) {
        let factor = libm::exp((standing.evidence - best.evidence) / best.temperature)
            / model.weights()[model.representative_index()];
        for (member, weight) in model.members().iter().zip(model.weights()) {
            if factor * weight > LEAST_WEIGHT && members.iter().all(|known| known.1 != member) {
                members.push((factor * weight, member));
            }
        }
    }
    members[1..].sort_by(|a, b| b.0.total_cmp(&a.0));
    members.truncate(leader.settings().learner.members.unwrap_or(MOST_MEMBERS).max(1));
    let (weights, automata) = members.into_iter().map(|(weight, it)| (weight, it.clone())).unzip();
    Some((leader, Members { automata, weights, representative: 0 }))
}

/// The members that `parts` have built in turns, and the part that has their representative. That
/// part chose the rejecting label as a single run would have.
fn interleaved<'a>(parts: &[Named<'a>]) -> (&'a Model, Members) {
    let owner = |index: usize| parts[index % parts.len()].model;
    let member = |index: usize| owner(index).members()[index / parts.len()].clone();
    let total = parts.iter().map(|named| named.model.members().len()).sum();
    let members = Members::equal((0..total).map(member).collect());
    (owner(members.representative), members)
}

impl<'a> Named<'a> {
    fn of((name, model): &'a (String, Model)) -> Result<Self> {
        let whole = || format!("{name} is a whole model; only parts learned with --shard combine");
        let part = model.record().part.as_ref().ok_or_else(|| Error::Data(whole()))?;
        Ok(Self { name, part, model })
    }

    /// The detector of the whole `ensemble`, fitted to the traces that this first part holds.
    fn detector(&self, ensemble: Ensemble) -> Result<Detector> {
        let Self { name, part, .. } = self;
        let damaged = || Error::Data(format!("{name}: its traces are damaged"));
        let mut sample = Sample::over(ensemble.alphabet.clone(), ensemble.labels.clone());
        for word in &part.traces {
            sample.push_numbers(None, word).map_err(|_| damaged())?;
        }
        let apart = Vec::from_iter((0..sample.len()).map(|index| vec![index]));
        let groups = if part.groups.is_empty() { &apart } else { &part.groups };
        let mut grouped = groups.concat();
        grouped.sort_unstable();
        if !grouped.into_iter().eq(0..sample.len()) || groups.iter().any(Vec::is_empty) {
            return Err(damaged());
        }
        let with_chain = matches!(part.share, Share::Search(_));
        Ok((part.fit_detector)(ensemble, Training { sample: &sample, groups, with_chain }))
    }

    /// The number of members of the whole, if the parts take turns to build them.
    fn all_members(&self) -> Option<usize> {
        match self.part.share {
            Share::Members(members) => Some(members),
            Share::Search(_) => None,
        }
    }

    fn check_belongs_with(&self, first: &Self) -> Result<()> {
        let Self { name, part, model } = *self;
        let (ours, theirs) = (&model.record().text, &first.model.record().text);
        let shard = part.shard;
        let own = |all: usize| all.saturating_sub(shard.number() - 1).div_ceil(shard.count());
        let built = model.members().len();
        let difference = if part.data != first.part.data
            || model.alphabet() != first.model.alphabet()
            || model.labels() != first.model.labels()
        {
            "from other traces".to_owned()
        } else if let Some((key, value)) =
            ours.iter().find(|(key, value)| theirs.get(*key) != Some(value))
        {
            format!("with another {key} ({value})")
        } else if part.release != first.part.release || self.all_members() != first.all_members() {
            "by another release of mergeforest".to_owned()
        } else if let Some(expected) = self.all_members().map(own).filter(|&own| own != built) {
            return Err(Error::Data(format!(
                "{name} has {built} of its {expected} members, as it was stopped early; learn it again"
            )));
        } else {
            return Ok(());
        };
        Err(Error::Data(format!(
            "{name} was learned {difference} than {}; learn all parts alike",
            first.name
        )))
    }
}
