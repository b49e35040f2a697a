//! A command's arguments, and what flows between commands.

#[derive(Clone, Debug, PartialEq)]
pub struct Word {
    pub text: String,
    /// False if part of it comes from something that we cannot work out.
    pub known: bool,
    pub is_glob: bool,
}

impl Word {
    pub fn plain(text: &str) -> Self {
        Self { text: text.to_owned(), known: true, is_glob: false }
    }

    pub fn glob(text: &str) -> Self {
        Self { is_glob: true, ..Self::plain(text) }
    }

    pub fn unknown() -> Self {
        Self { text: "$_".to_owned(), known: false, is_glob: false }
    }

    pub fn with_text(&self, text: impl Into<String>) -> Self {
        Self { text: text.into(), known: self.known, is_glob: self.is_glob }
    }

    pub fn followed_by(&self, next: &Self) -> Self {
        Self {
            text: [self.text.as_str(), &next.text].concat(),
            known: self.known && next.known,
            is_glob: self.is_glob || next.is_glob,
        }
    }
}

/// The bytes that it takes to copy them.
pub fn size(words: &[Word]) -> usize {
    words.iter().map(|word| size_of::<Word>() + word.text.len()).sum()
}

/// What flows into a command or out of it, where the text tells.
#[derive(Clone, Debug, Default)]
pub enum Piped {
    #[default]
    Unknown,
    Text(String),
    Words(Vec<Word>),
    File(Word),
}

impl Piped {
    pub fn words(self) -> Vec<Word> {
        match self {
            Self::Text(text) => text.split_whitespace().map(Word::plain).collect(),
            Self::Words(words) => words,
            Self::Unknown | Self::File(_) => vec![Word::unknown()],
        }
    }
}
