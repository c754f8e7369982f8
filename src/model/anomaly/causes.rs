//! What made the score of a trace high: a step, its symbols in any order, or all of its steps.

use super::bags::Bag;
use super::profile::Profile;
use crate::Symbol;
use crate::model::reason::{Cause, Reason, Spelled};
use crate::model::{Density, Model};

/// A trace is odd throughout if, its worst stretch aside, it has so many steps and they are so many
/// standard deviations more surprising than usual.
const THROUGHOUT_STEPS: usize = 20;
const THROUGHOUT_DEVIATIONS: f64 = 2.0;

/// The most absent symbols that a reason lists.
const LISTED_ABSENT: usize = 3;

impl Density {
    pub(in crate::model) fn reason(&self, model: &Model, trace: Spelled<'_>) -> Reason {
        let profile = self.profile(model, trace.word);
        let position = self.scorer().worst_step(&profile);
        let mut causes = Vec::from_iter(self.throughout(&profile));
        let step = self.step(model, trace, position);
        let stepped = trace.word.get(position).copied().filter(|_| step.is_some());
        causes.extend(step);

        let is_unseen = |symbol: &Symbol| symbol.index() >= model.alphabet.len();
        let unseen = trace.word.iter().position(is_unseen);
        let rarest = self.scorer().bags.rarest(trace.word).filter(|_| unseen.is_none());
        let unseen = unseen.filter(|_| !stepped.as_ref().is_some_and(is_unseen));
        causes.extend(unseen.map(|at| Cause::Rare { symbol: (trace.names)(at), traces: 0 }));
        causes.extend(rarest.map(|(traces, symbol)| Cause::Rare {
            symbol: model.alphabet.name(symbol.0).to_owned(),
            traces,
        }));
        causes.extend(self.counts(model, trace.word, [stepped, rarest.map(|rare| rare.1)]));
        if causes.is_empty() && self.scorer().bags.is_new_where_few_are(Bag::of(trace.word)) {
            causes.push(Cause::NewBag);
        }
        Reason { position, causes }
    }

    fn throughout(&self, profile: &Profile) -> Option<Cause> {
        let (norms, (steps, surprise)) = (self.scorer().norms()?, profile.rest());
        let is_odd =
            steps >= THROUGHOUT_STEPS && norms.deviations(steps, surprise) >= THROUGHOUT_DEVIATIONS;
        is_odd.then(|| Cause::Throughout {
            probability: libm::exp(-profile.surprise / profile.steps as f64),
            usual: libm::exp(-norms.mean),
        })
    }

    /// The step at `position`, unless it was the likeliest there.
    fn step(&self, model: &Model, trace: Spelled<'_>, position: usize) -> Option<Cause> {
        let before = self.position_after(model, &trace.word[..position]);
        let expected = *self.likeliest(model, &before, 1).first()?;
        let got = trace.word.get(position).copied();
        (expected.symbol != got).then(|| Cause::Step {
            after: trace.name_before(position),
            expected: expected.symbol.map(|symbol| model.alphabet.name(symbol.0).to_owned()),
            probability: expected.probability,
            got: trace.name(position),
            unseen: got.is_some_and(|symbol| symbol.index() >= model.alphabet.len()),
        })
    }

    /// The symbols that `word` has too seldom or too often, but for too many of one that is `named` already.
    fn counts(&self, model: &Model, word: &[Symbol], named: [Option<Symbol>; 2]) -> Vec<Cause> {
        let (bags, mut times) = (&self.scorer().bags, vec![0; model.alphabet.len()]);
        for symbol in word {
            times.get_mut(symbol.index()).into_iter().for_each(|times| *times += 1);
        }
        let name = |symbol: Symbol| model.alphabet.name(symbol.0).to_owned();
        let absent = bags.nearly_always_present().filter(|symbol| times[symbol.index()] == 0);
        let absent: Vec<_> = absent
            .take(LISTED_ABSENT)
            .map(|symbol| Cause::Absent { symbol: name(symbol) })
            .collect();
        if !absent.is_empty() {
            return absent;
        }
        let cause = |(symbol, expected): (Symbol, u32)| match times[symbol.index()] {
            0 => Some(Cause::Absent { symbol: name(symbol) }),
            times if times > expected && named.contains(&Some(symbol)) => None,
            times => Some(Cause::Count { symbol: name(symbol), times, expected }),
        };
        bags.commoner_neighbour(Bag::of(word), &times).and_then(cause).into_iter().collect()
    }
}
