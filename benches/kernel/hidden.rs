//! The forward and backward steps of EM, against those of the textbook (Rabiner, 1989).

use std::hint::black_box;
use std::time::Instant;

use mergeforest::learn::HiddenKernel;
use mergeforest::learn::em::{Em, Schedule, Traces};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

const TRACES: usize = 2000;
const LENGTH: usize = 30;
const OUTCOMES: usize = 20;

/// The source has this number of states. Each has three outcomes and three transitions.
const SOURCE_STATES: usize = 40;

pub fn run() {
    let words = words(&mut ChaCha8Rng::seed_from_u64(1));
    let traces = Traces::new(words.iter().map(Vec::as_slice), OUTCOMES);
    let schedule = Schedule { steps: 5 * traces.steps(), memories: [2500.0, 80_000.0] };
    println!("\nA step of EM for a hidden Markov model, over the first five passes");
    for states in [32, 128, 512] {
        let few = &words[..TRACES * 32 / states / 4];
        let plain = nanoseconds(few.len() * LENGTH, || _ = black_box(plain_pass(states, few)));
        println!("\n{states} states\n  {:14}{plain:9.0} ns", "plain loop");
        for kernel in HiddenKernel::available() {
            let start = Em::new(&traces, states, kernel, [1, 0]);
            let run = || start.clone().run(&traces, schedule, &|| Ok(true)).expect("it goes on");
            let time = nanoseconds(schedule.steps, run);
            println!("  {:14}{time:9.0} ns {:6.1} times as fast", kernel.name(), plain / time);
        }
    }
}

fn words(rng: &mut impl Rng) -> Vec<Vec<u32>> {
    let mut three = |below: usize| [(); 3].map(|()| rng.random_range(0..below));
    let source = [(); SOURCE_STATES].map(|()| (three(OUTCOMES), three(SOURCE_STATES)));
    let word = |_| {
        let steps = (0..LENGTH).scan(0, |state, _| {
            let (outcomes, targets) = source[*state];
            *state = targets[rng.random_range(0..3)];
            Some(outcomes[rng.random_range(0..3)] as u32)
        });
        steps.collect()
    };
    (0..TRACES).map(word).collect()
}

/// The expected counts of transitions and emissions. The time does not depend on the parameters.
fn plain_pass(states: usize, words: &[Vec<u32>]) -> [Vec<f32>; 2] {
    let moves = black_box(vec![1.0 / states as f32; states * states]);
    let emits = black_box(vec![1.0 / OUTCOMES as f32; OUTCOMES * states]);
    let (mut transitions, mut emissions) = (vec![0.0; moves.len()], vec![0.0; emits.len()]);
    for word in words {
        let (mut forward, mut scales) = (vec![vec![1.0 / states as f32; states]], Vec::new());
        for (step, &outcome) in word.iter().enumerate() {
            let into = |to: usize| -> f32 {
                let paths = forward[step].iter().zip(&moves[to * states..]);
                paths.map(|(from, chance)| from * chance).sum::<f32>()
                    * emits[outcome as usize * states + to]
            };
            let next = Vec::from_iter((0..states).map(into));
            scales.push(1.0 / next.iter().sum::<f32>());
            forward.push(next.iter().map(|share| share * scales[step]).collect());
        }
        let mut backward = vec![1.0; states];
        for (step, &outcome) in word.iter().enumerate().rev() {
            let row = outcome as usize * states;
            for state in 0..states {
                emissions[row + state] += forward[step + 1][state] * backward[state];
                backward[state] *= emits[row + state] * scales[step];
            }
            let out_of = |from: usize| -> f32 {
                let paths = moves[from * states..].iter().zip(&backward).map(|(a, b)| a * b);
                let counted = paths.zip(&mut transitions[from * states..]).map(|(path, count)| {
                    *count += forward[step][from] * path;
                    path
                });
                counted.sum()
            };
            backward = (0..states).map(out_of).collect();
        }
    }
    [transitions, emissions]
}

/// The time of one of the `steps` of `work`, in the fastest of three runs.
fn nanoseconds(steps: usize, work: impl Fn()) -> f64 {
    let run = |_| {
        let started = Instant::now();
        work();
        started.elapsed().as_secs_f64() * 1e9 / steps as f64
    };
    (0..3).map(run).fold(f64::INFINITY, f64::min)
}
