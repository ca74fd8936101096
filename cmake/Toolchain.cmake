set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)

# The command, the driver and the compiler find each other by these relative places.
set(CLARIFY_BIN_DIR ${PROJECT_BINARY_DIR}/bin)
set(CLARIFY_LIB_DIR ${PROJECT_BINARY_DIR}/lib/clarify)

add_compile_options(-Wall -Wextra -Wno-missing-field-initializers -ffunction-sections -fdata-sections)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL aarch64)
  # As on x86, so that both make the same of a kernel's text and of a pixel.
  add_compile_options(-fsigned-char -ffp-contract=off)
endif()
if(CLARIFY_WERROR)
  add_compile_options(-Werror)
endif()
if(NOT CLARIFY_EXPLAIN_ONLY)
  add_link_options(-fuse-ld=lld)
endif()
add_link_options(LINKER:--gc-sections LINKER:--build-id)

if(CLARIFY_SANITIZE)
  add_compile_options(-fsanitize=${CLARIFY_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${CLARIFY_SANITIZE})
endif()
