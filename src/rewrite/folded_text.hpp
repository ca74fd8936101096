#pragma once

#include <utility>

#include "rewrite/tokens.hpp"

namespace clarify::rewrite {

/// The body of a folded kernel while it is written. A *region* is code without a barrier, which a real work-item runs
/// for one of its folded ones after another.
class FoldedText {
 public:
  /// Code for each folded work-item that is not waiting.
  void addToRegion(std::string_view code) { add(region_, code); }
  /// A declaration that outlasts its region. All stand at the start, since NVIDIA's compiler has given the memory of
  /// a live array to one that was declared within a loop.
  void declare(std::string_view code) { add(declarations_, code); }
  /// Ends the region, and adds code that a real work-item runs once.
  void addAfterRegion(std::string_view code) {
    if (!region_.empty())
      add(text_, format("CLARIFY_EACH if (CLARIFY_WAIT == 0) {{\n{}}}", std::exchange(region_, {})));
    add(text_, code);
  }

  std::string text() const { return declarations_ + text_; }

 private:
  static void add(std::string& text, std::string_view code) {
    constexpr size_t kMostBytes = 4 << 20;
    append(text, code);
    if (text.size() > kMostBytes) throw Declined("the folded kernel would have more than 4 MiB of source");
  }

  std::string declarations_;
  std::string text_;
  std::string region_;
};

}  // namespace clarify::rewrite
