//! The guards and the forest of the label: of whole traces, or under `early` of any beginning.

use rustc_hash::FxHashMap;

use super::learner::{Learner, STATEMENTS, WORTH_KEEPING};
use super::places::Training;
use super::table::{Row, Target};
use crate::learn::{Finding, blend};
use crate::math::hash_word;
use crate::model::attributes::features::Feature;
use crate::model::attributes::guard::{Statement, outcome};
use crate::model::attributes::tree::{Forest, Forests};
use crate::model::attributes::{Attributes, Track};
use crate::model::balance::Balance;
use crate::settings::ClassWeight;

/// The weight of the forest of the label. The rest is spread evenly, so that no label is ruled out.
const LABEL_WEIGHT: f64 = 0.995;

/// There are no attributes if the automata alone do as well. Otherwise the `findings` on those are replaced.
/// `held_out` has the probabilities that they gave the labels of each word, by its hash.
pub(super) fn learn(
    training: &Training<'_>,
    held_out: &FxHashMap<u64, Vec<f64>>,
    class_weight: ClassWeight,
    findings: &mut Vec<Finding>,
) -> Option<Attributes> {
    let (learner, names) = (learner(training, held_out), training.model.labels());
    let (place, labels) = (learner.places.first()?, names.len());
    let found = learner.guards(Target::of_labels, |_| true);
    let allowed = learner.allowed(Target::of_labels, &found);
    let mut tested = learner.features.iter().zip(&allowed).filter(|it| *it.1);
    (training.is_early || tested.any(|it| it.0.is_attribute())).then_some(())?;

    let target = Target::of_labels(&place.rows);
    let grown = learner.grow(place, &target, &allowed);
    let floor = (1.0 - LABEL_WEIGHT) / labels as f64;
    let spread = |shares: Vec<f64>| {
        let mut all = vec![floor; labels];
        for (&label, share) in target.outcomes.iter().zip(shares) {
            all[label as usize] += LABEL_WEIGHT * share;
        }
        all
    };
    let unseen = place.rows.iter().zip(grown.held_out());
    let unseen = Vec::from_iter(unseen.filter_map(|(row, shares)| Some((row, spread(shares?)))));
    let gains =
        unseen.iter().map(|(row, all)| libm::log(all[row.outcome as usize]) - row.log_probability);
    (training.is_early || gains.sum::<f64>() > WORTH_KEEPING).then_some(())?;

    let mut counts = vec![floor; labels];
    place.rows.iter().for_each(|row| counts[row.outcome as usize] += 1.0);
    let balance = match class_weight {
        ClassWeight::Balanced => Balance::new(&counts, &counts),
        ClassWeight::None => Balance::even(labels),
    };
    let results = unseen
        .iter()
        .map(|(row, all)| (row.group, row.outcome, balance.choose(all).0 == row.outcome));
    findings.retain(|it| !it.is_on_automata_alone());
    findings.extend(blend::expected(results, labels));

    let statements = learner.statements(&found, STATEMENTS, |found, condition| {
        let text = format!("if {condition}: the label {}", outcome(names, found.raised));
        Statement { step: None, condition, text }
    });
    let forest = Forest {
        place: 0,
        outcomes: target.outcomes.clone(),
        weight: LABEL_WEIGHT,
        trees: grown.trees,
    };
    Some(Attributes {
        label: Forests { forests: vec![forest], need_times: learner.need_times(&allowed) },
        balance: Some(balance),
        is_early: training.is_early,
        ..learner.with_guards(found, statements)
    })
}

/// The state is no feature, since it has been fitted to these very labels. Nor are the hour and the day, since the
/// traces of one label are often recorded on one day.
fn learner<'a>(training: &'a Training<'a>, held_out: &FxHashMap<u64, Vec<f64>>) -> Learner<'a> {
    let Training { model, sample, is_early, .. } = *training;
    let labels = model.labels().len() as u32;
    let chances = (u32::from(labels == 2)..labels).filter(|_| !is_early).map(Feature::Chance);
    let features = training.features(chances.collect());
    let events_per_row = if is_early { 1 } else { sample.total_length().div_ceil(sample.len()) };
    let places = training.places(&features, events_per_row, |track, group, trace| {
        let name = trace.label.map(|label| sample.labels().name(label.0));
        let Some(label) = name.and_then(|name| model.labels().number(name)) else {
            return Vec::new();
        };
        let mut rows = Vec::new();
        let visit = |track: &Track| {
            rows.extend(is_early.then(|| (0, Row::new(group, track.row.clone(), label))))
        };
        let track = track.follow(sample, trace, visit);
        if let Some(chances) = held_out.get(&hash_word(trace.symbols)).filter(|_| !is_early) {
            let row = Row::new(group, track.row_with(|it| chances[it as usize]), label);
            rows.push((0, Row { log_probability: libm::log(chances[label as usize]), ..row }));
        }
        rows
    });
    Learner { training, features, places }
}
