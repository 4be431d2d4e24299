#include "bindings/substrait/expressions.h"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "bindings/substrait/aggregates.h"
#include "bindings/substrait/literals.h"
#include "bindings/substrait/relations.h"
#include "bindings/substrait/scalar_functions.h"
#include "bindings/substrait/types.h"
#include "ir/ops/basic/nulls.h"
#include "ir/ops/scalar/coercion.h"
#include "ir/ops/scalar/lifted.h"

namespace spotweld::substrait {
namespace {

using ir::Expr;
using ir::Exprs;
using ir::ops::Condition;

enum ExpressionTag : Tag {
  kLiteral = 1,
  kSelection = 2,
  kScalarFunction = 3,
  kWindowFunction = 5,
  kIfThen = 6,
  kSwitch = 7,
  kSingularOrList = 8,
  kMultiOrList = 9,
  kCast = 11,
  kSubquery = 12,
  kNested = 13,
  kLambda = 15,
};

constexpr FunctionCall::Tags kScalarTags{.arguments = 4, .options = 5, .type = 3};

// Each clause of a CASE nests the rest, and the passes recurse.
constexpr std::size_t kMostClauses = 1000;

Message open_expression(const Encoded& encoded) {
  return {encoded,
          "Expression",
          {kLiteral, kSelection, kScalarFunction, kWindowFunction, kIfThen, kSwitch, kSingularOrList,
           kMultiOrList, kCast, kSubquery, kNested, kLambda},
          {{14, "a dynamic parameter"},
           {16, "a lambda invocation"},
           {17, "an execution context variable"},
           {18, "a detached expression"},
           {19, "a named lambda"}}};
}

Message open_scalar_function(const Encoded& encoded) {
  return {encoded,
          "ScalarFunction",
          {FunctionCall::kReference, kScalarTags.arguments, kScalarTags.options, kScalarTags.type}};
}

Typed shared_literal(const Encoded& literal, Reading& reading) {
  const auto found = reading.literals.find(literal.bytes);
  if (found != reading.literals.end()) return found->second;
  return reading.literals.emplace(literal.bytes, read_literal(literal, reading.declarations)).first->second;
}

// `value` is one of `sources`. If they are decimals, its type in the plan is the least that holds all of
// theirs.
Typed with_type_among(const Expr& value, const std::vector<Typed>& sources) {
  std::optional<Type> type = value.type().non_null();
  for (const Typed& source : sources) {
    if (type && type->is(LogicalKind::decimal)) type = ir::ops::common_type(*type, source.type);
  }
  return {value, type.value_or(value.type().non_null())};
}

Typed choose_among(const Encoded& place, const Exprs& conditions, std::vector<Typed> results,
                   const std::optional<Encoded>& otherwise, Scope& scope) {
  if (results.empty()) place.reject("a choice needs a clause");
  if (results.size() > kMostClauses)
    place.refuse(fmt::format("a choice of more than {} clauses", kMostClauses));
  results.push_back(otherwise ? read_expression(*otherwise, scope)
                              : Typed{ir::ops::null_of(results[0].value.type()), results[0].type});
  const Exprs values = promoted(values_of(results));
  Expr chosen = values.back();
  for (std::size_t i = conditions.size(); i-- > 0;)
    chosen = ir::ops::lifted_if(conditions[i], values[i], chosen);
  return with_type_among(chosen, results);
}

// An IfThen, or a SwitchExpression, whose clauses have literals in place of conditions.
Typed read_choice(const Encoded& encoded, bool is_switch, Scope& scope) {
  enum : Tag { kClauses = 1, kElse, kMatch };
  enum : Tag { kIf = 1, kThen };
  const Message choice = is_switch ? Message(encoded, "SwitchExpression", {kClauses, kElse, kMatch})
                                   : Message(encoded, "IfThen", {kClauses, kElse});
  std::optional<Expr> subject;
  if (is_switch) subject = read_expression(choice.message(kMatch), scope).value;
  Exprs conditions;
  std::vector<Typed> results;
  for (const Encoded& one : choice.messages(kClauses)) {
    const Message clause(one, "IfClause", {kIf, kThen});
    const Expr test = is_switch ? shared_literal(clause.message(kIf), scope.reading).value
                                : read_expression(clause.message(kIf), scope).value;
    // DataFusion writes the subject of a CASE as a first clause with no result.
    if (!subject && conditions.empty() && !clause.has(kThen)) {
      subject = test;
      continue;
    }
    conditions.push_back(subject ? compared(ir::BinaryOp::equal, *subject, test, scope) : test);
    results.push_back(read_expression(clause.message(kThen), scope));
  }
  return choose_among(choice, conditions, results, choice.optional(kElse), scope);
}

Expr are_all_equal(const Encoded& place, const Exprs& left, const Exprs& right, const Scope& scope) {
  if (left.size() != right.size())
    place.reject(fmt::format("{} values are compared with {}", left.size(), right.size()));
  Exprs tests;
  for (std::size_t i = 0; i < left.size(); ++i)
    tests.push_back(compared(ir::BinaryOp::equal, left[i], right[i], scope));
  return all_of(tests);
}

Typed read_or_list(const Encoded& encoded, bool is_multi, Scope& scope) {
  enum : Tag { kValue = 1, kOptions };
  const Message list(encoded, "OrList", {kValue, kOptions});
  if (!is_multi) {
    const Expr value = read_expression(list.message(kValue), scope).value;
    return as_it_is(is_among(value, values_of(read_expressions(list.messages(kOptions), scope))));
  }
  const Exprs values = values_of(read_expressions(list.messages(kValue), scope));
  Exprs matches;
  for (const Encoded& record : list.messages(kOptions)) {
    const std::vector<Encoded> fields = Message(record, "Record", {1}).messages(1);
    matches.push_back(are_all_equal(record, values, values_of(read_expressions(fields, scope)), scope));
  }
  return as_it_is(any_of(matches));
}

Typed read_cast(const Encoded& encoded, Scope& scope) {
  enum : Tag { kType = 1, kInput, kFailure };
  enum : std::int32_t { kReturnNull = 1, kThrow };
  const Message cast(encoded, "Cast", {kType, kInput, kFailure});
  const std::int32_t failure = cast.int32(kFailure);
  if (failure < 0 || failure > kThrow)
    cast.refuse(fmt::format("the failure behaviour {} of a cast", failure));
  const Type type = read_type(cast.message(kType), scope.reading.declarations);
  const Message spelled = open_type(cast.message(kType));
  if (spelled.has(kFixedChar) || spelled.has(kFixedBinary)) cast.refuse("a cast to a type of fixed length");
  Typed input = read_expression(cast.message(kInput), scope);
  if (scope.reading.declarations.is_from_datafusion() && is_zoned(type))
    cast.refuse("a cast to a time zone, which DataFusion's plans do not name,");
  const bool truncates = scope.reading.declarations.is_from_datafusion() &&
                         input.type.is(LogicalKind::decimal) && type.is_scalar() && is_integer(type.scalar());
  if (truncates) input = as_it_is(operation("trunc", {input.value}));
  const auto on_overflow = failure == kReturnNull ? ir::ops::OnOverflow::null : ir::ops::OnOverflow::fail;
  Typed result = cast.placing_errors([&] { return casted(input, type, on_overflow); }, "the cast");
  if (spelled.has(kVarChar))
    result.value = operation(
        "substring", {result.value, ir::integer(0), ir::integer(declared_length(spelled.message(kVarChar)))});
  return result;
}

Typed read_nested(const Encoded& encoded, Scope& scope) {
  enum : Tag { kIsNullable = 1, kVariation, kFields, kElements, kEntries };
  const Message nested(encoded, "Nested", {kIsNullable, kVariation, kFields, kElements},
                       {{kEntries, "a map"}});
  scope.reading.declarations.expect_known_variation(nested, nested.int32(kVariation));
  const Tag kind = nested.choice({kIsNullable, kVariation});
  const Exprs parts =
      in_full(read_expressions(Message(nested.message(kind), "Nested", {1}).messages(1), scope));
  if (kind == kFields) return as_it_is(ir::tuple(parts));
  if (parts.empty()) nested.reject("a list with no elements must be a literal");
  return as_it_is(make(ir::MakeVector{ir::ops::unify(parts)}));
}

Typed read_subquery(const Encoded& encoded, Scope& scope) {
  enum : Tag { kScalar = 1, kIn, kSetPredicate, kSetComparison };
  enum : std::int32_t { kExists = 1 };
  const Message subquery(encoded, "Subquery", {kScalar, kIn, kSetPredicate},
                         {{kSetComparison, "a subquery under ANY or ALL"}});
  const Tag kind = subquery.choice();
  if (kind == kScalar) {
    const Rows rows =
        read_relation(Message(subquery.message(kind), "Subquery.Scalar", {1}).message(1), scope.reading);
    if (rows.types.size() != 1) subquery.reject("a scalar subquery must have one column");
    return {rows.relation.to_scalar(), rows.types[0]};
  }
  enum : Tag { kOperand = 1, kRelation };
  const Message predicate(subquery.message(kind), "Subquery", {kOperand, kRelation});
  const ir::ops::Relation inner = read_relation(predicate.message(kRelation), scope.reading).relation;
  if (kind == kSetPredicate) {
    if (predicate.int32(kOperand) != kExists) predicate.refuse("a set predicate other than EXISTS");
    return as_it_is(ir::ops::is_valid(inner.fetch(0, 1).project({ir::literal(true)}).to_scalar()));
  }
  const Exprs needles = values_of(read_expressions(predicate.messages(kOperand), scope));
  if (needles.size() != inner.columns().size())
    predicate.reject(
        fmt::format("{} values are sought in {} columns", needles.size(), inner.columns().size()));
  if (!scope.rows) predicate.refuse("an IN subquery outside a filter or a projection");
  scope.reading.joins.spend(predicate);
  std::vector<Condition> keys;
  for (const Expr& needle : needles) keys.push_back(equality(needle, inner.columns()[keys.size()], scope));
  scope.rows = scope.rows->join(ir::ops::JoinType::mark, inner, Condition::all(keys));
  return as_it_is(scope.rows->columns().back());
}

Typed field_of(const Encoded& place, const std::vector<Typed>& fields, std::int32_t position) {
  if (position < 0 || position >= std::ssize(fields))
    place.reject(fmt::format("there is no field {} among {}", position, fields.size()));
  ir::expect_supported(fields[position].type);
  return fields[position];
}

std::vector<Typed> fields_of(const Encoded& place, const Typed& whole) {
  if (!whole.type.is_structure()) place.reject(whole.type.to_string() + " has no fields");
  std::vector<Typed> fields;
  for (std::size_t i = 0; i < whole.type.fields().size(); ++i)
    fields.push_back(
        as_it_is(ir::ops::propagate_nulls({whole.value}, [i](const Exprs& one) { return one[0][i]; })));
  return fields;
}

// A ReferenceSegment, from `fields`. It adds the position of its first step to `read`, if there is one.
Typed follow(const Encoded& encoded, const std::vector<Typed>& fields, std::set<std::size_t>* read) {
  enum : Tag { kMapKey = 1, kStructField, kListElement };
  enum : Tag { kPosition = 1, kChild };
  const Message segment(
      encoded, "ReferenceSegment", {kStructField},
      {{kMapKey, "a reference to a map's key"}, {kListElement, "a reference to a list's element"}});
  const Message step(segment.message(kStructField), "StructField", {kPosition, kChild});
  const Typed field = field_of(step, fields, step.int32(kPosition));
  if (read != nullptr) read->insert(step.int32(kPosition));
  return step.has(kChild) ? follow(step.message(kChild), fields_of(step, field), nullptr) : field;
}

Typed read_kind(const Message& expression, Scope& scope) {
  const Tag kind = expression.choice();
  const Encoded body = expression.message(kind);
  switch (kind) {
    case kLiteral:
      return shared_literal(body, scope.reading);
    case kSelection:
      return read_reference(body, scope);
    case kScalarFunction: {
      FunctionCall call(open_scalar_function(body), kScalarTags, scope);
      return call_scalar_function(call);
    }
    case kWindowFunction:
      return read_window_call(body, scope);
    case kIfThen:
    case kSwitch:
      return read_choice(body, kind == kSwitch, scope);
    case kSingularOrList:
    case kMultiOrList:
      return read_or_list(body, kind == kMultiOrList, scope);
    case kCast:
      return read_cast(body, scope);
    case kSubquery:
      return read_subquery(body, scope);
    case kNested:
      return read_nested(body, scope);
    default:
      body.refuse("a lambda that is no function's argument");
  }
}

// Guesses at the share of rows for which a function is true.
double selectivity_of(std::string_view function) {
  if (function == "not_equal" || function == "not" || function == "is_not_null") return 0.9;
  const bool is_rare = function == "like" || function == "starts_with" || function == "ends_with" ||
                       function == "contains" || function == "is_null";
  return is_rare ? 0.1 : 1.0 / 3;
}

}  // namespace

Typed read_expression(const Encoded& encoded, Scope& scope) {
  return encoded.placing_errors([&] { return read_kind(open_expression(encoded), scope); });
}

std::vector<Typed> read_expressions(const std::vector<Encoded>& expressions, Scope& scope) {
  std::vector<Typed> all;
  for (const Encoded& one : expressions) all.push_back(read_expression(one, scope));
  return all;
}

Condition read_condition(const Encoded& encoded, Scope& scope) {
  enum : Tag { kValue = 3 };
  const Message expression = open_expression(encoded);
  scope.reading.conditions.spend(encoded);
  const auto test = [&](double selectivity) {
    const Expr truth = read_expression(encoded, scope).value;
    if (truth.type().non_null() != ScalarKind::boolean)
      encoded.fail(ErrorCode::type_mismatch, "a condition must be a bool, not " + truth.type().to_string());
    return Condition::test(truth, selectivity);
  };
  if (expression.choice() != kScalarFunction) return test(1.0 / 3);
  const Message function = open_scalar_function(expression.message(kScalarFunction));
  const std::string_view name =
      scope.reading.declarations.function(function, function.int32(FunctionCall::kReference));
  const bool is_junction = name == "and" || name == "or";
  const bool is_equality = name == "equal" || name == "is_not_distinct_from";
  const std::vector<Encoded> arguments = function.messages(kScalarTags.arguments);
  if (function.has(kScalarTags.options) || !(is_junction || (is_equality && arguments.size() == 2)))
    return test(selectivity_of(name));

  std::vector<Condition> parts;
  Exprs operands;
  for (const Encoded& argument : arguments) {
    const Encoded value = Message(argument, "FunctionArgument", {kValue}).message(kValue);
    if (is_junction) {
      parts.push_back(read_condition(value, scope));
    } else {
      operands.push_back(read_expression(value, scope).value);
    }
  }
  if (is_junction) return name == "and" ? Condition::all(parts) : Condition::any(parts);
  return function.placing_errors([&] {
    operands = promoted(operands);
    return name == "equal" ? equality(operands[0], operands[1], scope)
                           : Condition::not_distinct(operands[0], operands[1]);
  });
}

Typed read_reference(const Encoded& encoded, Scope& scope) {
  enum : Tag { kDirect = 1, kMasked, kOfExpression, kOfRow, kOfOuterRow, kOfLambda };
  const Message reference(encoded, "FieldReference", {kDirect, kOfExpression, kOfRow, kOfLambda},
                          {{kMasked, "a masked reference"}, {kOfOuterRow, "a correlated subquery"}});
  const Encoded path = reference.message(kDirect);
  if (reference.has(kOfExpression))
    return follow(path, fields_of(path, read_expression(reference.message(kOfExpression), scope)), nullptr);
  if (!reference.has(kOfLambda)) return follow(path, scope.columns, &scope.columns_read);
  const std::int64_t steps =
      Message(reference.message(kOfLambda), "LambdaParameterReference", {1}).integer(1);
  if (steps < 0 || steps >= std::ssize(scope.lambda_parameters)) reference.reject("there is no such lambda");
  return follow(path, *(scope.lambda_parameters.rbegin() + steps), nullptr);
}

std::optional<Encoded> literal_in(const Encoded& expression) {
  return open_expression(expression).optional(kLiteral);
}

std::optional<std::int64_t> read_count(const Encoded& expression, Reading& reading) {
  Scope scope{reading};
  const Expr value = read_expression(expression, scope).value;
  if (is_known_null(value)) return std::nullopt;
  const std::optional<std::int64_t> count = known_integer(value);
  if (!count) expression.refuse("a count that is not an integer literal");
  if (*count < 0) expression.reject(fmt::format("the count {} is negative", *count));
  return count;
}

bool is_lambda(const Encoded& encoded) {
  const Message expression = open_expression(encoded);
  return expression.has(kLambda) ||
         (expression.has(kLiteral) && is_null_function(expression.message(kLiteral)));
}

Expr read_lambda(const Encoded& encoded, const Exprs& arguments, Scope& scope) {
  enum : Tag { kParameters = 1, kBody };
  const Message lambda(open_expression(encoded).message(kLambda), "Lambda", {kParameters, kBody});
  const std::vector<Encoded> types =
      Message(lambda.message(kParameters), "Type.Struct", {1, 2, 3}).messages(1);
  if (types.size() != arguments.size())
    lambda.reject(fmt::format("the lambda must take {} argument(s)", arguments.size()));
  std::vector<Typed> parameters;
  for (const Encoded& type : types)
    parameters.push_back(fit(arguments[parameters.size()], read_type(type, scope.reading.declarations)));
  scope.lambda_parameters.push_back(parameters);
  const auto rows = std::exchange(scope.rows, std::nullopt);
  const Expr body = in_full(read_expression(lambda.message(kBody), scope));
  scope.rows = rows;
  scope.lambda_parameters.pop_back();
  return body;
}

std::vector<ir::ops::SortKey> read_sort_keys(const std::vector<Encoded>& fields, Scope& scope) {
  enum : Tag { kValue = 1, kDirection, kComparator };
  enum : std::int32_t {
    kAscendingNullsFirst = 1,
    kAscendingNullsLast,
    kDescendingNullsFirst,
    kDescendingNullsLast,
    kClustered
  };
  std::vector<ir::ops::SortKey> keys;
  for (const Encoded& encoded : fields) {
    const Message field(encoded, "SortField", {kValue, kDirection},
                        {{kComparator, "sorting by a comparison function"}});
    const std::int32_t order = field.int32(kDirection);
    if (order < kAscendingNullsFirst || order > kClustered)
      field.refuse(fmt::format("the sort direction {}", order));
    const bool descends = order == kDescendingNullsFirst || order == kDescendingNullsLast;
    keys.push_back({read_expression(field.message(kValue), scope).value,
                    descends ? ir::ops::Direction::descending : ir::ops::Direction::ascending,
                    order == kAscendingNullsFirst || order == kDescendingNullsFirst});
  }
  return keys;
}

}  // namespace spotweld::substrait
