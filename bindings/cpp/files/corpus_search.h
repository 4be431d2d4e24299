#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include <spotweld/duplicate_stages.h>

namespace spotweld::detail {

/// The stages that follow the signing, as programs, between which the texts are fetched.
class CorpusSearch {
 public:
  /// Given the documents whose texts are wanted, gives {bytes, a {start, size} in them for every document}.
  using FetchTexts = std::function<Value(const Vec<std::int64_t>&)>;

  /// It plans the programs that are always needed.
  CorpusSearch(DuplicateStages stages, Context context);

  /// A search by estimates has no `fetch`.
  [[nodiscard]] Duplicates run(const SetSignatures& signatures, const FetchTexts& fetch) const;

 private:
  [[nodiscard]] Program plan_families() const;
  /// With `resumes`, it takes the progress of the other as one more argument, and finishes the long chains.
  [[nodiscard]] Program plan_copies(bool resumes) const;

  DuplicateStages stages_;
  Context context_;
  Program find_families_;
  Program find_copies_;
};

}  // namespace spotweld::detail
