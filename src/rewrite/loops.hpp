#pragma once

#include "rewrite/uses.hpp"

// Folded work-items take turns, and those of smaller groups may not run at the same time. So a loop in which one waits
// for another might never end. These are the loops that cannot be such, whatever they read.

namespace clarify::rewrite {

/// Whether it is a `for` whose number of rounds nothing in its body can change. `function` is the span around it.
bool isCounted(const Code& code, const Uses& uses, const Statement& loop, Span function);

/// Whether each round has a barrier, at which all other work-items get their turn.
bool yieldsEachRound(const Code& code, const Statement& loop);

/// Whether it is the usual `do` loop around a compare-and-swap, which expects the value that it has just seen at that
/// address. It goes round again only if another work-item has written there meanwhile.
bool retriesSwap(const Code& code, const Uses& uses, const Statement& loop, Span function);

}  // namespace clarify::rewrite
