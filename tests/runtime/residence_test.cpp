#include "runtime/pipeline/residence.h"

#include <span>
#include <vector>

#include "runtime/cuda/device_memory.h"
#include "runtime/cuda/stream.h"
#include "tests/support/gpu.h"
#include "tests/support/programs.h"

namespace spotweld::testing {
namespace {

using ir::Chunk;
using ir::Column;
using ir::Form;
using ir::Vector;
using runtime::space_of;
using namespace runtime::cuda;

class Residence : public ::testing::Test {
 protected:
  template <class T>
  [[nodiscard]] Column on_gpu(const std::vector<T>& values) const {
    const Chunk chunk = DeviceMemory(gpu_, 0).allocate(kind_of<T>, std::ssize(values));
    const auto bytes = std::as_bytes(std::span(values));
    Stream(gpu_).write(runtime::writable<std::byte>(chunk.column), bytes.data(), bytes.size());
    return chunk.column;
  }

  [[nodiscard]] Chunk ten_numbers() const {
    return Chunk::of(on_gpu<std::int32_t>({0, 1, 2, 3, 4, 5, 6, 7, 8, 9}), 10);
  }

  /// Expects the same elements on the GPU and in a copy of so many bytes, which it gives.
  Chunk expect_copy(const Chunk& chunk, const Type& element, const std::string& text,
                    std::int64_t bytes) const {
    const Type type = Type::vector(element);
    EXPECT_EQ(space_of(Vector(chunk)), &gpu_);
    EXPECT_EQ(show(Vector(chunk), type), text);
    std::int64_t copied = 0;
    const ir::Value copy = on_host(Vector(chunk), type, runtime::Memory(0), &copied);
    EXPECT_EQ(space_of(copy), nullptr);
    EXPECT_EQ(show(copy, type), text);
    EXPECT_EQ(copied, bytes);
    return copy.vector().chunks()[0];
  }

  const Gpu& gpu_ = *Gpu::open(test_gpu())[0];
};

TEST_F(Residence, AResultStaysAResult) {
  EXPECT_TRUE(expect_copy(ten_numbers().slice(2, 3), ScalarKind::i32, "[2, 3, 4]", 12).is_result());
  expect_copy(ten_numbers().slice(10, 0), ScalarKind::i32, "[]", 0);
}

TEST_F(Residence, ACopyKeepsItsStride) {
  const auto expect_strided = [&](std::int64_t stride, const std::string& text, std::int64_t bytes) {
    Chunk chunk = ten_numbers().slice(4, 3);
    chunk.column.stride = stride;
    EXPECT_EQ(expect_copy(chunk, ScalarKind::i32, text, bytes).column.stride, stride);
  };
  expect_strided(8, "[4, 6, 8]", 20);
  expect_strided(-8, "[4, 2, 0]", 20);
  expect_strided(0, "[4, 4, 4]", 4);
}

TEST_F(Residence, ABitmapKeepsItsFirstBit) {
  Column bits = on_gpu<std::uint8_t>({0, 0b10000000, 0b10});
  bits.kind = ScalarKind::boolean;
  bits.stride = Column::kBitStride;
  expect_copy(Chunk::of(bits, 24).slice(14, 4), ScalarKind::boolean, "[false, true, false, true]", 2);
}

TEST_F(Residence, OnlyWhatOffsetsSpanIsCopied) {
  const Type row = Type::vector(ScalarKind::i32);
  const Chunk rows{Form::vectors, 4, on_gpu<std::int32_t>({0, 3, 5, 6, 10}), {ten_numbers()}};
  EXPECT_TRUE(expect_copy(rows.slice(1, 2), row, "[[3, 4], [5]]", 12 + 12).is_result());
  const Chunk tables{Form::vectors, 1, ir::own_column<std::int64_t>(ScalarKind::i64, {2, 3}), {rows}};
  expect_copy(tables, Type::vector(row), "[[[5]]]", 8 + 4);
}

TEST_F(Residence, WhatIsOnTheHostIsNotCopied) {
  const Chunk near = Chunk::of(ir::own_column<std::int32_t>(ScalarKind::i32, {7, 8}), 2);
  const Chunk pairs{Form::structs, 2, {}, {near, ten_numbers().slice(0, 2)}};
  const Chunk copy =
      expect_copy(pairs, Type::structure({ScalarKind::i32, ScalarKind::i32}), "[{7, 0}, {8, 1}]", 8);
  EXPECT_EQ(copy.children[0].column.data, near.column.data);

  const Type numbers = Type::vector(ScalarKind::i32);
  const Type type = Type::structure({numbers, numbers});
  const ir::Value both = ir::Value::Fields{Vector(near), Vector({near, ten_numbers().slice(9, 1)})};
  EXPECT_EQ(space_of(both), &gpu_);
  const ir::Value fetched = on_host(both, type, runtime::Memory(0));
  EXPECT_EQ(show(fetched, type), "{[7, 8], [7, 8, 9]}");
  EXPECT_EQ(fetched.fields()[0].vector().identity(), both.fields()[0].vector().identity());
}

TEST_F(Residence, ACopyCountsTowardTheLimit) {
  EXPECT_THAT([&] { on_host(Vector(ten_numbers()), Type::vector(ScalarKind::i32), runtime::Memory(39)); },
              fails_with(ErrorCode::out_of_memory, "memory limit of 39"));
}

}  // namespace
}  // namespace spotweld::testing
