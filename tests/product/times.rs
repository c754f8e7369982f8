//! Times as people write them: which column is the time, how it is read, and what it orders and cuts.

use std::io::Write;

use jiff::civil::{DateTime, datetime};
use mergeforest::settings::Strategy as Learner;
use mergeforest::traces::{self, Purpose};
use mergeforest::{Settings, Source, learn};
use proptest::prelude::*;
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;

use crate::common::{Folder, column};
use crate::files::{error, read, read_with};
use crate::properties::seeded;
use crate::reading::assert_has;

/// Patterns for the date library, or units of numbers. A `;` parts two columns.
const SPELLINGS: [&str; 22] = [
    "%Y-%m-%d %H:%M:%S",
    "%Y-%m-%dT%H:%M:%S%.3fZ",
    "%Y/%m/%d %H:%M",
    "%d.%m.%Y %H:%M",
    "%-m/%-d/%Y %-I:%M %p",
    "%d/%m/%y %-H:%M",
    "%d-%b-%Y %H:%M:%S",
    "%b %-d, %Y @ %H:%M:%S.000",
    "%d/%b/%Y:%H:%M:%S +0200",
    "%b %e %H:%M:%S",
    "%a, %d %b %Y %H:%M:%S GMT",
    "%Y-%m-%d %H:%M:%S +0000 UTC",
    "%a %b %e %H:%M:%S %Y",
    "%A, %B %-d, %Y %-I:%M:%S %p",
    "%Y%m%d%H%M%S",
    "%y%m%d;%H%M%S",
    "%d.%m.%Y;%-H:%M",
    "%H:%M:%S;%Y-%m-%d",
    "s",
    "ms",
    "us",
    "ns",
];

fn spelled(time: DateTime, spelling: &str) -> String {
    let seconds = time.duration_since(datetime(1970, 1, 1, 0, 0, 0, 0)).as_secs();
    match ["s", "ms", "us", "ns"].iter().position(|unit| *unit == spelling) {
        Some(power) => (seconds * 1000i64.pow(power as u32)).to_string(),
        None => time.strftime(spelling).to_string(),
    }
}

/// A workbook whose sheets have these names and rows of text.
pub fn workbook(sheets: &[(&str, Vec<Vec<String>>)]) -> Vec<u8> {
    let (mut listed, mut links, mut parts) = (String::new(), String::new(), Vec::new());
    for (number, (name, rows)) in sheets.iter().enumerate() {
        listed += &format!("<sheet name='{name}' sheetId='{number}' r:id='r{number}'/>");
        links += &format!(
            "<Relationship Id='r{number}' Type='http://schemas.openxmlformats.org/officeDocument/2006/relationships/worksheet' Target='worksheets/{number}.xml'/>"
        );
        let cell = |text: &String| match text.strip_prefix('=') {
            Some(days) => format!("<c s='1'><v>{days}</v></c>"),
            None => format!("<c t='inlineStr'><is><t>{text}</t></is></c>"),
        };
        let rows = rows
            .iter()
            .map(|row| format!("<row>{}</row>", String::from_iter(row.iter().map(cell))));
        parts.push((
            format!("xl/worksheets/{number}.xml"),
            format!("<worksheet><sheetData>{}</sheetData></worksheet>", String::from_iter(rows)),
        ));
    }
    let main = "<Relationship Id='r' Type='http://schemas.openxmlformats.org/officeDocument/2006/relationships/officeDocument' Target='xl/workbook.xml'/>";
    parts.extend([
        ("_rels/.rels".into(), format!("<Relationships>{main}</Relationships>")),
        ("xl/workbook.xml".into(), format!("<workbook xmlns:r='http://schemas.openxmlformats.org/officeDocument/2006/relationships'><sheets>{listed}</sheets></workbook>")),
        ("xl/_rels/workbook.xml.rels".into(), format!("<Relationships>{links}</Relationships>")),
        ("xl/styles.xml".into(), "<styleSheet><cellXfs><xf numFmtId='0'/><xf numFmtId='22'/></cellXfs></styleSheet>".into()),
    ]);
    let mut archive = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    for (name, text) in parts {
        let stored = zip::write::SimpleFileOptions::default()
            .compression_method(zip::CompressionMethod::Stored);
        archive.start_file(name, stored).unwrap();
        archive.write_all(text.as_bytes()).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

/// The files of a log with this `header` and these `rows`, in the format with this number.
fn saved(format: usize, header: &[String], rows: &[Vec<String>]) -> Vec<Vec<u8>> {
    let table = |rows: &[Vec<String>], glue: &str| {
        let line = |row: &[String]| format!("\"{}\"\n", row.join(&format!("\"{glue}\"")));
        (line(header) + &String::from_iter(rows.iter().map(|row| line(row)))).into_bytes()
    };
    let objects = rows.iter().map(|row| {
        serde_json::Map::from_iter(
            header.iter().cloned().zip(row.iter().map(|cell| cell.as_str().into())),
        )
    });
    let attributes = |row: &Vec<String>| {
        String::from_iter(
            header
                .iter()
                .zip(row)
                .map(|(key, value)| format!("<string key='{key}' value='{value}'/>")),
        )
    };
    vec![match format {
        0 => table(rows, ","),
        1 => table(rows, "\t"),
        2 => String::from_iter(objects.map(|object| serde_json::json!(object).to_string() + "\n"))
            .into(),
        3 => serde_json::to_vec(&Vec::from_iter(objects)).unwrap(),
        4 => serde_json::to_vec_pretty(&Vec::from_iter(objects)).unwrap(),
        5 => format!(
            "<log><trace>{}</trace></log>",
            String::from_iter(rows.iter().map(|row| format!("<event>{}</event>", attributes(row))))
        )
        .into(),
        6 => workbook(&[("log", [&[header.to_vec()], rows].concat())]),
        7 => String::from_iter(rows.iter().map(|row| row.join(" | ") + "\n")).into(),
        _ => return rows.chunks(25).map(|part| table(part, ";")).collect(),
    }]
}

/// The automata and the symbols that are learned from `rows`.
fn model(format: usize, spelling: &str, rows: &[(usize, usize, DateTime)]) -> serde_json::Value {
    let row = |&(case, step, time): &(usize, usize, DateTime)| {
        [format!("c{case}"), format!("step {step}")]
            .into_iter()
            .chain(spelled(time, spelling).split(';').map(String::from))
            .collect()
    };
    let rows: Vec<Vec<String>> = rows.iter().map(row).collect();
    let header = &["case", "what", "when", "x"].map(String::from)[..rows[0].len()];
    let mut settings = Settings::for_strategy(Learner::Alergia);
    let groups = Vec::from_iter(header.iter().map(|name| format!("(?<{name}>[^|]*)")));
    let pattern = if format == 7 { groups.join(r"\|") } else { String::new() };
    for (key, value) in [("id-column", "case"), ("symbol-column", "what"), ("pattern", &pattern)] {
        settings.set(key, value).unwrap();
    }
    let files = saved(format, header, &rows);
    let mut sources = files.iter().map(|bytes| Source::new("log", &bytes[..]).unwrap());
    let sample =
        traces::parse(sources.next().unwrap().followed_by(sources), &settings, Purpose::Learn);
    let sample = sample.unwrap_or_else(|error| panic!("{spelling} in format {format}: {error}"));
    let file: serde_json::Value =
        serde_json::from_str(&learn(&sample, &settings, &()).unwrap().model.to_json()).unwrap();
    serde_json::json!(["members", "alphabet"].map(|key| &file["mergeforest"][key]))
}

proptest! {
    #![proptest_config(seeded(3))]

    #[test]
    fn one_log_in_every_format_spelling_and_order_of_rows_gives_one_model(
        cases in proptest::collection::vec((0..20_000i64, proptest::collection::vec((0..4usize, 1..900i64), 1..7)), 12..20),
        seed: u64,
    ) {
        // It runs over the New Year.
        let mut rows = Vec::new();
        for (case, (start, steps)) in cases.into_iter().enumerate() {
            let mut time = datetime(2030, 12, 22, 0, 0, 0, 0) + jiff::SignedDuration::from_mins(start);
            for (step, wait) in steps {
                time += jiff::SignedDuration::from_mins(wait);
                rows.push((case, step, time));
            }
        }
        let (expected, mut oldest_first) = (model(0, SPELLINGS[0], &rows), rows.clone());
        oldest_first.sort_by_key(|row| row.2);
        let (newest_first, mut shuffled) = (oldest_first.iter().rev().copied().collect(), rows.clone());
        shuffled.shuffle(&mut ChaCha8Rng::seed_from_u64(seed));
        for (order, rows) in [rows, oldest_first, newest_first, shuffled].iter().enumerate() {
            for (format, spelling) in (0..9).flat_map(|format| SPELLINGS.map(|spelling| (format, spelling))) {
                prop_assert!(model(format, spelling, rows) == expected, "{spelling} in format {format} and order {order}");
            }
        }
    }
}

#[test]
fn events_with_one_time_keep_the_direction_of_the_file() {
    assert_eq!(
        read("t", "id,symb,on\n1,d,2030-01-03\n1,c,2030-01-02\n1,b,2030-01-02\n1,a,2030-01-01\n"),
        ["?: a b c d"]
    );
    assert_eq!(
        read("t", "id,symb,on\n1,a,2030-01-01\n1,b,\n1,c,2030-01-02\n1,d,2030-01-02\n"),
        ["?: a b c d"]
    );
    let splunk = ["b", "a"].iter().zip([2, 1]).map(|(event, day)| {
        format!(
            "{{\"result\":{{\"s\":\"{event}\",\"_time\":\"2030-01-0{day} 10:00:00.000 UTC\"}}}}\n"
        )
    });
    assert_eq!(
        read_with("t", String::from_iter(splunk), &[("symbol-column", "result.s")]).unwrap(),
        ["?: a b"]
    );
}

#[test]
fn a_time_of_day_goes_with_its_date_and_may_cross_midnight() {
    let log =
        "Date,Time,id,symb\n300101,235950,1,a\n300102,4,1,b\n300102,100,2,a\n300102,109,2,b\n";
    for time in ["", "Time", "Date,Time"] {
        assert_eq!(read_with("t", log, &[("time-column", time)]).unwrap(), ["?: a b"; 2], "{time}");
    }
    assert_eq!(read("t", "id,symb,at\n1,c,10:01\n1,b,9:30\n1,a,9:05\n"), ["?: a b c"]);
    assert_eq!(read("t", "id,symb,at\n1,a,23:58\n1,b,0:03\n"), ["?: a b"]);
}

#[test]
fn times_that_leave_doubt_are_refused_with_the_flags_that_decide() {
    let either = "id,symb,at\n1,a,03/04/2030\n1,b,04/03/2030\n";
    assert_has(
        &error("t", either),
        &["t:2:", "--time-format '%d/%m/%Y' if the day", "--time-format '%m/%d/%Y'"],
    );
    assert_eq!(read_with("t", either, &[("time-format", "%d/%m/%Y")]).unwrap(), ["?: b a"]);
    assert_eq!(read("t", "id,symb,at\n1,b,03/04/2030 10:00\n1,a,03/04/2030 9:00\n"), ["?: a b"]);

    let overlapping = "id,symb,start,end\n1,a,2030-01-01,2030-01-09\n1,b,2030-01-02,2030-01-03\n";
    assert_has(&error("t", overlapping), &["--time-column start", "--time-column end"]);
    assert_eq!(read_with("t", overlapping, &[("time-column", "end")]).unwrap(), ["?: b a"]);
    assert_eq!(read("t", overlapping.replace("start", "timestamp")), ["?: a b"]);

    for (cells, cause) in [
        (
            ["1.90122E+12", "1.90122E+12", "1.90122E+12"],
            "t:2: the time in `timestamp` is `1.90122E+12`, so a spreadsheet has rounded",
        ),
        (
            ["2030-01-01", "2030-02-30", "2030-03-01"],
            "t:3: the time in `timestamp` is `2030-02-30`",
        ),
        (["2030-01-01T10:00Z", "2030-01-02T10:00Z", "2030-01-03T10:00"], "a zone or none"),
        (["week 1", "week 2", "week 3"], "--time-format"),
    ] {
        let log = format!(
            "id,symb,timestamp\n{}",
            String::from_iter(cells.map(|cell| format!("1,a,{cell}\n")))
        );
        assert_has(&error("t", log), &[cause, "--time-column none"]);
    }
}

#[test]
fn a_column_that_only_looks_like_times_does_not_scramble_the_traces() {
    let log = |name: &str, cell: fn(usize) -> String| {
        let row =
            |row: usize| format!("{},s{},{}\n", row / 4, row % 4, cell(row * row * 7919 % 28));
        format!("id,symb,{name}\n{}", String::from_iter((0..200).map(row)))
    };
    for (name, cell) in [
        ("account_id", (|number| format!("15000000{number:02}")) as fn(usize) -> String),
        ("took", |number| format!("00:{number:02}:00")),
        ("response_time", |number| number.to_string()),
    ] {
        assert_eq!(read("t", log(name, cell)), ["?: s0 s1 s2 s3"; 50], "{name}");
    }
    for (name, cell) in [
        ("due", (|day| format!("2030-01-{:02}", day + 1)) as fn(usize) -> String),
        ("time", |number| number.to_string()),
    ] {
        assert_has(&error("t", log(name, cell)), &["may not be the time", "--time-column none"]);
    }
}

#[test]
fn in_xes_the_standard_timestamp_counts() {
    let event = |name: &str, [start, end]: [u8; 2]| {
        format!(
            "<event><date key='start:timestamp' value='2030-01-0{start}T00:00:00Z'/><string key='concept:name' value='{name}'/><date key='time:timestamp' value='2030-01-0{end}T00:00:00Z'/></event>"
        )
    };
    let log = |events: [String; 2]| {
        format!(
            "<log><trace><date key='timestamp' value='2030-01-01T00:00:00Z'/>{}</trace></log>",
            events.concat()
        )
    };
    assert_eq!(read("t", log([event("a", [2, 3]), event("b", [1, 4])])), ["?: a b"]);
    assert_eq!(read("t", log([event("b", [1, 4]), event("a", [2, 3])])), ["?: a b"]);
}

#[test]
fn a_model_reads_a_short_later_file_as_it_read_its_own() {
    let folder = Folder::new();
    folder
        .write("train", "id,symb,at\n1,b,14/01/2030\n1,a,13/01/2030\n")
        .write("t", "id,symb,at\n1,b,01/03/2030\n1,a,02/02/2030\n");
    let said = folder.ok("learn train --heuristic-name alergia --outputfile m").stderr;
    assert_has(&said, &["time `at`", "put in the order of `at`"]);
    assert_eq!(column(&folder.ok("predict m.final.json t --steps").stdout, "symbol"), ["a", "b"]);
}

#[test]
fn traces_are_cut_at_long_waits_and_into_periods() {
    let log = "user,event,time\nu,a,2030-01-01 00:40\nv,x,2030-01-01 00:45\nu,b,2030-01-01 01:10\nu,c,2030-01-01 01:41\n";
    let cut = |key, value| {
        read_with("t", log, &[("id-column", "user"), ("symbol-column", "event"), (key, value)])
    };
    assert_eq!(cut("session-gap", "30m").unwrap(), ["?: a b", "?: c", "?: x"]);
    assert_eq!(cut("time-window", "1h").unwrap(), ["?: a", "?: b c", "?: x"]);
    assert_eq!(cut("session-gap", "2d").unwrap().len(), 2);
    assert_has(&cut("session-gap", "30").unwrap_err().to_string(), &["such as 90s"]);
    let untimed = read_with("t", "symb\na\nb\n", &[("session-gap", "1h")]);
    assert_has(&untimed.unwrap_err().to_string(), &["--time-column"]);
}

#[test]
fn a_log_that_was_appended_to_itself_has_each_event_once() {
    let rows = |with_times: bool| {
        let row = |row: usize| {
            format!("{},s{},{}\n", row / 3, row * row % 23, if with_times { row } else { 0 })
        };
        String::from_iter((0..60).map(row))
    };
    for rows in [rows(true), rows(false)] {
        assert_eq!(
            read("t", format!("id,symb,ts\n{rows}{rows}")),
            read("t", format!("id,symb,ts\n{rows}"))
        );
    }
}

#[test]
fn a_duration_beside_a_date_is_no_time_of_day() {
    let log = "id,symb,date,duration\n1,open,2030-03-24,00:50:00\n1,check,2030-03-24,00:10:00\n1,pay,2030-03-25,00:20:00\n";
    assert_eq!(read("t.csv", log), ["?: open check pay"]);
}

/// A model of traces that take about a minute, whose times are `date` and a time of day.
fn learned_on(date: &str) -> Folder {
    let case = |id: usize| {
        let [start, end] =
            [id, id + 1].map(|minute| format!("{date} {}:{:02}", minute / 60, minute % 60));
        format!("{id},open,{start}:00\n{id},close,{end}:{:02}\n", id % 30)
    };
    let folder = Folder::new();
    folder.write("train.csv", format!("id,symb,time\n{}", String::from_iter((0..300).map(case))));
    folder.ok("learn train.csv --outputfile m");
    folder
}

#[test]
fn a_log_of_one_day_does_not_settle_whether_the_day_comes_first() {
    let folder = learned_on("01/02/2030");
    let later = "id,symb,time\n1,open,01/03/2030 23:59:30\n1,close,01/04/2030 00:00:40\n";
    folder.write("later.csv", later).fails(
        "predict m.final.json later.csv",
        1,
        &["more than one way"],
    );
    assert_has(&folder.run("stream m.final.json", later).stderr, &["two ways", "--time-format"]);
    let told = folder.ok("predict m.final.json later.csv --time-format %m/%d/%Y").stdout;
    assert_eq!(column(&told, "anomalous"), ["0"]);
}

#[test]
fn now_has_no_year_where_the_log_has_none() {
    let folder = learned_on("Mar 24");
    folder.write("later.csv", "id,symb,time\n1,open,Mar 25 10:00:00\n");
    let predict = "predict m.final.json later.csv --now";
    folder.fails(&format!("{predict} 2030-03-25T10:00:30"), 2, &["as they are written"]);
    let flag = |now| column(&folder.ok(&format!("{predict} {now}")).stdout, "anomalous").concat();
    assert_eq!(["10:00:30", "12:00"].map(flag), ["0", "1"]);
}

#[test]
fn a_date_that_stands_for_never_makes_no_trace_overdue() {
    let folder = learned_on("2030-03-24");
    let later = "id,symb,time\n1,open,2030-03-25 10:00:00\n2,open,2030-03-25 10:00:10\n2,close,9999-12-31 00:00:00\n";
    folder.write("later.csv", later);
    for command in ["predict m.final.json later.csv", "stream m.final.json"] {
        assert_eq!(column(&folder.run(command, later).stdout, "anomalous"), ["0", "0"]);
    }
}
