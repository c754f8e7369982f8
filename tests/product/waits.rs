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
        assert!((figure(&figures, "remaining_coverage") - share).abs() < 1e-9);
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

/// A log whose cases start every 20 s for as long as about three of them take, and how many are then still running.
fn exported(seed: u64) -> (Vec<Case>, usize) {
    let mut log = cases(seed, 1500);
    let now = log[0].events[0].1 + 20.0 * 1500.0;
    let mut running = 0;
    for case in &mut log {
        case.events.iter_mut().for_each(|event| event.1 -= 280.0 * case.id as f64);
        running += usize::from(case.events.iter().any(|event| event.1 > now));
        case.events.retain(|event| event.1 <= now);
    }
    (log, running)
}

/// Gives the last event of the first cases a date that is some `years` ahead.
fn misdate(log: &mut [Case], years: &[f64]) {
    log.iter_mut()
        .zip(years)
        .for_each(|(case, years)| case.events.last_mut().unwrap().1 += years * 31_536_000.0);
}

#[test]
fn a_few_dates_in_the_future_make_no_other_trace_overdue() {
    let (folder, (mut log, _)) = (learned(1, 600), exported(2));
    log[9].events.truncate(2);
    let run = |log: &[Case]| {
        let said = folder.write("test.csv", csv(log, 0)).ok("predict m.final.json test.csv");
        (
            std::collections::BTreeSet::from_iter(crate::monitor::alarms(&said.stdout, &["id"])),
            said.stderr,
        )
    };
    let (mut expected, said) = run(&log);
    assert!(expected.contains("9") && said.is_empty(), "{said}");
    misdate(&mut log, &[0.01, 1.0, 1.0]);
    expected.extend(["0", "1", "2"].map(String::from));
    let (found, said) = run(&log);
    assert_eq!(found, expected);
    assert!(said.contains("long after all others: 3, first at line 2;"), "{said}");
}

#[test]
fn cases_that_are_still_running_in_the_training_log_teach_no_ends_and_no_short_times() {
    let (folder, (mut log, running)) = (Folder::new(), exported(1));
    misdate(&mut log, &[1.0]);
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

/// The log of `cases` without the time of each one's `blank` event.
fn with_blanks(cases: Vec<Case>, blank: impl Fn(&Case) -> Option<usize>) -> String {
    let mut log = "case,event,time,amount\n".to_owned();
    for case in &cases {
        for (at, (event, time)) in case.events.iter().enumerate() {
            let time = if blank(case) == Some(at) { String::new() } else { time.to_string() };
            log += &format!("{},{event},{time},{}\n", case.id, case.amount);
        }
    }
    log
}

#[test]
fn the_waits_around_a_blank_time_are_neither_judged_nor_learned() {
    // The wait for `review` is far too long for the `send` after it.
    let review = |case: &Case| case.events.iter().position(|it| it.0 == "review");
    let (folder, mut later) = (learned(1, 600), cases(2, 300));
    later[0].events.last_mut().unwrap().1 += 100.0 * usual("close");
    (later[1].events, later[2].events) = (later[1].events[..1].into(), later[2].events[..2].into());
    let log = with_blanks(later, |case| match case.id {
        0..3 => Some(case.id / 2),
        _ => review(case),
    });
    folder.write("test.csv", &log);
    for command in ["predict m.final.json test.csv", "stream m.final.json"] {
        let table = folder.run(&format!("{command} --explain"), &log).stdout;
        let found = crate::monitor::alarms(&table, &["id", "reason"]);
        assert!(found[0].starts_with("0 `close` came ") && flagged(&table) <= 0.02, "{found:?}");
        assert!(!found.iter().any(|it| it.starts_with("1 ") || it.starts_with("2 ")), "{found:?}");
    }
    let figures = folder.ok("evaluate m.final.json test.csv --json").stdout;
    assert!(figure(&figures, "remaining_error") > 0.0);

    let log = with_blanks(cases(1, 600), |case| review(case).filter(|_| case.id % 3 > 0));
    folder.write("train.csv", log).ok(&format!("learn train.csv {COLUMNS} --outputfile m"));
    let mut slow = Vec::from_iter(cases(2, 60).into_iter().filter(|case| review(case).is_some()));
    for case in &mut slow {
        let send = review(case).unwrap() + 1;
        case.events[send..].iter_mut().for_each(|event| event.1 += 20.0 * usual("send"));
    }
    let table = predict(&folder, &slow, "--explain");
    assert!(named(&table, |_| "`send` came ".into()) >= 0.95, "{table}");
}

fn figure(json: &str, name: &str) -> f64 {
    serde_json::from_str::<serde_json::Value>(json).unwrap()[name].as_f64().unwrap()
}

#[test]
fn running_test_cases_do_not_count_as_finished_in_the_error_of_the_remaining_time() {
    let folder = learned(1, 600);
    let [whole, cut] = [cases(2, 1500), exported(2).0].map(|log| {
        let said =
            folder.write("test.csv", csv(&log, 0)).ok("evaluate m.final.json test.csv --json");
        ["remaining_error", "remaining_coverage"].map(|name| figure(&said.stdout, name))
    });
    // The log is too short to show the longest cases. Just to leave out the running ones lowers the error by 14%.
    assert!(
        (cut[0] / whole[0] - 1.0).abs() < 0.1 && (cut[1] - whole[1]).abs() < 0.02,
        "{whole:?} {cut:?}"
    );
}
