#include "runtime/io/arrow/categories.h"

#include <algorithm>
#include <set>

#include "ir/core/build.h"
#include "ir/interpreter/interpreter.h"
#include "ir/ops/scalar/notation.h"
#include "ir/ops/sequence/sequences.h"
#include "runtime/io/arrow/abi.h"
#include "runtime/io/arrow/binder.h"

namespace spotweld::arrow {

std::vector<std::optional<std::string>> dictionary_texts(const Field& field, const ArrowArray& dictionary,
                                                         const Type& type) {
  Field values = field.children[0];
  values.name = field.name;
  Reader reader;
  reader.add_column(values, Type::nullable(type));
  Binder binder(reader);
  binder.bind(0, dictionary, 0, dictionary.length);

  const compiler::Encoding& encoding = reader.encoding();
  ir::Exprs parameters = encoding.tables;
  const ir::Expr stored =
      parameters.emplace_back(ir::variable("stored", Type::vector(reader.columns()[0].stored_type())));
  const ir::Expr decoded = ir::ops::map_with_index(
      stored, [&](const ir::Expr& i, const ir::Expr& one) { return encoding.decode(0, i, one); });
  std::vector<ir::Value> arguments;
  for (const ir::Chunk& chunk : binder.vectors()) arguments.emplace_back(ir::Vector(chunk));
  const ir::Vector all = interpret(ir::Lambda{parameters, decoded}, arguments).vector();

  std::vector<std::optional<std::string>> texts(all.length());
  for (std::int64_t i = 0; i < all.length(); ++i) {
    const ir::Value::Fields value = all.at(i).fields();
    if (value[ir::kIsValid].scalar().as<bool>()) texts[i] = ir::ops::format_value(value[ir::kPayload], type);
  }
  return texts;
}

Type category_type(const Field& field, std::span<const ArrowArray* const> arrays, const Type& values,
                   const std::string& place) {
  std::vector<std::vector<std::string>> orders;
  const ArrowArray* last = nullptr;
  for (const ArrowArray* array : arrays) {
    // What is missing is left for the binder to report.
    if (array == nullptr || array->dictionary == nullptr ||
        (last != nullptr && have_same_data(*last, *array->dictionary)))
      continue;
    last = array->dictionary;
    std::vector<std::string>& order = orders.emplace_back();
    std::set<std::string> seen;
    for (std::optional<std::string>& text : dictionary_texts(field, *last, values)) {
      if (text && seen.insert(*text).second) order.push_back(std::move(*text));
    }
  }
  if (orders.empty()) orders.emplace_back();
  const std::vector<std::string>& longest =
      *std::ranges::max_element(orders, {}, &std::vector<std::string>::size);
  for (const std::vector<std::string>& order : orders) {
    auto next = longest.begin();
    for (const std::string& category : order) next = std::find(next, longest.end(), category);
    if (!order.empty() && next == longest.end())
      return Type::unsupported(
          place + ": its arrays have ordered dictionaries, but none gives the order of all their values");
  }
  return Type::category(longest, values);
}

}  // namespace spotweld::arrow
