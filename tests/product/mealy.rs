//! Mealy machines: reading outputs, learning, and what is done with the model.

use std::collections::BTreeSet;

use mergeforest::automaton::Automaton;
use mergeforest::files::Text;
use mergeforest::generate::Runs;
use mergeforest::metrics::Conformance;
use mergeforest::model::Members;
use mergeforest::settings::Strategy;
use mergeforest::traces::{self, Purpose};
use mergeforest::{Model, Sample, Settings, StateId, Symbol, learn, mealy_dot};
use rand::{Rng, SeedableRng};

use crate::common::{Folder, column, mean, repo, shared};
use crate::machines::{are_equivalent, difference, mail, random_machine, step};

const PROTOCOLS: [&str; 6] = [
    "tls_openssl",
    "tcp_ubuntu_server",
    "ssh_openssh",
    "mqtt_mosquitto",
    "ble_cyw43455",
    "card_maestro",
];

fn runs(machine: &Model, train: usize, noise: f64, seed: u64) -> [Sample; 2] {
    Runs { train, test: 200, lengths: 5..=25, noise }.generate(machine, seed).unwrap()
}

fn forest(sample: &Sample) -> Model {
    learn(sample, &Settings::default(), &()).unwrap().model
}

/// The W-method: each state, then each input or none, then each word that tells two states apart.
fn test_suite(model: &Model) -> Sample {
    let machine: &Automaton = model.representative();
    let pairs = machine.state_ids().flat_map(|a| machine.state_ids().map(move |b| [a, b]));
    let telling: BTreeSet<_> = pairs.filter_map(|pair| difference([model; 2], pair)).collect();
    let (entries, mut sample) = (machine.shortest_paths(), Sample::default());
    for state in machine.state_ids() {
        let back = std::iter::successors(entries[state.index()], |entry| entries[entry.0.index()]);
        let mut access: Vec<_> =
            back.map(|(_, Symbol(input))| model.alphabet().name(input)).collect();
        access.reverse();
        for middle in model.alphabet().iter().map(Some).chain([None]) {
            for suffix in &telling {
                let inputs = [&access[..], middle.as_slice(), suffix].concat();
                let outputs = inputs.iter().scan(StateId::ROOT, |state, input| {
                    step(model, *state, input).map(|(output, next)| (*state = next, output).1)
                });
                sample.push_steps(&inputs, outputs).unwrap();
            }
        }
    }
    sample
}

type Keys<'a> = &'a [(&'a str, &'a str)];

fn steps_of(name: &str, text: &str, keys: Keys<'_>) -> Result<Vec<String>, String> {
    let mut settings = Settings::default();
    keys.iter().for_each(|(key, value)| settings.set(key, value).unwrap());
    let sample = traces::parse(&Text::new(name, text), &settings, Purpose::Learn);
    let sample = sample.map_err(|error| error.to_string())?;
    let step = |(input, output): (&Symbol, &mergeforest::Output)| {
        format!("{}>{}", sample.alphabet().name(input.0), sample.outputs().name(output.0))
    };
    let trace = |trace: mergeforest::sample::Trace<'_>| {
        Vec::from_iter(trace.symbols.iter().zip(trace.outputs).map(step)).join(" ")
    };
    Ok(sample.iter().map(trace).collect())
}

#[test]
fn every_format_gives_the_same_steps() {
    let (slash, column) = ([("slash", "output")], ("output-column", "reply"));
    let events = [("id-column", "s"), ("symbol-column", "request"), column];
    let timed = [&events[..], &[("time-column", "t")]].concat();
    let files: [(&str, &str, Keys<'_>); 8] = [
        ("t.dat", "2 2\n1 2 a/x b/y/z\n1 1 b/x\n", &slash),
        ("t.dat", "2 2:c/n\n1 2 a:1/x b:2/y/z\n1 1 b:3/x\n", &slash),
        ("t.dat", "2 2\n1 2 a/x b/y/z\n1 1 b/x\n", &[("heuristic-name", "mealy")]),
        ("t.txt", "a / x, b / y/z\nb/x\n", &[slash[0], ("separator", ",")]),
        ("t.csv", "s;request;reply\n1;a;x\n2;b;x\n1;b;y/z\n", &events),
        ("t.csv", "s,t,request,reply\n1,2,b,y/z\n2,3,b,x\n1,1,a,x\n", &timed),
        ("t.csv", "ins,reply\na b,x y/z\nb,x\n", &[("trace-column", "ins"), column]),
        (
            "t.jsonl",
            "{\"ins\":[\"a\",\"b\"],\"reply\":[\"x\",\"y/z\"]}\n{\"ins\":[\"b\"],\"reply\":[\"x\"]}\n",
            &[("trace-column", "ins"), column],
        ),
    ];
    for (name, text, keys) in files {
        assert_eq!(steps_of(name, text, keys).unwrap(), ["a>x b>y/z", "b>x"], "{text}");
    }
}

#[test]
fn an_event_without_an_output_is_an_error_with_its_line() {
    let slash = [("slash", "output")];
    let column = [("output-column", "reply")];
    let cells = [("trace-column", "ins"), column[0]];
    let files: [(&str, &str, Keys<'_>, &str); 6] = [
        ("t.txt", "a/x b/y\nb/x a\n", &slash, "t.txt:2: `a` has no output"),
        ("t.txt", "a b\nb/x a/\n", &slash, "t.txt:1: `a` has no output"),
        ("t.txt", "a b\nb a\n", &slash, "nor has any other event"),
        ("t.csv", "id,symb,reply\n1,a,x\n1,b,\n", &column, "t.csv:3: `b` has no output"),
        ("t.csv", "id,symb,answer\n1,a,x\n", &column, "no column is called `reply`"),
        (
            "t.csv",
            "ins,reply\na b,x y\na b,x\n",
            &cells,
            "t.csv:3: this row has 2 inputs and 1 output",
        ),
    ];
    for (name, text, keys, expected) in files {
        let error = steps_of(name, text, keys).unwrap_err();
        assert!(error.contains(expected), "{text}: {error}");
    }
}

#[test]
fn every_strategy_agrees_with_clean_steps_and_survives_saving() {
    let strategies = [
        Strategy::Forest,
        Strategy::Mealy,
        Strategy::RandomWalk,
        Strategy::Bmte,
        Strategy::BmtePruned,
    ];
    for (seed, strategy) in (0..10).zip(strategies.into_iter().cycle()) {
        let [train, test] = runs(&random_machine(3 + seed as usize, seed), 30, 0.0, seed);
        let mut settings = Settings::for_strategy(strategy);
        settings.learner.members = Some(7);
        let model = learn(&train, &settings, &()).unwrap().model;
        let names = Sample::over(model.alphabet().clone(), model.labels().clone())
            .with_outputs(model.outputs().clone());
        for member in model.members() {
            let alone = Model::over(&names, Members::equal(vec![member.clone()]), None);
            let alone = Conformance::of(&alone.unwrap(), &train).unwrap();
            assert_eq!(alone.step_accuracy, 1.0, "{strategy}, seed {seed}");
        }
        let loaded = Model::parse(&Text::new("model", &model.to_json())).unwrap();
        assert_eq!(loaded.replies(&test).unwrap(), model.replies(&test).unwrap());
    }
}

#[test]
fn wrong_outputs_need_no_setting_and_threads_change_nothing() {
    let [train, _] = runs(&mail(), 200, 0.03, 1);
    let models = [1, 3].map(|threads| {
        let mut settings = Settings::default();
        settings.run.threads = threads;
        learn(&train, &settings, &()).unwrap()
    });
    assert!(are_equivalent(&mail(), &models[0].model));
    assert_eq!(models[0].model.to_json(), models[1].model.to_json());
    assert!(models[0].notes().any(|note| note.to_string().contains("outputs look wrong")));
}

#[test]
fn recorded_traffic_shows_states_that_the_outputs_do_not() {
    let mut sample = Sample::default();
    for mails in (1..4).cycle().take(60) {
        let inputs = [&["HELO"], &["MAIL", "RCPT", "DATA"].repeat(mails)[..], &["QUIT"]].concat();
        sample.push_steps(&inputs, inputs.iter().map(|input| format!("{input} ok"))).unwrap();
    }
    let model = forest(&sample);
    let mut unusual = Sample::default();
    unusual.push(None, ["HELO", "DATA"]).unwrap();
    assert!(model.representative().states().len() >= 4);
    let (seen, guessed) = (model.replies(&sample).unwrap(), model.replies(&unusual).unwrap());
    assert!(guessed[0][1].probability < seen[0][3].probability);
}

#[test]
fn names_survive_the_dot_dialect() {
    let names = [
        "GET /a",
        "say \"hi\"",
        "a & b",
        "&amp;",
        "back\\",
        "{x}",
        "__start0 -> s1",
        "two\nlines",
        "é",
    ];
    let mut sample = Sample::default();
    sample.push_steps(names, names.into_iter().rev()).unwrap();
    let (model, mut dot) = (forest(&sample), Vec::new());
    mealy_dot::write(&mut dot, &model, model.representative()).unwrap();
    let dot = String::from_utf8(dot).unwrap();
    assert!(dot.contains("\"a & b/") && !dot.contains('\\'), "{dot}");
    assert!(are_equivalent(&model, &mealy_dot::parse(&Text::new("dot", &dot)).unwrap()));
}

#[test]
fn dot_is_read_as_other_tools_write_it_or_refused_with_a_line() {
    let read = |dot: &str| mealy_dot::parse(&Text::new("m.dot", dot)).map_err(|e| e.to_string());
    let plain = read(
        r#"digraph { 0 -> 1 [label="a/x"] 0 -> 1 [label="b/x"] 1 -> 0 [label="a/y"] 1 -> 1 [label="b/x"] }"#,
    );
    let ornate = "strict digraph \"g\" {\n rankdir=LR; node [shape=circle] // note\n q; p\n\
        q -> p [color=red, label=\"a / y\"]; /* c */ q->q[label=\"b/x\"]\n\
        \"p\" -> q [label=<a | b<br />x>]\n __start0 -> p [label=\"\"]\n}";
    assert!(are_equivalent(&plain.unwrap(), &read(ornate).unwrap()));
    for (dot, expected) in [
        (
            "digraph {\na -> b [label=\"x\"]\n}",
            "m.dot:2: this transition lacks an input or an output",
        ),
        (
            "digraph {\na -> b [label=\"i/o\"]\na -> a [label=\"i/o\"]}",
            "m.dot:3: `a` has two transitions",
        ),
        ("digraph {\n\na -> b [label=\"i/o]}", "m.dot:3: the quote"),
        ("digraph {\na -> {b c} [label=\"i/o\"]}", "m.dot:2: this is neither"),
        ("2 2\n1 1 a\n", "has no transition"),
    ] {
        assert!(read(dot).unwrap_err().contains(expected), "{dot}");
    }
    let mut rng = rand_chacha::ChaCha8Rng::seed_from_u64(1);
    let mut mutant = || {
        let mut text: Vec<char> = ornate.chars().collect();
        for _ in 0..3 {
            let (from, to) = (rng.random_range(0..text.len()), rng.random_range(0..text.len()));
            text[to] = if rng.random() { text[from] } else { 'é' };
        }
        String::from_iter(text)
    };
    let refused = (0..2000).filter(|_| read(&mutant()).is_err()).count();
    assert!((1..2000).contains(&refused));
}

#[test]
fn an_engineer_goes_from_requests_and_replies_to_tests() {
    let folder = Folder::new();
    folder.copy("mail.dot", &repo("examples/data/mail.dot"));
    folder.ok("generate --machine mail.dot --outputfile g --traces 100");
    let columns = "--id-column id --symbol-column input --output-column output";
    let said = folder.ok(&format!("learn g.train.csv {columns} --outputfile m")).stderr;
    assert!(
        said.contains("6 inputs, 5 outputs") && said.contains("agrees with every output"),
        "{said}"
    );
    assert!(
        folder
            .ok("evaluate m.final.json g.test.csv --json")
            .stdout
            .contains("\"trace_accuracy\": 1.0")
    );
    let exported = folder.ok("export m.final.json --format mealy").stdout;
    assert!(are_equivalent(&mail(), &mealy_dot::parse(&Text::new("m", &exported)).unwrap()));

    folder.write("plan.csv", "id,input\n1,MAIL\n1,HELO\n1,MAIL\n2,AUTH\n");
    let steps = folder.ok("predict m.final.json plan.csv --steps").stdout;
    assert_eq!(
        column(&steps, "predicted_output")[..3],
        ["503 bad sequence", "250 hello", "250 ok"]
    );
    let sure = column(&steps, "probability").into_iter().map(|p| p.parse::<f64>().unwrap());
    assert_eq!(
        Vec::from_iter(sure.map(|p| (p > 0.95, p < 0.2)))[2..],
        [(true, false), (false, true)]
    );
    folder.fails("predict m.final.json plan.csv", 1, &["no outputs", "--steps"]);

    folder.write("log.csv", "id,input,output\na,HELO,250 hello\nb,NOOP,250 ok\nb,RCPT,250 ok\n");
    let rows = folder.ok("predict m.final.json log.csv").stdout;
    assert_eq!([column(&rows, "conforms"), column(&rows, "position")], [["1", "0"], ["", "2"]]);
    assert_eq!(column(&rows, "predicted_output"), ["", "503 bad sequence"]);
    folder.fails(&format!("learn g.train.csv {columns} --heuristic-name aic"), 2, &["has outputs"]);

    for shard in ["1/2 --outputfile a", "2/2 --outputfile b"] {
        folder.ok(&format!(
            "learn log.csv {columns} --heuristic-name bmte --nrestimators 2 --shard {shard}"
        ));
    }
    folder.ok("combine a.final.json b.final.json --outputfile c");
    assert_eq!(column(&folder.ok("predict c.final.json log.csv").stdout, "conforms"), ["1", "1"]);
}

#[test]
fn suggested_tests_end_where_the_model_is_often_wrong() {
    let (mut suggested, mut random) = (Vec::new(), Vec::new());
    for seed in 0..6 {
        let machine = random_machine(8, seed);
        let runs = Runs { train: 12, test: 300, lengths: 4..=8, noise: 0.0 };
        let [train, test] = runs.generate(&machine, seed).unwrap();
        let (model, mut tests) = (forest(&train), Sample::default());
        for suggestion in model.transducer().unwrap().suggestions(8) {
            let names = suggestion.inputs.iter().map(|input| model.alphabet().name(input.0));
            let outputs = names.clone().scan(StateId::ROOT, |state, input| {
                step(&machine, *state, input).map(|(output, next)| (*state = next, output).1)
            });
            tests.push_steps(names, outputs).unwrap();
        }
        for (trace, replies) in tests.iter().zip(model.replies(&tests).unwrap()) {
            let truth = tests.outputs().name(trace.outputs.last().unwrap().0);
            let said = model.outputs().name(replies.last().unwrap().output.0);
            suggested.push(f64::from(u8::from(truth != said)));
        }
        random.push(1.0 - Conformance::of(&model, &test).unwrap().step_accuracy);
    }
    let [suggested, random] = [suggested, random].map(|errors| mean(errors).unwrap());
    assert!(suggested > 2.0 * random, "{suggested} against {random}");
}

#[test]
#[ignore = "needs ../shared"]
fn complete_test_suites_give_the_true_machines() {
    for name in PROTOCOLS {
        let truth = mealy_dot::read(shared(&format!("data/mealy/{name}.dot"))).unwrap();
        let model = forest(&test_suite(&truth));
        assert!(are_equivalent(&truth, &model), "{name}");
        assert_eq!(
            model.representative().states().len(),
            truth.representative().states().len(),
            "{name}"
        );
    }
}

#[test]
fn a_large_machine_is_found_in_noise_and_none_in_coin_flips() {
    let machine = random_machine(40, 3);
    let [train, test] = runs(&machine, 600, 0.02, 1);
    assert!(Conformance::of(&forest(&train), &test).unwrap().trace_accuracy > 0.95);

    let coin = r#"digraph { s -> s [label="a/x"]; s -> s [label="b/y"] }"#;
    let [train, _] = runs(&mealy_dot::parse(&Text::new("coin", coin)).unwrap(), 100, 0.5, 1);
    let replies = forest(&train).replies(&train).unwrap().concat();
    assert!(mean(replies.iter().map(|reply| reply.probability)).unwrap() < 0.6);
}

#[test]
fn steps_that_are_numbered_out_of_order_are_not_read_in_that_order() {
    let (text, column) = ("id,step,symb,reply\n1,2,b,y\n1,1,a,x\n", ("output-column", "reply"));
    assert_eq!(steps_of("t.csv", text, &[column]).unwrap(), ["a>x b>y"]);
    assert_eq!(steps_of("t.csv", text, &[column, ("time-column", "step")]).unwrap(), ["a>x b>y"]);
}
