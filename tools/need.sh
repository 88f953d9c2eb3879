# shellcheck shell=bash
# Defines `need PACKAGE...`, which takes Debian's package names. It installs the missing ones on Debian and
# Ubuntu, and elsewhere names them and exits.

# Looks for what a package provides, so that a copy from anywhere will do.
provided() {
    case $1 in
    abigail-tools) command -v abidiff ;;
    emscripten) command -v emcc ;;
    g++) command -v c++ ;;
    gcc) echo '#include <pthread.h>' | cc -E - ;;
    gcc-aarch64-linux-gnu) command -v aarch64-linux-gnu-gcc ;;
    gcc-arm-linux-gnueabihf) command -v arm-linux-gnueabihf-gcc ;;
    gcc-i686-linux-gnu) command -v i686-linux-gnu-gcc ;;
    gcc-mingw-w64-x86-64-win32) command -v x86_64-w64-mingw32-gcc-win32 ;;
    graphviz) command -v dot ;;
    libc6-dev-arm64-cross) echo '#include <pthread.h>' | aarch64-linux-gnu-gcc -E - ;;
    libc6-dev-armhf-cross) echo '#include <pthread.h>' | arm-linux-gnueabihf-gcc -E - ;;
    libc6-dev-i386-cross) echo '#include <pthread.h>' | i686-linux-gnu-gcc -E - ;;
    libchipmunk-dev) echo '#include <chipmunk/chipmunk.h>' | cc -E - ;;
    libcivetweb-dev) echo '#include <civetweb.h>' | cc -E - ;;
    libclang-rt-dev) compgen -G "$(clang -print-resource-dir)/lib/*/libclang_rt.fuzzer*" ;;
    libomp-dev) echo '#include <omp.h>' | clang -E - ;;
    libopenmpi-dev) pkg-config --exists ompi-c && command -v mpirun ;;
    libpng-dev) pkg-config --exists libpng ;;
    libwine-dev) test -f /usr/include/wine/wine/windows/windows.h ;;
    lib*-dev) pkg-config --exists "${1:3:${#1}-7}" ;;
    lld) command -v lld-link ;;
    llvm) command -v llvm-lib ;;
    locales) test -f /usr/share/i18n/locales/de_DE ;;
    musl-tools) command -v musl-gcc ;;
    ninja-build) command -v ninja ;;
    nodejs) command -v node ;;
    python3-*) /usr/bin/python3 -c "import ${1#python3-}" ;;
    qemu-user) command -v qemu-aarch64 ;;
    wine64) command -v wine ;;
    xz-utils) command -v xz ;;
    *) command -v "$1" ;;
    esac >/dev/null 2>&1
}

# Whether `need` has installed anything, after which a build must be configured again.
installed=false

# shellcheck disable=SC2034
need() {
    local package missing=() apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300)
    for package; do
        if ! provided "$package"; then
            missing+=("$package")
            [ "$package" != gcc ] || missing+=(libc6-dev)
        fi
    done
    [ ${#missing[@]} -gt 0 ] || return 0

    if ! command -v apt-get >/dev/null; then
        echo "dev: please install your system's equivalent of these Debian packages: ${missing[*]}" >&2
        exit 1
    fi
    echo "dev: installing what is missing: ${missing[*]}" >&2
    [ "$(id -u)" = 0 ] || apt=(sudo "${apt[@]}")
    # One unreachable source fails the update, though the others may have all that is needed.
    "${apt[@]}" update >&2 || true
    if ! "${apt[@]}" install -y --no-install-recommends "${missing[@]}" >&2; then
        echo "dev: could not install them; as root, run: apt-get install ${missing[*]}" >&2
        exit 1
    fi
    installed=true
}
