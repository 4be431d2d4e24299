#pragma once

// A corpus's documents, as a context reads them and as its programs take them.

#include <cstddef>

#include "runtime/engine/engine.h"
#include "runtime/io/corpus/corpus_reader.h"

namespace spotweld::jobs {

/// Bounds a batch's text, and also what is made of it, at `bytes_for_each` document.
io::CorpusReading plan_reading(const JsonFields& fields, std::size_t bytes_for_each,
                               const runtime::Engine& engine);

inline Type texts_type() { return Type::vector(Type::vector(ScalarKind::u8)); }
/// A value of that type, which reads `runs` in place.
ir::Vector view_texts(const io::SharedTexts& runs);

}  // namespace spotweld::jobs
