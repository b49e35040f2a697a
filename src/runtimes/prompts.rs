//! Skills, personas and slash commands, in the formats that runtimes want them in.

use serde_json::json;

/// In a command's body, it stands for what the user typed after the command.
const ARGUMENTS: &str = "{arguments}";
/// What takes its place in a runtime that has no such mark.
pub(super) const IN_WORDS: &str = "whatever the user wrote with this command.";

/// Instructions for a model, in no runtime's format.
pub struct Instructions {
    pub name: String,
    pub description: String,
    pub body: String,
}

/// A path from the project's root, and its text.
pub type PromptFile = (String, String);

pub struct PromptFormats {
    /// Where it looks for skills, if not where most runtimes do.
    pub(super) skills: Option<&'static str>,
    /// `None` if a project cannot give its subagents a role.
    pub persona: Option<fn(&Instructions) -> PromptFile>,
    pub command: fn(&Instructions) -> PromptFile,
}

/// The skill, where most runtimes look for one.
pub fn skill(skill: &Instructions) -> PromptFile {
    (format!(".agents/skills/{}/SKILL.md", skill.name), named(skill))
}

impl PromptFormats {
    /// For a runtime with no commands of a project's own, which calls a skill by its name instead.
    pub(super) const SKILLS_ONLY: Self = Self {
        skills: None,
        persona: None,
        command: |it| {
            let body = it.body_with(IN_WORDS);
            skill(&Instructions {
                name: it.name.clone(),
                description: it.description.clone(),
                body,
            })
        },
    };

    /// What leads a runtime that looks elsewhere to [`skill`].
    pub fn link_to_skill(&self, original: &Instructions) -> Option<PromptFile> {
        let Instructions { name, description, .. } = original;
        let (path, _) = skill(original);
        let body = format!("Read [{path}](../../../{path}), and follow it.");
        let link = Instructions { name: name.clone(), description: description.clone(), body };
        Some((format!("{}/{name}/SKILL.md", self.skills?), named(&link)))
    }
}

impl Instructions {
    pub(super) fn body_with(&self, arguments: &str) -> String {
        self.body.replace(ARGUMENTS, arguments)
    }

    pub(super) fn persona_in(&self, folder: &str) -> PromptFile {
        (format!("{folder}/{}.md", self.name), named(self))
    }

    pub(super) fn command_in(&self, folder: &str, arguments: &str) -> PromptFile {
        let text = markdown(&[("description", &self.description)], &self.body_with(arguments));
        (format!("{folder}/{}.md", self.name), text)
    }
}

pub(super) fn named(prompt: &Instructions) -> String {
    markdown(&[("name", &prompt.name), ("description", &prompt.description)], &prompt.body)
}

/// A JSON string is a YAML one too.
pub(super) fn markdown(front_matter: &[(&str, &str)], body: &str) -> String {
    let fields = front_matter.iter().map(|(key, value)| format!("{key}: {}\n", json!(value)));
    format!("---\n{}---\n\n{body}\n", fields.collect::<String>())
}

pub(super) fn table(fields: &[(&str, &str)]) -> String {
    fields.iter().map(|(key, value)| format!("{key} = {}\n", toml::Value::from(*value))).collect()
}
