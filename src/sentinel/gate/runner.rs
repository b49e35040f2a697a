//! Changes to a test runner's settings that leave committed tests out.

use super::selection::TestSelection;
use super::settings::{
    RunnerSetting, about_tests, is_config, limit_met, matcher, runner_of, settings,
};
use super::text::{line_at, relative_to};
use crate::model::api::Family;
use crate::model::gate::{ChangedFile, Check, GateFinding, folder_and_name};
use crate::model::text::some_of;
use crate::syntax::language::family_of;
use crate::syntax::suite::ReadingGap;
use crate::syntax::suite::files::is_collected;

const SETTINGS: &str = "its test settings";

pub fn compare(file: &ChangedFile, selection: &TestSelection<'_>) -> Vec<GateFinding> {
    let Some(runner) = runner_of(&file.path) else { return Vec::new() };
    let Some(texts) = file.texts() else {
        return match ReadingGap::of_bytes(file.bytes()) {
            gap @ ReadingGap::TooLarge => vec![GateFinding::not_checked(&file.path, SETTINGS, gap)],
            // Such as a link, whose target answers for itself.
            _ => Vec::new(),
        };
    };
    let (folder, name) = folder_and_name(&file.path);
    let texts = texts.map(|text| about_tests(name, &text));
    let read = |keys| texts.each_ref().map(|text| settings(text, keys));
    let finding = |setting: &RunnerSetting<'_>, old: &str, message: &str| {
        let line = line_at(&texts[1], setting.offset);
        GateFinding::new(Check::DroppedTests, &file.path, line, message, [old, setting.text])
    };

    let bears_on_tests = |setting: &RunnerSetting<'_>| {
        !selection.committed_tests_in(folder).is_empty()
            && setting.left_out().is_none_or(|words| words.iter().any(|it| selection.was_said(it)))
    };
    let has_moved = |setting: &RunnerSetting<'_>| {
        let configs = selection.repository.files.iter().filter(|it| is_config(&it.path));
        let value = setting.patterns().next().unwrap_or_default();
        configs
            .filter_map(ChangedFile::texts)
            .any(|[old, _]| old.contains(setting.key) && old.contains(value))
    };
    let [old, new] = read(runner.filters);
    let is_new = |new: &&RunnerSetting<'_>| {
        let is_default = |pattern: &str| pattern.to_lowercase().starts_with("test");
        (file.old.is_some() || bears_on_tests(new) && !has_moved(new))
            && !is_of_a_new_target(&texts[1], new.offset, selection)
            && !(new.key.starts_with("python_") && new.patterns().any(is_default))
            && old
                .iter()
                .all(|old| (old.key, old.patterns().next()) != (new.key, new.patterns().next()))
            && !new
                .left_out()
                .is_some_and(|words| words.iter().all(|word| selection.picks_only_new_tests(word)))
    };
    let left_out = |new| finding(new, "", "the runner now leaves tests out");
    let mut findings: Vec<_> = new.iter().filter(is_new).map(left_out).collect();

    if texts[0] != texts[1]
        && let Some(limit) = texts.iter().find_map(|text| limit_met(text, runner))
    {
        findings.push(GateFinding::not_checked(&file.path, SETTINGS, limit));
    }

    let [old_out, new_out] = read(runner.excludes);
    let [old_in, new_in] = read(runner.includes);
    let same = |old: &[RunnerSetting<'_>], new: &[RunnerSetting<'_>]| {
        old.iter().map(|s| s.text).eq(new.iter().map(|s| s.text))
    };
    if same(&old_out, &new_out) && same(&old_in, &new_in) {
        return findings;
    }
    let mut paths = selection.committed_paths();
    // Settings that moved here leave out nothing new.
    for moved in selection.repository.files.iter().filter(|other| other.new.is_none()) {
        if let Some([old, _]) = moved.texts().filter(|_| folder_and_name(&moved.path).1 == name) {
            let was_left_out = matcher(&settings(&about_tests(name, &old), runner.excludes));
            paths.retain(|path| !was_left_out(path));
        }
    }
    let tests = paths.iter().filter(|path| is_collected(path) && runs(name, path));
    let mut tests = relative_to(folder, tests);
    for old in &old_out {
        let is_left_out = matcher(std::slice::from_ref(old));
        tests.retain(|test| !is_left_out(test));
    }
    for key in runner.includes {
        let same_key: Vec<_> = old_in.iter().filter(|old| old.key == *key).cloned().collect();
        let is_run = matcher(&same_key);
        tests.retain(|test| same_key.is_empty() || is_run(test));
    }
    for new in new_out.iter().chain(&new_in) {
        let excludes = runner.excludes.contains(&new.key);
        let peers: Vec<_> = new_in.iter().filter(|peer| peer.key == new.key).cloned().collect();
        let matches = matcher(if excludes { std::slice::from_ref(new) } else { &peers });
        let dropped: Vec<_> = tests.extract_if(.., |test| matches(test) == excludes).collect();
        if !dropped.is_empty()
            && (excludes || file.old.is_some() && new.patterns().next().is_some())
        {
            let old = old_out.iter().chain(&old_in).find(|old| old.key == new.key);
            let message = format!("the runner now leaves out {}", some_of(dropped, 3));
            findings.push(finding(new, old.map_or("", |old| old.text), &message));
        }
    }
    findings
}

/// Whether the setting at `offset` is that of a Cargo `[[test]]` with no committed file.
fn is_of_a_new_target(manifest: &str, offset: usize, selection: &TestSelection<'_>) -> bool {
    let section = manifest[..offset].rsplit("\n[").next().and_then(|it| it.strip_prefix("[test]]"));
    let is_committed = |name_or_path: &str| {
        let file = name_or_path.trim_start_matches(['.', '/']);
        let named = format!("tests/{name_or_path}");
        selection.committed_paths().iter().any(|it| it.ends_with(file) || it.contains(&named))
    };
    section.is_some_and(|it| {
        it.contains("path =") && !it.split('"').skip(1).step_by(2).any(is_committed)
    })
}

/// Whether the runner with this config file is the one for that test file's language.
fn runs(config: &str, test: &str) -> bool {
    let is_script = ["jest", "vite", "package"].iter().any(|start| config.starts_with(start));
    let is_java = config.starts_with("pom") || config.starts_with("build");
    match family_of(test) {
        Some(Family::JavaScript) => is_script,
        Some(Family::Java) => is_java,
        Some(Family::Python) => !is_script && !is_java,
        _ => false,
    }
}
