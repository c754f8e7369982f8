//! What a detector learns of times and values: the next event, the remaining time, the waits, and their p-values.

use std::sync::Arc;

use super::forest::{self, Grown};
use super::guards::{self, Found, Search};
use super::learner::{Learner, PILOT_TREES, STATEMENTS, WORTH_KEEPING};
use super::places::{Place, Training};
use super::table::{Row, Target};
use super::waits;
use crate::model::Detector;
use crate::model::attributes::features::{BLANK, Feature, narrow};
use crate::model::attributes::guard::{Statement, outcome};
use crate::model::attributes::track::DAY;
use crate::model::attributes::tree::{Forest, Forests};
use crate::model::attributes::{Attributes, END, Track};
use crate::model::flag::Ranks;
use crate::model::words::named;
use crate::{Context, Result, Symbol, parallel};

/// The waits and the guards are learned again without each of this many folds, which gives the p-values.
const FOLDS: u32 = 5;

/// About the most events whose waits are collected, and that p-values rest on.
const MOST_WAITS: usize = 500_000;

/// The most anomalous training traces that a feed can be told to hold.
const MOST_SUSPECTS: usize = 200;

/// With fewer held-out traces, waits and guards could never flag one, and would only take from the rate.
const FEWEST_RANKED: usize = 20;

/// A forest of remaining times is tried on the cases after `EARLIER_SHARE` of the log, and must gain there by
/// `LEAST_LATER_GAIN` standard deviations. A wrong choice costs little either way, so the bar is low.
const EARLIER_SHARE: f64 = 0.7;
const LEAST_LATER_GAIN: f64 = 1.0;

/// The weights that are tried for a forest beside the automata.
const WEIGHTS: [f64; 5] = [0.3, 0.5, 0.7, 0.9, 0.99];

/// The hour or the weekday is a feature only if the log spans this many days or weeks. Otherwise it would stand for
/// one stretch of the log, such as its end, where only short cases have finished.
const CYCLES: f64 = 2.0;

/// The most timeouts that are put into words.
const TIMEOUTS: usize = 3;

/// A wait is a timeout if the next event is this certain after it.
const CERTAIN: f64 = 0.8;

pub(super) fn learn(training: &Training<'_>, context: &Context<'_>) -> Result<Attributes> {
    let (detector, alphabet) = (training.model.detector()?, training.model.alphabet());
    let learner = &learner(training, detector);
    let found = learner.guards(Target::of_outcomes, |_| true);
    let allowed = learner.allowed(Target::of_outcomes, &found);
    let forests = parallel::map(&learner.places, |place| next_forest(learner, place, &allowed));
    let next = Forests {
        forests: forests.into_iter().flatten().collect(),
        need_times: learner.need_times(&allowed),
    };
    context.go_on(1.0)?;

    let state = |found: &Found, condition: String| {
        let last = named(alphabet.name(found.guard.place));
        let text = format!("after {last}, if {condition}: {}", outcome(alphabet, found.raised));
        Statement { step: Some([found.guard.place, found.raised.0]), condition, text }
    };
    let mut statements = learner.statements(&found, STATEMENTS, state);
    statements.extend(learner.statements(&timeouts(learner), TIMEOUTS, state));
    let remaining = if training.has_times { remaining(learner) } else { Forests::default() };
    let mut attributes = Attributes { next, remaining, ..learner.with_guards(found, statements) };
    context.go_on(1.0)?;
    rank(learner, detector, &mut attributes);
    Ok(attributes)
}

/// It has a row after each event.
fn learner<'a>(training: &'a Training<'a>, detector: &Detector) -> Learner<'a> {
    let (times, cycle) =
        (training.sample.iter().flat_map(|trace| trace.times), |days: f64| CYCLES * days * DAY);
    let span = training
        .sample
        .latest_time()
        .zip(times.copied().reduce(f64::min))
        .map_or(0.0, |(last, first)| last - first);
    let of_times =
        [(Feature::Hour, cycle(1.0)), (Feature::Weekday, cycle(7.0)), (Feature::Timeout, 0.0)];
    let of_times =
        of_times.into_iter().filter(|it| training.has_times && span >= it.1).map(|it| it.0);
    let features = training.features(of_times.chain([Feature::State]).collect());
    let timeout = features.iter().position(|it| *it == Feature::Timeout);
    let places = training.places(&features, 1, |track, group, trace| {
        let (chances, mut rows) = (detector.density.chances(trace.symbols, 1.0), Vec::new());
        let span = trace.span();
        track.follow(training.sample, trace, |track| {
            let next = track.length;
            let mut row =
                Row::new(group, track.row.clone(), trace.symbols.get(next).map_or(END, |it| it.0));
            if let Some(at) = timeout {
                row.numbers[at] = trace.wait(next).map_or(BLANK, narrow);
            }
            row.remaining = span
                .zip(track.times)
                .map_or(0.0, |(all, so_far)| narrow(all[1] - so_far[1]).max(0.0));
            row.log_probability = chances[next].of_automata;
            rows.push((trace.symbols[next - 1].0, row));
        });
        rows
    });
    Learner { training, features, places }
}

/// The thresholds on the wait for the next event that tell which event that is.
fn timeouts(learner: &Learner<'_>) -> Vec<Found> {
    let Some(timeout) = learner.features.iter().position(|it| *it == Feature::Timeout) else {
        return Vec::new();
    };
    let search = |place: &Place| {
        let target = Target::of_outcomes(&place.rows);
        let search = Search::new(
            place.parts(),
            &target,
            &learner.features,
            |it| *it == Feature::Timeout,
            &|_| true,
        );
        let mut found = search.run(|row| row.numbers[timeout] != BLANK);
        found.retain(|it| {
            matches!(&it.guard.conditions[..], [late] if late.holds) && it.raised.1 >= CERTAIN
        });
        found
    };
    parallel::map(&learner.places, search).into_iter().flatten().collect()
}

/// The forest of the next event, if it predicts held-out events better than the automata alone do.
fn next_forest(learner: &Learner<'_>, place: &Place, allowed: &[bool]) -> Option<Forest> {
    let target = Target::of_outcomes(&place.rows);
    let grown = learner.grow(place, &target, allowed);
    let (unseen, trees) = (grown.held_out(), grown.trees);
    let ratios = Vec::from_iter(ratios(place, &target, &unseen));
    let gain = |weight: f64| {
        ratios.iter().map(|ratio| libm::log(1.0 - weight + weight * ratio)).sum::<f64>()
    };
    let (gain, weight) =
        WEIGHTS.map(|it| (gain(it), it)).into_iter().max_by(|a, b| a.0.total_cmp(&b.0))?;
    (gain > WORTH_KEEPING).then_some(Forest {
        place: place.place,
        outcomes: target.outcomes,
        weight,
        trees,
    })
}

/// For each row that some trees have not seen, their probability of its outcome over that of the automata.
fn ratios<'a>(
    place: &'a Place,
    target: &'a Target,
    unseen: &'a [Option<Vec<f64>>],
) -> impl Iterator<Item = f64> + 'a {
    place.rows.iter().zip(&target.classes).zip(unseen).filter_map(|((row, &class), shares)| {
        Some(
            shares.as_ref()?.get(usize::from(class)).unwrap_or(&0.0)
                / libm::exp(row.log_probability),
        )
    })
}

/// Durations change with the seasons, and a value such as a tariff may tell only when a case began. So a place
/// gets a forest only if one of its earlier cases does better on the later ones than their median does.
fn remaining(learner: &Learner<'_>) -> Forests {
    let allowed = learner.allowed(Target::of_remaining, &[]);
    let forest = |place: &Place| {
        let target = Target::of_remaining(&place.rows);
        let (earlier, later) =
            place.rows.split_at((EARLIER_SHARE * place.rows.len() as f64).ceil() as usize);
        let pilot = Grown::new(
            (place.place, earlier, &place.columns),
            &target,
            &allowed,
            (PILOT_TREES, learner.training.seed),
        );
        let gains = forest::gains(pilot.trees, &forest::leaf_of_times(earlier.iter()), later);
        let trees = match guards::pays(&gains, LEAST_LATER_GAIN) {
            true => learner.grow(place, &target, &allowed).trees,
            false => vec![forest::leaf_of_times(place.rows.iter())],
        };
        Forest { place: place.place, outcomes: Vec::new(), weight: 0.0, trees }
    };
    let mut forests = parallel::map(&learner.places, forest);
    // After an event that training never had, all that is known is the time left after any event.
    let trees = vec![forest::leaf_of_times(learner.places.iter().flat_map(|it| &it.rows))];
    forests.push(Forest { place: Symbol::UNKNOWN.0, outcomes: Vec::new(), weight: 0.0, trees });
    Forests { forests, need_times: true }
}

/// Adds the waits, and the ranks that give the p-values of waits and guards.
fn rank(learner: &Learner<'_>, detector: &Detector, attributes: &mut Attributes) {
    let Training { model, sample, .. } = *learner.training;
    let traces = learner.training.thinned(MOST_WAITS);
    let observed = waits::Observed::new(learner.training, &traces);
    attributes.waits = observed.waits(|_| true);
    let suspects = detector.suspects(sample);
    let start = |index: usize| {
        Some(Attributes::start(
            *sample.trace(index).symbols.first()?,
            sample.trace(index).span()?[0],
        ))
    };
    attributes.suspects = suspects.into_iter().filter_map(start).take(MOST_SUSPECTS).collect();
    let tests_values = attributes
        .guards
        .iter()
        .flat_map(|it| &it.conditions)
        .any(|it| learner.features[it.feature].column().is_some());
    let of_fold = |fold: u32| {
        let guards = tests_values
            .then(|| learner.guards(Target::of_outcomes, |row| row.group % FOLDS != fold));
        let others = Arc::new(Attributes {
            features: if tests_values { learner.features.clone() } else { Vec::new() },
            guards: guards.into_iter().flatten().map(|it| it.guard).collect(),
            waits: observed.waits(|group| group % FOLDS != fold),
            broken: Some(Ranks::default()),
            ..Attributes::default()
        });
        let surprises = |&(_, trace): &(u32, _)| {
            let track = Track::new(&others, &model.voters.ensemble).follow(sample, trace, |_| {});
            [track.slowest.surprise, track.broken_after(END).surprise]
        };
        // The copies that a weight made are no further evidence.
        let own = traces.chunk_by(|a, b| a == b).map(|copies| &copies[0]);
        Vec::from_iter(own.filter(|it| it.0 % FOLDS == fold).map(surprises))
    };
    let surprises = parallel::map(0..FOLDS, of_fold).concat();
    let is_enough =
        surprises.len() >= FEWEST_RANKED && learner.training.groups.len() >= FOLDS as usize;
    let ranks =
        |kind: usize| is_enough.then(|| Ranks::new(surprises.iter().map(|it| it[kind]).collect()));
    attributes.slowest = ranks(0).filter(|_| !attributes.waits.is_empty());
    attributes.broken = ranks(1).filter(|_| tests_values);
}
