# Builds for any Linux with glibc 2.28 or later, with the conda environment of packaging/portable-toolchain.txt. The
# variable CLARIFY_TOOLCHAIN names its folder.
set(prefix $ENV{CLARIFY_TOOLCHAIN})
set(triple ${CMAKE_HOST_SYSTEM_PROCESSOR}-conda-linux-gnu)
set(CMAKE_C_COMPILER ${prefix}/bin/clang)
set(CMAKE_CXX_COMPILER ${prefix}/bin/clang++)
set(CMAKE_CXX_COMPILER_LAUNCHER ccache)
set(CMAKE_SYSROOT ${prefix}/${triple}/sysroot)
set(CMAKE_EXE_LINKER_FLAGS_INIT -static-libstdc++)
set(CMAKE_BUILD_RPATH ${prefix}/lib)

set(CMAKE_PREFIX_PATH ${prefix})
set(CMAKE_FIND_ROOT_PATH ${prefix})
set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_PACKAGE ONLY)
set(ZLIB_USE_STATIC_LIBS ON)
