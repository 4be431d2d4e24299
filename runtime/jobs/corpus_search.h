#pragma once

#include <cstdint>
#include <functional>
#include <span>

#include "ir/ops/similarity/search/near_duplicates.h"
#include "runtime/jobs/compiled_graph.h"

namespace spotweld::jobs {

struct Copies {
  ir::Vector keepers;  ///< For each document, the i64 number of the kept one that it copies, or its own.
  ir::Vector members;  ///< As `ir::ops::kCopies`.
};

/// The stages that follow the signing, as programs, between which the texts are fetched.
class CorpusSearch {
 public:
  /// Given the documents whose texts are wanted, gives {bytes, a {start, size} in them for every document}.
  using FetchTexts = std::function<ir::Value(std::span<const std::int64_t>)>;

  /// It plans the programs that are always needed, and borrows `engine`.
  CorpusSearch(ir::ops::DuplicateSearch search, runtime::Engine& engine);

  /// `words` are the packed u32s of the signatures of sets. A search by estimates has no `fetch`.
  [[nodiscard]] Copies run(const ir::Chunk& words, std::int64_t samples, const FetchTexts& fetch) const;

 private:
  [[nodiscard]] CompiledGraph plan_families() const;
  /// With `resumes`, it takes the progress of the other as one more argument, and finishes the long chains.
  [[nodiscard]] CompiledGraph plan_copies(bool resumes) const;

  ir::ops::DuplicateSearch search_;
  runtime::Engine* engine_;
  CompiledGraph find_families_;
  CompiledGraph find_copies_;
};

}  // namespace spotweld::jobs
