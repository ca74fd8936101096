# Each file here is one test. lit runs its RUN lines, in which FileCheck compares what clarify-opt prints with the file's
# CHECK lines. Debian has both tools in llvm-19-tools.
cmake_path(GET LLVM_TOOLS_BINARY_DIR PARENT_PATH llvm_root)
set(lit ${python} -B ${llvm_root}/build/utils/lit/lit.py --verbose --workers 1 --skip-test-time-recording -Dbin=${CLARIFY_BIN_DIR}
        -Dllvm=${LLVM_TOOLS_BINARY_DIR})

file(GLOB_RECURSE files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cl *.ll *.test)
foreach(file ${files})
  add_test(NAME compiler/${file}
           COMMAND ${lit} -Doutput=${CMAKE_CURRENT_BINARY_DIR}/${file} ${CMAKE_CURRENT_SOURCE_DIR}/${file})
endforeach()
