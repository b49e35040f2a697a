//! Tells whose command or MCP call this is. An agent that cannot be placed never becomes the operator.

use color_eyre::Result;
use color_eyre::eyre::bail;

use super::{Actor, Project, identity, sessions};
use crate::model::event::EventKind;
use crate::model::ids::{Digest, SessionId};
use crate::model::session::{Conversation, Process, Runtime, Session, State};
use crate::model::time::Time;
use crate::os::process::{self, Ancestor};
use crate::runtimes::{self, ClientProcess, McpOrigin, Profile};
use crate::store::Setting;
use crate::store::calls::OpenCall;

/// The actor behind this process's own command line.
pub fn of_command(project: &Project, arguments: &[String]) -> Result<Actor> {
    let own = |name: &str| std::env::var(name).ok().filter(|value| !value.is_empty());
    let named = named_by(project, own)?;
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
    let mut calls = announced(project, |line| line == arguments, fits)?;
    // The shell may have expanded the words since the hook read them.
    if calls.is_empty() && !signs.is_empty() {
        calls = announced(project, |line| line.first() == arguments.first(), fits)?;
    }
    if let Some(call) = single(project, &calls)? {
        return Actor::of(project, call.conversation);
    }
    // Of nested agents, the inner one is the later.
    if let Some(conversation) = named.into_iter().max_by_key(|it| it.id) {
        return Actor::speaking_as(project, conversation);
    }
    match (above(project, !signs.is_empty(), None)?, signs.first()) {
        (Some(session), _) => Actor::of(project, session.head()),
        (None, None) => Actor::operator(project),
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

pub fn of_mcp_call(project: &Project, call: &McpCall<'_>) -> Result<Actor> {
    let is_client_s = |session: &Session| call.runtime.is_none() || session.runtime == call.runtime;
    let mut calls = announced(project, |line| line == ["mcp", call.tool], is_client_s)?;
    match &call.origin {
        Some(McpOrigin::Chat { runtime, id, thread }) => {
            return in_chat(project, *runtime, id, thread.as_deref());
        }
        Some(McpOrigin::Call(id)) => calls.retain(|open| open.id.as_ref() == Some(id)),
        None if calls.iter().any(|open| open.input == call.input) => {
            calls.retain(|open| open.input == call.input)
        }
        // With an unknown client, only the very same input is evidence.
        None if call.runtime.is_none() => calls.clear(),
        None => {}
    }
    if let Some(open) = single(project, &calls)? {
        // Closed now, so that it cannot vouch for another chat's call as well.
        project.write(|| Ok(project.store.close_call(open)?))?;
        return Actor::of(project, open.conversation);
    }
    if !calls.is_empty() {
        bail!(
            "two chats made this same call at once, so it cannot be told whose it is. Nothing was done; call it again"
        );
    }
    let line: Vec<_> = process::ancestors().map(|it| it.process).collect();
    let mut hosts = present_sessions(project)?;
    hosts.retain(|it| {
        call.runtime.is_some()
            && is_client_s(it)
            && it.process.is_some_and(|own| line.contains(&own))
    });
    match hosts.as_slice() {
        [only] => Actor::of(project, only.id.head()),
        [] => Actor::speaking_as(
            project,
            identity::chat(project, call.runtime, call.connection, line.first().copied())?,
        ),
        _ => bail!(
            "this server serves several chats, and no hook announced this call. Nothing was done; use the `signalbox` command"
        ),
    }
}

/// A subagent speaks for itself where a hook has made it known, so that it takes no mail of its chat's.
fn in_chat(project: &Project, runtime: Runtime, id: &str, thread: Option<&str>) -> Result<Actor> {
    let known = thread.map(|key| project.store.conversation(Some(runtime), key)).transpose()?;
    let conversation = match known.flatten() {
        Some(conversation) => conversation,
        None => identity::chat(project, Some(runtime), id, identity::client_process(runtime))?,
    };
    Actor::speaking_as(project, conversation)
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

/// Ends the session of a client that was known by its connection alone, which no later call can rejoin.
pub fn hang_up(project: &Project, connection: &str) -> Result<()> {
    let Some(conversation) = project.store.conversation(None, connection)? else { return Ok(()) };
    sessions::end(project, conversation.session)?;
    project
        .write(|| Ok(project.store.record(conversation.id, EventKind::SessionEnd, "")?))
        .map(drop)
}

/// Notes that a runtime has reached the MCP server, for doctor to say.
pub fn note_mcp_client(project: &Project, runtime: Runtime) -> Result<()> {
    project.write(|| Ok(project.store.set(Setting::McpSeen(runtime), &Time::now().0)?))
}

/// The session from whose shell a new session's client was started.
pub(super) fn launcher(
    project: &Project,
    session: SessionId,
    own: Option<Process>,
) -> Result<Option<SessionId>> {
    let named = named_by(project, |name| std::env::var(name).ok())?;
    if let Some(other) = named.iter().rfind(|it| it.session != session) {
        return Ok(Some(other.session));
    }
    // Reading the process tree is slow, and only a running command can have launched anything.
    if project.store.open_calls()?.iter().all(|call| call.purpose.watches.is_empty()) {
        return Ok(None);
    }
    Ok(above(project, false, own)?.filter(|found| *found != session))
}

/// The known conversations that an environment names.
fn named_by(
    project: &Project,
    variable: impl Fn(&str) -> Option<String>,
) -> Result<Vec<Conversation>> {
    let mut named = Vec::new();
    for profile in runtimes::all() {
        let keys = profile.id_variables.iter().filter_map(|name| variable(name));
        let mut known = keys.map(|key| project.store.conversation(Some(profile.runtime), &key));
        named.extend(known.find_map(Result::transpose).transpose()?);
    }
    Ok(named)
}

fn announced(
    project: &Project,
    is_ours: impl Fn(&[String]) -> bool,
    fits: impl Fn(&Session) -> bool,
) -> Result<Vec<OpenCall>> {
    let mut calls = Vec::new();
    for call in project.store.open_calls()? {
        if call.purpose.announces.iter().any(|line| is_ours(line)) {
            let session = project.store.session(call.session)?;
            calls
                .extend((session.state(Time::now()).is_active() && fits(&session)).then_some(call));
        }
    }
    Ok(calls)
}

/// The latest of the calls, if they are one session's or only one's client is above this process.
fn single<'a>(project: &Project, calls: &'a [OpenCall]) -> Result<Option<&'a OpenCall>> {
    let is_one = |calls: &[&OpenCall]| calls.iter().all(|call| call.session == calls[0].session);
    let mut calls: Vec<_> = calls.iter().collect();
    if !is_one(&calls) {
        let line: Vec<_> = process::ancestors().map(|it| it.process).collect();
        let sessions = present_sessions(project)?;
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
fn above(project: &Project, is_agent: bool, except: Option<Process>) -> Result<Option<SessionId>> {
    let (mut sessions, calls) = (present_sessions(project)?, project.store.open_calls()?);
    sessions.retain(|session| is_agent || calls.iter().any(|call| call.session == session.id));
    for ancestor in process::ancestors().take_while(|_| !sessions.is_empty()) {
        if let Some(session) =
            session_of(project, &ancestor, &sessions)?.filter(|_| Some(ancestor.process) != except)
        {
            return Ok(Some(session));
        }
    }
    Ok(None)
}

fn session_of(
    project: &Project,
    ancestor: &Ancestor,
    sessions: &[Session],
) -> Result<Option<SessionId>> {
    let mut hosted = sessions.iter().filter(|session| session.process == Some(ancestor.process));
    if let (Some(only), None) = (hosted.next(), hosted.next()) {
        return Ok(Some(only.id));
    }
    let named = named_by(project, |name| ancestor.variable(name))?;
    Ok(named
        .iter()
        .map(|it| it.session)
        .rfind(|id| sessions.iter().any(|session| session.id == *id)))
}

fn present_sessions(project: &Project) -> Result<Vec<Session>> {
    let mut sessions = project.store.sessions()?;
    sessions.retain(|session| session.state(Time::now()) != State::Ended);
    Ok(sessions)
}
