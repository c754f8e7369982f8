//! The training traces that a detector holds out, with each distinct [group](crate::Sample::groups) once.

use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::math::quantile;
use crate::{Sample, Symbol, seed};

/// About the most symbols in distinct groups. Of a larger sample, a part is held out, since more
/// scores would hardly move a p-value.
const MOST_SYMBOLS: usize = 1_000_000;

/// A group weighs at most as much as `HEAVIEST_STEPS`, or `HEAVIEST_TIMES` the steps of the median group if
/// that is more. One giant trace would otherwise make every choice for all the others.
const HEAVIEST_STEPS: usize = 1000;
const HEAVIEST_TIMES: f64 = 10.0;

/// Its *outcomes* are numbered as the symbols, then the end, then any unknown symbol.
pub(crate) struct Corpus {
    /// The symbols and the end of each word.
    pub(crate) outcomes: Vec<u32>,
    /// The number of the end.
    pub(crate) end: u32,
    /// Group by group.
    pub(crate) words: Vec<Word>,
    /// For each distinct group, how often it occurs. Logs repeat themselves, so there are often few.
    pub(crate) copies: Vec<u32>,
    /// For each distinct group, its steps; and the most that count.
    sizes: Vec<usize>,
    pub(crate) heaviest: usize,
    /// For each trace of the sample that is here, the position of its word.
    pub(super) places: Vec<Option<u32>>,
}

pub(crate) struct Word {
    /// The position in the sample of a trace that has it.
    pub(super) trace: usize,
    pub(crate) group: u32,
    /// The positions of its outcomes.
    pub(crate) steps: Range<usize>,
}

/// Words that are held out together.
pub(super) struct Group {
    /// Their positions in the corpus.
    pub(super) places: Vec<usize>,
    pub(super) copies: u32,
}

impl Corpus {
    pub(crate) fn new(sample: &Sample, groups: &[Vec<usize>]) -> Self {
        let word = |&index: &usize| sample.trace(index).symbols;
        let (equal, mut kinds) = (sample.equal_groups(groups, |_| None), vec![0; groups.len()]);
        for (kind, equal) in equal.iter().enumerate() {
            equal.iter().for_each(|&group| kinds[group] = kind);
        }
        let size: usize =
            equal.iter().flat_map(|equal| &groups[equal[0]]).map(|at| word(at).len()).sum();
        let (end, mut places) = (sample.alphabet().len() as u32, vec![None; sample.len()]);
        let (mut outcomes, mut words, mut copies) = (Vec::new(), Vec::new(), Vec::new());
        let (mut known, mut sizes) = (FxHashMap::default(), Vec::new());
        for (traces, kind) in seed::thinned(groups.iter().zip(kinds), size.div_ceil(MOST_SYMBOLS)) {
            let (group, first) = *known.entry(kind).or_insert_with(|| {
                let (group, first, before) =
                    (copies.len() as u32, words.len() as u32, outcomes.len());
                for trace in traces {
                    let (start, symbols) = (outcomes.len(), word(trace).iter().take(MOST_SYMBOLS));
                    let number = |symbol: &Symbol| if symbol.0 < end { symbol.0 } else { end + 1 };
                    outcomes.extend(symbols.map(number).chain([end]));
                    words.push(Word { trace: *trace, group, steps: start..outcomes.len() });
                }
                copies.push(0);
                sizes.push(outcomes.len() - before);
                (group, first)
            });
            copies[group as usize] += 1;
            traces.iter().zip(first..).for_each(|(&index, word)| places[index] = Some(word));
        }
        let median = quantile(sizes.iter().map(|&size| size as f64).collect(), 0.5);
        let heaviest = HEAVIEST_STEPS.max((HEAVIEST_TIMES * median.unwrap_or(0.0)) as usize);
        Self { outcomes, end, words, copies, sizes, heaviest, places }
    }

    /// Whether anything is left to learn from when a group is held out.
    pub(crate) fn can_hold_out(&self) -> bool {
        self.copies.iter().sum::<u32>() > 1
    }

    /// The number of possible outcomes.
    pub(crate) fn outcome_count(&self) -> usize {
        self.end as usize + 2
    }

    /// The weight of a step of `group`, with these `copies` of it.
    pub(super) fn weight(&self, group: u32, copies: u32) -> f32 {
        (self.heaviest as f32 / self.sizes[group as usize] as f32).min(1.0) * copies as f32
    }

    /// The weight of a step of `group`, with all its copies.
    pub(crate) fn whole_weight(&self, group: u32) -> f32 {
        self.weight(group, self.copies[group as usize])
    }

    /// The distinct groups that these `traces` of the sample start, with their copies among them.
    pub(super) fn groups_of(&self, traces: impl Iterator<Item = usize>) -> Vec<Group> {
        let mut times = vec![0; self.words.len()];
        traces.filter_map(|index| self.places[index]).for_each(|place| times[place as usize] += 1);
        let groups = self.words.chunk_by(|a, b| a.group == b.group).scan(0, |end, words| {
            *end += words.len();
            Some(*end - words.len()..*end)
        });
        let groups = groups.filter(|places| times[places.start] > 0);
        groups
            .map(|places| Group { copies: times[places.start], places: places.collect() })
            .collect()
    }

    /// The word at `place`, as the symbols that it has in `sample`.
    pub(super) fn symbols<'s>(&self, place: usize, sample: &'s Sample) -> &'s [Symbol] {
        let Word { trace, steps, .. } = &self.words[place];
        &sample.trace(*trace).symbols[..steps.len() - 1]
    }
}
