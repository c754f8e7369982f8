//! The model file: a FlexFringe model of the representative, with the whole ensemble under the key
//! `mergeforest`. `docs/model-file.md` describes it.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::attributes::AttributesFile;
use super::classifier::{AppealFile, BlendFile};
use super::detector::DetectorFile;
use super::envelope::{self, Contents, Envelope, FORMAT_VERSION};
use super::member::MemberFile;
use super::part::PartFile;
use super::testing::TestingFile;
use crate::files::{Outputs, Text};
use crate::flexfringe::{dialects, json};
use crate::model::classifier::Vote;
use crate::model::{Classifier, Ensemble, Fingerprint, Members, Record};
use crate::sample::Names;
use crate::settings::Strategy;
use crate::{Error, Model, Result, Settings, Source, mealy_dot};

#[derive(Serialize, Deserialize)]
struct ModelFile<'a> {
    version: u32,
    settings: Cow<'a, BTreeMap<String, String>>,
    labels: Vec<Cow<'a, str>>,
    alphabet: Vec<Cow<'a, str>>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    outputs: Vec<Cow<'a, str>>,
    rejecting: usize,
    representative: usize,
    doubt: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    density: Option<DetectorFile>,
    #[serde(skip_serializing_if = "Option::is_none")]
    appeal: Option<AppealFile>,
    #[serde(skip_serializing_if = "Option::is_none")]
    part: Option<PartFile>,
    members: Vec<MemberFile>,
    #[serde(default)]
    soft: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    blend: Option<BlendFile>,
    #[serde(skip_serializing_if = "Option::is_none")]
    training: Option<TrainingFile>,
    #[serde(skip_serializing_if = "Option::is_none")]
    attributes: Option<AttributesFile<'a>>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    unfinished: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    testing: Option<TestingFile>,
}

/// A [`Fingerprint`].
#[derive(Serialize, Deserialize)]
struct TrainingFile {
    traces: u64,
    sums: [u64; 2],
    singles: Vec<u64>,
    doubles: u64,
}

/// The `mergeforest` key as it is written.
#[derive(Serialize)]
struct Key<'a, S> {
    #[serde(flatten)]
    model: ModelFile<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    stream: Option<S>,
}

impl<'a> ModelFile<'a> {
    fn of(model: &'a Model) -> Self {
        let (Classifier { vote, blend, attributes, .. }, record) = (&model.voters, model.record());
        let members = model.members().iter().zip(model.weights());
        Self {
            version: FORMAT_VERSION,
            settings: Cow::Borrowed(&record.text),
            labels: model.labels().iter().map(Cow::from).collect(),
            alphabet: model.alphabet().iter().map(Cow::from).collect(),
            outputs: model.outputs().iter().map(Cow::from).collect(),
            rejecting: model.rejecting_label().index(),
            representative: model.representative_index(),
            doubt: vote.uniform_share,
            density: model.detector().ok().map(DetectorFile::of),
            appeal: vote.unseen_step.as_deref().map(AppealFile::of),
            part: record.part.as_ref().map(PartFile::of),
            members: members.map(|(member, &weight)| MemberFile::of(member, weight)).collect(),
            soft: vote.soft,
            blend: blend.as_deref().map(BlendFile::of),
            training: record.fingerprint.as_deref().cloned().map(
                |Fingerprint { traces, sums, singles, doubles }| TrainingFile {
                    traces,
                    sums,
                    singles,
                    doubles,
                },
            ),
            attributes: attributes.as_deref().map(AttributesFile::of),
            unfinished: record.unfinished,
            testing: model.transducer().ok().and_then(TestingFile::of),
        }
    }

    /// This is where the kind of a stored model is decided.
    fn load(self) -> Result<Model> {
        let (ensemble, record) = (self.ensemble()?, self.record()?);
        let has_p_values = self.density.as_ref().is_some_and(DetectorFile::has_p_values);
        let part = self.part.map(|part| part.load(has_p_values));
        let out_of_range = |key: &str| Error::Data(format!("its {key} is out of range"));
        let mut model = match self.density {
            Some(file) => file.load(ensemble).ok_or_else(|| out_of_range("density"))?.into(),
            None => Model::voting(ensemble, names(&self.outputs)?)?,
        };

        if let Some(file) = self.testing {
            let testing =
                file.load(model.alphabet().len()).ok_or_else(|| out_of_range("key testing"))?;
            model = model.transducer()?.clone().with_testing(Some(testing.into())).into();
        }
        if !(0.0..=1.0).contains(&self.doubt) {
            return Err(out_of_range("doubt"));
        }
        let test =
            |file: AppealFile| file.load(model.ensemble()).ok_or_else(|| out_of_range("appeal"));
        let unseen_step = self.appeal.map(test).transpose()?.map(From::from);
        let blend =
            |file: BlendFile| file.load(model.labels().len()).ok_or_else(|| out_of_range("blend"));
        model.voters.blend = self.blend.map(blend).transpose()?.map(From::from);
        model.voters.vote = Vote { uniform_share: self.doubt, unseen_step, soft: self.soft };
        let attributes = |file: AttributesFile<'_>| {
            file.load(&model).ok_or_else(|| out_of_range("key attributes"))
        };
        let attributes = self.attributes.map(attributes).transpose()?;
        let model = model.with_attributes(attributes.map(From::from));
        let fingerprint = self.training.map(|TrainingFile { traces, sums, singles, doubles }| {
            Fingerprint { traces, sums, singles, doubles }.into()
        });
        Ok(model.with_record(Record { part, fingerprint, unfinished: self.unfinished, ..record }))
    }

    fn ensemble(&self) -> Result<Ensemble> {
        let (alphabet, labels) = (names(&self.alphabet)?, names(&self.labels)?);
        let automaton = |(number, member): (usize, &MemberFile)| {
            let automaton = member.load(alphabet.len(), labels.len());
            automaton.map_err(|cause| Error::Data(format!("member {number}: {cause}")))
        };
        let members = Members {
            automata: (1..).zip(&self.members).map(automaton).collect::<Result<_>>()?,
            weights: self.members.iter().map(|member| member.weight).collect(),
            representative: self.representative,
        };
        let Some(rejecting) = self.labels.get(self.rejecting) else {
            return Err(Error::Data("the rejecting label is not listed".to_owned()));
        };
        Ensemble::new(members, alphabet, labels, Some(rejecting))
    }

    fn record(&self) -> Result<Record> {
        let mut record = Record::new(self.settings.clone().into_owned())?;
        // Version 1, which had no `trace-column`, took the roles of other columns from the header
        // even where `symbol-column` was set.
        record.settings.learned.header_roles = !self.settings.contains_key("trace-column")
            && !record.settings.reading.symbol_columns.is_empty();
        Ok(record)
    }
}

fn names(list: &[Cow<'_, str>]) -> Result<Names> {
    Names::distinct(list.iter().map(|name| &**name))
}

/// Whether the decoded `source` is a model file or a dot file, and not a file of traces.
pub(crate) fn holds_model(source: &mut Source<'_>) -> bool {
    let start = String::from_utf8_lossy(source.peek_start().unwrap_or_default()).into_owned();
    // A line of JSON Lines is a whole object, and has none of these keys.
    let keys = ["\"nodes\"", "\"mergeforest\"", "\"alphabet\""];
    if let Some(rest) = start.strip_prefix('{') {
        return rest.trim().is_empty() || keys.iter().any(|key| rest.contains(&format!("{key}:")));
    }
    let lines = source.peek(mealy_dot::OPENING_LINES).unwrap_or_default();
    mealy_dot::is_dot(lines.iter().map(|(_, line)| line.as_str()))
}

impl Model {
    /// The machine in `text` if that is a dot file. Like any model of the strategy `mealy`, it takes
    /// what follows the slash in a word of a trace for the output.
    pub(super) fn from_dot(text: &Text) -> Result<Option<Self>> {
        if !mealy_dot::is_dot(text.content.lines()) {
            return Ok(None);
        }
        let record = Record::of(&Settings::for_strategy(Strategy::Mealy))?;
        Ok(Some(mealy_dot::parse(text)?.with_record(record)))
    }

    /// Loads a model of ours, one of FlexFringe's in any of its dialects, or a [Mealy dot file](mealy_dot).
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        Self::parse(&Text::open(path.as_ref())?)
    }

    /// As [`load`](Self::load), from text.
    pub fn parse(text: &Text) -> Result<Self> {
        const MIXTURE: &str = "it is a mixture over records, which has no automata; use \
            `mergeforest predict` or `evaluate` on it, or learn from traces with particle";
        if let Some(machine) = Self::from_dot(text)? {
            return Ok(machine);
        }
        envelope::open(text, |file| match file.contents {
            Contents::Mixture(_) => Err(Error::Data(MIXTURE.to_owned())),
            Contents::Model | Contents::Stream(_) => Self::from_file(file),
        })
    }

    pub(super) fn from_file(file: Envelope<'_>) -> Result<Self> {
        match file.ours {
            Some(text) => dialects::parse::<ModelFile<'_>>(text)?.load(),
            None => dialects::read(file.keys),
        }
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
        let key = Key { model: ModelFile::of(self), stream };
        json::write_with(out, self.view(self.representative()), Some(&key))
    }

    /// The text that [`save`](Self::save) would write.
    pub fn to_json(&self) -> String {
        let mut bytes = Vec::new();
        // Writing to memory cannot fail.
        let _ = self.write_json(&mut bytes);
        String::from_utf8_lossy(&bytes).into_owned()
    }
}
