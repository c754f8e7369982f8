//! Writes the log of an imaginary web shop that the README learns from.
//!
//! `cargo run --example orders` replaces `orders.train.csv` and `orders.test.csv` in
//! `examples/data`. The first has only normal orders. In the second, a few have a fault.

use std::fs::File;
use std::io::{self, BufWriter, Write};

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

fn main() -> io::Result<()> {
    let rng = &mut ChaCha8Rng::seed_from_u64(1);
    let create = |part| {
        let folder = env!("CARGO_MANIFEST_DIR");
        File::create(format!("{folder}/examples/data/orders.{part}.csv")).map(BufWriter::new)
    };
    let mut train = create("train")?;
    writeln!(train, "id,symb")?;
    for case in 1..=600 {
        order(rng).iter().try_for_each(|event| writeln!(train, "{case},{event}"))?;
    }

    let mut test = create("test")?;
    writeln!(test, "id,symb,type")?;
    for number in 0..FAULTY_OF * FAULTS.len() {
        let (mut events, mut label) = (order(rng), "normal");
        if number % FAULTY_OF == FAULTY_OF / 2 {
            let (replaced, by) = FAULTS[number / FAULTY_OF];
            if let Some(at) = events.iter().position(|&event| event == replaced) {
                events.splice(at..=at, by.iter().copied());
                label = "anomaly";
            }
        }
        events.iter().try_for_each(|event| writeln!(test, "{},{event},{label}", 601 + number))?;
    }
    train.flush().and(test.flush())
}
