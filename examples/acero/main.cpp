// Runs queries over orders with nulls as one Spotweld node of an Acero plan, and with Acero's own nodes, on
// four threads, and fails if the answers differ.

#include <iostream>
#include <random>

#include <arrow/array.h>
#include <arrow/builder.h>
#include <arrow/compute/api_vector.h>
#include <arrow/compute/cast.h>
#include <arrow/compute/initialize.h>
#include <arrow/util/thread_pool.h>

#include "plans.h"
#include "spotweld_node.h"

namespace {

namespace cp = arrow::compute;
using arrow::Result;
using arrow::Status;
using example::Query;
using Table = std::shared_ptr<arrow::Table>;

constexpr std::int64_t kRows = 300'007;

template <class Builder, class Draw>
Result<std::shared_ptr<arrow::Array>> column(std::mt19937_64& random, const Draw& draw) {
  Builder builder;
  for (std::int64_t i = 0; i < kRows; ++i)
    ARROW_RETURN_NOT_OK(random() % 10 == 0 ? builder.AppendNull() : builder.Append(draw()));
  return builder.Finish();
}

Result<Table> make_orders() {
  std::mt19937_64 random;
  const std::vector<std::string> regions = {"north", "south", "", "the islands beyond the strait"};
  ARROW_ASSIGN_OR_RAISE(
      auto region, column<arrow::StringBuilder>(random, [&] { return regions[random() % regions.size()]; }));
  ARROW_ASSIGN_OR_RAISE(auto day,
                        column<arrow::Date32Builder>(random, [&] { return 20'000 + random() % 30; }));
  ARROW_ASSIGN_OR_RAISE(auto quantity, column<arrow::Int32Builder>(random, [&] { return random() % 50; }));
  ARROW_ASSIGN_OR_RAISE(auto price,
                        column<arrow::DoubleBuilder>(random, [&] { return random() % 10'000 / 100.0; }));
  ARROW_ASSIGN_OR_RAISE(auto is_urgent,
                        column<arrow::BooleanBuilder>(random, [&] { return random() % 2 == 0; }));
  const auto schema = arrow::schema({{"region", arrow::utf8()},
                                     {"day", arrow::date32()},
                                     {"quantity", arrow::int32()},
                                     {"price", arrow::float64()},
                                     {"is_urgent", arrow::boolean()}});
  return arrow::Table::Make(schema, {region, day, quantity, price, is_urgent})->Slice(3);
}

Query revenue(const std::vector<arrow::FieldRef>& keys, const cp::Expression& filter) {
  // Arrow cannot serialise the safe cast that binding would put in.
  const cp::Expression quantity =
      cp::call("cast", {cp::field_ref("quantity")}, cp::CastOptions::Unsafe(arrow::float64()));
  const cp::Expression gross = cp::call("multiply", {quantity, cp::field_ref("price")});
  Query query;
  query.filter = filter;
  query.names = {"region", "day", "revenue", "boxes"};
  query.projections = {
      cp::field_ref("region"), cp::field_ref("day"),
      cp::call("case_when", {cp::project({cp::field_ref("is_urgent")}, {"is_urgent"}),
                             cp::call("add", {gross, cp::call("sqrt", {gross})}),
                             cp::call("subtract", {gross, cp::literal(5.0)})}),
      cp::call("divide",
               {cp::call("add_checked", {cp::field_ref("quantity"), cp::literal(11)}), cp::literal(12)})};
  query.keys = keys;
  for (const std::string target : {"revenue", "boxes"}) {
    for (const std::string function : {"sum", "mean", "count", "min", "max"})
      query.aggregates.emplace_back((keys.empty() ? "" : "hash_") + function, target,
                                    std::string(function).append(" of ").append(target));
  }
  return query;
}

Result<Table> sorted_result(const arrow::acero::Declaration& plan, const Query& query) {
  ARROW_ASSIGN_OR_RAISE(const Table table, arrow::acero::DeclarationToTable(plan));
  if (query.keys.empty()) return table;
  const std::vector<cp::SortKey> keys(query.keys.begin(), query.keys.end());
  ARROW_ASSIGN_OR_RAISE(const auto order, cp::SortIndices(table, cp::SortOptions(keys)));
  ARROW_ASSIGN_OR_RAISE(const arrow::Datum sorted, cp::Take(table, order));
  return sorted.table();
}

Status compare(const std::string& name, const Table& orders, const Query& query) {
  ARROW_ASSIGN_OR_RAISE(const auto plan, with_spotweld(orders, query));
  ARROW_ASSIGN_OR_RAISE(const Table ours, sorted_result(plan, query));
  ARROW_ASSIGN_OR_RAISE(const Table theirs, sorted_result(with_own_nodes(orders, query), query));
  ARROW_RETURN_NOT_OK(ours->ValidateFull());
  bool agrees = ours->ColumnNames() == theirs->ColumnNames();
  // Sums are grouped differently.
  for (int i = 0; agrees && i < ours->num_columns(); ++i)
    agrees = ours->column(i)->ApproxEquals(*theirs->column(i), arrow::EqualOptions::Defaults().atol(1e-4));
  if (!agrees)
    return Status::Invalid(name, ": Spotweld gives\n", ours->ToString(), "\nbut Acero gives\n",
                           theirs->ToString());
  std::cout << name << ": " << ours->num_rows() << " row(s), as Acero gives them\n";
  return Status::OK();
}

Status run() {
  ARROW_RETURN_NOT_OK(cp::Initialize());
  ARROW_RETURN_NOT_OK(arrow::SetCpuThreadPoolCapacity(4));
  ARROW_RETURN_NOT_OK(example::register_spotweld_node());
  ARROW_ASSIGN_OR_RAISE(const Table orders, make_orders());
  const cp::Expression some = cp::or_(cp::less(cp::field_ref("price"), cp::literal(80)),
                                      cp::and_(cp::not_(cp::field_ref("is_urgent")),
                                               cp::equal(cp::field_ref("region"), cp::literal("north"))));
  const cp::Expression none = cp::less(cp::field_ref("price"), cp::literal(0));
  ARROW_RETURN_NOT_OK(compare("in all", orders, revenue({}, some)));
  ARROW_RETURN_NOT_OK(compare("by region and day", orders, revenue({"region", "day"}, some)));
  ARROW_RETURN_NOT_OK(compare("in all, of no rows", orders, revenue({}, none)));
  return compare("by region, of no rows", orders, revenue({"region"}, none));
}

}  // namespace

int main() {
  const Status status = run();
  if (!status.ok()) std::cerr << status.ToString() << '\n';
  return status.ok() ? 0 : 1;
}
