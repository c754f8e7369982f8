//! What FlexFringe's users bring: their ini files, their flags and the programs around them.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use crate::common::Folder;

/// An Abbadingo file with the given number of copies of each trace, under the label `1`.
fn abbadingo(traces: &[(usize, &str)]) -> String {
    let line = |&(copies, trace): &(usize, &str)| {
        format!("1 {} {trace}\n", trace.split_whitespace().count()).repeat(copies)
    };
    format!("1 1\n{}", traces.iter().map(line).collect::<String>())
}

fn json(folder: &Folder, name: &str) -> Value {
    serde_json::from_str(&folder.read(name)).unwrap()
}

fn ids(model: &Value) -> Vec<i64> {
    model["nodes"].as_array().unwrap().iter().map(|node| node["id"].as_i64().unwrap()).collect()
}

/// The target of each source and symbol.
fn edges(model: &Value) -> BTreeMap<(String, String), String> {
    let text = |edge: &Value, key: &str| edge[key].as_str().unwrap().to_owned();
    let entry = |edge| ((text(edge, "source"), text(edge, "name")), text(edge, "target"));
    model["edges"].as_array().unwrap().iter().map(entry).collect()
}

/// A column of a `.result` file.
fn column(folder: &Folder, file: &str, name: &str) -> Vec<String> {
    let table = folder.read(file);
    let position = table.lines().next().unwrap().split("; ").position(|cell| cell == name).unwrap();
    table.lines().skip(1).map(|row| row.split("; ").nth(position).unwrap().to_owned()).collect()
}

const PREDICT: &str = "--mode=predict --aptafile=t.ff.final.json";
const RESULT: &str = "t.ff.final.json.result";

#[test]
fn likelihoodratio_merges_down_to_the_p_value_of_the_g_test() {
    // After `a`, x and y come 30 and 10 times, and after `b` 20 and 20 times. The G statistic of
    // that table is 5.412, which has a p-value of 0.0200 with 1 degree of freedom. FlexFringe
    // counts a degree for each symbol, and exp(-5.412 / 2) is 0.0668.
    let folder = Folder::new();
    folder.write("t", abbadingo(&[(30, "a x"), (10, "a y"), (20, "b x"), (20, "b y")]));
    let are_merged = |strategy: &str, bound: f64| {
        folder.ok(&format!(
            "t {strategy} --correction 0 --symbol_count 1 --mergeroot 0 --sinkson 1 \
             --sinkcount 40 --confidence_bound {bound} --printwhite 1 --mergelocal 2 --mergedata 0"
        ));
        let edges = edges(&json(&folder, "t.ff.final.json"));
        let after = |symbol: &str| &edges[&("-1".to_owned(), symbol.to_owned())];
        after("a") == after("b")
    };
    assert!(are_merged("--heuristic-name likelihoodratio", 0.0667));
    assert!(!are_merged("--heuristic-name likelihoodratio", 0.0669));
    let ensemble = "--heuristic-name bmte --base-heuristic likelihoodratio --nrestimators 1 --seed";
    let some_merge = |bound| (1..8).any(|seed| are_merged(&format!("{ensemble} {seed}"), bound));
    assert!(some_merge(0.0667) && !some_merge(0.0669));
}

#[test]
fn without_mergedata_a_merge_does_not_lift_a_state_out_of_the_sinks() {
    let folder = Folder::new();
    folder.write("t", abbadingo(&[(4, "a"), (3, "a x"), (4, "b"), (3, "b x")]));
    let states = |flag| {
        folder.ok(&format!(
            "t --heuristic-name likelihoodratio --mergeroot 0 --sinkson 1 --sinkcount 5 --origktail 1 \
             --mergelocal 2 --mergedata {flag}"
        ));
        let model = json(&folder, "t.ff.final.json");
        edges(&model).contains_key(&("1".to_owned(), "x".to_owned()))
    };
    assert!(states(1) && !states(0));
}

#[test]
fn a_key_that_flexfringe_skips_is_a_warning_on_its_command_line_alone() {
    let folder = Folder::new();
    folder.write("t", abbadingo(&[(2, "a b")]));
    folder.write("run.ini", "heuristic-name = likelihoodratio\nsymbdist = 0\ntypesinks = 0\n");
    for flags in ["", PREDICT] {
        let said = folder.ok(&format!("t --ini run.ini {flags}")).stderr;
        assert!(
            said.contains("run.ini:2: unknown setting `symbdist` is ignored; did you"),
            "{said}"
        );
        assert!(said.contains("warning: run.ini:3: unknown setting `typesinks`"), "{said}");
    }
    folder.fails("learn t --ini run.ini", 1, &["run.ini:2:", "`symboldist`"]);
}

#[test]
fn flexfringes_spellings_of_flags_and_values_are_read() {
    let folder = Folder::new();
    folder.write("t", abbadingo(&[(20, "a"), (1, "b c")]));
    let learned = |flags: &str| {
        folder.ok(&format!("t --heuristic-name alergia {flags}"));
        folder.read("t.ff.final.json")
    };
    let (on, off) = (learned("--sinkson=1"), learned("--sinkson=0"));
    assert_ne!(on, off);
    for flags in ["--sinkson=enable", "--sinkson Enable", "--sinkson=+"] {
        assert_eq!(learned(flags), on, "{flags}");
    }
    let others = ["-e 0.1 -D0.2", "--distancemetric 2 --randominitialization=0"];
    for flags in ["--sinkson=disable", "--sinkson=-"].into_iter().chain(others) {
        assert_eq!(learned(flags), off, "{flags}");
    }
}

/// Traces with a common part and two rare ones, which are sinks under [`SINKS`].
fn with_rare_traces() -> Folder {
    let folder = Folder::new();
    folder.write("t", abbadingo(&[(30, "a b"), (2, "a c d e"), (1, "a c f"), (1, "g h")]));
    folder
}

const SINKS: &str = "sinkson = 1\nsinkcount = 5\nmarkovian = 1\noutputsinks = 1\n";

/// The states of `trace` from `root` on, through a model and its sinks file.
fn walk(folder: &Folder, root: &str, trace: &str) -> Option<Vec<String>> {
    let mut all = edges(&json(folder, "t.ff.final.json"));
    all.extend(edges(&json(folder, "t.ff.finalsinks.json")));
    let mut state = root.to_owned();
    let step = |symbol: &str| {
        state = all.get(&(state.clone(), symbol.to_owned()))?.clone();
        Some(state.clone())
    };
    trace.split(' ').map(step).collect()
}

#[test]
fn an_ini_file_of_an_old_release_gets_the_root_0() {
    let folder = with_rare_traces();
    folder.write("new.ini", format!("heuristic-name = alergia\nprintblue = 1\n{SINKS}"));
    folder.write("old.ini", folder.read("new.ini") + "extrapar = 0.05\n");
    folder.write("stock.ini", "heuristic-name = alergia\nextrapar = 0.05\nfinalred = 0\n");
    folder.ok("t --ini new.ini");
    let states = walk(&folder, "-1", "a c d e").unwrap();

    for arguments in ["t --ini old.ini", "learn t --ini new.ini --root-id 0"] {
        let said = folder.ok(arguments).stderr;
        assert_eq!(said.contains("note: old.ini:7:"), arguments.contains("old"), "{said}");
        assert_eq!(walk(&folder, "0", "a c d e").as_ref(), Some(&states));
        assert!(!ids(&json(&folder, "t.ff.final.json")).contains(&-1));
        assert!(folder.read("t.ff.final.dot").contains("I -> 0;"));
    }
    folder.write("test", abbadingo(&[(1, "a z")]));
    folder.ok(&format!("test {PREDICT} --predictreset 1"));
    assert_eq!(column(&folder, RESULT, "state sequence"), ["[1,0]"]);

    for arguments in ["t --ini old.ini --root-id=-1", "t --ini stock.ini --outputsinks 1"] {
        assert!(!folder.ok(arguments).stderr.contains("root-id"));
        assert_eq!(ids(&json(&folder, "t.ff.final.json"))[0], -1);
    }
}

#[test]
fn an_ensemble_writes_the_sinks_of_its_representative() {
    for strategy in ["bmte", "random_walk", "bmte_pruned"] {
        let folder = with_rare_traces();
        folder.write("run.ini", format!("heuristic-name = {strategy}\nnrestimators = 3\n{SINKS}"));
        folder.ok("t --ini run.ini");
        let sinks = json(&folder, "t.ff.finalsinks.json");
        let nodes = sinks["nodes"].as_array().unwrap().iter();
        let mut facts: Vec<_> = nodes
            .map(|node| format!("{} {} {}", node["size"], node["isblue"], node["issink"]))
            .collect();
        facts.sort();
        assert_eq!(facts, ["1 0 1", "1 0 1", "1 1 1", "2 0 1", "2 0 1", "3 1 1"], "{strategy}");
        let states = ["a c d e", "a c f", "g h"].map(|trace| walk(&folder, "-1", trace).unwrap());
        assert_eq!(states.concat().into_iter().collect::<BTreeSet<_>>().len(), 7);
    }
    // As in FlexFringe, a model without sinks has a sinks file without states.
    let folder = with_rare_traces();
    folder.ok("t --outputsinks 1 --effort 0.05");
    assert_eq!(ids(&json(&folder, "t.ff.finalsinks.json")), [0; 0]);
}

#[test]
fn predicting_obeys_outputfile_unless_that_names_the_model() {
    let folder = with_rare_traces();
    folder.ok("t --heuristic-name alergia");
    for (prefix, file) in [("scores", "scores.result"), ("a.result", "a.result"), ("t.ff", RESULT)]
    {
        let before = folder.files();
        folder.ok(&format!("t {PREDICT} --outputfile {prefix}"));
        let new: Vec<_> =
            folder.files().into_iter().filter(|name| !before.contains(name)).collect();
        assert_eq!(new, [file]);
    }
}

#[test]
fn the_penalties_choose_between_a_skip_and_a_jump() {
    let folder = Folder::new();
    folder.write("t", abbadingo(&[(1, "a b c d")])).write("test", abbadingo(&[(1, "a d")]));
    folder.ok("t --heuristic-name count_driven --markovian 1");
    let states = |flags: &str| {
        folder.ok(&format!("test {PREDICT} --predictalign 1 {flags}"));
        column(&folder, RESULT, "state sequence").remove(0)
    };
    // The miss scores -1. A skip doubles that, and a jump over two edges adds a fifth.
    let (jump, skip) = ("[1,3,4]", "[1,1]");
    assert_eq!(states(""), jump);
    assert_eq!(states("--alignskippenalty 1.0 --aligndistancepenalty 0.1"), jump);
    assert_eq!(states("--alignskippenalty 0.19"), skip);
    assert_eq!(states("--alignskippenalty 0.21"), jump);
    assert_eq!(states("--aligndistancepenalty 0.51"), skip);
    folder.fails(&format!("test {PREDICT} --alignskippenalty -2"), 2, &["negative"]);

    folder.write("test", abbadingo(&[(1, "c d")]));
    assert_eq!(states(""), "[3,4]");
    assert_eq!(column(&folder, RESULT, "alignment"), ["[0,1]"]);

    // These 3,000 skips take the product past the range of a float.
    folder.write("test", abbadingo(&[(1, &format!("a {}b", "z ".repeat(3000)))]));
    assert!(states("").ends_with(",1,2]"));
}

#[test]
fn the_only_label_of_a_model_is_certain() {
    let folder = with_rare_traces();
    for strategy in ["alergia", "count_driven", "bmte", "particle", "forest --effort 0.05"] {
        folder.ok(&format!("t --heuristic-name {strategy}"));
        folder.ok(&format!("t {PREDICT} --predicttype 1"));
        for name in ["type probability", "predicted trace type", "predicted type probability"] {
            assert_eq!(column(&folder, RESULT, name), ["1"; 34], "{strategy}: {name}");
        }
    }
}

const WINDOWS: &str =
    "heuristic-name = likelihoodratio\nslidingwindow = 1\nswsize = 2\nswstride = 1\n";

#[test]
fn a_window_names_itself_and_its_trace() {
    let folder = Folder::new();
    folder.write("t", "id,symb\n7,a\n8,a\n8,b\n7,b\n7,c\n").write("run.ini", WINDOWS);
    folder.ok("t --ini run.ini");
    folder.ok(&format!("t --ini run.ini {PREDICT}"));
    assert_eq!(column(&folder, RESULT, "row nrs first sw tail"), ["[0,1]", "[1,0]", "[2,0]"]);
    assert!(!folder.path(&format!("{RESULT}.csv")).exists());
}

#[test]
fn an_ini_file_of_the_branch_sicco_also_gets_the_rows_of_each_window() {
    let folder = Folder::new();
    folder.write("t", "id,symb,type\n7,a,ok\n8,c,bad\n8,d,bad\n7,b,ok\n7,c,ok\n");
    folder.write("run.ini", format!("{WINDOWS}swaddprefix = 0\n"));
    folder.ok("t --ini run.ini");
    folder.ok(&format!("t --ini run.ini {PREDICT}"));
    let with_rows = |name| column(&folder, &format!("{RESULT}.csv"), name);
    assert_eq!(with_rows("row nr"), ["1", "0", "3"]);
    assert_eq!(with_rows("last row nr"), ["2", "3", "4"]);
    assert_eq!(with_rows("type"), ["bad", "ok", "ok"]);
    assert_eq!(with_rows("state sequence"), column(&folder, RESULT, "state sequence"));
    assert_eq!(column(&folder, RESULT, "row nr"), ["1", "2", "3"]);
}

#[test]
fn no_field_of_a_result_starts_a_formula() {
    let folder = Folder::new();
    folder.write("t", "2 2\n=1+1 2 @a @a\n-1 2 b -x\n").write("run.ini", WINDOWS);
    folder.ok("t --ini run.ini --rejecting-label =1+1 --format abbadingo --heuristic-name alergia");
    folder.ok(&format!("t --ini run.ini {PREDICT} --predicttype 1 --predictsymbol 1"));
    let fields = |name| column(&folder, RESULT, name);
    assert_eq!(fields("abbadingo trace")[0], "\"'=1+1 2 @a @a\"");
    assert_eq!(fields("root cause sw tail score"), ["\"'@a\"", "\"b\""]);
    assert_eq!(fields("trace type")[0], "'=1+1");
    assert_eq!(fields("predicted trace type")[0], "'=1+1");
    assert_eq!(fields("next trace symbol"), ["'@a", "'-x"]);
    assert_eq!(fields("predicted symbol")[0], "'@a");
}

#[test]
fn free_data_may_differ_on_more_events_than_symbols_may() {
    let events = mergeforest::limits::NAMES + 1;
    let rows = (0..events).map(|event| format!("{},a,{event}\n", event / 1000));
    let folder = Folder::new();
    folder.write("t", abbadingo(&[(1, "a a")]));
    folder.write("test.csv", "id,symb,eval\n".to_owned() + &rows.collect::<String>());
    folder.ok("t --heuristic-name count_driven");
    folder.ok(&format!("test.csv {PREDICT}"));
    assert_eq!(column(&folder, RESULT, "abbadingo trace")[1000], "\"0 1 a/1000000\"");
}

#[test]
fn a_length_may_have_free_data() {
    let folder = Folder::new();
    folder
        .write("t", "2 2\n1 2/first a b\n0 1:0.5/second a\n")
        .write("plain", "2 2\n1 2 a b\n0 1 a\n");
    for file in ["t", "plain"] {
        folder.ok(&format!("{file} --heuristic-name evidence_driven"));
    }
    assert_eq!(folder.read("t.ff.final.json"), folder.read("plain.ff.final.json"));
}

#[test]
fn roles_are_lower_case_on_flexfringes_command_line() {
    let folder = Folder::new();
    folder.write("t.csv", "ID,symb,Type\n1,a,x\n2,b,y\n3,a,x\n");
    let learned = |command: &str| {
        folder.ok(&format!("{command} t.csv --heuristic-name count_driven --printwhite 1"));
        let model = json(&folder, "t.csv.ff.final.json");
        let nodes = model["nodes"].as_array().unwrap().iter();
        let ends = nodes.map(|node| node["data"]["total_final"].as_u64().unwrap());
        (ends.sum::<u64>(), model["types"].to_string().contains('x'))
    };
    assert_eq!(learned(""), (1, false));
    assert_eq!(learned("learn"), (3, true));
    assert_eq!(learned("--id-column ID --label-column Type"), (3, true));
}

#[cfg(unix)]
#[test]
fn the_slurm_script_asks_for_cores_and_uses_them() {
    use std::os::unix::fs::PermissionsExt;

    let folder = Folder::new();
    for program in ["sbatch", "mergeforest"] {
        folder.write(program, "#!/bin/sh\necho \"$@\" >> calls\necho 17\n");
        std::fs::set_permissions(folder.path(program), PermissionsExt::from_mode(0o755)).unwrap();
    }
    let run = |arguments: &str| {
        let path = format!("{}:{}", folder.path("").display(), std::env::var("PATH").unwrap());
        let mut script = assert_cmd::Command::new(crate::common::repo("examples/slurm.sh"));
        script.args(arguments.split(' ')).current_dir(folder.path("")).env("PATH", path);
        script.envs([("SLURM_ARRAY_TASK_ID", "2"), ("SLURM_CPUS_ON_NODE", "8")]);
        script.timeout(crate::common::PATIENCE).output().unwrap().status.code()
    };
    assert_eq!(run("-c 8 3 train model"), Some(2));
    assert_eq!(run("--cpus-per-task=8 3 train model --seed 4"), Some(0));
    assert_eq!(run("--part 3 train model --seed 4"), Some(0));
    assert_eq!(run("--part 3 train model --threads 2"), Some(0));
    let calls = folder.read("calls");
    let [array, combine, part, own] = calls.lines().collect::<Vec<_>>()[..] else {
        panic!("{calls}")
    };
    assert!(array.starts_with("--cpus-per-task=8 --parsable --array=1-3 "), "{array}");
    assert!(array.ends_with(" --part 3 train model --seed 4"), "{array}");
    assert!(combine.contains("--cpus-per-task=1 --dependency=afterok:17 "), "{combine}");
    assert!(part.contains("--seed 4 --shard 2/3 --threads 8 "), "{part}");
    assert_eq!(own.matches("--threads").count(), 1, "{own}");
}
