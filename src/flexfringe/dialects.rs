//! Reads FlexFringe's own models: those of its main branch and its releases, those of the thesis
//! fork and the branch that resembles it, and the fork's `.random.json` ensembles.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};
use serde::Deserialize;
use serde_json::value::RawValue;

use crate::automaton::{Builder, Color, StateTally};
use crate::error::quoted;
use crate::model::{Detector, Ensemble, Members, Record};
use crate::sample::Names;
use crate::settings::Strategy;
use crate::{Error, Label, Model, Result, Settings, Symbol};

/// The keys of a JSON object, each with its value as text.
pub(crate) type Keys = BTreeMap<String, Box<RawValue>>;

/// The id given to the target of a transition that is counted but not listed.
const UNLISTED: i32 = i32::MAX;

/// The dialects write numbers as numbers, strings or booleans.
#[derive(Deserialize)]
#[serde(untagged, expecting = "a whole number")]
enum Number {
    Plain(i64),
    Flag(bool),
    Text(String),
}

impl Number {
    fn get<T: TryFrom<i64>>(&self) -> Result<T> {
        let impossible = |shown| Error::Data(format!("{shown} is not a possible id or count"));
        let narrowed = |number: i64| number.try_into().map_err(|_| impossible(number.to_string()));
        match self {
            Self::Plain(number) => narrowed(*number),
            Self::Flag(flag) => narrowed(i64::from(*flag)),
            Self::Text(text) => (text.parse().ok().and_then(|number| narrowed(number).ok()))
                .ok_or_else(|| impossible(quoted(text))),
        }
    }
}

type Counts = Option<BTreeMap<String, Number>>;

#[derive(Deserialize)]
struct Node {
    id: Number,
    isred: Option<Number>,
    isblue: Option<Number>,
    issink: Option<Number>,
    data: Option<Data>,
}

#[derive(Deserialize)]
struct Data {
    final_counts: Counts,
    path_counts: Counts,
    trans_counts: Counts,
}

#[derive(Deserialize)]
struct Edge {
    source: Number,
    target: Number,
    name: Option<String>,
    label: Option<String>,
    min_guards: Option<serde_json::Value>,
    max_guards: Option<serde_json::Value>,
}

fn invalid(cause: &str) -> Error {
    Error::Data(cause.to_owned())
}

pub(crate) fn parse<'a, T: Deserialize<'a>>(text: &'a str) -> Result<T> {
    serde_json::from_str(text).map_err(|cause| {
        let hint =
            if cause.is_eof() { "; the file is cut short, so copy or learn it again" } else { "" };
        Error::Data(format!("{cause}{hint}"))
    })
}

pub(crate) fn top_level(text: &str) -> Result<Keys> {
    if !text.trim_start().starts_with('{') {
        return Err(invalid("it is not a JSON object; give the .final.json that learning wrote"));
    }
    // The fork leaves a comma after the last automaton when it found fewer than it was asked for.
    match text.trim_end().strip_suffix('}').and_then(|inner| inner.trim_end().strip_suffix(',')) {
        Some(without_comma) => parse(&format!("{without_comma}}}")),
        None => parse(text),
    }
}

pub(crate) fn read(keys: &Keys) -> Result<Model> {
    let number = |key: &str| key.strip_prefix("Automaton ")?.parse::<u64>().ok();
    let numbered: BTreeMap<u64, &RawValue> =
        keys.iter().filter_map(|(key, value)| Some((number(key)?, &**value))).collect();
    let mut reader = Reader::default();
    let (states, strategy) = if numbered.is_empty() {
        (vec![reader.automaton(keys)?], Strategy::EvidenceDriven)
    } else {
        let members = numbered.values().map(|member| reader.automaton(&parse(member.get())?));
        (members.collect::<Result<_>>()?, Strategy::Bmte)
    };
    let Reader { alphabet, labels, probabilistic } = reader;
    let automata = states.into_iter().map(|states| states.finish(alphabet.len(), labels.len()));
    let ensemble =
        Ensemble::new(Members::equal(automata.collect::<Result<_>>()?), alphabet, labels, None)?;
    let model = match probabilistic {
        true => Detector::uncalibrated(ensemble).into(),
        false => Model::voting(ensemble, Names::default())?,
    };
    Ok(model.with_record(Record::of(&Settings::for_strategy(strategy))?))
}

#[derive(Default)]
struct Reader {
    alphabet: Names,
    labels: Names,
    probabilistic: bool,
}

impl Reader {
    fn automaton(&mut self, keys: &Keys) -> Result<Builder> {
        let intern = |names: &mut Names, key| -> Result<Vec<u32>> {
            list::<String>(keys, key)?.iter().map(|name| names.intern(name)).collect()
        };
        let nodes = list::<Node>(keys, "nodes")?.into_iter().map(|node| Ok((node.id.get()?, node)));
        let mut nodes: Vec<(i32, Node)> = nodes.collect::<Result<_>>()?;
        let types = intern(&mut self.labels, "types")?;
        intern(&mut self.alphabet, "alphabet")?;
        let mut edges = self.edges(list(keys, "edges")?)?;

        let position = |root| nodes.iter().position(|&(id, _)| id == root);
        let root = position(-1).or_else(|| position(0));
        let root = root.ok_or_else(|| invalid("it has no root, a node with the id -1 or 0"))?;
        nodes[..=root].rotate_right(1);
        let mut builder = Builder::default();
        // The fork repeats a node for each edge into it.
        let mut seen = FxHashSet::default();
        for (id, node) in nodes.into_iter().filter(|(id, _)| seen.insert(*id)) {
            let is_set = |flag: &Option<Number>| {
                flag.as_ref().map(|flag| flag.get::<i64>().is_ok_and(|flag| flag != 0))
            };
            let color = match (is_set(&node.isred), is_set(&node.isblue)) {
                (Some(true) | None, _) => Color::Red,
                (_, Some(true)) => Color::Blue,
                _ => Color::White,
            };
            builder.colored_state(id, color, is_set(&node.issink) == Some(true));
            let data = node.data.ok_or_else(|| Error::Data(format!("node {id} has no data")))?;
            for tally in tallies(&data, &types)? {
                builder.tally(tally);
            }
            let mut uses = BTreeMap::new();
            for (name, count) in data.trans_counts.iter().flatten() {
                uses.insert(Symbol(self.alphabet.intern(name)?), count.get::<u64>()?);
                self.probabilistic = true;
            }
            for (symbol, target) in edges.remove(&id).unwrap_or_default() {
                builder.edge(symbol, target, uses.remove(&symbol).unwrap_or(0));
            }
            for (symbol, count) in uses.into_iter().filter(|&(_, count)| count > 0) {
                builder.edge(symbol, UNLISTED, count);
            }
        }
        if self.labels.is_empty() {
            return Err(invalid("it lists no types"));
        }
        Ok(builder)
    }

    /// The symbols and targets of the edges out of each node.
    fn edges(&mut self, edges: Vec<Edge>) -> Result<FxHashMap<i32, Vec<(Symbol, i32)>>> {
        let mut by_source: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for edge in edges {
            let has_entries = |guards: &serde_json::Value| {
                guards.as_object().is_some_and(|map| !map.is_empty())
                    || guards.as_array().is_some_and(|list| !list.is_empty())
            };
            if edge.min_guards.iter().chain(&edge.max_guards).any(has_entries) {
                return Err(invalid(
                    "its edges have guards on attributes, which mergeforest lacks",
                ));
            }
            let name = edge.name.or(edge.label).ok_or_else(|| invalid("an edge has no name"))?;
            let symbol = Symbol(self.alphabet.intern(&name)?);
            by_source.entry(edge.source.get()?).or_default().push((symbol, edge.target.get()?));
        }
        Ok(by_source)
    }
}

/// The list under `key`. The fork writes `null` for an empty one.
fn list<'a, T: Deserialize<'a>>(keys: &'a Keys, key: &str) -> Result<Vec<T>> {
    let value = keys.get(key).ok_or_else(|| Error::Data(format!("it has no \"{key}\"")))?;
    let list: Option<Vec<T>> =
        parse(value.get()).map_err(|cause| Error::Data(format!("in \"{key}\": {cause}")))?;
    Ok(list.unwrap_or_default())
}

/// The counts of a node, which are keyed by position in `types`.
fn tallies(data: &Data, types: &[u32]) -> Result<impl Iterator<Item = StateTally>> {
    let mut by_label: BTreeMap<Label, [u64; 2]> = BTreeMap::new();
    for (kind, counts) in [&data.final_counts, &data.path_counts].into_iter().enumerate() {
        for (key, count) in counts.iter().flatten() {
            let count: u64 = count.get()?;
            if count == 0 {
                continue;
            }
            let Some(&label) = key.parse().ok().and_then(|at: usize| types.get(at)) else {
                let cause = format!("a node counts type {}, which is not listed", quoted(key));
                return Err(Error::Data(cause));
            };
            by_label.entry(Label(label)).or_default()[kind] = count;
        }
    }
    Ok(by_label.into_iter().map(|(label, [ends, passes])| StateTally { label, ends, passes }))
}
