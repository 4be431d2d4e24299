#include "runtime/jobs/accumulate.h"

#include <atomic>
#include <exception>
#include <memory>
#include <new>
#include <optional>
#include <string_view>
#include <utility>

#include <fmt/format.h>

#include "ir/data/leaves.h"
#include "ir/data/source.h"
#include "ir/ops/sparse/matrix.h"
#include "runtime/jobs/csr_sink.h"
#include "runtime/pipeline/streaming.h"
#include "runtime/sources/spilling_input.h"

namespace spotweld::jobs {
namespace {

namespace ops = ir::ops;

ops::Persist persisting_with(const ir::Evaluator& evaluator) {
  return [&](const ir::Expr& graph) { return ir::input(evaluator.evaluate(graph), graph.type()); };
}

/// Gives each chunk's staged entries. It borrows `built`.
class EntrySource final : public runtime::StreamSource {
 public:
  EntrySource(const ops::Accumulation& built, EntryStream stream)
      : built_(built),
        kind_(stream.kind),
        name_(std::move(stream.name)),
        chunks_(std::in_place, std::move(stream.next), stream.prefetch) {}

  bool fetch(const runtime::Memory& /*memory*/) override {
    if (!chunk_ && chunks_) chunk_ = next();
    if (!chunk_) chunks_.reset();  // What the user's source holds is freed before the matrix is built.
    return chunk_.has_value();
  }

  ir::Value evaluate(const ir::Evaluator& evaluator) override {
    try {
      return *stage_entries(built_, *chunk_, kind_, persisting_with(evaluator)).as<ir::Input>()->value;
    } catch (const Error& error) {
      std::string_view cause = error.what();
      if (error.operation() == "accumulate") cause.remove_prefix(error.operation().size() + 2);
      throw Error(error.code(), "accumulate", fmt::format("chunk {} of {}: {}", number_, name_, cause),
                  error.position());
    }
  }

  void release() override {
    chunk_.reset();
    ++number_;
  }

 private:
  std::optional<ir::Expr> next() {
    const auto failure = [&](ErrorCode code, std::string_view cause) {
      return Error(code, "accumulate",
                   fmt::format("chunk {} of {} was not fetched: {}", number_, name_, cause));
    };
    try {
      return chunks_->next();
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

  const ops::Accumulation& built_;
  ScalarKind kind_;
  std::string name_;
  std::optional<Prefetcher<ir::Expr>> chunks_;
  std::optional<ir::Expr> chunk_;
  std::size_t number_ = 0;
};

class AccumulatedInput final : public runtime::SpillingInput {
 public:
  AccumulatedInput(ops::Accumulation accumulation, EntryStream stream, CsrForm form)
      : accumulation_(std::move(accumulation)), stream_(std::move(stream)), form_(form) {}

  [[nodiscard]] ir::Value resolve_within(const runtime::Memory& memory,
                                         const ir::Evaluator& evaluator) const override {
    const ops::Accumulation built = accumulation_.built(persisting_with(evaluator));
    EntrySource source(built, take_stream());
    CsrSink sink(built, form_, memory, evaluator);
    return runtime::run_stream(source, sink, memory, evaluator);
  }

 private:
  [[nodiscard]] EntryStream take_stream() const {
    if (!is_read_.exchange(true))
      return {std::exchange(stream_.next, nullptr), stream_.kind, stream_.prefetch, stream_.name};
    throw Error(ErrorCode::invalid_value, "accumulate",
                stream_.name +
                    " was read by an earlier evaluation, and cannot be read twice\n"
                    "  hint: persist its matrix, or evaluate together all that needs it");
  }

  ops::Accumulation accumulation_;
  mutable std::atomic<bool> is_read_ = false;
  mutable EntryStream stream_;  ///< Whoever sets `is_read_` takes its function.
  CsrForm form_;
};

}  // namespace

ir::Expr accumulate_stream(const ops::Accumulation& accumulation, EntryStream stream, bool sorts, bool sums) {
  const CsrForm form{accumulation.shape().index_kind, stream.kind, sorts, sums};
  stream.name = stream.name.empty() ? "the stream" : "the stream '" + stream.name + "'";
  const std::shared_ptr<const ir::DeferredInput> matrix =
      std::make_shared<const AccumulatedInput>(accumulation, std::move(stream), form);
  return ir::input(matrix, ops::matrix_type(form.index_kind, form.value_kind));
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
