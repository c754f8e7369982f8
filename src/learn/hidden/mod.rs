//! Hidden Markov models. `docs/hidden.md` explains the method.

pub(super) mod growth;

use std::collections::{BTreeMap, BTreeSet};

use self::growth::{Found, Plan};
use super::{Finding, Fit, Labelled, Learner};
use crate::automaton::{Automaton, Builder};
use crate::model::detector::{Corpus, Draft};
use crate::model::hidden::Hidden;
use crate::model::{Detector, Ensemble, Members};
use crate::sample::Recurring;
use crate::{Context, Error, Result, Sample, Symbol};

/// Hidden Markov models alone. It ignores labels. Its one member is a deterministic summary of them,
/// which is there to be drawn.
#[derive(Clone, Debug)]
pub struct HiddenStates {
    /// The seed of all random choices.
    pub seed: u64,
    /// Scales the steps that it learns from at each size.
    pub effort: f64,
    /// The label of traces that the model cannot place. If unset, the data decide.
    pub rejecting_label: Option<String>,
}

impl Learner for HiddenStates {
    fn search(&self, sample: Labelled<'_>, context: &Context<'_>) -> Result<Fit> {
        context.install(|| {
            let corpus = &Corpus::new(&sample, &sample.groups(Recurring::Apart));
            let plan = Plan { seed: self.seed, effort: self.effort, context };
            let Some(Found { models, held_out }) = growth::learn(corpus, None, plan)? else {
                return Err(Error::Data(format!(
                    "{} has too many different symbols for hidden states; use forest",
                    sample.name()
                )));
            };
            let members = Members::equal(vec![summary(&models[0], &sample)?]);
            let ensemble = Ensemble::over(&sample, members, self.rejecting_label.as_deref())?;
            let mut draft = Draft::new(ensemble, &sample, corpus);
            draft.replace_by_hidden(models, held_out);
            let account = corpus.can_hold_out().then(|| Finding::perplexities(&draft));
            let mut fit = Fit::new(Detector::of_draft(draft).into());
            fit.findings.extend((sample.labels().len() < 2).then_some(Finding::Probabilistic));
            fit.findings.extend(account);
            Ok(fit)
        })
    }

    fn drops_repeated_exports(&self) -> bool {
        true
    }
}

/// The automaton that always goes to the state of `model` that most likely emitted the symbol.
fn summary(model: &Hidden, sample: &Sample) -> Result<Automaton> {
    let mut edges = BTreeMap::new();
    for trace in sample.iter() {
        trace.symbols.iter().fold(None, |state, &symbol| {
            let next = || model.likeliest_emitter(state, symbol.index());
            Some(*edges.entry((state, symbol)).or_insert_with(next))
        });
    }
    let id = |state: Option<u32>| state.map_or(0, |state| state as i32 + 1);
    let mut builder = Builder::default();
    for state in BTreeSet::from_iter(edges.values().copied().map(Some).chain([None])) {
        builder.state(id(state));
        for (&(_, symbol), &next) in edges.range((state, Symbol(0))..=(state, Symbol::UNKNOWN)) {
            builder.edge(symbol, id(Some(next)), 0);
        }
    }
    builder.count(sample)
}
