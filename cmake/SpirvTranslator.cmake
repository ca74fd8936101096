# Khronos's translator between SPIR-V and LLVM IR. No distribution has a static library of it for LLVM 19.
clarify_download_source(spirv_translator spirv-llvm-translator-19/spirv-llvm-translator-19_19.1.6.orig.tar.gz
                        d7007c60cd1e2c125da8264a25e78516e0ebce6abea36f378c4b20f001019a4f)

set(folder ${spirv_translator}/lib/SPIRV)
file(GLOB reader ${folder}/libSPIRV/*.cpp ${folder}/Mangler/*.cpp ${folder}/*Util.cpp ${folder}/SPIRVTo*.cpp
     ${folder}/SPIRVReader.cpp ${folder}/SPIRVBuiltinHelper.cpp ${folder}/LLVMSPIRVOpts.cpp)
add_library(spirv_reader STATIC ${reader})
target_include_directories(spirv_reader SYSTEM PUBLIC ${spirv_translator}/include ${folder}
                           ${folder}/libSPIRV ${folder}/Mangler)
target_link_libraries(spirv_reader PUBLIC llvm_headers spirv_headers)
# It checks much of a module only by assertions, so they stay.
target_compile_options(spirv_reader PRIVATE -w -UNDEBUG)

# The other direction, with which the tests and the benchmarks make SPIR-V of OpenCL C.
file(GLOB writer ${folder}/*.cpp)
list(REMOVE_ITEM writer ${reader} ${folder}/PassPlugin.cpp)
add_executable(llvm-spirv ${writer} ${spirv_translator}/tools/llvm-spirv/llvm-spirv.cpp)
target_link_libraries(llvm-spirv PRIVATE spirv_reader LLVM)
target_compile_options(llvm-spirv PRIVATE -w -O0 -UNDEBUG)
set_target_properties(llvm-spirv PROPERTIES CXX_STANDARD 17 RUNTIME_OUTPUT_DIRECTORY ${CLARIFY_BIN_DIR})
set_target_properties(spirv_reader PROPERTIES CXX_STANDARD 17)
