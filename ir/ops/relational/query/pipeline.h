#pragma once

// Rows that flow through one loop: from its inputs, through filters and the probes of joins, into a builder.

#include <cstdint>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "ir/ops/relational/query/symbols.h"

namespace spotweld::ir::ops {

/// What a row goes through. Its expression reads the pipeline's variables, as far as they are bound by then.
struct PipelineStep {
  enum class Kind : std::uint8_t {
    keep,  ///< The row goes on if `value` is true.
    name,  ///< `variable` stands for `value`, which must be safe to work out for each row that gets here.
    each   ///< The row goes on once for each element of `value`, which is then `variable`.
  };

  static PipelineStep keep(const Expr& condition, double share) { return {Kind::keep, condition, {}, share}; }
  static PipelineStep name(const Expr& variable, const Expr& value) { return {Kind::name, value, variable}; }
  static PipelineStep each(const Expr& variable, const Expr& vector) {
    return {Kind::each, vector, variable};
  }

  Kind kind;
  Expr value;
  std::optional<Expr> variable;
  double share = 1;  ///< A guess at how many rows come out for each that goes in.
  /// Of an `each`, a bool that the step before has named. If it is false, the row goes on once, with a zero.
  /// All that follows is written twice.
  std::optional<Expr> guard;
  bool is_short =
      false;  ///< Whether an `each` has one element at least, and is thought to have too few for lanes.
};

using PipelineSteps = std::vector<PipelineStep>;

/// The values of some symbols, as one struct that can be stored.
struct PackedRow {
  Expr row;                     ///< Over the pipeline's variables.
  Expr entry;                   ///< A variable that stands for a stored `row`.
  std::vector<Binding> values;  ///< The symbols, over `entry`.
};

class Pipeline {
 public:
  /// A loop with no input yet. If `count` is given, it is the number of rows, and each input that is added
  /// must be cheap to look into.
  explicit Pipeline(std::optional<Expr> count = std::nullopt) : count_(std::move(count)) {}

  /// Gives the variable for its element. A *resident* vector can be looked into with no copy, so its strings
  /// need not be carried: the row's number will do.
  Expr add_input(const Expr& vector, bool is_resident = false);
  /// The row's position in the inputs.
  [[nodiscard]] const Expr& index() const { return index_; }

  /// Of its inputs. Many rows are stored after steps that keep few, so that no later step has idle lanes.
  void expect_rows(double rows) { expected_rows_ = rows; }
  [[nodiscard]] bool has_steps() const { return !general_.empty(); }

  void define(const Expr& symbol, const Expr& value) { values_.push_back({symbol, value}); }
  void define(const std::vector<Binding>& values);
  /// These in place of all that are defined.
  void redefine(std::vector<Binding> values) { values_ = std::move(values); }
  /// An expression over symbols, as one over the pipeline's variables.
  [[nodiscard]] Substitution substitution() const { return Substitution(values_); }
  Expr operator()(const Expr& expression) const { return substitution()(expression); }
  Exprs operator()(const Exprs& expressions) const { return substitution()(expressions); }

  void add_steps(const PipelineSteps& steps);
  /// The loop is written twice. If all its assumptions hold when it starts, it takes the `quick` steps.
  void add_steps(const PipelineSteps& general, const PipelineSteps& quick, const Expr& assumption);

  /// The result of `builder`, once `merge_row` has fed it each row. That reads the pipeline's variables.
  [[nodiscard]] Expr run(const Expr& builder, const UnaryFunction& merge_row) const;
  /// The vector of `value` for each row.
  [[nodiscard]] Expr collect(const Expr& value) const;

  /// Flat values are packed as they are. Any other is left where it lies, if a number will find it again.
  [[nodiscard]] PackedRow pack(const Symbols& wanted) const;
  /// The same for some values over the pipeline's variables.
  [[nodiscard]] PackedRow pack(const std::vector<Binding>& given) const;
  [[nodiscard]] bool is_indexable() const { return count_ && general_.empty(); }
  /// The same rows with the `wanted` symbols, stored if need be, as a pipeline that is indexable.
  [[nodiscard]] Pipeline indexable(const Symbols& wanted, Names& names) const;

  // These are for such a pipeline.
  [[nodiscard]] const Expr& count() const { return *count_; }
  /// What an expression over its variables gives for the row at `position`.
  [[nodiscard]] Expr at(const Expr& value, const Expr& position) const;
  /// Adds to `other` the values of the `wanted` symbols, for the row at `position`.
  void define_in(Pipeline& other, const Symbols& wanted, const Expr& position) const;

 private:
  struct Input {
    Expr vector;
    Expr element;
    bool is_resident;
  };

  /// What a row does to a builder, for which `stand_in` stands.
  struct Sink {
    Expr builder;
    Expr stand_in;
    Expr body;
  };

  [[nodiscard]] Expr loop(std::span<const PipelineStep> steps, const Sink& sink) const;
  [[nodiscard]] Expr staged_loops(const PipelineSteps& steps, const Sink& sink) const;
  [[nodiscard]] Exprs leaves_of(const Exprs& values, std::span<const PipelineStep> steps) const;
  [[nodiscard]] Substitution by_number(bool takes_flat) const;
  [[nodiscard]] Substitution row_at(const Expr& position) const;

  std::optional<Expr> count_;
  double expected_rows_ = 0;
  Expr index_ = variable("row", ScalarKind::i64);
  std::vector<Input> inputs_;
  PipelineSteps general_;
  PipelineSteps quick_;
  std::optional<Expr> assumption_;
  std::vector<Binding> values_;
};

}  // namespace spotweld::ir::ops
