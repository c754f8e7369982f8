//! Logs of events in a stream.

use std::collections::BTreeMap;

use mergeforest::particle::{Cell, Families};
use mergeforest::stream::{Batch, Feed, Session};
use mergeforest::traces::{Item, Note};
use mergeforest::{Settings, Source, limits};
use proptest::prelude::*;

use crate::common::{Folder, Outcome, column};
use crate::files::{mangled, read_with};
use crate::properties::seeded;
use crate::reading::assert_has;
use crate::running::Running;

/// Each trace that a session makes of `feed` as `ID: SYMBOL ...`, or why not, and its notes.
fn gathered(feed: &str, flags: &[(&str, &str)]) -> mergeforest::Result<(Vec<String>, Vec<Note>)> {
    let change = |settings: &Settings| {
        let mut settings = settings.clone();
        flags.iter().try_for_each(|(key, value)| settings.set(key, value)).map(|()| settings)
    };
    let mut session = Session::open(None, &Families::default(), change)?;
    let source = Source::live("t", feed.as_bytes())?;
    let (mut feed, mut batches) =
        (Feed::open(source, session.learner(), session.settings())?, vec![]);
    while let Some(item) = feed.read_next()? {
        batches.extend(session.gather(item)?);
    }
    while let Some(batch) = session.flush_one()? {
        batches.push(batch);
    }
    let show = |Item { content, .. }: Item<Batch>| match content {
        Err(cause) => vec![cause],
        Ok(Batch { id, records }) => Vec::from_iter(records.iter().map(|record| {
            let Cell::Tokens(symbols) = &record.cells[0] else { panic!("{record:?}") };
            format!("{}: {}", id.as_deref().unwrap_or("?"), symbols.join(" "))
        })),
    };
    let notes = session.take_notes().into_iter().chain(session.note_on_splits());
    Ok((batches.into_iter().flat_map(show).collect(), notes.collect()))
}

const LOG: &str = "id,symb\nA,in\nB,in\nA,get\nA,out\nC,in\nC,get\nC,put\nB,out\nA,in\n";

const XES: &str = "<log>\n<trace><string key='concept:name' value='A'/>\n\
    <event><string key='concept:name' value='in'/></event><event><string key='concept:name' value='out'/></event>\n\
    </trace>\n<trace/>\n<trace><event/></trace>\n<trace><event><string key='concept:name' value='in'/></event></trace>\n</log>\n";

#[test]
fn a_trace_is_over_at_an_end_symbol_when_it_is_idle_or_with_the_feed() {
    let (traces, notes) = gathered(LOG, &[]).unwrap();
    assert_eq!(traces, ["C: in get put", "B: in out", "A: in get out in"]);
    assert_eq!(notes, []);

    let (traces, notes) = gathered(LOG, &[("end-symbol", "out,gone")]).unwrap();
    assert_eq!(traces, ["A: in get out", "B: in out", "C: in get put", "A: in"]);
    assert_eq!(notes, []);

    // Five events of others stand between those of B, and four between those of A.
    let (traces, notes) = gathered(LOG, &[("idle-events", "5")]).unwrap();
    assert_eq!(traces, ["B: in", "C: in get put", "B: out", "A: in get out in"]);
    assert_eq!(notes.len(), 1);
    assert_has(
        &notes[0].to_string(),
        &["warning: traces that were split", ": 1, first `B` at line 9"],
    );
}

#[test]
fn a_trace_that_a_file_could_not_have_is_skipped_whole_and_by_name() {
    let log = "id,symb,time\nA,b,2\nB,a,1\nA,a,1x\nB,b\n,c,3\n";
    let (traces, _) = gathered(log, &[]).unwrap();
    assert_has(&traces.join("\n"), &["2 of the header's 3", "id is blank", "B: a\n"]);
    assert_has(&traces[3], &["whole trace `A`", "line 4", "--time-column none"]);
    assert_eq!(gathered(&log.replace("1x", "1"), &[]).unwrap().0[3], "A: a b");
}

#[test]
fn xes_ends_its_own_traces() {
    let (traces, _) = gathered(XES, &[("idle-events", "1")]).unwrap();
    assert_eq!([&traces[0], &traces[1], &traces[3]], ["A: in out", ": ", ": in"]);
    assert_has(&traces[2], &["whole trace", "line 6", "no symbol"]);
    assert_has(&gathered(&XES.replace("</log>", ""), &[]).unwrap_err().to_string(), &["cut short"]);
}

#[test]
fn the_limits_of_memory_end_traces_with_a_warning_and_lose_no_event() {
    let symbol = "x".repeat(1 << 19);
    let count = limits::OPEN_BYTES / symbol.len() + 2;
    for ids in [1, count] {
        let rows = (0..count).map(|row| format!("{},{symbol}\n", row % ids));
        let (traces, notes) =
            gathered(&format!("id,symb\n{}", String::from_iter(rows)), &[]).unwrap();
        let lengths = traces.iter().map(|trace| trace.split(' ').count() - 1);
        assert!(lengths.clone().all(|length| length * symbol.len() <= limits::OPEN_TRACE_BYTES));
        assert_eq!(lengths.sum::<usize>(), count);
        assert_has(&notes[0].to_string(), &["warning: the trace `0` is ended at line"]);
    }
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn a_live_log_has_the_traces_of_the_file_unless_a_split_is_reported(
        events in proptest::collection::vec((0..6u8, 0..4u8, 0..9u8), 1..40),
        idle in 1..30usize,
        (json, windows) in any::<(bool, bool)>(),
    ) {
        // No two times are equal, since only a file can list such events backwards.
        let events = Vec::from_iter(events.iter().zip(0..).map(|(&(id, symbol, at), row)| (id, symbol, 100 * u32::from(at) + row)));
        let row = |&(id, symbol, at): &(u8, u8, u32)| match json {
            true => format!("{{\"id\":{id},\"symb\":\"s{symbol}\",\"at\":{at}}}\n"),
            false => format!("{id},s{symbol},{at}\n"),
        };
        let log = if json { "" } else { "id,symb,at\n" }.to_owned() + &String::from_iter(events.iter().map(row));
        let (idle_text, size) = (idle.to_string(), if windows { "1" } else { "0" });
        let flags = [("time-column", "at"), ("slidingwindow", size), ("swsize", "1"), ("swstride", "1"), ("idle-events", &idle_text)];
        let (traces, notes) = gathered(&log, &flags).unwrap();

        let mut latest = BTreeMap::new();
        let gaps = events.iter().enumerate().filter_map(|(row, (id, ..))| Some(row - latest.insert(id, row)?));
        let splits = gaps.filter(|&gap| gap > idle).count();
        prop_assert_eq!(notes.len(), splits.min(1));
let count = format!(": {splits}, first");
prop_assert!(notes.iter().all(|note| note.to_string().contains(&count)));
        let symbols = |traces: Vec<String>| {
            let mut traces = Vec::from_iter(traces.iter().map(|trace| trace.split_once(": ").unwrap().1.to_owned()));
            traces.sort();
            traces
        };
        let (live, file) = (symbols(traces), symbols(read_with("t", &log, &flags).unwrap()));
        prop_assert_eq!(live.join(" ").split(' ').count(), events.len());
        prop_assert!(splits > 0 || live == file);
    }

    #[test]
    fn a_mangled_live_log_comes_to_an_end(text in prop_oneof![mangled(LOG.into()), mangled(XES.into())]) {
        if let Ok((traces, _)) = gathered(&text, &[("idle-events", "2")]) {
            prop_assert!(traces.len() <= text.len());
        }
    }
}

fn stream(folder: &Folder, flags: &str, feed: &str) -> Outcome {
    let outcome = folder.run(&format!("stream --nrestimators 1 --end-symbol out {flags}"), feed);
    assert_eq!(outcome.code, Some(0), "{}", outcome.stderr);
    outcome
}

#[test]
fn a_checkpoint_keeps_the_open_traces_wherever_the_log_is_cut() {
    let folder = Folder::new();
    let scores = |csv: &str| {
        Vec::from_iter(column(csv, "id").into_iter().zip(column(csv, "log_probability")))
    };
    let whole = stream(&folder, "--checkpoint whole --flush", LOG).stdout;
    assert_eq!(
        [column(&whole, "id"), column(&whole, "line")],
        [["A", "B", "C", "A"], ["2", "3", "6", "10"]]
    );
    assert_eq!(stream(&folder, "", LOG).stdout, whole);

    let rows = Vec::from_iter(LOG.split_inclusive('\n'));
    for cut in 2..=rows.len() {
        let first = stream(&folder, &format!("--checkpoint c{cut}"), &rows[..cut].concat());
        assert_has(&first.stderr, &["a trace is over at `out`", "the checkpoint keeps", "--flush"]);
        let saved = folder.read(&format!("c{cut}"));
        // The columns of the next file are the other way round.
        let swapped = |row: &&str| Vec::from_iter(row.trim().rsplit(',')).join(",") + "\n";
        let rest = String::from_iter(rows[..1].iter().chain(&rows[cut..]).map(swapped));
        for (resume, feed) in [("continue", &*rest), ("replay", LOG)] {
            let flags = format!("--checkpoint c --resume {resume} --flush");
            let second = stream(folder.write("c", &saved), &flags, feed).stdout;
            assert_eq!([scores(&first.stdout), scores(&second)].concat(), scores(&whole), "{cut}");
        }
        assert!(folder.read("c") == folder.read("whole"));
    }

    let flushed = stream(&folder, "--checkpoint c3 --resume continue --flush", "");
    assert_eq!(column(&flushed.stdout, "id"), ["A", "B"]);
    let late = stream(&folder, "--checkpoint c3 --resume continue", "id,symb\nB,out\n");
    assert_has(&late.stderr, &["were split", ": 1, first `B`"]);
    let other = folder.run("stream --checkpoint c4 --resume replay", &LOG.replace("get", "got"));
    assert_has(&other.stderr, &["does not start with"]);
    folder.write("c", folder.read("c4").replace("\"lines\":[3]", "\"lines\":[3,4]"));
    folder.fails("stream --checkpoint c --resume continue", 1, &["damaged"]);
}

#[test]
#[cfg(unix)]
fn a_trace_is_answered_as_it_ends_and_a_signal_loses_no_other_without_a_word() {
    let xes = &XES[..XES.find("</trace>").unwrap() + "</trace>".len()];
    let log = "id,symb\nB,in\nA,out\n";
    for (feed, flags, said) in [
        (log, "--checkpoint c", "keeps 1 open trace"),
        (log, "", "without scoring 1 open trace"),
        (xes, "", ""),
    ] {
        let folder = Folder::new();
        let line = format!("mergeforest stream --nrestimators 1 --end-symbol out {flags}");
        let mut running = Running::start(&folder, &line);
        running.send(feed);
        assert_eq!(column(&running.answer(), "id"), ["A"]);
        crate::safety::signal(&running.child, "TERM");
        running.wait();
        assert_has(&String::from_iter(std::iter::from_fn(|| running.message())), &[said]);
        if !flags.is_empty() {
            let resumed = stream(&folder, "--checkpoint c --resume continue", "id,symb\nB,out\n");
            assert_eq!(
                [column(&resumed.stdout, "id"), column(&resumed.stdout, "line")],
                [["B"], ["2"]]
            );
        }
    }
}
