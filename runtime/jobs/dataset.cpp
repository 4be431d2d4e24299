#include "runtime/jobs/dataset.h"

#include <algorithm>
#include <ranges>
#include <vector>

#include <fmt/format.h>

#include "ir/data/leaves.h"
#include "ir/ops/basic/loops.h"
#include "ir/ops/ranges/crop_ranges.h"
#include "ir/ops/ranges/pack.h"
#include "runtime/system/file_error.h"

namespace spotweld::jobs {
namespace {

namespace fast_llm = io::fast_llm;
namespace ops = ir::ops;
using io::fail;

ir::Chunk document_of(const std::string& file, const ir::Chunk& documents, std::int64_t index) {
  if (index < 0 || index >= documents.length) {
    fail(file, fmt::format("there is no document {}: there are {}, counted from 0", index, documents.length),
         ErrorCode::out_of_range);
  }
  return documents.children[0].slice(documents.offset(index),
                                     count_between(file, documents, index, index + 1));
}

std::int64_t nearest_boundary(const ir::Chunk& documents, double share) {
  if (share == 1) return documents.length;
  const auto distance = [&, target = share *
                                     static_cast<double>(documents.children[0].length)](std::int64_t index) {
    return static_cast<double>(documents.offset(index)) - target;
  };
  const auto first_at = [&](double least) {
    const auto indices = std::views::iota(std::int64_t{0}, documents.length + 1);
    return *std::ranges::lower_bound(indices, least, {}, distance);
  };
  const std::int64_t above = first_at(0);
  return above == 0 || distance(above) < -distance(above - 1) ? above : first_at(distance(above - 1));
}

ir::Expr narrowed(const std::string& file, const std::string& section, const ir::Expr& documents) {
  if (ops::range_kind(file, documents) == ScalarKind::i32) return documents;
  const ir::Failure too_wide{ErrorCode::out_of_range, file,
                             section + ": document {position} has a range with {0}, which int32 cannot hold"};
  const auto narrow = [&](const ir::Expr& end) {
    const ir::Expr small = ir::cast(ScalarKind::i32, end);
    return ir::check(ir::cast(ScalarKind::i64, small) == ops::saturated_i64(end), small, too_wide, {end});
  };
  return ops::map(documents, [&](const ir::Expr& ranges) {
    return ops::map(ranges,
                    [&](const ir::Expr& range) { return ir::tuple({narrow(range[0]), narrow(range[1])}); });
  });
}

}  // namespace

ir::Chunk range_section(const fast_llm::File& file, std::string_view name) {
  fast_llm::expect_range_section(file.name, name);
  const auto& [tokens, sections] = file.documents;
  if (const auto found = sections.find(name); found != sections.end()) return found->second;
  ir::Chunk none = ir::Chunk::empty(Type::vector(range_type()));
  none.length = tokens.length;
  none.column.stride = 0;  // Every offset is the empty chunk's one zero.
  return none;
}

std::int64_t count_between(const std::string& file, const ir::Chunk& documents, std::int64_t begin,
                           std::int64_t end) {
  if (begin < 0 || begin > end || end > documents.length) {
    fail(file,
         fmt::format("the split [{}, {}) does not lie inside the {} documents", begin, end, documents.length),
         ErrorCode::out_of_range);
  }
  return documents.offset(end) - documents.offset(begin);
}

ir::Expr document_sizes(const ir::Chunk& documents) {
  const auto offsets_from = [&](std::int64_t first) {
    const ir::Chunk offsets =
        ir::Chunk::of(documents.column, documents.length + 1).slice(first, documents.length);
    return ir::input(ir::Vector(offsets), Type::vector(ScalarKind::i64));
  };
  return ops::map(ir::zip({offsets_from(1), offsets_from(0)}),
                  [](const ir::Expr& ends) { return ir::field(ends, 0) - ir::field(ends, 1); });
}

ir::Chunk only_document(const std::string& file, const ir::Chunk& documents, std::int64_t index) {
  const ir::Chunk elements = document_of(file, documents, index);
  return {ir::Form::vectors,
          1,
          ir::own_column(ScalarKind::i64, std::vector<std::int64_t>{0, elements.length}),
          {elements}};
}

ir::Chunk token_window(const fast_llm::File& file, std::int64_t index, std::int64_t begin, std::int64_t end) {
  const ir::Chunk tokens = document_of(file.name, file.documents.tokens, index);
  if (begin < 0 || begin > end || end > tokens.length) {
    fail(file.name,
         fmt::format("the window [{}, {}) does not lie inside document {}, which has {} tokens", begin, end,
                     index, tokens.length),
         ErrorCode::out_of_range);
  }
  return tokens.slice(begin, end - begin);
}

std::pair<std::int64_t, std::int64_t> split_by_share(const fast_llm::File& file, double begin_share,
                                                     double end_share) {
  if (!(0 <= begin_share && begin_share <= end_share && end_share <= 1)) {
    fail(file.name, fmt::format("the shares {} and {} do not rise from 0 to 1", begin_share, end_share),
         ErrorCode::out_of_range);
  }
  const ir::Chunk& documents = file.documents.tokens;
  return {nearest_boundary(documents, begin_share), nearest_boundary(documents, end_share)};
}

void append_documents(const std::string& file, fast_llm::Writer& writer, const ir::Expr& tokens,
                      const std::map<std::string, ir::Expr>& ranges, runtime::Engine& engine) {
  ops::token_kind(file, tokens);
  ir::Exprs parts = {tokens};
  for (const auto& [name, documents] : ranges) {
    fast_llm::expect_range_section(file, name);
    parts.push_back(narrowed(file, name, documents));
  }
  const ir::Value values = engine.evaluate(ir::tuple(parts));
  auto value = values.fields().begin();
  const auto next_chunk = [&] { return value++->vector().chunks().front(); };
  fast_llm::Documents documents{next_chunk(), {}};
  for (const auto& section : ranges) documents.ranges.emplace(section.first, next_chunk());
  writer.append(documents);
}

}  // namespace spotweld::jobs
