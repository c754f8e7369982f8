//! A program that speaks the line protocol.

use std::ffi::OsString;
use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdin, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use super::system::System;
use crate::error::quoted;
use crate::{Error, Result, limits};

/// How often a wait for the program looks whether to give up.
const POLL: Duration = Duration::from_millis(20);

/// The time that the program gets to end by itself, and then again once it is asked to.
const GRACE: Duration = Duration::from_secs(1);

/// A program that has answered twice is one answer ahead from then on, and would give that within its usual time to
/// answer. So silence for `SILENT_ANSWERS` times as long, and at least `LEAST_SILENCE`, shows that all answers so far
/// were in step. The tests pause for that whenever their number has doubled, and for one part in `PAUSE_EVERY` of the time.
const SILENT_ANSWERS: u32 = 4;
const LEAST_SILENCE: Duration = Duration::from_millis(10);
const PAUSE_EVERY: u32 = 20;

/// A program that reads an input on each line, and answers with one line. An empty line asks it to
/// reset the system, and it answers that with any line.
///
/// It is started without a shell, and shares the caller's stderr. When this is dropped, the program
/// is ended, on Unix with all that it has started.
#[derive(Debug)]
pub struct Program {
    name: String,
    child: Child,
    stdin: Option<ChildStdin>,
    lines: Receiver<Vec<u8>>,
    timeout: Duration,
    is_interrupted: fn() -> bool,
    /// What it was last asked, in words, and when it answered.
    asked: String,
    answered: Instant,
    /// A moving average of its time to answer.
    latency: Duration,
    /// When it was last known to be in step, and the tests that have begun since.
    in_step: Instant,
    unchecked: usize,
    is_out_of_step: bool,
    resets: u64,
    /// Its answer to the first reset, unless an input has had that too. To get it again shows, without a pause, that
    /// it is in step.
    ready: Option<String>,
}

impl Program {
    /// Starts `command`, which is the program and its arguments. It gets `timeout` for each answer,
    /// and a wait for one ends with [`Error::Cancelled`] once it `is_interrupted`.
    pub fn new(
        command: &[OsString],
        timeout: Duration,
        is_interrupted: fn() -> bool,
    ) -> Result<Self> {
        let Some((program, arguments)) = command.split_first() else {
            return Err(Error::Setting("name the program to start".to_owned()));
        };
        let (name, mut command) = (quoted(&program.to_string_lossy()), Command::new(program));
        command.args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped());
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        let failed = |cause| {
            Error::System(format!(
                "cannot start {name}: {cause}; give the program and each argument as a word of its own"
            ))
        };
        let mut child = command.spawn().map_err(failed)?;
        let (stdin, stdout, (sender, lines)) =
            (child.stdin.take(), child.stdout.take(), mpsc::sync_channel(1));
        let (asked, latency, unchecked, is_out_of_step, resets, ready) = Default::default();
        let (answered, in_step) = (Instant::now(), Instant::now());
        let program = Self {
            name: name.clone(),
            child,
            stdin,
            lines,
            timeout,
            is_interrupted,
            asked,
            answered,
            latency,
            in_step,
            unchecked,
            is_out_of_step,
            resets,
            ready,
        };
        let read = move || {
            let mut stdout = BufReader::new(stdout?);
            loop {
                let mut line = Vec::new();
                let mut part = stdout.by_ref().take(limits::FEED_LINE_BYTES as u64);
                part.read_until(b'\n', &mut line).ok().filter(|&bytes| bytes > 0)?;
                sender.send(line).ok()?;
            }
        };
        thread::Builder::new().spawn::<_, Option<()>>(read).map_err(failed)?;
        Ok(program)
    }

    /// Fails if the program writes a line within `wait`, since nothing has been asked.
    fn check_silence(&mut self, wait: Duration) -> Result<()> {
        let Ok(line) = self.lines.recv_timeout(wait) else { return Ok(()) };
        self.is_out_of_step = true;
        let (name, line) = (&self.name, quoted(String::from_utf8_lossy(&line).trim()));
        Err(Error::System(match self.asked.as_str() {
            "" => format!(
                "{name} wrote {line} before it was asked; make it write its messages to stderr"
            ),
            asked => format!(
                "{name} answered twice: {line} came after its answer to {asked}. Make it write one line for each \
                 input and each reset, and its messages to stderr"
            ),
        }))
    }

    /// The answer to `line`.
    fn exchange(&mut self, line: &str) -> Result<String> {
        self.check_silence(Duration::ZERO)?;
        let is_first = self.asked.is_empty();
        self.asked = if line.is_empty() { "a reset".to_owned() } else { quoted(line) };
        let sent = Instant::now();
        // If it has ended, writing fails, and the wait tells that.
        let _ = self.stdin.as_mut().map(|stdin| stdin.write_all(format!("{line}\n").as_bytes()));
        let answer = loop {
            // Something that it has started may keep its output open after its end.
            let has_ended = sent.elapsed() >= POLL && matches!(self.child.try_wait(), Ok(Some(_)));
            match self.lines.recv_timeout(POLL.min(self.timeout)) {
                Ok(answer) if answer.ends_with(b"\n") => break answer,
                Ok(answer) if answer.len() >= limits::FEED_LINE_BYTES => {
                    return Err(self.failure(
                        &format!("wrote a line of over {} bytes", limits::FEED_LINE_BYTES),
                        "",
                    ));
                }
                Ok(_) | Err(RecvTimeoutError::Disconnected) => return Err(self.ended()),
                Err(RecvTimeoutError::Timeout) if has_ended => return Err(self.ended()),
                Err(RecvTimeoutError::Timeout) if (self.is_interrupted)() => {
                    return Err(Error::Cancelled);
                }
                Err(RecvTimeoutError::Timeout) if sent.elapsed() >= self.timeout => {
                    let fix = "; make it flush each answer and answer an empty line too, or raise --timeout";
                    return Err(self.failure(&format!("gave no answer in {:?}", self.timeout), fix));
                }
                Err(RecvTimeoutError::Timeout) => {}
            }
        };
        self.answered = Instant::now();
        // The first answer includes the time to start.
        self.latency =
            if is_first { self.latency } else { (7 * self.latency + sent.elapsed()) / 8 };
        Ok(String::from_utf8_lossy(&answer).into_owned())
    }

    fn ended(&mut self) -> Error {
        self.wait(|| false);
        let status = self.child.try_wait().ok().flatten();
        self.failure(
            &status.map_or("closed its output".to_owned(), |it| format!("ended ({it})")),
            "",
        )
    }

    fn silence(&self) -> Duration {
        LEAST_SILENCE.max(SILENT_ANSWERS * self.latency)
    }

    fn failure(&self, what: &str, fix: &str) -> Error {
        Error::System(format!("{} {what} after {}{fix}", self.name, self.asked))
    }

    /// Waits a while for it to end, and for whatever else `is_left`.
    fn wait(&mut self, is_left: impl Fn() -> bool) {
        let started = Instant::now();
        while (matches!(self.child.try_wait(), Ok(None)) || is_left()) && started.elapsed() < GRACE
        {
            thread::sleep(started.elapsed().clamp(Duration::from_micros(100), POLL));
        }
    }
}

impl System for Program {
    fn reset(&mut self) -> Result<()> {
        let rest = self.silence().saturating_sub(self.answered.elapsed());
        let is_due =
            self.resets.is_power_of_two() || self.in_step.elapsed() >= PAUSE_EVERY * self.silence();
        if rest.is_zero() || is_due {
            self.check_silence(rest)?;
            (self.in_step, self.unchecked) = (Instant::now(), 0);
        }
        (self.unchecked, self.resets) = (self.unchecked + 1, self.resets + 1);
        let answer = Some(self.exchange("")?);
        if self.resets == 1 {
            self.ready = answer;
        } else if answer == self.ready {
            (self.in_step, self.unchecked) = (Instant::now(), 1);
        }
        Ok(())
    }

    fn step(&mut self, input: &str) -> Result<String> {
        let answer = self.exchange(input)?;
        self.ready.take_if(|ready| *ready == answer);
        Ok(answer)
    }

    fn close(&mut self) -> Result<()> {
        self.check_silence(self.silence())
    }

    fn doubtful_tests(&self) -> usize {
        if self.is_out_of_step { self.unchecked } else { 0 }
    }
}

impl Drop for Program {
    /// The end of its input asks it to end. Signals follow, for it and whatever it has left running.
    fn drop(&mut self) {
        self.stdin = None;
        self.wait(|| false);
        #[cfg(unix)]
        {
            use rustix::process::{Pid, Signal, kill_process_group, test_kill_process_group};
            let group = Pid::from_child(&self.child);
            let _ = kill_process_group(group, Signal::TERM);
            self.wait(|| test_kill_process_group(group).is_ok());
            let _ = kill_process_group(group, Signal::KILL);
        }
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}
