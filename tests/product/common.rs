//! What the integration tests share.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use mergeforest::predictor::{Datum, Wanted};
use mergeforest::{Model, Predictor, Sample};
use tempfile::TempDir;

/// How long a test waits for another process before it fails. It only ends a test that would hang,
/// so it is far longer than any command takes on a busy machine.
pub const PATIENCE: Duration = Duration::from_secs(180);

/// A file of the repository.
pub fn repo(path: &str) -> String {
    format!("{}/{path}", env!("CARGO_MANIFEST_DIR"))
}

/// A file of the reference material, which lies beside the repository. Tests that use it are
/// `#[ignore]`d, and `.ci/run` runs them.
pub fn shared(path: &str) -> String {
    let path = repo(&format!("../shared/{path}"));
    assert!(Path::new(&path).exists(), "{path} is missing");
    path
}

/// A temporary folder in which the command runs.
pub struct Folder(TempDir);

/// How a command ended.
pub struct Outcome {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Folder {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> &Self {
        fs::write(self.path(name), content).unwrap();
        self
    }

    pub fn copy(&self, name: &str, source: &str) -> &Self {
        self.write(name, fs::read(source).unwrap())
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap_or_else(|cause| panic!("{name}: {cause}"))
    }

    /// The names of its files, sorted.
    pub fn files(&self) -> Vec<String> {
        let entries = fs::read_dir(self.0.path()).unwrap();
        let mut names: Vec<_> =
            entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    /// Runs `mergeforest` with the blank-separated `arguments`.
    pub fn run(&self, arguments: &str, stdin: &str) -> Outcome {
        let mut command = assert_cmd::Command::new(env!("CARGO_BIN_EXE_mergeforest"));
        command.args(arguments.split_whitespace()).current_dir(self.0.path()).write_stdin(stdin);
        let output = command.timeout(PATIENCE).output().unwrap();
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Outcome { code: output.status.code(), stdout, stderr }
    }

    /// Runs a command that must succeed.
    pub fn ok(&self, arguments: &str) -> Outcome {
        let outcome = self.run(arguments, "");
        assert_eq!(outcome.code, Some(0), "{arguments}: {}", outcome.stderr);
        outcome
    }

    /// Runs a command that must exit with `code` and a message that holds each of `parts`.
    pub fn fails(&self, arguments: &str, code: i32, parts: &[&str]) {
        let Outcome { code: found, stderr, .. } = self.run(arguments, "");
        assert_eq!(found, Some(code), "{arguments}: {stderr}");
        for part in parts {
            assert!(stderr.contains(part), "{arguments}: no `{part}` in: {stderr}");
        }
    }
}

/// The mean, unless there are no values.
pub fn mean(values: impl IntoIterator<Item = f64>) -> Option<f64> {
    let values: Vec<f64> = values.into_iter().collect();
    (!values.is_empty()).then(|| values.iter().sum::<f64>() / values.len() as f64)
}

/// The cells of one column of CSV text.
pub fn column(csv: &str, name: &str) -> Vec<String> {
    let mut reader = csv::Reader::from_reader(csv.as_bytes());
    let position = reader.headers().unwrap().iter().position(|cell| cell == name);
    let position = position.unwrap_or_else(|| panic!("no column {name} in: {csv}"));
    reader.records().map(|row| row.unwrap()[position].to_owned()).collect()
}

/// For each trace, each member's label.
pub fn answers(model: &Model, sample: &Sample) -> Vec<Vec<String>> {
    let (data, mut wanted) = (sample.into(), Wanted::default());
    wanted.members = true;
    let names =
        Vec::from_iter((1..=model.members().len()).map(|member| format!("member_{member}")));
    // A model without labels says whether each member accepts the trace.
    let label = |cell| match cell {
        Datum::Text(name) => name.into_owned(),
        _ => {
            let label = model.rejecting_label().0 ^ u32::from(cell == Datum::Integer(1));
            model.labels().name(label).to_owned()
        }
    };
    let rows = model.rows(&data, &wanted).unwrap().only(&names).unwrap();
    rows.map(|row| row.into_iter().map(label).collect()).collect()
}
