#pragma once

#include <string_view>

namespace clarify {

/// A digest of this folder. The driver gives it to the compiler as its argument, since an upgrade may have replaced
/// the compiler while the application was running.
std::string_view protocolRevision();

/// The compiler writes this to its stderr, and ends, if its own revision is another.
inline constexpr std::string_view kOtherRevisionMessage =
    "Clarify has been upgraded or rebuilt while this program was running, and its compiler no longer suits its driver";

}  // namespace clarify
