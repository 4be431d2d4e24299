#include "runtime/formats/json_record.h"

#include <new>
#include <optional>
#include <vector>

#include <fmt/core.h>
#include <simdjson.h>

#include "runtime/formats/failure.h"
#include "runtime/formats/unicode.h"

namespace spotweld::formats {
namespace {

namespace json = simdjson::ondemand;

static_assert(kJsonPadding >= simdjson::SIMDJSON_PADDING);

constexpr std::string_view kOneObjectHint = "\n  hint: JSON Lines has one whole object on each line";

std::string_view trimmed_end(std::string_view text) {
  return text.substr(0, text.find_last_not_of(" \t\r\n") + 1);
}

std::string describe(simdjson::error_code error, std::string_view line) {
  if (error == simdjson::MEMALLOC) throw std::bad_alloc();
  if (error == simdjson::CAPACITY) return "the line is longer than 4 GiB";
  if (const auto at = find_invalid_utf8(line))
    return fmt::format("byte {} is not UTF-8\n  hint: JSON must be; convert the file with iconv", *at + 1);
  if (error == simdjson::STRING_ERROR) return "a string has a bad escape, or half of a surrogate pair";
  if (error == simdjson::UNESCAPED_CHARS) return "a string holds a control character that is not escaped";
  return fmt::format("expected a JSON object, but got {}{}", excerpt(trimmed_end(line)), kOneObjectHint);
}

std::string describe_absence(const std::string& name, const std::vector<std::string_view>& names) {
  constexpr std::size_t kMostShown = 12;
  std::string shown;
  for (std::size_t i = 0; i < names.size() && i < kMostShown; ++i)
    shown += (i > 0 ? ", " : "") + excerpt(names[i]);
  return fmt::format("there is no field {}; the object has {}{}", excerpt(name),
                     names.empty() ? "none" : shown, names.size() > kMostShown ? ", ..." : "");
}

}  // namespace

struct JsonRecordParser::State {
  JsonFields fields;
  json::parser parser;
  std::vector<std::string_view> names;

  Record parse(std::string_view line) {
    json::document document = parser.iterate(line.data(), line.size(), line.size() + kJsonPadding);
    std::optional<std::string_view> text;
    std::optional<std::string_view> id;
    names.clear();
    for (json::field member : document.get_object()) {
      const std::string_view name = names.emplace_back(member.unescaped_key().value());
      const bool is_text = name == fields.text;
      const bool is_id = name == fields.id;
      if (!is_text && !is_id) continue;
      const std::string_view token = trimmed_end(member.value().raw_json_token());
      const json::json_type type = member.value().type();
      std::string_view value;
      if (type == json::json_type::string) {
        value = member.value().get_string();
      } else if (!is_text && type == json::json_type::number) {
        value = token;
      } else if (is_id || token != "null") {
        return {.fault = fmt::format("the field {} must be a string{}, but starts with {}", excerpt(name),
                                     is_text ? "" : " or a number", excerpt(token))};
      }
      if (is_text) text = value;
      if (is_id) id = value;
    }
    if (document.current_location().error() == simdjson::SUCCESS)
      return {.fault = fmt::format("more follows the object{}", kOneObjectHint)};
    if (!text) return {.fault = describe_absence(fields.text, names)};
    if (fields.id && !id) return {.fault = describe_absence(*fields.id, names)};
    return {*text, id.value_or("")};
  }
};

JsonRecordParser::JsonRecordParser(const JsonFields& fields) : state_(std::make_unique<State>()) {
  state_->fields = fields;
}

JsonRecordParser::~JsonRecordParser() = default;

JsonRecordParser::Record JsonRecordParser::parse(std::string_view line) {
  try {
    return state_->parse(line);
  } catch (const simdjson::simdjson_error& error) {
    return {.fault = describe(error.error(), line)};
  }
}

}  // namespace spotweld::formats
