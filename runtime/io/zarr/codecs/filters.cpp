// numcodecs' LZ4, Shuffle and Delta, each of which is undone whole.

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <type_traits>

#include <fmt/core.h>
#include <lz4.h>

#include "ir/core/scalar.h"
#include "runtime/io/zarr/codecs/compressor.h"
#include "runtime/io/zarr/store/fault.h"

namespace spotweld::io::zarr {
namespace {

template <class T>
T load_number(const std::byte* from, bool is_swapped) {
  std::array<std::byte, sizeof(T)> bytes;
  std::memcpy(bytes.data(), from, sizeof(T));
  if (is_swapped) std::ranges::reverse(bytes);
  return std::bit_cast<T>(bytes);
}

template <class T>
void store_number(T number, std::byte* to, bool is_swapped) {
  auto bytes = std::bit_cast<std::array<std::byte, sizeof(T)>>(number);
  if (is_swapped) std::ranges::reverse(bytes);
  std::memcpy(to, bytes.data(), sizeof(T));
}

class WholeCodec : public Compressor {
 public:
  void expand_part(const Stage& stage, Bytes packed, std::size_t size, std::size_t begin,
                   std::span<std::byte> to) final {
    check_size(size_of_contents(stage, packed), size);
    if (to.size() == size) return undo(stage, packed, to);
    std::ranges::copy(expand(stage, packed, size, whole_).subspan(begin, to.size()), to.begin());
  }

  Bytes expand(const Stage& stage, Bytes packed, std::size_t limit, Buffer& to) final {
    const std::size_t size = size_of_contents(stage, packed);
    check_limit(size, limit);
    undo(stage, packed, to.first(size));
    return to.first(size);
  }

 private:
  [[nodiscard]] virtual std::size_t size_of_contents(const Stage& stage, Bytes packed) const = 0;
  virtual void undo(const Stage& stage, Bytes packed, std::span<std::byte> to) const = 0;

  Buffer whole_;
};

// One block, after the size of its contents.
class Lz4 final : public WholeCodec {
 public:
  Bytes compress(const Stage& stage, Bytes plain, Buffer& to) override {
    if (plain.size() > LZ4_MAX_INPUT_SIZE)
      throw Fault("LZ4 cannot compress so large a chunk", ErrorCode::unsupported);
    const int bound = LZ4_compressBound(plain.size());
    std::byte* const room = to.first(kHeader + bound).data();
    store_number<std::uint32_t>(plain.size(), room, kIsBigEndian);
    return {room, kHeader + LZ4_compress_fast(reinterpret_cast<const char*>(plain.data()),
                                              reinterpret_cast<char*>(room + kHeader), plain.size(), bound,
                                              stage.level)};
  }

 private:
  static constexpr std::size_t kHeader = 4;
  static constexpr bool kIsBigEndian = std::endian::native == std::endian::big;

  [[nodiscard]] std::size_t size_of_contents(const Stage& /*stage*/, Bytes packed) const override {
    constexpr std::size_t kMostExpansion = 255;
    if (packed.size() <= kHeader) throw Fault("the LZ4 data is cut short");
    const std::size_t size = load_number<std::uint32_t>(packed.data(), kIsBigEndian);
    if (std::max(size, packed.size()) > LZ4_MAX_INPUT_SIZE || size > kMostExpansion * packed.size())
      throw Fault("the LZ4 data is damaged: its header does not fit it");
    return size;
  }

  void undo(const Stage& /*stage*/, Bytes packed, std::span<std::byte> to) const override {
    if (LZ4_decompress_safe(reinterpret_cast<const char*>(packed.data() + kHeader),
                            reinterpret_cast<char*>(to.data()), packed.size() - kHeader,
                            to.size()) != std::ssize(to))
      throw Fault("the LZ4 data is damaged");
  }
};

// The first bytes of all items, then their second bytes, and so on. What is left over stays at the end.
class Shuffle final : public WholeCodec {
 public:
  Bytes compress(const Stage& stage, Bytes plain, Buffer& to) override {
    transpose_bytes(plain, plain.size() / stage.type_size, stage.type_size, to.first(plain.size()));
    return to.first(plain.size());
  }

 private:
  [[nodiscard]] std::size_t size_of_contents(const Stage& /*stage*/, Bytes packed) const override {
    return packed.size();
  }

  void undo(const Stage& stage, Bytes packed, std::span<std::byte> to) const override {
    transpose_bytes(packed, stage.type_size, packed.size() / stage.type_size, to);
  }

  // Takes whole vectors of columns, and gives how many columns that is. Each round zips the two halves of the
  // rows.
  template <std::size_t kRows>
  static std::size_t interleave(const std::byte* from, std::size_t columns, std::byte* to) {
    using Lanes [[gnu::vector_size(16)]] = std::uint8_t;
    std::size_t column = 0;
    for (; column + sizeof(Lanes) <= columns; column += sizeof(Lanes)) {
      Lanes rows[kRows];
#pragma GCC unroll 8
      for (std::size_t row = 0; row < kRows; ++row)
        std::memcpy(&rows[row], from + row * columns + column, sizeof(Lanes));
#pragma GCC unroll 3
      for (std::size_t zipped = 1; zipped < kRows; zipped *= 2) {
        Lanes next[kRows];
#pragma GCC unroll 4
        for (std::size_t row = 0; row < kRows / 2; ++row) {
          const Lanes a = rows[row];
          const Lanes b = rows[row + kRows / 2];
          next[2 * row] =
              __builtin_shufflevector(a, b, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
          next[2 * row + 1] =
              __builtin_shufflevector(a, b, 8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31);
        }
        std::memcpy(rows, next, sizeof rows);
      }
      std::memcpy(to + column * kRows, rows, sizeof rows);
    }
    return column;
  }

  static void transpose_bytes(Bytes from, std::size_t rows, std::size_t columns, std::span<std::byte> to) {
    std::ranges::copy(from.subspan(rows * columns), to.begin() + rows * columns);
    std::size_t done = 0;
    if (rows == 2) done = interleave<2>(from.data(), columns, to.data());
    if (rows == 4) done = interleave<4>(from.data(), columns, to.data());
    if (rows == 8) done = interleave<8>(from.data(), columns, to.data());
    for (std::size_t column = done; column < columns; ++column) {
      for (std::size_t row = 0; row < rows; ++row) to[column * rows + row] = from[row * columns + column];
    }
  }
};

// Integers wrap, and floats are added in turn, as in NumPy.
class Delta final : public WholeCodec {
 public:
  // Only arrays for which it loses nothing are written to.
  Bytes compress(const Stage& stage, Bytes plain, Buffer& to) override {
    const std::span<std::byte> room = to.first(plain.size());
    check_whole_items(stage, plain);
    with_types(stage, [&]<class Total, class Step>(Total last, Step /*step*/) {
      for (std::size_t at = 0; at < plain.size(); at += sizeof(Total)) {
        const auto number = load_number<Total>(&plain[at], stage.totals.is_swapped);
        store_number<Total>(number - last, &room[at], stage.steps.is_swapped);
        last = number;
      }
    });
    return room;
  }

 private:
  static void check_whole_items(const Stage& stage, Bytes steps) {
    if (steps.size() % stage.steps.width != 0)
      throw Fault(fmt::format("its {} bytes are not whole items of the filter 'delta'", steps.size()));
  }

  template <class Total, class Step, class Work>
  static void call_with(const Work& work) {
    if constexpr (sizeof(Step) > sizeof(Total) || std::is_same_v<Total, bool> || std::is_same_v<Step, bool> ||
                  (std::is_integral_v<Total> && !std::is_integral_v<Step>)) {
      refuse("filter", "delta");
    } else if constexpr (std::is_integral_v<Total>) {
      work(std::make_unsigned_t<Total>(), Step());
    } else {
      work(Total(), Step());
    }
  }

  template <class Work>
  static void with_types(const Stage& stage, const Work& work) {
    dispatch(stage.totals.kind, [&]<class Total>(Total) {
      dispatch(stage.steps.kind, [&]<class Step>(Step) { call_with<Total, Step>(work); });
    });
  }

  [[nodiscard]] std::size_t size_of_contents(const Stage& stage, Bytes packed) const override {
    check_whole_items(stage, packed);
    return packed.size() / stage.steps.width * stage.totals.width;
  }

  void undo(const Stage& stage, Bytes packed, std::span<std::byte> to) const override {
    const bool are_steps_swapped = stage.steps.is_swapped;
    const bool are_totals_swapped = stage.totals.is_swapped;
    with_types(stage, [&]<class Total, class Step>(Total total, Step /*step*/) {
      for (std::size_t i = 0; i < to.size() / sizeof(Total); ++i) {
        // NOLINTNEXTLINE(bugprone-signed-char-misuse): it is a number.
        const auto step = static_cast<Total>(load_number<Step>(&packed[i * sizeof(Step)], are_steps_swapped));
        total = i == 0 ? step : total + step;
        store_number(total, &to[i * sizeof(Total)], are_totals_swapped);
      }
    });
  }
};

}  // namespace

std::unique_ptr<Compressor> make_lz4() { return std::make_unique<Lz4>(); }
std::unique_ptr<Compressor> make_shuffle() { return std::make_unique<Shuffle>(); }
std::unique_ptr<Compressor> make_delta() { return std::make_unique<Delta>(); }

}  // namespace spotweld::io::zarr
