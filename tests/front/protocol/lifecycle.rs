//! Starting, stopping, settings, and messages that are malformed.

use std::io::Write;
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use super::{FEE, editing_fee, titles};
use crate::support::{Client, Editor, Project, TELLTALE, changes, names, pathlens, text, wait_until};

#[test]
fn exit_ends_the_process() {
    let mut editor = editing_fee();
    assert_eq!(editor.client.request("shutdown", Value::Null), Ok(Value::Null));
    assert_eq!(editor.client.exit(), Some(0));
    assert_eq!(editing_fee().client.exit(), Some(1));
}

#[test]
fn malformed_messages_are_answered_and_cost_nothing() {
    let mut editor = editing_fee();
    let client = &mut editor.client;
    for (bytes, is_framed, code, cause) in [
        (&b"{\"id\": 1,"[..], true, -32700, "line 1 column 9"),
        (b"\"\xff\"", true, -32700, "invalid JSON"),
        (b"", true, -32700, "invalid JSON"),
        (b"[]", true, -32600, "JSON object"),
        (br#"{"jsonrpc": "2.0", "id": "a"}"#, true, -32600, "`method`"),
        (br#"{"id": "a", "method": "shutdown?"}"#, true, -32600, "jsonrpc"),
        (b"Content-Type: text\r\n\r\n", false, -32700, "Content-Length"),
        (b"Content-Length: ten\r\n\r\n{\"id\": 1}", false, -32700, "ten"),
    ] {
        if is_framed {
            client.send_body(bytes)
        } else {
            client.send_bytes(bytes)
        }
        let error = &client.wait_for(|message| message.get("error").is_some())["error"];
        assert!(error["code"] == code && text(&error["message"]).contains(cause), "{error}");
    }
    for (method, params, cause) in [
        ("pathlens/report", json!({"uri": 1}), "textDocument"),
        ("pathlens/report", Value::Null, "params"),
        ("pathlens/report", json!({"textDocument": {"uri": "file:///a.c"}}), "file:///a.c is not open"),
        ("textDocument/codeLens", json!({"textDocument": {"uri": "file:///a.c"}}), "file:///a.c is not open"),
        ("workspace/executeCommand", json!({"command": "pathlens.showPaths"}), "bad arguments"),
        ("pathlens/nothing", json!({}), "pathlens/nothing"),
    ] {
        let error = client.request(method, params).unwrap_err();
        assert!(error.contains(cause), "{error}");
    }
    client.notify("textDocument/didChange", json!({"textDocument": {}}));
    let shown = client.wait_for(|message| message["method"] == "window/showMessage");
    assert!(text(&shown["params"]["message"]).contains("didChange"), "{shown}");

    assert_eq!(changes(&editor.revise("fee.c", "return 10", "return 11"), "fee"), "2 kept, 1 invalid");
}

#[test]
fn good_settings_apply_and_bad_ones_are_named() {
    let options = json!({"maxPaths": 2, "function": ["fee"], "store": ["none"], "loopBound": -1, "speed": 3});
    let mut editor = Editor::with(&[("fee.c", FEE)], json!({}), options);
    for name in ["`loopBound`", "`speed`"] {
        editor
            .client
            .find(|message| message["params"]["message"].as_str().is_some_and(|it| it.contains(name)));
    }
    editor.open("fee.c");
    assert_eq!(names(&editor.report("fee.c")), ["fee"]);
    assert!(titles(&mut editor, "fee.c")[0].starts_with("5: 2 cases · bounded"));
}

#[test]
fn progress_and_refresh_go_only_to_clients_that_want_them() {
    let capabilities =
        json!({"window": {"workDoneProgress": true}, "workspace": {"codeLens": {"refreshSupport": true}}});
    let mut editor = Editor::with(&[("fee.c", FEE)], capabilities, Value::Null);
    editor.open("fee.c");
    let token = editor.client.find(|message| message["method"] == "window/workDoneProgress/create")["params"]
        ["token"]
        .clone();
    for kind in ["begin", "end"] {
        editor.client.find(|message| {
            message["params"]["token"] == token && message["params"]["value"]["kind"] == kind
        });
    }
    editor.client.find(|message| message["method"] == "workspace/codeLens/refresh");

    let mut plain = editing_fee();
    plain.lenses("fee.c");
    assert!(plain.client.log.iter().all(|message| message["method"].is_null() || message["id"].is_null()));
}

#[test]
fn closing_a_document_clears_its_diagnostics() {
    let mut editor = editing_fee();
    editor.revise("fee.c", "return 10", "return 11");
    let params = json!({"textDocument": {"uri": editor.uri("fee.c")}});
    editor.client.notify("textDocument/didClose", params.clone());
    editor.client.wait_for(|message| message["params"]["diagnostics"] == json!([]));
    assert!(editor.client.request("pathlens/report", params).unwrap_err().contains("not open"));
}

#[test]
fn it_ends_when_the_client_s_process_does() {
    let (project, mut gone) = (Project::new(&[]), Command::new("true").spawn().unwrap());
    gone.wait().unwrap();
    let mut owner = Command::new("cat").stdin(Stdio::piped()).spawn().unwrap();
    // In a container, the client's id names no process. That server must outlast one that was started after it.
    let [mut contained, mut owned] = [gone.id(), owner.id()].map(|id| {
        let mut client = Client::start(&project.path(""));
        client.request("initialize", json!({"processId": id, "capabilities": {}})).unwrap();
        client
    });
    owner.kill().unwrap();
    assert_eq!(owned.wait_for_end(), Some(1));
    owner.wait().unwrap();
    contained.request("shutdown", Value::Null).unwrap();
    assert_eq!(contained.exit(), Some(0));
}

#[test]
fn it_ends_when_nobody_listens_even_with_an_answer_to_come() {
    let endless = "int f(const int *a) { int n = 0; for (int i = 0; i < 60; i++) if (a[i]) n++; return n; }";
    let (project, uri) = (Project::new(&[]), "untitled:a.c");
    let mut command = pathlens(&project.path(""));
    command.args([
        "lsp",
        "--max-paths=1000000000",
        "--input-size=64",
        "--timeout=100000",
        "--layers=model,smt",
        TELLTALE,
    ]);
    let mut server = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut send = |mut message: Value| {
        message["jsonrpc"] = json!("2.0");
        let body = message.to_string();
        write!(server.stdin.as_mut().unwrap(), "Content-Length: {}\r\n\r\n{body}", body.len()).unwrap();
    };
    send(json!({"id": 1, "method": "initialize", "params": {"capabilities": {}}}));
    let document = json!({"uri": uri, "languageId": "c", "version": 1, "text": endless});
    send(json!({"method": "textDocument/didOpen", "params": {"textDocument": document}}));
    send(json!({"id": 2, "method": "pathlens/report", "params": {"textDocument": {"uri": uri}}}));
    wait_until(|| project.path("asked").exists());
    drop((server.stdin.take(), server.stdout.take()));
    wait_until(|| server.try_wait().unwrap().is_some());
    assert_eq!(server.wait().unwrap().code(), Some(1));
}

#[test]
fn a_killed_server_leaves_a_store_that_opens() {
    let store = Project::new(&[]);
    let log = || std::fs::read(store.path("store.sqlite-wal")).unwrap_or_default();
    let options = json!({"store": [store.path("")], "layers": ["store", "sat"]});
    for round in 0..8 {
        let before = log();
        let mut editor =
            Editor::with(&[("fee.c", &FEE.replace("18", &round.to_string()))], json!({}), options.clone());
        editor.open("fee.c");
        editor.report("fee.c");
        assert!(editor.client.log.iter().all(|message| message["method"] != "window/showMessage"));
        // Dropping the editor kills it, as soon as it has begun to write.
        wait_until(|| Some(log()).is_some_and(|now| !now.is_empty() && now != before));
    }
    let stats = store.run("store stats --store .");
    assert_eq!((stats.status, &*stats.stderr), (0, ""));
}

#[test]
fn it_leaves_most_of_two_gigabytes_of_addresses_for_its_work() {
    let editor = Editor::with(&[], json!({}), json!({"jobs": 1}));
    let pages = std::fs::read_to_string(format!("/proc/{}/statm", editor.client.process())).unwrap();
    assert!(pages.split(' ').next().unwrap().parse::<u64>().unwrap() * 4096 < 1 << 30, "{pages}");
}
