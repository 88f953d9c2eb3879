"""Runs the C programs in the manual, compiles its fragments, and checks its links and the API reference."""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def run_programs(page: Path, text: str, library: str, compiler: list[str], folder: Path) -> list[str]:
    faults = []
    for number, code in enumerate(re.findall(r"^```c\n(.*?)^```", text, re.S | re.M), 1):
        source = folder / f"{page.stem}_{number}.c"
        source.write_text(code, encoding="utf-8")
        program = str(source.with_suffix(""))
        flags = ["-std=c11", "-Wall", "-Wextra", "-Wpedantic", "-Werror", f"-I{ROOT / 'include'}"]
        build = [*compiler, *flags, str(source), library, "-pthread", "-lm", "-o", program]
        if subprocess.call(build) or subprocess.call([program], cwd=folder, stdout=subprocess.DEVNULL):
            faults.append(f"{page.name}: program {number} does not build or run")
    return faults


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


def broken_links(page: Path, text: str) -> list[str]:
    prose = re.sub(r"^```.*?^```", "", text, flags=re.S | re.M)
    targets = re.findall(r"\]\(([^)#:]+)[#)]", prose)
    return [f"{page.name}: {link} does not exist" for link in targets if not (page.parent / link).exists()]


def unknown_names(page: Path, text: str, known: str) -> list[str]:
    """Prose cannot be compiled, but each name in it must exist."""
    names = set(re.findall(r"\b(?:cvy|CVY)_\w+", text))
    return [f"{page.name}: {name} is in no source file" for name in sorted(names) if name not in known]


def main() -> int:
    library, *compiler = sys.argv[1:]
    sources = [path for folder in ("include", "src", "jobs") for path in (ROOT / folder).rglob("*.[ch]")]
    known = "".join(path.read_text(encoding="utf-8") for path in sources)
    faults = []
    with tempfile.TemporaryDirectory() as folder:
        for page in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]:
            text = page.read_text(encoding="utf-8")
            faults += run_programs(page, text, library, compiler, Path(folder))
            if page.name != "reference.md":
                faults += compile_fragments(page, text, compiler)
            faults += broken_links(page, text) + unknown_names(page, text, known)
    generated = subprocess.check_output([sys.executable, str(ROOT / "tools/reference.py")], encoding="utf-8")
    if generated != (ROOT / "docs/reference.md").read_text(encoding="utf-8"):
        faults.append("reference.md is out of date: run python3 tools/reference.py > docs/reference.md")
    print("\n".join(faults))
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
