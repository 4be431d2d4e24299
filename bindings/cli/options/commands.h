#pragma once

// What each command is asked to do. Each `execute` lives in commands/, in the file of its name.

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include <spotweld/settings.h>

namespace spotweld {
class Context;
}

namespace spotweld::cli {

class PhaseTimer;

struct ProgramSource {
  std::string file;
  std::optional<std::string> text;  ///< From `-e`, in place of a file.
};

struct MatrixSource {
  std::string path;
  bool is_transposed = false;
};

struct IdSource {
  std::optional<std::string> path;   ///< Without one, every id is wanted.
  std::optional<std::string> field;  ///< The name of their column, in a header.
};

struct RunCommand {
  ProgramSource program;
  std::vector<std::string> assignments;  ///< Each NAME=VALUE, as typed.
  std::optional<std::string> output;
  bool is_profiled = false;
};

struct ExplainCommand {
  ProgramSource program;
  Stage stage = Stage::plan;
};

struct CsrCommand {
  MatrixSource input;
  IdSource rows;
  IdSource columns;
  std::optional<std::string> output;
  bool prints_json = false;
};

struct MinHashCommand {
  MatrixSource input;
  std::int64_t samples = 128;
  std::uint32_t seed = 1;
  std::string output;
};

struct DedupCommand {
  std::vector<std::string> paths;
  std::string field = "text";
  std::optional<std::string> id_field;
  bool of_characters = false;
  std::int64_t shingle_size = 5;
  std::int64_t samples = 128;
  std::uint32_t seed = 1;
  double threshold = 0.8;
  std::optional<std::string> output;
  bool prints_json = false;
};

struct CropCommand {
  std::string dataset;
  std::string section = "loss_masking_spans";
  std::int64_t document = 0;
  std::int64_t begin = 0;
  std::int64_t end = 0;
};

struct ReplCommand {
  Settings settings;  ///< Those on the command line, which `:set` adds to.
};

using Command = std::variant<RunCommand, ExplainCommand, CsrCommand, MinHashCommand, DedupCommand,
                             CropCommand, ReplCommand>;

void execute(const RunCommand& command, const Context& context, PhaseTimer& timer);
void execute(const ExplainCommand& command, const Context& context, PhaseTimer& timer);
void execute(const CsrCommand& command, const Context& context, PhaseTimer& timer);
void execute(const MinHashCommand& command, const Context& context, PhaseTimer& timer);
void execute(const DedupCommand& command, const Context& context, PhaseTimer& timer);
void execute(const CropCommand& command, const Context& context, PhaseTimer& timer);
void execute(const ReplCommand& command, const Context& context, PhaseTimer& timer);

}  // namespace spotweld::cli
