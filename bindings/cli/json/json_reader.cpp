// The type leads the reading, so each number goes straight from its digits to its own type. A general JSON
// library would round an f32 twice, turn a large integer into a float, and refuse NaN.

#include "bindings/cli/json/json_reader.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <limits>
#include <optional>
#include <stdexcept>
#include <vector>

#include <fmt/core.h>

#include <spotweld/error.h>

#include "bindings/cli/json/json_string.h"
#include "bindings/cli/terminal/console.h"

namespace spotweld::cli {
namespace {

constexpr std::string_view kJsonSpace = " \t\r\n";
constexpr std::string_view kWordEnds = " \t\r\n,:[]{}";
constexpr std::size_t kSimdLanes = 4;

bool starts_as_number(std::string_view word) {
  if (word.starts_with('-')) word.remove_prefix(1);
  return !word.empty() && word.front() >= '0' && word.front() <= '9';
}

class JsonReader {
 public:
  JsonReader(std::string_view text, std::string name) : rest_(text), place_(std::move(name)) {}

  Value read_whole(const Type& type) {
    Value value = read(type);
    if (!next_word().empty()) expected("the end of the value");
    return value;
  }

 private:
  [[noreturn]] void fail(const std::string& message) const {
    throw Error(ErrorCode::invalid_value, place_, message);
  }

  [[noreturn]] void expected(const std::string& what) {
    const std::string_view word = next_word();
    const char* const hint =
        word.ends_with(".npy") ? "\n  hint: to read a file, put '@' before its path" : "";
    fail(fmt::format("expected {}, but {}{}", what, word.empty() ? "the text ends" : "found " + excerpt(word),
                     hint));
  }

  /// A bracket, a comma, a colon, or all up to the next of those or a space. It is not consumed.
  std::string_view next_word() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(kJsonSpace), rest_.size()));
    return rest_.substr(0, std::max<std::size_t>(rest_.find_first_of(kWordEnds), 1));
  }

  bool accept(std::string_view word) {
    const bool is_next = next_word() == word;
    if (is_next) rest_.remove_prefix(word.size());
    return is_next;
  }

  bool sees_string() { return next_word().starts_with('"'); }

  Value read(const Type& type) {
    if (type.is_scalar())
      return dispatch(type.scalar(), [this]<class T>(T) { return Value(read_scalar<T>()); });
    if (type.is_nullable())
      return accept("null") ? Value::null(type) : Value::nullable(read(type.non_null()));
    if (type.is_string()) return Value::string(read_string("a string in double quotes"));
    if (type.is_logical()) return read_logical(type);
    if (type.is_simd())
      return Value::simd(read_fixed(type, std::vector<Type>(kSimdLanes, type.lane()), "lane"));
    if (type.is_structure()) return read_structure(type);
    if (type.is_dictionary()) return read_dictionary(type);
    if (type.element() == ScalarKind::i8 && sees_string()) return read_bytes();
    return Value::vector(type.element(), read_array(type, [&](std::size_t) { return type.element(); }));
  }

  std::string read_string(const char* what) {
    if (!sees_string()) expected(what);
    try {
      return take_json_string(rest_);
    } catch (const std::invalid_argument& fault) {
      fail(fault.what());
    }
  }

  Value read_logical(const Type& type) {
    if (type.is(LogicalKind::category)) {
      const Value value = read(type.category_values());
      return parse(value.type().is_string() ? std::string(value.text()) : value.format(), type);
    }
    if (type.is(LogicalKind::f16)) return parse(fmt::format("{}", read_float<double>("f16")), type);
    if (is_json_string(type) || sees_string())
      return parse(read_string(("a string in double quotes for " + type.to_string()).c_str()), type);
    const std::string_view word = next_word();
    if (!starts_as_number(word)) expected(fmt::format("a number ({})", type.to_string()));
    rest_.remove_prefix(word.size());
    return parse(word, type);
  }

  Value parse(std::string_view text, const Type& type) const {
    try {
      return Value::parse(text, type);
    } catch (const Error& error) {
      fail(message_of(error));
    }
  }

  Value read_bytes() {
    const auto text = std::make_shared<const std::string>(read_string("a string"));
    return Value::view(ScalarKind::i8, text->data(), std::ssize(*text), 1, text);
  }

  template <class T>
  T read_scalar() {
    if constexpr (std::is_same_v<T, bool>) {
      if (accept("true")) return true;
      if (accept("false")) return false;
      expected("true or false");
    } else if constexpr (std::is_integral_v<T>) {
      return read_integer<T>();
    } else {
      return read_float<T>();
    }
  }

  template <class T>
  T read_integer() {
    if (accept("-0")) return 0;
    const std::string_view word = next_word();
    if (!starts_as_number(word) || word.find_first_not_of("0123456789", 1) != std::string_view::npos)
      expected(fmt::format("an integer ({})", name_of(kind_of<T>)));
    T number{};
    if (std::from_chars(word.data(), word.data() + word.size(), number).ec != std::errc()) {
      fail(fmt::format("{} does not fit {}, which holds {}..{}", excerpt(word), name_of(kind_of<T>),
                       std::numeric_limits<T>::min(), std::numeric_limits<T>::max()));
    }
    rest_.remove_prefix(word.size());
    return number;
  }

  template <class T>
  T read_float(std::string_view type = name_of(kind_of<T>)) {
    if (accept("NaN")) return std::numeric_limits<T>::quiet_NaN();
    if (accept("Infinity")) return std::numeric_limits<T>::infinity();
    if (accept("-Infinity")) return -std::numeric_limits<T>::infinity();
    const std::string_view word = next_word();
    const char* const end = word.data() + word.size();
    T number{};
    const auto read = std::from_chars(word.data(), end, number);
    if (!starts_as_number(word) || read.ptr != end) expected(fmt::format("a number ({})", type));
    if (read.ec != std::errc()) {
      // from_chars reports a number that rounds to zero just as it does one that is too large.
      const double rounded = std::strtod(std::string(word).c_str(), nullptr);
      if (std::abs(rounded) > 1) fail(fmt::format("{} does not fit {}", excerpt(word), type));
      number = static_cast<T>(rounded);
    }
    rest_.remove_prefix(word.size());
    return number;
  }

  /// Reads an array, whose items have the types that `type_at` gives for their indices.
  template <class TypeAt>
  std::vector<Value> read_array(const Type& type, const TypeAt& type_at) {
    if (!accept("["))
      expected(fmt::format("an array{} for {}", type.is_dictionary() ? " of [key, value] pairs" : "",
                           type.to_string()));
    std::vector<Value> items;
    while (!accept("]")) {
      if (!items.empty() && !accept(",")) expected("',' or ']'");
      items.push_back(read_at(fmt::format("[{}]", items.size()), type_at(items.size())));
    }
    return items;
  }

  /// Reads the members of an object whose brace has been read. `take` is given each name, and reads the
  /// value.
  template <class Take>
  void read_members(const Take& take) {
    for (bool is_first = true; !accept("}"); is_first = false) {
      if (!is_first && !accept(",")) expected("',' or '}'");
      const std::string name = read_string("a name in double quotes");
      if (!accept(":")) expected("':'");
      take(name);
    }
  }

  Value read_at(const std::string& step, const Type& type) {
    place_ += step;
    Value value = read(type);
    place_.resize(place_.size() - step.size());
    return value;
  }

  std::vector<Value> read_fixed(const Type& type, const std::vector<Type>& parts, const char* part) {
    const auto miscounted = [&](const auto& found) {
      fail(
          fmt::format("{} has {} {}(s), but this array has {}", type.to_string(), parts.size(), part, found));
    };
    std::vector<Value> items = read_array(type, [&](std::size_t index) -> const Type& {
      if (index == parts.size()) miscounted("more");
      return parts[index];
    });
    if (items.size() != parts.size()) miscounted(items.size());
    return items;
  }

  Value read_structure(const Type& type) {
    const bool is_object = !type.field_names().empty() && accept("{");
    return Value::structure(is_object ? read_named_fields(type) : read_fixed(type, type.fields(), "field"),
                            type.field_names());
  }

  std::vector<Value> read_named_fields(const Type& type) {
    const std::vector<std::string>& names = type.field_names();
    std::vector<std::optional<Value>> given(names.size());
    read_members([&](const std::string& name) {
      const std::size_t field = std::ranges::find(names, name) - names.begin();
      if (field == names.size()) fail(fmt::format("{} has no field {}", type.to_string(), excerpt(name)));
      if (given[field]) fail(fmt::format("the field '{}' is given twice", name));
      given[field] = read_at('.' + name, type.fields()[field]);
    });
    std::vector<Value> fields;
    for (const std::optional<Value>& field : given) {
      if (!field)
        fail(fmt::format("the field '{}' of {} is missing", names[fields.size()], type.to_string()));
      fields.push_back(*field);
    }
    return fields;
  }

  Value read_dictionary(const Type& type) {
    const Type pair = Type::structure({type.key(), type.value()});
    std::vector<Value> pairs;
    if (is_json_string(type.key()) && accept("{")) {
      read_members([&](const std::string& name) {
        const Value key = type.key().is_string() ? Value::string(name) : parse(name, type.key());
        pairs.push_back(Value::structure({key, read_at('[' + excerpt(name) + ']', type.value())}));
      });
    } else {
      pairs = read_array(type, [&](std::size_t) -> const Type& { return pair; });
    }
    try {
      return Value::dictionary(Value::vector(pair, pairs));
    } catch (const Error& error) {
      if (!error.position()) throw;
      refuse_repeated_key(pairs, *error.position());
    }
  }

  [[noreturn]] void refuse_repeated_key(const std::vector<Value>& pairs, std::int64_t repeat) const {
    std::vector<Value> positions;
    for (std::int64_t i = 0; i < repeat; ++i) positions.push_back(Value::structure({pairs[i][0], Value(i)}));
    const Value earlier = Value::dictionary(Value::vector(positions[0].type(), positions));
    fail(fmt::format("the pairs [{}] and [{}] have the same key",
                     earlier.find(pairs[repeat][0]).value().as<std::int64_t>(), repeat));
  }

  std::string_view rest_;
  std::string place_;
};

}  // namespace

Value read_json(std::string_view text, const Program::Parameter& parameter) {
  return JsonReader(text, parameter.name).read_whole(parameter.type);
}

}  // namespace spotweld::cli
