//! Every setting, declared once. FlexFringe's keys keep their names and real defaults.

use std::path::PathBuf;
use std::time::Duration;

use super::value::{Bound, choice, section};
use crate::shard::Shard;

/// What databases, pandas or spreadsheets write for no value, and can be no name.
pub(crate) const NULLS: [&str; 7] = ["NULL", "null", "\\N", "NaN", "nan", "<NA>", "#N/A"];

/// The words that mean no label in a table, unless the setting `missing` lists others.
pub(crate) fn missing_words() -> impl Iterator<Item = &'static str> {
    ["NA", "N/A"].into_iter().chain(NULLS)
}

choice! {
    /// A way to learn a model.
    pub enum Strategy {
        /// One automaton by EDSM.
        EvidenceDriven = "evidence_driven",
        /// One automaton by the merges that join most states.
        CountDriven = "count_driven",
        /// One probabilistic automaton by Hoeffding tests.
        Alergia = "alergia",
        /// One probabilistic automaton by Akaike's criterion.
        Aic = "aic",
        /// One probabilistic automaton by likelihood-ratio tests.
        LikelihoodRatio = "likelihoodratio",
        /// One Mealy machine, by the merges that join most equal outputs.
        Mealy = "mealy",
        /// Members that each draw refinements uniformly.
        RandomWalk = "random_walk",
        /// Members dealt evenly over the merge tree.
        Bmte = "bmte",
        /// As `Bmte`, avoiding the refinements of finished members.
        BmtePruned = "bmte_pruned",
        /// The next three, blended by how well they predict labels that they have not seen.
        Forest = "forest",
        /// Members found by a guided search of the merge tree, and weighted by their evidence.
        Merged = "merged",
        /// Small complete tables over classes of symbols, found by local search.
        Tables = "tables",
        /// Weighted automata, which add up many weak signs.
        Weighted = "weighted",
        /// Hidden Markov models, for traces whose latest events do not reveal the state.
        Hidden = "hidden",
        /// Probabilistic automata, learned in one pass by a particle filter.
        Particle = "particle",
        /// A mixture over the fields of CSV records, learned in one pass by a particle filter.
        Mixture = "mixture",
    }
}

choice! {
    /// What decides whether a merge is valid, and how good it is.
    pub enum Heuristic {
        /// Scores the pairs of states that end the same label.
        EvidenceDriven = "evidence_driven",
        /// Scores every pair of states.
        CountDriven = "count_driven",
        /// Tests each symbol's frequency against a Hoeffding bound.
        Alergia = "alergia",
        /// Weighs the loss of likelihood against the parameters saved.
        Aic = "aic",
        /// Tests whether chance explains the loss of likelihood, and scores the p-value.
        LikelihoodRatio = "likelihoodratio",
        /// Requires equal outputs for equal inputs, and scores them.
        Mealy = "mealy",
    }
}

choice! {
    /// The layout of a trace file.
    #[derive(Default)]
    pub enum Format {
        /// Told from the file's name and content.
        #[default]
        Auto = "auto",
        /// A header, then `LABEL LENGTH SYMBOL...` on each line.
        Abbadingo = "abbadingo",
        /// A header, then `LENGTH SYMBOL...` on each line.
        Pautomac = "pautomac",
        /// The symbols of one trace on each line.
        Lines = "lines",
        /// As `Lines`, after `+`, `-` or `?` for the label.
        Signed = "signed",
        /// A table with a row for each event, or for each trace.
        Csv = "csv",
        /// JSON objects whose keys are the columns, or lists of symbols: one on each line, or in an array.
        Jsonl = "jsonl",
        /// The XML of process mining, whose attributes are the columns.
        Xes = "xes",
        /// A raw log, whose lines `pattern` cuts into columns.
        Log = "log",
    }
}

impl Format {
    /// Whether each line says how many symbols it has.
    pub(crate) fn states_lengths(self) -> bool {
        matches!(self, Self::Abbadingo | Self::Pautomac)
    }

    /// Whether its values have names, which the column settings refer to.
    pub(crate) fn has_columns(self) -> bool {
        matches!(self, Self::Csv | Self::Jsonl | Self::Xes | Self::Log)
    }
}

choice! {
    /// The label of a trace or a window whose events have several.
    pub enum MixedLabels {
        /// That of the last event with one.
        Last = "last",
        /// That of the first.
        First = "first",
        /// The one that the fewest events of the file have.
        Rarest = "rarest",
    }
}

choice! {
    /// What follows `/` in a symbol.
    pub enum Slash {
        /// More of the symbol.
        Symbol = "symbol",
        /// Its output, which makes the model a Mealy machine.
        Output = "output",
        /// Free data, which is no part of it.
        Data = "data",
    }
}

choice! {
    /// How much a rare label counts when one is predicted.
    #[derive(Default)]
    pub enum ClassWeight {
        /// As much as a common one, which gives the best balanced accuracy.
        #[default]
        Balanced = "balanced",
        /// By its share, so the likeliest label is predicted. That gives the best accuracy.
        None = "none",
    }
}

choice! {
    /// What FlexFringe's command line does.
    pub enum Mode {
        /// Learn a model.
        Greedy = "greedy",
        /// The name that FlexFringe's releases give `greedy`.
        Batch = "batch",
        /// Write a `.result` file.
        Predict = "predict",
    }
}

choice! {
    /// Which model files to write.
    pub enum Output {
        /// The drawing and the model.
        Both = "both",
        /// The model alone.
        Json = "json",
        /// The drawing alone.
        Dot = "dot",
    }
}

choice! {
    /// The id that files give the start state.
    pub enum RootId {
        /// As FlexFringe's main branch does.
        MinusOne = "-1",
        /// As its releases up to 2022 did.
        Zero = "0",
    }
}

impl RootId {
    /// The id that files give the state with this [`id`](crate::automaton::State::id).
    pub fn rename(self, id: i32) -> i32 {
        match (self, id) {
            (Self::Zero, -1) => 0,
            (Self::Zero, 0) => -1,
            _ => id,
        }
    }
}

section! {
    /// Which learner runs.
    pub struct Learning in learner {
        /// The strategy. One automaton: evidence_driven, count_driven, alergia, aic,
        /// likelihoodratio, mealy. Ensembles: random_walk, bmte, bmte_pruned, forest, and its kinds
        /// merged, tables and weighted. Online: particle, mixture
        "heuristic-name" strategy: Strategy = Strategy::Forest,
        /// What decides that a merge is valid inside random_walk, bmte and bmte_pruned:
        /// evidence_driven, count_driven, alergia, aic, likelihoodratio or mealy. With outputs, the
        /// default is mealy
        "base-heuristic" base: Heuristic = Heuristic::CountDriven,
        /// Members or particles; unset, 100 for random_walk, bmte and bmte_pruned, and the
        /// strategy's own choice for the others
        "nrestimators" members: Option<usize> = None,
        /// Seed of all random choices
        "seed" seed: u64 = 1,
        /// Scales the work that forest may do
        "effort" effort: f64 = 1.0,
        /// The label of traces that a model cannot place; unset, 0 or a plain word for it, else
        /// chosen from the data
        "rejecting-label" rejecting_label: Option<String> = None,
        /// Which label forest predicts: balanced for the likeliest relative to how common it is, or
        /// none for the likeliest
        "class-weight" class_weight: ClassWeight = ClassWeight::Balanced,
        /// With labels, learn to predict a trace's final label from any beginning of it
        "early" early: bool = false,
        /// The share of normal traces that may be flagged as anomalous; unset, 0.01. It can be
        /// changed when predicting
        "false-alarms" false_alarms: Option<f64> = None,
        /// The id of the start state in the model's files: -1, or 0 as in FlexFringe up to 2022
        "root-id" root_id: RootId = RootId::MinusOne,
    }
}

section! {
    /// How a run is carried out. Of this, a model keeps only the format that its traces had.
    pub struct Run in run {
        /// Prefix of the output files; unset, learn takes the training file's name and .ff, and
        /// mode=predict the model's name
        "outputfile" output_file: Option<PathBuf> = None,
        /// Model files to write: json, dot or both
        "output" output: Output = Output::Both,
        /// Layout of the trace file: auto, abbadingo, pautomac, lines, signed, csv, jsonl, xes or log.
        /// Naming one turns off the checks for a file that is something else
        "format" format: Format = Format::Auto,
        /// Worker threads; 0 uses all cores. The result does not depend on it
        "threads" threads: usize = 0,
        /// Seconds after which learning stops with the best model so far
        "timelimit" time_limit: Option<f64> = None,
        /// I/N: do only part I of N of the work; combine joins the parts
        "shard" shard: Option<Shard> = None,
        /// On FlexFringe's command line: greedy learns, predict writes a .result file
        "mode" mode: Mode = Mode::Greedy,
        /// On FlexFringe's command line: the model to predict with
        "aptafile" model_file: Option<PathBuf> = None,
        /// Also write the states that are not red, to PREFIX.finalsinks.json and .dot
        "outputsinks" output_sinks: bool = false,
    }
}

section! {
    /// How events become traces.
    pub struct Reading in reading {
        /// Columns that name the trace of a row, in place of the header's id columns
        "id-column" id_columns: Vec<String> = Vec::new(),
        /// Columns that make the symbol, in place of the header's symb columns
        "symbol-column" symbol_columns: Vec<String> = Vec::new(),
        /// Columns that make the label, in place of the header's type columns
        "label-column" label_columns: Vec<String> = Vec::new(),
        /// The label that a blank cell of the label column stands for; unset, no label
        "blank-label" blank_label: Option<String> = None,
        /// The words in the label column that mean no label; '' for none
        "missing" missing: Vec<String> = missing_words().map(str::to_owned).collect(),
        /// Columns that name a group of traces, such as those of one user, to be held out together
        "group-column" group_columns: Vec<String> = Vec::new(),
        /// Columns that make the output of an event, so that the model is a Mealy machine
        "output-column" output_columns: Vec<String> = Vec::new(),
        /// Columns of numbers or categories that guards may test; NAME:text makes one of numbers categories
        "value-column" value_columns: Vec<String> = Vec::new(),
        /// The column that orders the events of each trace, or those of a date and a time; none keeps
        /// the file's order; unset, a column that holds times
        "time-column" time_column: Option<String> = None,
        /// The strftime pattern of the times, or the unit of numbers: s, ms, us, ns, or d for the days
        /// of a spreadsheet; unset, told from the whole column
        "time-format" time_format: Option<String> = None,
        /// The column whose cells each hold a whole trace, or a column for each step; FIRST..LAST
        /// names a run of columns
        "trace-column" trace_column: Option<String> = None,
        /// The column that says how many times the trace occurred; none if no column does
        "count-column" count_column: Option<String> = None,
        /// A column of free text; the template of each message is its symbol
        "template-column" template_column: Option<String> = None,
        /// For the lines of a raw log: syslog, apache, python, or a regular expression whose named
        /// groups are the columns
        "pattern" pattern: Option<String> = None,
        /// The label of a trace or window whose events have several: last, first or rarest
        "mixed-labels" mixed_labels: Option<MixedLabels> = None,
        /// Cut a trace where a wait is longer than this, such as 30m
        "session-gap" session_gap: Option<Duration> = None,
        /// Cut a trace into periods of this length, such as 1h
        "time-window" time_window: Option<Duration> = None,
        /// 0 if a table has no header; its columns are then 1, 2 and so on
        "header" header: bool = true,
        /// The encoding of the text, such as windows-1252; unset, UTF-8
        "encoding" encoding: Option<String> = None,
        /// The sheet of a workbook; unset, the one with most rows
        "sheet" sheet: Option<String> = None,
        /// In a file with an event on each line, the line between two traces, or blank
        "divider" divider: Option<String> = None,
        /// What stands between the symbols of a line or a cell: any text, tab, or none for single
        /// characters; unset, blanks
        "separator" separator: Option<String> = None,
        /// What follows / in a symbol: symbol, output or data; unset, data in abbadingo and
        /// pautomac files
        "slash" slash: Option<Slash> = None,
        /// Read every trace backwards
        "reversetraces" reverse: bool = false,
        /// Cut traces into windows
        "slidingwindow" windows: bool = false,
        /// Symbols in a window
        "swsize" window_size: usize = 20,
        /// Symbols from the start of one window to the start of the next
        "swstride" window_stride: usize = 5,
        /// Label each window with its last symbol
        "swtype" label_by_last_symbol: bool = false,
    }
}

section! {
    /// Which refinements are on offer, and in what order. `forest` decides all this itself.
    pub struct Merging in merging {
        /// Consider only the first blue state
        "largestblue" largest_blue: bool = false,
        /// Promote a blue state at once if it has no valid merge
        "extend" extend: bool = false,
        /// Order blue states deepest first (as FlexFringe does, despite the name)
        "shallowfirst" deepest_first: bool = false,
        /// Refuse merges that score below lowerboundval
        "lowerbound" use_lower_bound: bool = false,
        /// The lowest score of a valid merge, under lowerbound
        "lowerboundval" lower_bound: f32 = 0.0,
        /// Score of a promotion
        "extendscore" promotion_score: f32 = 0.0,
        /// Leave rarely visited states (sinks) alone
        "sinkson" sinks: bool = false,
        /// A state with fewer visits is a sink
        "sinkcount" sink_count: i32 = 10,
        /// Go on with the sinks once no other blue state is left
        "mergesinks" merge_sinks: bool = false,
        /// Let sinks merge into red states that are not sinks
        "mergesinkscore" merge_sinks_with_core: bool = false,
        /// Offer to promote a sink even if it has a valid merge
        "extendsinks" promote_sinks: bool = true,
        /// Refuse to join states that end different labels
        "typeconsistent" keep_labels_apart: bool = true,
        /// Merge only states that are entered by the same last K symbols
        "markovian" markovian: Bound = Bound(Some(0)),
        /// Allow merges into the root
        "mergeroot" merge_root: bool = true,
        /// Also try to merge blue states with each other
        "blueblue" blue_blue: bool = false,
        /// Refuse merges that add a transition to a red state
        "redfixed" red_fixed: bool = false,
        /// Refuse merges that add a transition to any state
        "allfixed" all_fixed: bool = false,
        /// Score a merge only to this depth; -1 for all of it
        "ktail" deepest_scored: Bound = Bound(None),
        /// Score a merge only on states with at least this many visits; -1 for all
        "kstate" smallest_scored: Bound = Bound(None),
        /// The red state must have the blue state's futures to this depth; -1 for no such test
        "origktail" same_futures: Bound = Bound(None),
        /// Largest distance in the tree between merged states; -1 for any
        "mergelocal" farthest: Bound = Bound(None),
        /// Exempt from mergelocal the red states with this many sources; -1 for none
        "mcollector" collector_sources: Bound = Bound(None),
        /// A trial really folds, so that later pairs see the counts of earlier ones
        "testmerge" fold_in_trials: bool = true,
        /// A fold adds the counts that later tests look at
        "mergedata" add_counts: bool = true,
        /// Score and test merges at all
        "mergecheck" run_trials: bool = true,
        /// Stop at this many red states; -1 for no bound
        "dfabound" most_red_states: Bound = Bound(None),
        /// Stop at this few states in all; -1 for no bound
        "aptabound" fewest_states: Bound = Bound(None),
        /// Multiply each score by 1 - R x U, with U uniform in 0..1
        "random" score_noise: f64 = 0.0,
        /// Keep the blue states that are left in the model
        "printblue" keep_blue: bool = false,
        /// Keep all states that are left in the model
        "printwhite" keep_white: bool = false,
    }
}

section! {
    /// The tests of the probabilistic heuristics, and the smoothing of a `.result` file.
    pub struct Statistics in statistics {
        /// States with fewer visits are not tested
        "state_count" state_count: i32 = 25,
        /// Smaller counts are pooled
        "symbol_count" symbol_count: i32 = 10,
        /// Alpha of alergia and likelihoodratio; the score that a merge must exceed under aic
        "confidence_bound" confidence_bound: f32 = 0.05,
        /// Added to each count, in tests and in a .result file
        "correction" correction: f32 = 1.0,
        /// Count the end of a trace as an outcome
        "finalprob" final_prob: bool = false,
        /// alergia tests the distribution of symbols
        "symboldist" test_symbols: bool = true,
        /// alergia tests the distribution of labels
        "typedist" test_labels: bool = false,
    }
}

section! {
    /// The columns and scores of a `.result` file. None of this is kept in a model.
    pub struct Results in results {
        /// Write the sum, mean and minimum of the scores
        "predicttrace" trace: bool = true,
        /// Write the true and the predicted label
        "predicttype" label: bool = false,
        /// Write the last and the likeliest symbol
        "predictsymbol" symbol: bool = false,
        /// On a missing transition, skip the symbol or jump to a state that has it
        "predictalign" align: bool = false,
        /// A skip multiplies the score so far by 1 + this
        "alignskippenalty" skip_penalty: f64 = 1.0,
        /// A jump multiplies the score so far by 1 + this for each edge between the two states
        "aligndistancepenalty" distance_penalty: f64 = 0.1,
        /// On a missing transition, go to the root
        "predictreset" reset: bool = false,
        /// On a missing transition, stay in the state
        "predictremain" remain: bool = false,
        /// Average a label's share of the ends and of the passing traces
        "predicttypepath" label_by_path: bool = false,
        /// Added to the total for each outcome seen
        "correction_seen" correction_seen: f32 = 0.0,
        /// Added to every outcome, and once to the total
        "correction_unseen" correction_unseen: f32 = 0.0,
        /// Added to every outcome, once for each outcome seen
        "correction_per_seen" correction_per_seen: f32 = 0.0,
        /// Also write a .result.csv, which has the first and last row of each window, and its label
        "result-csv" with_rows: bool = false,
    }
}

impl Strategy {
    /// The heuristic of a strategy that learns one automaton greedily.
    pub fn greedy_heuristic(self) -> Option<Heuristic> {
        Heuristic::ALL.iter().copied().find(|heuristic| heuristic.name() == self.name())
    }
}

impl Heuristic {
    /// Whether it models how often traces occur, rather than which label they have.
    pub fn is_probabilistic(self) -> bool {
        matches!(self, Self::Alergia | Self::Aic | Self::LikelihoodRatio)
    }
}
