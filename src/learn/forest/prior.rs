//! How likely it is that a state emits what it was seen to emit.
//!
//! A state has some of the symbols, and may or may not be one where walks end. Among these
//! outcomes it chooses by a Dirichlet distribution. Which outcomes it has and how likely each is
//! are both integrated out (Friedman and Singer, 1998). The result splits into a term for each
//! count and one for the totals, so a merge changes few terms.

use libm::{exp, lgamma, log};

use super::style::Style;

/// Counts below this have their terms in a table.
const TABULATED: usize = 1024;

/// Up to this many symbols, the sums are short, and part of the usual cost of a pair of states.
const FEW_SYMBOLS: u32 = 100;

/// What is known of whether walks end in a state.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Status {
    Open,
    Accepting,
    Rejecting,
}

/// A [`Style`] with the tables that make it quick.
#[derive(Clone)]
pub(super) struct Prior {
    pub(super) style: Style,
    symbols: u32,
    uses: Vec<f64>,
    ends: Vec<f64>,
    /// Recent results of `totals`, by their arguments.
    memo: Vec<(u64, f64)>,
    steps: Vec<(u64, [f32; 2])>,
    repeats: Vec<f32>,
    degrees: Vec<Degree>,
    /// The effort of long sums, in pairs of states. Over a large alphabet it is most of the search.
    pub(super) work: u64,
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
        Self {
            symbols: symbols as u32,
            uses: rising(style.evenness),
            ends: rising(style.evenness * style.ending),
            steps: vec![(u64::MAX, [0.0; 2]); memo],
            repeats: (0..TABULATED.min(memo))
                .map(|count| log(style.evenness + count as f64) as f32)
                .collect(),
            memo: vec![(u64::MAX, 0.0); memo],
            degrees: Vec::new(),
            work: 0,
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
            let mut terms = 0;
            self.memo[slot] = (key, self.totals(visits, distinct, status, |_| terms += 1));
            self.work += if self.symbols > FEW_SYMBOLS { 2 * terms } else { 0 };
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

    /// Sums over how many symbols the state may have that were not seen. `visit` is called with
    /// each number of symbols and its term.
    #[cold]
    pub(super) fn totals(
        &mut self,
        visits: u32,
        distinct: u32,
        status: Status,
        mut visit: impl FnMut((u32, f64)),
    ) -> f64 {
        let which = self.of_degree(distinct).of_orders;
        // The sum is `scale` times the exponential of the largest term.
        let (mut largest, mut scale) = (f64::NEG_INFINITY, 0.0);
        for (case, ruled_out) in [Status::Rejecting, Status::Accepting].into_iter().enumerate() {
            // A dead end explains no visit. The rest is not scaled up for that, which makes each
            // state a little dearer; sparse samples gain by it.
            let mut degree = distinct.max(case as u32);
            while status != ruled_out && degree <= self.symbols {
                // Far from what was seen, one degree stands for its neighbours.
                let width = (1 + (degree - distinct) / 4).min(self.symbols - degree + 1);
                let (weight, constant) = self.of_degree(degree).cases[case];
                let term = constant
                    - self.of_degree(degree - distinct).of_factorial
                    - which
                    - lgamma(weight + f64::from(visits))
                    + if width > 1 { log(width.into()) } else { 0.0 };
                if term < largest - 8.0 {
                    break;
                }
                visit((degree, term));
                (largest, scale) = if term > largest {
                    (term, scale * exp(largest - term) + 1.0)
                } else {
                    (largest, scale + exp(term - largest))
                };
                degree += width;
            }
        }
        largest + log(scale)
    }

    fn of_degree(&mut self, degree: u32) -> &Degree {
        for next in self.degrees.len() as u32..=degree {
            let Style { evenness, ending, accepting, .. } = self.style;
            let of_factorial = lgamma(f64::from(next) + 1.0);
            let common = self.style.of_degree(next, self.symbols) + of_factorial;
            let cases = [(ending, accepting), (0.0, 1.0 - accepting)].map(|(end, chance)| {
                let weight = evenness * (f64::from(next) + end);
                (weight, common + log(chance) + lgamma(weight))
            });
            let of_orders = rising(f64::from(self.symbols - next + 1), next);
            self.degrees.push(Degree { of_factorial, of_orders, cases });
        }
        &self.degrees[degree as usize]
    }
}

/// What [`Prior::totals`] needs of a number of symbols, as logarithms.
#[derive(Clone)]
struct Degree {
    of_factorial: f64,
    /// The ways to draw so many from the alphabet, in order.
    of_orders: f64,
    /// For a state where walks may end and for one where they may not: the Dirichlet weight of
    /// all its outcomes, and the part of its term that the visits do not change.
    cases: [(f64, f64); 2],
}

/// The logarithm of `start (start + 1) ...`, with `count` factors.
pub(super) fn rising(start: f64, count: u32) -> f64 {
    lgamma(start + f64::from(count)) - lgamma(start)
}

pub(super) fn log_add(a: f64, b: f64) -> f64 {
    a.max(b) + libm::log1p(exp(-(a - b).abs()))
}
