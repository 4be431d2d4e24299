#include "bindings/substrait/substrait.h"

#include <fmt/format.h>

#include "bindings/substrait/aggregates.h"
#include "bindings/substrait/expressions.h"
#include "bindings/substrait/relations.h"
#include "bindings/substrait/tables.h"
#include "ir/ops/basic/loops.h"

namespace spotweld::substrait {
namespace {

ir::Expr named_tuple(const ir::Exprs& fields, const std::vector<std::string>& names) {
  const ir::Expr plain = ir::tuple(fields);
  return as(Type::structure(plain.type().fields(), names), plain);
}

class ExpressionsReader {
 public:
  explicit ExpressionsReader(std::string_view bytes)
      : top_({bytes}, "ExtendedExpression",
             {Declarations::kUris, Declarations::kExtensions, Declarations::kUrns, kReferred, kSchema,
              kExtension, kTypeUrls, kVersion},
             {{9, "a detached expression"}, {10, "a detached relation"}}),
        reading_{Declarations(top_, kVersion)},
        schema_(read_schema(top_.message(kSchema), reading_.declarations)) {
    top_.expect_no_enhancement(kExtension);
  }

  /// It also finds which columns are read.
  ir::Expr apply(const ir::Expr& table) {
    enum : Tag { kExpression = 1, kMeasure, kNames };
    const ir::ops::Relation scan = ir::ops::Relation::scan(table);
    Scope scope{reading_, bind_columns(schema_, table.type().element(), scan.columns(), "the table"), scan};
    std::vector<Typed> columns;
    std::vector<ir::ops::Measure> measures;
    std::vector<std::optional<Type>> measure_types;
    std::vector<std::string_view> names;
    for (const Encoded& encoded : top_.messages(kReferred)) {
      const Message one(encoded, "ExpressionReference", {kExpression, kMeasure, kNames});
      if (one.choice({kNames}) == kExpression) {
        columns.push_back(read_expression(one.message(kExpression), scope));
      } else {
        const TypedMeasure typed = read_measure(one.message(kMeasure), scope);
        measures.push_back(typed.measure);
        measure_types.push_back(typed.type);
      }
      const std::vector<std::string_view> given = one.texts(kNames);
      names.insert(names.end(), given.end() - (names_last() && !given.empty() ? 1 : std::ssize(given)),
                   given.end());
    }
    if (columns.empty() && measures.empty()) top_.reject("the ExtendedExpression has no expression");
    if (!columns.empty() && !measures.empty()) top_.refuse("a mix of expressions and measures");
    columns_read_ = scope.columns_read;

    return top_.placing_errors([&] {
      const ir::ops::Relation rows = measures.empty() ? *scope.rows : scope.rows->aggregate({}, measures);
      for (const std::optional<Type>& type : measure_types)
        columns.push_back(finished(rows.columns()[columns.size()], type));
      std::vector<std::string> column_names;
      if (!names_last())
        return rows.project(named_results(top_, columns, names, column_names)).to_table(column_names);
      column_names = with_names(top_, std::vector<Type>(columns.size(), ScalarKind::boolean), names).names;
      return rows.project(in_full(columns)).to_table(column_names);
    });
  }

  /// The columns are found by a first reading, on a table that has them all.
  ir::Lambda as_function() {
    apply(ir::variable("table", Type::vector(Type::structure(schema_.types, schema_.names))));
    // Something must tell how many rows there are.
    for (std::size_t i = 0; i < schema_.types.size() && columns_read_.empty(); ++i) {
      if (!schema_.types[i].is(LogicalKind::unsupported)) columns_read_.insert(i);
    }
    if (columns_read_.empty()) top_.refuse("a schema with no column");
    ir::Exprs parameters;
    std::vector<std::string> names;
    for (const std::size_t column : columns_read_) {
      names.push_back(schema_.names[column]);
      parameters.push_back(ir::variable(names.back(), Type::vector(schema_.types[column])));
    }
    const bool is_single = parameters.size() == 1;
    const ir::Expr table =
        ir::ops::map(is_single ? parameters[0] : ir::zip(parameters), [&](const ir::Expr& row) {
          ir::Exprs fields;
          while (fields.size() < names.size()) fields.push_back(is_single ? row : field(row, fields.size()));
          return named_tuple(fields, names);
        });
    return {parameters, apply(table)};
  }

 private:
  enum : Tag { kReferred = 3, kSchema, kExtension, kTypeUrls, kVersion };

  // Arrow names a result after the fields and items within it. Those keep the names that they have in the
  // schema.
  [[nodiscard]] bool names_last() const { return reading_.declarations.is_from_arrow(); }

  Message top_;
  Reading reading_;
  NamedTypes schema_;
  std::set<std::size_t> columns_read_;
};

}  // namespace

ir::Expr read_plan(std::string_view bytes, std::map<std::string, ir::Expr> tables) {
  enum : Tag {
    kRelations = 3,
    kExtension,
    kTypeUrls,
    kVersion,
    kBindings,
    kAliases = 9,
    kBehavior,
    kLambdas
  };
  enum : Tag { kPlain = 1, kRoot };
  enum : Tag { kRootInput = 1, kRootNames };
  // Bindings, aliases, lambdas and behaviour matter only to what is refused where it is used.
  const Message plan({bytes}, "Plan",
                     {Declarations::kUris, Declarations::kExtensions, Declarations::kUrns, kRelations,
                      kExtension, kTypeUrls, kVersion, kBindings, kAliases, kBehavior, kLambdas});
  plan.expect_no_enhancement(kExtension);
  Reading reading{Declarations(plan, kVersion), std::move(tables)};
  std::vector<Message> roots;
  for (const Encoded& encoded : plan.messages(kRelations)) {
    const Message one(encoded, "PlanRel", {kPlain, kRoot},
                      {{3, "a detached expression"}, {4, "a detached relation"}});
    if (one.choice() == kRoot)
      roots.push_back(Message(one.message(kRoot), "RelRoot", {kRootInput, kRootNames}));
    reading.subtrees.push_back(one.has(kRoot) ? roots.back().message(kRootInput) : one.message(kPlain));
  }
  if (reading.subtrees.empty()) plan.reject("the plan has no relation");
  if (roots.size() > 1 || (roots.empty() && reading.subtrees.size() > 1))
    plan.refuse("a plan with several results");

  const Rows rows =
      read_relation(roots.empty() ? reading.subtrees[0] : roots[0].message(kRootInput), reading);
  return plan.placing_errors([&] {
    std::vector<std::string> names;
    const ir::Exprs results =
        roots.empty() ? in_full(rows.columns())
                      : named_results(roots[0], rows.columns(), roots[0].texts(kRootNames), names);
    return rows.relation.project(results).to_table(names);
  });
}

ir::Expr read_extended_expression(std::string_view bytes, const ir::Expr& table) {
  expect_table(table, "the table");
  return ExpressionsReader(bytes).apply(table);
}

ir::Lambda extended_expression_as_function(std::string_view bytes) {
  return ExpressionsReader(bytes).as_function();
}

}  // namespace spotweld::substrait
