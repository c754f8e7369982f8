//! A learned model: an ensemble of automata, and the way in which it answers.
//!
//! A [`Model`] is immutable and cheap to clone, so threads can share it. Its [`Task`] is decided
//! when it is learned or loaded, and each task has a type of its own:
//!
//! | Learned from | Type | Gives | One event at a time |
//! | --- | --- | --- | --- |
//! | Two or more labels | [`Classifier`] | The [`Probabilities`] of the labels | [`ClassifierCursor`] |
//! | One label or none | [`Detector`] | A [`Score`], and the likeliest [`Next`] events | [`DetectorCursor`] |
//! | Inputs with outputs | [`Transducer`] | A [`Reply`] to each input | [`TransducerCursor`] |
//!
//! A probabilistic learner that is given labels, such as `alergia`, makes a model that is both a
//! classifier and a detector. [`Predictor`](crate::Predictor) gives the answers of any model as a
//! table.
//!
//! A [`Detector`] and the cursors of the three types see only the symbols of a trace. [`Model::scores`] and a
//! [`Cursor`] also use its times and values.
//!
//! A batch is predicted on the threads of the caller's pool, as within
//! [`Context::install`](crate::Context::install), and otherwise on the calling thread.
//!
//! ```
//! use mergeforest::settings::Strategy;
//! use mergeforest::{Model, Sample, Settings, files::Text, learn};
//!
//! let mut sample = Sample::default();
//! sample.push(Some("yes"), ["open", "close"])?;
//! sample.push(Some("no"), ["open"])?;
//! let model = learn(&sample, &Settings::for_strategy(Strategy::EvidenceDriven), &())?.model;
//!
//! let loaded = Model::parse(&Text::new("model", &model.to_json()))?;
//! let first = loaded.classifier()?.predict(&sample)[0];
//! assert_eq!(loaded.labels().name(first.label.0), "yes");
//! assert!(loaded.detector().is_err());
//! # Ok::<(), mergeforest::Error>(())
//! ```

mod answers;
pub(crate) mod attributes;
pub(crate) mod balance;
pub(crate) mod classifier;
mod cursor;
pub(crate) mod detector;
mod ensemble;
pub(crate) mod flag;
pub(crate) mod hidden;
mod kinds;
pub(crate) mod ngrams;
mod part;
mod probabilities;
mod reason;
mod recognition;
mod record;
mod shards;
mod steps;
mod transducer;
pub(crate) mod verdict;
pub(crate) mod words;

pub use self::attributes::Remaining;
pub use self::classifier::{Classifier, ClassifierCursor};
pub use self::cursor::Cursor;
pub use self::detector::{Detector, DetectorCursor, Next, Score};
pub(crate) use self::ensemble::Ensemble;
pub use self::ensemble::Members;

pub use self::kinds::{Model, Task};
pub(crate) use self::part::{Part, Share, Standing};
pub use self::probabilities::{Prediction, Probabilities};
pub use self::reason::Reason;
pub(crate) use self::recognition::Fingerprint;
pub use self::recognition::Overlap;
pub(crate) use self::record::Record;
pub use self::steps::AfterEvent;
pub use self::transducer::{Deviation, Reply, Suggestion, Transducer, TransducerCursor};
pub(crate) use self::transducer::{Minimal, Suite, Testing};
