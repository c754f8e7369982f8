//! Trace and model files as people really save them, and as they get damaged.

use std::process::Command;

use mergeforest::files::Text;
use mergeforest::flexfringe::{dot, ini::Ini, result};
use mergeforest::particle::{Families, Mixture};
use mergeforest::sample;
use mergeforest::settings::Strategy as Learner;
use mergeforest::stream::{Feed, Input};
use mergeforest::traces::{self, Purpose};
use mergeforest::{Model, Result, Settings, Source, learn};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::TestRunner;
use serde_json::Value;

use crate::common::{Folder, column};
use crate::properties::seeded;

const ABBADINGO: &str = "3 3\n1 2 open close\n0 0\n1 3 open read close\n";
const LOG: &str =
    "time,id,type,symb\n1,x,1,open\n2,y,0,\n3,z,1,open\n4,z,1,read\n5,x,1,close\n6,z,1,close\n";
const TRACES: [&str; 3] = ["1: open close", "0: ", "1: open read close"];

/// Each trace as `LABEL: SYMBOL ...`.
pub fn read_with(
    name: &str,
    bytes: impl AsRef<[u8]>,
    flags: &[(&str, &str)],
) -> Result<Vec<String>> {
    let mut settings = Settings::default();
    flags.iter().try_for_each(|(key, value)| settings.set(key, value))?;
    let sample = traces::parse(Source::new(name, bytes.as_ref())?, &settings, Purpose::Learn)?;
    let show = |trace: sample::Trace<'_>| {
        let symbols: Vec<_> =
            trace.symbols.iter().map(|symbol| sample.alphabet().name(symbol.0)).collect();
        format!(
            "{}: {}",
            trace.label.map_or("?", |label| sample.labels().name(label.0)),
            symbols.join(" ")
        )
    };
    Ok(sample.iter().map(show).collect())
}

pub fn read(name: &str, bytes: impl AsRef<[u8]>) -> Vec<String> {
    read_with(name, bytes, &[]).unwrap()
}

pub fn error(name: &str, bytes: impl AsRef<[u8]>) -> String {
    read_with(name, bytes, &[]).unwrap_err().to_string()
}

pub fn ways_to_save(text: &str) -> Vec<Vec<u8>> {
    let utf16 = |bytes: fn(u16) -> [u8; 2]| {
        format!("\u{feff}{text}").encode_utf16().flat_map(bytes).collect()
    };
    let texts = [
        format!("\u{feff}{text}"),
        text.replace('\n', "\r\n"),
        text.replace('\n', "\r"),
        text.replace('\n', "\n\n"),
        text.replace('\n', "  \n "),
        text.replace(' ', " \t").replace(',', " , "),
        text.trim_end().to_owned(),
        format!("\nSessions of 2026\nExported by hand\n\n{text}"),
    ];
    texts
        .into_iter()
        .map(String::into_bytes)
        .chain([utf16(u16::to_le_bytes), utf16(u16::to_be_bytes)])
        .collect()
}

#[test]
fn however_a_file_is_saved_it_reads_the_same() {
    for bytes in ways_to_save(ABBADINGO) {
        assert_eq!(read("t.dat", &bytes), TRACES, "{}", String::from_utf8_lossy(&bytes));
    }
    let logs = [
        LOG.to_owned(),
        LOG.replace(',', ";"),
        LOG.replace(',', "\t"),
        LOG.replace("id,type,symb", "ID,Type,\"Symb:call\""),
        LOG.replace("time", ""),
        format!("{LOG},,,\n"),
    ];
    for bytes in logs.iter().flat_map(|log| ways_to_save(log)) {
        for name in ["t.csv", "T.CSV", "stdin"] {
            assert_eq!(read(name, &bytes), TRACES, "{}", String::from_utf8_lossy(&bytes));
        }
    }
}

#[test]
fn a_symbol_is_any_run_of_characters_up_to_its_data() {
    assert_eq!(read("t", "1 2\n1 2 scan|http exfil|ssh"), ["1: scan|http exfil|ssh"]);
    assert_eq!(read("t", "9 9\n1 5 b-c b-d café a/data a:b"), ["1: b-c b-d café a a:b"]);
    assert_eq!(read("t", "1:d/size 2:f/time\n1 2:1.0 a:0.5/x /root"), ["1: a /root"]);
}

#[test]
fn each_format_is_told_from_the_others() {
    assert_eq!(read("t", "2 3\n2 0 1\n0\n"), ["?: 0 1", "?: "]);
    assert_eq!(read("t", "GET /a\nopen read close\n"), ["?: GET /a", "?: open read close"]);
    assert_eq!(read("t", "1 2 a b\n0 1 a\n"), ["1: a b", "0: a"]);
    // Plain lines of numbers, the first of which looks like a header.
    let numbers = format!("5 22\n{}", "5 5 22 11 9\n22 5 5 5 11 9 26\n5 22 5\n".repeat(10));
    assert_eq!(read("t", numbers).len(), 31);
    assert!(error("t", "2 a b\n1 c\n").contains("format=pautomac"));
    assert!(error("t", "user,event\n1,open\n1,close\n").contains("symbol-column"));
    let miscounted = format!("99 2\n{}", "1 3 a b\n0 2 a\n".repeat(20));
    assert!(error("t", miscounted).starts_with("t:2:"));
}

#[test]
fn a_bad_row_is_an_error_with_its_line() {
    assert!(error("t", "1 2\n1 3 a b\n").starts_with("t:2: the length is given as 3 but 2"));
    assert!(error("t", b"2 2\n1 1 a\n1 1 caf\xe9\n").starts_with("t:3: this is not UTF-8"));
    for end in ["\n", "\r\n", "\r"] {
        for (rows, expected) in [
            ("1,a\n\n2\n3,b\n", "t.csv:5: this row has 1 of"),
            ("1,a\n2,b,c", "t.csv:4: this row has 3 fields"),
            ("1,a\n2,\"b\n3,c\n", "t.csv:4: a quote"),
            ("1,\"a\nb\"\n1,\n", "t.csv:5: the symbol is blank"),
        ] {
            let found = error("t.csv", format!("Title\nid,symb\n{rows}").replace('\n', end));
            assert!(found.starts_with(expected), "{end:?}: {found}");
        }
    }
    assert!(error("t.csv", "user,event\n1,a\n").contains("`user, event`"));
}

#[test]
fn columns_can_be_named_and_traces_cut_into_windows() {
    let export = "User;Type;Device;Verdict\n1;open;disk;ok\n2;ping;net;bad\n1;close;disk;ok\n";
    let flags =
        [("id-column", "user"), ("symbol-column", "type,device"), ("label-column", "verdict")];
    assert_eq!(
        read_with("t.csv", export, &flags).unwrap(),
        ["ok: open__disk close__disk", "bad: ping__net"]
    );
    assert_eq!(read_with("t.csv", export, &flags[..2]).unwrap()[1], "?: ping__net");

    let windows = |more: (&str, &str)| {
        read_with(
            "t",
            "1 8\n1 8 a b c d e f g h",
            &[("slidingwindow", "1"), ("swsize", "3"), ("swstride", "2"), more],
        )
    };
    assert_eq!(windows(("swtype", "1")).unwrap(), ["c: a b c", "e: c d e", "g: e f g"]);
    assert_eq!(windows(("swstride", "3")).unwrap(), ["1: a b c", "1: d e f"]);
    assert_eq!(windows(("reversetraces", "1")).unwrap()[0], "1: c b a");
    assert!(windows(("swsize", "9")).unwrap_err().to_string().contains("lower swsize"));
}

#[test]
fn awkward_symbols_survive_learning_saving_and_drawing() {
    let folder = Folder::new();
    folder.write("t.csv", "Session,Event,Verdict\n1,GET /a,=good\n2,\"say \"\"hi\"\"\",\"b,ad\"\n1,<C-v>,=good\n2,a\\b,\"b,ad\"\n3,x;&lt;,=good\n");
    folder.ok("learn t.csv --heuristic-name count_driven --id-column session --symbol-column event --label-column verdict --outputfile m");
    // The model remembers the columns.
    assert_eq!(
        column(&folder.ok("predict m.final.json t.csv").stdout, "predicted"),
        ["'=good", "b,ad", "'=good"]
    );
    folder.ok("t.csv --mode predict --aptafile m.final.json");
    assert!(folder.read("m.final.json.result").lines().all(|row| row.split(';').count() == 7));

    let ours = folder.ok("export m.final.json --format svg").stdout;
    assert!(ours.contains("&lt;C-v&gt;") && !ours.contains("<C-v>"));
    let Ok(drawn) = Command::new("dot").arg("-Tsvg").arg(folder.path("m.final.dot")).output()
    else {
        return assert!(std::env::var_os("CI").is_none(), "Graphviz is missing");
    };
    let svg = String::from_utf8(drawn.stdout).unwrap().replace("&#45;", "-");
    for symbol in ["GET /a", "say &quot;hi&quot;", "&lt;C-v&gt;", "a\\b", "x;&amp;lt;"] {
        assert!(drawn.stderr.is_empty() && svg.contains(symbol), "{symbol} in {svg}");
    }
}

fn model_text() -> String {
    let sample =
        traces::parse(&Text::new("t", ABBADINGO), &Settings::default(), Purpose::Learn).unwrap();
    learn(&sample, &Settings::for_strategy(Learner::Alergia), &()).unwrap().model.to_json()
}

#[test]
fn a_damaged_model_is_refused_with_its_cause() {
    let good = model_text();
    let plain = format!("{}}}", good.split(",\n\"mergeforest\"").next().unwrap());
    for (text, cause) in [
        (good[..good.len() / 2].to_owned(), "cut short"),
        (ABBADINGO.to_owned(), "not a JSON object"),
        (good.replace("\"version\":3", "\"version\":4"), "upgrade"),
        (good.replace("\"states\":[-1,0,", "\"states\":[-1,0,4000000000"), "member 1"),
        (good.replace("\"edges\":[0,", "\"edges\":[77,"), "not in the alphabet"),
        (good.replace("\"weight\":1.0", "\"weight\":-1.0"), "weight"),
        (good.replace("\"representative\":0", "\"representative\":9"), "representative"),
        (plain.replace("\"id\":-1", "\"id\":99999999999999"), "99999999999999"),
        (plain.replace("\"id\":-1", "\"id\":77"), "no root"),
        (format!("{{\"nodes\": {}", "[".repeat(100_000)), "not a usable model"),
    ] {
        let message = Model::parse(&Text::new("m.json", &text)).unwrap_err().to_string();
        assert!(message.starts_with("m.json: ") && message.contains(cause), "{cause}: {message}");
    }
}

/// `text` with some stretches replaced by pieces that mean something to a parser.
pub fn mangled(text: String) -> impl Strategy<Value = String> {
    const PIECES: [&str; 16] = [
        "",
        "\n",
        "\r",
        " ",
        ",",
        ";",
        "\"",
        ":",
        "/",
        "-1",
        "0",
        "9",
        "18446744073709551615",
        "é",
        "[",
        "=",
    ];
    proptest::collection::vec((any::<Index>(), 0..3usize, select(&PIECES[..])), 1..4).prop_map(
        move |edits| {
            let mut text = text.clone();
            for (place, length, piece) in edits {
                let start = text.floor_char_boundary(place.index(text.len()));
                text.replace_range(start..text.floor_char_boundary(start + length), piece);
            }
            text
        },
    )
}

proptest! {
    #![proptest_config(seeded(2000))]

    #[test]
    fn mangled_traces_give_a_sample_or_an_error_that_names_the_file(text in prop_oneof![mangled(ABBADINGO.into()), mangled(LOG.into())]) {
        match read_with("t", &text, &[]) {
            Ok(traces) => prop_assert!(traces.len() <= text.split(['\n', '\r']).count()),
            Err(error) => prop_assert!(error.to_string().starts_with("t:")),
        }
    }

    #[test]
    fn a_mangled_ini_gives_settings_or_an_error_that_names_the_file(text in mangled("[default]\nheuristic-name = \"aic\" ; c\nswsize=3\nfinalprob\n".into())) {
        let applied = Ini::parse(&Text::new("i", &text)).and_then(|ini| ini.apply(&mut Settings::default()));
        prop_assert!(applied.unwrap_or_else(|error| vec![error.to_string()]).iter().all(|message| message.starts_with("i:")));
    }
}

/// Gives `load` seeded mutations of a file. It says whether one loaded, and enough of them must.
fn load_mutations(mutations: impl Strategy<Value = String>, load: impl Fn(&str) -> bool) {
    const CASES: u32 = 1000;
    let loaded = std::cell::Cell::new(0);
    let case = |text: String| {
        loaded.set(loaded.get() + u32::from(load(&text)));
        Ok(())
    };
    TestRunner::new(seeded(CASES)).run(&mutations, case).unwrap();
    assert!((CASES / 20..CASES).contains(&loaded.get()), "{} loaded", loaded.get());
}

/// The JSON pointers of the numbers and lists in `value`, which stands at `path`.
fn places(value: &Value, path: &str) -> Vec<String> {
    let parts: Vec<_> = match value {
        Value::Array(items) => (0..).map(|index: usize| index.to_string()).zip(items).collect(),
        Value::Object(keys) => keys.iter().map(|(key, part)| (key.clone(), part)).collect(),
        _ => Vec::new(),
    };
    let inside = parts.into_iter().flat_map(|(key, part)| places(part, &format!("{path}/{key}")));
    inside.chain((value.is_number() || value.is_array()).then(|| path.to_owned())).collect()
}

/// The JSON `text` with some numbers replaced and some lists cut or grown, all below `path`.
fn with_other_values(text: &str, path: &str) -> impl Strategy<Value = String> + use<> {
    const NUMBERS: [&str; 12] = [
        "0",
        "1",
        "2",
        "7",
        "9",
        "99",
        "-1",
        "0.5",
        "1e-300",
        "1e299",
        "4294967295",
        "18446744073709551615",
    ];
    let file: Value = serde_json::from_str(text).unwrap();
    let edit =
        (select(places(file.pointer(path).unwrap(), path)), select(&NUMBERS[..]), any::<bool>());
    proptest::collection::vec(edit, 1..3).prop_map(move |edits| {
        let mut file = file.clone();
        for (place, number, grow) in edits {
            match file.pointer_mut(&place) {
                Some(Value::Array(items)) if grow => items.extend(items.last().cloned()),
                Some(Value::Array(items)) => drop(items.pop()),
                Some(value) => *value = serde_json::from_str(number).unwrap(),
                None => {}
            }
        }
        file.to_string()
    })
}

#[test]
fn a_mangled_model_that_loads_can_be_used() {
    let sample =
        traces::parse(&Text::new("t", ABBADINGO), &Settings::default(), Purpose::Predict).unwrap();
    let load = |text: &str| {
        let Ok(model) = Model::parse(&Text::new("m", text)) else { return false };
        let scores = model.scores(&sample).unwrap_or_default();
        assert!(scores.iter().all(|score| score.log_probability.is_finite()));
        result::write(&mut Vec::new(), &model, &sample, model.settings()).unwrap();
        dot::write(&mut Vec::new(), model.view(model.representative())).unwrap();
        let again = Model::parse(&Text::new("m", &model.to_json())).unwrap();
        assert_eq!(again.predict(&sample), model.predict(&sample));
        true
    };
    let ours = model_text();
    let plain = ours.replace("\"mergeforest\"", "\"other\"");
    load_mutations(with_other_values(&ours, "/mergeforest"), load);
    load_mutations(with_other_values(&plain, "/nodes"), load);
    load_mutations(mangled(ours), load);
    load_mutations(mangled(plain), load);
}

#[test]
fn a_mangled_checkpoint_that_loads_can_be_resumed() {
    let fields = "l:class,g:gaussian,e:exponential,p:poisson,b:beta,m:multinomial,s:pdfa";
    let rows = "l,g,e,p,b,m,s\nx,1,2,3,0.5,a b,a b\ny,-1,1,0,0.1,c,b a a\n,2,,1,,a,\nx,,3,,0.9,d e,c d e\n";
    let traces = "a b\nb a a\nc d e\na b\n";
    for (flags, feed) in
        [(format!("--fields {fields} --components 2"), rows), (String::new(), traces)]
    {
        let (folder, families) = (Folder::new(), Families::default());
        let small = "--nrestimators 2 --states 10 --buffer 20 --vocabulary 5 --halflife 8";
        folder.run(&format!("stream {flags} {small} --checkpoint c"), feed);
        let resume = |text: &str| {
            let Ok(mut learner) = Mixture::parse(&Text::new("c", text), &families) else {
                return false;
            };
            let source = Source::live("feed", feed.as_bytes()).unwrap();
            let mut feed = Feed::open(source, &learner, learner.settings()).unwrap();
            while let Some(item) = feed.read_next().unwrap() {
                let Ok(Input::Batch(batch)) = item.content else { panic!("{item:?}") };
                let forecast = learner.observe(&batch.records[0]).unwrap().forecast;
                assert!(!forecast.log_probability.is_nan() && !forecast.anomaly_score.is_nan());
            }
            true
        };
        load_mutations(with_other_values(&folder.read("c"), "/mergeforest"), resume);
    }
}
