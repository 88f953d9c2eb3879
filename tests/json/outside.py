#!/usr/bin/env python3
"""Checks the addon's programs from outside: by a real validator, in other locales, and against the manual.

Usage: outside.py schema|locale|manual|dump|compare PROGRAM MANUAL_PROGRAM COVEY_DUMP
       outside.py extract    prints the manual's program
A check whose tool is missing is skipped, unless COVEY_REQUIRE_TOOLS=1.
"""

import importlib
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NoReturn

TESTS = Path(__file__).resolve().parents[1]
HARBOUR = TESTS / "json/harbour.json"
RELEASED = TESTS / "save/format-1.cvy"
OLD_GAME = TESTS / "versions/old-game.cvy"


@dataclass(frozen=True)
class Programs:
    scenes: Path
    manual: Path
    dump: Path


def skip(what: str) -> NoReturn:
    print(f"{what} is not installed")
    sys.exit(1 if os.environ.get("COVEY_REQUIRE_TOOLS") == "1" else 77)


def run(*command: str | Path, status: int = 0, stdin: bytes = b"", **environment: str) -> str:
    """Returns what the command printed, on either stream."""
    environment = {**os.environ, "LC_ALL": "C", **environment}
    done = subprocess.run(command, env=environment, input=stdin, capture_output=True, check=False)
    printed = (done.stdout + done.stderr).decode()
    assert done.returncode == status, f"{command} gave status {done.returncode}: {printed}"
    return printed


def block(fence: str) -> str:
    manual = (TESTS.parent / "docs/json.md").read_text("utf-8")
    return str(re.findall(rf"^```{fence}\n(.*?)^```", manual, re.S | re.M)[0])


def write(name: str, text: str) -> str:
    Path(name).write_text(text, "utf-8")
    return name


def check_schema(programs: Programs) -> None:
    try:
        validator_class = importlib.import_module("jsonschema").Draft7Validator
    except ImportError:
        skip("python3-jsonschema")
    schema = json.loads(run(programs.scenes, "schema"))
    validator_class.check_schema(schema)
    validator = validator_class(schema)
    validator.validate(json.loads(HARBOUR.read_bytes()))
    validator.validate(json.loads(run(programs.scenes, HARBOUR)))
    gun = next(entry for entry in schema["definitions"].values() if entry.get("title") == "Gun")
    assert gun["properties"]["range"]["default"] == 20 and gun["properties"]["mode"]["default"] == "single"

    mistakes: list[Any] = [
        {"Gnu": {}},
        {"Gun": {"rnage": 1}},
        {"Gun": {"mode": "brust"}},
        {"Position": {"x": "1,5"}},
        {"Numbers": {"u8": 256}},
        {"Order": {"urgency": 8}},
        {"Ship": {"slots": [1, 2, 3, 4]}},
        {"Ship": {"sides": [{}, {}, {}]}},
        {"Ship": {"call": "12345678"}},
        {"Aim": {"target": 3}},
        {"Route": {"a": 1}},
        {"Boss": {"x": 1}},
        {"Selected": 1},
    ]
    scenes = [{"entities": [{"children": [{"components": mistake}]}]} for mistake in mistakes]
    for scene in [*scenes, {"entitys": []}, {"resources": {"Boss": {}}}, {"prefabs": [{"nmae": "a"}]}]:
        assert not validator.is_valid(scene), f"the schema allows {scene}"
        run(programs.scenes, write("mistake.json", json.dumps(scene)), status=1)


def check_locale(programs: Programs) -> None:
    if not shutil.which("localedef") or not Path("/usr/share/i18n/locales/de_DE").exists():
        skip("locales")
    expected = [run(programs.scenes, argument) for argument in (str(HARBOUR), "schema")]
    assert '"range": 60.5' in expected[0]
    # Pashto's decimal point takes two bytes.
    for name, point in (("de_DE", ","), ("ps_AF", "\u066b")):
        run("localedef", "-f", "UTF-8", "-i", name, f"./{name}.UTF-8")
        inside = {"LC_ALL": f"{name}.UTF-8", "LOCPATH": os.getcwd()}
        # glibc's newlocale leaks its copy of LOCPATH, which only this test sets.
        inside["LSAN_OPTIONS"] = "print_suppressions=0:suppressions=" + write("leaks", "leak:argz_add_sep\n")
        assert run(programs.scenes, "point", status=0, stdin=b"", **inside) == point
        for argument, text in zip((str(HARBOUR), "schema"), expected):
            assert run(programs.scenes, argument, status=0, stdin=b"", **inside) == text


def check_manual(programs: Programs) -> None:
    write("level.json", block("json"))
    assert run(programs.manual) == "5 60\n"
    saved = Path("saved.json").read_text("utf-8")
    write("level.json", saved)
    assert run(programs.manual) == "5 60\n" and Path("saved.json").read_text("utf-8") == saved
    write("level.json", block("json").replace('"range"', '"rnage"'))
    assert run(programs.manual, status=1) == block("text")


def flatten(entities: list[Any]) -> list[Any]:
    return [each for entity in entities for each in (entity, *flatten(entity.get("children", [])))]


def check_dump(programs: Programs) -> None:
    game = json.loads(run(programs.dump, OLD_GAME))
    ann, bob, _, gone = game["entities"]
    assert game["resources"] == {"Score": 1234}
    assert ann["components"]["Hero"]["title"] == "Zoë"
    assert ann["components"]["Hero"]["bag"] == [{"item": 8, "count": 9}, {"item": 10, "count": 11}]
    assert ann["components"]["Note"] == {"$saved": "09"}
    assert ann["components"]["Raw"] == {"$bytes": "2c000000"}
    assert bob["components"]["Hero"]["friend"] == "#" + ann["id"]
    assert bob["components"]["Debts"] == [5, 6, 7] and bob["enabled"] == {"Shield": False}
    assert gone["components"] == {"Ticket": 77, "cvy_destroyed": {}}

    released = run(programs.dump, RELEASED)
    captain = next(entity for entity in json.loads(released)["entities"] if "children" in entity)
    assert bytes.fromhex(captain["components"]["Title"]["$saved"]) == b"Captain"
    mate = captain["children"][0]
    assert mate["components"]["Aim"] == {"mode": 2, "target": "#" + captain["id"], "label": "up"}
    assert b"north by north-west\0".hex() in json.loads(released)["blobs"]
    assert run(programs.dump, "/dev/stdin", stdin=RELEASED.read_bytes()) == released

    # A dump is a scene, with the enums' names, and the program that has the types loads it.
    run(programs.scenes, HARBOUR, "harbour.cvy")
    dumped = run(programs.dump, "harbour.cvy")
    assert '"mode": "burst"' in dumped
    assert run(programs.scenes, write("dumped.json", dumped)) == run(programs.scenes, HARBOUR)

    run(programs.scenes, write("empty.json", "{}"), "deep.cvy", "deep")
    roots = json.loads(run(programs.dump, "deep.cvy"))["entities"]
    assert len(flatten(roots)) == 3 * 256 + 1
    assert roots[1]["parent"] == "#" + flatten(roots[:1])[-1]["id"]

    Path("cut.cvy").write_bytes(RELEASED.read_bytes()[:-9])
    assert re.fullmatch(r"covey-dump: cut\.cvy: .*truncated.*\n", run(programs.dump, "cut.cvy", status=2))
    assert "missing.cvy: cannot read" in run(programs.dump, "missing.cvy", status=2)
    assert "empty.json" in run(programs.dump, "empty.json", status=2)
    assert "--json: there is no such option" in run(programs.dump, "--json", status=2)
    assert run(programs.dump, status=2) == run(programs.dump, "--help")


def check_compare(programs: Programs) -> None:
    def difference(old: str, new: str, *change: str) -> str:
        write("changed.json", HARBOUR.read_text("utf-8").replace(old, new))
        run(programs.scenes, "changed.json", "second.cvy", *change)
        return run(programs.dump, "first.cvy", "second.cvy", status=1)

    run(programs.scenes, HARBOUR, "first.cvy")
    for save in (Path("first.cvy"), RELEASED, OLD_GAME):
        assert run(programs.dump, save, save) == ""
    line = r"entity \d+ .*: Ship\.slots\[1\] is 2 in the first world and 5 in the second\n"
    assert re.fullmatch(line, difference('"slots": [1, 2]', '"slots": [1, 5]'))
    assert "resource Title has a different saved form" in difference("506f7274", "506f7275")
    assert '"?[2J"' in difference("OK-1", "\\u001b[2J")
    assert difference("", "", "step") == "the frame is 0 in the first world and 1 in the second\n"
    assert "differ in the events" in difference("", "", "event")
    assert "differ in the blobs" in difference('["00ff"]', "[]")
    assert run(programs.dump, RELEASED, OLD_GAME, status=1)
    assert "missing.cvy" in run(programs.dump, "first.cvy", "missing.cvy", status=2)


def main() -> None:
    name, *paths = sys.argv[1:]
    if name == "extract":
        print(block("c json"), end="")
        return
    programs = Programs(*(Path(path).resolve() for path in paths))
    checks = (check_schema, check_locale, check_manual, check_dump, check_compare)
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        {check.__name__: check for check in checks}["check_" + name](programs)


if __name__ == "__main__":
    main()
