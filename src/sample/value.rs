//! One value of an event.

use std::borrow::Cow;

use super::{Names, is_null};

/// What an event has in one column besides its symbol.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum EventValue {
    /// Nothing. The trace keeps its last value.
    Missing,
    /// A number.
    Number(f64),
    /// A position among the sample's [`categories`](super::Sample::categories).
    Category(u32),
}

impl EventValue {
    /// Whether `text` stands for no value.
    pub(crate) fn is_blank(text: &str) -> bool {
        ["", "NA", "-", "?"].contains(&text) || text.eq_ignore_ascii_case("n/a") || is_null(text)
    }

    /// Gives each missing value of a trace the one before it in its column, of which there are `width`. A window
    /// that is cut from the trace then has the values from before its start.
    pub(crate) fn carry(values: &mut [Self], width: usize) {
        for at in width..values.len() {
            if values[at] == Self::Missing {
                values[at] = values[at - width];
            }
        }
    }

    pub(crate) fn number(text: &str) -> Option<f64> {
        crate::text::number(text).ok().filter(|number| number.is_finite())
    }

    /// The name of the category `text`, which is the same for `7` and `7.0`.
    pub(crate) fn category(text: &str) -> Cow<'_, str> {
        let number = Self::number(text).filter(|number| number.abs() < 1e15);
        number.map_or(text.into(), |number| number.to_string().into())
    }

    pub(crate) fn text(self, categories: &Names) -> Option<Cow<'_, str>> {
        match self {
            Self::Missing => None,
            Self::Number(number) => Some(number.to_string().into()),
            Self::Category(number) => Some(categories.name(number).into()),
        }
    }
}
