//! The key `attributes` of a model file, which holds guards, forests and waits.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use super::detector::RanksFile;
use crate::Model;
use crate::model::attributes::Attributes;
use crate::model::attributes::features::Feature;
use crate::model::attributes::guard::{Guard, Statement};
use crate::model::attributes::tree::Forests;
use crate::model::attributes::waits::Waits;
use crate::model::balance::Balance;

#[derive(Serialize, Deserialize)]
pub(super) struct AttributesFile<'a> {
    features: Cow<'a, [Feature]>,
    guards: Cow<'a, [Guard]>,
    guards_need_times: bool,
    statements: Cow<'a, [Statement]>,
    next: Cow<'a, Forests>,
    remaining: Cow<'a, Forests>,
    label: Cow<'a, Forests>,
    balance: Option<Vec<f64>>,
    early: bool,
    waits: Cow<'a, Waits>,
    slowest: Option<RanksFile>,
    broken: Option<RanksFile>,
    suspects: Vec<(u32, i64)>,
}

impl<'a> AttributesFile<'a> {
    pub(super) fn of(attributes: &'a Attributes) -> Self {
        Self {
            features: Cow::Borrowed(&attributes.features),
            guards: Cow::Borrowed(&attributes.guards),
            guards_need_times: attributes.guards_need_times,
            statements: Cow::Borrowed(&attributes.statements),
            next: Cow::Borrowed(&attributes.next),
            remaining: Cow::Borrowed(&attributes.remaining),
            label: Cow::Borrowed(&attributes.label),
            balance: attributes.balance.as_ref().map(|balance| balance.0.clone()),
            early: attributes.is_early,
            suspects: attributes.suspects.clone(),
            waits: Cow::Borrowed(&attributes.waits),
            slowest: attributes.slowest.as_ref().map(RanksFile::of),
            broken: attributes.broken.as_ref().map(RanksFile::of),
        }
    }

    /// The attributes of `model`, unless a number is out of range.
    pub(super) fn load(self, model: &Model) -> Option<Attributes> {
        let attributes = Attributes {
            features: self.features.into_owned(),
            guards: self.guards.into_owned(),
            guards_need_times: self.guards_need_times,
            statements: self.statements.into_owned(),
            next: self.next.into_owned(),
            remaining: self.remaining.into_owned(),
            label: self.label.into_owned(),
            balance: self.balance.map(Balance),
            is_early: self.early,
            suspects: self.suspects,
            waits: self.waits.into_owned(),
            slowest: RanksFile::load_any(self.slowest)?,
            broken: RanksFile::load_any(self.broken)?,
        };
        let sizes = [model.alphabet(), model.labels(), model.outputs()].map(|names| names.len());
        attributes.is_sound(sizes).then_some(attributes)
    }
}
