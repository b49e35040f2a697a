//! Tells the user's words from all else that a client sends as a prompt.
//!
//! Only what opens a prompt, or stands alone on a line, counts as the client's: a user may mention any of it.

use crate::model::hook::Prompt;

/// What one client puts in or around a prompt.
pub struct Framing {
    /// Tags of the elements in which the client speaks for itself.
    pub notification_tags: &'static [&'static str],
    /// How its notifications start, where they have no tag.
    pub notification_openings: &'static [&'static str],
    /// Tags of the elements that it adds before or after the words.
    pub attachment_tags: &'static [&'static str],
    /// The tag whose lines it puts around a long paste.
    pub paste_tag: Option<&'static str>,
    /// Lines after which all is attached.
    pub dividers: &'static [&'static str],
    /// The text with which a hook continued the turn, if the prompt is that in a wrapper.
    pub continuation: fn(&str) -> Option<String>,
}

impl Framing {
    pub const NONE: Self = Self {
        notification_tags: &[],
        notification_openings: &[],
        attachment_tags: &[],
        paste_tag: None,
        dividers: &[],
        continuation: |_| None,
    };

    pub fn read(&self, prompt: Option<&str>) -> Prompt {
        let whole = prompt.unwrap_or_default().trim();
        let rest = self.without_leading_attachments(whole);
        if let Some(text) = (self.continuation)(rest) {
            return Prompt::Typed(text.trim().to_owned());
        }
        let words = self.without_trailing_attachments(rest);
        let is_all_attached = words.is_empty() && !whole.is_empty();
        if is_all_attached || self.is_notification(rest) {
            return Prompt::Notification;
        }
        Prompt::Typed(self.without_paste_marks(words))
    }

    fn without_paste_marks(&self, words: &str) -> String {
        let Some(tag) = self.paste_tag else { return words.to_owned() };
        // The closing tag has attributes too.
        let is_mark = |line: &str| line.ends_with('>') && opens(&line.replacen("</", "<", 1), tag);
        let own_lines = words.split_inclusive('\n').filter(|line| !is_mark(line.trim_end()));
        own_lines.collect::<String>().trim().to_owned()
    }

    fn is_notification(&self, text: &str) -> bool {
        let first_line = text.lines().next().unwrap_or_default().trim_end();
        // One that was cut short lacks its closing tag, but does not go on like a sentence either.
        let is_element = |tag: &&str| {
            opens(text, tag) && (first_line.ends_with('>') || after_element(text, tag).is_some())
        };
        self.notification_tags.iter().any(is_element)
            || self.notification_openings.iter().any(|opening| text.starts_with(opening))
    }

    fn without_leading_attachments<'a>(&self, mut text: &'a str) -> &'a str {
        while let Some(rest) = self.attachment_tags.iter().find_map(|tag| after_element(text, tag))
        {
            text = rest.trim_start();
        }
        text
    }

    fn without_trailing_attachments<'a>(&self, text: &'a str) -> &'a str {
        let ends_attached =
            self.attachment_tags.iter().any(|tag| text.ends_with(&format!("</{tag}>")));
        let starts_attachment = |line: &str| {
            self.dividers.contains(&line.trim_end())
                || ends_attached && self.attachment_tags.iter().any(|tag| opens(line, tag))
        };
        let own_lines = text.split_inclusive('\n').take_while(|line| !starts_attachment(line));
        text[..own_lines.map(str::len).sum()].trim_end()
    }
}

/// Whether `text` starts with this opening tag, with or without attributes.
fn opens(text: &str, tag: &str) -> bool {
    let rest = text.strip_prefix('<').and_then(|rest| rest.strip_prefix(tag));
    rest.is_some_and(|rest| rest.starts_with(['>', ' ']))
}

/// What follows the element that `text` starts with.
fn after_element<'a>(text: &'a str, tag: &str) -> Option<&'a str> {
    let element = Some(text).filter(|text| opens(text, tag))?;
    Some(element.split_once(&format!("</{tag}>"))?.1)
}
