"""Runs real MPI jobs, on this machine and its loopback interface alone.

    scenarios.py MPIRUN DRIVER MELT WOLF_SHEEP MANUAL [TEST...]

MANUAL is the program of docs/shards.md. Only the tests of the class Examples use the last three programs.

With no arguments it stands for an MPI that is missing, and is skipped unless COVEY_REQUIRE_TOOLS=1.
"""

import os
import re
import signal
import subprocess
import sys
import tempfile
import time
import unittest
from pathlib import Path
from subprocess import DEVNULL, PIPE, STDOUT

if len(sys.argv) == 1:
    print("needs that MPI and its mpirun")
    sys.exit(1 if os.environ.get("COVEY_REQUIRE_TOOLS") == "1" else 77)

MPIRUN, DRIVER, MELT, WOLF_SHEEP, MANUAL = (os.path.abspath(path) for path in sys.argv[1:6])
IS_MPICH = "HYDRA" in subprocess.check_output([MPIRUN, "--version"], text=True)
EXAMPLES = ([MELT, "--entities", "864"], [WOLF_SHEEP, "--entities", "3000"])
PATIENCE = 280  # seconds, after which a job has hung


def job(ranks: int, *command: object, tcp: bool = False) -> list[str]:
    if IS_MPICH:
        flags = ["-launcher", "fork", "-hosts", "127.0.0.1", "-localhost", "127.0.0.1"]
        # Over TCP, MPICH 4.0 now and then hangs in MPI_Finalize, in which UCX waits for a rank that
        # has stopped answering. So only Open MPI is tested over TCP.
        settings = {"UCX_TLS": "self,sm", "UCX_NET_DEVICES": "lo"}
        flags += [word for name, value in settings.items() for word in ("-genv", name, value)]
    else:
        flags = ["--host", "localhost", "--oversubscribe", "--bind-to", "none"]
        flags += ["--allow-run-as-root"] if os.geteuid() == 0 else []
        settings = {
            "pml": "ob1",
            "btl": "self,tcp" if tcp else "self,vader",
            "btl_tcp_if_include": "lo",
            "oob_tcp_if_include": "lo",
            "odls_base_sigkill_timeout": "0",
        }
        flags += [word for name, value in settings.items() for word in ("--mca", name, value)]
    return [MPIRUN, *flags, "-n", str(ranks), *map(str, command)]


def start(command: list[str]) -> subprocess.Popen[str]:
    # MPI does not free all that it allocates.
    environment = {**os.environ, "ASAN_OPTIONS": "detect_leaks=0"}
    return subprocess.Popen(command, env=environment, stdin=DEVNULL, stdout=PIPE, stderr=STDOUT, text=True)


def finish(process: subprocess.Popen[str]) -> str:
    try:
        return process.communicate(timeout=PATIENCE)[0]
    except subprocess.TimeoutExpired:
        process.terminate()  # mpirun then ends its ranks
        raise


class MpiTest(unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory(prefix="covey mpi ")
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def succeed(self, command: list[str]) -> str:
        process = start(command)
        output = finish(process)
        self.assertEqual(process.returncode, 0, output)
        return output

    def drive(self, ranks: int, *arguments: object, tcp: bool = False) -> None:
        output = self.succeed(job(ranks, DRIVER, *arguments, tcp=tcp))
        for rank in range(ranks):
            self.assertIn(f"rank {rank} is done", output)

    def assert_ends(self, command: list[str], message: str) -> None:
        process = start(command)
        output = finish(process)
        self.assertNotEqual(process.returncode, 0, output)
        self.assertNotIn("is done", output)
        self.assertRegex(output, message)


class Results(MpiTest):
    def test_one_hash_at_any_ranks_after_restarts_and_rebalancing(self) -> None:
        self.drive(4, "compare", self.folder / "checkpoint")

    def test_a_long_message_goes_in_pieces(self) -> None:
        self.drive(2, "large", 3, tcp=True)

    def test_messages_follow_neighbours_and_not_ranks(self) -> None:
        self.drive(5, "messages")


class Failures(MpiTest):
    def test_a_mistake_on_one_rank_ends_all_with_its_message(self) -> None:
        for name, message in {
            "request": "rank 2 ends the job: shard 5: cannot migrate .* no neighbour",
            "system": "rank 2 ends the job: shard 5: .*pry.*Friend",
            "fail": "rank 2 ends the job: the program gives up",
            "calls": "the ranks make different calls",
            "types": "type Spare has another .* in shard 4",
            "ghosts": "the ranks differ in the list of `ghosts`",
            "count": "the ranks differ in the number of shards",
            "ranks": "3 ranks are too many for 1 shard",
        }.items():
            with self.subTest(name):
                self.assert_ends(job(3, DRIVER, "mistake", name), message)

    def test_an_interrupted_checkpoint_leaves_the_last_whole(self) -> None:
        self.assert_ends(job(3, DRIVER, "die", self.folder), "(?i)signal 9|exit code: 9")
        self.drive(2, "resume", self.folder)

    def test_a_missing_or_damaged_checkpoint_is_named(self) -> None:
        self.assert_ends(job(2, DRIVER, "resume", self.folder), "there is no checkpoint in")
        manifest = self.folder / "checkpoint"
        manifest.write_text("covey checkpoint 1\nshards 6\nexch")
        self.assert_ends(job(2, DRIVER, "resume", self.folder), 'checkpoint" is damaged')
        manifest.write_text("covey checkpoint 1\nshards 6\nexchanges 3\nset a\n")
        self.assert_ends(job(2, DRIVER, "resume", self.folder), r"shard-\d\.a\.covey")


class Examples(MpiTest):
    def result(self, command: list[str]) -> list[str]:
        """The energies or populations and the hash, which one rank alone must print."""
        lines = re.findall(r"^(?:hash \w+|\d+ sheep.*|[-\d. ]+)$", self.succeed(command), re.M)
        self.assertEqual(sum(line.startswith("hash") for line in lines), 1)
        return lines

    def test_any_ranks_workers_and_transport_give_one_result(self) -> None:
        for example in EXAMPLES:
            command = [*example, "--shards", "8", "--frames", "24"]
            expected = self.result(command)
            for ranks, workers, tcp in ((1, 3, False), (2, 1, False), (3, 2, True), (4, 1, False)):
                with self.subTest(example=example[0], ranks=ranks):
                    flags = ["--workers", workers] + (["--balance", 5] if ranks == 4 else [])
                    self.assertEqual(self.result(job(ranks, *command, *flags, tcp=tcp)), expected)

    def test_the_program_of_the_manual_gives_one_hash(self) -> None:
        self.assertEqual(self.result(job(1, MANUAL)), self.result(job(3, MANUAL)))

    def kill_a_rank_after_a_checkpoint(self, example: list[str], folder: Path) -> None:
        ids = folder.with_suffix(".ids")
        wrapper = ["sh", "-c", 'echo $$ >>"$0" && exec "$@"', ids]
        process = start(job(3, *wrapper, *example, "--frames", "1M", "--checkpoint", 3, "--save", folder))
        deadline = time.monotonic() + PATIENCE
        while not (folder / "checkpoint").exists() and process.poll() is None and time.monotonic() < deadline:
            time.sleep(0.005)
        if process.poll() is None:
            os.kill(int(ids.read_text().split()[1]), signal.SIGKILL)
        self.assertRegex(finish(process), "(?i)signal 9")

    def test_a_killed_run_restarts_at_another_rank_count(self) -> None:
        for example in EXAMPLES:
            folder = self.folder / Path(example[0]).name
            self.kill_a_rank_after_a_checkpoint(example, folder)
            resumed = self.succeed(job(2, example[0], "--load", folder, "--frames", 22))
            frame = re.findall(r"at frame (\d+)", resumed)[0]
            self.assertGreater(int(frame), 22)
            self.assertIn(self.result([*example, "--shards", "8", "--frames", frame])[-1], resumed)


unittest.main(argv=[sys.argv[0], *sys.argv[6:]])
