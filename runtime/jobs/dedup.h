#pragma once

// Signing a corpus, and finding the near-duplicates in it. <spotweld/dedup.h> has the contracts.

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <vector>

#include "runtime/io/corpus/corpus_reader.h"
#include "runtime/jobs/corpus_search.h"

namespace spotweld::jobs {

enum class DedupStep : std::uint8_t { read, hash, group, write };

struct CorpusSigning {
  std::vector<std::filesystem::path> paths;
  JsonFields fields;
  /// Gives the signatures of a vector of texts, with `samples` u32s for each.
  ir::UnaryFunction sign;
  std::int64_t samples = 0;
  /// Takes the stored bytes that the step has read, and their total.
  std::function<void(DedupStep, std::int64_t, std::int64_t)> report;
};

struct SignedDocuments {
  io::CorpusIndex index;
  io::MappedFile words;  ///< Those of all the signatures, end to end.
};

SignedDocuments sign_corpus(const CorpusSigning& signing, runtime::Engine& engine);

/// `search` must go by estimates.
Copies find_duplicates(const ir::Chunk& words, std::int64_t samples, const ir::ops::DuplicateSearch& search,
                       runtime::Engine& engine);

struct Deduplicated {
  io::CorpusIndex index;
  Copies copies;
};

/// `search` must be exact, and `signing` the one that it needs.
Deduplicated dedup(const CorpusSigning& signing, const ir::ops::DuplicateSearch& search,
                   const std::optional<std::filesystem::path>& output, runtime::Engine& engine);

}  // namespace spotweld::jobs
