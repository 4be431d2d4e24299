#include <algorithm>
#include <cstring>

#include "bench/by_hand/plain.h"

/// `new_begins` and `new_ends` have room for all the ranges. Each core fills its part of them with no branch
/// on the data, and then the parts close up.
PLAIN_API void plain_crop(const std::int32_t* offsets, std::int64_t documents, const std::int32_t* begins,
                          const std::int32_t* ends, const std::int32_t* lo, const std::int32_t* hi,
                          std::int32_t* new_offsets, std::int32_t* new_begins, std::int32_t* new_ends) {
  struct Part {
    std::int64_t first, end;
  };
  std::vector<Part> parts(core_count());
  on_each_core(documents, [=, &parts](int core, std::int64_t first, std::int64_t end) {
    parts[core] = {first, end};
    std::int32_t next = offsets[first];
    for (std::int64_t document = first; document < end; ++document) {
      const std::int32_t low = lo[document];
      const std::int32_t high = hi[document];
      for (std::int32_t i = offsets[document], last = offsets[document + 1]; i < last; ++i) {
        const std::int32_t begin = std::max(begins[i], low) - low;
        const std::int32_t stop = std::min(ends[i], high) - low;
        new_begins[next] = begin;
        new_ends[next] = stop;
        next += static_cast<std::int32_t>(stop > begin);
      }
      new_offsets[document + 1] = next;
    }
  });
  new_offsets[0] = 0;
  for (const auto [first, end] : parts) {
    const std::int32_t gap = offsets[first] - new_offsets[first];
    if (gap == 0 || first == end) continue;
    for (std::int32_t* column : {new_begins, new_ends}) {
      std::memmove(column + new_offsets[first], column + offsets[first],
                   (new_offsets[end] - offsets[first]) * sizeof(*column));
    }
    for (std::int64_t document = first; document < end; ++document) new_offsets[document + 1] -= gap;
  }
}
