//! Fits what a session should know into a budget.

use super::text::cut;

/// One kind of thing to know.
pub struct Section {
    pub title: &'static str,
    /// The most important first.
    pub entries: Vec<String>,
    /// The command that shows all of it.
    pub more: &'static str,
}

impl Section {
    fn heading(&self, is_whole: bool) -> String {
        match is_whole {
            true => format!("\n{}:", self.title),
            false => format!("\n{} (more: `signalbox {}`):", self.title, self.more),
        }
    }
}

/// An entry cut shorter than this says too little to be worth its heading.
const LEAST_ENTRY: usize = 60;

/// `opening` and then as much of `sections` as fits in `room` characters.
///
/// Sections take turns, in order, so that fifty sessions cannot crowd out one zone.
pub fn fit(opening: &str, sections: &[Section], room: usize) -> String {
    let length = |text: &str| text.chars().count();
    let mut left = room.saturating_sub(length(opening));
    let mut taken: Vec<Vec<String>> = vec![Vec::new(); sections.len()];
    let rounds = sections.iter().map(|section| section.entries.len()).max().unwrap_or(0);
    for round in 0..rounds {
        for (section, taken) in sections.iter().zip(&mut taken) {
            let Some(entry) = section.entries.get(round).filter(|_| taken.len() == round) else {
                continue;
            };
            let overhead = 1 + if round == 0 { length(&section.heading(false)) } else { 0 };
            let share = (left.saturating_sub(overhead) / 2).max(LEAST_ENTRY);
            let entry = if round == 0 { cut(entry, share) } else { entry.clone() };
            if let Some(rest) = left.checked_sub(overhead + length(&entry)) {
                left = rest;
                taken.push(entry);
            }
        }
    }
    let shown = sections.iter().zip(taken).filter(|(_, taken)| !taken.is_empty());
    shown.fold(cut(opening, room), |text, (section, taken)| {
        format!("{text}{}\n{}", section.heading(taken == section.entries), taken.join("\n"))
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn section(entries: Vec<String>) -> Section {
        Section { title: "Things", entries, more: "status" }
    }

    #[test]
    fn a_long_section_leaves_room_for_the_next() {
        let sections = [section(vec!["many".to_owned(); 99]), section(vec!["one".to_owned()])];
        let expected = "Hi\nThings (more: `signalbox status`):\nmany\nmany\nThings:\none";
        assert_eq!(fit("Hi", &sections, 88), expected);
    }

    proptest! {
        #![proptest_config(crate::seeded(64))]
        #[test]
        fn it_never_passes_its_room(
            lists in prop::collection::vec(prop::collection::vec("[aé ]{0,300}", 0..6), 0..6),
            room in 1..1500usize,
        ) {
            let sections: Vec<_> = lists.into_iter().map(section).collect();
            prop_assert!(fit("You are here.", &sections, room).chars().count() <= room);
        }
    }
}
