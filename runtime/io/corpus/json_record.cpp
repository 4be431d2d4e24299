#include "runtime/io/corpus/json_record.h"

#include <charconv>
#include <cstdint>
#include <new>
#include <optional>
#include <vector>

#include <fmt/core.h>
#include <nlohmann/json.hpp>
#include <simdjson.h>

#include "runtime/io/files/python_json.h"
#include "runtime/io/files/text_source.h"
#include "runtime/system/file_error.h"
#include "runtime/system/unicode.h"

namespace spotweld::io {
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
  if (error == simdjson::STRING_ERROR) return "a string has a bad escape";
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

/// The number of the escape \uXXXX that starts `text`, if one does.
std::optional<std::uint16_t> leading_escape(std::string_view text) {
  constexpr std::size_t kSize = 6;
  std::uint16_t number = 0;
  if (text.size() < kSize || !text.starts_with("\\u")) return std::nullopt;
  const bool is_whole = std::from_chars(&text[2], text.data() + kSize, number, 16).ptr == text.data() + kSize;
  return is_whole ? std::optional(number) : std::nullopt;
}

/// `line` with U+FFFD for each half of a surrogate pair that stands alone, be it escaped or in UTF-8's form.
/// Python reads both, and writes the first wherever a string was cut inside an emoji.
std::string without_lone_surrogates(std::string_view line) {
  std::string mended(line);
  const auto is_half = [&](std::size_t at, int first) {
    return (leading_escape(line.substr(at)).value_or(0) & 0xFC00) == first;
  };
  for (std::size_t at = 0; at + 2 < line.size(); ++at) {
    if (line[at] == '\xED' && (line[at + 1] & 0xE0) == 0xA0 && (line[at + 2] & 0xC0) == 0x80) {
      mended.replace(at, 3, "\xEF\xBF\xBD");
    } else if (is_half(at, 0xD800) && is_half(at + 6, 0xDC00)) {
      at += 11;
    } else if (is_half(at, 0xD800) || is_half(at, 0xDC00)) {
      mended.replace(at + 2, 4, "FFFD");
    } else if (line[at] == '\\') {
      ++at;
    }
  }
  return mended;
}

/// Whether `line` is one JSON value, with Python's NaN and Infinity allowed.
bool is_json(std::string_view line) {
  return nlohmann::json::accept(with_finite_numbers(without_lone_surrogates(line)));
}

bool is_number(std::string_view token) { return token.find_first_of("-0123456789") == 0; }

}  // namespace

std::string_view trimmed_record(std::string_view line) {
  if (line.starts_with(kUtf8Mark)) line.remove_prefix(kUtf8Mark.size());
  line = trimmed_end(line);
  return line.empty() ? line : line.substr(line.find_first_not_of(" \t\r\n"));
}

struct JsonRecordParser::State {
  JsonFields fields;
  json::parser parser;
  std::vector<std::string_view> names;
  std::string mended;

  /// A member's string, if it has one, and how its value starts.
  struct Member {
    std::optional<std::string_view> string;
    std::string_view token;
  };

  Record parse(std::string_view line) {
    json::document document = parser.iterate(line.data(), line.size(), line.size() + kJsonPadding);
    Member text;
    Member id;
    names.clear();
    for (json::field member : document.get_object()) {
      const std::string_view name = names.emplace_back(member.unescaped_key().value());
      if (name != fields.text && name != fields.id) continue;
      Member found{std::nullopt, trimmed_end(member.value().raw_json_token())};
      if (found.token.starts_with('"')) found.string = member.value().get_string().value();
      if (name == fields.text) text = found;
      if (name == fields.id) id = found;
    }
    if (document.current_location().error() == simdjson::SUCCESS)
      return {.fault = fmt::format("more follows the object{}", kOneObjectHint), .is_malformed = true};

    // pandas writes a missing text as null, and Python's json as NaN.
    Record record{.text = text.string.value_or(""),
                  .id = is_number(id.token) ? id.token : id.string,
                  .has_text = text.string || text.token == "null" || text.token == "NaN"};
    if (!record.has_text) {
      record.fault = describe_lack(fields.text, text, "a string");
    } else if (fields.id && !record.id) {
      record.fault = describe_lack(*fields.id, id, "a string or a number");
    }
    return record;
  }

  [[nodiscard]] std::string describe_lack(const std::string& name, const Member& member,
                                          std::string_view wanted) const {
    if (member.token.empty()) return describe_absence(name, names);
    return fmt::format("the field {} must be {}, but starts with {}", excerpt(name), wanted,
                       excerpt(member.token));
  }

  Record parse_mended(std::string_view line) {
    mended = without_lone_surrogates(line).append(kJsonPadding, ' ');
    try {
      return parse({mended.data(), line.size()});
    } catch (const simdjson::simdjson_error& error) {
      const bool is_other_value = !line.starts_with('{') && is_json(line);
      return {.fault = describe(error.error(), {mended.data(), line.size()}),
              .is_malformed = !is_other_value};
    }
  }
};

JsonRecordParser::JsonRecordParser(const JsonFields& fields) : state_(std::make_unique<State>()) {
  state_->fields = fields;
}

JsonRecordParser::~JsonRecordParser() = default;

JsonRecordParser::Record JsonRecordParser::parse(std::string_view line) {
  try {
    return state_->parse(line);
  } catch (const simdjson::simdjson_error&) {
    return state_->parse_mended(line);
  }
}

}  // namespace spotweld::io
