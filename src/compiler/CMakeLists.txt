add_library(clarify_compiler_common STATIC ir_support.cpp primitives.cpp builtins/signature.cpp)
target_link_libraries(clarify_compiler_common PUBLIC llvm_headers clarify_support)

# The built-in library: our OpenCL C, joined with libclc.
add_executable(clarify-library-builder builtins/library_builder.cpp)
target_link_libraries(clarify-library-builder PRIVATE clarify_compiler_common LLVM)

file(GLOB library_sources CONFIGURE_DEPENDS builtins/library/*.cl)
file(GLOB library_headers CONFIGURE_DEPENDS builtins/library/*.h)
foreach(source ${library_sources})
  cmake_path(GET source STEM name)
  add_custom_command(
    OUTPUT ${name}.bc
    COMMAND ${CLARIFY_CLANG} --target=spir64 -cl-std=CL3.0 -cl-no-stdinc -include opencl-c.h -O2 -fno-builtin
            -ffp-contract=off -fno-vectorize -fno-slp-vectorize -Xclang -no-enable-noundef-analysis -Wall -Werror
            -emit-llvm -c ${source} -o ${name}.bc
    DEPENDS ${source} ${library_headers}
    VERBATIM)
  list(APPEND library_parts ${name}.bc)
endforeach()
set(library ${CMAKE_CURRENT_BINARY_DIR}/builtins.bc)
add_custom_command(
  OUTPUT ${library}
  COMMAND clarify-library-builder ${library} ${CLARIFY_LIBCLC} ${library_parts}
  DEPENDS clarify-library-builder ${CLARIFY_LIBCLC} ${library_parts}
  VERBATIM)

# The compiler itself. Each of the two programs below links it with Clang and LLVM in its own way.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/(ir_support|primitives|signature|library_builder|main|opt/[^/]*)\\.cpp$")
add_library(clarify_compiler STATIC ${sources})
target_link_libraries(clarify_compiler PUBLIC clarify_compiler_common clarify_protocol spirv_reader ${spirv_validator})
set_source_files_properties(
  embedded_files.cpp PROPERTIES OBJECT_DEPENDS
  "${library};${CLARIFY_CLANG_HEADERS}/opencl-c-base.h;${CLARIFY_CLANG_HEADERS}/opencl-c.h"
  COMPILE_DEFINITIONS "CLARIFY_BUILTIN_LIBRARY=\"${library}\";CLARIFY_CLANG_HEADERS=\"${CLARIFY_CLANG_HEADERS}\"")

# The server that the driver starts. It is linked statically at a fixed address, so it starts in a few milliseconds.
# Relocating the shared LLVM takes ten times as long.
add_executable(clarify-compiler main.cpp)
target_link_libraries(clarify-compiler PRIVATE clarify_compiler)
set_target_properties(clarify-compiler PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CLARIFY_LIB_DIR})
llvm_map_components_to_libnames(
  llvm_libraries AllTargetsAsmParsers AllTargetsCodeGens AllTargetsDescs AllTargetsInfos
  Coverage FrontendDriver FrontendHLSL LTO Option Passes WindowsDriver)
target_link_directories(clarify-compiler PRIVATE ${LLVM_LIBRARY_DIR})
foreach(part CodeGen Frontend Driver Parse Serialization Sema Analysis APINotes Edit ASTMatchers AST Lex Basic Support)
  target_link_libraries(clarify-compiler PRIVATE libclang${part}.a)
endforeach()
target_link_libraries(clarify-compiler PRIVATE liblldELF.a liblldCommon.a ${llvm_libraries} sleef)
target_link_options(clarify-compiler PRIVATE -no-pie LINKER:--as-needed)

# The developers' tool. It uses the shared libraries, so that linking it adds almost nothing to a build.
file(GLOB sources CONFIGURE_DEPENDS opt/*.cpp)
add_executable(clarify-opt ${sources})
set_target_properties(clarify-opt PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CLARIFY_BIN_DIR})
target_link_libraries(clarify-opt PRIVATE clarify_compiler ${CLARIFY_SHARED_CLANG} LLVM)
