//! Learning, and all that is done with a model.

use std::ffi::{c_char, c_int, c_void};
use std::mem::MaybeUninit;
use std::sync::atomic::{AtomicPtr, Ordering};

use super::inputs::{Options, or_defaults};
use super::results::{Info, Metrics, Prediction, Score};
use super::{call, evaluate, fill, given, lend, p_value, predict, produce, text};
use crate::ffi::handles::{Handle, scored};
use crate::ffi::relay::{Relay, Verdict};
use crate::ffi::status::Status;
use crate::model::Task;
use crate::{Label, Model, Predictor, Sample, learn};

/// Is told the share of the work that is done, from 0 to 1 and never falling, and returns a
/// mergeforest_control. It may be called often and from any thread, but never twice at once, nor
/// after it has cancelled or mergeforest_learn has returned. It must not throw or longjmp.
pub type Progress = Option<unsafe extern "C" fn(done: f64, user: *mut c_void) -> c_int>;

/// Learns a model. `settings` may be NULL for the defaults, and `progress` for no reports.
/// `user` is passed to `progress`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mergeforest_learn(
    sample: Option<&Sample>,
    settings: Option<&Options>,
    progress: Progress,
    user: *mut c_void,
    out: Option<&mut MaybeUninit<Box<Handle>>>,
) -> Status {
    let user = AtomicPtr::new(user);
    let relay = Relay::new(|done| match progress {
        // SAFETY: the callback accepts `user` on any thread, and the relay makes one call at a time.
        Some(progress) => unsafe { progress(done, user.load(Ordering::Relaxed)) },
        None => Verdict::Continue as c_int,
    });
    produce(out, || {
        Ok(Handle::learned(learn(given(sample, "sample")?, &or_defaults(settings), &relay)?))
    })
}

/// Loads a model of mergeforest or of FlexFringe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mergeforest_model_load(
    path: *const c_char,
    out: Option<&mut MaybeUninit<Box<Handle>>>,
) -> Status {
    // SAFETY: the header's rule for strings.
    produce(out, || Handle::load(unsafe { text(path, "path") }?))
}

/// Saves the whole model. An earlier file is replaced only once the new one is complete.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mergeforest_model_save(
    model: Option<&Handle>,
    path: *const c_char,
) -> Status {
    // SAFETY: the header's rule for strings.
    call(|| Ok(given(model, "model")?.model.save(unsafe { text(path, "path") }?)?))
}

/// Draws the representative for Graphviz.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mergeforest_model_save_dot(
    model: Option<&Handle>,
    path: *const c_char,
) -> Status {
    // SAFETY: the header's rule for strings.
    call(|| given(model, "model")?.save_dot(unsafe { text(path, "path") }?))
}

/// Describes a model.
#[unsafe(no_mangle)]
pub extern "C" fn mergeforest_model_info(
    model: Option<&Handle>,
    out: Option<&mut MaybeUninit<Info>>,
) -> Status {
    produce(out, || {
        let model = &given(model, "model")?.model;
        Ok(Info {
            members: model.members().len(),
            representative: model.representative_index(),
            labels: model.labels().len() as u32,
            symbols: model.alphabet().len() as u32,
            rejecting_label: model.rejecting_label().0,
            probabilistic: model.threshold().is_some(),
        })
    })
}

/// The name of a label, or NULL if there is no such label.
#[unsafe(no_mangle)]
pub extern "C" fn mergeforest_model_label(model: Option<&Handle>, label: u32) -> *const c_char {
    lend(model.map(|model| &model.labels), label as usize)
}

/// The name of a symbol, or NULL if there is no such symbol.
#[unsafe(no_mangle)]
pub extern "C" fn mergeforest_model_symbol(model: Option<&Handle>, symbol: u32) -> *const c_char {
    lend(model.map(|model| &model.symbols), symbol as usize)
}

/// Something that the user should know of how the model was learned, or NULL past the last.
#[unsafe(no_mangle)]
pub extern "C" fn mergeforest_model_note(model: Option<&Handle>, index: usize) -> *const c_char {
    lend(model.map(|model| &model.notes), index)
}

/// What was learned and the accuracy to expect, in lines of plain words. It is empty for a model
/// that was loaded, and NULL only if `model` is.
#[unsafe(no_mangle)]
pub extern "C" fn mergeforest_model_summary(model: Option<&Handle>) -> *const c_char {
    model.map_or(std::ptr::null(), |model| model.summary.as_ptr())
}

/// Writes, for each trace of `sample` in turn, the probability of each of the model's labels.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mergeforest_model_probabilities(
    model: Option<&Handle>,
    sample: Option<&Sample>,
    out: *mut f64,
    capacity: usize,
) -> Status {
    let probabilities = || {
        predict(model, sample, |model, sample| {
            let labels = (0..model.labels().len()).map(Label::new);
            let all = model.voters.probabilities(sample);
            all.iter().flat_map(|one| labels.clone().map(|label| one.of(label))).collect()
        })
    };
    // SAFETY: the header's rule for arrays.
    unsafe { fill(out, capacity, probabilities) }
}

/// Writes the vote on each trace of `sample`. A probabilistic model votes on whether its members
/// accept the trace, so use mergeforest_model_score to find anomalies.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mergeforest_model_predict(
    model: Option<&Handle>,
    sample: Option<&Sample>,
    out: *mut Prediction,
    capacity: usize,
) -> Status {
    let votes =
        || Ok(predict(model, sample, Model::predict)?.into_iter().map(Into::into).collect());
    // SAFETY: the header's rule for arrays.
    unsafe { fill(out, capacity, votes) }
}

/// Writes how usual each trace of `sample` is. The model must be probabilistic.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mergeforest_model_score(
    model: Option<&Handle>,
    sample: Option<&Sample>,
    out: *mut Score,
    capacity: usize,
) -> Status {
    let scores = || {
        Ok(scored(predict(model, sample, Model::scores)?)?.into_iter().map(Score::from).collect())
    };
    // SAFETY: the header's rule for arrays.
    unsafe { fill(out, capacity, scores) }
}

/// Writes, for each trace of `sample`, the share of normal traces that score as high. The model
/// must be probabilistic, and neither of format version 1 nor one of FlexFringe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mergeforest_model_p_values(
    model: Option<&Handle>,
    sample: Option<&Sample>,
    out: *mut f64,
    capacity: usize,
) -> Status {
    let p_values =
        || scored(predict(model, sample, Model::scores)?)?.into_iter().map(p_value).collect();
    // SAFETY: the header's rule for arrays.
    unsafe { fill(out, capacity, p_values) }
}

/// Scores the model on the labelled traces of `sample`.
#[unsafe(no_mangle)]
pub extern "C" fn mergeforest_model_evaluate(
    model: Option<&Handle>,
    sample: Option<&Sample>,
    out: Option<&mut MaybeUninit<Metrics>>,
) -> Status {
    produce(out, || {
        let figure = evaluate(model, sample, Task::Labels)?;
        Ok(Metrics {
            traces: figure("traces") as usize,
            accuracy: figure("accuracy"),
            sensitivity: figure("sensitivity"),
            specificity: figure("specificity"),
            balanced_accuracy: figure("balanced_accuracy"),
            double_fault: figure("double_fault"),
            entropy: figure("entropy"),
            agreement_connectivity: figure("agreement_connectivity"),
        })
    })
}

/// Frees a model.
#[unsafe(no_mangle)]
pub extern "C" fn mergeforest_model_free(model: Option<Box<Handle>>) {
    drop(model);
}
