#pragma once

#include "runtime/operation.hpp"

namespace clarify {

/// The parameter's kind. Where no compiler has described the parameter, the argument tells.
inline ParameterKind kindOf(ParameterKind declared, const Argument& argument) {
  if (declared != ParameterKind::Unknown) return declared;
  if (argument.localBytes != 0) return ParameterKind::LocalPointer;
  if (argument.samplerBits != 0) return ParameterKind::Sampler;
  return argument.bytes.empty() || argument.svm ? ParameterKind::GlobalPointer : ParameterKind::Value;
}

}  // namespace clarify
