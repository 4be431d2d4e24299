#pragma once

// What corpus.h and dedup.h share.

#include <memory>
#include <utility>

#include <spotweld/corpus.h>

#include "runtime/io/corpus/corpus_reader.h"

namespace spotweld::detail {

struct CorpusAccess {
  static Corpus wrap(io::CorpusIndex index) {
    return Corpus(std::make_shared<const io::CorpusIndex>(std::move(index)));
  }
  static const io::CorpusIndex& unwrap(const Corpus& corpus) {
    return *static_cast<const io::CorpusIndex*>(corpus.index_.get());
  }
};

}  // namespace spotweld::detail
