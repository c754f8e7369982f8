//! Learns what the times and values of events add to automata that have learned their symbols.
//!
//! [`places`] makes a [`table`] of rows for each last event. [`guards`] finds the tests that pay on held-out
//! traces, by the search in [`split`]. Only the columns that pay there or in a small [`forest`] go on into the
//! forests that predict, so a column of noise changes nothing. [`waits`] collects the waits.

mod forest;
mod guards;
mod places;
mod split;
mod table;
mod waits;

use std::sync::Arc;

use self::forest::Grown;
use self::guards::{Found, Search};
use self::places::{Place, Training};
use self::table::{MOST_OUTCOMES, Row, Target};
use super::{Finding, Fit, blend};
use crate::model::Task;
use crate::model::attributes::features::{BLANK, Feature};
use crate::model::attributes::guard::{Statement, outcome};
use crate::model::attributes::tree::{Forest, Forests, Node, Test};
use crate::model::attributes::{Attributes, END, Track};
use crate::model::balance::Balance;
use crate::model::flag::Ranks;
use crate::model::words::named;
use crate::sample::Recurring;
use crate::settings::{ClassWeight, Learning};
use crate::{Context, Error, Result, Sample, Symbol, parallel};

/// The waits and the guards are learned again without each of this many folds, which gives the p-values.
const FOLDS: u32 = 5;

/// About the most events whose waits are collected, and that p-values rest on.
const MOST_WAITS: usize = 500_000;

/// The most anomalous training traces that a feed can be told to hold.
const MOST_SUSPECTS: usize = 200;

/// With fewer held-out traces, waits and guards could never flag one, and would only take from the rate.
const FEWEST_RANKED: usize = 20;

/// The trees of a forest that only tells what is worth growing, and the standard deviations by which shuffling
/// a column must hurt it. One column of noise in 700 passes that.
const PILOT_TREES: u64 = 15;
const LEAST_IMPORTANCE: f64 = 3.0;

/// A forest of remaining times is tried on the cases after this share of the log, and must gain there by so
/// many standard deviations. A wrong choice costs little either way, so the bar is low.
const EARLIER_SHARE: f64 = 0.7;
const LEAST_LATER_GAIN: f64 = 1.0;

/// The weights that are tried for a forest beside the automata, and the nats that it must gain with the best.
const WEIGHTS: [f64; 5] = [0.3, 0.5, 0.7, 0.9, 0.99];
const WORTH_KEEPING: f64 = 4.0;

/// The weight of the forest of the label. The rest is spread evenly, so that no label is ruled out.
const LABEL_WEIGHT: f64 = 0.995;

/// The most guards that are put into words.
const STATEMENTS: usize = 6;

/// The same for timeouts.
const TIMEOUTS: usize = 3;

/// A wait is a timeout if the next event is this certain after it.
const CERTAIN: f64 = 0.8;

/// Adds to `fit` what the times and values of `sample` tell, and what `early` asks for.
pub(crate) fn add(
    fit: &mut Fit,
    sample: &Sample,
    options: &Learning,
    context: &Context<'_>,
) -> Result<()> {
    let (has_times, has_values) =
        (sample.has_clock() && sample.has_uneven_waits(), !sample.value_names().is_empty());
    let task = fit.model.task();
    if options.early && (task != Task::Labels || fit.model.labels().len() > MOST_OUTCOMES) {
        return Err(Error::Setting(format!(
            "early needs traces with 2 to {MOST_OUTCOMES} labels; name their column with --label-column"
        )));
    } else if !(has_times || has_values || options.early) {
        return Ok(());
    } else if !context.go_on(1.0)? && !options.early {
        fit.findings.retain(|it| *it != Finding::StoppedEarly);
        fit.findings.push(Finding::StoppedEarly);
        return Ok(());
    } else if task == Task::Labels && fit.model.labels().len() > MOST_OUTCOMES {
        fit.findings.extend(has_values.then_some(Finding::ValuesUnused));
        return Ok(());
    }
    let labelled = sample.fully_labelled()?;
    let (sample, model) = (labelled.spelled_in(fit.model.alphabet()), fit.model.clone());
    let held_out = std::mem::take(&mut fit.held_out);
    let groups = sample.groups(Recurring::Apart);
    let training = Training {
        model: &model,
        sample: &sample,
        groups,
        has_times,
        is_early: options.early,
        held_out: &held_out,
    };
    let attributes = context.install(|| {
        let features = training.features();
        let learner = Learner {
            training: &training,
            places: training.places(&features),
            features,
            seed: options.seed,
        };
        let mut attributes = learner.attributes(options.class_weight, &mut fit.findings);
        context.go_on(1.0)?;
        learner.rank(&mut attributes);
        Ok(without_unused_columns(attributes))
    })?;

    if task == Task::Outputs && !attributes.guards.is_empty() {
        fit.findings.retain(|it| !matches!(it, Finding::WrongOutputs { .. }));
    }
    fit.findings.extend(attributes.waits.words_on_most_time(model.alphabet()).map(Finding::Waits));
    fit.findings.extend(attributes.statements.iter().map(|it| Finding::Guard(it.text.clone())));
    fit.findings
        .extend((has_values && attributes.statements.is_empty()).then_some(Finding::NoGuards));
    if !(attributes.guards.is_empty() && attributes.waits.is_empty() && attributes.label.is_empty())
    {
        fit.model = model.with_attributes(Some(attributes.into()));
    }
    Ok(())
}

struct Learner<'a> {
    training: &'a Training<'a>,
    features: Vec<Feature>,
    places: Vec<Place>,
    seed: u64,
}

impl Learner<'_> {
    fn attributes(&self, class_weight: ClassWeight, findings: &mut Vec<Finding>) -> Attributes {
        let task = self.training.model.task();
        let target = if task == Task::Labels { Target::of_labels } else { Target::of_outcomes };
        let mut found = self.guards(target, |_| true);
        let mut attributes = Attributes {
            features: self.features.clone(),
            is_early: self.training.is_early,
            ..Attributes::default()
        };
        let mut timeouts = Vec::new();
        match task {
            Task::Outputs => {}
            Task::Labels => {
                if !self.add_label(
                    &mut attributes,
                    &self.allowed(target, &found),
                    class_weight,
                    findings,
                ) {
                    found.clear();
                }
            }
            Task::Anomalies => {
                let allowed = self.allowed(target, &found);
                attributes.next.need_times = self.need_times(&allowed);
                let forests =
                    parallel::map(&self.places, |place| self.next_forest(place, &allowed));
                attributes.next.forests = forests.into_iter().flatten().collect();
                if self.training.has_times {
                    (attributes.remaining, timeouts) = (self.remaining(), self.timeouts());
                }
            }
        }
        attributes.statements = self.statements(&found, STATEMENTS);
        attributes.statements.extend(self.statements(&timeouts, TIMEOUTS));
        attributes.guards_need_times = self.need_times(&self.tested(&found));
        attributes.guards = found.into_iter().map(|it| it.guard).collect();
        attributes
    }

    /// The guards of all places, from the rows that are `chosen`.
    fn guards(
        &self,
        target: fn(&[Row]) -> Target,
        chosen: impl Fn(&Row) -> bool + Sync,
    ) -> Vec<Found> {
        let counts =
            |feature: usize| self.training.is_early || self.features[feature].is_attribute();
        let search = |place: &Place| {
            let target = target(&place.rows);
            Search::new(
                place.parts(),
                &target,
                &self.features,
                |it| *it != Feature::Timeout,
                &counts,
            )
            .run(&chosen)
        };
        parallel::map(&self.places, search).into_iter().flatten().collect()
    }

    /// The thresholds on the wait for the next event that tell which event that is.
    fn timeouts(&self) -> Vec<Found> {
        let Some(timeout) = self.features.iter().position(|it| *it == Feature::Timeout) else {
            return Vec::new();
        };
        let search = |place: &Place| {
            let target = Target::of_outcomes(&place.rows);
            let search = Search::new(
                place.parts(),
                &target,
                &self.features,
                |it| *it == Feature::Timeout,
                &|_| true,
            );
            let mut found = search.run(|row| row.numbers[timeout] != BLANK);
            found.retain(|it| {
                matches!(&it.guard.conditions[..], [late] if late.holds) && it.raised.1 >= CERTAIN
            });
            found
        };
        parallel::map(&self.places, search).into_iter().flatten().collect()
    }

    /// For each feature, whether one of the guards `found` tests it.
    fn tested(&self, found: &[Found]) -> Vec<bool> {
        let mut tested = vec![false; self.features.len()];
        found.iter().flat_map(|it| &it.guard.conditions).for_each(|it| tested[it.feature] = true);
        tested
    }

    /// For each feature, whether the forests of a `target` may test it. An attribute must have one of the guards
    /// `found`, or be important to small forests that may test all.
    fn allowed(&self, target: fn(&[Row]) -> Target, found: &[Found]) -> Vec<bool> {
        let is_known = Vec::from_iter(self.features.iter().map(|it| *it != Feature::Timeout));
        let mut allowed = Vec::from_iter(
            self.features
                .iter()
                .zip(self.tested(found))
                .map(|(it, tested)| tested || !it.is_attribute()),
        );
        let doubtful =
            Vec::from_iter((0..allowed.len()).filter(|&at| is_known[at] && !allowed[at]));
        let of_place = |place: &Place| {
            let target = target(&place.rows);
            let pilot = Grown::new(place.parts(), &target, &is_known, (PILOT_TREES, self.seed));
            parallel::map(&doubtful, |&feature| pilot.importance(feature))
        };
        let by_place = parallel::map(self.places.iter().filter(|_| !doubtful.is_empty()), of_place);
        for (at, &feature) in doubtful.iter().enumerate() {
            let mut sums = vec![0.0; self.training.groups.len()];
            by_place
                .iter()
                .flat_map(|it| &it[at])
                .for_each(|&(group, rise)| sums[group as usize] += rise);
            allowed[feature] = guards::pays(&sums, LEAST_IMPORTANCE);
        }
        allowed
    }

    fn need_times(&self, allowed: &[bool]) -> bool {
        self.features.iter().zip(allowed).any(|(feature, &is_used)| is_used && feature.is_time())
    }

    fn grow<'p>(&self, place: &'p Place, target: &'p Target, allowed: &[bool]) -> Grown<'p> {
        Grown::new(place.parts(), target, allowed, (forest::TREES, self.seed))
    }

    /// The forest of the next event, if it predicts held-out events better than the automata alone do.
    fn next_forest(&self, place: &Place, allowed: &[bool]) -> Option<Forest> {
        let target = Target::of_outcomes(&place.rows);
        let grown = self.grow(place, &target, allowed);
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

    /// Durations change with the seasons, and a value such as a tariff may tell only when a case began. So a place
    /// gets a forest only if one of its earlier cases does better on the later ones than their median does.
    fn remaining(&self) -> Forests {
        let allowed = self.allowed(Target::of_remaining, &[]);
        let forest = |place: &Place| {
            let target = Target::of_remaining(&place.rows);
            let (earlier, later) =
                place.rows.split_at((EARLIER_SHARE * place.rows.len() as f64).ceil() as usize);
            let pilot = Grown::new(
                (place.place, earlier, &place.columns),
                &target,
                &allowed,
                (PILOT_TREES, self.seed),
            );
            let gains = forest::gains(pilot.trees, &forest::leaf_of_times(earlier.iter()), later);
            let trees = match guards::pays(&gains, LEAST_LATER_GAIN) {
                true => self.grow(place, &target, &allowed).trees,
                false => vec![forest::leaf_of_times(place.rows.iter())],
            };
            Forest { place: place.place, outcomes: Vec::new(), weight: 0.0, trees }
        };
        let mut forests = parallel::map(&self.places, forest);
        // After an event that training never had, all that is known is the time left after any event.
        let trees = vec![forest::leaf_of_times(self.places.iter().flat_map(|it| &it.rows))];
        forests.push(Forest { place: Symbol::UNKNOWN.0, outcomes: Vec::new(), weight: 0.0, trees });
        Forests { forests, need_times: true }
    }

    /// Adds the forest of the label and its findings, unless the automata alone do as well.
    fn add_label(
        &self,
        attributes: &mut Attributes,
        allowed: &[bool],
        class_weight: ClassWeight,
        findings: &mut Vec<Finding>,
    ) -> bool {
        let has_attribute = self
            .features
            .iter()
            .zip(allowed)
            .any(|(it, &is_allowed)| is_allowed && it.is_attribute());
        let Some(place) = self.places.first().filter(|_| has_attribute || attributes.is_early)
        else {
            return false;
        };
        let (target, labels) = (Target::of_labels(&place.rows), self.training.model.labels().len());
        let grown = self.grow(place, &target, allowed);
        let (unseen, trees) = (grown.held_out(), grown.trees);
        let floor = (1.0 - LABEL_WEIGHT) / labels as f64;
        let spread = |shares: &Vec<f64>| {
            let mut all = vec![floor; labels];
            target
                .outcomes
                .iter()
                .zip(shares)
                .for_each(|(&label, share)| all[label as usize] += LABEL_WEIGHT * share);
            all
        };
        let unseen = Vec::from_iter(
            place
                .rows
                .iter()
                .zip(&unseen)
                .filter_map(|(row, it)| Some((row, spread(it.as_ref()?)))),
        );
        let gain = unseen
            .iter()
            .map(|(row, all)| libm::log(all[row.outcome as usize]) - row.log_probability);
        if !attributes.is_early && gain.sum::<f64>() <= WORTH_KEEPING {
            return false;
        }
        let mut shares = vec![floor; labels];
        place
            .rows
            .iter()
            .for_each(|row| shares[row.outcome as usize] += 1.0 / place.rows.len() as f64);
        let balance = match class_weight {
            ClassWeight::Balanced => Balance::new(
                &shares,
                &Vec::from_iter(shares.iter().map(|share| share * place.rows.len() as f64)),
            ),
            ClassWeight::None => Balance::even(labels),
        };
        let results = unseen
            .iter()
            .map(|(row, all)| (row.group, row.outcome, balance.choose(all).0 == row.outcome));
        findings.retain(|it| !it.is_on_automata_alone());
        findings.extend(blend::expected(results, labels));

        let forests =
            vec![Forest { place: 0, outcomes: target.outcomes, weight: LABEL_WEIGHT, trees }];
        (attributes.label, attributes.balance) =
            (Forests { forests, need_times: self.need_times(allowed) }, Some(balance));
        true
    }

    /// The strongest of the guards `found`, with a preference for those that are short.
    fn statements(&self, found: &[Found], most: usize) -> Vec<Statement> {
        let model = self.training.model;
        let worth = |it: &Found| it.strength / it.guard.conditions.len().pow(2) as f64;
        let mut found = Vec::from_iter(found.iter().filter(|it| it.strength > 0.0));
        found.sort_by(|a, b| worth(b).total_cmp(&worth(a)));
        let statement = |Found { guard, raised, .. }: &Found| {
            let condition = guard.condition(&self.features, model.ensemble());
            let place = || named(model.alphabet().name(guard.place));
            let text = match model.task() {
                Task::Anomalies => format!(
                    "after {}, if {condition}: {}",
                    place(),
                    outcome(model.alphabet(), *raised)
                ),
                Task::Labels => {
                    format!("if {condition}: the label {}", outcome(model.labels(), *raised))
                }
                Task::Outputs => format!(
                    "on {}, if {condition}: the output {}",
                    place(),
                    outcome(model.outputs(), *raised)
                ),
            };
            Statement {
                step: (model.task() == Task::Anomalies).then_some([guard.place, raised.0]),
                condition,
                text,
            }
        };
        found.into_iter().take(most).map(statement).collect()
    }

    /// Adds the waits, and the ranks that give the p-values of waits and guards.
    fn rank(&self, attributes: &mut Attributes) {
        let Training { model, sample, .. } = *self.training;
        if model.task() != Task::Anomalies {
            return;
        }
        let traces = self.training.thinned(MOST_WAITS);
        let observed = waits::Observed::new(self.training, &traces);
        attributes.waits = observed.waits(|_| true);
        let suspects =
            model.detector().map(|detector| detector.suspects(sample)).unwrap_or_default();
        let start = |index: usize| {
            Some(Attributes::start(
                *sample.trace(index).symbols.first()?,
                *sample.trace(index).times.first()?,
            ))
        };
        attributes.suspects = suspects.into_iter().filter_map(start).take(MOST_SUSPECTS).collect();
        let tests_values = attributes
            .guards
            .iter()
            .flat_map(|it| &it.conditions)
            .any(|it| self.features[it.feature].column().is_some());
        let of_fold = |fold: u32| {
            let guards = tests_values
                .then(|| self.guards(Target::of_outcomes, |row| row.group % FOLDS != fold));
            let others = Arc::new(Attributes {
                features: if tests_values { self.features.clone() } else { Vec::new() },
                guards: guards.into_iter().flatten().map(|it| it.guard).collect(),
                waits: observed.waits(|group| group % FOLDS != fold),
                broken: Some(Ranks::default()),
                ..Attributes::default()
            });
            let surprises = |&(_, trace): &(u32, _)| {
                let track =
                    Track::new(&others, &model.voters.ensemble).follow(sample, trace, |_| {});
                [track.slowest.surprise, track.broken_after(END).surprise]
            };
            // The copies that a weight made are no further evidence.
            let own = traces.chunk_by(|a, b| a == b).map(|copies| &copies[0]);
            Vec::from_iter(own.filter(|it| it.0 % FOLDS == fold).map(surprises))
        };
        let surprises = parallel::map(0..FOLDS, of_fold).concat();
        let is_enough =
            surprises.len() >= FEWEST_RANKED && self.training.groups.len() >= FOLDS as usize;
        let ranks = |kind: usize| {
            is_enough.then(|| Ranks::new(surprises.iter().map(|it| it[kind]).collect()))
        };
        attributes.slowest = ranks(0).filter(|_| !attributes.waits.is_empty());
        attributes.broken = ranks(1).filter(|_| tests_values);
    }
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

/// `attributes` without the features that nothing tests, and the categories that no test names. So a later
/// file need not have those columns, and the model holds no more of the data than it uses.
fn without_unused_columns(mut attributes: Attributes) -> Attributes {
    let Attributes { features, guards, next, remaining, label, .. } = &mut attributes;
    let trees = [next, remaining, label]
        .into_iter()
        .flat_map(|it| &mut it.forests)
        .flat_map(|it| &mut it.trees);
    let of_trees = trees.flat_map(|tree| &mut tree.0).filter_map(|node| match node {
        Node::Split { feature, test, .. } => Some((feature, test)),
        Node::Leaf(_) => None,
    });
    let of_guards = guards
        .iter_mut()
        .flat_map(|it| &mut it.conditions)
        .map(|it| (&mut it.feature, &mut it.test));
    let mut tests = Vec::from_iter(of_trees.chain(of_guards));
    tests.sort_by_key(|it| *it.0);
    let all = std::mem::take(features);
    for own in tests.chunk_by_mut(|a, b| a.0 == b.0) {
        let mut feature = all[*own[0].0].clone();
        own.iter_mut().for_each(|it| *it.0 = features.len());
        if let Feature::Category(_, names) = &mut feature {
            let codes = own
                .iter_mut()
                .filter_map(|it| if let Test::Among(codes) = it.1 { Some(codes) } else { None });
            let mut codes = Vec::from_iter(codes.flatten().filter(|code| **code >= 0));
            codes.sort_unstable();
            let listed = std::mem::take(names);
            for equal in codes.chunk_by_mut(|a, b| a == b) {
                names.push(listed[*equal[0] as usize].clone());
                equal.iter_mut().for_each(|code| **code = names.len() as i32 - 1);
            }
        }
        features.push(feature);
    }
    attributes
}
