# The reader of JSON scenes, as a target of `run`.
# shellcheck shell=bash disable=SC2154 # `run` sets the variables
read -ra jansson < <(pkg-config --cflags --libs jansson)
build_fuzzer "$root/tests/fuzz/scenes.c" "$root"/tests/json/{mutate,trial}.c "$root/tests/save/sample.c" \
    "$root"/addons/json/*.c -I"$root/addons/json/include" "${jansson[@]}"
cp "$root"/tests/json/*.json corpus
limits+=(-max_len=4096)
