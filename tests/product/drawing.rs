//! Drawings of logs: what stands out, what is left out, and that they say so.

use std::collections::{BTreeMap, BTreeSet};

use mergeforest::automaton::Builder;
use mergeforest::flexfringe::dot;
use mergeforest::model::Members;
use mergeforest::report::{self, Detail};
use mergeforest::{Model, Sample, Symbol};
use proptest::prelude::*;

use crate::common::{Folder, shared};

/// The words of an SVG picture that can be seen, a line each.
pub fn visible_lines(svg: &str) -> Vec<String> {
    let line = |rest: &str| {
        let element = rest.split("</text>").next().unwrap();
        element.split('<').map(|piece| piece.split_once('>').unwrap().1).collect::<String>()
    };
    svg.split("<text ").skip(1).map(line).collect()
}

/// The steps of the main path, from the start on, each without its line breaks.
pub fn main_path(svg: &str) -> Vec<String> {
    let place = |group: &str, key: &str| {
        let value = group.split(&format!(" {key}=\"")).nth(1).unwrap();
        value.split('"').next().unwrap().parse::<f64>().unwrap()
    };
    let labels = svg.split("<g><title>").filter(|group| group.contains("fill=\"#e6f0fb\""));
    let centre =
        |g: &str| place(g, "x") + place(g, "y") + (place(g, "width") + place(g, "height")) / 2.0;
    let mut labels: Vec<_> = labels.collect();
    labels.sort_by(|a, b| centre(a).total_cmp(&centre(b)));
    let steps =
        |group| Vec::from_iter(visible_lines(group).join(" ").split(" → ").map(str::to_owned));
    labels.into_iter().flat_map(steps).collect()
}

/// The prefix tree of `traces` without labels, each with its number of copies.
fn tree(traces: &[(usize, Vec<String>)]) -> Model {
    let mut sample = Sample::default();
    for (copies, events) in traces {
        (0..*copies).for_each(|_| sample.push(Some("0"), events).unwrap());
    }
    let mut children = vec![BTreeMap::<Symbol, usize>::new()];
    for trace in sample.iter() {
        trace.symbols.iter().fold(0, |node, &symbol| {
            let new = children.len();
            let child = *children[node].entry(symbol).or_insert(new);
            children.resize(new.max(child + 1), BTreeMap::new());
            child
        });
    }
    let mut builder = Builder::default();
    for (node, children) in children.iter().enumerate() {
        builder.state(node as i32);
        for (&symbol, &child) in children {
            builder.edge(symbol, child as i32, 0);
        }
    }
    Model::over(&sample, Members::equal(vec![builder.count(&sample).unwrap()]), None).unwrap()
}

fn words(text: &str) -> Vec<String> {
    text.split(',').map(str::to_owned).collect()
}

/// The source, target, symbol and count of each edge of a dot file.
fn edges(dot: &str) -> Vec<(String, String, String, u64)> {
    let edge = |line: &str| {
        let (from, rest) = line.trim().split_once(" -> ")?;
        let (to, rest) = rest.split_once(" [label=\"")?;
        let (symbol, count) = rest.split('"').next()?.trim().rsplit_once(" ×")?;
        Some((from.into(), to.into(), symbol.into(), count.parse().ok()?))
    };
    dot.lines().filter_map(edge).collect()
}

fn dot_of(model: &Model, share: f64) -> String {
    let (mut text, view) = (Vec::new(), model.view(model.representative()));
    dot::write_in_detail(&mut text, view, Detail::new(share).unwrap()).unwrap();
    String::from_utf8(text).unwrap()
}

fn logs() -> impl Strategy<Value = Vec<(usize, Vec<String>)>> {
    prop::collection::vec((1..40usize, prop::collection::vec("[a-d]", 1..6)), 1..25)
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(60))]

    #[test]
    fn detail_keeps_the_most_used_transitions_in_reach(log in logs(), share in 0.01..1.0) {
        let model = tree(&log);
        let (all, text) = (edges(&dot_of(&model, 1.0)), dot_of(&model, share));
        let drawn = edges(&text);
        let events: usize = log.iter().map(|(copies, trace)| copies * trace.len()).sum();
        prop_assert_eq!(all.iter().map(|edge| edge.3).sum::<u64>(), events as u64);

        // In a tree the way to a transition is used no less than it, so nothing is added.
        let mut counts: Vec<u64> = all.iter().map(|edge| edge.3).collect();
        counts.sort_unstable_by(|a, b| b.cmp(a));
        let carried = |count: usize| counts[..count].iter().sum::<u64>();
        let fewest = (0..).find(|&count| carried(count) as f64 >= share * events as f64).unwrap();
        prop_assert_eq!((drawn.len(), drawn.iter().map(|e| e.3).sum()), (fewest, carried(fewest)));
        let entered: BTreeSet<&str> = drawn.iter().map(|edge| &*edge.1).chain(["-1"]).collect();
        prop_assert!(drawn.iter().all(|edge| entered.contains(&*edge.0)));
        let said = format!("{fewest} of {} transitions", all.len());
        prop_assert_eq!(text.contains(&said), fewest < all.len());
    }

    #[test]
    fn the_main_path_of_a_prefix_tree_is_a_commonest_trace(log in logs()) {
        let mut copies = BTreeMap::new();
        log.iter().for_each(|(count, trace)| *copies.entry(trace.clone()).or_insert(0) += count);
        let model = tree(&log);
        let labels = main_path(&report::drawing(&model, model.representative()));
        let path: Vec<String> = labels.iter().map(|label| label[..1].to_owned()).collect();
        prop_assert_eq!(copies.get(&path), copies.values().max());
    }
}

#[test]
fn a_log_is_drawn_with_counts_and_widths_and_without_labels() {
    let folder = Folder::new();
    let log = "open read close\n".repeat(400) + &"open write close\n".repeat(100) + "open crash\n";
    folder.write("log.txt", log).ok("learn log.txt --outputfile m");
    let (dot, svg) =
        (folder.read("m.final.dot"), folder.ok("export m.final.json --format svg").stdout);
    let lines = visible_lines(&svg);
    for label in ["open ×501", "read ×400", "write ×100", "crash ×1"] {
        assert!(lines.iter().any(|line| line == label) && dot.contains(label), "{label}: {dot}");
    }
    assert!(main_path(&svg)[1].starts_with("read"));
    for (label, width) in [("open ×501", "7.00"), ("write ×100", "2.20"), ("crash ×1", "1.01")] {
        assert!(dot.contains(&format!("{label}\" penwidth={width}")), "{dot}");
    }
    assert!(svg.contains("stroke-width=\"7.0\"") && svg.contains("stroke-width=\"1.0\"/><path"));
    for invented in ["label “", "label 0", "reject", "accept", "fin:", "Cut down"] {
        assert!(!svg.contains(invented) && !dot.contains(invented), "{invented}");
    }

    for format in ["svg", "dot"] {
        let cut = folder.ok(&format!("export m.final.json --format {format} --detail 0.9")).stdout;
        assert!(cut.contains("read") && !cut.contains("crash") && !cut.contains("write"), "{cut}");
        assert!(cut.contains("Cut down") && cut.contains("93.2%"), "{cut}");
    }
    folder.fails("export m.final.json --format svg --detail 90", 2, &["--detail", "at most 1"]);
    folder.fails("export m.final.json --detail 0.5", 2, &["--format svg"]);
}

#[test]
fn a_classifier_of_traces_with_one_label_is_drawn_without_labels() {
    let folder = Folder::new();
    folder.write("one.dat", "2 2\n1 2 a b\n1 1 a\n");
    folder.ok("learn one.dat --heuristic-name evidence_driven --outputfile m");
    let svg = folder.ok("export m.final.json --format svg").stdout;
    assert!(svg.contains("traces end here") && !svg.contains("reject"), "{svg}");
}

#[test]
fn the_usual_drawing_leaves_out_rare_branches_and_ends_the_others() {
    let mut log = vec![(1000, words("a,b,c")), (120, words("a,x,y,z"))];
    log.extend((0..30).map(|rare| (1, words(&format!("a,rare{rare}")))));
    let model = tree(&log);
    let lines = visible_lines(&report::drawing(&model, model.representative())).join(" ");
    // 95% of the events are carried without `z`.
    assert!(lines.contains("z ×120") && lines.contains("end ×120") && !lines.contains("rare"));
    let said = "7 of 37 states and 6 of 36 transitions, which carry 99.1% of the events";
    assert!(lines.contains(said), "{lines}");
    assert!(lines.contains("x ×120 → y ×120 → z ×120"), "{lines}");
}

#[test]
fn a_long_main_path_is_whole_and_a_branch_that_does_not_fit_is_not_begun() {
    let chain = |name: &str, length| (0..length).map(|at| format!("{name}{at}")).collect();
    let model = tree(&[(9, chain("main", 30)), (8, chain("side", 40)), (7, chain("last", 30))]);
    let svg = report::drawing(&model, model.representative());
    assert_eq!(main_path(&svg).len(), 30);
    assert!(svg.contains("side39") && !svg.contains("last0") && svg.contains("70 of 100 tr"));
    // Each chain is one box, and the start tells of the branch that is left out.
    assert_eq!(svg.matches(" times</title>").count(), 2);
    assert!(visible_lines(&svg).contains(&"other ×7".to_owned()));
}

#[test]
fn the_main_path_is_a_whole_trace_and_every_common_way_to_end_is_drawn() {
    // 40 traces stop after `open`. The others take one of 30 ways, which is rarer than that, and nearly
    // all events are those of a loop.
    let mut sample = Sample::default();
    (0..40).for_each(|_| sample.push(Some("0"), ["open"]).unwrap());
    for case in 0..900 {
        let end = if case % 13 == 0 { "approve" } else { "decline" };
        let trace = format!("open,way{},{}{end}", case % 30, "call,".repeat(50));
        sample.push(Some("0"), words(&trace)).unwrap();
    }
    let (mut builder, symbol) =
        (Builder::default(), |name: &str| Symbol(sample.alphabet().number(name).unwrap()));
    builder.state(0).edge(symbol("open"), 1, 0).state(1);
    for way in 0..30 {
        builder.edge(symbol(&format!("way{way}")), 2, 0);
    }
    builder.state(2).edge(symbol("call"), 2, 0).edge(symbol("decline"), 3, 0);
    builder.edge(symbol("approve"), 4, 0).state(3).state(4);
    let members = Members::equal(vec![builder.count(&sample).unwrap()]);
    let model = Model::over(&sample, members, None).unwrap();

    let svg = report::drawing(&model, model.representative());
    assert!(main_path(&svg).last().unwrap().starts_with("decline"), "{svg}");
    let lines = visible_lines(&svg).join(" ");
    assert!(
        ["approve ×70", "end ×70", "other ×910"].iter().all(|it| lines.contains(it)),
        "{lines}"
    );
}

#[test]
fn long_names_are_wrapped_whole_and_none_is_hidden() {
    let long =
        |end| format!("T07-{}draft intern advice aspect {end}", "Determine necessity ".repeat(4));
    let names: Vec<String> = (0..12).map(long).chain(["x".repeat(200), "x".repeat(201)]).collect();
    let mut sample = Sample::default();
    sample.push(Some("0"), &names).unwrap();
    let mut builder = Builder::default();
    builder.state(0);
    for symbol in 0..names.len() {
        builder.edge(Symbol(symbol as u32), 0, 0);
    }
    let members = Members::equal(vec![builder.count(&sample).unwrap()]);
    let model = Model::over(&sample, members, None).unwrap();

    let lines = visible_lines(&report::drawing(&model, model.representative()));
    assert!(lines.iter().all(|line| line.chars().count() < 50), "{lines:?}");
    let shown = lines.concat().replace(' ', "");
    assert!(names.iter().all(|name| shown.contains(&(name.replace(' ', "") + "×1"))), "{shown}");
}

#[test]
fn a_small_classifier_over_many_symbols_is_drawn_whole() {
    let mut sample = Sample::default();
    for symbol in 0..600 {
        sample.push(Some(if symbol == 599 { "1" } else { "0" }), [symbol.to_string()]).unwrap();
    }
    let mut builder = Builder::default();
    builder.state(0);
    for symbol in 0..600 {
        builder.edge(Symbol(symbol), i32::from(symbol == 599), 0);
    }
    builder.state(1);
    let members = Members::equal(vec![builder.count(&sample).unwrap()]);
    let model = Model::over(&sample, members, None).unwrap();
    let lines = visible_lines(&report::drawing(&model, model.representative())).join(" ");
    let loops: Vec<String> = (0..599).map(|symbol| symbol.to_string()).collect();
    assert!(lines.contains(&(loops.join(", ") + " ×599")) && lines.contains("599 ×1"), "{lines}");
}

#[test]
fn too_much_detail_for_svg_is_refused_and_dot_has_it() {
    let model = tree(&[(1, vec!["a".to_owned(); 20_000])]);
    let refusal = report::drawing_in_detail(&model, model.representative(), Detail::ALL);
    assert!(refusal.unwrap_err().to_string().contains("20000 arrows"));
    assert_eq!(edges(&dot_of(&model, 1.0)).len(), 20_000);
}

#[test]
#[ignore = "needs ../shared"]
fn the_commonest_case_of_a_real_log_is_its_main_path() {
    let folder = Folder::new();
    for (log, path) in [
        ("helpdesk.xes.gz", "Assign seriousness,Take in charge ticket,Resolve ticket,Closed"),
        ("receipt.csv.gz", "Confirmation of receipt,T02,T04,T05,T06,T10"),
    ] {
        folder.copy(log, &shared(&format!("data/process/{log}")));
        folder.ok(&format!("learn {log} --outputfile m"));
        let labels = main_path(&folder.ok("export m.final.json --format svg").stdout);
        assert_eq!(labels.len(), words(path).len(), "{labels:?}");
        assert!(labels.iter().zip(words(path)).all(|(label, event)| label.starts_with(&event)));
    }
}

#[test]
#[ignore = "needs ../shared"]
fn the_drawing_of_the_loans_has_each_outcome() {
    let folder = Folder::new();
    folder.copy("loans.csv.gz", &shared("data/timed/loans.test.csv.gz"));
    folder.ok("learn loans.csv.gz --id-column case --symbol-column activity --outputfile m");
    let svg = folder.ok("export m.final.json --format svg").stdout;
    assert!(["A_APPROVED", "A_DECLINED", "A_CANCELLED"].iter().all(|it| svg.contains(it)));
}
