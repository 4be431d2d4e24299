#include <functional>
#include <future>
#include <span>
#include <string>
#include <utility>

#include <fmt/core.h>

#include <spotweld/dedup.h>
#include <spotweld/duplicate_stages.h>
#include <spotweld/error.h>

#include "bindings/cpp/access.h"
#include "bindings/cpp/files/corpus_access.h"
#include "bindings/cpp/files/corpus_search.h"
#include "runtime/io/corpus/corpus_rereader.h"
#include "runtime/io/corpus/corpus_shards.h"
#include "runtime/io/files/input_file.h"
#include "runtime/io/files/spill_buffer.h"
#include "runtime/system/file_error.h"

namespace spotweld {
namespace {

using detail::CorpusSearch;
using detail::DuplicateStages;

void report(const DedupOptions& options, DedupStep step, std::int64_t bytes, std::int64_t total_bytes) {
  if (options.progress) options.progress({step, bytes, total_bytes});
}

// A batch is a small share of the limit but for its last document, so its largest is the one to blame.
SetSignatures sign_texts(const Program& sign, const TextBatch& texts, const io::BatchFacts& facts) {
  try {
    return sign(texts)[0].as<SetSignatures>();
  } catch (const Error& error) {
    if (error.code() != ErrorCode::out_of_memory) throw;
    const std::string file = io::input_name(facts.largest.path);
    const std::string message = fmt::format(
        "cannot hash this document of {} bytes: {}\n  hint: raise the memory limit, or split the document",
        facts.largest_size, error.what());
    if (facts.largest.line) io::fail_at_line(file, *facts.largest.line, message, error.code());
    io::fail(file, message, error.code());
  }
}

/// What the exact test needs to know of it.
struct FirstReading {
  io::MappedFile held;
  io::BatchFacts with_largest;  ///< The batch that has the largest document.
};

/// Fills in `notes`, unless that is null.
SignedCorpus sign_listed(io::CorpusFiles listing, const DedupOptions& options,
                         const std::function<AnyLazy(const AnyLazy&)>& signatures_of, FirstReading* notes,
                         const Context& context) {
  const AnyLazy texts = parameter("texts", Codec<Vec<Vec<std::uint8_t>>>::type());
  const Program sign = context.compile({texts}, {signatures_of(texts)});
  io::SpillBuffer words(detail::memory_budget(context) / 2);
  const std::int64_t total = listing.total_size;
  report(options, DedupStep::read, 0, total);
  const auto sign_batch = [&](const io::SharedTexts& runs, const io::BatchFacts& facts) {
    report(options, DedupStep::hash, facts.bytes_read, total);
    if (notes != nullptr && facts.largest_size > notes->with_largest.largest_size)
      notes->with_largest = facts;
    words.append(std::as_bytes(sign_texts(sign, detail::share_texts(runs), facts).data()));
    report(options, DedupStep::read, facts.bytes_read, total);
  };
  const std::size_t bytes_for_each = sizeof(io::RawRecord) + options.samples * sizeof(std::uint32_t);
  io::CorpusReading reading = detail::plan_reading(options.fields, bytes_for_each, context);
  reading.holds_texts = notes != nullptr;
  io::CorpusIndex index = io::read_documents(std::move(listing), reading, sign_batch);
  if (notes != nullptr) notes->held = std::exchange(index.texts, {});
  const Corpus corpus = detail::CorpusAccess::wrap(std::move(index));
  const io::MappedFile stored = std::move(words).finish();
  return {
      corpus,
      SetSignatures({ScalarKind::u32, {corpus.size(), options.samples}, {stored.owner, stored.bytes.data()}},
                    {SignatureScheme::affine32, options.seed, options.shingles})};
}

/// As `CorpusSearch::run` wants them.
Value read_candidates(const Corpus& corpus, const io::MappedFile& held, const Vec<std::int64_t>& candidates,
                      const DedupOptions& options, const Context& context) {
  const io::CorpusIndex& index = detail::CorpusAccess::unwrap(corpus);
  const auto texts = std::make_shared<const io::SomeTexts>(io::read_again(
      index, held, {candidates.data(), candidates.size()}, detail::plan_reading(options.fields, 1, context),
      [&] { report(options, DedupStep::group, 0, index.listing.total_size); }));
  const std::string_view bytes = texts->stored.bytes;
  return Value::structure(
      {Value::view(ScalarKind::u8, bytes.data(), std::ssize(bytes), 1, texts),
       Value::zip({detail::view_range(texts->starts, texts), detail::view_range(texts->sizes, texts)})});
}

template <class Work>
Duplicates group_documents(const char* operation, std::int64_t documents, const std::string& remark,
                           const Work& work) {
  try {
    return work();
  } catch (const Error& error) {
    if (error.code() != ErrorCode::out_of_memory) throw;
    throw Error(error.code(), operation,
                fmt::format("{}\n  hint: grouping needs 120 to 1,000 bytes for each of the {} documents{}",
                            error.what(), documents, remark));
  }
}

}  // namespace

Array<std::int64_t> near_duplicates(const AnyLazy& texts, double threshold, const SigningOptions& options) {
  const auto stages = DuplicateStages::exact("near_duplicates", threshold, options);
  const AnyLazy signatures = stages.sign(texts);
  return stages.keepers(signatures, stages.families(signatures), texts);
}

SignedCorpus sign_corpus(const std::vector<std::filesystem::path>& paths, const DedupOptions& options,
                         const Context& context) {
  const MinHash generator(options.samples, options.seed);
  return sign_listed(
      io::survey_corpus(paths, options.fields.text, detail::tasks_of(context)), options,
      [&](const AnyLazy& texts) { return generator(shingles(texts, options.shingles)); },
      /*notes=*/nullptr, context);
}

Duplicates find_duplicates(const SetSignatures& signatures, double threshold, const Context& context) {
  const auto stages = DuplicateStages::estimated("find_duplicates", threshold, std::nullopt);
  return group_documents("find_duplicates", signatures.rows(), "",
                         [&] { return CorpusSearch(stages, context).run(signatures, {}); });
}

DedupResult dedup(const std::vector<std::filesystem::path>& paths, const DedupOptions& options,
                  const Context& context) {
  const auto stages =
      DuplicateStages::exact("dedup", options.threshold, {options.shingles, options.samples, options.seed});
  io::CorpusFiles listing = io::survey_corpus(paths, options.fields.text, detail::tasks_of(context));
  if (options.output) io::check_copy_target(listing, *options.output);
  const std::int64_t total = listing.total_size;
  // Planning the search takes as long as signing fifty megabytes, so it is done meanwhile.
  std::future<CorpusSearch> planned = std::async(
      context.options().threads != 1 ? std::launch::async | std::launch::deferred : std::launch::deferred,
      [&] { return CorpusSearch(stages, context); });
  FirstReading notes;
  const SignedCorpus read = sign_listed(
      std::move(listing), options, [&](const AnyLazy& texts) { return stages.sign(texts); }, &notes, context);

  report(options, DedupStep::group, 0, total);
  const auto& [bytes_read, largest, largest_size] = notes.with_largest;
  const std::string remark = fmt::format(
      ", and each thread up to ten times the size of one. The largest has {} bytes, in {}{}", largest_size,
      io::input_name(largest.path), largest.line ? fmt::format(":{}", *largest.line) : "");
  const Duplicates duplicates = group_documents("dedup", read.corpus.size(), remark, [&] {
    return planned.get().run(read.signatures, [&](const Vec<std::int64_t>& candidates) {
      return read_candidates(read.corpus, std::exchange(notes.held, {}), candidates, options, context);
    });
  });

  if (options.output) {
    const auto advance = [&](std::int64_t bytes) { report(options, DedupStep::write, bytes, total); };
    advance(0);
    detail::write_kept(
        read.corpus, [&](std::int64_t document) { return duplicates.groups[document] == document; },
        *options.output, advance, context);
  }
  return {read.corpus, duplicates};
}

}  // namespace spotweld
