// Substrait's functions of dates and times. Its arithmetic on them is in number_functions.cpp.

#include <algorithm>
#include <array>

#include "bindings/substrait/literals.h"
#include "bindings/substrait/scalar_functions.h"

namespace spotweld::substrait {
namespace {

using ir::Expr;

/// A producer's word for a part of a time, and Spotweld's.
struct TimePart {
  std::string_view word;
  std::string_view own;
  std::optional<std::int64_t> first;  ///< Where Spotweld's count starts, if the plan says where its own does.
};

constexpr std::array<TimePart, 20> kExtracted = {{{"YEAR", "year"},
                                                  {"ISO_YEAR", "iso_year"},
                                                  {"US_YEAR", "us_year"},
                                                  {"QUARTER", "quarter", 1},
                                                  {"MONTH", "month", 1},
                                                  {"DAY", "day", 1},
                                                  {"DAY_OF_YEAR", "day_of_year", 1},
                                                  {"MONDAY_DAY_OF_WEEK", "iso_day_of_week", 1},
                                                  {"SUNDAY_DAY_OF_WEEK", "day_of_week", 0},
                                                  {"ISO_WEEK", "iso_week", 1},
                                                  {"US_WEEK", "us_week", 1},
                                                  {"HOUR", "hour"},
                                                  {"MINUTE", "minute"},
                                                  {"SECOND", "second"},
                                                  {"MILLISECOND", "millisecond"},
                                                  {"MICROSECOND", "microsecond"},
                                                  {"NANOSECOND", "nanosecond"},
                                                  {"SUBSECOND", "microsecond"},
                                                  {"UNIX_TIME", "epoch"},
                                                  {"TIMEZONE_OFFSET", "utc_offset"}}};

constexpr std::array<TimePart, 11> kDatafusionParts = {{{"year", "year"},
                                                        {"isoyear", "iso_year"},
                                                        {"quarter", "quarter"},
                                                        {"month", "month"},
                                                        {"week", "iso_week"},
                                                        {"day", "day"},
                                                        {"doy", "day_of_year"},
                                                        {"dow", "day_of_week"},
                                                        {"hour", "hour"},
                                                        {"minute", "minute"},
                                                        {"second", "second"}}};

const TimePart& part_named(const FunctionCall& call, std::span<const TimePart> parts, std::string_view word) {
  const auto found =
      std::ranges::find_if(parts, [&](const TimePart& part) { return is_same_word(part.word, word); });
  if (found == parts.end()) call.refuse("with the argument " + std::string(word));
  return *found;
}

std::string literal_word(const FunctionCall& call) {
  const std::optional<std::string> word = known_text(call[0]);
  if (!word) call.refuse("with a unit that is not a literal");
  return *word;
}

// The first argument, in the zone that is at `zone` if it has one.
Expr in_zone(const FunctionCall& call, std::size_t zone) {
  return zone < call.size() ? operation("convert_timezone", {call[0], call[zone]}) : call[0];
}

Expr extract(FunctionCall& call) {
  const TimePart& part = part_named(call, kExtracted, call.any_word());
  const Expr number = operation("date_part", {in_zone(call, 1), part.own});
  if (part.word == "MICROSECOND" || part.word == "NANOSECOND")
    return operation("%", {number, ir::integer(1000)});
  if (!part.first) return number;
  const bool is_from_zero = call.has_word() && call.word({"ONE", "ZERO"}) == "ZERO";
  return operation("+", {number, ir::integer((is_from_zero ? 0 : 1) - *part.first)});
}

// `origin` makes the time from which the multiples count.
Expr rounded_time(FunctionCall& call, const Expr& time, const std::function<Expr()>& origin) {
  const std::string_view mode = call.word({"floor", "ceil", "round_tie_down", "round_tie_up"});
  const std::string_view unit =
      call.word({"year", "month", "week", "day", "hour", "minute", "second", "millisecond", "microsecond"});
  return operation("round_time", {time, call[1], unit,
                                  mode == "round_tie_down" ? "half_down"
                                  : mode == "round_tie_up" ? "half_up"
                                                           : mode,
                                  origin()});
}

Expr round_calendar(FunctionCall& call) {
  const Expr time = in_zone(call, 2);
  return rounded_time(call, time, [&] {
    const std::string_view unit = call.word({"year", "month", "monday_week", "iso_week", "sunday_week",
                                             "us_week", "day", "hour", "minute", "second", "millisecond"});
    return operation("date_trunc", {time, unit == "monday_week" || unit == "iso_week" ? "week"
                                          : unit == "us_week"                         ? "sunday_week"
                                                                                      : unit});
  });
}

}  // namespace

void add_time_functions(ScalarFunctions& functions) {
  using Call = FunctionCall&;
  functions.add("extract", 1, 2, extract);
  functions.add("extract_boolean", 1, 2, [](Call call) {
    return operation("date_part", {in_zone(call, 1), call.word({"is_leap_year", "is_dst"})});
  });
  functions.add("add_intervals", 2, 2, "+");
  functions.add("assume_timezone", 2, 2, "assume_timezone");
  functions.add("local_timestamp", 2, 2,
                [](Call call) { return operation("local_timestamp", {in_zone(call, 1)}); });
  functions.add("strftime", 2, 3,
                [](Call call) { return operation("strftime", {in_zone(call, 2), call[1]}); });
  for (const std::string_view name : {"strptime_date", "strptime_time", "strptime_timestamp"}) {
    functions.add(name, 2, 2, [](Call call) {
      if (!call.type) call.refuse("with no output type");
      return operation("strptime", {call[0], call[1]}, call.type);
    });
  }
  functions.add("round_temporal", 3, 4, [](Call call) {
    return rounded_time(call, call.size() == 4 ? in_zone(call, 2) : call[0],
                        [&] { return call[call.size() - 1]; });
  });
  functions.add("round_calendar", 2, 3, round_calendar);

  // DataFusion's.
  functions.add("date_part", 2, 2, [](Call call) {
    return operation("date_part", {call[1], part_named(call, kDatafusionParts, literal_word(call)).own});
  });
  functions.add("date_trunc", 2, 2, [](Call call) {
    return operation("date_trunc", {call[1], part_named(call, kDatafusionParts, literal_word(call)).word});
  });
}

}  // namespace spotweld::substrait
