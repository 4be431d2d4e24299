#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <vector>

#include "runtime/io/corpus/corpus_reader.h"

namespace spotweld::io {

/// Reads the corpus again, and writes it to `folder` without the documents that are not `kept`, whole or not
/// at all. A file that has changed is an error. `advance` is told how many stored bytes have been read, by
/// one thread at a time.
void write_documents(const CorpusIndex& index, const std::vector<bool>& kept,
                     const std::filesystem::path& folder, const ir::RunTasks& run,
                     const std::function<void(std::int64_t)>& advance);

}  // namespace spotweld::io
