//! Metropolis-Hastings moves on an automaton's transitions, given all sequences that it has seen.
//!
//! A move gives one transition a new target. It replays the prefix tree below each use of the
//! transition, until the new path is in the same state as the old one. A target is proposed by how
//! well it predicts the tokens that follow the transition. A transition that the new target lacks is
//! mostly copied from the old one, which lets a state split in one move and join in one move.

use libm::{lgamma, log};
use rand::Rng;
use rand::seq::SliceRandom;

use super::family::{Draws, END, FieldContext};
use super::states::{Buffer, State, Transition};

/// The most work that a sweep over the transitions is allowed on average, in nodes replayed for
/// each node of the tree. Without it, long traces could take time in the square of their length.
const WORK: usize = 50;

/// The chance that a missing transition is copied, where it can be.
const COPY: f64 = 0.95;

/// Most moves of a busy transition are plainly bad after a few of its uses. So a move is checked once it
/// has shifted `FIRST_CHECK` nodes, and whenever their number has doubled. It is given up if it has lost
/// `HOPELESS` nats by then. That misses a few good splits, but the time that it saves finds more.
const FIRST_CHECK: usize = 16;
const HOPELESS: f64 = 15.0;

/// A target that fits `d` nats worse than the best is proposed in proportion to `1 / (NEAR + d)²`. With lighter
/// tails the chain sticks on large machines, and with heavier ones most proposals are wasted.
const NEAR: f64 = 1.7;

/// The sweeps are in proportion to the states that are open, from this share on. The late revisions decide the result.
const LEAST_SWEEPS: f64 = 0.3;

const UNSET: u32 = u32::MAX;

/// An emission of a token after one prefix. The nodes below it follow it, up to `end`.
struct Node {
    /// The token's position in [`Tree::tokens`].
    letter: u32,
    /// [`UNSET`] for the first token of a sequence.
    parent: u32,
    end: u32,
    weight: f64,
}

struct Tree {
    /// The tokens that occur, in order. The first is the end.
    tokens: Vec<u32>,
    nodes: Vec<Node>,
}

impl Tree {
    fn new(buffer: &Buffer) -> Self {
        let mut sequences: Vec<_> = buffer.sequences().collect();
        sequences.sort_by_key(|&(sequence, _)| sequence);
        let mut tokens = [&buffer.tokens[..], &[END]].concat();
        tokens.sort_unstable();
        tokens.dedup();

        let (mut nodes, mut path) = (Vec::<Node>::new(), Vec::<u32>::new());
        let mut previous: &[u32] = &[];
        for (sequence, weight) in sequences {
            path.truncate(previous.iter().zip(sequence).take_while(|(a, b)| a == b).count());
            for token in &sequence[path.len()..] {
                let letter = tokens.partition_point(|t| t < token) as u32;
                let parent = path.last().copied().unwrap_or(UNSET);
                path.push(nodes.len() as u32);
                nodes.push(Node { letter, parent, end: 0, weight: 0.0 });
            }
            let end = nodes.len() as u32;
            for &id in &path {
                nodes[id as usize].weight += weight;
                nodes[id as usize].end = end;
            }
            previous = sequence;
        }
        Self { tokens, nodes }
    }
}

/// `ln Γ(count + prior)`, which a move needs for every count that it changes.
struct LogGamma {
    /// By letter.
    priors: Vec<f64>,
    /// By count. It is empty unless all counts are whole and all priors are equal.
    table: Vec<f64>,
}

impl LogGamma {
    fn new(priors: Vec<f64>, buffer: &Buffer) -> Self {
        let is_plain =
            buffer.weights.iter().all(|&it| it == 1.0) && priors.iter().all(|&it| it == priors[0]);
        let counts = 0..if is_plain { buffer.tokens.len() + 1 } else { 0 };
        Self { table: counts.map(|count| lgamma(count as f64 + priors[0])).collect(), priors }
    }

    #[inline(always)]
    fn at(&self, count: f64, letter: usize) -> f64 {
        match self.table.get(count as i32 as usize) {
            Some(&known) => known,
            None => lgamma(count.max(0.0) + self.priors[letter]),
        }
    }

    /// Adds to each state's `sums` how much it grows when the state's count grows `by` some more. The count
    /// of the state `own` has that in it already.
    #[inline(always)]
    fn add_rises(
        &self,
        sums: &mut [f64],
        counts: impl Iterator<Item = f64> + Clone,
        own: usize,
        by: f64,
        letter: usize,
    ) {
        let rise = |count: f64| self.at(count + by, letter) - self.at(count, letter);
        let of_own = sums[own] + counts.clone().nth(own).map_or(0.0, |count| rise(count - by));
        let (pairs, unseen) = (sums.iter_mut().zip(counts), rise(0.0));
        match self.table.get(by as usize..) {
            Some(higher) if !higher.is_empty() => pairs.for_each(|(sum, count)| {
                let count = count as i32 as usize;
                *sum += higher.get(count).zip(self.table.get(count)).map_or(0.0, |(a, b)| a - b);
            }),
            _ if by == 1.0 => pairs.for_each(|(sum, count)| {
                *sum += if count == 0.0 { unseen } else { log(count + self.priors[letter]) }
            }),
            _ => pairs
                .for_each(|(sum, count)| *sum += if count == 0.0 { unseen } else { rise(count) }),
        }
        sums[own] = of_own;
    }
}

/// A letter and a state.
#[derive(Clone, Copy)]
struct Cell {
    count: f64,
    /// The number of nodes that are counted here.
    uses: u32,
    target: u32,
}

const BLANK: Cell = Cell { count: 0.0, uses: 0, target: UNSET };

/// The counts of an automaton.
#[derive(Clone)]
struct Counts {
    /// By letter, then state. A position in this list is a *place*.
    cells: Vec<Cell>,
    totals: Vec<f64>,
}

struct Chain<'a> {
    tree: &'a Tree,
    states: usize,
    of_cells: LogGamma,
    of_totals: LogGamma,
    /// The counts under the move being tried, and those before it.
    now: Counts,
    before: Counts,
    /// The place of each node.
    places: Vec<u32>,
    /// The nodes of each place. Unless `is_tidy`, a list is out of order and may have nodes that have left.
    users: Vec<Vec<u32>>,
    is_tidy: Vec<bool>,
    /// The nodes that the move has taken from a place, each with that place.
    moved: Vec<(u32, u32)>,
    /// The first `edits` of these are the places that the move has changed, each once.
    edited: Vec<u32>,
    edits: usize,
    is_edited: Vec<bool>,
    /// The letters that follow the first uses of the transition being moved, and by letter their weight.
    followers: Vec<usize>,
    following: Vec<f64>,
    /// By state, the running sum of the chances with which the states are proposed.
    appeal: Vec<f64>,
    work: usize,
}

/// The Dirichlet prior of a state's emissions.
#[derive(Clone, Copy)]
pub(super) struct Prior<'a> {
    pub(super) pseudo_count: &'a dyn Fn(u32) -> f64,
    /// The sum of the pseudo-counts of all tokens.
    pub(super) strength: f64,
}

/// `states` after some moves, with the counts of `buffer`.
pub(super) fn revised(
    states: &[State],
    prior: Prior<'_>,
    buffer: &Buffer,
    context: &FieldContext,
    draws: &mut Draws,
) -> Vec<State> {
    let tree = Tree::new(buffer);
    let mut chain = Chain::new(&tree, states, prior, buffer, draws);
    // The end of a sequence has no target.
    let mut order = Vec::from_iter(chain.states..chain.now.cells.len());
    let open = (chain.states as f64 / context.states as f64).max(LEAST_SWEEPS);
    let sweeps = (open * context.sweeps as f64).ceil() as usize;
    let budget = sweeps * WORK * tree.nodes.len().min(context.buffer);
    for _ in 0..sweeps {
        order.shuffle(&mut draws.0);
        for &cell in &order {
            if chain.work >= budget {
                return chain.into_states();
            }
            if chain.now.cells[cell].uses > 0 {
                chain.redirect(cell, draws);
            }
        }
    }
    chain.into_states()
}

impl<'a> Chain<'a> {
    fn new(
        tree: &'a Tree,
        start: &[State],
        prior: Prior<'_>,
        buffer: &Buffer,
        draws: &mut Draws,
    ) -> Self {
        let (states, letters) = (start.len(), tree.tokens.len());
        let (mut cells, mut totals) = (vec![BLANK; states * letters], vec![0.0; states]);
        let (mut places, mut users) = (Vec::<u32>::new(), vec![Vec::new(); cells.len()]);
        for (id, &Node { letter, parent, weight, .. }) in (0..).zip(&tree.nodes) {
            let entry = places.get(parent as usize);
            let state = entry.map_or(0, |&entry| cells[entry as usize].target as usize);
            let place = letter as usize * states + state;
            let cell = &mut cells[place];
            if cell.uses == 0 {
                cell.target = match start[state].position(tree.tokens[letter as usize]) {
                    _ if letter == 0 => 0,
                    Ok(position) => start[state].transitions[position].target,
                    Err(_) => draws.0.random_range(0..states as u32),
                };
            }
            (cell.count, cell.uses) = (cell.count + weight, cell.uses + 1);
            totals[state] += weight;
            places.push(place as u32);
            users[place].push(id);
        }
        let (now, priors) = (Counts { cells, totals }, tree.tokens.iter().copied());
        Self {
            tree,
            states,
            of_cells: LogGamma::new(priors.map(prior.pseudo_count).collect(), buffer),
            of_totals: LogGamma::new(vec![prior.strength], buffer),
            before: now.clone(),
            now,
            places,
            users,
            is_tidy: vec![true; states * letters],
            moved: Vec::new(),
            edited: vec![0; states * letters + 1],
            edits: 0,
            is_edited: vec![false; states * letters],
            followers: Vec::new(),
            following: vec![0.0; letters],
            appeal: vec![0.0; states],
            work: 0,
        }
    }

    #[inline(always)]
    fn edit(&mut self, place: usize) -> &mut Cell {
        // Whether a place is new cannot be foreseen, so it is written in either case.
        self.edited[self.edits] = place as u32;
        self.edits += usize::from(!std::mem::replace(&mut self.is_edited[place], true));
        &mut self.now.cells[place]
    }

    /// Finds what comes directly after the uses of `place` that have no other use above them. That
    /// does not depend on its target.
    fn find_followers(&mut self, place: usize) {
        let (nodes, users) = (&self.tree.nodes, &mut self.users[place]);
        if !std::mem::replace(&mut self.is_tidy[place], true) {
            users.retain(|&id| self.places[id as usize] as usize == place);
            users.sort_unstable();
            users.dedup();
        }
        self.followers.drain(..).for_each(|letter| self.following[letter] = 0.0);
        let mut done = 0;
        for &root in &*users {
            if root >= done {
                let mut child = root + 1;
                done = nodes[root as usize].end;
                while child < done {
                    let Node { letter, end, weight, .. } = nodes[child as usize];
                    if self.following[letter as usize] == 0.0 {
                        self.followers.push(letter as usize);
                    }
                    self.following[letter as usize] += weight;
                    child = end;
                }
            }
        }
        self.work += users.len();
    }

    /// Sets the chance with which each state is proposed as the emitter of the followers, which `own`
    /// emits now. The chances have heavy tails, since the best state for the next token need not be the
    /// best for later ones.
    fn weigh_targets(&mut self, own: usize) {
        let (fits, Counts { cells, totals }) = (&mut self.appeal[..], &self.now);
        let weight: f64 = self.followers.iter().map(|&letter| self.following[letter]).sum();
        fits.fill(0.0);
        self.of_totals.add_rises(fits, totals.iter().copied(), own, weight, 0);
        fits.iter_mut().for_each(|fit| *fit = -*fit);
        for &letter in &self.followers {
            let counts = cells[letter * self.states..][..self.states].iter().map(|cell| cell.count);
            self.of_cells.add_rises(fits, counts, own, self.following[letter], letter);
        }
        self.work += self.states * (1 + self.followers.len());
        let best = fits.iter().copied().fold(f64::NEG_INFINITY, f64::max);
        let mut sum = 0.0;
        for (state, fit) in fits.iter_mut().enumerate() {
            let distance = NEAR + best - *fit;
            sum += f64::from(u8::from(state != own)) / (distance * distance);
            *fit = sum;
        }
    }

    fn log_chance(&self, target: usize) -> f64 {
        let below = target.checked_sub(1).map_or(0.0, |before| self.appeal[before]);
        log((self.appeal[target] - below) / self.appeal[self.states - 1])
    }

    /// The log of how much likelier `target` is as a copy of `model` than under the prior.
    fn boost(&self, target: u32, model: Cell) -> f64 {
        let copied = if target == model.target { COPY * self.states as f64 } else { 0.0 };
        if model.uses == 0 { 0.0 } else { log(1.0 - COPY + copied) }
    }

    /// Moves the nodes below `root` to the states that the transitions now give them. Transitions that
    /// the state `new` lacks are modelled on those of `old`. Returns the sum of their boosts.
    #[inline(always)]
    fn replay(&mut self, root: usize, [old, new]: [usize; 2], draws: &mut Draws) -> f64 {
        let (nodes, mut id, mut boosts) = (&self.tree.nodes, root + 1, 0.0);
        while id < nodes[root].end as usize {
            let Node { letter, parent, end, weight } = nodes[id];
            let state = self.now.cells[self.places[parent as usize] as usize].target as usize;
            let (column, from) = (letter as usize * self.states, self.places[id] as usize);
            if column + state == from {
                id = end as usize;
                continue;
            }
            self.moved.push((id as u32, from as u32));
            self.places[id] = (column + state) as u32;
            self.now.totals[from - column] -= weight;
            self.now.totals[state] += weight;
            let left = self.edit(from);
            (left.count, left.uses) = (left.count - weight, left.uses - 1);
            let cell = self.edit(column + state);
            (cell.count, cell.uses) = (cell.count + weight, cell.uses + 1);
            if cell.target == UNSET && letter > 0 {
                let model = if state == new { self.before.cells[column + old] } else { BLANK };
                let copies = model.uses > 0 && draws.uniform() < COPY;
                let target =
                    if copies { model.target } else { draws.0.random_range(0..self.states as u32) };
                boosts += self.boost(target, model);
                self.now.cells[column + state].target = target;
            }
            id += 1;
        }
        boosts
    }

    /// How much the move so far has raised the log likelihood.
    fn gain(&self) -> f64 {
        let of_cell = |&place: &u32| {
            let letter =
                if self.of_cells.table.is_empty() { place as usize / self.states } else { 0 };
            let [now, before] = [&self.now, &self.before].map(|it| it.cells[place as usize].count);
            self.of_cells.at(now, letter) - self.of_cells.at(before, letter)
        };
        let totals = self.now.totals.iter().zip(&self.before.totals).filter(|it| it.0 != it.1);
        let of_total = |(&now, &before)| self.of_totals.at(now, 0) - self.of_totals.at(before, 0);
        self.edited[..self.edits].iter().map(of_cell).sum::<f64>()
            - totals.map(of_total).sum::<f64>()
    }

    /// Tries another target for the transition at `place`.
    fn redirect(&mut self, place: usize, draws: &mut Draws) {
        let (states, old) = (self.states, self.now.cells[place].target as usize);
        self.find_followers(place);
        self.weigh_targets(old);
        let drawn = draws.uniform() * self.appeal[states - 1];
        let new = self.appeal.partition_point(|&sum| sum <= drawn).min(states - 1);
        let mut log_ratio = -self.log_chance(new);
        self.edit(place).target = new as u32;
        let mut next_check = FIRST_CHECK;
        for user in 0..self.users[place].len() {
            let root = self.users[place][user] as usize;
            if self.places[root] as usize == place {
                log_ratio -= self.replay(root, [old, new], draws);
            }
            if self.moved.len() >= next_check {
                if self.gain() < -HOPELESS {
                    self.work += self.moved.len();
                    return self.settle(false);
                }
                next_check = 2 * self.moved.len();
            }
        }
        self.work += self.moved.len() + self.edits;
        log_ratio += self.gain();
        // The reverse move would have to draw these transitions again.
        for place in self.edited[..self.edits].iter().map(|&place| place as usize) {
            if self.now.cells[place].uses == 0 && place >= states && place % states == old {
                let model = self.now.cells[place - old + new];
                log_ratio += self.boost(self.before.cells[place].target, model);
            }
        }
        // The chance of the reverse proposal can only lower the ratio, so most moves are refused without it.
        let threshold = log(draws.uniform());
        let is_accepted = threshold < log_ratio && {
            self.weigh_targets(new);
            threshold < log_ratio + self.log_chance(old)
        };
        self.settle(is_accepted);
    }

    /// Makes the move final, or takes it back. A transition without a use goes back to being undrawn.
    fn settle(&mut self, is_accepted: bool) {
        let (kept, other) = match is_accepted {
            true => (&mut self.now, &mut self.before),
            false => (&mut self.before, &mut self.now),
        };
        other.totals.copy_from_slice(&kept.totals);
        for place in
            self.edited[..std::mem::take(&mut self.edits)].iter().map(|&place| place as usize)
        {
            let cell = if kept.cells[place].uses == 0 { BLANK } else { kept.cells[place] };
            (kept.cells[place], other.cells[place], self.is_edited[place]) = (cell, cell, false);
            self.is_tidy[place] &= !is_accepted;
        }
        for (id, from) in self.moved.drain(..) {
            match is_accepted {
                true => self.users[self.places[id as usize] as usize].push(id),
                false => self.places[id as usize] = from,
            }
        }
    }

    fn into_states(self) -> Vec<State> {
        // Adding and subtracting weights has left rounding errors.
        let mut counts = vec![0.0; self.now.cells.len()];
        for (node, &place) in self.tree.nodes.iter().zip(&self.places) {
            counts[place as usize] += node.weight;
        }
        let mut states = vec![State::default(); self.states];
        for (place, cell) in self.now.cells.iter().enumerate().filter(|it| it.1.uses > 0) {
            let token = self.tree.tokens[place / self.states];
            let target = if token == END { 0 } else { cell.target };
            states[place % self.states].add(Transition { token, target, count: counts[place] });
        }
        states
    }
}
