//! The shares of the members, the hidden states and the Markov chain in the probability of a step:
//!
//! ```text
//! automata = (1 - h) members + h hidden
//! P = (1 - c(order)) automata + c(order) chain
//! ```
//!
//! The chain's share depends on the length of its longest known context, since a long match tells more
//! than a short one (Jelinek and Mercer, 1980). The shares are those under which held-out steps are
//! likeliest.

use super::chain::MOST_ORDER;

/// A share is a multiple of `1 / PARTS`, and below 1.
const PARTS: u32 = 256;

/// How often the two kinds of share are fitted in turn.
const ROUNDS: usize = 3;

/// Hidden states are judged by one model that has seen half of the traces, but two predict that have seen all.
/// So their odds are multiplied by this. From 1.5 to 2.5 predict about equally well.
const FINAL_ODDS: f64 = 2.0;

/// What each kind says of a step of a training trace that it has not counted.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Step {
    pub(crate) members: f64,
    pub(crate) hidden: f32,
    pub(crate) chain: f32,
    /// The length of the chain's longest context.
    pub(crate) order: u8,
    /// See [`Corpus::weight`](super::Corpus::weight).
    pub(crate) weight: f32,
}

impl Step {
    /// A step of which only the `members` have said anything yet.
    pub(crate) fn new(members: f64, weight: f32) -> Self {
        Self { members, weight, ..Self::default() }
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Shares {
    pub(crate) hidden: f64,
    /// By the order.
    pub(crate) chain: [f64; MOST_ORDER + 1],
}

impl Shares {
    /// Those that suit `steps`. A kind that gives all of them the probability 0 gets no share.
    pub(crate) fn fit(steps: &[Step]) -> Self {
        let mut shares = Self::default();
        let mut by_order = Vec::from_iter(steps.iter().copied().filter(|step| step.chain > 0.0));
        by_order.sort_by_key(|step| step.order);
        let has_hidden = steps.iter().any(|step| step.hidden > 0.0);
        for _ in 0..if has_hidden && !by_order.is_empty() { ROUNDS } else { 1 } {
            if has_hidden {
                let (without, alone) =
                    (Self { hidden: 0.0, ..shares }, Self { hidden: 1.0, ..shares });
                shares.hidden = best_share(steps, |it| without.mix(it)[1], |it| alone.mix(it)[1]);
            }
            for steps in by_order.chunk_by(|a, b| a.order == b.order) {
                let share = best_share(steps, |step| shares.mix(step)[0], |step| step.chain.into());
                shares.chain[usize::from(steps[0].order)] = share;
            }
        }
        shares
    }

    /// The nats that hidden states would gain on a step, beside these shares of the other kinds.
    pub(crate) fn gain_of_hidden(&self, steps: &[Step]) -> f64 {
        let share = best_share(steps, |step| self.mix(step)[1], |step| step.hidden.into());
        self.loss(steps) - loss(steps, |step| between(self.mix(step)[1], step.hidden.into(), share))
    }

    /// The shares that suit the finished hidden Markov models: see [`FINAL_ODDS`].
    pub(super) fn with_final_odds(self) -> Self {
        let automata = between(1.0, FINAL_ODDS, self.hidden);
        let chain = self.chain.map(|share| share / between(automata, 1.0, share));
        Self { hidden: self.hidden * FINAL_ODDS / automata, chain }
    }

    pub(crate) fn has_chain(&self) -> bool {
        self.chain.iter().any(|&share| share > 0.0)
    }

    /// The probability of `step` by the automata, and by all kinds.
    #[inline]
    pub(crate) fn mix(&self, step: &Step) -> [f64; 2] {
        let automata = between(step.members, step.hidden.into(), self.hidden);
        [automata, between(automata, step.chain.into(), self.chain[usize::from(step.order)])]
    }

    /// The mean surprise of `steps`, in nats.
    pub(crate) fn loss(&self, steps: &[Step]) -> f64 {
        loss(steps, |step| self.mix(step)[1])
    }
}

/// The part of these `nats` that falls to one of `steps`.
pub(crate) fn per_step(nats: f64, steps: &[Step]) -> f64 {
    nats / steps.iter().map(|step| f64::from(step.weight)).sum::<f64>().max(1.0)
}

/// The mean surprise of `steps` that have this `probability`.
pub(crate) fn loss(steps: &[Step], probability: impl Fn(&Step) -> f64) -> f64 {
    let (sum, weight) = steps.iter().fold((0.0, 0.0), |(sum, weight), step| {
        let own = f64::from(step.weight);
        (sum - own * libm::log(probability(step)), weight + own)
    });
    sum / weight.max(1.0)
}

#[inline]
pub(super) fn between(first: f64, second: f64, share: f64) -> f64 {
    (1.0 - share) * first + share * second
}

/// The share of the `second` probability beside the `first` under which `steps` are likeliest.
fn best_share(steps: &[Step], first: impl Fn(&Step) -> f64, second: impl Fn(&Step) -> f64) -> f64 {
    let terms = steps.iter().map(|step| [first(step), second(step), step.weight.into()]);
    // These two made-up steps keep a share that rests on few real ones away from 0 and 1.
    let terms = Vec::from_iter(terms.chain([[1.0, 0.0, 1.0], [0.0, 1.0, 1.0]]));
    // The log likelihood is concave in the share, so its slope tells which way the best lies.
    let rises_to = |&part: &u32| {
        let share = (f64::from(part) - 0.5) / f64::from(PARTS);
        let slope = |&[a, b, weight]: &[f64; 3]| weight * (b - a) / between(a, b, share);
        terms.iter().map(slope).sum::<f64>() > 0.0
    };
    Vec::from_iter(1..PARTS).partition_point(rises_to) as f64 / f64::from(PARTS)
}
