add_executable(explain-overhead explain_overhead.cpp)
set_target_properties(explain-overhead PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench)
target_link_libraries(explain-overhead PRIVATE opencl_headers OpenCL::OpenCL ${CMAKE_DL_LIBS})
