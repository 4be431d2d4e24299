#include <span>
#include <string>
#include <utility>

#include <fmt/core.h>

#include <spotweld/dedup.h>
#include <spotweld/error.h>
#include <spotweld/lsh.h>

#include "bindings/cpp/access.h"
#include "bindings/cpp/corpus_access.h"
#include "ir/ops/duplicates.h"
#include "runtime/formats/failure.h"
#include "runtime/formats/input_file.h"
#include "runtime/formats/spill_buffer.h"

namespace spotweld {
namespace {

void report(const DedupOptions& options, DedupStep step, std::int64_t bytes, std::int64_t total_bytes) {
  if (options.progress) options.progress({step, bytes, total_bytes});
}

void check_threshold(const char* operation, double threshold) {
  if (threshold >= 0 && threshold <= 1) return;
  throw Error(ErrorCode::invalid_value, operation,
              fmt::format("the threshold is {}, outside 0..1", threshold));
}

// A batch is a small share of the limit but for its last document, so its largest is the one to blame.
SetSignatures sign_texts(const Program& sign, const TextBatch& texts, const formats::BatchFacts& facts) {
  try {
    return sign(texts)[0].as<SetSignatures>();
  } catch (const Error& error) {
    if (error.code() != ErrorCode::out_of_memory) throw;
    const std::string file = formats::input_name(facts.largest.path);
    const std::string message = fmt::format(
        "cannot hash this document of {} bytes: {}\n  hint: raise the memory limit, or split the document",
        facts.largest_size, error.what());
    if (facts.largest.line) formats::fail_at_line(file, *facts.largest.line, message, error.code());
    formats::fail(file, message, error.code());
  }
}

SignedCorpus sign_listed(formats::CorpusFiles listing, const DedupOptions& options, const Context& context) {
  const AnyLazy texts = parameter("texts", Codec<Vec<Vec<std::uint8_t>>>::type());
  const Program sign =
      context.compile({texts}, {MinHash(options.samples, options.seed)(shingles(texts, options.shingles))});
  formats::SpillBuffer words(detail::memory_budget(context) / 2);
  const std::int64_t total = listing.total_size;
  report(options, DedupStep::read, 0, total);
  const auto sign_batch = [&](std::vector<formats::TextRun> runs, const formats::BatchFacts& facts) {
    report(options, DedupStep::hash, facts.bytes_read, total);
    words.append(std::as_bytes(sign_texts(sign, detail::share_texts(std::move(runs)), facts).data()));
    report(options, DedupStep::read, facts.bytes_read, total);
  };
  const std::size_t bytes_for_each = sizeof(formats::RawRecord) + options.samples * sizeof(std::uint32_t);
  const Corpus corpus = detail::CorpusAccess::wrap(formats::read_documents(
      std::move(listing), detail::plan_reading(options.fields, bytes_for_each, context), sign_batch));
  const formats::MappedFile stored = std::move(words).finish();
  return {corpus,
          SetSignatures(
              {ScalarKind::u32, {corpus.size(), options.samples}, {stored.owner, stored.bytes.data()}})};
}

}  // namespace

SignedCorpus sign_corpus(const std::vector<std::filesystem::path>& paths, const DedupOptions& options,
                         const Context& context) {
  return sign_listed(formats::list_corpus(paths), options, context);
}

Duplicates find_duplicates(const SetSignatures& signatures, double threshold, const Context& context) {
  using detail::unwrap;
  using Pairs = Vec<Duplicates::Pair>;
  check_threshold("find_duplicates", threshold);
  const Bands bands = lsh_bands(threshold, signatures.samples(), BandRule::recall);
  const Lazy<std::tuple<Vec<std::int64_t>, Pairs, Pairs>> found(detail::wrap(ir::ops::find_duplicates(
      unwrap(lazy(signatures)), unwrap(lazy(threshold)), unwrap(spotweld::tuple(bands.count, bands.size)))));
  try {
    const auto [groups, members, links] = context.evaluate(found);
    return {groups, members, links};
  } catch (const Error& error) {
    if (error.code() != ErrorCode::out_of_memory) throw;
    throw Error(error.code(), "find_duplicates",
                fmt::format("{}\n  hint: grouping needs 120 to 400 bytes for each of the {} documents",
                            error.what(), signatures.rows()));
  }
}

DedupResult dedup(const std::vector<std::filesystem::path>& paths, const DedupOptions& options,
                  const Context& context) {
  check_threshold("dedup", options.threshold);
  formats::CorpusFiles listing = formats::list_corpus(paths);
  if (options.output) formats::check_copy_target(listing, *options.output);
  const std::int64_t total = listing.total_size;
  const SignedCorpus read = sign_listed(std::move(listing), options, context);

  report(options, DedupStep::group, 0, total);
  const Duplicates duplicates = find_duplicates(read.signatures, options.threshold, context);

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
