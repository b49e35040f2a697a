//! What each git command does to uncommitted work.

use super::arguments::Arguments;
use super::git_options;
use super::git_refs::ref_ops;
use super::state::Shell;
use super::table::GIT_LOOKS;
use super::words::{Piped, Word};
use crate::model::shell::{Pathspec, ShellStep, Target, TreeOp};
use crate::model::text::is_among;

const TRACKED: Pathspec =
    Pathspec { tracked: true, untracked: false, paths: Vec::new(), except: Vec::new() };
const NOTHING: Pathspec =
    Pathspec { tracked: false, untracked: false, paths: Vec::new(), except: Vec::new() };
/// With one of these, `update-index` reads no file.
const INDEX_FLAGS: &str = "--assume-unchanged --no-assume-unchanged --skip-worktree --no-skip-worktree \
                           --cacheinfo --force-remove";

impl Shell {
    pub(super) fn git(&mut self, args: &[Word], input: Piped) -> Piped {
        let (global, rest) = Arguments::leading(args, "-C -c --git-dir --work-tree --namespace");
        for dir in global.values("-C --work-tree") {
            self.dir = self.target(dir).map(|dir| dir.path);
        }
        let Some((verb, args)) = rest.split_first() else { return Piped::Unknown };
        let verb = verb.text.as_str();
        let arguments = git_options::parse(verb, args);
        if only_looks(verb, &arguments) {
            return self.git_output(verb, &arguments);
        }
        self.may_write = true;
        let switches = self.hook_switches(&global, verb, &arguments);
        self.effects.extend(switches.into_iter().map(ShellStep::BypassHooks));
        match verb {
            "mv" => self.move_files(args),
            "clean" => self.clean(args, &arguments),
            // Even without `-r`, which a submodule does not need.
            "rm" if !arguments.has("--cached") => {
                self.affect(&arguments.operands, ShellStep::RemoveTree)
            }
            "apply" | "am" if !arguments.has("--cached") => match arguments.operands.as_slice() {
                [] => self.apply_patch(input),
                [only] if only.text == "-" => self.apply_patch(input),
                files => files.iter().for_each(|file| self.apply_patch(Piped::File(file.clone()))),
            },
            _ => {
                for op in self.tree_ops(verb, &arguments, input) {
                    if let TreeOp::Discard(scope) = &op
                        && arguments.has("--recurse-submodules")
                    {
                        self.act_on_checkout(TreeOp::DiscardInSubmodules(scope.clone()));
                    }
                    self.act_on_checkout(op);
                }
            }
        }
        if let ("branch", [name, start @ ..]) = (verb, arguments.operands.as_slice())
            && args.len() == arguments.operands.len()
            && start.iter().all(|it| is_head(&it.text))
        {
            self.new_branches.push(name.text.clone());
        }
        for op in ref_ops(verb, &arguments) {
            self.effects.extend(self.dir.clone().map(|dir| ShellStep::Refs { dir, op }));
        }
        Piped::Unknown
    }

    /// Each way in which it switches git's hooks off, spelled so that leave for one is none for another.
    fn hook_switches(&mut self, global: &Arguments, verb: &str, a: &Arguments) -> Vec<String> {
        let names_hooks_path = |word: &Word| word.text.to_lowercase().starts_with("core.hookspath");
        let reach = if a.has("--global --system") { " --global" } else { "" };
        let ways = [
            self.bypass.take().map(|variable| format!("{variable} git {verb}")),
            (global.values("-c").any(names_hooks_path))
                .then(|| format!("git -c core.hooksPath {verb}")),
            (verb == "config" && a.operands.iter().any(names_hooks_path))
                .then(|| format!("git config{reach} core.hooksPath")),
            (a.has("--no-verify") || verb == "commit" && a.has("-n"))
                .then(|| format!("git {verb} --no-verify")),
        ];
        ways.into_iter().flatten().collect()
    }

    /// The paths that a command prints, where it is plain what they stand for.
    fn git_output(&self, verb: &str, a: &Arguments) -> Piped {
        let under_here = |path: &str| self.here().followed_by(&Word::plain(path));
        let is_plain = a.operands.iter().all(|word| verb == "diff" && word.text == "HEAD");
        Piped::Words(match verb {
            "rev-parse" if a.has("--show-toplevel") => {
                vec![under_here(&format!("/{}", Target::TOP))]
            }
            // What has changed is all that staging, restoring or formatting a folder takes in.
            "diff" if is_plain && a.has("--name-only") && !a.has("--cached --staged") => {
                vec![self.here()]
            }
            "ls-files" if is_plain && a.has("-m --modified") => vec![self.here()],
            "ls-files" if a.has("-m -o -d -u -x --modified --others --deleted --unmerged") => {
                return Piped::Unknown;
            }
            "ls-files" if is_plain => vec![Word::glob("**/*")],
            "ls-files" => {
                let glob = |word: &Word| match word.known && word.text.starts_with('*') {
                    true => Word::glob(&format!("**/{}", word.text)),
                    false => Word::unknown(),
                };
                a.operands.iter().map(glob).collect()
            }
            _ => return Piped::Unknown,
        })
    }

    fn tree_ops(&self, verb: &str, a: &Arguments, input: Piped) -> Vec<TreeOp> {
        let named = || self.scope(&a.operands);
        let after_separator = || self.scope(a.operands_from(a.separator.unwrap_or(1)));
        vec![match verb {
            "add" | "stage" if a.operands.is_empty() && !a.has("-A --all -u --update") => {
                return Vec::new();
            }
            "add" | "stage" => TreeOp::Stage(Pathspec {
                untracked: !a.has("-u --update") && named().tracked,
                ..named()
            }),
            "update-index" if a.operands.is_empty() || a.has(INDEX_FLAGS) => return Vec::new(),
            "update-index" => TreeOp::Stage(Pathspec { untracked: a.has("--add"), ..named() }),
            // What is in an index that is not the checkout's own could be anything.
            "commit" | "commit-tree" if self.has_other_index => TreeOp::Commit {
                scope: Pathspec { untracked: true, ..TRACKED },
                with_index: true,
                message: None,
            },
            "commit-tree" => TreeOp::Commit { scope: NOTHING, with_index: true, message: None },
            "commit" => {
                let messages: Vec<_> = a
                    .values("-m --message")
                    .map(|word| word.known.then_some(word.text.as_str()))
                    .collect();
                let message = match (messages.is_empty(), input) {
                    (false, _) => messages
                        .into_iter()
                        .collect::<Option<Vec<_>>>()
                        .map(|parts| parts.join("\n\n")),
                    (true, Piped::Text(text)) => Some(text),
                    (true, _) => None,
                };
                let has_paths = !a.operands.is_empty();
                let scope = if has_paths || a.has("-a --all") { named() } else { NOTHING };
                TreeOp::Commit {
                    scope,
                    with_index: !has_paths && !a.has("-o --only") || a.has("-i --include"),
                    message,
                }
            }
            "reset" if a.has("--hard --merge") => TreeOp::Discard(TRACKED),
            "reset" if a.has("--soft --keep") => return Vec::new(),
            "reset" if a.separator.is_none() && !a.verb().starts_with("HEAD") => {
                TreeOp::Unstage(named())
            }
            "reset" => TreeOp::Unstage(after_separator()),
            "restore" if a.operands.is_empty() => return Vec::new(),
            "restore" if a.has("-S --staged") && !a.has("-W --worktree") => {
                TreeOp::Unstage(named())
            }
            "restore" => TreeOp::Discard(named()),
            "checkout" if a.separator.is_some_and(|at| at < a.operands.len()) => {
                TreeOp::Discard(after_separator())
            }
            "checkout" | "switch" if a.has("-f --force --discard-changes") => {
                TreeOp::Discard(TRACKED)
            }
            // A new branch at HEAD changes no file.
            "checkout" | "switch"
                if a.has("-b -B -c -C --create --force-create") && is_head(a.verb())
                    || a.operands.len() == 1
                        && self.new_branches.iter().any(|it| it == a.verb()) =>
            {
                return Vec::new();
            }
            "checkout" | "switch" if a.has("-b -c --create") => {
                TreeOp::SwitchTo(a.verb().to_owned())
            }
            "checkout" if !a.has("-b -B --orphan --detach -t --track") => {
                match a.operands.as_slice() {
                    [] => return Vec::new(),
                    [name] if name.text == "-" => TreeOp::Switch,
                    [name] => {
                        return self.pathspec(name).map(TreeOp::CheckoutName).into_iter().collect();
                    }
                    // The first may be a commit, and then it matches no file.
                    _ => TreeOp::Discard(named()),
                }
            }
            "merge" | "rebase" | "cherry-pick" | "revert" if a.has("--abort") => {
                TreeOp::Abort { is_hard: verb == "rebase" }
            }
            "rebase" if a.has("--continue --skip --quit") => return Vec::new(),
            "switch" if a.operands.len() == 1 && !a.has("-c -C -d --create --detach --orphan") => {
                TreeOp::SwitchTo(a.verb().to_owned())
            }
            "checkout" | "switch" | "rebase" => TreeOp::Switch,
            "bisect" if !is_among("log view visualize terms", a.verb()) => TreeOp::Switch,
            "read-tree" if a.has("-u") && a.has("--reset") => TreeOp::Discard(TRACKED),
            "checkout-index" if a.has("-f --force") && !a.has("--prefix") => {
                TreeOp::Discard(named())
            }
            "clone" | "init" => TreeOp::NewCheckout,
            "worktree" if a.verb() == "add" => TreeOp::NewCheckout,
            "pull" if a.values("--rebase").any(|word| word.text == "false") => return Vec::new(),
            "pull" | "merge" if a.has("-r --rebase --autostash") => TreeOp::Switch,
            "stash" => return self.stash_ops(a),
            "submodule" => return self.submodule_op(a).into_iter().collect(),
            "update-ref" if a.has("-d") && a.verb() == "refs/stash" => TreeOp::DropStash(None),
            "reflog" => {
                let named = a.operands_from(1).iter().filter_map(|word| {
                    let entry = word.text.trim_start_matches("refs/").strip_prefix("stash")?;
                    Some(TreeOp::DropStash(entry.trim_matches(['@', '{', '}']).parse().ok()))
                });
                return named.chain(a.has("--all").then_some(TreeOp::DropStash(None))).collect();
            }
            "worktree" if a.verb() == "remove" => {
                let names = a.operands_from(1).iter().filter(|word| word.known);
                return names.map(|word| TreeOp::RemoveWorktree(word.text.clone())).collect();
            }
            _ => return Vec::new(),
        }]
    }

    fn clean(&mut self, words: &[Word], a: &Arguments) {
        let here = [Word::plain(".")];
        let mut scope = self.scope(if a.operands.is_empty() { &here } else { &a.operands });
        let anywhere = |word: &Word| Word {
            is_glob: true,
            ..word.with_text(format!("**/{}", word.text.trim_matches('/')))
        };
        scope
            .except
            .extend(a.values("-e --exclude").filter_map(|word| self.target(&anywhere(word))));
        let scope = Pathspec { tracked: false, untracked: scope.tracked, ..scope };
        if !a.has("-X") {
            self.act_on_checkout(TreeOp::Discard(scope.clone()));
        }
        let forces = |word: &Word| match word.text.strip_prefix('-') {
            Some(long) if long.starts_with('-') => usize::from(long.starts_with("-f")),
            letters => letters
                .unwrap_or_default()
                .chars()
                .take_while(|&it| it != 'e')
                .filter(|&it| it == 'f')
                .count(),
        };
        let takes_folders = a.has("-d") || !a.operands.is_empty();
        let checkouts = takes_folders && words.iter().map(forces).sum::<usize>() > 1;
        let ignored = a.has("-x -X");
        if ignored || checkouts {
            self.act_on_checkout(TreeOp::Clean { scope, ignored, checkouts });
        }
    }

    fn submodule_op(&self, a: &Arguments) -> Option<TreeOp> {
        let named = self.scope(a.operands_from(1));
        let runs = |verbs: &str| {
            a.operands
                .iter()
                .flat_map(|it| it.text.split_whitespace())
                .any(|it| is_among(verbs, it))
        };
        Some(TreeOp::DiscardInSubmodules(match a.verb() {
            "update" if a.has("-f --force") => named,
            "deinit" if a.has("-f --force") => Pathspec { untracked: named.tracked, ..named },
            "foreach" if runs("clean rm") => Pathspec { untracked: true, ..TRACKED },
            "foreach" if runs("reset checkout restore stash") => TRACKED,
            _ => return None,
        }))
    }

    fn stash_ops(&self, a: &Arguments) -> Vec<TreeOp> {
        let entry =
            a.operands.get(if a.verb() == "branch" { 2 } else { 1 }).map_or(Some(0), |word| {
                word.text.trim_matches(|c: char| !c.is_ascii_digit()).parse().ok()
            });
        let take = entry.map(|entry| TreeOp::DropStash(Some(entry)));
        let push = |paths| {
            let scope = self.scope(paths);
            vec![TreeOp::Stash(Pathspec {
                untracked: scope.tracked && a.has("-u -a --include-untracked --all"),
                ..scope
            })]
        };
        match a.verb() {
            _ if a.separator == Some(0) => push(&a.operands),
            "push" => push(a.operands_from(1)),
            "" | "save" => push(&[]),
            "apply" => vec![TreeOp::ApplyStash],
            "pop" => [TreeOp::ApplyStash].into_iter().chain(take).collect(),
            "drop" => take.into_iter().collect(),
            "clear" => vec![TreeOp::DropStash(None)],
            "branch" => [TreeOp::Switch, TreeOp::ApplyStash].into_iter().chain(take).collect(),
            _ => Vec::new(),
        }
    }

    /// The tracked files that these pathspecs take in: all for none, and none if none can be read.
    fn scope(&self, pathspecs: &[Word]) -> Pathspec {
        let mut scope = TRACKED;
        let mut unread = false;
        for word in pathspecs {
            let excluded =
                [":!", ":^", ":(exclude)"].iter().find_map(|magic| word.text.strip_prefix(magic));
            match (excluded, self.pathspec(word)) {
                (Some(path), _) => scope.except.extend(self.pathspec(&word.with_text(path))),
                _ if word.text == ":/" => return TRACKED,
                (None, Some(target)) => scope.paths.push(target),
                (None, None) => unread = true,
            }
        }
        if unread && scope.paths.is_empty() && self.dir.is_some() { NOTHING } else { scope }
    }

    /// In a glob that the shell left to git, `*` also matches `/`.
    fn pathspec(&self, word: &Word) -> Option<Target> {
        match word.text.find('*').filter(|_| !word.is_glob && !word.text.contains("**")) {
            Some(star) => {
                let (folder, rest) =
                    word.text.split_at(word.text[..star].rfind('/').map_or(0, |at| at + 1));
                self.target(&Word { is_glob: true, ..word.with_text(format!("{folder}**/{rest}")) })
            }
            None => self.target(&Word { is_glob: word.text.contains(['*', '?']), ..word.clone() }),
        }
    }
}

fn is_head(start: &str) -> bool {
    ["", "HEAD", "@"].contains(&start)
}

fn only_looks(verb: &str, a: &Arguments) -> bool {
    match verb {
        _ if is_among(GIT_LOOKS, verb) || a.has("-h --help --dry-run --show-current-patch") => true,
        "reflog" => !is_among("delete expire drop", a.verb()),
        "branch" | "tag" => {
            a.operands.is_empty() || a.has("-l --list --contains --merged --no-merged")
        }
        "remote" => is_among("show get-url", a.verb()) || a.operands.is_empty(),
        "stash" | "worktree" | "submodule" | "notes" => is_among("list show status", a.verb()),
        "config" => {
            a.has("--get --get-all --get-regexp -l --list")
                || is_among("get list", a.verb())
                || a.operands.len() == 1 && !a.has("--unset --unset-all")
        }
        "clean" | "add" | "rm" | "mv" => a.has("-n"),
        "apply" => a.has("--check --stat --numstat --summary") && !a.has("--apply"),
        _ => false,
    }
}
