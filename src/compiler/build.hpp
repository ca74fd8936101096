#pragma once

#include "protocol/messages.hpp"

namespace clarify::compiler {

/// Compiles and links. Every error in a program is found here, before any code is generated.
BuildReply build(const BuildRequest& request);

}  // namespace clarify::compiler
