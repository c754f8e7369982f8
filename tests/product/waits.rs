//! Slow steps, running and stuck traces, and the remaining time.

use crate::common::{Folder, column, mean};
use crate::shop::{COLUMNS, Case, cases, csv, flagged, usual};

pub fn learned(seed: u64, count: usize) -> Folder {
    let folder = Folder::new();
    folder.write("train.csv", csv(&cases(seed, count), 0));
    folder.ok(&format!("learn train.csv {COLUMNS} --value-column amount --outputfile m"));
    folder
}

fn predict(folder: &Folder, cases: &[Case], flags: &str) -> String {
    folder
        .write("test.csv", csv(cases, 0))
        .ok(&format!("predict m.final.json test.csv {flags}"))
        .stdout
}

/// Each case up to some event before its last.
pub fn cut(mut cases: Vec<Case>) -> Vec<Case> {
    cases.iter_mut().for_each(|case| case.events.truncate(1 + case.id % (case.events.len() - 1)));
    cases
}

/// The share of the rows that are flagged, with a reason that has the `words` for their id.
fn named(table: &str, words: impl Fn(usize) -> String) -> f64 {
    let [ids, flags, reasons] = ["id", "anomalous", "reason"].map(|name| column(table, name));
    let is_named =
        |at: usize| flags[at] == "1" && reasons[at].starts_with(&words(ids[at].parse().unwrap()));
    mean((0..ids.len()).map(|at| f64::from(u8::from(is_named(at))))).unwrap()
}

#[test]
fn a_step_that_takes_a_hundred_times_as_long_is_flagged_and_named() {
    let (folder, mut slow) = (learned(1, 600), cases(2, 300));
    let step = |id: usize| ["check", "bill", "send", "close"][id % 4];
    for Case { id, events, .. } in &mut slow {
        let at = events.iter().position(|event| event.0 == step(*id)).unwrap();
        let delay = 100.0 * usual(step(*id)) - (events[at].1 - events[at - 1].1);
        events[at..].iter_mut().for_each(|event| event.1 += delay);
    }
    let table = predict(&folder, &slow, "--explain");
    assert!(named(&table, |id| format!("`{}` came ", step(id))) >= 0.95, "{table}");
    assert!(
        column(&table, "reason")[0].starts_with("`check` came 100 minutes after `open`; usually "),
        "{table}"
    );
}

#[test]
fn a_stuck_case_is_flagged_once_it_is_overdue() {
    let (folder, stuck) = (learned(1, 600), cut(cases(2, 300)));
    let table = predict(&folder, &stuck, "--explain --now 2026-12-01");
    assert!(named(&table, |_| "overdue: nothing for ".into()) >= 0.95, "{table}");
    let first = &stuck[..1];
    assert_eq!(column(&predict(&folder, first, ""), "anomalous"), ["0"]);
    assert_eq!(
        column(
            &predict(&folder, first, &format!("--now {}", first[0].events[0].1 + 6000.0)),
            "anomalous"
        ),
        ["1"]
    );
    folder.fails("predict m.final.json test.csv --now soon", 2, &["`soon` is no time"]);
}

#[test]
fn false_alarms_stay_at_the_rate_for_finished_and_running_traces_with_and_without_times() {
    for count in [60, 1500] {
        let rates = [1, 2, 3].map(|seed| {
            let (folder, mut later) = (learned(seed, count), cases(100 + seed, 1000));
            let finished = flagged(&predict(&folder, &later, ""));
            let lines = |cases: &[Case]| {
                String::from_iter(cases.iter().flat_map(|case| {
                    case.events.iter().map(|it| format!("{},{}\n", case.id, it.0))
                }))
            };
            let [whole, open] =
                [(later.clone(), ""), (cut(later.clone()), "--open")].map(|(cases, flag)| {
                    folder.write("plain.csv", format!("case,event\n{}", lines(&cases)));
                    flagged(&folder.ok(&format!("predict m.final.json plain.csv {flag}")).stdout)
                });
            // A snapshot in which every case is at some moment before its end.
            for case in &mut later {
                let (start, end) = (case.events[0].1, case.events[case.events.len() - 1].1);
                let age = ((end - start) * (case.id % 50) as f64 / 50.0).floor();
                case.events.retain(|event| event.1 - start <= age);
                case.events.iter_mut().for_each(|event| event.1 += 1_795_000_000.0 - start - age);
            }
            [finished, whole, open, flagged(&predict(&folder, &later, "--now 1795000000"))]
        });
        for kind in 0..4 {
            assert!(mean(rates.map(|it| it[kind])).unwrap() <= 0.0125, "{count}: {rates:?}");
        }
    }
}

#[test]
fn the_interval_of_the_remaining_time_holds_about_four_in_five() {
    for count in [200, 2000] {
        let (folder, later) = (learned(3, count), cases(4, 500));
        let table = predict(&folder, &later, "--remaining --steps");
        let numbers =
            |name| Vec::from_iter(column(&table, name).iter().map(|it| it.parse::<f64>().unwrap()));
        let [ids, positions, low, high] =
            ["id", "position", "remaining_low", "remaining_high"].map(numbers);
        let holds = |at: usize| {
            let events = &later[ids[at] as usize].events;
            (low[at]..=high[at])
                .contains(&(events[events.len() - 1].1 - events[positions[at] as usize - 1].1))
        };
        let share = mean((0..ids.len()).map(|at| f64::from(u8::from(holds(at))))).unwrap();
        assert!((0.75..=0.88).contains(&share), "{count}: {share}");
        let figures = folder.ok("evaluate m.final.json test.csv --json").stdout;
        let figures: serde_json::Value = serde_json::from_str(&figures).unwrap();
        assert!((figures["remaining_coverage"].as_f64().unwrap() - share).abs() < 1e-9);
    }
}

#[test]
fn an_unfinished_trace_is_judged_on_what_it_has_so_far() {
    let folder = Folder::new();
    folder.write("finished.txt", "open check pay close\nopen check deny close\n".repeat(60));
    folder
        .write("running.txt", "open check\nopen check pay\nopen pay\n")
        .ok("learn finished.txt --outputfile m");
    for flag in ["--open", "--next 1"] {
        let said = folder.ok(&format!("predict m.final.json running.txt --explain {flag}"));
        assert_eq!(column(&said.stdout, "anomalous"), ["0", "0", "1"]);
        assert_eq!(
            column(&said.stdout, "reason")[2],
            "after `open`, expected `check` (100%), got `pay`"
        );
        assert_eq!(said.stderr, "");
    }
    assert!(folder.ok("predict m.final.json running.txt").stderr.contains("use --open"));
    folder.fails("predict m.final.json running.txt --remaining", 1, &["no remaining times"]);
    folder.fails("predict m.final.json running.txt --now 2027-01-01", 2, &["--now needs times"]);
}

#[test]
fn numbered_steps_are_no_waits() {
    let rows = (0..200).flat_map(|case| {
        (0..3).map(move |step| format!("{case},e{step},{}\n", step * (1 + case % 3)))
    });
    let folder = Folder::new();
    let said = folder
        .write("log.csv", format!("id,symb,step\n{}", String::from_iter(rows)))
        .ok("learn log.csv --outputfile m");
    assert!(
        said.stderr.contains("time `step`") && !said.stderr.contains("waits"),
        "{}",
        said.stderr
    );
}

#[test]
fn cases_that_are_still_running_in_the_training_log_teach_no_ends_and_no_short_times() {
    // Cases start every 20 s for as long as about three of them take, and then the log is exported.
    let (folder, mut log) = (Folder::new(), cases(1, 1500));
    let now = log[0].events[0].1 + 20.0 * 1500.0;
    let mut running = 0;
    for case in &mut log {
        case.events.iter_mut().for_each(|event| event.1 -= 280.0 * case.id as f64);
        running += usize::from(case.events.iter().any(|event| event.1 > now));
        case.events.retain(|event| event.1 <= now);
    }
    folder.write("train.csv", csv(&log, 0));
    let said = folder.ok(&format!("learn train.csv {COLUMNS} --outputfile m")).stderr;
    let taken: usize =
        said.split("took ").nth(1).unwrap().split(' ').next().unwrap().parse().unwrap();
    assert!(
        running > 300 && (0.98..=1.0).contains(&(taken as f64 / running as f64)),
        "{running}: {said}"
    );
    assert!(!said.contains("the hour of the day"), "{said}");

    let stuck = predict(&folder, &cut(cases(2, 300)), "--explain --now 2026-12-01");
    assert!(named(&stuck, |_| "overdue: nothing for ".into()) >= 0.95, "{stuck}");
    let later = cases(3, 1000);
    assert!(flagged(&predict(&folder, &later, "")) <= 0.0125);
    let begun = [Case { events: later[0].events[..1].to_vec(), ..later[0].clone() }];
    let left: f64 =
        column(&predict(&folder, &begun, "--remaining"), "remaining")[0].parse().unwrap();
    let is_shorter = |case: &Case| case.events.last().unwrap().1 - case.events[0].1 < left;
    let share = mean(later.iter().map(|case| f64::from(u8::from(is_shorter(case))))).unwrap();
    assert!((0.45..=0.55).contains(&share), "{share}");
}

#[test]
fn traces_that_never_end_are_all_learned_from() {
    let rows = (0..60).flat_map(|step| {
        (0..30).map(move |id| {
            format!("{id},e{},{}\n", step % 3, 1_790_000_000 + 60 * step + id % (2 + step % 5))
        })
    });
    let folder = Folder::new();
    folder.write("log.csv", format!("id,symb,time\n{}", String::from_iter(rows)));
    let said = folder.ok("learn log.csv --outputfile m").stderr;
    assert!(said.contains("still running (30), so their last events count as ends"), "{said}");
}

#[test]
fn times_since_1970_are_waits_whatever_their_column_is_called() {
    let folder = Folder::new();
    folder.write("log.csv", csv(&cases(1, 100), 0).replacen("time", "order_time", 1));
    let said = folder.ok(&format!("learn log.csv {COLUMNS} --outputfile m")).stderr;
    assert!(said.contains("most of the time passes in these waits"), "{said}");
}
