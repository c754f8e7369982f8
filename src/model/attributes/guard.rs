//! Guards: conditions on values and times, with what follows where they hold.

use serde::{Deserialize, Serialize};

use super::END;
use super::features::{BLANK, Feature};
use super::tree::Test;
use crate::model::Ensemble;
use crate::model::words::{duration, named, percent};

/// The most categories that a condition names.
const LISTED: usize = 5;

/// The most that a broken guard surprises, in nats. Beyond that the number only tells how many traces the
/// guard was learned from, and the guards of held-out traces had fewer.
const MOST_SURPRISE: f64 = 5.0;

const WEEKDAYS: [&str; 7] =
    ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"];

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Condition {
    pub(crate) feature: usize,
    pub(crate) test: Test,
    /// Whether the test must hold, or must fail.
    pub(crate) holds: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Guard {
    /// The last event, or in a Mealy machine the input. It is 0 in a guard of the label.
    pub(crate) place: u32,
    pub(crate) conditions: Vec<Condition>,
    /// Each outcome with its share where the conditions hold, and its share whatever the attributes.
    pub(crate) shares: Vec<(u32, f32, f32)>,
}

/// A guard in words.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Statement {
    /// If it decides the next event: the last event, and that one.
    pub(crate) step: Option<[u32; 2]>,
    pub(crate) condition: String,
    pub(crate) text: String,
}

impl Guard {
    pub(super) fn holds(&self, row: &[f32]) -> bool {
        self.conditions.iter().all(|it| it.test.holds(row[it.feature]) == it.holds)
    }

    /// Its likeliest outcome, with the share of that.
    pub(crate) fn likeliest(&self) -> (u32, f64) {
        let best = self.shares.iter().max_by(|a, b| a.1.total_cmp(&b.1));
        best.map_or((END, 0.0), |&(outcome, share, _)| (outcome, share.into()))
    }

    /// By how many nats the attributes make `outcome` less likely.
    pub(super) fn surprise(&self, outcome: u32) -> f64 {
        let found = self.shares.iter().find(|it| it.0 == outcome);
        found.map_or(0.0, |&(_, share, usual)| {
            libm::log(f64::from(usual / share)).min(MOST_SURPRISE)
        })
    }

    /// Its conditions in words, without those that a later one implies.
    pub(crate) fn condition(&self, features: &[Feature], ensemble: &Ensemble) -> String {
        let is_implied = |at: usize, own: &Condition| {
            self.conditions[at + 1..].iter().any(|later| {
                let is_narrower = match later.test {
                    Test::Above(_) => later.holds == own.holds,
                    Test::Among(_) => later.holds,
                };
                later.feature == own.feature && is_narrower
            })
        };
        let needed = self.conditions.iter().enumerate().filter(|&(at, own)| !is_implied(at, own));
        Vec::from_iter(needed.map(|(_, it)| it.words(&features[it.feature], ensemble)))
            .join(" and ")
    }

    pub(super) fn is_sound(&self, features: usize, is_outcome: &dyn Fn(u32) -> bool) -> bool {
        let is_share = |share: f32| share > 0.0 && share <= 1.0;
        self.conditions.iter().all(|it| it.feature < features)
            && !self.shares.is_empty()
            && self.shares.iter().all(|it| is_outcome(it.0) && is_share(it.1) && is_share(it.2))
    }
}

impl Condition {
    fn words(&self, feature: &Feature, ensemble: &Ensemble) -> String {
        let subject = subject(feature, ensemble);
        let threshold = match &self.test {
            Test::Above(threshold) => *threshold,
            Test::Among(codes) => {
                let names =
                    codes.iter().take(LISTED).map(|&code| category(feature, code, ensemble));
                let more =
                    (codes.len() > LISTED).then(|| format!("{} others", codes.len() - LISTED));
                let names = Vec::from_iter(names.chain(more)).join(" or ");
                return format!("{subject} is {}{names}", if self.holds { "" } else { "not " });
            }
        };
        match (feature, self.holds) {
            (_, true) if threshold == f32::MIN => return format!("{subject} is given"),
            (_, false) if threshold == f32::MIN => return format!("{subject} is blank"),
            (Feature::Count(symbol), holds) if threshold < 1.0 => {
                let name = named(ensemble.alphabet.name(*symbol));
                return format!("{name} has {}come", if holds { "" } else { "not " });
            }
            _ => {}
        }
        // A threshold just below a round number stands for a test that includes that number.
        let (number, signs) = match threshold.next_up() {
            above if above.to_string().len() < threshold.to_string().len() => (above, ["<", "≥"]),
            _ => (threshold, ["≤", ">"]),
        };
        let is_duration = matches!(feature, Feature::Elapsed | Feature::Wait | Feature::Timeout);
        let number = if is_duration { duration(number.into(), 3) } else { number.to_string() };
        format!("{subject} {} {number}", signs[usize::from(self.holds)])
    }
}

fn subject(feature: &Feature, ensemble: &Ensemble) -> String {
    match feature {
        Feature::Number(name) | Feature::Category(name, _) => named(name),
        Feature::Elapsed => "the time since the start".into(),
        Feature::Wait => "the last wait".into(),
        Feature::Hour => "the hour of the day".into(),
        Feature::Weekday => "the day".into(),
        Feature::Timeout => "the wait".into(),
        Feature::Event(0) => "the last event".into(),
        Feature::Event(1) => "the event before".into(),
        Feature::Event(back) => format!("the event {back} before"),
        Feature::Count(symbol) => {
            format!("the number of {}", named(ensemble.alphabet.name(*symbol)))
        }
        Feature::Length => "the number of events".into(),
        Feature::State | Feature::Source => "the state".into(),
        Feature::Chance(label) => {
            format!("the automata's probability of {}", named(ensemble.labels.name(*label)))
        }
    }
}

fn category(feature: &Feature, code: i32, ensemble: &Ensemble) -> String {
    let name = usize::try_from(code).ok().and_then(|at| match feature {
        Feature::Category(_, names) => names.get(at).map(|name| named(name)),
        Feature::Weekday => WEEKDAYS.get(at).map(|&day| day.to_owned()),
        Feature::Event(_) => ensemble.alphabet.iter().nth(at).map(named),
        _ if at == 0 => Some("the start".to_owned()),
        _ => ensemble.representative().states().get(at).map(|state| state.id.to_string()),
    });
    let is_blank = code == BLANK as i32 && feature.column().is_some();
    name.unwrap_or_else(|| if is_blank { "blank" } else { "none" }.to_owned())
}

/// An outcome of a guard with these `names`, and its `share`.
pub(crate) fn outcome(names: &crate::sample::Names, (outcome, share): (u32, f64)) -> String {
    let name = if outcome == END { "the end".to_owned() } else { named(names.name(outcome)) };
    format!("{name} ({})", percent(share))
}
