// Merging the results that one program gave on several partitions of its input.

#include <algorithm>
#include <array>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include "ir/analysis/constants.h"
#include "ir/data/elements.h"
#include "ir/ops/basic/operation.h"
#include "ir/ops/registry.h"
#include "ir/ops/relational/dictionaries.h"
#include "ir/ops/scalar/coercion.h"
#include "ir/ops/scalar/combiners.h"
#include "ir/ops/sequence/sequences.h"
#include "ir/ops/sparse/matrix.h"

namespace spotweld::ir::ops {
namespace {

constexpr const char* kMergePartials = "merge_partials";

/// One word, or else a way for each field of a struct.
struct Way {
  std::string word;
  std::optional<BinaryOp> op;  ///< Of each word but "concat".
  std::vector<Way> fields;
};

Way read_way(const Value& how, const Type& type) {
  constexpr auto kCombining = std::to_array<std::pair<std::string_view, BinaryOp>>(
      {{"sum", BinaryOp::add}, {"prod", BinaryOp::multiply}, {"min", BinaryOp::min}, {"max", BinaryOp::max}});
  Way way;
  if (type.is_structure()) {
    for (const Type& field : type.fields())
      way.fields.push_back(read_way(how.fields()[way.fields.size()], field));
    return way;
  }
  if (!type.is_string() && type != Type::vector(ScalarKind::i8))
    type_error(kMergePartials, "'how' must be a string or a struct of strings, not " + type.to_string());
  for (const Value& byte : elements_of(how.vector())) way.word += byte.scalar().as<char>();
  for (const auto& [word, op] : kCombining) {
    if (word == way.word) way.op = op;
  }
  if (way.op || way.word == "concat") return way;
  throw Error(ErrorCode::invalid_value, kMergePartials,
              fmt::format("'how' must be sum, prod, min, max or concat, not '{}'", way.word));
}

Exprs of_each(Exprs parts, const UnaryFunction& function) {
  for (Expr& part : parts) part = function(part);
  return parts;
}

// One partition may have nulls where another has none.
Exprs in_common_type(const Exprs& parts) {
  Exprs unified = unify(parts);
  for (const Expr& part : unified) {
    if (part.type() == unified[0].type()) continue;
    const auto odd = std::ranges::find_if(
        parts, [&](const Expr& one) { return !common_type(parts[0].type(), one.type()); });
    type_error(kMergePartials,
               fmt::format("one partition gives {}, and another {}", parts[0].type().to_string(),
                           (odd == parts.end() ? part : *odd).type().to_string()));
  }
  return unified;
}

bool have_same_fields(const Exprs& parts) {
  const Type& first = parts[0].type();
  return std::ranges::all_of(parts, [&](const Expr& part) {
    const Type& type = part.type();
    return type.is_structure() && !is_matrix(type) && type.fields().size() == first.fields().size() &&
           (type.field_names().empty() || first.field_names().empty() ||
            type.field_names() == first.field_names());
  });
}

Expr merge_dictionaries(const Exprs& dictionaries, const Way& way) {
  const Exprs parts = in_common_type(of_each(dictionaries, entries));
  const Type& key = parts[0].type().element().fields()[0];
  const Type& value = parts[0].type().element().fields()[1];
  if (!way.op && !value.is_vector())
    type_error(kMergePartials, "'concat' joins groups, but the dictionary's values are " + value.to_string());
  Expr builder =
      way.op ? dictmerger(key, value, combiner_for(*way.op, value)) : groupmerger(key, value.element());
  const auto add_entry = [&](const Expr& table, const Expr& /*index*/, const Expr& entry) {
    if (way.op) return merge(table, entry);
    return for_each(entry[1], table, [&](const Expr& b, const Expr& /*index*/, const Expr& x) {
      return merge(b, tuple({entry[0], x}));
    });
  };
  for (const Expr& part : parts) builder = for_each(part, builder, add_entry);
  return result(builder);
}

Expr stack_matrices(const Exprs& parts) {
  const Failure unequal{ErrorCode::invalid_value, kMergePartials, "the matrices have {0} and {1} columns"};
  Names names;
  const Exprs matrices = of_each(parts, [&](const Expr& part) { return names("matrix", part); });
  const Expr first_count = names("columns", column_count_of(matrices[0]));
  Expr column_count = first_count;
  Expr is_canonical = part_of(matrices[0], kIsCanonical);
  for (const Expr& matrix : std::span(matrices).subspan(1)) {
    const Expr count = column_count_of(matrix);
    column_count = check(count == first_count, column_count, unequal, {first_count, count});
    is_canonical = is_canonical & part_of(matrix, kIsCanonical);
  }
  const Exprs rows = of_each(matrices, [](const Expr& matrix) { return part_of(matrix, kRows); });
  return names.in(tuple({call_on_values("concat", rows), column_count, is_canonical}));
}

Expr merged_into(Expr builder, const Exprs& values) {
  for (const Expr& value : values) builder = merge(builder, value);
  return builder;
}

// The parts have one type.
Expr combine_partials(const Exprs& parts, const Way& way) {
  const Type& type = parts[0].type();
  const Type& item = type.is_vector() ? type.element() : type;
  if (is_matrix(type))
    type_error(kMergePartials, fmt::format("'{}' merges numbers, and not matrices", way.word));
  if (item.non_null() == ScalarKind::boolean && (way.op == BinaryOp::add || way.op == BinaryOp::multiply))
    type_error(kMergePartials, fmt::format("'{}' merges numbers; for bools, use 'max' or 'min'", way.word));
  const BinaryOp op = way.op.value();
  const auto total = [&] { return merger(item, combiner_for(op, item)); };
  if (!type.is_vector())
    return result(in_one_task(total(), [&](const Expr& builder) { return merged_into(builder, parts); }));
  if (item.is_structure() && item.fields().size() == 2)
    return reduce_by_key(call_on_values("concat", parts), op);
  return map(call_on_values("zip", parts), [&](const Expr& row) {
    Exprs elements;
    for (std::size_t i = 0; i < parts.size(); ++i)
      elements.push_back(parts.size() == 1 ? row : field(row, i));
    return item.is_vector() ? combine_partials(elements, way) : result(merged_into(total(), elements));
  });
}

Expr merge_partials(const Exprs& parts, const Way& way) {
  const Type& type = parts[0].type();
  const bool is_by_field = way.word.empty();
  if (have_same_fields(parts) && (!is_by_field || way.fields.size() == type.fields().size())) {
    Names names;
    const Exprs structs = of_each(parts, [&](const Expr& part) { return names("part", part); });
    Exprs fields;
    for (std::size_t i = 0; i < type.fields().size(); ++i) {
      const Exprs column = of_each(structs, [&](const Expr& one) { return field(one, i); });
      fields.push_back(merge_partials(column, is_by_field ? way.fields[i] : way));
    }
    const Expr unnamed = tuple(std::move(fields));
    return names.in(as(Type::structure(unnamed.type().fields(), type.field_names()), unnamed));
  }
  if (!is_by_field &&
      std::ranges::all_of(parts, [](const Expr& part) { return part.type().is_dictionary(); }))
    return merge_dictionaries(parts, way);
  const Exprs alike = in_common_type(parts);
  if (is_by_field)
    type_error(kMergePartials,
               fmt::format("{} ways to merge do not fit {}", way.fields.size(), type.to_string()));
  if (!way.op) return is_matrix(type) ? stack_matrices(alike) : call_on_values("concat", alike);
  Names names;
  const bool is_read_in_a_loop = !type.is_vector();
  const auto named = [&](const Expr& part) { return is_read_in_a_loop ? names("part", part) : part; };
  return names.in(combine_partials(of_each(alike, named), way));
}

}  // namespace

void declare_partials(Operations& operations) {
  operations.add_tree(
      "merge_partials(how, parts...)",
      "One result from those of several partitions. `how` is `sum`, `prod`, `min`, `max` or `concat` as a "
      "constant string, or a struct of such",
      [](const Call& a) {
        const std::optional<Value> how = known_value(a[0]);
        if (!how) type_error(kMergePartials, "'how' must be a constant");
        return merge_partials({a.values.begin() + 1, a.values.end()}, read_way(*how, a[0].type()));
      });
}

}  // namespace spotweld::ir::ops
