//! `task`.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use clap::Args;
use color_eyre::Result;
use color_eyre::eyre::{WrapErr, ensure, eyre};
use serde_json::json;

use super::choices;
use super::console::Console;
use super::context::{enter, here};
use crate::features::runs::listing::{self, ListedTask};
use crate::features::runs::{tasks, view};
use crate::model::ids::RunId;
use crate::model::quote;
use crate::model::session::Runtime;
use crate::report;
use crate::service::project::Project;

const LIST_LIMIT: u64 = 16 << 20;

#[derive(Args)]
pub struct TaskArgs {
    /// What is to be done
    #[arg(required_unless_present = "from")]
    title: Option<String>,
    /// Queue each item of a Markdown list, or of the JSON of `gh issue list`; `-` is stdin
    #[arg(long, value_name = "FILE", conflicts_with_all = ["title", "paths", "after"])]
    from: Option<PathBuf>,
    /// A path or pattern that it expects to touch; repeat it for more
    #[arg(long, value_name = "P")]
    paths: Vec<String>,
    /// A run that has to be done and landed first; repeat it for more
    #[arg(long, value_name = "ID")]
    after: Vec<RunId>,
    /// Give it only to this client
    #[arg(long, value_name = "R", ignore_case = true, value_parser = choices::runtime())]
    runtime: Option<Runtime>,
    /// Its workflow; by default one stage, with the `tests` gate
    #[arg(long, value_name = "W")]
    workflow: Option<String>,
}

impl TaskArgs {
    pub fn run(self, console: Console) -> Result<()> {
        let (project, actor) = enter()?;
        let Project { store, repo, config, .. } = &project;
        let Self { title, from, paths, after, runtime, workflow } = self;
        let (mut entries, folder) = match &from {
            Some(file) => (read_list(file).wrap_err_with(|| quote::path(file))?, repo.here.clone()),
            None => {
                let after = after.iter().map(ToString::to_string).collect();
                let title = title.unwrap_or_default();
                (vec![ListedTask { title, paths, after, ..ListedTask::default() }], here()?)
            }
        };
        for entry in &mut entries {
            entry.runtime = entry.runtime.or(runtime);
            entry.workflow = entry.workflow.take().or_else(|| workflow.clone());
        }
        let runs = tasks::queue(store, repo, &actor, &folder, &entries)?;
        view::refresh(store, repo, config)?;
        if let (None, [run]) = (from, runs.as_slice()) {
            let detail = view::detail(store, repo, config, run)?;
            return console.report(&detail, || report::runs::shown(&detail));
        }
        let runs = view::views(store, repo, &runs)?;
        console.report(&json!({ "runs": runs }), || match runs.is_empty() {
            true => "There is nothing new to queue.".to_owned(),
            false => report::runs::list(&runs),
        })
    }
}

fn read_list(file: &Path) -> Result<Vec<ListedTask>> {
    let source: Box<dyn Read> =
        if file == Path::new("-") { Box::new(io::stdin()) } else { Box::new(File::open(file)?) };
    let mut bytes = Vec::new();
    let length = source.take(LIST_LIMIT + 1).read_to_end(&mut bytes)?;
    ensure!(length as u64 <= LIST_LIMIT, "it is larger than 16 MiB");
    let text = String::from_utf8(bytes).map_err(|_| eyre!("it is not saved as UTF-8"))?;
    Ok(listing::read(&text)?)
}
