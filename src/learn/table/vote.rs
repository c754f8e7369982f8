//! The best tables of a search, counted on all its examples and weighted by their posterior.

use super::anneal::{Objective, Scored};
use super::codes::{Codes, Example};
use super::dirichlet::{log_evidence, majority, posterior};
use super::prior::log_prior;
use super::problem::Problem;
use super::search::Search;
use super::transitions::Table;
use crate::automaton::Builder;
use crate::automaton::graph::Graph;
use crate::learn::blend::HeldOut;
use crate::model::{Members, Standing};
use crate::{Label, Result, Sample, Symbol};

/// A table with this many nats less has 1/e of the weight. That is gentler than Bayes's rule, since
/// each table stands for many like it that were not found.
const TEMPER: f64 = 2.0;

/// The temper grows with what the best table leaves unexplained: poor tables gain from averaging.
const TEMPER_PER_NAT: f64 = 0.1;

/// Tables with less than this share of the best one's weight have no say.
const LEAST_WEIGHT: f64 = 0.02;

/// Tables that vote.
pub(super) struct Vote {
    codes: Codes,
    labels: usize,
    /// Best first.
    voters: Vec<Voter>,
}

struct Voter {
    table: Table,
    /// For each state, how many examples of each label end there.
    counts: Vec<u32>,
    /// The log evidence of those counts.
    labels: f64,
    score: f64,
    weight: f64,
}

impl Vote {
    /// The vote of the best `most` tables of `search`, whose part was drawn from `examples`.
    pub(super) fn new<'a>(
        search: &Search<'_>,
        examples: impl Iterator<Item = Example<'a>> + Clone,
        labels: usize,
        most: usize,
    ) -> Self {
        let (problem, found) = (&search.problem, search.found());
        let close = found.iter().take_while(|known| {
            weight(known.score(), found[0].score(), found[0].labels) >= LEAST_WEIGHT
        });
        let count =
            |table, traces| Voter::new(table, traces, &problem.codes, examples.clone(), labels);
        let minimised = |known: &Scored| count(minimal(problem, &known.table), known.traces);
        let mut voters: Vec<Voter> = close.take(most).map(minimised).collect();
        // What paid on the part may not pay on all examples.
        voters.push(count(problem.one_state(), 0.0));
        voters.sort_by(|a, b| b.score.total_cmp(&a.score));
        let (best, unexplained) = (voters[0].score, voters[0].labels);
        voters.iter_mut().for_each(|voter| voter.weight = weight(voter.score, best, unexplained));
        voters.retain(|voter| voter.weight >= LEAST_WEIGHT);
        // Tables that do not beat one state have found only noise.
        if let Some(one_state) = voters.iter().position(|voter| voter.table.states() == 1) {
            voters.truncate(one_state.max(1));
        }
        Self { codes: problem.codes.clone(), labels, voters }
    }

    /// The weighted mean of the tables' probabilities of each label, and the best table's answer.
    pub(super) fn predict(&self, word: &[Symbol]) -> HeldOut {
        let counts = |voter: &'_ Voter| {
            let state = voter.table.run(self.codes.spell(word));
            voter.counts[state * self.labels..][..self.labels].to_vec()
        };
        let total: f64 = self.voters.iter().map(|voter| voter.weight).sum();
        let mut probabilities = vec![0.0; self.labels];
        for voter in &self.voters {
            for (mean, p) in probabilities.iter_mut().zip(posterior(&counts(voter))) {
                *mean += p * voter.weight / total;
            }
        }
        let commonest = (0..).map(Label).zip(counts(&self.voters[0])).max_by_key(|entry| entry.1);
        HeldOut { probabilities, representative: commonest.map_or(Label(0), |entry| entry.0) }
    }

    pub(super) fn standing(&self) -> Standing {
        Standing::new("small tables", self.voters[0].score, temper(self.voters[0].labels))
    }

    /// The distinct tables as automata that have counted `sample`, best first.
    pub(super) fn members(&self, sample: &Sample) -> Result<Members> {
        let (mut automata, mut weights) = (Vec::new(), Vec::new());
        for voter in &self.voters {
            let automaton = self.builder(&voter.table).count(sample)?;
            if !automata.contains(&automaton) {
                automata.push(automaton);
                weights.push(voter.weight);
            }
        }
        Ok(Members { automata, weights, representative: 0 })
    }

    /// Numbers the states breadth first, so that equal tables give equal automata.
    fn builder(&self, table: &Table) -> Builder {
        let symbols: Vec<Symbol> = (0..self.codes.symbols()).map(Symbol::new).collect();
        let graph = Graph::explore(table.start(), |state| {
            let codes = symbols.iter().zip(self.codes.spell(&symbols));
            codes.map(move |(&symbol, code)| (symbol, table.next(state, table.class_of(code))))
        });
        Builder::of_graph(&graph, |&symbol| (symbol, None), |_| None)
    }
}

impl Voter {
    /// `traces` is the part of the table's score that is due to the background.
    fn new<'a>(
        table: Table,
        traces: f64,
        codes: &Codes,
        examples: impl Iterator<Item = Example<'a>>,
        labels: usize,
    ) -> Self {
        let mut counts = vec![0; table.states() * labels];
        for example in examples {
            counts[table.run(codes.spell(example.symbols)) * labels + example.label.index()] += 1;
        }
        let labels = counts.chunks_exact(labels).map(log_evidence).sum();
        Self { score: log_prior(&table) + labels + traces, table, counts, labels, weight: 1.0 }
    }
}

/// The weight of a table beside the `best`, whose labels have this log evidence.
fn weight(score: f64, best: f64, labels: f64) -> f64 {
    libm::exp((score - best) / temper(labels))
}

fn temper(labels: f64) -> f64 {
    TEMPER - TEMPER_PER_NAT * labels
}

/// `table` with its equivalent states merged, unless they differ enough in the odds of their label.
fn minimal(problem: &Problem<'_>, table: &Table) -> Table {
    let (ends, labels) = (problem.ends(table), problem.batch.labels());
    let label = |state: usize| majority(&ends.counts()[state * labels..][..labels]).unwrap_or(0);
    let row = |state| (0..table.classes()).map(move |class| (class, table.next(state, class)));
    let Graph { states, edges } = Graph::explore(table.start(), row).minimal(label);
    let mut merged = table.clone();
    for (&state, row) in states.iter().zip(edges) {
        row.into_iter().for_each(|(class, target)| merged.set_next(state, class, states[target]));
    }
    merged.tidy();
    let score =
        |table: &Table| Objective { problem, background: None }.score(table.clone()).score();
    if score(&merged) > score(table) { merged } else { table.clone() }
}
