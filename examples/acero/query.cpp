#include "query.h"

#include <algorithm>

#include <arrow/c/bridge.h>
#include <arrow/engine/substrait/serde.h>
#include <arrow/type_traits.h>

namespace example {
namespace {

using arrow::Result;
using arrow::compute::Expression;

Result<std::shared_ptr<spotweld_context>> make_context() {
  ARROW_ASSIGN_OR_RAISE(const auto settings, owned(spotweld_settings_free, spotweld_settings_new));
  ARROW_RETURN_NOT_OK(status_of(spotweld_settings_set(settings.get(), "weld.threads", "1")));
  return owned(spotweld_context_free, spotweld_context_new, settings.get());
}

/// The type of such values as IR text, such as "f64?".
Result<std::string> type_text(const arrow::DataType& type, bool is_nullable) {
  Exported<ArrowSchema> schema;
  ARROW_RETURN_NOT_OK(arrow::ExportType(type, &schema));
  schema.flags = is_nullable ? ARROW_FLAG_NULLABLE : 0;
  ARROW_ASSIGN_OR_RAISE(const auto spelled, owned(spotweld_text_free, spotweld_arrow_type, &schema));
  return spelled.get();
}

/// A table with a column for each of the bound expressions.
Maybe computed(const std::vector<Expression>& expressions, const std::vector<std::string>& names,
               const arrow::Schema& schema, const Maybe& table) {
  ARROW_RETURN_NOT_OK(table.status());
  arrow::engine::BoundExpressions all{{}, std::make_shared<arrow::Schema>(schema)};
  for (std::size_t i = 0; i < expressions.size(); ++i)
    all.named_expressions.push_back({expressions[i], names[i]});
  ARROW_ASSIGN_OR_RAISE(const auto bytes, arrow::engine::SerializeExpressions(all));
  return owned(spotweld_node_free, spotweld_apply_substrait, bytes->data(), bytes->size(), table->get());
}

/// The rows that pass the filter, each a struct of the projections.
struct Rows {
  std::vector<Maybe> parameters;  ///< One for each column that the query reads.
  Maybe rows;
  arrow::FieldVector fields;
};

Result<Rows> project(const Query& query, const arrow::Schema& input) {
  Rows made;
  std::vector<std::string> used;
  std::vector<Expression> bound = query.projections;
  bound.push_back(query.filter);
  for (Expression& expression : bound) {
    ARROW_ASSIGN_OR_RAISE(expression, expression.Bind(input));
    for (const arrow::FieldRef& reference : FieldsInExpression(expression)) {
      ARROW_ASSIGN_OR_RAISE(const arrow::FieldPath path, reference.FindOne(input));
      const arrow::Field& column = *input.field(path[0]);
      if (std::ranges::count(used, column.name()) > 0) continue;
      ARROW_ASSIGN_OR_RAISE(const std::string type, type_text(*column.type(), column.nullable()));
      made.parameters.push_back(parameter(used.emplace_back(column.name()), "vec[" + type + "]"));
    }
  }
  const Expression filter = bound.back();
  bound.pop_back();
  for (const std::string& name : query.names)
    made.fields.push_back(arrow::field(name, bound[made.fields.size()].type()->GetSharedPtr()));

  Maybe table = each("map", call("zip", made.parameters), [&](const Node& row) {
    std::vector<Maybe> values;
    while (values.size() < used.size()) values.push_back(used.size() == 1 ? row : field(row, values.size()));
    return structure(values, used);
  });
  if (filter != arrow::compute::literal(true))
    table = call("compress", {table, field(computed({filter}, {"is_kept"}, input, table), 0)});
  ARROW_ASSIGN_OR_RAISE(made.rows, computed(bound, query.names, input, table));
  return made;
}

/// Builds the aggregates. With keys, each is a vector that lists the groups as they were first seen.
class Aggregates {
 public:
  Aggregates(const Maybe& rows, std::vector<int> keys) : rows_(rows), keys_(std::move(keys)) {}

  /// Adds a column of the result, and its field.
  arrow::Status add(const arrow::compute::Aggregate& aggregate, int target,
                    std::shared_ptr<arrow::DataType> type) {
    const std::string function =
        aggregate.function.substr(keys_.empty() ? 0 : std::string_view("hash_").size());
    const auto sum_as = [&](const std::string& wide) {
      return combined("+", target, [&](const Maybe& x) { return call(wide, {x}); });
    };
    const auto count_as = [&](const std::string& number) {
      return combined("+", target, [&](const Maybe& x) { return call(number, {call("isvalid", {x})}); });
    };
    if (function == "sum") {
      type = arrow::is_floating(type->id())         ? arrow::float64()
             : arrow::is_signed_integer(type->id()) ? arrow::int64()
                                                    : arrow::uint64();
      ARROW_ASSIGN_OR_RAISE(const std::string wide, type_text(*type, false));
      columns.push_back(sum_as(wide));
    } else if (function == "count") {
      type = arrow::int64();
      columns.push_back(count_as("i64"));
    } else if (function == "mean") {
      type = arrow::float64();
      columns.push_back(both("/", sum_as("f64"), count_as("f64")));
    } else if (function == "min" || function == "max") {
      // Arrow gives NaN only if there is nothing else.
      const auto unless_nan = [](const Maybe& x) { return call("validwhen", {x, call("==", {x, x})}); };
      const Maybe any = combined(function, target, std::identity());
      columns.push_back(arrow::is_floating(type->id())
                            ? both("coalesce", combined(function, target, unless_nan), any)
                            : any);
    } else {
      return arrow::Status::NotImplemented("the aggregate ", aggregate.function);
    }
    fields.push_back(arrow::field(aggregate.name, type));
    return arrow::Status::OK();
  }

  [[nodiscard]] Maybe result() const {
    if (keys_.empty()) return structure(columns);
    std::vector<Maybe> all;
    for (std::size_t i = 0; i < keys_.size(); ++i) all.push_back(field(field(groups_, 0), i));
    all.insert(all.end(), columns.begin(), columns.end());
    return call("zip", all);
  }

  std::vector<Maybe> columns;
  arrow::FieldVector fields;

 private:
  [[nodiscard]] Maybe both(const std::string& function, const Maybe& left, const Maybe& right) const {
    if (keys_.empty()) return call(function, {left, right});
    return each("map", call("zip", {left, right}),
                [&](const Node& two) { return call(function, {field(two, 0), field(two, 1)}); });
  }

  Maybe combined(const std::string& combiner, int target, const std::function<Maybe(const Maybe&)>& term) {
    // A total of no rows is null only if its terms may be.
    const auto term_of = [&](const Node& row) { return term(call("nullable", {field(row, target)})); };
    if (keys_.empty()) return call("reduce", {each("map", rows_, term_of), text(combiner)});
    const Maybe pairs = each("map", rows_, [&](const Node& row) {
      std::vector<Maybe> key;
      for (const int position : keys_) key.push_back(field(row, position));
      return structure({structure(key), term_of(row)});
    });
    groups_ = call("reducebykey", {pairs, text(combiner)});
    return field(groups_, 1);
  }

  Maybe rows_;
  std::vector<int> keys_;
  Maybe groups_;
};

}  // namespace

Result<CompiledQuery> compile(const Query& query, const arrow::Schema& input) {
  // One context for the process, so that a query which is like an earlier one compiles nothing.
  static const auto kContext = make_context();
  ARROW_RETURN_NOT_OK(kContext.status());
  ARROW_ASSIGN_OR_RAISE(const Rows projected, project(query, input));
  const arrow::Schema schema(projected.fields);
  std::vector<int> keys;
  arrow::FieldVector fields;
  for (const arrow::FieldRef& key : query.keys) {
    ARROW_ASSIGN_OR_RAISE(const arrow::FieldPath path, key.FindOne(schema));
    fields.push_back(projected.fields[keys.emplace_back(path[0])]);
  }
  Aggregates aggregates(projected.rows, keys);
  for (const arrow::compute::Aggregate& aggregate : query.aggregates) {
    if (aggregate.options != nullptr || aggregate.target.size() != 1)
      return arrow::Status::NotImplemented("this form of ", aggregate.function);
    ARROW_ASSIGN_OR_RAISE(const arrow::FieldPath path, aggregate.target[0].FindOne(schema));
    ARROW_RETURN_NOT_OK(aggregates.add(aggregate, path[0], projected.fields[path[0]]->type()));
  }
  fields.insert(fields.end(), aggregates.fields.begin(), aggregates.fields.end());

  ARROW_ASSIGN_OR_RAISE(const Node body, aggregates.result());
  ARROW_ASSIGN_OR_RAISE(const auto parameters, pointers(projected.parameters));
  ARROW_ASSIGN_OR_RAISE(const auto program, owned(spotweld_program_free, spotweld_compile, kContext->get(),
                                                  parameters.data(), parameters.size(), body.get()));

  CompiledQuery compiled;
  compiled.schema = arrow::schema(fields);
  Exported<ArrowSchema> columns;
  Exported<ArrowSchema> wanted;
  ARROW_RETURN_NOT_OK(arrow::ExportSchema(input, &columns));
  ARROW_RETURN_NOT_OK(arrow::ExportSchema(*compiled.schema, &wanted));
  ARROW_ASSIGN_OR_RAISE(compiled.program,
                        owned(spotweld_batch_program_free, spotweld_batch_program_new, program.get(),
                              &columns, nullptr, nullptr, 0, &wanted, nullptr));
  return compiled;
}

}  // namespace example
