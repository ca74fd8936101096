#include "replay/sources.hpp"

#include "devices/vendor/build_inputs.hpp"
#include "support/file.hpp"

namespace clarify::replay {
namespace {

namespace fs = std::filesystem;
using capture::Description;
using capture::Unit;
using Program = vendor::Owned<cl_program>;

/// No path of a capture can lead out of the folder.
fs::path placeUnder(const fs::path& folder, const fs::path& path) {
  return folder / ("/" / path).lexically_normal().relative_path();
}

void writeUnder(const fs::path& folder, const fs::path& path, std::string_view text) {
  const fs::path place = placeUnder(folder, path);
  fs::create_directories(place.parent_path());
  writeFile(place, text);
}

void replaceAll(std::string& text, std::string_view old, std::string_view replacement) {
  for (size_t at = text.find(old); at != std::string::npos; at = text.find(old, at + replacement.size()))
    text.replace(at, old.size(), replacement);
}

/// Whether the name stands in the text after `kernel`, with no end of a statement between, and starts a definition.
bool definesKernel(std::string_view text, const std::string& name) {
  const auto isInName = [](unsigned char one) { return std::isalnum(one) || one == '_'; };
  for (size_t at = text.find(name); at != std::string::npos; at = text.find(name, at + 1)) {
    const size_t end = at + name.size();
    if (at == 0 || isInName(text[at - 1]) || end == text.size() || isInName(text[end])) continue;
    const size_t start = text.find_last_of(";{}", at) + 1;
    const size_t next = text.find_first_of(";{", end);
    if (text.substr(start, at - start).find("kernel") != std::string::npos && next != std::string::npos &&
        text[next] == '{')
      return true;
  }
  return false;
}

/// Copies the tree of the unit's headers into the folder, and makes the unit find them there. A compiler then resolves
/// each `#include` as it did before, even one that gets its name from a macro.
void moveHeaders(Unit& unit, const fs::path& workingFolder, const fs::path& folder) {
  const fs::path here = placeUnder(folder, workingFolder);
  fs::create_directories(here);
  fs::current_path(here);
  std::vector<std::pair<std::string, std::string>> absoluteNames;
  for (const auto& [path, text] : unit.includedFiles) {
    if (!path.starts_with('/')) continue;
    const std::string place = format("\"{}\"", placeUnder(folder, path).native());
    absoluteNames.insert(absoluteNames.end(), {{format("\"{}\"", path), place}, {format("<{}>", path), place}});
  }
  const auto redirect = [&](std::string& text) {
    for (const auto& [old, place] : absoluteNames) replaceAll(text, old, place);
  };
  for (auto& [path, text] : unit.includedFiles) {
    redirect(text);
    writeUnder(folder, workingFolder / path, text);
  }
  for (auto& [name, text] : unit.embeddedHeaders) redirect(text);
  redirect(unit.source);
  for (std::string& option : unit.options) {
    redirect(option);
    if (!option.starts_with("-I")) continue;
    // Reports then name a header in the same way in each replay.
    const fs::path place = placeUnder(folder, workingFolder / option.substr(2));
    fs::create_directories(place);
    option = "-I" + place.lexically_relative(here).native();
  }
}

/// As Clarify's driver splits options.
std::string quoted(std::string word) {
  replaceAll(word, "\"", "\\\"");
  return word.find_first_of(" \t\n'\"") == std::string::npos ? word : format("\"{}\"", word);
}

class Builder {
 public:
  Builder(const Target& target, const Description& description, fs::path folder)
      : target_(target), cl_(target.cl), description_(description), folder_(std::move(folder)) {}

  Program run() const {
    if (description_.units.empty()) return fromBinary();
    const bool isWhole = description_.units.size() == 1 && description_.units.front().embeddedHeaders.empty();
    std::vector<Program> parts;
    std::vector<cl_program> handles;
    handles.reserve(description_.units.size());
    for (const Unit& unit : description_.units) handles.push_back(parts.emplace_back(compile(unit, isWhole)).get());
    if (isWhole) return std::move(parts.front());
    return Target::create("clLinkProgram", cl_.clLinkProgram, cl_.clReleaseProgram, target_.context.get(), 1,
                          &target_.device, "", handles.size(), handles.data(), nullptr, nullptr);
  }

 private:
  Program fromBinary() const {
    const size_t size = description_.binary.size();
    const auto* bytes = reinterpret_cast<const unsigned char*>(description_.binary.data());
    Program program = Target::create("clCreateProgramWithBinary", cl_.clCreateProgramWithBinary, cl_.clReleaseProgram,
                                     target_.context.get(), 1, &target_.device, &size, &bytes, nullptr);
    vendor::checkCall("clBuildProgram", cl_.clBuildProgram(program.get(), 1, &target_.device, "", nullptr, nullptr));
    return program;
  }

  Program fromSource(const std::string& source) const {
    const char* text = source.empty() ? "\n" : source.c_str();
    return Target::create("clCreateProgramWithSource", cl_.clCreateProgramWithSource, cl_.clReleaseProgram,
                          target_.context.get(), 1, &text, nullptr);
  }

  Program fromSpirv(const Unit& unit) const {
    auto create = cl_.clCreateProgramWithIL;
    if (target_.facts.version < 210) {
      create = reinterpret_cast<decltype(create)>(
          cl_.clGetExtensionFunctionAddressForPlatform(target_.platform, "clCreateProgramWithILKHR"));
    }
    Program program = Target::create("clCreateProgramWithIL", create, cl_.clReleaseProgram, target_.context.get(),
                                     unit.spirv.data(), unit.spirv.size());
    for (const auto& [id, value] : unit.specialisations) {
      const auto set = cl_.clSetProgramSpecializationConstant;
      vendor::checkCall("clSetProgramSpecializationConstant",
                        set ? set(program.get(), id, value.size(), value.data()) : CL_INVALID_OPERATION);
    }
    return program;
  }

  bool takesVendorOption(const std::string& option) const {
    if (!target_.isClarify && target_.facts.vendorId == description_.vendorId) return true;
    return std::ranges::any_of(target_.facts.optionPrefixes,
                               [&](const std::string& prefix) { return option.starts_with(prefix); });
  }

  Program compile(Unit unit, bool isWhole) const {
    if (!unit.includedFiles.empty()) moveHeaders(unit, description_.workingFolder, folder_);
    if (!unit.ownFolder.empty()) unit.options.insert(unit.options.begin(), "-I" + unit.ownFolder);
    std::erase_if(unit.vendorOptions, [&](const std::string& option) { return !takesVendorOption(option); });
    std::string options = vendor::optionsOf(unit);
    if (target_.isClarify) {
      options = format("{} {}", join(unit.options, " ", quoted), join(unit.vendorOptions, " ", quoted));
      if (!unit.lines.empty()) unit.source = LineMap::attach(std::move(unit.source), unit.lines);
    } else {
      unit.source = vendor::sourceWithMacros(unit, unit.source);
    }
    Program program = unit.spirv.empty() ? fromSource(unit.source) : fromSpirv(unit);
    if (isWhole) {
      vendor::checkCall("clBuildProgram",
                        cl_.clBuildProgram(program.get(), 1, &target_.device, options.c_str(), nullptr, nullptr));
      return program;
    }
    std::vector<Program> headers;
    std::vector<cl_program> handles;
    std::vector<const char*> names;
    for (const auto& [name, text] : unit.embeddedHeaders) {
      handles.push_back(headers.emplace_back(fromSource(text)).get());
      names.push_back(name.c_str());
    }
    vendor::checkCall("clCompileProgram",
                      cl_.clCompileProgram(program.get(), 1, &target_.device, options.c_str(), handles.size(),
                                           handles.empty() ? nullptr : handles.data(),
                                           names.empty() ? nullptr : names.data(), nullptr, nullptr));
    return program;
  }

  const Target& target_;
  const vendor::OpenCl& cl_;
  const Description& description_;
  fs::path folder_;
};

/// The lines of a text, the empty ones too.
std::vector<std::string_view> linesOf(std::string_view text) {
  std::vector<std::string_view> lines;
  for (size_t start = 0; start < text.size(); start += lines.back().size() + 1)
    lines.push_back(text.substr(start, text.find('\n', start) - start));
  return lines;
}

}  // namespace

Unit* findUnitOfKernel(Description& description) {
  std::vector<Unit>& units = description.units;
  auto found =
      std::ranges::find_if(units, [&](const Unit& unit) { return definesKernel(unit.source, description.kernel); });
  // A macro may define it, or SPIR-V.
  if (found == units.end()) {
    found = std::ranges::find_if(units, [&](const Unit& unit) {
      return (unit.source + unit.spirv).find(description.kernel) != std::string::npos;
    });
  }
  return units.empty() ? nullptr : found == units.end() ? &units.front() : &*found;
}

void replaceSource(Description& description, const fs::path& file) {
  std::error_code ignored;
  const std::optional<std::string> text = fs::is_directory(file, ignored) ? std::nullopt : readFile(file);
  if (!text) throw std::runtime_error(format("cannot read {}", printable(file.native())));
  if (description.units.empty()) description.units.emplace_back();
  Unit& unit = *findUnitOfKernel(description);
  const fs::path path = fs::absolute(file).lexically_normal();
  unit.source = *text;
  unit.spirv.clear();
  unit.lines.clear();
  for (unsigned line = linesOf(*text).size(); line > 0; --line) unit.lines[line] = {path, line, 0};
  unit.ownFolder = path.parent_path();
  // Some compilers search the working directory before all else.
  std::erase_if(unit.includedFiles, [&](const auto& header) {
    return fs::exists(path.parent_path() / header.first, ignored) &&
           !fs::path(header.first).lexically_normal().has_parent_path();
  });
}

void restoreMissingFiles(const Description& description, const fs::path& folder) {
  constexpr unsigned kMostLines = 1 << 20;
  constexpr int kMostColumns = 200;
  std::map<std::string, std::map<unsigned, std::string>> files;
  for (const Unit& unit : description.units) {
    const std::vector<std::string_view> lines = linesOf(unit.source);
    for (const auto& [number, own] : unit.lines) {
      if (number - 1 < lines.size() && own.line - 1 < kMostLines)
        files[own.file][own.line] = std::string(std::clamp(own.columnShift, 0, kMostColumns), ' ') += lines[number - 1];
    }
  }
  for (const auto& [file, lines] : files) {
    std::error_code ignored;
    if (fs::exists(file, ignored)) continue;
    std::string text;
    unsigned last = 1;
    for (const auto& [number, line] : lines) text.append(number - std::exchange(last, number), '\n').append(line);
    writeUnder(folder, file, text + '\n');
  }
}

Program buildProgram(const Target& target, const Description& description, const fs::path& folder) {
  return Builder(target, description, folder).run();
}

}  // namespace clarify::replay
