//! The two things that are compared, and how files become them.

use crate::files::Text;
use crate::model::Task;
use crate::sample::Names;
use crate::traces::{self, Purpose};
use crate::{Model, Result, Sample, Settings, Source, store};

/// One of the two things that are compared.
#[derive(Clone, Debug)]
pub enum Side {
    /// A log, labelled traces, or tests with their outputs.
    Traces(Sample),
    /// A model or a specification.
    Model {
        /// What messages call it.
        name: String,
        /// The model.
        model: Model,
    },
}

/// A side that may have to be read first.
pub enum Operand<'a> {
    /// A file of traces, a model file or a Mealy dot file. Its content tells which.
    File(Source<'a>),
    /// A side that is in memory.
    Ready(Side),
}

impl Side {
    /// What messages call it.
    pub fn name(&self) -> &str {
        match self {
            Self::Traces(sample) => sample.name(),
            Self::Model { name, .. } => name,
        }
    }

    /// Its traces, unless it is a model.
    pub fn sample(&self) -> Option<&Sample> {
        if let Self::Traces(sample) = self { Some(sample) } else { None }
    }

    pub(super) fn task(&self) -> Task {
        match self {
            Self::Traces(sample) => Task::of(sample),
            Self::Model { model, .. } => model.task(),
        }
    }

    pub(super) fn alphabet(&self) -> &Names {
        match self {
            Self::Traces(sample) => sample.alphabet(),
            Self::Model { model, .. } => model.alphabet(),
        }
    }
}

/// Reads two sides so that their symbols mean the same. Traces that are compared with a model are
/// read as its training traces were, except for what `settings` change. Two raw logs share their
/// templates.
pub fn read(operands: [Operand<'_>; 2], settings: &Settings) -> Result<[Side; 2]> {
    let [a, b] = operands.map(|operand| with_model_loaded(operand, settings));
    let operands = [a?, b?];
    let mut settings = settings.clone();
    match &operands {
        [Operand::Ready(Side::Model { model, .. }), _]
        | [_, Operand::Ready(Side::Model { model, .. })] => {
            settings = model.settings().with_reading_of(&settings)?;
        }
        [Operand::File(a), Operand::File(b)] if settings.reading.template_column.is_some() => {
            let both = a.again().zip(b.again()).map(|(a, b)| a.followed_by([b]));
            if let Some(both) = both {
                let both = traces::parse(both, &settings, Purpose::Learn)?;
                settings.know_templates(both.alphabet().iter());
            }
        }
        _ => {}
    }
    let has_model = operands.iter().any(|it| matches!(it, Operand::Ready(Side::Model { .. })));
    let purpose = if has_model { Purpose::Predict } else { Purpose::Learn };
    let [a, b] = operands.map(|operand| match operand {
        Operand::File(source) => traces::parse(source, &settings, purpose).map(Side::Traces),
        Operand::Ready(side) => Ok(side),
    });
    Ok([a?, b?])
}

fn with_model_loaded<'a>(operand: Operand<'a>, settings: &Settings) -> Result<Operand<'a>> {
    let Operand::File(mut source) = operand else { return Ok(operand) };
    source.decode(settings.reading.encoding.as_deref(), settings.reading.sheet.as_deref())?;
    if !store::holds_model(&mut source) {
        return Ok(Operand::File(source));
    }
    let text = Text::try_from(source)?;
    Ok(Operand::Ready(Side::Model { model: Model::parse(&text)?, name: text.name }))
}

/// The names of both sides' symbols. They are sorted, so their numbers do not depend on the side.
pub(super) fn joint_alphabet(alphabets: [&Names; 2]) -> Result<Names> {
    let (mut names, mut joint) =
        (Vec::from_iter(alphabets.into_iter().flat_map(Names::iter)), Names::default());
    names.sort_unstable();
    names.into_iter().try_for_each(|name| joint.intern_cell(name).map(drop))?;
    Ok(joint)
}
