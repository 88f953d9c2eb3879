# The loader of saves, as a target of `run`.
# shellcheck shell=bash disable=SC2154 # `run` sets the variables
build_fuzzer "$root/tests/fuzz/load.c" "$root/tests/save/sample.c"
build_program "$root/tests/fuzz/seeds.c" "$root/tests/save/sample.c" -o seeds
cp "$root"/tests/save/*.cvy corpus
(cd corpus && ../seeds)
limits+=(-max_len=16384)
