find_package(Threads REQUIRED)

# These are only headers, the same for every processor. So a cross build takes the host's, after its own.
add_library(portable_headers INTERFACE)
foreach(header CL/cl_icd.h fmt/core.h nlohmann/json.hpp CLI/CLI.hpp toml++/toml.h xxhash.h elfutils/libdwfl.h)
  string(MAKE_C_IDENTIFIER "CLARIFY_INCLUDE_${header}" folder)
  find_path(${folder} ${header} REQUIRED NO_CMAKE_FIND_ROOT_PATH)
  target_compile_options(portable_headers INTERFACE "SHELL:-idirafter ${${folder}}")
endforeach()

include(cmake/Download.cmake)
clarify_download_source(spirv_headers spirv-headers/spirv-headers_1.6.1+1.4.309.0.orig.tar.gz
                        64ea06bf123c5c063a6be01dd45adec6a30cc0862000781ca18f9104693b722c)
add_library(spirv_headers INTERFACE)
target_include_directories(spirv_headers SYSTEM INTERFACE ${spirv_headers}/include)

add_library(opencl_headers INTERFACE)
target_compile_definitions(opencl_headers INTERFACE CL_TARGET_OPENCL_VERSION=300)
foreach(version 1_0 1_1 1_2 2_0 2_1 2_2)
  target_compile_definitions(opencl_headers INTERFACE CL_USE_DEPRECATED_OPENCL_${version}_APIS)
endforeach()

if(CLARIFY_EXPLAIN_ONLY)
  return()
endif()

find_package(OpenCL REQUIRED)
find_package(LLVM 19.1 REQUIRED CONFIG HINTS /usr/lib/llvm-19)
find_program(CLARIFY_CLANG clang-${LLVM_VERSION_MAJOR} REQUIRED)
find_path(CLARIFY_CLANG_HEADERS opencl-c-base.h PATHS ${LLVM_LIBRARY_DIR}/clang/${LLVM_VERSION_MAJOR}/include REQUIRED)
find_library(CLARIFY_SHARED_CLANG libclang-cpp.so.${LLVM_VERSION_MAJOR}.${LLVM_VERSION_MINOR} HINTS ${LLVM_LIBRARY_DIR}
             REQUIRED)
# Debian has no generic libclc, but this one has no target-specific code.
find_file(CLARIFY_LIBCLC nvptx64--.bc PATHS /usr/lib/clc /usr/share/clc REQUIRED NO_CMAKE_FIND_ROOT_PATH)
find_library(CLARIFY_SLEEF libsleef.so.3 REQUIRED)
find_library(CLARIFY_HWLOC hwloc REQUIRED)

# Only kernels call SLEEF. The compiler links it to learn where it is, and the driver so that it is loaded before them.
add_library(sleef INTERFACE)
target_link_libraries(sleef INTERFACE -Wl,--push-state,--no-as-needed ${CLARIFY_SLEEF} -Wl,--pop-state)

add_library(llvm_headers INTERFACE)
target_include_directories(llvm_headers SYSTEM INTERFACE ${LLVM_INCLUDE_DIRS})

if(NOT CLARIFY_SANITIZE)
  include(cmake/SpirvTools.cmake)
  include(cmake/SpirvTranslator.cmake)
endif()
