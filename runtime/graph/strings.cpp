#include "runtime/graph/strings.h"

#include <cstdint>
#include <utility>

namespace spotweld::runtime {

ir::Vector string_vector(const std::vector<std::string>& texts) {
  std::vector<std::int64_t> offsets = {0};
  for (const std::string& text : texts) offsets.push_back(offsets.back() + std::ssize(text));
  std::vector<char> bytes;
  bytes.reserve(offsets.back());
  for (const std::string& text : texts) bytes.insert(bytes.end(), text.begin(), text.end());
  const std::int64_t size = offsets.back();
  const ir::Chunk child = size == 0 ? ir::Chunk::empty(ScalarKind::u8)
                                    : ir::Chunk::of(ir::own_column(ScalarKind::u8, std::move(bytes)), size);
  return ir::Vector(ir::Chunk{
      ir::Form::vectors, std::ssize(texts), ir::own_column(ScalarKind::i64, std::move(offsets)), {child}});
}

std::vector<std::string> strings_in(const ir::Chunk& strings) {
  const auto* const bytes = reinterpret_cast<const char*>(strings.children[0].column.data);
  std::vector<std::string> texts;
  texts.reserve(strings.length);
  for (std::int64_t i = 0; i < strings.length; ++i)
    texts.emplace_back(bytes + strings.offset(i), bytes + strings.offset(i + 1));
  return texts;
}

}  // namespace spotweld::runtime
