#pragma once

// The host's side of the operations on regular expressions. Each function takes the bytes of a text and of a
// pattern first. A *span* is {first byte, size}, a start counts characters, and occurrences count from 1.
//
//   spotweld_regexp_matches(is_whole) -> bool
//   spotweld_regexp_span(group, start, occurrence) -> a span, whose first byte is -1 if there is none
//   spotweld_regexp_spans(group, start) -> a span for each match
//   spotweld_regexp_count(start) -> i64
//   spotweld_regexp_split() -> a span for each piece
//   spotweld_regexp_replace(replacement, start, occurrence or 0) -> bytes

#include <spotweld/function.h>

namespace spotweld::ir::ops {

const Functions& regexp_functions();

}  // namespace spotweld::ir::ops
