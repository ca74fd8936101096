cmake_minimum_required(VERSION 3.25)
project(Clarify VERSION 0.1.0 DESCRIPTION "An OpenCL 3.0 platform that says what is wrong" LANGUAGES C CXX)

option(CLARIFY_WERROR "Treat compiler warnings as errors" OFF)
include(CTest)
include(cmake/Toolchain.cmake)
include(cmake/Dependencies.cmake)

add_subdirectory(src)
if(BUILD_TESTING)
  add_subdirectory(tests)
endif()
