#include <fmt/format.h>

#include <spotweld/settings.h>

#include "bindings/c/handles.h"
#include "bindings/cpp/access.h"

using namespace spotweld;
using c::attempt;
using c::give;
using c::needed;
using c::values_of;

namespace {

// Nothing, if an argument has yet to be computed or converted.
std::optional<std::vector<Value>> as_data(const Program& program, const std::vector<AnyLazy>& arguments) {
  if (arguments.size() != program.parameters().size()) return std::nullopt;
  std::vector<Value> values;
  for (const AnyLazy& argument : arguments) {
    const std::optional<Value> data = detail::held_data(argument);
    if (!data || data->type() != program.parameters()[values.size()].type) return std::nullopt;
    values.push_back(*data);
  }
  return values;
}

}  // namespace

spotweld_status spotweld_compile_text(const spotweld_context* context, const char* text,
                                      spotweld_program** program) {
  return give(program, [&] {
    return spotweld_program{needed(context, "context")->context,
                            context->context.compile(needed(text, "text"))};
  });
}

spotweld_status spotweld_compile(const spotweld_context* context, spotweld_node* const* parameters,
                                 size_t count, const spotweld_node* body, spotweld_program** program) {
  return give(program, [&] {
    return spotweld_program{needed(context, "context")->context,
                            context->context.compile(values_of(parameters, count), {c::value_of(body)})};
  });
}

void spotweld_program_free(spotweld_program* program) { delete program; }

size_t spotweld_program_parameter_count(const spotweld_program* program) {
  return program == nullptr ? 0 : program->program.parameters().size();
}

spotweld_status spotweld_program_parameter(const spotweld_program* program, size_t index, char** name,
                                           char** type) {
  return attempt([&] {
    const std::vector<Program::Parameter>& all = needed(program, "program")->program.parameters();
    if (index >= all.size())
      throw Error(ErrorCode::out_of_range, "program",
                  fmt::format("it has no parameter {}, since it takes {}", index, all.size()));
    std::unique_ptr<char[]> spelled(c::new_text(all[index].name));
    if (type != nullptr) *type = c::new_text(all[index].type.to_string());
    if (name != nullptr) *name = spelled.release();
  });
}

spotweld_status spotweld_program_result_type(const spotweld_program* program, char** type) {
  return c::give_text(type,
                      [&] { return needed(program, "program")->program.output_types()[0].to_string(); });
}

spotweld_status spotweld_explain(const spotweld_program* program, const char* stage, char** text) {
  return c::give_text(
      text, [&] { return needed(program, "program")->program.explain(parse_stage(needed(stage, "stage"))); });
}

spotweld_status spotweld_run(const spotweld_program* program, spotweld_node* const* arguments, size_t count,
                             const spotweld_control* control, spotweld_node** result) {
  return give(result, [&] {
    const auto& [context, compiled] = *needed(program, "program");
    const std::vector<AnyLazy> given = values_of(arguments, count);
    const spotweld_control held = c::held(control);
    const EvaluateOptions call{.control = held.control};
    const std::optional<std::vector<Value>> data = as_data(compiled, given);
    return AnyLazy((data ? compiled.run(call, *data) : context.evaluate(call, compiled.apply(given)))[0]);
  });
}

spotweld_status spotweld_run_into(const spotweld_program* program, spotweld_node* const* arguments,
                                  size_t count, const spotweld_control* control,
                                  const spotweld_buffer* buffers, size_t buffer_count, int64_t* length) {
  return attempt([&] {
    const auto& [context, compiled] = *needed(program, "program");
    needed(length, "length");
    std::vector<OutputBuffer> copies;
    c::copy_buffers(buffers, buffer_count, copies);
    *length = context.evaluate_into(compiled.apply(values_of(arguments, count))[0], copies,
                                    {.control = c::held(control).control});
  });
}
