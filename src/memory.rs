//! Refuses a job that cannot fit in memory, before it starts.
//!
//! The bytes below are from measured peaks. A job that merges states needs them for each node
//! of its prefix tree, and `forest` bounds that tree.

use sysinfo::{MemoryRefreshKind, ProcessesToUpdate, RefreshKind, System};

use crate::address_space::{self, cores};
use crate::sample::common_length;
use crate::settings::Strategy;
use crate::{Error, Result, Sample, Settings};

/// A smaller job is not worth asking the system about.
const NEGLIGIBLE: f64 = 200e6;

/// What a job needs for each symbol and each trace of its sample, the sample included.
const SYMBOL: f64 = 8.0;
const TRACE: f64 = 60.0;
/// `forest` also finds the repeats of a trace, and deals it into a fold.
const SEARCHED_TRACE: f64 = 120.0;

/// A node of a prefix tree, and of each engine on it: with labels alone, and with frequencies.
const NODE: f64 = 35.0;
const ENGINE_NODE: [f64; 2] = [60.0, 110.0];
/// The engine of a search also keeps the terms of each state.
const SEARCHING_NODE: f64 = 200.0;

/// The nodes that `forest` searches at a time, and the threads that can each have an engine on
/// them.
const SEARCHED_NODES: f64 = 600_000.0;
const SEARCHING_THREADS: usize = 10;

/// What a blend keeps for each label and each of its cases, and the most such pairs.
const SCORE: f64 = 100.0;
const MOST_SCORES: f64 = 12e6;

/// Fails if learning from `sample` needs more memory than this process can have.
pub(crate) fn check(sample: &Sample, settings: &Settings) -> Result<()> {
    // Shared prefixes take a sort to count, so that is done only where it matters.
    let needed = |nodes, threads| estimate(sample, settings, nodes, threads);
    if needed(sample.total_length(), SEARCHING_THREADS) < NEGLIGIBLE
        && address_space::limit().is_none()
    {
        return Ok(());
    }
    let threads = Some(address_space::threads(settings.run.threads))
        .filter(|&threads| threads > 0)
        .unwrap_or_else(cores);
    let addresses = address_space::left(threads);
    let limit = limit().min(addresses.unwrap_or(f64::INFINITY)).max(0.0);
    if needed(sample.total_length(), threads) < limit {
        return Ok(());
    }
    let nodes = prefixes(sample);
    if needed(nodes, threads) < limit {
        return Ok(());
    }
    let fix = match settings.heuristic() {
        _ if needed(nodes, 1) < limit => "set fewer threads",
        Some(_) => "use heuristic-name=forest, a part of the traces, or more memory",
        None => "use a part of the traces, or more memory",
    };
    Err(Error::Data(format!(
        "{} would need about {:.2} GB for {}, and this process has {:.2} GB for that; {fix}",
        settings.learner.strategy,
        needed(nodes, threads) / 1e9,
        sample.name(),
        limit / 1e9
    )))
}

/// The bytes for learning from `sample`, whose prefix tree has this number of `nodes`.
fn estimate(sample: &Sample, settings: &Settings, nodes: usize, threads: usize) -> f64 {
    let (strategy, nodes) = (settings.learner.strategy, nodes as f64);
    let (per_trace, nodes, engines) = match settings.heuristic() {
        Some(heuristic) => {
            let engine = ENGINE_NODE[usize::from(heuristic.is_probabilistic())];
            // The threads of an ensemble each copy the first engine.
            let copies = if strategy.greedy_heuristic().is_some() { 1 } else { 1 + threads };
            (TRACE, nodes, engine * copies as f64)
        }
        None if strategy == Strategy::Particle => (TRACE, 0.0, 0.0),
        None => {
            let is_cut = sample.labels().len() < 2 && !sample.has_outputs();
            let longest = sample.iter().map(|trace| trace.symbols.len()).max().filter(|_| !is_cut);
            let most = SEARCHED_NODES.max(longest.unwrap_or(0) as f64);
            (
                SEARCHED_TRACE,
                nodes.min(most),
                SEARCHING_NODE * threads.min(SEARCHING_THREADS) as f64,
            )
        }
    };
    let blends = matches!(strategy, Strategy::Forest | Strategy::Tables | Strategy::Weighted);
    let scores = if blends {
        (sample.len() as f64 * sample.labels().len() as f64).min(MOST_SCORES)
    } else {
        0.0
    };
    SYMBOL * sample.total_length() as f64
        + SCORE * scores
        + per_trace * sample.len() as f64
        + nodes * (NODE + engines)
}

/// The number of different prefixes in `sample`.
fn prefixes(sample: &Sample) -> usize {
    let mut words = Vec::from_iter(sample.iter().map(|trace| trace.symbols));
    words.sort_unstable();
    let shared: usize = words.windows(2).map(|pair| common_length(pair[0], pair[1])).sum();
    sample.total_length() - shared
}

/// The least of the machine's memory and a container's or a job's, in bytes.
fn limit() -> f64 {
    let memory = RefreshKind::nothing().with_memory(MemoryRefreshKind::everything());
    let mut system = System::new_with_specifics(memory).ok();
    let own = system.as_mut().zip(sysinfo::get_current_pid().ok()).and_then(|(system, pid)| {
        system.refresh_processes(ProcessesToUpdate::Some(&[pid]), false);
        system.process(pid)?.cgroup_limits()
    });
    let limits = [
        system.map(|system| system.total_memory() + system.total_swap()).filter(|&bytes| bytes > 0),
        own.map(|limits| limits.total_memory),
    ];
    limits.into_iter().flatten().min().map_or(f64::INFINITY, |bytes| bytes as f64)
}
