//! Reports and drawings: what they say, and how they look in a browser.

use std::process::Command;
use std::time::Duration;

use mergeforest::settings::Strategy;
use mergeforest::{Model, Settings, files::Text, generate::Recipe, learn, metrics, report};
use serde_json::json;

use crate::common::{Folder, column, repo};

const AWKWARD: [&str; 4] =
    ["<script>", "\"", "&lt;'", "a-very-long-name-for-an-event-of-some-kind"];

/// Opens `page.html` in a frame, so that the report itself is tested as it was written, and
/// replaces its own content by the faults that it finds and the words that it sees.
const AUDIT: &str = r#"<!doctype html><meta charset="utf-8"><body>
<iframe src="page.html" width="1200" height="900"></iframe>
<script>onload = () => {
  const page = frames[0].document, faults = [];
  const all = (selector, root = page) => [...root.querySelectorAll(selector)];
  const box = (element) => element.getBoundingClientRect();
  const meet = (a, b) => Math.min(a.right, b.right) - Math.max(a.left, b.left) > 1
    && Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 1;
  const within = (a, b) => a.left > b.left - 1 && a.right < b.right + 1
    && a.top > b.top - 1 && a.bottom < b.bottom + 1;
  all("details").forEach((details) => details.open = true);
  for (const entry of frames[0].performance.getEntriesByType("resource"))
    faults.push("request: " + entry.name);
  for (const element of all("script, [src], [href]:not([href^='data:'])"))
    faults.push("request or script: " + element.tagName);
  for (const width of [1200, 420]) {
    document.querySelector("iframe").width = width;
    if (page.documentElement.scrollWidth > width) faults.push("too wide at " + width);
    for (const svg of all("svg")) {
      const labels = all("text", svg).map((text) => [text, box(text)]);
      labels.forEach(([text, place], index) => {
        const frame = text.parentNode.querySelector(":scope > title + rect") ?? svg;
        if (!within(place, box(frame)) || !within(place, box(svg)))
          faults.push("clipped: " + text.textContent);
        if (width == 1200 && Math.min(place.height, 2 * place.width) < 10)
          faults.push("tiny: " + text.textContent);
        for (const [other, there] of labels.slice(0, index))
          if (meet(place, there)) faults.push(`overlap: ${text.textContent}, ${other.textContent}`);
      });
    }
  }
  const words = (selector) => all(selector).map((element) => element.textContent);
  const found = { faults, headings: words("h1, h3"), traces: words("td code"), drawn: words("text"),
    boxes: words(".boxes > span"), dots: words(".boxes circle"), tiles: words(".grid td[style]") };
  document.body.textContent = "@@" + JSON.stringify(found)
    .replace(/[^ -~]|[<>&@]/g, (c) => "\\u" + c.charCodeAt(0).toString(16).padStart(4, "0")) + "@@";
}</script>"#;

#[derive(Debug, serde::Deserialize)]
struct Audit {
    faults: Vec<String>,
    headings: Vec<String>,
    traces: Vec<String>,
    drawn: Vec<String>,
    boxes: Vec<String>,
    dots: Vec<String>,
    tiles: Vec<String>,
}

fn audit(folder: &Folder) -> Audit {
    folder.write("audit.html", AUDIT);
    let profile = tempfile::tempdir().unwrap();
    let is_root = Command::new("id").arg("-u").output().is_ok_and(|id| id.stdout == b"0\n");
    let flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-sync \
                 --disable-background-networking --disable-component-update \
                 --allow-file-access-from-files --enable-logging=stderr --dump-dom";
    let output = assert_cmd::Command::new("chromium")
        .args(flags.split_whitespace().chain(is_root.then_some("--no-sandbox")))
        .arg(format!("--user-data-dir={}", profile.path().display()))
        .arg(format!("file://{}", folder.path("audit.html").display()))
        .timeout(Duration::from_secs(120))
        .output()
        .expect("chromium is not on PATH");
    let [dom, log] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    let found = dom.split("@@").nth(1).and_then(|found| serde_json::from_str(found).ok());
    let mut audit: Audit = found.unwrap_or_else(|| panic!("the audit did not finish: {log}"));
    audit.faults.extend(log.lines().filter(|line| line.contains(":CONSOLE")).map(str::to_owned));
    audit
}

/// A report of a single run has no charts.
fn assert_sound(audit: &Audit, has_charts: bool) {
    assert_eq!(audit.faults, [""; 0]);
    let has = |figure| audit.headings.iter().any(|heading| heading.contains(figure));
    let charts = "Balanced accuracy,Double fault,Entropy,Agreement connectivity,against time,\
                  against ensemble size";
    charts.split(',').for_each(|chart| assert_eq!(has(chart), has_charts, "{chart}"));
    for figure in
        "confusion matrix,Agreement between members,disagree most,representative".split(',')
    {
        assert!(has(figure), "no {figure}");
    }
}

#[test]
#[ignore = "needs Chromium"]
fn the_audit_finds_every_kind_of_fault() {
    let folder = Folder::new();
    folder.write(
        "page.html",
        "<!doctype html><img src=absent.png><script>undefined()</script><svg width=2000 height=50>\
         <text y=20>one</text><text x=5 y=22>two</text><text y=55>three</text>\
         <text x=99 y=20 font-size=5>four</text></svg>",
    );
    let faults = audit(&folder).faults.join("\n");
    for fault in ["IMG", "TypeError", "overlap: two, one", "clipped: three", "tiny: four", "wide"] {
        assert!(faults.contains(fault), "no {fault} in {faults}");
    }
}

#[test]
#[ignore = "needs Chromium"]
fn awkward_names_show_as_text_in_the_reports_of_one_problem_and_one_model() {
    let folder = Folder::new();
    let problem = Recipe::stamina(6, AWKWARD.len(), 200).generate(3).unwrap();
    for (name, sample) in [("<b>.train.csv", problem.train), ("<b>.test.csv", problem.test)] {
        let mut log = csv::Writer::from_path(folder.path(name)).unwrap();
        log.write_record(["id", "symb", "type"]).unwrap();
        for (id, trace) in sample.iter().enumerate() {
            let is_positive = sample.labels().name(trace.label.unwrap().0) == "1";
            let label = if is_positive { "</svg>" } else { "<!--" };
            for symbol in trace.symbols {
                let symbol: usize = sample.alphabet().name(symbol.0).parse().unwrap();
                log.write_record([&id.to_string(), AWKWARD[symbol], label]).unwrap();
            }
        }
    }
    folder.ok("learn <b>.train.csv --heuristic-name bmte --outputfile <i>");
    for command in [
        "compare <b>.train.csv --strategies edsm,random_walk,bmte --repeats 2",
        "evaluate <i>.final.json <b>.test.csv",
    ] {
        folder.ok(&format!("{command} --report page.html"));
        let audit = audit(&folder);
        assert_sound(&audit, command.starts_with("compare"));
        assert!(audit.headings[0].contains(" on <b>.t"), "{}", audit.headings[0]);
        for symbol in &AWKWARD[..3] {
            assert!(audit.traces.iter().any(|shown| shown == symbol), "{symbol} in {audit:?}");
            assert!(audit.drawn.iter().any(|shown| shown.contains(symbol)), "{symbol}: {audit:?}");
        }
    }
}

#[test]
#[ignore = "needs Chromium"]
fn the_report_of_twenty_problems_is_legible() {
    let (folder, mut files) = (Folder::new(), String::new());
    for seed in 1..=20 {
        let size = format!("--states {} --alphabet {}", 4 + 2 * seed, [2, 5, 12, 40][seed % 4]);
        folder.ok(&format!("generate --outputfile {seed} --seed {seed} --traces 200 {size}"));
        files += &format!("{seed}.train.dat ");
    }
    folder.ok(&format!(
        "compare {files} --repeats 2 --nrestimators 9 --effort 0.01 --report page.html"
    ));
    let audit = audit(&folder);
    assert_sound(&audit, true);
    assert_eq!(audit.drawn.iter().filter(|text| *text == "start").count(), 20);
}

#[test]
#[ignore = "needs Chromium"]
fn the_report_of_a_grid_shows_each_fold_and_each_mean_in_its_place() {
    let folder = Folder::new();
    let sessions = std::fs::read_to_string(repo("examples/data/sessions.csv")).unwrap();
    folder.write("<b>.csv", sessions.replacen("pause", "<script>", 1));
    let fields = ["<script>:exponential,kilobytes:gaussian,client:multinomial", "errors:poisson"];
    let [long, short] = fields.map(|fields| format!("--vary fields=label:class,{fields}"));
    let grid = format!("--vary components=1,2,4 {long} {short}");
    let csv =
        folder.ok(&format!("compare <b>.csv {grid} --folds 4 --csv --report page.html")).stdout;

    let audit = audit(&folder);
    assert_eq!(audit.faults, [""; 0]);
    let figures = ["Spread of AUC over folds", "AUC over components and fields"];
    assert_eq!(audit.headings, ["mixture on <b>.csv", figures[0], figures[1]]);
    assert_eq!(audit.boxes[2], format!("mixture components=2 fields=label:class,{}", fields[0]));
    assert_eq!((audit.dots.len(), audit.tiles.len()), (6 * 4, 6));
    for (tile, auc) in audit.tiles.iter().zip(column(&csv, "auc")) {
        let [shown, auc] = [&tile[..5], &auc].map(|text| text.parse::<f64>().unwrap());
        assert!((shown - auc).abs() < 0.000_51, "{:?} and {csv}", audit.tiles);
    }
}

#[test]
#[ignore = "needs Chromium"]
fn the_report_of_cross_validated_traces_is_legible() {
    let folder = Folder::new();
    for seed in 1..=2 {
        folder.ok(&format!("generate --outputfile {seed} --seed {seed} --traces 200 --states 8"));
    }
    folder
        .ok("compare 1.train.dat 2.train.dat --folds 3 --repeats 2 --strategies bmte,random_walk \
               --vary nrestimators=1,5 --vary seed=1,9 --report page.html");
    let audit = audit(&folder);
    assert_eq!(audit.faults, [""; 0]);
    assert_eq!((audit.dots.len(), audit.tiles.len()), (2 * 8 * 3, 2 * 8));
}

/// A model over `a` with the labels `x` and `y`, which rejects by `y`. Each member is a weight
/// and the target of each state; the last state has the label `x`.
fn chains(members: &[(f64, &[i64])]) -> Model {
    let member = |&(weight, targets): &(f64, &[i64])| {
        let ids = 0..targets.len() as i64;
        let (last, visits) = (ids.end - 1, |id| 1000 - id);
        json!({
            "weight": weight,
            "states": ids.clone().flat_map(|id| [id, 0, 1, 1]).collect::<Vec<_>>(),
            "edges": targets.iter().flat_map(|&target| [0, target, 1]).collect::<Vec<_>>(),
            "tallies": ids.flat_map(|id| [(id != last).into(), 1, visits(id)]).collect::<Vec<_>>(),
        })
    };
    let file = json!({ "mergeforest": {
        "version": 1, "settings": {}, "labels": ["x", "y"], "alphabet": ["a"], "rejecting": 1,
        "representative": 0, "doubt": 0.0, "members": members.iter().map(member).collect::<Vec<_>>(),
    }});
    Model::parse(&Text::new("chains", &file.to_string())).unwrap()
}

#[test]
fn an_arrow_shows_the_weight_of_the_members_that_share_it() {
    // The second member has the way out but not the way back; the third has only the way back.
    let model = chains(&[(6.0, &[1, 0]), (3.0, &[1, 1]), (1.0, &[0])]);
    let svg = report::drawing(&model, model.representative());
    let supports: Vec<&str> = svg.split("support ").skip(1).map(|rest| &rest[..3]).collect();
    assert_eq!(supports, ["90%", "70%"]);
    assert!(svg.contains("accepts: label “x”") && svg.contains("arrow: label “y”"));
    assert!(svg.contains("1000 visits, label x"));
    assert_eq!(svg.matches("visits, label").count(), 1);
    assert!(!svg.contains("Cut down"));
}

#[test]
fn a_large_automaton_is_cut_down_and_says_so() {
    let model = chains(&[(1.0, &(1..=500).map(|next| next % 500).collect::<Vec<_>>())]);
    let svg = report::drawing(&model, model.representative());
    assert!(svg.contains("21 of 500 states and 20 of 500 transitions"), "{svg}");
    assert_eq!(svg.matches("<title>state ").count(), 21);
}

#[test]
fn growth_ends_at_the_accuracy_of_the_whole_ensemble() {
    let problem = Recipe::stamina(20, 4, 200).generate(1).unwrap();
    for strategy in [Strategy::RandomWalk, Strategy::Forest] {
        let mut settings = Settings::for_strategy(strategy);
        (settings.learner.members, settings.learner.effort) = (Some(10), 0.02);
        let model = learn(&problem.train, &settings, &()).unwrap().model;
        let (size, accuracy) = *metrics::growth(&model, &problem.test).last().unwrap();
        let whole = metrics::evaluate(&model, &problem.test).unwrap();
        assert_eq!(size, whole.members);
        assert!((accuracy - whole.balanced_accuracy).abs() < 1e-9, "{strategy}");
    }
}

#[test]
fn names_stay_text_in_every_part_of_a_page() {
    let folder = Folder::new();
    let trace = |number: u32| {
        let symbols = format!("{number:b}").replace('0', "<x>0 ").replace('1', "<x>1 ");
        format!("<x>{} {} {symbols}\n", number * number % 17 % 3, number.ilog2() + 1)
    };
    let traces = format!("99 2\n{}", (1..100).map(trace).collect::<String>());
    folder.write("<x>a.dat", &traces).write("<x>b.dat", &traces);
    let flags = "--strategies bmte --nrestimators 5 --rejecting-label <x>0 --report page.html";
    for files in ["<x>a.dat", "<x>a.dat <x>b.dat"] {
        folder.ok(&format!("compare {files} {flags}"));
        let page = folder.read("page.html");
        assert!(!page.contains("<x>") && page.contains("<code>&#60;x&#62;1</code>"), "{page}");
        assert!(page.contains("label &lt;x&gt;1</title>") && !page.contains("&#60;svg"), "{page}");
    }
}

#[test]
fn the_most_accurate_model_is_drawn_even_if_it_has_one_member() {
    let folder = Folder::new();
    folder.ok("generate --outputfile p --style abbadingo --states 8 --traces 200");
    folder.ok("compare p.train.dat --strategies edsm,random_walk --nrestimators 3 --report r.html");
    let page = folder.read("r.html");
    assert!(page.contains("automaton of edsm") && page.contains("members of random_walk disagree"));
}

#[test]
#[ignore = "needs Chromium"]
fn the_reports_of_a_log_and_of_a_protocol_are_legible() {
    let folder = crate::unlabelled::orders();
    let mail = repo("examples/data/mail.dot");
    folder.ok(&format!("generate --machine {mail} --outputfile mail --traces 30"));
    for (data, figure) in [
        ("orders.train.csv", "most anomalous"),
        ("mail.train.csv --id-column id --symbol-column input --output-column output", "wrongly"),
    ] {
        folder.ok(&format!("compare {data} --effort 0.1 --report page.html"));
        let audit = audit(&folder);
        assert_eq!(audit.faults, [""; 0]);
        assert!(audit.headings.iter().any(|heading| heading.contains(figure)), "{audit:?}");
        assert!(audit.drawn.iter().any(|text| text == "start"));
    }
}

#[test]
fn the_report_of_one_classifier_has_its_confusion_matrix_and_no_charts() {
    let folder = Folder::new();
    folder.write("train.dat", "2 2\nyes 1 a\nno 1 b\n");
    folder.write("test.dat", "6 2\nyes 1 a\nyes 1 a\nyes 1 a\nyes 1 b\nyes 1 b\nno 1 b\n");
    folder.ok("learn train.dat --format abbadingo --heuristic-name evidence_driven --outputfile m");
    folder.ok("evaluate m.final.json test.dat --report r.html");
    let page = folder.read("r.html");
    assert!(page.contains(r#"<tr><th>yes</th><td class="main">3</td><td>2</td></tr>"#), "{page}");
    assert!(page.contains(r#"<tr><th>no</th><td>0</td><td class="main">1</td></tr>"#));
    assert!(!page.contains(r#"<div class="charts">"#));
}

#[test]
#[ignore = "needs Chromium"]
fn the_report_of_two_logs_is_legible() {
    let folder = Folder::new();
    let log = |rare: usize| {
        let trace = |case: usize| match case < rare {
            true => format!("{case},open\n{case},<b>\n"),
            false => format!("{case},open\n{case},read\n{case},close\n"),
        };
        format!("id,symb\n{}", String::from_iter((0..300).map(trace)))
    };
    folder.write("a.csv", log(0)).write("b.csv", log(90)).ok("diff a.csv b.csv --report page.html");
    let audit = audit(&folder);
    assert_eq!(audit.faults, [""; 0]);
    assert!(audit.drawn.iter().any(|line| line.contains("new: 0% → 30%")), "{audit:?}");
}
