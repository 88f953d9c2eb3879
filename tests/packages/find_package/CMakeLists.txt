cmake_minimum_required(VERSION 3.16)
project(user C)

find_package(covey 1.0 REQUIRED)

add_executable(program ../program.c)
target_link_libraries(program PRIVATE covey::covey)
