//! The cxx bridge, which only `cpp/mergeforest.cpp` uses. cxx aborts on a panic, so whatever could
//! fail is guarded, and C++ asks [`last_status`] what kind of failure an exception was.

use cxx::{ExternType, kind::Trivial, type_id};

use super::cursor::{Cursor, Next};
use super::mealy::{Conformance, Reply};
use super::plain::{self, Handle, Info, Member, Metrics, Prediction, Score, Transition};
use super::plugin::{Command, strategies};
use super::relay::Relay;
use super::status::{self, Outcome, guard};
use crate::sample::Trace;
use crate::traces::{self, Purpose};
use crate::{Output, Sample, Settings};

#[cxx::bridge(namespace = "mergeforest::bridge")]
pub mod ffi {
    struct Edge {
        symbol: String,
        target: i32,
    }

    struct Trace {
        label: String,
        symbols: Vec<String>,
    }

    struct Contents {
        traces: usize,
        alphabet: Vec<String>,
        labels: Vec<String>,
        probabilistic: bool,
    }

    #[namespace = ""]
    extern "C++" {
        include!("mergeforest.h");

        #[cxx_name = "mergeforest_info"]
        type Info = super::Info;
        #[cxx_name = "mergeforest_member"]
        type Member = super::Member;
        #[cxx_name = "mergeforest_transition"]
        type Transition = super::Transition;
        #[cxx_name = "mergeforest_prediction"]
        type Prediction = super::Prediction;
        #[cxx_name = "mergeforest_score"]
        type Score = super::Score;
        #[cxx_name = "mergeforest_next"]
        type Next = super::Next;
        #[cxx_name = "mergeforest_metrics"]
        type Metrics = super::Metrics;
        #[cxx_name = "mergeforest_reply"]
        type Reply = super::Reply;
        #[cxx_name = "mergeforest_conformance"]
        type Conformance = super::Conformance;
    }

    impl Vec<Transition> {}
    impl Vec<Prediction> {}
    impl Vec<Score> {}
    impl Vec<Next> {}
    impl Vec<Reply> {}

    unsafe extern "C++" {
        include!("callbacks.hpp");

        type Watcher;
        fn report(self: &Watcher, done: f64) -> i32;

        type Host;
        fn reds(self: &Host) -> Result<Vec<i32>>;
        fn blues(self: &Host) -> Result<Vec<i32>>;
        fn allows(self: &Host, red: i32, blue: i32) -> Result<bool>;
        fn merge(self: &Host, red: i32, blue: i32) -> Result<()>;
        fn promote(self: &Host, blue: i32) -> Result<()>;
        fn undo(self: &Host) -> Result<()>;
        fn edges(self: &Host, state: i32) -> Result<Vec<Edge>>;
    }

    extern "Rust" {
        type Settings;
        type Sample;
        type Handle;
        type Cursor;
        type Command;

        fn last_status() -> i32;

        fn new_settings() -> Box<Settings>;
        fn copy_settings(settings: &Settings) -> Box<Settings>;
        fn set(settings: &mut Settings, key: &str, value: &str) -> Result<()>;
        fn read_ini(settings: &mut Settings, path: &str) -> Result<Vec<String>>;

        fn new_sample() -> Box<Sample>;
        fn copy_sample(sample: &Sample) -> Box<Sample>;
        fn read(path: &str, settings: &Settings) -> Result<Box<Sample>>;
        fn read_for(path: &str, model: &Handle) -> Result<Box<Sample>>;
        fn add(sample: &mut Sample, label: &str, symbols: &[&str]) -> Result<()>;
        fn add_steps(sample: &mut Sample, inputs: &[&str], outputs: &[&str]) -> Result<()>;
        fn size(sample: &Sample) -> usize;
        fn lengths(sample: &Sample) -> Vec<usize>;
        fn trace_outputs(sample: &Sample, index: usize) -> Result<Vec<String>>;
        fn trace(sample: &Sample, index: usize) -> Result<Trace>;

        fn learn(sample: &Sample, settings: &Settings, watcher: &Watcher) -> Result<Box<Handle>>;
        fn learn_in(
            host: &Host,
            sample: &Sample,
            settings: &Settings,
            watcher: &Watcher,
        ) -> Result<Box<Handle>>;

        fn load(path: &str) -> Result<Box<Handle>>;
        fn save(model: &Handle, path: &str) -> Result<()>;
        fn save_dot(model: &Handle, path: &str) -> Result<()>;
        fn info(self: &Handle) -> Info;
        fn labels(model: &Handle) -> Vec<String>;
        fn symbols(model: &Handle) -> Vec<String>;
        fn notes(model: &Handle) -> Vec<String>;
        fn summary(model: &Handle) -> String;
        fn probabilities(model: &Handle, sample: &Sample) -> Result<Vec<f64>>;
        fn predictions(model: &Handle, sample: &Sample) -> Result<Vec<Prediction>>;
        fn scores(model: &Handle, sample: &Sample) -> Result<Vec<Score>>;
        fn p_values(model: &Handle, sample: &Sample) -> Result<Vec<f64>>;
        fn metrics(model: &Handle, sample: &Sample) -> Result<Metrics>;
        fn member(model: &Handle, member: usize) -> Result<Member>;
        fn state_labels(model: &Handle, member: usize) -> Result<Vec<u32>>;
        fn transitions(model: &Handle, member: usize) -> Result<Vec<Transition>>;
        fn answers(model: &Handle, member: usize, sample: &Sample) -> Result<Vec<u32>>;
        fn outputs(model: &Handle) -> Vec<String>;
        fn replies(model: &Handle, sample: &Sample) -> Result<Vec<Reply>>;
        fn conformance(model: &Handle, sample: &Sample) -> Result<Conformance>;
        fn transition_outputs(model: &Handle, member: usize) -> Result<Vec<u32>>;

        fn new_cursor(model: &Handle) -> Box<Cursor>;
        fn copy_cursor(cursor: &Cursor) -> Box<Cursor>;
        fn push(cursor: &mut Cursor, symbol: &str) -> Result<()>;
        fn prediction(cursor: &Cursor) -> Result<Prediction>;
        fn probabilities_so_far(cursor: &Cursor) -> Result<Vec<f64>>;
        fn log_probability(cursor: &Cursor, symbol: &[&str]) -> Result<f64>;
        fn next(cursor: &Cursor, count: usize) -> Result<Vec<Next>>;
        fn score(cursor: &Cursor) -> Result<Score>;
        fn p_value(cursor: &Cursor) -> Result<f64>;
        fn reason(cursor: &Cursor) -> Result<String>;

        fn strategies() -> Vec<String>;
        fn parse_command(arguments: &[String]) -> Result<Box<Command>>;
        fn host_heuristic(command: &Command) -> Vec<String>;
        fn run(command: &Command) -> Result<Vec<String>>;
        fn run_hosted(command: &Command, host: &Host, contents: &Contents) -> Result<Vec<String>>;
    }
}

macro_rules! same_as_in_c {
    ($($type:ty = $name:literal,)*) => {$(
        // SAFETY: the C struct is generated from this one, and a test keeps it current.
        unsafe impl ExternType for $type {
            type Id = type_id!($name);
            type Kind = Trivial;
        }
    )*};
}

same_as_in_c! {
    Info = "mergeforest_info",
    Member = "mergeforest_member",
    Transition = "mergeforest_transition",
    Prediction = "mergeforest_prediction",
    Score = "mergeforest_score",
    Next = "mergeforest_next",
    Metrics = "mergeforest_metrics",
    Reply = "mergeforest_reply",
    Conformance = "mergeforest_conformance",
}

// SAFETY: a progress callback may run on any thread, and a `Relay` makes one call at a time.
unsafe impl Sync for ffi::Watcher {}

fn last_status() -> i32 {
    status::last_status() as i32
}

fn new_settings() -> Box<Settings> {
    Box::default()
}

fn copy_settings(settings: &Settings) -> Box<Settings> {
    settings.clone().into()
}

fn set(settings: &mut Settings, key: &str, value: &str) -> Outcome {
    guard(|| Ok(settings.set(key, value)?))
}

fn read_ini(settings: &mut Settings, path: &str) -> Outcome<Vec<String>> {
    guard(|| plain::read_ini(settings, path))
}

fn new_sample() -> Box<Sample> {
    Box::default()
}

fn copy_sample(sample: &Sample) -> Box<Sample> {
    sample.clone().into()
}

fn read(path: &str, settings: &Settings) -> Outcome<Box<Sample>> {
    guard(|| Ok(traces::read(path, settings, Purpose::Learn)?.into()))
}

fn read_for(path: &str, model: &Handle) -> Outcome<Box<Sample>> {
    guard(|| Ok(traces::read(path, model.model.settings(), Purpose::Predict)?.into()))
}

fn add(sample: &mut Sample, label: &str, symbols: &[&str]) -> Outcome {
    guard(|| Ok(sample.push(Some(label), symbols)?))
}

fn size(sample: &Sample) -> usize {
    sample.len()
}

fn add_steps(sample: &mut Sample, inputs: &[&str], outputs: &[&str]) -> Outcome {
    guard(|| Ok(sample.push_steps(inputs, outputs)?))
}

fn lengths(sample: &Sample) -> Vec<usize> {
    sample.iter().map(|trace| trace.symbols.len()).collect()
}

fn trace_at(sample: &Sample, index: usize) -> Outcome<Trace<'_>> {
    let trace = (index < sample.len()).then(|| sample.trace(index));
    trace.ok_or_else(|| plain::out_of_range("trace", index, sample.len()))
}

fn trace_outputs(sample: &Sample, index: usize) -> Outcome<Vec<String>> {
    let name = |output: &Output| sample.outputs().name(output.0).to_owned();
    guard(|| Ok(trace_at(sample, index)?.outputs.iter().map(name).collect()))
}

fn trace(sample: &Sample, index: usize) -> Outcome<ffi::Trace> {
    guard(|| {
        let trace = trace_at(sample, index)?;
        let label = trace.label.map_or("", |label| sample.labels().name(label.0)).to_owned();
        let names = trace.symbols.iter().map(|symbol| sample.alphabet().name(symbol.0).to_owned());
        Ok(ffi::Trace { label, symbols: names.collect() })
    })
}

fn learn(sample: &Sample, settings: &Settings, watcher: &ffi::Watcher) -> Outcome<Box<Handle>> {
    let relay = Relay::new(|done| watcher.report(done));
    guard(|| Ok(Handle::learned(crate::learn(sample, settings, &relay)?)))
}

fn learn_in(
    host: &ffi::Host,
    sample: &Sample,
    settings: &Settings,
    watcher: &ffi::Watcher,
) -> Outcome<Box<Handle>> {
    let relay = Relay::new(|done| watcher.report(done));
    guard(|| Ok(Handle::learned(super::host::learn(host, sample, settings, &relay)?)))
}

fn load(path: &str) -> Outcome<Box<Handle>> {
    guard(|| Handle::load(path))
}

fn save(model: &Handle, path: &str) -> Outcome {
    guard(|| Ok(model.model.save(path)?))
}

fn save_dot(model: &Handle, path: &str) -> Outcome {
    guard(|| model.save_dot(path))
}

fn labels(model: &Handle) -> Vec<String> {
    model.model.labels().iter().map(str::to_owned).collect()
}

fn symbols(model: &Handle) -> Vec<String> {
    model.model.alphabet().iter().map(str::to_owned).collect()
}

fn notes(model: &Handle) -> Vec<String> {
    model.notes.iter().map(|note| note.to_string_lossy().into_owned()).collect()
}

fn summary(model: &Handle) -> String {
    model.summary.to_string_lossy().into_owned()
}

fn probabilities(model: &Handle, sample: &Sample) -> Outcome<Vec<f64>> {
    guard(|| model.probabilities(sample))
}

fn predictions(model: &Handle, sample: &Sample) -> Outcome<Vec<Prediction>> {
    guard(|| model.predictions(sample))
}

fn scores(model: &Handle, sample: &Sample) -> Outcome<Vec<Score>> {
    guard(|| model.scores(sample))
}

fn p_values(model: &Handle, sample: &Sample) -> Outcome<Vec<f64>> {
    guard(|| model.p_values(sample))
}

fn metrics(model: &Handle, sample: &Sample) -> Outcome<Metrics> {
    guard(|| model.metrics(sample))
}

fn member(model: &Handle, member: usize) -> Outcome<Member> {
    guard(|| model.member(member))
}

fn state_labels(model: &Handle, member: usize) -> Outcome<Vec<u32>> {
    guard(|| model.state_labels(member))
}

fn transitions(model: &Handle, member: usize) -> Outcome<Vec<Transition>> {
    guard(|| model.transitions(member))
}

fn answers(model: &Handle, member: usize, sample: &Sample) -> Outcome<Vec<u32>> {
    guard(|| model.answers(member, sample))
}

fn outputs(model: &Handle) -> Vec<String> {
    model.model.outputs().iter().map(str::to_owned).collect()
}

fn replies(model: &Handle, sample: &Sample) -> Outcome<Vec<Reply>> {
    guard(|| model.replies(sample))
}

fn conformance(model: &Handle, sample: &Sample) -> Outcome<Conformance> {
    guard(|| model.conformance(sample))
}

fn transition_outputs(model: &Handle, member: usize) -> Outcome<Vec<u32>> {
    guard(|| model.transition_outputs(member))
}

fn new_cursor(model: &Handle) -> Box<Cursor> {
    Cursor::new(model)
}

fn copy_cursor(cursor: &Cursor) -> Box<Cursor> {
    cursor.clone().into()
}

fn push(cursor: &mut Cursor, symbol: &str) -> Outcome {
    guard(|| {
        cursor.inner.push_name(symbol);
        Ok(())
    })
}

fn prediction(cursor: &Cursor) -> Outcome<Prediction> {
    guard(|| Ok(cursor.prediction()))
}

fn probabilities_so_far(cursor: &Cursor) -> Outcome<Vec<f64>> {
    guard(|| Ok(cursor.probabilities()))
}

/// `symbol` holds one name, or none for the end.
fn log_probability(cursor: &Cursor, symbol: &[&str]) -> Outcome<f64> {
    guard(|| cursor.log_probability(symbol.first().copied()))
}

fn next(cursor: &Cursor, count: usize) -> Outcome<Vec<Next>> {
    guard(|| cursor.next(count))
}

fn score(cursor: &Cursor) -> Outcome<Score> {
    guard(|| cursor.score())
}

fn p_value(cursor: &Cursor) -> Outcome<f64> {
    guard(|| cursor.p_value())
}

fn reason(cursor: &Cursor) -> Outcome<String> {
    guard(|| Ok(cursor.inner.reason().to_string()))
}

fn parse_command(arguments: &[String]) -> Outcome<Box<Command>> {
    guard(|| Ok(Command::parse(arguments)?.into()))
}

/// One name or none, as cxx has no `Option`.
fn host_heuristic(command: &Command) -> Vec<String> {
    command.host_heuristic.iter().cloned().collect()
}

fn run(command: &Command) -> Outcome<Vec<String>> {
    guard(|| Ok(command.run()?))
}

fn run_hosted(
    command: &Command,
    host: &ffi::Host,
    contents: &ffi::Contents,
) -> Outcome<Vec<String>> {
    let drive = |sample: &_, settings: &_| super::host::learn(host, sample, settings, &());
    guard(|| Ok(command.run_hosted(contents, drive)?))
}
