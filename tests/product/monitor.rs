//! Alarms in a live feed, on the event that causes them.

use crate::common::{Folder, column, mean, shared};
use crate::shop::{COLUMNS, cases, csv, flagged};
use crate::waits::learned;

/// The cells in `names` of the rows that are flagged.
fn alarms(table: &str, names: &[&str]) -> Vec<String> {
    let columns = Vec::from_iter(names.iter().map(|name| column(table, name)));
    let flagged = column(table, "anomalous").into_iter().enumerate().filter(|row| row.1 == "1");
    flagged
        .map(|(row, _)| Vec::from_iter(columns.iter().map(|cells| &*cells[row])).join(" "))
        .collect()
}

#[test]
fn a_learned_model_raises_alarms_on_events_and_on_silence() {
    let (folder, mut feed) = (learned(1, 1500), cases(2, 60));
    feed[3].events[1].0 = "refund";
    feed[5].events.truncate(2);
    let (feed, before) = (csv(&feed, 0), folder.read("m.final.json"));
    let line = 1 + feed.lines().position(|line| line.contains("refund")).unwrap();
    for model in ["m.final.json", "--checkpoint m.final.json --resume continue"] {
        let table = folder.run(&format!("stream {model} --explain"), &feed).stdout;
        let found = alarms(&table, &["id", "when", "line", "reason"]);
        assert!(
            found[0].starts_with(&format!("3 event {line} after `open`, expected `check`")),
            "{found:?}"
        );
        assert!(
            found
                .iter()
                .any(|it| it.starts_with("5 overdue ") && it.contains("overdue: nothing for")),
            "{found:?}"
        );
        assert_eq!(std::collections::BTreeSet::from_iter(column(&table, "id")).len(), 60);
    }
    assert_eq!(folder.read("m.final.json"), before);
    let steps = column(&folder.run("stream m.final.json --steps", &feed).stdout, "when");
    assert_eq!(steps.iter().filter(|when| *when == "event").count(), feed.lines().count() - 1);

    let said = folder.run(
        "stream m.final.json",
        "case,event,time,amount\n1,open,noon,5\n2,open,1790000000,lots\n",
    );
    assert!(
        ["stdin:2", "`noon` is no time", "stdin:3", "`lots`"]
            .iter()
            .all(|it| said.stderr.contains(it)),
        "{}",
        said.stderr
    );
}

#[test]
fn testing_at_every_event_keeps_the_rate() {
    for count in [100, 1500] {
        let rates = [1, 2, 3].map(|seed| {
            flagged(
                &learned(seed, count)
                    .run("stream m.final.json", &csv(&cases(9 + seed, 1500), 0))
                    .stdout,
            )
        });
        assert!(mean(rates).unwrap() <= 0.0125, "{rates:?}");
    }
}

#[test]
fn a_learner_raises_alarms_on_events_too_and_keeps_the_rate() {
    use rand::{Rng, SeedableRng};
    let rng = &mut rand_chacha::ChaCha8Rng::seed_from_u64(1);
    let mut feed = cases(2, 3000);
    // Rare slips make the flag work at its rate.
    for case in &mut feed {
        let slips = Vec::from_iter((0..2).map(|_| rng.random_range(1..30 * case.events.len())));
        for at in slips.into_iter().filter(|&at| at + 1 < case.events.len()).collect::<Vec<_>>() {
            case.events[at].0 = ["pay", "send", "check", "bill", "open"][rng.random_range(0..5)];
        }
    }
    (1..4).for_each(|at| feed[2500].events[at].0 = ["refund", "hack", "wipe"][at - 1]);
    let table = Folder::new()
        .run(&format!("stream {COLUMNS} --end-symbol close --explain"), &csv(&feed, 0))
        .stdout;
    assert!(
        alarms(&table, &["id", "when", "reason"])
            .iter()
            .any(|it| it.starts_with("2500 event after `open`"))
    );
    assert!(flagged(&table) <= 0.0125, "{}", flagged(&table));
}

#[test]
fn the_end_of_a_trace_whose_events_were_tested_gets_a_quarter_of_the_rate() {
    let trace =
        |id: usize| ["a", ["b", "c", "d"][usize::from(id % 9 == 8) + usize::from(id % 45 == 44)]];
    let events = (0..300).flat_map(|id| trace(id).map(|symbol| format!("{id},{symbol}\n")));
    let lines = String::from_iter((0..300).map(|id| trace(id).join(" ") + "\n"));
    let events = format!("id,symb\n{}", String::from_iter(events));
    for (flags, feed, rate) in [("", lines, 0.2), ("--end-symbol b,c,d", events, 0.05)] {
        let table = Folder::new().run(&format!("stream --false-alarms 0.2 {flags}"), &feed).stdout;
        let [rows, p_values, flags] = ["row", "p_value", "anomalous"].map(|it| column(&table, it));
        let ends = (0..rows.len()).filter(|&at| !rows[at].is_empty());
        let ends =
            Vec::from_iter(ends.map(|at| (p_values[at].parse::<f64>().unwrap(), flags[at] == "1")));
        assert!(
            [0.0..0.05, 0.06..0.2].iter().all(|range| ends.iter().any(|it| range.contains(&it.0)))
        );
        assert!(ends.iter().all(|&(p_value, flag)| flag == (p_value <= rate)), "{ends:?}");
    }
}

#[test]
fn the_end_of_a_feed_is_no_drift_and_split_traces_give_one_warning() {
    let mut feed = cases(2, 1500);
    // The last 400 cases have all just begun.
    let end = feed[1099].events.last().unwrap().1 + 30_000.0;
    for (offset, case) in feed[1100..].iter_mut().enumerate() {
        case.events = vec![("open", end + offset as f64), ("check", end + 400.0 + offset as f64)];
    }
    let (folder, feed) = (Folder::new(), csv(&feed, 0));
    for ending in ["--end-symbol close", "--idle-events 1000"] {
        let said = folder.run(&format!("stream {COLUMNS} {ending}"), &feed);
        assert!(
            !said.stderr.contains("drift") && flagged(&said.stdout) <= 0.0125,
            "{}",
            said.stderr
        );
        assert_eq!(column(&said.stdout, "when").iter().filter(|when| *when == "open").count(), 400);
    }
    let said = folder.run(&format!("stream {COLUMNS} --idle-events 20"), &feed).stderr;
    assert_eq!(said.matches("split").count(), 1, "{said}");
}

#[test]
fn a_drift_says_when_and_what_changed() {
    let mut feed = cases(2, 2000);
    let events = feed[1200..].iter_mut().flat_map(|case| &mut case.events);
    events.filter(|event| event.0 == "pay").for_each(|event| event.0 = "review");
    let said =
        Folder::new().run(&format!("stream {COLUMNS} --end-symbol close"), &csv(&feed, 0)).stderr;
    assert!(
        said.contains("(2026-09-25 ")
            && said.contains("after `send`, `review` went from 0.00% to 6"),
        "{said}"
    );
}

#[test]
#[ignore = "needs ../shared"]
fn the_one_login_of_openssh_is_reported_on_its_line() {
    let (folder, path) = (Folder::new(), shared("data/raw/OpenSSH_2k.log.gz"));
    let log = mergeforest::files::Text::open(path.as_ref()).unwrap().content;
    let earlier = String::from_iter(log.split_inclusive('\n').take(955));
    for training in [&earlier, &log] {
        folder.write("auth.log", training).ok("learn auth.log --pattern syslog --id-column pid --template-column message --outputfile m");
        let found = alarms(
            &folder.run("stream m.final.json --explain", &log).stdout,
            &["line", "when", "reason"],
        );
        assert!(
            found
                .iter()
                .any(|it| it.starts_with("956 event ") && it.contains("got `Accepted password")),
            "{found:?}"
        );
    }
}
