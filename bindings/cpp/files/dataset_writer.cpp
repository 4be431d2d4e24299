#include <utility>

#include <spotweld/dataset.h>

#include "bindings/cpp/access.h"
#include "ir/ops/ranges/crop_ranges.h"
#include "ir/ops/ranges/pack.h"
#include "ir/ops/sequence/sequences.h"
#include "runtime/io/datasets/fast_llm.h"

namespace spotweld {

using detail::unwrap;
using detail::wrap;
namespace fast_llm = io::fast_llm;
namespace ops = ir::ops;

namespace {

AnyLazy narrowed(const std::string& file, const std::string& section, const AnyLazy& documents) {
  if (ops::range_kind(file, unwrap(documents)) == ScalarKind::i32) return documents;
  const ir::Failure too_wide{ErrorCode::out_of_range, file,
                             section + ": document {position} has a range with {0}, which int32 cannot hold"};
  const auto narrow = [&](const ir::Expr& end) {
    const ir::Expr small = ir::cast(ScalarKind::i32, end);
    return ir::check(ir::cast(ScalarKind::i64, small) == ops::saturated_i64(end), small, too_wide, {end});
  };
  return wrap(ops::map(unwrap(documents), [&](const ir::Expr& ranges) {
    return ops::map(ranges,
                    [&](const ir::Expr& range) { return ir::tuple({narrow(range[0]), narrow(range[1])}); });
  }));
}

}  // namespace

struct DatasetWriter::State {
  State(const std::filesystem::path& path, ScalarKind token_kind, const std::vector<std::string>& sections,
        Context evaluator)
      : file(path), context(std::move(evaluator)), writer(path, token_kind, sections) {}

  std::string file;
  Context context;
  fast_llm::Writer writer;
};

DatasetWriter::DatasetWriter(const std::filesystem::path& path, ScalarKind token_kind,
                             const std::vector<std::string>& sections, Context context)
    : state_(std::make_unique<State>(path, token_kind, sections, std::move(context))) {}
DatasetWriter::DatasetWriter(DatasetWriter&& other) noexcept = default;
DatasetWriter& DatasetWriter::operator=(DatasetWriter&& other) noexcept = default;
DatasetWriter::~DatasetWriter() = default;

void DatasetWriter::append(const AnyLazy& tokens, const std::map<std::string, AnyLazy>& ranges) {
  ops::token_kind(state_->file, unwrap(tokens));
  std::vector<AnyLazy> parts = {tokens};
  for (const auto& [name, documents] : ranges) {
    fast_llm::expect_range_section(state_->file, name);
    parts.push_back(narrowed(state_->file, name, documents));
  }
  const std::vector<Value> values = state_->context.evaluate(parts);
  auto value = values.begin();
  const auto next_chunk = [&] { return unwrap(*value++).vector().chunks()[0]; };
  fast_llm::Documents documents{next_chunk(), {}};
  for (const auto& section : ranges) documents.ranges.emplace(section.first, next_chunk());
  state_->writer.append(documents);
}

void DatasetWriter::commit() { state_->writer.commit(); }

}  // namespace spotweld
