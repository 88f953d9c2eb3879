"""Totals a Meson test log, counting each case of a cmocka program as one test."""

import json
import re
import sys
from collections import Counter
from pathlib import Path


def main(log: Path) -> None:
    passed = failed = 0
    for line in log.read_text(encoding="utf-8").splitlines():
        test = json.loads(line)
        # A case's outcome follows its RUN line; cmocka's closing list repeats the failures and skips.
        cases = re.findall(
            r"^\[ RUN +\] ([^\n]*)$.*?\[ *(OK|FAILED|SKIPPED|ERROR) *\]", test["stdout"], re.M | re.S
        )
        outcomes = Counter(outcome for _, outcome in cases)
        for name, outcome in cases:
            if outcome == "SKIPPED":
                print(f"skipped: {test['name']}: {name}")
        passed += outcomes["OK"]
        if test["result"] == "SKIP":
            print(f"skipped: {test['name']} {test['stdout'].strip()}")
        elif test["result"] not in ("OK", "EXPECTEDFAIL"):
            failed += max(1, outcomes["FAILED"] + outcomes["ERROR"])
        elif not cases:
            passed += 1
    print(f"{passed} passed, {failed} failed")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
