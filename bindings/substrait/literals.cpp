#include "bindings/substrait/literals.h"

#include <algorithm>
#include <cstring>

#include <fmt/format.h>

#include "bindings/substrait/types.h"
#include "ir/analysis/constants.h"
#include "ir/core/logical_type.h"
#include "ir/data/elements.h"
#include "ir/data/leaves.h"
#include "ir/ops/numbers/wide.h"
#include "ir/ops/scalar/literals.h"
#include "ir/ops/scalar/notation.h"

namespace spotweld::substrait {
namespace {

using ir::Scalar;
using ir::ops::Constant;
using Fields = ir::Value::Fields;

// Where the fields of Literal differ from those of Type.
enum : Tag {
  kMapLiteral = 26,
  kOldTimestampTzLiteral = 27,
  kUuidLiteral = 28,
  kNullLiteral = 29,
  kListLiteral = 30,
  kEmptyListLiteral = 31,
  kEmptyMapLiteral = 32,
  kUserDefinedLiteral = 33,
  kTimestampLiteral = 34,
  kTimestampTzLiteral = 35,
  kIntervalCompoundLiteral = 36,
  kTimeLiteral = 37,
  kIsNullableLiteral = 50,
  kLiteralVariation = 51,
};

Message open_literal(const Encoded& encoded) {
  return {encoded,
          "Literal",
          {kBoolean,
           kI8,
           kI16,
           kI32,
           kI64,
           kFp32,
           kFp64,
           kString,
           kBinary,
           kOldTimestamp,
           kDate,
           kOldTime,
           kIntervalYear,
           kIntervalDay,
           kFixedChar,
           kVarChar,
           kFixedBinary,
           kDecimal,
           kStruct,
           kOldTimestampTzLiteral,
           kUuidLiteral,
           kNullLiteral,
           kListLiteral,
           kEmptyListLiteral,
           kUserDefinedLiteral,
           kTimestampLiteral,
           kTimestampTzLiteral,
           kIntervalCompoundLiteral,
           kTimeLiteral,
           kIsNullableLiteral,
           kLiteralVariation},
          {{kMapLiteral, "a literal of the type 'map'"}, {kEmptyMapLiteral, "a literal of the type 'map'"}}};
}

ir::Value bytes_value(std::string_view bytes) {
  const std::vector<std::uint8_t> copy(bytes.begin(), bytes.end());
  if (copy.empty()) return ir::Vector(ir::Chunk::empty(ScalarKind::u8));
  return ir::Vector(ir::Chunk::of(ir::own_column(ScalarKind::u8, copy), std::ssize(copy)));
}

ir::Value zero_value(const Type& type) {
  if (type.is_scalar()) return Scalar{type.scalar(), 0};
  if (type.is_vector()) return ir::Vector(ir::Chunk::empty(type.element()));
  const Type stored = ir::stored_type(type);
  if (!stored.is_structure()) return zero_value(stored);
  Fields fields;
  for (const Type& field : stored.fields()) fields.push_back(zero_value(field));
  return fields;
}

// The same type, of which every part may be null.
Type loosened(const Type& type) {
  const Type& inner = type.non_null();
  if (inner.is_vector() && inner.element() != ScalarKind::u8)
    return Type::nullable(Type::vector(loosened(inner.element())));
  if (!inner.is_structure()) return Type::nullable(inner);
  std::vector<Type> fields;
  for (const Type& field : inner.fields()) fields.push_back(loosened(field));
  return Type::nullable(Type::structure(std::move(fields)));
}

// `given` as a type that differs from its own at most in what is nullable, and in the names of fields.
ir::Value retyped(const Encoded& place, const Constant& given, const Type& type) {
  if (given.type == type) return given.value;
  if (given.type.is_nullable()) {
    if (given.value.fields()[ir::kIsValid].scalar().as<bool>())
      return retyped(place, {given.value.fields()[ir::kPayload], given.type.non_null()}, type);
    if (type.is_nullable()) return zero_value(type);
  } else if (type.is_nullable()) {
    return Fields{retyped(place, given, type.non_null()), Scalar::of(true)};
  } else if (given.type.is_vector() && type.is_vector()) {
    std::vector<ir::Value> elements = elements_of(given.value.vector());
    for (ir::Value& one : elements) one = retyped(place, {one, given.type.element()}, type.element());
    return ir::make_vector(type.element(), elements);
  } else if (given.type.is_structure() && type.is_structure() &&
             given.type.fields().size() == type.fields().size()) {
    Fields fields = given.value.fields();
    for (std::size_t i = 0; i < fields.size(); ++i)
      fields[i] = retyped(place, {fields[i], given.type.fields()[i]}, type.fields()[i]);
    return fields;
  }
  place.fail(ErrorCode::type_mismatch,
             fmt::format("a literal is {}, where {} is wanted", given.type.to_string(), type.to_string()));
}

// The type of a vector that holds all these.
Type element_type_of(const std::vector<Constant>& all, const Type& declared) {
  const auto all_have = [&](const Type& type) {
    return std::ranges::all_of(all, [&](const Constant& one) { return one.type == type; });
  };
  return all_have(declared.non_null()) ? declared.non_null() : loosened(declared);
}

/// Makes constants, of which only the nulls are nullable.
class LiteralReader {
 public:
  explicit LiteralReader(const Declarations& declarations) : declarations_(declarations) {}

  [[nodiscard]] Constant read(const Encoded& encoded) const {
    const Message literal = open_literal(encoded);
    const Tag tag = literal.choice({kIsNullableLiteral, kLiteralVariation});
    const std::int32_t variation = literal.int32(kLiteralVariation);
    declarations_.expect_known_variation(literal, variation);
    const auto micro = TimeUnit::microsecond;
    switch (tag) {
      case kBoolean:
        return {Scalar::of(literal.integer(tag) != 0), ScalarKind::boolean};
      case kI8:
      case kI16:
      case kI32:
      case kI64:
        return whole(literal, literal.integer(tag), integer_kind(tag, variation));
      case kFp32:
        return {Scalar::of(literal.float32(tag)), ScalarKind::f32};
      case kFp64:
        return {Scalar::of(literal.float64(tag)), ScalarKind::f64};
      case kString:
      case kFixedChar:
        return {bytes_value(literal.text(tag)), Type::string()};
      case kVarChar:
        return {bytes_value(Message(literal.message(tag), "VarChar", {1, 2}).text(1)), Type::string()};
      case kBinary:
      case kFixedBinary:
        return {bytes_value(literal.binary(tag)), binary_type()};
      case kDecimal:
        return decimal(literal.message(tag));
      case kDate:
        return {Scalar::of(literal.int32(tag)), Type::date()};
      case kOldTime:
        return time_of_day(literal, literal.integer(tag), micro);
      case kOldTimestamp:
        return {Scalar::of(literal.integer(tag)), Type::timestamp(micro)};
      case kOldTimestampTzLiteral:
        return {Scalar::of(literal.integer(tag)), Type::timestamp(micro, "UTC")};
      case kTimeLiteral:
      case kTimestampLiteral:
      case kTimestampTzLiteral:
        return time(tag, literal.message(tag));
      case kIntervalYear:
        return interval(literal.message(tag), std::nullopt);
      case kIntervalDay:
        return interval(std::nullopt, literal.message(tag));
      case kIntervalCompoundLiteral: {
        const Message both(literal.message(tag), "IntervalCompound", {1, 2});
        return interval(both.optional(1), both.optional(2));
      }
      case kUuidLiteral:
        return uuid(literal, literal.binary(tag));
      case kNullLiteral:
        return zero(Type::nullable(read_type(literal.message(tag), declarations_)));
      case kEmptyListLiteral: {
        const Message list(literal.message(tag), "Type.List", {1, 2, 3});
        return zero(Type::vector(read_type(list.message(1), declarations_)));
      }
      case kListLiteral:
        return list(literal.message(tag));
      case kStruct:
        return structure(literal.message(tag));
      default:
        return user_defined(literal.message(tag));
    }
  }

 private:
  static Constant zero(const Type& type) { return {zero_value(type), type}; }

  // DataFusion writes the bits of a u32 or a u64 as a signed number.
  static Constant whole(const Encoded& place, std::int64_t number, ScalarKind kind) {
    const Scalar scalar = convert(Scalar::of(number), kind);
    if (kind != ScalarKind::u32 && scalar.as<std::int64_t>() != number)
      place.reject(fmt::format("the literal {} does not fit {}", number, name_of(kind)));
    return {scalar, kind};
  }

  static Constant decimal(const Encoded& encoded) {
    enum : Tag { kValue = 1, kPrecision, kScale };
    const Message number(encoded, "Decimal", {kValue, kPrecision, kScale});
    const Type type = decimal_type(number, number.int32(kPrecision), number.int32(kScale));
    ir::ops::Int128 units = 0;
    if (number.binary(kValue).size() != sizeof units) number.reject("a decimal must have 16 bytes");
    std::memcpy(&units, number.binary(kValue).data(), sizeof units);
    const ir::ops::Int128 limit = ir::ops::power_of_ten(type.logical().precision);
    if (units <= -limit || units >= limit) number.reject("the literal does not fit " + type.to_string());
    return {ir::ops::from_int128(units, type.logical().precision > ir::kMostNarrowDigits), type};
  }

  static Constant time_of_day(const Encoded& place, std::int64_t ticks, TimeUnit unit) {
    if (ticks < 0 || ticks > ir::ticks_in(TimeUnit::day, unit)) place.reject("the literal is no time of day");
    const Type type = Type::time(unit);
    return {convert(Scalar::of(ticks), ir::stored_kind(type)), type};
  }

  static Constant time(Tag tag, const Encoded& encoded) {
    enum : Tag { kPrecision = 1, kValue };
    const Message given(encoded, "PrecisionTimestamp", {kPrecision, kValue});
    const TimeUnit unit = time_unit(given, given.int32(kPrecision));
    if (tag == kTimeLiteral) return time_of_day(given, given.integer(kValue), unit);
    return {Scalar::of(given.integer(kValue)),
            Type::timestamp(unit, tag == kTimestampTzLiteral ? "UTC" : "")};
  }

  static Constant interval(const std::optional<Encoded>& years, const std::optional<Encoded>& days) {
    enum : Tag { kYears = 1, kMonths };
    enum : Tag { kDays = 1, kSeconds, kMicroseconds, kPrecision, kSubseconds };
    const Message coarse(years.value_or(Encoded()), "IntervalYearToMonth", {kYears, kMonths});
    const Message fine(days.value_or(Encoded()), "IntervalDayToSecond",
                       {kDays, kSeconds, kMicroseconds, kPrecision, kSubseconds});
    const std::int64_t months = std::int64_t{coarse.int32(kYears)} * 12 + coarse.int32(kMonths);
    const TimeUnit given = time_unit(fine, fine.int32(kPrecision));
    const TimeUnit unit = std::max(given, TimeUnit::microsecond);
    const ir::ops::Int128 ticks =
        ir::ops::Int128{fine.int32(kSeconds)} * ir::ticks_in(TimeUnit::second, unit) +
        ir::ops::Int128{fine.int32(kMicroseconds)} * ir::ticks_in(TimeUnit::microsecond, unit) +
        ir::ops::Int128{fine.integer(kSubseconds)} * ir::ticks_in(given, unit);
    if (ticks != static_cast<std::int64_t>(ticks)) fine.reject("the interval is too long");
    return {Fields{whole(coarse, months, ScalarKind::i32).value, Scalar::of(fine.int32(kDays)),
                   Scalar::of(static_cast<std::int64_t>(ticks))},
            Type::interval(unit)};
  }

  static Constant uuid(const Encoded& place, std::string_view bytes) {
    std::array<std::uint64_t, 2> words{};
    if (bytes.size() != sizeof words) place.reject("a UUID must have 16 bytes");
    std::memcpy(words.data(), bytes.data(), sizeof words);
    return {Fields{Scalar::of(__builtin_bswap64(words[0])), Scalar::of(__builtin_bswap64(words[1]))},
            Type::uuid()};
  }

  [[nodiscard]] std::vector<Constant> read_all(const Encoded& encoded, std::string_view name) const {
    std::vector<Constant> all;
    for (const Encoded& one : Message(encoded, name, {1}).messages(1)) all.push_back(read(one));
    return all;
  }

  [[nodiscard]] Constant list(const Encoded& encoded) const {
    const std::vector<Constant> all = read_all(encoded, "Literal.List");
    if (all.empty()) encoded.reject("a list with no elements must be an empty_list, which has a type");
    const Type element = element_type_of(all, all[0].type);
    std::vector<ir::Value> elements;
    for (const Constant& one : all) elements.push_back(retyped(encoded, one, element));
    return {ir::make_vector(element, elements), Type::vector(element)};
  }

  [[nodiscard]] Constant structure(const Encoded& encoded) const {
    Fields fields;
    std::vector<Type> types;
    for (const Constant& one : read_all(encoded, "Literal.Struct")) {
      fields.push_back(one.value);
      types.push_back(one.type);
    }
    return {fields, Type::structure(std::move(types))};
  }

  // Substrait spells an unsigned integer as a struct of its digits. Arrow wraps a value in one of protobuf's
  // own messages, such as UInt64Value.
  [[nodiscard]] Constant user_defined(const Encoded& encoded) const {
    enum : Tag { kReference = 1, kAny, kParameters, kFields };
    const Message given(encoded, "Literal.UserDefined", {kReference, kAny, kParameters, kFields},
                        {{5, "a type alias"}});
    const std::string_view name = declarations_.type(given, given.int32(kReference));
    const Type type = user_defined_type(given, name);
    if (given.has(kFields) && type.is_scalar()) {
      const Message digits(Message(given.message(kFields), "Literal.Struct", {1}).message(1), "Literal",
                           {kString, kIsNullableLiteral});
      return {ir::ops::parse_value(digits.text(kString), type), type};
    }
    const Message any(given.message(kAny), "Any", {1, 2});
    const Message wrapper(any.optional(2).value_or(Encoded()), "wrapper", {1});
    if (type.is_scalar()) return whole(given, wrapper.integer(1), type.scalar());
    if (type.is_string()) return {bytes_value(wrapper.text(1)), type};
    if (type.is_vector()) return {bytes_value(wrapper.binary(1)), type};
    if (type.is(LogicalKind::time)) return time_of_day(given, wrapper.integer(1), type.logical().unit);
    given.refuse(fmt::format("a literal of the type '{}'", name));
  }

  const Declarations& declarations_;
};

Constant with_fewest_digits(const Constant& number) {
  const ir::ops::Int128 units = ir::ops::to_int128(number.value);
  const int scale = number.type.logical().scale;
  int digits = std::max(scale, 1);
  while ((units < 0 ? -units : units) >= ir::ops::power_of_ten(digits)) ++digits;
  return {ir::ops::from_int128(units, digits > ir::kMostNarrowDigits), Type::decimal(digits, scale)};
}

}  // namespace

Typed read_literal(const Encoded& literal, const Declarations& declarations) {
  const Constant given = LiteralReader(declarations).read(literal);
  const auto [value, type] = given.type.is(LogicalKind::decimal) ? with_fewest_digits(given) : given;
  return {type == ScalarKind::boolean ? ir::literals(value, type) : ir::input(value, type),
          given.type.non_null()};
}

ir::Expr read_literal_rows(const Encoded& place, const std::vector<std::vector<Encoded>>& rows,
                           const std::vector<Type>& types, const Declarations& declarations) {
  std::vector<std::vector<Constant>> columns(types.size());
  for (const std::vector<Encoded>& row : rows) {
    if (row.size() != types.size())
      place.reject(fmt::format("a row has {} values, for {} columns", row.size(), types.size()));
    for (std::size_t i = 0; i < row.size(); ++i)
      columns[i].push_back(LiteralReader(declarations).read(row[i]));
  }
  std::vector<Type> fields;
  std::vector<Fields> values(rows.size());
  for (const std::vector<Constant>& column : columns) {
    ir::expect_supported(types[fields.size()]);
    const Type& type = fields.emplace_back(element_type_of(column, types[fields.size()]));
    for (std::size_t i = 0; i < rows.size(); ++i) values[i].push_back(retyped(place, column[i], type));
  }
  const Type row = Type::structure(std::move(fields));
  return ir::input(ir::make_vector(row, {values.begin(), values.end()}), Type::vector(row));
}

std::optional<std::int64_t> known_integer(const ir::Expr& value) {
  const std::optional<Scalar> number = ir::known_scalar(value);
  if (!number || !is_integer(number->kind) || !ir::fits(*number, ScalarKind::i64)) return std::nullopt;
  return number->as<std::int64_t>();
}

std::optional<std::string> known_text(const ir::Expr& value) {
  const ir::Value* data = value.type().is_string() ? ir::held_value(value) : nullptr;
  return data == nullptr ? std::nullopt : std::optional(ir::ops::format_value(*data, value.type()));
}

bool is_known_null(const ir::Expr& value) {
  const ir::Value* data = value.type().is_nullable() ? ir::held_value(value) : nullptr;
  return data != nullptr && !data->fields()[ir::kIsValid].scalar().as<bool>();
}

bool is_null_function(const Encoded& literal) {
  const std::optional<Encoded> type = open_literal(literal).optional(kNullLiteral);
  return type && open_type(*type).has(kFunctionType);
}

}  // namespace spotweld::substrait
