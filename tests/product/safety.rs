//! No signal, second process or slip of the hand loses work or data.
#![cfg(unix)]

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, Command, Stdio};

use crate::common::{Folder, column};

const BINARY: &str = env!("CARGO_BIN_EXE_mergeforest");
const COMPARE: &str = "compare p.train.dat --strategies edsm --repeats 1 --report";

fn command(folder: &Folder, line: &str) -> Command {
    let mut words =
        line.split_whitespace().map(|word| if word == "mergeforest" { BINARY } else { word });
    let mut command = Command::new(words.next().unwrap());
    command.args(words).current_dir(folder.path(""));
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

pub fn signal(child: &Child, name: &str) {
    let line = format!("kill -s {name} {}", child.id());
    assert!(Command::new("sh").args(["-c", &line]).status().unwrap().success());
}

/// Sends a stream one trace, and waits until it has answered with `row`.
fn send(stream: &mut Child, row: &str) {
    writeln!(stream.stdin.as_ref().unwrap(), "a b").unwrap();
    let mut answers = BufReader::new(stream.stdout.as_mut().unwrap()).lines();
    assert!(answers.any(|answer| answer.unwrap().rsplit(',').nth(1) == Some(row)));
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
        let mut stream = command(&folder, line).spawn().unwrap();
        send(&mut stream, "1");
        // Waiting would close the feed, and its end saves too.
        let _feed = stream.stdin.take();
        signal(&stream, name);
        assert_eq!((stream.wait().unwrap().code(), folder.files()), (Some(130), vec!["c".into()]));
        let resumed = folder.run("stream --checkpoint c --resume continue", "a\n");
        assert_eq!(column(&resumed.stdout, "row"), ["2"], "{name}");
    }
}

#[test]
fn under_nohup_a_hangup_stops_nothing() {
    let folder = Folder::new();
    let mut stream = command(&folder, "nohup mergeforest stream --checkpoint c").spawn().unwrap();
    send(&mut stream, "1");
    signal(&stream, "HUP");
    std::thread::sleep(std::time::Duration::from_millis(300));
    send(&mut stream, "2");
    assert!(stream.wait().unwrap().success());
}

#[test]
fn learning_that_is_asked_to_stop_writes_its_model_so_far() {
    let folder = Folder::new();
    folder.ok("generate --outputfile p --traces 400");
    let line = "mergeforest learn p.train.dat --effort 100000 --threads 1 --outputfile m";
    let mut learner = command(&folder, line).spawn().unwrap();
    let mut said = BufReader::new(learner.stderr.take().unwrap());
    // From the moment that it says what it read, a signal loses nothing.
    said.read_line(&mut String::new()).unwrap();
    signal(&learner, "TERM");
    let mut rest = String::new();
    said.read_to_string(&mut rest).unwrap();
    assert!(learner.wait().unwrap().success() && rest.contains("stopped early"), "{rest}");
    folder.ok("predict m.final.json p.test.dat");
}

#[test]
fn a_checkpoint_has_one_writer_until_that_ends_in_any_way() {
    let folder = Folder::new();
    let mut first = command(&folder, "mergeforest stream --checkpoint c").spawn().unwrap();
    send(&mut first, "1");
    std::os::unix::fs::symlink("c", folder.path("link")).unwrap();
    for name in ["c", "./link"] {
        folder.fails(
            &format!("stream --checkpoint {name} --resume continue"),
            1,
            &["another stream"],
        );
    }
    first.kill().unwrap();
    first.wait().unwrap();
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
    assert!(appending.stdout(log.unwrap()).output().unwrap().status.success());
    let log = folder.read("log");
    assert!(log.starts_with("earlier\n") && log.contains("</html>"), "{log}");

    std::os::unix::fs::symlink("target.html", folder.path("link")).unwrap();
    folder.ok(&format!("{COMPARE} link"));
    assert!(fs::symlink_metadata(folder.path("link")).unwrap().is_symlink());
    assert!(folder.read("target.html").contains("</html>"));
}
