"""Runs an example as its users do, and checks what it prints and writes.

Usage: check.py EXAMPLE BATTLE [PACKAGE...], or check.py PYTHON_EXAMPLE LIBRARY. The packages are the optional
ones that the example was built with: chipmunk, explorer, sdl.
"""

import contextlib
import http.client
import json
import os
import re
import signal
import struct
import subprocess
import sys
import tempfile
import time
import unittest
from pathlib import Path
from typing import Any, Iterator

PROGRAM = Path(sys.argv[1]).resolve()
COMPANION = str(Path(sys.argv[2]).resolve())
COMMAND = [sys.executable, str(PROGRAM), "--library", COMPANION] if PROGRAM.suffix else [str(PROGRAM)]
PACKAGES = sys.argv[3:]
LEVEL = Path(__file__).resolve().parents[2] / "examples/skirmish/level.json"

# Several chunks, and long enough for units to die and their ids to be reused. Rollback simulates each frame
# many times and Python is slow, and an atom of the melt has many neighbours, so those three get less.
ENTITIES = 500 if PROGRAM.name in ("rollback", "melt") else 2500
FRAMES = 4 if PROGRAM.suffix else 60

# OpenMP's idle threads would otherwise spin, many to a core.
ENVIRONMENT = {**os.environ, "OMP_WAIT_POLICY": "passive", "SDL_VIDEODRIVER": "dummy",
               "SDL_RENDER_DRIVER": "software"}

needs_explorer = unittest.skipUnless("explorer" in PACKAGES, "built without the explorer")


def run(*flags: object, command: list[str] = COMMAND) -> subprocess.CompletedProcess[str]:
    """Later flags override the sizes given here."""
    words = [str(flag) for flag in ("--entities", ENTITIES, "--frames", FRAMES, *flags)]
    return subprocess.run(command + words, capture_output=True, text=True, env=ENVIRONMENT, check=False)


class Explored:
    """The example under --explore, reached at the address that it prints."""

    def __init__(self, process: subprocess.Popen[str]) -> None:
        self.process = process
        assert process.stdout
        address = r"explore at http://127\.0\.0\.1:(\d+)/\?token=([0-9a-f]{32})\n"
        match = next(filter(None, (re.fullmatch(address, line) for line in process.stdout)))
        self.port, self.token = int(match[1]), match[2]

    def ask(self, path: str, **body: object) -> Any:
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)) as connection:
            connection.request("POST" if body else "GET", "/api/" + path, json.dumps(body) if body else None,
                               {"Authorization": "Bearer " + self.token})
            return json.load(connection.getresponse())

    def step(self, frames: int) -> int:
        """Returns the frame at which the world is paused afterwards."""
        status = self.ask("time", step=frames)
        while status["steps"]:
            time.sleep(0.01)
            status = self.ask("status")
        return int(status["frame"])

    def interrupt(self) -> tuple[int, str, str]:
        self.process.send_signal(signal.SIGINT)
        output, errors = self.process.communicate(timeout=60)
        return self.process.returncode, errors, output


@contextlib.contextmanager
def explore(*flags: object) -> Iterator[Explored]:
    words = [str(flag) for flag in ("--entities", ENTITIES, "--explore", *flags)]
    with subprocess.Popen(COMMAND + words, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True,
                          env=ENVIRONMENT) as process:
        try:
            yield Explored(process)
        finally:
            process.kill()


class ExampleTest(unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def output(self, *flags: object, command: list[str] = COMMAND) -> str:
        result = run(*flags, command=command)
        self.assertEqual((result.returncode, result.stderr), (0, ""), flags)
        self.assertRegex(result.stdout, r"(\A|\n)hash [0-9a-f]{16}\n\Z")
        return result.stdout

    def hash(self, *flags: object, command: list[str] = COMMAND) -> str:
        return self.output(*flags, command=command).split()[-1]

    def assert_fails(self, status: int, culprit: object, *flags: object) -> None:
        result = run(*flags)
        self.assertEqual(result.returncode, status, (flags, result.stderr))
        self.assertIn(str(culprit), result.stderr)
        self.assertNotRegex(result.stdout, r"(?m)^hash ")

    def assert_exploring_keeps_the_hash(self, *flags: object) -> None:
        with explore(*flags) as example:
            frame = example.step(4)
            self.assertTrue(example.ask("entities")["entities"])
            self.assertTrue(example.ask("schedule")["systems"])
            # These two keep state outside the world.
            if PROGRAM.name in ("lifecycle", "rollback"):
                self.assertIn("error", example.ask("time", seek=frame - 3))
            else:
                self.assertEqual(example.ask("time", seek=frame - 3)["frame"], frame - 3)
            frame = example.step(2)
            status, errors, output = example.interrupt()
        self.assertEqual((status, errors), (0, ""))
        self.assertEqual(output.split()[-1], self.hash(*flags, "--frames", frame))


class Every(ExampleTest):
    @needs_explorer
    def test_a_run_that_is_explored_and_interrupted_ends_with_the_hash_of_its_frame(self) -> None:
        self.assert_exploring_keeps_the_hash()

    def test_exploring_for_some_frames_works_or_names_what_is_missing(self) -> None:
        if "explorer" in PACKAGES:
            self.assertEqual(self.hash("--explore", "--frames", 2), self.hash("--frames", 2))
        else:
            self.assert_fails(1, "CivetWeb", "--explore")

    def test_every_worker_count_gives_one_hash(self) -> None:
        hashes = {workers: self.hash("--workers", workers) for workers in (1, 2, 3, 8, 32)}
        self.assertEqual(len(set(hashes.values())), 1, hashes)

    def test_the_hash_follows_seed_and_frames(self) -> None:
        hashes = {self.hash("--frames", frames, "--seed", seed) for frames, seed in [(1, 1), (2, 1), (1, 2)]}
        self.assertEqual(len(hashes), 3)

    def test_nothing_to_do_is_no_error(self) -> None:
        self.hash("--entities", 0)
        self.hash("--entities", 1)
        self.hash("--frames", 0)

    def test_bad_flags_are_named_and_give_status_2(self) -> None:
        self.assert_fails(2, "--speed", "--speed", 3)
        self.assert_fails(2, "--frames", "--frames")
        self.assert_fails(2, "many", "--entities", "many")
        self.assert_fails(2, "-1", "--workers=-1")

    def test_help_lists_the_flags(self) -> None:
        result = run("--help")
        self.assertEqual(result.returncode, 0)
        for flag in ("--entities", "--frames", "--workers", "--seed", "--explore"):
            self.assertIn(flag, result.stdout)


class Compiled(ExampleTest):
    def test_chaos_keeps_the_hash(self) -> None:
        expected = self.hash("--workers", 1)
        self.assertEqual(self.hash("--workers", 1, "--chaos", 7), expected)
        self.assertEqual(self.hash("--workers", 3, "--chaos", 8), expected)

    def test_a_save_and_load_halfway_keeps_the_hash(self) -> None:
        path = self.folder / "half.covey"
        halfway = self.hash("--frames", FRAMES // 2, "--workers", 1, "--save", path)
        loading = ("--load", path, "--workers", 3, "--entities", 7, "--seed", 99)
        self.assertEqual(self.hash(*loading, "--frames", 0), halfway)
        self.assertEqual(self.hash(*loading, "--frames", FRAMES // 2), self.hash())

    def test_a_bad_file_is_named(self) -> None:
        path = self.folder / "text.covey"
        self.assert_fails(1, path, "--load", path)
        path.write_text("not a world")
        self.assert_fails(1, path, "--load", path)
        self.assert_fails(1, path / "x", "--save", path / "x", "--frames", 1)

    @unittest.skipIf(PROGRAM.name in ("battle", "host_pool", "rollback"), "these all run the battle")
    def test_the_world_of_another_example_is_refused(self) -> None:
        path = self.folder / "battle.covey"
        self.hash("--save", path, "--frames", 1, command=[COMPANION])
        self.assert_fails(1, "another program", "--load", path)

    def test_views_are_written_and_keep_the_hash(self) -> None:
        dot, trace, report = (self.folder / name for name in ("graph.dot", "trace.json", "report.html"))
        output = self.output("--frames", 3, "--schedule", "--dot", dot, "--trace", trace, "--report", report)
        self.assertEqual(output.split()[-1], self.hash("--frames", 3))
        self.assertIn("simulation", output)
        self.assertIn("digraph", dot.read_text(encoding="utf-8"))
        self.assertIn("X", {event["ph"] for event in json.loads(trace.read_bytes())["traceEvents"]})
        self.assertIn("</html>", report.read_text(encoding="utf-8"))
        self.assert_fails(1, dot / "x", "--frames", 1, "--report", dot / "x")

    def test_the_summary_has_workers_and_frame_time(self) -> None:
        output = self.output("--workers=3", "--frames=2")
        self.assertIn("2 frames, 3 workers", output)
        self.assertRegex(output, r"median [\d.]+ ms, 99th percentile [\d.]+ ms")


class Balls(ExampleTest):
    def test_numbers_are_read_as_people_write_them(self) -> None:
        for text in ("1500", "1,500", "1_500", "1.5k", "1.5K", "1.5e3", "15E+2", "0.0015M"):
            self.assertIn(" 1500 entities", self.output("--entities", text, "--frames", 0))

    def test_doubtful_numbers_are_refused(self) -> None:
        for text in ("1.5", "1.000", "1,5", "1e", "1e-3", "1.2345k", "1kk", " 1", "0x10", "2e19", 2**64):
            self.assert_fails(2, f'"{text}"', "--seed", text)
        self.assert_fails(2, "1024", "--workers", 1025)
        self.assert_fails(2, "--png", "--png", "--seed", 1)

    def test_the_picture_shows_the_last_frame_and_keeps_the_hash(self) -> None:
        one, many, earlier = (self.folder / name for name in ("one.png", "many.png", "earlier.png"))
        self.assertEqual(self.hash("--png", one, "--workers", 1), self.hash())
        self.hash("--png", many, "--workers", 8)
        self.hash("--png", earlier, "--frames", FRAMES - 1)
        picture = one.read_bytes()
        self.assertEqual(struct.unpack_from(">x3s8x4sII", picture), (b"PNG", b"IHDR", 800, 800))
        self.assertEqual(picture, many.read_bytes())
        self.assertNotEqual(picture, earlier.read_bytes())

    def test_an_unwritable_picture_is_an_error(self) -> None:
        path = self.folder / "absent" / "balls.png"
        self.assert_fails(1, path, "--png", path)


class Battle(ExampleTest):
    def test_both_teams_lose_units(self) -> None:
        self.assertRegex(self.output(), r"fallen: [1-9]\d* red, [1-9]\d* blue")


class Cooling(ExampleTest):
    def run_with_rule(self, rule: str, workers: int) -> subprocess.CompletedProcess[str]:
        """Runs the example with `rule`, an expression, in place of its own."""
        script = (f"import os, signal, sys; sys.path[0] = {str(PROGRAM.parent)!r}; import cooling; "
                  f"cooling.cooled = lambda degrees: {rule}; sys.exit(cooling.main())")
        return run("--workers", workers, command=[sys.executable, "-B", "-c", script, "--library", COMPANION])

    def test_the_plot_follows_the_run_and_keeps_the_hash_of_release_1_0(self) -> None:
        full, empty = self.folder / "full.png", self.folder / "empty.png"
        self.assertEqual(self.hash("--entities", 10000, "--frames", 60, "--png", full), "ffefabeeabcae2c5")
        self.hash("--entities", 0, "--frames", 0, "--png", empty)
        self.assertEqual(struct.unpack_from(">x3s8x4sII", full.read_bytes()), (b"PNG", b"IHDR", 800, 450))
        self.assertNotEqual(full.read_bytes(), empty.read_bytes())
        self.assert_fails(1, full / "x", "--png", full / "x")
        self.assert_fails(2, full, "--library", full)

    def test_an_exception_in_a_system_fails_the_run(self) -> None:
        for workers in (1, 2, 8):
            result = self.run_with_rule("1 / 0", workers)
            self.assertEqual((result.returncode, result.stdout), (1, ""))
            self.assertRegex(result.stderr, r'\nZeroDivisionError: .*\nin system "cool"\n\Z')

    def test_an_interrupt_fails_the_run(self) -> None:
        for workers in (1, 2, 8):
            result = self.run_with_rule("os.kill(os.getpid(), signal.SIGINT) or degrees", workers)
            self.assertEqual((result.returncode, result.stdout), (130, ""))


class HostPool(ExampleTest):
    def test_the_hash_is_that_of_battle(self) -> None:
        self.assertEqual(self.hash("--workers", 3), self.hash(command=[COMPANION]))


class Lifecycle(ExampleTest):
    def test_every_voice_is_closed(self) -> None:
        opened, closed = re.findall(r"voices: (\d+) opened, (\d+) closed", self.output())[0]
        self.assertGreater(int(opened), 2 * ENTITIES)
        self.assertEqual(opened, closed)


class Melt(ExampleTest):
    def test_the_table_starts_with_the_published_energy_and_ends_with_the_last_step(self) -> None:
        output = self.output("--entities", 865, "--frames", 5, "--thermo", 2)
        self.assertIn(" 1372 entities", output)
        self.assertRegex(output, r"\n +0 +1\.4400000 +-6\.7733681 ")
        self.assertEqual(re.findall(r"(?m)^ +(\d+) ", output), ["0", "2", "4", "5"])
        self.assert_fails(2, "--thermo", "--thermo", 0)


class Rollback(ExampleTest):
    def test_rolling_back_gives_the_hash_of_never_guessing(self) -> None:
        late, prompt = self.output(), self.output("--delay", 0)
        self.assertIn("most frames undone 8", late)
        self.assertEqual(prompt.count("rollbacks 0,"), 2)
        self.assertIn(f"agree on all {FRAMES} frames", late)
        self.assertEqual(late.split()[-1], prompt.split()[-1])

    def test_the_diff_names_the_fault(self) -> None:
        self.assertRegex(self.output("--desync"), rf"desync in frame {FRAMES // 2}: .*Health.*points")
        self.assertIn("desync in frame 0", self.output("--desync", "--frames", 1))

    def test_a_fault_that_cannot_happen_is_an_error(self) -> None:
        self.assert_fails(1, "--desync", "--desync", "--entities", 0)


needs_chipmunk = unittest.skipUnless("chipmunk" in PACKAGES, "built without Chipmunk")


class Skirmish(ExampleTest):
    # The first is long enough for deaths and recruits, and the second large enough for several chunks.
    SMALL = ("--entities", 96, "--frames", 240)
    LARGE = ("--entities", 1200, "--frames", 12)

    def numbers(self, pattern: str, output: str) -> list[int]:
        """The groups of the pattern, each summed over its matches."""
        matches = [match.groups() for match in re.finditer(pattern, output)]
        self.assertTrue(matches, (pattern, output))
        return [sum(map(int, column)) for column in zip(*matches)]

    def assert_one_hash(self, *modes: tuple[str, ...]) -> None:
        for size in (self.SMALL, self.LARGE):
            expected = self.hash(*size, "--workers", 1)
            for mode in modes:
                for workers in (1, 2, 8):
                    flags = (*size, *mode, "--workers", workers)
                    self.assertEqual(self.hash(*flags), expected, flags)

    def sounds(self, *flags: object) -> list[str]:
        path = self.folder / "sounds.txt"
        self.hash(*self.SMALL, "--client", "--sounds", path, *flags)
        return path.read_text(encoding="utf-8").splitlines()

    def test_both_factions_lose_units_and_recruit_others(self) -> None:
        output = self.output(*self.SMALL)
        for faction in ("red", "blue"):
            standing, fallen = self.numbers(faction + r": (\d+) standing, (\d+) fallen", output)
            self.assertGreater(fallen, 0)
            self.assertGreater(standing + fallen, 48)

    def test_rolling_back_keeps_the_hash(self) -> None:
        self.assert_one_hash((), ("--rollback",))

    @needs_chipmunk
    def test_the_client_keeps_the_hash(self) -> None:
        self.assert_one_hash(("--client",), ("--client", "--rollback"))

    @needs_chipmunk
    @needs_explorer
    def test_exploring_a_client_that_rolls_back_keeps_the_hash(self) -> None:
        self.assert_exploring_keeps_the_hash("--entities", 96, "--client", "--rollback")

    @needs_chipmunk
    def test_the_mirror_sees_bodies_come_and_go(self) -> None:
        mirror = r"mirror: (\d+) bodies added, (\d+) removed, equal to the world in (\d+) frames"
        output = self.output(*self.SMALL, "--client")
        [standing] = self.numbers(r"(\d+) standing", output)
        [deaths] = self.numbers(r"(\d+) deaths", output)
        self.assertGreater(deaths, 0)
        self.assertEqual(self.numbers(mirror, output), [standing + deaths, deaths, 240])

        output = self.output(*self.SMALL, "--client", "--rollback")
        [undone] = self.numbers(r"mispredicted frames: (\d+)", output)
        [wrong_deaths] = self.numbers(r"(\d+) deaths", output)
        added, removed, checks = self.numbers(mirror, output)
        self.assertGreaterEqual(undone, 240)
        self.assertGreater(wrong_deaths, deaths)
        self.assertGreater(removed, 8 * undone, "each wrong frame recruits a squad of eight")
        self.assertEqual((added - removed, checks), (standing, 240 + undone))

    @needs_chipmunk
    def test_a_client_that_joins_late_gets_every_body(self) -> None:
        path = self.folder / "skirmish.covey"
        self.hash(*self.SMALL, "--save", path)
        output = self.output("--load", path, "--frames", 1, "--client")
        self.assertEqual(self.numbers(r"(\d+) bodies added", output), self.numbers(r"(\d+) standing", output))
        self.assertEqual(output.split()[-1], self.hash(*self.SMALL, "--frames", 241))

    @needs_chipmunk
    def test_no_sound_is_repeated_or_lost_by_rolling_back(self) -> None:
        true, guessed = self.sounds(), self.sounds("--rollback")
        self.assertEqual({line.split()[2] for line in guessed}, {"shot", "death", "barrage"})
        self.assertGreater(len(true), 100)
        self.assertEqual(len(set(guessed)), len(guessed))
        self.assertLess(set(true), set(guessed))

    @needs_chipmunk
    def test_a_click_on_a_commander_selects_its_chain_of_command(self) -> None:
        self.assertIn("selected: 8\n", self.output("--entities", 16, "--frames", 1, "--client"))

    @needs_chipmunk
    def test_an_unwritable_list_of_sounds_is_an_error(self) -> None:
        path = self.folder / "absent" / "sounds.txt"
        self.assert_fails(1, path, "--client", "--sounds", path)

    def test_a_spectator_joins_late_and_gets_only_changes(self) -> None:
        self.assert_one_hash(("--spectator", "--rollback"))
        pattern = r"joined in frame (\d+) with (\d+) bytes, then (\d+) bytes a frame; equal .* (\d+) frames"
        joined, whole, changes, frames = self.numbers(pattern, self.output(*self.SMALL, "--spectator"))
        self.assertEqual((joined, frames), (10, 231))
        self.assertTrue(0 < changes < whole / 2, (changes, whole))

    def edited_level(self, old: str, new: str) -> Path:
        text = LEVEL.read_text(encoding="utf-8")
        self.assertIn(old, text)
        draft, path = self.folder / "draft.json", self.folder / "level.json"
        draft.write_text(text.replace(old, new, 1), encoding="utf-8")
        return draft.replace(path)

    def test_the_level_comes_from_its_file(self) -> None:
        own = ("--entities", 0, "--frames", 5)
        self.assertIn("red: 120 standing", self.output(*own))
        windows = self.folder / "niveau é.json"
        windows.write_bytes(b"\xef\xbb\xbf" + LEVEL.read_bytes().replace(b"\n", b"\r\n"))
        self.assertEqual(self.hash(*own, "--scene", windows), self.hash(*own))
        turncoat = self.edited_level('"red 1", "prefab": "red squad"', '"red 1", "prefab": "blue squad"')
        self.assertIn("red: 112 standing", self.output(*own, "--scene", turncoat))

    def test_a_faulty_level_is_refused_with_its_culprit(self) -> None:
        self.assert_fails(1, "absent.json", "--scene", self.folder / "absent.json")
        for old, new, message in (
            ('"range"', '"rnage"', 'the nearest is "range"'),
            ('"faction": "blue"', '"faction": 7', "squad_prefabs"),
            ('"Squad": {"goal"', '"Squad": {"faction": 7, "goal"', "red 1: a squad's faction"),
            ('"radius": 1,', '"radius": 9,', "a Body needs a radius"),
            ('"leader": "commander"', '"leader": "runner"', "left corporal: a unit follows an earlier"),
            ('"prefab": "medkit", "components": {"Position": {"x": 38, "y": 12}}', '"prefab": "tank"',
             "tank: a unit must be a child of a squad"),
        ):
            self.assert_fails(1, message, "--scene", self.edited_level(old, new))

    @unittest.skipUnless("sdl" in PACKAGES, "built without SDL2")
    def test_the_window_reloads_a_changed_level_and_outlasts_a_faulty_one(self) -> None:
        path = self.edited_level("90", "90")
        client = ["--client"] if "chipmunk" in PACKAGES else []
        with subprocess.Popen([*COMMAND, "--window", "--spectator", "--scene", path, *client], text=True,
                              stdout=subprocess.PIPE, stderr=subprocess.PIPE, env=ENVIRONMENT) as process:
            try:
                assert process.stdout
                self.assertTrue(any("start the battle again" in line for line in process.stdout))
                self.edited_level('"range"', '"rnage"')
                self.assertIn("kept the old level", process.stdout.readline())
                level = json.loads(LEVEL.read_bytes())
                level["entities"] = level["entities"][:2]
                self.edited_level(LEVEL.read_text(encoding="utf-8"), json.dumps(level))
                self.assertIn("reloaded", process.stdout.readline())
                process.send_signal(signal.SIGINT)
                output, errors = process.communicate(timeout=60)
            finally:
                process.kill()
        self.assertEqual((process.returncode, errors.count("\n")), (0, 1), errors)
        self.assertIn("red: 16 standing, 0 fallen\nblue: 0 standing, 0 fallen", output)

    def test_sounds_need_a_client(self) -> None:
        self.assert_fails(2, "--client", "--sounds", self.folder / "sounds.txt")

    def test_an_optional_package_works_or_is_named(self) -> None:
        size = ("--entities", 96, "--frames", 3)
        for package, name, flag in (("chipmunk", "Chipmunk", "--client"), ("sdl", "SDL2", "--window")):
            if package in PACKAGES:
                self.assertEqual(self.hash(*size, flag), self.hash(*size))
            else:
                self.assert_fails(1, name, *size, flag)

    def test_the_picture_shows_the_last_frame_and_keeps_the_hash(self) -> None:
        one, many, earlier = (self.folder / name for name in ("one.png", "many.png", "earlier.png"))
        self.assertEqual(self.hash(*self.SMALL, "--png", one, "--workers", 1), self.hash(*self.SMALL))
        self.hash(*self.SMALL, "--png", many, "--workers", 8, "--rollback")
        self.hash(*self.SMALL, "--png", earlier, "--frames", 239)
        picture = one.read_bytes()
        self.assertEqual(struct.unpack_from(">x3s8x4sII", picture), (b"PNG", b"IHDR", 1200, 800))
        self.assertEqual(picture, many.read_bytes())
        self.assertNotEqual(picture, earlier.read_bytes())


class Transforms(ExampleTest):
    def test_children_keep_their_orbits_around_this_frames_parents(self) -> None:
        places = re.findall(r"at (\S+), (\S+)", self.output())
        star, planet, moon = (complex(float(x), float(y)) for x, y in places)
        self.assertAlmostEqual(abs(planet - star), 2, delta=0.002)
        self.assertAlmostEqual(abs(moon - planet), 0.25, delta=0.002)


class WolfSheep(ExampleTest):
    def test_the_table_has_every_step_and_goes_on_after_a_load(self) -> None:
        whole, rest, saved = (self.folder / name for name in ("whole.csv", "rest.csv", "half.covey"))
        output = self.output("--entities", 1500, "--frames", 150, "--csv", whole)
        lines = whole.read_text(encoding="utf-8").splitlines()
        self.assertEqual((lines[0], len(lines)), ("step,sheep,wolves,grass", 152))
        self.assertRegex(lines[1], r"^0,1000,500,\d+$")
        self.assertIn("{1} sheep, {2} wolves, {3} cells".format(*lines[-1].split(",")), output)
        self.hash("--entities", 1500, "--frames", 10, "--save", saved)
        self.hash("--load", saved, "--frames", 5, "--csv", rest)
        self.assertEqual(rest.read_text(encoding="utf-8").splitlines()[1:], lines[11:17])

    def test_the_plot_follows_the_run_and_keeps_the_hash(self) -> None:
        one, many, empty = (self.folder / name for name in ("one.png", "many.png", "empty.png"))
        self.assertEqual(self.hash("--png", one, "--workers", 1), self.hash())
        self.hash("--png", many, "--workers", 8)
        self.hash("--png", empty, "--frames", 0, "--entities", 0)
        picture = one.read_bytes()
        self.assertEqual(struct.unpack_from(">x3s8x4sII", picture), (b"PNG", b"IHDR", 900, 500))
        self.assertEqual(picture, many.read_bytes())
        self.assertNotEqual(picture, empty.read_bytes())

    def test_an_unwritable_file_is_an_error(self) -> None:
        path = self.folder / "absent" / "populations"
        self.assert_fails(1, path, "--csv", path)
        self.assert_fails(1, path, "--png", path)


if __name__ == "__main__":
    own = PROGRAM.stem.title().replace("_", "")
    cases = [case for case in ("Every", "Compiled", own) if case in globals()]
    unittest.main(argv=[sys.argv[0], "--verbose", *(["Every", own] if PROGRAM.suffix else cases)])
