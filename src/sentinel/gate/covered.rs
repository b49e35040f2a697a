//! Recognises a removed test that another one, committed earlier, makes needless.

use foldhash::HashMap;

use super::lineage::LocatedUnit;
use super::repository::{Repository, TEST_FILES};
use super::text::words;
use crate::model::gate::folder_and_name;
use crate::syntax::suite::files::is_collected;
use crate::syntax::suite::{ChangedUnits, Unit, UnitRole};

const IMPORTS: [&str; 4] = ["import ", "from ", "use ", "require("];

/// Drops from `gone` the tests that live on as a copy.
pub fn forget(gone: &mut Vec<LocatedUnit<'_>>, repository: &Repository<'_>) {
    let tests = gone.iter().filter(|at| at.unit.role == UnitRole::Test);
    let clues: Vec<_> = tests.filter_map(|at| clue(at.unit)).collect();
    if clues.is_empty() {
        return;
    }
    // A copy that the search does not get to leaves the test reported as removed.
    let mut texts = HashMap::from_iter(repository.holding(&clues, TEST_FILES, is_collected).files);
    texts.retain(|_, text| gone.iter().any(|at| text.contains(&at.unit.name)));
    texts.extend(gone.chunk_by(|a, b| a.file.path == b.file.path).filter_map(|tests| {
        let [_, new] = tests[0].file.texts()?;
        Some((tests[0].file.path.clone(), new))
    }));
    let read = |(path, text): (String, String)| {
        let mut units = ChangedUnits::read(&path, "", &text).ok()?.new;
        units.retain(|unit| unit.markers.is_empty());
        Some((path, (text, units)))
    };
    let files: HashMap<_, _> = texts.into_iter().filter_map(read).collect();
    gone.retain(|&at| {
        !files.iter().any(|(path, (text, units))| {
            units.iter().any(|unit| is_copy(at.unit, unit)) && has_the_same_names(at, path, text)
        })
    });
}

/// A line that a copy of the test would hold, and few other files.
fn clue(test: &Unit) -> Option<&str> {
    test.text.lines().map(str::trim).max_by_key(|line| line.len())
}

fn is_copy(test: &Unit, other: &Unit) -> bool {
    (&test.scope, &test.name, test.shape) == (&other.scope, &other.name, other.shape)
}

/// Whether the names in a test mean the same in the file at `path`.
fn has_the_same_names(LocatedUnit { file, unit }: LocatedUnit<'_>, path: &str, text: &str) -> bool {
    let ([own, _], is_python) = (file.texts().unwrap_or_default(), path.ends_with(".py"));
    let imports = own.lines().filter(|line| IMPORTS.iter().any(|sign| line.contains(sign)));
    let mut used = imports.filter(|line| {
        !line.starts_with([' ', '\t'])
            && words(line).any(|word| unit.terms.iter().any(|term| term == word))
    });
    let is_imported = |line: &str| {
        // Python's `import a.b` binds `a`.
        let binding = line.split('.').next().filter(|it| is_python && it.starts_with("import "));
        text.lines().any(|other| other == line || other.split('.').next() == binding)
    };
    // Elsewhere than in Python, a folder is a package or the base of relative imports.
    (is_python || folder_and_name(path).0 == folder_and_name(&file.path).0) && used.all(is_imported)
}
