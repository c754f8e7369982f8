use proptest::prelude::*;

use super::chain::{Chain, Stint};
use super::problem::{Problem, SMALL_MEMO, SetAside, examples};
use super::style::{Facts, Style};
use super::walks::{Judge, Origin, Visits};
use crate::generate::Recipe;
use crate::testing::{samples, seeded};
use crate::{Label, Sample, seed};

/// The walks of `sample` are the traces that are not labelled `0`.
fn problem(sample: &Sample) -> Problem {
    let origin = Origin::Walks(Some(sample.labels().number("0").map_or(Label(0), Label)));
    Problem::new(sample, &examples(sample, 1), origin, SetAside::default())
}

/// The probability that a state emits a sequence with these counts of its symbols and of the end.
fn probability(judge: &mut Judge, uses: &[u32], ends: u32) -> f64 {
    let distinct = uses.iter().filter(|&&count| count > 0).count() as u32;
    let total = ends + uses.iter().sum::<u32>();
    let of_totals = judge.paths(Visits { total, distinct, ends, ..Visits::default() });
    (of_totals + uses.iter().map(|&count| judge.uses(count)).sum::<f64>()).exp()
}

proptest! {
    #![proptest_config(seeded(64))]

    #[test]
    fn the_next_outcomes_of_a_state_have_probabilities_that_sum_to_one(
        uses in prop::collection::vec(0..6u32, 1..4),
        ends in 0..3u32,
        evenness in 0.1..20.0,
        hazard in 0.02..0.2,
    ) {
        prop_assume!(ends + uses.iter().sum::<u32>() > 0);
        let style = Style::VAGUE.scaled(evenness, 1.0, Facts { symbols: uses.len(), hazard });
        let judge = &mut Judge::new(Origin::Walks(None), 1, uses.len(), style, SMALL_MEMO);
        let mut next = probability(judge, &uses, ends + 1);
        for symbol in 0..uses.len() {
            let mut uses = uses.clone();
            uses[symbol] += 1;
            next += probability(judge, &uses, ends);
        }
        prop_assert!((next / probability(judge, &uses, ends) - 1.0).abs() < 2e-3);
    }

    #[test]
    fn no_end_is_spared_and_the_rest_is_a_probability(sample in samples(40)) {
        let problem = problem(&sample);
        let walks = problem.walks(problem.judge(Style::VAGUE, SMALL_MEMO));
        prop_assert!(walks.visits.values().iter().all(|node| node.spared + node.ends <= node.total));
        prop_assert!(walks.of_sparing <= 0.0 && walks.of_sparing.is_finite());
    }
}

#[test]
fn the_first_style_expects_walks_to_end_as_often_as_they_do() {
    for symbols in [2, 5, 50] {
        let problem = problem(&Recipe::stamina(30, symbols, 600).generate(1).unwrap().train);
        let judge = &mut problem.judge(problem.style.clone(), SMALL_MEMO);
        let ratio = probability(judge, &[], 1) / problem.facts.hazard;
        assert!((ratio - 1.0).abs() < 0.05, "{symbols} symbols: {ratio}");
    }
}

#[test]
fn a_beam_finds_more_evidence_than_a_greedy_round() {
    let stint = Stint { work: 0, lenient: false, kick: false, go_on: &|| Ok(true) };
    let gains = [1, 2, 3, 4].map(|number| {
        let problem = problem(&Recipe::stamina(50, 2, 450).generate(number).unwrap().train);
        let rng = &mut seed::stream(number, b"testing ", [0, 0]);
        let [greedy, beam] =
            [1, 40].map(|lines| Chain::scout(&problem, lines, &stint, rng).unwrap().0.evidence);
        beam - greedy
    });
    assert!(gains.iter().sum::<f64>() > 4.0 * 25.0, "{gains:?}");
}
