//! Raw logs: patterns, templates, and what a model makes of later messages.

use crate::common::{Folder, column, repo, shared};
use crate::files::{error, read_with};
use crate::reading::assert_has;

const SYSLOG: [(&str, &str); 3] =
    [("pattern", "syslog"), ("id-column", "pid"), ("template-column", "message")];

fn jobs(count: usize) -> String {
    let messages = |job: usize| {
        [
            format!("started job {job} for {}", ["ann", "bob", "eve"][job % 3]),
            format!("wrote {} rows", job * 31),
            "finished".to_owned(),
        ]
    };
    let lines = (0..count).flat_map(|job| {
        messages(job).map(|message| format!("Mar  4 10:00:00 host cron[{job}]: {message}\n"))
    });
    lines.collect()
}

#[test]
fn the_patterns_of_the_manual_read_its_lines_and_the_error_offers_the_one_that_fits() {
    let manual = std::fs::read_to_string(repo("docs/raw-logs.md")).unwrap();
    for (name, key, symbol) in [
        ("syslog", "program", "sshd"),
        ("apache", "path,status", "/cart__200"),
        ("python", "level", "INFO"),
    ] {
        let row = manual.lines().find(|line| line.starts_with(&format!("| `{name}` |"))).unwrap();
        let log = format!("{}\n", row.split('`').nth(3).unwrap()).repeat(3);
        let traces = read_with("t", &log, &[("pattern", name), ("symbol-column", key)]).unwrap();
        assert_eq!(traces, [format!("?: {symbol} {symbol} {symbol}")]);
        let refusal = error("t", &log);
        assert_has(&refusal, &["raw log", "docs/raw-logs.md", &format!("Set --pattern {name} ")]);
        assert_eq!(refusal.matches("for these lines").count(), 1, "{refusal}");
    }
}

#[test]
fn a_stack_trace_continues_its_message_and_a_pattern_must_match_most_entries() {
    let trace =
        "finished\nTraceback (most recent call last):\n  File \"job.py\", line 3\nKeyError: 7\n";
    let expected = ["?: started job <*> for <*> wrote <*> rows finished"; 6];
    assert_eq!(read_with("t", jobs(6).replace("finished\n", trace), &SYSLOG).unwrap(), expected);

    let with =
        |pattern: &str| read_with("t", jobs(6), &[SYSLOG[1], SYSLOG[2], ("pattern", pattern)]);
    let some = r"\[(?<pid>\d+)\]: (?<message>[sw].*)";
    assert_has(&with(some).unwrap_err().to_string(), &["t:3:", "only 12 of 18 lines", "`|$`"]);
    assert_eq!(with(&format!("{some}|$")).unwrap()[0], "?: started job <*> for <*> wrote <*> rows");
    for (pattern, cause) in [
        ("(?<pid>x)(?<message>y)", "only 0 of 18"),
        ("(?<pid>", "unclosed group"),
        (".*", "named group"),
        (r"(?<pid>(\w{1000}){1000})", "size limit"),
    ] {
        assert_has(&with(pattern).unwrap_err().to_string(), &[cause]);
    }
}

#[test]
fn a_model_keeps_its_templates_and_a_new_kind_of_message_is_unseen() {
    let folder = Folder::new();
    let later = jobs(2).replace("for ann", "for zed").replace("wrote 31 rows", "dropped 31 rows");
    folder.write("train", jobs(150)).write("later", later);
    folder.ok(
        "learn train --pattern syslog --id-column pid --template-column message --outputfile m",
    );
    let printed = folder.ok("predict m.final.json later --explain").stdout;
    assert_eq!([column(&printed, "unseen"), column(&printed, "anomalous")], [["0", "1"]; 2]);
    assert_has(
        &column(&printed, "reason")[1],
        &["expected `wrote <*> rows`", "got `dropped <*> rows`"],
    );
    assert_has(&folder.ok("export m.final.json --format svg").stdout, &["wrote &lt;*&gt; rows"]);

    let streamed =
        folder.run("stream --pattern syslog --id-column pid --template-column message", &jobs(2));
    assert_eq!(column(&streamed.stdout, "id"), ["0", "1"], "{}", streamed.stderr);
}

#[test]
fn the_readme_shows_what_its_raw_log_gives() {
    let (folder, readme) = (Folder::new(), std::fs::read_to_string(repo("README.md")).unwrap());
    folder.copy("log", &repo("examples/data/backup.log"));
    folder
        .ok("learn log --pattern syslog --id-column pid --template-column message --outputfile m");
    let printed = folder.ok("predict m.final.json log --top 2 --explain").stdout;
    for (id, reason) in column(&printed, "id").iter().zip(column(&printed, "reason")) {
        assert!(readme.contains(&format!("| {id} | {reason} |")), "{printed}");
    }
}

#[test]
#[ignore = "needs ../shared"]
fn the_one_successful_login_is_among_the_three_oddest_sessions_of_openssh() {
    let folder = Folder::new();
    folder.copy("log", &shared("data/raw/OpenSSH_2k.log.gz"));
    let said = folder
        .ok("learn log --pattern syslog --id-column pid --template-column message --outputfile m");
    assert_has(&said.stderr, &["519 traces, 2000 events"]);
    let reasons = column(&folder.ok("predict m.final.json log --top 3 --explain").stdout, "reason");
    assert!(reasons.iter().any(|reason| reason.contains("Accepted password")), "{reasons:#?}");
}

#[test]
fn colour_codes_are_no_part_of_a_line_or_a_message() {
    let coloured =
        jobs(6).replace("Mar", "\x1b[2mMar").replace("finished", "\x1b[1;32mfinished\x1b[0m");
    assert_eq!(
        read_with("t", coloured, &SYSLOG).unwrap(),
        read_with("t", jobs(6), &SYSLOG).unwrap()
    );
    let table = "id,message\n1,\x1b[31mfailed\x1b[0m on 7\n";
    let columns = [("id-column", "id"), SYSLOG[2]];
    assert_eq!(read_with("t.csv", table, &columns).unwrap(), ["?: failed on <*>"]);
}

#[test]
fn a_feed_that_the_pattern_does_not_match_is_reported_early_and_comes_to_an_end() {
    let command = "mergeforest stream --pattern syslog --id-column pid --template-column message";
    let mut stream = crate::running::Running::start(&Folder::new(), command);
    stream.send(&"something else\n".repeat(20));
    assert!(std::iter::from_fn(|| stream.message()).any(|it| it.contains("only 0 of 16 lines")));
    stream.end_input();
    let rest = Vec::from_iter(std::iter::from_fn(|| stream.message()).take(5));
    assert!(rest.len() < 5 && rest[0].contains("only 0 of 20 lines"), "{rest:?}");
}

#[test]
fn a_monitor_gives_a_message_its_template() {
    use mergeforest::{Model, predictor::Wanted, sample::NamedEvent, stream::Monitor};
    let folder = Folder::new();
    folder.write("train", jobs(150));
    folder.ok(
        "learn train --pattern syslog --id-column pid --template-column message --outputfile m",
    );
    let (model, mut wanted) =
        (Model::load(folder.path("m.final.json")).unwrap(), Wanted::default());
    wanted.steps = true;
    let mut monitor = Monitor::new(&model, model.settings(), &wanted).unwrap();
    let event = NamedEvent { symbol: "started job 9 for zed", ..NamedEvent::default() };
    let alert = &monitor.add_named("9", event).unwrap()[0];
    assert_eq!((&*alert.symbol, alert.score.anomalous), ("started job <*> for <*>", false));
}
