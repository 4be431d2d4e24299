#pragma once

#include <chrono>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <spotweld/inputs.h>
#include <spotweld/options.h>
#include <spotweld/profile.h>
#include <spotweld/program.h>

namespace spotweld {
namespace detail {

template <LazyValue L>
auto decode(const Value& value) {
  if constexpr (std::is_void_v<Held<L>>) {
    return value;
  } else {
    return value.as<Held<L>>();
  }
}

template <LazyValue... L>
auto decode_all(const std::vector<Value>& values) {
  if constexpr (sizeof...(L) == 1) {
    return decode<L...>(values[0]);
  } else {
    return [&]<std::size_t... kIndex>(std::index_sequence<kIndex...>) {
      return std::tuple(decode<L>(values[kIndex])...);
    }(std::index_sequence_for<L...>());
  }
}

}  // namespace detail

/// The caller's memory for one column of a result.
struct OutputBuffer {
  void* data = nullptr;       ///< Packed scalars. A bool takes a byte.
  std::int64_t capacity = 0;  ///< In elements.
  /// An Arrow bitmap of as many bits. Only a nullable column needs one.
  std::uint8_t* validity = nullptr;
};

/// Options, threads and a cache of compiled kernels. Copies share them. Any number of threads may use it at
/// once, and its results outlive it.
class SPOTWELD_API Context {
 public:
  explicit Context(Options options = {});

  [[nodiscard]] const Options& options() const;
  [[nodiscard]] Statistics statistics() const;

  /// Computes lazy values together, so that what they share runs once. It remembers no result.
  [[nodiscard]] std::vector<Value> evaluate(const EvaluateOptions& call,
                                            const std::vector<AnyLazy>& values) const;
  [[nodiscard]] std::vector<Value> evaluate(const std::vector<AnyLazy>& values) const {
    return evaluate(EvaluateOptions(), values);
  }

  /// Gives a `T` for a `Lazy<T>`, and a `Value` for an `AnyLazy`. For several, a tuple of those.
  template <LazyValue First, LazyValue... Others>
  auto evaluate(const EvaluateOptions& call, const First& first, const Others&... others) const {
    using Clock = std::chrono::steady_clock;
    const std::vector<Value> results = evaluate(call, std::vector<AnyLazy>{first, others...});
    const Clock::time_point start = call.profile != nullptr ? Clock::now() : Clock::time_point();
    auto decoded = detail::decode_all<First, Others...>(results);
    if (call.profile != nullptr)
      call.profile->decode_seconds += std::chrono::duration<double>(Clock::now() - start).count();
    return decoded;
  }

  template <LazyValue First, LazyValue... Others>
  auto evaluate(const First& first, const Others&... others) const {  // NOLINT(modernize-use-nodiscard)
    return evaluate(EvaluateOptions(), first, others...);
  }

  /// Evaluates a vector of numbers or bools into one buffer, or a vector of structs of them into one for each
  /// field, and gives its length. If that is known before its loop runs, a CPU writes there directly. The
  /// buffers must not overlap the inputs, and after an error their contents are arbitrary.
  std::int64_t evaluate_into(const AnyLazy& vector, std::span<const OutputBuffer> buffers,
                             const EvaluateOptions& call = {}) const;

  /// Evaluates `value` now, and gives a lazy value that holds the result for later graphs. What is computed
  /// on a GPU stays there.
  template <LazyValue L>
  [[nodiscard]] auto persist(const L& value) const {
    EvaluateOptions call;
    call.keep_on_gpu = true;
    return detail::LazyOf<detail::Held<L>>(AnyLazy(evaluate(call, AnyLazy(value))));
  }

  /// As `Value::view`, for scalars in a GPU's memory, such as PyTorch or CuPy allocates. Before they are
  /// read, the work that writes them must have ended, unless it is on the legacy default stream. Any context
  /// can read the result.
  [[nodiscard]] Value view_on_gpu(ScalarKind kind, const void* address, std::int64_t length,
                                  std::int64_t stride, std::shared_ptr<const void> owner = nullptr) const;

  /// Likewise borrows `length` elements that lie `stride` elements apart.
  template <ScalarType T>
  [[nodiscard]] Array<T> view_on_gpu(const T* first, std::int64_t length, std::int64_t stride = 1) const {
    return Array<T>(
        AnyLazy(view_on_gpu(kind_of<T>, first, length, stride * static_cast<std::int64_t>(sizeof(T)))));
  }

  /// A program that computes `outputs` from `parameters`, which come from `parameter`.
  [[nodiscard]] Program compile(const std::vector<AnyLazy>& parameters,
                                const std::vector<AnyLazy>& outputs) const;
  /// A program with one output, from IR text.
  [[nodiscard]] Program compile(std::string_view text) const;

  /// What `evaluate` would do, at one stage. It runs nothing.
  [[nodiscard]] std::string explain(const AnyLazy& value, Stage stage = Stage::plan) const;

 private:
  friend struct detail::Access;
  std::shared_ptr<void> engine_;
};

/// The context with default options, which the functions below use.
SPOTWELD_API const Context& default_context();

template <LazyValue... L>
auto evaluate(const L&... values) {
  return default_context().evaluate(values...);
}

inline std::vector<Value> evaluate(const std::vector<AnyLazy>& values) {
  return default_context().evaluate(values);
}

template <LazyValue... L>
auto evaluate(const EvaluateOptions& call, const L&... values) {
  return default_context().evaluate(call, values...);
}

inline std::vector<Value> evaluate(const EvaluateOptions& call, const std::vector<AnyLazy>& values) {
  return default_context().evaluate(call, values);
}

template <LazyValue L>
auto persist(const L& value) {
  return default_context().persist(value);
}

inline Program compile(const std::vector<AnyLazy>& parameters, const std::vector<AnyLazy>& outputs) {
  return default_context().compile(parameters, outputs);
}

inline Program compile(std::string_view text) { return default_context().compile(text); }

inline std::string explain(const AnyLazy& value, Stage stage = Stage::plan) {
  return default_context().explain(value, stage);
}

/// The library's version, such as "1.2.0".
SPOTWELD_API std::string_view version();

}  // namespace spotweld
