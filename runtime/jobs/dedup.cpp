#include "runtime/jobs/dedup.h"

#include <future>
#include <memory>
#include <span>
#include <string>
#include <utility>

#include <fmt/core.h>

#include "runtime/graph/inputs.h"
#include "runtime/io/corpus/corpus_rereader.h"
#include "runtime/io/corpus/corpus_shards.h"
#include "runtime/io/corpus/corpus_writer.h"
#include "runtime/io/files/input_file.h"
#include "runtime/io/files/spill_buffer.h"
#include "runtime/jobs/corpus.h"
#include "runtime/system/file_error.h"

namespace spotweld::jobs {
namespace {

// A batch is a small share of the limit but for its last document, so its largest is the one to blame.
ir::Chunk sign_texts(const CompiledGraph& sign, const ir::Vector& texts, const io::BatchFacts& facts) {
  try {
    return sign.run({texts}).fields().front().vector().chunks().front();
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
SignedDocuments sign_listed(io::CorpusFiles listing, const CorpusSigning& signing, FirstReading* notes,
                            runtime::Engine& engine) {
  const ir::Expr texts = ir::variable("texts", texts_type());
  const CompiledGraph sign(engine, {texts}, signing.sign(texts));
  io::SpillBuffer words(engine.memory().limit() / 2, engine.memory());
  const std::int64_t total = listing.total_size;
  signing.report(DedupStep::read, 0, total);
  const auto sign_batch = [&](const io::SharedTexts& runs, const io::BatchFacts& facts) {
    signing.report(DedupStep::hash, facts.bytes_read, total);
    if (notes != nullptr && facts.largest_size > notes->with_largest.largest_size)
      notes->with_largest = facts;
    const ir::Chunk batch = sign_texts(sign, view_texts(runs), facts);
    words.append(std::span(batch.column.data, batch.length * sizeof(std::uint32_t)));
    signing.report(DedupStep::read, facts.bytes_read, total);
  };
  const std::size_t bytes_for_each = sizeof(io::RawRecord) + signing.samples * sizeof(std::uint32_t);
  io::CorpusReading reading = plan_reading(signing.fields, bytes_for_each, engine);
  reading.holds_texts = notes != nullptr;
  io::CorpusIndex index = io::read_documents(std::move(listing), reading, sign_batch);
  if (notes != nullptr) notes->held = std::exchange(index.texts, {});
  return {std::move(index), std::move(words).finish()};
}

/// As `CorpusSearch::run` wants them.
ir::Value read_candidates(const io::CorpusIndex& index, const io::MappedFile& held,
                          std::span<const std::int64_t> candidates, const CorpusSigning& signing,
                          const runtime::Engine& engine) {
  const auto texts = std::make_shared<const io::SomeTexts>(
      io::read_again(index, held, candidates, plan_reading(signing.fields, 1, engine),
                     [&] { signing.report(DedupStep::group, 0, index.listing.total_size); }));
  const std::string_view bytes = texts->stored.bytes;
  const ir::Chunk places{ir::Form::structs,
                         std::ssize(texts->starts),
                         {},
                         {runtime::view_of(texts->starts, texts), runtime::view_of(texts->sizes, texts)}};
  return ir::Value::Fields{
      ir::Vector(runtime::view_of(ScalarKind::u8, bytes.data(), std::ssize(bytes), texts)),
      ir::Vector(places)};
}

template <class Work>
Copies group_documents(const char* operation, std::int64_t documents, const std::string& remark,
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

std::vector<bool> are_kept(const ir::Vector& keepers) {
  const auto* numbers = reinterpret_cast<const std::int64_t*>(keepers.chunks().front().column.data);
  std::vector<bool> kept(keepers.length());
  for (std::int64_t document = 0; document < keepers.length(); ++document)
    kept[document] = numbers[document] == document;
  return kept;
}

}  // namespace

SignedDocuments sign_corpus(const CorpusSigning& signing, runtime::Engine& engine) {
  return sign_listed(io::survey_corpus(signing.paths, signing.fields.text, engine.tasks()), signing,
                     /*notes=*/nullptr, engine);
}

Copies find_duplicates(const ir::Chunk& words, std::int64_t samples, const ir::ops::DuplicateSearch& search,
                       runtime::Engine& engine) {
  return group_documents("find_duplicates", words.length / samples, "",
                         [&] { return CorpusSearch(search, engine).run(words, samples, {}); });
}

Deduplicated dedup(const CorpusSigning& signing, const ir::ops::DuplicateSearch& search,
                   const std::optional<std::filesystem::path>& output, runtime::Engine& engine) {
  io::CorpusFiles listing = io::survey_corpus(signing.paths, signing.fields.text, engine.tasks());
  if (output) io::check_copy_target(listing, *output);
  const std::int64_t total = listing.total_size;
  // Planning the search takes as long as signing fifty megabytes, so it is done meanwhile.
  std::future<CorpusSearch> planned = std::async(
      engine.options().threads != 1 ? std::launch::async | std::launch::deferred : std::launch::deferred,
      [&] { return CorpusSearch(search, engine); });
  FirstReading notes;
  SignedDocuments read = sign_listed(std::move(listing), signing, &notes, engine);

  signing.report(DedupStep::group, 0, total);
  const auto& [bytes_read, largest, largest_size] = notes.with_largest;
  const std::string remark = fmt::format(
      ", and each thread up to ten times the size of one. The largest has {} bytes, in {}{}", largest_size,
      io::input_name(largest.path), largest.line ? fmt::format(":{}", *largest.line) : "");
  const ir::Chunk words = runtime::view_of(ScalarKind::u32, read.words.bytes.data(),
                                           read.index.size() * signing.samples, read.words.owner);
  const Copies copies = group_documents("dedup", read.index.size(), remark, [&] {
    return planned.get().run(words, signing.samples, [&](std::span<const std::int64_t> candidates) {
      return read_candidates(read.index, std::exchange(notes.held, {}), candidates, signing, engine);
    });
  });

  if (output) {
    const auto advance = [&](std::int64_t bytes) { signing.report(DedupStep::write, bytes, total); };
    advance(0);
    io::write_documents(read.index, are_kept(copies.keepers), *output, engine.tasks(), advance);
  }
  return {std::move(read.index), copies};
}

}  // namespace spotweld::jobs
