#pragma once

#include "refusals.hpp"
#include "rules/extension_calls.hpp"

/// Adds the functions that a program finds by name.
class ExtensionTest : public Refusals {
 protected:
  const clarify::ExtensionCalls cl = clarify::ExtensionCalls::from(
      [&](const char* name) { return clGetExtensionFunctionAddressForPlatform(platform, name); });
};
