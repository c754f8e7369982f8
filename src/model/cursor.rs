//! One trace, a symbol at a time.

use std::ops::Deref;
use std::sync::Arc;

use super::anomaly::{Contents, Profile};
use super::density::Position;
use super::reason::Spelled;
use super::{Density, Model, Next, Probabilities, Reason, Score};
use crate::{Label, StateId, Symbol};

/// Where a trace has come to in each member of a model. Clone it to try several continuations.
///
/// ```
/// use mergeforest::settings::Strategy;
/// use mergeforest::{Sample, Settings, learn};
///
/// let mut sample = Sample::default();
/// sample.push(Some("yes"), ["open", "close"])?;
/// sample.push(Some("no"), ["open"])?;
/// let model = learn(&sample, &Settings::for_strategy(Strategy::EvidenceDriven), &())?.model;
///
/// let mut cursor = model.start();
/// for (symbol, expected) in [("open", "no"), ("close", "yes")] {
///     cursor.push(model.symbol(symbol));
///     let label = cursor.probabilities().prediction().label;
///     assert_eq!(model.labels().name(label.0), expected);
/// }
/// # Ok::<(), mergeforest::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Cursor<'m> {
    model: Held<'m>,
    word: Vec<Symbol>,
    /// The position and name of each unknown symbol that came by name.
    unknown: Vec<(usize, Box<str>)>,
    states: Vec<Option<StateId>>,
    /// Only in a probabilistic model.
    walk: Option<Walk>,
}

#[derive(Clone, Debug)]
enum Held<'m> {
    Borrowed(&'m Model),
    Shared(Arc<Model>),
}

impl Deref for Held<'_> {
    type Target = Model;

    fn deref(&self) -> &Model {
        match self {
            Self::Borrowed(model) => model,
            Self::Shared(model) => model,
        }
    }
}

#[derive(Clone, Debug)]
struct Walk {
    position: Position,
    profile: Profile,
    contents: Contents,
}

impl Model {
    /// A cursor at the empty trace.
    pub fn start(&self) -> Cursor<'_> {
        Cursor::new(Held::Borrowed(self))
    }

    /// As [`start`](Self::start), for a cursor that keeps its model alive.
    pub fn start_shared(self: Arc<Self>) -> Cursor<'static> {
        Cursor::new(Held::Shared(self))
    }

    /// The symbol called `name`, or [`Symbol::UNKNOWN`].
    pub fn symbol(&self, name: &str) -> Symbol {
        self.alphabet.number(name).map_or(Symbol::UNKNOWN, Symbol)
    }
}

impl<'m> Cursor<'m> {
    fn new(model: Held<'m>) -> Self {
        let walk = model.density.as_ref().map(|density| Walk {
            position: density.start(&model),
            profile: density.scorer().start(),
            contents: Contents::default(),
        });
        let states = vec![Some(StateId::ROOT); model.members().len()];
        Self { model, word: Vec::new(), unknown: Vec::new(), states, walk }
    }

    /// The model that it follows.
    pub fn model(&self) -> &Model {
        &self.model
    }

    /// Adds `symbol` to the trace.
    pub fn push(&mut self, symbol: Symbol) {
        let Self { model, word, states, walk, .. } = self;
        word.push(symbol);
        for (state, member) in states.iter_mut().zip(model.members()) {
            *state = state.and_then(|state| model.step(member, state, symbol));
        }
        if let Some((density, walk)) = model.density.as_ref().zip(walk.as_mut()) {
            walk.profile =
                walk.profile.after([density.chance(model, &walk.position, Some(symbol))]);
            density.scorer().add(&mut walk.contents, symbol);
            density.advance(model, &mut walk.position, symbol);
        }
    }

    /// Adds the symbol called `name`. A [`reason`](Self::reason) can name it even if it is unknown.
    pub fn push_name(&mut self, name: &str) {
        let symbol = self.model.symbol(name);
        if symbol == Symbol::UNKNOWN {
            self.unknown.push((self.word.len(), name.into()));
        }
        self.push(symbol);
    }

    /// Each member's state; none once the trace has left that member.
    pub fn states(&self) -> &[Option<StateId>] {
        &self.states
    }

    /// Each member's label for the trace so far.
    pub fn answers(&self) -> impl Iterator<Item = Label> {
        let ends = self.states().iter().zip(self.model.members());
        ends.map(|(&end, member)| self.model.answer(member, end))
    }

    /// The probabilities of the labels if the trace ends here. A `forest` looks at the whole
    /// trace again for this.
    pub fn probabilities(&self) -> Probabilities {
        let whole = self.model.whole(&self.word);
        self.model.decide(self.states().iter().copied().enumerate(), &whole)
    }

    /// In a probabilistic model, the log probability that `symbol` comes next, or for `None` that
    /// the trace ends here.
    pub fn log_probability(&self, symbol: Option<Symbol>) -> Option<f64> {
        let (density, walk) = self.walk()?;
        Some(density.chance(&self.model, &walk.position, symbol).log)
    }

    /// In a probabilistic model, the `count` likeliest next events, the likeliest first.
    pub fn next_events(&self, count: usize) -> Option<Vec<Next>> {
        let (density, walk) = self.walk()?;
        Some(density.likeliest(&self.model, &walk.position, count))
    }

    /// In a probabilistic model, the score of the trace if it ends here.
    pub fn score(&self) -> Option<Score> {
        let (density, walk) = self.walk()?;
        let profile = walk.profile.after([density.chance(&self.model, &walk.position, None)]);
        Some(density.scorer().score(&profile, &walk.contents, self.model.false_alarms()))
    }

    /// As [`Model::reasons`], if the trace ends here. It looks at the whole trace again.
    pub fn reason(&self) -> Reason {
        let (alphabet, Self { word, unknown, .. }) = (&self.model.alphabet, self);
        let names = |position: usize| match unknown.iter().find(|entry| entry.0 == position) {
            Some((_, name)) => name.to_string(),
            None if word[position].index() < alphabet.len() => {
                alphabet.name(word[position].0).into()
            }
            None => "?".to_owned(),
        };
        self.model.explainer()(Spelled { word, names: &names })
    }

    fn walk(&self) -> Option<(&Density, &Walk)> {
        self.model.density.as_ref().zip(self.walk.as_ref())
    }
}
