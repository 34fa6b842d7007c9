//! An editor's side of the protocol: buffers, and workspace edits applied in the least forgiving way.

use std::collections::HashMap;

use serde_json::{Value, json};

use super::{Client, NO_HURRY, Project, items, text};

pub struct Editor {
    pub client: Client,
    pub project: Project,
    /// The text and version of each open file.
    buffers: HashMap<String, (String, i64)>,
}

impl Editor {
    /// A client that takes no request from the server.
    pub fn new(files: &[(&str, &str)]) -> Self {
        Self::with(files, json!({}), json!({"timeout": NO_HURRY}))
    }

    pub fn with(files: &[(&str, &str)], capabilities: Value, options: Value) -> Self {
        let project = Project::new(files);
        Self::of(Client::start(&project.path("")), project, capabilities, options)
    }

    /// `capabilities` are added to those that every editor has.
    pub fn of(client: Client, project: Project, mut capabilities: Value, options: Value) -> Self {
        let kinds = json!({"codeActionKind": {"valueSet": ["quickfix", "refactor"]}});
        capabilities["textDocument"]["codeAction"]["codeActionLiteralSupport"] = kinds;
        capabilities["textDocument"]["publishDiagnostics"] =
            json!({"relatedInformation": true, "versionSupport": true});
        capabilities["textDocument"]["hover"]["contentFormat"] = json!(["markdown"]);
        capabilities["workspace"]["workspaceEdit"]["resourceOperations"] = json!(["create"]);
        Self::with_only(client, project, capabilities, options)
    }

    pub fn with_only(client: Client, project: Project, capabilities: Value, options: Value) -> Self {
        let mut editor = Self { client, project, buffers: HashMap::new() };
        let params = json!({"rootUri": editor.uri(""), "capabilities": capabilities, "initializationOptions": options});
        editor.client.request("initialize", params).unwrap();
        editor.client.notify("initialized", json!({}));
        editor
    }

    pub fn uri(&self, name: &str) -> String {
        url::Url::from_file_path(self.project.path(name)).unwrap().into()
    }

    pub fn buffer(&self, name: &str) -> &str {
        &self.buffers[name].0
    }

    pub fn open(&mut self, name: &str) {
        let text = self.project.read(name);
        let language = if name.ends_with(".mini") { "mini" } else { "c" };
        let document = json!({"uri": self.uri(name), "languageId": language, "version": 1, "text": text});
        self.buffers.insert(name.to_owned(), (text, 1));
        self.client.notify("textDocument/didOpen", json!({"textDocument": document}));
    }

    pub fn is_open(&self, name: &str) -> bool {
        self.buffers.contains_key(name)
    }

    pub fn close(&mut self, name: &str) {
        self.buffers.remove(name);
        self.client.notify("textDocument/didClose", self.params(name));
    }

    /// Replaces the first `old`, without saving.
    pub fn edit(&mut self, name: &str, old: &str, new: &str) {
        self.change(name, &self.range(name, old), new);
    }

    /// Gives the buffer another text of as many lines, with one change for each line that differs.
    pub fn replace_all(&mut self, name: &str, text: &str) {
        let olds: Vec<_> = self.buffer(name).split_inclusive('\n').map(str::to_owned).collect();
        for (line, (_, new)) in
            olds.iter().zip(text.split_inclusive('\n')).enumerate().filter(|(_, (old, new))| old != new)
        {
            let range =
                json!({"start": {"line": line, "character": 0}, "end": {"line": line + 1, "character": 0}});
            self.change(name, &range, new);
        }
    }

    /// Loads the file's text, as an editor does after another program has written it.
    pub fn reload(&mut self, name: &str) {
        self.change(name, &self.range(name, self.buffer(name)), &self.project.read(name));
    }

    pub fn save(&mut self, name: &str) {
        self.project.write(name, self.buffer(name));
        self.client.notify("textDocument/didSave", self.params(name));
    }

    /// Edits, saves as auto-save does, and waits for the report.
    pub fn auto_save(&mut self, name: &str, old: &str, new: &str) -> Value {
        self.edit(name, old, new);
        let mut params = self.params(name);
        params["reason"] = json!(2);
        self.client.notify("textDocument/willSave", params);
        self.save(name);
        self.report(name)
    }

    pub fn command(&mut self, command: &str, arguments: Value) -> Result<Value, String> {
        self.client.request("workspace/executeCommand", json!({"command": command, "arguments": arguments}))
    }

    /// Waits for the server to notice a change on disk.
    pub fn report_that(&mut self, name: &str, fits: impl Fn(&Value) -> bool) -> Value {
        loop {
            let report = self.report(name);
            if fits(&report) {
                return report;
            }
            self.client.wait_for(|message| message["method"] == "textDocument/publishDiagnostics");
        }
    }

    /// Edits, saves, and waits for the report.
    pub fn revise(&mut self, name: &str, old: &str, new: &str) -> Value {
        self.edit(name, old, new);
        self.save(name);
        self.report(name)
    }

    pub fn report(&mut self, name: &str) -> Value {
        self.client.request("pathlens/report", self.params(name)).unwrap()
    }

    pub fn lenses(&mut self, name: &str) -> Vec<Value> {
        items(&self.client.request("textDocument/codeLens", self.params(name)).unwrap()).to_vec()
    }

    /// Those last sent before the report.
    pub fn diagnostics(&mut self, name: &str) -> Vec<Value> {
        self.report(name);
        let is_for_file = |message: &&Value| {
            message["method"] == "textDocument/publishDiagnostics"
                && message["params"]["uri"] == self.uri(name)
        };
        items(&self.client.log.iter().rfind(is_for_file).unwrap()["params"]["diagnostics"]).to_vec()
    }

    /// The actions with the cursor at the first `place`.
    pub fn actions(&mut self, name: &str, place: &str) -> Vec<Value> {
        let start = &self.range(name, place)["start"];
        let mut params = self.params(name);
        params["range"] = json!({"start": start, "end": start});
        params["context"] = json!({"diagnostics": []});
        items(&self.client.request("textDocument/codeAction", params).unwrap()).to_vec()
    }

    /// As in Neovim, creating a file truncates it, and one that is created only if missing gets no folder.
    pub fn apply(&mut self, edit: &Value) {
        for (uri, edits) in edit["changes"].as_object().into_iter().flatten() {
            self.apply_text_edits(uri, edits);
        }
        for change in edit["documentChanges"].as_array().into_iter().flatten() {
            if change["kind"] != "create" {
                self.apply_text_edits(text(&change["textDocument"]["uri"]), &change["edits"]);
            } else if change["options"]["ignoreIfExists"] != true || change["options"]["overwrite"] == true {
                self.project.write(&self.name(text(&change["uri"])), "");
            }
        }
    }

    /// Where the first `part` of a buffer is.
    pub fn range(&self, name: &str, part: &str) -> Value {
        let text = self.buffer(name);
        let start = text.find(part).unwrap_or_else(|| panic!("no `{part}` in {text}"));
        json!({"start": position(text, start), "end": position(text, start + part.len())})
    }

    fn apply_text_edits(&mut self, uri: &str, edits: &Value) {
        let name = self.name(uri);
        for edit in items(edits).iter().rev() {
            if self.buffers.contains_key(&name) {
                self.change(&name, &edit["range"], text(&edit["newText"]));
            } else {
                let mut contents = std::fs::read_to_string(self.project.path(&name)).unwrap_or_default();
                replace(&mut contents, &edit["range"], text(&edit["newText"]));
                std::fs::write(self.project.path(&name), contents).expect("the folder should exist");
            }
        }
    }

    fn change(&mut self, name: &str, range: &Value, new: &str) {
        let mut params = self.params(name);
        let (contents, version) = self.buffers.get_mut(name).unwrap();
        replace(contents, range, new);
        *version += 1;
        params["textDocument"]["version"] = json!(version);
        params["contentChanges"] = json!([{"range": range, "text": new}]);
        self.client.notify("textDocument/didChange", params);
    }

    pub fn params(&self, name: &str) -> Value {
        json!({"textDocument": {"uri": self.uri(name)}})
    }

    fn name(&self, uri: &str) -> String {
        let path = url::Url::parse(uri).unwrap().to_file_path().unwrap();
        path.strip_prefix(self.project.path("")).unwrap().to_str().unwrap().to_owned()
    }
}

fn position(text: &str, offset: usize) -> Value {
    let before = text[..offset].replace("\r\n", "\n");
    let lines: Vec<_> = before.split(['\n', '\r']).collect();
    json!({"line": lines.len() - 1, "character": lines[lines.len() - 1].encode_utf16().count()})
}

fn replace(text: &mut String, range: &Value, new: &str) {
    let offset = |wanted: &Value| {
        let offsets: Vec<_> = (0..=text.len()).filter(|at| text.is_char_boundary(*at)).collect();
        let key = |position: &Value| (position["line"].as_u64(), position["character"].as_u64());
        let found = offsets[offsets.partition_point(|at| key(&position(text, *at)) < key(wanted))];
        assert_eq!(key(&position(text, found)), key(wanted));
        found + usize::from(text[..found].ends_with('\r') && text[found..].starts_with('\n'))
    };
    text.replace_range(offset(&range["start"])..offset(&range["end"]), new);
}
