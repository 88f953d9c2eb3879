# The reader of parcels, as a target of `run`.
# shellcheck shell=bash disable=SC2154 # `run` sets the variables
build_fuzzer "$root/tests/fuzz/parcels.c" "$root"/tests/parcels/{sample,trial}.c
(cd corpus && COVEY_FUZZ_SEEDS=1 ../fuzzer)
limits+=(-max_len=4096 -entropic=0) # that schedule would take a third of the time
