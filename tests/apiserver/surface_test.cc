#include <gtest/gtest.h>

#include <algorithm>

#include "kube/object.h"
#include "real/protobuf.h"
#include "specimens.h"
#include "talk.h"

namespace kstage::testing {
namespace {

const std::string kMaps = "/api/v1/namespaces/NS/configmaps";

HttpHeaders Accept(const std::string& type) { return {{"accept", type}}; }

const HttpHeaders kAsTable =
    Accept("application/json;as=Table;v=v1;g=meta.k8s.io,application/json");

// Leaves out what the manual says is not served.
bool IsServed(std::string_view name) {
  return name != "componentstatuses" && !name.ends_with("proxy");
}

// Without descriptions, and with ages alike.
Value ComparableTable(const Value& table) {
  Value columns = Value::Array();
  for (const Value& column : table["columnDefinitions"].items())
    columns = columns.Appended(column.Without("description"));
  Value rows = Value::Array();
  for (const Value& row : table["rows"].items()) {
    Value cells;
    for (const Value& cell : row["cells"].items())
      cells = cells.Appended(ParseDuration(cell.str()) && cell != "0" ? "AGE" : cell);
    rows = rows.Appended(Value::Object({{"cells", cells}, {"object", row["object"]["kind"]}}));
  }
  return Comparable(table.With("columnDefinitions", columns).With("rows", rows));
}

TEST(Surface, PlainDiscoveryListsTheRealResources) {
  ExpectSameTalk([](Talk& t) {
    std::vector<std::string> versions = schema::Catalog::Builtin().ApiVersions();
    versions.append_range(
        std::vector<std::string>{"authentication.k8s.io/v1", "authorization.k8s.io/v1"});
    for (const std::string& version : versions) {
      const Value list =
          t.Quietly(fmt::format("GET /{}/{}/", version == "v1" ? "api" : "apis", version));
      Value resources;
      for (const Value& resource : list["resources"].items()) {
        if (IsServed(resource["name"].str()))
          resources =
              resources.With(resource["name"].str(), resource.Without("storageVersionHash"));
      }
      t.Note(resources);
    }
    t("GET /apis/autoscaling");
    t.Note(t.Quietly("GET /api/")["versions"]);
    t.Note(FindBy(t.Quietly("GET /apis")["groups"].items(), "name", "autoscaling"));
    t.Note(t.Quietly("GET /version/")["gitVersion"]);
    t("GET /readyz");
  });
}

TEST(Surface, AggregatedDiscoveryComesToThoseWhoAsk) {
  ExpectSameTalk([](Talk& t) {
    const HttpHeaders accept = Accept(
        "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList,application/json");
    t.Note(FindHeader(t.Raw("GET /api", "", accept).headers, "content-type"));
    const Value all = t.Quietly("GET /apis", {}, accept);
    for (const Value& group : all["items"].items()) {
      if (ObjectView(group).name() != "apps") continue;
      for (const Value& resource : group["versions"].at(0)["resources"].items()) {
        // The real server leaves out a kind's group and version where they are the resource's own.
        t.Note(resource.Without("responseKind").Without("subresources"));
        for (const Value& part : resource["subresources"].items())
          t.Note(part.With("responseKind", part["responseKind"]["kind"]));
      }
    }
  });
}

TEST(Surface, WrongPathsMethodsAndMediaAreRefused) {
  ExpectSameTalk([](Talk& t) {
    for (const char* line :
         {"GET /apis/apps/v1/nope", "GET /api/v1/pods/x", "GET /api/v1/namespaces/NS/nodes",
          "GET /api/v1/namespaces/NS/pods/x/nope", "GET /api/v1/namespaces/NS/pods/x/status/more",
          "DELETE /api/v1/configmaps", "DELETE /api/v1/namespaces",
          "PUT /api/v1/namespaces/NS/pods", "POST /api/v1/namespaces/NS/pods/x",
          "GET /api/v1/namespaces/NS/pods/x/binding", "GET /api/v1/namespaces/NS/pods/x/log",
          "GET /api/v1/namespaces/NS/pods/a%25b",
          "GET /apis/authentication.k8s.io/v1/tokenreviews"}) {
      t(line);
    }
    t("GET " + kMaps, {}, Accept("text/html"));
    t("POST " + kMaps, "{}", {{"content-type", "application/cbor"}});
    t("PATCH " + kMaps + "/a", "{}", {{"content-type", "application/json"}});
    t("POST " + kMaps, "{apiVersion: v1, kind: Secret, metadata: {name: a}}");
    t.Note(t.Raw("POST " + kMaps, "{", {{"content-type", "application/json"}}).status);
    t.Note(t.Raw("POST " + kMaps, "k8s", {{"content-type", kProtobuf}}).status);
    t.Note(t.Raw("POST " + kMaps, R"({"metadata":{"name":"untyped"}})").status);
    t.Note(
        t.Raw("POST " + kMaps, "metadata:\n  name: yaml\n", {{"content-type", "application/yaml"}})
            .status);
    t("GET " + kMaps + "/yaml", {}, Accept("application/yaml"));
    t("GET " + kMaps + "/");
  });
}

TEST(Surface, BadOptionsAreRefused) {
  ExpectSameTalk([](Talk& t) {
    for (const char* query :
         {"limit=x", "resourceVersion=x", "resourceVersionMatch=Exact",
          "resourceVersionMatch=Exact&resourceVersion=0",
          "resourceVersionMatch=Some&resourceVersion=1", "sendInitialEvents=true",
          "watch=1&resourceVersionMatch=NotOlderThan", "continue=x", "labelSelector=a%20b",
          "fieldSelector=data.a=b", "watch=1&fieldSelector=data.a=b", "resourceVersion=99999999"}) {
      t(fmt::format("GET {}?{}", kMaps, query));
    }
    t("POST " + kMaps + "?dryRun=x&fieldValidation=y&fieldManager=" + std::string(129, 'm'), "{}");
    t("PATCH " + kMaps + "/a?force=true", "{}");
    t("PATCH " + kMaps + "/a", "{}", kApplyPatch);
    t("DELETE " + kMaps + "/a?propagationPolicy=Orphan&orphanDependents=true");
    t("DELETE " + kMaps + "/a", "{dryRun: [Some]}");
  });
}

TEST(Surface, ADryRunChangesNothing) {
  ExpectSameTalk([](Talk& t) {
    t("POST " + kMaps + "?dryRun=All", "{metadata: {name: a}}");
    t("GET " + kMaps + "/a");
    t("POST " + kMaps, "{metadata: {name: a}}");
    t("PATCH " + kMaps + "/a?dryRun=All", "{data: {a: b}}");
    t("DELETE " + kMaps + "/a?dryRun=All");
    t("DELETE " + kMaps + "/a", "{dryRun: [All]}");
    t("DELETE " + kMaps + "?dryRun=All");
    t("GET " + kMaps + "/a");
  });
}

TEST(Surface, AVersionOnANewObjectIsRefusedOnlyWhenItWouldBeStored) {
  ExpectSameTalk([](Talk& t) {
    t("POST " + kMaps, "{metadata: {name: a, resourceVersion: '7'}}");
    t("POST " + kMaps, "{metadata: {name: A, resourceVersion: '7'}}");
    t("POST " + kMaps, "{metadata: {name: b, resourceVersion: '0'}}");
    t("POST " + kMaps + "?dryRun=All", "{metadata: {name: b, resourceVersion: '7'}}");
    t("POST " + kMaps + "?dryRun=All", "{metadata: {name: a, resourceVersion: '7'}}");
  });
}

TEST(Surface, UnknownFieldsAreWarnedOfOrRefused) {
  ExpectSameTalk([](Talk& t) {
    for (const std::string wish : {"Strict", "Ignore", "Warn"}) {
      t("POST " + kMaps + "?dryRun=All&fieldValidation=" + wish,
        "{metadata: {name: a, lables: {}}, spec: 1}");
    }
    t("POST " + kMaps, "{metadata: {name: a}, spec: 1}");
    t("PATCH " + kMaps + "/a", "{spec: 1}");
    t("PATCH " + kMaps + "/a?fieldValidation=Strict", "{spec: 1}");
    t("PATCH " + kMaps + "/a?fieldManager=m", "{apiVersion: v1, kind: ConfigMap, spec: 1}",
      kApplyPatch);
    const Value refused =
        t("PUT " + kMaps + "/a?fieldValidation=Strict", "{metadata: {name: a}, spec: 1}");
    t.Note(refused["message"].str().contains("unknown field \"spec\""));
  });
}

TEST(Surface, ACollectionIsDeletedBySelector) {
  ExpectSameTalk([](Talk& t) {
    t("POST " + kMaps, "{metadata: {name: a, labels: {go: 'yes'}}}");
    t("POST " + kMaps, "{metadata: {name: b, labels: {go: 'yes'}, finalizers: [a.b/c]}}");
    t("POST " + kMaps, "{metadata: {name: c}}");
    t("DELETE " + kMaps + "?labelSelector=go");
    t("GET " + kMaps);
  });
}

TEST(Surface, PagesAndPastVersionsShowOneInstant) {
  ExpectSameTalk([](Talk& t) {
    for (const char* name : {"a", "b", "c"})
      t("POST " + kMaps, Value().WithPath({"metadata", "name"}, name));
    const Value first = t("GET " + kMaps + "?limit=2");
    t("DELETE " + kMaps + "/c");
    std::string next = "GET " + kMaps + "?limit=2&continue=";
    AppendPercentEncoded(first["metadata"]["continue"].str(), next);
    t(next);
    t(next + "&resourceVersion=1");
    t(fmt::format("GET {}?resourceVersionMatch=Exact&resourceVersion={}", kMaps,
                  ObjectView(first).resource_version().str()));
    t.Until("GET " + kMaps + "?resourceVersion=0", {},
            [](const Value& list) { return list["items"].size() == 2; });
    t("GET " + kMaps + "?resourceVersion=0&limit=1");
  });
}

TEST(Surface, WatchesStartWithWhatIsThereOrFromAVersion) {
  for (const std::string& type : {std::string("application/json"), kProtobuf}) {
    ExpectSameTalk([&](Talk& t) {
      const Value made = t("POST " + kMaps, "{metadata: {name: a}}");
      t("PATCH " + kMaps + "/a", "{data: {a: b}}");
      // The real server starts such a watch from its cache, which may be behind.
      t.Until("GET " + kMaps + "/a?resourceVersion=0", {},
              [](const Value& map) { return map.has("data"); });
      t.Watch("GET " + kMaps + "?watch=true", 1, Accept(type));
      t.Watch("GET /api/v1/watch/namespaces/NS/configmaps/a", 1, Accept(type));
      t("DELETE " + kMaps + "/a");
      t.Watch(fmt::format("GET {}?watch=1&resourceVersion={}", kMaps,
                          ObjectView(made).resource_version().str()),
              2, Accept(type));
    });
  }
}

TEST(Surface, MetadataComesAloneToThoseWhoAsk) {
  for (const std::string& type : {std::string("application/json"), kProtobuf}) {
    ExpectSameTalk([&](Talk& t) {
      const HttpHeaders one = Accept(type + ";as=PartialObjectMetadata;g=meta.k8s.io;v=v1");
      t("POST " + kMaps, "{metadata: {name: a}, data: {a: b}}");
      t("GET " + kMaps + "/a", {}, one);
      t("PATCH " + kMaps + "/a", "{metadata: {labels: {a: b}}}", one);
      t("GET " + kMaps, {}, Accept(type + ";as=PartialObjectMetadataList;g=meta.k8s.io;v=v1"));
      // The real server starts such a watch from its cache, which may be behind.
      t.Until("GET " + kMaps + "/a?resourceVersion=0", {},
              [](const Value& map) { return map["metadata"].has("labels"); });
      t.Watch("GET " + kMaps + "?watch=1", 1, one);
    });
  }
}

TEST(Surface, TablesHaveTheRealColumnsAndCells) {
  ExpectSameTalk([](Talk& t) {
    std::vector<Value> objects = Specimens();
    const Value with_columns = Yaml(
        R"([Node, ServiceAccount, Namespace, Event, Endpoints, PersistentVolume, ReplicationController, ControllerRevision,
        EndpointSlice, HorizontalPodAutoscaler, Ingress, NetworkPolicy, StorageClass, PriorityClass, RuntimeClass, ResourceSlice])");
    for (const Value& object : MoreSpecimens()) {
      if (std::ranges::contains(with_columns.items(), object["kind"])) objects.push_back(object);
    }
    for (size_t i = 0; i < objects.size(); ++i) {
      const std::string collection = CollectionOf(KindRef::Of(objects[i]));
      t("POST " + collection, objects[i].WithPath({"metadata", "name"}, fmt::format("row-{}", i)));
      Value table =
          ComparableTable(t.Quietly(fmt::format("GET {}/row-{}", collection, i), {}, kAsTable));
      // Their cells have a node port and a uid.
      if (objects[i]["spec"]["type"] == "LoadBalancer" || objects[i]["kind"] == "Job")
        table = table.Without("rows");
      t.Note(table);
    }
    t.Note(ComparableTable(t.Quietly("GET " + kMaps + "?includeObject=Object", {}, kAsTable)));
    t("GET " + kMaps + "?includeObject=Some", {}, kAsTable);
  });
}

TEST(Surface, EveryKindGetsTheRealDefaults) {
  ExpectSameTalk([](Talk& t) {
    for (const Value& object : MoreSpecimens()) {
      t("POST " + CollectionOf(KindRef::Of(object)) + "?dryRun=All",
        object["metadata"].has("name") ? object
                                       : object.WithPath({"metadata", "name"}, "defaulted"));
    }
  });
}

TEST(Surface, APodsRowSaysWhatItsContainersDo) {
  ExpectSameTalk([](Talk& t) {
    const std::string pods = "/api/v1/namespaces/NS/pods";
    t("POST " + pods,
      "{metadata: {name: p}, spec: {nodeName: n1, initContainers: [{name: i, image: i}], "
      "containers: [{name: a, image: a}]}}");
    const Value states = Yaml(R"(
      - {initContainerStatuses: [{name: i, state: {running: {}}}]}
      - {initContainerStatuses: [{name: i, restartCount: 2, state: {waiting: {reason: CrashLoopBackOff}}}]}
      - {phase: Running, initContainerStatuses: [{name: i, state: {terminated: {exitCode: 0}}}],
         containerStatuses: [{name: a, ready: true, state: {running: {}}}]}
      - {containerStatuses: [{name: a, restartCount: 1, state: {terminated: {exitCode: 3}}}]})");
    for (const Value& status : states.items()) {
      t("PATCH " + pods + "/p/status", Value::Object({{"status", status}}));
      t.Note(ComparableTable(t.Quietly("GET " + pods, {}, kAsTable)));
    }
    t("DELETE " + pods + "/p");
    t.Note(ComparableTable(t.Quietly("GET " + pods, {}, kAsTable)));
  });
}

TEST(Surface, ManagersAreRecordedFromTheFirstWrite) {
  ExpectSameTalk([](Talk& t) {
    const std::string target = kMaps + "/a";
    t("POST " + kMaps, "{metadata: {name: a}, data: {a: '1', b: '1'}}");
    t("PATCH " + target + "?fieldManager=editor", "{data: {b: '2'}}");
    const Payload applied = "{apiVersion: v1, kind: ConfigMap, data: {a: '3', c: '3'}}";
    t("PATCH " + target + "?fieldManager=applier", applied, kApplyPatch);
    t("PATCH " + target + "?fieldManager=applier&force=true", applied, kApplyPatch);
    t("PATCH " + target, "[{op: replace, path: /metadata/managedFields/0/manager, value: heir}]",
      kJsonPatch);
    t("PATCH " + target, "{metadata: {managedFields: [{}]}}");
    t("PATCH " + target, "{data: {d: '4'}}");
    t("PATCH " + target + "?fieldManager=applier", applied, kApplyPatch);
    t("PATCH " + kMaps + "/new?fieldManager=applier",
      applied.value.WithPath({"metadata", "name"}, "new"), kApplyPatch);
  });
}

}  // namespace
}  // namespace kstage::testing
