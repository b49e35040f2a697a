//! A marked run of our lines in someone else's text.

use std::ops::Range;

use color_eyre::eyre::{Result, bail};

const BEGIN: &str = "signalbox:begin";
const END: &str = "signalbox:end";
pub const SHEBANG: &str = "#!/bin/sh\n";
/// Codex reads 32 KiB of its rules. This leaves room for carriage returns.
const RULES_READ: usize = 30 << 10;

#[derive(Clone, Copy, PartialEq)]
pub enum Style {
    Markdown,
    /// The block goes first, since a script may end with `exit` or `exec`.
    Script,
    IgnoreList,
}

impl Style {
    fn marker(self, word: &str) -> String {
        if self == Self::Markdown { format!("<!-- {word} -->") } else { format!("# {word}") }
    }

    pub fn put(self, text: &str, body: &str) -> Result<String> {
        let block = format!("{}\n{}\n{}\n", self.marker(BEGIN), body.trim_end(), self.marker(END));
        let found = self.find(text)?;
        let start = found.as_ref().map_or(text.len(), |found| found.start);
        if self == Self::Markdown && start + block.len() > RULES_READ {
            return Ok(block + &self.remove(text)?);
        }
        if let Some(Range { start, end }) = found {
            return Ok([&text[..start], &block, &text[end..]].concat());
        }
        Ok(match self {
            Self::Script if text.is_empty() => format!("{SHEBANG}{block}"),
            Self::Script if text.starts_with("#!") => {
                let (shebang, rest) = text.split_once('\n').unwrap_or((text, ""));
                format!("{shebang}\n{block}{rest}")
            }
            Self::Script => block + text,
            _ if text.is_empty() => block,
            _ if text.ends_with('\n') => format!("{text}\n{block}"),
            _ => format!("{text}\n\n{block}"),
        })
    }

    pub fn remove(self, text: &str) -> Result<String> {
        let Some(Range { start, end }) = self.find(text)? else { return Ok(text.to_owned()) };
        let gap = usize::from(text[..start].ends_with("\n\n"));
        Ok([&text[..start - gap], &text[end..]].concat())
    }

    /// The bytes of our block, markers included.
    pub fn find(self, text: &str) -> Result<Option<Range<usize>>> {
        let begin = self.marker(BEGIN);
        let end = self.marker(END);
        let mut opened = None;
        let mut at = 0;
        let quoted = if self == Self::Markdown { fenced_lines(text) } else { Vec::new() };
        for (index, line) in text.split_inclusive('\n').enumerate() {
            match opened {
                None if quoted.iter().any(|lines| lines.contains(&index)) => {}
                None if line.trim() == begin => opened = Some((index, at)),
                Some((_, start)) if line.trim() == end => return Ok(Some(start..at + line.len())),
                Some(_) if line.trim() == begin => break,
                _ => {}
            }
            at += line.len();
        }
        match opened {
            Some((index, _)) => bail!("line {}: `{begin}` has no `{end}`", index + 1),
            None => Ok(None),
        }
    }
}

/// The lines of each fenced piece of code. A fence that is never closed does not count, or a block
/// that was put after it could not be found again.
fn fenced_lines(markdown: &str) -> Vec<Range<usize>> {
    let mut fenced = Vec::new();
    let mut opened: Option<(usize, &str)> = None;
    for (index, line) in markdown.lines().map(str::trim).enumerate() {
        let info = line.trim_start_matches(['`', '~']);
        let fence = &line[..line.len() - info.len()];
        match opened {
            None if fence.len() >= 3 && !info.contains('`') => opened = Some((index, fence)),
            Some((start, opening)) if info.is_empty() && fence.starts_with(opening) => {
                fenced.push(start..index);
                opened = None;
            }
            _ => {}
        }
    }
    fenced
}
