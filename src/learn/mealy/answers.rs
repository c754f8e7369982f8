//! What a system has answered to each word of inputs, by the vote of all tests that began with it.

use rustc_hash::FxHashMap;

use super::steps::{Step, paired};
use crate::model::Minimal;
use crate::{Output, Sample, StateId, Symbol};

/// A vote is settled once the chance that wrong outputs alone gave its lead is below this.
const MISTAKE: f64 = 1e-3;

/// Two outputs for an input are *alike* if the system chooses between them at random. They are taken to
/// be if, among the words with `TRIED` votes that had both, the rarer has `RANDOM_SHARE` of the votes,
/// and at least `TRIED`.
const TRIED: u32 = 6;
const RANDOM_SHARE: f64 = 0.2;

/// A vote with this many is settled in any case, unless most of them are for different outputs.
const MOST_VOTES: u32 = 4 * TRIED;

/// A word of inputs. Node 0 is the empty word.
struct Node {
    parent: u32,
    input: Symbol,
    is_leaf: bool,
    /// The outputs for its last input with their votes, the most first. The latest wins a tie.
    votes: Vec<(Output, u32)>,
}

impl Node {
    fn total(&self) -> u32 {
        self.votes.iter().map(|vote| vote.1).sum()
    }
}

/// The prefix tree of the tests' inputs.
pub(crate) struct Answers {
    nodes: Vec<Node>,
    children: FxHashMap<(u32, Symbol), u32>,
    /// For each input, the votes after the first for a word, and how many of them went against the lead.
    repeats: Vec<[u32; 2]>,
    /// The output that stands for one that is alike.
    alike: FxHashMap<(Symbol, Output), Output>,
}

impl Answers {
    pub(crate) fn new(inputs: usize) -> Self {
        let root = Node { parent: 0, input: Symbol(0), is_leaf: false, votes: Vec::new() };
        let (children, alike) = Default::default();
        Self { nodes: vec![root], children, repeats: vec![[0; 2]; inputs], alike }
    }

    /// Those of the traces of `sample`.
    pub(crate) fn of(sample: &Sample) -> Self {
        let mut answers = Self::new(sample.alphabet().len());
        sample.iter().for_each(|trace| answers.add(&paired(trace)));
        answers
    }

    /// Counts the votes of a test.
    pub(crate) fn add(&mut self, test: &[Step]) {
        self.vote(test, 1);
    }

    /// Takes the outputs of `trace` for true until a test says otherwise.
    pub(crate) fn assume(&mut self, trace: &[Step]) {
        self.vote(trace, 0);
    }

    fn vote(&mut self, test: &[Step], weight: u32) {
        let mut parent = 0;
        for &(input, output) in test {
            self.nodes[parent as usize].is_leaf = false;
            parent = *self.children.entry((parent, input)).or_insert_with(|| {
                self.nodes.push(Node {
                    parent,
                    input,
                    is_leaf: true,
                    votes: Vec::with_capacity(1),
                });
                self.nodes.len() as u32 - 1
            });
            let votes = &mut self.nodes[parent as usize].votes;
            if let Some(&(lead, 1..)) = votes.first() {
                let [all, against] = &mut self.repeats[input.index()];
                (*all, *against) = (*all + 1, *against + u32::from(lead != output));
            }
            let place = votes.iter().position(|vote| vote.0 == output);
            let count = weight + place.map_or(0, |place| votes.remove(place).1);
            votes.insert(votes.partition_point(|vote| vote.1 > count), (output, count));
        }
    }

    pub(crate) fn are_empty(&self) -> bool {
        self.nodes.len() == 1
    }

    /// The inputs that no word has.
    pub(crate) fn untried(&self) -> Vec<Symbol> {
        let mut is_tried = vec![false; self.repeats.len()];
        self.nodes[1..].iter().for_each(|node| is_tried[node.input.index()] = true);
        (0..is_tried.len()).filter(|&input| !is_tried[input]).map(Symbol::new).collect()
    }

    /// Whether some word has had two outputs.
    pub(crate) fn are_noisy(&self) -> bool {
        self.repeats.iter().any(|repeats| repeats[1] > 0)
    }

    /// Whether some outputs are [alike](Self::find_alike).
    pub(crate) fn are_random(&self) -> bool {
        !self.alike.is_empty()
    }

    /// Decides which outputs count as one from now on.
    pub(crate) fn find_alike(&mut self) {
        let mut pooled = std::collections::BTreeMap::<_, [u32; 2]>::new();
        for node in self.nodes.iter().filter(|node| node.votes.len() > 1 && node.total() >= TRIED) {
            let (lead, most) = node.votes[0];
            for &(other, count) in &node.votes[1..] {
                let [rarer, both] =
                    pooled.entry((node.input, lead.min(other), lead.max(other))).or_default();
                (*rarer, *both) = (*rarer + count, *both + count + most);
            }
        }
        self.alike.clear();
        for ((input, first, second), [rarer, both]) in pooled {
            if rarer >= TRIED && f64::from(rarer) >= RANDOM_SHARE * f64::from(both) {
                self.alike.insert((input, second), self.standing_for(input, first));
            }
        }
    }

    /// Takes note that `word` has been repeated. If its last output is new each time, the error has two of them.
    pub(crate) fn reconsider(&mut self, word: &[Symbol]) -> Result<(), (Step, Output)> {
        let Some(node) = self.node(word) else { return Ok(()) };
        if 2 * node.votes.len() as u32 > MOST_VOTES {
            return Err(((node.input, node.votes[0].0), node.votes[1].0));
        } else if node.total() >= TRIED {
            self.find_alike();
        }
        Ok(())
    }

    pub(crate) fn are_alike(&self, input: Symbol, [one, other]: [Output; 2]) -> bool {
        one == other || self.standing_for(input, one) == self.standing_for(input, other)
    }

    fn standing_for(&self, input: Symbol, output: Output) -> Output {
        self.alike.get(&(input, output)).copied().unwrap_or(output)
    }

    fn output(&self, node: u32) -> Output {
        let Node { input, votes, .. } = &self.nodes[node as usize];
        self.standing_for(*input, votes[0].0)
    }

    /// The nodes of the prefixes of `word`, as far as a test has gone.
    fn path(&self, word: &[Symbol]) -> impl Iterator<Item = u32> {
        word.iter().scan(0, |node, &input| {
            self.children.get(&(*node, input)).map(|&it| {
                *node = it;
                it
            })
        })
    }

    fn node(&self, word: &[Symbol]) -> Option<&Node> {
        Some(&self.nodes[self.path(word).nth(word.len().checked_sub(1)?)? as usize])
    }

    /// The outputs that lead the votes on `word`, as far as a test has gone.
    pub(crate) fn outputs(&self, word: &[Symbol]) -> Vec<Output> {
        self.path(word).map(|node| self.output(node)).collect()
    }

    /// Whether a test has begun with `word`.
    pub(crate) fn has_tested(&self, word: &[Symbol]) -> bool {
        word.is_empty() || self.node(word).is_some_and(|node| node.total() > 0)
    }

    /// The positions in `word` at which the vote is for another than the `expected` output.
    fn against(
        &self,
        word: &[Symbol],
        expected: impl Iterator<Item = Output>,
    ) -> impl Iterator<Item = usize> {
        let steps = self.path(word).zip(expected).enumerate();
        steps
            .filter(|&(at, (node, it))| !self.are_alike(word[at], [self.output(node), it]))
            .map(|step| step.0)
    }

    /// The positions in `word` at which the vote is against `machine`.
    pub(crate) fn differences(
        &self,
        machine: &Minimal,
        word: &[Symbol],
    ) -> impl Iterator<Item = usize> {
        self.against(word, machine.outputs(StateId::ROOT, word))
    }

    /// The first position at which the vote is against `test`.
    pub(crate) fn first_difference(&self, test: &[Step]) -> Option<usize> {
        let word = Vec::from_iter(test.iter().map(|step| step.0));
        self.against(&word, test.iter().map(|step| step.1)).next()
    }

    /// Whether the last output for `word` leads its vote by `least`, and by more than wrong outputs explain.
    /// With a rate `r` of those, a lead of `n` has odds of at most `r^n` of being wrong.
    pub(crate) fn is_settled(&self, word: &[Symbol], least: u32) -> bool {
        let Some(node @ Node { input, votes, .. }) = self.node(word) else { return false };
        let rate = |[all, against]: [u32; 2]| f64::from(against) / f64::from(all + TRIED);
        let overall = self.repeats.iter().fold([0; 2], |sum, it| [sum[0] + it[0], sum[1] + it[1]]);
        let rate = rate(overall).max(rate(self.repeats[input.index()])).min(RANDOM_SHARE);
        let lead = votes[0].1 - votes.get(1).map_or(0, |vote| vote.1);
        node.total() >= MOST_VOTES || (lead >= least && libm::pow(rate, lead.into()) < MISTAKE)
    }

    /// What `of` makes of each node on the way to `node`.
    fn along<T>(&self, node: u32, of: impl Fn(u32) -> T) -> Vec<T> {
        let nodes = std::iter::successors(Some(node), |&it| Some(self.nodes[it as usize].parent));
        let mut all = Vec::from_iter(nodes.take_while(|&it| it > 0).map(of));
        all.reverse();
        all
    }

    fn word(&self, node: u32) -> Vec<Symbol> {
        self.along(node, |it| self.nodes[it as usize].input)
    }

    fn leaves(&self) -> impl Iterator<Item = u32> {
        (0..).zip(&self.nodes).filter(|(_, node)| node.is_leaf).map(|leaf| leaf.0)
    }

    /// The words that no test has gone on from.
    pub(crate) fn longest(&self) -> impl Iterator<Item = Vec<Symbol>> {
        self.leaves().map(|leaf| self.word(leaf))
    }

    /// Those words with the outputs that lead the votes.
    pub(crate) fn traces(&self) -> Vec<Vec<Step>> {
        let step = |node| (self.nodes[node as usize].input, self.output(node));
        self.leaves().map(|leaf| self.along(leaf, step)).collect()
    }

    /// The words whose last output is the first that differs from that of `machine`, the shortest first.
    pub(crate) fn counterexamples(&self, machine: &Minimal) -> Vec<Vec<Symbol>> {
        let (mut states, mut words) = (vec![Some(StateId::ROOT)], Vec::new());
        for (number, node) in (0..).zip(&self.nodes).skip(1) {
            let step = states[node.parent as usize].map(|state| machine.step(state, node.input));
            let agreeing =
                step.filter(|step| self.are_alike(node.input, [step.1, self.output(number)]));
            words.extend((step != agreeing).then(|| self.word(number)));
            states.push(agreeing.map(|step| step.0));
        }
        words.sort_by_key(Vec::len);
        words
    }

    /// Whether `word` has been tested, and had the outputs of `machine`.
    pub(crate) fn confirm(&self, machine: &Minimal, word: &[Symbol]) -> bool {
        self.has_tested(word) && self.differences(machine, word).next().is_none()
    }
}
