#pragma once

#include "protocol/module.hpp"

namespace clang {
class ParmVarDecl;
}

namespace clarify::compiler {

/// The type and layout of what a parameter points to. Its size is zero unless that is a complete type in a buffer.
Pointee layoutOfPointee(const clang::ParmVarDecl& parameter);

}  // namespace clarify::compiler
