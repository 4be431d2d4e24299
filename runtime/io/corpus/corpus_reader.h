#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "ir/data/source.h"
#include "runtime/io/corpus/corpus_scanner.h"
#include "runtime/io/files/mapped_file.h"
#include "runtime/memory/memory.h"

namespace spotweld::io {

/// Documents that lie end to end.
struct TextRun {
  std::string bytes;
  std::vector<std::int64_t> offsets = {0};
};

using SharedTexts = std::shared_ptr<const std::vector<TextRun>>;

/// All that is kept of a corpus once it has been read.
struct CorpusIndex {
  struct Entry {
    std::int64_t line = 0;    ///< 0 for a whole file.
    std::int64_t id_end = 0;  ///< An id is stored with one more byte before it, so none takes no bytes.
    /// Where the text is among `texts`, or else the line in its file. With no size, neither is known.
    std::int64_t start = 0;
    std::int64_t size : 63 = 0;
    bool is_held : 1 = false;
  };

  [[nodiscard]] std::int64_t size() const { return std::ssize(entries.bytes) / std::int64_t{sizeof(Entry)}; }
  [[nodiscard]] Entry entry(std::int64_t document) const;
  [[nodiscard]] std::size_t file_of(std::int64_t document) const;
  [[nodiscard]] DocumentPlace place(std::int64_t document) const;

  CorpusFiles listing;
  std::vector<FileFacts> facts;  ///< One for each file.
  MappedFile entries;
  MappedFile ids;
  MappedFile texts;
  std::vector<DocumentPlace> misencoded;
};

struct CorpusReading {
  JsonFields fields;
  /// A batch ends with the document that reaches either of these.
  std::size_t batch_bytes = 0;
  std::size_t batch_documents = 0;
  std::size_t most_held = 0;   ///< The bytes of entries, and of ids, past which they spill.
  std::size_t most_texts = 0;  ///< The same for texts that are held, or read again.
  /// Whether to hold texts for `read_again`: those of streams, and for as long as they fit in memory, those
  /// of compressed files and of a corpus that is small.
  bool holds_texts = false;
  bool reads_ahead =
      false;         ///< Whether a thread of its own reads the next batch meanwhile, and one stores this.
  ir::RunTasks run;  ///< Parses lines.
  const runtime::Memory* memory = nullptr;  ///< Gives the room to spill to.
};

struct BatchFacts {
  std::int64_t bytes_read = 0;  ///< Of the stored files, in this batch and those before it.
  DocumentPlace largest;        ///< Without its id.
  std::size_t largest_size = 0;
};

/// Hands each batch of documents to `consume` on the calling thread. It is an error if there are files, and
/// none of them is text, or if the first records of a shard all lack a field.
[[nodiscard]] CorpusIndex read_documents(
    CorpusFiles listing, const CorpusReading& reading,
    const std::function<void(const SharedTexts&, const BatchFacts&)>& consume);

}  // namespace spotweld::io
