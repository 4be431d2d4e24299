#include "compiler/batch/total_words.h"

#include "ir/core/build.h"
#include "ir/data/leaves.h"

namespace spotweld::compiler {
namespace {

using namespace ir;

Expr word_of_scalar(const Expr& scalar) {
  const ScalarKind kind = scalar.type().scalar();
  if (size_of(kind) == size_of(ScalarKind::u64)) return scalar;
  return cast(ScalarKind::u64, kind == ScalarKind::f32 ? bitcast(ScalarKind::u32, scalar) : scalar);
}

Expr scalar_of_word(const Expr& word, ScalarKind kind) {
  return kind == ScalarKind::f32 ? bitcast(kind, cast(ScalarKind::u32, word)) : cast(kind, word);
}

void append_words(const Expr& value, Exprs& words) {
  if (value.type().is_scalar()) return words.push_back(word_of_scalar(value));
  for (std::size_t i = 0; i < child_types(value.type()).size(); ++i) append_words(as_stored(value)[i], words);
}

Expr take_words(const Expr& words, const Type& type, std::size_t& next) {
  if (type.is_scalar()) return scalar_of_word(words[next++], type.scalar());
  Exprs fields;
  for (const Type& field : child_types(type)) fields.push_back(take_words(words, field, next));
  return as(type, tuple(std::move(fields)));
}

}  // namespace

Expr words_of(const Expr& value) {
  return let("value", value, [](const Expr& atom) {
    Exprs words;
    append_words(atom, words);
    return tuple(std::move(words));
  });
}

Expr from_words(const Expr& words, const Type& type) {
  std::size_t next = 0;
  return take_words(words, type, next);
}

}  // namespace spotweld::compiler
