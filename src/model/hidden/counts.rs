//! The expected counts of a hidden Markov model, laid out in blocks for vector instructions.

/// The number of states is a multiple of this.
pub(crate) const BLOCK: usize = 32;

/// The most states. The cost of a step grows with them, and few logs have the data for more.
const MOST_STATES: usize = 512;

/// The most counts of emissions, which bounds the memory for a large alphabet.
const MOST_EMISSIONS: usize = 1 << 22;

/// The weights of the two priors, in events. Larger ones keep the states from specialising, and
/// smaller ones let a transition die before the states have settled.
const EMISSION_PRIOR: f32 = 1.0;
const TRANSITION_PRIOR: f32 = 2.0;

/// No count of a model is as large, so sums stay finite.
const LARGEST_COUNT: f32 = 1e12;

/// A row, a state and a count.
pub(crate) type Entry = (u32, u32, f32);

/// A state with its probability.
#[derive(Clone, Copy, Debug)]
pub(super) struct Share {
    pub(super) state: u32,
    pub(super) weight: f32,
}

/// One number for each of [`BLOCK`] states.
#[derive(Clone, Copy, Debug)]
#[repr(align(64))]
pub(super) struct Block(pub(super) [f32; BLOCK]);

impl Block {
    pub(super) const ZERO: Self = Self([0.0; BLOCK]);

    pub(super) fn numbers(blocks: &[Self]) -> impl Iterator<Item = f32> + Clone {
        blocks.iter().flat_map(|block| block.0)
    }

    pub(super) fn numbers_mut(blocks: &mut [Self]) -> impl Iterator<Item = &mut f32> {
        blocks.iter_mut().flat_map(|block| &mut block.0)
    }

    /// The number at `index` among all those of `blocks`.
    #[inline(always)]
    pub(super) fn at(blocks: &mut [Self], index: usize) -> &mut f32 {
        &mut blocks[index / BLOCK].0[index % BLOCK]
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Counts {
    /// The blocks of a row.
    pub(super) width: usize,
    /// A row for each outcome.
    pub(super) emissions: Vec<Block>,
    /// A row for each source, and then one for the start.
    pub(super) transitions: Vec<Block>,
    /// For each state, the sum of its emissions; and the sum of those.
    pub(super) visits: Vec<Block>,
    pub(super) total: f32,
    /// The sum of each row of transitions.
    pub(super) departures: Vec<f32>,
    /// The share of each outcome among all, by Laplace's rule.
    pub(super) outcome_shares: Vec<f32>,
    /// The count that stands for one event.
    pub(super) unit: f32,
}

impl Counts {
    /// Whether a model may have this size.
    pub(crate) fn is_allowed(states: usize, outcomes: usize) -> bool {
        (1..=MOST_STATES).contains(&states)
            && states.is_multiple_of(BLOCK)
            && states * outcomes <= MOST_EMISSIONS
    }

    /// Counts that are all 0.
    pub(super) fn new(states: usize, outcome_shares: Vec<f32>) -> Self {
        let width = states / BLOCK;
        Self {
            width,
            emissions: vec![Block::ZERO; outcome_shares.len() * width],
            transitions: vec![Block::ZERO; (states + 1) * width],
            visits: vec![Block::ZERO; width],
            total: 0.0,
            departures: vec![0.0; states + 1],
            outcome_shares,
            unit: 1.0,
        }
    }

    pub(super) fn of_entries(
        states: usize,
        outcomes: usize,
        emissions: &[Entry],
        transitions: &[Entry],
    ) -> Option<Self> {
        let are_sound = |entries: &[Entry], rows: usize| {
            entries.is_sorted_by(|a, b| (a.0, a.1) < (b.0, b.1))
                && entries.iter().all(|&(row, state, count)| {
                    (row as usize) < rows
                        && (state as usize) < states
                        && (f32::MIN_POSITIVE..LARGEST_COUNT).contains(&count)
                })
        };
        let is_sound = Self::is_allowed(states, outcomes)
            && are_sound(emissions, outcomes)
            && are_sound(transitions, states + 1);
        is_sound.then_some(())?;
        let shares = laplace(outcomes, emissions.iter().map(|&(row, _, n)| (row as usize, n)));
        let mut counts = Self::new(states, shares);
        for (table, entries) in
            [(&mut counts.emissions, emissions), (&mut counts.transitions, transitions)]
        {
            for &(row, state, count) in entries {
                *Block::at(table, row as usize * states + state as usize) = count;
            }
        }
        counts.add_up();
        Some(counts)
    }

    /// The emissions and the transitions with a count above `least`, by row and then by state.
    pub(super) fn entries(&self, least: f32) -> [Vec<Entry>; 2] {
        let states = self.states() as u32;
        [&self.emissions, &self.transitions].map(|table| {
            let kept = (0..).zip(Block::numbers(table)).filter(|&(_, count)| count > least);
            kept.map(|(index, count)| (index / states, index % states, count)).collect()
        })
    }

    pub(super) fn states(&self) -> usize {
        self.width * BLOCK
    }

    /// The row of transitions from which a trace starts.
    pub(super) fn start(&self) -> Share {
        Share { state: self.states() as u32, weight: 1.0 }
    }

    #[inline(always)]
    pub(super) fn emission_prior(&self) -> f32 {
        EMISSION_PRIOR * self.unit
    }

    #[inline(always)]
    pub(super) fn transition_prior(&self) -> f32 {
        TRANSITION_PRIOR * self.unit
    }

    /// The factor that turns `visits + emission_prior` into the share of a state.
    #[inline(always)]
    pub(super) fn per_visit(&self) -> f32 {
        1.0 / (self.total + self.states() as f32 * self.emission_prior())
    }

    /// Computes the sums from the tables.
    pub(super) fn add_up(&mut self) {
        self.visits.fill(Block::ZERO);
        for row in self.emissions.chunks(self.width) {
            for (visits, block) in self.visits.iter_mut().zip(row) {
                visits.0.iter_mut().zip(block.0).for_each(|(visits, count)| *visits += count);
            }
        }
        self.total = Block::numbers(&self.visits).sum();
        for (sum, row) in self.departures.iter_mut().zip(self.transitions.chunks(self.width)) {
            *sum = Block::numbers(row).sum();
        }
    }
}

/// The share of each of these `outcomes`, with 1 added to its count.
pub(super) fn laplace(outcomes: usize, counts: impl Iterator<Item = (usize, f32)>) -> Vec<f32> {
    let mut sums = vec![1.0; outcomes];
    counts.for_each(|(outcome, count)| sums[outcome] += f64::from(count));
    let total: f64 = sums.iter().sum();
    sums.iter().map(|sum| (sum / total) as f32).collect()
}
