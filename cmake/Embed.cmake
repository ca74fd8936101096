# Adds to the target a function `std::span<const EmbeddedText> clarify::<function>()` that gives the later arguments'
# contents.
function(clarify_embed target function)
  set(entries "")
  foreach(path ${ARGN})
    cmake_path(GET path STEM name)
    file(READ ${path} contents)
    string(APPEND entries "{\"${name}\", R\"embedded(${contents})embedded\"},\n")
  endforeach()
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${ARGN})
  file(CONFIGURE OUTPUT ${function}.cpp @ONLY CONTENT [[
#include <span>
#include "support/embedded_text.hpp"
namespace clarify {
std::span<const EmbeddedText> @function@() {
  static constexpr EmbeddedText kTexts[] = {@entries@};
  return kTexts;
}
}
]])
  target_sources(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${function}.cpp)
endfunction()
