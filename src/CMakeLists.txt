include_directories(${CMAKE_CURRENT_SOURCE_DIR})

# A static library of the sources that match the pattern. Later arguments are the layers below it.
function(clarify_layer name pattern)
  file(GLOB sources CONFIGURE_DEPENDS ${pattern})
  add_library(${name} STATIC ${sources})
  target_include_directories(${name} INTERFACE ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(${name} PUBLIC ${ARGN})
endfunction()

# Sets up a library that is loaded into applications. It links the C++ library statically and exports only what the
# version script lists. It is never unloaded, since its threads and exit handlers may still run.
function(clarify_loadable_library target exports)
  set_target_properties(${target} PROPERTIES LINK_DEPENDS ${exports})
  target_link_options(${target} PRIVATE LINKER:--version-script=${exports} LINKER:-Bsymbolic LINKER:-z,nodelete)
  if(NOT CLARIFY_SANITIZE)
    target_link_options(${target} PRIVATE -static-libstdc++ LINKER:-z,defs)
  endif()
endfunction()

clarify_layer(clarify_support support/*.cpp portable_headers)
clarify_layer(clarify_report report/*.cpp clarify_support opencl_headers ${CMAKE_DL_LIBS})
clarify_layer(clarify_rules rules/*.cpp clarify_report)
clarify_layer(clarify_checker checker/*.cpp clarify_rules)
clarify_layer(clarify_runtime runtime/*.cpp clarify_checker Threads::Threads)
clarify_layer(clarify_vendor devices/vendor/*.cpp clarify_rules)
clarify_layer(clarify_profile devices/profile/profile.cpp clarify_rules)
clarify_layer(clarify_api api/*.cpp clarify_runtime)
target_compile_definitions(clarify_api PRIVATE CLARIFY_VERSION="${PROJECT_VERSION}")
file(GLOB profiles CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/profiles/*.toml)
clarify_embed(clarify_profile shippedProfiles ${profiles})

add_subdirectory(explain)

file(GLOB sources CONFIGURE_DEPENDS cli/*.cpp)
if(CLARIFY_EXPLAIN_ONLY)
  list(FILTER sources INCLUDE REGEX "/(main|environment|run|profile|rules)\\.cpp$")
endif()
add_executable(clarify ${sources})
file(GLOB pages CONFIGURE_DEPENDS cli/rule_pages/*.toml)
clarify_embed(clarify rulePages ${pages})
set_target_properties(clarify PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CLARIFY_BIN_DIR})
target_compile_definitions(clarify PRIVATE CLARIFY_VERSION="${PROJECT_VERSION}")
target_link_libraries(clarify PRIVATE clarify_profile clarify_vendor)
target_link_options(clarify PRIVATE -static-libstdc++)
add_dependencies(clarify clarify-explain)

if(CLARIFY_EXPLAIN_ONLY)
  target_compile_definitions(clarify PRIVATE CLARIFY_EXPLAIN_ONLY)
  return()
endif()

clarify_layer(clarify_protocol protocol/*.cpp clarify_support)
clarify_layer(clarify_kernel_checker checker/kernel/*.cpp clarify_checker clarify_protocol)
clarify_layer(clarify_cpu devices/cpu/*.cpp clarify_runtime clarify_kernel_checker hwloc)
clarify_layer(clarify_profile_device devices/profile/profile_device.cpp clarify_profile clarify_cpu)
clarify_layer(clarify_bridge devices/bridge/*.cpp clarify_cpu clarify_vendor)
if(CLARIFY_SANITIZE)
  add_custom_target(clarify-compiler COMMAND ${CMAKE_COMMAND} -E create_symlink
                    ${PROJECT_SOURCE_DIR}/build/lib/clarify/clarify-compiler ${CLARIFY_LIB_DIR}/clarify-compiler)
else()
  add_subdirectory(compiler)
endif()

file(GLOB sources CONFIGURE_DEPENDS driver/*.cpp)
add_library(clarify-driver MODULE ${sources})
clarify_loadable_library(clarify-driver ${CMAKE_CURRENT_SOURCE_DIR}/driver/exports.map)
set_target_properties(clarify-driver PROPERTIES OUTPUT_NAME clarify LIBRARY_OUTPUT_DIRECTORY ${CLARIFY_LIB_DIR})
# The name lets a loader that asks for "libclarify.so" find a driver that was loaded by its full path.
target_link_options(clarify-driver PRIVATE LINKER:-soname,libclarify.so)
target_link_libraries(clarify-driver PRIVATE clarify_api clarify_profile_device clarify_bridge)
file(GENERATE OUTPUT ${CLARIFY_LIB_DIR}/vendors/clarify.icd CONTENT "$<TARGET_FILE:clarify-driver>\n")

configure_file(cli/gdb_commands.py ${CLARIFY_LIB_DIR}/gdb_commands.py COPYONLY)

target_link_libraries(clarify PRIVATE clarify_profile_device)
add_dependencies(clarify clarify-driver clarify-compiler)
