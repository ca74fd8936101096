#include "compiler/frontend/pointees.hpp"

#include "compiler/frontend/declarations.hpp"
#include "compiler/frontend/suspicions.hpp"

namespace clarify::compiler {
namespace {

using namespace clang;

/// More would not fit in a report.
constexpr size_t kMostMembers = 64;

void addMembers(QualType type, const std::string& path, uint64_t offset, const ASTContext& tree, Pointee& pointee) {
  if (pointee.members.size() > kMostMembers) return;
  const uint64_t size = tree.getTypeSizeInChars(type).getQuantity();
  const QualType element = tree.getBaseElementType(type);
  const ConstantArrayType* array = tree.getAsConstantArrayType(type);
  if (array && element->isStructureOrClassType()) {
    const uint64_t count = array->getZExtSize();
    for (uint64_t i = 0; i < std::min<uint64_t>(count, kMostMembers + 1); ++i)
      addMembers(array->getElementType(), path + '[' + std::to_string(i) + ']', offset + i * (size / count), tree,
                 pointee);
    return;
  }
  if (type->isStructureOrClassType()) {
    forEachField(*type->getAsRecordDecl(), [&](const FieldDecl& field, uint64_t start) {
      addMembers(field.getType(), (path.empty() ? "" : path + '.') + field.getNameAsString(), offset + start, tree,
                 pointee);
    });
    return;
  }
  const auto* vector = element->getAs<VectorType>();
  const QualType scalar = vector ? vector->getElementType() : element;
  const NumberKind kind = scalar->isRealFloatingType() ? NumberKind::Floating
                          : scalar->isIntegerType()    ? NumberKind::Integer
                                                       : NumberKind::None;
  const std::string bounds = array ? '[' + std::to_string(tree.getConstantArrayElementCount(array)) + ']' : "";
  pointee.members.push_back(
      {.field = {path + bounds, plainNameOf(element, tree), offset, size},
       .kind = kind,
       .scalarBytes = static_cast<uint32_t>(tree.getTypeAlignInChars(scalar.getCanonicalType()).getQuantity()),
       .lanes = vector ? vector->getNumElements() : 1});
}

}  // namespace

Pointee layoutOfPointee(const clang::ParmVarDecl& parameter) {
  const QualType type = parameter.getType()->getPointeeType();
  if (type.isNull() || type->isIncompleteType() || type.getAddressSpace() == LangAS::opencl_local) return {};
  const ASTContext& tree = parameter.getASTContext();
  Pointee pointee{.type = plainNameOf(type, tree),
                  .size = static_cast<uint64_t>(tree.getTypeSizeInChars(type).getQuantity())};
  addMembers(type, "", 0, tree, pointee);
  return pointee.members.size() > kMostMembers ? Pointee() : pointee;
}

}  // namespace clarify::compiler
