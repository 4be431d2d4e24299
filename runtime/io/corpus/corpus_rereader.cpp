#include "runtime/io/corpus/corpus_rereader.h"

#include <algorithm>
#include <cerrno>
#include <mutex>
#include <string>
#include <string_view>
#include <utility>

#include <fcntl.h>
#include <unistd.h>

#include "runtime/io/corpus/json_record.h"
#include "runtime/io/corpus/second_reading.h"
#include "runtime/io/files/exact_lines.h"
#include "runtime/io/files/spill_buffer.h"
#include "runtime/io/files/text_source.h"
#include "runtime/system/descriptor.h"
#include "runtime/system/file_error.h"

namespace spotweld::io {
namespace {

using Documents = std::span<const std::int64_t>;

constexpr std::int64_t kBytesRereadPerTask = std::int64_t{1} << 20;
constexpr std::int64_t kWidestGap = 4096;

/// Some documents of one file, which are all fetched in one way.
struct Task {
  std::size_t file = 0;
  Documents documents;
};

/// What has no known place is found by going through its file, which is a single task.
std::vector<Task> plan_tasks(const CorpusIndex& index, Documents documents) {
  std::vector<Task> tasks;
  std::int64_t bytes = 0;
  CorpusIndex::Entry last;
  for (std::size_t i = 0; i < documents.size(); ++i) {
    const std::size_t file = index.file_of(documents[i]);
    const CorpusIndex::Entry entry = index.entry(documents[i]);
    if (tasks.empty() || tasks.back().file != file || last.is_held != entry.is_held ||
        bytes >= kBytesRereadPerTask) {
      tasks.push_back({file, documents.subspan(i, 0)});
      bytes = 0;
    }
    tasks.back().documents = {tasks.back().documents.data(), tasks.back().documents.size() + 1};
    bytes += entry.size > 0 ? entry.size + kWidestGap : 0;
    last = entry;
  }
  return tasks;
}

class Fetcher {
 public:
  /// `take` is given each document and its text.
  Fetcher(const CorpusIndex& index, std::string_view held, const Task& task, const std::string& field,
          std::function<void(std::int64_t, std::string_view)> take)
      : index_(index),
        held_(held),
        task_(task),
        file_(index.listing.files[task.file]),
        parser_({field}),
        take_(std::move(take)) {}

  /// `go_on` is called now and then, and may throw.
  void run(const std::function<void(std::int64_t)>& go_on) {
    const CorpusIndex::Entry first = index_.entry(task_.documents[0]);
    if (first.is_held) return take_held();
    if (first.size > 0) return read_in_place();
    SecondReading stored(index_, task_.file, go_on);
    InputFile input = stored.unpacked();
    TextSource text(input);
    first.line == 0 ? take_(task_.documents[0], text.read_rest()) : read_through(text, stored);
    stored.finish();
  }

 private:
  void take_held() {
    for (const std::int64_t document : task_.documents) {
      const CorpusIndex::Entry entry = index_.entry(document);
      take_(document, held_.substr(entry.start, entry.size));
    }
  }

  // No digest can be had without reading the rest, so the file's size and time stand for it.
  void read_in_place() {
    const Descriptor file(::open((index_.listing.working_folder / file_.path).c_str(), O_RDONLY | O_CLOEXEC));
    if (file.number() < 0) fail_from_errno(file_.path, "open");
    std::string window;
    for (Documents left = task_.documents; !left.empty();) {
      // Lines that lie close together are read by one call.
      const std::int64_t start = index_.entry(left[0]).start;
      std::int64_t end = start;
      std::size_t count = 0;
      for (; count < left.size() && index_.entry(left[count]).start - end <= kWidestGap; ++count)
        end = index_.entry(left[count]).start + index_.entry(left[count]).size;
      window.resize(end - start);
      read_at(file, start, window);
      for (const std::int64_t document : left.first(count)) {
        const CorpusIndex::Entry entry = index_.entry(document);
        line_.assign(window, entry.start - start, entry.size);
        take_line(document);
      }
      left = left.subspan(count);
    }
    struct stat status{};
    if (::fstat(file.number(), &status) != 0) fail_from_errno(file_.path, "read");
    if (status.st_size != file_.size || modified_at(status) != file_.modified) refuse_changed(file_.path);
  }

  void read_at(const Descriptor& file, std::int64_t start, std::span<char> buffer) const {
    while (!buffer.empty()) {
      const ssize_t count = ::pread(file.number(), buffer.data(), buffer.size(), start);
      if (count < 0 && errno == EINTR) continue;
      if (count < 0) fail_from_errno(file_.path, "read");
      if (count == 0) refuse_changed(file_.path);
      buffer = buffer.subspan(count);
      start += count;
    }
  }

  void read_through(TextSource& text, SecondReading& stored) {
    ExactLines lines(text);
    std::int64_t number = 0;
    for (const std::int64_t document : task_.documents) {
      for (const std::int64_t wanted = index_.entry(document).line; ++number < wanted; stored.report())
        lines.next();
      line_ = trimmed_record(lines.next());
      take_line(document);
    }
  }

  void take_line(std::int64_t document) {
    const std::size_t size = line_.size();
    const JsonRecordParser::Record record = parser_.parse({line_.append(kJsonPadding, ' ').data(), size});
    if (record.text.empty()) refuse_changed(file_.path);
    take_(document, record.text);
  }

  const CorpusIndex& index_;
  std::string_view held_;
  const Task& task_;
  const CorpusFile& file_;
  JsonRecordParser parser_;
  std::function<void(std::int64_t, std::string_view)> take_;
  std::string line_;
};

}  // namespace

SomeTexts read_again(const CorpusIndex& index, const MappedFile& held, Documents documents,
                     const CorpusReading& reading, const std::function<void()>& go_on) {
  SomeTexts texts{{}, std::vector<std::int64_t>(index.size()), std::vector<std::int64_t>(index.size())};
  if (std::ranges::all_of(documents, [&](std::int64_t document) { return index.entry(document).is_held; })) {
    for (const std::int64_t document : documents) {
      texts.starts[document] = index.entry(document).start;
      texts.sizes[document] = index.entry(document).size;
    }
    texts.stored = held;
    return texts;
  }
  SpillBuffer stored(reading.most_texts, *reading.memory);
  std::mutex mutex;
  const auto take = [&](std::int64_t document, std::string_view text) {
    const std::lock_guard lock(mutex);
    texts.starts[document] = static_cast<std::int64_t>(stored.size());
    texts.sizes[document] = std::ssize(text);
    stored.append(std::as_bytes(std::span(text)));
  };
  const auto in_turn = [&](std::int64_t /*bytes*/) {
    const std::lock_guard lock(mutex);
    go_on();
  };
  const std::vector<Task> tasks = plan_tasks(index, documents);
  reading.run(tasks.size(), [&](std::size_t number) {
    in_turn(0);
    naming_memory_failure(index.listing.files[tasks[number].file].path.native(), [&] {
      Fetcher(index, held.bytes, tasks[number], reading.fields.text, take).run(in_turn);
    });
  });
  texts.stored = std::move(stored).finish();
  return texts;
}

}  // namespace spotweld::io
