//! `alergia`, `aic` and `likelihoodratio`, which compare how often each symbol leaves two states.
//!
//! They follow FlexFringe's variants, which pool rare symbols, and not the original papers.
//!
//! Say that a merge saves `k` parameters and lowers the log likelihood by `loss`. `aic` scores
//! `2 (k - loss)`. `likelihoodratio` scores the p-value of `2 loss` under a chi-squared
//! distribution with `k` degrees of freedom (Verwer, de Weerdt and Witteveen, 2010).

use super::evidence::{Evidence, Pair};
use super::logged::Logged;
use super::table::{self, Table};
use super::tree::PrefixTree;
use crate::math::chi_squared_cumulative;
use crate::settings::{Heuristic, Statistics};
use crate::{StateId, Symbol};

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Frequencies {
    heuristic: Heuristic,
    settings: Statistics,
    /// The factor of the Hoeffding bound that depends on alpha alone.
    hoeffding: f64,
    /// A merge that has lost more than this is sure to be refused, as the loss only grows in a fold.
    most_loss: f64,
    visits: Logged<Visits>,
    /// The counts of symbols; then, under `typedist`, of the labels that pass and that end.
    tables: Vec<Table>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct Visits {
    passes: u32,
    ends: u32,
}

/// A count on the left and on the right.
type Bin = [f64; 2];

/// What the tests need to know of two distributions besides their bins.
struct Totals {
    pools: [Bin; 2],
    sums: Bin,
}

#[derive(Default)]
pub(crate) struct Sum {
    margins: f64,
    parameters: u32,
    likelihood_apart: f64,
    likelihood_merged: f64,
}

impl Frequencies {
    pub(crate) fn new(tree: &PrefixTree, heuristic: Heuristic, settings: &Statistics) -> Self {
        let mut visits = vec![Visits::default(); tree.len()];
        let mut tables = vec![Table::new(tree.len(), tree.symbols)];
        for node in tree.descendants() {
            let (parent, size) = (tree.parents[node.index()], tree.sizes[node.index()]);
            tables[0].add(parent, tree.entries[node.index()], size);
            visits[parent.index()].passes += size;
        }
        tree.ends.iter().for_each(|(node, _)| visits[node.index()].ends += 1);
        if heuristic == Heuristic::Alergia && settings.test_labels {
            tables.extend(label_tables(tree));
        }
        tables.iter_mut().for_each(|table| table.settle());
        let hoeffding = (0.5 * libm::log(2.0 / f64::from(settings.confidence_bound))).sqrt();
        Self {
            heuristic,
            settings: settings.clone(),
            hoeffding,
            most_loss: f64::INFINITY,
            visits: Logged::new(visits),
            tables,
        }
    }

    /// The bins of the symbols that the left state has seen.
    #[inline(always)]
    fn bins(table: &Table, pair: Pair) -> impl Iterator<Item = Bin> {
        let bin = move |(symbol, left): (Symbol, u32)| {
            [left, table.count(pair.right, symbol)].map(f64::from)
        };
        table.row(pair.left).map(bin)
    }

    /// Pools the small bins. `right_total` tells how much the right has of symbols without a bin.
    #[inline(always)]
    fn totals(&self, table: &Table, pair: Pair, right_total: u32, ends: Bin) -> Totals {
        let (small, correction) = (f64::from(self.settings.symbol_count), self.correction());
        let mut totals = Totals { pools: [[0.0; 2]; 2], sums: [0.0; 2] };
        let add = |to: &mut Bin, bin: Bin, extra: f64| {
            *to = [to[0] + (bin[0] + extra), to[1] + (bin[1] + extra)]
        };
        let mut place = |bin: Bin| {
            if bin[1] < small {
                add(&mut totals.pools[0], bin, 0.0);
            }
            if bin[0] < small {
                add(&mut totals.pools[1], bin, 0.0);
            }
            if bin[0] >= small && bin[1] >= small {
                add(&mut totals.sums, bin, correction);
            }
        };
        let mut unmatched = f64::from(right_total);
        for bin in Self::bins(table, pair) {
            unmatched -= bin[1];
            place(bin);
        }
        if ends != [0.0; 2] {
            place(ends);
        }
        totals.pools[1][1] += unmatched;
        for pool in totals.pools.into_iter().filter(|&pool| pool != [0.0; 2]) {
            add(&mut totals.sums, pool, correction);
        }
        totals
    }

    fn correction(&self) -> f64 {
        self.settings.correction.into()
    }

    fn alergia(
        &self,
        table: &Table,
        pair: Pair,
        right_total: u32,
        ends: Bin,
        sum: &mut Sum,
    ) -> bool {
        let Totals { pools, sums: [left, right] } = self.totals(table, pair, right_total, ends);
        if left == 0.0 || right == 0.0 {
            return true;
        }
        let (bound, correction) =
            ((1.0 / left.sqrt() + 1.0 / right.sqrt()) * self.hoeffding, self.correction());
        let pools = pools.into_iter().filter(|&pool| pool != [0.0; 2]);
        pools.chain(Self::bins(table, pair)).all(|[x, y]| {
            let margin = bound - ((x + correction) / left - (y + correction) / right).abs();
            sum.margins += margin;
            margin >= 0.0
        })
    }

    /// Adds the parameters that joining `pair` saves, and its log likelihood before and after.
    fn likelihoods(&self, pair: Pair, right_total: u32, ends: Bin, sum: &mut Sum) {
        let table = &self.tables[0];
        let Totals { pools, sums: [left, right] } = self.totals(table, pair, right_total, ends);
        if left.min(right) < f64::from(self.settings.state_count) {
            return;
        }
        let (small, correction) = (f64::from(self.settings.symbol_count), self.correction());
        let term = |count: f64, total: f64| {
            if count == 0.0 { 0.0 } else { count * libm::log(count / total) }
        };
        let mut add = |[x, y]: Bin, large_enough: f64| {
            sum.parameters += u32::from(x > 0.0 && y > 0.0);
            if x + y > 0.0 && large_enough >= small {
                let (x, y) = (x + correction, y + correction);
                sum.likelihood_apart += term(x, left);
                sum.likelihood_apart += term(y, right);
                sum.likelihood_merged += term(x + y, left + right);
            }
        };
        Self::bins(table, pair).for_each(|bin| add(bin, bin[0].min(bin[1])));
        add(ends, ends[0].min(ends[1]));
        pools.into_iter().for_each(|pool| add(pool, pool[0].max(pool[1])));
    }
}

fn label_tables(tree: &PrefixTree) -> [Table; 2] {
    let [mut passing, mut ending] = [(); 2].map(|()| Table::new(tree.len(), tree.labels));
    for &(mut node, label) in &tree.ends {
        ending.add(node, Symbol(label.0), 1);
        while node != StateId::ROOT {
            node = tree.parents[node.index()];
            passing.add(node, Symbol(label.0), 1);
        }
    }
    [passing, ending]
}

impl Evidence for Frequencies {
    type Sum = Sum;
    type Mark = (usize, [Option<table::Mark>; 3]);

    #[inline]
    fn weigh(&mut self, pair: Pair, sum: &mut Sum) -> bool {
        let [mut left, mut right] = [pair.left, pair.right].map(|state| self.visits.get(state));
        let right_ends = right.ends;
        if !self.settings.final_prob {
            (left.ends, right.ends) = (0, 0);
        }
        let fewest = (left.passes + left.ends).min(right.passes + right.ends);
        if i64::from(fewest) < self.settings.state_count.into() {
            return true;
        }
        let ends = [left.ends, right.ends].map(f64::from);
        if self.heuristic != Heuristic::Alergia {
            self.likelihoods(pair, right.passes, ends, sum);
            return sum.likelihood_apart - sum.likelihood_merged <= self.most_loss;
        }
        let tests = [(right.passes, ends), (right.passes, [0.0; 2]), (right_ends, [0.0; 2])];
        let mut tests =
            self.tables.iter().zip(tests).skip(usize::from(!self.settings.test_symbols));
        tests.all(|(table, (right_total, ends))| self.alergia(table, pair, right_total, ends, sum))
    }

    fn fewest_weighed(&self) -> u32 {
        self.settings.state_count.try_into().unwrap_or(0)
    }

    /// Nothing is weighed below a rare state, and a p-value is at most 1.
    fn highest(&self, visits: u32) -> f64 {
        match self.heuristic {
            _ if visits < self.fewest_weighed() => {
                self.total(Sum::default()).unwrap_or(f64::NEG_INFINITY)
            }
            Heuristic::LikelihoodRatio => 1.0,
            _ => f64::INFINITY,
        }
    }

    fn aim_at(&mut self, blue: StateId, edges: &Table) {
        // A pair saves at most a parameter for each symbol of its right state, the end and the two pools.
        let (mut stack, mut parameters) = (vec![blue], 0.0);
        while let Some(state) = stack.pop().filter(|_| self.heuristic != Heuristic::Alergia) {
            let Visits { passes, ends } = self.visits.get(state);
            if passes + ends >= self.fewest_weighed() {
                let others = stack.len();
                stack.extend(edges.row(state).map(|(_, child)| StateId(child)));
                parameters += (stack.len() - others + 3) as f64;
            }
        }
        let bound = f64::from(self.settings.confidence_bound);
        // The tail of a chi-squared distribution is bounded as by Laurent and Massart (2000).
        let most = match (self.heuristic, -libm::log(bound)) {
            (Heuristic::Aic, _) => parameters - bound / 2.0,
            _ if bound <= 0.0 => f64::INFINITY,
            (_, tail) => parameters / 2.0 + (parameters * tail).sqrt() + tail,
        };
        // The extra nat covers rounding.
        self.most_loss = most + 1.0;
    }

    fn total(&self, sum: Sum) -> Option<f64> {
        let bound = f64::from(self.settings.confidence_bound);
        let loss = sum.likelihood_apart - sum.likelihood_merged;
        match self.heuristic {
            Heuristic::Aic => {
                let score = 2.0 * (f64::from(sum.parameters) - loss);
                (sum.parameters > 0 && score > bound).then_some(score)
            }
            Heuristic::LikelihoodRatio => {
                let p_value = 1.0 - chi_squared_cumulative(sum.parameters, 2.0 * loss);
                (p_value >= bound).then_some(p_value)
            }
            _ => Some(sum.margins),
        }
    }

    #[inline]
    fn join(&mut self, left: StateId, right: StateId) {
        let (a, b) = (self.visits.get(left), self.visits.get(right));
        self.visits.set(left, Visits { passes: a.passes + b.passes, ends: a.ends + b.ends });
        for table in &mut self.tables {
            table.add_row(left, right);
        }
    }

    #[inline]
    fn mark(&self) -> Self::Mark {
        (self.visits.mark(), std::array::from_fn(|index| self.tables.get(index).map(Table::mark)))
    }

    #[inline]
    fn rollback(&mut self, (visits, tables): Self::Mark) {
        self.visits.rollback(visits);
        self.tables
            .iter_mut()
            .zip(tables.into_iter().flatten())
            .for_each(|(t, mark)| t.rollback(mark));
    }
}
