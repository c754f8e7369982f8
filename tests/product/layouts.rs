//! Tables and lists as other programs export them, and the advice for those that need a setting.

use std::io::Write;

use mergeforest::traces::{self, Purpose};
use mergeforest::{Error, Settings, Source, limits};

use crate::common::{Folder, column, shared};
use crate::files::{error, read, read_with};
use crate::reading::assert_has;
use crate::times::workbook;

const COLUMNS: [(&str, &str); 2] = [("id-column", "case"), ("symbol-column", "event")];

/// The traces under each fix that the error for `bytes` offers, but for that of reading them as they stand.
fn advised(name: &str, bytes: impl AsRef<[u8]>, flags: &[(&str, &str)]) -> Vec<Vec<String>> {
    let Err(Error::Unclear { fixes, .. }) = read_with(name, &bytes, flags) else {
        panic!("{:?}", read_with(name, &bytes, flags))
    };
    let fixes = fixes.iter().filter(|fix| fix.settings[0].0 != "format");
    let with = |fix: &mergeforest::Fix| {
        let more = Vec::from_iter(fix.settings.iter().map(|(key, value)| (*key, value.as_str())));
        read_with(name, &bytes, &[flags, &more].concat()).unwrap()
    };
    fixes.map(with).collect()
}

#[test]
fn events_with_several_labels_need_a_rule() {
    let log = "event,label\na,-\nb,alert\na,-\nb,-\na,-\nb,-\n";
    let windows = [
        ("symbol-column", "event"),
        ("label-column", "label"),
        ("slidingwindow", "1"),
        ("swsize", "3"),
        ("swstride", "3"),
    ];
    let expected =
        [["alert: a b a", "-: b a b"], ["-: a b a", "-: b a b"], ["-: a b a", "-: b a b"]];
    assert_eq!(advised("t", log, &windows), expected);

    // Predicting does without the labels, and scoring cannot.
    let folder = Folder::new();
    folder
        .write("train", "id,symb,type\n1,a,ok\n")
        .write("t", "id,symb,type\n1,a,bad\n1,b,ok\n2,a,ok\n");
    folder.ok("learn train --heuristic-name alergia --outputfile m");
    folder.ok("predict m.final.json t");
    folder.fails("evaluate m.final.json t", 1, &["t:3:", "--mixed-labels rarest"]);
    folder.ok("evaluate m.final.json t --mixed-labels rarest");
}

#[test]
fn a_whole_number_with_a_decimal_point_is_the_same_id_symbol_and_label() {
    assert_eq!(
        read("t", "id,symb,type\n7,200,1\n7.0,404.0,1.0\n8,200.0,0\n8,404,0\n"),
        ["1: 200 404.0", "0: 200 404.0"]
    );
    let folder = Folder::new();
    folder.write("train", "id,symb\n1,200\n1,404\n").write("t", "id,symb\n1.0,200.0\n1,404.0\n");
    folder.ok("learn train --heuristic-name alergia --outputfile m");
    assert_eq!(column(&folder.ok("predict m.final.json t").stdout, "unseen"), ["0"]);
}

#[test]
fn blocks_of_lines_are_named_and_can_be_read() {
    let blocks =
        ["card in\npin ok\ncash out\n", "card in\npin bad\n", "card in\npin ok\ncash out\n"];
    for divider in ["--\n", "\n"] {
        let expected =
            ["?: card in pin ok cash out", "?: card in pin bad", "?: card in pin ok cash out"];
        assert_eq!(advised("t", blocks.join(divider), &[]), [expected]);
    }
    for yaml in
        ["- - a\n  - b\n- - a\n", "traces:\n- [a, b]\n- [b]\n", "- open door\n- shut door\n"]
    {
        assert_has(&error("t", yaml), &["YAML"]);
    }
}

#[test]
fn a_table_gets_no_advice_that_makes_symbols_of_its_ids_or_its_header() {
    let rows =
        String::from_iter((1..9).map(|id| format!("{id},{},1,{}\n", id % 2, ["0", ""][id / 8])));
    let (wide, bare) = (format!("id,1,2,3\n{rows}"), "job_1,4 4 9\njob_2,4 9\njob_3,9\n");
    for (name, text) in [
        ("t.csv", &*wide),
        ("t.txt", &wide),
        ("t.txt", bare),
        ("t.csv", bare),
        ("t.csv", "who,what\nann,in\nbob,in\nann,out\n"),
    ] {
        assert_eq!(advised(name, text, &[]), [[""; 0]; 0], "{name}: {text}");
        assert_has(&error(name, text), &["--trace-column", "--header 0"]);
    }
    for columns in ["1,2,3", "1..3"] {
        assert_eq!(
            read_with("t.csv", &wide, &[("trace-column", columns)]).unwrap()[6..],
            ["?: 1 1 0", "?: 0 1"]
        );
    }
    let numbered = [("header", "0"), ("id-column", "1"), ("trace-column", "2")];
    assert_eq!(read_with("t.txt", bare, &numbered).unwrap(), ["?: 4 4 9", "?: 4 9", "?: 9"]);
    assert_eq!(
        read_with("t", "7 a\n8  b\n7 c\n", &[numbered[0], numbered[1], ("symbol-column", "2")])
            .unwrap(),
        ["?: a c", "?: b"]
    );
}

#[test]
fn every_way_to_write_one_table_gives_its_traces() {
    let mut padded = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    padded.write_all(b"case,event\n1,a\n2,c\n1,b\n").unwrap();
    let row = |cells: &str| Vec::from_iter(cells.split(',').map(String::from));
    let sheet = ["Export", "case,event,at", "1,b,=47543.5", "2,c,=47543.4", "1,a,=47543.25"]
        .map(row)
        .into();
    let texts = [
        "#separator \\x09\n#path\tftp\n#fields\tts\tcase\tevent\n#types\ttime\tstring\tstring\n1.5\t1\ta\n2.5\t2\tc\n3.5\t1\tb\n#close\t2030\n",
        "#Software: IIS\n#Fields: date time case event\n2030-01-01 00:00:01 1 a\n#Fields: date time case event\n2030-01-01 00:00:02 2 c\n2030-01-01 00:00:03 1 b\n",
        "# case,event\n1,a\n2,c\n1,b\n",
        "\"row\nnumber\",case,event\n1,1,a\n2,2,c\n3,1,b\n",
        "\tcase\tevent\n0\t1\ta\n1\t2\tc\n2\t1\tb\n",
        " case | event\n------+-------\n    1 | a\n    2 | c\n    1 | b\n(3 rows)\n",
        "+------+-------+\n| case | event |\n+------+-------+\n| 1 | a |\n| 2 | c |\n| 1 | b |\n+------+-------+\n3 rows in set (0.00 sec)\n",
        "[{\"case\":1,\"event\":\"a\",\"\\ud83d\":\"\\ud83d\"},\n{\"case\":2,\"event\":\"c\"},{\"case\":1,\"event\":\"b\",\"x\":\"]}\"}]",
        "{\n \"case\": 1,\n \"event\": \"a\"\n}\n{\"case\":2,\"event\":\"c\"}\n{\"case\":1,\"event\":\"b\"}\n",
    ];
    let packed = [
        [padded.finish().unwrap(), vec![0; 100_000]].concat(),
        workbook(&[("Notes", vec![row("Read me")]), ("Log", sheet)]),
    ];
    for bytes in texts.map(|text| text.as_bytes().to_vec()).into_iter().chain(packed) {
        let read = read_with("t", &bytes, &COLUMNS).map_err(|error| error.to_string());
        assert_eq!(
            read,
            Ok(vec!["?: a b".into(), "?: c".into()]),
            "{}",
            String::from_utf8_lossy(&bytes)
        );
    }
    for lists in [
        "[[\"a\",\"b\"],[\"c\"]]",
        "[\n [\n  \"a\",\n  \"b\"\n ],\n [\"c\"]\n]",
        "['a', 'b']\n['c']\n",
    ] {
        assert_eq!(read("t", lists), ["?: a b", "?: c"], "{lists}");
    }
    assert_has(
        &read_with("t", "[{\"case\":1,\"event\":\"a\"},", &COLUMNS).unwrap_err().to_string(),
        &["cut short"],
    );
}

#[test]
fn a_row_that_mentions_a_total_is_an_event_unless_it_is_unlike_all_others() {
    let rows = String::from_iter(
        (0..30).map(|row| format!("{},{},x\n", ["add", "pay"][row % 2], row / 2)),
    );
    let with = |rows: String, flags: &[(&str, &str)]| {
        read_with("t", format!("event,case,note\n{rows}"), &[&COLUMNS, flags].concat())
    };
    assert_eq!(with(format!("Subtotal,1,\n{rows}total,30,x\n"), &[]).unwrap().len(), 16);
    for (rows, line) in
        [(format!("{rows}30,Total,\n"), "t:32:"), (format!("(name),(id),\n{rows}"), "t:2:")]
    {
        assert_has(
            &with(rows.clone(), &[]).unwrap_err().to_string(),
            &[line, "unlike all others", "--format csv"],
        );
        assert_eq!(with(rows, &[("format", "csv")]).unwrap().len(), 16);
    }
    let streamed = Folder::new()
        .run("stream --id-column case --symbol-column event", "event,case\nadd,1\nTotal,2\n");
    assert_eq!(column(&streamed.stdout, "id"), ["1", "2"]);
}

#[test]
fn a_count_says_how_often_a_trace_occurred() {
    let folder = Folder::new();
    folder.write("t.csv", "path,count\nin > look > out,700\nin > out,300\nin > in > quit,1\n");
    let learn = "learn t.csv --trace-column path --separator > --outputfile m";
    folder.fails(learn, 1, &["--count-column count", "--count-column none"]);
    assert_has(&folder.ok(&format!("{learn} --count-column count")).stderr, &["1001 traces"]);
    assert_eq!(
        column(&folder.ok("predict m.final.json t.csv").stdout, "anomalous"),
        ["0", "0", "1"]
    );
    assert_has(&folder.ok("evaluate m.final.json t.csv --json").stdout, &["1001"]);
}

#[test]
fn another_encoding_is_named_by_the_user_or_by_xml() {
    let log = b"case,event\n1,caf\xe9\n";
    assert_eq!(advised("t", log, &COLUMNS), [["?: café"]]);
    let xes = b"<?xml version='1.0' encoding='ISO-8859-1'?><log><trace><event><string key='concept:name' value='caf\xe9'/></event></trace></log>";
    assert_eq!(read("t", xes), ["?: café"]);
    assert_has(
        &read_with("t", log, &[("encoding", "ansi")]).unwrap_err().to_string(),
        &["such as windows-1252"],
    );
}

#[test]
fn learn_names_the_flag_for_the_classifier_of_xes() {
    let event = |phase| {
        format!(
            "<event><string key='concept:name' value='pack'/><string key='the phase' value='{phase}'/></event>"
        )
    };
    let folder = Folder::new();
    folder.write("t", format!("<log><classifier name='A' keys=\"concept:name 'the phase'\"/><trace>{}{}</trace></log>", event("start"), event("end")));
    assert_has(
        &folder.ok("learn t --heuristic-name alergia").stderr,
        &["--symbol-column 'concept:name,the phase'"],
    );
}

#[test]
fn several_files_are_one_log() {
    let folder = Folder::new();
    folder
        .write("mon.csv", "id,symb\n1,a\n2,a\n")
        .write("empty.csv", "")
        .write("tue.csv", "symb;id\nb;1\n");
    let said =
        folder.ok("learn mon.csv empty.csv tue.csv --heuristic-name alergia --outputfile m").stderr;
    assert_has(&said, &["mon.csv and 2 other files as csv: 2 traces, 3 events"]);
    let steps = folder.ok("predict m.final.json mon.csv tue.csv --steps").stdout;
    assert_eq!(
        [column(&steps, "id"), column(&steps, "symbol")],
        [["1", "1", "2"], ["a", "b", "a"]]
    );
    folder.write("wed.csv", "id,symb\n3,a\n,b\n").fails(
        "predict m.final.json mon.csv wed.csv",
        1,
        &["wed.csv:3:"],
    );

    folder
        .write("one", "symb\na\nb\n")
        .write("two", "symb\nb\n")
        .write("x", "a b\n")
        .write("y", "b a\nb b\n");
    for (files, read) in [("one two", "2 traces, 3 events"), ("x y", "3 traces, 6 events")] {
        assert_has(&folder.ok(&format!("learn {files} --heuristic-name alergia")).stderr, &[read]);
    }
}

#[test]
fn a_workbook_is_refused_if_it_is_too_large_or_its_sheet_is_unclear() {
    let sheet = |event: &str| {
        ["case,event", &format!("1,{event}")]
            .map(|row| row.split(',').map(String::from).collect())
            .into()
    };
    let mut book = workbook(&[("May", sheet("a")), ("June", sheet("b"))]);
    assert_eq!(advised("t.xlsx", &book, &COLUMNS), [["?: a"], ["?: b"]]);

    // The directory at the end of an archive has the size of each part.
    let entry = book.windows(4).position(|mark| mark == b"PK\x01\x02").unwrap();
    book[entry + 24..][..4].copy_from_slice(&(limits::WORKBOOK_BYTES as u32 + 1).to_le_bytes());
    assert_has(&error("t.xlsx", book), &["limit of 1024 MiB"]);
    for (start, way) in [
        (&b"PK\x03\x04\x14\0"[..], "unzip"),
        (b"\xfd7zXZ\0", "xz -d"),
        (b"PAR1\x15\x04", "read_parquet"),
    ] {
        assert_has(&error("t", start), &[way]);
    }
}

#[test]
fn a_sample_without_any_order_to_learn_gets_a_warning_that_says_why() {
    let folder = Folder::new();
    folder.write(
        "t.csv",
        format!(
            "row,user,text\n{}",
            String::from_iter((0..40).map(|row| format!("{row},{},took {row} ms\n", row % 5)))
        ),
    );
    for (flags, warning) in [
        ("row --symbol-column user", "every trace has one event"),
        ("user --symbol-column text", "--template-column"),
    ] {
        assert_has(
            &folder.ok(&format!("learn t.csv --heuristic-name alergia --id-column {flags}")).stderr,
            &[warning],
        );
    }
}

#[test]
fn names_survive_our_own_csv_and_the_export_for_learnlib() {
    let folder = Folder::new();
    let edges = "s0 -> s1 [label=\"=go/+OK\"];\ns1 -> s0 [label=\"=go/HTTP/1.1\"];\ns0 -> s0 [label=\"x/'-ERR\"];\ns1 -> s1 [label=\"x/+OK\"];";
    folder
        .write("m.dot", format!("digraph {{\n{edges}\n__start0 -> s0;\n}}"))
        .ok("generate --machine m.dot --outputfile p --traces 50");
    folder.ok("learn p.train.csv --id-column id --symbol-column input --output-column output --heuristic-name mealy --outputfile m");
    let outputs = mergeforest::Model::load(folder.path("m.final.json")).unwrap().outputs().clone();
    assert!(
        outputs.len() == 3
            && ["+OK", "'-ERR", "HTTP/1.1"].iter().all(|name| outputs.number(name).is_some())
    );
    let exported = folder.ok("export m.final.json --format mealy").stdout;
    let labels = Vec::from_iter(
        exported.lines().filter(|line| line.contains("-> s") && line.contains("label")),
    );
    assert!(
        labels.len() == 4 && labels.iter().all(|line| line.matches('/').count() == 1),
        "{exported}"
    );
}

#[test]
fn the_heuristic_mealy_has_no_sinks_and_its_result_keeps_the_outputs() {
    let folder = Folder::new();
    folder.write("t", "3 2\n1 2 a/x b/y\n1 2 b/x a/x\n1 3 a/x a/y b/x\n");
    let dots = ["0", "1"].map(|sinks| {
        folder.ok(&format!(
            "t --heuristic-name mealy --sinkson {sinks} --sinkcount 5 --outputfile m"
        ));
        folder.read("m.final.dot")
    });
    assert_eq!(dots[0], dots[1]);
    folder.ok("t --mode predict --aptafile m.final.json");
    assert_has(&folder.read("m.final.json.result"), &["3 a/x a/y b/x\""]);
}

#[test]
#[ignore = "needs ../shared"]
fn the_shared_cases_are_read_right() {
    let orders = "id-column=case symbol-column=activity";
    for (file, flags, traces, symbols, first) in [
        ("cases/reading/epoch.csv", orders, 12, 5, "place order"),
        ("cases/reading/start-end.csv", orders, 12, 5, "place order"),
        ("cases/reading/month-names.csv", orders, 12, 5, "place order"),
        ("cases/reading/float-ids.csv", orders, 12, 5, "place order"),
        ("cases/reading/array.json", orders, 12, 5, "place order"),
        (
            "cases/reading/windows-1252.csv",
            &format!("{orders} encoding=windows-1252"),
            12,
            5,
            "place order",
        ),
        ("cases/reading/day-first.csv", orders, 1, 2, "order"),
        ("cases/reading/newest-first.csv", "id-column=session symbol-column=action", 2, 3, "login"),
        ("cases/reading/midnight.csv", "id-column=Job symbol-column=Event", 2, 3, "start"),
        ("cases/reading/dividers.txt", "divider=--", 3, 4, "card inserted"),
        ("cases/reading/wide.csv", "trace-column=1,2,3,4", 30, 2, ""),
        ("cases/reading/no-header.txt", "header=0 id-column=1 trace-column=2", 4, 3, "4"),
        ("cases/reading/zeek.log", "id-column=uid symbol-column=command", 2, 3, "USER"),
        ("cases/reading/bursts.csv", "symbol-column=event session-gap=30m", 3, 3, "wake"),
        ("data/raw/HDFS_2k.csv.gz", "symbol-column=EventId", 1, 14, "E10"),
    ] {
        let mut settings = Settings::default();
        flags
            .split(' ')
            .filter_map(|flag| flag.split_once('='))
            .for_each(|(key, value)| settings.set(key, value).unwrap());
        let sample =
            traces::parse(Source::open(shared(file)).unwrap(), &settings, Purpose::Learn).unwrap();
        assert_eq!([sample.len(), sample.alphabet().len()], [traces, symbols], "{file}");
        assert!(
            sample
                .iter()
                .all(|trace| sample.alphabet().name(trace.symbols[0].0).starts_with(first)),
            "{file}"
        );
    }
}
