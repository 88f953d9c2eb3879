"""Compiles misuses of covey.hpp. Each must give one error, which is the assertion that names its remedy.

Usage: misuse.py COMPILER...

The header takes longer to parse than a case does, so all cases share one file. Each has a function and types
of its own, since a compiler reports each failed instantiation once.
"""

import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]

# `Plain`, `Text` and `Tag` are declared anew for each case.
CASES = [
    ('world.system("s", [](auto &, Plain &) {});', "give each a type, and no auto"),
    ('world.system("s", [](Plain &, cvy::span<const cvy::entity>) {});', "either one row or spans"),
    ('world.system("s", [](Plain &&) {});', "not as T &&"),
    ('world.system("s", [](cvy::batch, Plain &) {});', "take the batch as cvy::batch &"),
    ('world.system("s", [](cvy::world, Plain *) {});', "has no rows; call world.each"),
    ('world.system("s", [](cvy::world &, Plain &) {});', "has no rows; call world.each"),
    ('world.system("s", [n = 0](Plain &) mutable { n++; });', "cannot be mutable"),
    ('world.system("s", [](Plain &, float) {});', "wrap this value in a struct"),
    ('world.system("s", [](cvy::span<Text>) {});', "take this one by row"),
    ('world.system("s", [](cvy::span<Tag>) {});', "a tag as cvy::with<T>"),
    ('world.system("s", [](Plain &) {}, Plain{});', "only filters, options and C terms"),
    ('world.system("s", [](cvy::receive<Text>) {});', "an event or collected item"),
    ('world.system("s", [](cvy::removed<Text> gone) { gone.last_values(); });', "leaves its last values"),
    ("world.each([](Plain &, cvy::resource<Plain>) {});", "capture the world for the rest"),
    ("world.each([](Plain &) {}, cvy::pinned);", "options are for systems"),
    ("world.query<Plain>().each([](Plain, cvy::with<Tag>) {});", "give filters to world.query"),
    ("world.query<Plain>().each([](Plain, Tag) {});", "give filters to world.query"),
    ("world.parallel_each([n = 0](Plain &) mutable { n++; });", "cannot be mutable"),
    ("world.spawn(3);", "wrap this value in a struct"),
    ("world.spawn(cvy::span<Plain>());", "only spawn_many takes a span"),
    ("world.spawn_many(0, cvy::span<Text>());", "spawn these one at a time"),
    ("world.get<Tag>({});", "a tag, which has no value"),
    ("struct Needy { Needy(int) {} int x; }; world.add<Needy>({});", "needs a default constructor"),
    ("struct Sole { Sole() {} Sole(Sole &&) {} } sole; world.spawn(sole);", "std::move it"),
    ("Text text; world.bind_resource(text);", "bind a struct that points to this"),
    ("struct { int x; } unnamed{}; world.spawn(unnamed);", "set cvy::traits<T>::name"),
    ("world.spawn(Outer<Plain>::Inner{});", "set cvy::traits<T>::name"),
    ("world.spawn(Left{});", "under several names"),
    ("world.spawn(HalfSaved{});", "both save and load"),
    ('struct Body { Plain at; }; cvy::field("at", &Body::at);', "write cvy::field<float>"),
    ('cvy::relation("x", &Plain::x, CVY_THEN_CLEAR);', "member is a cvy::entity"),
    ("cvy::where(&Plain::x, 1.5);", "found by an entity, an integer"),
]

PRELUDE = """#include <covey/covey.hpp>
template <class T> struct Outer { struct Inner { T value; }; };
typedef struct { int x; } Left, Right;
CVY_COMPONENT(Left);
CVY_COMPONENT(Right);
struct HalfSaved { int x; };
template <> struct cvy::traits<HalfSaved> { static std::string_view save(const HalfSaved &); };
"""
TYPES = "struct Plain { int x; }; struct Text { ~Text() {} int x; }; struct Tag {};"


def main() -> int:
    source = PRELUDE + "".join(
        f"namespace case{number} {{ {TYPES}\nvoid run(cvy::world &world) {{ {code} }} }}\n"
        for number, (code, _) in enumerate(CASES)
    )
    command = [*sys.argv[1:], "-std=c++17", "-w", f"-I{ROOT / 'include'}", "-fsyntax-only", "-xc++", "-"]
    if "clang" in subprocess.check_output([*sys.argv[1:], "--version"], encoding="utf-8"):
        command.append("-ferror-limit=0")
    run = subprocess.run(command, input=source, stderr=subprocess.PIPE, encoding="utf-8", check=False)
    errors = re.findall(r" error: (.*)", run.stderr)
    faults = []
    for code, remedy in CASES:
        error = next((error for error in errors if "covey: " in error and remedy in error), None)
        if error:
            errors.remove(error)
        else:
            faults.append(f"no assertion says \"{remedy}\" for: {code}")
    faults += [f"an error beyond the assertions: {error}" for error in errors]
    print("\n".join(faults))
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
