add_executable(explain-overhead explain_overhead.cpp)
set_target_properties(explain-overhead PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench)
target_link_libraries(explain-overhead PRIVATE opencl_headers OpenCL::OpenCL ${CMAKE_DL_LIBS})

add_executable(bridge-overhead bridge_overhead.cpp)
set_target_properties(bridge-overhead PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench)
target_link_libraries(bridge-overhead PRIVATE opencl_headers OpenCL::OpenCL ${CMAKE_DL_LIBS})
target_link_options(bridge-overhead PRIVATE -static-libstdc++ -static-libgcc)

add_executable(measure measure.cpp)
set_target_properties(measure PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench)
target_link_libraries(measure PRIVATE opencl_headers OpenCL::OpenCL)
# So that a driver which needs a newer C++ library can load its own.
target_link_options(measure PRIVATE -static-libstdc++ -static-libgcc)

add_executable(timed-launches timed_launches.cpp)
set_target_properties(timed-launches PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench)
target_link_libraries(timed-launches PRIVATE opencl_headers OpenCL::OpenCL)
target_link_options(timed-launches PRIVATE -static-libstdc++ -static-libgcc)
