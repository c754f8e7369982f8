//! Gives a change its figures, its words, its examples and its marks in the drawing.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::places::{Condition, Measure, Place, Places};
use super::pool::{EDGE, Pool, Step};
use super::search::Found;
use crate::Symbol;
use crate::diff::difference::{Change, Difference, Example, Quantity, after_words};
use crate::draw::{Mark, Tone};
use crate::model::words::{duration, named};

/// The path to a place is the commonest among this number of the shortest ones.
const PATHS_COUNTED: usize = 2000;

/// A transition is marked if it has this share of the steps of the busiest one of its change.
const MARKED_SHARE: f64 = 0.25;

/// The quantiles that describe a change of waits, with their words. The first that shows it is used.
const QUANTILES: [(f64, &str); 5] = [
    (0.5, ""),
    (0.75, "75% within "),
    (0.25, "25% within "),
    (0.95, "95% within "),
    (0.05, "5% within "),
];

/// The figures of one kind of change.
struct Figures<'a> {
    kind: Change,
    tone: Tone,
    what: String,
    values: [f64; 2],
    /// The values in words, and what is added to those in the table.
    words: [String; 2],
    counts: [String; 2],
    /// The part of the steps at the place that the change affects.
    effect: f64,
    typical: [Option<&'a Step>; 2],
}

/// The row and the marks of a change. There are none if its plain figures do not show it, as when they
/// are outweighed by another mix of strata.
pub(super) fn describe(places: &Places<'_>, found: &Found) -> Option<(Difference, Vec<Mark>)> {
    let (pool, test) = (places.pool, &found.test);
    let (mut steps, mut taken) = ([vec![], vec![]], [vec![], vec![]]);
    for (_, step) in places.steps(&test.place) {
        let Some(value) = test.measure.value(step) else { continue };
        steps[step.side as usize].push(step);
        if value > 0.0 || !matches!(test.measure, Measure::Share(_)) {
            taken[step.side as usize].push(step);
        }
    }
    let (path, event) = commonest_path(pool, taken.concat())?;
    let figures = match test.measure {
        Measure::Share(_) => share(pool, found, event, &steps, &taken),
        Measure::Wait(_) | Measure::AnyWait => wait(pool, found, event, &mut steps),
    }?;

    let name = |symbol: &Symbol| pool.sample.alphabet().name(symbol.0).to_owned();
    let after = Vec::from_iter(path.iter().map(name));
    let condition = condition_words(pool, &test.place);
    let [a, b] = &figures.words;
    let mut uses = BTreeMap::new();
    for step in taken.iter().flatten() {
        *uses.entry((pool.strata[step.stratum as usize].state, step.next)).or_insert(0.0) +=
            f64::from(step.copies);
    }
    let most = uses.values().copied().fold(0.0, f64::max);
    let everywhere = if test.place.is_everywhere { " overall" } else { "" };
    let marks =
        uses.into_iter().filter(|it| it.1 >= MARKED_SHARE * most).map(|((state, next), _)| {
            let text = format!("{a} → {b}{everywhere}{}", condition.replace('`', ""));
            Mark { state, symbol: Some(next).filter(|&it| it != EDGE), tone: figures.tone, text }
        });
    let per_trace = count(&steps).iter().sum::<u64>() as f64 / pool.sample.len() as f64;
    let example = |step: &Step| {
        let (log, trace) = pool.origin(step);
        Example::of(log, trace, step.position as usize)
    };
    let difference = Difference {
        kind: figures.kind,
        event: Some(event).filter(|&it| it != EDGE).as_ref().map(name),
        a: Quantity::Number(figures.values[0]),
        b: Quantity::Number(figures.values[1]),
        p_value: Some(found.p_value),
        observed: true,
        what: figures.what.clone(),
        place: place_words(pool, &test.place, &after) + &condition,
        size: Some(figures.effect * per_trace),
        counts: count(&taken),
        totals: count(&steps),
        examples: figures.typical.map(|step| step.map(example)),
        cells: [0, 1].map(|side| format!("{} ({})", figures.words[side], figures.counts[side])),
        after,
    };
    Some((difference, marks.collect()))
}

fn count(steps: &[Vec<&Step>; 2]) -> [u64; 2] {
    steps.each_ref().map(|steps| steps.iter().map(|step| u64::from(step.copies)).sum())
}

fn share<'a>(
    pool: &Pool<'_>,
    found: &Found,
    event: Symbol,
    steps: &[Vec<&'a Step>; 2],
    taken: &[Vec<&'a Step>; 2],
) -> Option<Figures<'a>> {
    let (counts, totals) = (count(taken), count(steps));
    let values @ [a, b] = [0, 1].map(|side| counts[side] as f64 / totals[side] as f64);
    let (kind, tone, verb) = match found.test.rises {
        true if a == 0.0 => (Change::New, Tone::Appeared, "is new"),
        false if b == 0.0 => (Change::Gone, Tone::Vanished, "is gone"),
        true if b > a => (Change::Share, Tone::Grew, "is more common"),
        false if b < a => (Change::Share, Tone::Shrank, "is less common"),
        _ => return None,
    };
    let mut what = format!("{} {verb}", event_words(pool, event));
    if !found.instead.is_empty() {
        let others = Vec::from_iter(found.instead.iter().map(|&it| event_words(pool, it)));
        let relation = if found.test.rises { "in place of" } else { "in favour of" };
        what += &format!(", {relation} {}", others.join(" and "));
    }
    // Enough decimals to tell the two shares apart.
    let places = (1.0 - libm::log10(40.0 * (b - a).abs())).clamp(0.0, 6.0) as usize;
    Some(Figures {
        kind,
        tone,
        what,
        values,
        words: values.map(|it| format!("{:.*}%", if it > 0.0 { places } else { 0 }, 100.0 * it)),
        counts: [0, 1].map(|side| format!("{} of {}", counts[side], totals[side])),
        effect: (b - a).abs(),
        typical: [0, 1].map(|side| {
            let among = if taken[side].is_empty() { &steps[side] } else { &taken[side] };
            among.iter().copied().min_by_key(|step| (step.position, step.trace))
        }),
    })
}

fn wait<'a>(
    pool: &Pool<'_>,
    found: &Found,
    event: Symbol,
    steps: &mut [Vec<&'a Step>; 2],
) -> Option<Figures<'a>> {
    steps.iter_mut().for_each(|steps| steps.sort_by(|a, b| a.wait.total_cmp(&b.wait)));
    let at =
        |share: f64| steps.each_ref().map(|it| it.get((share * it.len() as f64) as usize).copied());
    // A wait is kept with seven digits, and the rest would be noise.
    let seconds =
        |step: Option<&Step>| step.map_or(f64::NAN, |it| crate::math::rounded(it.wait.into(), 7));
    let shows = |&(share, _): &(f64, &str)| {
        let [a, b] = at(share).map(seconds);
        if found.test.rises { b > a } else { b < a }
    };
    let (share, lead) = QUANTILES.into_iter().find(shows)?;
    let shown @ [a, b] = at(share).map(seconds);
    let digits = (2..7).find(|&it| duration(a, it) != duration(b, it)).unwrap_or(7);
    let (tone, verb) =
        if found.test.rises { (Tone::Slowed, "longer") } else { (Tone::Quickened, "shorter") };
    let before = match found.test.measure {
        Measure::AnyWait => "the next event".to_owned(),
        _ => event_words(pool, event),
    };
    // Twice the difference of the mean ranks is P(B waits longer) - P(A waits longer).
    let mean_rank =
        |of: &Vec<&Step>| of.iter().map(|it| f64::from(it.rank)).sum::<f64>() / of.len() as f64;
    let dominance = 2.0 * (mean_rank(&steps[1]) - mean_rank(&steps[0])).abs();
    Some(Figures {
        kind: Change::Wait,
        tone,
        what: format!("the wait before {before} is {verb}"),
        values: at(0.5).map(seconds),
        words: shown.map(|it| format!("{lead}{}", duration(it, digits))),
        counts: steps.each_ref().map(|it| crate::error::counted(it.len(), "wait")),
        effect: dominance * (1.0 - a.min(b) / a.max(b)),
        typical: at(share),
    })
}

/// The commonest of the short paths to `steps`, and the commonest event after it.
fn commonest_path<'p>(pool: &'p Pool<'_>, mut steps: Vec<&Step>) -> Option<(&'p [Symbol], Symbol)> {
    steps.sort_by_key(|step| step.position);
    let longest = 2 * steps.first()?.position + 10;
    let short = steps.iter().take_while(|step| step.position <= longest);
    let mut counts = FxHashMap::default();
    for step in short.step_by(steps.len().div_ceil(PATHS_COUNTED)) {
        *counts.entry((pool.past(step), step.next)).or_insert(0) += step.copies;
    }
    counts.into_iter().min_by_key(|&(key, count)| (Reverse(count), key.0.len(), key)).map(|it| it.0)
}

fn event_words(pool: &Pool<'_>, event: Symbol) -> String {
    if event == EDGE { "the end".to_owned() } else { named(pool.sample.alphabet().name(event.0)) }
}

/// A place with all steps after one event is named by that, and a state by the path `after`.
fn place_words(pool: &Pool<'_>, place: &Place, after: &[String]) -> String {
    let last = pool.strata[place.strata[0] as usize].last;
    let alike = (0..).zip(&pool.strata).filter(|it| it.1.last == last).map(|it| it.0);
    match after {
        _ if place.is_everywhere => "wherever it occurs".to_owned(),
        [.., name] if last.is_some() && alike.eq(place.strata.iter().copied()) => {
            format!("after {}", named(name))
        }
        [] if place.strata.len() == 1 && last == Some(EDGE) => after_words(after),
        [] => "in the start state".to_owned(),
        _ => format!("in the state {}", after_words(after)),
    }
}

fn condition_words(pool: &Pool<'_>, place: &Place) -> String {
    let Some((condition, holds)) = place.condition else { return String::new() };
    let word = if holds { "if" } else { "unless" };
    match condition {
        Condition::Earlier(event) => format!(", {word} {} came earlier", event_words(pool, event)),
        Condition::Back(2, event) => {
            format!(", {word} {} came just before", event_words(pool, event))
        }
        Condition::Back(lag, event) => {
            format!(", {word} {} came {} events before", event_words(pool, event), lag - 1)
        }
    }
}
