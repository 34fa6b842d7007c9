//! A store in a real Redis, which each test starts for itself.

use std::io::{BufRead, BufReader};
use std::net::TcpListener;
use std::process::{Child, Command, Stdio};

use serde_json::json;

use super::{HARD, check, checking, outcome, project, run};
use crate::support::{Editor, NO_HURRY, Project, Run, function, items, wait_until};

struct Redis {
    server: Child,
    address: String,
}

impl Redis {
    /// `PORT` in the options stands for a free one.
    fn start(project: &Project, options: &str) -> Self {
        let attempt = |_| {
            let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
            let mut command = Command::new("redis-server");
            command.current_dir(project.path("")).args(["--bind", "127.0.0.1", "--save", ""]);
            command.args(options.replace("PORT", &address.port().to_string()).split_whitespace());
            let mut redis = Self {
                server: command.stdout(Stdio::piped()).spawn().unwrap(),
                address: address.to_string(),
            };
            let log = BufReader::new(redis.server.stdout.as_mut().unwrap());
            let is_ready = log.lines().any(|line| line.unwrap().contains("Ready to accept"));
            is_ready.then_some(redis)
        };
        (0..5).find_map(attempt).expect("Redis should start")
    }

    fn flag(&self) -> String {
        format!("--store redis://{}", self.address)
    }
}

impl Drop for Redis {
    fn drop(&mut self) {
        let _ = self.server.kill();
        let _ = self.server.wait();
    }
}

#[test]
fn a_hit_further_out_fills_the_nearer_store() {
    let project = project();
    let redis = Redis::start(&project, "--port PORT");
    let team = redis.flag();
    assert!(check(&project, &format!("--store mine {team}")).quiet().calls > 0);
    assert_eq!(check(&project, &format!("--store yours {team}")).quiet().calls, 0);
    assert_eq!(check(&project, "--store yours").quiet().calls, 0);
    assert!(run(&project, &format!("store stats {team}")).stdout.contains("answers 1"));
    run(&project, &format!("store clear {team}"));
    assert!(check(&project, &team).quiet().calls > 0);
}

#[test]
fn a_password_and_tls() {
    let project = project();
    let request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key -out cert -subj /CN=test \
                   -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE";
    assert_eq!(
        Run::of(Command::new("openssl").current_dir(project.path("")).args(request.split_whitespace()))
            .status,
        0
    );
    let redis = Redis::start(
        &project,
        "--port 0 --tls-port PORT --tls-cert-file cert --tls-key-file key --tls-auth-clients no --requirepass hunter2",
    );
    let command = |user: &str| checking(&project, &format!("--store rediss://{user}{}", redis.address));
    let trust = [("SSL_CERT_FILE", project.path("cert"))];
    outcome(&mut command(":hunter2@")).warns_once("certificate");
    outcome(command(":hunter22@").envs(trust.clone())).warns_once("password");
    assert!(outcome(command(":hunter2@").envs(trust.clone())).quiet().calls > 0);
    assert_eq!(outcome(command("").envs(trust).env("PATHLENS_REDIS_PASSWORD", "hunter2")).quiet().calls, 0);
}

#[test]
fn full_slow_or_down_costs_one_warning() {
    let project = project();
    let mut redis = Redis::start(&project, "--port PORT --maxmemory 1");
    let flags = format!("--layers store,smt {}", redis.flag());
    check(&project, &flags).warns_once("is full");
    Run::of(Command::new("sh").args(["-c", &format!("kill -STOP {}", redis.server.id())]));
    check(&project, &flags).warns_once("too slow");
    redis.server.kill().unwrap();
    redis.server.wait().unwrap();
    check(&project, &flags).warns_once("cannot be reached");
}

#[test]
fn killed_between_saves_costs_one_warning() {
    let project = project();
    let redis = Redis::start(&project, "--port PORT");
    let options =
        json!({"store": format!("redis://{}", redis.address), "layers": "store,smt", "timeout": NO_HURRY});
    let mut editor = Editor::with(&[("hard.c", HARD)], json!({}), options);
    editor.open("hard.c");
    editor.report("hard.c");
    drop(redis);
    for (old, new) in [("77", "78"), ("78", "79")] {
        assert_eq!(function(&editor.auto_save("hard.c", old, new), "hard")["status"], "complete");
    }
    assert_eq!(editor.client.log.iter().filter(|it| it["method"] == "window/showMessage").count(), 1);
}

#[test]
fn a_connection_that_timed_out_is_opened_again() {
    let project = project();
    let redis = Redis::start(&project, "--port PORT --timeout 1");
    let ask = |command: &str| {
        let url = format!("redis://{}", redis.address);
        Run::of(Command::new("redis-cli").args(["-u", &url]).args(command.split(' '))).stdout
    };
    let options =
        json!({"store": format!("redis://{}", redis.address), "layers": "store,smt", "timeout": NO_HURRY});
    let mut editor = Editor::with(&[("hard.c", HARD)], json!({}), options);
    editor.open("hard.c");
    editor.report("hard.c");
    wait_until(|| ask("info clients").contains("connected_clients:1\r"));
    let keys = ask("dbsize");
    editor.revise("hard.c", "77", "78");
    assert!(editor.client.log.iter().all(|it| it["method"] != "window/showMessage"));
    wait_until(|| ask("dbsize") != keys);
}

#[test]
fn a_cluster_is_refused_by_name() {
    let project = project();
    let bus = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let redis = Redis::start(&project, &format!("--port PORT --cluster-enabled yes --cluster-port {bus}"));
    for database in ["", "/1"] {
        check(&project, &format!("{}{database}", redis.flag())).warns_once("is a Redis Cluster");
    }
    let stats = run(&project, &format!("store stats {}", redis.flag()));
    assert!((stats.stdout + &stats.stderr).contains("is a Redis Cluster"));
}

#[test]
fn a_workspace_needs_consent_for_a_remote_store() {
    let project = project();
    let redis = Redis::start(&project, "--port PORT");
    let is_empty = || run(&project, &format!("store stats {}", redis.flag())).stdout.contains("answers 0");
    let name = |database| {
        project.write("pathlens.toml", &format!("store = \"redis://{}/{database}\"", redis.address))
    };
    name(0);
    check(&project, "").warns_once("pathlens store allow");
    assert!(is_empty());
    assert_eq!(run(&project, "store allow").status, 0);
    check(&project, "").quiet();
    run(&project, "store clear");
    assert!(!is_empty());
    name(1);
    check(&project, "").warns_once("pathlens store allow");
    name(0);
    run(&project, "store deny");
    check(&project, "").warns_once("pathlens store allow");
}

#[test]
fn shards_run_under_gnu_parallel_with_a_shared_store() {
    let project = project();
    let redis = Redis::start(&project, "--port PORT");
    let shard = format!(
        "{} check hard.c --format json --timeout {NO_HURRY} {}",
        env!("CARGO_BIN_EXE_pathlens"),
        redis.flag()
    );
    let mut parallel = Command::new("parallel");
    parallel.current_dir(project.path("")).env("HOME", project.path("")).env("SHELL", "/bin/sh");
    let run =
        Run::of(parallel.arg(format!("{shard} --shard {{}}/3 > {{}}.json")).args([":::", "1", "2", "3"]));
    assert_eq!(run.status, 0, "{}", run.stderr);

    let ids = |report: &serde_json::Value| {
        Vec::from_iter(items(&function(report, "hard")["paths"]).iter().map(|path| path["id"].clone()))
    };
    let whole = check(&project, &redis.flag());
    assert_eq!(ids(&project.run("merge 1.json 2.json 3.json").json()), ids(&whole.report));
    assert_eq!(whole.calls, 0);
}
