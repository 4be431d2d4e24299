#include "bindings/cli/options/command_line.h"

#include <functional>
#include <limits>
#include <sstream>

#include <CLI/CLI.hpp>
#include <fmt/core.h>

#include <spotweld/context.h>

#include "bindings/cli/options/option_values.h"
#include "bindings/cli/terminal/console.h"
#include "bindings/cli/terminal/usage_error.h"

namespace spotweld::cli {
namespace {

using Text = const std::string&;

constexpr std::int64_t kMostInt = std::numeric_limits<int>::max();

CLI::Option* add_option(CLI::App& app, Text names, Text value_name, Text help,
                        std::function<void(Text)> take) {
  const auto take_or_name_option = [name = names.substr(names.rfind(',') + 1),
                                    take = std::move(take)](Text text) {
    try {
      take(text);
    } catch (const UsageError& error) {
      throw UsageError(name + ": " + error.what());
    }
  };
  return app.add_option_function<std::string>(names, take_or_name_option, help)->type_name(value_name);
}

// They are added to each command as well as before it, so that each command's help lists them.
void add_common_options(CLI::App& app, Invocation& invocation) {
  Options& options = invocation.options;
  const auto set = [&](const char* key) {
    return [&invocation, key](Text text) { add_setting(invocation.settings, key, text); };
  };
  const auto common = {
      add_option(app, "--device", "NAME", "cpu (default), cuda, auto or interpreter", set("spotweld.device")),
      add_option(app, "--gpus", "MASK",
                 "The GPUs to use, with bit i for GPU i, or all (default: 1, which is GPU 0)",
                 set("spotweld.gpu.devices")),
      add_option(app, "--gpu-memory-limit", "SIZE",
                 "The most to hold on each GPU (default: the memory limit)",
                 set("spotweld.gpu.memory.limit")),
      add_option(app, "--threads", "N",
                 "How many threads run loops (default: WELD_NUM_THREADS, or one for each core)",
                 set("weld.threads")),
      add_option(app, "--memory-limit", "SIZE",
                 "The most that results and working buffers may hold, such as 4GB", set("weld.memory.limit")),
      add_option(app, "--spill-folder", "FOLDER",
                 "Where data go that do not fit the memory limit (default: TMPDIR, or /var/tmp)",
                 set("spotweld.spill.dir")),
      add_option(app, "--spill-limit", "SIZE",
                 "The most to hold there, or 0 not to spill (default: no limit)",
                 set("spotweld.spill.limit")),
      app.add_flag_callback(
          "--verbose", [&] { invocation.is_verbose = true; },
          "Print the time of each phase on standard error"),
      add_option(
          app, "--vector-bits", "N", "128, 256 or 512 (default: the widest that the CPU has)",
          [&](Text text) { options.vector_bits = static_cast<int>(parse_integer(text, 0, kMostInt)); }),
      add_option(app, "--passes", "A,B", "The optimiser's passes to run, or '' for none (default: all)",
                 set("weld.optimization.passes")),
      add_option(app, "--dump-folder", "FOLDER",
                 "Write each program, plan and kernel there as it is compiled",
                 [&](Text text) {
                   if (!text.empty()) add_setting(invocation.settings, "weld.compile.dumpCodeDir", text);
                   add_setting(invocation.settings, "weld.compile.dumpCode", text.empty() ? "false" : "true");
                 }),
      add_option(app, "--set", "KEY=VALUE", "A setting by name, such as weld.threads=4",
                 [&](Text text) { add_setting(invocation.settings, text); }),
  };
  // Each takes effect where it stands, so that the last wins even if it spells a setting another way.
  for (CLI::Option* option : common) option->group("Common options")->take_last()->trigger_on_parse();
}

void add_program_text(CLI::App& app, ProgramSource& source) {
  add_option(app, "-e", "TEXT", "The program itself, in place of a file",
             [&](Text text) { source.text = text; });
}

void add_matrix_source(CLI::App& app, MatrixSource& source) {
  app.add_option(
         "INPUT", source.path,
         "A Matrix Market file, a 10x folder or .h5, an AnnData .h5ad or .zarr, a sparse .npz or a 2-d .npy")
      ->type_name("")
      ->required();
  app.add_flag("--transpose", source.is_transposed,
               "Swap rows and columns. A 10x matrix becomes cells by features");
}

void add_sampling(CLI::App& app, std::int64_t& samples, std::uint32_t& seed) {
  add_option(app, "--samples", "N", "Samples in each signature (default: 128)",
             [&](Text text) { samples = parse_integer(text, 1, kMostInt); });
  add_option(app, "--seed", "N", "The seed, as in datasketch (default: 1)", [&](Text text) {
    seed = static_cast<std::uint32_t>(parse_integer(text, 0, std::numeric_limits<std::uint32_t>::max()));
  });
}

CLI::App& add_run(CLI::App& parent, RunCommand& command) {
  CLI::App& app = *parent.add_subcommand("run", "Run a program, and print its result as JSON");
  app.add_option("ARGUMENTS", command.assignments,
                 "FILE.weld unless -e is given, then NAME=JSON or NAME=@FILE.npy for each parameter")
      ->type_name("");
  add_program_text(app, command.program);
  add_option(app, "-o,--output", "OUT.npy", "Write the result there as an array, and print nothing",
             [&](Text text) { command.output = text; });
  app.add_flag("--profile", command.is_profiled,
               "Print the time, rows and bytes of each step on standard error");
  app.callback([&] {
    if (command.program.text) return;
    if (command.assignments.empty()) throw UsageError("run needs a program: FILE.weld, or -e TEXT");
    command.program.file = command.assignments.front();
    command.assignments.erase(command.assignments.begin());
  });
  return *app.footer(R"(Examples:
  spotweld run -e '|v: vec[i32], k: i32| map(v, |x| x * k)' 'v=[1, 2, 3]' k=10
  spotweld run total.weld prices=@prices.npy)");
}

CLI::App& add_explain(CLI::App& parent, ExplainCommand& command) {
  CLI::App& app = *parent.add_subcommand("explain", "Print one stage of a program's way to machine code");
  app.add_option("FILE", command.program.file, "The program, unless -e is given")->type_name("");
  add_program_text(app, command.program);
  add_option(app, "--stage", "NAME", "ir, optimized, plan (default), kernel, llvm, asm, cuda, ptx or dot",
             [&](Text text) { command.stage = parse_stage(text); });
  app.callback([&] {
    if (command.program.text.has_value() != command.program.file.empty())
      throw UsageError("explain needs one program: FILE.weld, or -e TEXT");
  });
  return *app.footer(R"(Example:
  spotweld explain -e '|v: vec[f64]| sum(map(v, |x| x * x))' --stage optimized)");
}

CLI::App& add_csr(CLI::App& parent, CsrCommand& command) {
  CLI::App& app =
      *parent.add_subcommand("csr", "Pick a matrix's rows and columns by id, as a SciPy CSR matrix");
  add_matrix_source(app, command.input);
  add_option(app, "--rows", "FILE",
             "The wanted rows after --transpose, one a line: names, or else numbers from 1",
             [&](Text text) { command.rows.path = text; });
  add_option(app, "--cols", "FILE", "The wanted columns, likewise",
             [&](Text text) { command.columns.path = text; });
  add_option(app, "--row-field", "NAME",
             "The column of --rows that holds the ids, by its header (default: the first)",
             [&](Text text) { command.rows.field = text; })
      ->needs("--rows");
  add_option(app, "--col-field", "NAME", "The same for --cols", [&](Text text) {
    command.columns.field = text;
  })->needs("--cols");
  add_option(app, "-o,--output", "OUT.npz", "Write the matrix and its ids, for scipy.sparse.load_npz",
             [&](Text text) { command.output = parse_output(text); });
  app.add_flag("--json", command.prints_json, "Print shape, nnz and sum as JSON");
  app.callback([&] {
    if ((command.input.path == "-") + (command.rows.path == "-") + (command.columns.path == "-") > 1)
      throw UsageError("only one of INPUT, --rows and --cols can be '-', which is standard input");
  });
  return *app.footer(R"(Example:
  spotweld csr filtered_feature_bc_matrix --transpose --rows barcodes.txt --cols genes.txt -o cells.npz)");
}

CLI::App& add_minhash(CLI::App& parent, MinHashCommand& command) {
  CLI::App& app =
      *parent.add_subcommand("minhash", "Write the weighted minhash signature of each row of a matrix");
  add_matrix_source(app, command.input);
  add_sampling(app, command.samples, command.seed);
  add_option(app, "-o,--output", "OUT.npy", "Where to write them, as uint32 (rows, samples, 2)",
             [&](Text text) { command.output = parse_output(text); })
      ->required();
  return *app.footer(R"(Example:
  spotweld minhash filtered_feature_bc_matrix --transpose --samples 256 -o signatures.npy)");
}

CLI::App& add_dedup(CLI::App& parent, DedupCommand& command) {
  CLI::App& app = *parent.add_subcommand("dedup", "Find groups of near-duplicate documents, and remove them");
  app.add_option("PATH", command.paths,
                 "Text files, .jsonl files with a document a line, or folders of them; plain, gzip or zstd")
      ->type_name("")
      ->required();
  add_option(app, "--threshold", "SHARE", "The least Jaccard similarity of near-duplicates (default: 0.8)",
             [&](Text text) { command.threshold = parse_share(text); });
  add_option(app, "-o,--output", "FOLDER", "Write the input again there, with only the first of each group",
             [&](Text text) {
               if (text.empty() || text == "-")
                 throw UsageError("expected a folder, but got " + excerpt(text));
               command.output = text;
             });
  app.add_flag("--json", command.prints_json, "Print the groups, and what was skipped, as JSON");
  add_option(app, "--field", "NAME", "The field of a JSON line that holds the text (default: text)",
             [&](Text text) { command.field = text; });
  add_option(app, "--id-field", "NAME", "A field to print beside each line's number",
             [&](Text text) { command.id_field = text; });
  add_option(app, "--shingle-size", "N", "Words or characters in each shingle (default: 5)",
             [&](Text text) { command.shingle_size = parse_integer(text, 1, kMostInt); });
  app.add_flag("--characters", command.of_characters,
               "Make shingles of characters in every script, not only in those without spaces");
  add_sampling(app, command.samples, command.seed);
  return *app.footer(R"(Examples:
  spotweld dedup articles
  spotweld dedup crawl.jsonl.gz --id-field url --threshold 0.7 -o clean)");
}

CLI::App& add_crop(CLI::App& parent, CropCommand& command) {
  CLI::App& app = *parent.add_subcommand(
      "crop", "Print one document's ranges within a window of its tokens, as JSON pairs");
  app.add_option("DATASET", command.dataset, "A Fast-LLM dataset file")->type_name("")->required();
  const auto add_position = [&](Text name, Text value_name, Text help, std::int64_t& position) {
    add_option(app, name, value_name, help, [&position](Text text) {
      position = parse_integer(text, 0, std::numeric_limits<std::int64_t>::max());
    })->required();
  };
  add_position("--document", "I", "The document, counted from 0", command.document);
  add_position("--begin", "B", "The window's first token, from which the printed ranges count",
               command.begin);
  add_position("--end", "E", "The token after the window's last", command.end);
  add_option(app, "--section", "NAME", "loss_masking_spans (default), chosen_spans or rejected_spans",
             [&](Text text) {
               if (text != "loss_masking_spans" && text != "chosen_spans" && text != "rejected_spans")
                 throw UsageError("expected loss_masking_spans, chosen_spans or rejected_spans, not " +
                                  excerpt(text));
               command.section = text;
             });
  app.callback([&] {
    if (command.end < command.begin)
      throw UsageError(fmt::format("--end {} is before --begin {}", command.end, command.begin));
  });
  return *app.footer(R"(Example:
  spotweld crop shard_0.fast_llm_dataset --document 1 --begin 4 --end 8)");
}

CLI::App& add_repl(CLI::App& parent) {
  CLI::App& app =
      *parent.add_subcommand("repl", "Type a program, and see its type, its optimised form and its result");
  return *app.footer(
      R"(It reads standard input, which may be a terminal or a script. Type :help for its commands.

Example:
  echo 'sum([1, 2, 3])' | spotweld repl)");
}

std::string help_hint(const CLI::App& app) {
  const std::vector<CLI::App*> chosen = app.get_subcommands();
  if (chosen.empty())
    return "\n  hint: the commands are run, explain, csr, minhash, dedup, crop and repl; see 'spotweld "
           "--help'";
  return fmt::format("\n  hint: see 'spotweld {} --help'", chosen.front()->get_name());
}

}  // namespace

std::optional<Invocation> parse_command_line(int argc, const char* const* argv) {
  Invocation invocation;
  CLI::App app("Compiles and runs programs over arrays, sparse matrices and text.", "spotweld");
  app.set_version_flag("--version", fmt::format("spotweld {}", version()));
  app.require_subcommand(0, 1);
  app.footer("Exit status: 0 done, 1 bad data or a failed run, 2 a bad command or program.");
  add_common_options(app, invocation);

  RunCommand run;
  ExplainCommand explain;
  CsrCommand csr;
  MinHashCommand minhash;
  DedupCommand dedup;
  CropCommand crop;
  for (CLI::App* command :
       {&add_run(app, run), &add_explain(app, explain), &add_csr(app, csr), &add_minhash(app, minhash),
        &add_dedup(app, dedup), &add_crop(app, crop), &add_repl(app)})
    add_common_options(*command, invocation);

  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    std::ostringstream answer;
    app.exit(request, answer);
    print(answer.str());
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    throw UsageError(error.what() + help_hint(app));
  }

  invocation.options = with_settings(invocation.settings, invocation.options);
  if (app.got_subcommand("run")) {
    invocation.command = run;
  } else if (app.got_subcommand("explain")) {
    invocation.command = explain;
  } else if (app.got_subcommand("csr")) {
    invocation.command = csr;
  } else if (app.got_subcommand("minhash")) {
    invocation.command = minhash;
  } else if (app.got_subcommand("dedup")) {
    invocation.command = dedup;
  } else if (app.got_subcommand("crop")) {
    invocation.command = crop;
  } else if (app.got_subcommand("repl")) {
    invocation.command = ReplCommand{invocation.settings};
  } else {
    throw UsageError("a command is needed" + help_hint(app));
  }
  return invocation;
}

}  // namespace spotweld::cli
