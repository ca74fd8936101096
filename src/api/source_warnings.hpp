#pragma once

#include "runtime/program.hpp"

namespace clarify::api {

/// Reports the likely mistakes in a program that was just built for those of its devices, if they are checked. A
/// process hears of each place once, however often the source is built.
void reportSourceWarnings(const Program& program, const std::vector<size_t>& devices);

}  // namespace clarify::api
