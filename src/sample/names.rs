//! Strings numbered by first appearance.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use unicode_normalization::UnicodeNormalization;

use crate::{Error, Result, limits};

/// The names of a sample's symbols, or of its labels.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Names(Arc<Index>);

/// Copies share it until one changes, since a feed copies a model's alphabet for every trace.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
struct Index {
    names: Vec<Box<str>>,
    numbers: FxHashMap<Box<str>, u32>,
    /// Most symbols are a few characters, which are quicker to find as a number.
    short: FxHashMap<u64, u32>,
}

/// The bytes of `name` behind a 1, if they fit in a number.
#[inline]
fn packed(name: &str) -> Option<u64> {
    (name.len() < 8).then(|| name.bytes().fold(1, |packed, byte| packed << 8 | u64::from(byte)))
}

/// The whole number that `name` writes with a decimal point, as programs do once a column has a gap.
#[inline]
pub(crate) fn whole_number(name: &str) -> Option<&str> {
    let digits = |whole: &&str| {
        whole.strip_prefix('-').unwrap_or(whole).bytes().all(|byte| byte.is_ascii_digit())
    };
    name.strip_suffix(".0").filter(|whole| !whole.is_empty()).filter(digits)
}

impl Names {
    /// The number of `name`, which is added if it is new.
    #[inline(always)]
    pub fn intern(&mut self, name: &str) -> Result<u32> {
        if let Some(number) = self.exact(name) { Ok(number) } else { self.add(name) }
    }

    /// As [`intern`](Self::intern), where the names that [`number`](Self::number) takes for one are one.
    #[inline]
    pub(crate) fn intern_cell(&mut self, name: &str) -> Result<u32> {
        self.number(name).map_or_else(|| self.add(name), Ok)
    }

    fn add(&mut self, name: &str) -> Result<u32> {
        if self.len() >= limits::NAMES {
            return Err(Error::Data(format!(
                "more than the limit of {} distinct symbols or labels; leave times, counters and \
                 ids out of them",
                limits::NAMES
            )));
        }
        let (number, index) = (self.len() as u32, Arc::make_mut(&mut self.0));
        index.names.push(name.into());
        match packed(name) {
            Some(packed) => index.short.insert(packed, number),
            None => index.numbers.insert(name.into(), number),
        };
        Ok(number)
    }

    /// Forgets all but the first `count` names.
    pub(super) fn truncate(&mut self, count: usize) {
        let index = Arc::make_mut(&mut self.0);
        index.names.truncate(count);
        index.numbers.retain(|_, number| (*number as usize) < count);
        index.short.retain(|_, number| (*number as usize) < count);
    }

    /// The number of `name`, if it has one. Failing that, it is the number of the same name written
    /// otherwise: `200` as `200.0`, or an accented letter in its other Unicode form.
    #[inline]
    pub fn number(&self, name: &str) -> Option<u32> {
        self.exact(name).or_else(|| match whole_number(name) {
            None if !name.is_ascii() => {
                [String::from_iter(name.nfc()), String::from_iter(name.nfd())]
                    .iter()
                    .find_map(|form| self.exact(form))
            }
            Some(whole) => self.exact(whole),
            None => Some(format!("{name}.0"))
                .filter(|it| whole_number(it).is_some())
                .and_then(|it| self.exact(&it)),
        })
    }

    #[inline(always)]
    fn exact(&self, name: &str) -> Option<u32> {
        match packed(name) {
            Some(packed) => self.0.short.get(&packed).copied(),
            None => self.0.numbers.get(name).copied(),
        }
    }

    /// The name that has `number`, or `?` if none has.
    pub fn name(&self, number: u32) -> &str {
        self.0.names.get(number as usize).map_or("?", |name| name)
    }

    /// The names, by number.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &str> + Clone {
        self.0.names.iter().map(|name| &**name)
    }

    /// How many names there are.
    pub fn len(&self) -> usize {
        self.0.names.len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.0.names.is_empty()
    }

    /// Numbers `names` in order, refusing a repeat.
    pub fn distinct<'a>(names: impl IntoIterator<Item = &'a str>) -> Result<Self> {
        let mut all = Self::default();
        for (position, name) in names.into_iter().enumerate() {
            if all.intern(name)? as usize != position {
                return Err(Error::Data(format!("{} is listed twice", crate::error::quoted(name))));
            }
        }
        Ok(all)
    }
}
