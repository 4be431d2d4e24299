#include "compiler/plan/column_loops.h"

#include <algorithm>
#include <map>

#include "compiler/analysis/merges.h"
#include "compiler/analysis/requirements.h"
#include "ir/core/build.h"
#include "ir/core/traverse.h"
#include "ir/ops/basic/loops.h"

namespace spotweld::compiler {
namespace {

using namespace ir;

// In scalars and vectors: rows that are worth splitting whatever they hold, and those that are if they are
// looked up and have a string.
constexpr std::size_t kWideRow = 64;
constexpr std::size_t kWideGather = 4;
// A field with more nodes, once its names are written out, would repeat too much work.
constexpr int kLargestField = 48;

std::size_t width_of(const Type& type) {
  if (!type.is_structure()) return 1;
  std::size_t width = 0;
  for (const Type& field : type.fields()) width += width_of(field);
  return width;
}

/// The fields of the one value that a loop merges, each in terms of the loop's parameters and of what is
/// outside.
class RowFields {
 public:
  explicit RowFields(const For& loop) : merges_(count_merges(loop)[0]) {
    if (merges_.sites != 1 || merges_.most != 1) return;
    for_each_node(loop.body.body, [&](const Expr& node) {
      if (const auto* block = node.as<Let>()) {
        for (const auto& [variable, value] : block->bindings) definitions_.emplace(variable, value);
      }
    });
    const Expr row = defined(merges_.site->as<Merge>()->value);
    const auto* written = row.as<MakeStruct>();
    for (std::size_t i = 0; i < row.type().fields().size(); ++i) {
      int budget = kLargestField;
      fields_.push_back(written_out(written != nullptr ? written->values[i] : row[i], !is_filter(), budget));
      if (budget < 0) return;
    }
    // What is behind a condition may not be safe without it, and an error must name the loop's own position.
    is_simple_ = !is_filter() ||
                 std::ranges::none_of(fields_, [](const Expr& field) { return traits(field).may_fail; });
  }

  [[nodiscard]] bool is_simple() const { return is_simple_; }
  [[nodiscard]] bool is_filter() const { return !merges_.is_once(); }
  [[nodiscard]] const Exprs& fields() const { return fields_; }
  /// Those of lookups that are to be worked out once for all the fields, which read the variables.
  [[nodiscard]] const std::vector<Binding>& indices() const { return indices_; }
  [[nodiscard]] const Expr& site() const { return *merges_.site; }

 private:
  [[nodiscard]] Expr defined(const Expr& expr) const {
    const auto found = definitions_.find(expr);
    return found == definitions_.end() ? expr : defined(found->second);
  }

  // `is_sure` says that each iteration evaluates it, from nothing but what is in scope at the merge.
  Expr written_out(const Expr& given, bool is_sure, int& budget) {
    const Expr expr = defined(given);
    if (traits(expr).has_loop || expr.as<Extern>() != nullptr || expr.as<Find>() != nullptr) budget = -1;
    if (--budget < 0) return expr;
    if (const auto* block = expr.as<Let>()) return written_out(block->body, false, budget);
    // Its proof may rest on what stays behind.
    if (const auto* read = expr.as<Lookup>()) {
      const bool is_stored = is_sure && traits(defined(read->index)).may_fail;
      return lookup(written_out(read->vector, is_sure, budget),
                    is_stored ? stored(read->index) : written_out(read->index, is_sure, budget));
    }
    is_sure &= expr.as<If>() == nullptr;
    return map_children(expr, [&](const Expr& child) { return written_out(child, is_sure, budget); });
  }

  Expr stored(const Expr& index) {
    const auto known =
        std::ranges::find_if(indices_, [&](const Binding& each) { return each.value.is(index); });
    return (known != indices_.end() ? *known
                                    : indices_.emplace_back(Binding{variable("at", index.type()), index}))
        .variable;
  }

  Merges merges_;
  ExprMap<Expr> definitions_;
  Exprs fields_;
  std::vector<Binding> indices_;
  bool is_simple_ = false;
};

/// Writes the loop for one field, which is given only the columns that it reads.
class ColumnLoop {
 public:
  /// With `positions`, it runs over those of the loop's rows.
  ColumnLoop(const For& whole, const FieldView& view, const std::optional<Expr>& positions)
      : whole_(whole), view_(view), parameters_{clone_variable(whole.index())}, position_(parameters_[0]) {
    if (positions) position_ = element_of(*positions);
    is_gather_ = positions.has_value();
  }

  Expr of(const Expr& field, const Expr& count) && {
    const Expr value = rewritten(field);
    if (inputs_.size() == 1 && value.is(parameters_[1]) && inputs_[0].as<Range>() == nullptr)
      return inputs_[0];
    if (inputs_.empty()) element_of(range(count));
    const Expr builder = appender(value.type());
    parameters_.insert(parameters_.begin(), variable("b", builder.type()));
    return result(make(For{inputs_, builder, {parameters_, merge(parameters_[0], value)}}));
  }

 private:
  Expr element_of(const Expr& input) {
    const auto known = std::ranges::find_if(inputs_, [&](const Expr& each) { return each.is(input); });
    if (known != inputs_.end()) return parameters_[1 + (known - inputs_.begin())];
    inputs_.push_back(input);
    return parameters_.emplace_back(variable("x", input.type().element()));
  }

  Expr in_row(const Expr& input) {
    if (!is_gather_) return element_of(input);
    const auto* counted = input.as<Range>();
    return counted != nullptr ? counted->start + position_ * counted->stride : lookup(input, position_);
  }

  [[nodiscard]] const Expr* input_of(const Expr& element) const {
    for (std::size_t i = 0; i < whole_.inputs.size(); ++i) {
      if (whole_.element(i).is(element)) return &whole_.inputs[i];
    }
    return nullptr;
  }

  /// A vector, and the position in it. With none, it is the row's own.
  struct Place {
    Expr vector;
    std::optional<Expr> position;
  };

  // Where `expr` lies, if it is an element of a vector from outside the loop, or a field of one.
  std::optional<Place> place_of(const Expr& expr) {
    if (const Expr* input = input_of(expr)) return Place{*input, {}};
    if (const auto* part = expr.as<GetField>()) {
      std::optional<Place> place = place_of(part->structure);
      if (place) place->vector = view_(place->vector, part->index);
      return place;
    }
    const auto* read = expr.as<Lookup>();
    if (read == nullptr || read->vector.as<Variable>() == nullptr || input_of(read->vector) != nullptr)
      return std::nullopt;
    return Place{read->vector, read->index};
  }

  Expr rewritten(const Expr& expr) {
    if (expr.is(whole_.index())) return position_;
    if (const std::optional<Place> place = place_of(expr))
      return place->position ? lookup(place->vector, rewritten(*place->position)) : in_row(place->vector);
    return map_children(expr, [this](const Expr& child) { return rewritten(child); });
  }

  const For& whole_;
  const FieldView& view_;
  Exprs inputs_;
  Exprs parameters_;  ///< The index, and an element for each input.
  Expr position_;     ///< Of the row among the whole loop's.
  bool is_gather_ = false;
};

// The same loop, which appends `value` in place of each row.
Expr appending(const Expr& value, const For& loop, const Expr& site) {
  const Expr builder = appender(value.type());
  const Expr parameter = variable("b", builder.type());
  const Rewrite rewrite = [&](const Expr& expr) {
    if (expr.is(site)) return merge(parameter, value);
    return expr.is(loop.builder_parameter()) ? parameter : map_children(expr, rewrite);
  };
  Lambda body{loop.body.parameters, rewrite(loop.body.body)};
  body.parameters[0] = parameter;
  return result(make(For{loop.inputs, builder, std::move(body)}));
}

// Whether each path ends in the loop's own builder, or in a merge into it.
bool passes_builder_on(const Expr& body, const Expr& builder) {
  if (const auto* block = body.as<Let>()) {
    const auto is_plain = [](const Binding& binding) { return !holds_builder(binding.value.type()); };
    return std::ranges::all_of(block->bindings, is_plain) && passes_builder_on(block->body, builder);
  }
  if (const auto* choice = body.as<If>())
    return passes_builder_on(choice->on_true.body, builder) &&
           passes_builder_on(choice->on_false.body, builder);
  return (body.as<Merge>() != nullptr ? body.as<Merge>()->builder : body).is(builder);
}

}  // namespace

bool suits_column_loops(const For& loop) {
  const Type& row = as_builder(loop.builder.type())->value;
  if (!row.is_structure() || row.fields().size() < 2) return false;
  const std::size_t width = width_of(row);
  if (width < kWideGather || (width < kWideRow && is_flat(row))) return false;
  if (!passes_builder_on(loop.body.body, loop.builder_parameter())) return false;
  const RowFields fields(loop);
  return fields.is_simple() &&
         (width >= kWideRow ||
          (!fields.is_filter() && std::ranges::all_of(fields.fields(), contains<Lookup>)));
}

Exprs column_loops(const For& loop, const FieldView& view, const std::function<Expr(const Expr&)>& name) {
  const RowFields row(loop);
  const Expr count = name(common_length(loop.inputs));
  std::optional<Expr> positions;
  For extended = loop;
  if (row.is_filter()) {
    positions = name(appending(loop.index(), loop, row.site()));
  } else if (!row.indices().empty() || traits(loop.body.body).has_check) {
    // It also runs the checks that are in no field.
    Exprs indices;
    for (const Binding& index : row.indices()) indices.push_back(index.value);
    const Expr stored = name(appending(tuple(indices), loop, row.site()));
    for (std::size_t i = 0; i < indices.size(); ++i) {
      extended.inputs.push_back(view(stored, i));
      extended.body.parameters.push_back(row.indices()[i].variable);
    }
  }
  std::map<std::pair<const void*, std::size_t>, Expr> views;
  const FieldView shared = [&](const Expr& vector, std::size_t field) {
    const auto known = views.find({&vector.data(), field});
    return known != views.end()
               ? known->second
               : views.emplace(std::pair(&vector.data(), field), view(vector, field)).first->second;
  };
  Exprs columns;
  for (const Expr& field : row.fields())
    columns.push_back(name(ColumnLoop(extended, shared, positions).of(field, count)));
  return columns;
}

}  // namespace spotweld::compiler
