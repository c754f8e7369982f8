//! Settings and samples.

use std::ffi::{CString, c_char};
use std::mem::MaybeUninit;

use super::{call, given, lend, produce, text, texts};
use crate::ffi::handles::{Handle, read_ini};
use crate::ffi::status::{Status, c_string};
use crate::traces::{self, Purpose};
use crate::{Sample, Settings};

#[derive(Default)]
pub struct Options {
    settings: Settings,
    warnings: Vec<CString>,
}

pub fn or_defaults(options: Option<&Options>) -> Settings {
    options.map(|options| options.settings.clone()).unwrap_or_default()
}

/// Makes the default settings.
#[unsafe(no_mangle)]
pub extern "C" fn mergeforest_settings_new(out: Option<&mut MaybeUninit<Box<Options>>>) -> Status {
    produce(out, || Ok(Box::default()))
}

/// Sets one key, as a line of an ini file would. An unknown key is an error.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mergeforest_settings_set(
    settings: Option<&mut Options>,
    key: *const c_char,
    value: *const c_char,
) -> Status {
    call(|| {
        // SAFETY: the header's rule for strings.
        let (key, value) = unsafe { (text(key, "key")?, text(value, "value")?) };
        Ok(given(settings, "settings")?.settings.set(key, value)?)
    })
}

/// Sets the keys of an ini file. After an error, none is set.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mergeforest_settings_read_ini(
    settings: Option<&mut Options>,
    path: *const c_char,
) -> Status {
    call(|| {
        let options = given(settings, "settings")?;
        // SAFETY: the header's rule for strings.
        let warnings = read_ini(&mut options.settings, unsafe { text(path, "path") }?)?;
        options.warnings.extend(warnings.iter().map(|warning| c_string(warning)));
        Ok(())
    })
}

/// A warning about a line that was ignored in an ini file, or NULL past the last.
#[unsafe(no_mangle)]
pub extern "C" fn mergeforest_settings_warning(
    settings: Option<&Options>,
    index: usize,
) -> *const c_char {
    lend(settings.map(|options| &options.warnings), index)
}

/// Frees settings.
#[unsafe(no_mangle)]
pub extern "C" fn mergeforest_settings_free(settings: Option<Box<Options>>) {
    drop(settings);
}

/// Makes an empty sample.
#[unsafe(no_mangle)]
pub extern "C" fn mergeforest_sample_new(out: Option<&mut MaybeUninit<Box<Sample>>>) -> Status {
    produce(out, || Ok(Box::default()))
}

/// Adds a trace of `length` symbols just as it is: settings for reading do not apply.
/// `label` may be NULL for none, and `symbols` if `length` is 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mergeforest_sample_add(
    sample: Option<&mut Sample>,
    label: *const c_char,
    symbols: *const *const c_char,
    length: usize,
) -> Status {
    call(|| {
        // SAFETY: the header's rule for strings.
        let label = (!label.is_null()).then(|| unsafe { text(label, "label") }).transpose()?;
        // SAFETY: the header's rules for arrays and strings.
        let symbols = unsafe { texts(symbols, length) }?;
        Ok(given(sample, "sample")?.push(label, symbols)?)
    })
}

/// Reads training traces, in any format that the command line takes. `settings` may be NULL for
/// the defaults.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mergeforest_sample_read(
    path: *const c_char,
    settings: Option<&Options>,
    out: Option<&mut MaybeUninit<Box<Sample>>>,
) -> Status {
    produce(out, || {
        // SAFETY: the header's rule for strings.
        let path = unsafe { text(path, "path") }?;
        Ok(traces::read(path, &or_defaults(settings), Purpose::Learn)?.into())
    })
}

/// Reads traces to predict, with the columns and windows that `model` was trained on.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mergeforest_sample_read_for(
    path: *const c_char,
    model: Option<&Handle>,
    out: Option<&mut MaybeUninit<Box<Sample>>>,
) -> Status {
    produce(out, || {
        // SAFETY: the header's rule for strings.
        let path = unsafe { text(path, "path") }?;
        Ok(traces::read(path, given(model, "model")?.model.settings(), Purpose::Predict)?.into())
    })
}

/// The number of traces; 0 for NULL.
#[unsafe(no_mangle)]
pub extern "C" fn mergeforest_sample_size(sample: Option<&Sample>) -> usize {
    sample.map_or(0, Sample::len)
}

/// Frees a sample.
#[unsafe(no_mangle)]
pub extern "C" fn mergeforest_sample_free(sample: Option<Box<Sample>>) {
    drop(sample);
}
