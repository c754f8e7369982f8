//! Drawings of Mealy machines: what is folded, and that folding loses nothing.

use std::collections::BTreeMap;
use std::fs;

use mergeforest::automaton::Builder;
use mergeforest::flexfringe::dot;
use mergeforest::model::Members;
use mergeforest::{Model, Output, Sample, Symbol, report};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::common::{Folder, shared};
use crate::drawing::{main_path, visible_lines};

/// For each state and input, the output and the next state. The start is state 0.
type Table = BTreeMap<(usize, usize), (usize, usize)>;

fn model(inputs: &[&str], outputs: &[&str], table: &Table) -> Model {
    let mut sample = Sample::default();
    let steps = inputs.len().max(outputs.len());
    let [all_inputs, all_outputs] = [inputs, outputs].map(|names| names.iter().cycle().take(steps));
    sample.push_steps(all_inputs, all_outputs).unwrap();
    let mut builder = Builder::default();
    for state in 0..=table.values().map(|step| step.1).max().unwrap() {
        builder.state(state as i32);
        for (&(_, input), &(output, target)) in table.range((state, 0)..(state + 1, 0)) {
            builder.edge(Symbol(input as u32), target as i32, 9).output(Output(output as u32), 0);
        }
    }
    let automaton = builder.finish(inputs.len(), 0).unwrap();
    Model::over(&sample, Members::equal(vec![automaton]), None).unwrap()
}

fn dot_of(model: &Model) -> String {
    let mut text = Vec::new();
    dot::write(&mut text, model.view(model.representative())).unwrap();
    String::from_utf8(text).unwrap()
}

/// Reads a dot file by the rules of the manual. Inputs are `i0`, `i1`, and outputs `o0`, `o1`.
fn unfolded(dot: &str, inputs: usize) -> Table {
    let number = |name: &str| match name.trim() {
        "start" | "-1" => 0,
        name => name.trim_start_matches(['i', 'o']).parse::<usize>().unwrap(),
    };
    let mut said = BTreeMap::<usize, BTreeMap<String, Option<(usize, usize)>>>::new();
    let mut loops = BTreeMap::new();
    for (head, rest) in dot.lines().filter_map(|line| line.split_once("label=\"")) {
        let label = rest.split('"').next().unwrap().split(" ×").next().unwrap();
        let ends: Vec<usize> =
            head.trim_matches(['\t', '[']).split_terminator("->").map(number).collect();
        for line in label.split("\\l").map(str::trim) {
            let (line, target) = line.split_once(" → ").map_or((line, None), |(a, b)| (a, Some(b)));
            let (names, output) = match (line.split_once(" / "), line.strip_prefix("never seen: "))
            {
                (Some((names, output)), _) => (names, Some(number(output))),
                (_, Some(names)) => (names, None),
                _ => continue,
            };
            let (Some(&from), Some(&to)) = (ends.first(), ends.last()) else {
                loops.insert(names, output.unwrap());
                continue;
            };
            let step = output.map(|output| (output, target.map_or(to, number)));
            for name in names.split(", ") {
                assert_eq!(said.entry(from).or_default().insert(name.into(), step), None, "{dot}");
            }
        }
        ends.iter().for_each(|&state| _ = said.entry(state).or_default());
    }
    let mut table = Table::new();
    for ((&state, said), input) in said.iter().flat_map(|s| (0..inputs).map(move |i| (s, i))) {
        let name = format!("i{input}");
        let step = (said.get(&name).or(said.get("any input")).copied())
            .or(loops.get(&*name).map(|&output| Some((output, state))))
            .or(said.get("any other input").copied());
        let step = step.unwrap_or_else(|| panic!("nothing on {name} in state {state}: {dot}"));
        table.extend(step.map(|step| ((state, input), step)));
    }
    table
}

#[test]
fn the_folded_machine_is_the_whole_machine() {
    let inputs = ["i0", "i1", "i2", "i3", "i4", "i5", "i6"];
    let mut folds =
        BTreeMap::from(["Self-loops", "any other", "any input", "→", "never"].map(|f| (f, 0)));
    for seed in 0..300 {
        let rng = &mut ChaCha8Rng::seed_from_u64(seed);
        let (states, lacking) = (rng.random_range(2..12), [0.0, 0.1, 0.7][seed as usize % 3]);
        let (hub, mut table) = (rng.random_range(0..states), Table::new());
        for (state, input) in (0..states).flat_map(|s| (0..inputs.len()).map(move |i| (s, i))) {
            let step = match rng.random_range(0..10) {
                _ if state + 1 == states && seed % 2 == 0 => (0, state),
                _ if input == 0 && state + 1 < states => (rng.random_range(0..3), state + 1),
                _ if rng.random_bool(lacking) => continue,
                0..8 if input < 3 => (1, state),
                0..6 => (0, hub),
                _ => (rng.random_range(0..3), rng.random_range(0..states)),
            };
            table.insert((state, input), step);
        }
        let model = model(&inputs, &["o0", "o1", "o2"], &table);
        let dot = dot_of(&model);
        assert_eq!(unfolded(&dot, inputs.len()), table, "seed {seed}: {dot}");
        folds.iter_mut().for_each(|(fold, count)| *count += usize::from(dot.contains(fold)));
        assert!(report::drawing(&model, model.representative()).contains(">start<"));
    }
    assert!(folds.values().all(|&count| count > 30), "{folds:?}");
}

#[test]
fn a_handshake_stands_out_from_its_errors() {
    let inputs = ["ping", "hello", "key", "done", "data", "quit"];
    let outputs = ["pong", "welcome", "ack", "ready", "<error>"];
    let (closed, mut table) = (4, Table::new());
    for (state, input) in (0..=closed).flat_map(|s| (0..inputs.len()).map(move |i| (s, i))) {
        let step = match input {
            0 if state < closed => (0, state),
            1..=3 if input == state + 1 => (input, input),
            _ => (4, closed),
        };
        table.insert((state, input), step);
    }
    let model = model(&inputs, &outputs, &table);
    let svg = report::drawing(&model, model.representative());
    assert_eq!(main_path(&svg), ["hello / welcome ×9", "key / ack ×9", "done / ready ×9"]);
    for text in [visible_lines(&svg).join("\n"), dot_of(&model)] {
        assert_eq!(text.matches("ping / pong").count(), 1, "{text}");
        assert_eq!(text.matches("any other input").count(), 4, "{text}");
        assert!(text.contains("any input / ") && !text.contains("Cut down"), "{text}");
    }
    assert!(!svg.contains("<error>") && !svg.contains("reject"));
}

#[test]
fn a_large_machine_is_cut_down_and_claims_nothing_of_the_rest() {
    let steps = |state: usize| [((state, 0), (0, (state + 1) % 300)), ((state, 1), (1, state / 2))];
    let model = model(&["up", "halve"], &["more", "less"], &(0..300).flat_map(steps).collect());
    let lines = visible_lines(&report::drawing(&model, model.representative())).join("\n");
    assert!(lines.contains("Cut down to 20 of 300 states and 39 of 600 transitions"), "{lines}");
    assert_eq!(lines.matches("not shown: up").count(), 1);
}

#[test]
#[ignore = "needs ../shared"]
fn the_main_path_of_tls_is_its_handshake() {
    let read = |name| fs::read_to_string(shared(&format!("data/mealy/tls_openssl{name}"))).unwrap();
    let (names, traces) = (read(".symbols.tsv"), read("-500-clean.train.dat"));
    let names: BTreeMap<_, _> = names.lines().filter_map(|line| line.split_once('\t')).collect();
    let mut log = "id,symb,reply\n".to_owned();
    for (id, trace) in traces.lines().enumerate().skip(1) {
        for (input, output) in trace.split(' ').filter_map(|step| step.split_once('/')) {
            log += &format!("{id},{},{}\n", names[input], names[output]);
        }
    }
    let folder = Folder::new();
    folder.write("tls.csv", log).ok("learn tls.csv --output-column reply --outputfile m");
    let labels = main_path(&folder.ok("export m.final.json --format svg").stdout);
    assert!(labels[0].starts_with("ClientHelloRSA / ServerHello"), "{labels:?}");
    assert!(labels[1].starts_with("ClientKeyExchange / Empty"), "{labels:?}");
}
