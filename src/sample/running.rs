//! The traces that were still running when their log was exported.
//!
//! A trace has been silent from its last event to the latest time of the log. It is taken to be running if most
//! traces that were silent for as long, after the same two events, went on.
//!
//! To leave the running traces out would leave too many short ones. So each hands its weight to the traces that
//! lasted longer than it has so far, which gives the estimate of Kaplan and Meier (Efron, 1967).

use rustc_hash::FxHashMap;

use super::repeats::FEW_TRACES;
use super::{Sample, Trace};
use crate::Result;

/// The most running traces that one finished trace stands in for. Where few have lasted as long, one slow trace
/// would otherwise become the rule.
const MOST_STAND_INS: f64 = 9.0;

impl Sample {
    /// For each trace, whether it is running. None is without times, among windows, or among a handful of traces.
    pub(crate) fn running(&self) -> Vec<bool> {
        let can_tell = self.len() >= FEW_TRACES && self.provenance.windowed.is_none();
        let Some(now) = self.latest_time().filter(|_| can_tell && self.has_uneven_waits()) else {
            return vec![false; self.len()];
        };
        // The latest two events at a position, and the silence after them.
        let silence = |trace: Trace<'_>, at: usize| {
            let place = (at.checked_sub(1).map(|it| trace.symbols[it]), trace.symbols[at]);
            (place, trace.times.get(at + 1).unwrap_or(&now) - trace.times[at])
        };
        let last = |trace: Trace<'_>| Some(silence(trace, trace.symbols.len().checked_sub(1)?));
        // At each place where a trace stops: the silences that an event has ended, and those that still last.
        let mut places = FxHashMap::<_, [Vec<f64>; 2]>::default();
        for (place, seconds) in self.iter().filter_map(last) {
            places.entry(place).or_default()[1].push(seconds);
        }
        for trace in self.iter() {
            for (place, seconds) in (1..trace.symbols.len()).map(|next| silence(trace, next - 1)) {
                places.entry(place).and_modify(|[ended, _]| ended.push(seconds));
            }
        }
        places.values_mut().flatten().for_each(|all| all.sort_unstable_by(f64::total_cmp));
        let goes_on = |(place, seconds)| {
            let as_long = |all: &Vec<f64>| all.len() - all.partition_point(|&it| it < seconds);
            let [ended, lasting] = places[&place].each_ref().map(as_long);
            ended > lasting
        };
        self.iter().map(|trace| last(trace).is_some_and(goes_on)).collect()
    }

    /// The sample with copies of longer traces in place of the `running` ones. A copy is held out with its original.
    pub(crate) fn with_stand_ins(&self, running: &[bool]) -> Result<Self> {
        let now = self.latest_time().unwrap_or_default();
        let age = |index: usize| {
            let times = self.trace(index).times;
            let end = if running[index] { Some(&now) } else { times.last() };
            end.zip(times.first()).map_or(0.0, |(end, start)| end - start)
        };
        let mut by_age = Vec::from_iter(0..self.len());
        by_age.sort_by(|&a, &b| age(a).total_cmp(&age(b)));

        // Weights become whole copies, and what is left over goes to the next trace.
        let (mut weight, mut owed, mut copies) = (1.0f64, 0.0, vec![0; self.len()]);
        for (older, &index) in by_age.iter().rev().enumerate().rev() {
            if running[index] {
                weight += weight / older.max(1) as f64;
            } else {
                owed += (weight - 1.0).min(MOST_STAND_INS);
                (copies[index], owed) = (owed as usize, owed.fract());
            }
        }

        // A copy has the origin of a running trace. Unlike one that a weight made, it then counts in p-values.
        let mut origins = (0..self.len()).filter(|&at| running[at]).map(|at| self.trace(at).origin);
        let (mut sample, unused) = (self.without_traces(), self.unused_group());
        for (index, trace) in self.iter().enumerate().filter(|it| !running[it.0]) {
            let own = (copies[index] > 0).then(|| unused.wrapping_add(index as u32));
            for origin in [trace.origin].into_iter().chain(origins.by_ref().take(copies[index])) {
                sample.append(Trace { group: trace.group.or(own), origin, ..trace })?;
            }
        }
        sample.select(0..sample.len())
    }
}
