//! What made the score of a trace high: a step, its symbols in any order, or what a term says.

use super::bags::Bag;
use super::score::{Detector, Stage};
use crate::Symbol;
use crate::error::counted;
use crate::model::reason::{Reason, Spelled};
use crate::model::words::{named, percent};

/// The most absent symbols that a reason lists.
const LISTED_ABSENT: usize = 3;

impl Detector {
    /// A running trace is not blamed for what it has not had yet.
    pub(in crate::model) fn reason(&self, trace: Spelled<'_>, stage: Stage) -> Reason {
        let (measures, bags) = (self.measures(trace.word, stage), &self.scorer.bags);
        let is_finished = stage == Stage::Finished;
        let held_out = self
            .training_score(trace.word)
            .filter(|_| is_finished)
            .map(|score| score.most_surprising);
        let position = held_out.unwrap_or_else(|| self.scorer.worst_step(&measures));
        let mut causes = Vec::from_iter(
            self.scorer.terms.iter().filter_map(|it| it.cause(&measures)).filter(|_| is_finished),
        );
        let step = self.step(trace, position).filter(|_| is_finished || !trace.word.is_empty());
        let stepped = trace.word.get(position).copied().filter(|_| step.is_some());
        causes.extend(step);

        let unseen = trace.word.iter().position(|&symbol| self.is_unseen(symbol));
        if let Some(at) = unseen.filter(|_| !stepped.is_some_and(|symbol| self.is_unseen(symbol))) {
            causes.push(format!("had {}, which training never had", trace.event(at)));
        }
        let rarest = bags.rarest(trace.word).filter(|_| unseen.is_none());
        if let Some((traces, symbol)) = rarest {
            let like = match (traces as usize, held_out.is_some()) {
                (1, true) => "which no other training trace had".to_owned(),
                (traces, true) => {
                    format!("like only {}", counted(traces - 1, "other training trace"))
                }
                (traces, false) => format!("like only {}", counted(traces, "training trace")),
            };
            match causes.last_mut().filter(|_| stepped == Some(symbol)) {
                Some(step) => *step += &format!(", {like}"),
                None => causes.push(format!("had {}, {like}", self.name(symbol))),
            }
        }
        if !is_finished {
            return Reason { position, causes };
        }
        causes.extend(self.counts(trace.word, [stepped, rarest.map(|rare| rare.1)]));
        if causes.is_empty()
            && bags.is_new_where_few_are(Bag::of(trace.word), held_out.is_some().into())
        {
            let other = if held_out.is_some() { "other " } else { "" };
            causes.push(format!("no {other}training trace has just these events, in any order"));
        }
        Reason { position, causes }
    }

    /// The step at `position`, unless it was the likeliest there.
    fn step(&self, trace: Spelled<'_>, position: usize) -> Option<String> {
        let before = self.density.position_after(&trace.word[..position]);
        let got = trace.word.get(position).copied();
        let likeliest =
            self.density.likeliest(&before, 1, None).pop().filter(|it| it.symbol != got)?;
        let is_unseen = got.is_some_and(|symbol| self.is_unseen(symbol));
        Some(format!(
            "{}, expected {} ({}), got {}{}",
            trace.place(position),
            trace.outcome(likeliest.symbol.map(|symbol| self.ensemble().alphabet.name(symbol.0))),
            percent(likeliest.probability),
            trace.event(position),
            if is_unseen { ", which training never had" } else { "" }
        ))
    }

    /// The symbols that `word` has too seldom or too often. One that is `blamed` already is not
    /// listed for being too frequent.
    fn counts(&self, word: &[Symbol], blamed: [Option<Symbol>; 2]) -> Vec<String> {
        let (bags, mut times) = (&self.scorer.bags, vec![0; self.ensemble().alphabet.len()]);
        for symbol in word {
            times.get_mut(symbol.index()).into_iter().for_each(|times| *times += 1);
        }
        let never = |symbol| format!("never had {}", self.name(symbol));
        let absent = bags.nearly_always_present().filter(|symbol| times[symbol.index()] == 0);
        let absent = Vec::from_iter(absent.take(LISTED_ABSENT).map(never));
        if !absent.is_empty() {
            return absent;
        }
        let cause = |(symbol, expected): (Symbol, u32)| match times[symbol.index()] {
            0 => Some(never(symbol)),
            times if times > expected && blamed.contains(&Some(symbol)) => None,
            times => {
                let (name, times, expected) =
                    (self.name(symbol), how_often(times), how_often(expected));
                Some(format!("had {name} {times}, expected {expected}"))
            }
        };
        bags.commoner_neighbour(Bag::of(word), &times).and_then(cause).into_iter().collect()
    }

    fn is_unseen(&self, symbol: Symbol) -> bool {
        symbol.index() >= self.ensemble().alphabet.len()
    }

    fn name(&self, symbol: Symbol) -> String {
        named(self.ensemble().alphabet.name(symbol.0))
    }
}

fn how_often(times: u32) -> String {
    match times {
        0 => "none".to_owned(),
        1 => "once".to_owned(),
        2 => "twice".to_owned(),
        _ => format!("{times} times"),
    }
}
