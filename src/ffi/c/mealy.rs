//! Inputs and outputs.

use std::ffi::c_char;
use std::mem::MaybeUninit;

use super::results::{Conformance, Reply};
use super::{call, evaluate, fill, given, lend, predict, produce, texts};
use crate::ffi::handles::Handle;
use crate::ffi::status::Status;
use crate::model::Task;
use crate::{Model, Sample};

/// Adds a trace of `length` inputs with their outputs, from which Mealy machines are learned.
/// Either all traces of a sample have outputs, or none has.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mergeforest_sample_add_steps(
    sample: Option<&mut Sample>,
    inputs: *const *const c_char,
    outputs: *const *const c_char,
    length: usize,
) -> Status {
    call(|| {
        // SAFETY: the header's rules for arrays and strings.
        let (inputs, outputs) = unsafe { (texts(inputs, length)?, texts(outputs, length)?) };
        Ok(given(sample, "sample")?.push_steps(inputs, outputs)?)
    })
}

/// The number of symbols in one trace; 0 for NULL, or if there is no such trace.
#[unsafe(no_mangle)]
pub extern "C" fn mergeforest_sample_length(sample: Option<&Sample>, trace: usize) -> usize {
    sample.filter(|sample| trace < sample.len()).map_or(0, |it| it.trace(trace).symbols.len())
}

/// The name of an output, or NULL if there is no such output. Only Mealy machines have any.
#[unsafe(no_mangle)]
pub extern "C" fn mergeforest_model_output(model: Option<&Handle>, output: u32) -> *const c_char {
    lend(model.map(|model| &model.outputs), output as usize)
}

/// Writes, for each trace of `sample` in turn, the reply to each of its symbols. The sample need
/// have no outputs.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mergeforest_model_replies(
    model: Option<&Handle>,
    sample: Option<&Sample>,
    out: *mut Reply,
    capacity: usize,
) -> Status {
    let replies = || {
        let replies = predict(model, sample, Model::replies)??.into_iter().flatten();
        Ok(replies.map(|it| Reply { output: it.output.0, probability: it.probability }).collect())
    };
    // SAFETY: the header's rule for arrays.
    unsafe { fill(out, capacity, replies) }
}

/// Scores a model of Mealy machines on the outputs of `sample`.
#[unsafe(no_mangle)]
pub extern "C" fn mergeforest_model_conformance(
    model: Option<&Handle>,
    sample: Option<&Sample>,
    out: Option<&mut MaybeUninit<Conformance>>,
) -> Status {
    produce(out, || {
        let figure = evaluate(model, sample, Task::Outputs)?;
        Ok(Conformance {
            trace_accuracy: figure("trace_accuracy"),
            step_accuracy: figure("step_accuracy"),
        })
    })
}
