#!/usr/bin/env python3
"""Checks what lets Covey compile with MSVC and without POSIX.

Outside src/base/, the core uses no compiler extension and no call of the operating system. The public C
headers keep their extensions in macros.h and base.h, and their macros suit MSVC's traditional preprocessor.

Usage: check_dialect.py [ROOT]. Prints each fault, and exits with 1 if there is any.
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

COMMENT_OR_TEXT = re.compile(r"""/\*.*?\*/|//[^\n]*|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'""", re.DOTALL)
STANDARD_HEADERS = """assert ctype errno float inttypes limits math stdarg stdatomic stdbool stddef stdint
                      stdio stdlib string""".split()
UNPORTABLE = re.compile(
    r"\b__(?!(?:VA_ARGS__|FILE__|LINE__|func__|cplusplus)\b)\w+"
    r"|\b(?:typeof|asm|_Pragma|ssize_t|pthread_\w+|PTHREAD_\w+|sched_\w+)\b"
    r"|#\s*pragma\b"
    rf"|#\s*include\s*<(?!covey/|(?:{'|'.join(STANDARD_HEADERS)})\.h>)[^>]*>"
)
DEFINITION = re.compile(r"#\s*define\s+(\w+)\(([^)]*)\)((?:\\\n|.)*)")


def code_of(path: Path) -> str:
    """A file's text without comments and literals, with each line in its place."""
    text = path.read_text(encoding="utf-8")
    return COMMENT_OR_TEXT.sub(lambda match: " " + "\n" * match[0].count("\n"), text)


def line_at(code: str, offset: int) -> int:
    return code.count("\n", 0, offset) + 1


def arguments_at(body: str, start: int) -> list[str]:
    """The arguments of the call whose opening parenthesis lies just before `start`."""
    arguments = [""]
    depth = 0
    for character in body[start:]:
        depth += (character == "(") - (character == ")")
        if depth < 0:
            break
        if character == "," and depth == 0:
            arguments.append("")
        else:
            arguments[-1] += character
    return [argument.strip(" \\\n") for argument in arguments]


def extension_faults(name: Path, code: str) -> Iterator[str]:
    for match in UNPORTABLE.finditer(code):
        yield f"{name}:{line_at(code, match.start())}: {match[0]} belongs in src/base/ or macros.h"


def forwarding_faults(headers: dict[Path, str]) -> Iterator[str]:
    """Finds each call that fills another macro's named parameters from __VA_ARGS__ without CVY_EXPAND_."""
    named: dict[str, int] = {}
    for code in headers.values():
        for macro in DEFINITION.finditer(code):
            count = sum(parameter.strip() != "..." for parameter in macro[2].split(","))
            named[macro[1]] = max(count, named.get(macro[1], 0))
    for name, code in headers.items():
        for macro in DEFINITION.finditer(code):
            body = macro[3]
            for call in re.finditer(r"(\w+)\(", body):
                fills_named = "__VA_ARGS__" in arguments_at(body, call.end())[:named.get(call[1], 0)]
                if fills_named and not body[:call.start()].rstrip(" \\\n").endswith("CVY_EXPAND_("):
                    line = line_at(code, macro.start())
                    yield f"{name}:{line}: {macro[1]} must call {call[1]} inside CVY_EXPAND_"


def main() -> int:
    root = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).resolve().parent.parent

    def read(pattern: str) -> dict[Path, str]:
        return {path.relative_to(root): code_of(path) for path in sorted(root.glob(pattern))}

    headers = read("include/covey/*.h")
    core = read("src/**/*.[ch]") | read("jobs/**/*.[ch]")
    faults = list(forwarding_faults(headers))
    for name, code in (headers | core).items():
        if not name.as_posix().startswith(("src/base/", "include/covey/macros.h", "include/covey/base.h")):
            faults += extension_faults(name, code)
    if not headers or not core:
        faults.append(f"{root} has no headers or no sources")
    for fault in faults:
        print(fault, file=sys.stderr)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
