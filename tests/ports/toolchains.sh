# shellcheck shell=bash disable=SC2034,SC2154
# The ports, and how to install, compile and run for each. The script that sources this sets `folder`.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
# shellcheck source=tools/need.sh
. "$root/tools/need.sh"

ports=(gcc clang posix-gcc posix-clang musl aarch64 aarch64-clang i686 arm wasm wasm-threads macos macos-x86_64 freebsd
    windows)

# Puts conda-forge's zig on the path, unless there is a zig already.
need_zig() {
    PATH=$PATH:$folder/zig/bin
    export ZIG_GLOBAL_CACHE_DIR=$folder/zig-cache ZIG_LOCAL_CACHE_DIR=$folder/zig-cache
    if ! command -v zig >/dev/null; then
        if ! command -v micromamba >/dev/null; then
            echo "ports: please install zig 0.15 or later, or micromamba to fetch it from conda-forge" >&2
            exit 1
        fi
        micromamba create -qy -p "$folder/zig" -c conda-forge 'zig>=0.15' >&2
    fi
}

# choose_toolchain PORT sets:
#   install     the command that installs the toolchain
#   cc          the compiler, with the flags that choose the target
#   link_flags  for a program
#   runner      what runs a program; empty if nothing here can
#   cpu_family  Meson's name for the processor, if the port runs the cmocka suite
choose_toolchain() {
    link_flags=() runner=(env) cpu_family=''
    # Emscripten's optimiser needs Debian's Node modules, which only Debian's own Node finds by itself.
    export NODE_PATH=/usr/share/nodejs
    case $1 in
    gcc | clang)
        install=(need "$1") cc=("$1" -pthread)
        ;;
    posix-gcc | posix-clang)
        install=(need "${1#posix-}") cc=("${1#posix-}" -pthread -DCVY_PLAIN_POSIX)
        ;;
    musl)
        install=(need musl-tools) cc=(musl-gcc -pthread) cpu_family=x86_64
        ;;
    aarch64)
        install=(need gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user) cc=(aarch64-linux-gnu-gcc -pthread)
        runner=(qemu-aarch64 -L /usr/aarch64-linux-gnu) cpu_family=aarch64
        ;;
    aarch64-clang)
        choose_toolchain aarch64
        install+=(clang) cc=(clang --target=aarch64-linux-gnu -pthread) cpu_family=''
        ;;
    i686)
        install=(need gcc-i686-linux-gnu libc6-dev-i386-cross) cc=(i686-linux-gnu-gcc -pthread -msse2 -mfpmath=sse -Wno-psabi)
        runner=(/usr/i686-linux-gnu/lib/ld-linux.so.2 --library-path /usr/i686-linux-gnu/lib) cpu_family=x86
        ;;
    arm)
        install=(need gcc-arm-linux-gnueabihf libc6-dev-armhf-cross qemu-user) cc=(arm-linux-gnueabihf-gcc -pthread)
        runner=(qemu-arm -L /usr/arm-linux-gnueabihf) cpu_family=arm
        ;;
    wasm)
        install=(need emscripten nodejs) cc=(emcc) runner=(node)
        link_flags=(-sALLOW_MEMORY_GROWTH -sTOTAL_STACK=8MB -sINITIAL_MEMORY=64MB -sEXIT_RUNTIME -sNODERAWFS -sSINGLE_FILE)
        ;;
    wasm-threads)
        install=(need emscripten nodejs) cc=(emcc -pthread) runner=(node) cpu_family=wasm32
        link_flags=(-sPROXY_TO_PTHREAD -sTOTAL_STACK=8MB -sINITIAL_MEMORY=1536MB -sEXIT_RUNTIME -sNODERAWFS -sSINGLE_FILE)
        ;;
    macos)
        install=(need_zig) cc=(zig cc -target aarch64-macos -pthread) runner=()
        ;;
    macos-x86_64)
        install=(need_zig) cc=(zig cc -target x86_64-macos -pthread) runner=()
        ;;
    freebsd)
        install=(need_zig) cc=(zig cc -target x86_64-freebsd -pthread) runner=()
        ;;
    mingw) # for the port "windows", which is a script of its own
        install=(need gcc-mingw-w64-x86-64-win32 wine wine64) cc=(x86_64-w64-mingw32-gcc-win32) link_flags=(-static)
        runner=(wine) cpu_family=x86_64
        export WINEPREFIX=$folder/wine WINEDEBUG=-all WINEDLLOVERRIDES='mscoree,mshtml=' LC_ALL=C.UTF-8
        ;;
    esac
}
