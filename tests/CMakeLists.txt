find_package(GTest REQUIRED)
include(GoogleTest)

# Debian's packages of PyOpenCL and OpenCV are for its own Python, whatever else is on the path.
set(python /usr/bin/python3)
set(clarify $<TARGET_FILE:clarify>)
set(cache CLARIFY_CACHE_DIR=${CMAKE_CURRENT_BINARY_DIR}/cache)

file(GLOB sources CONFIGURE_DEPENDS unit/*.cpp)
add_executable(unit-tests ${sources})
target_link_libraries(unit-tests PRIVATE clarify_timeline clarify_cpu GTest::gmock_main)
gtest_discover_tests(unit-tests DISCOVERY_MODE PRE_TEST)

# These see only what an application sees, through the system's loader.
file(GLOB sources CONFIGURE_DEPENDS api/*.cpp)
add_executable(api-tests ${sources})
target_include_directories(api-tests PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_compile_options(api-tests PRIVATE -O0 -g1)
target_compile_definitions(api-tests PRIVATE TEST_DATA="${CMAKE_CURRENT_SOURCE_DIR}/data")
target_link_libraries(api-tests PRIVATE opencl_headers OpenCL::OpenCL GTest::gmock_main)
set_target_properties(api-tests PROPERTIES CROSSCOMPILING_EMULATOR "env;${cache};${CLARIFY_BIN_DIR}/clarify;run;--")
gtest_discover_tests(api-tests DISCOVERY_MODE PRE_TEST)

add_executable(random-calls stress/random_calls.cpp)
target_include_directories(random-calls PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(random-calls PRIVATE opencl_headers OpenCL::OpenCL)

# Without libFuzzer this is only compiled, so that it cannot rot.
if(CLARIFY_SANITIZE MATCHES fuzzer)
  add_executable(fuzz-parsers stress/fuzz_parsers.cpp)
  target_link_options(fuzz-parsers PRIVATE -fsanitize=fuzzer)
else()
  add_library(fuzz-parsers OBJECT stress/fuzz_parsers.cpp)
endif()
target_link_libraries(fuzz-parsers PRIVATE clarify_capture clarify_cpu clarify_rewrite)

function(clarify_script_test name)
  add_test(NAME ${name} COMMAND ${ARGN} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${cache};CLARIFY=${clarify};PYTHONDONTWRITEBYTECODE=1")
endfunction()

file(GLOB scripts CONFIGURE_DEPENDS */test_*.py)
if(CLARIFY_SANITIZE)
  # Python itself has no sanitizer, so it cannot load this driver.
  set(scripts ${CMAKE_CURRENT_SOURCE_DIR}/stress/test_random_calls.py)
endif()
foreach(script ${scripts})
  cmake_path(GET script STEM name)
  clarify_script_test(${name} ${python} -m pytest -q -p no:cacheprovider ${script})
endforeach()
if(CLARIFY_SANITIZE)
  return()
endif()
clarify_script_test(random_kernels ${python} tests/random_kernels/compare.py --clarify ${clarify} --count 100)
clarify_script_test(planted_faults ${python} tests/random_kernels/plant.py --clarify ${clarify})
add_subdirectory(compiler)
