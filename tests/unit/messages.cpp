#include "protocol/messages.hpp"

#include <gmock/gmock.h>

namespace clarify {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

Module sampleModule() {
  const Parameter parameter{
      .name = "p", .kind = ParameterKind::Image, .fields = {{"a", "int", 0, 4}, {"b", "int", 4, 4}}};
  return {.kind = ModuleKind::Executable,
          .bitcode = std::string("BC\0\xff", 4),
          .units = {{.source = "kernel", .options = {"-w", "-DX"}, .includedFiles = {{"a.h", "1"}, {"b.h", "2"}}}},
          .kernels = {{.name = "k", .parameters = {parameter, {}}, .requiredGroupSize = {8, 4, 1}}, {.name = "other"}},
          .variableBytes = uint64_t{1} << 40};
}

TEST(Messages, NestedRecordsComeBackWhole) {
  const std::string bytes = encode(sampleModule());
  const auto module = decode<Module>(bytes);
  EXPECT_EQ(module.kernels.at(0).parameters.at(0).fields.at(1).offset, 4U);
  EXPECT_EQ(encode(module), bytes);
}

TEST(Messages, AnyOtherLengthIsRefused) {
  const std::string bytes = encode(sampleModule());
  for (size_t length = 0; length < bytes.size(); ++length)
    EXPECT_THROW(decode<Module>(bytes.substr(0, length)), std::runtime_error) << length;
  EXPECT_THROW(decode<Module>(bytes + '\0'), std::runtime_error);
}

TEST(Messages, DeepNestingIsRefused) {
  // In MessagePack these open an array of one element, and a map whose one key is "k".
  for (const std::string_view level : {"\x91", "\x81\xa1k"}) {
    std::string bytes;
    for (int depth = 0; depth < 1'000'000; ++depth) bytes += level;
    EXPECT_THAT([&] { decode<Module>(bytes); }, ThrowsMessage<std::runtime_error>(HasSubstr("nested too deeply")));
  }
}

TEST(Messages, HugeDeclaredSizeIsRefused) {
  // An array, a map and a string, each of 2^32 - 1 elements that are not there.
  for (const char kind : {'\xdd', '\xdf', '\xdb'})
    EXPECT_THROW(decode<Module>(kind + std::string(4, '\xff')), std::runtime_error);
}

}  // namespace
}  // namespace clarify
