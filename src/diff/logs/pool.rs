//! Two logs as one list of steps, each with its place in an automaton.

use std::borrow::Cow;
use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use crate::automaton::{Automaton, Builder};
use crate::diff::side::joint_alphabet;
use crate::learn::{Merged, SearchOptions};
use crate::math::hash_word;
use crate::sample::{Names, Recurring, Trace, UNLABELLED};
use crate::{Context, Label, Result, Sample, StateId, Symbol, parallel};

/// Stands for the start of a trace in place of an earlier event, and for its end in place of the next.
pub(super) const EDGE: Symbol = Symbol::UNKNOWN;

/// The automaton is learned from different traces with about this many symbols. More take far longer, and add
/// only states that are too rare to show a change.
const LEARNED_SYMBOLS: usize = 150_000;

/// An event of a trace, or its end.
#[derive(Clone, Copy)]
pub(super) struct Step {
    /// The number of the trace in the pool, and of the events before this step.
    pub(super) trace: u32,
    pub(super) position: u32,
    /// The traces of a unit may depend on each other, so they are permuted together.
    pub(super) unit: u32,
    /// The number of equal units that its own stands for.
    pub(super) copies: u32,
    pub(super) stratum: u32,
    pub(super) next: Symbol,
    /// The seconds since the last event, or NaN.
    pub(super) wait: f32,
    /// The rank of the wait among those of its stratum and event, from -0.5 to 0.5.
    pub(super) rank: f32,
    pub(super) side: u8,
}

/// The steps that come after one event in one state. Steps are only compared within a stratum.
pub(super) struct Stratum {
    pub(super) state: StateId,
    /// `None` if the order of the steps is not known.
    pub(super) last: Option<Symbol>,
    pub(super) steps: Vec<u32>,
}

pub(super) struct Pool<'a> {
    pub(super) logs: [Cow<'a, Sample>; 2],
    /// The traces of A and then those of B, over the symbols of both.
    pub(super) sample: Sample,
    /// It has the counts of `sample`.
    pub(super) automaton: Automaton,
    /// By trace and position.
    pub(super) steps: Vec<Step>,
    pub(super) strata: Vec<Stratum>,
    /// The number of units of each side. Those of A are numbered first.
    pub(super) units: [usize; 2],
}

/// Where the places come from.
#[derive(Clone, Copy)]
pub(super) enum Map<'a> {
    /// An automaton is learned from both logs.
    Learned(&'a SearchOptions),
    /// One of the logs is a replay of this automaton, whose symbols have these names.
    Given(&'a Automaton, &'a Names),
}

impl<'a> Pool<'a> {
    /// If the traces are `open`, their ends are no steps.
    pub(super) fn new(
        logs: [&'a Sample; 2],
        map: Map<'_>,
        open: bool,
        context: &Context<'_>,
    ) -> Result<Self> {
        let [a, b] = logs.map(|log| match log.with_copies_grouped()? {
            Cow::Borrowed(log) => log.with_weights_as_copies(),
            Cow::Owned(log) => Ok(Cow::Owned(log.with_weights_as_copies()?.into_owned())),
        });
        let logs = [a?, b?];
        let alphabet = joint_alphabet([logs[0].alphabet(), logs[1].alphabet()])?;
        let mut sample = Sample::over(alphabet.clone(), Names::distinct([UNLABELLED[0]])?);
        for log in &logs {
            let spelled = log.spelled_in(&alphabet);
            spelled.iter().try_for_each(|it| sample.push_numbers(Some(Label(0)), it.symbols))?;
        }
        let automaton = match map {
            Map::Learned(options) => learned(&sample, options, context)?,
            Map::Given(automaton, names) => {
                let renamed = |it: Symbol| alphabet.number(names.name(it.0)).map(Symbol);
                builder(automaton, renamed, &BTreeMap::new()).count(&sample)?
            }
        };
        let (steps, strata, units) = Default::default();
        let mut pool = Self { logs, sample, automaton, steps, strata, units };
        pool.add_steps(matches!(map, Map::Learned(_)), open);
        pool.rank_waits();
        Ok(pool)
    }

    /// The log that has the trace of `step`, and that trace.
    pub(super) fn origin(&self, step: &Step) -> (&Sample, Trace<'_>) {
        let (log, before) = (&self.logs[step.side as usize], self.logs[0].len());
        (log, log.trace(step.trace as usize - step.side as usize * before))
    }

    /// The events of its trace before `step`.
    pub(super) fn past(&self, step: &Step) -> &[Symbol] {
        &self.sample.trace(step.trace as usize).symbols[..step.position as usize]
    }

    fn add_steps(&mut self, has_order: bool, open: bool) {
        let has_waits = self.logs.iter().all(|log| log.has_clock());
        let groups = parallel::map(&self.logs, |log| log.groups(Recurring::Apart));
        self.units = [groups[0].len(), groups[1].len()];
        let mut numbers = FxHashMap::default();
        for (side, (log, groups)) in (0..).zip(self.logs.iter().zip(groups)) {
            let (mut units, mut firsts) = (vec![(0, 0); log.len()], FxHashMap::default());
            for (unit, group) in (u32::from(side) * self.units[0] as u32..).zip(groups) {
                match group[..] {
                    // Without waits, the first of several equal traces can stand for them all.
                    [index] if !has_waits => {
                        let first = *firsts.entry(log.trace(index).symbols).or_insert(index);
                        units[first] = (unit, units[first].1 + 1);
                    }
                    _ => group.into_iter().for_each(|index| units[index] = (unit, 1)),
                }
            }
            for (index, (unit, copies)) in units.into_iter().enumerate().filter(|it| it.1.1 > 0) {
                let trace = (usize::from(side) * self.logs[0].len() + index) as u32;
                // The copies that a count makes have been timed only once.
                let own = log.trace(index);
                let is_timed = has_waits && (index == 0 || log.trace(index - 1) != own);
                let (mut state, mut last) = (Some(StateId::ROOT), EDGE);
                let symbols = self.sample.trace(trace as usize).symbols.iter().copied();
                for (at, next) in symbols.chain((!open).then_some(EDGE)).enumerate() {
                    let Some(from) = state else { break };
                    let key = (from, has_order.then_some(last));
                    let stratum = *numbers.entry(key).or_insert_with(|| {
                        self.strata.push(Stratum { state: from, last: key.1, steps: Vec::new() });
                        self.strata.len() as u32 - 1
                    });
                    let wait =
                        own.wait(at).filter(|_| is_timed).map_or(f32::NAN, |wait| wait as f32);
                    self.strata[stratum as usize].steps.push(self.steps.len() as u32);
                    let (position, rank) = (at as u32, f32::NAN);
                    self.steps.push(Step {
                        trace,
                        position,
                        unit,
                        copies,
                        stratum,
                        next,
                        wait,
                        rank,
                        side,
                    });
                    (state, last) = (self.automaton.next(from, next), next);
                }
            }
        }
    }

    fn rank_waits(&mut self) {
        for stratum in &self.strata {
            let timed = stratum.steps.iter().map(|&at| (self.steps[at as usize], at as usize));
            let timed = timed.map(|(step, at)| (step.next, step.wait, at));
            let mut timed = Vec::from_iter(timed.filter(|it| !it.1.is_nan()));
            timed.sort_unstable_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)));
            for of_event in timed.chunk_by(|a, b| a.0 == b.0) {
                let mut below = 0.0;
                for tied in of_event.chunk_by(|a, b| a.1 == b.1) {
                    let rank = (below + tied.len() as f64 / 2.0) / of_event.len() as f64 - 0.5;
                    tied.iter().for_each(|it| self.steps[it.2].rank = rank as f32);
                    below += tied.len() as f64;
                }
            }
        }
    }
}

/// An automaton with a path for every trace of `sample`. The learner sees the traces in an order that
/// does not depend on their side, so the places are the same under every permutation.
fn learned(sample: &Sample, options: &SearchOptions, context: &Context<'_>) -> Result<Automaton> {
    let mut order = Vec::from_iter(0..sample.len());
    order.sort_by_cached_key(|&index| hash_word(sample.trace(index).symbols));
    let (word, mut size) = (|index: &usize| sample.trace(*index).symbols, 0);
    let distinct = order.chunk_by(|a, b| word(a) == word(b)).take_while(|copies| {
        size += word(&copies[0]).len();
        size - word(&copies[0]).len() < LEARNED_SYMBOLS
    });
    order.truncate(distinct.map(<[usize]>::len).sum());
    let automaton = Merged(options.clone()).automaton(&sample.part(order)?, context)?;

    // The search may not have seen every step. Such a step goes where its event most often leads.
    let mut usual = FxHashMap::<Symbol, (u64, StateId)>::default();
    for edge in automaton.all_edges() {
        let best = usual.entry(edge.symbol).or_default();
        *best = (*best).max((edge.count, edge.target.state().unwrap_or_default()));
    }
    let mut added = BTreeMap::new();
    for trace in sample.iter() {
        trace.symbols.iter().fold(StateId::ROOT, |state, &symbol| {
            automaton.next(state, symbol).unwrap_or_else(|| {
                *added.entry((state, symbol)).or_insert(usual.get(&symbol).map_or(state, |it| it.1))
            })
        });
    }
    builder(&automaton, Some, &added).count(sample)
}

/// The transitions of `automaton` on the symbols that `renamed` keeps, and the `added` ones.
fn builder(
    automaton: &Automaton,
    renamed: impl Fn(Symbol) -> Option<Symbol>,
    added: &BTreeMap<(StateId, Symbol), StateId>,
) -> Builder {
    let mut builder = Builder::default();
    for state in automaton.state_ids() {
        builder.state(state.0 as i32);
        let own = automaton.edges(state).iter();
        let own = own.filter_map(|edge| renamed(edge.symbol).zip(edge.target.state()));
        let more = added.range((state, Symbol(0))..(state, EDGE)).map(|(key, &to)| (key.1, to));
        for (symbol, target) in own.chain(more) {
            builder.edge(symbol, target.0 as i32, 0);
        }
    }
    builder
}
