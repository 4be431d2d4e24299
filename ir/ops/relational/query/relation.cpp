#include "ir/ops/relational/query/relation.h"

#include <algorithm>
#include <limits>
#include <utility>

#include <fmt/format.h>

#include "ir/core/typing.h"
#include "ir/ops/basic/nulls.h"
#include "ir/ops/relational/dictionaries.h"
#include "ir/ops/relational/query/planner.h"
#include "ir/ops/relational/query/reduction.h"
#include "ir/ops/relational/query/scan.h"
#include "ir/ops/relational/query/window_columns.h"
#include "ir/ops/scalar/coercion.h"

namespace spotweld::ir::ops {
namespace {

Expr new_symbol(const Type& type) { return variable("column", type); }

std::vector<Binding> under_new_symbols(const Exprs& columns, const UnaryFunction& change = std::identity()) {
  std::vector<Binding> bindings;
  for (const Expr& column : columns) {
    const Expr value = change(column);
    bindings.push_back({new_symbol(value.type()), value});
  }
  return bindings;
}

Exprs symbols_of(const std::vector<Binding>& bindings) {
  Exprs symbols;
  for (const Binding& binding : bindings) symbols.push_back(binding.variable);
  return symbols;
}

Exprs side_by_side(Exprs first, const Exprs& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

Query product_of(const Query& left, const Query& right, const Conjuncts& conjuncts) {
  ProductQuery product;
  std::vector<Query> inputs;
  for (const Query& side : {left, right}) {
    if (const auto* inner = side->as<ProductQuery>()) {
      inputs.insert(inputs.end(), side->inputs.begin(), side->inputs.end());
      product.conjuncts.insert(product.conjuncts.end(), inner->conjuncts.begin(), inner->conjuncts.end());
    } else {
      inputs.push_back(side);
    }
  }
  // A key is worked out for all the rows of its side, even if that can fail.
  Conjuncts others;
  for (const Conjunct& conjunct : conjuncts) {
    const bool is_key = as_join_key(conjunct, left->symbols, right->symbols) &&
                        overlap(conjunct.reads, left->symbols) && overlap(conjunct.reads, right->symbols);
    (is_key ? product.conjuncts : others).push_back(conjunct);
  }
  Query query = make_query(std::move(product), std::move(inputs));
  for (const Conjunct& conjunct : others) query = restricted(query, conjunct);
  return query;
}

// A union of unions is one, so that each row is copied once.
Query union_of(const std::vector<Query>& sides, const UnionQuery& both) {
  UnionQuery all;
  std::vector<Query> inputs;
  for (std::size_t i = 0; i < sides.size(); ++i) {
    const auto* inner = sides[i]->as<UnionQuery>();
    for (std::size_t k = 0; k < (inner != nullptr ? inner->columns.size() : 1); ++k) {
      Substitution below = inner != nullptr ? Substitution(inner->columns[k]) : Substitution();
      for (Binding& column : all.columns.emplace_back(both.columns[i])) column.value = below(column.value);
      inputs.push_back(inner != nullptr ? sides[i]->inputs[k] : sides[i]);
    }
  }
  return make_query(std::move(all), std::move(inputs));
}

Condition all_not_distinct(const Exprs& left, const Exprs& right) {
  std::vector<Condition> parts;
  for (const Expr& column : left) parts.push_back(Condition::not_distinct(column, right[parts.size()]));
  return Condition::all(std::move(parts));
}

}  // namespace

Relation::Relation(Query node, Exprs columns) : node_(std::move(node)), columns_(std::move(columns)) {}

Relation Relation::scan(const Expr& table, std::optional<std::int64_t> rows) {
  ScanQuery source = scan_of(table);
  source.rows = rows;
  return {make_query(source, {}), source.columns};
}

Relation Relation::numbered_scan(const Expr& table) {
  ScanQuery source = scan_of(table);
  source.position = new_symbol(ScalarKind::i64);
  return {make_query(source, {}), side_by_side(source.columns, {*source.position})};
}

Relation Relation::of_elements(const Expr& vector) {
  const Exprs columns = {new_symbol(element_type("scan", "the input", vector))};
  return {make_query(ScanQuery{.table = vector, .columns = columns}, {}), columns};
}

Relation Relation::alias() const {
  const std::vector<Binding> renamed = under_new_symbols({node_->symbols.begin(), node_->symbols.end()});
  Substitution rename;
  for (const auto& [symbol, old] : renamed) rename.add(old, symbol);
  return {make_query(UnionQuery{{renamed}}, {node_}), rename(columns_)};
}

Relation Relation::project(Exprs columns) const { return {node_, std::move(columns)}; }

Relation Relation::filter(const Condition& condition) const {
  Query query = node_;
  for (const Conjunct& conjunct : conjuncts_of(condition)) query = restricted(query, conjunct);
  return {query, columns_};
}

Relation Relation::join(JoinType type, const Relation& right, const Condition& condition) const {
  return joined_with(type, right, condition, false);
}

Relation Relation::ordered_join(JoinType type, const Relation& right, const Condition& condition) const {
  return joined_with(type, right, condition, true);
}

Relation Relation::joined_with(JoinType type, const Relation& other, const Condition& condition,
                               bool keeps_order) const {
  using enum JoinType;
  if (overlap(node_->symbols, other.node_->symbols))
    throw Error(ErrorCode::invalid_program, "join", "the sides share their columns; give one an alias");
  if (type == right) {
    Relation swapped = other.joined_with(left, *this, condition, keeps_order);
    std::ranges::rotate(swapped.columns_, swapped.columns_.begin() + std::ssize(other.columns_));
    return swapped;
  }
  const Conjuncts conjuncts = conjuncts_of(condition);
  if (type == inner && !keeps_order)
    return {product_of(node_, other.node_, conjuncts), side_by_side(columns_, other.columns_)};

  JoinQuery join{.type = type, .keeps_order = keeps_order};
  std::vector<Query> sides = {node_, other.node_};
  for (const Conjunct& conjunct : conjuncts) {
    const bool may_move = !conjunct.can_raise && type != full && type != mark;
    if (may_move && !overlap(conjunct.reads, node_->symbols)) {
      sides[1] = restricted(sides[1], conjunct);
    } else if (may_move && (type == inner || type == semi) &&
               !overlap(conjunct.reads, other.node_->symbols)) {
      sides[0] = restricted(sides[0], conjunct);
    } else {
      join.conjuncts.push_back(conjunct);
    }
  }
  if (type == full) join.left_columns = under_new_symbols(columns_, to_nullable);
  if (type == left || type == full || type == single)
    join.right_columns = under_new_symbols(other.columns_, to_nullable);
  if (type == mark) join.mark = new_symbol(Type::nullable(ScalarKind::boolean));
  const Exprs added = type == inner ? other.columns_
                      : join.mark   ? Exprs{*join.mark}
                                    : symbols_of(join.right_columns);
  Exprs columns = side_by_side(type == full ? symbols_of(join.left_columns) : columns_, added);
  return {make_query(std::move(join), std::move(sides)), std::move(columns)};
}

Relation Relation::aggregate(const Exprs& keys, const std::vector<Measure>& measures) const {
  for (const Expr& key : keys) expect_key("aggregate", key.type());
  AggregateQuery groups{under_new_symbols(keys), measures, {}};
  for (const Measure& measure : measures)
    groups.results.push_back(new_symbol(type_of(measure, keys.empty())));
  Exprs columns = side_by_side(symbols_of(groups.keys), groups.results);
  return {make_query(std::move(groups), {node_}), std::move(columns)};
}

Relation Relation::aggregate(const Exprs& keys, const std::vector<std::vector<std::size_t>>& sets,
                             const std::vector<Measure>& measures) const {
  if (sets.empty()) throw Error(ErrorCode::invalid_value, "aggregate", "there is no grouping set");
  std::optional<Relation> all;
  for (std::size_t i = 0; i < sets.size(); ++i) {
    Exprs own;
    for (const std::size_t position : sets[i]) {
      if (position >= keys.size()) {
        throw Error(ErrorCode::out_of_range, "aggregate",
                    fmt::format("grouping set {} has key {}, of {}", i, position, keys.size()));
      }
      own.push_back(keys[position]);
    }
    const Relation groups = aggregate(own, measures);
    Exprs columns;
    for (const Expr& key : keys) columns.push_back(null_of(key.type()));
    for (std::size_t k = 0; k < own.size(); ++k) columns[sets[i][k]] = groups.columns_[k];
    columns.insert(columns.end(), groups.columns_.begin() + std::ssize(own), groups.columns_.end());
    columns.push_back(literal(static_cast<std::int32_t>(i)));
    const Relation one = groups.project(std::move(columns));
    all = all ? all->combine(SetOperation::union_all, one) : one;
  }
  return *all;
}

Relation Relation::window(const Window& window) const {
  for (const Expr& key : window.partition) expect_key("window", key.type());
  for (const SortKey& key : window.order) expect_comparable("window", key.value.type(), key.value.type());
  Exprs results;
  for (const WindowFunction& function : window.functions) results.push_back(new_symbol(type_of(function)));
  return {make_query(WindowQuery{window, results}, {node_}), side_by_side(columns_, results)};
}

Relation Relation::sort(const std::vector<SortKey>& keys) const {
  for (const SortKey& key : keys) expect_comparable("sort", key.value.type(), key.value.type());
  return keys.empty() ? *this : Relation(make_query(SortQuery{.keys = keys}, {node_}), columns_);
}

Relation Relation::fetch(std::int64_t offset, std::optional<std::int64_t> count) const {
  if (offset < 0 || count.value_or(0) < 0) {
    throw Error(ErrorCode::invalid_value, "fetch",
                fmt::format("the {} is {}, but must not be negative", offset < 0 ? "offset" : "count",
                            offset < 0 ? offset : *count));
  }
  if (count > std::numeric_limits<std::int64_t>::max() - offset) count.reset();
  if (offset == 0 && !count) return *this;
  const auto* sorted = node_->as<SortQuery>();
  if (sorted == nullptr || sorted->drops_rows())
    return {make_query(SortQuery{{}, offset, count}, {node_}), columns_};
  return {make_query(SortQuery{sorted->keys, offset, count}, node_->inputs), columns_};
}

Relation Relation::combine(SetOperation operation, const Relation& other) const {
  using enum SetOperation;
  if (columns_.size() != other.columns_.size()) {
    type_error("set operation",
               fmt::format("the inputs have {} and {} columns", columns_.size(), other.columns_.size()));
  }
  UnionQuery both{{{}, {}}};
  for (std::size_t i = 0; i < columns_.size(); ++i) {
    const Exprs two = unify({columns_[i], other.columns_[i]});
    if (two[0].type() != two[1].type()) {
      type_error("set operation", fmt::format("column {} is {} in one input, and {} in the other", i,
                                              two[0].type().to_string(), two[1].type().to_string()));
    }
    const Expr symbol = new_symbol(two[0].type());
    both.columns[0].push_back({symbol, two[0]});
    both.columns[1].push_back({symbol, two[1]});
  }
  if (operation == union_all || operation == union_distinct) {
    const Exprs columns = symbols_of(both.columns[0]);
    const Relation all(union_of({node_, other.node_}, both), columns);
    return operation == union_all ? all : all.aggregate(columns, {});
  }
  // The n-th copy of a row matches the n-th copy on the other side.
  const bool counts = operation == intersect_all || operation == except_all;
  const auto numbered = [](const Relation& rows) {
    return rows.window({rows.columns_, {}, {WindowFunction()}});
  };
  const Relation left = counts ? numbered(*this) : aggregate(columns_, {});
  const Relation right = counts ? numbered(other.alias()) : other.alias();
  const JoinType type =
      operation == intersect_all || operation == intersect_distinct ? JoinType::semi : JoinType::anti;
  return left.join(type, right, all_not_distinct(left.columns_, right.columns_))
      .project({left.columns_.begin(), left.columns_.begin() + std::ssize(columns_)});
}

Expr Relation::to_table(const std::vector<std::string>& names) const {
  if (!names.empty() && names.size() != columns_.size())
    type_error("table", fmt::format("there are {} names for {} columns", names.size(), columns_.size()));
  const Expr row = tuple(columns_);
  return project({as(Type::structure(row.type().fields(), names), row)}).to_vector();
}

Expr Relation::to_vector() const {
  if (columns_.size() != 1) type_error("subquery", fmt::format("gives {} columns, not one", columns_.size()));
  Planner planner;
  const Pipeline rows = planner.plan(node_, variables_in(columns_));
  return planner.names.in(rows.collect(rows(columns_[0])));
}

Expr Relation::to_scalar() const {
  const auto* groups = node_->as<AggregateQuery>();
  if (groups != nullptr && groups->keys.empty() && columns_.size() == 1) {
    Planner planner;
    const Expr value = planner.plan(node_, variables_in(columns_))(columns_[0]);
    return planner.names.in(value);
  }
  const Failure several{ErrorCode::invalid_value, "subquery", "it gives {0} rows, where one value is wanted"};
  return let("values", to_vector(), [&](const Expr& values) {
    const Expr count = require(length(values) <= 1, length(values), several, {length(values)});
    return if_else(count == 1, to_nullable(lookup(values, integer(0))), null_of(values.type().element()));
  });
}

}  // namespace spotweld::ir::ops
