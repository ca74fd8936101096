#include "toolchain/program_binary.hpp"

#include <algorithm>
#include <cstring>

#include "rules/programs.hpp"
#include "support/digest.hpp"
#include "toolchain/compiler_process.hpp"

namespace clarify::toolchain {
namespace {

constexpr std::array<char, 8> kMagic = {'C', 'L', 'A', 'R', 'I', 'F', 'Y', '\0'};
constexpr uint64_t kFormatVersion = 1;

struct Header {
  std::array<char, 8> magic;
  uint64_t formatVersion;
  uint64_t moduleBytes;
  std::array<char, kDigestLength> checksum;  ///< Of the module.
  std::array<char, kDigestLength> compiler;
};

std::string_view textOf(const std::array<char, kDigestLength>& field) { return {field.data(), field.size()}; }

Header readHeader(std::string_view binary) {
  Header header{};
  std::memcpy(&header, binary.data(), std::min(binary.size(), sizeof header));
  if (header.magic != kMagic) rules::invalidBinary("it was not made by Clarify").raise();
  if (binary.size() < sizeof header || binary.size() - sizeof header < header.moduleBytes) {
    rules::invalidBinary(format("it is cut short after {} bytes", binary.size())).raise();
  }
  if (header.formatVersion != kFormatVersion) {
    rules::invalidBinary(
        format("it has format {}, and this Clarify reads format {}", header.formatVersion, kFormatVersion))
        .raise();
  }
  return header;
}

Module decodeModule(std::string_view bytes) {
  try {
    return decode<Module>(bytes);
  } catch (const std::runtime_error& error) {
    rules::invalidBinary(format("it is damaged ({})", error.what())).raise();
  }
}

}  // namespace

std::string writeProgramBinary(const Module& module) {
  const std::string bytes = encode(module);
  Header header{.magic = kMagic, .formatVersion = kFormatVersion, .moduleBytes = bytes.size()};
  std::ranges::copy(digest({bytes}), header.checksum.begin());
  std::ranges::copy(compilerIdentity(), header.compiler.begin());
  return std::string(reinterpret_cast<const char*>(&header), sizeof header) + bytes;
}

Module readStoredModule(std::string_view binary) {
  const Header header = readHeader(binary);
  const std::string_view bytes = binary.substr(sizeof header, header.moduleBytes);
  if (digest({bytes}) != textOf(header.checksum)) rules::invalidBinary("it is damaged (its checksum is wrong)").raise();
  return decodeModule(bytes);
}

Module readProgramBinary(std::string_view binary, const Dialect& dialect, const Toolchain& toolchain) {
  Module module = readStoredModule(binary);
  const bool isCurrent = textOf(readHeader(binary).compiler) == compilerIdentity() && !module.bitcode.empty();
  // The stored code lacks the names of variables.
  if (isCurrent && !dialect.describesVariables) return module;
  BuildReply reply = toolchain.build({.output = module.kind, .units = std::move(module.units), .dialect = dialect});
  if (!reply.module)
    rules::invalidBinary("it is from another version or device, and its source does not build here")
        .excerpt(reply.log)
        .raise();
  return std::move(*reply.module);
}

}  // namespace clarify::toolchain
