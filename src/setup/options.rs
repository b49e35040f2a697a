//! What `init` or `uninstall` is asked to cover.

use strum::{EnumString, IntoStaticStr, VariantArray};

use crate::model::session::Runtime;

#[derive(Clone, Debug, Default)]
pub struct SetupOptions {
    /// Empty for those that are found in use, or for all of them when uninstalling.
    pub runtimes: Vec<Runtime>,
    /// Empty for every part.
    pub only: Vec<SetupPart>,
    /// The home folder's files as well as the project's.
    pub user: bool,
    /// The workflows, with their skill, personas and commands.
    pub workflows: bool,
    pub dry_run: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumString, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum SetupPart {
    Hooks,
    Mcp,
    Rules,
    Git,
}

impl SetupOptions {
    pub fn parts(&self) -> &[SetupPart] {
        if self.only.is_empty() { SetupPart::VARIANTS } else { &self.only }
    }

    pub fn includes(&self, part: SetupPart) -> bool {
        self.parts().contains(&part)
    }
}
