//! What surrounds every view: the header, the tabs, the keys and a toast.

use ratatui::Frame;
use ratatui::layout::{Margin, Rect};
use ratatui::style::Stylize;
use ratatui::text::Line;
use ratatui::widgets::{Clear, Paragraph, Wrap};

use super::ink;
use super::pane::{boxed, hint};
use super::screen::{Screen, Tab};

pub fn header(frame: &mut Frame<'_>, area: Rect, screen: &Screen<'_>) {
    let area = area.inner(Margin::new(1, 0));
    let room = usize::from(area.width).saturating_sub(screen.gauges.width() + 1);
    frame.render_widget(Line::from(ink::fitted(&screen.title, room)), area);
    frame.render_widget(screen.gauges.clone().right_aligned(), area);
}

/// Shows as many tabs as fit, the present one always among them.
pub fn tabs(frame: &mut Frame<'_>, area: Rect, screen: &Screen<'_>) -> Vec<(Rect, usize)> {
    let labels: Vec<_> =
        screen.tabs.iter().enumerate().map(|(at, tab)| label(tab, at == screen.tab)).collect();
    let width = |from: usize| labels[from..=screen.tab].iter().map(Line::width).sum::<usize>();
    let first =
        (0..screen.tab).find(|&from| width(from) + 2 <= area.width.into()).unwrap_or(screen.tab);
    let (mut hits, mut x) = (Vec::new(), area.x);
    if first > 0 {
        frame.render_widget(ink::faint("‹"), area);
        x += 1;
    }
    for (at, label) in labels.iter().enumerate().skip(first) {
        let place = Rect { x, width: label.width() as u16, ..area };
        if place.right() >= area.right() {
            frame.render_widget(Line::from(ink::faint("›")).right_aligned(), area);
            break;
        }
        frame.render_widget(label, place);
        hits.push((place, at));
        x = place.right();
    }
    hits
}

fn label(tab: &Tab, is_present: bool) -> Line<'static> {
    let key = tab.key.map_or(" ".to_owned(), |key| format!(" {key} "));
    let badge = if tab.badge > 0 { format!("({})", tab.badge) } else { String::new() };
    match is_present {
        true => Line::from(format!("{key}{}{badge} ", tab.name)).style(ink::SELECTED).bold(),
        false => Line::from(vec![
            ink::accent(key),
            ink::plain(tab.name),
            ink::warn(badge),
            ink::plain(" "),
        ]),
    }
}

/// The last two keys, for help and for leaving, are kept whatever else has to go.
pub fn footer(frame: &mut Frame<'_>, area: Rect, keys: &[(String, String)]) {
    let (wanted, kept) = keys.split_at(keys.len().saturating_sub(2));
    let kept: Line<'_> = kept.iter().flat_map(hint).collect();
    let mut room = usize::from(area.width).saturating_sub(kept.width());
    let fits = |hint: &Line<'_>| room.checked_sub(hint.width()).map(|left| room = left).is_some();
    frame.render_widget(
        wanted.iter().map(hint).take_while(fits).flatten().collect::<Line<'_>>(),
        area,
    );
    frame.render_widget(kept.right_aligned(), area);
}

pub fn caption(frame: &mut Frame<'_>, area: Rect, text: &str) {
    let text = Line::from(vec![ink::warn("DEMO  "), ink::strong(text)]);
    frame.render_widget(
        Paragraph::new(text).wrap(Wrap { trim: true }),
        area.inner(Margin::new(1, 0)),
    );
}

pub fn toast(frame: &mut Frame<'_>, body: Rect, text: Line<'static>) {
    let width = u16::try_from(text.width() + 4).map_or(body.width, |wanted| wanted.min(body.width));
    let text = Paragraph::new(text).wrap(Wrap { trim: true });
    let height = u16::try_from(text.line_count(width - 4) + 2)
        .map_or(body.height, |wanted| wanted.min(body.height));
    let area = Rect::new(body.right() - width, body.bottom() - height, width, height);
    frame.render_widget(Clear, area);
    frame.render_widget(text.block(boxed(Line::default())), area);
}
