# Finds what the addons link with, for the installed package and for CMakeLists.txt alike.
#
# covey_find_addon_links(NAME) sets covey_NAME_LINKS to those targets and libraries, or covey_NAME_MISSING to what
# it could not find. The explorer links with covey::json, which the caller defines first.
function(covey_find_addon_links name)
  set(missing "")
  if(name STREQUAL "mpi")
    find_package(MPI QUIET COMPONENTS C)
    set(links MPI::MPI_C)
    if(NOT MPI_C_FOUND)
      set(missing "MPI")
    endif()
  elseif(name STREQUAL "json" OR name STREQUAL "explorer")
    # Neither Jansson nor CivetWeb has a CMake package wherever it is installed.
    set(package jansson)
    set(links "")
    if(name STREQUAL "explorer")
      set(package civetweb)
      set(links covey::json)
    endif()
    find_path(COVEY_${package}_INCLUDE_DIR ${package}.h)
    find_library(COVEY_${package}_LIBRARY ${package})
    list(APPEND links covey::${package})
    if(NOT COVEY_${package}_INCLUDE_DIR OR NOT COVEY_${package}_LIBRARY)
      set(missing "the library ${package} and its header")
    elseif(NOT TARGET covey::${package})
      add_library(covey::${package} UNKNOWN IMPORTED)
      set_target_properties(covey::${package} PROPERTIES
        IMPORTED_LOCATION "${COVEY_${package}_LIBRARY}"
        INTERFACE_INCLUDE_DIRECTORIES "${COVEY_${package}_INCLUDE_DIR}"
      )
    endif()
  else()
    set(missing "an addon of that name; there are json, explorer and mpi")
  endif()
  set(covey_${name}_LINKS ${links} PARENT_SCOPE)
  set(covey_${name}_MISSING "${missing}" PARENT_SCOPE)
endfunction()
