//! Writes the manual's reference pages from the code, and fails when they have gone stale.
//!
//! `UPDATE_EXPECT=1 cargo test --lib manual` brings them up to date.

use clap::{Arg, Command, CommandFactory};
use expect_test::expect_file;
use strum::{EnumMessage, VariantArray};

use crate::app::NAVIGATION;
use crate::app::actions::AppliesTo;
use crate::app::keys::Key;
use crate::app::pages::PAGES;
use crate::cli::Cli;
use crate::mcp::tool::{McpTool, ParameterKind, ToolParameter};
use crate::mcp::tools::TOOLS;
use crate::sentinel::rules::POLICY_TEMPLATE;

fn page(title: &str, opening: &str, body: &str) -> String {
    format!("<!-- Made from the code by src/manual.rs. -->\n# {title}\n\n{opening}\n{body}")
}

fn table<const N: usize>(titles: [&str; N], rows: impl IntoIterator<Item = [String; N]>) -> String {
    let rows: String = rows
        .into_iter()
        .map(|row| format!("| {} |\n", row.map(|cell| cell.replace('|', "\\|")).join(" | ")))
        .collect();
    if rows.is_empty() {
        rows
    } else {
        format!("\n| {} |\n|{}\n{rows}", titles.join(" | "), "---|".repeat(N))
    }
}

#[test]
fn commands() {
    let mut cli = Cli::command();
    cli.build();
    let opening = "`signalbox` alone opens the control room, and `signalbox --hook [RUNTIME [EVENT]]` is what runtimes call.\n\
                   Every command takes `--json`; [JSON and exit status](json.md) has the keys. A command run from an agent's\n\
                   shell acts as that agent's session.";
    expect_file!["../docs/commands.md"].assert_eq(&page(
        "Commands",
        opening,
        &subcommands(&mut cli),
    ));
}

fn subcommands(parent: &mut Command) -> String {
    let shown = parent
        .get_subcommands_mut()
        .filter(|command| !command.is_hide_set() && command.get_name() != "help");
    let describe = |command: &mut Command| {
        let name = command.get_bin_name().unwrap().replace("signalbox ", "");
        let own = command.get_arguments().filter(|argument| {
            !argument.is_hide_set() && !["json", "help"].contains(&argument.get_id().as_str())
        });
        let arguments = table(["Argument", "Meaning"], own.map(argument));
        format!(
            "\n## {name}\n\n{}.\n{arguments}{}",
            command.get_about().cloned().unwrap(),
            subcommands(command)
        )
    };
    shown.map(describe).collect()
}

fn argument(argument: &Arg) -> [String; 2] {
    let mut meaning =
        argument.get_help().unwrap_or_else(|| panic!("{argument} has no help")).to_string() + ".";
    if argument.get_action().takes_values() {
        let choices: Vec<_> = argument
            .get_possible_values()
            .iter()
            .filter(|value| !value.is_hide_set())
            .map(|value| format!("`{}`", value.get_name()))
            .collect();
        meaning.extend((!choices.is_empty()).then(|| format!(" Of {}.", choices.join(", "))));
        meaning.extend(
            argument
                .get_default_values()
                .first()
                .filter(|value| !value.is_empty())
                .map(|value| format!(" Default `{}`.", value.display())),
        );
    }
    let short = argument.get_long().and(argument.get_short()).map(|it| format!("`-{it}`, "));
    [format!("{}`{argument}`", short.unwrap_or_default()), meaning]
}

#[test]
fn keys() {
    let mut body = table(
        ["Keys", "Do"],
        NAVIGATION.map(|(keys, does)| [format!("`{keys}`"), does.to_owned()]),
    );
    let meaning =
        |key: &Key| [format!("`{}`", key.name()), key.get_documentation().unwrap().to_owned()];
    body += "\nEach of the other keys means one thing, wherever it works.\n";
    body += &table(["Key", "Means"], Key::VARIANTS.iter().map(meaning));
    for page in PAGES {
        let rows = page.actions.iter().copied().flatten().map(|action| {
            let scope = match action.applies_to {
                AppliesTo::Anywhere(_) => "everywhere",
                AppliesTo::View(_) => "in this view",
                AppliesTo::Row(_) => "on a row",
            };
            let key = action.key.map_or_else(|| format!(":{}", action.label), Key::name);
            [format!("`{key}`"), action.help.to_owned(), scope.to_owned()]
        });
        body += &format!(
            "\n## {}\n\n{}.\n{}",
            page.name,
            page.help,
            table(["Key", "Does", "Works"], rows)
        );
    }
    let opening = "The footer shows the keys for the selected row, and `?` all that work here and now. A key that works\n\
         on a row does so wherever that kind of row shows: a session, a request, a lane and so on.";
    expect_file!["../docs/keys.md"].assert_eq(&page("Keys of the control room", opening, &body));
}

#[test]
fn configuration() {
    let mut body = String::new();
    for paragraph in POLICY_TEMPLATE.split("\n\n").skip(1) {
        let (before, rest) = paragraph.split_once('[').unwrap();
        let (name, keys) = rest.split_once("]\n").unwrap();
        let (mut rows, mut meaning) = (Vec::new(), Vec::new());
        for line in keys.lines() {
            match line.strip_prefix("# ").and_then(|line| line.split_once(" = ")) {
                Some((key, default)) => rows.push([
                    format!("`{key}`"),
                    format!("`{default}`"),
                    std::mem::take(&mut meaning).join(" "),
                ]),
                None => meaning.push(line.trim_start_matches("## ")),
            }
        }
        body += &format!(
            "\n## [{name}]\n{}{}",
            before.replace("## ", "\n"),
            table(["Key", "Default", "Meaning"], rows)
        );
    }
    let opening = "Policy is in `.signalbox/config.toml`, which is meant to be committed. The main checkout's copy governs every\n\
                   checkout. Letter case is free, except in paths and commands. A key or a list element that is wrong is set aside for\n\
                   its default while the rest applies, and `signalbox doctor` names its line and key;\n\
                   it also names unknown keys. Durations are written like `90s`, `1h30m` or `14d`.";
    expect_file!["../docs/configuration.md"].assert_eq(&page("Configuration", opening, &body));
}

#[test]
fn mcp_tools() {
    let row = |ToolParameter(name, kind, meaning): &ToolParameter, need: &str| {
        let kind = match kind {
            ParameterKind::Text => "text".to_owned(),
            ParameterKind::Texts => "list of text".to_owned(),
            ParameterKind::OneOf(values) => format!("`{}`", values.join("`, `")),
        };
        [format!("`{name}`{need}"), kind, (*meaning).to_owned()]
    };
    let describe = |tool: &McpTool| {
        let rows = tool
            .required
            .iter()
            .map(|it| row(it, " (required)"))
            .chain(tool.optional.iter().map(|it| row(it, "")));
        format!(
            "\n## {}\n\n{}\n{}",
            tool.name,
            tool.description,
            table(["Parameter", "Type", "Meaning"], rows)
        )
    };
    let opening = "`signalbox mcp` serves these on stdio, and `signalbox init` registers it. Each call acts as the session that made\n\
                   it, and its answer carries any notices and messages that were waiting. A client with MCP and no hooks becomes a\n\
                   session of its own: its zones bind others, and it keeps to theirs voluntarily. A refusal is a tool error.\n\n\
                   An answer of more than 24,000 bytes is cut, and names the command that prints the rest. Mail that does not fit\n\
                   stays unread. A line that is not a whole request, or is over 4 MiB, gets a JSON-RPC error. Four calls run at\n\
                   once, and the others wait their turn.";
    expect_file!["../docs/mcp.md"].assert_eq(&page(
        "MCP tools",
        opening,
        &TOOLS.iter().map(describe).collect::<String>(),
    ));
}
