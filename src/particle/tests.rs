//! Each family against a calculation that shares nothing with it, and the filter against the
//! exact posterior.

use std::collections::BTreeMap;
use std::f64::consts::PI;

use libm::lgamma;
use proptest::prelude::*;

use super::family::{END, Slot};
use super::filter::{Filter, Scene};
use super::pdfa::Pdfa;
use super::{Cell, Draws, Families, FieldContext, Mixture, Observation, Record, Value};
use crate::Settings;
use crate::files::Text;

const CONTEXT: FieldContext = FieldContext {
    mean: 2.0,
    variance: 4.0,
    tokens: 4,
    states: 2,
    buffer: 1000,
    sweeps: 4,
    shared_base: false,
};

fn number(number: f64) -> Value {
    Value { number, tokens: Vec::new() }
}

fn word(text: &str) -> Value {
    Value { number: 0.0, tokens: text.bytes().map(|byte| u32::from(byte - b'a') + 2).collect() }
}

fn taught(kind: &str, data: impl IntoIterator<Item = Value>, context: &FieldContext) -> Slot {
    let (mut slot, mut draws) =
        (Families::default().blank(kind).unwrap(), Draws::new(1, b"test    ", [0, 0]));
    data.into_iter().for_each(|value| slot.edit(|f| f.learn(&value, 1.0, context, &mut draws)));
    slot
}

/// The midpoints of `steps` equal parts of an interval.
fn grid(from: f64, to: f64, steps: u32) -> impl Iterator<Item = f64> + Clone {
    (0..steps).map(move |step| from + (to - from) * (f64::from(step) + 0.5) / f64::from(steps))
}

/// Checks a family's predictive against the likelihood, summed over parameters with their weights.
fn agrees<P>(
    kind: &str,
    (data, probes): (&[f64], &[f64]),
    prior: impl Iterator<Item = (P, f64)>,
    log_likelihood: impl Fn(&P, f64) -> f64,
    tolerance: f64,
) {
    let joint = |(p, weight): (P, f64)| {
        let log = weight + data.iter().map(|&x| log_likelihood(&p, x)).sum::<f64>();
        (p, log)
    };
    let posterior: Vec<(P, f64)> = prior.map(joint).collect();
    let top = posterior.iter().map(|p| p.1).fold(f64::MIN, f64::max);
    let total: f64 = posterior.iter().map(|p| (p.1 - top).exp()).sum();
    let family = taught(kind, data.iter().map(|&x| number(x)), &CONTEXT);
    for &x in probes {
        let sum: f64 = posterior.iter().map(|(p, w)| (w - top + log_likelihood(p, x)).exp()).sum();
        let (found, expected) = (family.log_predictive(&number(x), &CONTEXT), (sum / total).ln());
        assert!((found - expected).abs() < tolerance, "{kind} at {x}: {found}, not {expected}");
    }
}

#[test]
fn the_gaussian_agrees_with_integration() {
    let normal = |&(mean, variance): &(f64, f64), x: f64| {
        -(x - mean).powi(2) / (2.0 * variance) - (2.0 * PI * variance).ln() / 2.0
    };
    let variances = grid(-6.0, 8.0, 200).map(f64::exp);
    let pairs = grid(-15.0, 18.0, 1500).flat_map(|m| variances.clone().map(move |v| (m, v)));
    // Inverse gamma with shape 1.5 and rate 1.5 x 0.02 x 4, on a grid of logs.
    let prior = pairs.map(|(m, v)| ((m, v), normal(&(2.0, v / 0.02), m) - 1.5 * v.ln() - 0.12 / v));
    agrees("gaussian", (&[0.3, 1.9, 1.1, 2.6, 0.8], &[-2.0, 1.0, 4.5]), prior, normal, 1e-4);
}

#[test]
fn the_exponential_and_the_poisson_agree_with_integration() {
    let rates = || grid(0.0, 30.0, 30_000);
    let prior = rates().map(|rate| (rate, rate.ln() - 2.0 * rate));
    let waiting = |&rate: &f64, x: f64| rate.ln() - rate * x;
    agrees("exponential", (&[0.3, 1.9, 4.0], &[0.0, 1.0, 9.0]), prior, waiting, 1e-5);
    let prior = rates().map(|rate| (rate, -rate / 2.0));
    let count = |&rate: &f64, x: f64| x * rate.ln() - rate - lgamma(x + 1.0);
    agrees("poisson", (&[0.0, 3.0, 5.0], &[0.0, 2.0, 11.0]), prior, count, 1e-5);
}

#[test]
fn the_beta_agrees_with_integration_on_a_fine_grid() {
    let prior = || {
        let points = grid(-7.0, 7.0, 280).flat_map(|u| grid(-5.0, 9.0, 140).map(move |v| (u, v)));
        points.map(|(u, v)| {
            let (a, b) = (v.exp() / (1.0 + (-u).exp()), v.exp() / (1.0 + u.exp()));
            ((a, b, lgamma(a + b) - lgamma(a) - lgamma(b)), -(u * u + (v - 2.0).powi(2)) / 4.5)
        })
    };
    let density = |&(a, b, norm): &(f64, f64, f64), x: f64| {
        norm + (a - 1.0) * x.ln() + (b - 1.0) * (1.0 - x).ln()
    };
    let skewed: Vec<f64> = grid(0.0, 1.0, 200).map(|u| u.powi(2) * 0.5).collect();
    for data in [&[0.2, 0.35, 0.1, 0.6, 0.3][..], &skewed] {
        agrees("beta", (data, &[0.02, 0.3, 0.7]), prior(), density, 0.02);
    }
}

#[test]
fn means_and_cumulatives_follow_from_the_predictive() {
    let cases = [
        ("gaussian", [0.3, 1.9, 1.1, 2.6], -200.0, 200.0, 1.5),
        ("exponential", [0.3, 1.9, 1.1, 2.6], 0.0, 400.0, 1.5),
        ("poisson", [0.0, 3.0, 5.0, 1.0], -0.5, 99.5, 3.0),
        ("beta", [0.3, 0.5, 0.4, 0.6], 0.0, 1.0, 0.45),
    ];
    for (kind, data, from, to, cut) in cases {
        let family = taught(kind, data.map(number), &CONTEXT);
        let steps = if kind == "poisson" { 100 } else { 40_000 };
        let width = (to - from) / f64::from(steps);
        let mass = |x: f64| family.log_predictive(&number(x), &CONTEXT).exp() * width;
        let below: f64 = grid(from, to, steps).filter(|&x| x <= cut + 1e-9).map(mass).sum();
        let mean: f64 = grid(from, to, steps).map(|x| x * mass(x)).sum();
        assert!((family.cumulative(cut, &CONTEXT).unwrap() - below).abs() < 1e-3, "{kind}");
        assert!((family.mean(&CONTEXT).unwrap() - mean).abs() < 1e-3, "{kind}");
    }
}

/// The log probability of a sequence with these counts under a Dirichlet prior of 0.1.
fn log_evidence(counts: &[f64; 4]) -> f64 {
    let tokens = counts.iter().map(|count| lgamma(0.1 + count) - lgamma(0.1));
    tokens.sum::<f64>() + lgamma(0.4) - lgamma(0.4 + counts.iter().sum::<f64>())
}

#[test]
fn the_multinomial_is_a_ratio_of_dirichlet_integrals() {
    let family = taught("multinomial", ["aab", "a"].map(word), &CONTEXT);
    let expected = log_evidence(&[0.0, 0.0, 4.0, 3.0]) - log_evidence(&[0.0, 0.0, 3.0, 1.0]);
    assert!((family.log_predictive(&word("abb"), &CONTEXT) - expected).abs() < 1e-12);
}

/// The transitions that the data use, each as its state, token and target.
type Table = Vec<(usize, u32, usize)>;

/// The probability of each table and `words` together, by trying every complete table.
fn enumerate(words: &[&str], states: usize) -> BTreeMap<Table, f64> {
    let (mut joint, tables) = (BTreeMap::new(), states.pow(2 * states as u32));
    for code in 0..tables {
        let (mut counts, mut used) = (vec![[0.0; 4]; states], Table::new());
        for text in words {
            let end = word(text).tokens.into_iter().fold(0, |state, token| {
                let target = code / states.pow(2 * state as u32 + token - 2) % states;
                counts[state][token as usize] += 1.0;
                used.push((state, token, target));
                target
            });
            counts[end][END as usize] += 1.0;
        }
        used.sort_unstable();
        used.dedup();
        let likelihood = counts.iter().map(log_evidence).sum::<f64>().exp();
        *joint.entry(used).or_default() += likelihood / tables as f64;
    }
    joint
}

const WORDS: [&str; 6] = ["ab", "aab", "b", "abab", "ab", "bb"];

/// The total variation distance of a filter from the exact posterior, after a number of
/// `revisions`.
fn distance(particles: usize, context: FieldContext, revisions: u64) -> f64 {
    let blanks = &[Families::default().blank("pdfa").unwrap()];
    let scene = Scene { blanks, contexts: vec![context], classes: 1, components: 1, seed: 1 };
    let mut filter = Filter::new(particles);
    WORDS.iter().for_each(|text| filter.learn(&[Some(word(text))], None, 1.0, &scene));
    let mut gaps = enumerate(&WORDS, context.states);
    let total: f64 = gaps.values().sum();
    gaps.values_mut().for_each(|joint| *joint /= total);
    for (number, particle) in (0..).zip(&mut filter.particles) {
        let slot = &mut particle.components[0].fields[0];
        for round in 0..revisions {
            slot.edit(|f| f.revise(&context, &mut Draws::new(1, b"test    ", [number, round])));
        }
        let states = slot.downcast::<Pdfa>().unwrap().states.iter().enumerate();
        let table = states.flat_map(|(state, from)| {
            let inner = from.transitions.iter().filter(|transition| transition.token != END);
            inner.map(move |transition| (state, transition.token, transition.target as usize))
        });
        *gaps.get_mut(&table.collect::<Table>()).unwrap() -= particle.log_weight.exp();
    }
    gaps.values().map(|gap| gap.abs()).sum::<f64>() / 2.0
}

#[test]
fn the_filter_approaches_the_exact_posterior() {
    for (states, buffer) in [(2, 0), (3, 0), (3, 1000)] {
        let context = FieldContext { states, buffer, ..CONTEXT };
        let [few, many] = [50, 10_000].map(|particles| distance(particles, context, 0));
        assert!(many < 0.1 && many < few / 3.0, "{states} states: {few}, then {many}");
    }
}

#[test]
fn moves_keep_the_exact_posterior() {
    let found = distance(10_000, FieldContext { states: 3, ..CONTEXT }, 2);
    assert!(found < 0.06, "{found}");
}

#[test]
fn a_walk_estimates_the_probability_of_a_word_without_bias() {
    let context = FieldContext { states: 3, ..CONTEXT };
    let blank = taught("pdfa", [], &context);
    let walk = |run| {
        blank
            .log_estimate(&word("aabab"), &context, &mut Draws::new(1, b"test    ", [run, 0]))
            .exp()
    };
    let mean = (0..100_000).map(walk).sum::<f64>() / 1e5;
    let exact: f64 = enumerate(&["aabab"], 3).values().sum();
    assert!((mean / exact - 1.0).abs() < 0.02, "{mean}, not {exact}");
}

#[test]
fn an_automaton_spreads_all_probability_over_the_words() {
    for shared_base in [false, true] {
        let context = FieldContext { states: 3, shared_base, ..CONTEXT };
        let family = taught("pdfa", ["", "a", "", "b", "", ""].map(word), &context);
        let (mut words, mut total) = (vec![Vec::new()], 0.0);
        for _ in 0..12 {
            let value = |tokens: &Vec<u32>| Value { number: 0.0, tokens: tokens.clone() };
            total +=
                words.iter().map(|w| family.log_predictive(&value(w), &context).exp()).sum::<f64>();
            words = words.iter().flat_map(|w| (1..4).map(|t| [&w[..], &[t]].concat())).collect();
        }
        assert!((0.97..=1.0 + 1e-9).contains(&total), "{total}");
    }
}

fn records() -> impl Strategy<Value = Vec<Record>> {
    let number =
        |range| proptest::option::of(range).prop_map(|n| n.map_or(Cell::Missing, Cell::Number));
    let tokens = || {
        let tokens = proptest::collection::vec("[a-h]".prop_map(Box::from), 0..6);
        proptest::option::of(tokens).prop_map(|tokens| tokens.map_or(Cell::Missing, Cell::Tokens))
    };
    let wide = prop_oneof![Just(0.0), Just(1e100), Just(1e-300), 0.0..9.0].boxed();
    let share = prop_oneof![Just(0.0), Just(1.0), 0.0..1.0].boxed();
    let count = prop_oneof![Just(0.0), Just(1e9), Just(3.0)].boxed();
    let cells =
        (number(wide.clone()), number(wide), number(count), number(share), tokens(), tokens());
    let record = (proptest::option::of("[xyz]"), cells)
        .prop_map(|(label, cells)| Record { label, cells: <[Cell; 6]>::from(cells).into() });
    proptest::collection::vec(record, 1..40)
}

proptest! {
    #![proptest_config(crate::testing::seeded(24))]

    #[test]
    fn any_feed_gives_finite_scores_and_survives_saving(records in records(), cut in 0..40usize) {
        let mut settings = Settings::default();
        let fields = "l:class,g:gaussian,e:exponential,p:poisson,b:beta,m:multinomial,s:pdfa";
        for (key, value) in [("fields", fields), ("vocabulary", "7"), ("halflife", "9"), ("nrestimators", "3")] {
            settings.set(key, value)?;
        }
        let folder = tempfile::tempdir()?;
        let (path, families) = (folder.path().join("model"), Families::default());
        let mut straight = Mixture::new(&settings, &families)?;
        let mut reloaded = straight.clone();
        for (position, record) in records.iter().enumerate() {
            if position == cut % records.len() {
                reloaded.save(&path)?;
                reloaded = Mixture::parse(&Text::open(&path)?, &families)?;
            }
            let Observation { forecast, .. } = straight.observe(record)?;
            prop_assert!(forecast.log_probability.is_finite() && forecast.anomaly_score.is_finite());
            let total: f64 = forecast.classes.iter().map(|log| log.exp()).sum();
            prop_assert!(forecast.classes.is_empty() || (total - 1.0).abs() < 1e-3);
            prop_assert_eq!(forecast, reloaded.observe(record)?.forecast);
        }
    }
}
