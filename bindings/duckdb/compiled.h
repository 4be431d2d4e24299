#pragma once

#include <atomic>
#include <mutex>

#include <spotweld/batch.h>

#include "bindings/duckdb/columns.h"
#include "bindings/duckdb/definition.h"

namespace spotweld::duckdb {

/// A function's program for some constants and types. Any thread may use it.
class Compiled {
 public:
  /// What one thread needs to run it.
  struct Scratch {
    Worker worker;
    ColumnView columns;
    std::vector<std::uint8_t> validity;
    std::vector<std::uint32_t> selection;
    std::vector<AggregateState*> states;
    std::vector<std::uint64_t*> totals;
    std::vector<const std::uint64_t*> other_totals;
  };

  struct GiveBack {
    Compiled* owner;
    void operator()(Scratch* scratch) const;
  };
  /// It must not outlive the `Compiled`.
  using Lease = std::unique_ptr<Scratch, GiveBack>;

  Compiled(const Context& context, const Definition& definition, Call call);

  [[nodiscard]] const Call& call() const { return call_; }
  [[nodiscard]] const BatchProgram& program() const { return program_; }
  /// Of an aggregate, as `Worker::empty_totals`.
  [[nodiscard]] const std::vector<std::uint64_t>& empty_totals() const { return empty_totals_; }
  Lease lease();

  /// How many of DuckDB's groups point to it. It is kept while there are any.
  std::atomic<std::int64_t> groups = 0;

 private:
  Call call_;
  BatchProgram program_;
  std::vector<std::uint64_t> empty_totals_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<Scratch>> idle_;
};

/// A definition that DuckDB knows, with the programs that it was last called for. Any thread may use it.
class SqlFunction {
 public:
  /// Some rows of a chunk, in which the constants are the same.
  struct Run {
    Compiled* compiled;  ///< Null if a constant is.
    Compiled::Scratch* scratch;
    const ArrowArray* columns;  ///< Those rows alone.
    idx_t first;
    idx_t end;
  };

  /// What a thread keeps between the chunks of one call whose constants do not vary.
  struct Memo {
    std::shared_ptr<Compiled> compiled;
    Compiled::Lease scratch;
  };

  SqlFunction(Context context, Definition definition)
      : context_(std::move(context)), definition_(std::move(definition)) {}

  [[nodiscard]] const Definition& definition() const { return definition_; }
  std::shared_ptr<Compiled> compiled_for(Call call);
  /// `memo` may be null.
  void for_each_run(duckdb_data_chunk chunk, Memo* memo, const std::function<void(const Run&)>& visit);

 private:
  struct Entry {
    explicit Entry(const Call& call) : constants(call.constants), types(call.types) {}

    std::vector<Constant> constants;
    std::vector<SqlType> types;
    std::mutex mutex;  ///< Held while it is compiled, which holds up only those that want the same.
    std::optional<Compiled> compiled;
    std::atomic<bool> is_compiled = false;
  };

  /// For the types of the chunk's columns.
  std::shared_ptr<Compiled> compiled_for(std::vector<Constant> constants, duckdb_data_chunk chunk);

  Context context_;
  Definition definition_;
  std::mutex mutex_;
  std::vector<std::shared_ptr<Entry>> recent_;  ///< The latest first.
};

}  // namespace spotweld::duckdb
