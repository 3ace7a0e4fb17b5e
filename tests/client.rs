//! An LSP client for the real server. It fails if the server says something that nobody read.

use std::{
    collections::VecDeque,
    io::BufReader,
    process::{Child, ChildStdin, Command, Stdio},
    thread,
    time::Duration,
};

use crossbeam_channel::Receiver;
use lsp_server::{Message, Notification, Request, Response};
use serde_json::{Value, json};

/// Only a hung server takes this long.
const PATIENCE: Duration = Duration::from_secs(300);

pub struct Client {
    child: Child,
    stdin: Option<ChildStdin>,
    messages: Receiver<Message>,
    unread: VecDeque<Notification>,
    last_id: i32,
    /// The button that is pressed when the server asks.
    pub choice: Option<&'static str>,
}

impl Client {
    pub fn start(irac: &mut Command, capabilities: Value) -> Self {
        let mut child =
            irac.arg("lsp").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (mut stdout, (sender, messages)) =
            (BufReader::new(child.stdout.take().unwrap()), crossbeam_channel::unbounded());
        thread::spawn(move || {
            while Message::read(&mut stdout)
                .unwrap()
                .is_some_and(|message| sender.send(message).is_ok())
            {}
        });
        let mut client = Self {
            stdin: child.stdin.take(),
            child,
            messages,
            unread: VecDeque::new(),
            last_id: 0,
            choice: None,
        };
        client.request("initialize", json!({ "capabilities": capabilities }));
        client.notify("initialized", json!({}));
        client
    }

    fn send(&mut self, message: impl Into<Message>) {
        message.into().write(self.stdin.as_mut().unwrap()).unwrap();
    }

    pub fn notify(&mut self, method: &str, parameters: Value) {
        self.send(Notification::new(method.into(), parameters));
    }

    fn receive(&mut self) -> Option<Response> {
        match self.messages.recv_timeout(PATIENCE).expect("a message from the server") {
            Message::Response(response) => return Some(response),
            Message::Request(request) if request.method == "window/showMessageRequest" => {
                self.send(Response::new_ok(
                    request.id,
                    self.choice.map(|title| json!({ "title": title })),
                ));
                self.unread.push_back(Notification::new(request.method, request.params));
            }
            Message::Request(request) => self.send(Response::new_ok(request.id, ())),
            Message::Notification(notification) => self.unread.push_back(notification),
        }
        None
    }

    pub fn request(&mut self, method: &str, parameters: Value) -> Value {
        self.attempt(method, parameters).unwrap()
    }

    pub fn attempt(&mut self, method: &str, parameters: Value) -> Result<Value, String> {
        self.last_id += 1;
        self.send(Request::new(self.last_id.into(), method.into(), parameters));
        loop {
            if let Some(response) = self.receive() {
                return response.response_result.map_err(|error| error.message);
            }
        }
    }

    /// The parameters of the next notification with this method.
    pub fn next(&mut self, method: &str) -> Value {
        loop {
            if let Some(at) =
                self.unread.iter().position(|notification| notification.method == method)
            {
                return self.unread.remove(at).unwrap().params;
            }
            self.receive();
        }
    }

    pub fn published(&mut self) -> Value {
        self.next("textDocument/publishDiagnostics")
    }

    /// Those of the next diagnostics.
    pub fn codes(&mut self) -> Vec<String> {
        let marks = self.published()["diagnostics"].take();
        marks.as_array().unwrap().iter().map(|mark| mark["code"].as_str().unwrap().into()).collect()
    }

    /// The next that the user is shown.
    pub fn message(&mut self) -> String {
        self.next("window/showMessage")["message"].as_str().unwrap().into()
    }

    pub fn open(&mut self, uri: &str, language: &str, text: &str) {
        self.notify("textDocument/didOpen", json!({ "textDocument": { "uri": uri, "languageId": language, "version": 0, "text": text } }));
    }

    pub fn edit(&mut self, uri: &str, version: i32, range: &Value, text: &str) {
        let change = json!({ "range": range, "text": text });
        self.notify("textDocument/didChange", json!({ "textDocument": { "uri": uri, "version": version }, "contentChanges": [change] }));
    }

    pub fn hover(&mut self, uri: &str, position: &Value) -> Value {
        self.request(
            "textDocument/hover",
            json!({ "textDocument": { "uri": uri }, "position": position }),
        )
    }

    pub fn actions(&mut self, uri: &str, range: &Value) -> Value {
        self.request("textDocument/codeAction", json!({ "textDocument": { "uri": uri }, "range": range, "context": { "diagnostics": [] } }))
    }

    pub fn command(&mut self, command: &str, argument: Value) -> Value {
        self.request(
            "workspace/executeCommand",
            json!({ "command": command, "arguments": [argument] }),
        )
    }

    /// Runs the code action with this title.
    pub fn act(&mut self, uri: &str, range: &Value, title: &str) {
        let actions = self.actions(uri, range);
        let action = actions.as_array().unwrap().iter().find(|action| action["title"] == title);
        let action = action.unwrap_or_else(|| panic!("no {title} in {actions}"));
        self.request("workspace/executeCommand", action["command"].clone());
    }

    /// Closes the server's stdin, and expects a clean exit.
    #[track_caller]
    pub fn finish(mut self) {
        self.stdin = None;
        assert!(self.child.wait().unwrap().success());
        let late = self.messages.iter().filter_map(|message| {
            if let Message::Notification(late) = message { Some(late) } else { None }
        });
        let unread: Vec<_> = self
            .unread
            .into_iter()
            .chain(late)
            .filter(|notification| notification.method != "$/progress")
            .collect();
        assert!(unread.is_empty(), "{unread:#?}");
    }
}
