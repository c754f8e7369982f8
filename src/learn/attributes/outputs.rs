//! The guards of a Mealy machine, which decide the output of an input.

use super::learner::{Learner, STATEMENTS};
use super::places::Training;
use super::table::{Row, Target};
use crate::model::attributes::Attributes;
use crate::model::attributes::features::Feature;
use crate::model::attributes::guard::{Statement, outcome};
use crate::model::words::named;

pub(super) fn learn(training: &Training<'_>) -> Attributes {
    let Training { model, sample, .. } = *training;
    let features = training.features(vec![Feature::Source]);
    let places =
        training.places(&features, 1, |track, group, trace| {
            let mut rows = Vec::new();
            track.follow(sample, trace, |track| {
                let at = track.length - 1;
                let output = model.outputs().number(sample.outputs().name(trace.outputs[at].0));
                rows.extend(output.map(|output| {
                    (trace.symbols[at].0, Row::new(group, track.row.clone(), output))
                }));
            });
            rows
        });
    let learner = Learner { training, features, places };
    let found = learner.guards(Target::of_outcomes, |_| true);
    let statements = learner.statements(&found, STATEMENTS, |found, condition| {
        let input = named(model.alphabet().name(found.guard.place));
        let output = outcome(model.outputs(), found.raised);
        let text = format!("on {input}, if {condition}: the output {output}");
        Statement { step: None, condition, text }
    });
    learner.with_guards(found, statements)
}
