//! Families of Mealy machines.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use mergeforest::automaton::Edge;
use mergeforest::generate::Runs;
use mergeforest::metrics::Conformance;
use mergeforest::model::Members;
use mergeforest::probe::Simulated;
use mergeforest::sample::Names;
use mergeforest::traces::{self, Purpose};
use mergeforest::{Model, Sample, Settings, StateId, Symbol, learn, mealy_dot};

use super::baselines::Baselines;
use super::figure::Figure;
use super::files::{file, names, settings};
use super::{Problem, Result};

/// A problem is called `MACHINE-TRACES-NOISE`, and those of one machine share a test file.
pub fn mealy(folder: &Path) -> Result<Vec<Problem>> {
    let baselines = Baselines::read(folder)?;
    let problem = |name: &String| {
        let (machine, group) = name.split_once('-').unwrap_or((name, ""));
        let train = file(folder, &format!("{name}.train.dat"));
        let test = file(folder, &format!("{machine}.test.dat"));
        let truth = folder.join(format!("{machine}.dot"));
        let aalpy = ["aalpy_rpni", "aalpy_gsm_edsm"].map(|column| baselines.get(name, column));
        let peers = vec![
            Figure::new("best of AALpy", aalpy.into_iter().flatten().reduce(f64::max)),
            Figure::new("one state", baselines.get(name, "one_state")),
        ];
        let problem = Problem::new(name, peers, move || {
            let settings = settings(&[("slash", "output")])?;
            let train = traces::read(&train, &settings, Purpose::Learn)?;
            let model = learn(&train, &settings, &())?.model;
            let mut figures =
                figures(&model, &train, &traces::read(&test, &settings, Purpose::Predict)?)?;
            let truth = truth.exists().then(|| renamed(&truth)).transpose()?;
            figures
                .push(Figure::new("states found", truth.map(|truth| states_found(&truth, &model))));
            Ok(figures)
        });
        Problem { group: Some(group.to_owned()), ..problem }
    };
    Ok(names(folder, ".train.dat")?.iter().map(problem).collect())
}

/// The machine in `path`, with the short names of the traces that the table beside it lists.
fn renamed(path: &Path) -> Result<Model> {
    let (truth, table) =
        (mealy_dot::read(path)?, fs::read_to_string(path.with_extension("symbols.tsv"))?);
    let short = |kind, name: &str| {
        let mut rows = table.lines().filter_map(|line| line.split_once('\t'));
        rows.find(|row| row.0.starts_with(kind) && row.1 == name).map_or("unseen", |row| row.0)
    };
    let inputs = Names::distinct(truth.alphabet().iter().map(|name| short('i', name)))?;
    let outputs = Names::distinct(truth.outputs().iter().map(|name| short('o', name)))?;
    let names = Sample::over(inputs, truth.labels().clone()).with_outputs(outputs);
    Ok(Model::over(&names, Members::equal(vec![truth.representative().clone()]), None)?)
}

/// Each machine is learned from random runs.
pub fn machines(folder: &Path) -> Result<Vec<Problem>> {
    let problem = |name: &String| {
        let path = file(folder, &format!("{name}.dot"));
        Problem::new(name, Vec::new(), move || {
            let truth = mealy_dot::read(&path)?;
            let runs = Runs { train: 500, test: 1000, lengths: 5..=25, noise: 0.0 };
            let [train, test] = runs.generate(&truth, 1)?;
            let model = learn(&train, &Settings::default(), &())?.model;
            let mut figures = figures(&model, &train, &test)?;
            figures.push(Figure::new("states found", states_found(&truth, &model)));
            let is_exact = Simulated::new(truth.clone(), 0.0, 1)?.equals(&model);
            figures.push(Figure::sum("exact", f64::from(is_exact)));
            Ok(figures)
        })
    };
    Ok(names(folder, ".dot")?.iter().map(problem).collect())
}

fn figures(model: &Model, train: &Sample, test: &Sample) -> Result<Vec<Figure>> {
    let replies = model.transducer()?.replies(test);
    let steps = test.iter().zip(replies).flat_map(|(trace, it)| trace.outputs.iter().zip(it));
    let [sure, right] = Figure::sure(steps.map(|(output, reply)| {
        (reply.probability, test.outputs().name(output.0) == model.outputs().name(reply.output.0))
    }));
    Ok(vec![
        Figure::new("forest", Conformance::of(model, test)?.trace_accuracy),
        Figure::new("training steps", Conformance::of(model, train)?.step_accuracy),
        sure,
        right,
    ])
}

/// The share of the states of `truth` that `model` has found. A state is found if the model, after a shortest way
/// there, has a state of its own with the right output for every input.
fn states_found(truth: &Model, model: &Model) -> f64 {
    let (machine, shown, entries) =
        (truth.representative(), model.representative(), truth.representative().shortest_paths());
    let own = |input: Symbol| model.symbol(truth.alphabet().name(input.0));
    let found = machine.state_ids().filter_map(|state| {
        let back = std::iter::successors(entries[state.index()], |entry| entries[entry.0.index()]);
        let way = Vec::from_iter(back.map(|entry| own(entry.1)));
        let reached =
            way.into_iter().rev().try_fold(StateId::ROOT, |at, input| shown.next(at, input))?;
        let agrees = |edge: &Edge| {
            let output = shown.edge(reached, own(edge.symbol)).and_then(|it| it.output);
            output.map(|it| model.outputs().name(it.0))
                == edge.output.map(|it| truth.outputs().name(it.0))
        };
        machine.edges(state).iter().all(agrees).then_some(reached)
    });
    BTreeSet::from_iter(found).len() as f64 / machine.states().len() as f64
}
