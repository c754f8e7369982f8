//! Random problems with a known target, in the styles of two competitions.
//!
//! STAMINA (Walkinshaw et al., 2013) has sparse machines like those of software; accepted traces
//! are walks through them, and rejected ones are edits of walks. Abbadingo (Lang, Pearlmutter and
//! Price, 1998) has complete random machines and uniformly drawn words. [`Runs`] samples traces
//! from a Mealy machine that you have.

mod machine;
mod runs;

use rand::Rng as _;
use rand::seq::SliceRandom;
use rustc_hash::FxHashSet;

use self::machine::Machine;
pub use self::runs::Runs;
pub(crate) use self::runs::noisy;
use crate::automaton::{Builder, StateTally};
use crate::model::{Ensemble, Members, Record};
use crate::sample::Names;
use crate::seed::{self, Rng};
use crate::settings::Strategy;
use crate::settings::value::choice;
use crate::{Error, Label, Model, Result, Sample, Settings, Symbol};

const MOST_STATES: usize = 2000;
const MOST_SYMBOLS: usize = 10_000;
const MOST_TRACES: usize = 2_000_000;

/// A small machine may have too few distinct traces. It is given up after `DRAWS_PER_TRACE` draws
/// for each wanted trace, and generation fails after `MACHINES` machines.
const DRAWS_PER_TRACE: usize = 200;
const MACHINES: usize = 20;

choice! {
    /// The competition whose problems are imitated.
    pub enum Style {
        /// Sparse machines, walks and edited walks.
        Stamina = "stamina",
        /// Complete machines and uniform words.
        Abbadingo = "abbadingo",
    }
}

/// What kind of problem to make.
#[derive(Clone, Debug, PartialEq)]
pub struct Recipe {
    /// The kind of machine and of traces.
    pub style: Style,
    /// About how many states the minimal target has.
    pub states: usize,
    /// The size of the alphabet.
    pub symbols: usize,
    /// The number of training traces.
    pub train: usize,
    /// The number of test traces.
    pub test: usize,
    /// The share of training labels that are flipped.
    pub noise: f64,
}

/// Distinct traces labelled `1` (accepted) and `0`, and the machine that labelled them.
#[derive(Clone, Debug)]
pub struct Problem {
    /// The traces to learn from.
    pub train: Sample,
    /// Other traces, always with true labels.
    pub test: Sample,
    /// The machine. Each of its states counts one end, which gives it its label.
    pub target: Model,
}

type Word = Vec<usize>;

impl Recipe {
    /// A STAMINA-style problem with a quarter as many test traces as training traces.
    pub fn stamina(states: usize, symbols: usize, train: usize) -> Self {
        Self { style: Style::Stamina, states, symbols, train, test: train.div_ceil(4), noise: 0.0 }
    }

    /// An Abbadingo-style problem over two symbols.
    pub fn abbadingo(states: usize, train: usize) -> Self {
        Self { style: Style::Abbadingo, ..Self::stamina(states, 2, train) }
    }

    /// Makes the problem that `seed` decides.
    pub fn generate(&self, seed: u64) -> Result<Problem> {
        if !(2..=MOST_STATES).contains(&self.states)
            || !(2..=MOST_SYMBOLS).contains(&self.symbols)
            || !(1..=MOST_TRACES).contains(&self.train.saturating_add(self.test))
            || !(0.0..=0.5).contains(&self.noise)
        {
            return Err(Error::Setting(format!(
                "a problem has 2 to {MOST_STATES} states, 2 to {MOST_SYMBOLS} symbols, 1 to \
                 {MOST_TRACES} traces and a noise from 0 to 0.5"
            )));
        }
        let rng = &mut seed::stream(seed, b"generate", [0, 0]);
        let too_few = "no such machine has that many different traces; ask for more states or \
                       fewer traces";
        let attempt = |_| {
            let machine = Machine::random(self.style, self.states, self.symbols, rng)?;
            self.words(&machine, rng).map(|words| (machine, words))
        };
        let found = (0..MACHINES).find_map(attempt);
        let (machine, mut words) = found.ok_or_else(|| Error::Setting(too_few.to_owned()))?;
        words.shuffle(rng);

        let mut samples = [Sample::named("train"), Sample::named("test")];
        for (position, word) in words.iter().enumerate() {
            let in_test = position >= self.train;
            let accepted = machine.accepts(word) != (rng.random_bool(self.noise) && !in_test);
            samples[usize::from(in_test)]
                .push(Some(if accepted { "1" } else { "0" }), word.iter().map(usize::to_string))?;
        }
        let [train, test] = samples;
        Ok(Problem { train, test, target: self.model(&machine)? })
    }

    /// Enough distinct words, unless the machine yields too few.
    fn words(&self, machine: &Machine, rng: &mut Rng) -> Option<Vec<Word>> {
        let wanted = self.train + self.test;
        // Abbadingo's longest word, 2 log2(states) + 3 on two symbols, unless that leaves too few.
        let choices = (16.0 * (self.states as f64).powi(2)).max(4.0 * wanted as f64);
        let longest =
            (libm::log(choices) / libm::log(self.symbols as f64) - 1.001).ceil().max(2.0) as usize;
        let mut seen = FxHashSet::default();
        let mut words = Vec::new();
        for _ in 0..DRAWS_PER_TRACE * wanted {
            let word = match self.style {
                Style::Abbadingo => Some(uniform_word(self.symbols, longest, rng)),
                Style::Stamina if words.len() % 2 == 0 => machine.walk(rng),
                Style::Stamina => machine
                    .walk(rng)
                    .map(|walk| edited(walk, self.symbols, rng))
                    .filter(|word| !machine.accepts(word)),
            };
            words.extend(word.filter(|word| seen.insert(word.clone())));
            if words.len() == wanted {
                return Some(words);
            }
        }
        None
    }

    fn model(&self, machine: &Machine) -> Result<Model> {
        let tally =
            |accepts: bool| Some(StateTally { label: Label(accepts.into()), ends: 1, passes: 0 });
        let builder =
            Builder::of_graph(&machine.graph, |&symbol| (Symbol::new(symbol), None), tally);
        let symbols: Vec<String> = (0..self.symbols).map(|symbol| symbol.to_string()).collect();
        let alphabet = Names::distinct(symbols.iter().map(String::as_str))?;
        let members = Members::equal(vec![builder.finish(self.symbols, 2)?]);
        let ensemble = Ensemble::new(members, alphabet, Names::distinct(["0", "1"])?, None)?;
        let model = Model::voting(ensemble, Names::default())?;
        Ok(model.with_record(Record::of(&Settings::for_strategy(Strategy::EvidenceDriven))?))
    }
}

/// A word drawn uniformly from all of up to `longest` symbols.
fn uniform_word(symbols: usize, longest: usize, rng: &mut Rng) -> Word {
    loop {
        // Each shorter length has `symbols` times fewer words.
        let shorter = std::iter::repeat_with(|| rng.random_range(0..symbols))
            .take_while(|&draw| draw == 0)
            .count();
        if let Some(length) = longest.checked_sub(shorter) {
            return (0..length).map(|_| rng.random_range(0..symbols)).collect();
        }
    }
}

/// `word` after a Poisson(3) number of substitutions, insertions and deletions.
fn edited(mut word: Word, symbols: usize, rng: &mut Rng) -> Word {
    let mut product: f64 = rng.random();
    while product > libm::exp(-3.0) {
        product *= rng.random::<f64>();
        let (place, symbol) = (rng.random_range(0..=word.len()), rng.random_range(0..symbols));
        match rng.random_range(0..3) {
            0 if place < word.len() => word[place] = symbol,
            1 if place < word.len() => drop(word.remove(place)),
            _ => word.insert(place, symbol),
        }
    }
    word
}
