//! Turns one simple command into its effects.

use std::path::PathBuf;

use super::arguments::Arguments;
use super::file_tools::{Find, FindAction};
use super::state::Shell;
use super::table::{self, KnownProgram, OwnSyntax};
use super::words::{self, Piped, Word};
use super::{git_wrappers, read_only};
use crate::model::edit::Edit;
use crate::model::shell::{ShellStep, TreeOp};
use crate::model::text::is_among;

/// Runs text as shell commands, for `sh -c`, `eval` and functions.
type Interpret = fn(&mut Shell, &str);

/// Whether programs are installed there, rather than written.
fn has_tools(folder: &str) -> bool {
    is_among("/bin /sbin /usr/bin /usr/sbin /usr/local/bin /opt/homebrew/bin", folder)
        || folder.ends_with("node_modules/.bin")
}

impl Shell {
    pub(super) fn run_program(
        &mut self,
        words: &[Word],
        input: Piped,
        interpret: Interpret,
    ) -> Piped {
        let Some((name, args)) = words.split_first() else { return Piped::Unknown };
        self.budget.spend(words::size(words));
        if let Some(body) = self.functions.get(&name.text).cloned() {
            self.descend(|shell| interpret(shell, &body));
            return Piped::Unknown;
        }
        // The project's own `script/test` is not the program whose name it has.
        self.may_write |= name.text.rsplit_once('/').is_some_and(|(folder, _)| !has_tools(folder));
        // `./node_modules/.bin/prettier`, `prettier@3`
        let name = name.text.rsplit('/').next().unwrap_or_default();
        let name = name.split('@').next().unwrap_or_default();
        // `cargo +nightly fmt`
        let args = if args.first().is_some_and(|word| word.text.starts_with('+')) && name == "cargo"
        {
            &args[1..]
        } else {
            args
        };
        let verb = args.first().map_or("", |word| &word.text);
        if let Some(formatter) = table::sub_formatter(name, verb) {
            self.format(formatter, &args[1..]);
            return Piped::Unknown;
        }
        let asks_about_it = args.len() == 1 && is_among("--version --help", verb);
        if asks_about_it || read_only::is_read_only(name, args) {
            return Piped::Unknown;
        }
        self.may_write |= read_only::has_side_door(name, args);
        let Some(program) = table::program(name) else {
            self.may_write = true;
            return Piped::Unknown;
        };
        self.descend(|shell| shell.run_known(name, program, args, input, interpret))
    }

    fn run_known(
        &mut self,
        name: &str,
        program: KnownProgram,
        args: &[Word],
        input: Piped,
        interpret: Interpret,
    ) -> Piped {
        match program {
            KnownProgram::Looks { output } => {
                self.write(Arguments::parse(args, output).values(output), &Edit::Unknown)
            }
            KnownProgram::Downloads { output } => {
                self.may_write = true;
                self.write(Arguments::parse(args, output).values(output), &Edit::Unknown)
            }
            KnownProgram::Shows { valued } => {
                let files = Arguments::parse(args, valued).operands;
                self.affect(&files, ShellStep::Read);
                return files.into_iter().next().map_or(input, Piped::File);
            }
            KnownProgram::Wraps { valued, operands } => {
                let (options, rest) = Arguments::leading(args, valued);
                if !(name == "command" && options.has("-v -V")) {
                    return self.run_program(
                        rest.get(operands..).unwrap_or_default(),
                        input,
                        interpret,
                    );
                }
            }
            KnownProgram::Launches(verbs) => {
                self.may_write = true;
                let is_launch = args.first().is_some_and(|verb| is_among(verbs, &verb.text));
                // Yarn and pnpm also run an installed tool by its bare name.
                if is_launch
                    || is_among("yarn pnpm", name) && args.first().is_some_and(is_formatter)
                {
                    let (_, rest) =
                        Arguments::leading(&args[usize::from(is_launch)..], "--with --python");
                    return self.run_program(rest, input, interpret);
                }
            }
            KnownProgram::Shell => {
                let (options, rest) = Arguments::leading(args, "-o");
                match (rest.first(), input) {
                    (Some(script), _) if options.has("-c") => {
                        self.in_subshell(|shell| interpret(shell, &script.text))
                    }
                    (None, Piped::Text(script)) => {
                        self.in_subshell(|shell| interpret(shell, &script))
                    }
                    _ => self.may_write = true,
                }
            }
            KnownProgram::Interprets { inline, valued } => {
                let (options, rest) = Arguments::leading(args, valued);
                // A module can be the project's own under any name, but for Python's that come with it.
                self.may_write |=
                    !options.values("-m").any(|it| is_among("json.tool pip", &it.text));
                if let Some(module) = options.values("-m").next() {
                    let after = args
                        .iter()
                        .position(|word| word == module)
                        .map_or(rest, |at| &args[at + 1..]);
                    return self.run_program(
                        &[std::slice::from_ref(module), after].concat(),
                        input,
                        interpret,
                    );
                }
                let mut source: Vec<_> =
                    options.values(inline).map(|word| word.text.clone()).collect();
                source.extend(if let Piped::Text(text) = input { Some(text) } else { None });
                if !source.is_empty() {
                    source.extend(rest.iter().map(|word| format!("'{}'", word.text)));
                    self.effects.push(ShellStep::Script(source.join("\n")));
                }
            }
            KnownProgram::EditsInPlace { flags, script, valued } => {
                let arguments = Arguments::parse(args, valued);
                // BSD sed takes the backup suffix as a word of its own, usually empty.
                let has_suffix = name == "sed"
                    && !arguments.has(script)
                    && matches!(args, [option, word, ..] if is_backup_suffix(&option.text, &word.text));
                let operands = arguments.operands.iter().filter(|word| !word.text.is_empty());
                let operands = operands.skip(usize::from(has_suffix));
                let files = operands.skip(usize::from(!arguments.has(script)));
                if arguments.has(flags) {
                    self.write(files, &Edit::Unknown);
                } else if is_among("perl ruby", name) {
                    return self.run_known(
                        name,
                        KnownProgram::Interprets { inline: script, valued },
                        args,
                        input,
                        interpret,
                    );
                } else {
                    self.may_write |=
                        name.ends_with("awk") && arguments.verb().contains(['>', '|']);
                    self.affect(files, ShellStep::Read);
                }
            }
            KnownProgram::Overwrites { valued } => {
                self.write(&Arguments::parse(args, valued).operands, &Edit::Unknown);
            }
            KnownProgram::Formats(formatter) => self.format(formatter, args),
            KnownProgram::Own(special) => {
                return self.run_special(name, special, args, input, interpret);
            }
        }
        Piped::Unknown
    }

    fn run_special(
        &mut self,
        name: &str,
        special: OwnSyntax,
        args: &[Word],
        input: Piped,
        interpret: Interpret,
    ) -> Piped {
        let plain = Arguments::parse(args, "");
        match special {
            OwnSyntax::Cd => {
                let dir = match plain.operands.first() {
                    None => Some(PathBuf::from("~")),
                    Some(word) if word.text == "-" => self.previous_dirs.pop().flatten(),
                    Some(word) => self.target(word).filter(|dir| !dir.is_glob).map(|dir| dir.path),
                };
                self.previous_dirs.push(std::mem::replace(&mut self.dir, dir));
            }
            OwnSyntax::PopDir => self.dir = self.previous_dirs.pop().flatten(),
            OwnSyntax::PrintDir => return Piped::Words(vec![self.here()]),
            OwnSyntax::Read => {
                let lines = match input {
                    Piped::Words(words) if plain.operands.len() == 1 => words,
                    _ => vec![Word::unknown()],
                };
                self.variables
                    .extend(plain.operands.into_iter().map(|name| (name.text, lines.clone())));
            }
            OwnSyntax::Echo if plain.operands.iter().all(|word| word.known && !word.is_glob) => {
                let is_format = name == "printf" && plain.operands.len() > 1;
                let words =
                    plain.operands_from(is_format.into()).iter().map(|word| word.text.as_str());
                return Piped::Text(words.collect::<Vec<_>>().join(" "));
            }
            OwnSyntax::Echo => return Piped::Words(plain.operands),
            OwnSyntax::List if args.is_empty() => return Piped::Words(vec![Word::glob("*")]),
            // Given a folder it lists what is inside, so only a glob's matches are known.
            OwnSyntax::List
                if !plain.operands.is_empty() && plain.operands.iter().all(|word| word.is_glob) =>
            {
                return Piped::Words(plain.operands);
            }
            OwnSyntax::List => {}
            OwnSyntax::Env => return self.in_subshell(|shell| shell.env(args, input, interpret)),
            OwnSyntax::Eval => interpret(
                self,
                &args.iter().map(|word| word.text.as_str()).collect::<Vec<_>>().join(" "),
            ),
            OwnSyntax::Xargs => {
                let (options, command) = Arguments::leading(args, "-I -n -P -d -L -s -a -E");
                match options.values("-I").next() {
                    Some(marker) => {
                        self.run_for_each(command, &marker.text, &input.words(), interpret)
                    }
                    None if command.is_empty() => return input,
                    None => {
                        return self.run_program(
                            &[command, &input.words()].concat(),
                            Piped::Unknown,
                            interpret,
                        );
                    }
                }
            }
            OwnSyntax::Find => {
                let Find { found, action } = Find::parse(args);
                match action {
                    FindAction::Print => return Piped::Words(found),
                    FindAction::Delete => self.write(&found, &Edit::Delete),
                    FindAction::Run(command) => self.run_for_each(command, "{}", &found, interpret),
                }
            }
            OwnSyntax::Tee => {
                self.write(
                    &plain.operands,
                    if plain.has("-a --append") { &Edit::Append } else { &Edit::Unknown },
                );
                return input;
            }
            OwnSyntax::Remove
                if plain.has("-r -R --recursive") || is_among("rimraf trash", name) =>
            {
                self.may_write = true;
                self.affect(&plain.operands, ShellStep::RemoveTree);
            }
            OwnSyntax::Remove => self.write(&plain.operands, &Edit::Delete),
            OwnSyntax::Copy => drop(self.copy(name, args)),
            OwnSyntax::Move => self.move_files(args),
            OwnSyntax::Chmod => {
                self.may_write = true;
                let takes_away = |mode: &Word| match u32::from_str_radix(&mode.text, 8) {
                    Ok(bits) => bits & 0o100 == 0,
                    Err(_) => {
                        mode.text.contains('-') && mode.text.ends_with('x')
                            || mode.text.ends_with("=rw")
                    }
                };
                let disables = args.iter().take(2).any(takes_away);
                self.affect(&plain.operands, |target| ShellStep::ChangeMode { target, disables });
            }
            OwnSyntax::Dd => {
                let output =
                    |word: &Word| word.text.strip_prefix("of=").map(|file| word.with_text(file));
                self.write(&args.iter().filter_map(output).collect::<Vec<_>>(), &Edit::Unknown);
            }
            OwnSyntax::Patch => {
                let arguments = Arguments::parse(args, "-i -p -d -o --input");
                let file = arguments.values("-i --input").next().cloned();
                match arguments.operands.first() {
                    _ if arguments.has("--dry-run") => {}
                    _ if arguments.has("-o") => self.write(arguments.values("-o"), &Edit::Unknown),
                    Some(original) => self.write([original], &Edit::Unknown),
                    None => self.apply_patch(file.map_or(input, Piped::File)),
                }
            }
            OwnSyntax::ApplyPatch => self.apply_agents_patch(args, input),
            OwnSyntax::Sqlite => {
                self.may_write = true;
                let mut sql: Vec<_> =
                    plain.operands_from(1).iter().map(|it| it.text.as_str()).collect();
                sql.extend(if let Piped::Text(text) = &input { Some(text.as_str()) } else { None });
                let sql = sql.join(";").to_lowercase();
                let mut verbs = sql.split(';').filter_map(|it| it.split_whitespace().next());
                if verbs.any(|verb| is_among(table::SQL_WRITES, verb)) {
                    self.write(plain.operands.first(), &Edit::Unknown);
                }
            }
            OwnSyntax::GitWrapper => {
                self.may_write = true;
                for args in git_wrappers::git_commands(name, args) {
                    self.in_subshell(|shell| shell.git(&args, Piped::Unknown));
                }
            }
            OwnSyntax::Git => return self.in_subshell(|shell| shell.git(args, input)),
            OwnSyntax::Signalbox => {
                self.may_write |= is_among("undo restore lane init uninstall", plain.verb());
                if plain.verb() == "lane"
                    && plain.operands.get(1).is_some_and(|it| it.text == "new")
                {
                    self.act_on_checkout(TreeOp::NewCheckout);
                }
                self.effects.push(ShellStep::Signalbox(
                    args.iter().map(|word| word.text.clone()).collect(),
                ));
            }
        }
        Piped::Unknown
    }

    fn env(&mut self, args: &[Word], input: Piped, interpret: Interpret) -> Piped {
        let (options, mut rest) = Arguments::leading(args, "-u -C --unset --chdir");
        if let Some(dir) = options.values("-C --chdir").last() {
            self.dir = self.target(dir).map(|dir| dir.path);
        }
        while let Some(word) =
            rest.first().filter(|word| word.text.contains('=') || word.text == "-")
        {
            let (name, value) = word.text.split_once('=').unwrap_or_default();
            self.note_assignment(name, value);
            rest = &rest[1..];
        }
        self.run_program(rest, input, interpret)
    }

    /// Runs `command` for each item, with the item in place of `marker`.
    fn run_for_each(
        &mut self,
        command: &[Word],
        marker: &str,
        items: &[Word],
        interpret: Interpret,
    ) {
        let markers: usize = command.iter().map(|word| word.text.matches(marker).count()).sum();
        for item in items {
            // Paid for first, so that a command too large to follow is never built.
            self.budget.spend(markers * item.text.len());
            let fill = |word: &Word| match word.text.contains(marker) && !marker.is_empty() {
                true => item.with_text(word.text.replace(marker, &item.text)),
                false => word.clone(),
            };
            self.descend(|shell| {
                shell.run_program(
                    &command.iter().map(fill).collect::<Vec<_>>(),
                    Piped::Unknown,
                    interpret,
                )
            });
        }
    }
}

fn is_formatter(word: &Word) -> bool {
    matches!(table::program(&word.text), Some(KnownProgram::Formats(_)))
}

/// As in `sed -i .bak`. No script starts with a dot.
fn is_backup_suffix(option: &str, word: &str) -> bool {
    matches!(option, "-i" | "-I") && word.starts_with('.') && !word.contains('/')
}
