// Maps each image overload onto the few general functions of library/images.cl.

#include "compiler/builtins/families.hpp"

namespace clarify::compiler {
namespace {

using namespace llvm;

class ImageOverload {
 public:
  explicit ImageOverload(const Overload& overload) : overload_(overload), builder_(overload.builder) {
    const StringRef type = overload.signature.parameters[0].element;
    dimensions_ = type.contains("3d") ? 3 : 1 + static_cast<unsigned>(type.contains("2d"));
    isArray_ = type.contains("_array");
  }

  Value* read() const {
    const bool hasSampler = overload_.function.arg_size() == 3;
    Value* coordinate = overload_.argument(hasSampler ? 2 : 1);
    Value* sampler =
        hasSampler ? builder_.CreateTrunc(overload_.argument(1), builder_.getInt32Ty()) : builder_.getInt32(0);
    const bool interpolated = coordinate->getType()->isFPOrFPVectorTy();
    Value* bits = call(interpolated ? "__library_sample_image" : "__library_read_image",
                       {builder_.getInt32(dimensions_), sampler, fullCoordinate(coordinate)});
    Type* type = overload_.resultType();
    if (type->isIntOrIntVectorTy()) return bits;
    Value* colour = builder_.CreateBitCast(bits, vectorOf(builder_.getFloatTy()));
    return type->isVectorTy() ? builder_.CreateFPTrunc(colour, type) : builder_.CreateExtractElement(colour, 0UL);
  }

  Value* write() const {
    Value* colour = overload_.argument(2);
    if (!colour->getType()->isVectorTy()) colour = builder_.CreateVectorSplat(4, colour);
    if (colour->getType()->isFPOrFPVectorTy()) colour = builder_.CreateFPExt(colour, vectorOf(builder_.getFloatTy()));
    return call("__library_write_image", {fullCoordinate(overload_.argument(1)),
                                          builder_.CreateBitCast(colour, vectorOf(builder_.getInt32Ty()))});
  }

  Emitted query(StringRef property) const {
    Value* format = builder_.CreateExtractValue(overload_.argument(0), 1);
    if (property == "channel_order") return builder_.CreateLShr(format, 16);
    if (property == "channel_data_type") return builder_.CreateAnd(format, 0xffff);
    constexpr std::array<StringLiteral, 4> kExtents = {"width", "height", "depth", "array_size"};
    const auto* extent = find(kExtents, property);
    if (extent == kExtents.end() && property != "dim") return std::nullopt;
    SmallVector<Value*> sizes = elementsOf(builder_, call("__library_image_size", {}));
    if (extent != kExtents.end()) return builder_.CreateZExt(sizes[extent - kExtents.begin()], overload_.resultType());
    sizes.back() = builder_.getInt32(0);
    return fromElements(builder_, overload_.resultType(), sizes);
  }

 private:
  static Type* vectorOf(Type* element) { return FixedVectorType::get(element, 4); }

  /// The coordinate as (x, y, z, layer), with zeros for what the image lacks.
  Value* fullCoordinate(Value* coordinate) const {
    const SmallVector<Value*> given = elementsOf(builder_, coordinate);
    SmallVector<Value*> parts(4, Constant::getNullValue(given.front()->getType()));
    std::copy_n(given.begin(), dimensions_, parts.begin());
    if (isArray_) parts.back() = given[dimensions_];
    return fromElements(builder_, vectorOf(given.front()->getType()), parts);
  }

  Value* call(StringRef name, ArrayRef<Value*> rest) const {
    SmallVector<Value*> arguments = {builder_.CreateExtractValue(overload_.argument(0), 0),
                                     builder_.CreateExtractValue(overload_.argument(0), 1)};
    append_range(arguments, rest);
    return overload_.call(*overload_.library.import(name), arguments);
  }

  const Overload& overload_;
  Builder& builder_;
  unsigned dimensions_;
  bool isArray_;
};

}  // namespace

Emitted emitImageAccess(const Overload& overload) {
  const std::vector<BuiltinType>& parameters = overload.signature.parameters;
  if (parameters.empty() || !parameters[0].element.starts_with("ocl_image")) return std::nullopt;
  StringRef name = overload.signature.name;
  const ImageOverload image(overload);
  if (name.starts_with("read_image") && (parameters.size() == 2 || parameters.size() == 3)) return image.read();
  if (name.starts_with("write_image") && parameters.size() == 3) return image.write();
  if (name.consume_front("get_image_")) return image.query(name);
  return std::nullopt;
}

}  // namespace clarify::compiler
