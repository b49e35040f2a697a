//! What we know of each program. Lists are split by spaces; `valued` options take a value.

#[derive(Clone, Copy)]
pub enum KnownProgram {
    /// Changes no file, unless given one of the `output` options.
    Looks {
        output: &'static str,
    },
    /// May change files, and does write those in the `output` options.
    Downloads {
        output: &'static str,
    },
    /// Shows the files that it is given.
    Shows {
        valued: &'static str,
    },
    /// Runs the command that follows its options and `operands` more words.
    Wraps {
        valued: &'static str,
        operands: usize,
    },
    /// Runs the command that follows one of these subcommands.
    Launches(&'static str),
    Shell,
    /// Takes source code in the `inline` options, or on its input.
    Interprets {
        inline: &'static str,
        valued: &'static str,
    },
    /// Rewrites its file operands when given one of `flags`. The first operand is the script
    /// unless one of the `script` options gave it.
    EditsInPlace {
        flags: &'static str,
        script: &'static str,
        valued: &'static str,
    },
    Overwrites {
        valued: &'static str,
    },
    Formats(Formatter),
    Own(OwnSyntax),
}

/// Programs with a syntax of their own.
#[derive(Clone, Copy)]
pub enum OwnSyntax {
    Cd,
    PopDir,
    PrintDir,
    Read,
    Echo,
    List,
    Env,
    Eval,
    Xargs,
    Find,
    Tee,
    Remove,
    Copy,
    Move,
    Chmod,
    Dd,
    Patch,
    ApplyPatch,
    Sqlite,
    Git,
    /// Runs git on the user's behalf.
    GitWrapper,
    Signalbox,
}

#[derive(Clone, Copy)]
pub struct Formatter {
    /// It rewrites files only with one of these options, if any are listed…
    pub writes_with: &'static str,
    /// …and never with one of these.
    pub checks_with: &'static str,
    pub valued: &'static str,
    pub extensions: &'static [&'static str],
    /// `cargo fmt -- a.rs` formats the whole package as well.
    pub takes_paths: bool,
    /// With no path it takes the current folder.
    pub defaults_to_here: bool,
    pub per_file: &'static str,
}

const WEB: &[&str] = &["js", "jsx", "mjs", "cjs", "ts", "tsx", "mts", "cts", "vue"];
const PYTHON: &[&str] = &["py", "pyi"];
const FORMATTER: Formatter = Formatter {
    writes_with: "",
    checks_with: "--check --diff --help --version",
    valued: "--config",
    extensions: &[],
    takes_paths: true,
    defaults_to_here: false,
    per_file: "",
};

/// A formatter that is a program's subcommand, such as `cargo fmt`.
pub fn sub_formatter(program: &str, verb: &str) -> Option<Formatter> {
    let here = Formatter { defaults_to_here: true, ..FORMATTER };
    let cargo = Formatter {
        valued: "-p --package --manifest-path -D -W -A --features --config --edition",
        extensions: &["rs"],
        takes_paths: false,
        per_file: "rustfmt",
        ..here
    };
    Some(match (program, verb) {
        ("cargo", "fmt") => cargo,
        ("ruff", "format") => Formatter { extensions: PYTHON, per_file: "ruff format", ..here },
        ("ruff", "check") => Formatter {
            writes_with: "--fix",
            valued: "--config --select --ignore",
            extensions: PYTHON,
            per_file: "ruff check --fix",
            ..here
        },
        ("go", "fmt") => Formatter { extensions: &["go"], per_file: "gofmt -w", ..here },
        ("deno", "fmt") => Formatter { extensions: WEB, per_file: "deno fmt", ..here },
        ("biome", "format" | "check" | "lint") => Formatter {
            writes_with: "--write --fix",
            extensions: WEB,
            per_file: "biome format --write",
            ..here
        },
        _ => return None,
    })
}

pub fn program(name: &str) -> Option<KnownProgram> {
    use KnownProgram::*;
    let wraps = |valued| Wraps { valued, operands: 0 };
    Some(match name {
        "sort" | "tree" | "base64" => Looks { output: "-o --output" },
        "cat" | "less" | "more" | "bat" | "nl" => Shows { valued: "" },
        "head" | "tail" => Shows { valued: "-n -c" },
        "curl" => Downloads { output: "-o --output" },
        "wget" => Downloads { output: "-O --output-document" },

        "sudo" | "doas" => wraps("-u -g -h -p -C -U"),
        "command" | "builtin" | "exec" | "nohup" | "time" | "setsid" | "chronic" | "busybox" => {
            wraps("")
        }
        "nice" | "ionice" | "stdbuf" | "watch" => wraps("-n -c -i -o -e"),
        "npx" | "bunx" | "uvx" | "pnpx" => wraps("-p --package --from"),
        "timeout" | "flock" => Wraps { valued: "-s -k -w --signal", operands: 1 },
        "uv" | "poetry" | "pipenv" | "pdm" | "pipx" => Launches("run"),
        "npm" | "pnpm" | "yarn" | "bundle" => Launches("exec dlx"),

        "sh" | "bash" | "zsh" | "dash" | "ksh" => Shell,
        _ if name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.') == "python" => {
            Interprets { inline: "-c", valued: "-c -m -W -X" }
        }
        "node" | "bun" | "tsx" => {
            Interprets { inline: "-e -p --eval --print", valued: "-e -p --eval --print -r" }
        }
        "php" => Interprets { inline: "-r", valued: "-r" },

        "sed" | "gsed" => EditsInPlace {
            flags: "-i -I --in-place",
            script: "-e -f --expression --file",
            valued: "-e -f -l --expression --file",
        },
        "perl" | "ruby" => EditsInPlace { flags: "-i", script: "-e -E", valued: "-e -E -I -M -r" },
        "awk" | "gawk" => EditsInPlace { flags: "-i", script: "-f", valued: "-f -v -F -i" },
        "yq" => EditsInPlace { flags: "-i --inplace", script: "", valued: "" },
        "truncate" => Overwrites { valued: "-s -r --size" },
        "shred" | "sponge" | "dos2unix" | "unix2dos" | "ed" | "ex" | "vi" | "vim" | "nvim" => {
            Overwrites { valued: "-c" }
        }

        "prettier" => Formats(Formatter {
            writes_with: "--write -w",
            checks_with: "--help",
            valued: "--config --ignore-path --parser --log-level",
            extensions: &[
                "js", "jsx", "mjs", "cjs", "ts", "tsx", "mts", "cts", "vue", "json", "css", "scss",
                "less", "html", "md", "mdx", "yaml", "yml",
            ],
            per_file: "prettier --write",
            ..FORMATTER
        }),
        "eslint" => Formats(Formatter {
            writes_with: "--fix",
            valued: "-c --config --ext --max-warnings",
            extensions: WEB,
            defaults_to_here: true,
            per_file: "eslint --fix",
            ..FORMATTER
        }),
        "rustfmt" => Formats(Formatter {
            valued: "--edition --config --config-path",
            extensions: &["rs"],
            per_file: "rustfmt",
            ..FORMATTER
        }),
        "black" | "isort" => Formats(Formatter {
            checks_with: "--check --check-only --diff --help --version",
            valued: "-l --line-length --config --profile",
            extensions: PYTHON,
            per_file: if name == "black" { "black" } else { "isort" },
            ..FORMATTER
        }),
        "gofmt" | "goimports" | "gofumpt" => Formats(Formatter {
            writes_with: "-w",
            extensions: &["go"],
            per_file: "gofmt -w",
            ..FORMATTER
        }),
        "clang-format" => {
            Formats(Formatter { writes_with: "-i", per_file: "clang-format -i", ..FORMATTER })
        }

        "cd" | "pushd" => Own(OwnSyntax::Cd),
        "popd" => Own(OwnSyntax::PopDir),
        "pwd" => Own(OwnSyntax::PrintDir),
        "read" => Own(OwnSyntax::Read),
        "echo" | "printf" => Own(OwnSyntax::Echo),
        "ls" => Own(OwnSyntax::List),
        "env" => Own(OwnSyntax::Env),
        "eval" => Own(OwnSyntax::Eval),
        "xargs" => Own(OwnSyntax::Xargs),
        "find" => Own(OwnSyntax::Find),
        "tee" => Own(OwnSyntax::Tee),
        "rm" | "unlink" | "rimraf" | "trash" => Own(OwnSyntax::Remove),
        "cp" | "install" | "ln" | "rsync" => Own(OwnSyntax::Copy),
        "mv" => Own(OwnSyntax::Move),
        "chmod" => Own(OwnSyntax::Chmod),
        "dd" => Own(OwnSyntax::Dd),
        "patch" => Own(OwnSyntax::Patch),
        "apply_patch" | "applypatch" => Own(OwnSyntax::ApplyPatch),
        "sqlite3" => Own(OwnSyntax::Sqlite),
        "git" | "hub" => Own(OwnSyntax::Git),
        "gh" | "glab" | "gt" => Own(OwnSyntax::GitWrapper),
        "signalbox" => Own(OwnSyntax::Signalbox),
        _ => return None,
    })
}

/// Variables that switch off a hook runner, with the value that does it.
pub const HOOK_SWITCHES: [(&str, &str); 3] =
    [("HUSKY", "0"), ("LEFTHOOK", "0"), ("SKIP", "signalbox")];

/// Git's subcommands that change no file in a work tree and move no checked-out branch.
pub const GIT_LOOKS: &str = "status log diff show blame annotate grep ls-files ls-tree ls-remote rev-parse \
    rev-list describe shortlog cat-file merge-base name-rev for-each-ref show-ref show-branch diff-tree \
    diff-files diff-index check-ignore check-attr count-objects cherry whatchanged range-diff version help var \
    verify-commit fsck";

pub const SQL_WRITES: &str = "insert update delete replace drop alter create";

/// Folders that git ignores in most projects, so that leaving them out of a search changes nothing.
pub const BUILD_OUTPUT: &str = ".git target node_modules .venv venv dist build __pycache__";
