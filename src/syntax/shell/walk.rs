//! Follows a command's syntax tree the way a shell would run it.

use tree_sitter::Node;

use super::chain::{self, ChainLink};
use super::heredocs::{self, Heredoc, STAND_IN};
use super::state::Shell;
use super::words::{Piped, Word};
use crate::model::edit::Edit;
use crate::model::shell::ShellStep;
use crate::syntax::language::{self, named_children, text_of};

impl Shell {
    pub fn run_source(&mut self, source: &str) {
        self.budget.spend(source.len());
        // Here-documents are not parsed, so they do not count towards the length.
        let source = heredocs::lift(source, &mut self.heredocs);
        let parse = || language::parse(&tree_sitter_bash::LANGUAGE.into(), source.as_bytes(), None);
        let Some(tree) = self.budget.may_parse(&source).then(parse).flatten() else {
            return self.budget.give_up();
        };
        self.may_write |= tree.root_node().has_error();
        self.run(tree.root_node(), source.as_bytes(), Piped::Unknown);
    }

    fn words_of(&mut self, node: Node<'_>, source: &[u8]) -> Vec<Word> {
        self.expand(node, source, |shell, node, source| shell.run(node, source, Piped::Unknown))
    }

    fn run(&mut self, node: Node<'_>, source: &[u8], input: Piped) -> Piped {
        self.descend(|shell| {
            let mut flowing = input;
            for link in chain::links(node) {
                let input = if link.takes_input { flowing } else { Piped::Unknown };
                let run = |shell: &mut Self| shell.run_link(&link, source, input);
                flowing = match link.is_forked {
                    true => shell.descend(|shell| shell.in_subshell(run)),
                    false => run(shell),
                };
            }
            flowing
        })
    }

    fn run_link(&mut self, link: &ChainLink<'_>, source: &[u8], input: Piped) -> Piped {
        let ChainLink { node, redirects, .. } = link;
        let children = named_children(*node);
        self.budget.spend(size_of_val(&children[..]));
        match node.kind() {
            // The second is redirects with no command, as in `> a`.
            "command" | "redirected_statement" => {
                self.run_simple(&[&children[..], redirects].concat(), source, input)
            }
            _ => {
                self.run_simple(redirects, source, Piped::Unknown);
                self.run_compound(*node, &children, source, input)
            }
        }
    }

    /// The first of its commands gets `input`, as the `read` of `… | while read` does.
    fn run_compound(
        &mut self,
        node: Node<'_>,
        children: &[Node<'_>],
        source: &[u8],
        mut input: Piped,
    ) -> Piped {
        let mut run_all = |shell: &mut Self| {
            children.iter().fold(Piped::Unknown, |_, child| {
                shell.run(*child, source, std::mem::take(&mut input))
            })
        };
        match node.kind() {
            // What the parser could not make sense of may be words rather than commands.
            "comment" | "ERROR" => {}
            "subshell" | "command_substitution" | "process_substitution" => {
                return self.in_subshell(run_all);
            }
            "function_definition" => {
                let text =
                    |field| Some(text_of(node.child_by_field_name(field)?, source).to_owned());
                self.functions.extend(text("name").zip(text("body")));
            }
            "declaration_command" => {
                run_all(self);
                let exported = self.bypass.take().map(|variable| format!("export {variable}"));
                self.effects.extend(exported.map(ShellStep::BypassHooks));
            }
            "variable_assignment" => self.assign(node, source),
            "for_statement" => self.run_loop(node, source),
            _ => return run_all(self),
        }
        Piped::Unknown
    }

    fn assign(&mut self, node: Node<'_>, source: &[u8]) {
        let value = node.child_by_field_name("value").map(|value| self.words_of(value, source));
        if let Some(name) = node.child_by_field_name("name") {
            let (name, value) = (text_of(name, source), value.unwrap_or_default());
            self.note_assignment(name, value.first().map_or("", |word| &word.text));
            self.variables.insert(name.to_owned(), value);
        }
    }

    fn run_loop(&mut self, node: Node<'_>, source: &[u8]) {
        let (Some(name), Some(body)) =
            (node.child_by_field_name("variable"), node.child_by_field_name("body"))
        else {
            return;
        };
        let listed: Vec<_> = node.children_by_field_name("value", &mut node.walk()).collect();
        let mut values: Vec<_> =
            listed.into_iter().flat_map(|value| self.words_of(value, source)).collect();
        if values.is_empty() {
            values.push(Word::unknown());
        }
        for value in values {
            self.variables.insert(text_of(name, source).to_owned(), vec![value]);
            self.run(body, source, Piped::Unknown);
        }
    }

    /// Runs one command, given as its assignments, words and redirects in any order.
    fn run_simple(&mut self, parts: &[Node<'_>], source: &[u8], input: Piped) -> Piped {
        let mut command = SimpleCommand { words: Vec::new(), input, verbatim: None };
        let first_effect = self.effects.len();
        for part in parts {
            self.take_part(*part, source, &mut command);
        }
        let output = self.run_program(&command.words, command.input, Self::run_source);
        self.bypass.take_if(|_| !command.words.is_empty());
        let copies_input = match command.words.as_slice() {
            [name] => name.text == "cat",
            [name, _] => name.text == "tee",
            _ => false,
        };
        if let Some(text) = command.verbatim.filter(|_| copies_input)
            && let [ShellStep::Write(_, edit @ Edit::Unknown)] = &mut self.effects[first_effect..]
        {
            *edit = Edit::Write(text);
        }
        output
    }

    fn take_part(&mut self, part: Node<'_>, source: &[u8], command: &mut SimpleCommand) {
        match part.kind() {
            "variable_assignment" => self.in_subshell(|shell| shell.assign(part, source)),
            "file_redirect" => self.redirect(part, source, command),
            "herestring_redirect" => {
                let words =
                    named_children(part).into_iter().flat_map(|word| self.words_of(word, source));
                command.input = Piped::Text(words.map(|word| word.text).collect());
            }
            "comment" => {}
            _ => command.words.extend(self.words_of(part, source)),
        }
    }

    fn take_input(&mut self, file: Word, command: &mut SimpleCommand) {
        let number = file.text.strip_prefix(STAND_IN).and_then(|it| it.parse::<usize>().ok());
        let Some(Heredoc { body, expands }) = number.and_then(|at| self.heredocs.get(at).cloned())
        else {
            command.input = Piped::File(file);
            return;
        };
        self.budget.spend(body.len());
        if expands {
            // It is expanded much as a string in double quotes is.
            let quoted = body.replace("\\\"", "").replace('"', "");
            self.in_subshell(|shell| shell.run_source(&format!(": \"{quoted}\"")));
        }
        command.verbatim = (!expands).then(|| body.clone());
        command.input = Piped::Text(body);
    }

    fn redirect(&mut self, node: Node<'_>, source: &[u8], command: &mut SimpleCommand) {
        let operator = node.children(&mut node.walk()).find(|child| !child.is_named());
        let destinations: Vec<_> =
            node.children_by_field_name("destination", &mut node.walk()).collect();
        let Some((destination, later_words)) = destinations.split_first() else { return };
        let files = self.words_of(*destination, source);
        let is_descriptor =
            files.iter().all(|word| word.text.bytes().all(|byte| byte.is_ascii_digit()));
        match operator.map_or("", |operator| operator.kind()) {
            _ if destination.kind() == "process_substitution" => {}
            ">&" if is_descriptor => {}
            ">" | ">|" | "&>" | ">&" => self.write(&files, &Edit::Unknown),
            ">>" | "&>>" => self.write(&files, &Edit::Append),
            "<" => files.into_iter().take(1).for_each(|file| self.take_input(file, command)),
            _ => {}
        }
        for word in later_words {
            command.words.extend(self.words_of(*word, source));
        }
    }
}

struct SimpleCommand {
    words: Vec<Word>,
    input: Piped,
    /// Its here-document, if the shell passes that on exactly as it is written.
    verbatim: Option<String>,
}
