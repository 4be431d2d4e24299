// The operations on regular expressions. The host matches, and says where.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "ir/ops/basic/arguments.h"
#include "ir/ops/basic/loops.h"
#include "ir/ops/basic/operation.h"
#include "ir/ops/strings/bytes.h"
#include "ir/ops/strings/regexp_calls.h"
#include "ir/ops/strings/regexp_engine.h"

namespace spotweld::ir::ops {
namespace {
namespace regexp {

Expr host(std::string_view function, Exprs arguments) {
  return call_library(regexp_functions(), "spotweld_regexp_" + std::string(function), std::move(arguments));
}

Expr part_at(const Expr& bytes, const Expr& span) {
  return as_string(slice(bytes, max(span[0], 0), span[1]));
}

Expr parts_at(const Expr& bytes, const Expr& spans) {
  return map(spans, [&](const Expr& span) { return part_at(bytes, span); });
}

/// `defaults` are those of the last arguments, which are numbers. All before them are strings.
void add(Operations& operations, std::string_view signature, std::string_view summary,
         std::vector<std::int64_t> defaults, Expr (*build)(const Exprs&)) {
  Operation& operation = operations.add(signature, summary, [](const Call& a) { return a[0]; });
  const std::string kinds = std::string(operation.required, 's') + "n";
  operation.build = [&operation, kinds, defaults = std::move(defaults), build](const Call& a) {
    if (const std::optional<std::string> pattern = constant_text(a[1])) Regexp::of(*pattern);
    Exprs values = a.values;
    while (values.size() < operation.parameters.size())
      values.push_back(integer(defaults.at(values.size() - operation.required)));
    return with_arguments(operation.name, kinds, values, build);
  };
}

}  // namespace regexp
}  // namespace

void declare_regexp(Operations& operations) {
  using regexp::add, regexp::host, regexp::part_at, regexp::parts_at;
  add(operations, "regexp_matches(s, pattern)", "Whether a part of `s` matches", {},
      [](const Exprs& x) { return host("matches", {x[0], x[1], literal(false)}); });
  add(operations, "regexp_full_match(s, pattern)", "Whether all of `s` matches", {},
      [](const Exprs& x) { return host("matches", {x[0], x[1], literal(true)}); });
  add(operations, "regexp_extract(s, pattern, group?, start?, occurrence?)",
      "The first match from `start`, or a group of it, or null", {0, 0, 1}, [](const Exprs& x) {
        const Expr span = host("span", x);
        return valid_when(part_at(x[0], span), span[0] >= 0);
      });
  add(operations, "regexp_extract_all(s, pattern, group?, start?)", "Each match, or a group of each", {0, 0},
      [](const Exprs& x) { return parts_at(x[0], host("spans", x)); });
  add(operations, "regexp_count(s, pattern, start?)", "The number of matches", {0},
      [](const Exprs& x) { return host("count", x); });
  add(operations, "regexp_find(s, pattern, start?, occurrence?)", "The position of the first match, or -1",
      {0, 1}, [](const Exprs& x) {
        const Expr at = host("span", {x[0], x[1], integer(0), x[2], x[3]})[0];
        return if_else(at < 0, at, count_characters(slice(x[0], integer(0), at)));
      });
  add(operations, "regexp_replace(s, pattern, replacement, start?, occurrence?)",
      "`s` with each match replaced, or only one. `\\0` to `\\9` stand for the match and its groups", {0, 0},
      [](const Exprs& x) { return as_string(host("replace", x)); });
  add(operations, "regexp_split(s, pattern)", "The pieces between matches", {},
      [](const Exprs& x) { return parts_at(x[0], host("split", x)); });
}

}  // namespace spotweld::ir::ops
