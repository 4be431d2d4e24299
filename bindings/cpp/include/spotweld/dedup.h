#pragma once

// Finding the near-duplicates among texts in memory, or in a corpus.

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <tuple>
#include <vector>

#include <spotweld/corpus.h>
#include <spotweld/minhash.h>
#include <spotweld/shingles.h>

namespace spotweld {

/// How texts become signatures, which find the pairs that are worth an exact test.
struct SigningOptions {
  ShingleOptions shingles;
  /// Of `MinHash`.
  std::int64_t samples = 128;
  std::uint32_t seed = 1;
};

/// For each of an array of texts, the kept text that it copies, or itself. Texts are taken in order, and each
/// is kept unless the exact Jaccard similarity of its shingles with a kept one's reaches `threshold`. A text
/// of fewer than two shingles copies only one that is equal but for case, white space and NFKC.
SPOTWELD_API Array<std::int64_t> near_duplicates(const AnyLazy& texts, double threshold = 0.8,
                                                 const SigningOptions& options = {});

enum class DedupStep : std::uint8_t { read, hash, group, write };

struct DedupProgress {
  DedupStep step = DedupStep::read;  ///< Reading and hashing take turns.
  std::int64_t bytes = 0;            ///< Of the stored files, read by this step so far.
  std::int64_t total_bytes = 0;      ///< A pipe's do not count.
};

struct DedupOptions {
  JsonFields fields;
  ShingleOptions shingles;
  /// Of `MinHash`.
  std::int64_t samples = 128;
  std::uint32_t seed = 1;
  /// The least Jaccard similarity of two near-duplicates, from 0 to 1.
  double threshold = 0.8;
  /// Where to write the corpus with only the documents that are kept.
  std::optional<std::filesystem::path> output;
  /// Called by one thread at a time. What it throws ends the work, and reaches the caller.
  std::function<void(const DedupProgress&)> progress;
};

struct SignedCorpus {
  Corpus corpus;
  SetSignatures signatures;  ///< A row for each document.
};

/// Streams a corpus through `shingles` and `MinHash`. Signatures that pass half of the context's memory
/// limit, or without one half of the machine's memory, lie in a mapped temporary file. It ignores `threshold`
/// and `output`.
SPOTWELD_API SignedCorpus sign_corpus(const std::vector<std::filesystem::path>& paths,
                                      const DedupOptions& options = {},
                                      const Context& context = default_context());

struct Duplicates {
  /// (kept document, later document, similarity).
  using Pair = std::tuple<std::int64_t, std::int64_t, double>;

  /// For each document, the kept one that it copies, or itself.
  Vec<std::int64_t> groups;
  /// Each document that is not kept, with the one that it copies. Sorted.
  Vec<Pair> members;
  /// The verified pairs that connect each group. Groups are stars, so these are the members.
  Vec<Pair> links;
};

/// The groups of `lsh_clusters`, with their estimated similarities. To delete documents, use `dedup`.
SPOTWELD_API Duplicates find_duplicates(const SetSignatures& signatures, double threshold = 0.8,
                                        const Context& context = default_context());

struct DedupResult {
  Corpus corpus;
  Duplicates duplicates;
};

/// `near_duplicates` of a corpus, which it may also write again. Options and an output that cannot be used
/// are refused before any text is read.
SPOTWELD_API DedupResult dedup(const std::vector<std::filesystem::path>& paths,
                               const DedupOptions& options = {}, const Context& context = default_context());

}  // namespace spotweld
