#include <algorithm>

#include <fmt/core.h>
#include <unistd.h>

#include <spotweld/corpus.h>
#include <spotweld/error.h>

#include "bindings/cpp/access.h"
#include "bindings/cpp/files/corpus_access.h"
#include "runtime/io/corpus/corpus_shards.h"
#include "runtime/io/corpus/corpus_writer.h"

namespace spotweld {

using detail::CorpusAccess;

std::size_t detail::memory_budget(const Context& context) {
  const std::int64_t limit = context.options().memory_limit;
  return limit > 0 ? limit : ::sysconf(_SC_PHYS_PAGES) * ::sysconf(_SC_PAGESIZE);
}

io::CorpusReading detail::plan_reading(const JsonFields& fields, std::size_t bytes_for_each,
                                       const Context& context) {
  constexpr std::size_t kLargestBatch = std::size_t{16} << 20;
  constexpr std::size_t kMostTexts = std::size_t{1} << 30;
  const std::size_t share = memory_budget(context) / 16;
  const std::size_t batch = std::clamp<std::size_t>(share, 1, kLargestBatch);
  return {.fields = fields,
          .batch_bytes = batch,
          .batch_documents = std::max<std::size_t>(batch / bytes_for_each, 1),
          .most_held = share,
          .most_texts = std::min(2 * share, kMostTexts),
          .reads_ahead = context.options().threads != 1,
          .run = tasks_of(context)};
}

TextBatch detail::share_texts(const io::SharedTexts& runs) {
  std::vector<Value> chunks;
  for (const auto& [bytes, offsets] : *runs) {
    chunks.push_back(Value::segments(view_range(offsets, runs),
                                     Value::view(ScalarKind::u8, bytes.data(), std::ssize(bytes), 1, runs)));
  }
  return TextBatch(AnyLazy(Value::chain(Codec<Vec<std::uint8_t>>::type(), chunks)));
}

void detail::write_kept(const Corpus& corpus, const std::function<bool(std::int64_t)>& keep,
                        const std::filesystem::path& folder, const std::function<void(std::int64_t)>& advance,
                        const Context& context) {
  std::vector<bool> kept(corpus.size());
  for (std::int64_t document = 0; document < corpus.size(); ++document) kept[document] = keep(document);
  io::write_documents(CorpusAccess::unwrap(corpus), kept, folder, tasks_of(context), advance);
}

std::int64_t Corpus::size() const { return CorpusAccess::unwrap(*this).size(); }

DocumentPlace Corpus::place(std::int64_t document) const {
  if (document >= 0 && document < size()) return CorpusAccess::unwrap(*this).place(document);
  throw Error(ErrorCode::out_of_range, "corpus",
              fmt::format("there is no document {}, of {}", document, size()));
}

const std::vector<SkippedPath>& Corpus::skipped() const {
  return CorpusAccess::unwrap(*this).listing.skipped;
}

const std::vector<DocumentPlace>& Corpus::misencoded() const {
  return CorpusAccess::unwrap(*this).misencoded;
}

Corpus read_corpus(const std::vector<std::filesystem::path>& paths, const JsonFields& fields,
                   const std::function<void(const TextBatch&)>& consume, const Context& context) {
  return CorpusAccess::wrap(
      io::read_documents(io::survey_corpus(paths, fields.text, detail::tasks_of(context)),
                         detail::plan_reading(fields, sizeof(io::RawRecord), context),
                         [&](const io::SharedTexts& runs, const io::BatchFacts& /*facts*/) {
                           consume(detail::share_texts(runs));
                         }));
}

void write_corpus(const Corpus& corpus, const std::function<bool(std::int64_t)>& keep,
                  const std::filesystem::path& folder, const Context& context) {
  detail::write_kept(corpus, keep, folder, [](std::int64_t /*bytes*/) {}, context);
}

}  // namespace spotweld
