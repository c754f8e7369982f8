//! The commands, as a user runs them.

use serde_json::Value;

use crate::common::{Folder, column, repo};

/// A folder with a small problem: `p.train.dat` and `p.test.dat`.
pub fn problem() -> Folder {
    let folder = Folder::new();
    folder.ok("generate --outputfile p --states 12 --alphabet 4 --traces 300");
    folder
}

pub fn json(text: &str) -> Value {
    serde_json::from_str(text).unwrap()
}

#[test]
fn one_seed_gives_the_same_files_on_any_number_of_threads() {
    let folder = problem();
    for strategy in ["random_walk", "bmte", "bmte_pruned", "particle", "forest"] {
        let files = |flags: &str| {
            folder.ok(&format!(
                "learn p.train.dat --heuristic-name {strategy} --outputfile m {flags}"
            ));
            [folder.read("m.final.json"), folder.read("m.final.dot")]
        };
        let alone = files("--threads 1");
        assert!(alone == files("--threads 2") && alone == files("--threads 7"), "{strategy}");
        // The file records the seed, so only its members tell whether the seed had any effect.
        let members = |file: &str| json(file)["mergeforest"]["members"].clone();
        if strategy != "forest" {
            assert_ne!(members(&alone[0]), members(&files("--seed 2")[0]), "{strategy}");
        }
    }
}

#[test]
fn every_shipped_ini_file_for_traces_learns_a_model_that_predicts() {
    let folder = problem();
    for name in
        ["edsm", "count_driven", "alergia", "aic", "random_walk", "bmte", "bmte_pruned", "forest"]
    {
        folder.copy("run.ini", &repo(&format!("ini/{name}.ini")));
        let messages = folder.ok("learn p.train.dat --ini run.ini").stderr;
        let strategy = if name == "edsm" { "evidence_driven" } else { name };
        assert!(messages.lines().nth(1).unwrap().starts_with(strategy), "{messages}");
        let rows = folder.ok("predict p.train.dat.ff.final.json p.train.dat").stdout;
        assert_eq!(column(&rows, "predicted"), column(&rows, "label"), "{name}");
    }
}

#[test]
fn predict_gives_the_vote_of_the_members_and_a_tie_is_a_rejection() {
    let folder = problem();
    folder.ok("learn p.train.dat --heuristic-name random_walk --nrestimators 4 --outputfile m");
    let csv = folder
        .run("predict m.final.json - --members", &folder.read("p.train.dat").replace(" 0 ", " 0  "))
        .stdout;
    assert_eq!(column(&csv, "label"), column(&csv, "member_4"));

    let csv = folder.ok("predict m.final.json p.test.dat --members").stdout;
    assert!(csv.starts_with(
        "id,predicted,probability,member_1,member_2,member_3,member_4,label,row,line,unseen\n,"
    ));
    let mut ties = 0;
    for row in csv.lines().skip(1).map(|row| row.split(',').collect::<Vec<_>>()) {
        let accepting = row[3..7].iter().filter(|&&answer| answer == "1").count();
        assert_eq!(row[1], if accepting > 2 { "1" } else { "0" });
        assert_eq!(row[2].parse::<f64>().unwrap(), accepting.max(4 - accepting) as f64 / 4.0);
        ties += usize::from(accepting == 2);
    }
    assert!(ties > 0);
}

#[test]
fn the_rejecting_label_does_not_depend_on_the_order_of_the_file() {
    let folder = Folder::new();
    folder.write("unseen", "1 1\n? 1 z\n");
    for (a, b, flags, expected) in [
        ("0", "1", "", "0"),
        ("yes", "No", "", "No"),
        ("cat", "dog", "", "cat"),
        ("0", "1", "--rejecting-label 1", "1"),
    ] {
        for lines in [format!("{a} 1 a\n{b} 1 b"), format!("{b} 1 b\n{a} 1 a")] {
            folder
                .write("t", format!("2 2\n{lines}\n"))
                .ok(&format!("learn t --heuristic-name evidence_driven {flags}"));
            assert_eq!(
                column(&folder.ok("predict t.ff.final.json unseen").stdout, "predicted"),
                [expected]
            );
        }
    }
}

#[test]
fn export_writes_members_that_answer_as_they_do_in_the_ensemble() {
    let folder = problem();
    folder.ok("learn p.train.dat --heuristic-name bmte --nrestimators 3 --outputfile m");
    folder.ok("export m.final.json --all --outputfile member");
    let together = folder.ok("predict m.final.json p.test.dat --members").stdout;
    for member in 1..=3 {
        let alone = folder.ok(&format!("predict member.{member}.json p.test.dat")).stdout;
        assert_eq!(column(&alone, "predicted"), column(&together, &format!("member_{member}")));
    }
    assert_eq!(folder.ok("export m.final.json --member 2").stdout, folder.read("member.2.json"));
    assert_eq!(folder.ok("export m.final.json --format dot").stdout, folder.read("m.final.dot"));
    assert!(folder.ok("export m.final.json --format svg").stdout.trim_end().ends_with("</svg>"));
    folder.fails("export m.final.json --member 4", 2, &["1 to 3"]);
    folder.fails("export m.final.json --outputfile m.final", 2, &["is an input"]);
}

#[test]
fn models_of_the_thesis_fork_load() {
    let member = |label: usize| {
        let node = |id: usize, ends: &str| {
            format!(
                r#"{{"id": {id}, "source": 0, "isred": true, "data": {{"final_counts": {ends}}}}}"#
            )
        };
        let (root, leaf) = (node(0, "null"), node(4, &format!(r#"{{"{label}": 2}}"#)));
        let edge =
            r#"{"source": 0, "target": 4, "label": "a", "min_guards": {}, "max_guards": null}"#;
        format!(
            r#"{{"types": ["1", "0"], "alphabet": ["a"], "nodes": [{leaf}, {root}, {leaf}], "edges": [{edge}]}}"#
        )
    };
    let folder = Folder::new();
    folder.write("test", "2 1\n1 1 a\n1 2 a a\n").write("one.json", member(0));
    assert_eq!(column(&folder.ok("predict one.json test").stdout, "predicted"), ["1", "0"]);
    folder.write(
        "f.random.json",
        format!(
            "{{\n \"Automaton 1\": {},\n \"Automaton 10\": {},\n \"Automaton 2\": {},\n}}\n",
            member(0),
            member(0),
            member(1)
        ),
    );
    assert!(
        folder
            .ok("predict f.random.json test --members")
            .stdout
            .contains("\n,1,0.666667,1,0,1,1,1,2,0\n")
    );
}

#[test]
fn flexfringes_command_line_learns_and_predicts() {
    let folder = Folder::new();
    folder.write("t.dat", "2 1\n1 0\n0 1 a\n").write("test", "3 1\n1 0\n1 2 z a\n? 1 a\n");
    folder.write("flexfringe.ini", "heuristic_name = evidence_driven\nlargestblue\n");
    folder.ok("t.dat --data_name=edsm_data --ktail -1 --sinkson=False");
    folder.ok("test --mode=predict --aptafile=t.dat.ff.final.json --predicttype=True");
    let result = folder.read("t.dat.ff.final.json.result");
    let rows: Vec<&str> = result.lines().skip(1).collect();
    assert_eq!(rows[0], "1; \"1 0 \"; []; [0]; 0; 0; 0; 1; 0.666667; 1; 0.666667");
    assert_eq!(rows[1], "2; \"1 2 z a\"; [-2,-2]; [0,0]; 0; 0; 0; 1; 0.5; 0; 0.5");
    assert_eq!(rows[2], "3; \"? 1 a\"; [1]; [0]; 0; 0; 0; ?; 0; 0; 0.666667");
    assert_eq!(folder.files().len(), 6);
}

#[test]
fn a_missing_transition_can_reset_remain_or_align() {
    let folder = Folder::new();
    folder.write("t", "2 3\n1 3 a b c\n0 0\n").write("test", "2 3\n1 4 a z b c\n1 2 a c\n");
    folder.ok("t --heuristic-name=count_driven --origktail=3 --mergeroot=0 --markovian=1");
    let states = |flag: &str| {
        folder.ok(&format!(
            "test --mode=predict --aptafile=t.ff.final.json --{flag}=1 --predicttrace=0"
        ));
        folder
            .read("t.ff.final.json.result")
            .lines()
            .skip(1)
            .map(|row| row.splitn(3, "; ").last().unwrap().to_owned())
            .collect::<Vec<_>>()
    };
    assert_eq!(states("predictreset")[0], "[1,-1,-1,-1]; [0,0,0,0]");
    assert_eq!(states("predictremain")[0], "[1,1,2,3]; [0,0,0,0]");
    assert_eq!(
        states("predictalign"),
        ["[1,1,2,3]; [0,-1,0,0]; [1,0,1,1]; 1", "[1,2,3]; [0,-1,0]; [1,0,1]; 1"]
    );
}

#[test]
fn a_failed_run_leaves_earlier_files_as_they_were() {
    let folder = problem();
    folder.ok("learn p.train.dat --heuristic-name bmte --outputfile m");
    folder.write("bad.dat", "2 2\n1 1 a\n\n0 3 a b\n").write("both.dat", "2 2\n1 1 a\n0 1 a\n");
    let before = (folder.files(), folder.read("m.final.json"));
    folder.fails("learn bad.dat --outputfile m", 1, &["bad.dat:4:", "3 but 2"]);
    folder.fails(
        "learn both.dat --outputfile m --heuristic-name bmte",
        1,
        &["both.dat:3:", "line 2", "forest"],
    );
    folder.fails("learn none.dat --outputfile m", 1, &["none.dat", "No such file"]);
    folder.fails(
        "learn p.train.dat --outputfile no/folder",
        1,
        &["no/folder.final.json", "No such file"],
    );
    folder.fails("predict none.json p.test.dat", 1, &["none.json", "No such file"]);
    assert!(before == (folder.files(), folder.read("m.final.json")));
}

#[test]
fn wrong_usage_exits_with_2_and_what_we_lack_is_named() {
    let folder = problem();
    folder.fails("learn", 2, &["<TRAIN>"]);
    folder.fails("learn p.train.dat --largestblu 1", 2, &["--largestblue"]);
    folder.fails("learn p.train.dat --nrestimators 0", 2, &["1 to 10000"]);
    folder.fails("learn p.train.dat --output xx", 2, &["both, json, dot"]);
    folder.fails("learn -", 2, &["--outputfile"]);
    folder.fails("p.train.dat --heuristic-name=gini", 1, &["`gini`"]);
    folder.fails("p.train.dat --mode=stream", 1, &["`stream`"]);
    folder.fails("p.train.dat --depthcheck=1", 1, &["depthcheck"]);
}

#[test]
fn ini_keys_are_suggested_warned_of_or_overruled() {
    let folder = problem();
    let with = |ini: &str| folder.write("run.ini", format!("heuristic-name = bmte\n{ini}"));
    with("nrestimator = 3").fails(
        "learn p.train.dat --ini run.ini",
        1,
        &["run.ini:2:", "`nrestimators`"],
    );
    with("nrestimators 3").fails("p.train.dat --ini run.ini", 1, &["run.ini:2:", "`=`"]);
    with("seed = many").fails("p.train.dat --ini run.ini", 1, &["run.ini:2:", "`many`"]);
    assert!(
        with("colour = red")
            .ok("p.train.dat --ini run.ini")
            .stderr
            .contains("run.ini:2: unknown setting `colour`")
    );
    let messages = with("finalred = 1\nNrEstimators = \"3\" ; few\nmode = stream")
        .ok("p.train.dat --ini run.ini --mode greedy")
        .stderr;
    assert!(messages.lines().nth(1).unwrap().starts_with("bmte: 3 members"), "{messages}");
    folder.write("run.ini", "[settings]\nheuristic-name = bmte").fails(
        "p.train.dat --ini run.ini",
        1,
        &["[default]"],
    );
}

#[test]
fn one_label_under_edsm_says_what_to_use_instead() {
    let messages = Folder::new()
        .write("t", "2 2\n1 2 a b\n1 1 a\n")
        .ok("t --heuristic-name evidence_driven")
        .stderr;
    assert!(messages.contains("one state") && messages.contains("forest"), "{messages}");
}

#[test]
fn unlabelled_test_traces_are_predicted_and_not_scored() {
    let folder = Folder::new();
    folder
        .write("t", "2 2\n1 1 a\n0 1 b\n")
        .write("test", "3 2\n-1 1 a\n? 1 b\n0 1 b\n")
        .ok("learn t --heuristic-name count_driven");
    let csv = folder.ok("predict t.ff.final.json test").stdout;
    assert_eq!(
        (column(&csv, "label"), column(&csv, "predicted").len()),
        (vec![String::new(), String::new(), "0".to_owned()], 3)
    );
    let scores = json(&folder.ok("evaluate t.ff.final.json test --json").stdout);
    assert_eq!(
        (&scores["traces"], &scores["unlabelled"], &scores["sensitivity"]),
        (&1.into(), &2.into(), &Value::Null)
    );
}

#[test]
fn three_shards_combine_into_the_files_of_one_run() {
    let folder = problem();
    for flags in
        ["random_walk", "bmte", "bmte --base-heuristic alergia --state_count 5 --reversetraces 1"]
    {
        let learn = format!("learn p.train.dat --nrestimators 20 --heuristic-name {flags}");
        folder.ok(&format!("{learn} --outputfile whole"));
        (1..=3).for_each(|part| drop(folder.ok(&format!("{learn} --shard {part}/3"))));
        let parts = [3, 1, 2].map(|part| format!("p.train.dat.ff.{part}-of-3.final.json"));
        folder.ok(&format!("combine {} --outputfile joined", parts.join(" ")));
        assert!(folder.read("joined.final.json") == folder.read("whole.final.json"), "{flags}");
        assert_eq!(folder.read("joined.final.dot"), folder.read("whole.final.dot"));
    }
}

#[test]
fn parts_that_do_not_belong_together_are_refused() {
    let folder = problem();
    for (name, flags) in [
        ("a", "p.train.dat --shard 1/2"),
        ("seed", "p.train.dat --shard 2/2 --seed 5"),
        ("data", "p.test.dat --shard 2/2"),
        ("third", "p.train.dat --shard 2/3"),
        ("whole", "p.train.dat"),
    ] {
        folder.ok(&format!(
            "learn {flags} --heuristic-name bmte --nrestimators 6 --outputfile {name}"
        ));
    }
    folder.fails("combine a.final.json --outputfile m", 1, &["2/2 is missing"]);
    for (other, cause) in [
        ("a", "both part 1/2"),
        ("seed", "another seed"),
        ("data", "other traces"),
        ("third", "different runs"),
        ("whole", "whole model"),
    ] {
        folder.fails(
            &format!("combine a.final.json {other}.final.json --outputfile m"),
            1,
            &[cause],
        );
    }
    for strategy in ["weighted", "bmte_pruned", "particle", "aic"] {
        folder.fails(
            &format!("learn p.train.dat --heuristic-name {strategy} --shard 1/2"),
            2,
            &["because"],
        );
    }
    folder.fails("learn p.train.dat --heuristic-name bmte --shard 0/2", 2, &["I from 1"]);
}

#[test]
fn completions_know_the_commands_and_the_settings() {
    let script = Folder::new().ok("completions bash").stdout;
    assert!(script.contains("combine") && script.contains("--nrestimators"));
}

#[test]
fn labels_that_look_like_one_are_pointed_out() {
    let messages = Folder::new().write("t", "3 2\nok 1 a\nOK 1 b\nbad 0\n").ok("learn t").stderr;
    assert!(messages.contains("\"ok\" and \"OK\" count as two"), "{messages}");
}

#[test]
fn a_strategy_that_is_named_is_never_replaced_even_if_it_is_the_default() {
    let folder = problem();
    let flags = "--heuristic-name forest --effort 0.1 --fields size:gaussian";
    assert!(folder.ok(&format!("learn p.train.dat {flags}")).stderr.contains("forest: "));
    folder.fails("stream --heuristic-name forest", 2, &["forest needs all traces at once"]);
}

#[test]
fn a_time_limit_ends_learning_with_a_model() {
    let folder = problem();
    for strategy in ["evidence_driven", "bmte", "particle", "forest"] {
        // The limit has passed at the first look, so this does not depend on the machine's speed.
        let flags = format!("--heuristic-name {strategy} --outputfile m");
        let messages = folder.ok(&format!("learn p.train.dat {flags} --timelimit 1e-12")).stderr;
        assert!(messages.contains("stopped early"), "{strategy}: {messages}");
        assert_eq!(column(&folder.ok("predict m.final.json p.test.dat").stdout, "row").len(), 75);
        let messages = folder.ok(&format!("learn p.train.dat {flags} --timelimit 1e6")).stderr;
        assert!(!messages.contains("stopped early"), "{strategy}: {messages}");
    }
}
