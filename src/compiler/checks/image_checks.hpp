#pragma once

#include "compiler/checks/provenance.hpp"

namespace clarify::compiler {

/// For a call of read_image* or write_image*: checks that the function and the sampler suit the image.
void checkImageCall(llvm::CallInst& call, llvm::StringRef builtin, CheckWriter& writer);

/// The pixel that a call of the library reads or writes. Of those that a linear filter mixes, it is the nearest.
struct PixelAccess {
  /// Empty unless the call is one of the library's reads or writes of an image.
  static std::optional<PixelAccess> of(llvm::CallInst& call, llvm::StringRef builtin);

  /// Checks that the coordinates lie inside the image, where they must. Sets `isInside`, and `address` if the format
  /// is known.
  void locate(Builder& builder, CheckWriter& writer);
  /// The bytes of a pixel, or 0 if the format is not known.
  uint32_t bytes() const;
  /// The elements of a colour that the format stores.
  llvm::SmallVector<unsigned, 4> storedChannels() const;

  llvm::Value* image;  ///< The ImageArgument.
  std::optional<uint32_t> format;
  llvm::Value* place;
  llvm::Value* sampler;  ///< Null for a write.
  llvm::Value* colour;   ///< Null for a read.
  llvm::Value* isInside = nullptr;
  llvm::Value* address = nullptr;  ///< Of the nearest pixel that is inside.
};

}  // namespace clarify::compiler
