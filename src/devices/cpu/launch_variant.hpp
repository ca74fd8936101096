#pragma once

#include "devices/cpu/group_shape.hpp"

namespace clarify::cpu {

struct CodeChoice {
  CodeKind kind;
  CheckSet checks;  ///< For screening code.
};

/// All that code for this launch may assume.
Variant variantFor(const Module& module, const Launch& launch, const DeviceFacts& device, const GroupShape& shape,
                   CodeChoice code);

/// The variant of fast code that `kernel` will need if it is launched over the same range as another was. Empty if that
/// depends on its arguments.
std::optional<Variant> guessVariant(const Module& module, const KernelInfo& kernel, const Launch& like,
                                    const DeviceFacts& device, unsigned workers);

}  // namespace clarify::cpu
