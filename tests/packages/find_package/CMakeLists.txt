cmake_minimum_required(VERSION 3.16)
project(user C CXX)

find_package(covey 1.1 REQUIRED)

add_executable(program ../program.c)
target_link_libraries(program PRIVATE covey::covey)

add_executable(program_cpp ../program.cpp)
target_compile_features(program_cpp PRIVATE cxx_std_17)
target_link_libraries(program_cpp PRIVATE covey::covey)

foreach(addon IN LISTS ADDONS)
  find_package(covey 1.1 REQUIRED COMPONENTS ${addon})
  add_executable(${addon} ../addons/${addon}.c)
  target_link_libraries(${addon} PRIVATE covey::${addon})
endforeach()
