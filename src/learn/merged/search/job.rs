//! What is asked of a search, and of a stretch of it.

use crate::learn::SearchOptions;
use crate::{Context, Label, Result, Sample, sample};

/// A sample, and the options of [`Merged`](crate::learn::Merged).
#[derive(Clone, Copy)]
pub(crate) struct Job<'a> {
    pub(crate) sample: &'a Sample,
    pub(crate) context: &'a Context<'a>,
    pub(crate) members: Option<usize>,
    pub(crate) seed: u64,
    pub(crate) effort: f64,
    /// The share of the usual budget that it may spend.
    pub(crate) budget_share: f64,
    /// The rejecting label, if the user named one.
    pub(crate) named_rejecting: Option<&'a str>,
    /// The label that the other strategies would reject by.
    pub(crate) usual_rejecting: Label,
}

impl<'a> Job<'a> {
    pub(crate) fn new(
        options: &'a SearchOptions,
        sample: &'a Sample,
        context: &'a Context<'a>,
    ) -> Result<Self> {
        let SearchOptions { members, seed, effort, .. } = *options;
        let named_rejecting = options.rejecting_label.as_deref();
        let (labels, counts) = (&mut sample.labels().clone(), sample.label_counts());
        let usual_rejecting = sample::rejecting_label(labels, named_rejecting, &counts)?;
        let budget_share = 1.0;
        Ok(Self {
            sample,
            context,
            members,
            seed,
            effort,
            budget_share,
            named_rejecting,
            usual_rejecting,
        })
    }
}

/// Says whether there is time for more.
pub(super) type GoOn<'a> = &'a (dyn Fn() -> Result<bool> + Sync);

/// What a chain may spend in one generation.
pub(super) struct Budget<'a> {
    pub(super) work: u64,
    pub(super) go_on: GoOn<'a>,
}
