#include "rules/spirv.hpp"

#include "protocol/spirv_features.hpp"
#include "rules/parameters.hpp"
#include "rules/versions.hpp"
#include "support/spirv_binary.hpp"

namespace clarify::rules {
namespace {

/// The specification's limit. The reader sizes tables by this number.
constexpr uint32_t kMostIds = 4'194'303;

Refusal invalidSpirv(std::string_view reason) {
  return {Rule::InvalidSpirv, CL_INVALID_VALUE, "the SPIR-V module cannot be read: {}", reason};
}

/// The usual mistake is to pass another form of the program.
[[noreturn]] void refuseOtherFormat(std::string_view bytes) {
  const auto refuse = [](std::string_view format, std::string_view help) {
    invalidSpirv(clarify::format("it is {}", format)).help("{}", help).raise();
  };
  const std::string_view start = withoutByteOrderMark(bytes).substr(0, 4096);
  const auto isText = [](unsigned char byte) { return byte >= ' ' || byte == '\n' || byte == '\r' || byte == '\t'; };
  if (start.starts_with("BC\xC0\xDE")) refuse("LLVM bitcode", "translate it with llvm-spirv");
  if (start.starts_with(std::string_view("CLARIFY\0", 8)))
    refuse("a program binary", "pass it to clCreateProgramWithBinary");
  if (std::ranges::all_of(start, isText)) {
    if (start.find("OpCapability") != std::string_view::npos)
      refuse("in the text form of SPIR-V", "assemble it with spirv-as");
    refuse("text", "pass the contents of a .spv file, or give source to clCreateProgramWithSource");
  }
  const auto inHexadecimal = [](unsigned char byte) { return format("{:02x}", byte); };
  invalidSpirv("it does not start with SPIR-V's magic number")
      .note("it starts with the bytes {}, where 03 02 23 07 is expected", join(start.substr(0, 4), " ", inHexadecimal))
      .help("pass the whole contents of a .spv file, read in binary mode")
      .raise();
}

unsigned newestSpirvOf(Devices devices) {
  return std::ranges::max(devices, {}, &DeviceFacts::spirvVersion)->spirvVersion;
}

void checkVersion(unsigned version, Devices devices) {
  const unsigned newest = newestSpirvOf(devices);
  if (version >= 100 && version <= newest) return;
  invalidSpirv(
      format("it has version {}, and CL_DEVICE_IL_VERSION ends at {}", versionName(version), versionName(newest)))
      .help(
          "make it again for that version, as with llvm-spirv --spirv-max-version={0} or spirv-as --target-env spv{0}",
          versionName(newest))
      .raise();
}

void checkMemoryModel(const spirv::Instruction& model, Devices devices) {
  const uint32_t addressing = model.operand(0);
  if (model.operand(1) != spv::MemoryModelOpenCL ||
      (addressing != spv::AddressingModelPhysical32 && addressing != spv::AddressingModelPhysical64)) {
    invalidSpirv(format("{} is that of a shader for Vulkan or OpenGL", model.description()))
        .help("compile for OpenCL, which has OpMemoryModel Physical64 OpenCL, as with clang --target=spirv64")
        .raise();
  }
  const cl_uint bits = addressing == spv::AddressingModelPhysical32 ? 32 : 64;
  if (std::ranges::count(devices, bits, &DeviceFacts::addressBits) != 0) return;
  invalidSpirv(format("{} asks for addresses of {} bits, and the device's have {}", model.description(), bits,
                      devices.front()->addressBits))
      .help("compile for spirv{0} or spir{0}", devices.front()->addressBits)
      .raise();
}

/// A module that is cut short between two instructions would otherwise seem to have fewer kernels.
void checkEnd(const spirv::Binary& binary) {
  const spirv::Instruction* open = nullptr;
  std::map<uint32_t, const spirv::Instruction*> undefined;
  for (const spirv::Instruction& instruction : binary.instructions()) {
    if (instruction.opcode() == spv::OpEntryPoint) undefined.emplace(instruction.operand(1), &instruction);
    if (instruction.opcode() == spv::OpFunctionEnd) open = nullptr;
    if (instruction.opcode() != spv::OpFunction) continue;
    if (open) break;
    open = &instruction;
    undefined.erase(instruction.operand(1));
  }
  if (open) throw std::runtime_error(open->description() + " has no OpFunctionEnd");
  if (!undefined.empty())
    throw std::runtime_error(undefined.begin()->second->description() + " names a function that the module lacks");
}

/// Names and decorations come before the types, and those before the constants.
std::map<uint32_t, SpirvModule::Constant> findConstants(const spirv::Binary& binary) {
  std::map<uint32_t, SpirvModule::Constant> constants;
  std::map<uint32_t, const spirv::Instruction*> names;
  std::map<uint32_t, uint32_t> specIds;
  std::map<uint32_t, size_t> sizes;
  for (const spirv::Instruction& next : binary.instructions()) {
    switch (next.opcode()) {
      case spv::OpName: names[next.operand(0)] = &next; break;
      case spv::OpDecorate:
        if (next.operand(1) == spv::DecorationSpecId) specIds[next.operand(0)] = next.operand(2);
        break;
      case spv::OpTypeBool: sizes[next.operand(0)] = 1; break;
      case spv::OpTypeInt:
      case spv::OpTypeFloat: sizes[next.operand(0)] = next.operand(1) / 8; break;
      case spv::OpSpecConstant:
      case spv::OpSpecConstantTrue:
      case spv::OpSpecConstantFalse:
        if (const uint32_t id = next.operand(1); specIds.contains(id))
          constants[specIds[id]] = {std::string(names[id] ? names[id]->text(1) : ""), sizes[next.operand(0)]};
        break;
      case spv::OpFunction: return constants;
      default: break;
    }
  }
  return constants;
}

/// Empty if the device has the capability, or if the table lacks it. Compilers declare many for mere hints, and an
/// instruction that cannot be run is an error only if a kernel reaches it.
std::vector<std::string_view> unmetNeeds(spv::Capability capability, const DeviceFacts& device) {
  // DPC++ uses this hint whatever the device lists.
  if (capability == spv::CapabilityExpectAssumeKHR) return {};
  std::vector<std::string_view> needs;
  for (const SpirvCapability& row : kSpirvCapabilities) {
    if (row.value != capability) continue;
    if (!row.needs || device.has(row.needs)) return {};
    needs.emplace_back(row.needs);
  }
  return needs;
}

std::string textOf(const std::pair<const uint32_t, SpirvModule::Constant>& constant) {
  const auto& [id, what] = constant;
  return what.name.empty() ? format("{}", id) : format("{} ('{}')", id, what.name);
}

}  // namespace

void checkSomeTakeSpirv(Devices devices) {
  if (newestSpirvOf(devices) == 0) unsupportedFeature("SPIR-V", "CL_DEVICE_IL_VERSION").raise();
}

SpirvModule checkSpirv(std::string_view bytes, Devices devices) {
  if (!spirv::startsLikeModule(bytes)) refuseOtherFormat(bytes);
  try {
    const spirv::Binary binary(bytes);
    checkVersion(binary.version(), devices);
    if (const uint32_t bound = binary.words()[spirv::Binary::kBoundWord]; bound > kMostIds)
      throw std::runtime_error(format("its header announces {} ids, and a module may have {}", bound, kMostIds));
    const auto model = std::ranges::find(binary.instructions(), spv::OpMemoryModel, &spirv::Instruction::opcode);
    if (model == binary.instructions().end()) throw std::runtime_error("it has no OpMemoryModel");
    checkMemoryModel(*model, devices);
    checkEnd(binary);
    return {std::string(bytes), findConstants(binary)};
  } catch (const std::runtime_error& error) {
    invalidSpirv(error.what())
        .note("length: {}", bytes.size())
        .help("check that length counts all the module's bytes, and that its file was copied and read in binary mode")
        .raise();
  }
}

std::optional<std::string> findLackingCapability(std::string_view module, const DeviceFacts& device) {
  const spirv::Binary binary(module);
  for (const spirv::Instruction& instruction : binary.instructions()) {
    if (instruction.opcode() != spv::OpCapability || instruction.words.size() != 2) continue;
    const auto capability = static_cast<spv::Capability>(instruction.operand(0));
    if (const auto needs = unmetNeeds(capability, device); !needs.empty()) {
      return format("{} declares {}, which needs {}, and the device lacks that", instruction.description(),
                    spirv::nameOf(capability), join(needs, " or "));
    }
  }
  return std::nullopt;
}

void checkSpecialisation(const SpirvModule* module, const Origin& madeBy, uint32_t id, size_t size) {
  if (!module) {
    Refusal(Rule::SpecialisationConstant, CL_INVALID_PROGRAM,
            "the program has no specialisation constants, since it was made by {}", madeBy)
        .help("use a program from clCreateProgramWithIL; for source, define a macro with -D")
        .raise();
  }
  const auto found = module->constants.find(id);
  if (found == module->constants.end()) {
    Refusal refusal(Rule::SpecialisationConstant, CL_INVALID_SPEC_ID,
                    "the module has no specialisation constant with the id {}", id);
    if (module->constants.empty())
      refusal.note("it has none at all; a compiler drops those that no kernel uses").raise();
    refusal.note("it has {}", join(module->constants, ", ", textOf))
        .help("pass the number of the SpecId decoration, and not the constant's result id")
        .raise();
  }
  if (size == found->second.size) return;
  Refusal(Rule::SpecialisationConstant, CL_INVALID_VALUE,
          "the specialisation constant {} has {} byte{}, but spec_size is {}", textOf(*found), found->second.size,
          found->second.size == 1 ? "" : "s", size)
      .help("pass a value of the constant's own type, and a cl_uchar for a bool")
      .raise();
}

}  // namespace clarify::rules
