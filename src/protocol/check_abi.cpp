#include "protocol/check_abi.hpp"

#include "support/digest.hpp"

namespace clarify {

std::string sourceFileName(std::string_view source) { return "program-" + digest({source}).substr(0, 8) + ".cl"; }

}  // namespace clarify
