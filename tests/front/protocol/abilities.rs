//! Clients that know less of the protocol than the server, or more.

use serde_json::{Value, json};

use super::FEE;
use crate::support::{Client, Editor, NO_HURRY, Project, items};

fn editing(capabilities: Value) -> Editor {
    let project = Project::new(&[("fee.c", FEE), ("a.mini", "record P { x: int }\n"), ("tests/other.c", "")]);
    let mut editor = Editor::with_only(
        Client::start(&project.path("")),
        project,
        capabilities,
        json!({"timeout": NO_HURRY}),
    );
    editor.open("fee.c");
    editor
}

#[test]
fn a_client_with_no_ability_gets_nothing_optional() {
    let mut editor = editing(json!({}));
    editor.revise("fee.c", "return 10", "return 11");
    assert!(!editor.diagnostics("fee.c").is_empty());
    assert_eq!(editor.actions("fee.c", "return 11"), [Value::Null; 0]);
    assert!(
        editor
            .command("pathlens.updateTests", json!([editor.uri("fee.c")]))
            .unwrap_err()
            .contains("no edits")
    );
    let mut place = editor.params("fee.c");
    place["position"] = editor.range("fee.c", "fee(")["start"].clone();
    assert_eq!(editor.client.request("textDocument/hover", place).unwrap()["contents"]["kind"], "plaintext");
    editor.open("a.mini");
    let symbols = editor.client.request("textDocument/documentSymbol", editor.params("a.mini")).unwrap();
    assert_eq!(symbols[0]["kind"], 5);

    assert_eq!(editor.client.log[0]["result"]["capabilities"]["codeActionProvider"], true);
    for message in editor.client.log.iter().filter(|message| message["method"].is_string()) {
        assert!(message["id"].is_null() && message["params"]["version"].is_null(), "{message}");
        assert!(!message.to_string().contains("relatedInformation"), "{message}");
    }
}

#[test]
fn a_client_that_knows_only_commands_can_still_get_a_test() {
    let mut editor = editing(json!({"workspace": {"applyEdit": true}}));
    let actions = editor.actions("fee.c", "return 10");
    assert!(actions.iter().all(|action| action["command"].is_string()), "{actions:?}");
    assert_eq!(actions[0]["title"], "Generate test here");
    editor.client.request("workspace/executeCommand", actions[0].clone()).unwrap();
    let edit = &editor.client.find(|message| message["method"] == "workspace/applyEdit")["params"]["edit"];
    assert!(edit["documentChanges"].is_null());
    editor.apply(edit);
    assert!(editor.project.passes("tests/test_fee.c"));
}

#[test]
fn an_edit_is_late_only_for_a_client_that_keeps_an_action_s_data() {
    let mut editor =
        editing(json!({"textDocument": {"codeAction": {"resolveSupport": {"properties": ["edit"]}}}}));
    let action = editor.actions("fee.c", "return 10").remove(0);
    assert!(action["data"].is_null() && action["edit"].is_object(), "{action}");
}

#[test]
fn values_from_a_later_protocol_are_passed_over() {
    let project = Project::new(&[("fee.c", FEE)]);
    let mut client = Client::start(&project.path(""));
    let capabilities = json!({
        "textDocument": {"hover": {"contentFormat": ["asciidoc", "markdown"]}, "foldingRange": {"foldingRangeKind": {"valueSet": ["later"]}}},
        "workspace": {"workspaceEdit": {"resourceOperations": ["copy"], "failureHandling": "later"}},
    });
    client.request("initialize", json!({"capabilities": capabilities, "trace": "compact"})).unwrap();

    let mut editor = editing(capabilities);
    let mut place = editor.params("fee.c");
    place["position"] = editor.range("fee.c", "fee(")["start"].clone();
    assert_eq!(editor.client.request("textDocument/hover", place).unwrap()["contents"]["kind"], "markdown");
}

#[test]
fn an_unknown_optional_request_is_answered_and_a_notification_is_not() {
    let mut editor = editing(json!({}));
    editor.client.notify("$/later", json!({}));
    let id = editor.client.ask("$/later", json!({}));
    editor.report("fee.c");
    let errors = Value::from_iter(editor.client.log.iter().filter(|it| it["error"].is_object()).cloned());
    assert_eq!(items(&errors).len(), 1);
    assert_eq!((&errors[0]["id"], &errors[0]["error"]["code"]), (&json!(id), &json!(-32601)));
}
