//! The model file: a FlexFringe model of the representative, with the whole ensemble under one
//! more key. `docs/model-file.md` describes it. Files of every released version must stay readable.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::FORMAT_VERSION;
use crate::automaton::{Automaton, Builder, Color, Tally};
use crate::files::{Outputs, Text};
use crate::flexfringe::{dialects, json};
use crate::model::blend::Blend;
use crate::model::{Density, DensityParameters, Members, Part, Record, UnseenStepTest, Vote};
use crate::sample::Names;
use crate::{Error, Label, Model, Output, Result, Symbol};

#[derive(Serialize, Deserialize)]
struct Ensemble<'a> {
    version: u32,
    settings: BTreeMap<String, String>,
    labels: Vec<Cow<'a, str>>,
    alphabet: Vec<Cow<'a, str>>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    outputs: Vec<Cow<'a, str>>,
    rejecting: u32,
    representative: usize,
    doubt: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    density: Option<DensityParameters>,
    #[serde(skip_serializing_if = "Option::is_none")]
    appeal: Option<UnseenStepTest>,
    #[serde(skip_serializing_if = "Option::is_none")]
    part: Option<Part>,
    members: Vec<Member>,
    #[serde(default)]
    soft: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    blend: Option<Cow<'a, Blend>>,
}

/// The `mergeforest` key as it is written.
#[derive(Serialize)]
struct Key<'a, S> {
    #[serde(flatten)]
    ensemble: Ensemble<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    stream: Option<S>,
}

/// An automaton as flat lists, which are far smaller and quicker than objects.
#[derive(Serialize, Deserialize)]
struct Member {
    weight: f64,
    /// For each state: its id, its kind, and its numbers of edges and of tallies.
    states: Vec<i64>,
    /// For each edge: its symbol, the id of its target, and its count.
    edges: Vec<i64>,
    /// For each tally: its label, its ends and its passes.
    tallies: Vec<i64>,
    /// In a Mealy machine, for each edge: its output, and the steps that had another.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    outputs: Vec<u32>,
}

const COLORS: [Color; 3] = [Color::Red, Color::Blue, Color::White];

/// Added to the position of a state's color to make its kind.
const SINK: i64 = 3;

impl Member {
    fn pack(automaton: &Automaton, weight: f64) -> Self {
        let outputs = automaton.all_edges().iter().filter_map(|e| Some([e.output?.0, e.misses]));
        let (states, edges, tallies) = Default::default();
        let mut member =
            Self { weight, states, edges, tallies, outputs: outputs.flatten().collect() };
        for (id, state) in automaton.state_ids().zip(automaton.states()) {
            let (edges, tallies) = (automaton.edges(id), automaton.tallies(id));
            let kind = state.color as i64 + SINK * i64::from(state.sink);
            member.states.extend([state.id.into(), kind, edges.len() as i64, tallies.len() as i64]);
            for edge in edges {
                member.edges.extend([
                    edge.symbol.0.into(),
                    automaton.id_of(edge.target).into(),
                    edge.count as i64,
                ]);
            }
            for tally in tallies {
                member.tallies.extend([
                    tally.label.0.into(),
                    tally.ends as i64,
                    tally.passes as i64,
                ]);
            }
        }
        member
    }

    /// The states, unless the lists do not fit each other or hold numbers out of range.
    fn unpack(&self) -> Option<Builder> {
        let ((states, []), (mut edges, []), (mut tallies, [])) =
            (self.states.as_chunks(), self.edges.as_chunks(), self.tallies.as_chunks())
        else {
            return None;
        };
        fn fit<T: TryFrom<i64>>(number: i64) -> Option<T> {
            number.try_into().ok()
        }
        let (mut builder, mut outputs) = (Builder::default(), self.outputs.chunks(2));
        for &[id, kind, edge_count, tally_count] in states {
            let color = COLORS[fit::<usize>(kind).filter(|_| kind < 2 * SINK)? % COLORS.len()];
            builder.colored_state(fit(id)?, color, kind >= SINK);
            for &[symbol, target, count] in edges.split_off(..fit(edge_count)?)? {
                builder.edge(Symbol(fit(symbol)?), fit(target)?, fit(count)?);
                if let Some(&[output, misses]) = outputs.next() {
                    builder.output(Output(output), misses);
                }
            }
            for &[label, ends, passes] in tallies.split_off(..fit(tally_count)?)? {
                builder.tally(Tally {
                    label: Label(fit(label)?),
                    ends: fit(ends)?,
                    passes: fit(passes)?,
                });
            }
        }
        (edges.is_empty() && tallies.is_empty() && outputs.len() == 0).then_some(builder)
    }
}

impl Model {
    /// Loads a model of ours, or one of FlexFringe's in any of its dialects.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        Self::parse(&Text::open(path.as_ref())?)
    }

    /// As [`load`](Self::load), from text.
    pub fn parse(text: &Text) -> Result<Self> {
        super::parse(text, |file| match file.learner {
            Some(super::Learner::Mixture(_)) => {
                Err(Error::Data("it is a mixture over records, which has no automata".to_owned()))
            }
            _ => Self::from_file(file),
        })
    }

    pub(super) fn from_file(file: super::File<'_>) -> Result<Self> {
        let Some(text) = file.ours else { return dialects::read(file.keys) };
        let stored: Ensemble<'_> = dialects::parse(text)?;
        let alphabet = Names::distinct(stored.alphabet.iter().map(|name| &**name))?;
        let labels = Names::distinct(stored.labels.iter().map(|name| &**name))?;
        let unpack = |(number, member): (usize, &Member)| {
            let damaged = |cause| Error::Data(format!("member {number}: {cause}"));
            let states =
                member.unpack().ok_or_else(|| damaged("its lists are damaged".to_owned()))?;
            states.finish(alphabet.len(), labels.len()).map_err(|cause| damaged(cause.to_string()))
        };
        let members = Members {
            automata: (1..).zip(&stored.members).map(unpack).collect::<Result<_>>()?,
            weights: stored.members.iter().map(|member| member.weight).collect(),
            representative: stored.representative,
        };
        if stored.rejecting as usize >= labels.len() {
            return Err(Error::Data("the rejecting label is not listed".to_owned()));
        }
        let rejecting = Some(&*stored.labels[stored.rejecting as usize]);
        let outputs = Names::distinct(stored.outputs.iter().map(|name| &**name))?;
        let mut model = Self::new(members, alphabet, labels, rejecting)?.with_outputs(outputs)?;
        let misfits =
            |test: &UnseenStepTest| !test.suits(model.representative(), model.labels().len());
        if !(0.0..=1.0).contains(&stored.doubt) || stored.appeal.as_ref().is_some_and(misfits) {
            return Err(Error::Data("its \"doubt\" or its \"appeal\" is out of range".to_owned()));
        }
        if stored.density.as_ref().is_some_and(|density| !density.suits(model.alphabet().len())) {
            return Err(Error::Data("its density is out of range".to_owned()));
        }
        if stored.blend.as_ref().is_some_and(|blend| !blend.suits(model.labels().len())) {
            return Err(Error::Data("its blend is out of range".to_owned()));
        }
        model.vote =
            Vote { uniform_share: stored.doubt, unseen_step: stored.appeal, soft: stored.soft };
        model.blend = stored.blend.map(Cow::into_owned);
        model.density = stored.density.map(|density| Density::new(&model, density));
        model.record = Record::new(stored.settings, stored.part)?;
        Ok(model)
    }

    /// Saves the model, replacing `path` only once the new file is complete.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        Outputs::replace(path.as_ref(), |out| self.write_json(out))
    }

    /// Writes what [`save`](Self::save) would.
    pub fn write_json(&self, out: &mut impl Write) -> io::Result<()> {
        self.write_json_with(out, None::<()>)
    }

    /// Writes the model, and beside its members the `stream` that is still learning it.
    pub(super) fn write_json_with(
        &self,
        out: &mut impl Write,
        stream: Option<impl Serialize>,
    ) -> io::Result<()> {
        let members = self.members().iter().zip(self.weights());
        let ensemble = Ensemble {
            version: FORMAT_VERSION,
            settings: self.record.text.clone(),
            labels: self.labels().iter().map(Cow::from).collect(),
            alphabet: self.alphabet().iter().map(Cow::from).collect(),
            outputs: self.outputs().iter().map(Cow::from).collect(),
            rejecting: self.rejecting_label().0,
            representative: self.representative_index(),
            soft: self.vote.soft,
            blend: self.blend.as_ref().map(Cow::Borrowed),
            doubt: self.vote.uniform_share,
            appeal: self.vote.unseen_step.clone(),
            part: self.record.part.clone(),
            density: self.density.as_ref().map(|density| density.parameters.clone()),
            members: members.map(|(member, &weight)| Member::pack(member, weight)).collect(),
        };
        json::write_with(out, self.view(self.representative()), Some(&Key { ensemble, stream }))
    }

    /// The text that [`save`](Self::save) would write.
    pub fn to_json(&self) -> String {
        let mut bytes = Vec::new();
        // Writing to memory cannot fail.
        let _ = self.write_json(&mut bytes);
        String::from_utf8_lossy(&bytes).into_owned()
    }
}
