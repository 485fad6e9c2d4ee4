#include <filesystem>

#include "cli/connection.h"
#include "cli/output.h"
#include "cli/run_commands.h"
#include "results/recorder.h"

namespace kstage::cli {
namespace {

Result<> CheckRecordFlags(const Arguments& arguments) {
  if (arguments["rest"].is_array() && arguments["rest"].empty())
    return Fail("a command must follow \"--\"");
  if (arguments.all().has("prices") && !arguments.all().has("listen"))
    return Fail("--prices is for --listen; give it to \"kstage report\" afterwards");
  return RefuseEmptyConnectionFlags(arguments);
}

Result<int> RecordAsTold(const Arguments& arguments) {
  results::RecordOrder order{.path = arguments.text("path"),
                             .kinds = arguments.list("kind"),
                             .length = ParseDuration(arguments.text("for")),
                             .command = arguments.list("rest"),
                             .on_listening = [](const std::string& url) { Print(url + "\n"); }};
  if (arguments.all().has("listen")) order.listen = arguments.text("listen");
  if (arguments.all().has("kubeconfig"))
    order.kubeconfig = std::filesystem::absolute(arguments.text("kubeconfig"));
  KSTAGE_ASSIGN(order.prices, PricesOf(arguments));
  EventLoop loop;
  KSTAGE_ASSIGN(const auto cluster, Connect(loop, arguments));
  return results::RecordCluster(loop, *cluster, order);
}

ExitCode Record(const Arguments& arguments) {
  if (const Result<> checked = CheckRecordFlags(arguments); !checked) {
    PrintError(checked.error().message);
    return kBadUsage;
  }
  const Result<int> code = RecordAsTold(arguments);
  return code ? static_cast<ExitCode>(*code) : PrintError(code.error().message);
}

}  // namespace

Flag RecordFlag() {
  return {"--record", "record", Flag::Type::kText, "RUN",
          "Record the run in this new file, for \"kstage report\" and \"kstage replay\""};
}

Result<std::unique_ptr<results::RecordingWriter>> RecordingOf(const Arguments& arguments) {
  if (!arguments.all().has("record")) return nullptr;
  return results::RecordingWriter::Create(arguments.text("record"));
}

Command RecordCommand() {
  using enum Flag::Type;
  std::vector<Flag> flags{
      {"--path", "path", kText, "RUN", "The new file to record in", true},
      {"--for", "for", kDuration, "DURATION",
       "How long to record (default: until the command ends, or Ctrl-C)"},
      {"--kind", "kind", kList, "KIND",
       "Also record these, beside nodes, pods, workloads and Warning events"},
      {"--listen", "listen", kText, "ADDRESS",
       "Serve the live report on loopback, as on :8080, and print its secret address"},
      PricesFlag(),
  };
  flags.append_range(ConnectionFlags());
  return {.name = "record",
          .summary = "Record what happens in any cluster, and change nothing there",
          .example =
              "kstage record --path monday.run --for 1h --listen :8080\n"
              "kstage record --path load.run -- ./submit-jobs.sh",
          .flags = std::move(flags),
          .run = Record,
          .runs_command = true};
}

}  // namespace kstage::cli
