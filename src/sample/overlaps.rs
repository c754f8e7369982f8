//! Finds the words of a sample that were made from each other: near copies, long prefixes, and
//! windows that were cut before the sample was read.
//!
//! Two words *overlap* if they align over half of the shorter one, and chance does not explain that.
//! The score of an alignment is the surprise of its matching symbols under a Markov chain of the
//! whole sample, less a cost for each edit. As in BLAST (Altschul et al., 1990), only words that
//! share a *seed* are aligned. A seed is a run of symbols that is just surprising enough to be unique.

use crate::math::split_mix;
use crate::{Symbol, parallel};

/// A word is found by its first seed, its last, and this many with the lowest hashes (MinHash).
const HASHED_SEEDS: usize = 6;

/// An alignment must score this many nats more than the best of as many chance ones would.
const MARGIN: f32 = 4.0;

/// The nats that an edit costs. That is about what it takes to say where it is, and of which kind.
const EDIT: f32 = 4.0;

/// An alignment ends once its score has fallen this far below its best.
const DROP: f32 = 2.5 * EDIT;

/// After a mismatch, the edit is chosen by the next this many symbols.
const LOOK_AHEAD: usize = 4;

/// The longest stride between windows on neighbouring lines that is tried without a seed.
const LONGEST_STRIDE: usize = 64;

/// On neighbouring lines, one symbol in this many may be replaced, at this cost in nats.
const SYMBOLS_PER_EDIT: usize = 5;
const REPLACEMENT: f32 = 2.0;

/// The most pairs of symbols that are counted apart. In a larger alphabet some share a counter.
const MOST_PAIRS: usize = 1 << 20;

/// The positions of different `words` that overlap, over an alphabet of size `symbols`. Neighbours
/// come first, in order. Not every such pair is listed, but nearly always enough to connect them.
pub(super) fn pairs(words: &[&[Symbol]], symbols: usize) -> Vec<[usize; 2]> {
    let chain = Chain::new(words, symbols);
    let follows = |&[before, after]: &[usize; 2]| {
        let [before, after] = [words[before], words[after]];
        chain.slides(before, after) || chain.differs_little(before, after)
    };
    let mut pairs = Vec::from_iter((1..words.len()).map(|at| [at - 1, at]).filter(follows));

    let unique = libm::logf(words.iter().map(|word| word.len()).sum::<usize>().max(2) as f32);
    let mut seeds =
        parallel::map_range(words.len(), |at| chain.seeds(words[at], at, unique)).concat();
    seeds.sort_unstable();
    let mut candidates = Vec::from_iter(seeds.windows(2).filter_map(|pair| {
        let [a, b] = [pair[0], pair[1]];
        (a.hash == b.hash && a.word != b.word).then_some([b.word, a.word, b.start, a.start])
    }));
    candidates.sort_unstable();
    candidates.dedup_by_key(|&mut [b, a, ..]| [b, a]);
    let overlapping = parallel::map_range(candidates.len(), |at| {
        let [b, a, in_b, in_a] = candidates[at].map(|number| number as usize);
        let (score, matches) = chain.align([words[a], words[b]], [in_a, in_b]);
        (score > unique + MARGIN && 2 * matches >= words[a].len().min(words[b].len()))
            .then_some([a, b])
    });
    pairs.extend(overlapping.into_iter().flatten());
    pairs
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Seed {
    hash: u32,
    word: u32,
    start: u32,
}

/// The surprise of each symbol after each other, in nats.
struct Chain {
    /// The size of the alphabet, which also stands for the start of a word.
    symbols: usize,
    surprises: Vec<f32>,
}

impl Chain {
    /// It is smoothed with as many counts as there are symbols, so that it does not memorise the
    /// very copies that are to be found: `P(b | a) = (n(ab) + symbols P(b)) / (n(a) + symbols)`.
    fn new(words: &[&[Symbol]], symbols: usize) -> Self {
        let cells = ((symbols + 1) * symbols).clamp(1, MOST_PAIRS).next_power_of_two();
        let mut chain = Self { symbols, surprises: vec![0.0; cells] };
        let (mut pairs, mut singles) = (vec![(0u32, [0; 2]); cells], vec![0u32; symbols + 1]);
        for word in words {
            singles[symbols] += 1;
            for pair in (0..word.len()).map(|at| chain.pair(word, at)) {
                let cell = &mut pairs[chain.cell(pair)];
                *cell = (cell.0 + 1, pair.map(|symbol| symbol as u32));
                singles[pair[1]] += 1;
            }
        }
        let (weight, total) = (symbols as f32, singles[..symbols].iter().sum::<u32>() as f32);
        for (surprise, (count, pair)) in chain.surprises.iter_mut().zip(pairs) {
            if count > 0 {
                let [last, next] = pair.map(|symbol| singles[symbol as usize] as f32);
                let probability = (count as f32 + weight * next / total) / (last + weight);
                *surprise = -libm::logf(probability.min(1.0));
            }
        }
        chain
    }

    #[inline]
    fn pair(&self, word: &[Symbol], at: usize) -> [usize; 2] {
        [at.checked_sub(1).map_or(self.symbols, |last| word[last].index()), word[at].index()]
    }

    #[inline]
    fn cell(&self, [last, next]: [usize; 2]) -> usize {
        (last * self.symbols + next) & (self.surprises.len() - 1)
    }

    #[inline]
    fn surprise(&self, word: &[Symbol], at: usize) -> f32 {
        self.surprises[self.cell(self.pair(word, at))]
    }

    /// Whether `after` is the window that follows `before`. Neighbouring lines give few chances
    /// for that, so a far shorter overlap tells than among all pairs of words.
    fn slides(&self, before: &[Symbol], after: &[Symbol]) -> bool {
        let overlap = |stride: usize| Some(&before[stride..]).filter(|it| after.starts_with(it));
        let found = (1..=LONGEST_STRIDE.min(before.len() / 2)).find_map(overlap);
        found.is_some_and(|run| {
            (1..run.len()).map(|at| self.surprise(after, at)).sum::<f32>() > MARGIN
        })
    }

    /// Whether two words on neighbouring lines are equal but for a few replaced symbols.
    fn differs_little(&self, a: &[Symbol], b: &[Symbol]) -> bool {
        let differences =
            a.iter().zip(b).filter(|(a, b)| a != b).take(a.len() / SYMBOLS_PER_EDIT + 1);
        let score = |at: usize| if a[at] == b[at] { self.surprise(a, at) } else { -REPLACEMENT };
        a.len() == b.len()
            && differences.count() <= a.len() / SYMBOLS_PER_EDIT
            && (0..a.len()).map(score).sum::<f32>() > MARGIN
    }

    /// The seeds by which the `word` with this `number` is found. Each has the surprise `unique`.
    fn seeds(&self, word: &[Symbol], number: usize, unique: f32) -> Vec<Seed> {
        const BASE: u64 = 0x9E37_79B9_7F4A_7C15;
        // The polynomial hash of a run is a difference of those of two prefixes. `power` is `BASE`
        // to the length of the run, and the inverse takes a factor off it.
        const INVERSE: u64 = 0xF1DE_83E1_9937_733D;
        let digit = |at: usize| u64::from(word[at].0) + 1;
        let (mut all, mut start, mut surprise) = (Vec::new(), 0, 0.0);
        let (mut hash, mut power) = (0u64, 1u64);
        for end in 0..word.len() {
            (hash, power) =
                (hash.wrapping_mul(BASE).wrapping_add(digit(end)), power.wrapping_mul(BASE));
            // The surprise of a run's first symbol depends on one outside the run, and is left out.
            surprise += if end > start { self.surprise(word, end) } else { 0.0 };
            while start < end && surprise >= unique - 1.0 {
                let (word_hash, word_number) = (split_mix(hash, 0) as u32, number as u32);
                all.push(Seed { hash: word_hash, word: word_number, start: start as u32 });
                power = power.wrapping_mul(INVERSE);
                hash = hash.wrapping_sub(digit(start).wrapping_mul(power));
                start += 1;
                surprise -= self.surprise(word, start);
            }
        }
        if let [first, inner @ .., last] = &mut all[..]
            && inner.len() > HASHED_SEEDS
        {
            inner.select_nth_unstable(HASHED_SEEDS);
            return [&[*first, *last], &inner[..HASHED_SEEDS]].concat();
        }
        all
    }

    /// The score and the matching symbols of the alignment of two `words` through these `starts`.
    fn align(&self, words: [&[Symbol]; 2], starts: [usize; 2]) -> (f32, usize) {
        let [ahead, back] = [1, -1].map(|direction: isize| {
            let place = |side: usize, steps: usize| {
                starts[side].checked_add_signed(direction * steps as isize + direction.min(0))
            };
            let symbol = |side: usize, steps| words[side].get(place(side, steps)?);
            let agree = |[a, b]: [usize; 2]| Some(symbol(0, a)? == symbol(1, b)?);
            let (mut at, mut now, mut best) = ([0, 0], (0.0, 0), (0.0, 0));
            while let Some((is_match, place)) = agree(at).zip(place(0, at[0]))
                && now.0 > best.0 - DROP
            {
                if is_match {
                    (now, at) =
                        ((now.0 + self.surprise(words[0], place), now.1 + 1), at.map(|n| n + 1));
                    best = if now.0 >= best.0 { now } else { best };
                    continue;
                }
                let run = |from: &[usize; 2]| {
                    (0..LOOK_AHEAD).take_while(|k| agree(from.map(|n| n + k)) == Some(true)).count()
                };
                let edits = [[1, 0], [0, 1], [1, 1]].map(|[a, b]| [at[0] + a, at[1] + b]);
                (now.0, at) = (now.0 - EDIT, edits.into_iter().max_by_key(run).unwrap_or(edits[2]));
            }
            best
        });
        (ahead.0 + back.0, ahead.1 + back.1)
    }
}
