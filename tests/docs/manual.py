"""Runs the manual's programs in one language.

    manual.py c LIBRARY COMPILER...    also compiles the fragments, and checks links and the API reference
    manual.py cpp LIBRARY COMPILER...
    manual.py python                   with this interpreter, which must find the covey package
"""

import re
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


@dataclass(frozen=True)
class Language:
    """How to run the manual's programs in one language, by the word that opens their code blocks."""

    fence: str
    suffix: str
    commands: Callable[[Path], list[list[str]]]  # that build and run a source file, in order


def compiled(fence: str, standard: str, library: str, compiler: list[str]) -> Language:
    def commands(source: Path) -> list[list[str]]:
        program = str(source.with_suffix(""))
        flags = [f"-std={standard}", "-Wall", "-Wextra", "-Wpedantic", "-Werror", f"-I{ROOT / 'include'}"]
        return [[*compiler, *flags, str(source), library, "-pthread", "-lm", "-o", program], [program]]

    return Language(fence, f".{fence}", commands)


PYTHON = Language("python", ".py", lambda source: [[sys.executable, "-W", "error", str(source)]])


def pages() -> list[Path]:
    return [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def run_programs(language: Language) -> list[str]:
    """A block of plain text that directly follows a program, as ```output, is what it must print."""
    faults = []
    block = rf"^```{language.fence}\n(.*?)^```\n(?:\n```output\n(.*?)^```)?"
    programs = [
        (page, number, code, output)
        for page in pages()
        for number, (code, output) in enumerate(re.findall(block, page.read_text("utf-8"), re.S | re.M), 1)
    ]
    with tempfile.TemporaryDirectory() as folder:
        for page, number, code, output in programs:
            source = Path(folder) / f"{page.stem}_{number}{language.suffix}"
            source.write_text(code, encoding="utf-8")
            for command in language.commands(source):
                run = subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, check=False)
                if run.returncode:
                    faults.append(f"{page.name}: {language.fence} program {number} does not build or run")
                    break
            else:
                printed = run.stdout.decode(errors="replace")
                if output and printed != output:
                    faults.append(f"{page.name}: {language.fence} program {number} printed:\n{printed}")
    return faults if programs else [f"the manual has no {language.fence} program"]


def compile_fragments(page: Path, text: str, compiler: list[str]) -> list[str]:
    """A fragment is definitions and then statements. Unless it has an include, it gets fragments.h."""
    faults = []
    for number, code in enumerate(re.findall(r"^```c fragment\n(.*?)^```", text, re.S | re.M), 1):
        split = max((found.end() for found in re.finditer(r"^(}|CVY_.*;)$", code, re.M)), default=0)
        prelude = "" if code.startswith("#include") else '#include "docs/fragments.h"\n'
        source = f"{prelude}{code[:split]}\nvoid fragment(void)\n{{\n{code[split:]}}}\n"
        includes = [f"-I{ROOT / folder}" for folder in ("include", "tests")]
        check = [*compiler, "-Wall", "-Wno-unused", "-Werror", *includes, "-fsyntax-only", "-xc", "-"]
        if subprocess.run(check, input=source, encoding="utf-8", check=False).returncode:
            faults.append(f"{page.name}: fragment {number} does not compile")
    return faults


def without_code(text: str) -> str:
    return re.sub(r"^```.*?^```", "", text, flags=re.S | re.M)


def anchors(page: Path) -> set[str]:
    """The names that GitHub gives to a page's headings."""
    headings = re.findall(r"^#+ (.*)", without_code(page.read_text("utf-8")), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def broken_links(page: Path, text: str) -> list[str]:
    faults = []
    for path, anchor in re.findall(r"\]\(([^)#:]*)(#[^)]+)?\)", without_code(text)):
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor[1:] not in anchors(target)):
            faults.append(f"{page.name}: {path}{anchor} does not exist")
    return faults


def unknown_names(page: Path, text: str, known: str) -> list[str]:
    """Prose cannot be compiled, but each name in it must exist."""
    names = set(re.findall(r"\b(?:cvy|CVY)_\w+", text))
    return [f"{page.name}: {name} is in no source file" for name in sorted(names) if name not in known]


def check_pages(compiler: list[str]) -> list[str]:
    folders = ("include", "src", "jobs", "addons")
    sources = [path for folder in folders for path in (ROOT / folder).rglob("*.[ch]")]
    known = "".join(path.read_text(encoding="utf-8") for path in sources)
    faults = []
    for page in pages():
        text = page.read_text(encoding="utf-8")
        if page.name != "reference.md":
            faults += compile_fragments(page, text, compiler)
        faults += broken_links(page, text) + unknown_names(page, text, known)
    generated = subprocess.check_output([sys.executable, str(ROOT / "tools/reference.py")], encoding="utf-8")
    if generated != (ROOT / "docs/reference.md").read_text(encoding="utf-8"):
        faults.append("reference.md is out of date: run python3 tools/reference.py > docs/reference.md")
    return faults


def main() -> int:
    language, *rest = sys.argv[1:]
    if language == "python":
        faults = run_programs(PYTHON)
    elif language == "cpp":
        faults = run_programs(compiled("cpp", "c++17", rest[0], rest[1:]))
    else:
        faults = run_programs(compiled("c", "c11", rest[0], rest[1:])) + check_pages(rest[1:])
    print("\n".join(faults))
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
