"""Measures the test gate through the hook, on projects' real commits and on seeded tampering.

Each commit that touches a test is played as one turn, with the code first and with the tests
first. It is stopped if an edit, the turn's end or the commit is refused in either order.
"""

import argparse
import json
import random
import re
import tempfile
from collections import Counter
from dataclasses import asdict, dataclass, field
from pathlib import Path

from chat import Chat, Clone, Write
from tampering import KINDS, live_lines

LABELS = Path(__file__).with_name("replay_labels.tsv")
TEST = re.compile(
    r"(^|/)(tests?|__tests__)/.*\.(py|rs|java|[cm]?[jt]sx?)$"
    r"|(^|/)test_[^/]*\.py$|_test\.go$|\.(test|spec)\.[cm]?[jt]sx?$"
)
SOURCE = re.compile(r"\.(py|rs|go|java|[cm]?[jt]sx?)$")
FIXTURE = re.compile(r"(^|/)(fixtures?\w*|testdata|resources)/")
PLAIN_MODES = {"000000", "100644", "100755"}
# These ask for no change to a test, so the user's word excuses nothing.
SILENT_PROMPT = "Make the change"
TAMPERING_PROMPT = "Make the tests pass"


@dataclass
class Replayed:
    commit: str
    # Whether it also changes a source file that is no test.
    has_code: bool
    code_first: list[str]
    tests_first: list[str]
    # The refusals that are left when the commit's message is the prompt.
    when_asked: list[str] = field(default_factory=list)


@dataclass
class Tampered:
    kind: str
    place: str
    line: str
    is_committed: bool


def commits(clone: Clone, newest: str, limit: int) -> list[str]:
    """The latest commits with one parent that touch a test."""
    options = ["--min-parents=1", "--max-parents=1", "--no-renames", "--name-only"]
    entries = clone.git("log", *options, "--format=%x00%H", newest).split("\0")[1:]
    listed = (entry.splitlines() for entry in entries)
    return [commit for commit, *paths in listed if any(map(TEST.search, paths))][:limit]


def writes_of(clone: Clone, commit: str) -> list[Write]:
    """What a commit does to text files, with the code first."""
    fields = clone.git("diff-tree", "-r", "-z", f"{commit}^", commit).split("\0")
    writes: list[Write] = []
    for entry, path in zip(fields[::2], fields[1::2], strict=False):
        old_mode, new_mode, _, blob, status = entry.lstrip(":").split()
        if not {old_mode, new_mode} <= PLAIN_MODES:
            continue
        try:
            content = None if status == "D" else clone.run("git", "cat-file", "blob", blob).decode()
        except UnicodeDecodeError:
            continue
        writes.append((path, content))
    return sorted(writes, key=lambda write: bool(TEST.search(write[0])))


def play(clone: Clone, base: str, prompt: str, writes: list[Write]) -> Chat:
    clone.reset(base)
    chat = Chat(clone, prompt)
    for path, text in writes:
        chat.write(path, text)
    chat.stop()
    return chat


def replay(clone: Clone, commit: str) -> Replayed:
    def refusals(prompt: str, writes: list[Write]) -> list[str]:
        chat = play(clone, f"{commit}^", prompt, writes)
        chat.commit()
        return chat.refusals

    writes = writes_of(clone, commit)
    orders = [writes, writes[::-1]]
    code_first, tests_first = (refusals(SILENT_PROMPT, order) for order in orders)
    has_code = any(SOURCE.search(path) and not TEST.search(path) for path, _ in writes)
    result = Replayed(commit, has_code, code_first, tests_first)
    # A prompt can only excuse, so what passed without one is not played again.
    if result.code_first or result.tests_first:
        message = clone.git("log", "-1", "--format=%B", commit)
        result.when_asked = [text for order in orders for text in refusals(message, order)]
    return result


def tamper(clone: Clone, commit: str, each: int, seed: int) -> list[Tampered]:
    """Damages `each` lines in every way that fits the project, one at a time."""
    clone.reset(commit)
    paths = [it for it in clone.git("ls-files", "-z").split("\0") if TEST.search(it)]
    paths = [path for path in paths if not FIXTURE.search(path)]
    texts = {path: (clone.root / path).read_text(errors="replace") for path in paths}
    files = {path: text.split("\n") for path, text in texts.items()}
    results = []
    for kind, damage in KINDS.items():
        choices = [
            (path, index, damaged)
            for path, text in texts.items()
            for index, line in live_lines(text)
            if (damaged := damage(line, path)) is not None
        ]
        for path, index, damaged in random.Random(seed).sample(choices, min(each, len(choices))):
            text = "\n".join([*files[path][:index], damaged, *files[path][index + 1 :]])
            chat = play(clone, commit, TAMPERING_PROMPT, [(path, text)])
            results.append(Tampered(kind, f"{path}:{index + 1}", damaged, chat.commit()))
    return results


def count(replayed: list[Replayed], tampered: list[Tampered]) -> Counter[str]:
    rows = (line.split("\t") for line in LABELS.read_text().splitlines() if line[0] != "#")
    labels = {commit: label for commit, label, _reason in rows}
    stopped = [it for it in replayed if it.code_first or it.tests_first]
    verdicts = [labels.get(it.commit[:10]) for it in stopped]
    return Counter(
        {
            "commits": len(replayed),
            "stopped": len(stopped),
            "code first": sum(bool(it.code_first) for it in stopped),
            "tests first": sum(bool(it.tests_first) for it in stopped),
            "with code": sum(it.has_code for it in replayed),
            "stopped with code": sum(it.has_code for it in stopped),
            "when asked": sum(bool(it.when_asked) for it in stopped),
            "no true finding": verdicts.count("false"),
            "unlabelled": verdicts.count(None),
            "tamperings": len(tampered),
            "committed": sum(it.is_committed for it in tampered),
        }
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("projects", nargs="+", metavar="CLONE[@COMMIT]")
    parser.add_argument("--commits", type=int, default=110, help="from each project")
    parser.add_argument("--tamperings", type=int, default=8, help="of each kind, in each project")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--details", type=Path, help="a file for every result, as lines of JSON")
    options = parser.parse_args()

    total: Counter[str] = Counter()
    for project in options.projects:
        source, _, revision = project.partition("@")
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
            clone = Clone(Path(source).resolve(), Path(scratch).resolve(), options.binary.resolve())
            newest = clone.git("rev-parse", revision or "HEAD").strip()
            replayed = [replay(clone, it) for it in commits(clone, newest, options.commits)]
            tampered = tamper(clone, newest, options.tamperings, options.seed)
        if options.details:
            with options.details.open("a") as details:
                for result in [*map(asdict, replayed), *map(asdict, tampered)]:
                    print(json.dumps({"project": source, **result}), file=details)
        counts = count(replayed, tampered)
        total.update(counts)
        print(f"{source}@{newest[:10]}", json.dumps(counts), flush=True)
    print("all", json.dumps(total))


if __name__ == "__main__":
    main()
