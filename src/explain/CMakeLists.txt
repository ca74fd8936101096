# Programs ask for libOpenCL's symbols by version.
set(list ${PROJECT_SOURCE_DIR}/src/rules/entry_points.inc)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${list})
set(script "")
foreach(version 1.0 1.1 1.2 2.0 2.1 2.2 3.0)
  string(REPLACE "." ", " digits ${version})
  file(STRINGS ${list} calls REGEX ", ${digits}\\)$")
  list(TRANSFORM calls REPLACE "CLARIFY_CALL\\(([A-Za-z0-9]+),.*" "\\1")
  string(APPEND script "OPENCL_${version} { global: ${calls}; };\n")
endforeach()
string(APPEND script "OPENCL_3.1 { global: clGetKernelSuggestedLocalWorkSize; };\n")
set(layer clGetLayerInfo clInitLayer clInitLayerWithProperties clarifyWatchesCalls clarifyLeavesReportToDriver)
file(CONFIGURE OUTPUT exports.map CONTENT "${script}CLARIFY { global: ${layer}; local: *; };\n")

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(clarify-explain SHARED ${sources})
clarify_loadable_library(clarify-explain ${CMAKE_CURRENT_BINARY_DIR}/exports.map)
set_target_properties(clarify-explain PROPERTIES OUTPUT_NAME OpenCL SOVERSION 1
                                                 LIBRARY_OUTPUT_DIRECTORY ${CLARIFY_LIB_DIR}/explain)
target_link_libraries(clarify-explain PRIVATE clarify_api clarify_capture clarify_profile clarify_rewrite clarify_timeline
                                              clarify_vendor)

# LD_PRELOAD cannot hold a path with a space. In such a tree the library is preloaded by this name, which no other has.
# It is also the name for OPENCL_LAYERS.
file(MAKE_DIRECTORY ${CLARIFY_LIB_DIR}/explain)
file(CREATE_LINK libOpenCL.so.1 ${CLARIFY_LIB_DIR}/explain/libclarify-explain.so SYMBOLIC)
