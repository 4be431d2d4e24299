#include "runtime/io/zarr/store/json.h"

#include <algorithm>
#include <limits>
#include <new>

#include <fmt/core.h>
#include <simdjson.h>

#include "runtime/io/files/python_json.h"
#include "runtime/io/files/text_source.h"
#include "runtime/io/zarr/store/fault.h"

namespace spotweld::io::zarr {
namespace {

// simdjson's On Demand parser leaves each value as text until it is asked for, so NaN and long integers pass.
namespace lazy = simdjson::ondemand;

std::string_view without_space(std::string_view text) {
  return text.substr(0, text.find_last_not_of(" \t\r\n") + 1);
}

// simdjson does not say where a text is wrong.
[[noreturn]] void refuse_json(std::string_view text) try {
  if (Json::parse(with_finite_numbers(std::string(text))).is_object()) throw Fault("this is not JSON");
  throw Fault(fmt::format("the JSON is {}, but must be an object", excerpt(without_space(text))));
} catch (const Json::exception& error) {
  // The rest of the message quotes the file's bytes as they are.
  std::string_view cause = error.what();
  cause.remove_prefix(cause.find(' ') + 1);
  throw Fault(fmt::format("this is not JSON: {}", cause.substr(0, cause.find("; last read"))));
}

// Calls `visit` with the name and the value of each member, and the text from the value's start on.
template <class Visit>
void for_each_member(std::string_view text, const Visit& visit) try {
  if (text.starts_with(kUtf8Mark)) text.remove_prefix(kUtf8Mark.size());
  const simdjson::padded_string padded(text);
  lazy::parser parser;
  lazy::document document = parser.iterate(padded);
  for (lazy::field field : document.get_object()) {
    const std::string name(field.unescaped_key().value());
    visit(name, field.value(), text.substr(field.value().raw_json_token().data() - padded.data()));
  }
  if (document.current_location().error() == simdjson::SUCCESS) refuse_json(text);
} catch (const simdjson::simdjson_error& error) {
  if (error.error() == simdjson::MEMALLOC) throw std::bad_alloc();
  refuse_json(text);
} catch (const Json::exception&) {
  refuse_json(text);
}

std::size_t text_size(lazy::value value) {
  std::string_view text = value.raw_json_token();
  if (text.starts_with('{')) {
    text = lazy::object(value).raw_json().value();
  } else if (text.starts_with('[')) {
    text = lazy::array(value).raw_json().value();
  }
  return without_space(text).size();
}

Json tree_of(lazy::value value, int depth) {
  // Copying and printing JSON take a stack frame a level.
  constexpr int kDeepest = 256;
  if (depth > kDeepest) throw Fault(fmt::format("the JSON is nested more than {} deep", kDeepest));
  const std::string_view token = without_space(value.raw_json_token());
  if (token == "NaN" || token == "Infinity" || token == "-Infinity") return token;
  if (token.starts_with('"')) return value.get_string().value();
  if (token != "{" && token != "[") return Json::parse(token);
  Json tree = token == "{" ? Json::object() : Json::array();
  if (tree.is_array()) {
    for (const lazy::value item : value.get_array()) tree.push_back(tree_of(item, depth + 1));
    return tree;
  }
  for (lazy::field field : value.get_object()) {
    const std::string name(field.unescaped_key().value());
    tree[name] = tree_of(field.value(), depth + 1);
  }
  return tree;
}

bool is_integer_within(const Json& value, std::int64_t least, std::int64_t most) {
  if (value.is_number_unsigned() && value.get<std::uint64_t>() > static_cast<std::uint64_t>(most))
    return false;
  return value.is_number_integer() && value.get<std::int64_t>() >= least;
}

}  // namespace

Json parse_object(std::string_view text) {
  Json object = Json::object();
  for_each_member(text, [&](const std::string& name, lazy::value value, std::string_view /*rest*/) {
    object[name] = tree_of(value, 1);
  });
  return object;
}

std::optional<std::string_view> member_text(std::string_view text, std::string_view name) {
  std::optional<std::string_view> found;
  for_each_member(text, [&](const std::string& key, lazy::value value, std::string_view rest) {
    if (key == name) found = rest.substr(0, text_size(value));
  });
  return found;
}

std::map<std::string, std::string> member_texts(std::string_view text) {
  parse_object(text);
  std::map<std::string, std::string> members;
  for_each_member(text, [&](const std::string& name, lazy::value value, std::string_view rest) {
    members[name] = rest.substr(0, text_size(value));
  });
  return members;
}

std::string object_text(const std::map<std::string, std::string>& members) {
  std::string text;
  for (const auto& [name, value] : members)
    text += fmt::format("{}\n  {}: {}", text.empty() ? "" : ",", Json(name).dump(-1, ' ', true), value);
  return "{" + text + "\n}";
}

std::string with_member(std::string_view object, const char* name, const std::string& value) {
  std::map<std::string, std::string> members = member_texts(object);
  members[name] = value;
  return object_text(members);
}

void reject(std::string_view name, const Json& value, std::string_view wanted) {
  throw Fault(fmt::format("{} is {}, but must be {}", name,
                          value.is_null() ? "missing or null" : excerpt(value.dump()), wanted));
}

const Json& member(const Json& object, const char* name) {
  static const auto* const kNull = new Json();
  const auto found = object.find(name);
  return found == object.end() ? *kNull : *found;
}

std::string text_member(const Json& object, const char* name, const std::optional<std::string>& fallback) {
  const Json& value = member(object, name);
  if (value.is_null() && fallback) return *fallback;
  if (!value.is_string()) reject(name, value, "a string");
  return value.get<std::string>();
}

int integer_member(const Json& object, const char* name, std::optional<int> fallback) {
  const Json& value = member(object, name);
  if (value.is_null() && fallback) return *fallback;
  if (!is_integer_within(value, std::numeric_limits<int>::min(), std::numeric_limits<int>::max()))
    reject(name, value, "a 32-bit integer");
  return value.get<int>();
}

bool is_second_choice(const Json& object, const char* name, const std::string& first,
                      const std::string& second, const std::optional<std::string>& fallback) {
  const std::string choice = text_member(object, name, fallback);
  if (choice != first && choice != second)
    reject(name, choice, fmt::format(R"("{}" or "{}")", first, second));
  return choice == second;
}

Extents extents_member(const Json& object, const char* name, std::int64_t least) {
  const Json& list = member(object, name);
  const auto fits = [&](const Json& extent) { return is_integer_within(extent, least, kLargestExtent); };
  if (!list.is_array() || !std::all_of(list.begin(), list.end(), fits))
    reject(name, list, fmt::format("a list of integers from {} to 2^60", least));
  return list.get<Extents>();
}

}  // namespace spotweld::io::zarr
