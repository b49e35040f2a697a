//! The list of commands in `--help`, in groups, the operator's first.

use std::io;

use clap::Command;

/// A command that is named in none of these is listed after them.
const GROUPS: [(&str, &[&str]); 6] = [
    (
        "Run the agents",
        &[
            "status", "approve", "reject", "reply", "open", "start", "rename", "pause", "resume",
            "scope",
        ],
    ),
    (
        "Review and recover",
        &["diff", "comment", "commit", "undo", "blame", "log", "snapshots", "restore", "gate"],
    ),
    (
        "Divide the work",
        &["task", "dispatch", "run", "lane", "impacts", "claim", "release", "team"],
    ),
    ("Guards", &["off", "on", "trust", "doctor"]),
    (
        "Mostly for agents",
        &["check", "wait", "send", "inbox", "handoff", "intent", "note", "brief", "whoami", "mcp"],
    ),
    ("Set up", &["init", "uninstall", "demo", "completions", "man"]),
];

/// Prints the help or the version that the arguments ask for. Only now are the groups laid out.
pub fn print(cli: Command) -> io::Result<()> {
    let shown: Vec<_> = cli.get_subcommands().filter(|command| !command.is_hide_set()).collect();
    let named = |name: &&str| shown.iter().copied().find(|command| command.get_name() == *name);
    let is_grouped =
        |command: &&Command| GROUPS.iter().any(|it| it.1.contains(&command.get_name()));
    let rest = shown.iter().copied().filter(|command| !is_grouped(command));
    let mut sections: String = GROUPS
        .iter()
        .map(|(title, names)| section(title, names.iter().filter_map(named)))
        .collect();
    sections += &section("Other commands", rest);
    let template = format!(
        "{{about-with-newline}}\n{{usage-heading}} {{usage}}\n\n{sections}Options:\n{{options}}"
    );
    cli.help_template(template).try_get_matches().map_or_else(|help| help.print(), |_| Ok(()))
}

/// Clap has only one list of subcommands, so each group is laid out as a command's own.
fn section<'a>(title: &str, commands: impl Iterator<Item = &'a Command>) -> String {
    let mut group = Command::new("group")
        .subcommands(commands.cloned().zip(0..).map(|(command, at)| command.display_order(at)))
        .disable_help_subcommand(true)
        .max_term_width(100)
        .help_template("{subcommands}");
    match group.has_subcommands() {
        true => format!("{title}:\n{}\n", group.render_help()),
        false => String::new(),
    }
}
