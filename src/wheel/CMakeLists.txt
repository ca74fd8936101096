# What a wheel has besides the usual tree. auditwheel later copies in the libraries that these need.
set_target_properties(clarify PROPERTIES INSTALL_RPATH $ORIGIN/../lib/clarify)
set_target_properties(clarify-driver PROPERTIES INSTALL_RPATH $ORIGIN)
set_target_properties(clarify-explain PROPERTIES INSTALL_RPATH $ORIGIN/..)
add_custom_target(wheel)
add_dependencies(wheel clarify)

# An empty library in which dlsym finds all that `library` has. It stands for a link, which a wheel cannot hold, and for a
# library whose name auditwheel will change.
function(clarify_alias name library folder)
  add_library(${name}-alias MODULE alias.c)
  target_link_libraries(${name}-alias PRIVATE -Wl,--no-as-needed ${library})
  set_target_properties(${name}-alias PROPERTIES OUTPUT_NAME ${name} INSTALL_RPATH $ORIGIN)
  install(TARGETS ${name}-alias DESTINATION ${folder} COMPONENT product)
  add_dependencies(wheel ${name}-alias)
endfunction()

find_library(CLARIFY_DW dw REQUIRED)
clarify_alias(clarify-dw ${CLARIFY_DW} lib/clarify)
clarify_alias(OpenCL clarify-explain lib/clarify/explain)

file(REAL_PATH ${OpenCL_LIBRARY} loader)
install(PROGRAMS ${loader} DESTINATION lib/clarify/loader RENAME libOpenCL.so.1 COMPONENT product)

add_library(clarify-pyopencl MODULE pyopencl_driver.c)
target_link_libraries(clarify-pyopencl PRIVATE ${CMAKE_DL_LIBS})
# The loader closes a driver that has no platform, but Python has yet to call this one back.
target_link_options(clarify-pyopencl PRIVATE LINKER:-z,nodelete)
add_dependencies(wheel clarify-pyopencl)
file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/clarify.icd "libclarify-pyopencl.so\n")
install(TARGETS clarify-pyopencl DESTINATION ${SKBUILD_PLATLIB_DIR}/pyopencl/.libs COMPONENT product)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/clarify.icd DESTINATION ${SKBUILD_PLATLIB_DIR}/pyopencl/.libs COMPONENT product)

if(DEFINED ENV{CLARIFY_TOOLCHAIN})
  foreach(name sleef libhwloc libxml2-16 libiconv liblzma bzip2 zstd libzlib elfutils ocl-icd)
    file(GLOB record $ENV{CLARIFY_TOOLCHAIN}/conda-meta/${name}-[0-9]*.json)
    file(READ ${record} facts)
    string(JSON package GET "${facts}" extracted_package_dir)
    install(DIRECTORY ${package}/info/licenses/ DESTINATION share/doc/clarify/licences/${name} COMPONENT product)
  endforeach()
else()
  clarify_install_licences(libsleef3 libhwloc15 libudev1 liblzma5 libbz2-1.0 libzstd1 libdw1 libdw1t64 ocl-icd-libopencl1)
endif()

install(FILES ${PROJECT_SOURCE_DIR}/packaging/clarify.1 DESTINATION ${SKBUILD_DATA_DIR}/share/man/man1 COMPONENT product)
