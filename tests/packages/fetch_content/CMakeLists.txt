cmake_minimum_required(VERSION 3.16)
project(user C)

include(FetchContent)
FetchContent_Declare(covey GIT_REPOSITORY "${COVEY_URL}" GIT_TAG main)
FetchContent_MakeAvailable(covey)

add_executable(program ../program.c)
target_link_libraries(program PRIVATE covey::covey)
