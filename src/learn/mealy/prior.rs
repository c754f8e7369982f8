//! The prior over machines, which also guesses the entries that no step takes.
//!
//! Real machines repeat themselves: a state is mostly like some other state, an input mostly has
//! one output, and an output mostly goes with one target. So the entries are predicted one at a
//! time from those before, the most visited state first, and the prior is the product. An entry
//! copies that of a *model*, which is an earlier state or the entry before it in its row, or else
//! is drawn from smoothed counts. The weights of the models follow Bayes' rule along the row.
//!
//! The numbers minimise the cost of machines that were learned from real systems.

use rand::Rng as _;

use super::table::{START, Table};
use crate::math::Product;
use crate::seed::Rng;

/// The `MODELS` most visited states serve as models, and the `GUESSES` most visited as guessed
/// targets.
const MODELS: usize = 16;
const GUESSES: usize = 64;

/// The chance that an entry has its model's output, and then that it has its target too.
const SAME_OUTPUT: f32 = 0.75;
const SAME_TARGET: f32 = 0.6;
/// The copy of a self-loop is a self-loop with this chance, and else leads to the model.
const LOOP_STAYS: f32 = 0.86;
/// The first weights of the entry before and of having no model, where all states have 1 together.
const OWN_ROW: f32 = 0.5;
const NO_MODEL: f32 = 0.2;
/// The pseudocount by which the outputs of an input lean on chance.
const INPUT_TO_CHANCE: f32 = 7.0;
/// The pseudocounts by which the targets of a pair lean on that of its output in the same row, and
/// that on all targets.
const PAIR_TO_ROW: f32 = 3.0;
const ROW_TO_ALL: f32 = 0.5;
/// Among all targets, the share of self-loops, and the pseudocount of a state not yet entered.
const LOOPS: f32 = 0.3;
const NEW_STATE: f32 = 15.0;
/// The pseudocount of every state that has been entered.
const OLD_STATE: f32 = 1.5;

/// Added to each weight, which keeps it from becoming subnormal and slow.
const LEAST_WEIGHT: f32 = 1e-12;

/// The work of predicting an entry, in nodes looked at.
const ENTRY_WORK: u64 = 10;

const UNKNOWN: u32 = u32::MAX;
const LOOP: u32 = u32::MAX - 1;

/// An entry, as far as it is known. States go by their rank in visits.
#[derive(Clone, Copy)]
struct Entry {
    input: usize,
    pair: u32,
    /// A rank, [`LOOP`] or [`UNKNOWN`].
    target: u32,
}

/// The entries of the models for one input.
#[derive(Clone)]
struct Column {
    pairs: [u32; MODELS],
    targets: [u32; MODELS],
    known: f32,
}

/// The row that is being predicted.
#[derive(Clone)]
struct Row {
    rank: u32,
    /// The weights of the states, of the entry before, and of no model. They add up to 1.
    states: [f32; MODELS],
    before: f32,
    none: f32,
    /// The output and the target of the entry before.
    last: (u32, u32),
}

/// The counts so far. It is kept between uses only for its memory.
#[derive(Clone, Default)]
pub(super) struct Prior {
    /// The live states by rank, and the rank of each state.
    order: Vec<u32>,
    ranks: Vec<u32>,
    columns: Vec<Column>,
    pairs: Vec<f32>,
    /// For each output, the rank of the latest row that had it with a known target, and that target.
    latest: Vec<(u32, u32)>,
    /// For each rank the entries that lead to it, and the sum of those.
    entered: Vec<f32>,
    all_entered: f32,
    /// The entries predicted so far, each counted as the nodes that take as long.
    pub(super) work: u64,
}

impl Prior {
    /// The negative log probability of the entries that steps take.
    pub(super) fn cost(&mut self, table: &Table<'_>) -> f64 {
        self.reset(table);
        let mut product = Product::ONE;
        for rank in 0..self.order.len() {
            let mut row = Row::new(rank, rank);
            for (input, entry) in table.row(self.order[rank]).enumerate() {
                if let Some(entry) = self.known(table, rank, input, entry) {
                    product.times(self.predict(table, &mut row, entry).into());
                    self.count(table, rank, entry);
                    self.work += ENTRY_WORK;
                }
            }
        }
        self.work += table.targets.len() as u64;
        -product.log()
    }

    /// Guesses what no step shows: draws it with `rng`, or else takes the likeliest. Sets the
    /// targets in `table`, and gives the pair of each entry.
    pub(super) fn complete(
        &mut self,
        table: &mut Table<'_>,
        mut rng: Option<&mut Rng>,
    ) -> Vec<u32> {
        self.cost(table);
        let mut pairs: Vec<u32> = table.tallies.iter().map(|tally| tally.pair).collect();
        let mut odds = Vec::new();
        for rank in 0..self.order.len() {
            let (state, mut row) = (self.order[rank], Row::new(rank, self.order.len()));
            for (input, entry) in table.row(state).enumerate() {
                if let Some(entry) = self.known(table, rank, input, entry) {
                    self.predict(table, &mut row, entry);
                    self.note_in_row(table, rank, entry);
                }
            }
            for (input, entry) in table.row(state).enumerate() {
                let mut choose = |options: &mut dyn Iterator<Item = Entry>| {
                    odds.clear();
                    odds.extend(options.map(|e| (e, self.predict(table, &mut row.clone(), e))));
                    choose(&odds, rng.as_deref_mut())
                };
                let outputs = table.steps.pairs_of[input].clone();
                let mut outputs = outputs.map(|p| Entry { input, pair: p as u32, target: UNKNOWN });
                let known = self.known(table, rank, input, entry).or_else(|| choose(&mut outputs));
                let Some(known) = known.filter(|known| known.target == UNKNOWN) else { continue };
                let others = (0..self.order.len().min(GUESSES) as u32).filter(|&r| r != row.rank);
                let guess =
                    choose(&mut others.chain([LOOP]).map(|target| Entry { target, ..known }));
                let target = guess.and_then(|guess| self.order.get(guess.target as usize));
                (table.targets[entry], pairs[entry]) = (*target.unwrap_or(&state), known.pair);
                self.work += ENTRY_WORK * (odds.len() + table.steps.pairs_of[input].len()) as u64;
            }
        }
        pairs
    }

    fn reset(&mut self, table: &Table<'_>) {
        fn refill<T: Clone>(list: &mut Vec<T>, length: usize, value: T) {
            list.clear();
            list.resize(length, value);
        }
        self.order.clear();
        self.order.extend(table.live());
        self.order.sort_unstable_by_key(|&state| (!table.visits[state as usize], state));
        refill(&mut self.ranks, table.visits.len(), UNKNOWN);
        (0..).zip(&self.order).for_each(|(rank, &state)| self.ranks[state as usize] = rank);

        let column = Column { pairs: [UNKNOWN; MODELS], targets: [UNKNOWN; MODELS], known: 0.0 };
        refill(&mut self.columns, table.steps.inputs(), column);
        refill(&mut self.pairs, table.steps.pairs.len(), 0.0);
        refill(&mut self.latest, table.steps.outputs, (UNKNOWN, UNKNOWN));
        refill(&mut self.entered, self.order.len(), 0.0);
        self.all_entered = 0.0;
        self.enter(self.ranks[table.targets[START] as usize]);
    }

    fn enter(&mut self, rank: u32) {
        let entered = &mut self.entered[rank as usize];
        let gain = if *entered > 0.0 { 1.0 } else { 1.0 + OLD_STATE };
        *entered += gain;
        self.all_entered += gain;
    }

    #[inline(always)]
    fn known(&self, table: &Table<'_>, rank: usize, input: usize, entry: usize) -> Option<Entry> {
        let tally = Some(&table.tallies[entry]).filter(|tally| tally.uses > 0)?;
        let target = match self.ranks[table.targets[entry] as usize] {
            _ if tally.onward == 0 => UNKNOWN,
            target if target as usize == rank => LOOP,
            target => target,
        };
        Some(Entry { input, pair: tally.pair, target })
    }

    /// The probability of `entry` as the next in `row`, whose weights it updates.
    #[inline(always)]
    fn predict(&self, table: &Table<'_>, row: &mut Row, entry: Entry) -> f32 {
        let Entry { input, pair, target } = entry;
        let (column, output) = (&self.columns[input], table.steps.pairs[pair as usize].1.0);
        let chance = INPUT_TO_CHANCE / table.steps.outputs as f32;
        let of_output = (self.pairs[pair as usize] + chance) / (column.known + INPUT_TO_CHANCE);

        // How well each model's target foretells this one. An entry into this state is a loop here.
        // Sums run in four lanes, so that the loops become vector instructions.
        let mut fits = [0.0f32; MODELS];
        let (mut alike, mut fitting) = ([0.0f32; 4], [0.0f32; 4]);
        let (to_self, of_loop) =
            if target == LOOP { (row.rank, LOOP_STAYS) } else { (target, 0.0) };
        for model in 0..MODELS {
            let looped = if model as u32 == target { 1.0 - LOOP_STAYS } else { of_loop };
            let direct = if column.targets[model] == to_self { 1.0 } else { 0.0 };
            fits[model] = if column.targets[model] == LOOP { looped } else { direct };
            let counts = column.pairs[model] == pair && column.targets[model] != UNKNOWN;
            alike[model % 4] += if counts { 1.0 } else { 0.0 };
            fitting[model % 4] += if counts { fits[model] } else { 0.0 };
        }
        let of_target = if target == UNKNOWN {
            1.0
        } else {
            let (alike, fitting): (f32, f32) = (alike.iter().sum(), fitting.iter().sum());
            (fitting + PAIR_TO_ROW * self.target_of_output(row, output, target))
                / (alike + PAIR_TO_ROW)
        };

        let drawn = of_output * of_target;
        let differing = (1.0 - SAME_OUTPUT) * drawn;
        let same_output = SAME_OUTPUT + (1.0 - SAME_OUTPUT) * of_output;
        let copies = if target == UNKNOWN { 0.0 } else { SAME_TARGET };
        let (blind, copied) = (same_output * of_target, same_output * copies);
        let uncopied = blind * (1.0 - copies);
        let given = |is_known: bool, is_same: bool, is_aimed: bool, fit: f32| {
            let same = if is_aimed { uncopied + copied * fit } else { blind };
            let other = if is_known { differing } else { drawn };
            if is_same { same } else { other }
        };

        let mut sums = [0.0f32; 4];
        for (model, fit) in fits.into_iter().enumerate() {
            let (its_pair, its_target) = (column.pairs[model], column.targets[model]);
            row.states[model] *=
                given(its_pair != UNKNOWN, its_pair == pair, its_target != UNKNOWN, fit);
            sums[model % 4] += row.states[model];
        }
        let (last_output, last_target) = std::mem::replace(&mut row.last, (output, target));
        let fit = if last_target == target { 1.0 } else { 0.0 };
        row.before *=
            given(last_output != UNKNOWN, last_output == output, last_target != UNKNOWN, fit);
        row.none *= drawn;
        let probability = sums.iter().sum::<f32>() + row.before + row.none;
        let scale = 1.0 / probability;
        let renew = |weight: &mut f32| *weight = *weight * scale + LEAST_WEIGHT;
        row.states.iter_mut().for_each(renew);
        [&mut row.before, &mut row.none].into_iter().for_each(renew);
        probability
    }

    #[inline(always)]
    fn target_of_output(&self, row: &Row, output: u32, target: u32) -> f32 {
        let rank = if target == LOOP { row.rank } else { target } as usize;
        let entered = if self.entered[rank] > 0.0 { self.entered[rank] } else { NEW_STATE };
        let looping = if target == LOOP { LOOPS } else { 0.0 };
        let overall = looping + (1.0 - LOOPS) * entered / (self.all_entered + NEW_STATE);
        let (its_row, its_target) = self.latest[output as usize];
        if its_row != row.rank {
            return overall;
        }
        (f32::from(its_target == target) + ROW_TO_ALL * overall) / (1.0 + ROW_TO_ALL)
    }

    fn note_in_row(&mut self, table: &Table<'_>, rank: usize, entry: Entry) {
        if entry.target != UNKNOWN {
            let output = table.steps.pairs[entry.pair as usize].1;
            self.latest[output.index()] = (rank as u32, entry.target);
        }
    }

    #[inline(always)]
    fn count(&mut self, table: &Table<'_>, rank: usize, entry: Entry) {
        let Entry { input, pair, target } = entry;
        self.note_in_row(table, rank, entry);
        let column = &mut self.columns[input];
        if rank < MODELS {
            (column.pairs[rank], column.targets[rank]) = (pair, target);
        }
        column.known += 1.0;
        self.pairs[pair as usize] += 1.0;
        if target < LOOP {
            self.enter(target);
        }
    }
}

impl Row {
    /// The row of the state with this `rank`, whose models are the others among the first `states`.
    fn new(rank: usize, states: usize) -> Self {
        let is_model = |model: usize| model < states && model != rank;
        let models = (0..MODELS).filter(|&model| is_model(model)).count() as f32;
        let total = models.min(1.0) + OWN_ROW + NO_MODEL;
        let share = 1.0 / (models * total);
        Self {
            rank: rank as u32,
            states: std::array::from_fn(|model| if is_model(model) { share } else { 0.0 }),
            before: OWN_ROW / total,
            none: NO_MODEL / total,
            last: (UNKNOWN, UNKNOWN),
        }
    }
}

/// One of `options`, drawn by its odds, or without `rng` the likeliest.
fn choose(options: &[(Entry, f32)], rng: Option<&mut Rng>) -> Option<Entry> {
    let Some(rng) = rng else {
        return options.iter().max_by(|a, b| a.1.total_cmp(&b.1)).map(|option| option.0);
    };
    let mut left = rng.random::<f32>() * options.iter().map(|option| option.1).sum::<f32>();
    let reached = options.iter().find(|option| {
        left -= option.1;
        left <= 0.0
    });
    reached.or(options.last()).map(|option| option.0)
}
