#pragma once

// Documents in text files and in JSON Lines, plain, gzip or zstd. docs/formats.md has the rules.

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <utility>
#include <vector>

#include <spotweld/context.h>
#include <spotweld/corpus_types.h>

namespace spotweld {
namespace detail {
struct CorpusAccess;
}

/// What is kept of a corpus that has been read: where each document is, but not its text. Documents are
/// numbered from 0, as they were read. Cheap to copy.
class SPOTWELD_API Corpus {
 public:
  [[nodiscard]] std::int64_t size() const;
  [[nodiscard]] DocumentPlace place(std::int64_t document) const;
  /// What was found, but not read.
  [[nodiscard]] const std::vector<SkippedPath>& skipped() const;
  /// The text files that are neither UTF-8 nor UTF-16, each with its first such line. They were read as
  /// bytes.
  [[nodiscard]] const std::vector<DocumentPlace>& misencoded() const;

 private:
  friend struct detail::CorpusAccess;
  explicit Corpus(std::shared_ptr<const void> index) : index_(std::move(index)) {}

  std::shared_ptr<const void> index_;
};

/// Some documents in order, as UTF-8 or whatever bytes their files hold. It owns them.
using TextBatch = Array<Vec<std::uint8_t>>;

/// Reads files, folders, pipes and "-", and hands the documents to `consume` on the calling thread. A batch
/// has about 16 MiB, or a sixteenth of the context's memory limit, and the next is read meanwhile.
SPOTWELD_API Corpus read_corpus(const std::vector<std::filesystem::path>& paths, const JsonFields& fields,
                                const std::function<void(const TextBatch&)>& consume,
                                const Context& context = default_context());

/// Reads the corpus again, and writes the documents that `keep` accepts to `folder`, byte for byte, with the
/// same layout and compression. The folder appears whole or not at all. It must be new or empty, and lie in
/// no folder of the corpus. A file that has changed since it was read is an error.
SPOTWELD_API void write_corpus(const Corpus& corpus, const std::function<bool(std::int64_t)>& keep,
                               const std::filesystem::path& folder,
                               const Context& context = default_context());

}  // namespace spotweld
