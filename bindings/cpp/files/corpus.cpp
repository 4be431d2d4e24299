
#include "runtime/jobs/corpus.h"

#include <fmt/core.h>

#include <spotweld/corpus.h>
#include <spotweld/error.h>

#include "bindings/cpp/access.h"
#include "bindings/cpp/files/corpus_access.h"
#include "runtime/io/corpus/corpus_shards.h"
#include "runtime/io/corpus/corpus_writer.h"

namespace spotweld {

using detail::CorpusAccess;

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
  return CorpusAccess::wrap(io::read_documents(
      io::survey_corpus(paths, fields.text, detail::tasks_of(context)),
      jobs::plan_reading(fields, sizeof(io::RawRecord), detail::Access::engine(context)),
      [&](const io::SharedTexts& runs, const io::BatchFacts& /*facts*/) {
        consume(TextBatch(AnyLazy(detail::wrap(jobs::view_texts(runs), jobs::texts_type()))));
      }));
}

void write_corpus(const Corpus& corpus, const std::function<bool(std::int64_t)>& keep,
                  const std::filesystem::path& folder, const Context& context) {
  std::vector<bool> kept(corpus.size());
  for (std::int64_t document = 0; document < corpus.size(); ++document) kept[document] = keep(document);
  io::write_documents(CorpusAccess::unwrap(corpus), kept, folder, detail::tasks_of(context),
                      [](std::int64_t /*bytes*/) {});
}

}  // namespace spotweld
