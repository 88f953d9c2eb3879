# The test programs for Windows, which need no cmocka. They get no compiler flag, as a user's program need not have one.
# They link an installed Covey if CMAKE_PREFIX_PATH names one, and otherwise build it from source.
cmake_minimum_required(VERSION 3.16)
project(covey-windows-programs LANGUAGES C)
enable_testing()

set(root "${PROJECT_SOURCE_DIR}/../../..")
if(CMAKE_PREFIX_PATH)
  find_package(covey REQUIRED)
else()
  add_subdirectory("${root}" covey)
endif()

foreach(source "${root}/tests/state/golden_program.c" bits.c files.c floats.c)
  get_filename_component(name "${source}" NAME_WE)
  add_executable(${name} "${source}")
  target_link_libraries(${name} PRIVATE covey::covey)
  add_test(NAME ${name} COMMAND ${name})
endforeach()
target_include_directories(bits PRIVATE "${root}/src")
