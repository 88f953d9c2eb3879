# Builds the static library covey::covey for FetchContent and add_subdirectory, and covey::NAME for each addon that the
# variable COVEY_ADDONS lists. Meson builds everything else.
cmake_minimum_required(VERSION 3.16)
project(covey LANGUAGES C)

set(THREADS_PREFER_PTHREAD_FLAG ON)
find_package(Threads REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS jobs/*.c src/*.c)
file(GLOB page CONFIGURE_DEPENDS src/inspect/page/*)
set(embed "${PROJECT_SOURCE_DIR}/tools/embed")
add_custom_command(OUTPUT page_bytes.h COMMAND sh "${embed}" page_bytes.h ${page} DEPENDS "${embed}" ${page} VERBATIM)

function(covey_add_library target alias)
  add_library(${target} STATIC ${ARGN})
  add_library(covey::${alias} ALIAS ${target})
  set_target_properties(${target} PROPERTIES
    C_STANDARD 11
    C_EXTENSIONS ON
    C_VISIBILITY_PRESET hidden
    POSITION_INDEPENDENT_CODE ON
  )
  if(MSVC)
    target_compile_definitions(${target} PRIVATE _CRT_SECURE_NO_WARNINGS)
    target_compile_options(${target} PRIVATE $<$<C_COMPILER_ID:MSVC>:/experimental:c11atomics>
                           $<$<C_COMPILER_ID:Clang>:/clang:-ffp-contract=off>)
  else()
    target_compile_options(${target} PRIVATE -ffp-contract=off $<$<C_COMPILER_ID:GNU>:-fno-semantic-interposition>)
  endif()
endfunction()

covey_add_library(covey covey ${sources} "${PROJECT_BINARY_DIR}/page_bytes.h")
target_include_directories(covey PUBLIC include PRIVATE src . "${PROJECT_BINARY_DIR}")
target_link_libraries(covey PRIVATE Threads::Threads)

include(cmake/covey-addons.cmake)
set(addons ${COVEY_ADDONS})
if("explorer" IN_LIST addons)
  list(PREPEND addons json)
endif()
list(REMOVE_DUPLICATES addons)
foreach(name IN LISTS addons)
  covey_find_addon_links(${name})
  if(covey_${name}_MISSING)
    message(FATAL_ERROR "For covey::${name}, CMake cannot find ${covey_${name}_MISSING}.")
  endif()
  file(GLOB sources CONFIGURE_DEPENDS addons/${name}/*.c)
  covey_add_library(covey-${name} ${name} ${sources})
  target_include_directories(covey-${name} PUBLIC addons/${name}/include)
  target_link_libraries(covey-${name} PUBLIC ${covey_${name}_LINKS} covey)
endforeach()
