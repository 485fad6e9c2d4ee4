#include <gtest/gtest.h>

#include "base/environment.h"
#include "kube/object.h"
#include "specimens.h"
#include "talk.h"
#include "validation/validation.h"

namespace kstage::testing {
namespace {

// KSTAGE_DIFFERENTIAL_ROUNDS makes a longer run.
int Rounds() {
  const std::string given = EnvironmentVariable("KSTAGE_DIFFERENTIAL_ROUNDS");
  return given.empty() ? 50 : std::stoi(given);
}

// Creates changed copies of an object, and changes a stored one in every way that there is.
void Exercise(Talk& t, const Value& specimen, uint64_t seed) {
  const KindRef kind = KindRef::Of(specimen);
  const schema::Type& type = *schema::Catalog::Builtin().FindType(kind);
  const std::string collection = CollectionOf(kind);
  // The name of a CRD follows from its spec.
  const bool named = specimen["metadata"].has("name");
  const std::string name =
      named ? std::string(ObjectView(specimen).name()) : fmt::format("specimen-{}", seed);
  const std::string target = collection + "/" + name;
  const Value stored = t("POST " + collection, specimen.WithPath({"metadata", "name"}, name));
  ASSERT_EQ(ObjectView(stored).name(), name) << ToJson(stored);
  if (kind.kind == "CustomResourceDefinition") {
    t.Until("GET " + target, {}, [](const Value& crd) {
      return FindBy(crd["status"]["conditions"].items(), "type", "Established")["status"] == "True";
    });
  }
  const Value version = t.Quietly("GET " + target)["metadata"]["resourceVersion"];
  for (int round = 0; round < Rounds(); ++round) {
    Random random = Random(seed).Fork(round);
    std::string where;
    const Value changed =
        Mutated(specimen, type, random, where).WithPath({"metadata", "name"}, name);
    // The change is named where a failure shows it.
    std::string query = "?dryRun=All&change=";
    AppendPercentEncoded(where, query);
    t("POST " + collection + query,
      named ? changed : changed.WithPath({"metadata", "name"}, "other"));
    if (round % 3 == 0) t("PATCH " + target + query, changed);
    if (round % 3 == 1)
      t("PATCH " + target + query + "&fieldManager=applier&force=true", changed, kApplyPatch);
    if (round % 3 == 2)
      t("PUT " + target + query, changed.WithPath({"metadata", "resourceVersion"}, version));
  }
  t("DELETE " + target);
}

TEST(Differential, RandomRequestsGetTheRealAnswers) {
  const std::vector<Value> specimens = Specimens();
  for (size_t i = 0; i < specimens.size(); ++i)
    ExpectSameTalk([&](Talk& t) { Exercise(t, specimens[i], i); });
}

TEST(Differential, SoDoThoseForEveryOtherKindThatIsValidated) {
  const std::vector<Value> specimens = MoreSpecimens();
  for (size_t i = 0; i < specimens.size(); ++i) {
    if (validation::ChecksContents(KindRef::Of(specimens[i])))
      ExpectSameTalk([&](Talk& t) { Exercise(t, specimens[i], 100 + i); });
  }
}

}  // namespace
}  // namespace kstage::testing
