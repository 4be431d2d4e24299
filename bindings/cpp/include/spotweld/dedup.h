#pragma once

// Finding the near-duplicates in a corpus. `dedup` is `sign_corpus`, `find_duplicates` and `write_corpus`.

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
  /// The least estimated Jaccard similarity of two near-duplicates, from 0 to 1.
  double threshold = 0.8;
  /// Where to write the corpus with only the first of each group.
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
  /// (lower document, higher document, estimated similarity).
  using Pair = std::tuple<std::int64_t, std::int64_t, double>;

  /// For each document, the first of its group, as `lsh_clusters` gives it.
  Vec<std::int64_t> groups;
  /// Each document that is not the first of its group, paired with the one that is. Sorted. A chain of links
  /// may join two that are less similar than the threshold.
  Vec<Pair> members;
  /// As many verified pairs, which together connect each group. Sorted.
  Vec<Pair> links;
};

/// Groups documents transitively by the candidates that are at least `threshold` similar, with bands chosen
/// for recall. It takes a band at a time, and so needs far less memory than the signatures have.
SPOTWELD_API Duplicates find_duplicates(const SetSignatures& signatures, double threshold = 0.8,
                                        const Context& context = default_context());

struct DedupResult {
  Corpus corpus;
  Duplicates duplicates;
};

/// The whole job. Options and an output that cannot be used are refused before any text is read.
SPOTWELD_API DedupResult dedup(const std::vector<std::filesystem::path>& paths,
                               const DedupOptions& options = {}, const Context& context = default_context());

}  // namespace spotweld
