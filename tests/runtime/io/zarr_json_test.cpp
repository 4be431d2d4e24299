#include <string>

#include <gmock/gmock.h>

#include "runtime/io/files/fault.h"
#include "runtime/io/zarr/store/json.h"

namespace spotweld::io::zarr {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Pair;
using ::testing::ThrowsMessage;

TEST(ZarrJson, ReadsWhatPythonWrites) {
  EXPECT_EQ(
      parse_object(
          "\uFEFF {\"a\": [NaN , -Infinity], \"b\": {\"\\u00b5\": Infinity, \"c\": 18446744073709551615},"
          " \"d\": \"NaN \\\"\", \"e\": [[], {}, null, true, 1e2]}\r\n")
          .dump(),
      R"({"a":["NaN","-Infinity"],"b":{"c":18446744073709551615,"µ":"Infinity"},"d":"NaN \"",)"
      R"("e":[[],{},null,true,100.0]})");
}

TEST(ZarrJson, KeepsTheTextOfMembers) {
  const std::string text =
      "\uFEFF{\"a\": {\"x\": [NaN, \"}\"]} , \"\\u0062\" : 123456789012345678901234567890\n,"
      "\"c\": \"x y\" , \"d\": [ ], \"e\": {}}";
  EXPECT_THAT(member_texts(text),
              ElementsAre(Pair("a", R"({"x": [NaN, "}"]})"), Pair("b", "123456789012345678901234567890"),
                          Pair("c", R"("x y")"), Pair("d", "[ ]"), Pair("e", "{}")));
  EXPECT_EQ(member_text(text, "d").value().data(), text.data() + text.find("[ ]"));
  EXPECT_EQ(member_text(text, "x"), std::nullopt);
}

TEST(ZarrJson, NamesTheLineOfAFaultAfterANaN) {
  for (const std::string rest :
       {R"("b": [1,]})", R"("b": 01})", R"("b": nul})", R"("b" 1})", R"("b": 1,})", R"("b": })", R"(NaN: 1})",
        R"("b": "\x"})", "\"b\": \"\xE9\"}", R"("b": "c)", R"("b": 1)", R"("b": [1})", R"("b": {"c": 1})",
        R"("b": 1}})", R"("b": 1} {})", R"("b": ["c": 1]})", R"("b": 1 2})"}) {
    EXPECT_THAT([&] { parse_object("{\"a\": NaN,\n" + rest); },
                ThrowsMessage<Fault>(HasSubstr("this is not JSON: parse error at line 2")))
        << rest;
  }
  EXPECT_THAT([] { parse_object(""); }, ThrowsMessage<Fault>(HasSubstr("this is not JSON")));
  EXPECT_THAT([] { parse_object(std::string(100'000, '[') + std::string(100'000, ']')); },
              ThrowsMessage<Fault>(HasSubstr("but must be an object")));
}

}  // namespace
}  // namespace spotweld::io::zarr
