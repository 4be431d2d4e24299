#include "ir/text/parse.h"

#include <optional>
#include <string>
#include <utility>

#include "ir/core/verify.h"
#include "ir/text/elaborator.h"
#include "ir/text/grammar.h"

namespace spotweld::ir {
namespace {

using text::Elaborator;

std::string message_of(const Error& error) { return error.what() + error.operation().size() + 2; }

// Gives what `read` makes of `syntax` once its holes are filled. `finish` sees only that reading.
auto elaborate(std::string_view source, const text::ProgramSyntax& syntax, const ParseOptions& options,
               const auto& read, const auto& finish) {
  text::Holes holes;
  try {
    std::optional<Elaborator> elaborator(std::in_place, source, syntax, options, holes);
    auto made = read(*elaborator);
    if (holes.end_rehearsal()) made = read(elaborator.emplace(source, syntax, options, holes));
    finish(*elaborator, made);
    return made;
  } catch (const Error& error) {
    if (error.code() != ErrorCode::invalid_program) throw;
    throw Error(error.code(), error.operation(), holes.respell(message_of(error)));
  }
}

void verify_in_text(const Elaborator& elaborator, const Lambda& program) {
  Exprs trail;
  try {
    verify(program, trail);
  } catch (const Error& error) {
    if (error.code() != ErrorCode::invalid_program) throw;
    elaborator.fail_within(trail, message_of(error));
  }
}

}  // namespace

Lambda parse(std::string_view source) { return parse(source, {}); }

Lambda parse(std::string_view source, const ParseOptions& options) {
  return elaborate(
      source, text::read_program(source), options,
      [](Elaborator& elaborator) { return elaborator.program(); }, verify_in_text);
}

}  // namespace spotweld::ir

spotweld::Type spotweld::parse_type(std::string_view text) {
  return ir::elaborate(
      text, ir::text::read_type(text), {}, [](ir::Elaborator& elaborator) { return elaborator.type(); },
      [](const auto&...) {});
}
