#include <map>
#include <sstream>
#include <string>
#include <vector>

#include "tests/support/contexts.h"

namespace spotweld::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::UnorderedElementsAre;

/// A drawing as Graphviz would read it.
struct Graph {
  std::map<std::string, std::string> labels;  ///< By the name that each starts with.
  std::vector<std::string> edges;             ///< Such as "v -> total".
  std::vector<std::string> framed;

  explicit Graph(const std::string& dot) {
    std::map<std::string, std::string> names;
    std::istringstream lines(dot);
    int depth = 0;
    for (std::string line; std::getline(lines, line);) {
      std::string first;
      std::string second;
      std::string third;
      std::istringstream(line) >> first >> second >> third;
      if (first == "digraph" || first == "subgraph") {
        ++depth;
      } else if (first == "}") {
        --depth;
      } else if (second == "->") {
        edges.push_back(names.at(first) + " -> " + names.at(third.substr(0, third.size() - 1)));
      } else if (second.starts_with("[label=\"")) {
        const std::string label = unquote(line.substr(line.find('"')));
        const std::string& name = names[first] = label.substr(0, label.find(':'));
        labels[name] = label;
        if (depth > 1) framed.push_back(name);
      } else {
        EXPECT_TRUE(first == "node" || first.starts_with("label=")) << line;
      }
    }
    EXPECT_EQ(depth, 0);
  }

  static std::string unquote(const std::string& quoted) {
    std::string text;
    std::size_t at = 1;
    for (; quoted.at(at) != '"'; ++at) {
      if (quoted[at] == '\\') {
        EXPECT_THAT(R"("\l)", HasSubstr(quoted.substr(++at, 1)));
        text += quoted[at] == 'l' ? '\n' : quoted[at];
      } else {
        text += quoted[at];
        if (quoted[at] != '&') continue;
        EXPECT_EQ(quoted.substr(at, 5), "&amp;");
        at += 4;
      }
    }
    EXPECT_EQ(quoted.substr(at, 8), "\", style");
    return text;
  }
};

Graph graph_of(const std::string& text) { return Graph(compile(text).explain(Stage::dot)); }

TEST(Dot, ShowsInputsNamedValuesAndLoops) {
  const Graph graph = graph_of(R"(|v: vec[f64], k: f64|
    let bar = k * 2.0;
    let kept = filter(v, |x| x > bar);
    sum(kept) / f64(len(kept)))");
  EXPECT_THAT(graph.edges, UnorderedElementsAre("k -> bar", "v -> kept", "bar -> kept", "kept -> loop",
                                                "loop -> result", "kept -> result"));
  EXPECT_EQ(graph.labels.at("v"), "v: vec[f64]\n");
  EXPECT_EQ(graph.labels.at("bar"), "bar: f64\nk * 2.0\n");
  EXPECT_THAT(graph.labels.at("kept"), HasSubstr("kept: vec[f64]\nfor v\ninto appender[f64]\n|"));
  EXPECT_THAT(graph.labels.at("loop"), HasSubstr("into merger[f64, +]"));
  EXPECT_EQ(graph.labels.at("result"), "result: f64\nloop / f64(len(kept))\n");
}

TEST(Dot, FramesTheLoopsOfARepeatOrABranch) {
  const Graph graph = graph_of(R"(|v: vec[i32], c: bool|
    let last = iterate(v, |state| let next = map(state, |x| x + 1); {next, false});
    if(c, (let total = sum(last); total), 0))");
  EXPECT_THAT(graph.framed, UnorderedElementsAre("state", "next", "total"));
  EXPECT_THAT(graph.edges, UnorderedElementsAre("state -> next", "v -> last", "next -> last", "last -> total",
                                                "c -> result", "total -> result"));
}

TEST(Dot, ALoopInsideAnotherStaysInItsBody) {
  const Graph graph = graph_of("|rows: vec[vec[i32]]| map(rows, |row| sum(row))");
  EXPECT_THAT(graph.edges, UnorderedElementsAre("rows -> result"));
  EXPECT_THAT(graph.labels.at("result"), HasSubstr("merger[i32, +]"));
}

TEST(Dot, AMessageStaysText) {
  const std::string message = R"("\"]; \\N <b>&lt; {a|b}\n}")";
  const Graph graph = graph_of(R"(|c: bool| check(c, 1, invalid_value, "op", )" + message + ")");
  EXPECT_THAT(graph.labels.at("result"), HasSubstr(message));
  EXPECT_EQ(graph.labels.size(), 2);
}

TEST(Dot, ANameStaysText) {
  const auto shown = [](const std::string& name) {
    const Graph graph(explain(parameter<int>(name) + 1, Stage::dot));
    return graph.labels.at(graph.edges.at(0).substr(0, graph.edges[0].find(' ')));
  };
  for (const std::string name :
       {"a\"]; b [label=\"", "back\\slash\\", "<b>&amp;</b>", "{a|b}", "two\n}\nlines", "größe"})
    EXPECT_THAT(shown(name), ::testing::EndsWith(": i32\n" + name + '\n'));
  EXPECT_THAT(shown(std::string("a\0\r\xFF", 4)), HasSubstr(R"(a\x00\x0d\xff)"));
}

TEST(Dot, ALongLabelIsWrappedAndCutShort) {
  std::string elements = "0";
  for (int i = 1; i < 5000; ++i) elements += ", " + std::to_string(i);
  const std::string label = graph_of("[" + elements + "]").labels.at("result");
  EXPECT_THAT(label, ::testing::EndsWith("\n...\n"));
  EXPECT_EQ(occurrences(label, "\n"), 15);
  EXPECT_LT(label.size(), 15 * 81);
}

TEST(Dot, GrowsInStepWithAChain) {
  const auto drawing = [](int length) {
    auto chain = array<int>({1, 2, 3});
    for (int i = 0; i < length; ++i) chain = chain + chain;
    return explain(chain, Stage::dot);
  };
  const std::string longer = drawing(10'000);
  EXPECT_EQ(Graph(longer).edges.size(), 10'000);
  EXPECT_LT(longer.size(), 12 * drawing(1000).size());
}

}  // namespace
}  // namespace spotweld::testing
