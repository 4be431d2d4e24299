#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <spotweld/control.h>
#include <spotweld/inputs.h>
#include <spotweld/options.h>
#include <spotweld/profile.h>

namespace spotweld {

/// What holds for one call of `evaluate`.
struct EvaluateOptions {
  /// The optimiser's passes to run, in place of the context's.
  std::optional<std::vector<std::string>> passes;
  /// If not null, it is overwritten with where the time went, unless the run fails.
  Profile* profile = nullptr;
  /// Whether vectors that are computed on a GPU stay there, in the `Value`s that the call gives. A `Lazy<T>`
  /// is still copied into its `T`, so pass it as an `AnyLazy`.
  bool keep_on_gpu = false;
  Control control;
  /// Whether a lone vector may stay in chunks, which saves a copy where they become the batches of a stream.
  bool keep_chunks = false;
};

/// A function that is planned once, and whose kernels are each compiled when first needed. Cheap to copy.
/// Any number of threads may call it at once, and it keeps its context alive.
class SPOTWELD_API Program {
 public:
  struct Parameter {
    std::string name;
    Type type;
  };

  [[nodiscard]] const std::vector<Parameter>& parameters() const;
  [[nodiscard]] const std::vector<Type>& output_types() const;

  /// Takes one value for each parameter, and gives one for each output.
  [[nodiscard]] std::vector<Value> run(std::span<const Value> arguments) const;
  /// The same, with options other than `passes`.
  [[nodiscard]] std::vector<Value> run(const EvaluateOptions& call, std::span<const Value> arguments) const;

  /// The same, for contiguous ranges, numbers, structs, results and lazy values. A number takes its
  /// parameter's type if it fits that.
  template <class... Arguments>
  std::vector<Value> operator()(const Arguments&... arguments) const {
    [[maybe_unused]] std::size_t next = 0;
    return run(std::vector<Value>{to_value(arguments, next++)...});
  }

  /// The outputs as lazy values, which fuse with the arguments and with whatever reads them.
  [[nodiscard]] std::vector<AnyLazy> apply(const std::vector<AnyLazy>& arguments) const;

  [[nodiscard]] std::string explain(Stage stage = Stage::plan) const;

 private:
  friend class BatchProgram;
  friend class Context;
  struct State;
  explicit Program(std::shared_ptr<const State> state) : state_(std::move(state)) {}

  template <class T>
  [[nodiscard]] Value to_value(const T& argument, std::size_t position) const {
    if constexpr (std::same_as<T, Value>) {
      return argument;
    } else if constexpr (ScalarType<T>) {
      return adapt(Value(argument), position);
    } else if constexpr (LazyValue<T> || detail::Text<T> || requires { Codec<T>::encode(argument); }) {
      return resolve(lazy(argument));
    } else {
      return detail::view_range(argument);
    }
  }

  [[nodiscard]] Value resolve(const AnyLazy& argument) const;
  [[nodiscard]] Value adapt(const Value& number, std::size_t position) const;

  std::shared_ptr<const State> state_;
};

}  // namespace spotweld
