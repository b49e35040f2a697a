//! The border around a table, a detail or a dialog.

use ratatui::text::Line;
use ratatui::widgets::{Block, BorderType, Padding};

use super::ink;

pub fn pane(title: Line<'static>, has_focus: bool) -> Block<'static> {
    let border = if has_focus { ink::ACCENT } else { ink::FAINT };
    let gap = (title.width() > 0).then(|| ink::plain(" "));
    let title: Line<'_> = gap.clone().into_iter().chain(title.spans).chain(gap).collect();
    let block = Block::bordered()
        .border_type(BorderType::Rounded)
        .border_style(border)
        .padding(Padding::horizontal(1));
    block.title(title.style(ink::RESET))
}
