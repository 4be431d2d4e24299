#include "runtime/jobs/accumulate.h"

#include <atomic>
#include <exception>
#include <memory>
#include <new>
#include <string_view>
#include <utility>

#include <fmt/format.h>

#include "ir/data/leaves.h"
#include "ir/data/source.h"
#include "ir/ops/sparse/matrix.h"

namespace spotweld::jobs {
namespace {

namespace ops = ir::ops;

class StreamedMatrix final : public ir::DeferredInput {
 public:
  StreamedMatrix(ops::Accumulation accumulation, EntryStream stream, bool sorts, bool sums)
      : accumulation_(std::move(accumulation)),
        next_(std::move(stream.next)),
        kind_(stream.kind),
        index_kind_(accumulation_.shape().index_kind),
        prefetch_(stream.prefetch),
        sorts_(sorts),
        sums_(sums),
        name_(stream.name.empty() ? "the stream" : "the stream '" + stream.name + "'") {}

  [[nodiscard]] Type type() const { return ops::matrix_type(index_kind_, kind_); }

  [[nodiscard]] ir::Value resolve(const ir::Evaluator& evaluator) const override {
    const ops::Persist persist = [&](const ir::Expr& graph) {
      return ir::input(evaluator.evaluate(graph), graph.type());
    };
    ir::Expr matrix = scatter(persist);
    if (sorts_ || sums_) {
      const auto tidy = [this](const ir::Expr& rows) { return ops::tidied(rows, sorts_, sums_); };
      matrix = ops::tidy_by_row_ranges(matrix, tidy, persist);
    }
    return *matrix.as<ir::Input>()->value;
  }

 private:
  [[nodiscard]] ir::Expr scatter(const ops::Persist& persist) const {
    const ops::Accumulation built = accumulation_.built(persist);
    if (is_read_.exchange(true)) {
      throw Error(ErrorCode::invalid_value, "accumulate",
                  name_ +
                      " was read by an earlier evaluation, and cannot be read twice\n"
                      "  hint: persist its matrix, or evaluate together all that needs it");
    }
    ir::Exprs staged;
    for (Prefetcher chunks(std::exchange(next_, nullptr), prefetch_);;) {
      const std::optional<ir::Expr> entries = fetch(chunks, staged.size());
      if (!entries) break;
      try {
        staged.push_back(stage_entries(built, *entries, kind_, persist));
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

  std::optional<ir::Expr> fetch(Prefetcher& chunks, std::size_t number) const {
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
  std::size_t prefetch_;
  bool sorts_;
  bool sums_;
  std::string name_;
};

}  // namespace

ir::Expr accumulate_stream(const ops::Accumulation& accumulation, EntryStream stream, bool sorts, bool sums) {
  const auto matrix = std::make_shared<const StreamedMatrix>(accumulation, std::move(stream), sorts, sums);
  return ir::input(std::shared_ptr<const ir::DeferredInput>(matrix), matrix->type());
}

ir::Expr stage_entries(const ops::Accumulation& built, const ir::Expr& entries, ScalarKind kind,
                       const ops::Persist& persist) {
  if (const ScalarKind given = ops::value_kind_of(entries); given != kind) {
    ir::type_error("accumulate", fmt::format("these values are {}, but the matrix holds {}", name_of(given),
                                             name_of(kind)));
  }
  return built.stage(entries, persist);
}

ir::Expr staged_matrix(const ops::Accumulation& built, std::span<const ir::Expr> staged, ScalarKind kind) {
  const ir::Expr entries = built.join(staged, kind);
  return ops::scatter_csr(entries, built.shape().holding(entries));
}

}  // namespace spotweld::jobs
