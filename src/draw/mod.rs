//! Draws automata, as SVG and in Graphviz's dot language.
//!
//! | Step | Modules |
//! | --- | --- |
//! | Pair an automaton with its model | [`view`] |
//! | Choose the transitions to draw | [`routes`], [`selection`], [`outline`] |
//! | Group them into the arrows of a [`Diagram`] | [`diagram`], [`compose`], [`mealy`] |
//! | Give the arrows and states their text and lines | [`caption`], [`attributes`], [`mark`], [`pen`] |
//! | Write the result | [`dot`], or [`svg`] with [`layout`] and [`markup`] |
//!
//! Users reach the public items through `report`, `flexfringe` and `mealy_dot`.

mod attributes;
mod caption;
mod compose;
mod diagram;
pub mod dot;
mod layout;
mod mark;
pub(crate) mod markup;
mod mealy;
mod outline;
mod pen;
mod routes;
mod selection;
mod svg;
mod view;

pub(crate) use self::diagram::Diagram;
pub(crate) use self::mark::{Mark, Tone};
pub use self::selection::Detail;
pub use self::svg::{drawing, drawing_in_detail};
pub use self::view::View;
