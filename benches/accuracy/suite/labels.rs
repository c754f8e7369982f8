//! Families with labels.

use std::path::Path;

use mergeforest::files::Text;
use mergeforest::metrics::Classification;
use mergeforest::study::{AUC, Dataset, Plan, Protocol};
use mergeforest::traces::{self, Purpose};
use mergeforest::{Context, Finding, Fit, Sample, Settings, learn};

use super::baselines::Baselines;
use super::figure::{Figure, mean};
use super::files::{file, names, settings};
use super::{Problem, Result};

/// STAMINA counts a problem as solved at this balanced accuracy.
const SOLVED: f64 = 0.99;

/// The files of one problem.
struct Split<'a> {
    folder: &'a Path,
    name: &'a str,
}

impl Split<'_> {
    fn read(&self, part: &str) -> Result<Sample> {
        let purpose = if part == "train" { Purpose::Learn } else { Purpose::Predict };
        let path = file(self.folder, &format!("{}.{part}.dat", self.name));
        Ok(traces::read(path, &Settings::default(), purpose)?)
    }

    fn learn(&self) -> Result<Fit> {
        Ok(learn(&self.read("train")?, &Settings::default(), &())?)
    }

    fn measure(&self) -> Result<Vec<Figure>> {
        Ok(figures(&self.learn()?, &self.read("test")?))
    }
}

/// A problem for each `NAME.train.dat` in `folder`, beside the baselines in `columns`.
fn splits(
    folder: &Path,
    columns: &[(&'static str, &str)],
    measure: fn(&Split<'_>) -> Result<Vec<Figure>>,
) -> Result<Vec<Problem>> {
    let baselines = Baselines::read(folder)?;
    let problem = |name: &String| {
        let (folder, own) = (folder.to_owned(), name.clone());
        let measure = move || measure(&Split { folder: &folder, name: &own });
        Problem::new(name, baselines.of(name, columns), measure)
    };
    Ok(names(folder, ".train.dat")?.iter().map(problem).collect())
}

/// The balanced accuracy on `test`, and then how well the model knows its own accuracy.
fn figures(Fit { model, findings, .. }: &Fit, test: &Sample) -> Vec<Figure> {
    let Classification { accuracy, balanced_accuracy, .. } = Classification::of(model, test);
    let announced = findings.iter().find_map(|finding| match finding {
        Finding::Expected { balanced_accuracy, range, .. } => Some((*balanced_accuracy, *range)),
        _ => None,
    });
    let within = announced
        .zip(balanced_accuracy)
        .map(|((_, [low, high]), found)| f64::from(u8::from((low..=high).contains(&found))));
    let announced = announced.map(|announced| announced.0);
    let predictions = model.predict(test);
    let probability = mean(predictions.iter().map(|prediction| prediction.probability));
    let [sure, right] =
        Figure::sure(predictions.iter().zip(test.iter()).filter_map(|(it, trace)| {
            let truth = test.labels().name(trace.label?.0);
            Some((it.probability, model.labels().name(it.label.0) == truth))
        }));
    let gap = |claim: Option<f64>, truth: Option<f64>| Some((claim? - truth?).abs());
    vec![
        Figure::new("forest", balanced_accuracy),
        Figure::new("announced", announced),
        Figure::new("announced gap", gap(announced, balanced_accuracy)),
        Figure::new("in range", within).places(2),
        Figure::new("probability gap", gap(probability, accuracy)),
        sure,
        right,
    ]
}

pub fn stamina(folder: &Path) -> Result<Vec<Problem>> {
    let columns = [
        ("stock EDSM", "flexfringe_edsm"),
        ("EDSM", "flexfringe_edsm_allblue"),
        ("logistic", "ngram_logistic"),
    ];
    let mut problems = splits(folder, &columns, |split| {
        let mut figures = split.measure()?;
        figures.insert(1, Figure::sum("solved", f64::from(figures[0].value >= Some(SOLVED))));
        Ok(figures)
    })?;
    // The thesis uses the first twenty, which have two symbols.
    problems.iter_mut().take(20).for_each(|problem| problem.group = Some("1-20".to_owned()));
    Ok(problems)
}

/// Two problems for each size of alphabet.
pub fn noisy_stamina(folder: &Path) -> Result<Vec<Problem>> {
    let chosen = ["6", "10", "26", "31", "46", "51", "66", "71", "86", "91"];
    let mut problems = splits(folder, &[], |split| {
        let (clean, mut noisy) = (split.read("train")?, Sample::default());
        for (place, trace) in clean.iter().enumerate() {
            let is_accepted = trace.label.is_some_and(|label| clean.labels().name(label.0) == "1");
            let label = if is_accepted == (place % 20 == 0) { "0" } else { "1" };
            noisy.push(Some(label), trace.symbols.iter().map(|it| clean.alphabet().name(it.0)))?;
        }
        let model = learn(&noisy, &Settings::default(), &())?.model;
        let scores = Classification::of(&model, &split.read("test")?);
        Ok(vec![Figure::new("forest", scores.balanced_accuracy)])
    })?;
    problems.retain(|problem| chosen.contains(&&*problem.name));
    Ok(problems)
}

pub fn mlregtest(folder: &Path) -> Result<Vec<Problem>> {
    let columns = [
        ("EDSM", "edsm_allblue_test"),
        ("EDSM adv.", "edsm_allblue_test_la"),
        ("logistic", "logistic_test"),
        ("logistic adv.", "logistic_test_la"),
    ];
    splits(folder, &columns, |split| {
        let fit = split.learn()?;
        let mut figures = figures(&fit, &split.read("test")?);
        let adversarial = Classification::of(&fit.model, &split.read("test_la")?);
        figures.insert(1, Figure::new("forest adv.", adversarial.balanced_accuracy));
        Ok(figures)
    })
}

pub fn sequences(folder: &Path) -> Result<Vec<Problem>> {
    let columns = [("logistic", "logistic"), ("Markov", "markov"), ("EDSM", "edsm_allblue")];
    splits(folder, &columns, |split| split.measure())
}

pub fn more_sequences(folder: &Path) -> Result<Vec<Problem>> {
    splits(folder, &[("SVM", "Linear SVM"), ("LightGBM", "LightGBM")], |split| split.measure())
}

pub fn large(folder: &Path) -> Result<Vec<Problem>> {
    splits(folder, &[("EDSM", "EDSM, best setting")], |split| split.measure())
}

pub fn sparse(folder: &Path) -> Result<Vec<Problem>> {
    let mut problems = splits(folder, &[("EDSM", "EDSM")], |split| split.measure())?;
    for problem in &mut problems {
        problem.group = problem.name.split_once('-').map(|(states, _)| format!("{states} states"));
    }
    Ok(problems)
}

/// A problem for each choice of fields. Its name is the model of the subject, and `+body` adds the
/// body as a multinomial.
pub fn pu1(folder: &Path) -> Result<Vec<Problem>> {
    let baselines = Baselines::read(folder)?;
    let problem = |name: &str| {
        let fields = format!("label:class,subject:{}", name.replace("+body", ",body:multinomial"));
        let column = if name.ends_with("+body") { "Subject and body" } else { "Subject" };
        let peers = [("naive Bayes", "Multinomial naive Bayes, alpha 0.1")];
        let path = folder.join("lemm_stop.csv");
        let problem = Problem::new(name, baselines.of(column, &peers), move || {
            let mails = [Dataset { train: Text::open(&path)?, test: None }];
            let auc = |column, labelled, keys: &[_]| -> Result<Figure> {
                let mut plan = Plan::new(settings(&[&[("fields", &*fields)], keys].concat())?);
                plan.protocol = Some(Protocol::FoldColumn("fold".to_owned()));
                plan.labelled = labelled;
                let study = plan.run(&mails, &Context::default())?;
                Ok(Figure::new(column, study.summaries(None).first().and_then(|it| it.mean(&AUC))))
            };
            Ok(vec![
                auc("all labels", None, &[])?,
                auc("10%, rest dropped", Some(0.1), &[("unlabelled", "0")])?,
                auc("10%, rest unlabelled", Some(0.1), &[])?,
            ])
        });
        Problem { starts_a_thread: true, ..problem }
    };
    Ok(["pdfa", "multinomial", "pdfa+body", "multinomial+body"].map(problem).into())
}
