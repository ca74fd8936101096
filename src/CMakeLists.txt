include_directories(${CMAKE_CURRENT_SOURCE_DIR})

# A static library of the sources in one folder. Later arguments are the layers below it.
function(clarify_layer name folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_library(${name} STATIC ${sources})
  target_include_directories(${name} INTERFACE ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(${name} PUBLIC ${ARGN})
endfunction()

clarify_layer(clarify_support support)
clarify_layer(clarify_protocol protocol clarify_support)
target_link_libraries(clarify_protocol PRIVATE nlohmann_json::nlohmann_json)
clarify_layer(clarify_report report clarify_support opencl_headers)
clarify_layer(clarify_rules rules clarify_report)
clarify_layer(clarify_runtime runtime clarify_rules clarify_protocol Threads::Threads)
clarify_layer(clarify_cpu devices/cpu clarify_runtime hwloc ${CMAKE_DL_LIBS})

add_subdirectory(compiler)

# The driver carries its own C++ library, exports only the ICD entry points, and stays loaded while its threads live.
file(GLOB sources CONFIGURE_DEPENDS api/*.cpp)
add_library(clarify-driver MODULE ${sources})
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/api/exports.map)
set_target_properties(clarify-driver PROPERTIES OUTPUT_NAME clarify LIBRARY_OUTPUT_DIRECTORY ${CLARIFY_LIB_DIR}
                                                LINK_DEPENDS ${exports})
target_compile_definitions(clarify-driver PRIVATE CLARIFY_VERSION="${PROJECT_VERSION}")
target_link_libraries(clarify-driver PRIVATE clarify_cpu)
target_link_options(clarify-driver PRIVATE -static-libstdc++ LINKER:--version-script=${exports} LINKER:-Bsymbolic
                    LINKER:-z,nodelete LINKER:-z,defs)
file(GENERATE OUTPUT ${CLARIFY_LIB_DIR}/vendors/clarify.icd CONTENT "$<TARGET_FILE:clarify-driver>\n")

file(GLOB sources CONFIGURE_DEPENDS cli/*.cpp)
add_executable(clarify ${sources})
set_target_properties(clarify PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CLARIFY_BIN_DIR})
target_compile_definitions(clarify PRIVATE CLARIFY_VERSION="${PROJECT_VERSION}")
target_link_libraries(clarify PRIVATE clarify_report CLI11::CLI11 OpenCL::OpenCL)
add_dependencies(clarify clarify-driver clarify-compiler)
