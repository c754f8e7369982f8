//! XES, JSON Lines and gzip.

use std::io::Write;

use mergeforest::traces::{self, Purpose};
use mergeforest::{Settings, limits};
use proptest::prelude::*;
use rand::seq::SliceRandom;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::common::{Folder, column, shared};
use crate::files::{error, mangled, read, read_with, ways_to_save};
use crate::properties::seeded;
use crate::reading::assert_has;

const XES: &str = r#"<?xml version="1.0" encoding="UTF-8"?>
<log xmlns="http://www.xes-standard.org/">
<global scope="event"><string key="concept:name" value="__INVALID__"/></global>
<trace><string key="concept:name" value="A"/>
<event><string key="concept:name" value="R&amp;D"><string key="concept:name" value="inner"/></string></event>
<event><list key="parts"><values/></list><string key="concept:name" value="ship"/></event>
<boolean key="late" value="true"/></trace>
<trace/>
<trace><string key="concept:name" value="A"/><event><string key="concept:name" value="ship"/></event></trace>
</log>
"#;

const JSONL: &str = r#"{"user": {"id": 18446744073709551616001}, "do": "s\u00e9t"}
{"user": {"id": 18446744073709551616002}, "do": 7, "end": null}
{"do": "get", "end": "ok", "user": {"id": 18446744073709551616001}}
"#;
const JSONL_FLAGS: [(&str, &str); 3] =
    [("id-column", "user.id"), ("symbol-column", "do"), ("label-column", "end")];

fn gzip(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut packer = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    packer.write_all(bytes.as_ref()).unwrap();
    packer.finish().unwrap()
}

#[test]
fn xes_gives_its_traces_whatever_their_names() {
    for bytes in ways_to_save(XES).into_iter().filter(|bytes| !bytes.starts_with(b"\nSessions")) {
        assert_eq!(read("t", bytes), ["?: R&D ship", "?: ", "?: ship"]);
    }
    let labelled = read_with("t", XES.replace('\n', ""), &[("label-column", "late")]).unwrap();
    assert_eq!(labelled, ["true: R&D ship", "?: ", "?: ship"]);
    let by_name = read_with("t", XES.replace("<trace/>", ""), &[("id-column", "concept:name")]);
    assert_eq!(by_name.unwrap(), ["?: R&D ship ship"]);

    let folder = Folder::new();
    folder.write("t", XES).ok("learn t --heuristic-name alergia");
    let scored = folder.ok("predict t.ff.final.json t").stdout;
    assert_eq!([column(&scored, "id"), column(&scored, "line")], [["A", "", "A"], ["4", "8", "9"]]);
}

#[test]
fn damaged_or_hostile_xml_is_refused_with_its_line() {
    let deep = format!("<log>\n{}", "<a>".repeat(limits::NESTING));
    for (text, parts) in [
        (XES.replace("</log>", ""), ["t:11:", "cut short"]),
        (XES.replace("<trace/>", "<event/>"), ["t:8:", "out of place"]),
        (XES.replace("<trace/>", "<trace><event/></trace>"), ["t:8:", "no symbol"]),
        (XES.replace("<trace/>", "<trace></event>"), ["t:8:", "well-formed"]),
        (XES.replace("&amp;", "&mine;"), ["t:5:", "mine"]),
        (XES.replace("<log", "<!DOCTYPE log [<!ENTITY a \"b\">]><log"), ["t:2:", "DOCTYPE"]),
        (XES.replace("log", "svg"), ["t:2:", "`svg`"]),
        (deep, ["t:2:", "nested"]),
    ] {
        assert_has(&error("t", text), &parts);
    }
}

#[test]
fn json_lines_hold_events_traces_or_records() {
    for bytes in ways_to_save(JSONL).into_iter().filter(|bytes| !bytes.starts_with(b"\nSessions")) {
        assert_eq!(read_with("t", bytes, &JSONL_FLAGS).unwrap(), ["ok: sét get", "?: 7"]);
    }
    assert_has(&error("t", JSONL), &["--symbol-column", "`user.id, do, end`"]);
    assert_eq!(read("t", "[\"a b\", 1]\n[]\n"), ["?: a b 1", "?: "]);
    let lists = "{\"t\": [\"a\", \"b\"]}\n{\"t\": \"c d\"}\n";
    assert_eq!(read_with("t", lists, &[("trace-column", "t")]).unwrap(), ["?: a b", "?: c d"]);
    assert_eq!(
        read_with("t", "t\n\"[\"\"a\"\",2]\"\n", &[("trace-column", "t")]).unwrap(),
        ["?: a 2"]
    );

    // Far more lines than are looked at for their keys.
    let late = "{\"do\": \"a\"}\n".repeat(2000) + "{\"do\": \"a\", \"end\": \"ok\"}";
    assert!(read_with("t", &late, &JSONL_FLAGS[1..]).unwrap()[0].starts_with("ok: a a"));

    let deep =
        format!("{{\"do\": {}1{}}}", "[".repeat(limits::NESTING), "]".repeat(limits::NESTING));
    for (text, flag, parts) in [
        (&*late, ("label-column", "edn"), ["t:1:", "`edn`"]),
        (lists, ("symbol-column", "t"), ["t:1:", "--trace-column"]),
        ("{\"do\": 1}\n{\"do\": \n", ("format", "auto"), ["t:2:", "no whole JSON object"]),
        ("[{\"do\": 1},\n2]", ("format", "auto"), ["t:2:", "no JSON object"]),
        ("", ("format", "auto"), ["t:1:", "empty"]),
        (&deep, ("format", "auto"), ["t:1:", "nested"]),
    ] {
        let refused = read_with("t", text, &[JSONL_FLAGS[1], flag]).unwrap_err();
        assert_has(&refused.to_string(), &parts);
    }

    let feed = "{\"s\": [\"a\", \"b\"]}\n{\"s\": [\n{\"s\": [\"a\"], \"c\": \"x\"}\n";
    for (flags, labels) in [("--trace-column s", ["", ""]), ("--fields c:class,s:pdfa", ["", "x"])]
    {
        let streamed = Folder::new().run(&format!("stream {flags}"), feed);
        assert_eq!(column(&streamed.stdout, "line"), ["1", "3"], "{}", streamed.stderr);
        assert_eq!(column(&streamed.stdout, "label"), labels);
    }
}

#[test]
fn gzip_is_read_whole_or_refused_and_other_packings_are_named() {
    let members = [gzip("\u{feff}id,symb\n1,a\n"), gzip("1,b\n")].concat();
    assert_eq!(read("t.csv.gz", &members), ["?: a b"]);
    assert_has(&error("t.csv.gz", gzip("who\n1\n")), &["no column is called symb"]);
    assert_has(&error("t.gz", &members[..members.len() - 3]), &["cannot read t.gz"]);
    assert_has(&error("t.xlsx", b"PK\x03\x04\x14\0"), &["t.xlsx", "damaged workbook", "CSV"]);
}

#[test]
fn a_log_gives_one_model_in_any_format_and_any_order_of_its_rows() {
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    let (mut events, mut xes) = (Vec::new(), String::from("<log>"));
    for case in 0..40 {
        let steps: Vec<u8> = (0..rng.random_range(1..7)).map(|_| rng.random_range(0..4)).collect();
        let label = steps.iter().sum::<u8>() % 2;
        xes += &format!(
            "<trace><string key='concept:name' value='c{case}'/><int key='odd' value='{label}'/>"
        );
        for (minute, step) in steps.iter().enumerate() {
            // Several cases start at the same time.
            let time = format!("2030-01-01T{:02}:{minute:02}:00+01:00", case % 9);
            xes += &format!(
                "<event><int key='concept:name' value='{step}'/><date key='time:timestamp' value='{time}'/></event>"
            );
            events.push([format!("c{case}"), step.to_string(), time, label.to_string()]);
        }
        xes += "</trace>";
    }
    let keys = ["case:concept:name", "concept:name", "time:timestamp", "odd"];
    let csv = |events: &[[String; 4]]| {
        events.iter().fold(keys.join(","), |text, event| text + "\n" + &event.join(","))
    };
    let jsonl = |events: &[[String; 4]]| {
        let object =
            |event| keys.iter().zip(event).collect::<std::collections::BTreeMap<_, &String>>();
        events.iter().map(|event| serde_json::to_string(&object(event)).unwrap() + "\n").collect()
    };
    let in_order = vec![xes + "</log>", csv(&events), jsonl(&events)];
    events.shuffle(&mut rng);
    let any_order = [&in_order[..], &[csv(&events), jsonl(&events)]].concat();

    let folder = Folder::new();
    for (logs, flag) in [(in_order, ""), (any_order, "--time-column time:timestamp")] {
        let learn = |bytes: Vec<u8>| {
            folder.write("t", bytes).ok(&format!(
                "learn t --heuristic-name bmte --nrestimators 3 --label-column odd {flag}"
            ));
            let mut model: serde_json::Value =
                serde_json::from_str(&folder.read("t.ff.final.json")).unwrap();
            model["mergeforest"]["settings"]["format"].take();
            model
        };
        let models: Vec<_> =
            logs.iter().flat_map(|log| [log.clone().into_bytes(), gzip(log)]).map(learn).collect();
        assert!(models.iter().all(|model| *model == models[0]), "{flag}");
        assert_eq!(models[0]["mergeforest"]["labels"].as_array().unwrap().len(), 2);
    }
}

proptest! {
    #![proptest_config(seeded(1500))]

    #[test]
    fn a_mangled_file_of_any_format_gives_a_sample_or_an_error_that_names_it(
        (text, flags) in prop_oneof![
            (mangled(XES.into()), Just(vec![("label-column", "late")])),
            (mangled(JSONL.into()), Just(JSONL_FLAGS.to_vec())),
            (mangled("[\"a\", 1]\n[]\n".into()), Just(vec![])),
            (mangled("+ a,b\n-\n? c\n".into()), Just(vec![("separator", ",")])),
            (mangled("t,x\n\"[1,2]\",0\na b,1\n".into()), Just(vec![("trace-column", "t")])),
            (mangled("id,symb,t\n1,a,2030-01-02 03:04Z\n1,b,2030/01/01 00:00 +01\n".into()), Just(vec![("time-column", "t")])),
        ]
    ) {
        if let Err(error) = read_with("t", &text, &flags) {
            prop_assert!(error.to_string().starts_with("t:"), "{error}");
        }
    }
}

#[test]
#[ignore = "needs ../shared"]
fn real_process_logs_give_the_counts_of_pm4py() {
    for (name, counts) in [
        ("running-example.xes", [6, 42, 8]),
        ("helpdesk.xes.gz", [4580, 21_348, 14]),
        ("receipt.csv.gz", [1434, 8577, 27]),
    ] {
        let path = shared(&format!("data/process/{name}"));
        let sample = traces::read(path, &Settings::default(), Purpose::Learn).unwrap();
        assert_eq!([sample.len(), sample.total_length(), sample.alphabet().len()], counts);
    }
}
