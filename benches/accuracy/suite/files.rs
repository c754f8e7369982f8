//! Finds and reads the files of a family.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use mergeforest::traces::{self, Purpose};
use mergeforest::{Model, Sample, Settings, learn};

use super::{Problem, Result};

/// A trace as the names of its symbols.
pub type Word = Vec<String>;

/// What precedes `marker` in each name in `folder` that has it, with numbers in numeric order.
/// It is an error if there is none.
pub fn names(folder: &Path, marker: &str) -> Result<Vec<String>> {
    let mut names = Vec::new();
    for entry in fs::read_dir(folder).map_err(|cause| format!("{}: {cause}", folder.display()))? {
        let file = entry?.file_name().to_string_lossy().into_owned();
        names.extend(file.rfind(marker).map(|end| file[..end].to_owned()));
    }
    names.sort_by_key(|name| (name.parse::<u32>().ok(), name.clone()));
    match names.is_empty() {
        true => Err(format!("{} has no file with `{marker}` in its name", folder.display()).into()),
        false => Ok(names),
    }
}

/// The file `name` in `folder`, or else its compressed copy.
pub fn file(folder: &Path, name: &str) -> PathBuf {
    let compressed = folder.join(format!("{name}.gz"));
    if compressed.exists() && !folder.join(name).exists() { compressed } else { folder.join(name) }
}

/// The default settings, but for these keys.
pub fn settings(keys: &[(&str, &str)]) -> Result<Settings> {
    let mut settings = Settings::default();
    keys.iter().try_for_each(|(key, value)| settings.set(key, value))?;
    Ok(settings)
}

/// The traces of a file without their labels. `keys` say how to read it.
pub fn read_words(path: &Path, keys: &[(&str, &str)]) -> Result<Vec<Word>> {
    let sample = traces::read(path, &settings(keys)?, Purpose::Predict)?;
    let name = |symbol: &mergeforest::Symbol| sample.alphabet().name(symbol.0).to_owned();
    Ok(sample.iter().map(|trace| trace.symbols.iter().map(name).collect()).collect())
}

pub fn unlabelled(words: &[Word]) -> Result<Sample> {
    let mut sample = Sample::default();
    words.iter().try_for_each(|word| sample.push(None, word))?;
    Ok(sample)
}

/// The model of normal traces that the default settings give.
pub fn learn_normal(words: &[Word]) -> Result<Model> {
    Ok(learn(&unlabelled(words)?, &Settings::default(), &())?.model)
}

/// The `problems` of the archive `name` in `folder`. Its files last as long as the problems do.
pub fn unpacked(
    folder: &Path,
    name: &str,
    problems: fn(&Path) -> Result<Vec<Problem>>,
) -> Result<Vec<Problem>> {
    let (archive, target) = (folder.join(format!("{name}.tar.xz")), Arc::new(tempfile::tempdir()?));
    let status = Command::new("tar").arg("-xf").arg(&archive).arg("-C").arg(target.path()).status();
    if !status.map_err(|cause| format!("cannot run tar: {cause}"))?.success() {
        return Err(format!("tar could not unpack {}", archive.display()).into());
    }
    let keeping_files = |problem: Problem| {
        let (target, measure) = (Arc::clone(&target), problem.measure);
        let measure = Box::new(move || {
            let _files = &target;
            measure()
        });
        Problem { measure, ..problem }
    };
    Ok(problems(&target.path().join(name))?.into_iter().map(keeping_files).collect())
}
