#include <algorithm>
#include <span>
#include <utility>

#include "bindings/duckdb/registration.h"
#include "runtime/io/arrow/owned.h"
#include "runtime/io/arrow/validity.h"

namespace spotweld::duckdb {
namespace {

// The stable interface has no variable arguments for aggregates.
constexpr std::size_t kMostColumns = 16;

/// One group's rows so far.
struct Group {
  std::shared_ptr<Compiled> compiled;
  AggregateState state;
};

/// What lies in DuckDB's memory for each group, and is null until that is given a row.
Group*& group_in(duckdb_aggregate_state state) { return *reinterpret_cast<Group**>(state); }

// Under `OVER ()` and an aggregate's own ORDER BY, version 1 gives an update one state in place of one for
// each row. Nothing tells such a call from any other.
void expect_state_for_each_row(const std::string& function) {
  const std::string_view version = duckdb_library_version();
  if (!version.starts_with("v1.")) return;
  throw Error(ErrorCode::unsupported, function,
              "aggregates need DuckDB 2.0 or newer, since " + std::string(version) + " calls them unsafely");
}

template <class Work>
void attempt(duckdb_function_info info, const Work& work) {
  guarded([&](const char* message) { duckdb_aggregate_function_set_error(info, message); },
          [&] { work(function_in(duckdb_aggregate_function_get_extra_info(info))); });
}

Group& group_of(duckdb_aggregate_state state, const std::shared_ptr<Compiled>& compiled) {
  Group*& group = group_in(state);
  if (group == nullptr) group = new Group{compiled, AggregateState(compiled->program())};
  if (group->compiled == compiled) return *group;
  throw Error(ErrorCode::invalid_value, compiled->call().function,
              "its constant arguments must be the same for all the rows of a group");
}

// Lists the rows that have no null for a parameter that takes none, unless all are such.
std::optional<std::span<const std::uint32_t>> rows_that_count(const SqlFunction::Run& run) {
  std::vector<const std::uint64_t*> masks;
  for (std::size_t i = 0; const ir::Expr& parameter : run.compiled->call().parameters) {
    ArrowArray& column = *run.columns->children[i++];
    if (parameter.type().element().is_nullable() ||
        !arrow::has_nulls(column, run.columns->offset, run.columns->length))
      continue;
    masks.push_back(static_cast<const std::uint64_t*>(column.buffers[0]));
    column.null_count = 0;  // The worker need not look for them again.
  }
  if (masks.empty()) return std::nullopt;
  std::vector<std::uint32_t>& rows = run.scratch->selection;
  rows.resize(run.end - run.first);
  std::size_t count = 0;
  for (idx_t row = run.first; row < run.end;) {
    std::uint64_t word = ~std::uint64_t{0};
    for (const std::uint64_t* mask : masks) word &= mask[row / 64] >> (row % 64);
    for (const idx_t end = std::min(run.end, (row / 64 + 1) * 64); row < end; ++row, word >>= 1) {
      rows[count] = static_cast<std::uint32_t>(row - run.first);
      count += word & 1;
    }
  }
  return std::span(rows).first(count);
}

void add_rows(const SqlFunction::Run& run, const duckdb_aggregate_state* states) {
  const Batch batch{*run.columns, rows_that_count(run)};
  const std::size_t count = batch.selection ? batch.selection->size() : run.end - run.first;
  Worker& worker = run.scratch->worker;
  if (count == 0) return;
  if (std::equal(states + run.first + 1, states + run.end, states + run.first))
    return worker.add(batch, group_of(states[run.first], run.compiled).state);
  std::vector<AggregateState*>& by_row = run.scratch->states;
  by_row.assign(run.end - run.first, nullptr);
  for (std::size_t i = 0; i < count; ++i) {
    const std::size_t row = batch.selection ? (*batch.selection)[i] : i;
    by_row[row] = &group_of(states[run.first + row], run.compiled).state;
  }
  worker.add(batch, by_row);
}

void update(duckdb_function_info info, duckdb_data_chunk input, duckdb_aggregate_state* states) {
  attempt(info, [&](SqlFunction& function) {
    expect_state_for_each_row(function.definition().name);
    function.for_each_run(input, [&](const SqlFunction::Run& run) {
      if (run.compiled != nullptr) add_rows(run, states);
    });
  });
}

/// Lends a worker for each group in turn, and keeps it while they have one program.
class Workers {
 public:
  Worker& of(const Group& group) {
    if (compiled_ != group.compiled) {
      scratch_ = group.compiled->lease();
      compiled_ = group.compiled;
    }
    return scratch_->worker;
  }

 private:
  std::shared_ptr<Compiled> compiled_;
  Compiled::Lease scratch_;
};

void combine(duckdb_function_info info, duckdb_aggregate_state* sources, duckdb_aggregate_state* targets,
             idx_t count) {
  attempt(info, [&](const SqlFunction& /*function*/) {
    Workers workers;
    for (idx_t i = 0; i < count; ++i) {
      if (const Group* source = group_in(sources[i]))
        workers.of(*source).merge(group_of(targets[i], source->compiled).state, source->state);
    }
  });
}

void finalize(duckdb_function_info info, duckdb_aggregate_state* states, duckdb_vector output, idx_t count,
              idx_t offset) {
  attempt(info, [&](const SqlFunction& function) {
    const Type& type = function.definition().result;
    Workers workers;
    for (idx_t i = 0; i < count; ++i) {
      const Group* group = group_in(states[i]);
      if (group == nullptr) {
        write_null(type, output, offset + i);
        continue;
      }
      arrow::Owned<ArrowArray> result;
      workers.of(*group).finish(group->state, &result);
      write_rows(type, result, 0, 1, output, offset + i);
    }
  });
}

void destroy(duckdb_aggregate_state* states, idx_t count) {
  for (duckdb_aggregate_state state : std::span(states, count))
    delete std::exchange(group_in(state), nullptr);
}

void add_overload(duckdb_aggregate_function_set set, const std::shared_ptr<SqlFunction>& function,
                  std::string_view parameters) {
  duckdb_aggregate_function made = duckdb_create_aggregate_function();
  duckdb_aggregate_function_set_name(made, function->definition().name.c_str());
  for (const char letter : parameters)
    duckdb_aggregate_function_add_parameter(made, parameter_type(letter).get());
  duckdb_aggregate_function_set_return_type(made, sql_type_of(function->definition().result).get());
  duckdb_aggregate_function_set_special_handling(made);
  duckdb_aggregate_function_set_functions(
      made, [](duckdb_function_info) -> idx_t { return sizeof(void*); },
      [](duckdb_function_info, duckdb_aggregate_state state) { group_in(state) = nullptr; }, update, combine,
      finalize);
  duckdb_aggregate_function_set_destructor(made, destroy);
  duckdb_aggregate_function_set_extra_info(made, new_extra_info(function), delete_extra_info);
  duckdb_add_aggregate_function_to_set(set, made);
  duckdb_destroy_aggregate_function(&made);
}

}  // namespace

bool register_aggregate(duckdb_connection connection, const std::shared_ptr<SqlFunction>& function) {
  const Definition& definition = function->definition();
  duckdb_aggregate_function_set set = duckdb_create_aggregate_function_set(definition.name.c_str());
  for (std::size_t more = 0; more < (definition.parameters.ends_with('*') ? kMostColumns : 1); ++more)
    add_overload(set, function, std::string(definition.parameters) + std::string(more, '*'));
  const duckdb_state state = duckdb_register_aggregate_function_set(connection, set);
  duckdb_destroy_aggregate_function_set(&set);
  return state == DuckDBSuccess;
}

}  // namespace spotweld::duckdb
