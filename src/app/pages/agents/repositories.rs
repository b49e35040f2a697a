//! A repository's own row, in the window on all of them: it has no agents, or cannot be read.

use std::path::Path;

use color_eyre::Result;

use crate::app::actions::{Action, NextStep};
use crate::app::keys::Key;
use crate::app::scene::Scene;
use crate::app::subject::RowSubject;
use crate::model::quote;
use crate::repo::roll;
use crate::service::overview;
use crate::views::detail::Detail;
use crate::views::ink;

pub static ACTIONS: &[Action] = &[Action::on_row(
    Key::Drop,
    "forget",
    "Leave the repository out of this list, until it is next used",
    forget,
)];

pub fn detail(path: &Path) -> Detail {
    let mut detail = Detail::new(quote::path(path));
    match overview::open(path) {
        Ok(_) => detail.text("The other views show this repository, and n starts an agent in it."),
        Err(trouble) => detail.line([ink::bad(trouble.to_string())]),
    }
    detail
}

fn forget(scene: Scene<'_>, subject: &RowSubject) -> Result<Option<NextStep>> {
    let RowSubject::Repository(path) = subject.clone() else { return Ok(None) };
    let home = scene.owned_site.site().home.to_owned();
    Ok(Some(NextStep::run(move |_, _| {
        roll::strike(&home, &path)?;
        Ok(format!("Forgot {}. Nothing in it was changed.", quote::path(&path)))
    })))
}
