//! Notes, which anybody may rewrite or remove. The last change to reach the server stands.

use color_eyre::Result;
use serde::{Deserialize, Serialize};

use super::joined::{BATCH, Envelope, Post, ServerTime, Team, remote_session};
use crate::model::event::EventKind;
use crate::model::ids::{NoteId, Seq, SessionId};
use crate::model::pattern::Pattern;
use crate::model::text::{MESSAGE_LIMIT, cut, headline};
use crate::store::Tx;
use crate::store::notes::Body;
use crate::store::team::Shared;

/// A note as one change left it.
#[derive(Serialize, Deserialize)]
pub struct Edition {
    /// The event on the clone that made it; zero for a note that is older than the team.
    change: Seq,
    /// `None` once it has been removed.
    content: Option<NoteContent>,
}

#[derive(Serialize, Deserialize)]
struct NoteContent {
    at: ServerTime,
    author: String,
    text: String,
    tags: Vec<String>,
    patterns: Vec<Pattern>,
}

impl Post for Edition {
    const KIND: &str = "note";

    fn unsent(team: &Team<'_>) -> Result<Vec<Envelope<Self>>> {
        let envelope = |(key, change): (String, Seq)| {
            let post = Self { change, content: NoteContent::of(team, &key)? };
            Ok(Envelope { key, recipient: None, post })
        };
        team.store.unsent_notes(BATCH)?.into_iter().map(envelope).collect()
    }

    fn mark_sent(self, tx: &Tx<'_>, team: &Team<'_>, key: &str) -> Result<()> {
        if team.store.unsent_note_change(key)? == Some(self.change) {
            return Ok(tx.mark_note_sent(key)?);
        }
        // On joining again, the whole history comes back, and this may be its last word.
        self.receive(tx, team, team.label(), key)
    }

    fn receive(self, tx: &Tx<'_>, team: &Team<'_>, label: &str, key: &str) -> Result<()> {
        let store = team.store;
        // A change that has yet to be sent will come after this one.
        if store.unsent_note_change(key)?.is_some_and(|change| change != Seq(0)) {
            return Ok(());
        }
        tx.mark_note_sent(key)?;
        match (self.content, store.note_with_uid(key)?) {
            (Some(content), known) => content.put(tx, team, label, key, known),
            (None, Some(id)) => {
                let summary = format!("note {id} was removed on {label}");
                tx.record(SessionId::OPERATOR.head(), EventKind::Note, &summary)?;
                Ok(tx.drop_note(id)?)
            }
            (None, None) => Ok(()),
        }
    }
}

impl NoteContent {
    fn of(team: &Team<'_>, uid: &str) -> Result<Option<Self>> {
        let store = team.store;
        let note = store.note_with_uid(uid)?.map(|id| store.note(id)).transpose()?.flatten();
        let Some(note) = note else { return Ok(None) };
        let (at, patterns) = (team.server_time(note.at), store.note_patterns(note.id)?);
        Ok(Some(Self { at, author: note.author, text: note.text, tags: note.tags, patterns }))
    }

    fn put(
        self,
        tx: &Tx<'_>,
        team: &Team<'_>,
        label: &str,
        uid: &str,
        known: Option<NoteId>,
    ) -> Result<()> {
        let (store, text) = (team.store, cut(&self.text, MESSAGE_LIMIT));
        let author = match label == team.label() {
            true => store.session_named(&self.author)?.map_or(SessionId::OPERATOR, |it| it.id),
            false => remote_session(tx, &self.author, label)?.id,
        };
        let body = Body { text: &text, tags: self.tags, patterns: self.patterns };
        if let Some(id) = known {
            return Ok(tx.rewrite_note(id, author.head(), &body)?);
        }
        let id = tx.add_note(author.head(), &body)?;
        tx.set_uid(Shared::Notes, id.0, uid)?;
        tx.date_note(id, team.local_time(self.at))?;
        tx.record(author.head(), EventKind::Note, &format!("note {id}: {}", headline(&text)))?;
        Ok(())
    }
}
