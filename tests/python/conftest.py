import gc
import os
import subprocess
from pathlib import Path

import pytest

import covey

# Each refusal for a view collects garbage first, which is slow over all of pytest's objects.
gc.freeze()


@pytest.fixture(params=[1, 2, 8])
def world(request):
    with covey.World(workers=request.param) as world:
        yield world


@pytest.fixture(scope="session")
def compiled(tmp_path_factory):
    """The path of systems.c as a shared library, built as the manual says."""
    path = tmp_path_factory.mktemp("compiled") / "systems.so"
    subprocess.run([*os.environ.get("CC", "cc").split(), "-shared", "-fPIC", "-I", covey.get_include(),
                    Path(__file__).with_name("systems.c"), "-o", path], check=True)
    return path
