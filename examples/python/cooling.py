#!/usr/bin/env python3
"""Cools a crowd of bodies with a system written in NumPy, and plots their temperatures over time."""
import argparse
import itertools
import random
import signal
import sys
import threading
import time
from pathlib import Path
from typing import Iterable, Iterator

import numpy as np
from numpy.typing import NDArray

# This lets the example run from a checkout, where the package is not installed.
sys.path.append(str(Path(__file__).resolve().parents[2] / "addons" / "python"))
import covey  # noqa: E402

ROOM = 20
DT = 1 / 60
Heat = covey.Component("Heat", [("degrees", np.float64)])


def cooled(degrees: NDArray[np.float64]) -> NDArray[np.float64]:
    return degrees + (ROOM - degrees) / 16


def populate(world: covey.World, count: int, seed: int) -> None:
    generator = random.Random(seed)
    world.spawn(count, {Heat: {"degrees": [100 * generator.random() for _ in range(count)]}})

    @world.system(writes=[Heat])
    def cool(batch: covey.Batch) -> None:
        heat = batch[Heat]
        heat["degrees"] = cooled(heat["degrees"])


def measure(world: covey.World) -> tuple[float, float, float]:
    """The coldest, mean and hottest temperatures."""
    degrees = world.query(reads=[Heat]).get(Heat)["degrees"]
    return (degrees.min(), degrees.mean(), degrees.max()) if degrees.size else (np.nan, np.nan, np.nan)


def plot(series: dict[int, tuple[float, float, float]], count: int, path: str) -> None:
    from matplotlib.figure import Figure  # type: ignore[import]

    seconds = np.array(list(series)) * DT
    coldest, mean, hottest = np.array(list(series.values())).T
    figure = Figure(figsize=(8, 4.5), layout="constrained")
    axes = figure.subplots()
    axes.fill_between(seconds, coldest, hottest, alpha=0.25, label="coldest to hottest")
    axes.plot(seconds, mean, label="mean")
    axes.axhline(ROOM, color="grey", linestyle=":", label="room")
    axes.set(title=f"Cooling of {count:,} bodies", xlabel="time (s)", ylabel="temperature (°C)", xmargin=0)
    axes.legend()
    figure.savefig(path, format="png")


def explored(world: covey.World, frames: Iterable[int]) -> Iterator[int]:
    """Gives each frame when it is due and the world is not paused, and answers the browser in between."""
    # Ctrl-C lets the frame finish, so that the run ends with the hash of a whole frame.
    stopped = threading.Event()
    signal.signal(signal.SIGINT, lambda number, frame: stopped.set())
    with world.explore(rewind_bytes=256 << 20, allow_edits=True) as explorer:
        print("explore at", explorer.url, flush=True)
        due = time.monotonic()
        for frame in frames:
            may_step = False
            while not may_step:
                if stopped.is_set():
                    return
                due = max(due + DT, time.monotonic())
                may_step = explorer.poll(due - time.monotonic())
            yield frame


def simulate(flags: argparse.Namespace) -> None:
    frames: Iterable[int] = itertools.count() if flags.explore else range(20)
    if flags.frames is not None:
        frames = range(flags.frames)
    with covey.World("cooling", workers=flags.workers) as world:
        populate(world, flags.entities, flags.seed)
        # The series goes by frame, so a frame that the explorer replays takes the place of the first try.
        series = {world.frame: measure(world)}
        for _ in explored(world, frames) if flags.explore else frames:
            world.step(DT)
            if flags.png:
                series[world.frame] = measure(world)
        if flags.png:
            plot(series, flags.entities, flags.png)
        print(f"hash {world.hash():016x}")


def whole_number(text: str) -> int:
    if not 0 <= int(text) < 1 << 31:
        raise ValueError(text)
    return int(text)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--library", help="path of the shared library (default: the installed one)")
    for name, default in [("entities", 10000), ("frames", None), ("workers", 0), ("seed", 1)]:
        parser.add_argument(f"--{name}", type=whole_number, default=default, metavar="N")
    parser.add_argument("--png", metavar="FILE", help="plot the temperatures, which needs Matplotlib")
    parser.add_argument("--explore", action="store_true",
                        help="show the world in a browser, in real time, until Ctrl-C")
    flags = parser.parse_args()
    try:
        covey.load_library(flags.library)
    except OSError as error:
        parser.error(f"--library: {error}")
    try:
        simulate(flags)
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    except (covey.Error, OSError, ImportError) as error:
        print(f"cooling: {error}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
