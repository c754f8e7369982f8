//! What learning has in common, whether the next event, the label or the output is to be predicted.

use super::forest::{self, Grown};
use super::guards::{self, Found, Search};
use super::places::{Place, Training};
use super::table::{Row, Target};
use crate::model::attributes::Attributes;
use crate::model::attributes::features::Feature;
use crate::model::attributes::guard::Statement;
use crate::parallel;

/// The trees of a forest that only tells what is worth growing, and the standard deviations by which shuffling
/// a column must hurt it. One column of noise in 700 passes that.
pub(super) const PILOT_TREES: u64 = 15;
const LEAST_IMPORTANCE: f64 = 3.0;

/// A forest is kept if it gains this many nats over the automata on held-out traces.
pub(super) const WORTH_KEEPING: f64 = 4.0;

/// The most guards that are put into words.
pub(super) const STATEMENTS: usize = 6;

pub(super) struct Learner<'a> {
    pub(super) training: &'a Training<'a>,
    pub(super) features: Vec<Feature>,
    pub(super) places: Vec<Place>,
}

impl Learner<'_> {
    /// The attributes that have the guards `found`, and nothing else yet.
    pub(super) fn with_guards(&self, found: Vec<Found>, statements: Vec<Statement>) -> Attributes {
        Attributes {
            features: self.features.clone(),
            statements,
            guards_need_times: self.need_times(&self.tested(&found)),
            guards: found.into_iter().map(|it| it.guard).collect(),
            ..Attributes::default()
        }
    }

    /// The guards of all places, from the rows that are `chosen`.
    pub(super) fn guards(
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

    /// For each feature, whether one of the guards `found` tests it.
    fn tested(&self, found: &[Found]) -> Vec<bool> {
        let mut tested = vec![false; self.features.len()];
        found.iter().flat_map(|it| &it.guard.conditions).for_each(|it| tested[it.feature] = true);
        tested
    }

    /// For each feature, whether the forests of a `target` may test it. An attribute must have one of the guards
    /// `found`, or be important to small forests that may test all.
    pub(super) fn allowed(&self, target: fn(&[Row]) -> Target, found: &[Found]) -> Vec<bool> {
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
            let pilot =
                Grown::new(place.parts(), &target, &is_known, (PILOT_TREES, self.training.seed));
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

    pub(super) fn need_times(&self, allowed: &[bool]) -> bool {
        self.features.iter().zip(allowed).any(|(feature, &is_used)| is_used && feature.is_time())
    }

    pub(super) fn grow<'p>(
        &self,
        place: &'p Place,
        target: &'p Target,
        allowed: &[bool],
    ) -> Grown<'p> {
        Grown::new(place.parts(), target, allowed, (forest::TREES, self.training.seed))
    }

    /// The `most` strongest of the guards `found`, with a preference for those that are short. `state` is
    /// given each with its condition in words.
    pub(super) fn statements(
        &self,
        found: &[Found],
        most: usize,
        state: impl Fn(&Found, String) -> Statement,
    ) -> Vec<Statement> {
        let worth = |it: &Found| it.strength / it.guard.conditions.len().pow(2) as f64;
        let mut found = Vec::from_iter(found.iter().filter(|it| it.strength > 0.0));
        found.sort_by(|a, b| worth(b).total_cmp(&worth(a)));
        let ensemble = self.training.model.ensemble();
        let statement = |it: &Found| state(it, it.guard.condition(&self.features, ensemble));
        found.into_iter().take(most).map(statement).collect()
    }
}
