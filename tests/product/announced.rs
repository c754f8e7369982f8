//! The accuracy that `learn` announces, on related traces and on labels that are rare, many or blank.

use mergeforest::metrics::evaluate;
use mergeforest::traces::{self, Purpose};
use mergeforest::{Finding, Fit, Sample, Settings, Source, learn};
use rand::seq::SliceRandom;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde_json::Value;

use crate::common::{Folder, column, mean, shared};
use crate::sources::{Word, abbadingo, names, random_word};

type Labelled = (&'static str, Word);

/// With a small budget, since the search for merged machines would spend all of it on noise.
fn quick(keys: &[(&str, &str)]) -> Settings {
    let mut settings = Settings::default();
    settings.learner.effort = 0.1;
    keys.iter().for_each(|(key, value)| settings.set(key, value).unwrap());
    settings
}

fn read(content: String, settings: &Settings) -> Sample {
    let source = Source::new("train", content.as_bytes()).unwrap();
    traces::parse(source, settings, Purpose::Learn).unwrap()
}

fn fit(content: String, settings: &Settings) -> Fit {
    learn(&read(content, settings), settings, &()).unwrap()
}

/// The announced accuracy and its range.
fn announced(fit: &Fit) -> (f64, [f64; 2]) {
    let expected = fit.findings.iter().find_map(|finding| match *finding {
        Finding::Expected { balanced_accuracy, range, .. } => Some((balanced_accuracy, range)),
        _ => None,
    });
    expected.unwrap_or_else(|| panic!("{:?}", fit.findings))
}

/// Random words of 30 events, each labelled by a coin.
fn coin_flips(count: usize, rng: &mut ChaCha8Rng) -> Vec<Labelled> {
    (0..count).map(|_| (["p", "q"][rng.random_range(0..2)], random_word(8, 30, rng))).collect()
}

/// Checks that coin flips are announced as such, when each trace is replaced by its `relatives`.
fn assert_chance(settings: &Settings, relatives: impl Fn(Word, &mut ChaCha8Rng) -> Vec<Word>) {
    let of_seed = |seed| {
        let (rng, mut traces) = (&mut ChaCha8Rng::seed_from_u64(seed), Vec::new());
        for (label, word) in coin_flips(60, rng) {
            traces.extend(relatives(word, rng).into_iter().map(|word| (label, word)));
        }
        if seed % 2 == 0 {
            traces.shuffle(rng);
        }
        announced(&fit(abbadingo(&traces), settings)).0
    };
    let found = Vec::from_iter((1..=6).map(of_seed));
    println!("{found:.2?}");
    assert!(mean(found.clone()).unwrap() <= 0.56, "{found:?}");
}

#[test]
fn the_windows_of_a_trace_do_not_vouch_for_each_other() {
    let windows = quick(&[("slidingwindow", "1"), ("swsize", "10"), ("swstride", "1")]);
    assert_chance(&windows, |word, _| vec![word]);
}

#[test]
fn nor_do_windows_that_the_user_cut() {
    assert_chance(&quick(&[]), |word, _| word.windows(10).map(Vec::from).collect());
}

#[test]
fn nor_does_a_trace_that_was_cut_at_several_lengths() {
    assert_chance(&quick(&[]), |word, _| [10, 20, 30].map(|end| word[..end].to_vec()).into());
}

#[test]
fn nor_do_near_copies() {
    let changed = |word: &Word, rng: &mut ChaCha8Rng| {
        let (mut copy, place) = (word.clone(), rng.random_range(0..word.len()));
        copy[place] = (copy[place] + rng.random_range(1..8)) % 8;
        copy
    };
    assert_chance(&quick(&[]), |word, rng| (0..5).map(|_| changed(&word, rng)).collect());
}

#[test]
fn nor_do_exact_copies() {
    assert_chance(&quick(&[]), |word, _| vec![word; 2]);
}

#[test]
fn nor_do_the_traces_of_one_group() {
    // The label belongs to the user, and each user has a favourite event.
    let rng = &mut ChaCha8Rng::seed_from_u64(1);
    let rows = (0..80).flat_map(|user| [user; 5]).map(|user| {
        let steps = names(&random_word(8, 6, rng)).join(" ");
        format!("{user},{},{steps} own{user}\n", user % 2)
    });
    let log = format!("user,label,steps\n{}", String::from_iter(rows));
    let keys = [("trace-column", "steps"), ("label-column", "label"), ("group-column", "user")];
    assert!(announced(&fit(log.clone(), &quick(&keys[..2]))).0 > 0.9);
    assert!(announced(&fit(log, &quick(&keys))).0 < 0.6);
}

#[test]
fn the_range_of_twenty_coin_flips_includes_chance() {
    for seed in 0..12 {
        let traces = coin_flips(20, &mut ChaCha8Rng::seed_from_u64(seed));
        let (_, [low, high]) = announced(&fit(abbadingo(&traces), &quick(&[])));
        assert!(low <= 0.5 && 0.5 <= high, "{seed}: {low} to {high}");
    }
}

#[test]
fn evaluate_on_the_training_file_says_so_and_gives_the_announced_figure() {
    let folder = Folder::new();
    let mut traces = coin_flips(200, &mut ChaCha8Rng::seed_from_u64(1));
    let said =
        folder.write("t.dat", abbadingo(&traces)).ok("learn t.dat --effort 0.1 --outputfile m");
    traces.reverse();
    let printed = folder
        .write("again.dat", abbadingo(&traces))
        .ok("evaluate m.final.json again.dat --json --report r.html");
    let figures: Value = serde_json::from_str(&printed.stdout).unwrap();
    assert_eq!(figures["scored_on"], "training traces, held out");
    let figure = format!("of about {:.2} on", figures["balanced_accuracy"].as_f64().unwrap());
    assert!(said.stderr.contains(&figure), "{figure}: {}", said.stderr);
    assert!(printed.stderr.contains("are the training traces"), "{}", printed.stderr);
    let report = folder.read("r.html");
    assert!(report.contains("training traces") && !report.contains("on test traces"));
}

/// A table whose label is `fraud` where the trace has a `refund`, and else `normal`.
fn payments(normal: &str) -> String {
    let row = |row: usize| {
        let (label, last) =
            if row.is_multiple_of(10) { ("fraud", "refund") } else { (normal, "leave") };
        format!("{label},login {}pay {last}\n", "view ".repeat(row % 7))
    };
    format!("label,steps\n{}", String::from_iter((0..200).map(row)))
}

#[test]
fn a_table_that_labels_only_its_faults_is_refused_with_a_fix_that_works() {
    let (folder, learn) = (Folder::new(), "learn t.csv --trace-column steps --label-column label");
    for (normal, fix, predicted) in
        [("", "--blank-label normal", "normal"), ("NA", "--missing=", "NA")]
    {
        folder.write("t.csv", payments(normal));
        folder.fails(learn, 1, &["`fraud` would be learned as normal", fix.trim_end_matches('=')]);
        folder.ok(&format!("{learn} {fix} --outputfile m"));
        let labels = column(&folder.ok("predict m.final.json t.csv").stdout, "predicted");
        assert_eq!(labels[..2], ["fraud", predicted]);
    }
}

#[test]
fn labels_that_are_too_rare_to_check_are_named_and_left_out_of_the_figure() {
    let log = payments("fine") + "typo,login pay\nother,login view\nthird,pay pay\n";
    let fit = fit(log, &quick(&[("trace-column", "steps"), ("label-column", "label")]));
    let labels = ["typo", "other", "third"].map(String::from).into();
    assert!(fit.findings.contains(&Finding::Unchecked { labels }), "{:?}", fit.findings);
    assert!(announced(&fit).0 > 0.95);
}

#[test]
#[ignore = "needs ../shared"]
fn a_few_scores_among_the_labels_do_not_lower_the_figure() {
    let content = std::fs::read_to_string(shared("cases/reading/scores.csv")).unwrap();
    let fit = fit(content, &quick(&[("trace-column", "steps"), ("label-column", "label")]));
    let is_named = |it: &Finding| matches!(it, Finding::Unchecked { labels } if labels.len() == 4);
    assert!(fit.findings.iter().any(is_named) && announced(&fit).0 > 0.95, "{:?}", fit.findings);
}

#[test]
fn there_is_no_cliff_in_the_number_of_labels() {
    let rng = &mut ChaCha8Rng::seed_from_u64(1);
    let mut draw = |labels: usize, each: usize| {
        let trace = |place: usize| {
            let mut word = random_word(6, 6, rng);
            word.insert(rng.random_range(0..6), 10 + place % labels);
            (format!("l{}", place % labels), word)
        };
        read(abbadingo(&Vec::from_iter((0..labels * each).map(trace))), &Settings::default())
    };
    for labels in [200, 201] {
        let model = learn(&draw(labels, 8), &quick(&[]), &()).unwrap().model;
        assert!(evaluate(&model, &draw(labels, 2)).unwrap().balanced_accuracy > 0.98, "{labels}");
    }
}

#[test]
fn three_words_with_a_label_each_are_not_said_to_be_nothing() {
    let words = ["EU,a b c", "NA,b b a", "APAC,c a"];
    let log = format!("region,steps\n{}", [&words.join("\n")[..]; 100].join("\n"));
    let keys = [("trace-column", "steps"), ("label-column", "region"), ("missing", "")];
    let with_na = fit(log.clone(), &quick(&keys));
    assert_eq!(with_na.model.labels().len(), 3);
    for fit in [with_na, fit(log, &quick(&keys[..2]))] {
        let said = String::from_iter(fit.findings.iter().map(|finding| format!("{finding}\n")));
        assert!(announced(&fit).0 > 0.95 && !said.contains("found nothing"), "{said}");
        assert_eq!(said.contains("if `NA` is a label"), fit.model.labels().len() == 2, "{said}");
    }
}
