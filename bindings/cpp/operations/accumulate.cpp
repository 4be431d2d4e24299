#include "ir/ops/sparse/accumulate.h"

#include <atomic>
#include <exception>
#include <new>
#include <string_view>
#include <utility>

#include <fmt/format.h>

#include <spotweld/accumulate.h>

#include "bindings/cpp/access.h"
#include "bindings/cpp/operations/prefetcher.h"
#include "ir/data/leaves.h"
#include "ir/ops/sparse/matrix.h"

namespace spotweld {
namespace {

namespace ops = ir::ops;
using detail::Prefetcher;
using detail::unwrap;
using detail::wrap;

[[noreturn]] void refuse(const std::string& message) {
  throw Error(ErrorCode::invalid_value, "accumulate", message);
}

ops::Accumulation accumulation_of(const AnyLazy& row_ids, const AnyLazy& column_ids,
                                  const AccumulateOptions& options) {
  if (options.missing == Missing::mark) refuse("missing must be error or drop");
  if (options.prefetch < 0) refuse(fmt::format("prefetch is {}, below 0", options.prefetch));
  return {{"row", unwrap(row_ids)}, {"column", unwrap(column_ids)}, options.missing == Missing::drop};
}

ir::Expr tidied(const ir::Expr& matrix, const AccumulateOptions& options) {
  return ops::tidied(matrix, options.sort_indices, options.sum_duplicates);
}

ir::Expr stage(const ops::Accumulation& accumulation, const AnyLazy& entries, ScalarKind kind,
               const ops::Persist& persist) {
  if (const ScalarKind given = ops::value_kind_of(unwrap(entries)); given != kind) {
    ir::type_error("accumulate", fmt::format("these values are {}, but the matrix holds {}", name_of(given),
                                             name_of(kind)));
  }
  return accumulation.stage(unwrap(entries), persist);
}

ops::Persist persisting_in(const Context& context) {
  return [&](const ir::Expr& graph) { return unwrap(context.persist(wrap(graph))); };
}

/// The matrix of a stream. It is built before the program runs, so that the staged entries are gone by then.
class StreamedMatrix final : public ir::DeferredInput {
 public:
  StreamedMatrix(ops::Accumulation accumulation, Prefetcher::Fetch next, ScalarKind kind,
                 const AccumulateOptions& options)
      : accumulation_(std::move(accumulation)),
        next_(std::move(next)),
        kind_(kind),
        index_kind_(accumulation_.shape().index_kind),
        options_(options),
        name_(options.stream_name.empty() ? "the stream" : "the stream '" + options.stream_name + "'") {}

  [[nodiscard]] Type type() const { return ops::matrix_type(index_kind_, kind_); }

  [[nodiscard]] ir::Value resolve(const ir::Evaluator& evaluator) const override {
    const ops::Persist persist = [&](const ir::Expr& graph) {
      return ir::input(evaluator.evaluate(graph), graph.type());
    };
    ir::Expr matrix = scatter(persist);
    if (options_.sort_indices || options_.sum_duplicates) {
      const auto tidy = [this](const ir::Expr& rows) { return tidied(rows, options_); };
      matrix = ops::tidy_by_row_ranges(matrix, tidy, persist);
    }
    return *matrix.as<ir::Input>()->value;
  }

 private:
  [[nodiscard]] ir::Expr scatter(const ops::Persist& persist) const {
    const ops::Accumulation built = accumulation_.built(persist);
    if (is_read_.exchange(true)) {
      refuse(name_ +
             " was read by an earlier evaluation, and cannot be read twice\n"
             "  hint: persist its matrix, or evaluate together all that needs it");
    }
    ir::Exprs staged;
    for (Prefetcher chunks(std::exchange(next_, nullptr), options_.prefetch);;) {
      const std::optional<AnyLazy> entries = fetch(chunks, staged.size());
      if (!entries) break;
      try {
        staged.push_back(stage(built, *entries, kind_, persist));
      } catch (const Error& error) {
        std::string_view cause = error.what();
        if (error.operation() == "accumulate") cause.remove_prefix(error.operation().size() + 2);
        throw Error(error.code(), "accumulate",
                    fmt::format("chunk {} of {}: {}", staged.size(), name_, cause), error.position());
      }
    }
    ops::MatrixShape shape = built.shape();
    shape.index_kind = index_kind_;
    return persist(ops::scatter_csr(built.join(staged, kind_), shape));
  }

  std::optional<AnyLazy> fetch(Prefetcher& chunks, std::size_t number) const {
    const auto failure = [&](ErrorCode code, std::string_view cause) {
      return Error(code, "accumulate",
                   fmt::format("chunk {} of {} was not fetched: {}", number, name_, cause));
    };
    try {
      return chunks.next();
    } catch (const Error& error) {
      std::throw_with_nested(failure(error.code(), error.what()));
    } catch (const std::bad_alloc&) {
      std::throw_with_nested(failure(ErrorCode::out_of_memory, "the system has no memory to give"));
    } catch (const std::exception& error) {
      std::throw_with_nested(failure(ErrorCode::io, error.what()));
    } catch (...) {
      std::throw_with_nested(failure(ErrorCode::io, "its source threw"));
    }
  }

  ops::Accumulation accumulation_;
  mutable std::atomic<bool> is_read_ = false;
  mutable Prefetcher::Fetch next_;  ///< Whoever sets `is_read_` takes it.
  ScalarKind kind_;
  ScalarKind index_kind_;
  AccumulateOptions options_;
  std::string name_;
};

const ops::Accumulation& accumulation_in(const std::shared_ptr<const void>& held) {
  return *static_cast<const ops::Accumulation*>(held.get());
}

}  // namespace

Lazy<AnyCsr> accumulate(const AnyLazy& row_ids, const AnyLazy& column_ids,
                        std::function<std::optional<AnyLazy>()> next, ScalarKind kind,
                        const AccumulateOptions& options) {
  const auto matrix = std::make_shared<const StreamedMatrix>(accumulation_of(row_ids, column_ids, options),
                                                             std::move(next), kind, options);
  return Lazy<AnyCsr>(wrap(ir::input(std::shared_ptr<const ir::DeferredInput>(matrix), matrix->type())));
}

namespace detail {

AnyLazy accumulate(const AnyLazy& row_ids, const AnyLazy& column_ids, const AnyLazy& entries,
                   const AccumulateOptions& options) {
  return wrap(tidied(accumulation_of(row_ids, column_ids, options).matrix(unwrap(entries)), options));
}

Accumulator::Accumulator(const AnyLazy& row_ids, const AnyLazy& column_ids, std::optional<ScalarKind> kind,
                         AccumulateOptions options, Context context)
    : context_(std::move(context)),
      options_(std::move(options)),
      accumulation_(std::make_shared<const ops::Accumulation>(
          accumulation_of(row_ids, column_ids, options_).built(persisting_in(context_)))),
      kind_(kind) {}

void Accumulator::append(const AnyLazy& entries) {
  const ScalarKind kind = kind_.value_or(ops::value_kind_of(unwrap(entries)));
  chunks_.push_back(wrap(stage(accumulation_in(accumulation_), entries, kind, persisting_in(context_))));
  kind_ = kind;
}

AnyLazy Accumulator::finalize() const {
  const ops::Accumulation& built = accumulation_in(accumulation_);
  const ir::Expr entries = built.join(unwrap(chunks_), kind_.value_or(ScalarKind::f32));
  return wrap(tidied(ops::scatter_csr(entries, built.shape().holding(entries)), options_));
}

}  // namespace detail
}  // namespace spotweld
