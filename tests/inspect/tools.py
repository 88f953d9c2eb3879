#!/usr/bin/env python3
"""Gives the views of an awkward world to a real reader of each format. tests/page does so for the HTML.

Usage: tools.py json|dot|locale|link AWKWARD_PROGRAM UNUSED_PROGRAM
A check whose tool is missing is skipped, unless COVEY_REQUIRE_TOOLS=1.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any, NoReturn
from xml.etree import ElementTree

HOSTILE = (
    '"q\' </script><!--<script> <img src=x> &lt; %s @@ \\N \\\n日本語 🐦 \x1b '.encode()
    + b"\xff \xc0\xaf \xed\xa0\x80 \\"
)
# Each byte that is not UTF-8 becomes U+FFFD.
NAME = HOSTILE.decode(errors="replace")
VALUES = ["nan", "-inf", "1.5"]


def skip(what: str) -> NoReturn:
    print(f"{what} is not installed")
    sys.exit(1 if os.environ.get("COVEY_REQUIRE_TOOLS") == "1" else 77)


def tool(name: str) -> str:
    return shutil.which(name) or skip(name)


def write_views(program: str, folder: Path, **environment: str) -> str:
    """Returns the decimal point that the program ran under."""
    command: list[str | bytes | Path] = [program, folder, HOSTILE]
    environment = {**os.environ, "LC_ALL": "C", **environment}
    return subprocess.check_output(command, env=environment, text=True).strip()


def read(path: Path) -> str:
    return path.read_bytes().decode()


def parse_json(text: str) -> Any:
    def refuse(word: str) -> NoReturn:
        raise ValueError(f"{word} is not JSON")

    return json.loads(text, parse_constant=refuse)


def data_of(page: str) -> str:
    return page.split('type="application/json">')[1].split("</script>")[0]


def check_json(folder: Path) -> None:
    spans = [event for event in parse_json(read(folder / "trace.json"))["traceEvents"] if event["ph"] == "X"]
    assert {NAME, "coarse", "sync after shower", "frame 4"} <= {span["name"] for span in spans}
    assert sum(span["dur"] for span in spans if span["name"] == "coarse") >= 5 * 2000, "not microseconds"
    ends: dict[int, float] = {}
    for span in spans:
        assert span["ts"] >= ends.get(span["tid"], 0) - 1e-4, f"{span} overlaps the span before it"
        ends[span["tid"]] = span["ts"] + span["dur"]

    page = read(folder / "report.html")
    assert len(page) < 400_000
    data = parse_json(data_of(page))
    assert data["name"] == data["entities"][0]["name"] == NAME
    values = [[NAME, -1, index, "", text] for index, text in enumerate(VALUES)]
    assert {"name": NAME, "values": values} in data["entities"][0]["components"]

    text = read(folder / "schedule.txt")
    assert NAME.replace("\n", "\\n").replace("\x1b", "\\u001b") in text
    assert "0.5 s" in text


def check_dot(folder: Path) -> None:
    drawn = subprocess.run([tool("dot"), "-Tsvg", folder / "schedule.dot"], capture_output=True, check=True)
    assert not drawn.stderr, drawn.stderr
    lines = [node.text for node in ElementTree.fromstring(drawn.stdout).findall(".//{*}text")]
    for line in [*NAME.replace("\x1b", "\ufffd").split("\n"), "tally", "Mass"]:
        assert line in lines, f"{line!r} is not in {lines}"


def check_link(inspecting: str, plain: str) -> None:
    """Only the program that inspects holds any of the code for it."""
    linked = subprocess.check_output([tool("nm"), inspecting], text=True)
    unlinked = subprocess.check_output([tool("nm"), plain], text=True)
    assert "cvy_world_step" in unlinked
    for prefix in "cvy_view_dot", "cvy_profile", "cvy_print", "cvy_outline", "cvy_contents", "page_html":
        assert prefix in linked and prefix not in unlinked, prefix


def main(check: str, program: str, plain: str) -> None:
    if check == "link":
        check_link(program, plain)
        return
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        if check == "locale":
            if subprocess.call([tool("localedef"), "-i", "de_DE", "-f", "ISO-8859-1", folder / "comma"]):
                skip("the de_DE locale's source")
            assert write_views(program, folder, LOCPATH=name, LC_ALL="comma") == ","
        else:
            write_views(program, folder)
        {"json": check_json, "locale": check_json, "dot": check_dot}[check](folder)


if __name__ == "__main__":
    main(*sys.argv[1:])
