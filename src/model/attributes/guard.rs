//! Guards: conditions on values and times, with what follows where they hold.

use serde::{Deserialize, Serialize};

use super::END;
use super::features::{BLANK, Feature};
use super::tree::Test;
use crate::model::Ensemble;
use crate::model::words::{duration, named, percent};

/// The most categories that a condition names. Of more, it names one fewer and counts the others.
const LISTED: usize = 4;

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

    /// Its conditions in words. Two on one feature become one where they can.
    pub(crate) fn condition(&self, features: &[Feature], ensemble: &Ensemble) -> String {
        let mut needed = Vec::<Condition>::new();
        for mut later in self.conditions.iter().cloned() {
            needed.retain(|earlier| !later.absorbs(earlier));
            needed.push(later);
        }
        Vec::from_iter(needed.iter().map(|it| it.words(&features[it.feature], ensemble)))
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
    /// Takes in an `earlier` condition of its guard, if one condition can say both.
    fn absorbs(&mut self, earlier: &Self) -> bool {
        match (&mut self.test, &earlier.test) {
            _ if self.feature != earlier.feature => false,
            (Test::Among(own), Test::Among(before)) => {
                match (self.holds, earlier.holds) {
                    (true, _) => {}
                    (false, false) => own.extend(before),
                    (false, true) => {
                        *own = before.iter().copied().filter(|it| !own.contains(it)).collect();
                        self.holds = true;
                    }
                }
                own.sort_unstable();
                true
            }
            // A later threshold on the same side is the narrower.
            _ => self.holds == earlier.holds,
        }
    }

    fn words(&self, feature: &Feature, ensemble: &Ensemble) -> String {
        let subject = subject(feature, ensemble);
        let threshold = match &self.test {
            Test::Above(threshold) => *threshold,
            Test::Among(codes) => {
                let names = codes.iter().map(|&code| category(feature, code, ensemble));
                return format!("{subject} is {}", among(names.collect(), self.holds));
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

/// Such as `a or b`, `neither a nor b`, or `one of (a, b, c and 6 more)`.
fn among(names: Vec<String>, holds: bool) -> String {
    let [one, not] = if holds { ["one", ""] } else { ["none", "not "] };
    match &names[..] {
        [name] => format!("{not}{name}"),
        [first, last] if holds => format!("{first} or {last}"),
        [first, last] => format!("neither {first} nor {last}"),
        _ if names.len() <= LISTED => format!("{one} of ({})", names.join(", ")),
        _ => {
            let (shown, others) = names.split_at(LISTED - 1);
            format!("{one} of ({} and {} more)", shown.join(", "), others.len())
        }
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tests_of_one_column_of_categories_are_told_as_one() {
        let mut sample = crate::Sample::default();
        sample.push(Some("0"), ["x"]).unwrap();
        let mut builder = crate::automaton::Builder::default();
        builder.state(0).edge(crate::Symbol(0), 0, 0);
        let members = crate::model::Members::equal(vec![builder.count(&sample).unwrap()]);
        let ensemble = Ensemble::over(&sample, members, None).unwrap();
        let features =
            [Feature::Category("k".into(), "abcdef".chars().map(String::from).collect())];
        let words = |tests: &[(&[i32], bool)]| {
            let condition = |&(codes, holds): &(&[i32], bool)| Condition {
                feature: 0,
                test: Test::Among(codes.into()),
                holds,
            };
            let guard = Guard {
                place: 0,
                conditions: tests.iter().map(condition).collect(),
                shares: Vec::new(),
            };
            guard.condition(&features, &ensemble).replace('`', "")
        };
        assert_eq!(words(&[(&[1], false), (&[0], false)]), "k is neither a nor b");
        assert_eq!(words(&[(&[0, 1, 2], true), (&[1], false)]), "k is a or c");
        assert_eq!(words(&[(&[5], false), (&[0, 1, 2], true)]), "k is one of (a, b, c)");
        assert_eq!(
            words(&[(&[0, 1, 2], false), (&[4, 5], false)]),
            "k is none of (a, b, c and 2 more)"
        );
    }
}
