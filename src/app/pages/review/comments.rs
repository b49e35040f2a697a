//! Writing comments on lines, and sending them together.

use color_eyre::Result;
use color_eyre::eyre::ensure;

use super::changes;
use crate::app::actions::{Action, FormEntry, NextStep};
use crate::app::keys::Key;
use crate::app::panel::Panel;
use crate::app::scene::Scene;
use crate::app::subject::{RowSubject, gone};
use crate::core::sessions::actor::{Actor, session_called};
use crate::features::review::comments::{self, Comment};
use crate::model::change::Place;
use crate::model::session::OPERATOR_NAME;
use crate::model::text::{count, headline, some_of};
use crate::service::project::Project;
use crate::service::review::{self, Posted};
use crate::views::detail::Detail;
use crate::views::ink;
use crate::views::table::fill;

pub static ACTIONS: &[Action] = &[
    Action::on_row(Key::Message, "comment", "Comment on the line or the range", write),
    Action::on_row(Key::Range, "range", "Start a range of lines to comment on", |scene, it| {
        Ok(changes::shown(scene, it).filter(|_| scene.is_zoomed).map(|_| NextStep::StartRange))
    }),
    Action::on_row(Key::Edit, "edit", "Edit the comment", |scene, it| {
        Ok(selected(scene, it).map(form))
    }),
    Action::on_row(Key::Drop, "delete", "Delete the comment", |scene, it| {
        Ok(selected(scene, it).map(delete))
    }),
    Action::in_view(Key::Send, "send comments", "Send each author the comments on its lines", send),
];

/// `None` when there are none, and until the files are in, since the cursor would come to rest here.
pub fn panel(scene: Scene<'_>) -> Option<Panel> {
    scene.reading.review.as_ref()?;
    let mut panel = Panel::new("Unsent: M sends", [fill("")], "");
    for comment in &scene.board.comments {
        panel.push(
            comment.id.map(RowSubject::Comment),
            [ink::accent(headline(&comment.text)).into()],
        );
    }
    (!panel.subjects.is_empty()).then_some(panel)
}

pub fn detail(project: &Project, id: u64) -> Result<Detail> {
    let comment = comments::unsent(&project.store)?.into_iter().find(|it| it.id == Some(id));
    let comment = comment.ok_or_else(|| gone("comment"))?;
    let mut detail = Detail::new(comment.label());
    detail.diff(&comment.quoted.join("\n"));
    detail.gap();
    detail.text(&comment.text);
    if let Some(author) = comment.author {
        detail.gap();
        detail.field("For", [ink::owner(&project.store.name_of(author)?)]);
    }
    Ok(detail)
}

fn selected(scene: Scene<'_>, subject: &RowSubject) -> Option<Comment> {
    let RowSubject::Comment(id) = *subject else { return None };
    scene.board.comments.iter().find(|comment| comment.id == Some(id)).cloned()
}

fn write(scene: Scene<'_>, subject: &RowSubject) -> Result<Option<NextStep>> {
    let Some((review, path)) = changes::shown(scene, subject) else { return Ok(None) };
    if !scene.is_zoomed {
        return Ok(Some(NextStep::unavailable("Enter goes into the file, to choose a line")));
    }
    let marked = scene.reading.marked(&path);
    Ok(marked.map(|(hunk, lines)| {
        form(Comment::on(Place::new(&review.checkout, path), hunk, lines, ""))
    }))
}

fn form(comment: Comment) -> NextStep {
    let question =
        FormEntry::text("It is kept until M sends the comments together.", &comment.text);
    NextStep::ask(
        format!("Comment on {}", comment.label()),
        [question],
        move |project, _, [text]| {
            comments::save(&project.store, Comment { text, ..comment.clone() })?;
            Ok("Kept. M sends the comments.".to_owned())
        },
    )
}

fn delete(comment: Comment) -> NextStep {
    let mut question = Detail::new(format!("Delete the comment on {}?", comment.label()));
    question.text(&comment.text);
    NextStep::confirm(question, move |project, _| {
        project.store.write(|tx| comments::remove(tx, &[comment]))?;
        Ok("Deleted the comment".to_owned())
    })
}

fn send(scene: Scene<'_>) -> Result<NextStep> {
    let unsent = scene.board.comments.clone();
    if unsent.is_empty() {
        return Ok(NextStep::unavailable("there is no comment to send"));
    }
    let present = scene.board.sessions.iter().filter(|session| !session.has_ended());
    let stand_in =
        present.max_by_key(|it| it.last_seen).map(|it| it.name.clone()).unwrap_or_default();
    Ok(NextStep::Run(Box::new(move |project: &Project, operator: &Actor| {
        let posted = review::send_comments(project, operator, &unsent, None)?;
        let (sent, left): (Vec<_>, Vec<_>) = posted.into_iter().partition(|it| it.is_sent);
        Ok(if left.is_empty() { NextStep::Said(receipt(&sent)) } else { redirect(left, stand_in) })
    })))
}

/// Offers another reader for the comments whose own has gone.
fn redirect(left: Vec<Posted>, stand_in: String) -> NextStep {
    let why = left.iter().map(|it| match it.reader.as_deref() {
        None | Some(OPERATOR_NAME) => "no agent wrote the lines".to_owned(),
        Some(reader) => format!("{reader} has ended"),
    });
    let why = some_of(why, 2);
    let unsent: Vec<_> = left.into_iter().flat_map(|it| it.comments).collect();
    let title = format!("{} not sent: {why}", count(unsent.len(), "comment"));
    let question = FormEntry::with_default("Send to this session instead", stand_in);
    NextStep::ask(title, [question], move |project, operator, [name]| {
        let reader = session_called(&project.store, &name)?;
        let posted = review::send_comments(project, operator, &unsent, Some(reader.id))?;
        ensure!(posted.iter().all(|it| it.is_sent), "{} is not at work either", reader.name);
        Ok(receipt(&posted))
    })
}

fn receipt(sent: &[Posted]) -> String {
    let part = |it: &Posted| format!("{}: {}", count(it.comments.len(), "comment"), it.outcome);
    sent.iter().map(part).collect::<Vec<_>>().join("  ")
}
