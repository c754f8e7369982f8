//! One table over many traces.

use std::hint::black_box;
use std::time::Instant;

use mergeforest::learn::kernel::{CODES, Ends, Kernel, Packed, TraceBatch};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

const TRACES: usize = 1000;
const LABELS: usize = 2;

/// The symbols, states and classes of each case.
const CASES: [(u8, usize, usize); 4] = [(4, 4, 3), (16, 8, 4), (64, 12, 5), (64, 32, 8)];

pub fn run() {
    let rng = &mut ChaCha8Rng::seed_from_u64(1);
    println!("One table over {TRACES} traces of 20 to 29 symbols");
    for (symbols, states, classes) in CASES {
        let (batch, table) = (batch(symbols, rng), table(states, classes, rng));
        let dense = dense(&table);
        let mut counts = vec![0; states * LABELS];
        let plain = microseconds(|| plain_loop(black_box(&dense), &batch, &mut counts));
        println!("\n{symbols} symbols, {states} states, {classes} classes");
        println!("  {:14}{plain:7.2} µs", "plain loop");
        for kernel in Kernel::available() {
            let mut ends = Ends::default();
            let time = microseconds(|| kernel.run(black_box(&table), &batch, &mut ends));
            assert_eq!(ends.counts(), counts);
            println!("  {:14}{time:7.2} µs {:6.1} times as fast", kernel.name(), plain / time);
        }
    }
}

fn batch(symbols: u8, rng: &mut impl Rng) -> TraceBatch {
    let trace = |number| {
        let codes = (0..rng.random_range(20..30)).map(|_| rng.random_range(0..symbols));
        (codes.collect(), (number % LABELS) as u8)
    };
    TraceBatch::new((0..TRACES).map(trace).collect(), LABELS)
}

fn table(states: usize, classes: usize, rng: &mut impl Rng) -> Packed {
    let offsets = std::array::from_fn(|code| (code % classes * states) as u8);
    let next = std::array::from_fn(|_| rng.random_range(0..states as u8));
    Packed { offsets, next, classes, states, start: 0 }
}

/// For each state and code, the next state.
fn dense(table: &Packed) -> Vec<[u8; CODES]> {
    let row = |state| table.offsets.map(|offset| table.next[usize::from(offset) + state]);
    (0..table.states).map(row).collect()
}

/// One look-up for each symbol, trace by trace.
fn plain_loop(dense: &[[u8; CODES]], batch: &TraceBatch, counts: &mut [u32]) {
    counts.fill(0);
    for (codes, label) in batch.traces() {
        let step = |state: usize, &code| usize::from(dense[state][usize::from(code) % CODES]);
        counts[codes.iter().fold(0, step) * LABELS + usize::from(*label)] += 1;
    }
}

/// The time of one call, in the fastest of many short bursts: other processes only add time.
fn microseconds(mut work: impl FnMut()) -> f64 {
    const BURSTS: usize = 100;
    const CALLS: u32 = 50;
    let burst = |_| {
        let started = Instant::now();
        (0..CALLS).for_each(|_| work());
        started.elapsed().as_secs_f64() * 1e6 / f64::from(CALLS)
    };
    (0..BURSTS).map(burst).fold(f64::INFINITY, f64::min)
}
