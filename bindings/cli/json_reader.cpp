// The type leads the reading, so each number goes straight from its digits to its own type. A general JSON
// library would round an f32 twice, turn a large integer into a float, and refuse NaN.

#include "json_reader.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <limits>

#include <fmt/core.h>

#include <spotweld/error.h>

#include "console.h"

namespace spotweld::cli {
namespace {

constexpr std::string_view kSpace = " \t\r\n";
constexpr std::string_view kWordEnds = " \t\r\n,[]";

bool is_flat(const Type& type) {
  return type.is_scalar() || (type.is_structure() && std::ranges::all_of(type.fields(), is_flat));
}

bool starts_as_number(std::string_view word) {
  if (word.starts_with('-')) word.remove_prefix(1);
  return !word.empty() && word.front() >= '0' && word.front() <= '9';
}

class JsonReader {
 public:
  JsonReader(std::string_view text, std::string name, const Context& context)
      : rest_(text), place_(std::move(name)), context_(context) {}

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

  /// A bracket, a comma, or all up to the next of those or a space. It is not consumed.
  std::string_view next_word() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(kSpace), rest_.size()));
    return rest_.substr(0, std::max<std::size_t>(rest_.find_first_of(kWordEnds), 1));
  }

  bool accept(std::string_view word) {
    const bool is_next = next_word() == word;
    if (is_next) rest_.remove_prefix(word.size());
    return is_next;
  }

  Value read(const Type& type) {
    if (type.is_scalar())
      return dispatch(type.scalar(), [this]<class T>(T) { return Value(read_scalar<T>()); });
    if (type.is_structure()) return read_structure(type);
    return type.is_vector() ? read_vector(type, type.element()) : read_dictionary(type);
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
  T read_float() {
    if (accept("NaN")) return std::numeric_limits<T>::quiet_NaN();
    if (accept("Infinity")) return std::numeric_limits<T>::infinity();
    if (accept("-Infinity")) return -std::numeric_limits<T>::infinity();
    const std::string_view word = next_word();
    const char* const end = word.data() + word.size();
    T number{};
    const auto read = std::from_chars(word.data(), end, number);
    if (!starts_as_number(word) || read.ptr != end)
      expected(fmt::format("a number ({})", name_of(kind_of<T>)));
    if (read.ec != std::errc()) {
      // from_chars reports a number that rounds to zero just as it does one that is too large.
      const double rounded = std::strtod(std::string(word).c_str(), nullptr);
      if (std::abs(rounded) > 1) fail(fmt::format("{} does not fit {}", excerpt(word), name_of(kind_of<T>)));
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
    const std::size_t place_size = place_.size();
    while (!accept("]")) {
      if (!items.empty() && !accept(",")) expected("',' or ']'");
      const Type& item = type_at(items.size());
      place_ += fmt::format("[{}]", items.size());
      items.push_back(read(item));
      place_.resize(place_size);
    }
    return items;
  }

  Value read_structure(const Type& type) {
    const std::vector<Type>& fields = type.fields();
    const auto miscounted = [&](const auto& found) {
      fail(fmt::format("{} has {} field(s), but this array has {}", type.to_string(), fields.size(), found));
    };
    const std::vector<Value> items = read_array(type, [&](std::size_t index) -> const Type& {
      if (index == fields.size()) miscounted("more");
      return fields[index];
    });
    if (items.size() != fields.size()) miscounted(items.size());
    return Value::structure(items);
  }

  Value read_vector(const Type& type, const Type& element) {
    return Value::vector(element, read_array(type, [&](std::size_t) { return element; }));
  }

  Value read_dictionary(const Type& type) {
    if (!is_flat(type.value()))
      fail(type.to_string() + " cannot be built: a dictionary's values are scalars or structs of them");
    const Value pairs = read_vector(type, Type::structure({type.key(), type.value()}));
    // No key is merged twice, and `min` is a combiner that every scalar has and that leaves one value as it
    // is.
    const Program build = context_.compile(fmt::format(
        "|pairs: {}| let table = result(for(pairs, dictmerger[{}, {}, min], |b, i, pair| merge(b, pair)));"
        "{{table, map(pairs, |pair| find(table, pair.$0))}}",
        pairs.type().to_string(), type.key().to_string(), type.value().to_string()));
    const Value built = build(pairs).front();
    refuse_repeated_key(built[1].as<Vec<std::int64_t>>());
    return built[0];
  }

  // Keys are numbered as first seen, so the first whose number is not its position is the first repeat.
  void refuse_repeated_key(const Vec<std::int64_t>& numbers) const {
    for (std::size_t position = 0; position < numbers.size(); ++position) {
      if (numbers[position] != static_cast<std::int64_t>(position))
        fail(fmt::format("the pairs [{}] and [{}] have the same key", numbers[position], position));
    }
  }

  std::string_view rest_;
  std::string place_;
  const Context& context_;
};

}  // namespace

Value read_json(std::string_view text, const Program::Parameter& parameter, const Context& context) {
  return JsonReader(text, parameter.name, context).read_whole(parameter.type);
}

}  // namespace spotweld::cli
