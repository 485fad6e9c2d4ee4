#include <gtest/gtest.h>

#include <cstdlib>

#include "base/random.h"
#include "lang/jq/libjq.h"
#include "lang/jq/program.h"
#include "lang/ration.h"
#include "support/values.h"

namespace kstage::jq {
namespace {

using testing::Json;
using testing::Must;

constexpr std::string_view kPod = R"({
  "metadata": {"labels": {"a.io/b": "c"}},
  "spec": {"replicas": 2},
  "status": {"conditions": [{"type": "Ready", "status": "True"}, {"type": "Other"}]}})";

// The outputs as a JSON array, or "error: " and the message.
std::string Outcome(std::string_view source) {
  Outputs outputs = {"stale"};
  const Result<> result = Must(Program::Compile(source)).Run(Json(kPod), Time(90500ms), outputs);
  if (result) return ToJson(Value::Array(outputs));
  EXPECT_TRUE(outputs.empty());
  return "error: " + result.error().message;
}

TEST(Jq, SelectorsRunNatively) {
  for (const auto& [source, outputs] : std::vector<std::pair<std::string, std::string>>{
           {R"(.status.conditions.[] | select( .type == "Ready" ) | .status)", R"(["True"])"},
           {R"(.metadata.labels.["a.io/b"], .metadata."labels"["x"])", R"(["c",null])"},
           {".status.conditions[].status", R"(["True",null])"},
           {".status.conditions[-1].type", R"(["Other"])"},
           {".spec.replicas | tostring", R"(["2"])"},
           {".status.conditions | length > 1 and (.[0] | has(\"type\"))", "[true]"},
           {".spec.missing // 7", "[7]"},
           {".spec.missing[]?", "[]"}}) {
    EXPECT_TRUE(Must(Program::Compile(source)).is_native()) << source;
    EXPECT_EQ(Outcome(source), outputs) << source;
  }
}

TEST(Jq, ErrorDiscardsEarlierOutputs) {
  EXPECT_EQ(Outcome("1, .spec.missing[]"), "error: cannot iterate over null");
  EXPECT_EQ(Outcome("1, error(\"no\")"), "error: no");
}

TEST(Jq, TheRestOfTheLanguageRunsInLibjq) {
  constexpr std::string_view kSource =
      R"jq(def twice: . * 2; [.status.conditions[].type | select(test("^R"))], "n=\(.spec.replicas | twice)" # end)jq";
  EXPECT_FALSE(Must(Program::Compile(kSource)).is_native());
  EXPECT_EQ(Outcome(kSource), R"([["Ready"],"n=4"])");
}

TEST(Jq, NowIsTheCallersAndMakesAProgramImpure) {
  EXPECT_EQ(Outcome("now, (now | todate)"), R"([90.5,"1970-01-01T00:01:30Z"])");
  EXPECT_FALSE(Must(Program::Compile("now + 1")).is_pure());
  EXPECT_TRUE(Must(Program::Compile("[.a] == [\"Unknown\"]")).is_pure());
}

TEST(Jq, DatesMayHaveAnOffsetAsInKwok) {
  EXPECT_EQ(Outcome(R"jq("1970-01-02T00:00:00" + ("Z", "+01:30", "-0030") | fromdate)jq"),
            "[86400,81000,88200]");
  EXPECT_TRUE(Outcome(R"jq("1970-01-02T00:00:00+1" | fromdate)jq").starts_with("error: "));
}

TEST(Jq, ProgramsHaveNoEnvironmentInputsOrModules) {
  ASSERT_NE(std::getenv("PATH"), nullptr);
  EXPECT_EQ(Outcome("env, $ENV"), "[{},{}]");
  EXPECT_TRUE(Outcome("input").starts_with("error: "));
  EXPECT_EQ(Outcome("\"a\" | modulemeta"), "error: there are no modules");
  EXPECT_FALSE(Program::Compile("import \"a\" as a; ."));
}

TEST(Jq, CompileErrorHasItsOffset) {
  const Error unknown = Program::Compile(".a |\n  lenght").error();
  EXPECT_EQ(unknown.message, "lenght/0 is not defined");
  EXPECT_EQ(unknown.offset, 7);
  EXPECT_EQ(Program::Compile(".a ) .b").error().offset, 3);
  EXPECT_FALSE(Program::Compile(""));
}

TEST(Jq, RunawayProgramIsStoppedAndTheNextOneRuns) {
  EXPECT_EQ(Outcome("until(false; .)"), "error: the program takes more than 250 ms");
  EXPECT_TRUE(Outcome("tostring * 9000000 | length").starts_with("error: the program "));
  EXPECT_TRUE(Outcome(".metadata.labels[] * 600000000 | length").contains("more than 512 MiB"));
  // A number is printed so fast that the limit of time never comes first.
  EXPECT_EQ(Outcome(std::string(90'000, '1') + " | repeat(.)"),
            "error: the outputs are longer than 16 MiB");
  EXPECT_EQ(Outcome("1 + 1"), "[2]");
}

TEST(Jq, NativeProgramsAreBoundedToo) {
  std::string source = ".";
  for (int i = 0; i < 30; ++i) source = "(.,.)|" + source;
  EXPECT_EQ(Outcome("(" + source + ")?"), "error: the program takes more than 10000000 steps");
}

TEST(Jq, LongOrDeepProgramsAreRefused) {
  EXPECT_TRUE(Program::Compile(std::string(100'001, ' ')).error().message.contains("longer than"));
  EXPECT_FALSE(Program::Compile(std::string(40'000, '(') + "." + std::string(40'000, ')')));
}

// The error of a run that a limit stops; otherwise the outputs.
std::string Stopped(const Program& program, const Value& input, Time now = Time()) {
  Outputs outputs;
  const Result<> result = program.Run(input, now, outputs);
  if (result) return ToJson(Value::Array(outputs));
  EXPECT_TRUE(IsLimit(result.error()));
  return result.error().message;
}

TEST(Jq, OutputsThatNestTooDeeplyAreALimit) {
  const Program program = Must(Program::Compile("reduce range(2000) as $i (0; [.])"));
  EXPECT_TRUE(Stopped(program, {}).contains("cannot hold"));
}

TEST(Jq, AProgramThatKeepsRunningAwayIsHeldShortButStillServesOtherInputs) {
  const Program program = Must(Program::Compile("try until(. == true; .)"));
  for (int i = 0; i < 3; ++i) EXPECT_TRUE(Stopped(program, false).contains("more than 250 ms"));
  for (int i = 0; i < 20; ++i) EXPECT_TRUE(Stopped(program, false).contains("held to 1 ms"));
  EXPECT_EQ(Stopped(program, true), "[true]");
  EXPECT_TRUE(Stopped(program, false, Time(20s)).contains("more than 250 ms"));
}

TEST(Jq, AProgramThatCannotBeHeldShortIsNotRunForAWhile) {
  const Program program = Must(Program::Compile("if . then 1 else tostring * 400000000 end"));
  for (int i = 0; i < 4; ++i) EXPECT_FALSE(Stopped(program, false).contains("not run"));
  EXPECT_TRUE(Stopped(program, true).contains("not run for now"));
  EXPECT_EQ(Stopped(program, true, Time(1min)), "[1]");
}

TEST(Jq, ANativeProgramThatKeepsRunningAwayIsHeldShortToo) {
  std::string source = "select(.)";
  for (int i = 0; i < 30; ++i) source += "|(.,.)";
  const Program program = Must(Program::Compile(source));
  for (int i = 0; i < 3; ++i) EXPECT_TRUE(Stopped(program, true).contains("more than 10000000"));
  EXPECT_TRUE(Stopped(program, true).contains("held to 10000 steps"));
  EXPECT_EQ(Stopped(program, false), "[]");
}

class Generator {
 public:
  explicit Generator(uint64_t seed) : random_(seed) {}

  Value Input(int depth) {
    if (depth == 0 || random_.Chance(0.15)) return Json(Scalar());
    const bool is_list = random_.Chance(0.3);
    Value container = is_list ? Value::Array() : Value::Object();
    for (uint64_t count = random_.Below(4); count > 0; --count) {
      const Value inner = Input(depth - 1);
      container = is_list ? container.Appended(inner) : container.With(Pick({"a", "b"}), inner);
    }
    return container;
  }

  std::string Source(int depth) {
    const uint64_t form = random_.Below(depth == 0 ? 4 : 9);
    if (form <= 1) return Suffixed(Pick({".", ".a", ".b", ".[]", ".[0]"}));
    if (form == 2) return Scalar();
    if (form == 3) {
      return Pick({"length", "not", "tostring", "type", "empty", "has(\"a\")", "startswith(\"a\")",
                   "endswith(\"b\")"});
    }
    const std::string inner = Source(depth - 1);
    if (form <= 5) return Suffixed((form == 4 ? "(" : "select(") + inner + ")");
    const std::string joined = inner + Pick({" | ", "|", ", ", " // ", " and ", " or ",
                                             " == ", "!=", " < ", " <= ", " > ", " >= "});
    return joined + Source(depth - 1);
  }

 private:
  std::string Pick(std::initializer_list<const char*> choices) {
    return choices.begin()[random_.Below(choices.size())];
  }
  std::string Scalar() {
    return Pick(
        {"null", "true", "false", "0", "1", "-2", "1.5", "\"\"", "\"ab\"", "\"\\u00e9\\n\""});
  }
  std::string Suffixed(std::string term) {
    while (random_.Chance(0.45))
      term += Pick({".a", ".b", "[]", ".[]", "?", "?", "[-1]", ".[\"a\"]", ".\"b\"", " .a"});
    return term;
  }

  Random random_;
};

TEST(Jq, NativeEvaluationAgreesWithLibjq) {
  int native = 0;
  int failures = 0;
  for (uint64_t seed = 0; seed < 1500; ++seed) {
    Generator generator(seed);
    const std::string source = generator.Source(3);
    const Result<Program> program = Program::Compile(source);
    if (!program || !program->is_native()) continue;
    ++native;
    ASSERT_TRUE(CheckWithLibjq(source)) << source;
    for (int round = 0; round < 8; ++round) {
      const Value input = generator.Input(3);
      Outputs ours;
      Outputs theirs;
      lang::Ration ration;
      const bool succeeded = program->Run(input, Time(), ours).has_value();
      failures += succeeded ? 0 : 1;
      ASSERT_EQ(succeeded, RunWithLibjq(source, input, Time(), ration, theirs).has_value())
          << source << " on " << ToJson(input);
      ASSERT_EQ(Value::Array(ours), Value::Array(theirs)) << source << " on " << ToJson(input);
    }
  }
  EXPECT_GT(native, 1000);
  EXPECT_GT(failures, 1000);
}

}  // namespace
}  // namespace kstage::jq
