"""Runs an example as its users do, and checks what it prints and writes.

Usage: check.py EXAMPLE BATTLE, or check.py PYTHON_EXAMPLE LIBRARY.
"""

import json
import os
import re
import struct
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

PROGRAM = Path(sys.argv[1]).resolve()
COMPANION = str(Path(sys.argv[2]).resolve())
COMMAND = [sys.executable, str(PROGRAM), "--library", COMPANION] if PROGRAM.suffix else [str(PROGRAM)]

# Several chunks, and long enough for units to die and their ids to be reused. Rollback simulates each frame
# many times and Python is slow, so those two get less.
ENTITIES = 500 if PROGRAM.name == "rollback" else 2500
FRAMES = 4 if PROGRAM.suffix else 60


def run(*flags: object, command: list[str] = COMMAND) -> subprocess.CompletedProcess[str]:
    """Later flags override the sizes given here."""
    words = [str(flag) for flag in ("--entities", ENTITIES, "--frames", FRAMES, *flags)]
    # OpenMP's idle threads would otherwise spin, many to a core.
    environment = {**os.environ, "OMP_WAIT_POLICY": "passive"}
    return subprocess.run(command + words, capture_output=True, text=True, env=environment, check=False)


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


class Every(ExampleTest):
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
        for flag in ("--entities", "--frames", "--workers", "--seed"):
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

    def test_an_exception_in_a_system_fails_the_run(self) -> None:
        for workers in (1, 2, 8):
            result = self.run_with_rule("degrees / 0", workers)
            self.assertEqual((result.returncode, result.stdout), (1, ""))
            self.assertIn('system "cool": ZeroDivisionError', result.stderr)
            self.assertLessEqual(len(result.stderr.splitlines()), 2)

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


class Transforms(ExampleTest):
    def test_children_keep_their_orbits_around_this_frames_parents(self) -> None:
        places = re.findall(r"at (\S+), (\S+)", self.output())
        star, planet, moon = (complex(float(x), float(y)) for x, y in places)
        self.assertAlmostEqual(abs(planet - star), 2, delta=0.002)
        self.assertAlmostEqual(abs(moon - planet), 0.25, delta=0.002)


if __name__ == "__main__":
    own = PROGRAM.stem.title().replace("_", "")
    cases = [case for case in ("Every", "Compiled", own) if case in globals()]
    unittest.main(argv=[sys.argv[0], "--verbose", *(["Every", own] if PROGRAM.suffix else cases)])
