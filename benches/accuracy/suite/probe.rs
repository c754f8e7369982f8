//! Machines of real systems, learned by testing.

use std::fs;
use std::path::Path;

use mergeforest::probe::{Probe, Simulated};
use mergeforest::{Control, Model, Settings, mealy_dot};

use super::baselines::Baselines;
use super::figure::Figure;
use super::files::{file, names};
use super::{Problem, Result};

/// The seeds whose median counts.
const SEEDS: u64 = 5;

/// `probe` on a simulated machine. Its cost is the inputs and resets until the model first equals the machine.
pub fn machines(folder: &Path) -> Result<Vec<Problem>> {
    let baselines = Baselines::read(folder)?;
    let sizes = fs::read_to_string(folder.join("baselines.csv"))?;
    let problem = |name: &String| {
        let (best, path) = (baselines.get(name, "best"), file(folder, &format!("{name}.dot")));
        let problem =
            Problem::new(name, vec![Figure::new("best peer", best).places(0)], move || {
                let truth = mealy_dot::read(&path)?;
                let mut costs =
                    (1..=SEEDS).map(|seed| cost(&truth, seed)).collect::<Result<Vec<_>>>()?;
                costs.sort_by(f64::total_cmp);
                let cost = costs[costs.len() / 2];
                Ok(vec![
                    Figure::new("cost", cost).places(0),
                    Figure::geometric("ratio", best.map(|best| cost / best)),
                ])
            });
        Problem {
            group: sizes
                .lines()
                .find_map(|it| it.strip_prefix(&format!("{name},"))?.split(',').next())
                .map(str::to_owned),
            ..problem
        }
    };
    Ok(names(folder, ".dot")?.iter().map(problem).collect())
}

/// The cost is infinite if the run stops by itself at another machine.
fn cost(truth: &Model, seed: u64) -> Result<f64> {
    let (mut system, mut settings) =
        (Simulated::new(truth.clone(), 0.0, seed)?, Settings::default());
    settings.learner.seed = seed;
    let (known, mut cost) = (system.clone(), f64::INFINITY);
    let probe = Probe::new(system.inputs());
    probe.run(&mut system, &settings, |status| {
        if !known.is_found(status) {
            return Control::Continue;
        }
        cost = status.cost as f64;
        Control::Finish
    })?;
    Ok(cost)
}
