//! Carries messages over stdin and stdout, and sees that every request gets its reply.
//!
//! rmcp's own transport drops a line that it cannot parse, and the client then waits for ever.
//! Reading and writing have a thread each, so a client that sends many calls before it reads any
//! reply blocks neither side.

use std::collections::HashSet;
use std::convert::Infallible;
use std::io::{self, ErrorKind, Write};
use std::sync::mpsc;
use std::thread::{self, JoinHandle};

use color_eyre::Result;
use color_eyre::eyre::{WrapErr, bail};
use rmcp::model::{
    ClientJsonRpcMessage, ClientNotification, ClientRequest, JsonRpcMessage, RequestId,
    ServerJsonRpcMessage,
};
use rmcp::transport::Transport;
use rmcp::{ErrorData, RoleServer};

use super::wire::{self, Incoming};
use crate::model::text::cut;

/// In characters. An error may quote a name that the client sent, which can be of any length.
const ERROR_LIMIT: usize = 500;

pub struct StdioTransport {
    lines: tokio::sync::mpsc::Receiver<Incoming>,
    replies: mpsc::Sender<ServerJsonRpcMessage>,
    /// The tool calls that are neither answered nor cancelled.
    open_calls: HashSet<RequestId>,
}

/// The thread that writes the replies. It ends after the transport does.
pub struct ReplyWriter(JoinHandle<io::Result<()>>);

impl StdioTransport {
    pub fn open() -> (Self, ReplyWriter) {
        let (line_sender, lines) = tokio::sync::mpsc::channel(1);
        thread::spawn(move || {
            let mut stdin = io::stdin().lock();
            while let Ok(Some(line)) = wire::read(&mut stdin)
                && line_sender.blocking_send(line).is_ok()
            {}
        });
        let (replies, queue) = mpsc::channel();
        let writer = thread::spawn(move || queue.iter().try_for_each(|reply| write(&reply)));
        (Self { lines, replies, open_calls: HashSet::new() }, ReplyWriter(writer))
    }

    /// Keeps count of the open calls, and refuses one whose reply rmcp would take for another's.
    fn admit(&mut self, message: &ClientJsonRpcMessage) -> Result<(), ErrorData> {
        match message {
            JsonRpcMessage::Request(it) if self.open_calls.contains(&it.id) => {
                let reason = format!("the id {} belongs to a call that is still open", it.id);
                return Err(ErrorData::invalid_request(reason, None));
            }
            JsonRpcMessage::Request(it) => {
                if matches!(it.request, ClientRequest::CallToolRequest(_)) {
                    self.open_calls.insert(it.id.clone());
                }
            }
            JsonRpcMessage::Notification(it) => {
                if let ClientNotification::CancelledNotification(cancelled) = &it.notification
                    && let Some(id) = &cancelled.params.request_id
                {
                    self.open_calls.remove(id);
                }
            }
            JsonRpcMessage::Response(_) | JsonRpcMessage::Error(_) => {}
        }
        Ok(())
    }

    fn reply(&self, mut message: ServerJsonRpcMessage) {
        if let JsonRpcMessage::Error(it) = &mut message {
            it.error.message = cut(&it.error.message, ERROR_LIMIT).into();
        }
        // If the writer has stopped, `finish` says why.
        self.replies.send(message).ok();
    }
}

impl Transport<RoleServer> for StdioTransport {
    type Error = Infallible;

    fn send(
        &mut self,
        message: ServerJsonRpcMessage,
    ) -> impl Future<Output = Result<(), Infallible>> + Send + 'static {
        let answered = match &message {
            JsonRpcMessage::Response(it) => Some(&it.id),
            JsonRpcMessage::Error(it) => it.id.as_ref(),
            JsonRpcMessage::Request(_) | JsonRpcMessage::Notification(_) => None,
        };
        if let Some(id) = answered {
            self.open_calls.remove(id);
        }
        self.reply(message);
        std::future::ready(Ok(()))
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        while let Some(line) = self.lines.recv().await {
            match line {
                Incoming::Message(message) => match self.admit(&message) {
                    Ok(()) => return Some(*message),
                    Err(error) => self.reply(JsonRpcMessage::error(error, None)),
                },
                Incoming::Bad(error, id) => self.reply(JsonRpcMessage::error(error, id)),
                Incoming::Ignored => {}
            }
        }
        // Once told of the end, rmcp gives open calls only five seconds. It asks again after each reply.
        if !self.open_calls.is_empty() {
            std::future::pending::<()>().await;
        }
        None
    }

    async fn close(&mut self) -> Result<(), Infallible> {
        Ok(())
    }
}

impl ReplyWriter {
    /// Waits for the last reply to be written. A client that has stopped reading is no error.
    pub fn finish(self) -> Result<()> {
        match self.0.join() {
            Ok(Err(error)) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
            Ok(written) => written.wrap_err("cannot write a reply"),
            Err(_) => bail!("the thread that writes replies has panicked"),
        }
    }
}

fn write(reply: &ServerJsonRpcMessage) -> io::Result<()> {
    let mut line = serde_json::to_vec(reply)?;
    line.push(b'\n');
    io::stdout().write_all(&line)
}
