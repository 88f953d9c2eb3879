"""Builds and runs every complete C program in the manual, and checks its links and the API reference."""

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


def broken_links(page: Path, text: str) -> list[str]:
    prose = re.sub(r"^```.*?^```", "", text, flags=re.S | re.M)
    targets = re.findall(r"\]\(([^)#:]+)[#)]", prose)
    return [f"{page.name}: {link} does not exist" for link in targets if not (page.parent / link).exists()]


def unknown_names(page: Path, text: str, known: str) -> list[str]:
    """Fragments and prose cannot be compiled, but each name in them must exist."""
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
            faults += broken_links(page, text) + unknown_names(page, text, known)
    generated = subprocess.check_output([sys.executable, str(ROOT / "tools/reference.py")], encoding="utf-8")
    if generated != (ROOT / "docs/reference.md").read_text(encoding="utf-8"):
        faults.append("reference.md is out of date: run python3 tools/reference.py > docs/reference.md")
    print("\n".join(faults))
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
