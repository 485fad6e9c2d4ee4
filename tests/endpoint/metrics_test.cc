#include <gtest/gtest.h>

#include "endpoint/site.h"
#include "net/http_client.h"
#include "real/programs.h"

namespace kstage::testing {
namespace {

const KindRef kMetric{"kwok.x-k8s.io/v1alpha1", "Metric"};

// The node "metered" has two pods: "big", of two containers at 250m and 64Mi each, and "small", of
// one at 100m and 1Mi.
class Metrics : public ::testing::Test {
 protected:
  static void SetUpTestSuite() {
    if (!site().world().Get(kNode, "metered").is_null()) return;
    site().world().Apply(Node("metered", kManaged));
    site().world().Apply(Node("unmanaged"));
    site().AddPod("big", R"({
        metadata: {labels: {metered: big}, annotations: {kwok.x-k8s.io/usage-cpu: 250m, kwok.x-k8s.io/usage-memory: 64Mi}},
        spec: {containers: [{name: a, image: a}, {name: b, image: b}]}})",
                  "metered");
    site().AddPod("small", R"(metadata: {labels: {metered: small},
        annotations: {kwok.x-k8s.io/usage-cpu: 100m, kwok.x-k8s.io/usage-memory: 1Mi}})",
                  "metered");
    site().Eventually([] { return Api("/namespaces/default/pods/small").has("containers"); });
  }

  static Value Api(const std::string& path) {
    return Json(site().Get("/apis/metrics.k8s.io/v1beta1" + path).body);
  }

  static std::string Names(const Value& list) {
    std::string names;
    for (const Value& item : list["items"].items())
      names += fmt::format("{} ", ObjectView(item).name());
    return names;
  }

  static void AddMetric(const Value& metric, const std::string& path) {
    site().world().Apply(metric);
    ASSERT_TRUE(site().Eventually([&] { return site().Get(path).ok(); }));
  }
};

// One that discovers its targets from kstage.
class Prometheus {
 public:
  Prometheus() : port_(Must(ReservedPort::Reserve())), process_(Command()) {}

  // The value of a query that has one; empty until then.
  std::string Query(std::string_view query) {
    std::string target = "/api/v1/query?query=";
    AppendPercentEncoded(query, target);
    HttpClient client(site().loop(), {.server = Must(Url::Parse("http://" + port_.address()))});
    const auto response = Await<Result<HttpResponse>>(
        site().loop(), [&](const auto& reply) { client.Send({.target = target}, reply); });
    if (!response || !response->ok()) return "";
    return std::string(Json(response->body)["data"]["result"].at(0)["value"].at(1).str());
  }
  bool Learns(std::string_view query, std::string_view value) {
    return site().Eventually([&] { return process_.Wait(0s) || Query(query) == value; }) &&
           !process_.Wait(0s);
  }
  std::string log() const { return process_.err(); }

 private:
  Words Command() const {
    const std::string tls = fmt::format("{{ca_file: {}, cert_file: {}, key_file: {}}}",
                                        folder_.Write("ca", site().authority().certificate()),
                                        folder_.Write("crt", site().identity().certificate),
                                        folder_.Write("key", site().identity().key));
    const std::string config = fmt::format(R"(
global: {{scrape_interval: 1s}}
scrape_configs:
- job_name: kstage
  tls_config: {0}
  http_sd_configs: [{{url: "https://127.0.0.1:{1}/discovery/prometheus", tls_config: {0}}}]
)",
                                           tls, site().port());
    return {ProgramFrom("tests/endpoint/environment.yml", "prometheus"),
            "--config.file=" + folder_.Write("config.yaml", config),
            "--storage.tsdb.path=" + (folder_.path() / "data").string(),
            "--web.listen-address=" + port_.address()};
  }

  ScratchFolder folder_;
  ReservedPort port_;
  Subprocess process_;
};

// It takes seconds to find its targets, so there is one for all.
class Scraped : public Metrics {
 protected:
  static void SetUpTestSuite() {
    Metrics::SetUpTestSuite();
    AddMetric(Yaml(Rule("Metric", "ours", R"(
      path: /metrics/{nodeName}/ours
      metrics:
      - name: memory
        help: "Two\nlines"
        kind: gauge
        dimension: container
        labels: [{name: pod, value: pod.metadata.name}, {name: container, value: '"\"\n" + container.name'}]
        value: pod.Usage("memory", container.name)
      - {name: cpu_total, kind: counter, value: node.CumulativeUsage("cpu"), labels: [{name: node, value: node.metadata.name}]}
      - name: latency
        kind: histogram
        labels: [{name: node, value: node.metadata.name}]
        buckets: [{le: 2, value: '3'}, {le: 0.5, value: '2', hidden: true}, {le: 4, value: '1'}])")),
              "/metrics/metered/ours");
    if (HasCorpus()) {
      AddMetric(Yaml(Contents(Corpus("kwok/kustomize/metrics/resource/metrics-resource.yaml"))),
                "/metrics/nodes/metered/metrics/resource");
    }
    prometheus = std::make_unique<Prometheus>();
  }
  static void TearDownTestSuite() { prometheus.reset(); }

  static inline std::unique_ptr<Prometheus> prometheus;
};

TEST_F(Scraped, PrometheusDiscoversEachManagedNodeAndReadsEachKind) {
  ASSERT_TRUE(prometheus->Learns(R"(count(cpu_total{metrics_name="ours"}))", "2"))
      << prometheus->log();
  EXPECT_TRUE(prometheus->Learns("answer", "42"));
  EXPECT_EQ(prometheus->Query(R"(memory{pod="big", container="\"\nb"})"), "67108864");
  EXPECT_EQ(prometheus->Query("count(latency_bucket) / count(latency_count)"), "3");
  EXPECT_EQ(prometheus->Query(R"(latency_bucket{le="2"})"), "5");
  EXPECT_EQ(prometheus->Query(R"(latency_bucket{le="+Inf"})"), "6");
  EXPECT_EQ(prometheus->Query("latency_sum"), "11");
  EXPECT_TRUE(prometheus->Learns(R"(round(10 * irate(cpu_total{node="metered"}[1m])))", "6"));
}

TEST_F(Scraped, KwoksResourceMetricsReachPrometheus) {
  KSTAGE_NEEDS_CORPUS();
  ASSERT_TRUE(prometheus->Learns("max(node_memory_working_set_bytes) / 2^20", "129"))
      << prometheus->log();
  EXPECT_EQ(prometheus->Query(R"(pod_memory_working_set_bytes{pod="big"} / 2^20)"), "128");
  EXPECT_EQ(prometheus->Query(R"(container_memory_working_set_bytes{pod="small"} / 2^20)"), "1");
  EXPECT_EQ(prometheus->Query(R"(count(container_start_time_seconds{pod="big"}))"), "2");
  EXPECT_TRUE(
      prometheus->Learns(R"(round(10 * irate(pod_cpu_usage_seconds_total{pod="big"}[1m])))", "5"));
  EXPECT_FALSE(site().kstage().err().contains("metrics-resource")) << site().kstage().err();
}

TEST_F(Metrics, ARouteFollowsItsRuleAndLeavesOutWhatFails) {
  AddMetric(Yaml(Rule("Metric", "brief", R"(
      path: /metrics/{nodeName}/old
      metrics:
      - {name: broken, kind: gauge, value: 'int(node.metadata.name)'}
      - {name: started, kind: counter, value: StartedContainersTotal(node.metadata.name)})")),
            "/metrics/metered/old");
  EXPECT_EQ(site().Get("/metrics/metered/old").body, "# TYPE started counter\nstarted 3\n");
  EXPECT_TRUE(site().kstage().WaitForOutput("\"brief\" leaves out broken"));
  EXPECT_EQ(site().Get("/metrics/unmanaged/old").body, "");

  site().world().Patch(kMetric, "brief", "spec: {path: '/metrics/{nodeName}/new'}");
  EXPECT_TRUE(site().Eventually([] { return site().Get("/metrics/metered/new").ok(); }));
  EXPECT_EQ(site().Get("/metrics/metered/old").status, 404);
  site().world().Patch(kMetric, "brief", "spec: {metrics: [{name: a, kind: gauge, value: '1 +'}]}");
  EXPECT_TRUE(site().Eventually([] { return site().Get("/metrics/metered/new").status == 404; }));
  site().world().Delete(kMetric, "brief");
}

TEST_F(Metrics, TheApiGetsPodsAndNodes) {
  EXPECT_EQ(Api("")["resources"].at(1)["kind"], "PodMetrics");
  EXPECT_EQ(Api("/nodes/metered")["usage"], Yaml("{cpu: 600m, memory: 129Mi}"));
  EXPECT_EQ(Api("/namespaces/default/pods/small")["containers"],
            Yaml("[{name: app, usage: {cpu: 100m, memory: 1Mi}}]"));
  for (const char* path : {"/nodes/unmanaged", "/namespaces/files/pods/big", "/services"}) {
    EXPECT_EQ(Api(path)["reason"], "NotFound") << path;
  }
  EXPECT_EQ(Api("/pods?watch=true")["reason"], "MethodNotAllowed");
  EXPECT_EQ(Api("/pods?fieldSelector=status.phase=Running")["reason"], "BadRequest");
}

TEST_F(Metrics, TheApiListsByNamespaceSelectorAndPage) {
  EXPECT_EQ(Names(Api("/nodes")), "metered node ");
  EXPECT_EQ(Names(Api("/namespaces/files/pods")), "any own ");
  EXPECT_EQ(Names(Api("/pods?labelSelector=metered%3Dbig")), "big ");
  EXPECT_EQ(Names(Api("/pods?fieldSelector=spec.nodeName%3Dmetered,metadata.name!%3Dbig")),
            "small ");
  for (const std::string list : {"/nodes?", "/pods?labelSelector=metered&"}) {
    const Value first = Api(list + "limit=1");
    const Value rest = Api(fmt::format("{}continue={}", list, first["metadata"]["continue"].str()));
    EXPECT_EQ(first["items"].size(), 1);
    EXPECT_EQ(Names(first) + Names(rest), Names(Api(list)));
  }
}

}  // namespace
}  // namespace kstage::testing
