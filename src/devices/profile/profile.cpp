#include "devices/profile/profile.hpp"

#include <bit>
#include <functional>
#include <utility>

#include "protocol/sub_groups.hpp"
#include "rules/versions.hpp"
#include "support/embedded_text.hpp"
#include "support/toml_table.hpp"

namespace clarify {

std::span<const EmbeddedText> shippedProfiles();

namespace profile {
namespace {

constexpr uint64_t kFormat = 1;
constexpr uint64_t kAnyCount = INT32_MAX;
constexpr uint64_t kAnySize = uint64_t{1} << 56;

using Choices = std::initializer_list<std::pair<std::string_view, int64_t>>;

/// The format, for reading and for writing alike.
template <class Visitor, class AnyProfile>
void visitKeys(Visitor& visit, AnyProfile& profile) {
  auto& device = profile.device;
  visit.text("name", device.name);
  visit.text("vendor", device.vendor);
  visit.number("vendor_id", device.vendorId, 0, UINT32_MAX);
  visit.choice("type", device.type,
               {{"gpu", CL_DEVICE_TYPE_GPU}, {"cpu", CL_DEVICE_TYPE_CPU}, {"accelerator", CL_DEVICE_TYPE_ACCELERATOR}});
  visit.choice("opencl", device.version,
               {{"1.1", 110}, {"1.2", 120}, {"2.0", 200}, {"2.1", 210}, {"2.2", 220}, {"3.0", 300}, {"3.1", 310}});
  visit.choice("opencl_c", device.languageVersion,
               {{"1.1", 110}, {"1.2", 120}, {"2.0", 200}, {"3.0", 300}, {"3.1", 310}});
  visit.choice(
      "spirv", device.spirvVersion,
      {{"none", 0}, {"1.0", 100}, {"1.1", 110}, {"1.2", 120}, {"1.3", 130}, {"1.4", 140}, {"1.5", 150}, {"1.6", 160}});
  visit.number("compute_units", device.computeUnits, 1, kAnyCount);
  visit.number("address_bits", device.addressBits, 32, 64);
  visit.flag("single_denormals", device.singleDenormals);
  visit.flag("out_of_order_queues", device.outOfOrderQueues);
  visit.flag("native_kernels", device.nativeKernels);
  visit.texts("extensions", device.extensions);
  visit.texts("features", device.features);
  visit.texts("build_option_prefixes", device.optionPrefixes);
  visit.optionalNumbers("intel_attributes", profile.intelAttributes, kIntelAttributes);

  visit.table("groups");
  visit.number("max_size", device.maxGroupSize, 1, kMaxGroupSize);
  visit.numbers("max_item_sizes", device.maxItemSizes, kMaxGroupSize);
  visit.number("preferred_multiple", device.preferredMultiple, 1, kMaxGroupSize);
  visit.flag("non_uniform", device.nonUniformGroups);
  visit.width("lockstep_width", device.lockstepWidth);
  visit.widths("sub_group_sizes", device.subGroupSizes);

  visit.table("memory");
  visit.number("global", device.globalMemory, 1, kAnySize);
  visit.number("max_allocation", device.maxAllocation, 1, kAnySize);
  visit.number("local", device.localMemory, 0, kAnyCount);
  visit.flag("local_is_dedicated", device.localMemoryIsDedicated);
  visit.number("constant_buffer", device.constantBuffer, 1, kAnySize);
  visit.number("constant_arguments", device.constantArguments, 0, kAnyCount);
  visit.number("parameter_bytes", device.parameterBytes, 1, kAnyCount);
  visit.number("base_alignment", device.baseAlignment, 1, kAnyCount);
  visit.number("printf_buffer", device.printfBytes, 0, kAnySize);
  constexpr int64_t kFine = CL_DEVICE_SVM_COARSE_GRAIN_BUFFER | CL_DEVICE_SVM_FINE_GRAIN_BUFFER;
  visit.choice("svm", device.svm,
               {{"none", 0},
                {"coarse", CL_DEVICE_SVM_COARSE_GRAIN_BUFFER},
                {"fine", kFine},
                {"fine-atomics", kFine | CL_DEVICE_SVM_ATOMICS}});

  visit.table("images");
  visit.flag("supported", profile.hasImages);
  visit.numbers("max_2d", device.images.size2d, kAnyCount);
  visit.numbers("max_3d", device.images.size3d, kAnyCount);
  visit.number("max_buffer_pixels", device.images.bufferPixels, 0, kAnySize);
  visit.number("max_layers", device.images.layers, 0, kAnyCount);
  visit.number("read_arguments", device.images.readArguments, 0, kAnyCount);
  visit.number("write_arguments", device.images.writeArguments, 0, kAnyCount);
  visit.number("read_write_arguments", device.images.readWriteArguments, 0, kAnyCount);
  visit.number("samplers", device.images.samplers, 0, kAnyCount);
  visit.number("pitch_alignment", device.images.pitchAlignment, 1, kAnyCount);
  visit.number("base_alignment", device.images.baseAlignment, 1, kAnyCount);

  visit.table("kernels");
  visit.number("group_registers", profile.kernels.groupRegisters, 0, kAnyCount);
  visit.number("item_registers", profile.kernels.itemRegisters, 0, kAnyCount);
  visit.number("reserved_registers", profile.kernels.reservedRegisters, 0, kAnyCount);
  visit.number("most_reported", profile.kernels.mostReported, 0, kMaxGroupSize);
  visit.choice(
      "error", profile.kernels.code,
      {{"CL_INVALID_WORK_GROUP_SIZE", CL_INVALID_WORK_GROUP_SIZE}, {"CL_OUT_OF_RESOURCES", CL_OUT_OF_RESOURCES}});
}

/// The least that OpenCL 1.2 asks of a GPU, for the keys that a file leaves out.
Profile minimalProfile() {
  return {.device = {.type = CL_DEVICE_TYPE_GPU,
                     .version = 120,
                     .singleDenormals = false,
                     .maxGroupSize = 256,
                     .maxItemSizes = {256, 256, 256},
                     .globalMemory = 512 << 20,
                     .maxAllocation = 128 << 20,
                     .localMemory = 32768,
                     .localMemoryIsDedicated = true,
                     .constantBuffer = 65536,
                     .constantArguments = 8,
                     .parameterBytes = 1024,
                     .baseAlignment = 128,
                     .printfBytes = 1 << 20,
                     .images = {.size2d = {8192, 8192},
                                .size3d = {2048, 2048, 2048},
                                .bufferPixels = 65536,
                                .layers = 2048,
                                .readArguments = 128,
                                .writeArguments = 8,
                                .samplers = 16}},
          .hasImages = true};
}

class Reader {
 public:
  explicit Reader(const TomlTable& root) : root_(root), table_(root) {}

  void table(std::string_view name) {
    if (!isInRoot_) finishTable();
    isInRoot_ = false;
    rootKeys_.push_back(name);
    table_ = root_.table(name).value_or(TomlTable::parse("", ""));
  }

  void finish() {
    finishTable();
    root_.allowOnly(rootKeys_);
  }

  void text(std::string_view key, std::string& value) { value = table_.text(known(key)).value_or(value); }
  void texts(std::string_view key, std::vector<std::string>& value) {
    value = table_.texts(known(key)).value_or(value);
  }
  void flag(std::string_view key, bool& value) { value = table_.flag(known(key)).value_or(value); }
  void number(std::string_view key, auto& value, uint64_t least, uint64_t most) {
    value = table_.number(known(key), least, most).value_or(value);
  }

  void numbers(std::string_view key, std::span<size_t> values, uint64_t most) {
    if (const auto given = table_.numbers(known(key), values.size(), 1, most))
      std::ranges::copy(*given, values.begin());
  }

  void optionalNumbers(std::string_view key, std::vector<size_t>& values, size_t count) {
    values = table_.numbers(known(key), count, 0, UINT32_MAX).value_or(values);
  }

  void width(std::string_view key, size_t& value) {
    number(key, value, 0, kAnyCount);
    if (value != 0) checkWidth(key, value);
  }

  void widths(std::string_view key, std::vector<size_t>& values) {
    values = table_.numbers(known(key), 0, 1, kAnyCount).value_or(values);
    for (const size_t value : values) checkWidth(key, value);
    std::ranges::sort(values);
  }

  void choice(std::string_view key, auto& value, Choices choices) {
    const std::optional<std::string> given = table_.text(known(key));
    if (!given) return;
    const auto* found = std::ranges::find(choices, *given, [](const auto& choice) { return choice.first; });
    if (found == choices.end()) {
      table_.fail(key, format("'{}' is \"{}\", but must be one of {}", key, *given,
                              join(choices, ", ", [](const auto& choice) { return format("\"{}\"", choice.first); })));
    }
    value = found->second;
  }

 private:
  std::string_view known(std::string_view key) { return (isInRoot_ ? rootKeys_ : keys_).emplace_back(key); }
  void checkWidth(std::string_view key, size_t value) const {
    if (!isSubGroupSize(value))
      table_.fail(key, format("'{}' has {}, but can only have {}", key, value, join(kSubGroupSizes, ", ")));
  }
  void finishTable() { table_.allowOnly(std::exchange(keys_, {})); }

  TomlTable root_;
  TomlTable table_;
  bool isInRoot_ = true;
  std::vector<std::string_view> rootKeys_ = {"format", "kernel_limits"};
  std::vector<std::string_view> keys_;
};

class Writer {
 public:
  std::string toml = format("format = {}\n", kFormat);

  void table(std::string_view name) { toml += format("\n[{}]\n", name); }
  void text(std::string_view key, const std::string& value) { put(key, quoted(value)); }
  void flag(std::string_view key, bool value) { put(key, value ? "true" : "false"); }
  void number(std::string_view key, uint64_t value, uint64_t least, uint64_t most) {
    put(key, std::to_string(std::clamp(value, least, most)));
  }

  void texts(std::string_view key, const std::vector<std::string>& values) {
    put(key, values.empty() ? "[]" : format("[\n  {},\n]", join(values, ",\n  ", quoted)));
  }

  void numbers(std::string_view key, std::span<const size_t> values, uint64_t most) {
    put(key, format("[{}]", join(values, ", ", [&](uint64_t value) {
                      return std::to_string(std::clamp<uint64_t>(value, 1, most));
                    })));
  }

  // These write nothing for a device without such a fact.
  void optionalNumbers(std::string_view key, const std::vector<size_t>& values, size_t /*count*/ = 0) {
    if (!values.empty()) put(key, format("[{}]", join(values, ", ")));
  }

  void width(std::string_view key, size_t value) {
    if (isSubGroupSize(value)) put(key, std::to_string(value));
  }

  void widths(std::string_view key, std::vector<size_t> values) {
    std::erase_if(values, std::not_fn(isSubGroupSize));
    optionalNumbers(key, values);
  }

  /// A value that the format lacks becomes the nearest below it.
  void choice(std::string_view key, int64_t value, Choices choices) {
    auto best = *choices.begin();
    for (const auto& choice : choices) {
      if (choice.second == value || (best.second < choice.second && choice.second < value && best.second != value))
        best = choice;
    }
    put(key, quoted(std::string(best.first)));
  }

 private:
  static std::string quoted(const std::string& value) {
    std::string text = "\"";
    for (const unsigned char character : value) {
      const bool isPlain = character >= ' ' && character != '"' && character != '\\' && character != 0x7f;
      isPlain ? text += static_cast<char>(character) : text += format("\\u{:04x}", character);
    }
    return text + '"';
  }

  void put(std::string_view key, const std::string& value) { toml += format("{} = {}\n", key, value); }
};

Profile read(const TomlTable& root) {
  root.requireFormat(kFormat);
  Profile profile = minimalProfile();
  Reader reader(root);
  visitKeys(reader, profile);
  reader.finish();
  if (profile.device.name.empty()) root.fail("name", "a profile needs a line such as: name = \"My GPU\"");
  if (!std::has_single_bit(profile.device.addressBits)) root.fail("address_bits", "'address_bits' must be 32 or 64");
  if (const std::optional<TomlTable> limits = root.table("kernel_limits")) {
    for (const std::string& kernel : limits->keys())
      profile.kernels.measured[kernel] = *limits->number(kernel, 1, kMaxGroupSize);
  }
  return profile;
}

}  // namespace

std::vector<std::string_view> shippedNames() {
  std::vector<std::string_view> names;
  for (const EmbeddedText& file : shippedProfiles()) names.push_back(file.name);
  return names;
}

std::optional<std::string_view> shippedText(std::string_view name) {
  const auto file = std::ranges::find(shippedProfiles(), name, &EmbeddedText::name);
  return file == shippedProfiles().end() ? std::nullopt : std::optional(file->contents);
}

Profile load(const std::string& nameOrPath) {
  if (const auto text = shippedText(nameOrPath)) return read(TomlTable::parse(*text, nameOrPath));
  std::error_code ignored;
  if (nameOrPath.find_first_of("./") == std::string::npos && !std::filesystem::exists(nameOrPath, ignored)) {
    throw std::runtime_error(format("there is no profile '{}'; {}", nameOrPath, suggest(nameOrPath, shippedNames())));
  }
  return read(TomlTable::read(nameOrPath));
}

std::string toToml(const Profile& profile) {
  Writer writer;
  visitKeys(writer, profile);
  return writer.toml;
}

}  // namespace profile
}  // namespace clarify
