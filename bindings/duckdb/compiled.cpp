#include "bindings/duckdb/compiled.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "bindings/cpp/access.h"
#include "ir/ops/sequence/sequences.h"
#include "runtime/io/arrow/owned.h"

namespace spotweld::duckdb {
namespace {

constexpr std::size_t kMostRecent = 32;
constexpr std::size_t kMostIdle = 256;
constexpr std::int64_t kMostIdleBytes = 4 << 20;

BatchProgram compile(const Context& context, const Definition& definition, Call& call) {
  const auto as_result = [&](const ir::Expr& value) {
    return stored_result(call.function, value, Type::nullable(definition.result));
  };
  const ir::Expr built = definition.build(call);
  const ir::Expr body =
      definition.kind == Definition::Kind::scalar ? ir::ops::map(built, as_result) : as_result(built);
  std::vector<AnyLazy> parameters;
  for (const ir::Expr& parameter : call.parameters) parameters.push_back(detail::wrap(parameter));

  arrow::Field record = arrow::field_of_format("+s");
  for (const SqlType& type : call.types) record.children.push_back(type.field);
  arrow::Owned<ArrowSchema> schema;
  write_schema(record, &schema);
  return {context.compile(parameters, {detail::wrap(body)}), schema};
}

/// An argument that is to be a constant. DuckDB repeats it for each row.
class ConstantColumn {
 public:
  ConstantColumn(duckdb_vector vector, bool is_text)
      : data_(static_cast<const char*>(duckdb_vector_get_data(vector))),
        validity_(duckdb_vector_get_validity(vector)),
        size_(is_text ? sizeof(duckdb_string_t) : sizeof(std::int64_t)) {}

  [[nodiscard]] std::optional<Constant> at(idx_t row) const {
    if (!is_valid(row)) return std::nullopt;
    return size_ == sizeof(std::int64_t) ? Constant(reinterpret_cast<const std::int64_t*>(data_)[row])
                                         : Constant(std::string(bytes_at(row)));
  }

  /// The first row after `first` that differs from it, or `end`.
  [[nodiscard]] idx_t run_end(idx_t first, idx_t end) const {
    if (validity_ == nullptr &&
        std::memcmp(data_ + first * size_, data_ + (first + 1) * size_, (end - first - 1) * size_) == 0)
      return end;
    idx_t row = first + 1;
    while (row < end && is_valid(row) == is_valid(first) &&
           (!is_valid(row) || bytes_at(row) == bytes_at(first)))
      ++row;
    return row;
  }

 private:
  [[nodiscard]] bool is_valid(idx_t row) const {
    return validity_ == nullptr || duckdb_validity_row_is_valid(validity_, row);
  }

  [[nodiscard]] std::string_view bytes_at(idx_t row) const {
    if (size_ == sizeof(std::int64_t)) return {data_ + row * size_, size_};
    const auto& text = reinterpret_cast<const duckdb_string_t*>(data_)[row].value;
    return {text.inlined.length <= sizeof(text.inlined.inlined) ? text.inlined.inlined : text.pointer.ptr,
            text.inlined.length};
  }

  const char* data_;
  std::uint64_t* validity_;
  std::size_t size_;
};

}  // namespace

Compiled::Compiled(const Context& context, const Definition& definition, Call call)
    : call_(std::move(call)), program_(compile(context, definition, call_)) {
  idle_.reserve(kMostIdle);
  if (definition.kind == Definition::Kind::scalar) return;
  const Lease scratch = lease();
  const std::span<const std::uint64_t> words = scratch->worker.empty_totals();
  empty_totals_.assign(words.begin(), words.end());
}

Compiled::Lease Compiled::lease() {
  const std::lock_guard lock(mutex_);
  if (idle_.empty()) return {new Scratch{Worker(program_)}, {this}};
  Lease scratch(idle_.back().release(), {this});
  idle_.pop_back();
  return scratch;
}

void Compiled::GiveBack::operator()(Scratch* scratch) const {
  std::unique_ptr<Scratch> held(scratch);
  if (held->worker.scratch_bytes() > kMostIdleBytes) return;
  const std::lock_guard lock(owner->mutex_);
  if (owner->idle_.size() < owner->idle_.capacity()) owner->idle_.push_back(std::move(held));
}

std::shared_ptr<Compiled> SqlFunction::compiled_for(Call call) {
  std::unique_lock lock(mutex_);
  auto found = std::ranges::find_if(recent_, [&](const std::shared_ptr<Entry>& known) {
    return known->constants == call.constants && known->types == call.types;
  });
  if (found == recent_.end()) found = recent_.insert(found, std::make_shared<Entry>(call));
  std::rotate(recent_.begin(), found, found + 1);
  // One that groups still hold stays, since they could not be merged with those of a new one.
  for (std::size_t i = recent_.size(); i-- > kMostRecent;) {
    const bool is_idle =
        recent_[i].use_count() == 1 && (!recent_[i]->is_compiled || recent_[i]->compiled->groups == 0);
    if (is_idle) recent_.erase(recent_.begin() + static_cast<std::ptrdiff_t>(i));
  }
  const std::shared_ptr<Entry> entry = recent_.front();
  lock.unlock();

  const std::lock_guard compiling(entry->mutex);
  if (!entry->compiled) entry->compiled.emplace(context_, definition_, std::move(call));
  entry->is_compiled = true;
  return {entry, &*entry->compiled};
}

std::shared_ptr<Compiled> SqlFunction::compiled_for(std::vector<Constant> constants,
                                                    duckdb_data_chunk chunk) {
  std::vector<idx_t> positions;
  std::vector<LogicalType> types;
  for (idx_t i = 0; i < duckdb_data_chunk_get_column_count(chunk); ++i) {
    if (is_constant_letter(definition_.letter_at(i))) continue;
    positions.push_back(i);
    types.emplace_back(duckdb_vector_get_column_type(duckdb_data_chunk_get_vector(chunk, i)));
  }
  {
    const auto is_same = [](const SqlType& known, const LogicalType& given) {
      return known.is_surely(given.get());
    };
    const std::lock_guard lock(mutex_);
    const auto found = std::ranges::find_if(recent_, [&](const std::shared_ptr<Entry>& known) {
      return known->is_compiled && known->constants == constants &&
             std::ranges::equal(known->types, types, is_same);
    });
    if (found != recent_.end()) {
      std::rotate(recent_.begin(), found, found + 1);
      return {recent_.front(), &*recent_.front()->compiled};
    }
  }
  Call call{definition_.name, std::move(constants)};
  for (std::size_t i = 0; i < types.size(); ++i) call.add_argument(positions[i], types[i].get());
  return compiled_for(std::move(call));
}

void SqlFunction::for_each_run(duckdb_data_chunk chunk, Memo* memo,
                               const std::function<void(const Run&)>& visit) {
  const auto run = [&](const Memo& found, idx_t first, idx_t end) {
    const Call& call = found.compiled->call();
    ArrowArray* columns = found.scratch->columns.show(call.types, call.positions, chunk);
    columns->offset = static_cast<std::int64_t>(first);
    columns->length = static_cast<std::int64_t>(end - first);
    visit({found.compiled.get(), found.scratch.get(), columns, first, end});
  };
  const idx_t rows = duckdb_data_chunk_get_size(chunk);
  if (memo != nullptr && memo->scratch != nullptr && rows > 0) return run(*memo, 0, rows);

  std::vector<ConstantColumn> columns;
  for (idx_t i = 0; i < duckdb_data_chunk_get_column_count(chunk); ++i) {
    if (const char letter = definition_.letter_at(i); is_constant_letter(letter))
      columns.emplace_back(duckdb_data_chunk_get_vector(chunk, i), letter == 't');
  }
  for (idx_t first = 0, end = rows; first < rows; first = std::exchange(end, rows)) {
    std::vector<Constant> constants;
    for (const ConstantColumn& column : columns) {
      end = column.run_end(first, end);
      if (std::optional<Constant> value = column.at(first)) constants.push_back(std::move(*value));
    }
    if (constants.size() < columns.size()) {
      visit({nullptr, nullptr, nullptr, first, end});
      continue;
    }
    Memo own;
    Memo& found = memo != nullptr && end - first == rows ? *memo : own;
    found.compiled = compiled_for(std::move(constants), chunk);
    found.scratch = found.compiled->lease();
    run(found, first, end);
  }
}

}  // namespace spotweld::duckdb
