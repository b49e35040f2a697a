//! The rule above a detail, and the border around a dialog.

use ratatui::text::Line;
use ratatui::widgets::{Block, BorderType, Borders, Padding};

use super::ink;
use crate::model::text::cut;

pub fn boxed(title: Line<'static>) -> Block<'static> {
    Block::bordered()
        .border_type(BorderType::Rounded)
        .border_style(ink::ACCENT)
        .padding(Padding::horizontal(1))
        .title(spaced(title))
}

/// `note` goes at the right end, and says how much is out of sight. The title gives way to it.
pub fn ruled(title: &str, note: &str, has_focus: bool, width: u16) -> Block<'static> {
    let title = cut(title, usize::from(width).saturating_sub(note.len() + 7));
    Block::new()
        .borders(Borders::TOP)
        .border_style(if has_focus { ink::ACCENT } else { ink::FAINT })
        .padding(Padding::horizontal(1))
        .title("─")
        .title(spaced(ink::strong(title).into()))
        .title(spaced(ink::accent(note).into()).right_aligned())
}

fn spaced(title: Line<'static>) -> Line<'static> {
    let gap = (title.width() > 0).then(|| ink::plain(" "));
    let title: Line<'_> = gap.clone().into_iter().chain(title.spans).chain(gap).collect();
    title.style(ink::RESET)
}

/// A key and what it does.
pub fn hint((key, does): &(String, String)) -> Line<'static> {
    Line::from(vec![ink::key(format!(" {key}")), ink::plain(format!(" {does} "))])
}
