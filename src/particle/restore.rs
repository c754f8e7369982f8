//! Checks the stored state of a mixture, and puts it to work again.

use serde_json::value::RawValue;

use super::calibration::Calibration;
use super::filter::Filter;
use super::mixture::{CLASSES, Memory, Mixture, scene};
use crate::Model;

impl Mixture {
    /// This new mixture with a stored state, unless that is damaged. A learner of traces needs its
    /// `model`.
    pub(crate) fn restored(
        self,
        mut memory: Memory,
        filter: Filter<Box<RawValue>>,
        challenger: Option<Filter<Box<RawValue>>>,
        model: Option<Model>,
    ) -> Option<Self> {
        let Self { settings, fields, model: blank, .. } = self;
        let mut counts = memory.label_counts.clone();
        counts.extend([memory.records, memory.course.position.records()]);
        counts.extend(memory.course.log.iter().map(|log| log.position.records()));
        let is_sound = memory.summaries.len() == fields.names.len()
            && memory.summaries.iter_mut().all(|summary| summary.index())
            && memory.course.log.as_mut().is_none_or(|log| log.open.index())
            && memory.labels.len() == memory.label_counts.len()
            && memory.labels.len() <= CLASSES
            && memory.calibration.as_ref().is_none_or(Calibration::is_sound)
            && model.as_ref().map(Model::task) == blank.as_ref().map(Model::task)
            && counts.iter().all(|&count| count < 1 << 50)
            && memory.waiting.iter().all(|(record, weight)| {
                fields.check(record).is_ok() && *weight > 0.0 && *weight < 1e9
            });
        let scene = is_sound.then(|| scene(&settings, &fields, &memory))?;
        let filter = filter.load(&scene)?;
        let challenger = challenger.map_or(Some(None), |stored| stored.load(&scene).map(Some))?;
        Some(Self { settings, fields, memory, filter, challenger, model })
    }
}
