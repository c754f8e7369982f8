//! What made the score of a trace high: a step, its symbols in any order, or all of its steps.

use super::bags::Bag;
use super::score::Detector;
use crate::Symbol;
use crate::model::reason::{Cause, Explainer, Reason, Spelled};

/// The most absent symbols that a reason lists.
const LISTED_ABSENT: usize = 3;

impl Detector {
    pub(in crate::model) fn explainer(&self) -> Explainer<'_> {
        Box::new(|trace| self.reason(trace))
    }

    fn reason(&self, trace: Spelled<'_>) -> Reason {
        let (alphabet, measures) = (&self.ensemble().alphabet, self.measures(trace.word));
        let position = self.scorer.worst_step(&measures);
        let mut causes =
            Vec::from_iter(self.scorer.terms.iter().filter_map(|it| it.cause(&measures)));
        let step = self.step(trace, position);
        let stepped = trace.word.get(position).copied().filter(|_| step.is_some());
        causes.extend(step);

        let is_unseen = |symbol: &Symbol| symbol.index() >= alphabet.len();
        let unseen = trace.word.iter().position(is_unseen);
        let rarest = self.scorer.bags.rarest(trace.word).filter(|_| unseen.is_none());
        let unseen = unseen.filter(|_| !stepped.as_ref().is_some_and(is_unseen));
        causes.extend(unseen.map(|at| Cause::Rare { symbol: (trace.names)(at), traces: 0 }));
        causes.extend(rarest.map(|(traces, symbol)| Cause::Rare {
            symbol: alphabet.name(symbol.0).to_owned(),
            traces,
        }));
        causes.extend(self.counts(trace.word, [stepped, rarest.map(|rare| rare.1)]));
        if causes.is_empty() && self.scorer.bags.is_new_where_few_are(Bag::of(trace.word)) {
            causes.push(Cause::NewBag);
        }
        Reason { position, causes }
    }

    /// The step at `position`, unless it was the likeliest there.
    fn step(&self, trace: Spelled<'_>, position: usize) -> Option<Cause> {
        let (alphabet, density) = (&self.ensemble().alphabet, &self.density);
        let before = density.position_after(&trace.word[..position]);
        let expected = *density.likeliest(&before, 1).first()?;
        let got = trace.word.get(position).copied();
        (expected.symbol != got).then(|| Cause::Step {
            after: trace.name_before(position),
            expected: expected.symbol.map(|symbol| alphabet.name(symbol.0).to_owned()),
            probability: expected.probability,
            got: trace.name(position),
            unseen: got.is_some_and(|symbol| symbol.index() >= alphabet.len()),
        })
    }

    /// The symbols that `word` has too seldom or too often. One that is `named` already is not
    /// listed for being too frequent.
    fn counts(&self, word: &[Symbol], named: [Option<Symbol>; 2]) -> Vec<Cause> {
        let (alphabet, bags) = (&self.ensemble().alphabet, &self.scorer.bags);
        let mut times = vec![0; alphabet.len()];
        for symbol in word {
            times.get_mut(symbol.index()).into_iter().for_each(|times| *times += 1);
        }
        let name = |symbol: Symbol| alphabet.name(symbol.0).to_owned();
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
