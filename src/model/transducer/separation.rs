//! The input words that tell the states of a Mealy machine apart.

use std::collections::{BTreeMap, VecDeque};
use std::sync::OnceLock;

use rustc_hash::FxHashSet;

use crate::automaton::Automaton;
use crate::automaton::graph::Graph;
use crate::{Error, Output, Result, StateId, Symbol};

/// Pairs of states take quadratic memory.
const MOST_STATES: usize = 5000;

/// How many pairs of a block offer their words to split it.
const OFFERS: usize = 24;

/// A minimal Mealy machine in which every state has every input, as a dense table.
#[derive(Clone, Debug)]
pub(crate) struct Minimal {
    pub(crate) inputs: usize,
    /// By entry, which is `state * inputs + input`. Equivalent machines have the same.
    pub(crate) entries: Vec<(StateId, Output)>,
    /// For each state, a shortest word that leads to it. Every prefix of one is another.
    pub(crate) access: Vec<Vec<Symbol>>,
    /// For each pair of states, the first input of a shortest word that separates them.
    firsts: OnceLock<Vec<Symbol>>,
}

impl Minimal {
    /// The smallest machine that answers as `automaton` does, which must have all `inputs` in every state.
    pub(crate) fn of(automaton: &Automaton, inputs: usize) -> Result<Self> {
        let graph = Graph::explore(StateId::ROOT, |state| {
            automaton.edges(state).iter().filter_map(|edge| edge.output.zip(edge.target.state()))
        });
        if graph.edges.iter().any(|row| row.len() < inputs.max(1)) {
            return Err(Error::Unsupported(
                "some states of this machine lack an input, so no test suite is complete for it; \
                 learn one with the strategy forest"
                    .to_owned(),
            ));
        }
        let rows = graph.minimal(|_| ()).edges;
        if rows.len() > MOST_STATES {
            return Err(Error::Unsupported(format!(
                "this machine has {} states, and tests are made for at most {MOST_STATES}",
                rows.len()
            )));
        }
        // The states are numbered breadth first, so a new target is always the next number.
        let (mut entries, mut access) = (Vec::new(), vec![Vec::new()]);
        for (entry, (output, target)) in rows.into_iter().flatten().enumerate() {
            if target == access.len() {
                access.push([&access[entry / inputs][..], &[Symbol::new(entry % inputs)]].concat());
            }
            entries.push((StateId::new(target), output));
        }
        Ok(Self { inputs, entries, access, firsts: OnceLock::new() })
    }

    pub(crate) fn state_ids(&self) -> impl Iterator<Item = StateId> + Clone + use<> {
        (0..self.states()).map(StateId::new)
    }

    pub(crate) fn states(&self) -> usize {
        self.access.len()
    }

    pub(crate) fn symbols(&self) -> impl Iterator<Item = Symbol> + Clone + use<> {
        (0..self.inputs).map(Symbol::new)
    }

    #[inline]
    pub(crate) fn entry(&self, state: StateId, input: Symbol) -> usize {
        state.index() * self.inputs + input.index()
    }

    #[inline]
    pub(crate) fn step(&self, state: StateId, input: Symbol) -> (StateId, Output) {
        self.entries[self.entry(state, input)]
    }

    /// Whether no input leaves `state`.
    pub(crate) fn is_sink(&self, state: StateId) -> bool {
        self.symbols().all(|input| self.step(state, input).0 == state)
    }

    /// The state that `word` leads to from `state`.
    pub(crate) fn after(&self, state: StateId, word: &[Symbol]) -> StateId {
        word.iter().fold(state, |state, &input| self.step(state, input).0)
    }

    /// The outputs for `word` from `state`.
    pub(crate) fn outputs(&self, state: StateId, word: &[Symbol]) -> impl Iterator<Item = Output> {
        word.iter().scan(state, |state, &input| {
            let (next, output) = self.step(*state, input);
            *state = next;
            Some(output)
        })
    }

    /// A shortest word on which two states give different outputs. It is empty if they are the same.
    pub(crate) fn separator(&self, states: [StateId; 2]) -> impl Iterator<Item = Symbol> {
        let firsts = self.firsts.get_or_init(|| self.first_inputs());
        let mut open = Some(states).filter(|[a, b]| a != b);
        std::iter::from_fn(move || {
            let [a, b] = open?;
            let input = firsts[a.index() * self.states() + b.index()];
            let (a, b) = (self.step(a, input), self.step(b, input));
            open = (a.1 == b.1).then_some([a.0, b.0]);
            Some(input)
        })
    }

    /// A shortest word on which this machine from `ours` and `other` from `theirs` give different outputs.
    pub(crate) fn dispute(
        &self,
        ours: StateId,
        other: &Self,
        theirs: StateId,
    ) -> Option<Vec<Symbol>> {
        let mut seen = FxHashSet::from_iter([(ours, theirs)]);
        let mut queue = VecDeque::from([(ours, theirs, Vec::new())]);
        while let Some((ours, theirs, word)) = queue.pop_front() {
            for input in self.symbols() {
                let (a, b, longer) = (self.step(ours, input), other.step(theirs, input), || {
                    [&word[..], &[input]].concat()
                });
                if a.1 != b.1 {
                    return Some(longer());
                }
                queue.extend(seen.insert((a.0, b.0)).then(|| (a.0, b.0, longer())));
            }
        }
        None
    }

    /// A breadth-first search backwards from the pairs of states that one input separates.
    fn first_inputs(&self) -> Vec<Symbol> {
        let (states, ids) = (self.states(), self.state_ids());
        let mut sources = vec![Vec::new(); self.entries.len()];
        for (state, input) in ids.clone().flat_map(|it| self.symbols().map(move |a| (it, a))) {
            sources[self.entry(self.step(state, input).0, input)].push(state);
        }
        let pairs = ids.clone().flat_map(|a| ids.clone().map(move |b| [a, b]));
        let differs = |[a, b]: [StateId; 2], input| self.step(a, input).1 != self.step(b, input).1;
        let at_once = |pair| self.symbols().find(|&input| differs(pair, input));
        let mut firsts = Vec::from_iter(pairs.map(|pair| at_once(pair).unwrap_or(Symbol::UNKNOWN)));
        let found =
            (0..firsts.len() as u32).filter(|&pair| firsts[pair as usize] != Symbol::UNKNOWN);
        let mut queue = VecDeque::from_iter(found);
        while let Some(pair) = queue.pop_front() {
            let [a, b] = [pair as usize / states, pair as usize % states].map(StateId::new);
            for input in self.symbols() {
                for from in &sources[self.entry(a, input)] {
                    for other in &sources[self.entry(b, input)] {
                        let earlier = from.index() * states + other.index();
                        if firsts[earlier] == Symbol::UNKNOWN {
                            firsts[earlier] = input;
                            queue.push_back(earlier as u32);
                        }
                    }
                }
            }
        }
        firsts
    }

    /// For each state, a few words that tell it from all others. They are *harmonised*: any two
    /// states have words with a common prefix on which their outputs differ.
    ///
    /// A word grows for a block of states while it has not separated them, as an adaptive
    /// distinguishing sequence does. States that it leads into one go on with a new word.
    pub(crate) fn identifiers(&self) -> Vec<Vec<Vec<Symbol>>> {
        let mut identifiers = vec![Vec::new(); self.states()];
        let mut open = vec![(Vec::from_iter(self.state_ids()), Vec::new())];
        while let Some((block, word)) = open.pop() {
            let reached = Vec::from_iter(block.iter().map(|&state| self.after(state, &word)));
            let Some(more) = self.splitter(&reached) else {
                block.iter().for_each(|state| identifiers[state.index()].push(word.clone()));
                open.extend((block.len() > 1).then_some((block, Vec::new())));
                continue;
            };
            let mut parts = BTreeMap::<_, Vec<_>>::new();
            for (state, from) in block.into_iter().zip(reached) {
                parts.entry(Vec::from_iter(self.outputs(from, &more))).or_default().push(state);
            }
            open.extend(parts.into_values().map(|part| (part, [&word[..], &more].concat())));
        }
        identifiers
    }

    /// A word that separates some of `states`, unless all are the same. The best leaves few pairs
    /// with the same outputs, and above all few that end in one state and so need another test.
    fn splitter(&self, states: &[StateId]) -> Option<Vec<Symbol>> {
        let different = states.windows(2).filter(|pair| pair[0] != pair[1]).take(OFFERS);
        let mut words =
            Vec::from_iter(different.map(|it| Vec::from_iter(self.separator([it[0], it[1]]))));
        let splits = |&input: &Symbol| {
            states.iter().any(|&it| self.step(it, input).1 != self.step(states[0], input).1)
        };
        words.extend(self.symbols().filter(splits).map(|input| vec![input]));
        words.into_iter().min_by_key(|word| {
            let end = |&state| (Vec::from_iter(self.outputs(state, word)), self.after(state, word));
            let mut ends = Vec::from_iter(states.iter().map(end));
            ends.sort_unstable();
            let alike: usize = ends.chunk_by(|a, b| a.0 == b.0).map(|it| it.len().pow(2)).sum();
            let joined: usize = ends.chunk_by(|a, b| a == b).map(|it| it.len().pow(2)).sum();
            (joined, alike, word.len())
        })
    }
}
