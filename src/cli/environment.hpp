#pragma once

namespace clarify::cli {

/// Sets this process's environment so that Clarify is the only platform, and the one that common clients choose.
void selectClarify();

}  // namespace clarify::cli
