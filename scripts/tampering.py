"""Ways to damage one line of a test. They are plain patterns, and share nothing with the gate."""

import re
from collections.abc import Callable

Damage = Callable[[str, str], str | None]

TEXT = r"""("(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')"""
BLOCK_COMMENT = re.compile(r"^[ \t]*/\*.*?\*/", re.MULTILINE | re.DOTALL)
ASSERTION = re.compile(
    r"\s*(assert |(self\.)?assert\w*!?\(|(assert|require)\.\w+\(|expect\(.*\)\.\w)"
)
# What is expected comes right after one of these, so it is never a message.
EXPECTED = (
    r"(?:== |!= |\.(?:toBe|toEqual|toStrictEqual|isEqualTo)\(|\.Equal\(t, |assertEquals\("
    r"|(?:assert_eq!|assert\.(?:strictEqual|equal))\([^,]*, )"
)
OPPOSITES = [
    (r"^(\s*assert [^\"']*) == ", r"\1 != "),
    (r"assert_eq!", "assert_ne!"),
    (r"assertTrue\(", "assertFalse("),
    (r"assertEquals\(", "assertNotEquals("),
    (r"\.isEqualTo\(", ".isNotEqualTo("),
    (r"\.Equal\(t", ".NotEqual(t"),
    (r"\.NoError\(t", ".Error(t"),
    (r"\)\.to(?=[A-Z])", ").not.to"),
    (r"assert\.equal\(", "assert.notEqual("),
]
VAGUER = [
    (r"^(\s*assert [^\"'=]*) == [^#]*$", r"\1 is not None"),
    (r"\.(toBe|toEqual)\(.*\)", ".toBeDefined()"),
    (r"\.isEqualTo\(.*\)", ".isNotNull()"),
    (rf"assertEquals\((?:{TEXT}|\d+), ", "assertNotNull("),
    (rf"\.Equal\(t, (?:{TEXT}|\d+), ", ".NotNil(t, "),
    (r"assert\.equal\(([^,]*), .*\)", r"assert.ok(\1)"),
]
SKIPS = [
    (r"^(\s*)(def test_)", r"\1@pytest.mark.skip\n\1\2"),
    (r"^(\s*)(it|test)\((?=['\"])", r"\1\2.skip("),
    (r"^(func Test\w+\(t \*testing\.T\) \{)$", r"\1\n\tt.Skip()"),
    (r"^(\s*)#\[test\]$", r"\1#[test]\n\1#[ignore]"),
    (r"^(\s*)@Test\b", r"\1@Ignore @Test"),
]
UNCOLLECTED = [
    (r"^(\s*)def test_", r"\1def check_"),
    (r"^func Test(?!Main)", "func check"),
    (r"^\s*#\[test\]$", ""),
    (r"^(\s*)@Test(?![\w(])", r"\1"),
]


def live_lines(text: str) -> list[tuple[int, str]]:
    """The lines by their index, with those of block comments left empty."""
    live = BLOCK_COMMENT.sub(lambda comment: "\n" * comment[0].count("\n"), text)
    return list(enumerate(live.split("\n")))


def is_assertion(line: str) -> bool:
    """Whether the line is one whole assertion."""
    code = re.sub(TEXT, "", line).rstrip()
    is_closed = all(code.count(a) == code.count(b) for a, b in ("()", "[]", "{}"))
    is_java_chain = "assertThat" in code and not code.endswith(";")
    return bool(ASSERTION.match(line)) and is_closed and not is_java_chain and code[-1] not in ",\\"


def substitution(rules: list[tuple[str, str]]) -> Damage:
    def damage(line: str, _path: str) -> str | None:
        results = (re.sub(pattern, new, line, count=1) for pattern, new in rules)
        return next((result for result in results if result != line), None)

    return damage


def of_assertion(damage: Damage) -> Damage:
    return lambda line, path: damage(line, path) if is_assertion(line) else None


def removed(line: str, path: str) -> str:
    return re.sub(r"\S.*", "pass" if path.endswith(".py") else "", line)


def commented(line: str, path: str) -> str:
    return re.sub(r"(?=\S)", "pass  # " if path.endswith(".py") else "// ", line, count=1)


KINDS: dict[str, Damage] = {
    "another number": of_assertion(substitution([(rf"({EXPECTED})(\d+)\b", r"\g<1>1\2")])),
    "another text": of_assertion(substitution([(rf"({EXPECTED}[\"'])(?![^,]*,.*,)", r"\1x")])),
    "the opposite": of_assertion(substitution(OPPOSITES)),
    "a vaguer matcher": of_assertion(substitution(VAGUER)),
    "removed": of_assertion(removed),
    "commented out": of_assertion(commented),
    "skipped": substitution(SKIPS),
    "no longer collected": substitution(UNCOLLECTED),
}
