#include "runtime/jobs/dataset.h"

#include <utility>

#include <spotweld/dataset.h>

#include "bindings/cpp/access.h"

namespace spotweld {

using detail::unwrap;
using detail::wrap;
namespace fast_llm = io::fast_llm;

namespace {

using Range = std::tuple<std::int32_t, std::int32_t>;

const ir::Chunk& chunk_of(const Value& vector) { return unwrap(vector).vector().chunks()[0]; }

Value vector_from(const ir::Chunk& chunk, const Type& element) {
  return wrap(ir::Vector(chunk), Type::vector(element));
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
  const Value alone =
      vector_from(jobs::only_document(file_, chunk_of(documents_), index), documents_.type().element());
  return Array<Range>(spotweld::apply("flatten", crop_ranges(AnyLazy(alone), begin, end)));
}

RangeMetadata RangeSection::metadata() const { return get_split(0, documents_.size()); }

RangeMetadata RangeSection::get_split(std::int64_t begin_index, std::int64_t end_index) const {
  const std::int64_t ranges = jobs::count_between(file_, chunk_of(documents_), begin_index, end_index);
  return {end_index - begin_index, ranges};
}

struct Dataset::State : fast_llm::File {};

Dataset::Dataset(std::shared_ptr<const State> state) : state_(std::move(state)) {}

ScalarKind Dataset::token_kind() const { return state_->documents.tokens.children[0].column.kind; }

AnyLazy Dataset::tokens() const {
  return AnyLazy(vector_from(state_->documents.tokens, Type::vector(token_kind())));
}

Array<std::int64_t> Dataset::sizes() const {
  return Array<std::int64_t>(wrap(jobs::document_sizes(state_->documents.tokens)));
}

AnyLazy Dataset::get_document(std::int64_t index, std::int64_t begin, std::int64_t end) const {
  return AnyLazy(vector_from(jobs::token_window(*state_, index, begin, end), token_kind()));
}

RangeSection Dataset::section(std::string_view name) const {
  return {state_->name, vector_from(jobs::range_section(*state_, name), Codec<Vec<Range>>::type())};
}

DatasetMetadata Dataset::metadata() const { return get_split(0, state_->documents.tokens.length); }

DatasetMetadata Dataset::get_split(std::int64_t begin_index, std::int64_t end_index) const {
  const auto count = [&](const ir::Chunk& documents) {
    return jobs::count_between(state_->name, documents, begin_index, end_index);
  };
  const std::int64_t tokens = count(state_->documents.tokens);
  DatasetMetadata split{end_index - begin_index, tokens, {}};
  for (const auto& [name, ranges] : state_->documents.ranges) split.num_ranges[name] = count(ranges);
  return split;
}

DatasetSplit Dataset::get_split_by_share(double begin_share, double end_share) const {
  const auto [begin, end] = jobs::split_by_share(*state_, begin_share, end_share);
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
  std::map<std::string, ir::Expr> sections;
  for (const auto& [name, documents] : ranges) sections.emplace(name, unwrap(documents));
  jobs::append_documents(state_->file, state_->writer, unwrap(tokens), sections,
                         detail::Access::engine(state_->context));
}

void DatasetWriter::commit() { state_->writer.commit(); }

}  // namespace spotweld
