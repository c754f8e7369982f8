//! Noisy walks through a random machine, written in each of the forms that the commands read.

use std::fmt::Write;
use std::fs;
use std::path::Path;

use rand::seq::index;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::Result;

const STATES: usize = 30;
const TRANSITIONS: usize = 4;

/// The share of the symbols that are replaced by a random one.
const NOISE: f64 = 0.03;

/// Traces with outputs are fewer by this factor, and have fewer symbols by it, since each step has an answer.
const FEWER_WITH_OUTPUTS: usize = 4;

#[derive(Clone, Copy)]
pub struct Size {
    pub traces: usize,
    /// The mean length of a trace.
    pub length: usize,
    pub symbols: usize,
    /// The number of labels, and of outputs.
    pub labels: usize,
}

/// A symbol and the state after it.
type Step = (usize, usize);

impl Size {
    /// Writes every input to `folder`. The machine depends on the number of symbols alone.
    pub fn write(self, folder: &Path) -> Result<()> {
        let rng = &mut ChaCha8Rng::seed_from_u64(1);
        let mut row = |_| {
            let symbols = index::sample(rng, self.symbols, TRANSITIONS).into_iter();
            Vec::from_iter(symbols.map(|symbol| (symbol, rng.random_range(0..STATES))))
        };
        let mut machine = Vec::from_iter((0..STATES).map(&mut row));
        fs::create_dir_all(folder)?;
        for part in ["train", "test", "changed"] {
            if part == "changed" {
                let state = machine[0][0].1;
                machine[state][0].0 = (machine[state][0].0 + 1) % self.symbols;
            }
            let walks = Vec::from_iter((0..self.traces).map(|_| self.walk(&machine, rng)));
            for (name, text) in self.forms(&walks, rng)? {
                fs::write(folder.join(name.replace('*', part)), text)?;
            }
        }
        self.write_protocol(folder, rng)
    }

    fn walk(self, machine: &[Vec<Step>], rng: &mut impl Rng) -> Vec<Step> {
        let (length, mut state) = (rng.random_range(self.length / 2..=self.length * 3 / 2), 0);
        let step = |_| {
            let (symbol, target) = machine[state][rng.random_range(0..TRANSITIONS)];
            state = target;
            (if rng.random_bool(NOISE) { rng.random_range(0..self.symbols) } else { symbol }, state)
        };
        (0..length).map(step).collect()
    }

    /// A walk's label follows from its last state, and an event's wait and value from the state after it.
    fn forms(self, walks: &[Vec<Step>], rng: &mut impl Rng) -> Result<[(&'static str, String); 5]> {
        let mut plain = format!("{} {}\n", walks.len(), self.symbols);
        let mut labelled = plain.clone();
        let mut events = "id,symb\n".to_owned();
        let mut timed = "id,symb,time,amount\n".to_owned();
        let mut records = "label,actions,amount\n".to_owned();
        for (id, walk) in walks.iter().enumerate() {
            let word = Vec::from_iter(walk.iter().map(|step| step.0.to_string())).join(" ");
            let label = walk.last().map_or(0, |step| step.1 % self.labels);
            writeln!(plain, "1 {} {word}", walk.len())?;
            writeln!(labelled, "{label} {} {word}", walk.len())?;
            writeln!(records, "{label},{word},{:.2}", label as f64 + rng.random::<f64>())?;
            let mut time = 1_700_000_000 + id * self.length * STATES * 2;
            for &(symbol, state) in walk {
                time += rng.random_range(1..=state + 1);
                writeln!(events, "{id},s{symbol}")?;
                writeln!(timed, "{id},s{symbol},{time},{}", 10 * state + rng.random_range(0..20))?;
            }
        }
        Ok([
            ("plain.*.dat", plain),
            ("labelled.*.dat", labelled),
            ("events.*.csv", events),
            ("timed.*.csv", timed),
            ("records.*.csv", records),
        ])
    }

    /// A complete Mealy machine, a copy with one other output, and traces of the first.
    fn write_protocol(self, folder: &Path, rng: &mut impl Rng) -> Result<()> {
        let inputs = self.symbols / FEWER_WITH_OUTPUTS;
        let mut edge = |_| (rng.random_range(0..STATES), rng.random_range(0..self.labels));
        let edges = Vec::from_iter((0..STATES * inputs).map(&mut edge));
        for (name, changed) in [("machine.dot", None), ("changed.dot", Some(edges[0].0 * inputs))] {
            let mut dot = "digraph {\n__start0 -> q0;\n".to_owned();
            for (cell, &(target, output)) in edges.iter().enumerate() {
                let (state, input) = (cell / inputs, cell % inputs);
                let output = output + usize::from(changed == Some(cell));
                writeln!(dot, "q{state} -> q{target} [label=\"i{input}/o{output}\"];")?;
            }
            fs::write(folder.join(name), dot + "}\n")?;
        }
        for name in ["outputs.train.csv", "outputs.test.csv"] {
            let mut csv = "id,symb,output\n".to_owned();
            for id in 0..self.traces / FEWER_WITH_OUTPUTS {
                let mut state = 0;
                for _ in 0..rng.random_range(self.length / 2..=self.length * 3 / 2) {
                    let input = rng.random_range(0..inputs);
                    let (target, output) = edges[state * inputs + input];
                    writeln!(csv, "{id},i{input},o{output}")?;
                    state = target;
                }
            }
            fs::write(folder.join(name), csv)?;
        }
        Ok(())
    }
}
