#include <gtest/gtest.h>

#include "lang/cel/program.h"
#include "schema/catalog.h"
#include "support/values.h"

namespace kstage::cel {
namespace {

using testing::Must;
using testing::Yaml;

constexpr std::string_view kPod = R"(
metadata:
  name: web
  uid: u-web
  creationTimestamp: "2025-01-01T00:00:00Z"
  labels: {app: web}
  ownerReferences: [{kind: Job, uid: u-job}]
spec:
  priority: 0
  containers:
  - {name: a, resources: {limits: {memory: 1Gi}, requests: {cpu: 250m}}}
  - {name: b, resources: {requests: {cpu: "1"}}}
  - {name: c, resources: {}}
  volumes: [{name: tmp, emptyDir: {}}, {name: data, persistentVolumeClaim: {claimName: disk}}]
status:
  conditions: [{type: Ready, status: "True", lastTransitionTime: "2025-01-01T00:00:30Z"}]
)";

class CelTest : public ::testing::Test, public Activation {
 protected:
  enum Slot { kSelf, kPlain, kPods, kBroken };

  Result<Datum> Get(size_t slot) override {
    ++reads_;
    if (slot == kBroken) return FailAt(999, "out of order");
    if (slot == kPods) return Datum::BorrowAll(std::vector{pod_, pod_}, pod_type_);
    return Datum::Borrow(pod_, slot == kSelf ? pod_type_ : nullptr);
  }
  Time Now() override { return *ParseTime("2025-01-01T00:01:30Z"); }
  double RandomFraction() override { return 0.25; }
  Result<Datum> Call(size_t index, std::span<const Datum> args) override {
    return Datum::String(fmt::format("{}:{}:{}", index, args.size(), args[1].str()));
  }

  Program Compile(std::string_view source) { return Must(Program::Compile(source, environment_)); }
  Datum Evaluate(std::string_view source) { return Must(Compile(source).Evaluate(*this)); }

  void ExpectTrue(std::initializer_list<std::string_view> sources) {
    for (const std::string_view source : sources) {
      const Result<bool> result =
          Program::Compile(source, environment_).and_then([&](const Program& program) {
            return program.Test(*this);
          });
      EXPECT_TRUE(result.value_or(false))
          << source << (result ? "" : ": " + result.error().message);
    }
  }

  // "offset: message"
  template <typename T>
  static std::string Complaint(const Result<T>& result) {
    if (result) return "no error";
    return fmt::format("{}: {}", result.error().offset.value(), result.error().message);
  }
  std::string CompileError(std::string_view source) {
    return Complaint(Program::Compile(source, environment_));
  }
  std::string RunError(std::string_view source) { return Complaint(Compile(source).Test(*this)); }

  const schema::Type* pod_type_ = schema::Catalog::Builtin().FindType({"v1", "Pod"});
  const Environment environment_{
      .variables = {{"self", pod_type_},
                    {"plain"},
                    {"extra.pods", pod_type_, true},
                    {"vars.broken"}},
      .functions = {{.name = "Usage", .min_args = 2, .max_args = 3, .as_function = false}}};
  const Value pod_ = Yaml(kPod);
  int reads_ = 0;
};

TEST_F(CelTest, UnsetFieldOfATypedObjectIsItsZeroValue) {
  ExpectTrue(
      {"self.spec.nodeName == ''", "self.spec.hostNetwork == false",
       "self.spec.initContainers == []", "self.metadata.annotations == {}",
       "self.spec.activeDeadlineSeconds == null",
       "self.status.startTime == timestamp('0001-01-01T00:00:00Z')",
       "self.spec.affinity.nodeAffinity.preferredDuringSchedulingIgnoredDuringExecution == []",
       "dyn(self).spec['nodeName'] == ''"});
}

TEST_F(CelTest, HasIsFalseForAnUnsetFieldAtAnyDepth) {
  ExpectTrue({"!has(self.spec.affinity.nodeAffinity)", "!has(self.metadata.annotations.x)",
              "!has(self.metadata.deletionTimestamp)", "has(self.spec.priority)",
              "has(self.metadata.labels.app)",
              "self.spec.volumes.map(v, has(v.emptyDir)) == [true, false]",
              "self.spec.?nodeName.orValue('none') == 'none'"});
}

TEST_F(CelTest, AbsentKeyIsAnErrorExceptInAResourceList) {
  EXPECT_EQ(RunError("self.metadata.labels['tier'] == ''"), "20: no such key: \"tier\"");
  EXPECT_EQ(RunError("plain.spec.nodeName == ''"), "11: no such key: \"nodeName\"");
  ExpectTrue({"self.spec.containers[2].resources.limits['cpu'] == Quantity('0')",
              "!('cpu' in self.spec.containers[2].resources.limits)"});
}

TEST_F(CelTest, TimesAndQuantitiesAreTypedOnlyOnTypedObjects) {
  ExpectTrue(
      {"Now() - self.status.conditions[0].lastTransitionTime == duration('1m')",
       "timestamp(self.metadata.creationTimestamp) == timestamp(plain.metadata.creationTimestamp)",
       "plain.spec.containers[0].resources.limits.memory == '1Gi'",
       "Quantity(self.spec.containers[0].resources.limits.memory) == '1024Mi'.Quantity()",
       "self.spec.containers.map(c, c.resources.requests.cpu).sum() == quantity('1250m')",
       "self.spec.containers.map(c, c.resources.requests.cpu).max() == quantity('1')"});
}

TEST_F(CelTest, QuantitiesScaleToThousandths) {
  ExpectTrue({"string(Quantity('1Gi') * 2) == '2Gi'", "Quantity('1') / 3 == Quantity('333m')",
              "Quantity('1') * 0.7 == Quantity('700m')",
              "-Quantity('1') * 1.5 == Quantity('-1500m')",
              "Quantity('1k') > Quantity('999') && Quantity('1') - Quantity('2') < Quantity('0')",
              "quantity('1k').add(1).sub(quantity('1')).asInteger() == 1000",
              "!quantity('1m').isInteger() && quantity('-1').sign() == -1 && !isQuantity('x')"});
  EXPECT_EQ(RunError("Quantity('1') / 0 == 1"), "14: division by zero");
}

TEST_F(CelTest, TimeAndRandomnessComeFromTheActivation) {
  ExpectTrue({"self.SinceSecond() == 90.0", "SinceSecond(plain) == 90.0", "Rand() == 0.25",
              "Now().UnixSecond() == 1735689690.0"});
}

TEST_F(CelTest, OwnsComparesUids) {
  ExpectTrue(
      {"owns({'metadata': {'uid': 'u-job'}}, self)", "!owns(self, self)", "!owns({}, self)"});
}

TEST_F(CelTest, SelectsTakesBothFormsOfSelector) {
  ExpectTrue({"selects({'app': 'web'}, self)", "!selects({'matchLabels': {'app': 'db'}}, self)",
              "selects({'matchExpressions': [{'key': 'x', 'operator': 'DoesNotExist'}]}, self)",
              "selects({}, self)", "!selects(null, self)"});
  EXPECT_NE(RunError("selects({'matchExpressions': [{'key': 'x', 'operator': 'Near'}]}, self)"),
            "no error");
}

TEST_F(CelTest, OomNeedsUsageAboveTheLimitOfTheSameContainer) {
  ExpectTrue({"OOM([{'name': 'a', 'usage': {'memory': '1025Mi'}}], self.spec.containers)",
              "!OOM([{'name': 'a', 'usage': {'memory': '1Gi'}}], self.spec.containers)",
              "!OOM([{'name': 'b', 'usage': {'memory': '9Gi'}}], self.spec.containers)",
              "!OOM([{'name': 'a', 'usage': {'memory': '9Gi'}}], self.spec.initContainers)"});
}

TEST_F(CelTest, Sha256GivesThePublishedDigest) {
  ExpectTrue(
      {"sha256('abc') == 'ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad'"});
}

TEST_F(CelTest, ErrorFailsOnlyWhereItIsReached) {
  ExpectTrue({"size(self.spec.containers) == 3 ? true : error('no')"});
  EXPECT_EQ(Compile("error('no ' + self.metadata.name)").Evaluate(*this).error().message, "no web");
}

TEST_F(CelTest, ListHelpersWork) {
  ExpectTrue(
      {"self.spec.volumes.sortBy(v, v.name).map(v, v.name) == ['data', 'tmp']",
       "[[1], [2, [3]]].flatten() == [1, 2, [3]]", "[[1], [2, [3]]].flatten(2) == [1, 2, 3]",
       "[1, 1u, 2.0, 2, 'a'].distinct() == [1, 2, 'a']", "[1, 2, 3].slice(1, 3) == [2, 3]",
       "[2, 3, 1].sort().reverse() == [3, 2, 1]", "[1, 2].isSorted() && ![2, 1].isSorted()",
       "[1, 2, 1].indexOf(1) == 0 && [1, 2, 1].lastIndexOf(1) == 2", "[].sum() == 0",
       "[duration('1s'), duration('2s')].min() == duration('1s')", "lists.range(2) == [0, 1]",
       "[1, 2].last().value() == 2 && ![].first().hasValue()",
       "sets.contains([1, 2], [2]) && sets.equivalent([1, 1], [1u]) && !sets.intersects([1], [2])",
       "'a1b22'.find('[0-9]+') == '1' && 'a1b22'.findAll('[0-9]+') == ['1', '22']",
       "['a'].transformMapEntry(i, v, {v: i}) == {'a': 0}",
       "[optional.of(1), optional.none()].unwrapOpt() == [1]"});
  EXPECT_EQ(RunError("[1, 'a'].sort() == []"), "9: cannot order int and string");
}

TEST_F(CelTest, HostMethodGetsItsReceiverFirst) {
  EXPECT_EQ(Evaluate("self.Usage('cpu', 'a')").str(), "0:3:cpu");
  EXPECT_TRUE(CompileError("Usage(self, 'cpu')").starts_with("0: \"Usage\" cannot be called"));
}

TEST_F(CelTest, MisspeltNamesAreCompileErrorsWithASuggestion) {
  EXPECT_EQ(CompileError("1 + slef.x"), "4: unknown variable \"slef\"; did you mean \"self\"?");
  EXPECT_EQ(CompileError("extra.pod"),
            "6: unknown variable \"extra.pod\"; did you mean \"extra.pods\"?");
  EXPECT_EQ(CompileError("'a'.startWith('a')"),
            "4: unknown function \"startWith\"; did you mean \"startsWith\"?");
  EXPECT_EQ(CompileError("math.gratest(1)"),
            "5: unknown function \"math.gratest\"; did you mean \"math.greatest\"?");
  EXPECT_EQ(CompileError("has(self.spec.nodename)"),
            "14: unknown field \"nodename\" of PodSpec; did you mean \"nodeName\"?");
  EXPECT_EQ(
      CompileError("extra.pods.filter(p, true).map(p, p.spec)[0].containers.all(c, c.imag == '')"),
      "65: unknown field \"imag\" of Container; did you mean \"image\"?");
}

TEST_F(CelTest, MalformedExpressionsAreRefusedWithTheirPlace) {
  EXPECT_EQ(CompileError("1 = 2"), "2: unexpected character \"=\"; did you mean \"==\"?");
  EXPECT_EQ(CompileError("(1 + "), "5: expected a value, but the expression ends");
  EXPECT_EQ(CompileError("1 + 'a"), "4: the string has no closing quote");
  EXPECT_EQ(CompileError("size(1, 2)"), "0: \"size\" does not take 2 arguments");
  EXPECT_EQ(CompileError("[].all(1, true)"), "7: expected the name of a new variable");
  EXPECT_TRUE(CompileError("plain.x.matches('(')").starts_with("16: invalid regular expression"));
}

TEST_F(CelTest, ConditionMustBeABool) {
  EXPECT_EQ(RunError("self.metadata.name"),
            "0: a condition must give true or false, but this gave \"web\"");
}

TEST_F(CelTest, VariableIsReadOnlyWhenReached) {
  ExpectTrue({"true || vars.broken"});
  EXPECT_EQ(reads_, 0);
  EXPECT_EQ(RunError("true && vars.broken"), "8: out of order");
}

TEST_F(CelTest, MacroVariablesShadowSlots) {
  EXPECT_EQ(Compile("extra.pods.all(self, self.spec.priority == plain.x)").slots(),
            (std::vector<size_t>{kPlain, kPods}));
  EXPECT_EQ(Compile("[1].all(self, self == .self)").slots(), std::vector<size_t>{kSelf});
  EXPECT_TRUE(Compile("[{'pods': 1}].all(extra, extra.pods == 1)").slots().empty());
}

TEST_F(CelTest, ProgramKnowsWhetherItIsPure) {
  EXPECT_TRUE(Compile("self.metadata.creationTimestamp.UnixSecond() > 1.0").is_pure());
  for (const char* source :
       {"Now()", "[1].map(x, Rand())", "self.SinceSecond()", "self.Usage('a')"}) {
    EXPECT_FALSE(Compile(source).is_pure()) << source;
  }
}

TEST_F(CelTest, ResultCanBeDeclaredWithItsType) {
  const Variable variable = Compile("extra.pods.filter(p, true)").ResultAs("vars.some");
  EXPECT_EQ(variable.type, pod_type_);
  EXPECT_TRUE(variable.is_list);
}

TEST_F(CelTest, ConjunctsKeepTheirSpansAndCompileAlone) {
  constexpr std::string_view kSource =
      "self.metadata.name == 'web' && (1 in [1] && (false || true))";
  const Expr expr = Must(Parse(kSource));
  std::vector<std::string_view> texts;
  for (const Expr* conjunct : Conjuncts(expr)) {
    texts.push_back(kSource.substr(conjunct->begin, conjunct->end - conjunct->begin));
    EXPECT_TRUE(Must(Must(Program::Compile(*conjunct, environment_)).Test(*this)));
  }
  EXPECT_EQ(texts, (std::vector<std::string_view>{"self.metadata.name == 'web'", "1 in [1]",
                                                  "(false || true)"}));
}

TEST_F(CelTest, EqualValuesHaveEqualIndexKeys) {
  const std::vector<Datum> values = Evaluate(R"([
      1, 1u, 1.0, 0, -0.0, 9007199254740993, 9007199254740992.0, 9223372036854775807,
      9223372036854775807u, 9223372036854775808.0, quantity('1Ki'), quantity('1024'), [1], [1.0],
      {1: 2}, {1u: 2.0}, self.metadata.labels, {'app': 'web'}, self.spec.affinity, {},
      self.spec.containers[0].resources.limits, {'memory': quantity('1024Mi')},
      timestamp('2025-01-01T01:00:00+01:00'), self.metadata.creationTimestamp,
      optional.of(1), optional.of(1u)])")
                                        .Elements();
  for (const Datum& a : values) {
    int equal = 0;
    for (const Datum& b : values) {
      if (a != b) continue;
      ++equal;
      EXPECT_EQ(a.IndexKey(), b.IndexKey());
    }
    EXPECT_GE(equal, 2) << ToJson(a.ToValue());
  }
  EXPECT_NE(Datum::String("a").IndexKey(), Datum::String("b").IndexKey());
}

TEST_F(CelTest, ResultsConvertToJson) {
  EXPECT_EQ(Evaluate("self").ToValue(), pod_);
  EXPECT_EQ(ToJson(Evaluate("{1: [2u, b'a', duration('90s'), quantity('1024Mi'), Now(), "
                            "optional.none(), self.spec.tolerations]}")
                       .ToValue()),
            R"({"1":[2,"YQ==","90s","1Gi","2025-01-01T00:01:30Z",null,[]]})");
}

std::string Repeat(std::string_view text, int count) {
  std::string out;
  while (count-- > 0) out += text;
  return out;
}

TEST_F(CelTest, DeepOrLongExpressionsAreRefused) {
  for (const char* unit : {"(", "[", "!", "1+", "true?1:", "plain.a+(", "size("}) {
    EXPECT_TRUE(CompileError(Repeat(unit, 5000) + "1").contains("nested more than 250")) << unit;
  }
  EXPECT_TRUE(CompileError("plain" + Repeat(".a", 5000)).contains("nested more than 250"));
  EXPECT_TRUE(CompileError(Repeat(" ", 100'001)).contains("longer than"));
  ExpectTrue({Repeat("false || ", 5000) + "true"});
}

TEST_F(CelTest, RunawayEvaluationsAreStopped) {
  for (const std::string& source : std::vector<std::string>{
           "cel.bind(l, lists.range(1000), l.all(a, l.all(b, l.all(c, true)))) || true",
           "lists.range(9223372036854775807) == []",
           "[plain.metadata.name]" + Repeat(".map(s, s + s)", 60) + " == []",
           "[1]" + Repeat(".map(x, [x, x])", 60) + " == []"}) {
    EXPECT_TRUE(RunError(source).contains("more than 10000000 steps")) << source;
  }
  EXPECT_TRUE(RunError("['ab']" + Repeat(".map(s, s.replace('', s))", 8) + " == []")
                  .contains("longer than"));
  const std::string mebibyte = "[plain.metadata.name.charAt(0)]" + Repeat(".map(s, s + s)", 20);
  const std::string many = "lists.range(17).map(i, s)";
  for (const std::string& text :
       {many + ".join()", "'" + Repeat("%s", 17) + "'.format(" + many + ")"}) {
    const std::string error = RunError(mebibyte + ".map(s, " + text + ") == []");
    EXPECT_TRUE(error.contains("longer than")) << error;
  }
  EXPECT_TRUE(
      RunError("[1]" + Repeat(".map(x, [[[[x]]]])", 70) + " == []").contains("nested more than"));
}

TEST_F(CelTest, AnExpressionThatKeepsRunningAwayIsHeldShortAndEarnsItsLimitBack) {
  const Program program = Compile("self.spec.priority > 0 || lists.range(99999999) == []");
  const auto outcome = [&] { return Complaint(program.Test(*this)); };
  for (int i = 0; i < 3; ++i) EXPECT_TRUE(outcome().contains("more than 10000000 steps"));
  EXPECT_TRUE(outcome().contains("held to 10000 steps"));
  // The clock of this test stands still.
  int full_runs = 0;
  for (int i = 0; i < 2500; ++i) full_runs += outcome().contains("more than") ? 1 : 0;
  EXPECT_EQ(full_runs, 2);
}

}  // namespace
}  // namespace kstage::cel
