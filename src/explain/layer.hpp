#pragma once

#include <optional>

#include "devices/vendor/queries.hpp"

// The library is also a layer of the ICD loader (cl_loader_layers). It takes whichever role it is asked for first, so
// no call is watched twice.

namespace clarify::explain {

/// The functions that come after this layer, if it is one. Otherwise it will refuse to become one from now on.
std::optional<vendor::OpenCl> takeLayerTarget();

}  // namespace clarify::explain
