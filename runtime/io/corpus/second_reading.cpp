#include "runtime/io/corpus/second_reading.h"

#include <memory>
#include <string>
#include <utility>

#include "runtime/system/file_error.h"

namespace spotweld::io {
namespace {

class BorrowedSource final : public ByteSource {
 public:
  explicit BorrowedSource(ByteSource& source) : ByteSource(source.name()), source_(source) {}
  std::size_t read(std::span<char> buffer) override { return source_.read(buffer); }

 private:
  ByteSource& source_;
};

}  // namespace

void refuse_changed(const std::string& file) {
  fail(file, "it has changed since it was first read, so nothing was written");
}

SecondReading::SecondReading(const CorpusIndex& index, std::size_t file,
                             std::function<void(std::int64_t)> advance)
    : stored_(index.listing.working_folder / index.listing.files[file].path),
      facts_(index.facts[file]),
      advance_(std::move(advance)) {}

InputFile SecondReading::unpacked() { return InputFile(std::make_unique<BorrowedSource>(stored_)); }

void SecondReading::report() {
  if (const std::int64_t read = stored_.bytes_read(); read > reported_)
    advance_(read - std::exchange(reported_, read));
}

void SecondReading::finish(const std::function<void(std::string_view)>& take) {
  std::string block(kBlockSize, '\0');
  while (const std::size_t count = stored_.read(block)) {
    if (take) take({block.data(), count});
    report();
  }
  report();
  if (facts_.digest && stored_.digest() != facts_.digest) refuse_changed(stored_.name());
}

}  // namespace spotweld::io
