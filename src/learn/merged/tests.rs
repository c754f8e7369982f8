use proptest::prelude::*;

use super::examples::{self, Hypothesis};
use super::machine::Visits;
use super::objective::emission::{Constraints, EmissionPrior};
use super::objective::problem::{Problem, SetAside};
use super::objective::scorer::Scorer;
use super::tuning::SMALL_CACHE;
use crate::generate::Recipe;
use crate::testing::{samples, seeded};
use crate::{Label, Sample};

/// The walks of `sample` are the traces that are not labelled `0`.
pub(super) fn problem(sample: &Sample) -> Problem {
    let hypothesis = Hypothesis::Walks(Some(sample.labels().number("0").map_or(Label(0), Label)));
    Problem::new(sample, &examples::of(sample), hypothesis, SetAside::default())
}

/// The probability that a state emits a sequence with these counts of its symbols and of the end.
fn probability(scorer: &mut Scorer, uses: &[u32], ends: u32) -> f64 {
    let distinct = uses.iter().filter(|&&count| count > 0).count() as u32;
    let total = ends + uses.iter().sum::<u32>();
    let ln_totals = scorer.ln_totals(Visits { total, distinct, ends, ..Visits::default() });
    (ln_totals + uses.iter().map(|&count| scorer.ln_uses(count)).sum::<f64>()).exp()
}

proptest! {
    #![proptest_config(seeded(64))]

    #[test]
    fn the_next_outcomes_of_a_state_have_probabilities_that_sum_to_one(
        uses in prop::collection::vec(0..6u32, 1..4),
        ends in 0..3u32,
        concentration in 0.1..20.0,
        hazard in 0.02..0.2,
    ) {
        prop_assume!(ends + uses.iter().sum::<u32>() > 0);
        let prior = EmissionPrior::initial().scaled(concentration, 1.0, Constraints { symbols: uses.len(), hazard });
        let scorer = &mut Scorer::new(Hypothesis::Walks(None), &[1], uses.len(), prior, SMALL_CACHE);
        let mut next = probability(scorer, &uses, ends + 1);
        for symbol in 0..uses.len() {
            let mut uses = uses.clone();
            uses[symbol] += 1;
            next += probability(scorer, &uses, ends);
        }
        prop_assert!((next / probability(scorer, &uses, ends) - 1.0).abs() < 2e-3);
    }

    #[test]
    fn no_end_is_censored_and_the_rest_is_a_probability(sample in samples(40)) {
        let problem = problem(&sample);
        let counts = &problem.counts;
        prop_assert!(counts.visits.iter().all(|node| node.censored + node.ends <= node.total));
        prop_assert!(counts.ln_censoring <= 0.0 && counts.ln_censoring.is_finite());
    }
}

#[test]
fn the_probabilities_of_a_busy_state_sum_to_one_although_its_terms_are_interpolated() {
    for (concentration, count) in [(0.1, 37), (0.1, 1000), (1.0, 333), (10.0, 70_001)] {
        let constraints = Constraints { symbols: 20, hazard: 0.1 };
        let prior = EmissionPrior::initial().scaled(concentration, 1.0, constraints);
        let scorer = &mut Scorer::new(Hypothesis::Walks(None), &[1], 20, prior, SMALL_CACHE);
        let mut ln = |uses: [u32; 3], ends| {
            let distinct = uses.iter().filter(|&&count| count > 0).count() as u32;
            let total = ends + uses.iter().sum::<u32>();
            scorer.ln_totals(Visits { total, distinct, ends, ..Visits::default() })
                + uses.iter().map(|&count| scorer.ln_uses(count)).sum::<f64>()
        };
        let before = ln([count, 5, 0], 2);
        let outcomes = [
            ([count + 1, 5, 0], 2, 1.0),
            ([count, 6, 0], 2, 1.0),
            ([count, 5, 1], 2, 18.0),
            ([count, 5, 0], 3, 1.0),
        ];
        let next = outcomes.map(|(uses, ends, ways)| ways * (ln(uses, ends) - before).exp());
        assert!((next.iter().sum::<f64>() - 1.0).abs() < 5e-3, "{concentration} {count}: {next:?}");
    }
}

#[test]
fn the_first_prior_expects_walks_to_end_as_often_as_they_do() {
    for symbols in [2, 5, 50] {
        let problem = problem(&Recipe::stamina(30, symbols, 600).generate(1).unwrap().train);
        let scorer = &mut problem.scorer(problem.first_prior().clone(), SMALL_CACHE);
        let ratio = probability(scorer, &[], 1) / problem.constraints.hazard;
        assert!((ratio - 1.0).abs() < 0.05, "{symbols} symbols: {ratio}");
    }
}
