#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "runtime/io/corpus/corpus_reader.h"

namespace spotweld::io {

/// The texts of some documents, in no order. Each document of the corpus has a start and a size.
struct SomeTexts {
  MappedFile stored;
  std::vector<std::int64_t> starts;
  std::vector<std::int64_t> sizes;
};

/// Gets the texts of `documents`, which rise and are not empty, from those that were `held` or else from
/// their files. A file that has changed is an error. `go_on` is called now and then, by one thread at a time,
/// and may throw.
[[nodiscard]] SomeTexts read_again(const CorpusIndex& index, const MappedFile& held,
                                   std::span<const std::int64_t> documents, const CorpusReading& reading,
                                   const std::function<void()>& go_on);

}  // namespace spotweld::io
