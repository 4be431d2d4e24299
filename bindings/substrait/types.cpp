#include "bindings/substrait/types.h"

#include <set>

#include <fmt/format.h>

#include "ir/core/logical_type.h"
#include "ir/core/type.h"
#include "runtime/io/arrow/origin.h"

namespace spotweld::substrait {
namespace {

enum : std::int32_t { kUnsignedVariation = 1, kDurationVariation = 1, kRequired = 2 };
// The fields of Type.Struct and of Type.List.
enum : Tag { kInnerTypes = 1, kInnerVariation, kInnerNullability };

/// Reads past the types that Spotweld lacks, since the names of a schema's later columns depend on them.
class TypeReader {
 public:
  explicit TypeReader(const Declarations& declarations) : declarations_(declarations) {}

  Type read(const Encoded& encoded) {
    const Message type = open_type(encoded);
    const Tag tag = type.choice();
    // Each kind has its parameters, then its variation and its nullability, and then any later parameters.
    const Tag parameters = tag == kDecimal || tag == kMap ? 2 : has_one_parameter(tag) ? 1 : 0;
    const Message body(type.message(tag), "Type", {1, 2, 3, 4});
    const Type value =
        tag == kStruct || tag == kList || tag == kMap ? read_nested(tag, body) : ScalarKind::boolean;
    Type result = value;
    try {
      const std::int32_t variation = tag == kFunctionType ? 0 : body.int32(parameters + 1);
      declarations_.expect_known_variation(body, variation);
      // DataFusion writes a dictionary as a variation of a map from its indices to its values.
      if (tag == kMap && (variation != 1 || !declarations_.is_from_datafusion()))
        body.refuse("the type 'map'");
      if (tag == kMap) result = value.value().fields()[1].non_null();
      if (value.is_scalar()) result = read_single(tag, body, variation);
    } catch (const Error& error) {
      if (error.code() != ErrorCode::unsupported) throw;
      if (!lacking) lacking = error;
    }
    return body.int32(parameters + 2) == kRequired ? result : Type::nullable(result);
  }

  std::optional<Error> lacking;  ///< Why the first such type is refused.

 private:
  static bool has_one_parameter(Tag tag) {
    return (tag >= kFixedChar && tag <= kList) || tag == kUserDefined || tag == kTimestamp ||
           tag == kTimestampTz || tag == kTime || tag == kFunctionType;
  }

  Type read_nested(Tag tag, const Message& body) {
    if (tag == kList) return Type::vector(read(body.message(1)));
    // The names within a map are dealt out as within this.
    if (tag == kMap)
      return Type::dictionary(ScalarKind::boolean,
                              Type::structure({read(body.message(1)), read(body.message(2))}));
    std::vector<Type> fields;
    for (const Encoded& field : body.messages(kInnerTypes)) fields.push_back(read(field));
    return Type::structure(std::move(fields));
  }

  [[nodiscard]] Type read_single(Tag tag, const Message& body, std::int32_t variation) const {
    switch (tag) {
      case kBoolean:
        return ScalarKind::boolean;
      case kI8:
      case kI16:
      case kI32:
      case kI64:
        return integer_kind(tag, variation);
      case kFp32:
        return ScalarKind::f32;
      case kFp64:
        return ScalarKind::f64;
      case kString:
      case kFixedChar:
      case kVarChar:
        return Type::string();
      case kBinary:
      case kFixedBinary:
        return binary_type();
      case kDecimal:
        return decimal_type(body, body.int32(2), body.int32(1));
      case kDate:
        return Type::date();
      case kOldTime:
        return Type::time(TimeUnit::microsecond);
      case kOldTimestamp:
        return Type::timestamp(TimeUnit::microsecond);
      case kOldTimestampTz:
        return Type::timestamp(TimeUnit::microsecond, "UTC");
      case kTime:
        return Type::time(time_unit(body, body.int32(1)));
      case kTimestamp:
        return Type::timestamp(time_unit(body, body.int32(1)));
      case kTimestampTz:
        return Type::timestamp(time_unit(body, body.int32(1)), "UTC");
      case kIntervalYear:
        return Type::interval(TimeUnit::microsecond);
      case kIntervalDay:
      case kIntervalCompound: {
        const TimeUnit unit = time_unit(body, body.int32(3));
        return tag == kIntervalDay && variation == kDurationVariation
                   ? Type::duration(unit)
                   : Type::interval(std::max(unit, TimeUnit::microsecond));
      }
      case kUuid:
        return Type::uuid();
      case kUserDefined:
        return user_defined_type(body, declarations_.type(body, body.int32(1)));
      default:
        body.refuse("a value of the type 'func'");
    }
  }

  const Declarations& declarations_;
};

class NameDealer {
 public:
  NameDealer(const Encoded& place, const std::vector<std::string_view>& names)
      : place_(place), names_(names) {}

  NamedTypes name_fields(const std::vector<Type>& types) {
    NamedTypes named;
    std::set<std::string> taken;
    std::map<std::string_view, int> repeats;
    for (const Type& type : types) {
      if (next_ == names_.size()) place_.reject(fmt::format("{} names are too few", names_.size()));
      const std::string_view given = names_[next_++];
      std::string name(given);
      while (!taken.insert(name).second) name = fmt::format("{}_{}", given, ++repeats[given]);
      named.names.push_back(std::move(name));
      named.types.push_back(name_within(type));
    }
    return named;
  }

  void expect_all_dealt() const {
    if (next_ != names_.size())
      place_.reject(fmt::format("there are {} names for {} fields", names_.size(), next_));
  }

 private:
  Type name_within(const Type& type) {
    if (type.is_nullable()) return Type::nullable(name_within(type.non_null()));
    if (type.is_vector()) return Type::vector(name_within(type.element())).with_origin(type.origin());
    if (type.is_dictionary()) {
      for (const Type& part : type.value().fields()) name_within(part);
    }
    if (!type.is_structure()) return type;
    NamedTypes fields = name_fields(type.fields());
    return Type::structure(std::move(fields.types), std::move(fields.names));
  }

  const Encoded& place_;
  const std::vector<std::string_view>& names_;
  std::size_t next_ = 0;
};

}  // namespace

Message open_type(const Encoded& type) {
  return {type,
          "Type",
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
           kList,
           kMap,
           kOldTimestampTz,
           kUserDefined,
           kUuid,
           kTimestamp,
           kTimestampTz,
           kIntervalCompound,
           kTime,
           kFunctionType},
          {{37, "a type alias"}, {39, "an unbound type"}}};
}

Type read_type(const Encoded& type, const Declarations& declarations) {
  TypeReader reader(declarations);
  const Type read = reader.read(type);
  if (reader.lacking) throw Error(*reader.lacking);
  return read.non_null();
}

ScalarKind integer_kind(Tag tag, std::int32_t variation) {
  using enum ScalarKind;
  if (variation == kUnsignedVariation) return tag == kI8 ? u8 : tag == kI16 ? u16 : tag == kI32 ? u32 : u64;
  return tag == kI8 ? i8 : tag == kI16 ? i16 : tag == kI32 ? i32 : i64;
}

Type binary_type() { return with_origin_in(Type::vector(ScalarKind::u8), arrow::field_of_format("Z")); }

Type decimal_type(const Encoded& place, int precision, int scale) {
  if (precision < 1 || precision > ir::kMostDigits || scale < 0 || scale > precision)
    place.refuse(fmt::format("the type 'decimal<{}, {}>'", precision, scale));
  return Type::decimal(precision, scale);
}

TimeUnit time_unit(const Encoded& place, int precision) {
  switch (precision) {
    case 0:
      return TimeUnit::second;
    case 3:
      return TimeUnit::millisecond;
    case 6:
      return TimeUnit::microsecond;
    case 9:
      return TimeUnit::nanosecond;
    default:
      place.refuse(fmt::format("a time of precision {}", precision));
  }
}

Type user_defined_type(const Encoded& place, std::string_view name) {
  using enum ScalarKind;
  for (const ScalarKind kind : {u8, u16, u32, u64}) {
    if (name == name_of(kind)) return kind;
  }
  if (name == "fp16") return Type::f16();
  if (name == "large_string") return Type::string();
  if (name == "large_binary") return binary_type();
  if (name == "date_millis") return Type::date();
  if (name == "time_seconds") return Type::time(TimeUnit::second);
  if (name == "time_millis") return Type::time(TimeUnit::millisecond);
  if (name == "time_nanos") return Type::time(TimeUnit::nanosecond);
  if (name == "interval_month_day_nano") return Type::interval(TimeUnit::nanosecond);
  place.refuse(fmt::format("the type '{}'", name));
}

std::int32_t declared_length(const Encoded& parameters) {
  return Message(parameters, "Type", {1, 2, 3}).int32(1);
}

NamedTypes with_names(const Encoded& place, const std::vector<Type>& types,
                      const std::vector<std::string_view>& names) {
  NameDealer dealer(place, names);
  NamedTypes named = dealer.name_fields(types);
  dealer.expect_all_dealt();
  return named;
}

NamedTypes read_schema(const Encoded& encoded, const Declarations& declarations) {
  enum : Tag { kNames = 1, kFields };
  const Message schema(encoded, "NamedStruct", {kNames, kFields});
  const Message fields(schema.message(kFields), "Type.Struct",
                       {kInnerTypes, kInnerVariation, kInnerNullability});
  std::vector<Type> types;
  std::vector<std::optional<Error>> lacking;
  for (const Encoded& field : fields.messages(kInnerTypes)) {
    TypeReader reader(declarations);
    types.push_back(reader.read(field));
    lacking.push_back(reader.lacking);
  }
  NamedTypes named = with_names(schema, types, schema.texts(kNames));
  for (std::size_t i = 0; i < types.size(); ++i) {
    if (lacking[i])
      named.types[i] = Type::unsupported(fmt::format("{}: {}", named.names[i], lacking[i]->what()));
  }
  return named;
}

}  // namespace spotweld::substrait
