//! The flag and its promise, reasons, next events, and the figures of a model of normal traces.

use std::collections::HashSet;

use mergeforest::files::Text;
use mergeforest::metrics::Foresight;
use mergeforest::model::Score;
use mergeforest::settings::Strategy;
use mergeforest::{Finding, Fit, Model, Sample, Settings, learn};
use rand::seq::{IndexedRandom, index};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde_json::Value;

use crate::common::{Folder, column, mean, repo};

type Word = Vec<String>;

const EVENTS: usize = 10;

/// A random machine that writes logs. Each state has three events, with their targets and weights.
struct Process {
    states: Vec<Vec<(usize, usize, f64)>>,
    /// The chance of ending in every third state.
    stop: f64,
    rng: ChaCha8Rng,
}

impl Process {
    fn new(stop: f64, seed: u64) -> Self {
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        let state = |state: usize| {
            let events = index::sample(&mut rng, EVENTS, 3).into_iter().enumerate();
            let step = |(place, event)| {
                let target = if place == 0 { (state + 1) % 12 } else { rng.random_range(0..12) };
                (event, target, 0.1 + rng.random::<f64>())
            };
            events.map(step).collect()
        };
        Self { states: (0..12).map(state).collect(), stop, rng }
    }

    fn trace(&mut self) -> Word {
        let (mut word, mut state) = (vec!["open".to_owned()], 0);
        while state % 3 != 0 || !self.rng.random_bool(self.stop) {
            let step = self.states[state].choose_weighted(&mut self.rng, |step| step.2).unwrap();
            word.push(format!("e{}", step.0));
            state = step.1;
        }
        word.push("close".to_owned());
        word
    }

    fn traces(&mut self, count: usize) -> Vec<Word> {
        (0..count).map(|_| self.trace()).collect()
    }

    /// A trace with one event dropped, swapped or inserted, and the position of that.
    fn edited(&mut self) -> (Word, usize) {
        let mut word = self.trace();
        let position = self.rng.random_range(0..word.len() - 1);
        match self.rng.random_range(0..3) {
            0 => drop(word.remove(position)),
            1 => word.swap(position, position + 1),
            _ => word.insert(position, format!("e{}", self.rng.random_range(0..EVENTS))),
        }
        (word, position)
    }
}

fn sample(words: &[Word]) -> Sample {
    let mut sample = Sample::default();
    words.iter().for_each(|word| sample.push(None, word).unwrap());
    sample
}

fn words(lines: &str) -> Vec<Word> {
    lines.lines().map(|line| line.split_whitespace().map(str::to_owned).collect()).collect()
}

fn text(words: &[Word]) -> String {
    words.iter().map(|word| word.join(" ") + "\n").collect()
}

fn fit(words: &[Word]) -> Fit {
    learn(&sample(words), &Settings::default(), &()).unwrap()
}

fn scores(model: &Model, words: &[Word]) -> Vec<Score> {
    model.scores(&sample(words)).unwrap()
}

fn share(cases: impl IntoIterator<Item = bool>) -> f64 {
    mean(cases.into_iter().map(f64::from)).unwrap()
}

fn flagged(scores: &[Score]) -> f64 {
    share(scores.iter().map(|score| score.anomalous))
}

fn numbers(csv: &str, name: &str) -> Vec<f64> {
    column(csv, name).iter().map(|cell| cell.parse().unwrap()).collect()
}

/// Orders in which up to three items are each picked and packed.
fn orders(count: usize) -> String {
    let order = |row: usize| format!("login {}pay ship logout\n", "pick pack ".repeat(row % 4));
    (0..count).map(order).collect()
}

/// A folder with a model `m.final.json` of orders.
fn shop() -> Folder {
    let folder = Folder::new();
    folder.write("train", orders(400)).ok("learn train --outputfile m");
    folder
}

#[test]
fn the_measured_rate_of_false_alarms_is_the_one_asked_for() {
    let mut process = Process::new(0.4, 1);
    let (model, normal) = (fit(&process.traces(20_000)).model, process.traces(50_000));
    for rate in [0.001, 0.01, 0.05] {
        let model = model.clone().with_false_alarms(Some(rate)).unwrap();
        let (scores, threshold) = (scores(&model, &normal), model.detector().unwrap().threshold());
        // Three standard deviations of the training traces' quantile and of the test's count.
        let noise = 3.0 * (rate / 20_000.0 + rate / 50_000.0).sqrt();
        assert!((flagged(&scores) - rate).abs() < noise, "{rate}: {}", flagged(&scores));
        assert!(scores.iter().all(|score| score.anomalous == (score.anomaly_score > threshold)));
    }
}

#[test]
fn the_rate_holds_for_overlapping_windows() {
    // Each trace has a phrase of its own, which its windows would give away to each other.
    let rng = &mut ChaCha8Rng::seed_from_u64(1);
    let mut log = |count| {
        let mut event = || format!("e{}", rng.random_range(0..60));
        let traces: Vec<_> = (0..count).map(|_| vec![[event(), event()].join(" "); 8]).collect();
        text(&traces)
    };
    let folder = Folder::new();
    folder.write("train", log(500)).write("test", log(1000));
    let windows = "--slidingwindow 1 --swsize 4 --swstride 1 --false-alarms 0.05";
    folder.ok(&format!("learn train --heuristic-name alergia --outputfile m {windows}"));
    let rate = mean(numbers(&folder.ok("predict m.final.json test").stdout, "anomalous")).unwrap();
    assert!(rate < 0.08, "{rate}");

    let ensemble = format!("train --heuristic-name bmte --base-heuristic alergia {windows}");
    for (name, shard) in [("whole", ""), ("a", "--shard 1/2"), ("b", "--shard 2/2")] {
        folder.ok(&format!(
            "learn {ensemble} --nrestimators 2 --sinkson 1 --outputfile {name} {shard}"
        ));
    }
    folder.ok("combine a.final.json b.final.json --outputfile joined");
    assert!(folder.read("joined.final.json") == folder.read("whole.final.json"));
}

#[test]
fn new_symbols_are_not_anomalous_where_they_are_usual() {
    let trace = |row: usize| match row % 10 {
        0 => format!("open id{row} close\n"),
        _ => "open close\n".to_owned(),
    };
    let [train, test] = [0..300, 300..600].map(|rows| words(&rows.map(trace).collect::<String>()));
    assert_eq!(flagged(&scores(&fit(&train).model, &test)), 0.0);
}

#[test]
fn the_reason_points_to_a_planted_edit() {
    for (stop, traces) in [(0.4, 2000), (0.03, 500)] {
        let mut process = Process::new(stop, 2);
        let model = fit(&process.traces(traces)).model;
        let (edited, positions): (Vec<_>, Vec<_>) = (0..1000).map(|_| process.edited()).unzip();
        let (scores, reasons) = (scores(&model, &edited), model.reasons(&sample(&edited)));
        let caught = (0..edited.len()).filter(|&row| scores[row].anomalous);
        let near = share(caught.map(|row| reasons[row].position.abs_diff(positions[row]) <= 1));
        assert!(flagged(&scores) > 0.75 && near >= 0.9, "{} {near}", flagged(&scores));
    }
}

#[test]
fn a_long_trace_is_flagged_for_one_bad_step_or_for_many_odd_ones() {
    let mut process = Process::new(0.01, 3);
    let model = fit(&process.traces(400)).model;
    let long = |process: &mut Process| -> Vec<Word> {
        process.traces(300).into_iter().filter(|word| word.len() > 300).collect()
    };
    let mut normal = long(&mut process);
    assert!(flagged(&scores(&model, &normal)) < 0.05);
    normal.iter_mut().for_each(|word| word.insert(100, "crash".to_owned()));
    assert_eq!(flagged(&scores(&model, &normal)), 1.0);

    // The same transitions, but the rare ones have become the common ones.
    process.states.iter_mut().flatten().for_each(|step| step.2 = 1.0 / step.2);
    let shifted = long(&mut process);
    assert!(flagged(&scores(&model, &shifted)) > 0.95);
    let reasons = model.reasons(&sample(&shifted));
    assert!(share(reasons.iter().map(|one| one.to_string().contains("unusual throughout"))) > 0.9);
}

#[test]
fn odd_training_traces_are_listed_and_do_not_silence_the_flag() {
    let mut process = Process::new(0.4, 4);
    let mut train = process.traces(1000);
    assert_eq!(fit(&train).notes().collect::<Vec<_>>(), [&Finding::StoppedEarly; 0]);

    train.splice(500..500, words("open rare close\nopen close odd close"));
    let Fit { model, findings, .. } = fit(&train);
    let Some(Finding::AnomalousTraining { lines, .. }) = findings.last() else {
        panic!("{findings:?}")
    };
    assert_eq!(HashSet::from_iter(lines.iter().copied()), HashSet::from([501, 502]));
    let mut unfinished = process.traces(100);
    unfinished.iter_mut().for_each(|word| drop(word.pop()));
    assert_eq!(flagged(&scores(&model, &unfinished)), 1.0);
}

#[test]
fn a_fault_that_training_had_twice_is_still_flagged() {
    let mut train = Process::new(0.4, 8).traces(3000);
    let fault = words("open e1 timeout retry abort close");
    train.extend([&fault[..], &fault].concat());
    let model = fit(&train).model;
    assert!(scores(&model, &fault)[0].anomalous);
    let reason = model.reasons(&sample(&fault))[0].to_string();
    assert!(reason.contains("like only 2 training traces"), "{reason}");
}

#[test]
fn the_last_events_count_where_there_is_too_little_data_for_their_states() {
    // The last two of 20 events fix the next, half of the time. That takes 400 states.
    let rng = &mut ChaCha8Rng::seed_from_u64(1);
    let rule: Vec<usize> = (0..400).map(|_| rng.random_range(0..20)).collect();
    let mut trace = |_| {
        let mut last = [0, 0];
        let mut event = |_| {
            let usual = rng.random_bool(0.5).then(|| rule[20 * last[0] + last[1]]);
            last = [last[1], usual.unwrap_or_else(|| rng.random_range(0..20))];
            last[1].to_string()
        };
        (0..100).map(&mut event).collect()
    };
    let traces: Vec<Word> = (0..80).map(&mut trace).collect();
    let mut settings = Settings::default();
    settings.learner.effort = 0.05;
    let model = learn(&sample(&traces[..60]), &settings, &()).unwrap().model;
    let found = Foresight::of(model.detector().unwrap(), &sample(&traces[60..])).unwrap();
    assert!(found.next_event_accuracy > 0.4, "{found:?}");

    let saved = Model::parse(&Text::new("m", &model.to_json())).unwrap();
    assert_eq!(scores(&saved, &traces), scores(&model, &traces));
    assert_cursor_agrees(&model, &traces[60..]);
}

#[test]
fn learn_says_when_there_are_too_few_traces_for_the_rate() {
    let folder = Folder::new();
    for (traces, flags, said) in
        [(98, "", true), (99, "", false), (98, "--false-alarms 0.05", false)]
    {
        let messages = folder.write("t", orders(traces)).ok(&format!("learn t {flags}")).stderr;
        assert_eq!(messages.contains("takes 99 held-out scores, and there are 98"), said);
        assert_eq!(messages.contains("too few traces"), said, "{messages}");
    }
    folder.fails("learn t --false-alarms 5", 2, &["false-alarms", "below 1"]);
}

#[test]
fn the_rate_is_set_at_learning_or_at_predicting() {
    let (folder, mut process) = (Folder::new(), Process::new(0.4, 5));
    folder.write("train", text(&process.traces(600))).write("test", text(&process.traces(600)));
    folder.ok("learn train --outputfile m --false-alarms 0.2");
    for (flags, rate) in [("", 0.2), ("--false-alarms 0.05", 0.05)] {
        let printed = folder.ok(&format!("predict m.final.json test {flags}")).stdout;
        let expected: Vec<_> =
            numbers(&printed, "p_value").iter().map(|&p| f64::from(p <= rate)).collect();
        assert_eq!(numbers(&printed, "anomalous"), expected);
        assert!((mean(expected).unwrap() / rate - 1.0).abs() < 0.6);
    }

    folder.copy("old", &repo("tests/stored/v1/forest_unlabelled.final.json"));
    assert!(column(&folder.ok("predict old test").stdout, "p_value").iter().all(String::is_empty));
    folder.fails("predict old test --false-alarms 0.01", 2, &["p-values"]);
}

#[test]
fn streams_and_mixtures_keep_the_rate_too() {
    let (folder, mut process) = (Folder::new(), Process::new(0.4, 6));
    let rng = &mut ChaCha8Rng::seed_from_u64(1);
    let mut number = || format!("{:.4}\n", (0..6).map(|_| rng.random::<f64>()).sum::<f64>());
    let records = format!("x\n{}", (0..3000).map(|_| number()).collect::<String>());
    let traces = text(&process.traces(3000));
    for (name, flags, feed) in
        [("t", "--states 20", &traces), ("r", "--fields x:gaussian", &records)]
    {
        let command = format!("stream {flags} --checkpoint {name} --false-alarms 0.05");
        let scored = folder.run(&command, feed).stdout;
        let rate = mean(numbers(&scored, "anomalous").split_off(1000)).unwrap();
        assert!((0.02..0.07).contains(&rate), "{flags}: {rate}");

        let resume = format!("stream --checkpoint {name} --resume continue --false-alarms 0.3");
        let some: String = feed.split_inclusive('\n').take(50).collect();
        let resumed = folder.run(&resume, &some).stdout;
        let expected: Vec<_> =
            numbers(&resumed, "p_value").iter().map(|&p| f64::from(p <= 0.3)).collect();
        assert!(expected.contains(&1.0) && numbers(&resumed, "anomalous") == expected);
    }
    let top = folder.write("new", "x\n3\n9\n2.9\n-20\n").ok("predict r new --top 2").stdout;
    assert_eq!([column(&top, "row"), column(&top, "anomalous")], [["4", "2"], ["1", "1"]]);
}

#[test]
fn reasons_say_what_was_expected_and_the_worst_come_first() {
    let folder = shop();
    let today = "login pay ship logout\nlogin pay refund ship logout\nlogin pay ship\n";
    let printed = folder.write("today", today).ok("predict m.final.json today --explain").stdout;
    assert_eq!(column(&printed, "surprise_position")[1..], ["3", "4"]);
    assert_eq!(
        column(&printed, "reason")[1..],
        [
            "after `pay`, expected `ship` (100%), got `refund`, which training never had",
            "after `ship`, expected `logout` (100%), got the end; never had `logout`"
        ]
    );
    let late =
        folder.write("late", "pay ship oops logout").ok("predict m.final.json late --explain");
    assert!(
        late.stdout.contains("got `pay`; had `oops`, which training never had"),
        "{}",
        late.stdout
    );

    let top = folder.ok("predict m.final.json today --explain --top 2").stdout;
    let ranked = numbers(&top, "anomaly_score");
    assert!(
        ranked.len() == 2 && ranked[0] > ranked[1] && !column(&top, "row").contains(&"1".into())
    );
    assert!(top.lines().all(|line| printed.lines().any(|same| same == line)), "{top}");
}

#[test]
fn a_reason_covers_the_events_in_any_order() {
    // Three workers start and stop in any order, so no one step shows that a stop is missing.
    let rng = &mut ChaCha8Rng::seed_from_u64(1);
    let mut trace = || {
        let order = index::sample(rng, 9, 9).into_iter();
        order.map(|event| ["start", "work", "stop"][event % 3].to_owned()).collect()
    };
    let model = fit(&(0..500).map(|_| trace()).collect::<Vec<_>>()).model;
    let odd = words("start work start stop work start stop work");
    let reason = model.reasons(&sample(&odd))[0].to_string();
    assert!(scores(&model, &odd)[0].anomalous);
    assert!(reason.ends_with("had `stop` twice, expected 3 times"), "{reason}");
}

#[test]
fn a_labelled_model_names_the_step_that_decided() {
    let rng = &mut ChaCha8Rng::seed_from_u64(1);
    let mut log = |label: fn(&[&str]) -> bool| {
        let mut line = || {
            let length = rng.random_range(1..9);
            let word: Vec<_> =
                (0..length).map(|_| *["ls", "cd", "get", "run"].choose(rng).unwrap()).collect();
            format!("{} {length} {}\n", if label(&word) { "bad" } else { "ok" }, word.join(" "))
        };
        format!("600 4\n{}", (0..600).map(|_| line()).collect::<String>())
    };
    let folder = Folder::new();
    folder.write("pair", log(|word| word.windows(2).any(|pair| pair == ["get", "run"])));
    folder.write("odd", log(|word| word.iter().filter(|&&event| event == "cd").count() % 2 == 1));
    let long = format!("2 4\n? 6 ls run get run cd ls\n? 303 cd cd cd{}\n", " ls".repeat(300));
    folder.write("t", long).ok("learn pair --outputfile pair");
    folder.ok("learn odd --outputfile odd");

    let printed = folder.ok("predict pair.final.json t --explain").stdout;
    assert_eq!(column(&printed, "reason")[0], "after `get`, `run` settled the label as `bad`");
    let printed = folder.ok("predict odd.final.json t --explain").stdout;
    assert_eq!(column(&printed, "deciding_position"), ["5", "3"]);
    assert_eq!(
        column(&printed, "reason")[0],
        "after `run`, `cd` changed the label from `ok` to `bad`"
    );

    let steps = folder.ok("predict pair.final.json t --steps").stdout;
    assert_eq!(column(&steps, "predicted")[..6], ["ok", "ok", "ok", "bad", "bad", "bad"]);
    folder.fails("predict pair.final.json t --next 1", 2, &["this model gives none"]);
    folder.write("huge", format!("1 4\n? 5001{}\n", " ls".repeat(5001)));
    assert_eq!(folder.ok("predict pair.final.json huge --steps").stdout.lines().count(), 5002);
}

#[test]
fn next_events_and_steps_agree_with_the_probability_of_a_trace() {
    let folder = shop();
    folder.write("t", "login pick pack pay\nlogin pay ship logout\n");
    let rows = folder.ok("predict m.final.json t --next 99").stdout;
    assert_eq!(column(&rows, "next_1"), ["ship", ""]);
    let total: f64 =
        (1..=7).map(|rank| numbers(&rows, &format!("next_probability_{rank}"))[0]).sum();
    assert!((total - 1.0).abs() < 1e-5 && !rows.contains("next_8"), "{rows}");

    let steps = folder.ok("predict m.final.json t --steps --next 1").stdout;
    assert_eq!(column(&steps, "row").join(""), "11112222");
    assert_eq!(column(&steps, "position").join(""), "12341234");
    assert_eq!(column(&steps, "next_1")[4..], ["pick", "ship", "logout", ""]);
    assert!((numbers(&steps, "probability")[1] - 0.75).abs() < 0.01);
    let sum = numbers(&steps, "log_probability")[..4].iter().sum::<f64>()
        + numbers(&steps, "end_log_probability")[3];
    assert!((sum - numbers(&rows, "log_probability")[0]).abs() < 1e-5);
}

#[test]
fn a_cursor_says_what_a_batch_does() {
    let mut process = Process::new(0.4, 7);
    let train = sample(&process.traces(150));
    let mut test: Vec<_> = (0..60).map(|_| process.edited().0).collect();
    test.extend([words("open new close").remove(0), Vec::new()]);
    for strategy in [Strategy::Forest, Strategy::Alergia, Strategy::Particle] {
        let model = learn(&train, &Settings::for_strategy(strategy), &()).unwrap().model;
        assert_cursor_agrees(&model, &test);
    }
}

fn assert_cursor_agrees(model: &Model, test: &[Word]) {
    let (scores, reasons) = (scores(model, test), model.reasons(&sample(test)));
    let next = model.next_events(&sample(test), 3).unwrap();
    for (row, word) in test.iter().enumerate() {
        let mut cursor = model.start();
        word.iter().for_each(|name| cursor.push_name(name));
        assert_eq!((cursor.score(), &cursor.reason()), (Some(scores[row]), &reasons[row]));

        let all = cursor.next_events(usize::MAX).unwrap();
        assert!(all.len() == model.alphabet().len() + 1 && all[..3] == next[row]);
        assert!(all.is_sorted_by(|a, b| a.probability >= b.probability));
        let of = |symbol| cursor.log_probability(symbol).unwrap().exp();
        let known = 1.0 - of(Some(model.symbol("never seen")));
        assert!(all.iter().all(|one| (one.probability - of(one.symbol) / known).abs() < 1e-12));
    }
}

#[test]
fn evaluate_scores_the_flag_and_the_next_events() {
    let folder = shop();
    let json = |arguments: &str| -> Value {
        let command = format!("evaluate m.final.json {arguments} --json");
        serde_json::from_str(&folder.ok(&command).stdout).unwrap()
    };
    // Four equally likely orders have 32 steps. At best, three of those are not foreseen.
    let figures = folder.write("plain", orders(4)).ok("evaluate m.final.json plain").stdout;
    assert!(figures.contains("perplexity") && !figures.contains("AUC"), "{figures}");
    let found = json("plain");
    assert!(
        (found["perplexity"].as_f64().unwrap() - 4f64.powf(4.0 / 32.0)).abs() < 0.01,
        "{found}"
    );
    assert!(found["next_event_accuracy"] == 29.0 / 32.0 && found["auc"].is_null(), "{found}");

    let labelled = |normal: &str, faulty: &str| {
        let (usual, odd) = ("4 login pay ship logout", "3 login ship logout");
        format!(
            "5 4\n{normal} {usual}\n{normal} {usual}\n{faulty} {odd}\n{faulty} {usual}\n? {odd}\n"
        )
    };
    for (normal, faulty, flags) in
        [("0", "1", ""), ("Normal", "x", ""), ("x", "attack", ""), ("b", "a", "--normal b")]
    {
        folder.write("t", labelled(normal, faulty));
        let found = json(&format!("t {flags}"));
        let figures = ["auc", "f1", "recall", "false_alarm_rate"].map(|key| found[key].as_f64());
        assert_eq!(figures, [0.75, 2.0 / 3.0, 0.5, 0.0].map(Some), "{found}");
        assert!(found["normal_label"] == normal && found["unlabelled"] == 1);
    }
    folder.fails("evaluate m.final.json t", 1, &["--normal LABEL"]);
    folder.fails("evaluate m.final.json t --normal c", 1, &["no `c`"]);
}
