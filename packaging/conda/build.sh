#!/usr/bin/env bash
set -euo pipefail

mkdir libclc
(cd libclc && cmake -E tar xf ../libclc.deb && cmake -E tar xf data.tar.*)

cmake -B build-conda -G Ninja -DCMAKE_BUILD_TYPE=Release -DCMAKE_CXX_FLAGS_RELEASE="-O2 -DNDEBUG" -DBUILD_TESTING=OFF \
  -DCMAKE_C_COMPILER="$BUILD_PREFIX/bin/clang" -DCMAKE_CXX_COMPILER="$BUILD_PREFIX/bin/clang++" \
  -DCMAKE_PREFIX_PATH="$PREFIX" -DCMAKE_BUILD_RPATH="$PREFIX/lib" \
  -DCMAKE_INSTALL_RPATH="$PREFIX/lib" -DCLARIFY_LIBCLC="$PWD/libclc/usr/lib/clc/nvptx64--.bc"
cmake --build build-conda --parallel "$CPU_COUNT" --target clarify
cmake --install build-conda --strip --prefix "$PREFIX" --component product

mkdir -p "$PREFIX/etc/OpenCL/vendors"
echo "$PREFIX/lib/clarify/libclarify.so" >"$PREFIX/etc/OpenCL/vendors/clarify.icd"
