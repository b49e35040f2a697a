//! Messages and notices for sessions on other machines. They wait in the store like any other mail.

use color_eyre::Result;
use color_eyre::eyre::{bail, ensure};
use serde::{Deserialize, Serialize};

use super::joined::{Board, Envelope, Post, Team, label_in, remote_session};
use super::membership::Membership;
use super::presence::Roster;
use crate::core::sessions::actor::session_called;
use crate::model::event::EventKind;
use crate::model::ids::SessionId;
use crate::model::session::{OPERATOR_NAME, Runtime, Session, State};
use crate::model::text::{MESSAGE_LIMIT, cut, headline, inline, quoted, some_of};
use crate::model::time::Time;
use crate::store::{Store, Tx};

#[derive(Serialize, Deserialize)]
pub struct RemoteMail {
    /// `None` for a notice.
    from: Option<String>,
    to: String,
    text: String,
}

impl Post for RemoteMail {
    const KIND: &str = "mail";

    fn unsent(team: &Team<'_>) -> Result<Vec<Envelope<Self>>> {
        let envelopes = team.store.unsent_mail()?.into_iter().filter_map(|mail| {
            let (to, label) = mail.recipient.split_once('@')?;
            let post = Self { from: mail.sender, to: to.to_owned(), text: mail.text };
            Some(Envelope { key: mail.key, recipient: Some(label.to_owned()), post })
        });
        Ok(envelopes.collect())
    }

    fn mark_sent(self, tx: &Tx<'_>, _: &Team<'_>, key: &str) -> Result<()> {
        Ok(tx.mark_sent(key)?)
    }

    fn receive(self, tx: &Tx<'_>, _: &Team<'_>, label: &str, key: &str) -> Result<()> {
        let uid = format!("{label} {key}");
        // Rather than be lost, mail for a session that this clone has forgotten goes to its operator.
        let to = session_called(tx, &self.to).map_or(SessionId::OPERATOR, |it| it.id);
        let text = cut(&self.text, MESSAGE_LIMIT);
        let Some(from) = self.from else {
            let notice = format!("Notice from Signalbox on {label}:\n{}", quoted(&text));
            return Ok(tx.receive_mail(&uid, None, to, &notice).map(drop)?);
        };
        let sender = remote_session(tx, &from, label)?.id;
        if tx.receive_mail(&uid, Some(sender), to, &text)? {
            let summary = format!("to {}: {}", tx.name_of(to)?, headline(&text));
            tx.record(sender.head(), EventKind::Message, &summary)?;
        }
        Ok(())
    }
}

/// The agents' sessions that are present on other machines, of one runtime or of all.
pub fn present(store: &Store, runtime: Option<Runtime>) -> Result<Vec<Session>> {
    let start = runtime.map(|runtime| format!("{runtime}-")).unwrap_or_default();
    let mut sessions = store.remote_sessions()?;
    sessions.retain(|it| {
        it.state(Time::now()) != State::Ended
            && it.name.starts_with(&start)
            && !it.name.starts_with(OPERATOR_NAME)
    });
    Ok(sessions)
}

/// Whom `WHO@CLONE` stands for, where `WHO` is anything that a message can be sent to.
pub fn recipients(store: &Store, to: &str) -> Result<Vec<Session>> {
    let (who, label) = split(store, to)?;
    let runtime = who.parse::<Runtime>().ok();
    if runtime.is_none() && who != "all" {
        return Ok(vec![one(store, &who, &label)?]);
    }
    let mut sessions = present(store, runtime)?;
    sessions.retain(|it| label_in(&it.name) == Some(&label));
    ensure!(
        !sessions.is_empty(),
        "no such session is on {label}; `signalbox team status` lists them"
    );
    Ok(sessions)
}

/// The only session on the clone `label` whose name starts with `who`.
pub fn one(store: &Store, who: &str, label: &str) -> Result<Session> {
    let mut sessions = store.remote_sessions()?;
    sessions.retain(|it| {
        !who.is_empty() && it.name.starts_with(who) && label_in(&it.name) == Some(label)
    });
    let who = inline(who);
    match sessions.len() {
        1 => Ok(sessions.remove(0)),
        0 => bail!("no session on {label} is called `{who}`; `signalbox team status` lists them"),
        _ => bail!("`{who}` could be {}", some_of(sessions.iter().map(|it| &it.name), 5)),
    }
}

/// Splits `WHO@CLONE`. A member's name will do for their only clone.
pub fn split(store: &Store, to: &str) -> Result<(String, String)> {
    let (own, to) = (Membership::required(store)?.seat.label, to.trim().to_lowercase());
    let (who, place) = to.split_once('@').unwrap_or((&to, ""));
    ensure!(place != own, "{own} is this clone; write just `{}`", inline(who));
    let mut labels = store.board_labels(Roster::KIND)?;
    let is_exact = labels.iter().any(|label| label == place);
    labels.retain(|label| {
        *label != own && (label == place || !is_exact && label.starts_with(&format!("{place}.")))
    });
    match labels.len() {
        1 => Ok((who.to_owned(), labels.remove(0))),
        0 => bail!("no teammate is at `{}`; `signalbox team status` lists them", inline(place)),
        _ => bail!("`{}` could be {}", inline(place), some_of(labels, 5)),
    }
}
