#pragma once

#include "protocol/messages.hpp"

namespace clarify::compiler {

/// Makes machine code for one variant of one kernel of a linked program.
CodeReply generateCode(const CodeRequest& request);

}  // namespace clarify::compiler
