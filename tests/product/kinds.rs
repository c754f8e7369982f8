//! The kinds of model, and the one interface to them all.

use mergeforest::files::Text;
use mergeforest::model::Task;
use mergeforest::particle::Families;
use mergeforest::predictor::{Scoring, Wanted};
use mergeforest::sample::{EventValue, Names, Trace};
use mergeforest::settings::Strategy;
use mergeforest::{AnyModel, Data, Sample, Settings, Symbol, learn};

use crate::common::{Folder, column, repo};

#[test]
fn each_kind_is_the_same_after_loading_and_starts_its_rows_with_the_id_and_its_answer() {
    let mail = "id-column=id symbol-column=input output-column=output heuristic-name=mealy";
    for (file, given, task, first, figure) in [
        (
            "protocol.train.dat",
            "heuristic-name=evidence_driven",
            Task::Labels,
            "predicted",
            "accuracy",
        ),
        ("protocol.train.dat", "heuristic-name=alergia", Task::Labels, "predicted", "perplexity"),
        ("orders.train.csv", "heuristic-name=alergia", Task::Anomalies, "anomalous", "perplexity"),
        ("mail.csv", mail, Task::Outputs, "conforms", "step_accuracy"),
        ("sessions.csv", "fields=label:class,client:multinomial", Task::Labels, "predicted", "auc"),
        ("sessions.csv", "fields=client:multinomial", Task::Anomalies, "anomalous", "log_loss"),
    ] {
        let mut settings = Settings::default();
        for (key, value) in given.split(' ').filter_map(|entry| entry.split_once('=')) {
            settings.set(key, value).unwrap();
        }
        let text = Text::open(repo(&format!("examples/data/{file}")).as_ref()).unwrap();
        let data = Data::read((&text).into(), &settings).unwrap();
        let (learned, mut saved) =
            (AnyModel::learn(&data, &settings, &()).unwrap().model, Vec::new());
        learned.write_json(&mut saved).unwrap();
        let saved = Text::new("model", str::from_utf8(&saved).unwrap());
        let loaded = AnyModel::parse(&saved, &Families::default()).unwrap();

        assert_eq!([learned.task(), loaded.task()], [task; 2], "{given}");
        let rows = loaded.rows(&data, &Wanted::default()).unwrap();
        let names = Vec::from_iter(rows.names());
        assert_eq!(names[..2], ["id", first], "{given}");
        assert_eq!(names.contains(&"predicted"), task == Task::Labels, "{given}");
        assert!(rows.eq(learned.rows(&data, &Wanted::default()).unwrap()), "{given}");
        assert!(
            loaded.evaluate(&data, &Scoring::default()).unwrap().get(figure).is_some(),
            "{given}"
        );
        if let Ok(model) = loaded.automata() {
            let kinds =
                [model.classifier().is_ok(), model.detector().is_ok(), model.transducer().is_ok()];
            assert_eq!(
                kinds,
                [task == Task::Labels, given.ends_with("alergia"), task == Task::Outputs]
            );
        }
    }
}

#[test]
fn a_model_without_labels_says_whether_it_accepts_a_trace_and_makes_up_no_label() {
    let folder = Folder::new();
    folder.write("past.txt", "open read close\nopen close\n".repeat(100));
    folder.write("today.txt", "open read close\nopen read\nclose open\nopen crash close\n");
    for (strategy, expected) in
        [("forest", "1000"), ("alergia", "1000"), ("particle", "1000"), ("evidence_driven", "1110")]
    {
        folder.ok(&format!("learn past.txt --heuristic-name {strategy} --outputfile m"));
        for flags in ["", "--members"] {
            let printed = folder.ok(&format!("predict m.final.json today.txt {flags}")).stdout;
            assert_eq!(column(&printed, "accepted").concat(), expected, "{strategy}");
            let mut cells = printed.split([',', '\n']);
            assert!(
                !cells.any(|it| ["predicted", "probability", "reject"].contains(&it)),
                "{printed}"
            );
        }
    }
}

#[test]
fn the_cursor_of_a_transducer_replies_as_a_batch_does() {
    let mut sample = Sample::default();
    sample.push_steps(["list", "login", "list"], ["denied", "ok", "files"]).unwrap();
    sample.push_steps(["login", "list", "list"], ["ok", "files", "files"]).unwrap();
    let model = learn(&sample, &Settings::default(), &()).unwrap().model;
    let (mut cursor, mut names) = (model.transducer().unwrap().start(), Vec::new());
    for (&input, batch) in sample.trace(0).symbols.iter().zip(&model.replies(&sample).unwrap()[0]) {
        assert_eq!(cursor.reply(input), *batch);
        names.push(model.outputs().name(batch.output.0));
        cursor.push(input);
    }
    assert_eq!(names, ["denied", "ok", "files"]);
}

#[test]
fn a_base_heuristic_that_is_named_is_not_replaced() {
    let mut sample = Sample::default();
    sample.push_steps(["login"], ["ok"]).unwrap();
    let mut settings = Settings::for_strategy(Strategy::Bmte);
    assert!(learn(&sample, &settings, &()).is_ok());
    settings.set("base-heuristic", "count_driven").unwrap();
    assert!(learn(&sample, &settings, &()).unwrap_err().to_string().contains("has outputs"));
}

#[test]
fn a_trace_that_is_refused_leaves_nothing_behind() {
    let mut sample = Sample::default();
    sample.push(Some("yes"), ["open"]).unwrap();
    let before = sample.clone();
    assert!(sample.push_steps(["list"], ["denied"]).is_err());
    assert_eq!(sample, before);
    assert!(learn(&sample, &Settings::for_strategy(Strategy::EvidenceDriven), &()).is_ok());
}

#[test]
fn a_trace_keeps_its_weight_times_and_values() {
    let names = |names: &[&str]| Names::distinct(names.iter().copied()).unwrap();
    let mut sample =
        Sample::with_values(names(&["a", "b"]), names(&[]), names(&["size"]), names(&["big"]));
    let values = [EventValue::Number(2.5), EventValue::Category(0), EventValue::Missing];
    let first = Trace { times: &[1.0], values: &values[2..], ..Trace::new(&[Symbol(0)]) };
    let second = Trace {
        times: &[3.0, 9.5],
        values: &values[..2],
        weight: 0.5,
        ..Trace::new(&[Symbol(1), Symbol(0)])
    };
    for trace in [first, second, first] {
        sample.push_trace(trace).unwrap();
    }
    assert_eq!(Vec::from_iter(sample.iter()), [first, second, first]);
    let selected = sample.select([1]).unwrap();
    assert_eq!(selected.trace(0), Trace { symbols: &[Symbol(0), Symbol(1)], ..second });

    for wrong in [
        Trace { times: &[], ..first },
        Trace { values: &[], ..first },
        Trace { values: &[EventValue::Category(1)], ..first },
        Trace { weight: -1.0, ..first },
    ] {
        assert!(sample.push_trace(wrong).is_err(), "{wrong:?}");
    }
}

#[test]
fn the_help_describes_every_command() {
    let folder = Folder::new();
    let help = folder.ok("--help").stdout;
    let commands = help.split("Commands:\n").nth(1).unwrap().split("\n\n").next().unwrap();
    let first_lines = commands.lines().filter(|line| !line.starts_with("   "));
    let described = first_lines.map(|line| Vec::from_iter(line.split_whitespace()));
    let described = Vec::from_iter(described.filter(|words| words[0] != "help"));
    assert!(described.len() >= 10, "{help}");
    for words in described {
        assert!(words.len() > 3, "{} has no description", words[0]);
        let own = folder.ok(&format!("{} --help", words[0])).stdout;
        assert!(own.starts_with(&words[1..4].join(" ")), "{own}");
    }
}
