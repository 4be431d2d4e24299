#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "runtime/io/corpus/corpus_reader.h"
#include "runtime/io/files/digested_file.h"
#include "runtime/io/files/input_file.h"

namespace spotweld::io {

[[noreturn]] void refuse_changed(const std::string& file);

/// The stored bytes of a file that has been read before, and that must not have changed since.
class SecondReading {
 public:
  /// `advance` is told how many more stored bytes have been read.
  SecondReading(const CorpusIndex& index, std::size_t file, std::function<void(std::int64_t)> advance);

  /// What it gives must not outlive this.
  [[nodiscard]] InputFile unpacked();
  void report();
  /// Hands the bytes that are left to `take`, and then fails if the file has changed.
  void finish(const std::function<void(std::string_view)>& take = {});

 private:
  DigestedFile stored_;
  const FileFacts& facts_;
  std::function<void(std::int64_t)> advance_;
  std::int64_t reported_ = 0;
};

}  // namespace spotweld::io
