//! A classifier's reasons come from what decided, and users' names stay text wherever they are shown.

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::common::{Folder, column};
use crate::sources::{abbadingo, random_word};

/// Every trace starts with `e9`. Then `bad` ones have `e1` more often, and `ok` ones `e2`.
fn frequencies(count: usize, seed: u64) -> String {
    let rng = &mut ChaCha8Rng::seed_from_u64(seed);
    let trace = |place: usize| {
        let event = |_| if rng.random_bool(0.15) { 1 + place % 2 } else { rng.random_range(0..8) };
        (["bad", "ok"][place % 2], [9].into_iter().chain((0..40).map(event)).collect())
    };
    abbadingo(&Vec::from_iter((0..count).map(trace)))
}

#[test]
fn weighted_automata_name_the_events_that_weighed_most() {
    let folder = Folder::new();
    folder.write("train", frequencies(400, 1)).write("test", frequencies(100, 2));
    let said = folder.ok("learn train --effort 0.1 --outputfile m").stderr;
    let signs = said
        .lines()
        .find(|line| line.contains("strongest signs"))
        .unwrap_or_else(|| panic!("{said}"));
    let (of_bad, of_ok) = signs.split_once("of `ok`").unwrap();
    assert!(
        of_bad.contains("`e1`") && of_ok.contains("`e2`") && !signs.contains("`e9`"),
        "{signs}"
    );

    let printed = folder.ok("predict m.final.json test --explain").stdout;
    let reasons = column(&printed, "reason");
    let are_true = |reason: &&String| reason.contains("`e1`") || reason.contains("`e2`");
    assert!(reasons.iter().filter(are_true).count() >= 90, "{reasons:#?}");
    assert!(!column(&printed, "deciding_symbol").contains(&"e9".to_owned()), "{reasons:#?}");

    folder.ok("evaluate m.final.json test --report r.html");
    assert!(folder.read("r.html").contains("strongest signs"));
}

/// Every other trace holds `e0 e1 e2`, any three events and `e3 e1 e0`. The others hold the same
/// halves far apart.
fn motifs(count: usize, seed: u64) -> String {
    let rng = &mut ChaCha8Rng::seed_from_u64(seed);
    let trace = |place: usize| {
        let mut word = Vec::from_iter((0..40).map(|_| rng.random_range(0..4)));
        let first = rng.random_range(0..15);
        word[first..][..3].copy_from_slice(&[0, 1, 2]);
        word[first + [6, 20][place % 2]..][..3].copy_from_slice(&[3, 1, 0]);
        (["bad", "ok"][place % 2], word)
    };
    abbadingo(&Vec::from_iter((0..count).map(trace)))
}

#[test]
fn a_motif_with_a_gap_is_found_stored_and_named() {
    let folder = Folder::new();
    folder.write("train", motifs(1000, 1)).write("test", motifs(40, 2));
    let said = folder.ok("learn train --heuristic-name weighted --outputfile m").stderr;
    assert!(said.contains("`bad`: `e0` `e1` `e2` _ _ _ `e3` `e1` `e0`"), "{said}");
    let labels = column(&folder.ok("predict m.final.json test").stdout, "predicted");
    let right = labels.iter().enumerate().filter(|(place, it)| *it == ["bad", "ok"][place % 2]);
    assert!(right.count() >= 38, "{labels:?}");
}

#[test]
fn a_model_that_found_nothing_blames_no_step() {
    let rng = &mut ChaCha8Rng::seed_from_u64(1);
    let mut noise = |count: usize| {
        let trace = |place: usize| (["p", "q"][place % 2], random_word(8, 20, rng));
        abbadingo(&Vec::from_iter((0..count).map(trace)))
    };
    let folder = Folder::new();
    folder.write("train", noise(200)).write("test", noise(20));
    assert!(folder.ok("learn train --effort 0.1 --outputfile m").stderr.contains("found nothing"));
    let reasons = column(&folder.ok("predict m.final.json test --explain").stdout, "reason");
    assert!(reasons.iter().all(|reason| reason.ends_with("is a guess")), "{reasons:#?}");
}

#[test]
fn a_position_counts_from_the_start_of_a_trace_that_is_read_backwards() {
    let folder = Folder::new();
    folder.write("train", "a b c d e f\n".repeat(200)).write("test", "a x c d e f\n");
    folder.ok("learn train --reversetraces 1 --outputfile m");
    let printed = folder.ok("predict m.final.json test --explain").stdout;
    assert_eq!(column(&printed, "surprise_position"), ["2"]);
    assert!(column(&printed, "reason")[0].starts_with("before `c`, expected `b`"), "{printed}");
    let steps = folder.ok("predict m.final.json test --steps").stdout;
    assert_eq!([&column(&steps, "position")[4], &column(&steps, "symbol")[4]], ["2", "x"]);
}

#[test]
fn a_share_of_a_vote_is_not_called_a_probability_without_a_word() {
    let folder = Folder::new();
    folder.ok("generate --outputfile p --states 5 --traces 60");
    for (strategy, is_vote) in [("evidence_driven", true), ("bmte", true), ("forest", false)] {
        folder.ok(&format!("learn p.train.dat --heuristic-name {strategy} --outputfile m"));
        let said = folder.ok("predict m.final.json p.test.dat").stderr;
        assert_eq!(said.contains("share of the members' vote"), is_vote, "{strategy}: {said}");
    }
}

#[test]
fn names_cannot_act_on_a_terminal_or_a_drawing_and_a_report_has_no_folders() {
    let folder = Folder::new();
    let (escape, reverse) = ('\u{1b}', '\u{202e}');
    let row =
        |row: usize| format!("{escape}[2J{0},go{reverse}{0} {escape}]0x{1}\n", row % 2, row % 5);
    folder.write("t.csv", format!("label,steps\n{}", String::from_iter((0..60).map(row))));
    let path = folder.path("t.csv").display().to_string();
    let data = format!("{path} --trace-column steps --label-column label");
    let outcomes = [
        format!("learn {data} --outputfile m"),
        format!("evaluate m.final.json {path} --report one.html"),
        format!("compare {data} --strategies forest --report all.html --outputfile s"),
        "export m.final.json --format svg --outputfile m".to_owned(),
    ];
    let said = outcomes.map(|line| folder.ok(&line)).map(|it| it.stdout + &it.stderr);
    assert!(said[0].contains(r"\u{1b}[2J0"), "{}", said[0]);
    let files = ["one.html", "all.html", "m.svg", "m.final.dot"].map(|name| folder.read(name));
    for text in said.iter().chain(&files) {
        assert!(!text.contains([escape, reverse]), "{text}");
    }
    let parent = folder.path("").display().to_string();
    for name in ["one.html", "all.html", "s.study.json", "m.final.json"] {
        assert!(!folder.read(name).contains(&parent), "{name}");
    }
    assert!(files[0].contains("t.csv"));
}
