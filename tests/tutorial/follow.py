"""Follows docs/tutorial.md: builds game.c as it stands after each step, and checks what it prints.

Usage: follow.py LIBRARY COMPILER... The last step runs until it is stopped, so it is only compiled.
"""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def main() -> None:
    library, *compiler = sys.argv[1:]
    compiler += ["-std=c11", "-Wall", "-Wextra", "-Wpedantic", "-Werror", "-Wno-unused-function"]
    compiler += [f"-I{ROOT / 'include'}", f"-I{ROOT / 'addons/explorer/include'}"]
    page = (ROOT / "docs/tutorial.md").read_text(encoding="utf-8")
    steps = re.findall(r"^```c step\n(.*?)^```\n(?:\n```output\n(.*?)^```)?", page, re.S | re.M)
    assert len(steps) == len(re.findall(r"^## \d", page, re.M)) > 0
    game = ""
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder) / "game.c"
        for number, (code, expected) in enumerate(steps, 1):
            game = game.partition("int main(void)")[0] + code
            source.write_text(game, encoding="utf-8")
            if number == len(steps):
                subprocess.run([*compiler, "-fsyntax-only", source], check=True)
                continue
            program = Path(folder) / f"step{number}"
            subprocess.run([*compiler, source, library, "-pthread", "-o", program], check=True)
            printed = subprocess.check_output([program], encoding="utf-8", stderr=subprocess.STDOUT)
            assert printed == expected, f"step {number} printed:\n{printed}"


if __name__ == "__main__":
    main()
