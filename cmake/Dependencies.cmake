find_package(LLVM 19.1 REQUIRED CONFIG HINTS /usr/lib/llvm-19)
find_package(fmt REQUIRED)
find_package(nlohmann_json 3.11 REQUIRED)
find_package(CLI11 REQUIRED)
find_package(Threads REQUIRED)
find_package(OpenCL REQUIRED)

find_program(CLARIFY_CLANG clang PATHS ${LLVM_TOOLS_BINARY_DIR} NO_DEFAULT_PATH REQUIRED)
find_file(CLARIFY_BASE_HEADER opencl-c-base.h PATHS ${LLVM_LIBRARY_DIR}/clang/${LLVM_VERSION_MAJOR}/include REQUIRED)
# Debian has no generic libclc, but this one has no target-specific code.
find_file(CLARIFY_LIBCLC nvptx64--.bc PATHS /usr/lib/clc /usr/share/clc REQUIRED)

add_library(llvm_headers INTERFACE)
target_include_directories(llvm_headers SYSTEM INTERFACE ${LLVM_INCLUDE_DIRS})

add_library(opencl_headers INTERFACE)
target_include_directories(opencl_headers SYSTEM INTERFACE ${OpenCL_INCLUDE_DIRS})
target_compile_definitions(opencl_headers INTERFACE CL_TARGET_OPENCL_VERSION=300)
foreach(version 1_0 1_1 1_2 2_0 2_1 2_2)
  target_compile_definitions(opencl_headers INTERFACE CL_USE_DEPRECATED_OPENCL_${version}_APIS)
endforeach()
