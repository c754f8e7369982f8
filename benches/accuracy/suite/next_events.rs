//! Process logs, on which the model predicts each next activity from the earlier ones.

use std::collections::HashMap;
use std::path::Path;

use mergeforest::files::Text;
use mergeforest::learn;
use mergeforest::metrics::Detection;
use mergeforest::traces::{self, Purpose};

use super::baselines::Baselines;
use super::figure::{Figure, share};
use super::files::{Word, file, learn_normal, names, read_words, settings};
use super::{Problem, Result};

pub fn timed(folder: &Path) -> Result<Vec<Problem>> {
    let baselines = Baselines::read(folder)?;
    let problem = |name: &String| {
        let [train, test] =
            ["train", "test"].map(|part| file(folder, &format!("{name}.{part}.csv")));
        Problem::new(name, baselines.of(name, &[("LightGBM", "LightGBM")]), move || {
            measure_with_values(&train, &test)
        })
    };
    Ok(names(folder, ".train.csv")?.iter().map(problem).collect())
}

/// The columns of these logs are the case, the activity and the time, and then the values.
fn measure_with_values(train: &Path, test: &Path) -> Result<Vec<Figure>> {
    const DAY: f64 = 86_400.0;
    let text = Text::open(train)?;
    let values = text
        .content
        .lines()
        .next()
        .and_then(|header| header.splitn(4, ',').nth(3))
        .unwrap_or_default();
    let keys = [("id-column", "case"), ("symbol-column", "activity"), ("value-column", values)];
    let settings = settings(&keys)?;
    let model = learn(&traces::parse(&text, &settings, Purpose::Learn)?, &settings, &())?.model;
    let sample = traces::read(test, model.settings(), Purpose::Predict)?;

    let (mut foreseen, names) = (Vec::new(), sample.alphabet());
    for (trace, steps) in sample.iter().zip(model.steps(&sample, 1)?) {
        let nexts = trace.symbols[1..]
            .iter()
            .map(|next| Some(model.symbol(names.name(next.0))))
            .chain([None]);
        foreseen.extend(steps.iter().zip(nexts).map(|(step, next)| step.next[0].symbol == next));
    }
    let found = Detection::of(&model, &sample, None)?;
    Ok(vec![
        Figure::new("next event", share(foreseen)),
        Figure::new("days off", found.remaining_error.map(|seconds| seconds / DAY)),
        Figure::new("in interval", found.remaining_coverage),
        Figure::new("flagged", Some(found.anomalous_share)),
    ])
}

/// The compressed logs. The one plain file is an example of six cases, too few to measure on.
pub fn process(folder: &Path) -> Result<Vec<Problem>> {
    let problem = |name: &String| {
        let path = file(folder, name);
        Problem::new(name, Vec::new(), move || {
            let cases = read_words(&path, &[])?;
            let (train, test) = cases.split_at(cases.len() * 7 / 10);
            measure(train, test)
        })
    };
    Ok(names(folder, ".gz")?.iter().map(problem).collect())
}

/// A prediction follows each event, so the end of a case counts and its first event does not.
fn measure(train: &[Word], test: &[Word]) -> Result<Vec<Figure>> {
    let (model, mut foreseen) = (learn_normal(train)?, Vec::new());
    for word in test {
        let mut cursor = model.detector()?.start();
        for (place, event) in word.iter().enumerate() {
            cursor.push(model.symbol(event));
            let next = word.get(place + 1).map(|event| model.symbol(event));
            foreseen.push(cursor.next_events(1)[0].symbol == next);
        }
    }
    Ok(vec![Figure::new("next event", share(foreseen)), four_gram(train, test, 1)])
}

/// The accuracy of a 4-gram that backs off, on all but the first `skipped` events of each trace. It
/// predicts the event that most often follows the longest known context of up to three events.
pub fn four_gram(train: &[Word], test: &[Word], skipped: usize) -> Figure {
    let mut counts: HashMap<&[Option<&str>], HashMap<Option<&str>, u32>> = HashMap::new();
    let [train, test] = [train, test].map(|words| Vec::from_iter(words.iter().map(padded)));
    for step in train.iter().flat_map(|word| word.windows(4)) {
        for start in 0..4 {
            *counts.entry(&step[start..3]).or_default().entry(step[3]).or_default() += 1;
        }
    }
    let is_foreseen = |step: &[Option<&str>]| {
        let followers = (0..4).find_map(|start| counts.get(&step[start..3]));
        let likeliest = followers.and_then(|all| all.iter().max_by_key(|&(it, count)| (count, it)));
        likeliest.is_some_and(|(event, _)| *event == step[3])
    };
    let steps = test.iter().flat_map(|word| word.windows(4).skip(skipped));
    Figure::new("4-gram", share(steps.map(is_foreseen)))
}

/// The events of `word`, with `None` three times before them and once for the end.
fn padded(word: &Word) -> Vec<Option<&str>> {
    [None; 3].into_iter().chain(word.iter().map(|event| Some(&**event))).chain([None]).collect()
}
