//! Groups the messages of a log into templates, by the Drain method (He et al., 2017).
//!
//! A word with a digit is *masked* first, which leaves few different messages. Those with the same length
//! and first word are then clustered by the share of their words that agree. A template has
//! [`ANY`] wherever its messages differ.
//!
//! Drain alone would join `session opened` and `session closed`, and an automaton needs just that
//! difference. So a cluster is split again at any position that has only a few different words.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

/// What stands for a variable part.
const ANY: &str = "<*>";

const ESCAPE: u8 = 0x1b;

/// A message joins a cluster if at least this share of their words agree. It is Drain's own default.
const SIMILARITY: f64 = 0.4;

/// A position is variable if it has `FEW_WORDS` different words, in a template with `CONTEXT` fixed ones.
/// With fewer fixed words, as in `job <*> failed`, it takes `MANY_WORDS`.
const FEW_WORDS: usize = 3;
const CONTEXT: usize = 3;
const MANY_WORDS: usize = 8;

/// The most clusters with one length and first word, which bounds the work for each message.
const MOST_CLUSTERS: usize = 200;

/// The words after this many are left out. They seldom tell kinds of message apart.
const MOST_WORDS: usize = 40;

/// Adds the first line of `message` to `masked`. Of a word with a digit, only a key such as `port=` is kept.
pub(super) fn mask(message: &str, masked: &mut String) {
    // The last is a byte of the no-break space.
    if memchr::memchr3(b'\n', ESCAPE, 0xA0, message.as_bytes()).is_some() {
        let line = message.lines().next().unwrap_or_default().replace('\u{a0}', " ");
        return mask_line(&without_colours(&line).unwrap_or(line), masked);
    }
    mask_line(message, masked);
}

/// `line` without the codes that colour it in a terminal, such as `ESC[1;31m`, if it has any.
pub(super) fn without_colours(line: &str) -> Option<String> {
    memchr::memchr(ESCAPE, line.as_bytes())?;
    let mut parts = line.split("\x1b[");
    let first = parts.next();
    let texts = parts.map(|part| {
        let code = part.trim_start_matches(|it: char| it.is_ascii_digit() || ";:?".contains(it));
        code.strip_prefix(|it: char| it.is_ascii_alphabetic()).unwrap_or(part)
    });
    Some(first.into_iter().chain(texts).collect())
}

#[inline]
fn mask_line(mut rest: &str, masked: &mut String) {
    while let Some(digit) = first_digit(rest.as_bytes()) {
        let (before, after) = rest.as_bytes().split_at(digit);
        let start = before.iter().rposition(|byte| matches!(byte, b' ' | b'\t' | b'=' | b':'));
        masked.push_str(&rest[..start.map_or(0, |last| last + 1)]);
        masked.push_str(ANY);
        rest = &rest[digit
            + after.iter().position(|byte| matches!(byte, b' ' | b'\t')).unwrap_or(after.len())..];
    }
    masked.push_str(rest);
}

/// The position of the first digit in `text`. Whole blocks are tested at once, which vectorises.
#[inline]
fn first_digit(text: &[u8]) -> Option<usize> {
    const BLOCK: usize = 16;
    let has_none = |block: &&[u8; BLOCK]| {
        !block.iter().fold(false, |found, byte| found | byte.is_ascii_digit())
    };
    let skipped = BLOCK * text.as_chunks().0.iter().take_while(has_none).count();
    text[skipped..].iter().position(u8::is_ascii_digit).map(|at| skipped + at)
}

/// The first [`MOST_WORDS`] words of a `masked` message, with one blank between them.
fn plain(masked: &str) -> String {
    let text = Vec::from_iter(masked.split_ascii_whitespace().take(MOST_WORDS)).join(" ");
    if text.is_empty() { "(no message)".to_owned() } else { text }
}

/// The different masked messages of a log, numbered as they came.
#[derive(Default)]
pub(super) struct Messages {
    numbers: FxHashMap<Box<str>, u32>,
    /// Each made [`plain`].
    texts: Vec<String>,
}

impl Messages {
    pub(super) fn number(&mut self, masked: &str) -> u32 {
        if let Some(&number) = self.numbers.get(masked) {
            return number;
        }
        self.texts.push(plain(masked));
        *self.numbers.entry(masked.into()).or_insert(self.texts.len() as u32 - 1)
    }

    /// The templates of these messages. They do not depend on their order.
    pub(super) fn templates(&self) -> Vec<String> {
        let mut leaves = BTreeMap::<_, Vec<Words<'_>>>::new();
        for words in self.texts.iter().map(|message| words(message)) {
            leaves.entry(leaf(&words)).or_default().push(words);
        }
        let mut templates = Vec::new();
        for mut messages in leaves.into_values() {
            messages.sort_unstable();
            messages.dedup();
            let mut open = clusters(&messages);
            while let Some(cluster) = open.pop() {
                match split(&cluster) {
                    Ok(template) => templates.push(template),
                    Err(parts) => open.extend(parts),
                }
            }
        }
        templates
    }

    /// The template of each message.
    pub(super) fn matches<'a>(&'a self, templates: &'a Templates) -> impl Iterator<Item = &'a str> {
        self.texts.iter().map(|text| templates.find(text))
    }
}

/// Templates, ready to be matched with messages.
#[derive(Debug, Default)]
pub(crate) struct Templates {
    all: FxHashSet<String>,
    /// Those with a variable part by their [`leaf`], the most specific first.
    leaves: FxHashMap<(usize, String), Vec<String>>,
}

impl Templates {
    pub(crate) fn new(templates: &[String]) -> Self {
        let mut variable = Vec::from_iter(templates.iter().filter(|it| it.contains(ANY)));
        variable.sort_by_cached_key(|&text| {
            let variables = text.split(' ').filter(|it| it.ends_with(ANY)).count();
            (variables, std::cmp::Reverse(text.len()), text)
        });
        let mut leaves = FxHashMap::<_, Vec<_>>::default();
        for template in variable {
            let (length, first) = leaf(&words(template));
            leaves.entry((length, first.to_owned())).or_default().push(template.clone());
        }
        Self { all: templates.iter().cloned().collect(), leaves }
    }

    /// The template of a `message` as it was logged.
    pub(crate) fn of_message(&self, message: &str) -> String {
        let mut masked = String::new();
        mask(message, &mut masked);
        self.of_masked(&masked)
    }

    pub(super) fn of_masked(&self, masked: &str) -> String {
        self.find(&plain(masked)).to_owned()
    }

    /// The most specific template that a [`plain`] message fits. One that fits none is its own.
    fn find<'a>(&'a self, message: &'a str) -> &'a str {
        if self.all.contains(message) {
            return message;
        }
        let own = words(message);
        let agree = |(wanted, word): (&str, &&str)| {
            wanted == *word || wanted.strip_suffix(ANY).is_some_and(|key| word.starts_with(key))
        };
        let (length, first) = leaf(&own);
        let mut kin = self.leaves.get(&(length, first.to_owned())).into_iter().flatten();
        kin.find(|template| template.split(' ').zip(&own).all(agree)).map_or(message, |it| it)
    }
}

type Words<'a> = Vec<&'a str>;

fn words(message: &str) -> Words<'_> {
    message.split(' ').collect()
}

/// The leaf of Drain's tree.
fn leaf<'a>(words: &[&'a str]) -> (usize, &'a str) {
    (words.len(), words[0])
}

/// Drain's clusters of the `messages` of one leaf.
fn clusters<'m, 'a>(messages: &'m [Words<'a>]) -> Vec<Vec<&'m Words<'a>>> {
    let mut clusters: Vec<(Vec<Option<&str>>, Vec<&Words<'_>>)> = Vec::new();
    for message in messages {
        let agreeing = |shared: &[Option<&str>]| {
            shared.iter().zip(message).filter(|(a, b)| **a == Some(**b)).count()
        };
        let best = clusters.iter().map(|cluster| agreeing(&cluster.0)).zip(0..).max();
        let is_full = clusters.len() >= MOST_CLUSTERS;
        match best
            .filter(|&(words, _)| is_full || words as f64 >= SIMILARITY * message.len() as f64)
        {
            Some((_, place)) => {
                let (shared, members) = &mut clusters[place];
                shared
                    .iter_mut()
                    .zip(message)
                    .for_each(|(shared, word)| _ = shared.take_if(|it| it != word));
                members.push(message);
            }
            None => clusters.push((message.iter().copied().map(Some).collect(), vec![message])),
        }
    }
    clusters.into_iter().map(|cluster| cluster.1).collect()
}

/// The template of `cluster`, or else its parts by the position that has the fewest different words.
fn split<'m, 'a>(cluster: &[&'m Words<'a>]) -> Result<String, Vec<Vec<&'m Words<'a>>>> {
    let at = |position: usize| FxHashSet::from_iter(cluster.iter().map(|words| words[position]));
    let positions = Vec::from_iter((0..cluster[0].len()).map(at));
    let are_words = |words: &FxHashSet<&str>| words.iter().all(|word| !word.ends_with(ANY));
    let fixed = positions.iter().filter(|words| words.len() == 1 && are_words(words)).count();
    let few = 2..if fixed >= CONTEXT { FEW_WORDS } else { MANY_WORDS };
    let telling = positions
        .iter()
        .enumerate()
        .filter(|(_, words)| few.contains(&words.len()) && are_words(words));
    if let Some((position, _)) = telling.min_by_key(|(_, words)| words.len()) {
        let mut parts = BTreeMap::<_, Vec<_>>::new();
        cluster.iter().for_each(|&words| parts.entry(words[position]).or_default().push(words));
        return Err(parts.into_values().collect());
    }
    let shown = |(words, first): (&FxHashSet<&str>, &&str)| {
        let key = first
            .split_inclusive('=')
            .next()
            .filter(|key| key.ends_with('=') && words.iter().all(|it| it.starts_with(key)));
        if words.len() == 1 { (*first).to_owned() } else { [key.unwrap_or_default(), ANY].concat() }
    };
    Ok(Vec::from_iter(positions.iter().zip(cluster[0]).map(shown)).join(" "))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn messages(lines: &[&str]) -> Messages {
        let mut messages = Messages::default();
        for line in lines {
            let mut masked = String::new();
            mask(line, &mut masked);
            messages.number(&masked);
        }
        messages
    }

    #[test]
    fn values_are_masked_and_words_that_tell_events_apart_are_kept() {
        let mut templates = messages(&[
            "session opened on  port=22\n  at a stack trace",
            "session closed on port=8080",
            "login of ann from 10.0.0.1 as user=ann",
            "login of bob from 10.0.0.2 as user=bob",
            "login of eve from ::1 as user=eve",
            "job 7 started",
            "job 7 failed",
            "job 9 finished",
        ])
        .templates();
        templates.sort();
        let expected = [
            "job <*> failed",
            "job <*> finished",
            "job <*> started",
            "login of <*> from <*> as user=<*>",
            "session closed on port=<*>",
            "session opened on port=<*>",
        ];
        assert_eq!(templates, expected);
        let later = messages(&["login of zed from here as user=zed", "session hijacked on port=1"]);
        let templates = Templates::new(&templates);
        assert_eq!(
            Vec::from_iter(later.matches(&templates)),
            [expected[3], "session hijacked on port=<*>"]
        );
    }
}
