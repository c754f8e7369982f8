//! The learners. Each is a struct of its own options that implements [`Learner`].
//!
//! | Learner | Strategies |
//! | --- | --- |
//! | [`Forest`] | `forest`, which blends the next three |
//! | [`Tables`] | `tables` |
//! | [`Weighted`] | `weighted` |
//! | [`Merged`] | `merged` |
//! | [`HiddenStates`] | `hidden` |
//! | [`Mealy`] | `forest`, where the traces have outputs |
//! | [`Greedy`] | `evidence_driven`, `count_driven`, `alergia`, `aic`, `likelihoodratio`, `mealy` |
//! | [`MergeTree`] | `random_walk`, `bmte`, `bmte_pruned` |
//! | [`Particles`](crate::particle::Particles) | `particle` |
//!
//! [`learn`](fn@crate::learn) makes one of them from settings. You can also use them directly, or
//! write your own:
//!
//! ```
//! use mergeforest::automaton::Builder;
//! use mergeforest::learn::Labelled;
//! use mergeforest::model::Members;
//! use mergeforest::{Context, Fit, Learner, Model, Result, Sample, Symbol};
//!
//! /// One state, which gives every trace the commonest label.
//! struct Majority;
//!
//! impl Learner for Majority {
//!     fn search(&self, sample: Labelled<'_>, _: &Context<'_>) -> Result<Fit> {
//!         let mut builder = Builder::default();
//!         builder.state(0);
//!         for symbol in 0..sample.alphabet().len() as u32 {
//!             builder.edge(Symbol(symbol), 0, 0);
//!         }
//!         let members = Members::equal(vec![builder.count(&sample)?]);
//!         Ok(Fit::new(Model::over(&sample, members, None)?))
//!     }
//! }
//!
//! let mut sample = Sample::default();
//! for label in ["yes", "yes", "no"] {
//!     sample.push(Some(label), ["ping"])?;
//! }
//! let model = Majority.fit(&sample, &Context::default())?.model;
//! assert_eq!(model.labels().name(model.predict(&sample)[2].label.0), "yes");
//! # Ok::<(), mergeforest::Error>(())
//! ```

pub(crate) mod attributes;
mod blend;
mod finding;
mod forest;
mod greedy;
mod hidden;
pub(crate) mod mealy;
mod merge_tree;
mod merged;
mod mixed;
mod options;
mod refits;
mod rules;
mod sinks;
mod table;
mod weighted;

use std::ops::Deref;

use rustc_hash::FxHashMap;

pub use self::finding::{Ending, Finding, Kind};
pub use self::forest::Forest;
pub use self::greedy::Greedy;
pub use self::hidden::HiddenStates;
pub use self::mealy::Mealy;
pub use self::merge_tree::{Dealing, MergeTree};
pub use self::merged::Merged;
pub use self::options::SearchOptions;
pub use self::rules::Rules;
pub(crate) use self::sinks::with_sinks;
pub use self::table::Tables;
#[doc(hidden)]
pub use self::table::kernel;
pub use self::weighted::Weighted;
use crate::automaton::Automaton;
use crate::model::Standing;
#[doc(hidden)]
pub use crate::model::hidden::{em, kernel::HiddenKernel};
use crate::{Context, Error, Model, Result, Sample};

/// A way to learn a model from traces.
///
/// The model must depend on the sample and the learner's options alone, unless the context cuts
/// the work short.
pub trait Learner {
    /// Does the learning. Parallel work belongs within [`Context::install`].
    fn search(&self, sample: Labelled<'_>, context: &Context<'_>) -> Result<Fit>;

    /// Whether it learns Mealy machines from a sample with outputs. If not, it refuses one.
    fn takes_outputs(&self) -> bool {
        false
    }

    /// Whether it learns from a sample that was exported several times over as from one export.
    fn drops_repeated_exports(&self) -> bool {
        false
    }

    /// Learns from `sample`. Among two or more labels, traces without one are left out.
    fn fit(&self, sample: &Sample, context: &Context<'_>) -> Result<Fit> {
        if sample.has_outputs() && !self.takes_outputs() {
            return Err(Error::Setting(format!(
                "{} has outputs, which this strategy cannot learn; use forest or mealy, or read \
                 them with --slash symbol or --slash data",
                sample.name()
            )));
        }
        fit_with(sample, context, |sample| {
            if !self.drops_repeated_exports() || sample.has_outputs() {
                return self.search(sample, context);
            }
            let (once, times) = sample.exported_once()?;
            let mut fit = self.search(Labelled(&once), context)?;
            fit.findings
                .extend((times > 1).then(|| Finding::Repeated { times, traces: once.len() }));
            Ok(fit)
        })
    }
}

/// A sample with at least one trace, a label on every trace, and a trace for every label.
#[derive(Clone, Copy, Debug)]
pub struct Labelled<'a>(&'a Sample);

impl Deref for Labelled<'_> {
    type Target = Sample;

    fn deref(&self) -> &Sample {
        self.0
    }
}

/// What a learner returns.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Fit<M = Model> {
    /// The model.
    pub model: M,
    /// What the learner found out about the data and the model.
    pub findings: Vec<Finding>,
    /// If it was asked for, the representative with all the states that were left alone.
    pub with_sinks: Option<Automaton>,
    /// How it compares with a search from another seed, if it comes from a search.
    pub(crate) standing: Option<Standing>,
    /// By the hash of a training word, the probabilities of the labels when it was held out.
    pub(crate) held_out: FxHashMap<u64, Vec<f64>>,
}

impl<M> Fit<M> {
    /// A model without findings.
    pub fn new(model: M) -> Self {
        Self {
            model,
            findings: Vec::new(),
            with_sinks: None,
            standing: None,
            held_out: FxHashMap::default(),
        }
    }

    /// The same findings, with the model changed by `map`.
    pub(crate) fn map<N>(self, map: impl FnOnce(M) -> N) -> Fit<N> {
        let Self { model, findings, with_sinks, standing, held_out } = self;
        Fit { model: map(model), findings, with_sinks, standing, held_out }
    }

    /// The findings in words, a line each: first what was learned, then the notes.
    pub fn report(&self) -> impl Iterator<Item = String> {
        let facts =
            self.findings.iter().filter(|finding| !finding.is_note()).map(Finding::to_string);
        facts.chain(self.notes().map(|note| format!("note: {note}")))
    }

    /// The findings that the user may have to act on.
    pub fn notes(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(|finding| finding.is_note())
    }
}

fn require_outputs(sample: &Sample) -> Result<()> {
    if sample.has_outputs() {
        return Ok(());
    }
    Err(Error::Setting(format!(
        "{} has no outputs to learn a Mealy machine from; set --slash output or --output-column",
        sample.name()
    )))
}

/// What comes before and after any learner's `search`.
fn fit_with(
    given: &Sample,
    context: &Context<'_>,
    search: impl FnOnce(Labelled<'_>) -> Result<Fit>,
) -> Result<Fit> {
    let unlabelled = given.unlabelled()?;
    let weighted = given.with_weights_as_copies()?;
    let sample = weighted.fully_labelled()?;
    if sample.is_empty() {
        return Err(Error::Data(format!("{} has no traces to learn from", sample.name())));
    }
    context.go_on(0.0)?;
    let mut fit = search(Labelled(&sample))?;
    if unlabelled > 0 {
        let cell = given.provenance.first_missing.clone();
        fit.findings.push(Finding::Unlabelled { traces: unlabelled, cell });
    }
    if given.has_outputs() && given.labels().len() > 1 {
        fit.findings.push(Finding::LabelsUnused);
    }
    if context.cut_short() {
        fit.findings.push(Finding::StoppedEarly);
    }
    context.finish();
    Ok(fit)
}
