#pragma once

#include <string>

#include <spotweld/value.h>

namespace spotweld::cli {

/// Streams a result to standard output as one line of JSON, in the form that `read_json` reads.
void print_json(const Value& result);

/// A float as Python's json writes it: the shortest digits that read back, never in the form of an integer.
[[nodiscard]] std::string to_json(double number);

}  // namespace spotweld::cli
