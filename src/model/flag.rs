//! Decides whether an anomaly score is flagged.
//!
//! A score becomes a p-value by its rank among held-out scores (Vovk et al., 2005). With `n`
//! held-out scores, of which `k` are at least as high as the score `s`,
//!
//! ```text
//! p = (k + 1) / (n + 1)
//! ```
//!
//! Ranks say nothing beyond the highest held-out score. There `p` is divided by
//! `1 + (s - highest) / spread`, which falls far more slowly than an exponential tail would.

/// Scores are stored in bins that each add at most this share to the rank, so a million take about
/// a thousand. A score counts as the highest of its bin, which can only raise a p-value.
const BIN: f64 = 0.01;

/// Scores that differ by less are equal but for rounding.
const ROUNDING: f64 = 1e-9;

/// The `spread` is the mean excess of this many highest scores over the next, and at least 1.
const TAIL: usize = 10;

/// With fewer scores there is no tail to speak of, and `p` stays at `1 / (n + 1)`.
const FEWEST_FOR_A_TAIL: u64 = 20;

#[derive(Clone, Debug)]
pub(crate) enum Flag {
    /// A score is flagged if its p-value is at most the rate of false alarms.
    Ranked(Ranks),
    /// There are no held-out scores, so a score is flagged if it is above this threshold.
    Above(f64),
}

impl Default for Flag {
    fn default() -> Self {
        Self::Ranked(Ranks::default())
    }
}

impl Flag {
    /// The p-value of `score`, and whether it is flagged at this `rate` of false alarms.
    pub(crate) fn judge(&self, score: f64, rate: f64) -> (Option<f64>, bool) {
        match self {
            Self::Ranked(ranks) => {
                let p_value = ranks.p_value(score);
                (Some(p_value), p_value <= rate)
            }
            Self::Above(threshold) => (None, score > *threshold),
        }
    }

    /// The score above which [`judge`](Self::judge) flags.
    pub(crate) fn threshold(&self, rate: f64) -> f64 {
        match self {
            Self::Ranked(ranks) => ranks.threshold(rate),
            Self::Above(threshold) => *threshold,
        }
    }

    pub(crate) fn ranks(&self) -> Option<&Ranks> {
        if let Self::Ranked(ranks) = self { Some(ranks) } else { None }
    }
}

/// The scores of normal cases, each from a model that had not counted it.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Ranks {
    /// Falling: the highest score of a bin, and the number of scores in it and above it.
    pub(crate) bins: Vec<(f64, u64)>,
    pub(crate) spread: f64,
}

impl Ranks {
    pub(crate) fn new(mut scores: Vec<f64>) -> Self {
        scores.sort_unstable_by(|a, b| b.total_cmp(a));
        let (mut bins, mut above, mut count) = (Vec::<(f64, u64)>::new(), 0, 0);
        for equal in scores.chunk_by(|a, b| a == b) {
            count += equal.len() as u64;
            match bins.last_mut() {
                Some(bin) if (count - above) as f64 <= BIN * above as f64 => bin.1 = count,
                last => {
                    above = last.map_or(0, |bin| bin.1);
                    bins.push((equal[0], count));
                }
            }
        }
        let excess =
            |next: &f64| scores[..TAIL].iter().map(|score| score - next).sum::<f64>() / TAIL as f64;
        Self { bins, spread: scores.get(TAIL).map_or(1.0, excess).max(1.0) }
    }

    /// The number of scores.
    pub(crate) fn count(&self) -> u64 {
        self.bins.last().map_or(0, |bin| bin.1)
    }

    pub(crate) fn p_value(&self, score: f64) -> f64 {
        let as_high = self.bins.partition_point(|bin| bin.0 + ROUNDING >= score);
        match (self.bins[..as_high].last(), self.highest()) {
            (Some(&(_, count)), _) => self.share(count),
            (None, Some(highest)) => self.share(0) / (1.0 + (score - highest) / self.spread),
            (None, None) => self.share(0),
        }
    }

    /// The p-value of a `score` that is one of these, by its rank among the others.
    pub(crate) fn p_value_among_others(&self, score: f64) -> f64 {
        let as_high = self.bins.partition_point(|bin| bin.0 + ROUNDING >= score);
        let count = self.bins[..as_high].last().map_or(1, |bin| bin.1);
        let next =
            self.bins.get(as_high).filter(|_| count == 1 && self.count() > FEWEST_FOR_A_TAIL);
        let beyond = next.map_or(0.0, |next| (score - next.0) / self.spread);
        count as f64 / self.count().max(1) as f64 / (1.0 + beyond)
    }

    /// The score above which the p-value is at most `rate`.
    pub(crate) fn threshold(&self, rate: f64) -> f64 {
        if self.share(0) > rate {
            let beyond = self.spread * (self.share(0) / rate - 1.0);
            return self.highest().map_or(f64::INFINITY, |highest| highest + beyond);
        }
        let usual = self.bins.iter().find(|bin| self.share(bin.1) > rate);
        usual.map_or(f64::NEG_INFINITY, |bin| bin.0 + ROUNDING)
    }

    /// The score at which the tail starts, if there is one.
    fn highest(&self) -> Option<f64> {
        self.bins.first().filter(|_| self.count() >= FEWEST_FOR_A_TAIL).map(|bin| bin.0)
    }

    fn share(&self, as_high: u64) -> f64 {
        (as_high as f64 + 1.0) / (self.count() as f64 + 1.0)
    }
}

#[cfg(test)]
mod tests {
    use rand::Rng as _;

    use super::*;

    #[test]
    fn a_p_value_is_the_share_of_scores_as_high_or_a_little_more() {
        let rng = &mut crate::seed::stream(1, b"test    ", [0, 0]);
        for count in [0, 1, 19, 99, 100, 20_000] {
            let mut draw = || (rng.random::<f64>().powi(3) * 5000.0).round() / 100.0;
            let scores: Vec<f64> = (0..count).map(|_| draw()).collect();
            let ranks = Ranks::new(scores.clone());
            assert!(ranks.bins.is_sorted_by(|a, b| a.0 > b.0) && ranks.bins.len() < 800);
            for score in (0..300).map(|_| draw() * 1.2) {
                let as_high = scores.iter().filter(|&&other| other >= score - 1e-9).count();
                let (found, exact) =
                    (ranks.p_value(score), (as_high + 1) as f64 / (count + 1) as f64);
                match as_high == 0 && count >= 20 {
                    true => assert!(0.0 < found && found < exact),
                    false => assert!(exact <= found && found <= exact * 1.01, "{found} {exact}"),
                }
                for rate in [0.001, 0.01, 0.05, 0.5] {
                    assert_eq!(found <= rate, score > ranks.threshold(rate), "{count} {rate}");
                }
            }
        }
    }
}
