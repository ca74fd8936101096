#include "support/toml_table.hpp"

#include <iconv.h>

#define TOML_ENABLE_FORMATTERS 0
#include <toml++/toml.h>

#include <algorithm>

#include "support/file.hpp"
#include "support/text.hpp"

namespace clarify {
namespace {

/// Windows users get UTF-16 from Notepad's "Unicode" and from PowerShell's redirection.
std::string fromUtf16(std::string bytes, const std::string& fileName) {
  const std::unique_ptr<void, int (*)(iconv_t)> converter(iconv_open("UTF-8", "UTF-16"), [](iconv_t opened) {
    return reinterpret_cast<intptr_t>(opened) == -1 ? 0 : iconv_close(opened);
  });
  std::string text(2 * bytes.size(), '\0');
  char* from = bytes.data();
  char* to = text.data();
  size_t left = bytes.size();
  size_t room = text.size();
  if (iconv(converter.get(), &from, &left, &to, &room) == static_cast<size_t>(-1)) {
    throw std::runtime_error(format("{}: it starts as UTF-16 but cannot be read as that; save it as UTF-8", fileName));
  }
  return text.substr(0, text.size() - room);
}

/// TOML's lines end with LF or CRLF. A CR on its own is valid nowhere in it, so it can only be meant as a line end.
std::string withTomlLineEnds(std::string text) {
  for (size_t at = text.find('\r'); at != std::string::npos; at = text.find('\r', at + 1)) {
    if (text[at + 1] != '\n') text[at] = '\n';
  }
  return text;
}

std::optional<uint64_t> numberIn(const toml::node& node, uint64_t least, uint64_t most) {
  const std::optional<int64_t> value = node.value_exact<int64_t>();
  const bool fits = value && std::cmp_greater_equal(*value, least) && std::cmp_less_equal(*value, most);
  return fits ? std::optional<uint64_t>(*value) : std::nullopt;
}

}  // namespace

struct TomlTable::Node {
  std::string fileName;
  std::shared_ptr<const toml::table> table;

  TomlTable inner(const toml::node& child) const {
    return TomlTable(std::make_shared<Node>(Node{fileName, {table, child.as_table()}}));
  }
};

TomlTable TomlTable::parse(std::string_view bytes, const std::string& fileName) {
  const bool isUtf16 = bytes.starts_with("\xff\xfe") || bytes.starts_with("\xfe\xff");
  const std::string text = withTomlLineEnds(isUtf16 ? fromUtf16(std::string(bytes), fileName) : std::string(bytes));
  try {
    return TomlTable(std::make_shared<Node>(Node{fileName, std::make_shared<toml::table>(toml::parse(text))}));
  } catch (const toml::parse_error& error) {
    const bool isInvisible = error.description().find("\\u00A0") != std::string_view::npos;
    throw std::runtime_error(format("{}:{}: {}{}", fileName, error.source().begin.line, error.description(),
                                    isInvisible ? ", which is a no-break space; type a plain space there" : ""));
  }
}

TomlTable TomlTable::read(const std::filesystem::path& path) {
  const std::optional<std::string> bytes = readFile(path);
  if (!bytes) throwSystemError(format("cannot read {}", path.string()));
  return parse(*bytes, path);
}

void TomlTable::fail(std::string_view key, const std::string& cause) const {
  const toml::node* blamed = node_->table->get(key);
  const unsigned line = (blamed ? *blamed : *node_->table).source().begin.line;
  throw std::runtime_error(format("{}:{}: {}", node_->fileName, std::max(line, 1U), cause));
}

std::string TomlTable::place() const { return format("{}:{}", node_->fileName, node_->table->source().begin.line); }

std::vector<std::string> TomlTable::keys() const {
  std::vector<std::string> names;
  for (const auto& entry : *node_->table) names.emplace_back(entry.first.str());
  return names;
}

void TomlTable::allowOnly(const std::vector<std::string_view>& known) const {
  for (const std::string& key : keys()) {
    if (std::ranges::count(known, key) == 0) fail(key, format("there is no key '{}'; {}", key, suggest(key, known)));
  }
}

void TomlTable::requireFormat(uint64_t newest) const {
  const uint64_t version = number("format", 1, INT32_MAX).value_or(1);
  if (version > newest) fail("format", format("it has format {}, and this Clarify reads up to {}", version, newest));
}

std::optional<bool> TomlTable::flag(std::string_view key) const {
  const auto node = (*node_->table)[key];
  if (node && !node.is_boolean()) fail(key, format("'{}' must be true or false", key));
  return node.value<bool>();
}

std::optional<uint64_t> TomlTable::number(std::string_view key, uint64_t least, uint64_t most) const {
  const toml::node* node = node_->table->get(key);
  if (!node) return std::nullopt;
  const std::optional<uint64_t> value = numberIn(*node, least, most);
  if (!value) fail(key, format("'{}' must be a whole number from {} to {}, without quotes", key, least, most));
  return value;
}

std::optional<std::vector<uint64_t>> TomlTable::numbers(std::string_view key, size_t count, uint64_t least,
                                                        uint64_t most) const {
  const toml::node* node = node_->table->get(key);
  if (!node) return std::nullopt;
  std::vector<uint64_t> values;
  const toml::array* list = node->as_array();
  for (size_t i = 0; list && i < list->size(); ++i) {
    if (const auto value = numberIn((*list)[i], least, most)) values.push_back(*value);
  }
  if (!list || values.size() != list->size() || (count != 0 && values.size() != count)) {
    fail(key, format("'{}' must be a list of {}whole numbers from {} to {}", key,
                     count != 0 ? format("{} ", count) : "", least, most));
  }
  return values;
}

std::optional<std::string> TomlTable::text(std::string_view key) const {
  const auto node = (*node_->table)[key];
  if (node && !node.is_string()) fail(key, format("'{}' must be text in double quotes", key));
  return node.value<std::string>();
}

std::optional<std::vector<std::string>> TomlTable::texts(std::string_view key) const {
  const toml::node* node = node_->table->get(key);
  if (!node) return std::nullopt;
  const toml::array* list = node->as_array();
  if (!list || !(list->empty() || list->is_homogeneous<std::string>())) {
    fail(key, format(R"('{}' must be a list of texts, such as ["a", "b"])", key));
  }
  std::vector<std::string> values;
  for (const toml::node& entry : *list) values.push_back(entry.value_or(std::string()));
  return values;
}

std::optional<TomlTable> TomlTable::table(std::string_view key) const {
  const toml::node* node = node_->table->get(key);
  if (node && !node->is_table()) fail(key, format("'{0}' must be a table, which starts with the line [{0}]", key));
  return node ? std::optional(node_->inner(*node)) : std::nullopt;
}

std::vector<TomlTable> TomlTable::tables(std::string_view key) const {
  const toml::node* node = node_->table->get(key);
  if (!node) return {};
  if (!node->is_array_of_tables()) fail(key, format("each '{0}' must start with the line [[{0}]]", key));
  std::vector<TomlTable> entries;
  for (const toml::node& entry : *node->as_array()) entries.push_back(node_->inner(entry));
  return entries;
}

}  // namespace clarify
