# Khronos's validator of SPIR-V. conda-forge has only a shared library of it, which needs a new C++ library. So the
# portable wheel has it built here.
find_package(SPIRV-Tools QUIET)
if(SPIRV-Tools_FOUND)
  set(spirv_validator $<IF:$<TARGET_EXISTS:SPIRV-Tools-static>,SPIRV-Tools-static,SPIRV-Tools>)
  return()
endif()

clarify_download_source(spirv_tools spirv-tools/spirv-tools_2025.1~rc1.orig.tar.gz
                        6895160d5a842552eda6412440747cbadddd47005957bc43bb03926162686777)
set(SPIRV-Headers_SOURCE_DIR ${spirv_headers})
set(SPIRV_SKIP_EXECUTABLES ON CACHE BOOL "")
set(SPIRV_WERROR OFF CACHE BOOL "")
add_subdirectory(${spirv_tools} spirv-tools EXCLUDE_FROM_ALL SYSTEM)
set(spirv_validator SPIRV-Tools-static)
