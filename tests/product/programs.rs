//! `probe` on other programs: ones that misbehave, and a real server.
#![cfg(unix)]

use std::net::{TcpListener, TcpStream};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use mergeforest::{Model, mealy_dot};

use crate::common::{Folder, PATIENCE, repo, shared};
use crate::machines::are_equivalent;

/// A switch with the inputs `press` and `look`, which does `fault` at its 40th line. It leaves a child running,
/// which keeps its output open.
fn switch(fault: &str) -> String {
    format!(
        "sleep 600 2>/dev/null & echo $! > child; n=0
        while read -r input; do
            n=$((n + 1)); if [ $n = 40 ]; then {fault}; fi
            case $input in '') on=0;; press) on=$((1 - on));; esac
            echo $on
        done"
    )
}

fn is_running(pid: &str) -> bool {
    let state = Command::new("ps").args(["-o", "stat=", "-p", pid.trim()]).output().unwrap().stdout;
    !matches!(state.trim_ascii().first(), None | Some(b'Z'))
}

#[test]
fn a_program_that_fails_is_named_and_ended_and_no_test_is_lost() {
    for (fault, timeout, cause) in [
        ("exit 3", "3m", "`sh` ended (exit status: 3) after"),
        ("sleep 600", "3s", "gave no answer in 3s"),
        ("echo $on", "3m", "answered twice"),
    ] {
        let folder = Folder::new();
        let command =
            format!("probe --inputs press,look --outputfile m --timeout {timeout} -- sh switch.sh");
        folder.write("switch.sh", switch(fault)).fails(&command, 1, &[cause, "wrote m.final.json"]);
        assert!(!is_running(&folder.read("child")), "{fault}");
        let earlier = folder.read("m.tests.jsonl");
        assert!(!earlier.is_empty() && Model::load(folder.path("m.final.json")).is_ok());

        // Had an answer out of step been kept, the tests would now contradict each other.
        let said = folder.write("switch.sh", switch(":")).ok(&command).stderr;
        assert!(
            said.contains("exact, unless the system has more than 1 further state\n"),
            "{fault}: {said}"
        );
        assert!(
            folder.read("m.tests.jsonl").starts_with(&earlier)
                && !is_running(&folder.read("child"))
        );
        assert_eq!(
            Model::load(folder.path("m.final.json")).unwrap().representative().states().len(),
            2
        );
    }
}

#[test]
fn a_program_gets_no_shell_and_its_inputs_must_be_lines() {
    let folder = Folder::new();
    folder.fails("probe --inputs a --outputfile m -- cat>made", 1, &["cannot start `cat>made`"]);
    folder.fails("probe --inputs a,,b --outputfile m -- cat", 2, &["is not one line of text"]);
    folder.fails("probe --inputs a,a --outputfile m -- cat", 2, &["`a` is listed twice"]);
    folder.fails("probe --outputfile m -- cat", 2, &["--inputs"]);
    assert_eq!(folder.files(), [""; 0]);
    folder.ok("probe --inputs $(id),b --outputfile m -- cat");
    assert!(Model::load(folder.path("m.final.json")).unwrap().outputs().iter().eq(["$(id)", "b"]));
}

struct Server(Child);

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

#[test]
#[ignore = "needs Redis and ../shared"]
fn a_live_redis_is_learned_exactly() {
    let (folder, truth) =
        (Folder::new(), mealy_dot::read(shared("data/machines/redis.dot")).unwrap());
    let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let mut command = Command::new("redis-server");
    command.args([
        "--bind",
        "127.0.0.1",
        "--port",
        &address.port().to_string(),
        "--requirepass",
        "secret",
        "--save",
        "",
    ]);
    let _server =
        Server(command.current_dir(folder.path("")).stdout(Stdio::null()).spawn().unwrap());
    let started = Instant::now();
    while TcpStream::connect(address).is_err() && started.elapsed() < PATIENCE {
        std::thread::sleep(Duration::from_millis(20));
    }
    folder.copy("adapter.py", &repo("examples/redis_adapter.py"));
    let (inputs, port) = (Vec::from_iter(truth.alphabet().iter()).join(","), address.port());
    folder.ok(&format!(
        "probe --inputs {inputs} --outputfile redis -- python3 adapter.py {port} secret"
    ));
    assert!(are_equivalent(&truth, &Model::load(folder.path("redis.final.json")).unwrap()));
}
