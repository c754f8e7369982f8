//! A starting machine from all-blue EDSM (Lang, Pearlmutter and Price, 1998).
//!
//! A machine of hundreds of states shows only in all of a large sample, and only to a search that
//! compares every blue state with every red one. A rebuild does neither.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use libm::log;
use rustc_hash::FxHashMap;

use super::job::Job;
use crate::learn::merged::examples::Example;
use crate::learn::merged::machine::Machine;
use crate::learn::merged::objective::background::ln_labels;
use crate::learn::merged::tuning;
use crate::merge::evidence::{Evidence, Pair};
use crate::merge::greedy::greedy;
use crate::merge::merger::Merger;
use crate::merge::tree::PrefixTree;
use crate::settings::Merging;
use crate::{Context, Control, Label, Result, Sample, StateId, Symbol};

/// EDSM's machine, without counts, and the work done. There is none if it takes too much work, or
/// grows too large to beat the null.
pub(super) fn machine(job: &Job<'_>, examples: &[Example<'_>]) -> Result<(Option<Machine>, u64)> {
    let tree = PrefixTree::of(job.sample, by_majority(job.sample, examples).into_iter());
    let mut rules = Merging { largest_blue: false, extend: true, ..Merging::default() };
    rules.most_red_states.0 = Some(most_states(-ln_labels(job.sample, examples)));

    let allowed = (tuning::EDSM_WORK_PER_TRACE * examples.len() as f64).min(tuning::EDSM_BUDGET);
    let meter = Meter { work: &AtomicU64::new(0), budget: (allowed * job.effort) as u64 };
    let observer = |_| match job.context.go_on(0.0) {
        Ok(true) if meter.has_budget() => Control::Continue,
        Ok(_) => Control::Finish,
        Err(_) => Control::Cancel,
    };
    let mut merger = Merger::new(&tree, meter, &rules);
    greedy(&mut merger, job.seed, &Context::new(&observer))?;

    let engine = &merger.engine;
    let finished = engine.blues().is_empty();
    let row = |state| engine.edges().row(state).map(|(symbol, to)| (symbol, StateId(to)));
    Ok((finished.then(|| Machine::without_counts(engine.reds(), row)), meter.work.load(Relaxed)))
}

/// The traces of `sample` that agree with the majority of `examples` on their word, since EDSM
/// allows no contradiction. They keep their order, by which it breaks ties.
fn by_majority<'a>(sample: &'a Sample, examples: &[Example<'a>]) -> Vec<(&'a [Symbol], Label)> {
    let mut winners = FxHashMap::<_, &Example<'_>>::default();
    for example in examples {
        let winner = winners.entry(example.word).or_insert(example);
        if example.votes > winner.votes {
            *winner = example;
        }
    }
    let traces = sample.iter().filter_map(|trace| Some((trace.symbols, trace.label?)));
    traces
        .filter(|(word, label)| winners.get(word).is_some_and(|winner| winner.label == *label))
        .collect()
}

/// The number of states from which describing a machine takes more than `nats`. With two
/// transitions each, `n` states take about `n ln n` nats.
fn most_states(nats: f64) -> u32 {
    (1..u32::MAX).find(|&n| f64::from(n) * log(n.into()) > nats).unwrap_or(u32::MAX)
}

/// EDSM's score, which counts its work and refuses every merge once the budget is spent.
#[derive(Clone, Copy)]
struct Meter<'a> {
    /// It is atomic only so that an observer may read it; one thread does all the work.
    work: &'a AtomicU64,
    budget: u64,
}

impl Meter<'_> {
    #[inline(always)]
    fn has_budget(&self) -> bool {
        self.work.load(Relaxed) < self.budget
    }
}

impl Evidence for Meter<'_> {
    type Sum = u32;
    type Mark = ();

    #[inline(always)]
    fn weigh(&mut self, pair: Pair, sum: &mut u32) -> bool {
        self.work.store(self.work.load(Relaxed) + 1, Relaxed);
        *sum += pair.agreeing;
        self.has_budget()
    }

    fn total(&self, sum: u32) -> Option<f64> {
        Some(sum.into())
    }

    fn join(&mut self, _left: StateId, _right: StateId) {}

    fn mark(&self) {}

    fn rollback(&mut self, (): ()) {}
}

#[cfg(test)]
mod tests {
    use rand::Rng as _;

    use super::*;
    use crate::learn::SearchOptions;
    use crate::learn::merged::examples;
    use crate::seed;

    #[test]
    fn it_gives_up_within_its_budget_on_long_traces_and_wide_alphabets() {
        for (traces, length, symbols) in [(40, 3000, 3), (1000, 10, 2000)] {
            let (mut sample, mut rng) = (Sample::default(), seed::stream(1, b"testing ", [0, 0]));
            for trace in 0..traces {
                let word = (0..length).map(|_| rng.random_range(0..symbols).to_string());
                sample.push(Some(["0", "1"][trace % 2]), word).unwrap();
            }
            let (options, context) = (SearchOptions::default(), Context::default());
            let job = Job::new(&options, &sample, &context).unwrap();
            let (machine, work) = machine(&job, &examples::of(&sample)).unwrap();
            let budget = tuning::EDSM_WORK_PER_TRACE * traces as f64;
            assert!(machine.is_none() && work as f64 <= 1.01 * budget, "{symbols}: {work}");
        }
    }
}
