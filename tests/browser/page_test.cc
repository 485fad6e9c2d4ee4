// The report page, used as a person would.
#include <gtest/gtest.h>

#include <csignal>

#include "browser/browser.h"
#include "cli/kstage.h"
#include "real/user_home.h"
#include "support/values.h"

namespace kstage::testing {
namespace {

constexpr const char* kShop = "tests/results/shop.yaml";

class ReportPage : public ::testing::Test {
 protected:
  static void SetUpTestSuite() { browser = std::make_unique<Browser>(); }
  static void TearDownTestSuite() { browser.reset(); }

  std::string Simulate(const std::string& name, std::vector<std::string> flags) {
    std::string path = folder_.path() / name;
    flags.insert(flags.begin(), {"simulate", "--for=200s", "--record", path});
    Subprocess simulation(KstageCommand(flags));
    EXPECT_EQ(simulation.Wait(10min), 0) << simulation.err();
    return path;
  }
  std::string PageOf(std::vector<std::string> arguments) {
    arguments.insert(arguments.begin(), {"report", "-o", "html"});
    return "file://" + folder_.Write("page.html", Kstage(arguments).out);
  }
  void OpenShop() {
    const std::string page = folder_.path() / "shop.html";
    Simulate("shop.run", {"-f", kShop, "--pack=kubelet", "--report", page});
    browser->Open("file://" + page);
  }

  static void Choose(const std::string& list, const std::string& value) {
    browser->Click(fmt::format("#{} option[value='{}']", list, value));
  }
  // What the chart says at that share of the run. Its plot has margins of 62 and 16 pixels.
  static std::string TipAt(const std::string& chart, double share) {
    const std::string svg = fmt::format("#chart-{} svg", chart);
    const double width = browser
                             ->Evaluate("return document.querySelector(arguments[0]).clientWidth",
                                        Value::Array({svg}))
                             .number();
    browser->PointAt(svg, (62 + share * (width - 78)) / width);
    return browser->Text("#tip div");
  }
  static std::string Shown() {
    const std::string count = browser->Text("#count");
    return count.substr(0, count.find(' '));
  }

  static inline std::unique_ptr<Browser> browser;
  ScratchFolder folder_;
};

TEST_F(ReportPage, OpensOnTheAnswer) {
  OpenShop();
  EXPECT_EQ(browser->Text(".tile b"), "5 | 1m2s | 1m4.5s | 1 | 65.5% | 0.1667");
  EXPECT_EQ(browser->Text("#troubles li"),
            "1 pod left Pending: Insufficient cpu | Deployment default/giant has 0 of 1 ready | "
            "Job default/flaky failed: BackoffLimitExceeded");
}

TEST_F(ReportPage, ChartsGiveTheirFiguresOnHover) {
  OpenShop();
  EXPECT_EQ(
      TipAt("pods", 0.2),
      "Pending: 3 pods | Starting: 0 pods | Running: 1 pod | Failed: 1 pod | Succeeded: 0 pods");
  EXPECT_EQ(
      TipAt("pods", 0.9),
      "Pending: 1 pod | Starting: 0 pods | Running: 2 pods | Failed: 0 pods | Succeeded: 1 pod");
  EXPECT_EQ(TipAt("cpu", 0.2), "requested: 4 cores | allocatable: 4 cores");
  EXPECT_EQ(TipAt("memory", 0.5), "requested: 4 GiB | allocatable: 16 GiB");
  EXPECT_EQ(TipAt("nodes", 0.5), "busy: 1 node | all: 1 node");
  std::string bins;
  for (int bin = 1; bin <= 6; ++bin) {
    browser->PointAt(fmt::format("#chart-waits rect:nth-child({} of .bin)", bin), 0.5);
    bins += browser->Text("#tip") + "\n";
  }
  EXPECT_EQ(
      bins,
      "Up to 15s Pods: 2 pods\nOver 15s, up to 30s Pods: 0 pods\nOver 30s, up to 45s Pods: 0 pods\n"
      "Over 45s, up to 1m Pods: 0 pods\nOver 1m, up to 1m15s Pods: 2 pods\nNever bound Pods: 1 "
      "pod\n");
  // The area that is drawn is as high as its figure: half of the four cores.
  EXPECT_EQ(browser->Evaluate(R"(
      const area = document.querySelector("#chart-cpu path"), box = area.getBBox();
      return [0.45, 0.55].map(up => area.isPointInFill(
          new DOMPoint(box.x + 0.8 * box.width, box.y + (1 - up) * box.height))))"),
            Yaml("[true, false]"));
  browser->Click("#chart-cpu .legend button:last-child");
  EXPECT_EQ(TipAt("cpu", 0.8), "requested: 2 cores");
}

TEST_F(ReportPage, FiltersByKindTextStageAndTheStateAtAMoment) {
  OpenShop();
  Choose("kind", "Pod");
  EXPECT_EQ(Shown(), "5");
  Choose("state", "Pending");
  EXPECT_EQ(browser->Text(".span:last-of-type"), "0/1 ready | Pending: Insufficient cpu");
  browser->Type("#moment", "30");
  EXPECT_EQ(Shown(), "3");
  browser->Type("#text", "web");
  EXPECT_EQ(Shown(), "2");
  EXPECT_EQ(browser->Text(".head .span"), "0/2 ready | 2/2 ready");
  browser->Type("#text", " ");
  browser->Click("#chart-pods svg");
  EXPECT_EQ(Shown(), "1");
  Choose("state", "");
  Choose("stage", "container-exit");
  EXPECT_EQ(browser->Text(".head .text"), "default/etl | default/flaky");
}

TEST_F(ReportPage, GroupsByOwnerNodeOrLabel) {
  OpenShop();
  Choose("kind", "Pod");
  EXPECT_EQ(browser->Text(".head .name"),
            "Deployment default/giant (1) | Deployment default/web (2) | Job default/etl (1) | Job "
            "default/flaky (1)");
  Choose("group", "node");
  EXPECT_EQ(browser->Text(".head .name"), "Pod objects without a node (1) | Node small (4)");
  Choose("group", "label team");
  EXPECT_EQ(browser->Text(".head .name"), "team=shop (3) | team=data (2)");
  EXPECT_EQ(browser->Text(".tally > span"), "1 Pending | 2 Running | 1 Succeeded");
  browser->Click(".fold");
  EXPECT_EQ(browser->Evaluate("return document.querySelectorAll('.row').length"), 4);
}

TEST_F(ReportPage, ShowsAnObjectsTextAsText) {
  OpenShop();
  browser->Type("#text", "deployment web");
  browser->Click(".row .text");
  browser->Click("#detail summary");
  EXPECT_TRUE(Eventually([] { return browser->Text("#detail").contains("</script><img src=x"); }));
  EXPECT_EQ(browser->Evaluate("return [document.images.length, document.title]"),
            Yaml("[0, 'kstage: Simulation']"));
}

TEST_F(ReportPage, DrawsASecondRunOverTheFirst) {
  browser->Open(PageOf({Simulate("small", {"-f", kShop, "--pack=kubelet"}),
                        Simulate("large", {"-f", kShop, "--pack=kubelet", "--nodes=1"})}));
  EXPECT_EQ(browser->Text(".tile:nth-child(2)"), "Never bound 1 → 0 -1");
  EXPECT_EQ(TipAt("pending", 0.2), "small: 3 pods | large: 0 pods");
  EXPECT_EQ(TipAt("running", 0.9), "small: 2 pods | large: 3 pods");
  Choose("state", "Short");
  EXPECT_EQ(Shown(), "2");
  Choose("run", "1");
  EXPECT_EQ(Shown(), "0");
}

TEST_F(ReportPage, OfAHundredThousandPodsHasThemAll) {
  const std::string manifests =
      R"({apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {
      replicas: 100000, selector: {matchLabels: {app: web}},
      template: {metadata: {labels: {app: web}}, spec: {containers: [{name: main, image: web}]}}}})";
  const std::string page =
      PageOf({Simulate("large.run", {"-f", folder_.Write("web.yaml", manifests), "--nodes=900"})});
  const auto start = std::chrono::steady_clock::now();
  browser->Open(page);
  EXPECT_EQ(browser->Text(".tile:first-child"), "Pods created 100,000 1,000 never bound");
  fmt::println("It opened in {:.1f} s.", (std::chrono::steady_clock::now() - start) / 1.0s);
  EXPECT_EQ(TipAt("pods", 0.9), "Pending: 1,000 pods | Running: 99,000 pods");
  Choose("state", "Pending");
  EXPECT_EQ(Shown(), "1,000");
}

TEST_F(ReportPage, FollowsALiveRunAndSaysWhenThatIsOver) {
  const std::string kubeconfig = folder_.path() / "kubeconfig";
  Subprocess serve(KstageCommand({"serve", "--nodes=1", "--kubeconfig", kubeconfig}));
  ASSERT_TRUE(serve.WaitForOutput("serving on"));
  Subprocess recorder(KstageCommand({"record", "--kubeconfig", kubeconfig, "--path",
                                     folder_.path() / "live.run", "--listen=:0"}));
  ASSERT_TRUE(recorder.WaitForOutput("recording to"));
  browser->Open(recorder.out().substr(0, recorder.out().find('\n')));
  EXPECT_EQ(browser->Text(".tile:first-child b"), "0");
  browser->Type("#text", "pod web");
  ASSERT_EQ(Subprocess::Run({"kubectl", "--kubeconfig", kubeconfig, "create", "deployment", "web",
                             "--image=web", "--replicas=3"})
                .exit_code,
            0);
  EXPECT_TRUE(Eventually([] { return browser->Text(".tile:first-child b") == "3"; }));
  EXPECT_EQ(Shown(), "3");
  recorder.Signal(SIGINT);
  EXPECT_TRUE(Eventually([] { return browser->Text("#live").contains("no longer answers"); }));
}

}  // namespace
}  // namespace kstage::testing
