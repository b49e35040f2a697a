//! One file of a review, made ready to draw. It reads and parses the file, so it has its own thread.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;
use std::path::Path;

use ratatui::text::{Line, Span};

use crate::features::review::comments::Comment;
use crate::features::review::files::{FileStatus, ReviewFile};
use crate::features::review::hunks::{LineKind, ReviewHunk, ReviewLine};
use crate::model::gate::GateFinding;
use crate::model::ids::SessionId;
use crate::model::quote;
use crate::model::text::{headline, printable};
use crate::os::files;
use crate::syntax::language::Language;
use crate::syntax::tokens::{self, TokenKind};
use crate::views::listing::{Listing, ListingEntry};
use crate::views::{code, ink};

/// A larger file goes without syntax colour.
const PARSE_LIMIT: usize = 512 << 10;

type LineTokens = Vec<(Range<usize>, TokenKind)>;

pub struct Sheet {
    pub file: ReviewFile,
    pub listing: Listing,
    /// Where the cursor can be, from the top.
    pub stops: Vec<CursorStop>,
}

#[derive(Clone, Copy)]
pub struct CursorStop {
    pub entry: usize,
    pub hunk: usize,
    /// In the hunk. `None` where that has no lines to show.
    pub line: Option<usize>,
}

/// What is shown beside a file's lines.
pub struct Margin {
    pub authors: BTreeMap<SessionId, Span<'static>>,
    pub findings: Vec<GateFinding>,
    pub comments: Vec<Comment>,
}

impl Sheet {
    pub fn of(checkout: &Path, file: ReviewFile, margin: &Margin) -> Self {
        let status = match file.status {
            FileStatus::Added => " (new)",
            FileStatus::Changed => "",
            FileStatus::Deleted => " (deleted)",
        };
        let listing = Listing { title: quote::path(&file.path) + status, ..Listing::default() };
        let syntax = syntax_by_line(checkout, &file.path).unwrap_or_default();
        let mut remarks = margin.remarks(&file);
        let mut sheet = Self { file: file.clone(), listing, stops: Vec::new() };
        sheet.remark_all(remarks.remove(&None));
        for (at, hunk) in file.hunks.iter().enumerate() {
            if at > 0 {
                sheet.remark(Line::default());
            }
            sheet.remark(margin.heading(hunk));
            if let Some(marker) = hunk.marker {
                let entry = sheet.remark(ink::warn(format!("      {marker}")).into());
                sheet.stops.push(CursorStop { entry, hunk: at, line: None });
            }
            sheet.add_lines(at, &hunk.lines, &syntax, &mut remarks);
        }
        sheet
    }

    fn remark(&mut self, text: Line<'static>) -> usize {
        let entry = self.listing.entries.len();
        self.listing.entries.push(ListingEntry::Remark(text));
        self.listing.pairs.push([Some(entry); 2]);
        entry
    }

    fn remark_all(&mut self, remarks: Option<Vec<Line<'static>>>) {
        for remark in remarks.into_iter().flatten() {
            self.remark(remark);
        }
    }

    fn add_lines(
        &mut self,
        hunk: usize,
        lines: &[ReviewLine],
        syntax: &[(String, LineTokens)],
        remarks: &mut Remarks,
    ) {
        let partners = partners(lines);
        // For each removed line that has a partner, its row among the pairs.
        let mut rows: HashMap<usize, usize> = HashMap::new();
        for (at, line) in lines.iter().enumerate() {
            let entry = self.listing.entries.len();
            let partner = partners.get(&at).map(|&partner| &lines[partner]);
            self.listing.entries.push(code_entry(line, partner, syntax));
            self.stops.push(CursorStop { entry, hunk, line: Some(at) });
            let pairs = &mut self.listing.pairs;
            match partners.get(&at).and_then(|partner| rows.remove(partner)) {
                Some(row) => pairs[row][1] = Some(entry),
                None => {
                    rows.insert(at, pairs.len());
                    pairs.push([line.old.and(Some(entry)), line.new.and(Some(entry))]);
                }
            }
            self.remark_all(remarks.remove(&Some((hunk, at))));
        }
    }
}

/// By the hunk and the line that they follow. Those on no line that is shown come first of all.
type Remarks = HashMap<Option<(usize, usize)>, Vec<Line<'static>>>;

impl Margin {
    fn heading(&self, hunk: &ReviewHunk) -> Line<'static> {
        let author = hunk.author.and_then(|author| self.authors.get(&author).cloned());
        let author = author.unwrap_or_else(|| ink::faint("nobody's"));
        let intent = hunk.intent.as_deref().map(headline).filter(|it| *it != author.content);
        let doubt = (!hunk.is_certain).then(|| ink::warn(" (uncertain)"));
        let intent = intent.map(|intent| ink::faint(format!("  {intent}")));
        [ink::faint("@@ "), author].into_iter().chain(doubt).chain(intent).collect()
    }

    fn remarks(&self, file: &ReviewFile) -> Remarks {
        let find = |is_it: &dyn Fn(&ReviewLine) -> bool| {
            let mut hunks = file.hunks.iter().enumerate();
            hunks.find_map(|(at, hunk)| Some((at, hunk.lines.iter().position(is_it)?)))
        };
        let place = |number: usize, is_removed: bool| match is_removed {
            true => find(&|line| line.old == Some(number)),
            false => find(&|line| line.new == Some(number)),
        };
        let mut remarks = Remarks::new();
        for finding in &self.findings {
            let is_removed = finding.new.is_empty() && !finding.old.is_empty();
            let remark = ink::warn(format!("      ! {}", finding.message));
            remarks.entry(place(finding.line, is_removed)).or_default().push(remark.into());
        }
        for comment in &self.comments {
            let lines =
                comment.text.lines().map(|line| ink::accent(format!("      » {line}")).into());
            remarks.entry(place(comment.last, comment.is_on_removed)).or_default().extend(lines);
        }
        remarks
    }
}

/// Pairs each removed line with the added one in the same place of the same change, both ways round.
fn partners(lines: &[ReviewLine]) -> HashMap<usize, usize> {
    let mut partners = HashMap::new();
    let mut removed = 0..0;
    for (at, line) in lines.iter().enumerate() {
        match line.kind {
            LineKind::Removed if removed.end == at => removed.end += 1,
            LineKind::Removed => removed = at..at + 1,
            LineKind::Added => {
                partners.extend(removed.next().into_iter().flat_map(|old| [(old, at), (at, old)]))
            }
            LineKind::Context => removed = 0..0,
        }
    }
    partners
}

fn code_entry(
    line: &ReviewLine,
    partner: Option<&ReviewLine>,
    syntax: &[(String, LineTokens)],
) -> ListingEntry {
    let base = match line.kind {
        LineKind::Context => ink::FAINT,
        LineKind::Removed => code::REMOVED,
        LineKind::Added => code::ADDED,
    };
    let changed = partner.map(|partner| match line.kind {
        LineKind::Removed => code::changed_words(&line.text, &partner.text).into_iter().next(),
        _ => code::changed_words(&partner.text, &line.text).into_iter().last(),
    });
    // The file may have been written again since the review read it.
    let parsed = line.new.and_then(|number| syntax.get(number - 1)).filter(|it| it.0 == line.text);
    let tokens = parsed.map_or(&[][..], |it| &it.1);
    ListingEntry::Code {
        numbers: [line.old, line.new],
        sign: ink::plain(format!("{} ", line.kind.sign())).style(base.bold()),
        text: code::coloured(&line.text, base, tokens, &changed.flatten().unwrap_or_default()),
    }
}

/// Each line of the file as it would be shown, with its tokens.
fn syntax_by_line(checkout: &Path, path: &str) -> Option<Vec<(String, LineTokens)>> {
    let language = Language::of(path)?;
    let content = files::read(&checkout.join(path)).ok()??;
    let source = printable(&content.text().filter(|text| text.len() <= PARSE_LIMIT)?);
    let tokens = tokens::tokens(language, &source);
    let mut start = 0;
    let with_tokens = |line: &str| {
        let end = start + line.len();
        let first = tokens.partition_point(|(range, _)| range.end <= start);
        let within = tokens[first..].iter().take_while(|(range, _)| range.start < end);
        let within = within
            .map(|(it, kind)| (it.start.max(start) - start..it.end.min(end) - start, *kind))
            .collect();
        start = end + 1;
        (line.to_owned(), within)
    };
    Some(source.split('\n').map(with_tokens).collect())
}
