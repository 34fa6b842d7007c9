//! JSON-RPC with a `pathlens lsp` process.

use std::io::{BufRead, BufReader, Read, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

/// Only turns a hang into a failure.
const PATIENCE: Duration = Duration::from_secs(600);

pub struct Client {
    server: Child,
    messages: Receiver<(Value, Instant)>,
    last_id: u64,
    /// Everything that the server has sent, in order.
    pub log: Vec<Value>,
    /// When the last byte of the last message in the log was read.
    pub heard_at: Instant,
}

impl Client {
    pub fn start(folder: &Path) -> Self {
        Self::of(&mut super::pathlens(folder))
    }

    pub fn of(command: &mut Command) -> Self {
        let mut server =
            command.args(["lsp", "--stdio"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut output = BufReader::new(server.stdout.take().unwrap());
        let (sender, messages) = mpsc::channel();
        std::thread::spawn(move || {
            std::iter::from_fn(|| read(&mut output)).try_for_each(|it| sender.send(it))
        });
        Self { server, messages, last_id: 0, log: vec![], heard_at: Instant::now() }
    }

    pub fn process(&self) -> u32 {
        self.server.id()
    }

    pub fn send_bytes(&mut self, bytes: &[u8]) {
        self.server.stdin.as_mut().unwrap().write_all(bytes).unwrap();
    }

    pub fn send_body(&mut self, body: &[u8]) {
        self.send_bytes(&[format!("Content-Length: {}\r\n\r\n", body.len()).as_bytes(), body].concat());
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        self.send(json!({"jsonrpc": "2.0", "method": method, "params": params}));
    }

    /// Gives the request's id, and does not wait for the answer.
    pub fn ask(&mut self, method: &str, params: Value) -> u64 {
        self.last_id += 1;
        self.send(json!({"jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params}));
        self.last_id
    }

    /// The result, or the error's message.
    pub fn request(&mut self, method: &str, params: Value) -> Result<Value, String> {
        let id = self.ask(method, params);
        let response = self.wait_for(|message| message["id"] == id && message["method"].is_null());
        match response["error"]["message"].as_str() {
            Some(message) => Err(message.to_owned()),
            None => Ok(response["result"].clone()),
        }
    }

    /// Reads on until a message fits, and grants the server's requests on the way.
    pub fn wait_for(&mut self, fits: impl Fn(&Value) -> bool) -> Value {
        loop {
            let message;
            (message, self.heard_at) =
                self.messages.recv_timeout(PATIENCE).expect("the server should answer");
            if message["method"].is_string() && !message["id"].is_null() {
                let result = match message["method"].as_str() {
                    Some("window/showDocument") => json!({"success": true}),
                    Some("workspace/applyEdit") => json!({"applied": true}),
                    _ => Value::Null,
                };
                self.send(json!({"jsonrpc": "2.0", "id": message["id"], "result": result}));
            }
            self.log.push(message.clone());
            if fits(&message) {
                return message;
            }
        }
    }

    /// The first message that fits, past or future.
    pub fn find(&mut self, fits: impl Fn(&Value) -> bool) -> Value {
        self.log.iter().find(|message| fits(message)).cloned().unwrap_or_else(|| self.wait_for(fits))
    }

    /// Says `exit`, with the server's input still open, and gives its status.
    pub fn exit(&mut self) -> Option<i32> {
        self.notify("exit", Value::Null);
        self.wait_for_end()
    }

    /// Gives its status.
    pub fn wait_for_end(&mut self) -> Option<i32> {
        let end = std::iter::repeat_with(|| self.messages.recv_timeout(PATIENCE)).find_map(Result::err);
        assert_eq!(end, Some(RecvTimeoutError::Disconnected));
        self.server.wait().unwrap().code()
    }

    fn send(&mut self, message: Value) {
        self.send_body(message.to_string().as_bytes());
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        let _ = self.server.kill();
        let _ = self.server.wait();
    }
}

fn read(output: &mut BufReader<ChildStdout>) -> Option<(Value, Instant)> {
    let header: Vec<_> = output.lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let mut body = vec![0; header.first()?.strip_prefix("Content-Length: ")?.parse().ok()?];
    output.read_exact(&mut body).ok()?;
    let heard_at = Instant::now();
    Some((serde_json::from_slice(&body).ok()?, heard_at))
}
