#include "runtime/io/corpus/corpus_writer.h"

#include <algorithm>
#include <mutex>
#include <string_view>
#include <system_error>

#include "runtime/io/corpus/second_reading.h"
#include "runtime/io/files/exact_lines.h"
#include "runtime/io/files/output_folder.h"
#include "runtime/io/files/packer.h"
#include "runtime/io/files/text_source.h"

namespace spotweld::io {
namespace {

namespace fs = std::filesystem;

void copy_lines(SecondReading& file, const CorpusIndex& index, const FileFacts& facts,
                const std::vector<bool>& kept, const OutputFolder::Write& write) {
  InputFile input = file.unpacked();
  Packer packer(input.compression(), write);
  const TextSource text(input);
  packer.write(text.encoding().mark, /*is_last=*/false);
  ExactLines lines(input, text.encoding().line_feed);
  std::int64_t document = facts.first_document;
  const std::int64_t end = document + facts.documents;
  std::int64_t number = 1;
  for (std::string_view line = lines.next(); !line.empty(); line = lines.next(), ++number) {
    const bool is_document = document < end && index.entry(document).line == number;
    if (!is_document || kept[document]) packer.write(line, /*is_last=*/false);
    if (is_document) ++document;
    file.report();
  }
  packer.write({}, /*is_last=*/true);
  file.finish();
}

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
    SecondReading again(index, number, [&](std::int64_t more) {
      const std::lock_guard lock(mutex);
      advance(bytes_read += more);
    });
    const auto first = kept.begin() + facts.first_document;
    const bool keeps_all = std::all_of(first, first + facts.documents, std::identity());
    // A file that is left out is read too, since it may have stopped being a duplicate.
    if (!keeps_all && index.entry(facts.first_document).line == 0) return again.finish();
    std::error_code ignored;
    output.add(index.listing.name_in_copy(file), fs::status(path, ignored).permissions(),
               [&](const OutputFolder::Write& write) {
                 keeps_all ? again.finish(write) : copy_lines(again, index, facts, kept, write);
               });
  });
  output.commit();
}

}  // namespace spotweld::io
