//! Tells whose command or MCP call this is. An agent that cannot be placed never becomes the operator.

use color_eyre::Result;
use color_eyre::eyre::bail;

use super::actor::Actor;
use crate::model::ids::{ConversationId, Digest, SessionId};
use crate::model::session::{Conversation, Process, Runtime, Session};
use crate::model::time::Time;
use crate::os::process::{self, Ancestor};
use crate::runtimes::{self, ClientProcess, McpOrigin, Profile};
use crate::store::Store;
use crate::store::calls::OpenCall;

/// The actor behind this process's own command line.
pub fn of_command(store: &Store, arguments: &[String]) -> Result<Actor> {
    let own = |name: &str| std::env::var(name).ok().filter(|value| !value.is_empty());
    let named = named_by(store, own)?;
    let is_set = |names: &[&str]| names.iter().any(|name| own(name).is_some());
    let signs: Vec<&Profile> =
        runtimes::all().filter(|it| is_set(it.sign_variables) || is_set(it.id_variables)).collect();
    let fits = |session: &Session| {
        let is_nameless =
            |it: &&Profile| Some(it.runtime) == session.runtime && !is_set(it.id_variables);
        signs.is_empty()
            || signs.iter().any(is_nameless)
            || named.iter().any(|it| it.session == session.id)
    };
    let mut calls = announced(store, |line| line == arguments, fits)?;
    // The shell may have expanded the words since the hook read them.
    if calls.is_empty() && !signs.is_empty() {
        calls = announced(store, |line| line.first() == arguments.first(), fits)?;
    }
    if let Some(call) = single(store, &calls)? {
        return Actor::of(store, call.conversation);
    }
    // Of nested agents, the inner one is the later.
    if let Some(conversation) = named.into_iter().max_by_key(|it| it.id) {
        return Actor::speaking_as(store, conversation);
    }
    match (above(store, !signs.is_empty(), None)?, signs.first()) {
        (Some(session), _) => Actor::of(store, session.head()),
        (None, None) => Actor::operator(store),
        (None, Some(profile)) => bail!(
            "this is an agent's shell, in {}, but no hook has told Signalbox of its session. \
             Use Signalbox's MCP tools, or have the operator run `signalbox doctor`",
            profile.title
        ),
    }
}

/// One MCP call, and the client that made it.
pub struct McpCall<'a> {
    pub runtime: Option<Runtime>,
    /// Stands for the server process, whose client is a session by itself if it has no hooks.
    pub connection: &'a str,
    pub origin: Option<McpOrigin>,
    pub tool: &'a str,
    pub input: Digest,
}

pub enum McpCaller {
    Known(ConversationId),
    /// A chat that may have no session yet.
    Chat {
        runtime: Option<Runtime>,
        key: String,
        process: Option<Process>,
    },
}

pub fn of_mcp_call(store: &Store, call: &McpCall<'_>) -> Result<McpCaller> {
    let is_client_s = |session: &Session| call.runtime.is_none() || session.runtime == call.runtime;
    let mut calls = announced(store, |line| line == ["mcp", call.tool], is_client_s)?;
    match &call.origin {
        Some(McpOrigin::Chat { runtime, id, thread }) => {
            return in_chat(store, *runtime, id, thread.as_deref());
        }
        Some(McpOrigin::Call(id)) => calls.retain(|open| open.id.as_ref() == Some(id)),
        None if calls.iter().any(|open| open.input == call.input) => {
            calls.retain(|open| open.input == call.input)
        }
        // With an unknown client, only the very same input is evidence.
        None if call.runtime.is_none() => calls.clear(),
        None => {}
    }
    if let Some(open) = single(store, &calls)? {
        // Closed now, so that it cannot vouch for another chat's call as well.
        store.write(|tx| tx.close_call(open))?;
        return Ok(McpCaller::Known(open.conversation));
    }
    if !calls.is_empty() {
        bail!(
            "two chats made this same call at once, so it cannot be told whose it is. Nothing was done; call it again"
        );
    }
    let line: Vec<_> = process::ancestors().map(|it| it.process).collect();
    let mut hosts = present_sessions(store)?;
    hosts.retain(|it| {
        call.runtime.is_some()
            && is_client_s(it)
            && it.process.is_some_and(|own| line.contains(&own))
    });
    match hosts.as_slice() {
        [only] => Ok(McpCaller::Known(only.id.head())),
        [] => Ok(McpCaller::Chat {
            runtime: call.runtime,
            key: call.connection.to_owned(),
            process: line.first().copied(),
        }),
        _ => bail!(
            "this server serves several chats, and no hook announced this call. Nothing was done; use the `signalbox` command"
        ),
    }
}

/// A subagent speaks for itself where a hook has made it known, so that it takes no mail of its chat's.
fn in_chat(store: &Store, runtime: Runtime, id: &str, thread: Option<&str>) -> Result<McpCaller> {
    let known = thread.map(|key| store.conversation(Some(runtime), key)).transpose()?;
    Ok(match known.flatten() {
        Some(conversation) => McpCaller::Known(conversation.id),
        None => McpCaller::Chat {
            runtime: Some(runtime),
            key: id.to_owned(),
            process: client_process(runtime),
        },
    })
}

/// The runtime behind an MCP client. Hermes gives only its library's name, so its process has to tell.
pub fn mcp_client(name: &str) -> Option<Runtime> {
    let is_client = |ancestor: &Ancestor, profile: &Profile| matches!(profile.process, ClientProcess::Ancestor(program) if ancestor.runs(program));
    runtimes::of_mcp_client(name).or_else(|| {
        // The client may have put a watchdog in between.
        let mut nearest = process::ancestors().take(2);
        nearest
            .find_map(|it| runtimes::all().find(|profile| is_client(&it, profile)))
            .map(|it| it.runtime)
    })
}

/// The client's own process, where one stands for the session.
pub fn client_process(runtime: Runtime) -> Option<Process> {
    match runtimes::profile(runtime).process {
        ClientProcess::InVariable(name) => process::find(std::env::var(name).ok()?.parse().ok()?),
        ClientProcess::Ancestor(program) => {
            process::ancestors().find(|it| it.runs(program)).map(|it| it.process)
        }
    }
}

/// Whether this process's environment is an agent's shell, for when no store can say whose.
pub fn is_in_agent_s_shell() -> bool {
    let mut names = runtimes::all().flat_map(|it| it.sign_variables.iter().chain(it.id_variables));
    names.any(|name| std::env::var_os(name).is_some_and(|value| !value.is_empty()))
}

/// The session from whose shell a new session's client, `own`, was started.
pub(super) fn launcher(store: &Store, own: Option<Process>) -> Result<Option<SessionId>> {
    if let Some(named) = named_by(store, |name| std::env::var(name).ok())?.pop() {
        return Ok(Some(named.session));
    }
    // Reading the process tree is slow, and only a running command can have launched anything.
    if store.open_calls()?.iter().all(|call| call.purpose.watches.is_empty()) {
        return Ok(None);
    }
    above(store, false, own)
}

/// The known conversations that an environment names.
fn named_by(store: &Store, variable: impl Fn(&str) -> Option<String>) -> Result<Vec<Conversation>> {
    let mut named = Vec::new();
    for profile in runtimes::all() {
        let keys = profile.id_variables.iter().filter_map(|name| variable(name));
        let mut known = keys.map(|key| store.conversation(Some(profile.runtime), &key));
        named.extend(known.find_map(Result::transpose).transpose()?);
    }
    Ok(named)
}

fn announced(
    store: &Store,
    is_ours: impl Fn(&[String]) -> bool,
    fits: impl Fn(&Session) -> bool,
) -> Result<Vec<OpenCall>> {
    let mut calls = Vec::new();
    for call in store.open_calls()? {
        if call.purpose.announces.iter().any(|line| is_ours(line)) {
            let session = store.session(call.session)?;
            calls
                .extend((session.state(Time::now()).is_active() && fits(&session)).then_some(call));
        }
    }
    Ok(calls)
}

/// The latest of the calls, if they are one session's or only one's client is above this process.
fn single<'a>(store: &Store, calls: &'a [OpenCall]) -> Result<Option<&'a OpenCall>> {
    let is_one = |calls: &[&OpenCall]| calls.iter().all(|call| call.session == calls[0].session);
    let mut calls: Vec<_> = calls.iter().collect();
    if !is_one(&calls) {
        let line: Vec<_> = process::ancestors().map(|it| it.process).collect();
        let sessions = present_sessions(store)?;
        calls.retain(|call| {
            sessions.iter().any(|it| {
                it.id == call.session && it.process.is_some_and(|own| line.contains(&own))
            })
        });
    }
    Ok(calls.last().copied().filter(|_| is_one(&calls)))
}

/// The nearest session above this process, which a scrubbed environment cannot hide. A person can
/// also run commands from inside a client, so without `is_agent` it has to be running one.
fn above(store: &Store, is_agent: bool, except: Option<Process>) -> Result<Option<SessionId>> {
    let (mut sessions, calls) = (present_sessions(store)?, store.open_calls()?);
    sessions.retain(|session| is_agent || calls.iter().any(|call| call.session == session.id));
    for ancestor in process::ancestors().take_while(|_| !sessions.is_empty()) {
        if let Some(session) =
            session_of(store, &ancestor, &sessions)?.filter(|_| Some(ancestor.process) != except)
        {
            return Ok(Some(session));
        }
    }
    Ok(None)
}

fn session_of(
    store: &Store,
    ancestor: &Ancestor,
    sessions: &[Session],
) -> Result<Option<SessionId>> {
    let mut hosted = sessions.iter().filter(|session| session.process == Some(ancestor.process));
    if let (Some(only), None) = (hosted.next(), hosted.next()) {
        return Ok(Some(only.id));
    }
    let named = named_by(store, |name| ancestor.variable(name))?;
    Ok(named
        .iter()
        .map(|it| it.session)
        .rfind(|id| sessions.iter().any(|session| session.id == *id)))
}

fn present_sessions(store: &Store) -> Result<Vec<Session>> {
    let mut sessions = store.sessions()?;
    sessions.retain(|session| !session.has_ended());
    Ok(sessions)
}
