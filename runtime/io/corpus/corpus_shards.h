#pragma once

// Which files of a corpus are *shards*, with a document on each line. docs/formats.md has the rules.

#include <filesystem>
#include <string>
#include <vector>

#include "ir/data/source.h"
#include "runtime/io/corpus/corpus_files.h"
#include "runtime/io/files/exact_lines.h"

namespace spotweld::io {

/// Whether the name of a file says that it holds documents, so that it must not be passed over as binary.
[[nodiscard]] bool must_be_read(const CorpusFile& file);

/// Whether it says that it is an archive, or has a compression that is not read.
[[nodiscard]] bool is_archive(const CorpusFile& file);
[[noreturn]] void refuse_archive(const CorpusFile& file);

/// Whether `file`, whose text is `lines`, is JSON Lines with the texts in `field`. It consumes nothing.
[[nodiscard]] bool is_shard(const CorpusFile& file, ExactLines& lines, const std::string& field);

/// `list_corpus`, and then marks the files that lie beside shards. A shard that cannot be read is an error.
[[nodiscard]] CorpusFiles survey_corpus(const std::vector<std::filesystem::path>& paths,
                                        const std::string& field, const ir::RunTasks& run);

}  // namespace spotweld::io
