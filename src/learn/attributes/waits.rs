//! Collects the waits of the training traces by transition.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::places::Training;
use crate::model::attributes::Track;
use crate::model::attributes::features::narrow;
use crate::model::attributes::waits::{ANY_STATE, Wait, Waits};
use crate::sample::Trace;

/// The most transitions whose waits are kept, so that a model does not grow with its data.
const KEPT: usize = 20_000;

/// A step, and its waits in rising order, each with the number of its group.
type Step = ([u32; 3], Vec<(f32, u32)>);

pub(super) struct Observed {
    steps: Vec<Step>,
    resolution: f64,
}

impl Observed {
    pub(super) fn new(training: &Training<'_>, traces: &[(u32, Trace<'_>)]) -> Self {
        let (mut steps, attributes) = (FxHashMap::<_, Vec<_>>::default(), Arc::default());
        for &(group, trace) in traces.iter().filter(|_| training.has_times) {
            Track::new(&attributes, &training.model.voters.ensemble).follow(
                training.sample,
                trace,
                |track| {
                    let at = track.length;
                    let Some(([state, last], next)) = track.place().zip(trace.symbols.get(at))
                    else {
                        return;
                    };
                    let Some(wait) = trace.wait(at).map(narrow) else { return };
                    for state in
                        [state].into_iter().chain((state != ANY_STATE).then_some(ANY_STATE))
                    {
                        steps.entry([state, last, next.0]).or_default().push((wait, group));
                    }
                },
            );
        }
        let mut steps = Vec::from_iter(steps);
        steps.sort_unstable_by_key(|(step, waits)| (std::cmp::Reverse(waits.len()), *step));
        steps.truncate(KEPT);
        steps.sort_unstable_by_key(|(step, _)| *step);
        steps.iter_mut().for_each(|(_, waits)| waits.sort_unstable_by(|a, b| a.0.total_cmp(&b.0)));
        let shortest = steps.iter().filter_map(|(_, waits)| waits.iter().find(|it| it.0 > 0.0));
        Self {
            resolution: shortest.map(|it| f64::from(it.0)).reduce(f64::min).unwrap_or(1.0),
            steps,
        }
    }

    /// The distributions in the groups that are `chosen`.
    pub(super) fn waits(&self, chosen: impl Fn(u32) -> bool) -> Waits {
        let wait = |(step, waits): &Step| {
            let sorted = Vec::from_iter(waits.iter().filter(|it| chosen(it.1)).map(|it| it.0));
            (!sorted.is_empty()).then(|| Wait::new(*step, &sorted, self.resolution))
        };
        Waits { resolution: self.resolution, waits: self.steps.iter().filter_map(wait).collect() }
    }
}
