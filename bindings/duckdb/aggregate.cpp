#include <algorithm>
#include <bit>
#include <bitset>
#include <new>
#include <span>
#include <utility>

#include "bindings/duckdb/group.h"
#include "bindings/duckdb/registration.h"
#include "runtime/io/arrow/owned.h"
#include "runtime/io/arrow/validity.h"

namespace spotweld::duckdb {
namespace {

// The stable interface has no variable arguments for aggregates.
constexpr std::size_t kMostColumns = 16;

Group& group_in(duckdb_aggregate_state state) { return *std::launder(reinterpret_cast<Group*>(state)); }

/// Begins and ends groups of one program, and tells it their number all at once.
class Census {
 public:
  explicit Census(Compiled& compiled) : compiled_(compiled) {}
  ~Census() {
    if (change_ != 0) compiled_.groups += change_;
  }
  Census(const Census&) = delete;
  Census& operator=(const Census&) = delete;

  /// The group, which is begun if it is new.
  Group& enrolled(duckdb_aggregate_state state) {
    Group& group = group_in(state);
    if (group.compiled() != &compiled_) [[unlikely]]
      enrol(group);
    return group;
  }

  void end(Group& group) {
    group.end();
    --change_;
  }

 private:
  void enrol(Group& group) {
    if (group.compiled() != nullptr) {
      throw Error(ErrorCode::invalid_value, compiled_.call().function,
                  "its constant arguments must be the same for all the rows of a group");
    }
    group.begin(compiled_);
    ++change_;
  }

  Compiled& compiled_;
  std::int64_t change_ = 0;
};

/// Visits each range of groups that have one program, or that have none.
template <class Visit>
void for_each_range(const duckdb_aggregate_state* states, idx_t count, const Visit& visit) {
  for (idx_t first = 0, end = 0; first < count; first = end) {
    Compiled* compiled = group_in(states[first]).compiled();
    while (end < count && group_in(states[end]).compiled() == compiled) ++end;
    visit(compiled, first, end);
  }
}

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
  Census census(*run.compiled);
  const bool has_totals = !run.compiled->empty_totals().empty();
  states += run.first;
  if (std::equal(states + 1, states + (run.end - run.first), states)) {
    Group& group = census.enrolled(states[0]);
    return has_totals ? worker.add_to_totals(batch, group.totals()) : worker.add(batch, group.state());
  }
  const auto row_at = [rows = batch.selection ? batch.selection->data() : nullptr](
                          std::size_t i) -> std::size_t { return rows != nullptr ? rows[i] : i; };
  if (has_totals) {
    std::vector<std::uint64_t*>& totals = run.scratch->totals;
    totals.resize(count);
    const std::size_t words = run.compiled->empty_totals().size();
    for (std::size_t i = 0; std::uint64_t*& own : totals)
      own = census.enrolled(states[row_at(i++)]).totals(words);
    return worker.add_to_totals(batch, totals);
  }
  std::vector<AggregateState*>& by_row = run.scratch->states;
  by_row.assign(run.end - run.first, nullptr);
  for (std::size_t i = 0; i < count; ++i) by_row[row_at(i)] = &census.enrolled(states[row_at(i)]).state();
  worker.add(batch, by_row);
}

void update(duckdb_function_info info, duckdb_data_chunk input, duckdb_aggregate_state* states) {
  attempt(info, [&](SqlFunction& function) {
    expect_state_for_each_row(function.definition().name);
    function.for_each_run(input, nullptr, [&](const SqlFunction::Run& run) {
      if (run.compiled != nullptr) add_rows(run, states);
    });
  });
}

// Under DISTINCT in a window, one pair's target is a later pair's source, and so must be merged first.
void merge_totals(Compiled::Scratch& scratch, Census& census, std::span<const duckdb_aggregate_state> sources,
                  const duckdb_aggregate_state* targets) {
  std::bitset<8191> may_be_pending;
  const auto bit = [&](duckdb_aggregate_state state) {
    return std::bit_cast<std::uintptr_t>(state) % may_be_pending.size();
  };
  const auto forget = [&] {
    scratch.totals.clear();
    scratch.other_totals.clear();
    may_be_pending.reset();
  };
  forget();
  for (duckdb_aggregate_state source : sources) {
    if (may_be_pending[bit(source)]) {
      scratch.worker.merge_totals(scratch.totals, scratch.other_totals);
      forget();
    }
    may_be_pending.set(bit(*targets));
    scratch.totals.push_back(census.enrolled(*targets++).totals());
    scratch.other_totals.push_back(group_in(source).totals());
  }
  scratch.worker.merge_totals(scratch.totals, scratch.other_totals);
}

void merge_groups(Compiled& compiled, std::span<const duckdb_aggregate_state> sources,
                  const duckdb_aggregate_state* targets) {
  const Compiled::Lease scratch = compiled.lease();
  Census census(compiled);
  if (!compiled.empty_totals().empty()) return merge_totals(*scratch, census, sources, targets);
  for (duckdb_aggregate_state source : sources)
    scratch->worker.merge(census.enrolled(*targets++).state(), group_in(source).state());
}

void combine(duckdb_function_info info, duckdb_aggregate_state* sources, duckdb_aggregate_state* targets,
             idx_t count) {
  attempt(info, [&](const SqlFunction& /*function*/) {
    for_each_range(sources, count, [&](Compiled* compiled, idx_t first, idx_t end) {
      if (compiled != nullptr) merge_groups(*compiled, {sources + first, sources + end}, targets + first);
    });
  });
}

void finish_groups(Compiled& compiled, std::span<const duckdb_aggregate_state> states, const Type& type,
                   duckdb_vector output, idx_t offset) {
  const Compiled::Lease scratch = compiled.lease();
  if (compiled.empty_totals().empty()) {
    for (duckdb_aggregate_state state : states) {
      arrow::Owned<ArrowArray> result;
      scratch->worker.finish(group_in(state).state(), &result);
      write_rows(type, result, 0, 1, output, offset++);
    }
    return;
  }
  scratch->other_totals.clear();
  for (duckdb_aggregate_state state : states) scratch->other_totals.push_back(group_in(state).totals());
  arrow::Owned<ArrowArray> results;
  scratch->worker.finish_totals(scratch->other_totals, &results);
  write_rows(type, results, 0, std::ssize(states), output, offset);
}

void finalize(duckdb_function_info info, duckdb_aggregate_state* states, duckdb_vector output, idx_t count,
              idx_t offset) {
  attempt(info, [&](const SqlFunction& function) {
    const Type& type = function.definition().result;
    for_each_range(states, count, [&](Compiled* compiled, idx_t first, idx_t end) {
      if (compiled != nullptr)
        return finish_groups(*compiled, {states + first, states + end}, type, output, offset + first);
      for (idx_t i = first; i < end; ++i) write_null(type, output, offset + i);
    });
  });
}

void destroy(duckdb_aggregate_state* states, idx_t count) {
  for_each_range(states, count, [&](Compiled* compiled, idx_t first, idx_t end) {
    if (compiled == nullptr) return;
    Census census(*compiled);
    for (idx_t i = first; i < end; ++i) census.end(group_in(states[i]));
  });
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
      made, [](duckdb_function_info) -> idx_t { return sizeof(Group); },
      [](duckdb_function_info, duckdb_aggregate_state state) { new (state) Group; }, update, combine,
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
