# Builds the static library covey::covey for FetchContent and add_subdirectory. Meson builds everything else.
cmake_minimum_required(VERSION 3.16)
project(covey LANGUAGES C)

set(THREADS_PREFER_PTHREAD_FLAG ON)
find_package(Threads REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS jobs/*.c src/*.c)
file(GLOB page CONFIGURE_DEPENDS src/inspect/page/report.*)
set(embed "${PROJECT_SOURCE_DIR}/tools/embed")
add_custom_command(OUTPUT page_bytes.h COMMAND sh "${embed}" page_bytes.h ${page} DEPENDS "${embed}" ${page} VERBATIM)

add_library(covey STATIC ${sources} "${PROJECT_BINARY_DIR}/page_bytes.h")
add_library(covey::covey ALIAS covey)
set_target_properties(covey PROPERTIES
  C_STANDARD 11
  C_EXTENSIONS ON
  C_VISIBILITY_PRESET hidden
  POSITION_INDEPENDENT_CODE ON
)
target_compile_options(covey PRIVATE -ffp-contract=off $<$<C_COMPILER_ID:GNU>:-fno-semantic-interposition>)
target_include_directories(covey PUBLIC include PRIVATE src . "${PROJECT_BINARY_DIR}")
target_link_libraries(covey PRIVATE Threads::Threads)
