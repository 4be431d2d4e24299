#pragma once

// Substrait's types, and the names that go with them.

#include <string>
#include <vector>

#include <spotweld/type.h>

#include "bindings/substrait/declarations.h"

namespace spotweld::substrait {

/// The fields of Type. Those of Literal have the same numbers, up to `kList`.
enum TypeTag : Tag {
  kBoolean = 1,
  kI8 = 2,
  kI16 = 3,
  kI32 = 5,
  kI64 = 7,
  kFp32 = 10,
  kFp64 = 11,
  kString = 12,
  kBinary = 13,
  kOldTimestamp = 14,
  kDate = 16,
  kOldTime = 17,
  kIntervalYear = 19,
  kIntervalDay = 20,
  kFixedChar = 21,
  kVarChar = 22,
  kFixedBinary = 23,
  kDecimal = 24,
  kStruct = 25,
  kList = 27,
  kMap = 28,
  kOldTimestampTz = 29,
  kUserDefined = 30,
  kUuid = 32,
  kTimestamp = 33,
  kTimestampTz = 34,
  kIntervalCompound = 35,
  kTime = 36,
  kFunctionType = 38,
};

/// The fields of a Type.
Message open_type(const Encoded& type);

/// A type is nullable only inside a list or a struct. Whether a value may be null follows from how it is
/// made.
Type read_type(const Encoded& type, const Declarations& declarations);

/// The integer type of that tag, in that variation.
ScalarKind integer_kind(Tag tag, std::int32_t variation);
/// Bytes that go back to Arrow as binary, and not as a list.
Type binary_type();
Type decimal_type(const Encoded& place, int precision, int scale);
/// The unit that has so many digits after the second.
TimeUnit time_unit(const Encoded& place, int precision);
Type user_defined_type(const Encoded& place, std::string_view name);

/// The greatest length that a varchar, a fixed char or a fixed binary declares.
std::int32_t declared_length(const Encoded& parameters);

struct NamedTypes {
  std::vector<std::string> names;
  std::vector<Type> types;
};

/// Deals out names as Substrait lists them: depth first, with one for each field of each struct. A name that
/// repeats within a struct gets a number.
NamedTypes with_names(const Encoded& place, const std::vector<Type>& types,
                      const std::vector<std::string_view>& names);

/// A NamedStruct. Its types are nullable as declared, and one that Spotweld lacks is `Type::unsupported`.
NamedTypes read_schema(const Encoded& schema, const Declarations& declarations);

}  // namespace spotweld::substrait
