#pragma once

#include <CL/cl_layer.h>
#include <dlfcn.h>

#include <cstring>

namespace clarify::api {

/// Whether a library of `clarify explain` stands in the loader's place, and watches the application's calls.
inline bool isWatchedByExplain() {
  const auto watches = reinterpret_cast<bool (*)()>(dlsym(dlopen(nullptr, RTLD_LAZY), "clarifyWatchesCalls"));
  return watches && watches();
}

/// Does clGetLayerInfo for a layer of that name.
inline cl_int describeLayer(const auto& name, cl_layer_info query, size_t size, void* value, size_t* sizeWritten) {
  const auto answer = [&](const auto& bytes) {
    if (value && size < sizeof bytes) return CL_INVALID_VALUE;
    if (value) std::memcpy(value, &bytes, sizeof bytes);
    if (sizeWritten) *sizeWritten = sizeof bytes;
    return CL_SUCCESS;
  };
  switch (query) {
    case CL_LAYER_API_VERSION: return answer(cl_layer_api_version{CL_LAYER_API_VERSION_100});
    case CL_LAYER_NAME: return answer(name);
    default: return CL_INVALID_VALUE;
  }
}

}  // namespace clarify::api
