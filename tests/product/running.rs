//! A process that a test talks to while it runs. Every wait for it ends after [`PATIENCE`].

use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use crate::common::{Folder, PATIENCE};

/// The blank-separated `line` as a command in `folder`, with pipes for its input and outputs. The
/// word `mergeforest` stands for the binary under test.
pub fn command(folder: &Folder, line: &str) -> Command {
    let program =
        |word| if word == "mergeforest" { env!("CARGO_BIN_EXE_mergeforest") } else { word };
    let mut words = line.split_whitespace().map(program);
    let mut command = Command::new(words.next().unwrap());
    command.args(words).current_dir(folder.path(""));
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

/// The process is killed when this is dropped, so a test that fails leaves none behind.
pub struct Running {
    pub child: Child,
    stdout: Receiver<String>,
    stderr: Receiver<String>,
    header: Option<String>,
}

impl Running {
    pub fn start(folder: &Folder, line: &str) -> Self {
        Self::of(&mut command(folder, line))
    }

    pub fn of(command: &mut Command) -> Self {
        let mut child = command.spawn().unwrap();
        let (stdout, stderr) = (lines(child.stdout.take()), lines(child.stderr.take()));
        Self { child, stdout, stderr, header: None }
    }

    pub fn send(&mut self, text: &str) {
        self.child.stdin.as_mut().unwrap().write_all(text.as_bytes()).unwrap();
    }

    pub fn end_input(&mut self) {
        self.child.stdin = None;
    }

    /// The next row of its CSV output, under the header.
    pub fn answer(&mut self) -> String {
        let line = || next(&self.stdout).expect("the process ended without an answer");
        let header = self.header.get_or_insert_with(line);
        format!("{header}\n{}\n", line())
    }

    /// The next line of its messages, unless they have ended.
    pub fn message(&self) -> Option<String> {
        next(&self.stderr)
    }

    /// Waits for its end. Its input stays open.
    pub fn wait(&mut self) -> ExitStatus {
        let started = Instant::now();
        loop {
            if let Some(status) = self.child.try_wait().unwrap() {
                return status;
            }
            assert!(started.elapsed() < PATIENCE, "the process does not end");
            thread::sleep(Duration::from_millis(5));
        }
    }

    pub fn kill(&mut self) {
        // This fails only if the process has ended already.
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.kill();
    }
}

fn lines(pipe: Option<impl Read + Send + 'static>) -> Receiver<String> {
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || {
        let mut lines = BufReader::new(pipe?).lines();
        lines.try_for_each(|line| sender.send(line.ok()?).ok())
    });
    receiver
}

fn next(lines: &Receiver<String>) -> Option<String> {
    let line = lines.recv_timeout(PATIENCE);
    assert!(line != Err(RecvTimeoutError::Timeout), "the process says nothing");
    line.ok()
}
