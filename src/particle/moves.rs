//! Metropolis-Hastings moves on an automaton's transitions, given all sequences that it has seen.
//!
//! A move gives one transition a new target. Only the parts of the prefix tree below the
//! transition's first uses are replayed. The counts without those parts do not depend on the
//! target, so they can say which targets are promising. A transition that the new target lacks is
//! mostly copied from the old one, which lets a state split in one move and join in one move.

use std::ops::Range;

use libm::{lgamma, log};
use rand::Rng;
use rand::seq::SliceRandom;

use super::family::{Draws, END, FieldContext};
use super::states::{Buffer, State, Transition};

/// The most work that a sweep over the transitions is allowed on average, in nodes replayed for
/// each node of the tree. Without it, long traces would take time in the square of their length.
const WORK: usize = 50;

/// The chance that a missing transition is copied, where it can be.
const COPY: f64 = 0.95;

const UNSET: u32 = u32::MAX;

/// An emission of a token after one prefix. The nodes below it follow it, up to `end`.
struct Node {
    /// The token's position in [`Tree::tokens`].
    letter: usize,
    parent: Option<u32>,
    end: u32,
    weight: f64,
}

struct Tree {
    /// The tokens that occur, in order. The first is the end.
    tokens: Vec<u32>,
    nodes: Vec<Node>,
    by_letter: Vec<Vec<u32>>,
}

impl Tree {
    fn new(buffer: &Buffer) -> Self {
        let mut sequences: Vec<_> = buffer.sequences().collect();
        sequences.sort_by_key(|&(sequence, _)| sequence);
        let all = sequences.iter().flat_map(|(sequence, _)| *sequence).copied();
        let mut tokens: Vec<u32> = all.chain([END]).collect();
        tokens.sort_unstable();
        tokens.dedup();

        let (mut nodes, mut path) = (Vec::<Node>::new(), Vec::<u32>::new());
        let mut by_letter = vec![Vec::new(); tokens.len()];
        let mut previous: &[u32] = &[];
        for (sequence, weight) in sequences {
            path.truncate(previous.iter().zip(sequence).take_while(|(a, b)| a == b).count());
            for token in &sequence[path.len()..] {
                let (letter, id) = (tokens.partition_point(|t| t < token), nodes.len() as u32);
                nodes.push(Node { letter, parent: path.last().copied(), end: 0, weight: 0.0 });
                by_letter[letter].push(id);
                path.push(id);
            }
            let end = nodes.len() as u32;
            for &id in &path {
                nodes[id as usize].weight += weight;
                nodes[id as usize].end = end;
            }
            previous = sequence;
        }
        Self { tokens, nodes, by_letter }
    }
}

/// A state and a letter.
#[derive(Clone, Copy)]
struct Cell {
    count: f64,
    /// The nodes that are counted here.
    uses: u32,
    target: u32,
    /// Whether the journal has its value from before the move.
    noted: bool,
}

struct Chain<'a> {
    tree: &'a Tree,
    states: usize,
    pseudo_counts: Vec<f64>,
    strength: f64,
    /// By state, then letter.
    cells: Vec<Cell>,
    totals: Vec<f64>,
    /// The cell of each node, and its cell under the move being tried.
    places: Vec<u32>,
    trial: Vec<u32>,
    journal: Vec<(usize, Cell)>,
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
    let mut chain = Chain::new(&tree, states, prior, draws);
    let letters = tree.tokens.len();
    let mut order: Vec<usize> = (0..chain.cells.len()).filter(|cell| cell % letters > 0).collect();
    let budget = context.sweeps * WORK * tree.nodes.len().min(context.buffer);
    for _ in 0..context.sweeps {
        order.shuffle(&mut draws.0);
        for &cell in &order {
            if chain.work >= budget {
                return chain.into_states();
            }
            if chain.cells[cell].uses > 0 {
                chain.redirect(cell, draws);
            }
        }
    }
    chain.into_states()
}

impl<'a> Chain<'a> {
    fn new(tree: &'a Tree, start: &[State], prior: Prior<'_>, draws: &mut Draws) -> Self {
        let (states, letters) = (start.len(), tree.tokens.len());
        let blank = Cell { count: 0.0, uses: 0, target: UNSET, noted: false };
        let mut cells = vec![blank; states * letters];
        for (row, state) in cells.chunks_mut(letters).zip(start) {
            for transition in &state.transitions {
                if let Ok(letter) = tree.tokens.binary_search(&transition.token) {
                    row[letter].target = transition.target;
                }
            }
        }
        let mut chain = Self {
            tree,
            states,
            pseudo_counts: tree.tokens.iter().copied().map(prior.pseudo_count).collect(),
            strength: prior.strength,
            cells,
            totals: vec![0.0; states],
            places: vec![0; tree.nodes.len()],
            trial: vec![0; tree.nodes.len()],
            journal: Vec::new(),
            work: 0,
        };
        chain.replay(0..tree.nodes.len(), &mut |_| draws.0.random_range(0..states as u32));
        chain.places.clone_from(&chain.trial);
        chain.settle();
        chain
    }

    #[inline]
    fn edit(&mut self, place: usize) -> &mut Cell {
        let cell = &mut self.cells[place];
        if !cell.noted {
            self.journal.push((place, *cell));
            cell.noted = true;
        }
        cell
    }

    /// Counts `nodes`, whose parents have their trial places. `draw` gives the missing targets.
    fn replay(&mut self, nodes: Range<usize>, draw: &mut impl FnMut(usize) -> u32) {
        let (tree, letters) = (self.tree, self.pseudo_counts.len());
        for (id, node) in nodes.clone().zip(&tree.nodes[nodes]) {
            let entry = node.parent.map(|parent| self.trial[parent as usize] as usize);
            let state = entry.map_or(0, |entry| self.cells[entry].target as usize);
            let place = state * letters + node.letter;
            self.trial[id] = place as u32;
            self.totals[state] += node.weight;
            let cell = self.edit(place);
            cell.count += node.weight;
            cell.uses += 1;
            if cell.target == UNSET && node.letter > 0 {
                self.cells[place].target = draw(place);
            }
        }
    }

    /// Makes the edits final. A transition without a use goes back to being undrawn.
    fn settle(&mut self) {
        for (place, _) in self.journal.drain(..) {
            let cell = &mut self.cells[place];
            cell.noted = false;
            if cell.uses == 0 {
                (cell.count, cell.target) = (0.0, UNSET);
            }
        }
    }

    /// Takes out everything below the first uses of `place`. Returns those nodes, and by letter
    /// the weight of what comes directly after them.
    fn lift(&mut self, place: usize) -> (Vec<Range<usize>>, Vec<(usize, f64)>) {
        let (tree, letters) = (self.tree, self.pseudo_counts.len());
        let (mut parts, mut followers) = (Vec::new(), Vec::new());
        let mut done = 0;
        for &root in &tree.by_letter[place % letters] {
            if root < done || self.places[root as usize] as usize != place {
                continue;
            }
            done = tree.nodes[root as usize].end;
            self.trial[root as usize] = place as u32;
            let part = root as usize + 1..done as usize;
            for (id, node) in part.clone().zip(&tree.nodes[part.clone()]) {
                if node.parent == Some(root) {
                    followers.push((node.letter, node.weight));
                }
                let place = self.places[id];
                self.totals[(place / letters as u32) as usize] -= node.weight;
                let cell = self.edit(place as usize);
                cell.count -= node.weight;
                cell.uses -= 1;
            }
            self.work += part.len();
            parts.push(part);
        }
        followers.sort_by_key(|&(letter, _)| letter);
        let merged = followers.chunk_by(|a, b| a.0 == b.0);
        (parts, merged.map(|same| (same[0].0, same.iter().map(|f| f.1).sum())).collect())
    }

    /// The weight with which each state is proposed as the emitter of `followers`. The proposal has
    /// heavy tails, since the best state for the next token need not be the best for later ones.
    fn appeal(&mut self, followers: &[(usize, f64)]) -> Vec<f64> {
        let weight: f64 = followers.iter().map(|&(_, weight)| weight).sum();
        let rise = |from: f64, by: f64| {
            if by == 1.0 { log(from) } else { lgamma(from + by) - lgamma(from) }
        };
        let unseen: Vec<f64> =
            followers.iter().map(|&(letter, by)| rise(self.pseudo_counts[letter], by)).collect();
        let fit = |(row, total): (&[Cell], &f64)| {
            let gains = followers.iter().zip(&unseen).map(|(&(letter, by), &unseen)| {
                let Cell { count, uses, .. } = row[letter];
                if uses == 0 { unseen } else { rise(count + self.pseudo_counts[letter], by) }
            });
            gains.sum::<f64>() - rise(total + self.strength, weight)
        };
        let rows = self.cells.chunks(self.pseudo_counts.len()).zip(&self.totals);
        let fits: Vec<f64> = rows.map(fit).collect();
        self.work += self.states * (1 + followers.len());
        let best = fits.iter().copied().fold(f64::NEG_INFINITY, f64::max);
        let appeal = |fit: &f64| 1.0 / (1.0 + best - fit);
        fits.iter().map(appeal).map(|appeal| appeal * appeal * appeal).collect()
    }

    /// Tries another target for the transition at `place`.
    fn redirect(&mut self, place: usize, draws: &mut Draws) {
        let (states, letters) = (self.states, self.pseudo_counts.len());
        let totals = self.totals.clone();
        let (parts, followers) = self.lift(place);
        let mut appeal = self.appeal(&followers);
        let old = self.cells[place].target as usize;
        let old_appeal = std::mem::take(&mut appeal[old]);
        let new = draws.pick(&appeal);
        let new_appeal = std::mem::take(&mut appeal[new]);
        let others: f64 = appeal.iter().sum();
        let mut log_ratio =
            log(old_appeal / (others + old_appeal)) - log(new_appeal / (others + new_appeal));

        // How much likelier `target` is as a copy of `model` than under the prior.
        let boost = |target: u32, model: u32| match model {
            UNSET => 0.0,
            _ => log(1.0 - COPY + if target == model { COPY * states as f64 } else { 0.0 }),
        };
        let models: Vec<u32> =
            self.cells[old * letters..][..letters].iter().map(|c| c.target).collect();
        self.edit(place).target = new as u32;
        let mut draw = |place: usize| {
            let model = if place / letters == new { models[place % letters] } else { UNSET };
            let copies = model != UNSET && draws.uniform() < COPY;
            let target = if copies { model } else { draws.0.random_range(0..states as u32) };
            log_ratio -= boost(target, model);
            target
        };
        parts.iter().for_each(|part| self.replay(part.clone(), &mut draw));

        for &(place, before) in &self.journal {
            let (now, letter) = (self.cells[place], place % letters);
            if now.count != before.count {
                let prior = self.pseudo_counts[letter];
                log_ratio += lgamma(now.count + prior) - lgamma(before.count + prior);
            }
            // The reverse move would have to draw this transition again.
            if now.uses == 0 && letter > 0 && place / letters == old {
                let model = self.cells[new * letters + letter];
                log_ratio +=
                    boost(before.target, if model.uses > 0 { model.target } else { UNSET });
            }
        }
        for (now, before) in self.totals.iter().zip(&totals).filter(|(now, before)| now != before) {
            log_ratio -= lgamma(now + self.strength) - lgamma(before + self.strength);
        }
        self.work += self.journal.len();

        if log(draws.uniform()) < log_ratio {
            for part in parts {
                self.places[part.clone()].copy_from_slice(&self.trial[part]);
            }
            self.settle();
        } else {
            self.journal.drain(..).for_each(|(place, before)| self.cells[place] = before);
            self.totals = totals;
        }
    }

    fn into_states(mut self) -> Vec<State> {
        // Adding and subtracting weights has left rounding errors.
        self.cells.iter_mut().for_each(|cell| cell.count = 0.0);
        for (node, &place) in self.tree.nodes.iter().zip(&self.places) {
            self.cells[place as usize].count += node.weight;
        }
        let state = |row: &[Cell]| {
            let used = row.iter().zip(&self.tree.tokens).filter(|(cell, _)| cell.uses > 0);
            let transitions = used.map(|(&Cell { count, target, .. }, &token)| Transition {
                token,
                target: if token == END { 0 } else { target },
                count,
            });
            let total = row.iter().map(|cell| cell.count).sum();
            State { total, transitions: transitions.collect() }
        };
        self.cells.chunks(self.tree.tokens.len()).map(state).collect()
    }
}
