//! How likely it is that a state emits what it was seen to emit.
//!
//! A state has some of the symbols, and may or may not be one where walks end. Among these
//! outcomes it chooses by a Dirichlet distribution. Which outcomes it has and how likely each is
//! are both integrated out (Friedman and Singer, 1998). The result splits into a term for each
//! count and one for the totals, so a merge changes few terms.
//!
//! The prior also scores the nodes that are not yet merged. If it underrates them, any merge seems
//! a gain, and the search takes the largest folds for the best. So every prior is made to expect
//! that walks end as often as they do.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::sync::{Arc, Mutex, PoisonError};

use libm::{exp, lgamma, log};
use rustc_hash::FxHashMap;

use crate::learn::merged::machine::{Status, Visits};
use crate::learn::merged::tuning;
use crate::math::ln_rising;

/// What the states of a machine have in common.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct EmissionPrior {
    /// The Dirichlet weight of a symbol. The larger, the more evenly a state chooses.
    concentration: f64,
    /// The weight of the end, as a multiple of a symbol's.
    end_weight: f64,
    /// The chance that walks may end in a state.
    accepting: f64,
    mean_degree: f64,
    /// The probability of each small number of symbols, besides its share of the tail.
    degrees: [f64; tuning::FITTED_DEGREES],
    sums: Sums,
}

/// The results of [`Emissions::totals`] under one prior, each with its number of terms. All copies of the prior share
/// them, so that a new chain or fold need not work them out again.
#[derive(Clone, Debug, Default)]
struct Sums(Arc<Mutex<FxHashMap<Arguments, (f64, u64)>>>);

/// The size of the alphabet, the visits, the different symbols and the status.
type Arguments = [u32; 4];

impl Sums {
    fn get(&self, key: Arguments, anew: impl FnOnce() -> (f64, u64)) -> (f64, u64) {
        let all = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let known = all().get(&key).copied();
        known.unwrap_or_else(|| {
            let sum = anew();
            all().insert(key, sum);
            sum
        })
    }
}

/// They follow from the rest of a prior.
impl PartialEq for Sums {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

/// What a prior has to agree with.
#[derive(Clone, Copy)]
pub(crate) struct Constraints {
    pub(crate) symbols: usize,
    /// The share of visits that are ends.
    pub(crate) hazard: f64,
}

impl EmissionPrior {
    pub(crate) fn initial() -> Self {
        Self {
            concentration: tuning::INITIAL_CONCENTRATION,
            end_weight: tuning::INITIAL_END_WEIGHT,
            accepting: tuning::INITIAL_ACCEPTING,
            mean_degree: tuning::PRIOR_DEGREE,
            degrees: [0.0; _],
            sums: Sums::default(),
        }
    }

    /// A copy that is to be changed, and so shares no sums.
    fn fresh(&self) -> Self {
        Self { sums: Sums::default(), ..*self }
    }

    /// A prior for the busy `nodes` of a prefix tree, each of which shows some state. They cannot
    /// show how many states accept, since a trace ends at a node only once.
    pub(crate) fn of_nodes(nodes: &[Visits], concentration: f64, constraints: Constraints) -> Self {
        let mut prior = Self { concentration, ..Self::initial() };
        for _ in 0..tuning::DEGREE_STEPS {
            prior = prior.with_degrees(nodes, constraints);
            for _ in 0..tuning::END_WEIGHT_STEPS {
                let end_weight = prior.end_weight * constraints.hazard / prior.hazard(constraints);
                prior = Self {
                    end_weight: clamp(end_weight, tuning::END_WEIGHT_RANGE),
                    ..prior.fresh()
                };
            }
        }
        prior
    }

    /// A prior that suits `states` better, and the `evidence` under it: a step of EM on the
    /// degrees, and then coordinate ascent on the two weights.
    pub(crate) fn fitted(
        &self,
        states: &[Visits],
        constraints: Constraints,
        evidence: impl Fn(&Self) -> f64,
    ) -> (Self, f64) {
        let mut best = self.with_degrees(states, constraints).scaled(1.0, 1.0, constraints);
        let mut most = evidence(&best);
        let (symbol, end) = (tuning::CONCENTRATION_FACTOR, tuning::END_WEIGHT_FACTOR);
        for (symbol, end) in [(symbol, 1.0), (1.0 / symbol, 1.0), (1.0, end), (1.0, 1.0 / end)] {
            loop {
                let next = best.scaled(symbol, end, constraints);
                let value = evidence(&next);
                if value <= most {
                    break;
                }
                (best, most) = (next, value);
            }
        }
        (best, most)
    }

    /// This prior with its two weights multiplied, within bounds.
    pub(crate) fn scaled(
        &self,
        concentration: f64,
        end_weight: f64,
        constraints: Constraints,
    ) -> Self {
        let concentration = clamp(self.concentration * concentration, tuning::CONCENTRATION_RANGE);
        let end_weight = clamp(self.end_weight * end_weight, tuning::END_WEIGHT_RANGE);
        let prior = Self { concentration, end_weight, ..self.fresh() };
        let accepting = prior.accepting * constraints.hazard / prior.hazard(constraints);
        Self { accepting: clamp(accepting, tuning::ACCEPTING_RANGE), ..prior.fresh() }
    }

    /// This prior with numbers of symbols that suit `states` better: a step of EM.
    fn with_degrees(&self, states: &[Visits], constraints: Constraints) -> Self {
        let mut kinds = BTreeMap::new();
        for state in states {
            *kinds.entry((state.total, state.distinct, state.status())).or_insert(0.0) += 1.0;
        }
        let mut emissions = Emissions::new(self.clone(), constraints.symbols, 1);
        let (mut degrees, mut cases) = ([0.0; tuning::FITTED_DEGREES], Vec::new());
        let mut sum = tuning::PRIOR_DEGREE_STATES * tuning::PRIOR_DEGREE;
        for ((visits, distinct, status), count) in kinds {
            let all = emissions.totals(visits, distinct, status, |case| cases.push(case));
            for (degree, term) in cases.drain(..) {
                let share = count * exp(term - all);
                sum += share * f64::from(degree);
                degrees.get_mut(degree as usize).into_iter().for_each(|seen| *seen += share);
            }
        }
        let count = tuning::PRIOR_DEGREE_STATES + states.len() as f64;
        Self { mean_degree: sum / count, degrees: degrees.map(|seen| seen / count), ..self.fresh() }
    }

    /// The log probability that a state has `degree` symbols, in an alphabet of size `symbols`.
    fn ln_degree(&self, degree: u32, symbols: u32) -> f64 {
        let ratio = self.mean_degree / (1.0 + self.mean_degree);
        let within = 1.0 - libm::pow(ratio, f64::from(symbols) + 1.0);
        let share = (1.0 - self.degrees.iter().sum::<f64>()) / within;
        let tail = log(share * (1.0 - ratio)) + f64::from(degree) * log(ratio);
        self.degrees.get(degree as usize).map_or(tail, |own| log(own + exp(tail)))
    }

    /// The chance that a walk ends in a state of which nothing is known.
    fn hazard(&self, constraints: Constraints) -> f64 {
        let mut emissions = Emissions::new(self.clone(), constraints.symbols, 2);
        exp(emissions.ln_ends(1) + emissions.ln_totals(1, 0, Status::Accepting))
    }
}

/// An [`EmissionPrior`] with the tables that make it quick.
#[derive(Clone)]
pub(crate) struct Emissions {
    pub(crate) prior: EmissionPrior,
    symbols: u32,
    uses: Vec<f64>,
    ends: Vec<f64>,
    /// Recent results of `ln_totals`, by its arguments.
    cache: Vec<(u64, f64)>,
    repeats: Vec<f32>,
    degrees: Vec<Degree>,
    /// The effort of long sums, in pairs of states. Over a large alphabet it is most of the search.
    pub(crate) work: u64,
}

impl Emissions {
    /// `cache` is a power of two.
    pub(crate) fn new(prior: EmissionPrior, symbols: usize, cache: usize) -> Self {
        let table = |weight: f64| {
            let sums = (0..tuning::MEDIUM_CACHE.min(cache)).scan(0.0, |sum, count| {
                Some(std::mem::replace(sum, *sum + log(weight + count as f64)))
            });
            sums.collect()
        };
        Self {
            symbols: symbols as u32,
            uses: table(prior.concentration),
            ends: table(prior.concentration * prior.end_weight),
            repeats: (0..tuning::MEDIUM_CACHE.min(cache))
                .map(|count| log(prior.concentration + count as f64) as f32)
                .collect(),
            cache: vec![(u64::MAX, 0.0); cache],
            degrees: Vec::new(),
            work: 0,
            prior,
        }
    }

    /// The term of a symbol that was emitted `count` times.
    #[inline(always)]
    pub(crate) fn ln_uses(&self, count: u32) -> f64 {
        self.uses
            .get(count as usize)
            .copied()
            .unwrap_or_else(|| ln_rising(self.prior.concentration, count))
    }

    /// The term of `count` ends.
    #[inline(always)]
    pub(crate) fn ln_ends(&self, count: u32) -> f64 {
        let weight = self.prior.concentration * self.prior.end_weight;
        self.ends.get(count as usize).copied().unwrap_or_else(|| ln_rising(weight, count))
    }

    /// `ln T(N)` for a state with `N = visits` that has emitted `distinct` different symbols.
    #[inline(always)]
    pub(crate) fn ln_totals(&mut self, visits: u32, distinct: u32, status: Status) -> f64 {
        let (key, slot) = self.place(visits, distinct, status);
        if self.cache[slot].0 != key {
            self.cache[slot] = (key, self.totals_anew(visits, distinct, status));
        }
        self.cache[slot].1
    }

    /// With `w` the weight of the symbols that were seen, `ln T(N) + ln Γ(w + N)` changes slowly.
    /// So the sum is taken only for a few `N` in each octave, and that is interpolated between them.
    #[cold]
    fn totals_anew(&mut self, visits: u32, distinct: u32, status: Status) -> f64 {
        let step = 1 << visits.max(1).ilog2().saturating_sub(tuning::EXACT_BITS);
        let below = visits - visits % step;
        if below == visits {
            let key = [self.symbols, visits, distinct, status as u32];
            let (sum, terms) = self.prior.sums.clone().get(key, || {
                let mut terms = 0;
                (self.totals(visits, distinct, status, |_| terms += 1), terms)
            });
            // A shared sum counts as work too, or the model would depend on which thread came first.
            self.work += tuning::WORK_PER_TERM * terms;
            return sum;
        }
        let weight = self.prior.concentration * f64::from(distinct);
        let steep = |visits: u32| lgamma(weight + f64::from(visits));
        let [low, high] =
            [below, below + step].map(|n| self.ln_totals(n, distinct, status) + steep(n));
        low + (high - low) * f64::from(visits - below) / f64::from(step) - steep(visits)
    }

    /// The part of the log odds of a step that is due to the `count` of its symbol.
    #[inline(always)]
    pub(crate) fn ln_repeat(&self, count: u32) -> f32 {
        let anew = || log(self.prior.concentration + f64::from(count)) as f32;
        self.repeats.get(count as usize).copied().unwrap_or_else(anew)
    }

    /// The rest of the log odds that a state emits a symbol, against a state of which nothing is
    /// known: for one that it has emitted before, and for one that it has not.
    #[inline(never)]
    pub(crate) fn ln_steps(&mut self, visits: u32, distinct: u32, status: Status) -> [f32; 2] {
        let before = self.ln_totals(visits, distinct, status)
            + self.ln_totals(1, 1, Status::Open)
            + self.ln_uses(1);
        [distinct, (distinct + 1).min(self.symbols)]
            .map(|distinct| (self.ln_totals(visits + 1, distinct, status) - before) as f32)
    }

    /// The chance that the next walk leaves `state` by a symbol that none has, and the chance that
    /// it ends there although none has.
    pub(crate) fn unseen_chances(&mut self, state: Visits) -> [f64; 2] {
        let (Visits { total, distinct, .. }, status) = (state, state.status());
        let EmissionPrior { concentration, end_weight, .. } = self.prior;
        let (unseen, before) = (self.symbols - distinct, self.ln_totals(total, distinct, status));
        let mut chance = |ways: u32, weight: f64, distinct, status| {
            if ways == 0 {
                return 0.0;
            }
            let each = exp(self.ln_totals(total + 1, distinct, status) + log(weight) - before);
            (f64::from(ways) * each).min(1.0)
        };
        let may_end = u32::from(status == Status::Open);
        [
            chance(unseen, concentration, distinct + 1, status),
            chance(may_end, concentration * end_weight, distinct, Status::Accepting),
        ]
    }

    #[inline(always)]
    fn place(&self, visits: u32, distinct: u32, status: Status) -> (u64, usize) {
        let kind = distinct * 3 + status as u32;
        (
            u64::from(kind) << 32 | u64::from(visits),
            visits.wrapping_add(visits >> 6).wrapping_add(kind.wrapping_mul(617)) as usize
                & (self.cache.len() - 1),
        )
    }

    /// Sums over how many symbols the state may have that were not seen. `visit` is called with
    /// each number of symbols and its term.
    fn totals(
        &mut self,
        visits: u32,
        distinct: u32,
        status: Status,
        mut visit: impl FnMut((u32, f64)),
    ) -> f64 {
        let which = self.degree(distinct).ln_orders;
        // The sum is `scale` times the exponential of the largest term.
        let (mut largest, mut scale) = (f64::NEG_INFINITY, 0.0);
        for (case, ruled_out) in [Status::Rejecting, Status::Accepting].into_iter().enumerate() {
            // A dead end explains no visit. The rest is not scaled up for that, which makes each
            // state a little dearer; sparse samples gain by it.
            let mut degree = distinct.max(case as u32);
            while status != ruled_out && degree <= self.symbols {
                // Far from what was seen, one degree stands for its neighbours.
                let width = (1 + (degree - distinct) / tuning::DEGREE_RESOLUTION)
                    .min(self.symbols - degree + 1);
                let (weight, constant) = self.degree(degree).cases[case];
                let term = constant
                    - self.degree(degree - distinct).ln_factorial
                    - which
                    - lgamma(weight + f64::from(visits))
                    + if width > 1 { log(width.into()) } else { 0.0 };
                if term < largest - tuning::NEGLIGIBLE_TERM {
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

    fn degree(&mut self, degree: u32) -> &Degree {
        for next in self.degrees.len() as u32..=degree {
            let EmissionPrior { concentration, end_weight, accepting, .. } = self.prior;
            let ln_factorial = lgamma(f64::from(next) + 1.0);
            let common = self.prior.ln_degree(next, self.symbols) + ln_factorial;
            let cases = [(end_weight, accepting), (0.0, 1.0 - accepting)].map(|(end, chance)| {
                let weight = concentration * (f64::from(next) + end);
                (weight, common + log(chance) + lgamma(weight))
            });
            let ln_orders = ln_rising(f64::from(self.symbols - next + 1), next);
            self.degrees.push(Degree { ln_factorial, ln_orders, cases });
        }
        &self.degrees[degree as usize]
    }
}

/// What [`Emissions::totals`] needs of a number of symbols, as logarithms.
#[derive(Clone)]
struct Degree {
    ln_factorial: f64,
    /// The number of ways to draw `degree` symbols from the alphabet, in order.
    ln_orders: f64,
    /// For a state where walks may end and for one where they may not: the Dirichlet weight of
    /// all its outcomes, and the part of its term that the visits do not change.
    cases: [(f64, f64); 2],
}

fn clamp(value: f64, range: RangeInclusive<f64>) -> f64 {
    value.clamp(*range.start(), *range.end())
}
