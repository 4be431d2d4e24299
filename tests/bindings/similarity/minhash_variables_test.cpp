#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "tests/support/contexts.h"
#include "tests/support/files.h"

namespace spotweld::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::ElementsAreArray;

SPOTWELD_ON_EVERY_BACKEND(Variables);

template <class T>
DenseArray dense(std::vector<T> values, std::vector<std::int64_t> shape) {
  const auto owner = std::make_shared<const std::vector<T>>(std::move(values));
  return {kind_of<T>, std::move(shape), {owner, owner->data()}};
}

std::vector<float> floats(const DenseArray& array) {
  const auto* const first = static_cast<const float*>(array.data.get());
  return {first, first + array.shape[0] * array.shape[1]};
}

auto four_rows(float last = 5) {
  return csr(array<int>({0, 2, 2, 4, 5}), array<int>({0, 2, 0, 1, 2}), array<float>({1, 3, 0.01F, 9, last}),
             {4, 3});
}

TEST(MinHashVariables, AreDatasketchs) {
  const MinHashVariables variables = WeightedMinHash(3, 2, 1).variables();
  EXPECT_THAT(variables.r.shape, ElementsAre(2, 3));
  EXPECT_THAT(floats(variables.r),
              ElementsAre(4.7661419F, 0.99507296F, 1.0735613F, 0.62978572F, 5.0863886F, 0.86444432F));
  EXPECT_EQ(floats(variables.ln_c)[1], -1.7665613F);
  EXPECT_EQ(floats(variables.beta)[5], 0.75014430F);
}

TEST_P(Variables, CarryOverToAnotherGenerator) {
  const WeightedMinHash drawn(3, 7, 5);
  const Signatures expected = run(drawn(four_rows()));
  WeightedMinHash other(3, 7, 6);
  const auto before = other(four_rows());
  other.set_variables(drawn.persist(context()).variables());
  EXPECT_EQ(run(other(four_rows())), expected);
  EXPECT_NE(run(before), expected);

  const TemporaryFolder folder;
  drawn.save(folder.path() / "v.npz");
  EXPECT_EQ(run(WeightedMinHash::load(folder.path() / "v.npz")(four_rows())), expected);
}

TEST_P(Variables, AtTheirLimitsStillDrawAColumn) {
  const WeightedMinHash hash({dense<float>({1e-30F, 1e-30F, 1e30F, 1e30F}, {4, 1}),
                              dense<float>({1e30F, -1e30F, 1e30F, -1e30F}, {4, 1}),
                              dense<float>({0, 1, 0, 1}, {4, 1})});
  const Signatures signatures =
      run(hash(csr(array<int>({0, 1, 2}), array<int>({0, 0}), array<double>({1e-300, 1e300}), {2, 1})));
  for (int i = 0; i < 8; ++i) EXPECT_EQ(signatures.k(i / 4, i % 4), 0);
}

TEST_P(Variables, ARangeIsThoseRowsOfTheWhole) {
  const WeightedMinHash hash(3, 5);
  const Signatures whole = run(hash(four_rows()));
  EXPECT_THAT(run(hash(four_rows(), 1, 3)).data(), ElementsAreArray(whole.data().subspan(10, 20)));
  EXPECT_THAT(run(hash(four_rows(), 2, std::numeric_limits<std::int64_t>::max())).data(),
              ElementsAreArray(whole.data().subspan(20)));
  EXPECT_EQ(run(hash(four_rows(), 4, 9)).rows(), 0);
  EXPECT_EQ(run(hash(four_rows(-1), 0, 3)).rows(), 3);
  expect_error(hash(four_rows(-1), 2, 4), ErrorCode::invalid_value,
               "row 3, at position 1 of the range, has weight -1");
  expect_error(hash(four_rows(), 5, 9), ErrorCode::out_of_range,
               "begins at row 5, but the matrix has 4 rows");
  EXPECT_THAT([&] { static_cast<void>(hash(four_rows(), 2, 1)); },
              fails_with(ErrorCode::invalid_value, "[2, 1)"));
  EXPECT_THAT([&] { static_cast<void>(hash(four_rows(), -1, 1)); },
              fails_with(ErrorCode::invalid_value, "[-1, 1)"));
}

TEST(MinHashVariables, ADeferredGeneratorWaitsForThem) {
  WeightedMinHash hash = WeightedMinHash::deferred(3, 2);
  const auto unset = fails_with(ErrorCode::invalid_value, "its variables have not been set");
  EXPECT_FALSE(hash.has_variables());
  EXPECT_THAT([&] { static_cast<void>(hash(four_rows())); }, unset);
  EXPECT_THAT([&] { static_cast<void>(hash.variables()); }, unset);
  EXPECT_THAT([&] { static_cast<void>(hash.persist(default_context())); }, unset);
  hash.set_variables(WeightedMinHash(3, 2).variables());
  EXPECT_TRUE(hash.has_variables());
  EXPECT_EQ(floats(hash.variables().beta), floats(WeightedMinHash(3, 2).variables().beta));
}

TEST(MinHashVariables, BadOnesAreRefusedAndChangeNothing) {
  WeightedMinHash hash(2, 2);
  const std::vector<float> before = floats(hash.variables().r);
  const DenseArray ones = dense<float>({1, 1, 1, 1}, {2, 2});
  const auto with = [](float third) { return dense<float>({1, 1, third, 1}, {2, 2}); };
  const auto refuses = [&](const MinHashVariables& variables, ErrorCode code, const std::string& message) {
    EXPECT_THAT([&] { hash.set_variables(variables); }, fails_with(code, message));
  };
  refuses({with(0), ones, ones}, ErrorCode::invalid_value, "r is 0 for sample 1 and column 0");
  refuses({ones, with(NAN), ones}, ErrorCode::invalid_value, "ln_c is nan");
  refuses({ones, with(-INFINITY), ones}, ErrorCode::invalid_value, "ln_c is -inf");
  refuses({ones, ones, with(1.5)}, ErrorCode::invalid_value,
          "beta is 1.5 for sample 1 and column 0, outside 0..1");
  refuses({ones, dense<float>({1, 1, 1, 1}, {4, 1}), ones}, ErrorCode::invalid_value,
          "ln_c has shape (4, 1), but (samples, dim) is (2, 2)");
  refuses({ones, ones, dense<double>({1, 1, 1, 1}, {2, 2})}, ErrorCode::type_mismatch, "beta holds f64");
  refuses({ones, ones, {ScalarKind::f32, {2, 2}, nullptr}}, ErrorCode::invalid_value, "beta has no data");
  EXPECT_EQ(floats(hash.variables().r), before);
}

TEST(MinHashVariables, AFileOfNoColumnsReadsBack) {
  const TemporaryFolder folder;
  WeightedMinHash(0, 3).save(folder.path() / "v.npz");
  const WeightedMinHash loaded = WeightedMinHash::load(folder.path() / "v.npz");
  EXPECT_EQ(loaded.dim(), 0);
  EXPECT_EQ(loaded.samples(), 3);
}

TEST(MinHashVariables, AFileOfOtherContentsIsRefused) {
  const TemporaryFolder folder;
  const auto path = folder.path() / "v.npz";
  const auto refuses = [&](const std::string& name, const NpzMember& member, ErrorCode code,
                           const std::string& message) {
    WeightedMinHash(2, 1).save(path);
    std::map<std::string, NpzMember> members = read_npz(path);
    members[name] = member;
    write_npz(path, members);
    EXPECT_THAT([&] { static_cast<void>(WeightedMinHash::load(path)); },
                fails_with(code, "v.npz: " + message));
  };
  refuses("format", std::string("csr"), ErrorCode::invalid_value, "not a file of minhash variables");
  refuses("version", dense<int>({2}, {}), ErrorCode::unsupported, "the file has version 2");
  refuses("version", dense<int>({}, {0}), ErrorCode::invalid_value, "'version' is not a single integer");
  refuses("beta", std::string("x"), ErrorCode::invalid_value, "'beta' holds text");
  refuses("r", dense<float>({1, 1}, {2}), ErrorCode::invalid_value, "minhash: r has shape (2)");
  refuses("r", dense<float>({1, -1}, {1, 2}), ErrorCode::invalid_value, "minhash: r is -1");
}

TEST(MinHashVariables, ADamagedFileIsNeverMisread) {
  const TemporaryFolder folder;
  const WeightedMinHash hash(2, 2);
  hash.save(folder.path() / "v.npz");
  const std::string whole = file_contents(folder.path() / "v.npz");
  const auto all = [](const MinHashVariables& variables) {
    return std::vector{floats(variables.r), floats(variables.ln_c), floats(variables.beta)};
  };
  for (std::size_t i = 0; i < whole.size(); ++i) {
    EXPECT_THROW(static_cast<void>(WeightedMinHash::load(folder.write("cut.npz", whole.substr(0, i)))),
                 Error);
    std::string flipped = whole;
    flipped[i] ^= 1;
    try {
      EXPECT_EQ(all(WeightedMinHash::load(folder.write("bad.npz", flipped)).variables()),
                all(hash.variables()))
          << "byte " << i;
    } catch (const Error& error) {
      EXPECT_THAT(error.what(), ::testing::HasSubstr("bad.npz"));
    }
  }
}

}  // namespace
}  // namespace spotweld::testing
