#include "protocol/revision.hpp"

namespace clarify {

std::string_view protocolRevision() { return "clarify-protocol-" CLARIFY_PROTOCOL_DIGEST; }

}  // namespace clarify
