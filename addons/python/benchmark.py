#!/usr/bin/env python3
"""Times a step of one vectorised system against the same lines on NumPy's own arrays."""
import argparse
import statistics
import sys
import time
from typing import Callable

import numpy as np

import covey

DT = 1 / 60
TARGET = 1.2
Position = covey.Component("Position", (np.float32, 3))
Velocity = covey.Component("Velocity", (np.float32, 3))


def seconds_of(work: Callable[[], None]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def measure(rows: int, workers: int, rounds: int) -> tuple[float, float]:
    """The median times of NumPy and of Covey. They take turns, so that both meet the same machine."""
    velocity = np.random.default_rng(1).random((rows, 3), np.float32)
    position = np.zeros_like(velocity)

    def alone() -> None:
        nonlocal position
        position += velocity * DT

    with covey.World(workers=workers) as world:
        world.spawn(rows, {Position: position, Velocity: velocity})

        @world.system(reads=[Velocity], writes=[Position])
        def move(batch: covey.Batch) -> None:
            batch[Position] += batch[Velocity] * batch.dt

        times = [(seconds_of(alone), seconds_of(lambda: world.step(DT))) for _ in range(rounds)]
        if not np.array_equal(world.query().get(Position), position):
            sys.exit("benchmark: the two results differ")
    return statistics.median(pair[0] for pair in times), statistics.median(pair[1] for pair in times)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--library", help="path of the shared library (default: the installed one)")
    parser.add_argument("--rows", type=int, default=1000000)
    parser.add_argument("--rounds", type=int, default=200)
    parser.add_argument("--check", action="store_true", help=f"fail if a ratio is over {TARGET}")
    flags = parser.parse_args()
    if flags.rows < 1 or flags.rounds < 1:
        parser.error("--rows and --rounds must be at least 1")
    covey.load_library(flags.library)
    print("| rows | workers | NumPy (ms) | Covey (ms) | ratio | target |\n|---|---|---|---|---|---|")
    worst = 0.0
    for workers in (1, 2, 8):
        alone, inside = measure(flags.rows, workers, flags.rounds)
        worst = max(worst, inside / alone)
        print(f"| {flags.rows:,} | {workers} | {alone * 1e3:.3f} | {inside * 1e3:.3f} | {inside / alone:.2f} "
              f"| {TARGET} |")
    return int(flags.check and worst > TARGET)


if __name__ == "__main__":
    sys.exit(main())
