"""Prints the API reference: each declaration of the public headers, under its comment."""

import re
from pathlib import Path

HEADERS = Path(__file__).resolve().parents[1] / "include/covey"
FIRST = ["base", "type", "world", "entity", "query", "system", "batch", "commands", "shared", "jobs"]
PLUMBING = r"^(#ifdef __cplusplus\n.*?#endif|#(?:ifndef|include|endif)[^\n]*|#define COVEY_\w+)\n"


def prose(comment: str) -> str:
    """A comment as Markdown. Its indented lines are a list."""
    lines = [re.sub(r"^ \* ?", "", line) for line in comment.strip().splitlines()]
    text = "\n".join(re.sub(r"^ +(\S.*?)  +", r"- \1: ", line) for line in lines)
    return re.sub(r"`[^`]*`|[*<]", lambda match: match[0] if match[0][0] == "`" else "\\" + match[0], text)


def signatures(code: str) -> str:
    """Drops the bodies of macros and inline wrappers."""
    code = re.sub(r"^(#define \w+\([^)]*\)).*?(?<!\\)$", r"\1", code, flags=re.S | re.M)
    code = re.sub(r"^static inline [^(]*_\(.*?^\}", "", code, flags=re.S | re.M)
    code = re.sub(r"^static inline (.*?\))\n\{.*?^\}", r"\1;", code, flags=re.S | re.M)
    return re.sub(r"\n {8,}(?=\w)", "\n    ", code.replace("CVY_API ", "")).strip()


def section(header: Path) -> str:
    text = re.sub(r"/\* (clang-format|NOLINT).*?\*/\n", "", header.read_text(encoding="utf-8"))
    text = re.sub(r"^#if defined\(_WIN32\).*?#endif\n", "", text, flags=re.S | re.M)
    text = re.sub(PLUMBING, "\n", text, flags=re.S | re.M)
    parts = [f"## {header.name}"]
    for at, part in enumerate(re.split(r"^/\*(.*?)\*/$", text, flags=re.S | re.M)):
        if at % 2:
            parts.append(prose(part))
        elif part.strip():
            code = re.sub(r"\n{3,}", "\n\n", signatures(part))
            parts.append(f"```c fragment\n{code}\n```")
    return "\n\n".join(parts)


def main() -> None:
    rest = sorted({path.stem for path in HEADERS.glob("*.h")} - {*FIRST, "covey", "finder", "macros"})
    print("# API reference\n\nGenerated from `include/covey/` by `tools/reference.py`.\n")
    print("\n\n".join(section(HEADERS / f"{name}.h") for name in FIRST + rest))


if __name__ == "__main__":
    main()
