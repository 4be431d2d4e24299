#include "tests/support/programs.h"

#include <algorithm>
#include <numeric>
#include <random>

#include "ir/core/spelling.h"
#include "ir/core/traverse.h"
#include "ir/data/elements.h"
#include "ir/graph/bind.h"
#include "ir/ops/scalar/notation.h"
#include "ir/text/lexer.h"
#include "tests/support/gpu.h"

namespace spotweld::testing {
namespace {

class ShufflingExecutor : public runtime::Executor {
 public:
  explicit ShufflingExecutor(unsigned seed) : random_(seed) {}

  [[nodiscard]] int threads() const override { return 3; }
  [[nodiscard]] std::int64_t grain(std::int64_t /*usual*/) const override { return 8; }

  void run(std::size_t count, const std::function<void(std::size_t)>& task) override {
    std::vector<std::size_t> order(count);
    std::iota(order.begin(), order.end(), 0);
    std::ranges::shuffle(order, random_);
    for (const std::size_t block : order) task(block);
  }

 private:
  std::mt19937 random_;
};

void add_five(const std::int64_t* x, std::int64_t* result) { *result = *x + 5; }

MATCHER_P(IsEquivalent, expected, "is " + to_text(expected)) { return equivalent(arg, expected); }

}  // namespace

std::unique_ptr<runtime::Executor> shuffling_executor(unsigned seed) {
  return std::make_unique<ShufflingExecutor>(seed);
}

const std::vector<NamedEngine>& engines() {
  static const std::vector<NamedEngine> kEngines = [] {
    std::vector<NamedEngine> all;
    const auto add = [&](const char* name, Options options, bool shuffles) {
      options.functions = {{"add_five", {add_five, {ScalarKind::i64}, ScalarKind::i64}}};
      all.push_back(
          {name, std::make_unique<runtime::Engine>(options, shuffles ? shuffling_executor(1) : nullptr)});
    };
    add("interpreter", {.device = Device::interpreter}, false);
    add("128 bits", {.vector_bits = 128}, false);
    add("256 bits, shuffled", {.vector_bits = 256}, true);
    add("512 bits", {.vector_bits = 512}, false);
    add("no passes, shuffled", {.passes = std::vector<std::string>()}, true);
    add("GPU", {.device = Device::automatic, .gpu = test_gpu()}, false);
    add("all GPUs, tiny tasks", {.device = Device::automatic, .gpu = test_gpu(kAllGpus)}, true);
    return all;
  }();
  return kEngines;
}

std::string show(const ir::Value& value, const Type& type) {
  if (ir::is_single(type)) {
    const std::string text = ir::ops::format_value(value, type);
    return text == "-nan" ? "nan" : text;
  }
  if (type.is_nullable()) {
    const bool is_valid = value.fields()[ir::kIsValid].scalar().as<bool>();
    return is_valid ? show(value.fields()[ir::kPayload], type.non_null()) : "null";
  }
  if (type.is_simd()) return show(value, ir::stored_type(type));
  if (type.is_string()) {
    std::string text;
    for (const ir::Value& byte : elements_of(value.vector())) text += byte.scalar().as<char>();
    return ir::text::quote(text);
  }
  if (type.is_dictionary())
    return show(value.fields()[ir::kEntries], ir::stored_type(type).fields()[ir::kEntries]);
  std::string text;
  const std::int64_t size = type.is_vector() ? value.vector().length() : std::ssize(type.fields());
  for (std::int64_t i = 0; i < size; ++i) {
    if (i > 0) text += ", ";
    if (type.is_structure() && !type.field_names().empty()) text += type.field_names()[i] + ": ";
    text += type.is_vector() ? show(value.vector().at(i), type.element())
                             : show(value.fields()[i], type.fields()[i]);
  }
  return type.is_vector() ? "[" + text + "]" : "{" + text + "}";
}

std::string outcome(runtime::Engine& engine, const ir::Lambda& program,
                    const std::vector<ir::Value>& arguments) {
  try {
    return show(engine.run(engine.prepare(program), arguments), program.body.type());
  } catch (const Error& error) {
    return std::string("error: ") + error.what();
  }
}

void expect_outcome(const std::string& program, const std::vector<std::string>& arguments,
                    const std::string& expected) {
  const ir::BoundGraph bound = ir::lift_inputs(ir::parse(program));
  const ir::Lambda& parsed = bound.program;
  EXPECT_THAT(parsed, is_ir(to_text(parsed)));
  ASSERT_EQ(parsed.parameters.size(), arguments.size() + bound.inputs.size()) << program;
  std::vector<ir::Value> values;
  for (const std::string& argument : arguments) {
    const ir::Lambda constant = ir::parse(argument);
    ASSERT_EQ(constant.body.type(), parsed.parameters[values.size()].type()) << argument;
    values.push_back(interpret(constant, {}));
  }
  values.insert(values.end(), bound.inputs.begin(), bound.inputs.end());
  for (const auto& [name, engine] : engines())
    EXPECT_EQ(outcome(*engine, parsed, values), expected) << name << ": " << program;
}

::testing::Matcher<ir::Lambda> is_ir(const std::string& text) { return IsEquivalent(ir::parse(text)); }

::testing::Matcher<std::function<void()>> fails_with(ErrorCode code, const std::string& part) {
  using ::testing::Property;
  return ::testing::Throws<Error>(
      ::testing::AllOf(Property(&Error::code, code), Property(&Error::what, ::testing::HasSubstr(part))));
}

int occurrences(const std::string& text, const std::string& part) {
  int count = 0;
  for (std::size_t at = text.find(part); at != std::string::npos; at = text.find(part, at + 1)) ++count;
  return count;
}

}  // namespace spotweld::testing
