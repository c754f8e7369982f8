//! Writes the log of an imaginary web shop that the README learns from.
//!
//! `cargo run --example orders` replaces `orders.train.csv` and `orders.test.csv` in
//! `examples/data`. The first has only normal orders. In the second, a few have a fault.

use std::fs::File;
use std::io::{self, BufWriter, Write};

use jiff::SignedDuration;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

/// Each fault replaces one event of an order by these.
const FAULTS: [(&str, &[&str]); 4] = [
    ("pay", &[]),
    ("ship", &["refund", "ship"]),
    ("pick items", &[]),
    ("deliver", &["deliver", "deliver"]),
];

/// The number of test orders for each one that has a fault.
const FAULTY_OF: usize = 50;

/// The test order whose items are picked far too late.
const SLOW: usize = 100;

fn order(rng: &mut impl Rng) -> Vec<&'static str> {
    let mut events = vec!["place order"];
    if rng.random_bool(0.25) {
        events.push("apply coupon");
    }
    while rng.random_bool(0.12) {
        events.push("card declined");
        if rng.random_bool(0.4) {
            events.push("cancel");
            return events;
        }
        events.push("change card");
    }
    events.extend(["pay", "pick items", "ship"]);
    while rng.random_bool(0.08) {
        events.push("nobody home");
    }
    events.push("deliver");
    if rng.random_bool(0.1) {
        events.extend(["return", "refund"]);
    }
    events
}

/// The usual minutes before an event. One wait in ten is over 1.5 times as long.
fn usual_wait(event: &str) -> f64 {
    match event {
        "pick items" => 15.0,
        "ship" | "refund" => 180.0,
        "deliver" | "nobody home" => 1440.0,
        "return" => 5760.0,
        _ => 2.0,
    }
}

/// The times of the `events` of an order. One is placed each hour, and the wait before a `slow` event is
/// 300 times the usual.
fn times(case: usize, events: &[&str], slow: &str) -> Vec<String> {
    let rng = &mut ChaCha8Rng::seed_from_u64(case as u64);
    let mut time =
        jiff::civil::datetime(2026, 3, 2, 8, 0, 0, 0) + SignedDuration::from_hours(case as i64);
    let after = |event: &&str| {
        let factor = (0..3).map(|_| rng.random_range(-0.32..0.32)).sum::<f64>().exp();
        let minutes = usual_wait(event) * if *event == slow { 300.0 } else { factor };
        time += SignedDuration::from_secs((60.0 * minutes) as i64);
        time.strftime("%F %T").to_string()
    };
    events.iter().map(after).collect()
}

fn main() -> io::Result<()> {
    let rng = &mut ChaCha8Rng::seed_from_u64(1);
    let create = |part| {
        let folder = env!("CARGO_MANIFEST_DIR");
        File::create(format!("{folder}/examples/data/orders.{part}.csv")).map(BufWriter::new)
    };
    let mut train = create("train")?;
    writeln!(train, "id,symb,time")?;
    for case in 1..=600 {
        let events = order(rng);
        for (event, time) in events.iter().zip(times(case, &events, "")) {
            writeln!(train, "{case},{event},{time}")?;
        }
    }

    let mut test = create("test")?;
    writeln!(test, "id,symb,type,time")?;
    for number in 0..FAULTY_OF * FAULTS.len() {
        let (mut events, mut label) = (order(rng), "normal");
        if number % FAULTY_OF == FAULTY_OF / 2 {
            let (replaced, by) = FAULTS[number / FAULTY_OF];
            if let Some(at) = events.iter().position(|&event| event == replaced) {
                events.splice(at..=at, by.iter().copied());
                label = "anomaly";
            }
        }
        let (case, slow) = (601 + number, if number == SLOW { "pick items" } else { "" });
        let label = if number == SLOW { "anomaly" } else { label };
        for (event, time) in events.iter().zip(times(case, &events, slow)) {
            writeln!(test, "{case},{event},{label},{time}")?;
        }
    }
    train.flush().and(test.flush())
}
