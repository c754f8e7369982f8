//! What the passive learner of Mealy machines does where outputs are random, or were never seen.

use mergeforest::generate::Runs;
use mergeforest::metrics::Conformance;
use mergeforest::traces::{self, Purpose};
use mergeforest::{Model, Sample, Settings, StateId, learn, mealy_dot};
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::common::{Folder, column, mean, shared};
use crate::machines::step;

/// The log of `traces` random tests of a file whose `write` is sometimes busy.
fn busy_writes(traces: usize, length: usize, seed: u64) -> String {
    let (mut rng, mut log) = (ChaCha8Rng::seed_from_u64(seed), "id,in,out\n".to_owned());
    for id in 0..traces {
        let mut is_open = false;
        for _ in 0..length {
            let input = *["open", "close", "write"].choose(&mut rng).unwrap();
            is_open = input == "open" || is_open && input == "write";
            let output = match input {
                "write" if !is_open => "closed",
                "write" if rng.random_bool(0.3) => "busy",
                _ => "ok",
            };
            log += &format!("{id},{input},{output}\n");
        }
    }
    log
}

const LEARN_LOG: &str =
    "learn log.csv --id-column id --symbol-column in --output-column out --outputfile m";

#[test]
fn outputs_that_differ_after_the_same_steps_make_no_states_in_a_small_log() {
    let folder = Folder::new();
    for seed in 0..6 {
        let said = folder.write("log.csv", busy_writes(80, 6, seed)).ok(LEARN_LOG).stderr;
        assert!(said.contains(" 2 states") && !said.contains("look wrong"), "{seed}: {said}");
    }
}

#[test]
fn a_transition_that_answers_at_random_gets_both_outputs_and_no_more_states() {
    let folder = Folder::new();
    let said = folder.write("log.csv", busy_writes(150, 15, 1)).ok(LEARN_LOG).stderr;
    assert!(
        said.contains("after `open`, `write` gives `ok` (") && !said.contains("look wrong"),
        "{said}"
    );

    let model = Model::load(folder.path("m.final.json")).unwrap();
    let (machine, open) = (model.representative(), step(&model, StateId::ROOT, "open").unwrap().1);
    let counts =
        Vec::from_iter(machine.outputs(open, model.symbol("write")).map(|it| f64::from(it.count)));
    assert_eq!((machine.states().len(), counts.len()), (2, 2));
    assert!((counts[1] / (counts[0] + counts[1]) - 0.3).abs() < 0.07, "{counts:?}");
    for format in ["svg", "dot", "mealy"] {
        assert!(
            folder
                .ok(&format!("export m.final.json --format {format}"))
                .stdout
                .contains("or busy ("),
            "{format}"
        );
    }
    folder.write(
        "later.csv",
        "id,in,out\n1,open,ok\n1,write,busy\n1,write,ok\n2,write,busy\n3,open,ok\n3,write,closed\n",
    );
    assert_eq!(
        column(&folder.ok("predict m.final.json later.csv").stdout, "conforms"),
        ["1", "0", "0"]
    );
}

#[test]
fn what_no_client_ever_sent_is_a_marked_guess() {
    let folder = Folder::new();
    let session =
        |id: usize| format!("USER/331 PASS/230 C{}/200 C{}/200 QUIT/221\n", id % 4, 4 + id % 5);
    folder
        .write("ftp.txt", (0..12).map(session).collect::<String>())
        .ok("learn ftp.txt --slash output --outputfile m");
    folder.write("plan.txt", "PASS/230 QUIT/221\nUSER/331 PASS/230\n");
    let steps = folder.ok("predict m.final.json plan.txt --steps").stdout;
    assert_eq!(column(&steps, "guessed"), ["1", "1", "0", "0"]);
    let sure =
        Vec::from_iter(column(&steps, "probability").iter().map(|it| it.parse::<f64>().unwrap()));
    assert!(sure[0] < 0.5 && sure[3] > 0.95, "{sure:?}");
    assert_eq!(column(&folder.ok("predict m.final.json plan.txt").stdout, "guessed"), ["1", "0"]);

    let export = folder.ok("export m.final.json --format mealy").stdout;
    let from_start =
        |input| export.lines().find(|it| it.starts_with("s0 ->") && it.contains(input)).unwrap();
    assert!(
        from_start("PASS").contains("dashed") && !from_start("USER").contains("dashed"),
        "{export}"
    );
    assert!(folder.ok("export m.final.json --format json").stdout.contains("\"guessed\":true"));
    assert!(folder.ok("export m.final.json --format svg").stdout.contains("never seen"));
}

/// Runs of `truth` by a client that sends only what moves it on or gets a rare answer.
fn traffic(truth: &Model, rng: &mut ChaCha8Rng) -> Sample {
    let (machine, mut sample) = (truth.representative(), Sample::default());
    for _ in 0..60 {
        let (mut state, mut steps) = (StateId::ROOT, Vec::new());
        for _ in 0..12 {
            let edges = machine.edges(state);
            let kin = |edge: &mergeforest::automaton::Edge| {
                edges
                    .iter()
                    .filter(|it| (it.output, it.target) == (edge.output, edge.target))
                    .count()
            };
            let Some(edge) =
                Vec::from_iter(edges.iter().filter(|it| kin(it) <= 2)).choose(rng).copied()
            else {
                break;
            };
            steps.push((
                truth.alphabet().name(edge.symbol.0),
                truth.outputs().name(edge.output.unwrap().0),
            ));
            state = edge.target.state().unwrap();
        }
        sample.push_steps(steps.iter().map(|it| it.0), steps.iter().map(|it| it.1)).unwrap();
    }
    sample
}

#[test]
#[ignore = "needs ../shared"]
fn first_guesses_are_right_about_as_often_as_they_say() {
    let (mut guesses, mut rng) = ([Vec::new(), Vec::new()], ChaCha8Rng::seed_from_u64(1));
    let mut settings = Settings::default();
    settings.learner.effort = 0.2;
    for name in [
        "ssh_dropbear",
        "tls_nss",
        "tcp_linux_client",
        "card_mastercard",
        "redis",
        "model1",
        "tls_openssl_1.0.1g",
    ] {
        let truth = mealy_dot::read(shared(&format!("data/machines/{name}.dot"))).unwrap();
        let [tests, later] =
            Runs { train: 15, test: 200, lengths: 5..=25, noise: 0.0 }.generate(&truth, 1).unwrap();
        for (train, guesses) in [tests, traffic(&truth, &mut rng)].iter().zip(&mut guesses) {
            let model = learn(train, &settings, &()).unwrap().model;
            for (trace, replies) in later.iter().zip(model.replies(&later).unwrap()) {
                let Some(at) = replies.iter().position(|reply| reply.guessed) else { continue };
                let is_right = model.outputs().name(replies[at].output.0)
                    == later.outputs().name(trace.outputs[at].0);
                let is_known =
                    model.alphabet().number(later.alphabet().name(trace.symbols[at].0)).is_some();
                guesses.extend(is_known.then_some([replies[at].probability, f64::from(is_right)]));
            }
        }
    }
    for guesses in guesses {
        let [said, right] = [0, 1].map(|part| mean(guesses.iter().map(|it| it[part])).unwrap());
        assert!(
            guesses.len() > 200 && (said - right).abs() < 0.12,
            "said {said}, and {right} were right"
        );
    }
}

#[test]
#[ignore = "needs ../shared"]
fn the_search_does_not_stick_on_clean_tests_of_real_systems() {
    for (name, most_states, least) in [("mosquitto", 18, 0.97), ("dropbear", 17, 0.95)] {
        let mut settings = Settings::default();
        [("trace-column", "in"), ("output-column", "out")]
            .iter()
            .for_each(|it| settings.set(it.0, it.1).unwrap());
        let read = |part| {
            traces::read(
                shared(&format!("cases/protocols/{name}.{part}.jsonl.gz")),
                &settings,
                Purpose::Learn,
            )
        };
        let model = learn(&read("train").unwrap(), &settings, &()).unwrap().model;
        let accuracy = Conformance::of(&model, &read("test").unwrap()).unwrap().trace_accuracy;
        let states = model.representative().states().len();
        assert!(states <= most_states && accuracy >= least, "{name}: {states} states, {accuracy}");
    }
}
