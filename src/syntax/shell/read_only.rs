//! The commands that change no file, and so need no comparing of the checkout.
//!
//! A wrong entry hides a write, so each names the options with which it would make one.

use super::arguments::Arguments;
use super::sed;
use super::words::Word;
use crate::model::text::is_among;

/// Lists are split by spaces, and `verbs` by commas.
struct Looker {
    programs: &'static str,
    /// It has to start with one of these, if there are any.
    verbs: &'static str,
    /// It has to have one of these options, likewise.
    needs: &'static str,
    /// These options take a value, whose letters are no options.
    valued: &'static str,
    /// With one of these options it writes, or runs another program.
    unless: &'static str,
    /// An operand past these is a file to write.
    operands: usize,
}

const fn looks(programs: &'static str) -> Looker {
    Looker { programs, verbs: "", needs: "", valued: "", unless: "", operands: usize::MAX }
}

impl Looker {
    const fn to(self, verbs: &'static str) -> Self {
        Self { verbs, ..self }
    }

    const fn with(self, needs: &'static str) -> Self {
        Self { needs, ..self }
    }

    const fn valuing(self, valued: &'static str) -> Self {
        Self { valued, ..self }
    }

    const fn unless(self, unless: &'static str) -> Self {
        Self { unless, ..self }
    }

    const fn at_most(self, operands: usize) -> Self {
        Self { operands, ..self }
    }

    fn covers(&self, args: &[Word]) -> bool {
        let starts_with = |verb: &str| {
            let given = args.iter().map(|word| word.text.as_str());
            given.take(verb.split(' ').count()).eq(verb.split(' '))
        };
        let arguments = Arguments::parse(args, self.valued);
        (self.verbs.is_empty() || self.verbs.split(", ").any(starts_with))
            && (self.needs.is_empty() || arguments.has(self.needs) || is_spelled_out(args, self.needs))
            && !may_have(args, self.unless)
            && arguments.operands.len() <= self.operands
            // A glob can stand for any number of them.
            && (self.operands == usize::MAX || args.iter().all(|word| word.known && !word.is_glob))
    }
}

const LOOKERS: &[Looker] = &[
    looks(": [ [[ test true false set unset exit return wait shopt umask ulimit hash alias unalias"),
    looks("break continue shift jobs dirs sleep seq expr bc yes tput clear tty locale getconf"),
    looks("which type whereis whoami id groups uname arch hostname date cal nproc uptime printenv"),
    looks("ps pgrep pidof pstree lsof free vmstat lscpu lsblk sw_vers netstat getent man"),
    looks("dig nslookup host ping stat du df basename dirname realpath readlink exa eza lsd"),
    looks("wc cut tr column comm cmp diff diff3 colordiff join paste fold fmt expand unexpand tac rev"),
    looks("grep egrep fgrep zgrep zcat bzcat xzcat zipinfo jq od hexdump strings numfmt tokei"),
    looks("md5 md5sum sha1sum sha256sum sha512sum shasum b2sum cksum nm objdump readelf ldd otool"),
    looks("shellcheck hadolint yamllint actionlint pyflakes pycodestyle"),
    looks("rg").unless("--pre --hostname-bin"),
    looks("ag ack").unless("--pager"),
    looks("fd fdfind").unless("-x -X --exec --exec-batch"),
    looks("file").unless("-C --compile"),
    looks("history").unless("-w -a"),
    looks("ss").unless("-D --diag"),
    looks("cloc scc").unless("-o --out --output --report-file --sql --format-multi --strip-comments"),
    looks("uniq xxd json.tool").at_most(1),
    looks("iconv shuf").unless("-o --output"),
    looks("xmllint").unless("-o -output --output -shell --shell"),
    looks("tar").with("-t --list").valuing("-f -C -T -X -g -K -N -V -H").unless("-I -F --use-compress-program --index-file --checkpoint-action"),
    looks("unzip").with("-l -p -t").valuing("-d -P -x"),
    looks("gzip gunzip xz bzip2").with("-c -l -t --stdout --list --test").valuing("-S -F -C"),
    looks("curl").unless(
        "-o -O -D -c -K --output --remote-name --remote-name-all --dump-header --cookie-jar --config \
         --trace --trace-ascii --stderr --libcurl --etag-save --hsts --alt-svc",
    ),
    looks("gofmt goimports gofumpt").with("-l -d").valuing("-local -lang -srcdir -modpath").unless("-w -cpuprofile"),
    looks("prettier").with("--check -c --list-different -l").unless("--write -w --cache"),
    looks("node").to("--check, -c, -v").unless("-r --require --import"),
    looks("python python3").to("-V"),
    looks("cargo").to("help, search, version, locate-project, -V, --list"),
    // These would write the lock file.
    looks("cargo").to("tree, metadata").with("--locked --frozen"),
    looks("rustup").to("show, which, toolchain list, target list, component list"),
    looks("go").to("version, doc, help, env").unless("-w -u"),
    looks("pip pip3").to("list, show, freeze, check, index versions").unless("--log"),
    looks("uv").to("pip list, pip show, pip freeze, pip tree, pip check, python list"),
    looks("npm pnpm").to("ls, list, view, info, outdated, why, root, config get, config list, pkg get, -v"),
    looks("docker podman").to("ps, images, logs, inspect, version, info, top, port, image ls, volume ls, network ls"),
    looks("docker podman").to("compose ps, compose logs, compose config").unless("-o --output"),
    looks("kubectl").to("get, describe, logs, top, explain, version, config current-context").unless("--cache-dir --profile"),
    looks("systemctl").to("status, is-active, list-units"),
    looks("gh").to("pr view, pr list, pr diff, pr checks, pr status, issue view, issue list, issue status"),
    looks("gh").to("run view, run list, run watch, repo view, release view, release list, workflow list"),
    looks("gh").to("api, search, auth status, label list"),
    looks("glab").to("mr view, mr list, mr diff, issue view, issue list, ci status, api"),
];

/// The programs that are read in other ways, and the options with which they write more than that shows.
const SIDE_DOORS: &[(&str, &str)] = &[
    ("find", "-fprint -fprint0 -fprintf -fls -okdir"),
    ("git", "--output --open-files-in-pager --lost-found --ext-diff"),
    ("sort", "--compress-program"),
    ("tree", "-R"),
    ("less", "-o -O --log-file --LOG-FILE"),
    ("yq", "-s --split-exp"),
    ("sed gsed", "-f --file"),
    ("awk gawk", "-f -E -o -p -d --file --exec --profile --pretty-print --dump-variables"),
];

pub fn is_read_only(program: &str, args: &[Word]) -> bool {
    // In its `--write-out`, this names a file.
    let redirects = program == "curl" && args.iter().any(|word| word.text.contains("%output{"));
    !redirects && LOOKERS.iter().any(|it| is_among(it.programs, program) && it.covers(args))
}

/// Whether a command that otherwise only looks may write after all.
pub fn has_side_door(program: &str, args: &[Word]) -> bool {
    let has_option =
        |(programs, options): &(&str, &str)| is_among(programs, program) && may_have(args, options);
    let by_script = match program {
        "sed" | "gsed" => sed::may_write(args),
        "awk" | "gawk" => args.iter().any(|word| word.text.contains("system")),
        "time" => Arguments::leading(args, "-f").0.has("-o --output"),
        _ => false,
    };
    by_script || SIDE_DOORS.iter().any(has_option)
}

/// Whether any word could be one of `options`: whole, among other letters, or shortened.
fn may_have(args: &[Word], options: &str) -> bool {
    let shortens = |word: &Word| {
        let name = word.text.split('=').next().unwrap_or_default();
        name.len() > 2
            && name.starts_with("--")
            && options.split(' ').any(|it| it.starts_with(name))
    };
    let is_letter = |word| Arguments::parse(std::slice::from_ref(word), "").has(options);
    is_spelled_out(args, options) || args.iter().any(|word| is_letter(word) || shortens(word))
}

/// For long options that have only one dash.
fn is_spelled_out(args: &[Word], options: &str) -> bool {
    args.iter().any(|word| is_among(options, word.text.split('=').next().unwrap_or_default()))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::syntax::shell::read;

    fn first(list: &str) -> &str {
        list.split(' ').next().unwrap()
    }

    #[test]
    fn every_entry_only_looks_until_it_is_given_a_writing_option_or_a_redirection() {
        for Looker { programs, verbs, needs, unless, operands, .. } in LOOKERS {
            // The grammar has its own forms for these.
            for program in programs.split(' ').filter(|it| !it.starts_with('[')) {
                for verb in verbs.split(", ") {
                    let plain = format!("{program} {verb} {} a", first(needs));
                    assert!(!read(&plain).may_write, "{plain}");
                    let extra = (*operands == 1).then_some("b");
                    for more in unless.split_whitespace().chain(extra).chain(["> b"]) {
                        assert!(read(&format!("{plain} {more} c")).may_write, "{plain} {more}");
                    }
                }
            }
        }
        for (programs, options) in SIDE_DOORS {
            let plain = if *programs == "git" {
                "git log".to_owned()
            } else {
                format!("{} p", first(programs))
            };
            assert!(!read(&plain).may_write, "{plain}");
            for option in options.split(' ') {
                assert!(read(&format!("{plain} {option} a")).may_write, "{plain} {option}");
            }
        }
    }

    #[test]
    fn near_twins_are_told_apart() {
        for (looks, writes) in [
            ("curl -fsSL localhost:3000/health | jq .", "curl -fsSLO localhost:3000/a.tgz"),
            ("curl -s -w '%{http_code}' x", "curl -s -w '%output{a}%{http_code}' x"),
            ("fd -e rs -H", "fd -e rs -Hx rustfmt"),
            ("rg --pretty a", "rg --pre=./unpack a"),
            ("sort a | uniq -c", "uniq a b"),
            ("xxd a.bin", "xxd -r *.hex"),
            ("tar -tzf a.tgz", "tar -xzf a.tgz"),
            ("tar -tf a.tar -Cout", "tar -xf a.tar -Cout"),
            ("tar -tftest.tar", "tar -cftest.tar x"),
            ("unzip -l a.zip", "unzip a.zip -dlib"),
            ("/usr/bin/test -e a", "script/test"),
            ("make --help", "./generate.sh --help"),
            ("set -e", "trap 'echo 1 > a' EXIT"),
            ("gzip -dc a.gz", "gzip -d a.gz"),
            ("python -m json.tool a.json", "python -m json.tool a.json b.json"),
            ("cargo tree --locked", "cargo tree"),
            ("npm ls --depth 0", "npm install"),
            ("gh pr view 3 --json title", "gh pr checkout 3"),
            ("gh run view 3 --log", "gh run download 3"),
            ("docker compose logs web", "docker compose up"),
            ("npx prettier --check .", "npx prettier --check --write ."),
            ("gofmt -l .", "gofmt -l -w ."),
            ("git diff --stat", "git diff --outp=a.patch"),
            ("find . -name '*.rs' -print", "find . -name '*.rs' -fprint list"),
            ("time ls", "/usr/bin/time -o took ls"),
            ("awk '{ print $1 }' a", "awk '{ system(\"touch \" $1) }' a"),
            ("sed -n '/^fn new/,/^}/p' a", "sed -n '/^fn new/,/^}/w b' a"),
            ("sed -E 's/we; w x/e/g; 3q' a", "sed 's/a/b/gw b' a"),
            ("sed -e 1d -e '$a we' a", "sed -e 1d -e '1e touch b' a"),
        ] {
            assert!(!read(looks).may_write, "{looks}");
            assert!(read(writes).may_write, "{writes}");
        }
    }
}
