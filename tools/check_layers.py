#!/usr/bin/env python3
"""Checks that each file of the core includes only its own layer and lower ones.

Usage: check_layers.py [ROOT]. Prints each include that points up, and exits with 1 if there is any.
"""

import re
import sys
from pathlib import Path

# From low to high. Each is a folder of src/, except jobs/, which lies beside src/.
LAYERS = """base jobs context types tables change state features query commands schedule inspect world parcels
            shards""".split()
INCLUDE = re.compile(r'\s*#\s*include\s*["<]((?:\.\./)*([^/">]+)/[^">]+)[">]')


def faults_of(root: Path, path: Path) -> list[str]:
    name = path.relative_to(root)
    layer = name.parts[1] if name.parts[0] == "src" else name.parts[0]
    if layer not in LAYERS:
        return [f"{name}: lies in no layer; add its folder to LAYERS in tools/check_layers.py"]
    higher = LAYERS[LAYERS.index(layer) + 1:]
    return [
        f"{name}:{number}: {layer}/ includes {match[1]}, which is in a higher layer"
        for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), 1)
        if (match := INCLUDE.match(line)) and match[2] in higher
    ]


def main() -> int:
    root = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).resolve().parent.parent
    paths = sorted([*root.glob("src/**/*.[ch]"), *root.glob("jobs/**/*.[ch]")])
    faults = [fault for path in paths for fault in faults_of(root, path)]
    if not paths:
        faults.append(f"{root} has no sources in src/ or jobs/")
    for fault in faults:
        print(fault, file=sys.stderr)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
