//! The cxx bridge, which only `cpp/mergeforest.cpp` uses. cxx aborts on a panic, so whatever could
//! fail is guarded, and C++ asks [`last_status`] what kind of failure an exception was.

use super::handles::{self, Cursor, Handle};
use super::plugin::{Command, strategies};
use super::relay::Relay;
use super::status::{self, Outcome, guard};
use crate::probe::System;
use crate::sample::Trace;
use crate::traces::{self, Purpose};
use crate::{Error, Output, Sample, Settings};

#[cxx::bridge(namespace = "mergeforest::bridge")]
pub mod ffi {

    struct Trace {
        label: String,
        symbols: Vec<String>,
    }

    unsafe extern "C++" {
        include!("mergeforest/src/ffi/host.rs.h");

        type Watcher;
        fn report(self: &Watcher, done: f64) -> i32;

        type Tested;
        fn reset(self: &Tested) -> Result<()>;
        fn step(self: &Tested, input: &str) -> Result<String>;

        type Host = crate::ffi::host::Host;
        type Contents = crate::ffi::host::Contents;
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
        fn trace_outputs(sample: &Sample, index: usize) -> Result<Vec<String>>;
        fn trace(sample: &Sample, index: usize) -> Result<Trace>;

        fn learn(sample: &Sample, settings: &Settings, watcher: &Watcher) -> Result<Box<Handle>>;
        fn learn_in(
            host: &Host,
            sample: &Sample,
            settings: &Settings,
            watcher: &Watcher,
        ) -> Result<Box<Handle>>;

        fn probe(
            system: &Tested,
            inputs: &[&str],
            extra_states: usize,
            budget: u64,
            reset_cost: f64,
            log: &str,
            settings: &Settings,
        ) -> Result<Box<Handle>>;

        fn load(path: &str) -> Result<Box<Handle>>;
        fn save(model: &Handle, path: &str) -> Result<()>;
        fn save_dot(model: &Handle, path: &str) -> Result<()>;
        fn labels(model: &Handle) -> Vec<String>;
        fn symbols(model: &Handle) -> Vec<String>;
        fn outputs(model: &Handle) -> Vec<String>;

        fn new_cursor(model: &Handle) -> Box<Cursor>;
        fn copy_cursor(cursor: &Cursor) -> Box<Cursor>;
        fn push(cursor: &mut Cursor, symbol: &str) -> Result<()>;
        fn log_probability(cursor: &Cursor, symbol: &[&str]) -> Result<f64>;
        fn reason(cursor: &Cursor) -> Result<String>;

        fn strategies() -> Vec<String>;
        fn parse_command(arguments: &[String]) -> Result<Box<Command>>;
        fn host_heuristic(command: &Command) -> Vec<String>;
        fn run(command: &Command) -> Result<Vec<String>>;
        fn run_hosted(command: &Command, host: &Host, contents: &Contents) -> Result<Vec<String>>;
    }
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
    guard(|| handles::read_ini(settings, path))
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

fn add_steps(sample: &mut Sample, inputs: &[&str], outputs: &[&str]) -> Outcome {
    guard(|| Ok(sample.push_steps(inputs, outputs)?))
}

fn trace_at(sample: &Sample, index: usize) -> Outcome<Trace<'_>> {
    let trace = (index < sample.len()).then(|| sample.trace(index));
    trace.ok_or_else(|| handles::out_of_range("trace", index, sample.len()))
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

impl System for &ffi::Tested {
    fn reset(&mut self) -> crate::Result<()> {
        ffi::Tested::reset(self).map_err(|thrown| Error::System(thrown.to_string()))
    }

    fn step(&mut self, input: &str) -> crate::Result<String> {
        ffi::Tested::step(self, input).map_err(|thrown| Error::System(thrown.to_string()))
    }
}

fn probe(
    mut system: &ffi::Tested,
    inputs: &[&str],
    extra_states: usize,
    budget: u64,
    reset_cost: f64,
    log: &str,
    settings: &Settings,
) -> Outcome<Box<Handle>> {
    let probe = handles::probe(inputs, extra_states, budget, reset_cost, log);
    guard(|| Handle::probed(&probe, &mut system, settings))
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

fn outputs(model: &Handle) -> Vec<String> {
    model.model.outputs().iter().map(str::to_owned).collect()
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

/// `symbol` holds one name, or none for the end.
fn log_probability(cursor: &Cursor, symbol: &[&str]) -> Outcome<f64> {
    guard(|| cursor.log_probability(symbol.first().copied()))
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
