#pragma once

// The documents of a Fast-LLM dataset, which are a chunk of vectors: of tokens, or of ranges. `file` is for
// errors.

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <utility>

#include "runtime/engine/engine.h"
#include "runtime/io/datasets/fast_llm.h"

namespace spotweld::jobs {

inline Type range_type() { return Type::structure({ScalarKind::i32, ScalarKind::i32}); }

/// A section that the file lacks has no ranges in any document.
ir::Chunk range_section(const io::fast_llm::File& file, std::string_view name);

/// How many elements the documents `[begin, end)` hold.
std::int64_t count_between(const std::string& file, const ir::Chunk& documents, std::int64_t begin,
                           std::int64_t end);
/// The number in each document, from the offsets alone, so that a GPU is sent no elements.
ir::Expr document_sizes(const ir::Chunk& documents);

/// Documents of which there is only that one, with nothing else of the file for a GPU to copy.
ir::Chunk only_document(const std::string& file, const ir::Chunk& documents, std::int64_t index);
/// The tokens `[begin, end)` of one document, which must have them.
ir::Chunk token_window(const io::fast_llm::File& file, std::int64_t index, std::int64_t begin,
                       std::int64_t end);

/// The first document and the end of those between two shares of the tokens.
std::pair<std::int64_t, std::int64_t> split_by_share(const io::fast_llm::File& file, double begin_share,
                                                     double end_share);

/// Evaluates the tokens and each section's ranges together, and hands them to `writer`.
void append_documents(const std::string& file, io::fast_llm::Writer& writer, const ir::Expr& tokens,
                      const std::map<std::string, ir::Expr>& ranges, runtime::Engine& engine);

}  // namespace spotweld::jobs
