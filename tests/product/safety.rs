//! No signal, second process or slip of the hand loses work or data.
#![cfg(unix)]

use std::fs::{self, File};
use std::process::{Child, Command};
use std::time::Duration;

use crate::common::{Folder, column};
use crate::running::{Running, command};

const COMPARE: &str = "compare p.train.dat --strategies edsm --repeats 1 --report";

pub fn signal(child: &Child, name: &str) {
    let line = format!("kill -s {name} {}", child.id());
    assert!(Command::new("sh").args(["-c", &line]).status().unwrap().success());
}

/// Sends a stream one trace, which it must answer as its `row`.
fn send(stream: &mut Running, row: &str) {
    stream.send("a b\n");
    assert_eq!(column(&stream.answer(), "row"), [row]);
}

fn problem() -> Folder {
    let folder = Folder::new();
    folder.ok("generate --outputfile p --states 5 --traces 60");
    folder
}

#[test]
fn a_stream_that_is_asked_to_stop_saves_its_checkpoint() {
    for name in ["INT", "TERM", "HUP"] {
        let folder = Folder::new();
        let line = "env --default-signal mergeforest stream --checkpoint c";
        let mut stream = Running::start(&folder, line);
        send(&mut stream, "1");
        // The feed stays open, since its end would save the checkpoint too.
        signal(&stream.child, name);
        assert_eq!((stream.wait().code(), folder.files()), (Some(130), vec!["c".into()]));
        let resumed = folder.run("stream --checkpoint c --resume continue", "a\n");
        assert_eq!(column(&resumed.stdout, "row"), ["2"], "{name}");
    }
}

#[test]
fn under_nohup_a_hangup_stops_nothing() {
    let folder = Folder::new();
    let mut stream = Running::start(&folder, "nohup mergeforest stream --checkpoint c");
    send(&mut stream, "1");
    signal(&stream.child, "HUP");
    std::thread::sleep(Duration::from_millis(300));
    send(&mut stream, "2");
    stream.end_input();
    assert!(stream.wait().success());
}

#[test]
fn learning_that_is_asked_to_stop_keeps_the_earlier_model_and_marks_its_own() {
    let folder = Folder::new();
    folder.ok("generate --outputfile p --traces 400");
    folder.ok("learn p.train.dat --heuristic-name evidence_driven --outputfile m");
    let earlier = ["m.final.json", "m.final.dot"].map(|name| folder.read(name));
    let line = "mergeforest learn p.train.dat --effort 100000 --threads 1 --outputfile m";
    let mut learner = Running::start(&folder, line);
    // From the moment that it says what it read, a signal loses nothing.
    learner.message().unwrap();
    signal(&learner.child, "TERM");
    let rest = String::from_iter(std::iter::from_fn(|| learner.message()));
    assert!(learner.wait().code() == Some(130) && rest.contains("m.unfinished.json"), "{rest}");
    assert_eq!(["m.final.json", "m.final.dot"].map(|name| folder.read(name)), earlier);
    assert!(folder.ok("predict m.unfinished.json p.test.dat").stderr.contains("is unfinished"));
}

#[test]
fn a_study_that_is_asked_to_stop_keeps_the_runs_that_it_finished() {
    let folder = Folder::new();
    folder.ok("generate --outputfile p --traces 400");
    let flags = "--strategies forest,edsm --effort 100000 --threads 1 --csv --outputfile s";
    // EDSM starts and takes milliseconds, and then forest takes hours. Nothing shows when that begins.
    let stopped_after = |seconds| {
        let mut study =
            Running::start(&folder, &format!("mergeforest compare p.train.dat {flags}"));
        std::thread::sleep(Duration::from_secs(seconds));
        signal(&study.child, "TERM");
        let code = study.wait().code();
        let saved = folder.run("combine s.unfinished.study.json --csv", "").stdout;
        saved.contains("edsm").then(|| (code, study.answer(), saved))
    };
    let (code, printed, saved) = [1, 4, 16, 64].into_iter().find_map(stopped_after).unwrap();
    assert_eq!(code, Some(130));
    assert!([printed, saved].iter().all(|csv| column(csv, "strategy") == ["edsm"]));
    assert!(!folder.path("s.study.json").exists());
}

#[test]
fn two_runs_on_one_prefix_leave_the_files_of_one_of_them() {
    let folder = problem();
    let line = |seed| {
        format!(
            "learn p.train.dat --heuristic-name random_walk --nrestimators 1 --seed {seed} --outputfile m"
        )
    };
    let files = || ["m.final.json", "m.final.dot"].map(|name| folder.read(name));
    let alone = [1, 2].map(|seed| (folder.ok(&line(seed)), files()).1);
    assert!(alone[0][0] != alone[1][0] && alone[0][1] != alone[1][1]);
    for _ in 0..30 {
        let runs =
            [1, 2].map(|seed| Running::start(&folder, &format!("mergeforest {}", line(seed))));
        assert!(runs.map(|mut run| run.wait().success()) == [true; 2] && alone.contains(&files()));
    }
}

#[test]
fn a_checkpoint_has_one_writer_until_that_ends_in_any_way() {
    let folder = Folder::new();
    let mut first = Running::start(&folder, "mergeforest stream --checkpoint c");
    send(&mut first, "1");
    std::os::unix::fs::symlink("c", folder.path("link")).unwrap();
    for name in ["c", "./link"] {
        folder.fails(&format!("stream --checkpoint {name} --resume continue"), 1, &["another run"]);
    }
    first.kill();
    assert_eq!(folder.run("stream --checkpoint c", "a b\n").code, Some(0));
    assert_eq!(folder.files(), ["c", "link"]);
}

#[test]
fn no_command_replaces_a_file_of_another_kind() {
    let folder = problem();
    folder.ok("learn p.train.dat --heuristic-name evidence_driven --outputfile m");
    let data = folder.read("p.train.dat");
    for (name, line) in [
        ("a.dat", &*format!("{COMPARE} a.dat")),
        ("b.dat", "evaluate m.final.json p.test.dat --report b.dat"),
        ("c.json", "export m.final.json --outputfile c"),
        ("d.test.dat", "generate --outputfile d --states 5 --traces 60"),
    ] {
        folder.write(name, &data).fails(line, 2, &[name, "exists"]);
        assert_eq!(folder.read(name), data);
    }
    assert!(!folder.path("d.train.dat").exists());

    for _ in 0..2 {
        folder.ok(&format!("{COMPARE} r.html"));
        folder.ok("generate --outputfile p --states 5 --traces 60");
        for format in ["json", "dot", "svg"] {
            folder.ok(&format!("export m.final.json --format {format} --outputfile e"));
        }
    }
}

#[test]
fn output_goes_through_devices_pipes_and_links() {
    let folder = problem();
    folder.ok(&format!("{COMPARE} /dev/null"));
    assert!(folder.ok(&format!("{COMPARE} /dev/stdout")).stdout.contains("</html>"));

    let log = File::options().append(true).open(folder.write("log", "earlier\n").path("log"));
    let mut appending = command(&folder, &format!("mergeforest {COMPARE} /dev/stdout"));
    assert!(Running::of(appending.stdout(log.unwrap())).wait().success());
    let log = folder.read("log");
    assert!(log.starts_with("earlier\n") && log.contains("</html>"), "{log}");

    std::os::unix::fs::symlink("target.html", folder.path("link")).unwrap();
    folder.ok(&format!("{COMPARE} link"));
    assert!(fs::symlink_metadata(folder.path("link")).unwrap().is_symlink());
    assert!(folder.read("target.html").contains("</html>"));
}
