// Random logical types, and values of them.

#include <algorithm>
#include <cstdint>
#include <limits>

#include "ir/core/logical_type.h"
#include "ir/interpreter/interpreter.h"
#include "ir/ops/numbers/half.h"
#include "ir/ops/numbers/wide.h"
#include "ir/ops/scalar/categories.h"
#include "ir/ops/scalar/notation.h"
#include "tests/differential/chance.h"

namespace spotweld::testing {

using namespace ir;
using ops::Int128;

namespace {

TimeUnit unit_from(Chance& chance, TimeUnit longest) {
  const auto shortest = static_cast<int>(TimeUnit::nanosecond);
  return static_cast<TimeUnit>(shortest - chance.below(shortest - static_cast<int>(longest) + 1));
}

Type number_type(Chance& chance) {
  if (chance.one_in(3)) return chance.one_in(2) ? Type::i128() : Type::f16();
  const int precision = chance.pick<int>({1, 4, 9, 15, 18, 18, 19, 25, 38, 38});
  const auto any_scale = static_cast<int>(chance.below(precision + 1));
  return Type::decimal(precision, chance.pick<int>({0, std::min(2, precision), any_scale}));
}

Type time_type(Chance& chance, const std::string& zone) {
  const std::int64_t draw = chance.below(8);
  if (draw < 1) return Type::date();
  if (draw < 2) return Type::time(unit_from(chance, TimeUnit::second));
  if (draw < 3) return Type::interval(unit_from(chance, TimeUnit::microsecond));
  if (draw < 5) return Type::duration(unit_from(chance, TimeUnit::day));
  return Type::timestamp(unit_from(chance, TimeUnit::day), chance.one_in(8) ? "" : zone);
}

// Each has four categories or more, so that `filler` gives one of them.
Type label_type(Chance& chance) {
  return chance.pick<Type>({Type::uuid(), Type::uuid(),
                            ops::category_type({"low", "a", "é \"high\"", ""}, Type::string()),
                            ops::category_type({"3", "-1", "0", "10", "2"}, ScalarKind::i64),
                            ops::category_type({"1.5", "0", "-2", "7"}, Type::decimal(20, 2))});
}

}  // namespace

// Few, and mostly of one family, so that values meet others that they can be combined with.
void Chance::choose_logical_types() {
  const auto zone = pick<std::string>({"", "", "UTC", "+05:30", "Europe/Oslo"});
  const bool are_times = one_in(2);
  logical_types_.clear();
  while (logical_types_.size() < 3)
    logical_types_.push_back(are_times ? time_type(*this, zone) : number_type(*this));
  if (one_in(2)) logical_types_.push_back(label_type(*this));
}

// Often a few of `step`, so that values of different units and scales are equal. Otherwise it is at an end,
// near a power of two or ten, or anywhere.
Int128 Chance::count(Int128 least, Int128 most, Int128 step) {
  if (!one_in(awkward_one_in_)) {
    const Int128 size = one_in(3) ? 1 : std::min(step, most / 10 + 1);
    return std::clamp<Int128>((below(14) - 3) * size, least, most);
  }
  if (one_in(3)) return one_in(2) ? least : most;
  const ops::UInt128 high = random_();
  const auto anywhere = static_cast<Int128>((high << 64U | random_()) >> (1 + below(127)));
  const Int128 round = one_in(2) ? Int128{1} << pick<int>({31, 32, 53, 63, 64})
                                 : ops::power_of_ten(static_cast<int>(below(kMostDigits + 1)));
  const Int128 size = one_in(2) ? anywhere : round - below(2);
  return std::clamp(one_in(2) ? size : -size, least, most);
}

Value Chance::logical_value(const Type& type) {
  const LogicalType& logical = type.logical();
  const Type stored = stored_type(type);
  const auto stored_as = [&](ScalarKind kind, Int128 step) {
    const Int128 most = identity(BinaryOp::min, kind).as<std::int64_t>();
    return convert(Scalar::of(static_cast<std::int64_t>(count(-most - 1, most, step))), kind);
  };
  const auto up_to = [&](std::int64_t most, std::int64_t step) {
    return convert(Scalar::of(static_cast<std::int64_t>(count(0, most, step))), stored.scalar());
  };
  const std::int64_t day = ticks_in(TimeUnit::day, logical.unit);
  switch (logical.kind) {
    case LogicalKind::i128:
    case LogicalKind::decimal: {
      const bool is_decimal = logical.kind == LogicalKind::decimal;
      const Int128 most = is_decimal ? ops::power_of_ten(logical.precision) - 1 : ~ops::UInt128{0} >> 1U;
      return ops::from_int128(count(is_decimal ? -most : -most - 1, most, ops::power_of_ten(logical.scale)),
                              !stored.is_scalar());
    }
    case LogicalKind::f16:
      if (one_in(awkward_one_in_)) return Scalar::of(static_cast<std::uint16_t>(random_()));
      return interpret(Lambda{{}, ops::to_half(literal(scalar(ScalarKind::f64)))}, {});
    case LogicalKind::category:
      return Scalar::of(static_cast<std::int32_t>(below(std::ssize(logical.categories))));
    case LogicalKind::time:
      return up_to(day, day / 24);
    case LogicalKind::interval:
      return Value::Fields{stored_as(ScalarKind::i32, 0), stored_as(ScalarKind::i32, kDaysInMonth),
                           stored_as(ScalarKind::i64, one_in(2) ? 0 : day)};
    case LogicalKind::uuid:
      return value(stored);
    default:
      return stored_as(stored.scalar(), day);
  }
}

}  // namespace spotweld::testing
