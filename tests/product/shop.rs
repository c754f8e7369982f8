//! A generated log of bills with times and amounts, into which faults can be planted.

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::common::column;

/// A bill above this amount is reviewed, and a reminder goes out after this many seconds.
pub const LIMIT: f64 = 730.0;
pub const TIMEOUT: f64 = 5400.0;

pub const COLUMNS: &str = "--id-column case --symbol-column event";

#[derive(Clone)]
pub struct Case {
    pub id: usize,
    pub amount: f64,
    /// Each event with its time.
    pub events: Vec<(&'static str, f64)>,
}

/// The median wait before an event, in seconds.
pub fn usual(event: &str) -> f64 {
    match event {
        "check" => 60.0,
        "review" => 7200.0,
        "send" => 900.0,
        _ => 300.0,
    }
}

/// One case starts every five minutes.
pub fn cases(seed: u64, count: usize) -> Vec<Case> {
    let rng = &mut ChaCha8Rng::seed_from_u64(seed);
    let case = |id: usize| {
        let amount = (rng.random_range(10.0..1500.0f64) * 100.0).round() / 100.0;
        let mut names = vec!["check"; rng.random_range(1..4)];
        names.push("bill");
        names.extend((amount > LIMIT).then_some("review"));
        let answer = rng.random_range(0.0..1.5 * TIMEOUT);
        names.extend(["send", if answer > TIMEOUT { "remind" } else { "pay" }, "close"]);
        let mut events = vec![("open", 1_790_000_000.0 + 300.0 * id as f64)];
        for name in names {
            // About a log-normal distribution with a standard deviation of 0.6.
            let factor = (0..4).map(|_| rng.random_range(-0.52..0.52)).sum::<f64>().exp();
            let wait =
                if ["remind", "pay"].contains(&name) { answer } else { usual(name) * factor };
            events.push((name, events[events.len() - 1].1 + wait.round()));
        }
        Case { id, amount, events }
    };
    (0..count).map(case).collect()
}

/// The events in order of time, with so many columns of `noise` and a label that says whether the amount is high.
pub fn csv(cases: &[Case], noise: usize) -> String {
    let rng = &mut ChaCha8Rng::seed_from_u64(7);
    let mut rows = Vec::new();
    for case in cases {
        for &(event, time) in &case.events {
            let amount = if event == "open" { case.amount.to_string() } else { String::new() };
            // Numbers and categories, of the event and of the whole case.
            let cell = |column: usize| match column % 4 {
                0 | 1 if event != "open" => ",".to_owned(),
                0 | 2 => format!(",{}", rng.random_range(0..10_000)),
                _ => format!(",c{}", rng.random_range(0..3 * column)),
            };
            let noise = String::from_iter((0..noise).map(cell));
            rows.push((
                time,
                format!("{},{event},{time},{amount},{}{noise}\n", case.id, case.amount > LIMIT),
            ));
        }
    }
    rows.sort_by(|a, b| a.0.total_cmp(&b.0));
    let names = String::from_iter((0..noise).map(|column| format!(",n{column}")));
    format!(
        "case,event,time,amount,high{names}\n{}",
        String::from_iter(rows.into_iter().map(|row| row.1))
    )
}

/// The share of the cases in a table of predictions that are flagged in any row.
pub fn flagged(table: &str) -> f64 {
    let mut flags = std::collections::BTreeMap::<String, bool>::new();
    for (id, flag) in column(table, "id").into_iter().zip(column(table, "anomalous")) {
        *flags.entry(id).or_default() |= flag == "1";
    }
    flags.values().filter(|&&flag| flag).count() as f64 / flags.len() as f64
}
