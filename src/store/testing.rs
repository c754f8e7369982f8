//! How far the training traces verify a Mealy machine, in a model file.

use serde::{Deserialize, Serialize};

use crate::Symbol;
use crate::model::{Testing, Transducer};

#[derive(Serialize, Deserialize)]
pub(super) struct TestingFile {
    traffic: bool,
    complete_for: Option<usize>,
    untested: Vec<Vec<u32>>,
}

impl TestingFile {
    pub(super) fn of(transducer: &Transducer) -> Option<Self> {
        let Testing { is_traffic, complete_for, untested } = transducer.testing.as_deref()?;
        let untested =
            untested.iter().map(|test| test.iter().map(|input| input.0).collect()).collect();
        Some(Self { traffic: *is_traffic, complete_for: *complete_for, untested })
    }

    /// It is damaged if it has other than the first `inputs`.
    pub(super) fn load(self, inputs: usize) -> Option<Testing> {
        let Self { traffic: is_traffic, complete_for, untested } = self;
        let input = |number: u32| Some(Symbol(number)).filter(|it| it.index() < inputs);
        let untested = untested
            .into_iter()
            .map(|test| test.into_iter().map(input).collect())
            .collect::<Option<_>>()?;
        Some(Testing { is_traffic, complete_for, untested })
    }
}
