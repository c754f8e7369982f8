//! A problem in a form that any other learner can read.

use crate::sample::{self, Names};
use crate::{Result, Sample, Settings};

/// A problem with numbers for its symbols and labels. The rejecting label is `0`.
pub(super) struct Numbered {
    /// The labelled training traces.
    pub(super) train: Sample,
    /// The labelled test traces.
    pub(super) test: Sample,
    /// The labels behind the numbers.
    pub(super) labels: Names,
}

impl Numbered {
    /// Numbers a training and a test sample alike.
    pub(super) fn new(train: &Sample, test: &Sample, settings: &Settings) -> Result<Self> {
        let (mut known, named) = (train.labels().clone(), &settings.learner.rejecting_label);
        let rejecting =
            sample::rejecting_label(&mut known, named.as_deref(), &train.label_counts())?;
        let (mut labels, mut symbols) = (Names::default(), Names::default());
        labels.intern(known.name(rejecting.0))?;
        let mut number = |sample: &Sample| {
            let names = sample.alphabet().iter().map(|name| Ok(symbols.intern(name)?.to_string()));
            let names = names.collect::<Result<Vec<_>>>()?;
            let mut numbered = Sample::named(sample.name());
            for trace in sample.iter() {
                let Some(label) = trace.label else { continue };
                let label = labels.intern(sample.labels().name(label.0))?.to_string();
                numbered.push(Some(&label), trace.symbols.iter().map(|s| &names[s.index()]))?;
            }
            Result::<_>::Ok(numbered)
        };
        Ok(Self { train: number(train)?, test: number(test)?, labels })
    }
}
