#include "support/message_pack.hpp"

#include <stdexcept>

namespace clarify {
namespace {

/// Builds a record from the parser's events, and refuses deep nesting. The parser recurses once for each level, so
/// damaged input could otherwise overflow the application's stack.
class RecordBuilder final : public nlohmann::json::json_sax_t {
 public:
  using Json = nlohmann::json;

  explicit RecordBuilder(Json& record) : nextMember_(&record) {}

  bool null() override { return add(nullptr); }
  bool boolean(bool value) override { return add(value); }
  bool number_integer(number_integer_t value) override { return add(value); }
  bool number_unsigned(number_unsigned_t value) override { return add(value); }
  bool number_float(number_float_t value, const string_t& /*text*/) override { return add(value); }
  bool string(string_t& value) override { return add(std::move(value)); }
  bool binary(binary_t& value) override { return add(std::move(value)); }
  bool start_object(size_t /*size*/) override { return open(Json::object()); }
  bool start_array(size_t /*size*/) override { return open(Json::array()); }
  bool end_object() override { return close(); }
  bool end_array() override { return close(); }

  bool key(string_t& name) override {
    nextMember_ = &(*containers_.back())[name];
    return true;
  }

  bool parse_error(size_t /*position*/, const std::string& /*token*/, const Json::exception& error) override {
    throw std::runtime_error(error.what());
  }

 private:
  static constexpr size_t kDeepest = 32;

  Json& nextPlace() {
    return !containers_.empty() && containers_.back()->is_array() ? containers_.back()->emplace_back() : *nextMember_;
  }

  bool add(Json value) {
    nextPlace() = std::move(value);
    return true;
  }

  bool open(Json container) {
    if (containers_.size() == kDeepest) throw std::runtime_error("it is nested too deeply");
    containers_.push_back(&(nextPlace() = std::move(container)));
    return true;
  }

  bool close() {
    containers_.pop_back();
    return true;
  }

  std::vector<Json*> containers_;  ///< The objects and arrays that are open, outermost first.
  Json* nextMember_;
};

}  // namespace

nlohmann::json parseMessagePack(std::string_view bytes) {
  nlohmann::json record;
  RecordBuilder builder(record);
  nlohmann::json::sax_parse(bytes, &builder, nlohmann::json::input_format_t::msgpack);
  return record;
}

}  // namespace clarify
