#!/usr/bin/env python3
"""Gives the views of an awkward world to a real reader of each format.

Usage: tools.py json|dot|html|locale|link AWKWARD_PROGRAM UNUSED_PROGRAM
A check whose tool is missing is skipped, unless COVEY_REQUIRE_TOOLS=1.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from html.parser import HTMLParser
from pathlib import Path
from typing import Any, NoReturn
from xml.etree import ElementTree

HOSTILE = (
    '"q\' </script><!--<script> <img src=x> &lt; %s @@ \\N \\\n日本語 🐦 \x1b '.encode()
    + b"\xff \xc0\xaf \xed\xa0\x80 \\"
)
# Each byte that is not UTF-8 becomes U+FFFD.
NAME = HOSTILE.decode(errors="replace")
VALUES = "[nan, -inf, 1.5]"
FAULTS = {"coarse": "Too few batches", "tally": "Serial stage", "sync after shower": "Expensive sync point"}
USER_ACTIONS = b"""<script>
document.getElementById("search").value = "mass";
document.getElementById("search").dispatchEvent(new Event("input"));
document.querySelector("#frames button").click();
</script>"""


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
    assert [NAME, f"{{{NAME} = {VALUES}}}"] in data["entities"][0]["components"]

    text = read(folder / "schedule.txt")
    assert NAME.replace("\n", "\\n").replace("\x1b", "\\u001b") in text
    assert "0.5 s" in text


def check_dot(folder: Path) -> None:
    drawn = subprocess.run([tool("dot"), "-Tsvg", folder / "schedule.dot"], capture_output=True, check=True)
    assert not drawn.stderr, drawn.stderr
    lines = [node.text for node in ElementTree.fromstring(drawn.stdout).findall(".//{*}text")]
    for line in [*NAME.replace("\x1b", "\ufffd").split("\n"), "tally", "Mass"]:
        assert line in lines, f"{line!r} is not in {lines}"


class Page(HTMLParser):
    """What a browser made of a report: its tags, and the text that follows each id."""

    def __init__(self, path: Path) -> None:
        super().__init__()
        self.tags: list[str] = []
        self.text = {"": ""}
        self.place = ""
        flags = [
            "--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
            "--disable-background-networking", "--disable-component-update", "--enable-logging=stderr",
            f"--user-data-dir={path.with_suffix('.profile')}",
            *(["--no-sandbox"] if os.geteuid() == 0 else []),
        ]
        command = [tool("chromium"), *flags, "--dump-dom", path.as_uri()]
        shown = subprocess.run(command, capture_output=True, check=True)
        assert b":CONSOLE" not in shown.stderr, shown.stderr
        self.feed(shown.stdout.decode())

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.tags.append(tag)
        self.place = dict(attrs).get("id") or self.place

    def handle_data(self, data: str) -> None:
        self.text[self.place] = self.text.get(self.place, "") + data


def fix_times(path: Path) -> None:
    """Replaces the measured times that advice rests on, so that it does not depend on the machine."""
    page = read(path)
    data = parse_json(data_of(page))
    for frame in data["frames"]:
        frame["work"] = 7_000_000
        for stage in frame["stages"]:
            stage["work"] = stage["path"] = 2_000_000 if stage["name"] in FAULTS else 1000
    path.write_bytes(page.replace(data_of(page), json.dumps(data).replace("<", "\\u003c")).encode())


def check_html(folder: Path) -> None:
    fix_times(folder / "report.html")
    timed, untimed = Page(folder / "report.html"), Page(folder / "untimed.html")
    for page in timed, untimed:
        assert page.tags.count("script") == 2 and "img" not in page.tags
        for place in "title", "graph", "systems", "conflicts", "tables", "entities":
            assert NAME in page.text[place], f"{place} shows {page.text[place]!r}"
        assert VALUES in page.text["entities"] and "prefab" in page.text["entities"]
        assert "2,000 of 1,000,005 shown, 998,005 left out" in page.text["entities-caption"]
        for place in page.text.keys() - {"", "data"}:
            assert not re.search("NaN|undefined|Infinity", page.text[place]), page.text[place]
    assert "No frames were recorded" in untimed.text["advice"]
    for name, fault in FAULTS.items():
        assert f"{fault}: {name}" in timed.text["advice"], timed.text["advice"]
    assert "draw" not in timed.text["advice"]
    assert "coarse" in timed.text["timeline"]

    (folder / "used.html").write_bytes((folder / "report.html").read_bytes() + USER_ACTIONS)
    used = Page(folder / "used.html")
    assert used.text["entities"].count("#") == 4 and "Score" not in used.text["entities"]
    assert used.text["frame-caption"].startswith("frame 0 ")


def check_link(inspecting: str, plain: str) -> None:
    """Only the program that inspects holds any of the code for it."""
    linked = subprocess.check_output([tool("nm"), inspecting], text=True)
    unlinked = subprocess.check_output([tool("nm"), plain], text=True)
    assert "cvy_world_step" in unlinked
    for prefix in "cvy_view_dot", "cvy_profile", "cvy_print", "cvy_outline", "cvy_contents", "report_html":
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
        {"json": check_json, "locale": check_json, "dot": check_dot, "html": check_html}[check](folder)


if __name__ == "__main__":
    main(*sys.argv[1:])
