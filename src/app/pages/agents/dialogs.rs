//! A permission prompt or a question that is up in a client, and answering it from here.

use color_eyre::Result;

use crate::app::subject::gone;
use crate::features::attention::item::{Shown, Source};
use crate::model::ids::RequestId;
use crate::service::attention;
use crate::service::project::Project;
use crate::views::detail::Detail;
use crate::views::ink;

pub fn detail(project: &Project, id: RequestId) -> Result<Detail> {
    let item = attention::queue(project)?.into_iter().find(|it| it.source == Source::Dialog(id));
    let item = item.ok_or_else(|| gone("prompt"))?;
    let names: Vec<_> =
        [item.title.as_deref(), item.session.as_deref()].into_iter().flatten().collect();
    let mut detail = Detail::live(names.join(" · "));
    if item.needs_its_pane() {
        detail.line([ink::warn("This can only be answered in its own pane. o goes there.")]);
    }
    let (Shown::Command(text) | Shown::Diff(text) | Shown::Text(text)) = &item.shown;
    match item.shown {
        Shown::Command(_) => detail.text(&format!("$ {text}")),
        Shown::Diff(_) => detail.diff(text),
        Shown::Text(_) => detail.text(text),
    }
    detail.proposes(text);
    Ok(detail)
}
