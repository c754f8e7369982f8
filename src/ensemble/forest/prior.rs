//! How likely it is that a state emits what it was seen to emit.
//!
//! A state has some of the symbols, and may or may not be one where walks end. Among these
//! outcomes it chooses by a Dirichlet distribution. Which outcomes it has and how likely each is
//! are both integrated out (Friedman and Singer, 1998). The result splits into a term for each
//! count and one for the totals, so a merge changes few terms.

use libm::{exp, lgamma, log};

/// Counts below this have their terms in a table.
const TABULATED: usize = 1024;

/// Numbers of symbols below this have a probability of their own; a geometric tail has the rest.
const COUNTED_DEGREES: usize = 16;

/// What the states of a machine have in common. It is fitted to the data.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Style {
    /// The Dirichlet weight of a symbol. The larger, the more evenly a state chooses.
    pub(super) evenness: f64,
    /// The weight of the end, as a multiple of a symbol's.
    pub(super) ending: f64,
    /// The share of states where walks end.
    accepting: f64,
    mean_degree: f64,
    /// The probability of each small number of symbols, besides its share of the tail.
    degrees: [f64; COUNTED_DEGREES],
}

/// What is known of whether walks end in a state.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Status {
    Open,
    Accepting,
    Rejecting,
}

impl Style {
    pub(super) const VAGUE: Self =
        Self { evenness: 2.0, ending: 0.5, accepting: 0.5, mean_degree: 2.0, degrees: [0.0; _] };

    /// This style with its two weights multiplied, within bounds.
    pub(super) fn scaled(&self, evenness: f64, ending: f64) -> Self {
        let evenness = (self.evenness * evenness).clamp(1.0 / 64.0, 64.0);
        Self { evenness, ending: (self.ending * ending).clamp(1e-3, 1e3), ..*self }
    }

    /// Fits the shares to states given as (symbols seen, whether a walk ends there).
    pub(super) fn with_shares(&self, states: impl Iterator<Item = (u32, bool)>) -> Self {
        // The prior counts as this many states.
        const PRIOR: f64 = 8.0;
        let (mut count, mut accepting, mut symbols) = (PRIOR, PRIOR / 2.0, PRIOR * 2.0);
        let mut degrees = [0.0; COUNTED_DEGREES];
        for (degree, accepts) in states {
            count += 1.0;
            accepting += f64::from(u8::from(accepts));
            symbols += f64::from(degree);
            degrees.get_mut(degree as usize).into_iter().for_each(|seen| *seen += 1.0);
        }
        Self {
            accepting: accepting / count,
            mean_degree: symbols / count,
            degrees: degrees.map(|seen| seen / count),
            ..*self
        }
    }
}

/// A [`Style`] with the tables that make it quick.
#[derive(Clone)]
pub(super) struct Prior {
    pub(super) style: Style,
    symbols: u32,
    /// The tail's share, divided by its mass within the alphabet.
    tail: f64,
    uses: Vec<f64>,
    ends: Vec<f64>,
    /// Recent results of `totals`, by their arguments.
    memo: Vec<(u64, f64)>,
    steps: Vec<(u64, [f32; 2])>,
    repeats: Vec<f32>,
}

impl Prior {
    /// `memo` is a power of two.
    pub(super) fn new(style: Style, symbols: usize, memo: usize) -> Self {
        let rising = |weight: f64| {
            let sums = (0..TABULATED.min(memo)).scan(0.0, |sum, count| {
                Some(std::mem::replace(sum, *sum + log(weight + count as f64)))
            });
            sums.collect()
        };
        let beyond = libm::pow(style.mean_degree / (1.0 + style.mean_degree), symbols as f64 + 1.0);
        Self {
            symbols: symbols as u32,
            tail: (1.0 - style.degrees.iter().sum::<f64>()) / (1.0 - beyond),
            uses: rising(style.evenness),
            ends: rising(style.evenness * style.ending),
            steps: vec![(u64::MAX, [0.0; 2]); memo],
            repeats: (0..TABULATED.min(memo))
                .map(|count| log(style.evenness + count as f64) as f32)
                .collect(),
            memo: vec![(u64::MAX, 0.0); memo],
            style,
        }
    }

    /// The term of a symbol that was emitted `count` times.
    #[inline(always)]
    pub(super) fn of_uses(&self, count: u32) -> f64 {
        self.uses.get(count as usize).copied().unwrap_or_else(|| rising(self.style.evenness, count))
    }

    /// The term of `count` ends.
    #[inline(always)]
    pub(super) fn of_ends(&self, count: u32) -> f64 {
        let weight = self.style.evenness * self.style.ending;
        self.ends.get(count as usize).copied().unwrap_or_else(|| rising(weight, count))
    }

    /// The term of a state with so many visits and different symbols.
    #[inline(always)]
    pub(super) fn of_totals(&mut self, visits: u32, distinct: u32, status: Status) -> f64 {
        let (key, slot) = self.place(visits, distinct, status);
        if self.memo[slot].0 != key {
            self.memo[slot] = (key, self.totals(visits, distinct, status));
        }
        self.memo[slot].1
    }

    /// The log odds that a state emits a symbol that it has emitted `count` times, against a
    /// state of which nothing is known.
    #[inline(always)]
    pub(super) fn of_step(
        &mut self,
        visits: u32,
        distinct: u32,
        status: Status,
        count: u32,
    ) -> f64 {
        let (key, slot) = self.place(visits, distinct, status);
        if self.steps[slot].0 != key {
            self.steps[slot] = (key, self.steps_anew(visits, distinct, status));
        }
        let repeat = self
            .repeats
            .get(count as usize)
            .copied()
            .unwrap_or_else(|| log(self.style.evenness + f64::from(count)) as f32);
        (self.steps[slot].1[usize::from(count == 0)] + repeat).into()
    }

    /// The part of `of_step` that the totals decide, for a symbol that was seen and one that was not.
    #[cold]
    fn steps_anew(&mut self, visits: u32, distinct: u32, status: Status) -> [f32; 2] {
        let before = self.of_totals(visits, distinct, status)
            + self.of_totals(1, 1, Status::Open)
            + self.of_uses(1);
        [distinct, (distinct + 1).min(self.symbols)]
            .map(|distinct| (self.of_totals(visits + 1, distinct, status) - before) as f32)
    }

    #[inline(always)]
    fn place(&self, visits: u32, distinct: u32, status: Status) -> (u64, usize) {
        let kind = distinct * 3 + status as u32;
        (
            u64::from(kind) << 32 | u64::from(visits),
            visits.wrapping_add(kind.wrapping_mul(617)) as usize & (self.memo.len() - 1),
        )
    }

    /// Sums over how many symbols the state may have that were not seen.
    #[cold]
    fn totals(&self, visits: u32, distinct: u32, status: Status) -> f64 {
        let Style { evenness, ending, accepting, .. } = self.style;
        let cases =
            [(Status::Rejecting, ending, accepting), (Status::Accepting, 0.0, 1.0 - accepting)];
        let mut sum = f64::NEG_INFINITY;
        for (_, end, chance) in cases.into_iter().filter(|case| case.0 != status) {
            let mut degree = distinct.max(u32::from(end == 0.0));
            while degree <= self.symbols {
                // Far from what was seen, one degree stands for its neighbours.
                let width = (1 + (degree - distinct) / 4).min(self.symbols - degree + 1);
                let has_those_seen = falling(degree, distinct) - falling(self.symbols, distinct);
                let term = log(chance * f64::from(width)) + self.of_degree(degree) + has_those_seen
                    - rising(evenness * (f64::from(degree) + end), visits);
                if term < sum - 8.0 {
                    break;
                }
                sum = log_add(sum, term);
                degree += width;
            }
        }
        sum
    }

    fn of_degree(&self, degree: u32) -> f64 {
        let Style { mean_degree: mean, degrees, .. } = &self.style;
        let tail = log(self.tail / (1.0 + mean)) + f64::from(degree) * log(mean / (1.0 + mean));
        degrees.get(degree as usize).map_or(tail, |own| log(own + exp(tail)))
    }
}

/// The logarithm of `start (start + 1) ...`, with `count` factors.
pub(super) fn rising(start: f64, count: u32) -> f64 {
    lgamma(start + f64::from(count)) - lgamma(start)
}

/// The logarithm of `start (start - 1) ...`, with `count` factors.
fn falling(start: u32, count: u32) -> f64 {
    rising(f64::from(start - count + 1), count)
}

pub(super) fn log_add(a: f64, b: f64) -> f64 {
    a.max(b) + libm::log1p(exp(-(a - b).abs()))
}
