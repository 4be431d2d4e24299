#include <algorithm>
#include <ranges>
#include <utility>

#include <fmt/format.h>

#include <spotweld/arithmetic.h>
#include <spotweld/dataset.h>

#include "bindings/cpp/access.h"
#include "runtime/io/datasets/fast_llm.h"
#include "runtime/system/file_error.h"

namespace spotweld {

using detail::unwrap;
using detail::wrap;
using io::fail;
namespace fast_llm = io::fast_llm;

namespace {

using Range = std::tuple<std::int32_t, std::int32_t>;

const ir::Chunk& chunk_of(const Value& vector) { return unwrap(vector).vector().chunks()[0]; }

Value vector_from(const ir::Chunk& chunk, const Type& element) {
  return wrap(ir::Vector(chunk), Type::vector(element));
}

ir::Chunk without_ranges(std::int64_t documents) {
  ir::Chunk chunk = ir::Chunk::empty(Codec<Vec<Range>>::type());
  chunk.length = documents;
  chunk.column.stride = 0;  // Every offset is the empty chunk's one zero.
  return chunk;
}

/// How many elements the documents `[begin, end)` hold.
std::int64_t count_between(const std::string& file, const ir::Chunk& documents, std::int64_t begin,
                           std::int64_t end) {
  if (begin < 0 || begin > end || end > documents.length) {
    fail(file,
         fmt::format("the split [{}, {}) does not lie inside the {} documents", begin, end, documents.length),
         ErrorCode::out_of_range);
  }
  return documents.offset(end) - documents.offset(begin);
}

/// The elements of one document, with nothing else of the file for a GPU to copy.
ir::Chunk document_of(const std::string& file, const ir::Chunk& documents, std::int64_t index) {
  if (index < 0 || index >= documents.length) {
    fail(file, fmt::format("there is no document {}: there are {}, counted from 0", index, documents.length),
         ErrorCode::out_of_range);
  }
  return documents.children[0].slice(documents.offset(index),
                                     count_between(file, documents, index, index + 1));
}

std::int64_t nearest_boundary(const ir::Chunk& documents, double share) {
  if (share == 1) return documents.length;
  const auto distance = [&, target = share *
                                     static_cast<double>(documents.children[0].length)](std::int64_t index) {
    return static_cast<double>(documents.offset(index)) - target;
  };
  const auto first_at = [&](double least) {
    const auto indices = std::views::iota(std::int64_t{0}, documents.length + 1);
    return *std::ranges::lower_bound(indices, least, {}, distance);
  };
  const std::int64_t above = first_at(0);
  return above == 0 || distance(above) < -distance(above - 1) ? above : first_at(distance(above - 1));
}

}  // namespace

RangeMetadata blend_metadata(const std::vector<RangeMetadata>& parts) {
  RangeMetadata sum;
  for (const RangeMetadata& part : parts) {
    sum.num_documents += part.num_documents;
    sum.num_ranges += part.num_ranges;
  }
  return sum;
}

DatasetMetadata blend_metadata(const std::vector<DatasetMetadata>& parts) {
  DatasetMetadata sum;
  for (const DatasetMetadata& part : parts) {
    sum.num_documents += part.num_documents;
    sum.num_tokens += part.num_tokens;
    for (const auto& [section, count] : part.num_ranges) sum.num_ranges[section] += count;
  }
  return sum;
}

RangeSection::RangeSection(std::string file, Value documents)
    : file_(std::move(file)), documents_(std::move(documents)) {}

Lazy<Ranges<std::int32_t>> RangeSection::ranges() const {
  return Lazy<Ranges<std::int32_t>>(AnyLazy(documents_));
}

Array<Range> RangeSection::get_document(std::int64_t index, std::int64_t begin, std::int64_t end) const {
  const ir::Chunk ranges = document_of(file_, chunk_of(documents_), index);
  const ir::Column offsets = ir::own_column(ScalarKind::i64, std::vector<std::int64_t>{0, ranges.length});
  const Value alone = vector_from({ir::Form::vectors, 1, offsets, {ranges}}, documents_.type().element());
  return Array<Range>(detail::flatten(crop_ranges(AnyLazy(alone), begin, end)));
}

RangeMetadata RangeSection::metadata() const { return get_split(0, documents_.size()); }

RangeMetadata RangeSection::get_split(std::int64_t begin_index, std::int64_t end_index) const {
  const std::int64_t ranges = count_between(file_, chunk_of(documents_), begin_index, end_index);
  return {end_index - begin_index, ranges};
}

struct Dataset::State : fast_llm::File {};

Dataset::Dataset(std::shared_ptr<const State> state) : state_(std::move(state)) {}

ScalarKind Dataset::token_kind() const { return state_->documents.tokens.children[0].column.kind; }

AnyLazy Dataset::tokens() const {
  return AnyLazy(vector_from(state_->documents.tokens, Type::vector(token_kind())));
}

Array<std::int64_t> Dataset::sizes() const {
  // From the offsets alone, so that a GPU is sent no tokens.
  const ir::Chunk& documents = state_->documents.tokens;
  const auto offsets_from = [&](std::int64_t first) {
    const ir::Chunk offsets =
        ir::Chunk::of(documents.column, documents.length + 1).slice(first, documents.length);
    return Array<std::int64_t>(AnyLazy(vector_from(offsets, ScalarKind::i64)));
  };
  return offsets_from(1) - offsets_from(0);
}

AnyLazy Dataset::get_document(std::int64_t index, std::int64_t begin, std::int64_t end) const {
  const ir::Chunk tokens = document_of(state_->name, state_->documents.tokens, index);
  if (begin < 0 || begin > end || end > tokens.length) {
    fail(state_->name,
         fmt::format("the window [{}, {}) does not lie inside document {}, which has {} tokens", begin, end,
                     index, tokens.length),
         ErrorCode::out_of_range);
  }
  return AnyLazy(vector_from(tokens.slice(begin, end - begin), token_kind()));
}

RangeSection Dataset::section(std::string_view name) const {
  fast_llm::expect_range_section(state_->name, name);
  const auto& [tokens, sections] = state_->documents;
  const auto found = sections.find(name);
  return {state_->name, vector_from(found == sections.end() ? without_ranges(tokens.length) : found->second,
                                    Codec<Vec<Range>>::type())};
}

DatasetMetadata Dataset::metadata() const { return get_split(0, state_->documents.tokens.length); }

DatasetMetadata Dataset::get_split(std::int64_t begin_index, std::int64_t end_index) const {
  const auto count = [&](const ir::Chunk& documents) {
    return count_between(state_->name, documents, begin_index, end_index);
  };
  const std::int64_t tokens = count(state_->documents.tokens);
  DatasetMetadata split{end_index - begin_index, tokens, {}};
  for (const auto& [name, ranges] : state_->documents.ranges) split.num_ranges[name] = count(ranges);
  return split;
}

DatasetSplit Dataset::get_split_by_share(double begin_share, double end_share) const {
  if (!(0 <= begin_share && begin_share <= end_share && end_share <= 1)) {
    fail(state_->name, fmt::format("the shares {} and {} do not rise from 0 to 1", begin_share, end_share),
         ErrorCode::out_of_range);
  }
  const ir::Chunk& documents = state_->documents.tokens;
  const std::int64_t begin = nearest_boundary(documents, begin_share);
  const std::int64_t end = nearest_boundary(documents, end_share);
  return {begin, end, get_split(begin, end)};
}

Dataset open_dataset(const std::filesystem::path& path) {
  return Dataset(std::make_shared<const Dataset::State>(Dataset::State{fast_llm::read(path)}));
}

RangeSection open_ranges(const std::filesystem::path& path, std::string_view section) {
  return open_dataset(path).section(section);
}

AnyLazy pack(const Dataset& dataset, const AnyLazy& order, std::int64_t length, const PackOptions& options) {
  const RangeSection spans = dataset.section();
  return spans.metadata().num_ranges == 0 ? pack(dataset.tokens(), order, length, options)
                                          : pack(dataset.tokens(), spans.ranges(), order, length, options);
}

}  // namespace spotweld
