#include <gtest/gtest.h>

#include "kube/object.h"
#include "objects.h"
#include "transcript.h"

namespace kstage::testing {
namespace {

bool IsTerminating(const Value& object) { return ObjectView(object).terminating(); }

Value OwnedBy(std::initializer_list<Value> owners, const char* metadata = "{}") {
  Value references;
  for (const Value& owner : owners) {
    references = references.Appended(Value::Object({{"apiVersion", owner["apiVersion"]},
                                                    {"kind", owner["kind"]},
                                                    {"name", owner["metadata"]["name"]},
                                                    {"uid", owner["metadata"]["uid"]},
                                                    {"blockOwnerDeletion", true}}));
  }
  return Value().With("metadata", Yaml(metadata).With("ownerReferences", references));
}

TEST(Contract, DeleteHonoursPreconditionsAndFinalizers) {
  ExpectSameAnswers([](Transcript& t) {
    const std::string version = t.List("v1 Secret");
    t.Create("v1 Secret a");
    t.Delete("v1 Secret a", "{preconditions: {uid: other}}");
    t.Delete("v1 Secret a", "{preconditions: {resourceVersion: '1'}}");
    t.Delete("v1 Secret a", "{propagationPolicy: Sideways}");
    t.Delete("v1 Secret a");
    t.Delete("v1 Secret a");

    t.Create("v1 Secret b", "{metadata: {finalizers: [a.b/x, a.b/y]}}");
    t.Delete("v1 Secret b", "{gracePeriodSeconds: 10}");
    t.Delete("v1 Secret b");
    t.Merge("v1 Secret b", "{metadata: {finalizers: [a.b/x, a.b/z]}}");
    t.Merge("v1 Secret b", "{metadata: {finalizers: [a.b/x], deletionTimestamp: null}}");
    t.Merge("v1 Secret b", "{metadata: {finalizers: null}}");
    t.Get("v1 Secret b");
    t.Watch("v1 Secret", {}, version, 6);
  });
}

TEST(Contract, APodOnANodeIsDeletedGracefully) {
  ExpectSameAnswers([](Transcript& t) {
    const std::string version = t.List("v1 Pod");
    t.Create("v1 Pod bound", PodWith("{nodeName: n1}"));
    t.Delete("v1 Pod bound");
    t.Delete("v1 Pod bound");
    t.Delete("v1 Pod bound", "{gracePeriodSeconds: 60}");
    t.Delete("v1 Pod bound", "{gracePeriodSeconds: 20}");
    t.Merge("v1 Pod bound/status", "{status: {phase: Succeeded}}");
    t.Delete("v1 Pod bound", "{gracePeriodSeconds: 0}");
    t.Create("v1 Pod unbound", PodWith());
    t.Delete("v1 Pod unbound");
    t.Watch("v1 Pod", {}, version, 9);

    t.Create("v1 Pod done", PodWith("{nodeName: n1}"));
    t.Merge("v1 Pod done/status", "{status: {phase: Failed}}");
    t.Delete("v1 Pod done");

    t.Create("v1 Pod held",
             PodWith("{nodeName: n1}").With("metadata", Yaml("{finalizers: [a.b/c]}")));
    t.Delete("v1 Pod held", "{gracePeriodSeconds: 0}");
    t.Delete("v1 Pod held", "{gracePeriodSeconds: 0}");
    t.Merge("v1 Pod held/status", "{metadata: {finalizers: null}}");
    t.Create("v1 Pod slow",
             PodWith("{nodeName: n1}").With("metadata", Yaml("{finalizers: [a.b/c]}")));
    t.Delete("v1 Pod slow");
    t.Merge("v1 Pod slow", "{metadata: {finalizers: null}}");
    t.List("v1 Pod");
  });
}

TEST(Contract, DependentsGoWithTheirLastOwner) {
  ExpectSameAnswers([](Transcript& t) {
    const Value first = t.Create("v1 Secret first");
    const Value second = t.Create("v1 Secret second");
    const Value child = t.Create("v1 Secret child", OwnedBy({first}));
    t.Create("v1 Secret grandchild", OwnedBy({child}));
    t.Create("v1 Secret shared", OwnedBy({first, second}));
    t.Delete("v1 Secret first");
    t.AwaitGone("v1 Secret grandchild");
    t.Await("v1 Secret shared", [](const Value& s) { return ObjectView(s).owners().size() == 1; });
    t.Get("v1 Secret shared");
    t.Create("v1 Secret first");
    t.Create("v1 Secret of-a-namesake", OwnedBy({first}));
    t.AwaitGone("v1 Secret of-a-namesake");
    t.List("v1 Secret");
  });
}

TEST(Contract, ForegroundDeletionWaitsForDependents) {
  ExpectSameAnswers([](Transcript& t) {
    const Value owner = t.Create("v1 Secret owner");
    const Value child = t.Create("v1 Secret child", OwnedBy({owner}));
    t.Create("v1 Secret grandchild", OwnedBy({child}, "{finalizers: [a.b/c]}"));
    t.Delete("v1 Secret owner", "{propagationPolicy: Foreground}");
    t.Await("v1 Secret grandchild", IsTerminating);
    t.Get("v1 Secret child");
    t.Get("v1 Secret owner");
    t.Merge("v1 Secret grandchild", "{metadata: {finalizers: null}}");
    t.AwaitGone("v1 Secret owner");
    t.List("v1 Secret");
  });
}

TEST(Contract, OrphansStayAndLoseTheirOwner) {
  ExpectSameAnswers([](Transcript& t) {
    t.Create("v1 Secret child", OwnedBy({t.Create("v1 Secret owner")}));
    t.Delete("v1 Secret owner", "{propagationPolicy: Orphan}");
    t.AwaitGone("v1 Secret owner");
    t.Get("v1 Secret child");
  });
}

TEST(Contract, ANamespaceGoesOnceItIsEmpty) {
  ExpectSameAnswers([](Transcript& t) {
    const std::string ns = "v1 Namespace " + t.ns();
    t.Delete("v1 Namespace default");
    t.Create("v1 Secret plain");
    t.Create("v1 Secret held", "{metadata: {finalizers: [a.b/c]}}");
    t.Delete(ns);
    t.Await("v1 Secret held", IsTerminating);
    t.AwaitGone("v1 Secret plain");
    t.Create("v1 Secret late");
    t.Merge("v1 Secret held", "{metadata: {finalizers: null}}");
    t.AwaitGone(ns);
  });
}

TEST(Contract, ListsSelectAndPage) {
  ExpectSameAnswers([](Transcript& t) {
    for (const int i : {3, 1, 4, 2, 5}) {
      t.Create(fmt::format("v1 Pod p{}", i),
               PodWith(i < 3 ? "{nodeName: n1}" : "{}")
                   .WithPath({"metadata", "labels", "rank"}, std::to_string(i)));
    }
    t.List("v1 Pod", {}, 2);
    t.List("v1 Pod", {}, 5);
    t.List("v1 Pod", {.label_selector = "rank in (1,4,5),rank!=5"});
    t.List("v1 Pod", {.label_selector = "rank>2"}, 2);
    t.List("v1 Pod", {.label_selector = "rank in"});
    t.List("v1 Pod", {.field_selector = "spec.nodeName=n1,metadata.name!=p1"});
    t.List("v1 Pod",
           {.field_selector = "spec.nodeName=,status.phase==Pending,spec.hostNetwork=false"});
    t.List("v1 Pod", {.field_selector = "spec.hostname=h"});
    t.List("v1 Pod", {.field_selector = "spec.nodeName in (n1)"});
  });
}

TEST(Contract, AWatchSeesObjectsEnterAndLeaveItsSelection) {
  ExpectSameAnswers([](Transcript& t) {
    t.Create("v1 Secret before", "{metadata: {labels: {seen: x}}}");
    const std::string version = t.List("v1 Secret");
    t.Create("v1 Secret a");
    t.Merge("v1 Secret a", "{metadata: {labels: {seen: x}}}");
    t.Merge("v1 Secret a", "{metadata: {labels: {seen: x}}}");
    t.Merge("v1 Secret a", "{metadata: {labels: {seen: z}}}");
    t.Merge("v1 Secret a", "{metadata: {labels: null}}");
    t.Watch("v1 Secret", {.label_selector = "seen"}, version, 3);
    t.Watch("v1 Secret", {.field_selector = "metadata.name=before"}, "0", 1);
    t.Watch("v1 Secret", {.field_selector = "bogus=1"}, version, 1);
  });
}

}  // namespace
}  // namespace kstage::testing
