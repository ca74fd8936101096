# For rattler-build, which `scripts/package conda` runs.
package:
  name: clarify-opencl
  version: 0.1.0

source:
  - path: ../..
  # conda-forge has no libclc. Debian's package holds only bitcode, which suits any system.
  - url: http://deb.debian.org/debian/pool/main/l/llvm-toolchain-19/libclc-19_19.1.7-3_all.deb
    sha256: b3efdb8a04ed9e564e8ce496f30c3381631e3bb6534c959a99ddde5ae7ffbb8f
    file_name: libclc.deb

build:
  number: 0
  script: build.sh

requirements:
  build:
    - clangxx 19.1.*
    - lld 19.1.*
    - sysroot_${{ target_platform }} 2.28.*
    - libgcc-devel_${{ target_platform }} 14.*
    - libstdcxx-devel_${{ target_platform }} 14.*
    - cmake >=3.25
    - ninja
  host:
    - clangdev 19.1.*
    - llvmdev 19.1.*
    - lld 19.1.*
    - cli11 2.4.*
    - elfutils
    - fmt 10.*
    - libhwloc
    - nlohmann_json
    - ocl-icd
    - opencl-headers
    - sleef 3.*
    - spirv-tools 2024.3.*
    - tomlplusplus
    - xxhash
    - zlib
    - zstd
  run:
    - __glibc >=2.28
    - libgcc >=14
    - libstdcxx >=14
    - ocl-icd
    - sleef 3.*
    - spirv-tools 2024.3.*
  # These are compiled in.
  ignore_run_exports:
    from_package: [clangdev, llvmdev, fmt, xxhash]

tests:
  - script:
      - clarify devices
      - clinfo --list | grep "Clarify CPU"
      - clarify run python $PREFIX/share/doc/clarify/examples/pipeline.py
      - clarify explain python $PREFIX/share/doc/clarify/examples/dot_product.py
      - clarify check python $PREFIX/share/doc/clarify/examples/single_step.py
    requirements:
      run: [clinfo, pyopencl]

about:
  summary: An OpenCL platform that explains refused calls, and checks and debugs kernels
