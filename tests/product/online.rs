//! `particle`, `mixture`, streams and cross-validation.

use mergeforest::metrics::auc;
use proptest::prelude::{Just, prop_oneof, proptest};
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde_json::Value;

use crate::common::{Folder, column, mean, repo};
use crate::running::Running;

fn lines(
    count: usize,
    seed: u64,
    mut line: impl FnMut(usize, &mut ChaCha8Rng) -> String,
) -> String {
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    (0..count).map(|row| line(row, &mut rng) + "\n").collect()
}

fn normal(rng: &mut ChaCha8Rng) -> f64 {
    (0..12).map(|_| rng.random::<f64>()).sum::<f64>() - 6.0
}

/// A walk round four symbols that mostly moves by `step`. Every symbol is equally common.
fn walk(step: usize, rng: &mut ChaCha8Rng) -> String {
    let (mut place, mut symbols) = (rng.random_range(0..4), Vec::new());
    for _ in 0..rng.random_range(6..14) {
        symbols.push(["a", "b", "c", "d"][place]);
        place = (place + if rng.random_bool(0.7) { step } else { rng.random_range(0..4) }) % 4;
    }
    symbols.join(" ")
}

/// Records whose classes differ in the order of `text` and the mean of `size`.
fn records(count: usize, seed: u64) -> String {
    let row = |_, rng: &mut ChaCha8Rng| {
        let (label, step) = *[("up", 1), ("down", 3)].choose(rng).unwrap();
        format!("{label},{},{:.3}", walk(step, rng), step as f64 + normal(rng))
    };
    format!("label,text,size\n{}", lines(count, seed, row))
}

const FIELDS: &str = "--fields label:class,text:pdfa,size:gaussian";

fn numbers(csv: &str, name: &str) -> Vec<f64> {
    column(csv, name).iter().map(|cell| cell.parse().unwrap()).collect()
}

fn json(folder: &Folder, arguments: &str) -> Value {
    serde_json::from_str(&folder.ok(&format!("{arguments} --json")).stdout).unwrap()
}

fn aucs(folder: &Folder, arguments: &str) -> Vec<f64> {
    let runs = json(folder, &format!("compare {arguments}"))["runs"].clone();
    runs.as_array().unwrap().iter().map(|run| run["auc"].as_f64().unwrap()).collect()
}

/// The output of a stream that must succeed, and its messages.
fn stream(folder: &Folder, arguments: &str, feed: &str) -> (String, String) {
    let outcome = folder.run(&format!("stream {arguments}"), feed);
    assert_eq!(outcome.code, Some(0), "{}", outcome.stderr);
    (outcome.stdout, outcome.stderr)
}

proptest! {
    #[test]
    fn auc_counts_the_pairs_in_order(
        cases in proptest::collection::vec((prop_oneof![Just(0.0), Just(-0.0), -1.0..1.0], proptest::bool::ANY), 0..30)
    ) {
        let scores = |kind: bool| cases.iter().filter(move |case| case.1 == kind).map(|case| case.0);
        let win = |a: f64, b: f64| if a == b { 0.5 } else { f64::from(u8::from(a > b)) };
        let wins: Vec<f64> = scores(true).flat_map(|a| scores(false).map(move |b| win(a, b))).collect();
        assert_eq!(auc(cases.clone()), mean(wins));
    }
}

#[test]
fn particles_are_a_model_like_any_other() {
    let folder = Folder::new();
    folder.write("train.txt", lines(400, 1, |_, rng| walk(1, rng)));
    folder.write("test.txt", "a b c d a b c d\nd c b a d c b a\na b c x a b c d\n");
    folder.copy("particle.ini", &repo("ini/particle.ini"));
    folder.ok("learn train.txt --ini particle.ini --outputfile one --threads 1");
    folder.ok("learn train.txt --ini particle.ini --outputfile three --threads 3");
    assert_eq!(folder.read("one.final.json"), folder.read("three.final.json"));

    let scored = folder.ok("predict one.final.json test.txt").stdout;
    let log = numbers(&scored, "log_probability");
    assert!(log[0] > log[1] + 10.0, "{scored}");
    assert_eq!(column(&scored, "anomalous")[2], "1");
    assert!(folder.ok("export one.final.json --member 2 --format dot").stdout.contains("digraph"));
}

#[test]
fn only_an_automaton_tells_classes_that_differ_in_order() {
    let folder = Folder::new();
    folder.write("order.csv", records(600, 1));
    let vary = "--vary fields=label:class,text:pdfa --vary fields=label:class,text:multinomial";
    let found = aucs(&folder, &format!("order.csv --folds 3 {vary}"));
    assert!(found[0] >= 0.95 && (found[1] - 0.5).abs() < 0.08, "{found:?}");
}

#[test]
fn cross_validation_never_learns_from_the_fold_that_it_tests() {
    let folder = Folder::new();
    let row = |row, rng: &mut ChaCha8Rng| format!("{},id{row},{}", rng.random_range(0..2), row % 3);
    folder.write("noise.csv", format!("label,id,part\n{}", lines(600, 1, row)));
    let noise = "noise.csv --fields label:class,id:multinomial";
    let found =
        aucs(&folder, &format!("{noise} --fold-column part --vary components=1,2 --vary seed=1,2"));
    assert!(found.len() == 4 && found.iter().all(|auc| (auc - 0.5).abs() < 0.1), "{found:?}");
    folder.fails(&format!("compare {noise} --fold-column fold"), 1, &["noise.csv:1", "`fold`"]);

    folder.ok("generate --outputfile p --style abbadingo --states 8 --traces 400");
    let found = aucs(&folder, "p.train.dat --folds 4 --strategies edsm,bmte --nrestimators 9");
    assert!(found.len() == 2 && found[0] > 0.8, "{found:?}");
}

#[test]
fn a_mixture_classifies_regresses_and_flags() {
    let folder = Folder::new();
    let row = |_, rng: &mut ChaCha8Rng| {
        let (label, centre) = *[("a", 0.0), ("b", 4.0), ("c", 8.0)].choose(rng).unwrap();
        let x = centre + normal(rng);
        format!("{label},{x:.4},{:.4}", 1000.0 * (x.sin() + 0.2 * normal(rng)))
    };
    folder.write("train.csv", format!("label,x,y\n{}", lines(2000, 1, row)));
    folder.write("test.csv", format!("label,x,y\n{}", lines(300, 2, row)));
    folder.ok("learn train.csv --fields label:class,x:gaussian,y:gaussian --outputfile m");
    assert_eq!(folder.files(), ["m.final.json", "test.csv", "train.csv"]);

    let scores = json(&folder, "evaluate m.final.json test.csv");
    let figure = |path: &str| scores.pointer(path).unwrap().as_f64().unwrap();
    assert!(figure("/accuracy") > 0.93 && figure("/auc") > 0.99, "{scores}");
    assert!(figure("/regression/y/rmse") < 270.0, "{scores}");
    assert!(
        figure("/regression/y/coverage") > 0.92 && figure("/anomalous_share") < 0.02,
        "{scores}"
    );

    folder.write("new.csv", "Today\r\n\r\nY;X\r\nNA;4,7\r\n-950;4,7\r\n950;40\r\n");
    let scored = folder.ok("predict m.final.json new.csv").stdout;
    assert_eq!(column(&scored, "predicted")[..2], ["b", "b"]);
    assert_eq!(column(&scored, "anomalous"), ["0", "0", "1"]);
    assert!(numbers(&scored, "log_odds_b")[0] > 2.0 && numbers(&scored, "log_odds_a")[0] < -2.0);
    let [low, estimate, high] = ["low_y", "estimate_y", "high_y"]
        .map(|name| column(&scored, name)[0].parse::<f64>().unwrap());
    assert!(low < -1000.0 && (estimate + 1000.0).abs() < 200.0 && high < 0.0, "{scored}");
    folder.fails("export m.final.json", 1, &["mixture", "no automata"]);
}

#[test]
fn the_example_runs() {
    let folder = Folder::new();
    folder
        .copy("s.csv", &repo("examples/data/sessions.csv"))
        .copy("m.ini", &repo("ini/mixture.ini"));
    assert!(aucs(&folder, "s.csv --ini m.ini --folds 2")[0] > 0.95);
}

#[test]
fn mistakes_are_named() {
    let folder = Folder::new();
    folder.write("d.csv", "label,n,x\na,1,2\nb,1.5,\"1,234\"\n");
    folder.fails("learn d.csv --heuristic-name mixture", 2, &["fields="]);
    folder.fails("learn d.csv --fields n:normal", 2, &["`normal`", "gaussian"]);
    folder.fails("learn d.csv --fields n:gaussian,z:beta", 1, &["d.csv:1", "`z`"]);
    folder.fails("learn d.csv --fields n:poisson", 1, &["d.csv:3", "`n`", "whole number"]);
    folder.fails("learn d.csv --fields x:gaussian", 1, &["d.csv:3", "thousands"]);
    folder.fails("stream --heuristic-name bmte", 2, &["particle or mixture"]);
    assert_eq!(folder.files(), ["d.csv"]);

    folder.ok("learn d.csv --fields label:class,n:gaussian --outputfile m");
    let model = folder.read("m.final.json");
    folder.write("bad.json", model.replace("\"class\":1", "\"class\":7"));
    folder.fails("predict bad.json d.csv", 1, &["bad.json", "damaged"]);
    folder.write("new.json", model.replace("\"version\":3", "\"version\":4"));
    folder.fails("predict new.json d.csv", 1, &["upgrade"]);
}

#[test]
fn a_malformed_line_is_reported_and_the_stream_goes_on() {
    let feed = "title\r\nlabel,text,size\r\nup,a b,1\r\nup,\"a b,1\r\n\r\nup,a b\r\nup,a,big\r\ndown,b a,\r\n";
    let (scored, messages) = stream(&Folder::new(), FIELDS, feed);
    assert_eq!(column(&scored, "line"), ["3", "8"]);
    for part in ["stdin:4: skipped: a quote", "stdin:6:", "stdin:7:", "skipped: 3"] {
        assert!(messages.contains(part), "no `{part}` in: {messages}");
    }
    let feed = "label,text,size\n\"u\np\",a,1\nup,a,1\nUp,a,1\n";
    let (scored, messages) = stream(&Folder::new(), FIELDS, feed);
    assert_eq!(column(&scored, "line"), ["4", "5"]);
    assert!(messages.contains("stdin:3:") && messages.contains("two classes"), "{messages}");
    let (scored, messages) = stream(&Folder::new(), "", "3 2\n1 2 a b\n1 5 a\n1 0\n");
    assert_eq!(column(&scored, "line"), ["2", "4"]);
    assert!(messages.contains("stdin:3:"), "{messages}");
}

#[test]
fn a_feed_is_read_as_the_file_would_be() {
    let folder = Folder::new();
    let scores = |feed: &str| column(&stream(&folder, "", feed).0, "log_probability");
    for (plain, feeds) in [
        ("a b\nb\na b a\n", ["1 2 a b\n0 1 b\n1 3 a b a\n", "# c\n3 2\n2 a b\n1 b\n3 a b a\n"]),
        ("7 8\n8\n7 8 7\n", ["1 2 7 8\n0 1 8\n1 3 7 8 7\n", "3 9\n1 2 7 8\n0 1 8\n1 3 7 8 7"]),
    ] {
        let expected = column(&stream(&folder, "--format lines", plain).0, "log_probability");
        assert_eq!(feeds.map(scores), [expected.clone(), expected]);
    }
    // The first line states its length only by chance.
    assert_eq!(scores("3 2 9 4\n3 7 9 4\n3 7 4\n"), scores("a b c d\na e c d\na e d\n"));

    for (flags, feed, code, part) in [
        ("--symbol-column event", "session\tevent\nA\topen\n", 2, "--id-column"),
        ("--id-column session --format lines", "a b\n", 2, "no columns"),
        ("--id-column sesion", "session,symb\n1,open\n", 1, "`session, symb`"),
        ("", "user,event\n1,open\n1,close\n", 1, "if this is a table"),
    ] {
        let refused = folder.run(&format!("stream {flags}"), feed);
        assert!(refused.code == Some(code) && refused.stderr.contains(part), "{}", refused.stderr);
    }
}

#[test]
fn a_stream_answers_its_first_trace_without_waiting_for_another() {
    for first in ["a\n", "open close\r", "1 2 a b\n", "9 9\n1 2 0 1\n", "5 5 22\n"] {
        let folder = Folder::new();
        let mut stream = Running::start(&folder, "mergeforest stream");
        stream.send(first);
        assert_eq!(column(&stream.answer(), "row"), ["1"], "{first:?}");
    }
}

#[test]
fn a_killed_stream_resumes_to_the_same_model() {
    let traces = lines(700, 1, |row, rng| walk(if row < 300 { 1 } else { 3 }, rng));
    let fading = format!("{FIELDS} --halflife 200 --downsample 0.5");
    for (settings, feed, head) in [(&*fading, records(700, 1), 1), ("--states 8", traces, 0)] {
        let folder = Folder::new();
        let (whole, _) =
            stream(&folder, &format!("{settings} --checkpoint whole --threads 3"), &feed);

        // Each answer is awaited before the next line is sent, so a stream that lags fails here.
        let line = format!("mergeforest stream {settings} --checkpoint cut --checkpoint-every 110");
        let mut killed = Running::start(&folder, &line);
        for (number, line) in feed.split_inclusive('\n').enumerate().take(400) {
            killed.send(line);
            if number >= head {
                assert_eq!(column(&killed.answer(), "row"), [(number + 1 - head).to_string()]);
            }
        }
        killed.kill();
        folder.write("copy", folder.read("cut"));

        folder.fails("stream --checkpoint cut", 2, &["--resume"]);
        folder.fails("stream --checkpoint cut --resume replay --seed 5", 2, &["seed=1"]);
        let rest = feed.lines().take(head).chain(feed.lines().skip(head + 330));
        let rest: String = rest.flat_map(|line| [line, "\n"]).collect();
        let wrong = folder.run("stream --checkpoint cut --resume replay", &rest);
        assert!(wrong.code == Some(1) && wrong.stderr.contains("--resume continue"));

        let (replayed, _) = stream(&folder, "--checkpoint cut --resume replay --threads 1", &feed);
        stream(&folder, "--checkpoint copy --resume continue", &rest);
        assert!(replayed.lines().skip(1).eq(whole.lines().skip(331)));
        assert!(
            folder.read("cut") == folder.read("whole")
                && folder.read("copy") == folder.read("whole")
        );
        folder.write("feed", &feed);
        assert_eq!(column(&folder.ok("predict cut feed").stdout, "log_probability").len(), 700);
    }
}

#[test]
fn a_checkpoint_scores_a_trace_alike_in_predict_and_in_the_stream() {
    // The model is refreshed at the 64th record, and not at the 75th.
    for seen in [1, 64, 75] {
        let folder = Folder::new();
        stream(&folder, "--states 8 --checkpoint c", &lines(seen, 1, |_, rng| walk(1, rng)));
        let mut flags = Vec::new();
        for trace in ["a b c d a b c d", "d c b a d c", "a b x d a b"] {
            folder.write("trace", trace).write("copy", folder.read("c"));
            let predicted = folder.ok("predict c trace").stdout;
            let (resumed, _) = stream(&folder, "--checkpoint copy --resume continue", trace);
            for name in ["log_probability", "anomaly_score", "anomalous"] {
                assert_eq!(column(&resumed, name), column(&predicted, name), "{seen}: {name}");
            }
            flags.extend(column(&resumed, "anomalous"));
        }
        assert_eq!([&flags[0], &flags[2]], ["0", if seen < 32 { "0" } else { "1" }], "{seen}");
    }
}

#[test]
fn new_symbols_are_not_anomalous_in_a_feed_where_they_are_usual() {
    let feed = lines(400, 1, |row, rng| format!("{} id{}", walk(1, rng), row / 2));
    let (scored, _) = stream(&Folder::new(), "--states 8 --buffer 1000", &feed);
    let flagged = mean(numbers(&scored, "anomalous")).unwrap();
    assert!(flagged < 0.1, "{flagged}");
}

#[test]
fn a_checkpoint_with_a_target_past_its_open_states_is_refused() {
    let folder = Folder::new();
    stream(&folder, "--checkpoint c", "a b\na\n");
    let mut saved: Value = serde_json::from_str(&folder.read("c")).unwrap();
    let pdfa = "/mergeforest/stream/filter/particles/0/components/0/fields/0";
    let states = saved.pointer_mut(&format!("{pdfa}/states")).unwrap();
    // Eight states are open at first, of the hundred that there may be.
    states[0]["transitions"][0][1] = states.as_array().unwrap().len().into();
    folder.write("c", saved.to_string());
    folder.fails(
        "stream --checkpoint c --resume continue",
        1,
        &["c: not a usable model", "damaged"],
    );
}

/// The rows at which drift is reported, and the loss of each row.
fn drifts(arguments: &str, feed: &str) -> (Vec<usize>, Vec<f64>) {
    let (scored, messages) = stream(&Folder::new(), arguments, feed);
    let flags = column(&scored, "drift");
    let rows: Vec<usize> = (0..flags.len()).filter(|&row| flags[row] == "1").collect();
    assert_eq!(messages.matches("drift:").count(), rows.len());
    (rows, numbers(&scored, "log_probability").iter().map(|log| -log).collect())
}

#[test]
fn a_switch_of_source_is_reported_and_the_loss_recovers() {
    let traces = lines(4000, 1, |row, rng| walk(if row < 2000 { 1 } else { 3 }, rng));
    let shift = |row, rng: &mut ChaCha8Rng| {
        format!("{}", normal(rng) + if row < 2000 { 0.0 } else { 50.0 })
    };
    let shifted = format!("x\n{}", lines(4000, 1, shift));
    for (arguments, feed) in
        [("--states 16", traces), ("--fields x:gaussian --components 1", shifted)]
    {
        let (rows, loss) = drifts(arguments, &feed);
        let [before, at, after] =
            [1000..2000, 2000..2020, 3000..4000].map(|rows| mean(loss[rows].to_vec()).unwrap());
        assert!(matches!(rows[..], [2000..2300]), "{arguments}: {rows:?}");
        assert!(at > before * 1.5 && after < before * 1.1, "{arguments}: {before} {at} {after}");
    }
}

#[test]
fn labels_that_change_their_meaning_are_drift_too() {
    let swapped =
        records(1000, 2).replace("up,", "was,").replace("down,", "up,").replace("was,", "down,");
    let (scored, messages) = stream(&Folder::new(), FIELDS, &(records(1000, 1) + &swapped));
    assert_eq!(messages.matches("drift:").count(), 1, "{messages}");
    let (labels, predicted) = (column(&scored, "label"), column(&scored, "predicted"));
    assert!((1500..2000).filter(|&row| labels[row] == predicted[row]).count() > 480);
}

#[test]
fn a_steady_stream_reports_no_drift() {
    assert_eq!(drifts(FIELDS, &records(8000, 3)).0, [0; 0]);
    assert_eq!(drifts("--states 16", &lines(8000, 3, |_, rng| walk(1, rng))).0, [0; 0]);
}

#[test]
fn fading_follows_a_change_and_down_sampling_stays_unbiased() {
    let folder = Folder::new();
    let estimate = |settings: &str, value: &dyn Fn(usize, &mut ChaCha8Rng) -> f64| {
        let feed = format!("x\n{}?\n", lines(20_000, 1, |row, rng| value(row, rng).to_string()));
        let arguments = format!("--fields x:exponential --components 1 --drift 0 {settings}");
        let (scored, _) = stream(&folder, &arguments, &feed);
        column(&scored, "estimate_x")[20_000].parse::<f64>().unwrap()
    };
    let step = |row, _: &mut ChaCha8Rng| if row < 19_000 { 1.0 } else { 3.0 };
    assert!((estimate("", &step) - 1.1).abs() < 0.01);
    assert!((estimate("--halflife 1000", &step) - 2.0).abs() < 0.06);

    let waiting = |_, rng: &mut ChaCha8Rng| -5.0 * rng.random::<f64>().ln();
    assert!((estimate("--downsample 0.1 --checkpoint c", &waiting) - 5.0).abs() < 0.3);
    let saved: Value = serde_json::from_str(&folder.read("c")).unwrap();
    let learned = saved["mergeforest"]["mixture"]["filter"]["steps"].as_u64().unwrap();
    assert!((1500..2800).contains(&learned), "{learned}");
}

#[test]
fn new_tokens_without_end_are_no_drift_and_do_not_make_the_learner_grow() {
    let size = |count: usize| {
        let folder = Folder::new();
        let feed = format!("a,b\n{}", lines(count, 1, |row, _| format!("x {row:06},y {row:06}")));
        let arguments =
            "--fields a:pdfa,b:multinomial --vocabulary 100 --nrestimators 2 --checkpoint c";
        let (scored, _) = stream(&folder, arguments, &feed);
        assert!(!column(&scored, "drift").contains(&"1".to_owned()));
        folder.read("c").len() as f64
    };
    assert!(size(30_000) < 1.2 * size(10_000));
}
