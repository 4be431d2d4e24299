#pragma once

// A program as a query engine calls it: on one Arrow record batch at a time, in the engine's own threads.

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include <spotweld/arrow.h>
#include <spotweld/context.h>

namespace spotweld {

struct BatchOptions {
  /// Arguments that are the same for every batch, by the names of their parameters.
  std::map<std::string, Value> constants;
  /// The Arrow type of the results, as for `to_arrow`. By default, strings and lists have 64-bit offsets.
  const ArrowSchema* result = nullptr;
  /// For computing what depends only on the constants.
  Control control;
};

/// How a batch program will be called.
struct BatchUses {
  bool is_aggregate = false;
  bool has_selection = false;  ///< Adding each row to a state of its own counts as one.
};

/// A program that is bound to the schema of a record batch. Each parameter that is no constant is a vector,
/// and stands for the column of its name. Cheap to copy, and any number of threads may use it at once.
class SPOTWELD_API BatchProgram {
 public:
  /// What depends only on the constants, such as an index of them, is computed now.
  BatchProgram(const Program& program, const ArrowSchema& columns, const BatchOptions& options = {});

  /// The schema of every result, which the caller must release.
  void result_schema(ArrowSchema* schema) const;
  /// Compiles machine code now, so that even the first batch runs at full speed.
  void prepare(BatchUses uses = {}, const Control& control = {}) const;

 private:
  friend class AggregateState;
  friend class Worker;
  struct State;
  std::shared_ptr<const State> state_;
};

/// Rows that a call borrows.
struct Batch {
  const ArrowArray& columns;  ///< A struct array of the program's schema.
  /// The rows that the program is to see, in this order. Without it, it sees all.
  std::optional<std::span<const std::uint32_t>> selection;
};

/// What an aggregate has gathered of the rows that it was given. A call that changes it needs it to itself.
class SPOTWELD_API AggregateState {
 public:
  explicit AggregateState(const BatchProgram& program);
  AggregateState(AggregateState&& other) noexcept;
  AggregateState& operator=(AggregateState&& other) noexcept;
  ~AggregateState();

  /// Whether an error has left it half changed. Until `reset`, every use of it is then an error.
  [[nodiscard]] bool is_spoiled() const;
  /// Forgets its rows, and frees their memory.
  void reset();

 private:
  friend class Worker;
  struct State;
  std::unique_ptr<State> state_;
};

/// One thread's means of running a `BatchProgram`, with the scratch memory that it reuses. Once the program
/// is prepared, a call that is like an earlier one takes no lock and allocates nothing, provided that the
/// last result was released.
class SPOTWELD_API Worker {
 public:
  explicit Worker(const BatchProgram& program);
  Worker(Worker&& other) noexcept;
  Worker& operator=(Worker&& other) noexcept;
  ~Worker();

  /// It holds for each later call.
  void set_control(Control control);
  /// What it holds for reuse. That follows its largest batch, and is freed with the worker.
  [[nodiscard]] std::int64_t scratch_bytes() const;

  /// Runs the program on this batch alone. The result is the caller's to release, and outlives all else.
  void run(const Batch& batch, ArrowArray* result);
  /// The same into the caller's memory, as `Context::evaluate_into`. Gives the result's length.
  std::int64_t run_into(const Batch& batch, std::span<const OutputBuffer> buffers);

  // As an aggregate, the program sees all the rows that a state was given, end to end. A call changes nothing
  // if its batch is refused for its form or its nulls, or if it is stopped before it begins. Any other error
  // spoils each state that the call was to change.

  void add(const Batch& batch, AggregateState& state);
  /// Takes a state for each row of the batch, or null to leave the row out.
  void add(const Batch& batch, std::span<AggregateState* const> states);
  /// As if `into` were now given the rows of `from`, which stays as it is.
  void merge(AggregateState& into, const AggregateState& from);
  /// The program's result for the rows so far. The state stays as it is, also after an error.
  void finish(const AggregateState& state, ArrowArray* result);

  // If an aggregate keeps nothing but totals, a group needs no `AggregateState`. The engine may keep these
  // few words in its own table, and move them freely. After an error, those that were to change mean nothing.

  /// The words that a group starts from. Empty if the program keeps more, and the calls below are then
  /// errors.
  [[nodiscard]] std::span<const std::uint64_t> empty_totals();
  void add_to_totals(const Batch& batch, std::uint64_t* totals);
  /// Takes a group's words for each row that the program sees, and so with a selection, for each selected
  /// row.
  void add_to_totals(const Batch& batch, std::span<std::uint64_t* const> totals);
  /// Pair by pair. No group may be in both lists.
  void merge_totals(std::span<std::uint64_t* const> into, std::span<const std::uint64_t* const> from);
  /// The groups' results, end to end.
  void finish_totals(std::span<const std::uint64_t* const> totals, ArrowArray* result);

 private:
  friend class BatchProgram;
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace spotweld
