# Tests Covey on the three desktop systems. This workflow has been checked with actionlint, but has never been run.
name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  linux:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - run: ./dev test
      - run: ./dev packages

  macos:
    runs-on: macos-15
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - run: brew install meson ninja cmocka pkgconf
      - run: meson setup build --auto-features=disabled -Dtests=enabled
      - run: meson test -C build --print-errorlogs

  # The cmocka suite is written in GNU C, so MSVC gets the programs that need only the public header.
  msvc:
    runs-on: windows-2022
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        library: [static, dll]
    env:
      COVEY_PREFIX: ${{ matrix.library == 'dll' && format('{0}\installed', github.workspace) || '' }}
    steps:
      - uses: actions/checkout@v4
      - name: Build and install the DLL with Meson
        if: matrix.library == 'dll'
        shell: cmd
        run: >
          pip install meson ninja &&
          meson setup build-dll --vsenv --auto-features=disabled -Ddefault_library=shared "--prefix=%COVEY_PREFIX%" &&
          meson compile -C build-dll &&
          meson install -C build-dll --no-rebuild &&
          echo %COVEY_PREFIX%\bin>>"%GITHUB_PATH%"
      - run: cmake -S tests/ports/windows_programs -B build "-DCMAKE_PREFIX_PATH=$env:COVEY_PREFIX"
      - run: cmake --build build --config Release --parallel
      - run: ctest --test-dir build --build-config Release --output-on-failure --no-tests=error
