#include "runtime/io/zarr/store/json.h"

#include <algorithm>
#include <limits>
#include <utility>

#include <fmt/core.h>

#include "runtime/io/zarr/store/fault.h"

namespace spotweld::io::zarr {
namespace {

// Calls `visit` with each string, bare word and mark of punctuation, and how many brackets enclose it.
template <class Visit>
void for_each_token(std::string_view text, const Visit& visit) {
  constexpr std::string_view kSpace = " \t\r\n";
  int depth = 0;
  for (std::size_t begin = text.find_first_not_of(kSpace); begin < text.size();) {
    std::size_t end = std::max(text.find_first_of(" \t\r\n{}[],:\"", begin), begin + 1);
    if (text[begin] == '"') {
      while (end < text.size() && text[end] != '"') end += text[end] == '\\' ? 2 : 1;
      ++end;
    }
    if (text[begin] == '}' || text[begin] == ']') --depth;
    visit(text.substr(begin, end - begin), depth);
    if (text[begin] == '{' || text[begin] == '[') ++depth;
    begin = text.find_first_not_of(kSpace, end);
  }
}

bool is_integer_within(const Json& value, std::int64_t least, std::int64_t most) {
  if (value.is_number_unsigned() && value.get<std::uint64_t>() > static_cast<std::uint64_t>(most))
    return false;
  return value.is_number_integer() && value.get<std::int64_t>() >= least;
}

}  // namespace

Json parse_object(std::string_view text) {
  // Copying and printing JSON take a stack frame a level.
  constexpr int kDeepest = 256;
  std::string strict;
  const char* copied = text.data();
  for_each_token(text, [&](std::string_view token, int depth) {
    if (depth > kDeepest) throw Fault(fmt::format("the JSON is nested more than {} deep", kDeepest));
    if (token != "NaN" && token != "Infinity" && token != "-Infinity") return;
    strict.append(copied, token.data()).append(1, '"').append(token).append(1, '"');
    copied = token.data() + token.size();
  });
  strict.append(copied, text.data() + text.size());
  try {
    Json object = Json::parse(strict);
    if (!object.is_object()) reject("the JSON", object, "an object");
    return object;
  } catch (const Json::exception& error) {
    // The rest of the message quotes the file's bytes as they are.
    std::string_view cause = error.what();
    cause.remove_prefix(cause.find(' ') + 1);
    throw Fault(fmt::format("this is not JSON: {}", cause.substr(0, cause.find("; last read"))));
  }
}

std::optional<std::string_view> member_text(std::string_view text, std::string_view name) {
  const std::string quoted = fmt::format("\"{}\"", name);
  std::optional<std::string_view> found;
  std::string_view previous;
  bool is_wanted = false;
  for_each_token(text, [&](std::string_view token, int depth) {
    if (depth == 0 || (depth == 1 && token == ",")) {
      is_wanted = false;
    } else if (is_wanted) {
      found = std::string_view(found.value_or(token).data(), token.data() + token.size());
    } else if (depth == 1 && token == ":" && previous == quoted) {
      is_wanted = true;
      found.reset();
    }
    previous = token;
  });
  return found;
}

std::map<std::string, std::string> member_texts(std::string_view text) {
  parse_object(text);
  std::map<std::string, std::string> members;
  std::string_view previous;
  std::string name;
  const char* begin = nullptr;
  for_each_token(text, [&](std::string_view token, int depth) {
    if (depth == 1 && token == ":") {
      if (!previous.starts_with('"'))
        throw Fault(fmt::format("this is not JSON: the key {} has no quotes", previous));
      name = Json::parse(previous).get<std::string>();
    } else if (depth == 1 && previous == ":") {
      begin = token.data();
    } else if (begin != nullptr && (depth == 0 || (depth == 1 && token == ","))) {
      members[name].assign(std::exchange(begin, nullptr), previous.data() + previous.size());
    }
    previous = token;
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
