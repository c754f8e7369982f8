//! `diff` on logs: it finds each change once, and keeps its rate of false alarms.

use mergeforest::diff::{Change, Diff, Difference, Quantity, Side, diff};
use mergeforest::sample::{NamedEvent, Trace};
use mergeforest::traces::{self, Purpose};
use mergeforest::{Sample, Settings, learn};
use rand::seq::SliceRandom;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::common::{Folder, shared};

/// A shop. Orders that are reviewed are later audited, and slowly.
#[derive(Clone, Copy)]
struct Shop {
    review: f64,
    /// The factor of the wait before `ship`.
    shipping: f64,
    /// How much likelier orders from the web go by air, and orders by phone less likely.
    air: f64,
    /// The share of the orders that get a `gift`.
    gift: f64,
    /// The chance that an event is replaced by a random one.
    noise: f64,
}

const SHOP: Shop = Shop { review: 0.1, shipping: 1.0, air: 0.0, gift: 0.0, noise: 0.0 };

type Events = Vec<(&'static str, f64)>;

impl Shop {
    fn order(self, rng: &mut impl Rng) -> Events {
        let (is_web, is_reviewed) = (rng.random_bool(0.5), rng.random_bool(self.review));
        let check = if rng.random_bool(0.5) { "accept" } else { "waive" };
        let mut names = vec![if is_web { "web" } else { "phone" }, "check"];
        names.extend([if is_reviewed { "review" } else { check }, "pay"]);
        // A customer who retries once is likely to retry again.
        let retries = if rng.random_bool(0.2) { rng.random_range(1..8) } else { 0 };
        names.extend(["fail", "pay"].repeat(retries));
        names.extend(rng.random_bool(self.gift).then_some("gift"));
        let air = 0.5 + if is_web { self.air } else { -self.air };
        names.extend(["pack", "ship", if rng.random_bool(air) { "air" } else { "road" }, "close"]);
        names.extend(is_reviewed.then_some("audit"));
        let (mut time, pace) = (rng.random_range(1e9..1.1e9), rng.random_range(0.5..2.0));
        let event = |name| {
            let factor = match name {
                "ship" => self.shipping,
                "close" if is_reviewed => 10.0,
                _ => 1.0,
            };
            time -= 600.0 * pace * factor * rng.random::<f64>().ln();
            let other = ["pay", "pack", "check", "call"][rng.random_range(0..4)];
            (if rng.random_bool(self.noise) { other } else { name }, time)
        };
        names.into_iter().map(event).collect()
    }

    fn orders(self, count: usize, seed: u64) -> Vec<Events> {
        let rng = &mut ChaCha8Rng::seed_from_u64(seed);
        (0..count).map(|_| self.order(rng)).collect()
    }

    fn log(self, count: usize, seed: u64) -> Sample {
        sample(&self.orders(count, seed))
    }
}

fn sample(orders: &[Events]) -> Sample {
    let mut sample = Sample::default();
    for order in orders {
        let event = |&(symbol, time)| NamedEvent { symbol, time: Some(time), values: &[] };
        sample.push_events(None, &Vec::from_iter(order.iter().map(event))).unwrap();
    }
    sample
}

fn settings(rate: f64) -> Settings {
    let mut settings = Settings::default();
    (settings.run.threads, settings.learner.false_alarms) = (1, Some(rate));
    settings
}

fn compare(logs: [Sample; 2], rate: f64) -> Diff {
    diff(&logs.map(Side::Traces), &settings(rate), false, &()).unwrap()
}

/// Requires that in 19 of 20 runs the differences from the usual shop to this one are right.
fn is_found(changed: Shop, is_right: impl Fn(&[Difference]) -> bool) {
    let run = |seed| compare([SHOP.log(2000, seed), changed.log(2000, seed + 100)], 0.01);
    let wrong = Vec::from_iter((0..20).map(run).filter(|it| !is_right(&it.differences)));
    assert!(wrong.len() <= 1, "{:#?}", Vec::from_iter(wrong.iter().map(Diff::table)));
}

fn is(row: &Difference, kind: Change, last: &str, event: &str) -> bool {
    (row.kind, row.after.last().unwrap().as_str(), row.event.as_deref())
        == (kind, last, Some(event))
}

fn numbers(row: &Difference) -> [f64; 2] {
    [&row.a, &row.b].map(|it| if let Quantity::Number(number) = it { *number } else { f64::NAN })
}

#[test]
fn a_share_is_reported_once_and_not_at_the_later_steps_that_it_affects() {
    is_found(Shop { review: 0.18, ..SHOP }, |rows| {
        matches!(rows, [row] if is(row, Change::Share, "check", "review")
            && (numbers(row)[0] - 0.1).abs() < 0.03 && (numbers(row)[1] - 0.18).abs() < 0.03)
    });
}

#[test]
fn a_wait_that_grows_by_half_is_the_only_row() {
    is_found(Shop { shipping: 1.5, ..SHOP }, |rows| {
        matches!(rows, [row] if is(row, Change::Wait, "pack", "ship")
            && (1.2..1.9).contains(&(numbers(row)[1] / numbers(row)[0])))
    });
}

#[test]
fn a_change_that_no_pair_of_events_shows_is_found() {
    // Both logs together show no link between the first event and the way of shipping.
    let run = |seed| {
        let logs = [(-0.1, seed), (0.1, seed + 100)]
            .map(|(air, seed)| Shop { air, ..SHOP }.log(2000, seed));
        compare(logs, 0.01).differences
    };
    let is_right = |rows: &Vec<Difference>| {
        let tells = |row: &Difference| {
            let rises = numbers(row)[1] > numbers(row)[0];
            row.after.last().unwrap() == "ship"
                && rises == ((row.after[0] == "web") == (row.event.as_deref() == Some("air")))
        };
        (1..=2).contains(&rows.len()) && rows.iter().all(tells)
    };
    let wrong = Vec::from_iter((0..20).map(run).filter(|rows| !is_right(rows)));
    assert!(wrong.len() <= 1, "{wrong:#?}");
}

#[test]
fn several_changes_in_noisy_logs_each_get_one_row_with_examples() {
    let before = Shop { noise: 0.01, ..SHOP };
    let after = Shop { review: 0.3, shipping: 0.4, gift: 0.05, ..before };
    let found = compare([before.log(2000, 1), after.log(1000, 2)], 0.01);
    let named = found.differences.iter().map(|it| (it.kind, it.event.as_deref().unwrap()));
    let expected = [(Change::Wait, "ship"), (Change::Share, "review"), (Change::New, "gift")];
    assert_eq!(Vec::from_iter(named), expected, "{:#?}", found.table());
    let [a, b] = found.differences[2].examples.clone().map(Option::unwrap);
    assert!(b.events[b.position] == "gift" && !a.events.contains(&"gift".to_owned()));

    let back = compare([after.log(1000, 2), before.log(2000, 1)], 0.01).differences;
    assert_eq!((back.len(), back[2].kind), (3, Change::Gone));
}

#[test]
fn a_change_in_several_states_is_one_row_and_equal_traces_all_count() {
    // The number of rounds is limited, so the automaton has a state for each.
    let log = |percent: usize| {
        let mut sample = Sample::default();
        for case in 0..20_000 {
            let end = if case / 4 % 100 < percent { "fail" } else { "pass" };
            sample
                .push(None, [&["open"], &["try", "wait"].repeat(case % 4)[..], &[end]].concat())
                .unwrap();
        }
        sample
    };
    let found = compare([log(10), log(18)], 0.01);
    assert!(
        matches!(&found.differences[..], [row] if row.counts == [2000, 3600]),
        "{:#?}",
        found.table()
    );
}

/// Orders of customers who each have their own habits, with the customer as the group.
fn customers(seed: u64) -> Sample {
    let rng = &mut ChaCha8Rng::seed_from_u64(seed);
    let mut habits = || Shop { review: rng.random(), shipping: rng.random_range(0.2..5.0), ..SHOP };
    let log = sample(&Vec::from_iter((0..30).flat_map(|it| habits().orders(8, 100 * seed + it))));
    let mut grouped = Sample::over(log.alphabet().clone(), log.labels().clone());
    for (index, trace) in (0..).zip(log.iter()) {
        grouped.push_trace(Trace { group: Some(index / 8), ..trace }).unwrap();
    }
    grouped
}

#[test]
fn logs_of_one_source_keep_the_rate_however_they_are_recorded() {
    let cut = |(at, order): (usize, Events)| order[..order.len().min(1 + at % 12)].to_vec();
    let untimed = |orders: Vec<Events>| {
        let mut sample = Sample::default();
        orders.iter().for_each(|it| sample.push(None, it.iter().map(|event| event.0)).unwrap());
        sample
    };
    let noisy = Shop { noise: 0.05, ..SHOP };
    let sources: [(&str, &dyn Fn(u64) -> Sample); 8] = [
        ("noisy", &|seed| noisy.log(150, seed)),
        ("small", &|seed| SHOP.log(15, seed)),
        ("uneven", &|seed| SHOP.log([400, 12][seed as usize % 2], seed)),
        ("twice", &|seed| sample(&[SHOP.orders(100, seed), SHOP.orders(100, seed)].concat())),
        ("thrice without times", &|seed| untimed(vec![SHOP.orders(100, seed); 3].concat())),
        ("weighted", &|seed| SHOP.log(90, seed).weighted(&[1.0, 2.0, 7.0].repeat(30)).unwrap()),
        ("grouped", &customers),
        ("unfinished", &|seed| {
            sample(&Vec::from_iter(SHOP.orders(150, seed).into_iter().enumerate().map(cut)))
        }),
    ];
    // At a rate of 10%, more than 7 of 30 has a chance below 1%.
    for (name, source) in sources {
        let differs = |seed: &u64| {
            !compare([source(2 * seed), source(2 * seed + 1)], 0.1).differences.is_empty()
        };
        let alarms = (0..30).filter(differs).count();
        assert!(alarms <= 7, "{name}: {alarms}");
    }
}

#[test]
fn open_traces_are_not_compared_by_their_ends() {
    let mut running = SHOP.orders(600, 2);
    (0..).zip(&mut running[..300]).for_each(|(at, order)| order.truncate(1 + at % 7));
    let sides = [SHOP.log(600, 1), sample(&running)].map(Side::Traces);
    let closed = diff(&sides, &settings(0.01), false, &()).unwrap();
    assert!(
        matches!(&closed.differences[..], [row] if row.event.is_none()),
        "{:#?}",
        closed.table()
    );
    assert!(closed.notes[0].to_string().contains("--open"));
    assert_eq!(diff(&sides, &settings(0.01), true, &()).unwrap().differences, []);
}

#[test]
fn a_model_stands_for_its_log() {
    let model = |log: Sample| {
        let model = learn(&log, &settings(0.01), &()).unwrap().model;
        Side::Model { name: "model".to_owned(), model }
    };
    let (before, changed) = (model(SHOP.log(600, 1)), Shop { review: 0.3, ..SHOP });
    for (shop, expected) in [(SHOP, vec![]), (changed, vec!["review"])] {
        for after in [Side::Traces(shop.log(600, 2)), model(shop.log(600, 2))] {
            let found = diff(&[before.clone(), after], &settings(0.01), false, &()).unwrap();
            let events = found.differences.iter().map(|it| it.event.as_deref().unwrap());
            assert_eq!(Vec::from_iter(events), expected, "{:#?}", found.table());
        }
    }
}

#[test]
fn the_command_prints_a_table_json_and_a_report_and_sets_its_exit_code() {
    let folder = Folder::new();
    let log =
        |rare: usize| "open read close\n".repeat(400 - rare) + &"open <b>\"x close\n".repeat(rare);
    folder.write("a.txt", log(40)).write("b.txt", log(120)).write("c.txt", "p q\n".repeat(50));
    let table = folder.ok("diff a.txt b.txt --report r.html").stdout;
    for part in
        ["1 difference", "`<b>\"x` is more common", "after `open`", "10% (40 of 400)", "line 281"]
    {
        assert!(table.contains(part), "{part}: {table}");
    }
    let page = folder.read("r.html");
    assert!(page.contains("grew: 10% → 30%") && page.contains("<mark>") && !page.contains("<b>"));

    let text = folder.ok("diff a.txt b.txt --json --threads 1").stdout;
    assert_eq!(text, folder.ok("diff a.txt b.txt --json --threads 3").stdout);
    let row = &serde_json::from_str::<serde_json::Value>(&text).unwrap()["differences"][0];
    let fields = ["kind", "after", "event", "a", "b", "observed"].map(|key| &row[key]);
    assert_eq!(
        serde_json::json!(fields),
        serde_json::json!(["share", ["open"], "<b>\"x", 0.1, 0.3, true])
    );
    assert!(row["p_value"].as_f64().unwrap() < 1e-9);

    assert_eq!(folder.run("diff a.txt - --check", &log(120)).code, Some(3));
    assert!(folder.ok("diff a.txt a.txt --check").stdout.starts_with("No differences"));
    assert!(folder.ok("diff a.txt c.txt").stderr.contains("share only 0 of"));
    folder.fails("diff a.txt b.txt --report a.txt", 2, &["is an input"]);
}

#[test]
#[ignore = "needs ../shared"]
fn the_known_changes_of_the_fines_come_first_and_random_halves_have_none() {
    let mut settings = Settings::default();
    settings.set("id-column", "case").and(settings.set("symbol-column", "activity")).unwrap();
    let log =
        traces::read(shared("data/timed/fines.train.csv.gz"), &settings, Purpose::Learn).unwrap();
    let later =
        traces::read(shared("data/timed/fines.test.csv.gz"), &settings, Purpose::Learn).unwrap();
    // 1 July and 1 October 2007, and 1 January and 1 April 2008.
    let quarters =
        [1_183_248_000.0..1_191_196_800.0, 1_199_145_600.0..1_207_008_000.0].map(|quarter| {
            let mut part = Sample::default();
            for (log, trace) in
                [&log, &later].into_iter().flat_map(|log| log.iter().map(move |it| (log, it)))
            {
                let event = |(symbol, &time): (&mergeforest::Symbol, _)| NamedEvent {
                    symbol: log.alphabet().name(symbol.0),
                    time: Some(time),
                    values: &[],
                };
                if quarter.contains(&trace.times[0]) {
                    part.push_events(
                        None,
                        &Vec::from_iter(trace.symbols.iter().zip(trace.times).map(event)),
                    )
                    .unwrap();
                }
            }
            part
        });
    let rows = compare(quarters, 0.01).differences;
    let first = |kind, event| {
        rows.iter().take(5).find(|it| is(it, kind, "Create Fine", event)).map(numbers).unwrap()
    };
    assert_eq!(first(Change::Wait, "Send Fine").map(|it| it / 86_400.0), [116.0, 62.0]);
    assert_eq!(first(Change::Share, "Payment").map(|it| (100.0 * it).round()), [32.0, 40.0]);

    let (mut order, rng) = (Vec::from_iter(0..later.len()), &mut ChaCha8Rng::seed_from_u64(1));
    let differs = |_: &i32| {
        order.shuffle(rng);
        let (a, b) = order.split_at(later.len() / 2);
        !compare([a, b].map(|half| later.select(half.iter().copied()).unwrap()), 0.01)
            .differences
            .is_empty()
    };
    assert!((0..30).filter(differs).count() <= 1);
}
