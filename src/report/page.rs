//! A study as one HTML file, without scripts.

use super::chart::{Chart, key};
use super::heat_map::Shades;
use super::markup::{MONO, SANS, counted, escaped, shortened};
use super::portrait::Dispute;
use super::study::{BALANCED_ACCURACY, CONNECTIVITY, DOUBLE_FAULT, ENTROPY, METRICS};
use super::{Portrait, Run, Study, Summary, figures};

/// What a report is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Subject<'a> {
    /// Strategies, whose seconds are those of learning.
    Strategies,
    /// The model in the file of this name, whose seconds are those of predicting.
    Model(&'a str),
}

/// The report of a [sound](Study::is_sound) study.
pub fn page(study: &Study, subject: Subject<'_>) -> String {
    let problems = match &study.problems[..] {
        [only] => escaped(&only.name),
        all => counted(all.len(), "problem"),
    };
    let (title, timed) = match (subject, &study.strategies[..]) {
        (Subject::Model(name), _) => (format!("{} on {problems}", escaped(name)), "predict"),
        (_, [only]) => (format!("{} on {problems}", escaped(only)), "learn"),
        (_, all) => (format!("{} strategies on {problems}", all.len()), "learn"),
    };
    let mut about =
        format!("Scored on test traces. Seconds are the time to {timed}, on one thread.");
    if study.problems.len() > 1 {
        about += " Each figure is a mean over the problems.";
    }
    if study.repeats > 1 {
        about += &format!(" ± is the standard deviation over {} seeds.", study.repeats);
    }
    let setting = |(key, value): (&String, &String)| code(&format!("{key}={value}"));
    let settings = match study.settings.iter().map(setting).collect::<Vec<_>>() {
        changed if changed.is_empty() => "Default settings.".to_owned(),
        changed => format!("Default settings, except {}.", changed.join(", ")),
    };
    format!(
        r#"<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; img-src data:">
<link rel="icon" href="data:,">
<title>{title} · mergeforest</title>
<style>
:root {{ --sans: {SANS}; --mono: {MONO}; }}
{style}</style>
<main>
<header><p class="brand">mergeforest report</p><h1>{title}</h1><p>{about} {settings}</p></header>
{table}{charts}{closer}</main>
</html>
"#,
        style = include_str!("page.css"),
        table = table(study, None),
        charts = charts(study, timed),
        closer = closer_looks(study),
    )
}

fn code(text: &str) -> String {
    format!("<code>{}</code>", escaped(text))
}

/// The most accurate of `summaries`; of equals, the last.
fn best<'a, 's>(summaries: impl Iterator<Item = &'a Summary<'s>>) -> Option<&'a Summary<'s>> {
    let accuracy = |of: &Summary<'_>| of.spread(&BALANCED_ACCURACY).map_or(0.0, |s| s.mean);
    summaries.max_by(|a, b| accuracy(a).total_cmp(&accuracy(b)))
}

fn table(study: &Study, problem: Option<usize>) -> String {
    let (rows, summaries) = (study.table(problem), study.summaries(problem));
    let header: String = rows[0].iter().map(|title| format!("<th>{title}</th>")).collect();
    let mut body = String::new();
    for (row, summary) in rows[1..].iter().zip(&summaries) {
        body += &format!("<tr><td>{}{}</td>", key(summary.strategy), escaped(&row[0]));
        for (cell, metric) in row[1..].iter().zip(METRICS) {
            let class = if metric.key == BALANCED_ACCURACY.key { " class=\"main\"" } else { "" };
            body += &match cell.split_once(' ') {
                Some((mean, sd)) => format!("<td{class}>{mean} <small>{sd}</small></td>"),
                None => format!("<td{class}>{cell}</td>"),
            };
        }
        body += "</tr>\n";
    }
    format!("<div class=\"wide\"><table class=\"scores\"><tr>{header}</tr>\n{body}</table></div>\n")
}

fn figure(title: &str, caption: &str, content: &str) -> String {
    format!(
        "<figure><figcaption><h3>{title}</h3><p>{caption}</p></figcaption>\n{content}</figure>\n"
    )
}

fn charts(study: &Study, timed: &str) -> String {
    let plot = |title: &str, caption: &str, chart: Chart<'_>| {
        if chart.points.is_empty() {
            return figure(title, caption, "<p class=\"none\">This needs an ensemble.</p>");
        }
        let entry =
            |series| format!("<li>{}{}</li>", key(series), escaped(&study.strategies[series]));
        let legend: String = chart.series().into_iter().map(entry).collect();
        figure(
            title,
            caption,
            &format!("<div>{}<ul class=\"legend\">{legend}</ul></div>", chart.svg()),
        )
    };
    let by_share = [
        (
            BALANCED_ACCURACY,
            "Balanced accuracy",
            "The mean over the labels of the share of their traces that the vote gets right. \
             Higher is better; with two labels, a guess scores 0.5.",
        ),
        (
            DOUBLE_FAULT,
            "Double fault",
            "The share of traces that two members both get wrong, averaged over pairs. Lower is \
             better: a vote cannot mend shared mistakes.",
        ),
        (
            ENTROPY,
            "Entropy",
            "How split the vote on a trace is, in bits. It is 0 when all members agree, and 1 \
             when they split evenly between two labels.",
        ),
        (
            CONNECTIVITY,
            "Agreement connectivity",
            "How well the members hang together: 0 for camps that never agree, up to the number \
             of members for clones. Compare only ensembles of one size.",
        ),
    ];
    let by_share = by_share.map(|(metric, title, caption)| {
        plot(title, caption, figures::against_share(study, &metric, title))
    });
    let mut points = match study.problems.len() {
        1 => "There is one problem, so the points stand side by side at its share of positive traces.",
        _ => "A point is one strategy on one problem; point at it for its name and value.",
    }
    .to_owned();
    if study.repeats > 1 {
        points += " Whiskers reach one standard deviation each way.";
    }
    let means = match study.problems.len() {
        1 => "",
        _ => " Large marks are means over the problems, and faint ones single problems.",
    };
    let time = plot(
        "Accuracy against time",
        &format!("Up and to the left is better: more accurate, and quicker.{means}"),
        figures::against_time(study, &format!("Seconds to {timed}, on one thread (log scale)")),
    );
    let size = plot(
        "Accuracy against ensemble size",
        "The vote of so many members, drawn at random from each ensemble. Where a line levels \
         off, more members add nothing.",
        figures::against_size(study),
    );
    format!(
        "<h2>Accuracy and variety</h2><p>{points}</p>\n<div class=\"charts\">{}</div>\n\
         <h2>What accuracy costs</h2>\n<div class=\"charts\">{time}{size}</div>\n",
        by_share.concat()
    )
}

fn closer_looks(study: &Study) -> String {
    let mut html = "<h2>What was learned</h2>\n".to_owned();
    if study.runs.len() > 1 {
        html += "<p>These are the models of the first seed. The automaton comes from the most \
                 accurate ensemble, and the traces from the most accurate one whose members \
                 differ.</p>\n";
    }
    if study.problems.len() == 1 {
        return html + &closer_look(study, 0);
    }
    for (place, problem) in study.problems.iter().enumerate() {
        let summaries = study.summaries(Some(place));
        let Some(best) = best(summaries.iter()) else { continue };
        let training = problem.training_traces.map(|count| format!("{count} training and "));
        html += &format!(
            "<details{}><summary>{} <small>{}{} test traces; best: {}, {}</small></summary>\n{}{}\
             </details>\n",
            if place == 0 { " open" } else { "" },
            escaped(&problem.name),
            training.unwrap_or_default(),
            best.runs[0].scores.traces,
            escaped(&study.strategies[best.strategy]),
            BALANCED_ACCURACY.shown(best.spread(&BALANCED_ACCURACY)),
            table(study, Some(place)),
            closer_look(study, place),
        );
    }
    html
}

/// The heat maps of all ensembles on a problem, and more of the most accurate one.
fn closer_look(study: &Study, problem: usize) -> String {
    let mut summaries = study.summaries(Some(problem));
    summaries.retain(|summary| summary.runs[0].portrait.is_some());
    let is_ensemble = |summary: &&Summary<'_>| summary.runs[0].scores.members > 1;
    let ensembles = summaries.iter().filter(is_ensemble);
    let chosen = best(ensembles.clone()).or_else(|| best(summaries.iter()));
    let Some((run, portrait)) = chosen.and_then(portrayed) else { return String::new() };
    let name = escaped(&study.strategies[run.strategy]);

    let mut html = String::new();
    let mut drawn = "Follow a trace from the start; it gets the label of the state where it ends. \
                     States have the numbers of the model file."
        .to_owned();
    if run.scores.members > 1 {
        html += &heat_maps(study, ensembles.clone().filter_map(portrayed).collect());
        let is_split =
            |of: &&Summary<'_>| portrayed(of).is_some_and(|(_, p)| !p.disputes.is_empty());
        let (run, portrait) =
            best(ensembles.filter(is_split)).and_then(portrayed).unwrap_or((run, portrait));
        html += &figure(
            &format!(
                "Traces on which members of {} disagree most",
                escaped(&study.strategies[run.strategy])
            ),
            "The test traces with the closest votes. More training traces like these are likely \
             to help most.",
            &disputes(&portrait.disputes),
        );

        drawn += " An arrow’s percentage is the share of the ensemble, by weight, that has this \
                  transition too; 100% is not written.";
    }
    let drawing = format!("<div class=\"wide drawing\">{}</div>", portrait.diagram.svg());
    html + &figure(&format!("The representative automaton of {name}"), &drawn, &drawing)
}

fn portrayed<'s>(summary: &Summary<'s>) -> Option<(&'s Run, &'s Portrait)> {
    Some((summary.runs[0], summary.runs[0].portrait.as_ref()?))
}

fn heat_maps(study: &Study, mut ensembles: Vec<(&Run, &Portrait)>) -> String {
    ensembles.retain(|(_, portrait)| !portrait.agreement.is_empty());
    let shades = Shades::spanning(ensembles.iter().map(|(_, portrait)| *portrait));
    let map = |&(run, portrait): &(&Run, &Portrait)| {
        let (shown, all) = (portrait.members.len(), run.scores.members);
        let part = if shown < all { format!("{shown} of ") } else { String::new() };
        let (name, map) = (escaped(&study.strategies[run.strategy]), shades.map(portrait));
        format!("<div><h4>{name} <small>{part}{all} members</small></h4>{map}</div>\n")
    };
    let content = match ensembles.iter().map(map).collect::<String>() {
        maps if maps.is_empty() => "<p class=\"none\">There are too many members.</p>".to_owned(),
        maps => format!("<div class=\"maps\">{maps}</div>{}", shades.legend()),
    };
    figure(
        "Agreement between members",
        "A cell is a pair of members: the brighter, the more often they give the same answer. \
         Bright blocks are families of near copies, and a dark stripe is a member on its own.",
        &content,
    )
}

fn disputes(disputes: &[Dispute]) -> String {
    if disputes.is_empty() {
        return "<p class=\"none\">All members agree on every test trace.</p>".to_owned();
    }
    let row = |Dispute { line, length, symbols, label, predicted, share }: &Dispute| {
        let mut trace: String =
            symbols.iter().map(|name| code(&shortened(name, 40)) + " ").collect();
        if *length == 0 {
            trace += "<small>the empty trace</small>";
        } else if *length > symbols.len() {
            trace += &format!("<small>and {} more</small>", length - symbols.len());
        }
        let is_wrong = label.as_ref().is_some_and(|label| label != predicted);
        format!(
            "<tr><td>{line}</td><td>{trace}</td><td>{}</td><td>{}{}</td><td><span class=\"bar\">\
             <span style=\"width:{percent:.0}%\"></span></span>{percent:.0}%</td></tr>\n",
            escaped(&shortened(label.as_deref().unwrap_or("-"), 24)),
            escaped(&shortened(predicted, 24)),
            if is_wrong { " <em>wrong</em>" } else { "" },
            percent = 100.0 * share,
        )
    };
    format!(
        "<div class=\"wide\"><table class=\"traces\"><tr><th>line</th><th>trace</th><th>label</th>\
         <th>vote</th><th>share of the vote</th></tr>\n{}</table></div>",
        disputes.iter().map(row).collect::<String>()
    )
}
