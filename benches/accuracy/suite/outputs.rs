//! Families of Mealy machines.

use std::collections::BTreeSet;
use std::path::Path;

use mergeforest::generate::Runs;
use mergeforest::metrics::Conformance;
use mergeforest::traces::{self, Purpose};
use mergeforest::{Model, Sample, Settings, StateId, learn, mealy_dot};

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
        let aalpy = ["aalpy_rpni", "aalpy_gsm_edsm"].map(|column| baselines.get(name, column));
        let peers = vec![
            Figure::new("best of AALpy", aalpy.into_iter().flatten().reduce(f64::max)),
            Figure::new("one state", baselines.get(name, "one_state")),
        ];
        let problem = Problem::new(name, peers, move || {
            let settings = settings(&[("slash", "output")])?;
            let train = traces::read(&train, &settings, Purpose::Learn)?;
            let model = learn(&train, &settings, &())?.model;
            figures(&model, &train, &traces::read(&test, &settings, Purpose::Predict)?)
        });
        Problem { group: Some(group.to_owned()), ..problem }
    };
    Ok(names(folder, ".train.dat")?.iter().map(problem).collect())
}

/// The baselines are for learners that choose their own tests, which mergeforest does not do. So it
/// learns from random runs, and both costs count inputs plus resets.
pub fn machines(folder: &Path) -> Result<Vec<Problem>> {
    let baselines = Baselines::read(folder)?;
    let problem = |name: &String| {
        let peer = Figure::new("best peer's cost", baselines.get(name, "best")).places(0);
        let path = file(folder, &format!("{name}.dot"));
        Problem::new(name, vec![peer], move || {
            let truth = mealy_dot::read(&path)?;
            let runs = Runs { train: 500, test: 1000, lengths: 5..=25, noise: 0.0 };
            let [train, test] = runs.generate(&truth, 1)?;
            let model = learn(&train, &Settings::default(), &())?.model;
            let mut figures = figures(&model, &train, &test)?;
            figures.push(Figure::sum("exact", f64::from(is_exact(&truth, &model))));
            figures
                .push(Figure::new("cost", (train.total_length() + train.len()) as f64).places(0));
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

/// Whether the representative of `model` gives the outputs of `truth` on every word of `truth`.
fn is_exact(truth: &Model, model: &Model) -> bool {
    fn step<'a>(model: &'a Model, state: StateId, input: &str) -> Option<(&'a str, StateId)> {
        let edge = model.representative().edge(state, model.symbol(input))?;
        Some((model.outputs().name(edge.output?.0), edge.target.state()?))
    }
    let start = (StateId::ROOT, StateId::ROOT);
    let (mut seen, mut open) = (BTreeSet::from([start]), vec![start]);
    while let Some((theirs, ours)) = open.pop() {
        for input in truth.alphabet().iter() {
            let Some((expected, theirs)) = step(truth, theirs, input) else { continue };
            let Some((_, ours)) = step(model, ours, input).filter(|it| it.0 == expected) else {
                return false;
            };
            open.extend(seen.insert((theirs, ours)).then_some((theirs, ours)));
        }
    }
    true
}
