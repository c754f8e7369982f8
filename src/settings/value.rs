//! The types that a setting can have, and how each is written.

use std::path::PathBuf;
use std::time::Duration;

use crate::shard::Shard;

/// A type that reads from, and prints as, the text of an ini value or a flag.
pub(crate) trait Value: Sized {
    /// The value, or a description of what was expected.
    fn parse(text: &str) -> Result<Self, String>;

    /// Text that `parse` reads back as the same value.
    fn show(&self) -> String;
}

impl Value for bool {
    fn parse(text: &str) -> Result<Self, String> {
        match text.to_ascii_lowercase().as_str() {
            "true" | "on" | "yes" | "enable" | "t" | "y" | "+" => Ok(true),
            "false" | "off" | "no" | "disable" | "f" | "n" | "-" => Ok(false),
            number => number.parse::<i64>().map(|n| n > 0).map_err(|_| "0 or 1".to_owned()),
        }
    }

    fn show(&self) -> String {
        u8::from(*self).to_string()
    }
}

macro_rules! numbers {
    ($($type:ty: $expected:literal, $valid:expr;)*) => {$(
        impl Value for $type {
            fn parse(text: &str) -> Result<Self, String> {
                text.parse().ok().filter($valid).ok_or_else(|| $expected.to_owned())
            }

            fn show(&self) -> String {
                self.to_string()
            }
        }
    )*};
}

numbers! {
    i32: "a whole number", |_| true;
    u64: "a whole number from 0", |_| true;
    usize: "a whole number from 0", |_| true;
    f32: "a number such as 0.5", |number: &f32| number.is_finite();
    f64: "a number such as 0.5", |number: &f64| number.is_finite();
}

impl Value for String {
    fn parse(text: &str) -> Result<Self, String> {
        Ok(text.to_owned())
    }

    fn show(&self) -> String {
        self.clone()
    }
}

impl Value for PathBuf {
    fn parse(text: &str) -> Result<Self, String> {
        Ok(text.into())
    }

    fn show(&self) -> String {
        self.display().to_string()
    }
}

impl Value for Shard {
    fn parse(text: &str) -> Result<Self, String> {
        text.parse().map_err(|_| Self::FORM.to_owned())
    }

    fn show(&self) -> String {
        self.to_string()
    }
}

/// A number and a unit, such as `90s`, `30m`, `1h` or `2d`.
impl Value for Duration {
    fn parse(text: &str) -> Result<Self, String> {
        let days = jiff::SpanRelativeTo::days_are_24_hours();
        let span =
            text.to_lowercase().parse::<jiff::Span>().and_then(|span| span.to_duration(days));
        let duration = span.ok().and_then(|it| Self::try_from(it).ok()).filter(|it| !it.is_zero());
        duration.ok_or_else(|| "a duration such as 90s, 30m, 1h or 2d".to_owned())
    }

    fn show(&self) -> String {
        format!("{}s", self.as_secs_f64())
    }
}

/// Reads a duration as settings do. The error says what one looks like.
pub fn duration(text: &str) -> Result<Duration, String> {
    Value::parse(text).map_err(|form| format!("write {form}"))
}

/// Empty text leaves the setting unset.
impl<T: Value> Value for Option<T> {
    fn parse(text: &str) -> Result<Self, String> {
        if text.is_empty() { Ok(None) } else { T::parse(text).map(Some) }
    }

    fn show(&self) -> String {
        self.as_ref().map(T::show).unwrap_or_default()
    }
}

/// Names, separated by commas.
impl Value for Vec<String> {
    fn parse(text: &str) -> Result<Self, String> {
        Ok(text.split(',').map(str::trim).filter(|n| !n.is_empty()).map(str::to_owned).collect())
    }

    fn show(&self) -> String {
        self.join(",")
    }
}

/// A bound that FlexFringe's -1 switches off.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Bound(pub Option<u32>);

impl Value for Bound {
    fn parse(text: &str) -> Result<Self, String> {
        Ok(Self(u32::try_from(i32::parse(text)?).ok()))
    }

    fn show(&self) -> String {
        self.0.map_or("-1".to_owned(), |bound| bound.to_string())
    }
}

/// Declares an enum whose variants are the words that a setting accepts.
macro_rules! choice {
    (
        $(#[$doc:meta])*
        pub enum $name:ident { $($(#[$variant_doc:meta])* $variant:ident = $word:literal,)* }
    ) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum $name { $($(#[$variant_doc])* $variant,)* }

        impl $name {
            /// Every choice.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// The word that selects this choice.
            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $word,)* }
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(self.name())
            }
        }

        impl std::str::FromStr for $name {
            type Err = String;

            fn from_str(text: &str) -> Result<Self, String> {
                $crate::settings::Value::parse(text).map_err(|choices| format!("expected {choices}"))
            }
        }

        impl $crate::settings::Value for $name {
            fn parse(text: &str) -> Result<Self, String> {
                let same = |choice: &Self| $crate::settings::same_name(choice.name(), text);
                let expected = || format!("one of {}", [$($word),*].join(", "));
                Self::ALL.iter().copied().find(same).ok_or_else(expected)
            }

            fn show(&self) -> String {
                self.name().to_owned()
            }
        }
    };
}
pub(crate) use choice;

/// Declares a group of settings: its struct, its defaults, and a [`Key`](super::Key) for each
/// field, whose doc comment is also its help text. `in` names its field in `Settings`.
macro_rules! section {
    (
        $(#[$doc:meta])*
        pub struct $name:ident in $place:ident {
            $($(#[doc = $help:literal])+ $key:literal $field:ident: $type:ty = $default:expr,)*
        }
    ) => {
        $(#[$doc])*
        #[derive(Clone, Debug, PartialEq)]
        #[non_exhaustive]
        pub struct $name {
            $($(#[doc = $help])+ #[doc = concat!("\n\nKey: `", $key, "`.")] pub $field: $type,)*
        }

        impl Default for $name {
            fn default() -> Self {
                Self { $($field: $default,)* }
            }
        }

        impl $name {
            pub(crate) const KEYS: &[$crate::settings::Key] = &[$($crate::settings::Key {
                name: $key,
                help: concat!($($help),+).trim_ascii(),
                set: |settings, text| {
                    settings.$place.$field = $crate::settings::Value::parse(text)?;
                    Ok(())
                },
                get: |settings| $crate::settings::Value::show(&settings.$place.$field),
            },)*];
        }
    };
}
pub(crate) use section;
