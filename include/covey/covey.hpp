// All of Covey for C++17: a thin layer over the C API, which stays open to use. docs/cpp.md is its manual.
//
// Comments name who may call a function as those of the C headers do: see base.h. The namespace cvy::detail
// is not part of the API.
#ifndef COVEY_HPP
#define COVEY_HPP

#include <covey/macros.h>

#if !defined(__cplusplus) || CVY_CPLUSPLUS_ < 201703L
#error "covey.hpp needs C++17 or later: compile with -std=c++17, or /std:c++17"
#endif

#include <covey/cpp/world.hpp>

#endif
