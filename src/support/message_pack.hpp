#pragma once

#include <nlohmann/json.hpp>

namespace clarify {

/// Takes bytes from any source. Throws std::runtime_error if they are damaged.
nlohmann::json parseMessagePack(std::string_view bytes);

}  // namespace clarify
