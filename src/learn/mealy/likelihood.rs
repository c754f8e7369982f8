//! What the steps cost under a table, in nats.

use libm::log;

use crate::math::ln_rising;

/// Many misses make each one cheap, but they often mean a poor machine. So strictness takes a miss
/// to cost at least this.
const LEAST_PRESSURE: f64 = 3.0;

/// A rate of wrong outputs up to this is believed of any system.
pub(super) const USUAL_NOISE: f64 = 0.02;

/// The negative log prior probability of a further output, where that cannot take the place of a state.
pub(super) const FURTHER_OUTPUT: f64 = 8.0;

/// In recorded traffic, the weight in steps of the overall shares of the inputs in each state.
const INPUT_SMOOTHING: f64 = 3.0;

/// The costs of misses. A miss is a *wrong* output, or has a *further* output that its entry gives at random.
#[derive(Clone, Copy)]
pub(super) struct Likelihood {
    /// The cost of a wrong output: the log odds against it, plus the log of the number of outputs
    /// that it can be.
    wrong: f64,
    /// The negative log prior probability of a further output.
    further: f64,
    /// Scales the cost of misses, to press for a machine without any.
    strictness: f64,
}

impl Likelihood {
    /// A wrong output costs `nats`, and no entry has further outputs.
    pub(super) fn fixed(nats: f64) -> Self {
        Self { wrong: nats, further: f64::INFINITY, strictness: 1.0 }
    }

    /// The costs if each output is replaced, at this `rate`, by any other of `outputs`.
    pub(super) fn of_rate(rate: f64, outputs: usize) -> Self {
        let others = outputs.max(2) as f64 - 1.0;
        let rate = rate.min(others / (others + 1.0));
        Self::fixed(log((1.0 - rate) / rate) + log(others))
    }

    /// The same, under the rate that is estimated from the `wrong` outputs among `steps`.
    pub(super) fn refitted(self, wrong: u64, steps: u64, outputs: usize) -> Self {
        Self { wrong: Self::of_rate(rate(wrong, steps), outputs).wrong, ..self }
    }

    /// The costs where a further output costs `nats`, given the uses and the misses of all `entries`.
    ///
    /// Many of those misses may have further outputs, so their rate counts only up to `USUAL_NOISE`, or
    /// else as far as the median step's entry has it.
    pub(super) fn with_further(nats: f64, mut entries: Vec<[u64; 2]>, outputs: usize) -> Self {
        entries.retain(|&[uses, _]| uses > 0);
        entries.sort_unstable_by(|a, b| (a[1] * b[0]).cmp(&(b[1] * a[0])));
        let [steps, misses] = [0, 1].map(|part| entries.iter().map(|it| it[part]).sum::<u64>());
        let mut below = 0;
        let median = entries.iter().find(|it| {
            below += it[0];
            2 * below >= steps
        });
        let typical = median.map_or(0.0, |&[uses, misses]| misses as f64 / uses as f64);
        Self {
            further: nats,
            ..Self::of_rate(rate(misses, steps).min(USUAL_NOISE).max(typical), outputs)
        }
    }

    /// The costs for one output. If it is known to come at random, it may always be a further output.
    #[inline]
    pub(super) fn of_output(self, is_random: bool) -> Self {
        Self { further: if is_random { FURTHER_OUTPUT } else { self.further }, ..self }
    }

    /// The same, with the cost of misses multiplied by `strictness`.
    pub(super) fn strict(self, strictness: f64) -> Self {
        Self { strictness, ..self }
    }

    /// The cost of one wrong output.
    #[inline]
    pub(super) fn of_wrong(&self) -> f64 {
        self.wrong + (self.strictness - 1.0) * self.wrong.max(LEAST_PRESSURE)
    }

    /// The cost of `count` misses with one output among the `uses` of an entry, and whether that is a
    /// further output. Its share then has a uniform prior, so its steps cost `ln((uses + 1) × C(uses, count))`.
    #[inline]
    pub(super) fn of_misses(&self, count: u32, uses: u32) -> (f64, bool) {
        let wrong = f64::from(count) * self.of_wrong();
        if wrong <= self.strictness * self.further {
            return (wrong, false);
        }
        let choice = ln_rising(f64::from(uses - count + 1), count + 1) - ln_rising(1.0, count);
        let further = self.strictness * (self.further + choice);
        (wrong.min(further), further < wrong)
    }
}

fn rate(wrong: u64, steps: u64) -> f64 {
    (wrong as f64 + 0.5) / (steps as f64 + 1.0)
}

/// In recorded traffic the inputs of a state are Dirichlet-multinomial. This is the part of their
/// cost that belongs to an input with the overall `share` that the state has seen `uses` times.
pub(super) fn of_input(share: f64, uses: u32) -> f64 {
    -ln_rising(INPUT_SMOOTHING * share, uses)
}

/// The part of that cost that depends only on the `visits` to the state.
pub(super) fn of_state(visits: u32) -> f64 {
    ln_rising(INPUT_SMOOTHING, visits)
}
