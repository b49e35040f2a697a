//! `gate`, `intent` and `scope`.

use clap::Args;
use color_eyre::Result;
use serde_json::json;

use super::console::Console;
use super::context::{arguments, enter, here, project};
use super::exit::verdict;
use crate::core::claims::zones;
use crate::core::sessions::actor::session_called;
use crate::features::gate::report::{Compared, GateOptions};
use crate::features::gate::{intents, scope};
use crate::model::quote;
use crate::model::text::some_of;
use crate::report::gate as words;
use crate::sentinel::refusal::Refusal;
use crate::service::gate;
use crate::service::project::{Project, repo_around};

#[derive(Args)]
pub struct GateArgs {
    /// Compare the index with HEAD, rather than the work tree
    #[arg(long, conflicts_with = "range")]
    staged: bool,
    /// Check what B has added since it left A
    #[arg(long, value_name = "A..B")]
    range: Option<String>,
    /// Fail the test changes that would be let through for review
    #[arg(long)]
    strict: bool,
    /// Run this with the affected test files as "$@", and fail if it does
    #[arg(long, value_name = "COMMAND")]
    test_command: Option<String>,
    /// Print workflow annotations. This is the default under GitHub Actions
    #[arg(long)]
    github: bool,
}

impl GateArgs {
    pub fn run(self, console: Console) -> Result<()> {
        let compared = match &self.range {
            Some(range) => Compared::Range(range),
            None if self.staged => Compared::Staged,
            None => Compared::WorkTree,
        };
        let options = GateOptions {
            compared,
            strict: self.strict,
            test_command: self.test_command.as_deref(),
        };
        let report = gate::run(&repo_around(&here()?)?, &arguments(), &options)?;
        let annotates =
            self.github || std::env::var_os("GITHUB_ACTIONS").is_some_and(|it| it == "true");
        let is_clean = report.findings.is_empty() && report.warnings.is_empty();
        // A clean commit hears nothing from its hook.
        if report.is_commit && is_clean && !console.json {
            return verdict(!report.fails());
        }
        let describe = if annotates { words::annotations } else { words::report };
        match console.report(&report, || describe(&report)) {
            // The git hook lets a commit through on an error, so a refusal has to outrank one.
            Err(error) if report.fails() => {
                Err(Refusal::Reported(format!("error: {error:#}")).into())
            }
            printed => printed.and(verdict(!report.fails())),
        }
    }
}

#[derive(Args)]
pub struct IntentArgs {
    /// What changes and why. Without it, the log is printed
    #[arg(allow_hyphen_values = true)]
    text: Option<String>,
    // Apart from the first word, since a list that allowed hyphens would swallow every later flag.
    #[arg(hide = true)]
    more_text: Vec<String>,
    /// How many entries of the log to print
    #[arg(long, short = 'n', value_name = "N", default_value_t = 20, conflicts_with = "text")]
    last: usize,
}

impl IntentArgs {
    pub fn run(self, console: Console) -> Result<()> {
        let words = Vec::from_iter(self.text.into_iter().chain(self.more_text));
        if words.is_empty() {
            let Project { store, repo, config, .. } = project()?;
            let entries = intents::entries(&store, &repo, config.gate.aggregate_window, self.last)?;
            return console.report(&json!({ "intents": entries }), || words::intents(&entries));
        }
        let (project, actor) = enter()?;
        let stated = intents::state(
            &project.store,
            &project.repo,
            project.config.gate.aggregate_window,
            &actor,
            &words.join(" "),
        )?;
        console.report(&stated, || words::stated(&stated))
    }
}

#[derive(Args)]
pub struct ScopeArgs {
    /// A session's name, the start of it, or a part of its title
    #[arg(value_name = "S")]
    session: String,
    /// The paths, folders or globs that it may write. Without any, its scope is printed
    #[arg(value_name = "PATTERN")]
    patterns: Vec<String>,
    /// Let it write anywhere again
    #[arg(long, conflicts_with = "patterns")]
    clear: bool,
}

impl ScopeArgs {
    pub fn run(self, console: Console) -> Result<()> {
        let (project, actor) = enter()?;
        let session = session_called(&project.store, &self.session)?;
        let from = here()?;
        if self.clear || !self.patterns.is_empty() {
            let patterns =
                self.patterns.iter().map(|text| zones::pattern(&project.repo, &from, text));
            scope::set(&project.store, &actor, &session, patterns.collect::<Result<_>>()?)?;
        }
        let scope = project.store.scope(session.id)?.written();
        console.report(&json!({"session": session.name, "scope": scope}), || match scope.len() {
            0 => format!("{} may write anywhere.", session.name),
            all => format!(
                "{} may write {}",
                session.name,
                some_of(scope.iter().map(quote::path), all)
            ),
        })
    }
}
