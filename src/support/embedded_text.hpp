#pragma once

#include <string_view>

namespace clarify {

/// A file that cmake/Embed.cmake has made part of the program.
struct EmbeddedText {
  std::string_view name;  ///< The file's name, without folder and extension.
  std::string_view contents;
};

}  // namespace clarify
