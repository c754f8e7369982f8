//! Families that test the probabilities of traces and of next symbols.

use std::path::Path;

use mergeforest::files::Text;
use mergeforest::settings::Strategy;
use mergeforest::traces::{self, Purpose};
use mergeforest::{Settings, learn};

use super::baselines::Baselines;
use super::figure::{Figure, mean};
use super::files::{file, learn_normal, names, read_words, unlabelled};
use super::{Problem, Result};

pub fn pautomac(folder: &Path) -> Result<Vec<Problem>> {
    pautomac_by(folder, Strategy::Forest, "forest")
}

pub fn pautomac_by_particles(folder: &Path) -> Result<Vec<Problem>> {
    pautomac_by(folder, Strategy::Particle, "particle")
}

fn pautomac_by(folder: &Path, strategy: Strategy, column: &'static str) -> Result<Vec<Problem>> {
    let baselines = Baselines::read(folder)?;
    let problem = |name: &String| {
        let perplexities =
            baselines.get(name, "flexfringe_best").zip(baselines.get(name, "minimum"));
        let peer = perplexities.map(|(theirs, minimum)| 100.0 * (theirs / minimum - 1.0));
        let [train, test, solution] = ["train.dat", "test.dat", "solution.txt"]
            .map(|part| file(folder, &format!("{name}.{part}")));
        Problem::new(name, vec![Figure::new("FlexFringe", peer).places(2)], move || {
            let settings = Settings::for_strategy(strategy);
            let model = learn(&traces::read(&train, &settings, Purpose::Learn)?, &settings, &())?;
            let test = traces::read(&test, &settings, Purpose::Predict)?;
            let scores = model.model.detector()?.scores(&test);
            let logs = Vec::from_iter(scores.iter().map(|score| score.log_probability));
            // The file starts with the number of test traces.
            let truths = numbers(&Text::open(&solution)?.content)?.split_off(1);
            if truths.len() != logs.len() {
                return Err("the solution does not have one number for each test trace".into());
            }
            Ok(vec![Figure::new(column, 100.0 * excess_perplexity(&truths, &logs)).places(2)])
        })
    };
    Ok(names(folder, ".train.dat")?.iter().map(problem).collect())
}

/// Perplexity over its minimum, less one. As in the competition, the true probabilities and the
/// learned ones, whose `logs` are given, are each normalised over the test set.
fn excess_perplexity(truths: &[f64], logs: &[f64]) -> f64 {
    let true_sum: f64 = truths.iter().sum();
    let learned_sum: f64 = logs.iter().map(|log| log.exp()).sum();
    let divergence = truths.iter().zip(logs).map(|(truth, log)| {
        let truth = truth / true_sum;
        truth * (truth.ln() - log + learned_sum.ln())
    });
    divergence.sum::<f64>().exp_m1()
}

pub fn spice(folder: &Path) -> Result<Vec<Problem>> {
    let baselines = Baselines::read(folder)?;
    let columns =
        [("Kneser-Ney", "Kneser-Ney, order 8"), ("best entry", "Best in the competition")];
    let problem = |name: &String| {
        let [train, prefixes, targets] = ["train.txt", "prefixes.dat", "targets.txt"]
            .map(|part| file(folder, &format!("{name}.{part}")));
        Problem::new(name, baselines.of(name, &columns), move || {
            let model = learn_normal(&read_words(&train, &[("format", "lines")])?)?;
            let prefixes = unlabelled(&read_words(&prefixes, &[("format", "pautomac")])?)?;
            let targets = Text::open(&targets)?;
            if targets.content.lines().count() != prefixes.len() {
                return Err("the targets do not have one line for each prefix".into());
            }
            let rankings = model.detector()?.next_events(&prefixes, 5);
            let gains = rankings.iter().zip(targets.content.lines()).map(|(ranking, target)| {
                let name = |symbol: mergeforest::Symbol| model.alphabet().name(symbol.0);
                ndcg(ranking.iter().map(|next| next.symbol.map_or("-1", name)), target)
            });
            Ok(vec![Figure::new("forest", mean(gains.collect::<Result<Vec<_>>>()?))])
        })
    };
    Ok(names(folder, ".train.txt")?.iter().map(problem).collect())
}

/// The normalised discounted cumulative gain of a `ranking` of symbols. The `target` is the gain of
/// the best ranking, and then pairs of a symbol and its true probability.
fn ndcg<'a>(ranking: impl Iterator<Item = &'a str>, target: &str) -> Result<f64> {
    let target = numbers(target)?;
    let (best, pairs) = target.split_first().ok_or("a target is empty")?;
    let mut gain = 0.0;
    for (rank, symbol) in (1..).zip(ranking) {
        let symbol: f64 = symbol.parse()?;
        let pair = pairs.chunks_exact(2).find(|pair| pair[0] == symbol);
        gain += pair.map_or(0.0, |pair| pair[1]) / f64::from(rank + 1).log2();
    }
    Ok(gain / best)
}

fn numbers(text: &str) -> Result<Vec<f64>> {
    text.split_whitespace().map(|number| Ok(number.parse()?)).collect()
}
