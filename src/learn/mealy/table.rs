//! A complete table of transitions, with the training steps counted in it. A change walks only
//! the steps that it leads elsewhere, and can be taken back.

use std::ops::Range;

use super::likelihood::{self, Likelihood};
use super::lists::Lists;
use super::steps::Steps;

/// The entry that leads to the start state. Its row, state 0, is no state of the machine.
pub(super) const START: usize = 0;

/// A change is given up once the misses that it makes exceed `MENDED_WORTH` times those that it mends,
/// by more than `HOPELESS_MISSES` and by more than misses that cost `HOPELESS_COST`.
const MENDED_WORTH: f64 = 1.5;
const HOPELESS_MISSES: f64 = 2.0;
const HOPELESS_COST: f64 = 40.0;

/// What the steps through one entry, a state and an input, add up to.
#[derive(Clone, Copy, Default)]
pub(super) struct Tally {
    pub(super) uses: u32,
    /// The nodes among them that another follows. Without any, the target cannot be known.
    pub(super) onward: u32,
    /// The commonest pair, which holds the entry's output, and the steps that have another.
    pub(super) pair: u32,
    pub(super) misses: u32,
    /// The misses that are taken for wrong outputs. The others have further outputs of the entry.
    wrong: u32,
    /// Whether it has been changed since the last [`Table::keep`].
    touched: bool,
    cost: f64,
}

#[derive(Clone)]
pub(super) struct Table<'a> {
    pub(super) steps: &'a Steps,
    /// By entry, which is `state * inputs + input`.
    pub(super) targets: Vec<u32>,
    pub(super) tallies: Vec<Tally>,
    /// For each state, the steps that start in it. A state without any is spare.
    pub(super) visits: Vec<u32>,
    /// For each node, the state in which its step starts.
    pub(super) states: Vec<u32>,
    /// The nodes of each entry, as of the last [`keep`](Self::keep).
    lists: Lists,
    /// By state and pair.
    counts: Vec<u32>,
    likelihood: Likelihood,
    /// The sum of the entries' costs.
    cost: f64,
    /// The nodes and entries looked at so far.
    pub(super) work: u64,
    /// What was overwritten since the last `keep`.
    old_targets: Vec<(usize, u32)>,
    old_states: Vec<(u32, u32)>,
    old_tallies: Vec<(usize, Tally)>,
    old_cost: f64,
}

impl<'a> Table<'a> {
    /// The table that has these `targets`.
    pub(super) fn new(steps: &'a Steps, targets: Vec<u32>, likelihood: Likelihood) -> Self {
        let states = targets.len() / steps.inputs();
        let mut table = Self {
            steps,
            tallies: vec![Tally::default(); targets.len()],
            targets,
            visits: vec![0; states],
            states: vec![0; steps.nodes.len()],
            lists: Lists::new(steps.nodes.len()),
            counts: vec![0; states * steps.pairs.len()],
            likelihood,
            cost: 0.0,
            work: 0,
            old_targets: Vec::new(),
            old_states: Vec::new(),
            old_tallies: Vec::new(),
            old_cost: 0.0,
        };
        for node in 1..steps.nodes.len() {
            table.states[node] = table.targets[table.entry(steps.nodes[node].parent)];
            table.count(node, 1);
        }
        (0..steps.nodes.len() as u32)
            .rev()
            .for_each(|node| table.lists.put(node, table.entry(node)));
        table.set_likelihood(likelihood);
        table
    }

    pub(super) fn set_likelihood(&mut self, likelihood: Likelihood) {
        self.likelihood = likelihood;
        (0..self.tallies.len()).for_each(|entry| self.assess(entry));
        self.cost = self.tallies.iter().map(|tally| tally.cost).sum();
        self.keep();
    }

    /// The entry that the step of `node` takes.
    #[inline(always)]
    pub(super) fn entry(&self, node: u32) -> usize {
        let node = node as usize;
        self.states[node] as usize * self.steps.inputs() + self.steps.nodes[node].input as usize
    }

    /// The state that `entry` leaves.
    pub(super) fn source(&self, entry: usize) -> u32 {
        (entry / self.steps.inputs()) as u32
    }

    /// The entries of `state`.
    pub(super) fn row(&self, state: u32) -> Range<usize> {
        let inputs = self.steps.inputs();
        state as usize * inputs..(state as usize + 1) * inputs
    }

    /// The states in which some step starts.
    pub(super) fn live(&self) -> impl Iterator<Item = u32> + Clone {
        (1..self.visits.len() as u32).filter(|&state| self.visits[state as usize] > 0)
    }

    /// The nodes whose steps take `entry`.
    pub(super) fn nodes(&self, entry: usize) -> impl Iterator<Item = u32> {
        std::iter::successors(self.lists.first(entry), |&node| self.lists.after(node))
    }

    /// The steps whose outputs are not those of their entries.
    pub(super) fn misses(&self) -> u64 {
        self.tallies.iter().map(|tally| u64::from(tally.misses)).sum()
    }

    /// The steps whose outputs are taken to be wrong.
    pub(super) fn wrong(&self) -> u64 {
        self.tallies.iter().map(|tally| u64::from(tally.wrong)).sum()
    }

    /// A spare state that is none of `taken`. The table grows if it has none.
    pub(super) fn spare(&mut self, taken: &[u32]) -> u32 {
        let states = self.visits.len() as u32;
        let is_spare = |state: &u32| self.visits[*state as usize] == 0 && !taken.contains(state);
        (1..states).find(is_spare).unwrap_or_else(|| {
            let entries = self.row(states).end;
            self.targets.resize(entries, states);
            self.tallies.resize(entries, Tally::default());
            self.counts.resize(self.counts.len() + self.steps.pairs.len(), 0);
            self.visits.push(0);
            states
        })
    }

    /// Redirects `entry`. The steps after it move when their [`cost`](Self::cost) is asked for.
    pub(super) fn set(&mut self, entry: usize, target: u32) {
        let old = std::mem::replace(&mut self.targets[entry], target);
        self.old_targets.extend((old != target).then_some((entry, old)));
    }

    /// Moves the steps after the redirected entries, unless they make more than `allowed` new misses.
    fn follow(&mut self, mut allowed: f64) -> Option<()> {
        for place in 0..self.old_targets.len() {
            let entry = self.old_targets[place].0;
            let mut next = self.lists.first(entry);
            while let Some(node) = next {
                if self.entry(node) == entry {
                    allowed -= self.walk_below(node as usize, allowed)?;
                }
                (next, self.work) = (self.lists.after(node), self.work + 2);
            }
        }
        Some(())
    }

    /// Moves the descendants of `top`, down to those that are in the right state already. Gives the
    /// misses that this makes less the worth of those that it mends, unless that passes `allowed`.
    fn walk_below(&mut self, top: usize, allowed: f64) -> Option<f64> {
        let nodes = &self.steps.nodes;
        let (mut node, mut made) = (top + 1, 0.0);
        while node < nodes[top].end as usize {
            let state = self.targets[self.entry(nodes[node].parent)];
            if state == self.states[node] {
                node = nodes[node].end as usize;
                self.work += 1;
                continue;
            }
            self.old_states.push((node as u32, self.states[node]));
            made -= MENDED_WORTH * self.missed(node);
            self.touch(node);
            self.count(node, -1);
            self.states[node] = state;
            self.touch(node);
            self.count(node, 1);
            made += self.missed(node);
            self.work += 6;
            node += 1;
            (made <= allowed).then_some(())?;
        }
        Some(made)
    }

    /// 1 if the step of `node` is outvoted by the output that its entry had, and else 0.
    #[inline(always)]
    fn missed(&self, node: usize) -> f64 {
        let counts = &self.counts[self.states[node] as usize * self.steps.pairs.len()..];
        let (own, tally) = (self.steps.nodes[node].pair, &self.tallies[self.entry(node as u32)]);
        f64::from(
            tally.pair != own
                && tally.uses > counts[own as usize]
                && counts[own as usize] <= counts[tally.pair as usize],
        )
    }

    #[inline(always)]
    fn touch(&mut self, node: usize) {
        let entry = self.entry(node as u32);
        if !self.tallies[entry].touched {
            self.old_tallies.push((entry, self.tallies[entry]));
            self.tallies[entry].touched = true;
        }
    }

    /// Adds the steps of `node` to its entry, or with a `sign` of -1 takes them away.
    #[inline(always)]
    fn count(&mut self, node: usize, sign: i32) {
        let (step, state) = (self.steps.nodes[node], self.states[node] as usize);
        let add = |count: &mut u32, weight: u32| {
            *count = count.wrapping_add_signed(sign * weight as i32);
        };
        let tally = &mut self.tallies[state * self.steps.inputs() + step.input as usize];
        add(&mut tally.uses, step.weight);
        add(&mut tally.onward, u32::from(step.end as usize > node + 1));
        add(&mut self.visits[state], step.weight);
        add(&mut self.counts[state * self.steps.pairs.len() + step.pair as usize], step.weight);
    }

    /// Brings the output, the misses and the cost of `entry` up to date with its counts.
    fn assess(&mut self, entry: usize) {
        let pairs = self.steps.pairs_of[entry % self.steps.inputs()].clone();
        let counts = &self.counts[self.source(entry) as usize * self.steps.pairs.len()..];
        let tally = &mut self.tallies[entry];
        let mut most = counts[tally.pair as usize];
        if most != tally.uses || !pairs.contains(&(tally.pair as usize)) {
            most = 0;
            for pair in pairs.clone() {
                if counts[pair] > most {
                    (most, tally.pair) = (counts[pair], pair as u32);
                }
            }
            self.work += pairs.len() as u64 / 2;
        }
        tally.misses = tally.uses - most;
        let (mut cost, mut uses) = (0.0, tally.uses);
        tally.wrong = 0;
        for pair in pairs.filter(|&it| it != tally.pair as usize).take_while(|_| tally.misses > 0) {
            let likelihood = self.likelihood.of_output(self.steps.random[pair]);
            let (price, is_further) = likelihood.of_misses(counts[pair], uses);
            (cost, uses) = (cost + price, uses - counts[pair]);
            tally.wrong += if is_further { 0 } else { counts[pair] };
        }
        if let Some(shares) = self.steps.traffic.as_ref().filter(|_| tally.uses > 0) {
            cost += likelihood::of_input(shares[entry % shares.len()], tally.uses);
            self.work += 8;
        }
        self.cost += cost - std::mem::replace(&mut tally.cost, cost);
    }

    /// The negative log likelihood of the steps, after the changes so far.
    pub(super) fn cost(&mut self) -> f64 {
        self.follow(f64::INFINITY);
        self.assessed()
    }

    /// As [`cost`](Self::cost), unless the changes soon prove hopeless. They must then be undone.
    pub(super) fn hopeful_cost(&mut self) -> Option<f64> {
        self.follow(HOPELESS_MISSES + HOPELESS_COST / self.likelihood.of_wrong())?;
        Some(self.assessed())
    }

    fn assessed(&mut self) -> f64 {
        (0..self.old_tallies.len()).for_each(|place| self.assess(self.old_tallies[place].0));
        self.work += 6 * self.old_tallies.len() as u64;
        if self.steps.traffic.is_none() {
            return self.cost;
        }
        self.work += 8 * self.live().count() as u64;
        let states = self.live().map(|state| likelihood::of_state(self.visits[state as usize]));
        self.cost + states.sum::<f64>()
    }

    /// Makes the changes final. Their [`cost`](Self::cost) must have been asked for.
    pub(super) fn keep(&mut self) {
        self.old_tallies.drain(..).for_each(|(entry, _)| self.tallies[entry].touched = false);
        self.old_targets.clear();
        while let Some((node, _)) = self.old_states.pop() {
            self.lists.put(node, self.entry(node));
        }
        self.old_cost = self.cost;
    }

    /// Takes back the changes since the last [`keep`](Self::keep).
    pub(super) fn undo(&mut self) {
        while let Some((node, state)) = self.old_states.pop() {
            self.count(node as usize, -1);
            self.states[node as usize] = state;
            self.count(node as usize, 1);
        }
        self.old_targets.drain(..).rev().for_each(|(entry, old)| self.targets[entry] = old);
        self.old_tallies.drain(..).for_each(|(entry, old)| self.tallies[entry] = old);
        self.cost = self.old_cost;
    }
}
