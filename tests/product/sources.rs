//! Generated logs that several tests learn from.

use mergeforest::Sample;
use rand::seq::{IndexedRandom, index};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

pub type Word = Vec<usize>;

/// Walks of 10 to 30 steps through a random machine.
pub struct Walks {
    /// For each state, its symbols with their targets.
    states: Vec<Vec<[usize; 2]>>,
    symbols: usize,
    /// The share of the symbols that are replaced at random.
    noise: f64,
    pub rng: ChaCha8Rng,
}

impl Walks {
    pub fn clean(seed: u64) -> Self {
        Self::new([30, 20, 4], 0.0, seed)
    }

    pub fn noisy(seed: u64) -> Self {
        Self::new([30, 20, 4], 0.03, seed)
    }

    /// A machine that is too large for the traces to show.
    pub fn sparse(seed: u64) -> Self {
        Self::new([300, 40, 6], 0.0, seed)
    }

    fn new([states, symbols, transitions]: [usize; 3], noise: f64, seed: u64) -> Self {
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        let state = |_| {
            let own = index::sample(&mut rng, symbols, transitions).into_iter();
            own.map(|symbol| [symbol, rng.random_range(0..states)]).collect()
        };
        Self { states: (0..states).map(state).collect(), symbols, noise, rng }
    }

    pub fn take(&mut self, count: usize) -> Vec<Word> {
        (0..count).map(|_| self.walk()).collect()
    }

    fn walk(&mut self) -> Word {
        let (length, mut state) = (self.rng.random_range(10..=30), 0);
        let step = |_| {
            let &[symbol, target] = self.states[state].choose(&mut self.rng).unwrap();
            state = target;
            let is_replaced = self.rng.random_bool(self.noise);
            if is_replaced { self.rng.random_range(0..self.symbols) } else { symbol }
        };
        (0..length).map(step).collect()
    }
}

/// A word of independent symbols.
pub fn random_word(symbols: usize, length: usize, rng: &mut ChaCha8Rng) -> Word {
    (0..length).map(|_| rng.random_range(0..symbols)).collect()
}

pub fn names(word: &[usize]) -> Vec<String> {
    word.iter().map(|symbol| format!("e{symbol}")).collect()
}

pub fn unlabelled(words: &[Word]) -> Sample {
    let mut sample = Sample::default();
    words.iter().for_each(|word| sample.push(None, names(word)).unwrap());
    sample
}

/// The file with a word on each line.
pub fn lines(words: &[Word]) -> String {
    words.iter().map(|word| names(word).join(" ") + "\n").collect()
}

/// The Abbadingo file of labelled words.
pub fn abbadingo(traces: &[(impl AsRef<str>, Word)]) -> String {
    let line = |(label, word): &(_, Word)| {
        format!("{} {} {}\n", AsRef::as_ref(label), word.len(), names(word).join(" "))
    };
    format!("{} 1\n{}", traces.len(), String::from_iter(traces.iter().map(line)))
}
