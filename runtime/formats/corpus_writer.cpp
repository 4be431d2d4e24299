#include "runtime/formats/corpus_writer.h"

#include <algorithm>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>

#include "runtime/formats/digested_file.h"
#include "runtime/formats/exact_lines.h"
#include "runtime/formats/failure.h"
#include "runtime/formats/output_folder.h"
#include "runtime/formats/packer.h"
#include "runtime/formats/text_source.h"

namespace spotweld::formats {
namespace {

namespace fs = std::filesystem;

/// The second reading of one file.
class FileCopy {
 public:
  /// `advance` is told how many more stored bytes have been read.
  FileCopy(const fs::path& path, const FileFacts& facts, std::function<void(std::int64_t)> advance)
      : owned_(std::make_unique<DigestedFile>(path)),
        stored_(*owned_),
        facts_(facts),
        advance_(std::move(advance)) {}

  void copy_whole(const OutputFolder::Write& write) {
    std::string block(kBlockSize, '\0');
    while (const std::size_t count = stored_.read(block)) {
      write({block.data(), count});
      report();
    }
    check_digest();
  }

  void copy_lines(const CorpusIndex& index, const std::vector<bool>& kept, const OutputFolder::Write& write) {
    InputFile input(std::move(owned_));
    const std::unique_ptr<Packer> packer = Packer::make(input.compression(), write);
    const TextSource text(input);
    packer->write(text.mark(), /*is_last=*/false);
    ExactLines lines(input, text.utf16());
    std::int64_t document = facts_.first_document;
    const std::int64_t end = document + facts_.documents;
    std::int64_t number = 1;
    for (std::string_view line = lines.next(); !line.empty(); line = lines.next(), ++number) {
      const bool is_document = document < end && index.entry(document).line == number;
      if (!is_document || kept[document]) packer->write(line, /*is_last=*/false);
      if (is_document) ++document;
      report();
    }
    packer->write({}, /*is_last=*/true);
    check_digest();
  }

 private:
  void report() {
    if (const std::int64_t read = stored_.bytes_read(); read > reported_)
      advance_(read - std::exchange(reported_, read));
  }

  void check_digest() const {
    if (facts_.digest && stored_.digest() != facts_.digest)
      fail(stored_.name(), "it has changed since it was compared, so nothing was written");
  }

  std::unique_ptr<DigestedFile> owned_;
  DigestedFile& stored_;
  const FileFacts& facts_;
  std::function<void(std::int64_t)> advance_;
  std::int64_t reported_ = 0;
};

}  // namespace

void write_documents(const CorpusIndex& index, const std::vector<bool>& kept, const fs::path& folder,
                     const ir::RunTasks& run, const std::function<void(std::int64_t)>& advance) {
  OutputFolder output(check_copy_target(index.listing, folder), index.listing.root);
  std::mutex mutex;
  std::int64_t bytes_read = 0;
  run(index.facts.size(), [&](std::size_t number) {
    const CorpusFile& file = index.listing.files[number];
    const FileFacts& facts = index.facts[number];
    const fs::path path = index.listing.working_folder / file.path;
    FileCopy copy(path, facts, [&](std::int64_t more) {
      const std::lock_guard lock(mutex);
      advance(bytes_read += more);
    });
    const auto first = kept.begin() + facts.first_document;
    const bool keeps_all = std::all_of(first, first + facts.documents, std::identity());
    // A file that is left out is read too, since it may have stopped being a duplicate.
    if (!keeps_all && index.entry(facts.first_document).line == 0)
      return copy.copy_whole([](std::string_view) {});
    std::error_code ignored;
    output.add(index.listing.name_in_copy(file), fs::status(path, ignored).permissions(),
               [&](const OutputFolder::Write& write) {
                 keeps_all ? copy.copy_whole(write) : copy.copy_lines(index, kept, write);
               });
  });
  output.commit();
}

}  // namespace spotweld::formats
