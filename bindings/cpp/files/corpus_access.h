#pragma once

// What corpus.h and dedup.h share.

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <utility>
#include <vector>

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

/// The context's memory limit, or else the machine's memory.
std::size_t memory_budget(const Context& context);

/// Bounds a batch's text, and also what is made of it, at `bytes_for_each` document.
io::CorpusReading plan_reading(const JsonFields& fields, std::size_t bytes_for_each, const Context& context);

TextBatch share_texts(const io::SharedTexts& runs);

/// `write_corpus`, which tells `advance` how many stored bytes it has read.
void write_kept(const Corpus& corpus, const std::function<bool(std::int64_t)>& keep,
                const std::filesystem::path& folder, const std::function<void(std::int64_t)>& advance,
                const Context& context);

}  // namespace spotweld::detail
