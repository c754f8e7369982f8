//! The prior probability of a table.
//!
//! The classes follow a Chinese restaurant process. The entries are drawn in breadth-first order,
//! which gives each table one description whatever its states are called. An entry leads to a new
//! state, or to any known one, or to where one of four *rules* points. Say that state `q` was first
//! entered from its parent `p` by class `b`. Then for class `c` the rules point to:
//!
//! | Rule | Target | Typical of |
//! | --- | --- | --- |
//! | loop | `q` | symbols that do not matter here |
//! | usual | `δ(q, largest class)` | symbols that break a run |
//! | parent | `δ(p, c)` | falling back to a shorter match |
//! | commute | `δ(δ(p, c), b)` | patterns that are matched independently |
//!
//! How likely each choice is depends on the table's [`Style`], and the best style counts.

use std::sync::LazyLock;

use super::transitions::{LARGEST, STATES, Table};

const RULES: usize = 4;

/// The probabilities of an entry's choices. What is left is spread over all known states.
struct Choices {
    new: f64,
    rules: [f64; RULES],
}

/// The choices for the largest class, and for the others.
type Style = [Choices; 2];

/// Rounded from a fit, by expectation maximisation, to tables learned from MLRegTest languages.
const STYLES: [Style; 4] = [
    // Substrings: any other symbol breaks a match.
    [
        Choices { new: 0.13, rules: [0.35, 0.0, 0.45, 0.0] },
        Choices { new: 0.36, rules: [0.17, 0.22, 0.1, 0.03] },
    ],
    // Substrings among a few symbols; the rest is skipped.
    [
        Choices { new: 0.01, rules: [0.97, 0.0, 0.0, 0.0] },
        Choices { new: 0.3, rules: [0.2, 0.1, 0.2, 0.05] },
    ],
    // Subsequences and counts.
    [
        Choices { new: 0.01, rules: [0.97, 0.0, 0.0, 0.0] },
        Choices { new: 0.22, rules: [0.33, 0.0, 0.05, 0.28] },
    ],
    // Anything else.
    [
        Choices { new: 0.25, rules: [0.25, 0.0, 0.15, 0.05] },
        Choices { new: 0.25, rules: [0.1, 0.05, 0.1, 0.1] },
    ],
];

/// The case of an entry that leads to a new state. Lower cases have a bit for each rule that holds.
const NEW: usize = 1 << RULES;

/// A log probability in each style.
type ByStyle = [f32; STYLES.len()];

/// By the number of known states, by whether the class is not the largest, and by case.
static ENTRY: LazyLock<Vec<[[ByStyle; NEW + 1]; 2]>> = LazyLock::new(|| {
    let by_case = |known: usize, other: usize| {
        std::array::from_fn(|case| STYLES.map(|style| style[other].log_probability(case, known)))
    };
    (0..=STATES).map(|known| [by_case(known, 0), by_case(known, 1)]).collect()
});

impl Choices {
    fn log_probability(&self, case: usize, known: usize) -> f32 {
        let any = (1.0 - self.new - self.rules.iter().sum::<f64>()) / known as f64;
        let rules = (0..RULES).filter(|rule| case >> rule & 1 == 1).map(|rule| self.rules[rule]);
        libm::log(if case == NEW { self.new } else { any + rules.sum::<f64>() }) as f32
    }
}

/// The log prior of a tidy table.
pub(super) fn log_prior(table: &Table) -> f64 {
    log_partition(table.sizes()) + log_entries(table)
}

/// The Chinese restaurant process with concentration 1: `Π (size - 1)! / symbols!`.
fn log_partition(sizes: &[u32]) -> f64 {
    static SMALL: LazyLock<[f64; 128]> =
        LazyLock::new(|| std::array::from_fn(|n| libm::lgamma(n as f64 + 1.0)));
    let log_factorial =
        |n: u32| SMALL.get(n as usize).copied().unwrap_or_else(|| libm::lgamma(f64::from(n) + 1.0));
    let classes: f64 = sizes.iter().map(|size| log_factorial(size.saturating_sub(1))).sum();
    classes - log_factorial(sizes.iter().sum())
}

fn log_entries(table: &Table) -> f64 {
    let entry = ENTRY.as_slice();
    let mut sums = ByStyle::default();
    // Each known state with its parent and class. The slot past them is scratch, to save a branch.
    let mut queue = [[table.start() as u8, table.start() as u8, 0]; STATES + 1];
    // A rule may look only at rows that have been drawn.
    let (mut known, mut seen, mut drawn) = (1, 1u64 << table.start(), 0u64);
    for position in 0..table.states() {
        let [state, parent, entered_by] = queue[position].map(usize::from);
        let usual = table.next(state, LARGEST);
        for class in 0..table.classes() {
            let (target, sibling) = (table.next(state, class), table.next(parent, class));
            let commutes = target == table.next(sibling, entered_by);
            let rules = usize::from(target == state)
                | usize::from(target == usual) << 1
                | usize::from((target == sibling) & (position > 0)) << 2
                | usize::from(commutes & (drawn >> sibling & 1 == 1)) << 3;
            let is_new = seen >> target & 1 == 0;
            let logs =
                &entry[known][usize::from(class != LARGEST)][if is_new { NEW } else { rules }];
            sums.iter_mut().zip(logs).for_each(|(sum, log)| *sum += log);
            queue[known] = [target as u8, state as u8, class as u8];
            known += usize::from(is_new);
            seen |= 1 << target;
        }
        drawn |= 1 << state;
    }
    sums.into_iter().fold(f32::MIN, f32::max).into()
}
