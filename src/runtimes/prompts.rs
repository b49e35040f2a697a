//! Where each runtime looks for skills, personas and slash commands, and how it wants them written.

use serde_json::json;

use crate::model::session::Runtime;

/// In a command's body, it stands for what the user typed after the command.
const ARGUMENTS: &str = "{arguments}";

/// Instructions for a model, in no runtime's format.
pub struct Instructions {
    pub name: String,
    pub description: String,
    pub body: String,
}

/// A path from the project's root, and its text.
pub type PromptFile = (String, String);

/// The skill, where most runtimes look for one.
pub fn skill(skill: &Instructions) -> PromptFile {
    (format!(".agents/skills/{}/SKILL.md", skill.name), named(skill))
}

/// What leads a runtime that looks elsewhere to [`skill`].
pub fn link_to_skill(runtime: Runtime, original: &Instructions) -> Option<PromptFile> {
    let Instructions { name, description, .. } = original;
    let (path, _) = skill(original);
    let body = format!("Read [{path}](../../../{path}), and follow it.");
    let link = Instructions { name: name.clone(), description: description.clone(), body };
    (runtime == Runtime::Claude).then(|| (format!(".claude/skills/{name}/SKILL.md"), named(&link)))
}

/// `None` for a runtime whose subagents cannot be given a role by a project.
pub fn persona(runtime: Runtime, persona: &Instructions) -> Option<PromptFile> {
    let Instructions { name, description, body } = persona;
    Some(match runtime {
        Runtime::Cursor | Runtime::Claude | Runtime::Gemini => {
            (format!(".{runtime}/agents/{name}.md"), named(persona))
        }
        Runtime::Copilot => (format!(".github/agents/{name}.agent.md"), named(persona)),
        Runtime::Codex => (
            format!(".codex/agents/{name}.toml"),
            table(&[
                ("name", name),
                ("description", description),
                ("developer_instructions", body),
            ]),
        ),
        Runtime::Hermes | Runtime::Openclaw => return None,
    })
}

pub fn command(runtime: Runtime, command: &Instructions) -> PromptFile {
    let Instructions { name, description, body } = command;
    let body = |arguments| body.replace(ARGUMENTS, arguments);
    let plain = || body("whatever the user wrote with this command.");
    match runtime {
        Runtime::Cursor => {
            (format!(".cursor/commands/{name}.md"), format!("{description}\n\n{}\n", plain()))
        }
        Runtime::Claude => (
            format!(".claude/commands/{name}.md"),
            markdown(&[("description", description)], &body("$ARGUMENTS")),
        ),
        Runtime::Gemini => (
            format!(".gemini/commands/{name}.toml"),
            table(&[("description", description), ("prompt", &body("{{args}}"))]),
        ),
        // These have no commands of a project's own, and call a skill by its name instead.
        Runtime::Codex | Runtime::Copilot | Runtime::Hermes | Runtime::Openclaw => {
            skill(&Instructions {
                name: name.clone(),
                description: description.clone(),
                body: plain(),
            })
        }
    }
}

fn named(prompt: &Instructions) -> String {
    markdown(&[("name", &prompt.name), ("description", &prompt.description)], &prompt.body)
}

/// A JSON string is a YAML one too.
fn markdown(front_matter: &[(&str, &str)], body: &str) -> String {
    let fields = front_matter.iter().map(|(key, value)| format!("{key}: {}\n", json!(value)));
    format!("---\n{}---\n\n{body}\n", fields.collect::<String>())
}

fn table(fields: &[(&str, &str)]) -> String {
    fields.iter().map(|(key, value)| format!("{key} = {}\n", toml::Value::from(*value))).collect()
}
