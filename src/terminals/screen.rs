//! Reads what a pane shows. Whatever is not recognised counts as unsafe to type into.

const PROMPT_MARKS: [&str; 3] = ["❯", "›", ">"];
/// The hint of Gemini CLI and Qwen Code, which is grey rather than dim. Typed text can be grey too,
/// in another theme.
const PLAIN_HINT: &str = "Typeyourmessageor@path/to/file";
/// What stands before that hint, unless the input is for shell commands.
const HINTED_MARKS: [&str; 2] = [">", "*"];
const RULE: char = '─';
const BAR: char = '┃';

#[derive(Debug, PartialEq)]
pub struct PaneText {
    lines: Vec<Vec<Cell>>,
    /// Its column and its line.
    cursor: (usize, usize),
    shows_cursor: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct Cell {
    character: char,
    is_dim: bool,
    is_inverse: bool,
}

impl PaneText {
    /// `text` has escape sequences for its styles.
    pub fn new(text: &str, cursor: (usize, usize), shows_cursor: bool) -> Self {
        let mut pen = Cell::default();
        let lines = text.split('\n').map(|line| cells(line, &mut pen)).collect();
        Self { lines, cursor, shows_cursor }
    }

    /// Whether the cursor stands in an input with nothing typed in it.
    pub fn has_empty_prompt(&self) -> bool {
        let (column, line) = self.cursor;
        let is_empty = match typed(self.line(line)).as_str() {
            // A client that reads plain lines has no mark, and leaves the cursor to the terminal.
            "" if column == 0 && self.shows_cursor => true,
            "" => self.is_between_rules(line) || self.is_in_empty_box(line),
            own => match own.strip_suffix(PLAIN_HINT) {
                Some(mark) => HINTED_MARKS.contains(&mark),
                None => PROMPT_MARKS.contains(&own),
            },
        };
        is_empty && typed(self.line(line + 1)).is_empty()
    }

    /// Pi's input has no mark, and draws its own cursor.
    fn is_between_rules(&self, line: usize) -> bool {
        let is_rule = |line| first_character(self.line(line)) == Some(RULE);
        self.line(line).first().is_some_and(|cell| cell.is_inverse)
            && line.checked_sub(1).is_some_and(is_rule)
            && is_rule(line + 1)
    }

    /// Nor has OpenCode's, which is a box with a bar down its side and the model on its last line.
    fn is_in_empty_box(&self, line: usize) -> bool {
        let is_barred = |line: &usize| first_character(self.line(*line)) == Some(BAR);
        let above = (0..line).rev().take_while(is_barred);
        let below = (line..).take_while(|it| is_barred(&(it + 1)));
        self.shows_cursor
            && is_barred(&line)
            && above.chain(below).all(|line| typed(self.line(line)).is_empty())
    }

    /// Whether it has a prompt that starts so.
    pub fn shows_prompt(&self, start: &str) -> bool {
        let marked = PROMPT_MARKS.map(|mark| format!("{mark}{}", squeezed(start.chars())));
        self.squeezed_lines().iter().any(|line| marked.iter().any(|it| line.starts_with(it)))
    }

    /// Whether the client says that it is in the middle of a turn.
    pub fn is_busy(&self) -> bool {
        self.squeezed_lines().iter().any(|line| line.contains("esctointerrupt"))
    }

    /// Whether the last dialog on it asks about exactly this command, however that is wrapped.
    /// `opening` is on a line above the command, and `choice` on one below. With no opening, the
    /// command has to stand right above the choice.
    pub fn asks_about(&self, command: &str, opening: Option<&str>, choice: &str) -> bool {
        let lines = self.squeezed_lines();
        let last_with = |text: &str| {
            let text = squeezed(text.chars());
            lines.iter().rposition(|line| line.contains(&text))
        };
        let dialog = opening.map_or(Some(0), last_with).zip(last_with(choice));
        let Some(dialog) = dialog.and_then(|(start, end)| lines.get(start..end)) else {
            return false;
        };
        // Blank lines and rules set the command apart, so that a part of one cannot pass for it.
        let paragraphs = dialog.split(String::is_empty).filter(|it| !it.is_empty()).rev();
        let reach = if opening.is_some() { usize::MAX } else { 1 };
        let command = squeezed(command.chars());
        let is_it = |it: String| it == command || it.strip_prefix('$') == Some(&command);
        !command.is_empty() && paragraphs.take(reach).map(<[_]>::concat).any(is_it)
    }

    fn line(&self, line: usize) -> &[Cell] {
        self.lines.get(line).map_or(&[], Vec::as_slice)
    }

    fn squeezed_lines(&self) -> Vec<String> {
        self.lines.iter().map(|line| squeezed(line.iter().map(|cell| cell.character))).collect()
    }
}

fn first_character(line: &[Cell]) -> Option<char> {
    line.iter().map(|cell| cell.character).find(|it| !it.is_whitespace())
}

/// What the user has put on a line, with its prompt mark. Clients dim their hints, and may draw
/// the cursor over a hint's first letter.
fn typed(line: &[Cell]) -> String {
    let is_hint = |at: usize, cell: &Cell| {
        cell.is_dim || cell.is_inverse && line.get(at + 1).is_some_and(|next| next.is_dim)
    };
    let own = line.iter().enumerate().filter(|(at, cell)| !is_hint(*at, cell));
    squeezed(own.map(|(_, cell)| cell.character))
}

/// Without white space, or the lines and blocks that boxes are drawn with.
fn squeezed(text: impl Iterator<Item = char>) -> String {
    text.filter(|c| !c.is_whitespace() && !('\u{2500}'..='\u{259f}').contains(c)).collect()
}

fn cells(line: &str, pen: &mut Cell) -> Vec<Cell> {
    let mut cells = Vec::new();
    for (at, piece) in line.split('\x1b').enumerate() {
        let style = piece.strip_prefix('[').filter(|_| at > 0).and_then(|it| it.split_once('m'));
        let (codes, text) = style.unwrap_or(("", piece));
        restyle(pen, codes);
        cells.extend(text.chars().map(|character| Cell { character, ..*pen }));
    }
    cells
}

fn restyle(pen: &mut Cell, codes: &str) {
    let mut codes = codes.split(';');
    while let Some(code) = codes.next() {
        match code {
            "0" => *pen = Cell::default(),
            "2" | "22" => pen.is_dim = code == "2",
            "7" | "27" => pen.is_inverse = code == "7",
            // A colour's numbers are not styles.
            "38" | "48" | "58" => {
                let numbers = if codes.next() == Some("2") { 3 } else { 1 };
                codes.by_ref().take(numbers).for_each(drop);
            }
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_input_with_nothing_in_it_is_empty() {
        for (text, cursor, expected) in [
            ("───\n❯\u{a0}\x1b[7m \n\x1b[0m───", (2, 1), true),
            ("\x1b[1m›\x1b[0m \x1b[2mAsk anything\x1b[0m\n", (2, 0), true),
            ("│ > \x1b[7mT\x1b[0;2mry this\x1b[0m │\n╰──╯", (4, 0), true),
            (" > \x1b[7m \x1b[0;38;5;248m Type your message or @path/to/file\n", (3, 0), true),
            ("* \x1b[4m \x1b[0m Type your message or @path/to/file\n", (2, 0), true),
            ("! Type your message or @path/to/file\n", (2, 0), false),
            ("───\n\x1b[7m \x1b[0m\n───", (0, 1), true),
            ("───\ndraft\n\x1b[7m \x1b[0m\n───", (0, 2), false),
            ("❯ half a thought", (16, 0), false),
            ("❯ \x1b[7mx\x1b[0m", (2, 0), false),
            ("❯ \x1b[38;2;2;2;2mcoloured", (2, 0), false),
            ("❯\n  a second line", (2, 0), false),
            ("❯ a first line\n  ", (2, 1), false),
            (" ❯ 1. Yes\n   2. No", (1, 0), false),
            ("❯ a draft\n", (0, 1), false),
            ("$ ", (2, 0), false),
            ("", (0, 90), false),
        ] {
            assert_eq!(PaneText::new(text, cursor, false).has_empty_prompt(), expected, "{text:?}");
        }
    }

    #[test]
    fn a_box_is_empty_only_if_all_its_lines_are() {
        let is_empty = |[first, second, third]: [&str; 3], shows_cursor| {
            let text = format!("Said\n ┃ {first}\n ┃\n ┃ {second}\n ┃\n ┃ {third}\n ┃ Model\n ╹");
            PaneText::new(&text, (3, 3), shows_cursor).has_empty_prompt()
        };
        assert!(is_empty([""; 3], true));
        assert!(!is_empty([""; 3], false));
        for draft in [["x", "", ""], ["", "x", ""], ["", "", "x"]] {
            assert!(!is_empty(draft, true), "{draft:?}");
        }
    }

    #[test]
    fn a_dialog_has_to_show_the_whole_command_and_no_more() {
        let text = "$ ls\nRun this?\n\n  $ npm test &&\n  rm -r out\n\n› 1. Yes\n  2. No";
        let asks = |command| {
            PaneText::new(text, (0, 0), false).asks_about(command, Some("Run this?"), "1. Yes")
        };
        assert!(asks("npm test && rm -r out"));
        for other in ["npm test &&", "rm -r out", "ls", ""] {
            assert!(!asks(other), "{other}");
        }
        let described = PaneText::new("│ ls\n│ ──\n│ rm x\n│\n│ Run it?", (0, 0), false);
        assert!(described.asks_about("rm x", None, "Run it?"));
        assert!(!described.asks_about("ls", None, "Run it?"));
    }
}
