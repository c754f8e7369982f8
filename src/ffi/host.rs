//! A C++ state merger, as the merge-tree strategies see it.

use std::cell::{Cell, OnceCell};
use std::collections::VecDeque;

use rustc_hash::FxHashSet;

pub use self::ffi::{Contents, Host};
use crate::automaton::{Builder, Color};
use crate::error::quoted;
use crate::merge::{MergeSpace, Refinement};
use crate::{Error, Fit, Observer, Result, Sample, Settings, StateId, Symbol};

#[cxx::bridge(namespace = "mergeforest::bridge")]
mod ffi {
    struct Edge {
        symbol: String,
        target: i32,
    }

    /// What the merger has read from the trace file.
    struct Contents {
        traces: usize,
        alphabet: Vec<String>,
        labels: Vec<String>,
        probabilistic: bool,
    }

    unsafe extern "C++" {
        include!("callbacks.hpp");

        type Host;
        fn reds(self: &Host) -> Result<Vec<i32>>;
        fn blues(self: &Host) -> Result<Vec<i32>>;
        fn allows(self: &Host, red: i32, blue: i32) -> Result<bool>;
        fn merge(self: &Host, red: i32, blue: i32) -> Result<()>;
        fn promote(self: &Host, blue: i32) -> Result<()>;
        fn undo(self: &Host) -> Result<()>;
        fn edges(self: &Host, state: i32) -> Result<Vec<Edge>>;
    }
}

/// Runs a merge-tree strategy on `host`, and leaves it as it was.
pub fn learn(
    host: &Host,
    sample: &Sample,
    settings: &Settings,
    observer: &dyn Observer,
) -> Result<Fit> {
    let labelled = sample.fully_labelled()?;
    let mut space = Space {
        host,
        sample,
        labelled: &labelled,
        settings,
        reds: OnceCell::new(),
        blues: OnceCell::new(),
        failure: Cell::new(None),
        depth: 0,
    };
    let learned = crate::learn_in(&mut space, sample, settings, observer);
    space.check().and(learned)
}

struct Space<'a> {
    host: &'a Host,
    sample: &'a Sample,
    /// The traces that count. Without the others, symbols may have new numbers.
    labelled: &'a Sample,
    settings: &'a Settings,
    /// Asked for when needed, so that a run of undos costs no listing.
    reds: OnceCell<Vec<StateId>>,
    blues: OnceCell<Vec<StateId>>,
    /// Listing states has no way to fail, so its exception waits for the next call that has.
    failure: Cell<Option<cxx::Exception>>,
    /// The refinements in force.
    depth: usize,
}

fn failed(exception: cxx::Exception) -> Error {
    Error::Host(exception.what().to_owned())
}

impl Space<'_> {
    fn listed(&self, states: Result<Vec<i32>, cxx::Exception>) -> Vec<StateId> {
        let states = states.map_err(|exception| self.failure.set(Some(exception)));
        states.unwrap_or_default().into_iter().map(|id| StateId(id.cast_unsigned())).collect()
    }

    fn check(&self) -> Result<()> {
        self.failure.take().map(failed).map_or(Ok(()), Err)
    }

    fn moved_to(&mut self, depth: usize) {
        (self.depth, self.reds, self.blues) = (depth, OnceCell::new(), OnceCell::new());
    }

    /// The model's number for a symbol; none if only traces that do not count have it.
    fn symbol(&self, name: &str) -> Result<Option<Symbol>> {
        if self.sample.alphabet().number(name).is_none() {
            let (name, sample) = (quoted(name), self.sample.name());
            return Err(Error::Host(format!(
                "it has a transition on {name}, which {sample} lacks"
            )));
        }
        Ok(self.labelled.alphabet().number(name).map(Symbol))
    }
}

fn id(state: StateId) -> i32 {
    state.0.cast_signed()
}

impl MergeSpace for Space<'_> {
    fn reds(&self) -> &[StateId] {
        self.reds.get_or_init(|| self.listed(self.host.reds()))
    }

    fn blues(&self) -> &[StateId] {
        self.blues.get_or_init(|| self.listed(self.host.blues()))
    }

    fn allows(&mut self, red: StateId, blue: StateId) -> Result<bool> {
        self.check()?;
        self.host.allows(id(red), id(blue)).map_err(failed)
    }

    fn apply(&mut self, refinement: Refinement) -> Result<()> {
        self.check()?;
        let applied = match refinement {
            Refinement::Merge { red, blue } => self.host.merge(id(red), id(blue)),
            Refinement::Promote { blue } => self.host.promote(id(blue)),
        };
        applied.map(|()| self.moved_to(self.depth + 1)).map_err(failed)
    }

    fn undo(&mut self) -> Result<()> {
        self.host.undo().map(|()| self.moved_to(self.depth - 1)).map_err(failed)
    }

    fn snapshot(&mut self) -> Result<Builder> {
        let mut waiting: VecDeque<_> = self.reds().iter().map(|&s| (id(s), Color::Red)).collect();
        self.check()?;
        if waiting.is_empty() {
            return Err(Error::Host("it lists no red state, not even the start state".to_owned()));
        }
        let mut seen: FxHashSet<i32> = waiting.iter().map(|&(state, _)| state).collect();
        let (mut builder, rules) = (Builder::default(), &self.settings.merging);
        while let Some((state, color)) = waiting.pop_front() {
            builder.colored_state(state, color, false);
            let paler = if color == Color::Red { Color::Blue } else { Color::White };
            let kept = rules.keep_white || rules.keep_blue && paler == Color::Blue;
            for edge in self.host.edges(state).map_err(failed)? {
                let Some(symbol) = self.symbol(&edge.symbol)? else { continue };
                builder.edge(symbol, edge.target, 0);
                if kept && seen.insert(edge.target) {
                    waiting.push_back((edge.target, paler));
                }
            }
        }
        Ok(builder)
    }
}

/// Refinements are left only after a panic, or after an undo that threw and may yet succeed.
impl Drop for Space<'_> {
    fn drop(&mut self) {
        while self.depth > 0 && self.undo().is_ok() {}
    }
}
