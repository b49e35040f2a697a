//! The keys that act. Each means one thing, whatever the view and the row.

use strum::{EnumMessage, VariantArray};

/// A key's comment is its meaning, which the manual prints. A footer lists keys in this order.
#[derive(Clone, Copy, PartialEq, EnumMessage, VariantArray)]
#[repr(u8)]
pub enum Key {
    /// Say yes to what is shown
    Allow = b'a',
    /// Say no
    Deny = b'x',
    /// Put an earlier version back
    PutBack = b'b',
    /// Make the repair
    Fix = b'f',
    /// Queue it again
    Retry = b'R',
    /// Land the lane
    Land = b'l',
    /// Write to the agent
    Message = b'm',
    /// Send the comments
    Send = b'M',
    /// Start a range of lines
    Range = b'v',
    /// Mark it as seen
    Seen = b' ',
    /// Commit it
    Commit = b'c',
    /// Go to the agent's pane
    Open = b'o',
    /// Review its work
    Review = b'r',
    /// Pause or resume
    Pause = b'p',
    /// Switch what the view shows
    Switch = b'w',
    /// Take changes back
    Undo = b'u',
    /// Edit it
    Edit = b'e',
    /// Make a new one
    New = b'n',
    /// Start or stop dispatch
    Dispatch = b'D',
    /// Be rid of it
    Drop = b'd',
    /// Move it up the queue
    Sooner = b'+',
    /// Move it down the queue
    Later = b'-',
    /// Try the checks now
    Try = b't',
    /// Hand the claim over
    HandOver = b'h',
    /// Share the claim
    Share = b's',
    /// Give the newcomer a lane
    Part = b'L',
    /// Say yes to this and to all like it
    AllowAll = b'A',
    /// Commit all that is shown
    CommitAll = b'C',
    /// Take back all that is shown
    UndoAll = b'U',
    /// Put back the version that a change left
    PutBackResult = b'B',
    /// Set the scope
    Scope = b'S',
    /// Waive the gates
    Waive = b'W',
    /// Turn the guards off or on
    Guards = b'O',
    /// Trust the repository's commands
    Trust = b'T',
}

impl Key {
    pub fn typed(letter: char) -> Option<Self> {
        Self::VARIANTS.iter().copied().find(|key| char::from(*key as u8) == letter)
    }

    pub fn name(self) -> String {
        match self as u8 {
            b' ' => "Space".to_owned(),
            letter => char::from(letter).to_string(),
        }
    }

    /// Such a key works only on what the operator has had time to see, and only while that is unchanged.
    pub fn approves(self) -> bool {
        matches!(self, Self::Allow | Self::AllowAll)
    }
}
