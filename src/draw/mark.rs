//! What a drawing of two sides says about a transition that differs between them.

use crate::{StateId, Symbol};

/// A line of text on a transition, or without a `symbol` on the traces that end in a state.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Mark {
    pub(crate) state: StateId,
    pub(crate) symbol: Option<Symbol>,
    pub(crate) tone: Tone,
    pub(crate) text: String,
}

/// The kind of a mark.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Tone {
    Grew,
    Shrank,
    Appeared,
    Vanished,
    Slowed,
    Quickened,
    /// The answer of side A, and that of side B.
    OfA,
    OfB,
}

impl Tone {
    /// The word that opens the mark, so that nothing depends on seeing its colour, and that colour.
    pub(super) fn style(self) -> (&'static str, &'static str) {
        match self {
            Self::Grew => ("grew", "#15803d"),
            Self::Shrank => ("shrank", "#b45309"),
            Self::Appeared => ("new", "#7e22ce"),
            Self::Vanished => ("gone", "#be185d"),
            Self::Slowed => ("slower", "#c81e1e"),
            Self::Quickened => ("faster", "#0369a1"),
            Self::OfA => ("A", "#b45309"),
            Self::OfB => ("B", "#7e22ce"),
        }
    }
}
