#pragma once

#include <string>
#include <string_view>
#include <vector>

// What users call the things that C++ compilers have named.

namespace clarify {

/// Gives the symbol itself unless it is a mangled name.
std::string demangled(const std::string& symbol);

/// Splits a list at the commas that are not among the arguments of a template or a function.
std::vector<std::string> splitNames(std::string_view list);

/// A SYCL kernel's symbol is that of a type, which can have thousands of characters. This gives the type, with as many
/// of its template arguments as fit on a line. Other kernels keep their names.
std::string readableKernelName(const std::string& symbol);
/// Does that for each symbol in single quotes.
void makeKernelNamesReadable(std::string& text);

/// Whether the file belongs to the system, to the C++ library or to a C++ layer over OpenCL.
bool isLibraryHeader(std::string_view path);

}  // namespace clarify
