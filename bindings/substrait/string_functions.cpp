// Substrait's functions of strings. Its positions start at 1, and Spotweld's at 0.

#include <limits>

#include "bindings/substrait/literals.h"
#include "bindings/substrait/scalar_functions.h"
#include "ir/ops/basic/nulls.h"
#include "ir/ops/scalar/conversion.h"
#include "ir/ops/scalar/lifted.h"
#include "ir/ops/strings/strings.h"

namespace spotweld::substrait {
namespace {

using ir::Expr;
using ir::Exprs;
using ir::ops::call_on_values;

Expr plus(const Expr& number, std::int64_t added) {
  return operation("checkedadd", {ir::ops::convert(number, ScalarKind::i64), ir::integer(added)});
}

// An argument that counts from `least`, which the specification demands of it.
Expr at_least(const FunctionCall& call, std::size_t position, std::int64_t least) {
  return ir::ops::propagate_nulls({ir::ops::convert(call[position], ScalarKind::i64)}, [&](const Exprs& one) {
    const std::string message =
        "argument " + std::to_string(position + 1) + " is {0}, which is below " + std::to_string(least);
    return ir::require(one[0] >= least, one[0], {ErrorCode::invalid_value, std::string(call.name), message},
                       {one[0]});
  });
}

Expr start_in(const FunctionCall& call, std::size_t position) {
  return position < call.size() ? plus(at_least(call, position, 1), -1) : ir::integer(0);
}

// The word of Spotweld's option `case`.
std::string_view sensitivity(FunctionCall& call) {
  const std::string_view choice =
      call.option("case_sensitivity", {"CASE_SENSITIVE", "CASE_INSENSITIVE", "CASE_INSENSITIVE_ASCII"});
  return choice == "CASE_SENSITIVE" ? "sensitive" : choice == "CASE_INSENSITIVE" ? "insensitive" : "ascii";
}

// An operation that seeks one string in another.
Expr sought(FunctionCall& call, std::string_view own) {
  const std::string_view how = sensitivity(call);
  Exprs two = call.values();
  for (Expr& text : two) {
    if (how != "sensitive") text = operation(how == "ascii" ? "lower_ascii" : "lower", {text});
  }
  return call_on_values(own, two);
}

// `full_unicode` is an option of the specification's cases alone.
bool is_ascii_only(FunctionCall& call) {
  call.option("full_unicode", {"TRUE"});
  return call.option("char_set", {"UTF8", "ASCII_ONLY"}) == "ASCII_ONLY";
}

// A third argument is the escape character, or null for the producer's default.
Expr like(FunctionCall& call) {
  std::vector<Operand> operands = {call[0], call[1],
                                   call.name == "ilike" ? "insensitive" : sensitivity(call)};
  if (call.size() == 3 && !is_known_null(call[2])) {
    operands.emplace_back(call[2]);
  } else if (call.is_datafusions()) {
    operands.emplace_back(ir::ops::string_constant("\\"));
  }
  return operation("like", operands);
}

Expr substring_of(FunctionCall& call) {
  const std::string_view negative =
      call.is_datafusions() ? "LEFT_OF_BEGINNING"
                            : call.option("negative_start", {"WRAP_FROM_END", "LEFT_OF_BEGINNING", "ERROR"});
  return operation("substr",
                   {call[0], negative == "ERROR" ? at_least(call, 1, 0) : call[1],
                    call.size() == 3 ? call[2] : ir::integer(std::numeric_limits<std::int64_t>::max()),
                    negative == "WRAP_FROM_END" ? "from_end" : "before"});
}

Expr concatenated(FunctionCall& call) {
  Exprs parts = call.values();
  if (call.option("null_handling", {"IGNORE_NULLS", "ACCEPT_NULLS"}) == "ACCEPT_NULLS")
    return call_on_values("concat", parts);
  parts.insert(parts.begin(), ir::ops::string_constant(""));
  return call_on_values("concat_ws", parts);
}

// The second argument, with the options as inline flags.
Expr pattern_of(FunctionCall& call) {
  std::string flags;
  if (call.option("case_sensitivity", {"CASE_SENSITIVE", "CASE_INSENSITIVE"}) != "CASE_SENSITIVE")
    flags += "(?i)";
  if (call.option("multiline", {"MULTILINE_DISABLED", "MULTILINE_ENABLED"}) != "MULTILINE_DISABLED")
    flags += "(?m)";
  if (call.option("dotall", {"DOTALL_DISABLED", "DOTALL_ENABLED"}) != "DOTALL_DISABLED") flags += "(?s)";
  call.option("lookaround", {"TRUE"});  // An option of the specification's cases alone.
  if (flags.empty()) return call[1];
  if (const std::optional<std::string> pattern = known_text(call[1]))
    return ir::ops::string_constant(flags + *pattern);
  return operation("concat", {ir::ops::string_constant(flags), call[1]});
}

void add_patterns(ScalarFunctions& functions) {
  using Call = FunctionCall&;
  for (const std::string_view name : {"like", "ilike"}) functions.add(name, 2, 3, like);
  functions.add("regex_match", 2, 2, "regexp_matches");
  functions.add("regexp_match_substring", 2, 5, [](Call call) {
    return operation("regexp_extract",
                     {call[0], pattern_of(call), call.size() > 4 ? call[4] : ir::integer(0),
                      start_in(call, 2), call.size() > 3 ? at_least(call, 3, 1) : ir::integer(1)});
  });
  functions.add("regexp_match_substring_all", 4, 4, [](Call call) {
    return operation("regexp_extract_all", {call[0], pattern_of(call), call[3], start_in(call, 2)});
  });
  functions.add("regexp_strpos", 4, 4, [](Call call) {
    return plus(
        operation("regexp_find", {call[0], pattern_of(call), start_in(call, 2), at_least(call, 3, 1)}), 1);
  });
  functions.add("regexp_count_substring", 2, 3, [](Call call) {
    return operation("regexp_count", {call[0], pattern_of(call), start_in(call, 2)});
  });
  // DataFusion replaces the first match, has flags as its fourth argument, and takes $1 for a group.
  functions.add("regexp_replace", 3, 5, [](Call call) {
    if (call.size() == 4) call.refuse("with flags");
    if (call.is_datafusions() && known_text(call[2]).value_or("$").find('$') != std::string::npos)
      call.refuse("with a replacement that may hold '$'");
    return operation("regexp_replace",
                     {call[0], pattern_of(call), call[2], start_in(call, 3),
                      call.size() == 5 ? at_least(call, 4, 0) : ir::integer(call.is_datafusions() ? 1 : 0)});
  });
  functions.add("regexp_string_split", 2, 2,
                [](Call call) { return operation("regexp_split", {call[0], pattern_of(call)}); });
}

void add_searches(ScalarFunctions& functions) {
  using Call = FunctionCall&;
  functions.add("starts_with", 2, 2, [](Call call) { return sought(call, "startswith"); });
  functions.add("ends_with", 2, 2, [](Call call) { return sought(call, "endswith"); });
  functions.add("contains", 2, 2, [](Call call) { return sought(call, "contains"); });
  functions.add("strpos", 2, 2, [](Call call) { return plus(sought(call, "find"), 1); });
  functions.add("count_substring", 2, 2, [](Call call) { return sought(call, "count_substring"); });
  functions.add("replace", 3, 3, [](Call call) {
    return operation("replace", {call[0], call[1], call[2], sensitivity(call)});
  });
  // A null separator leaves the string whole.
  functions.add("string_split", 2, 2, [](Call call) {
    if (!call[1].type().is_nullable()) return call_on_values("split", call.values());
    const Expr whole =
        ir::ops::propagate_nulls({call[0]}, [](const Exprs& one) { return make(ir::MakeVector{one}); });
    return ir::ops::lifted_if(ir::ops::is_null(call[1]), whole, call_on_values("split", call.values()));
  });
}

void add_cases(ScalarFunctions& functions) {
  using Call = FunctionCall&;
  functions.add("lower", 1, 1, [](Call call) {
    return operation(is_ascii_only(call) ? "lower_ascii" : "lower", {call[0]});
  });
  functions.add("upper", 1, 1, [](Call call) {
    return operation(is_ascii_only(call) ? "upper_ascii" : "upper", {call[0]});
  });
  for (const std::string_view name : {"swapcase", "capitalize", "initcap"})
    functions.add(name, 1, 1, [name](Call call) {
      return operation(name, {call[0], is_ascii_only(call) ? "ascii" : "unicode"});
    });
  functions.add("title", 1, 1, [](Call call) {
    return operation("initcap", {call[0], is_ascii_only(call) ? "ascii" : "unicode", "small"});
  });
}

}  // namespace

void add_string_functions(ScalarFunctions& functions) {
  using Call = FunctionCall&;
  add_patterns(functions);
  add_searches(functions);
  add_cases(functions);
  functions.add("concat", 1, ScalarFunctions::kAny, concatenated);
  functions.add("str_concat", 2, 2, "concat");
  functions.add("concat_ws", 2, ScalarFunctions::kAny, "concat_ws");
  functions.add("substring", 2, 3, substring_of);
  functions.add("replace_slice", 4, 4, [](Call call) {
    return operation("replace_slice", {call[0], start_in(call, 1), call[2], call[3]});
  });
  for (const std::string_view name : {"left", "right", "repeat"}) functions.add(name, 2, 2, name);
  functions.add("reverse", 1, 1, "reverse");
  for (const std::string_view name : {"char_length", "character_length"})
    functions.add(name, 1, 1, "charlen");
  functions.add("octet_length", 1, 1, "bytelen");
  functions.add("bit_length", 1, 1,
                [](Call call) { return operation("*", {operation("bytelen", {call[0]}), ir::integer(8)}); });
  // `spaces_only` is an option of the specification's cases alone.
  for (const std::string_view name : {"trim", "ltrim", "rtrim", "btrim"}) {
    functions.add(name, 1, 2, [own = name == "btrim" ? "trim" : name](Call call) {
      call.option("spaces_only", {"FALSE"});
      return call_on_values(own, call.values());
    });
  }
  const auto fill_of = [](const FunctionCall& call) {
    return call.size() == 3 ? call[2] : ir::ops::string_constant(" ");
  };
  for (const std::string_view name : {"lpad", "rpad"})
    functions.add(name, 2, 3, [=](Call call) { return operation(name, {call[0], call[1], fill_of(call)}); });
  functions.add("center", 2, 3, [=](Call call) {
    return operation("center", {call[0], call[1], fill_of(call), call.option("padding", {"right", "left"})});
  });
}

}  // namespace spotweld::substrait
