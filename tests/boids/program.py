"""Runs the boids program with the flags that only it has.

Usage: program.py BOIDS window|headless, as the program was built with SDL2 or without.
"""

import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

PROGRAM = Path(sys.argv[1]).resolve()
HAS_WINDOW = sys.argv[2] == "window"
PLANS = ["direct", "entity", "cell", "cell-pairs", "fused", "fused-pairs", "merged"]


class Boids(unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def run_boids(self, flags: str, status: int = 0) -> str:
        result = subprocess.run(
            [PROGRAM, "--entities", "200", "--frames", "3", *flags.split()],
            cwd=self.folder,
            env={**os.environ, "SDL_VIDEODRIVER": "dummy", "SDL_RENDER_DRIVER": "software"},
            capture_output=True,
            text=True,
            check=False,
        )
        self.assertEqual(result.returncode, status, result.stderr)
        return result.stderr if status else result.stdout

    def hash(self, flags: str = "") -> str:
        label, value = self.run_boids(flags).split()[-2:]
        self.assertEqual(label, "hash")
        return value

    def test_every_plan_validates_and_draws_the_same_picture(self) -> None:
        for plan in [*PLANS, "sorted"]:
            output = self.run_boids(f"--plan {plan} --validate --png {plan}")
            self.assertIn(f"plan {plan}, which agreed", output)
        self.assertEqual(len({(self.folder / plan).read_bytes() for plan in PLANS}), 1)
        self.run_boids("--frames 4 --png later")
        self.assertNotEqual((self.folder / "later").read_bytes(), (self.folder / "direct").read_bytes())

    def test_validating_keeps_the_hash(self) -> None:
        self.assertEqual(self.hash("--validate"), self.hash())

    def test_a_saved_flock_flies_on_in_a_new_process(self) -> None:
        for plan in ("fused", "merged"):
            self.run_boids(f"--plan {plan} --frames 50 --save half")
            self.assertEqual(self.hash("--load half --frames 50"), self.hash(f"--plan {plan} --frames 100"))

    def test_a_loaded_flock_takes_a_plan_only_if_one_is_named(self) -> None:
        self.run_boids("--plan cell --save flock")
        self.assertIn("plan cell\n", self.run_boids("--load flock"))
        self.assertIn("plan fused\n", self.run_boids("--load flock --plan fused --frames 0"))
        self.assertIn("201 entities", self.run_boids("--load flock --plan fused"))

    def test_compare_has_a_row_for_every_plan(self) -> None:
        table = self.run_boids("--compare --workers 2")
        for plan in [*PLANS, "sorted"]:
            self.assertRegex(table, rf"(?m)^{plan} +\d+\.\d+ ms +\d+\.\d+ +\d+$")

    def test_contradictory_flags_are_refused(self) -> None:
        self.assertIn("--compare", self.run_boids("--compare --window", status=2))
        self.assertIn("fused-pairs", self.run_boids("--plan quickest", status=2))

    def test_the_window_shows_the_same_flock_or_says_what_is_missing(self) -> None:
        if HAS_WINDOW:
            self.assertEqual(self.hash("--window"), self.hash())
        else:
            self.assertIn("SDL2", self.run_boids("--window", status=1))


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
