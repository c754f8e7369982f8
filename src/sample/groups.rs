//! Which traces of a sample are held out together.
//!
//! A held-out trace stands for a new one only if its relatives leave with it. Every split, fold and
//! held-out score takes its groups from [`Sample::groups`]. These traces share a group:
//!
//! - those with the same [`group`](super::Trace::group): the windows of a trace, the copies that a
//!   weight makes, and the traces with one value in `group-column`;
//! - the copies that a [repeated export](super::repeats) made;
//! - a trace and its prefixes, if the sample is [nested](super::nesting);
//! - [near copies and overlapping windows](super::overlaps).

use std::hash::{Hash, Hasher};

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Sample, Trace, nesting, overlaps};
use crate::{Label, Symbol};

/// One long run of windows is divided into this many stretches, which overlap only at their ends.
const STRETCHES: usize = 20;

/// A group that is inferred may always have this many different traces. Above that it may have a
/// [stretch](STRETCHES) of the sample, since folds need several groups each.
const SMALL_GROUP: usize = 32;

/// What becomes of traces that are equal because their source gave the same trace again.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Recurring {
    /// They share a group, so that a model is tested on traces that it has not seen.
    Together,
    /// Each is on its own. A model of how often traces occur has to expect the common ones again.
    Apart,
}

impl Recurring {
    /// The share of the traces that must have a relative for relatives to be held out together.
    fn least_related(self) -> f64 {
        match self {
            // Some traces are alike by chance, and so few can hardly raise an accuracy.
            Self::Together => 0.1,
            // A third of a real log's traces are near copies, and new traces will be so too. Only if
            // nearly all are different and yet have relatives were they made from each other.
            Self::Apart => 0.75,
        }
    }
}

impl Sample {
    /// The positions of the traces of each group, rising, and the groups by their first trace.
    pub(crate) fn groups(&self, recurring: Recurring) -> Vec<Vec<usize>> {
        let given = self.given_groups();
        let mut sets = Sets::new(self.len());
        for group in &given {
            group.iter().for_each(|&index| sets.join([group[0], index]));
        }
        let equal = self.equal_groups(&given, |_| None);
        let firsts = Vec::from_iter(equal.iter().map(|equal| given[equal[0]][0]));

        // Where the user has said what belongs together, nothing is inferred from likeness.
        let word = |index: usize| self.trace(index).symbols;
        let are_open =
            given.iter().all(|group| group.iter().all(|&index| word(index) == word(group[0])));
        let (times, draws) = match recurring {
            Recurring::Together => (usize::MAX, firsts.len()),
            Recurring::Apart => {
                let times = self.times_exported(&given);
                (times, given.len() / times)
            }
        };
        let least = recurring.least_related() * draws as f64;
        let pairs =
            if are_open && firsts.len() as f64 >= least { self.alike(&firsts) } else { Vec::new() };
        let are_related = FxHashSet::from_iter(pairs.as_flattened()).len() as f64 >= least;

        for copies in equal
            .iter()
            .flat_map(|equal| equal.chunks(if are_related { usize::MAX } else { times }))
        {
            copies.iter().for_each(|&copy| sets.join([given[copies[0]][0], given[copy][0]]));
        }
        if are_related {
            sets.join_up_to(SMALL_GROUP.max(firsts.len() / STRETCHES), pairs);
        }
        sets.into_groups()
    }

    /// The pairs of these different `traces` that are prefixes or near copies of each other.
    fn alike(&self, traces: &[usize]) -> Vec<[usize; 2]> {
        let words = Vec::from_iter(traces.iter().map(|&index| self.trace(index).symbols));
        let mut pairs = if self.is_nested() { nesting::runs(&words) } else { Vec::new() };
        pairs.extend(overlaps::pairs(&words, self.alphabet().len()));
        pairs.into_iter().map(|pair| pair.map(|place| traces[place])).collect()
    }

    /// The traces with each value of [`Trace::group`]. One without is a group of its own.
    pub(super) fn given_groups(&self) -> Vec<Vec<usize>> {
        let (mut groups, mut places) = (Vec::<Vec<usize>>::new(), FxHashMap::default());
        for (index, trace) in self.iter().enumerate() {
            let place = trace.group.map(|group| *places.entry(group).or_insert(groups.len()));
            match place.and_then(|place| groups.get_mut(place)) {
                Some(group) => group.push(index),
                None => groups.push(vec![index]),
            }
        }
        match &groups[..] {
            [lone] => lone.chunks(lone.len().div_ceil(STRETCHES)).map(Vec::from).collect(),
            _ => groups,
        }
    }

    /// The positions of those `groups` that have the same words, and the same result of `label`.
    pub(crate) fn equal_groups(
        &self,
        groups: &[Vec<usize>],
        label: fn(Trace<'_>) -> Option<Label>,
    ) -> Vec<Vec<usize>> {
        let (mut equal, mut places) = (Vec::<Vec<usize>>::new(), FxHashMap::default());
        for (number, group) in groups.iter().enumerate() {
            let place = *places.entry(Words { sample: self, group, label }).or_insert(equal.len());
            match equal.get_mut(place) {
                Some(earlier) => earlier.push(number),
                None => equal.push(vec![number]),
            }
        }
        equal
    }
}

/// The words of a group, as a key that does not copy them.
struct Words<'a> {
    sample: &'a Sample,
    group: &'a [usize],
    label: fn(Trace<'_>) -> Option<Label>,
}

impl Words<'_> {
    fn iter(&self) -> impl Iterator<Item = (&[Symbol], Option<Label>)> {
        let traces = self.group.iter().map(|&index| self.sample.trace(index));
        traces.map(|trace| (trace.symbols, (self.label)(trace)))
    }
}

impl PartialEq for Words<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.iter().eq(other.iter())
    }
}

impl Eq for Words<'_> {}

impl Hash for Words<'_> {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.iter().for_each(|word| word.hash(hasher));
    }
}

/// Disjoint sets of traces (union-find). The root of a set is its first trace.
struct Sets {
    parents: Vec<u32>,
}

impl Sets {
    fn new(traces: usize) -> Self {
        Self { parents: (0..traces as u32).collect() }
    }

    fn root(&mut self, mut index: usize) -> usize {
        while self.parents[index] as usize != index {
            self.parents[index] = self.parents[self.parents[index] as usize];
            index = self.parents[index] as usize;
        }
        index
    }

    fn join(&mut self, pair: [usize; 2]) {
        let [a, b] = pair.map(|index| self.root(index));
        self.parents[a.max(b)] = a.min(b) as u32;
    }

    /// Joins the sets of `pairs` in turn, but never more than `most` of those that there are now.
    fn join_up_to(&mut self, most: usize, pairs: Vec<[usize; 2]>) {
        let mut sizes = vec![1; self.parents.len()];
        for pair in pairs {
            let [a, b] = pair.map(|index| self.root(index));
            if a != b && sizes[a] + sizes[b] <= most {
                sizes[a.min(b)] = sizes[a] + sizes[b];
                self.join([a, b]);
            }
        }
    }

    fn into_groups(mut self) -> Vec<Vec<usize>> {
        let (mut groups, mut places) = (Vec::<Vec<usize>>::new(), vec![0; self.parents.len()]);
        for index in 0..places.len() {
            match self.root(index) {
                root if root < index => groups[places[root] as usize].push(index),
                _ => {
                    places[index] = groups.len() as u32;
                    groups.push(vec![index]);
                }
            }
        }
        groups
    }
}
