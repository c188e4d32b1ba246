#include "steer/learner.h"

#include <gtest/gtest.h>

#include <filesystem>

#include "state/format.h"
#include "state/state_folder.h"
#include "steer/result_digest.h"
#include "steer/text_query.h"

namespace rubato::steer {
namespace {

using End = Outcome::End;

HintSetPtr hints() {
  return parseHintSet(R"({"engine": "test", "shortest_query_ms": 10, "hints": [{"name": "a", "values": [1]},
                          {"name": "b", "values": [1]}, {"name": "c", "values": [1]}]})",
                      "test");
}

// A query whose times are given. An arm that has none gives the default's plan.
struct Simulated final : Target {
  explicit Simulated(std::map<std::string, double> times, uint64_t key = 100)
      : seconds(std::move(times)), query{.key = key} {}

  bool maySet(const std::string& setting, const std::stop_token& /*stop*/) override {
    return setting != chosenByUser;
  }
  std::vector<Arm> rewrites(const std::stop_token& /*stop*/) override {
    return seconds.contains("reordered") ? std::vector<Arm>{{.rewrite = "reordered"}} : std::vector<Arm>();
  }
  PlanTree plan(const Arm& arm, const std::stop_token& /*stop*/) override {
    ++explains;
    PlanTree tree{.identity = seconds.contains(arm.name()) ? arm.id() : Arm().id()};
    if (!withoutLoops.empty())
      tree.add(arm.name() == withoutLoops ? Operator::kHashJoin : Operator::kLoopJoin, -1, -1, {});
    return tree;
  }
  Outcome run(const Arm& arm, double cutOff, const std::stop_token& /*stop*/) override {
    const double time = seconds.at(arm.name());
    ++runs[arm.name()];
    if (arm.name() == failing) return {End::kFailed, 0.001};
    if (cutOff > 0 && time > cutOff) return {End::kCutOff, cutOff};
    return {End::kFinished, time, arm.name() == wrong ? kWrongRows : rows};
  }
  double clock() override { return planSeconds * explains; }

  static constexpr uint64_t kWrongRows = 0;
  std::map<std::string, double> seconds;
  Query query;
  std::string chosenByUser;
  std::string failing;
  std::string wrong;
  std::string withoutLoops;
  uint64_t rows = 1;
  double planSeconds = 0.001;
  int explains = 0;
  std::map<std::string, int> runs;
};
using SimulatedPtr = std::shared_ptr<Simulated>;

SimulatedPtr simulated(std::map<std::string, double> seconds, uint64_t key = 100) {
  return std::make_shared<Simulated>(std::move(seconds), key);
}

// Returns what the user waited.
double send(Learner& learner, const SimulatedPtr& target, int times = 1) {
  double waited = 0;
  for (int i = 0; i < times; ++i) {
    const Outcome last = learner.steer(
        target->query, [&] { return target; },
        [&](const Decision& decision) {
          const Outcome outcome = target->run(decision.arm, decision.cutOff, {});
          waited += outcome.seconds;
          return outcome;
        });
    EXPECT_EQ(last.digest, target->rows);
    while (learner.work({})) continue;
  }
  return waited;
}

std::string servedArm(const Learner& learner, const SimulatedPtr& target) {
  return learner.summary(target->query.key)->arm.name();
}

TEST(Learner, CombinesGoodHintsAndMergesEqualPlans) {
  Learner learner("test", hints());
  const SimulatedPtr query = simulated({{"default", 100}, {"a=1", 5}, {"b=1", 300}, {"a=1, c=1", 1}});
  send(learner, query, 30);
  EXPECT_EQ(servedArm(learner, query), "a=1, c=1");
  EXPECT_EQ(learner.summary(query->query.key)->plans, 4U);
  const int explains = query->explains;
  EXPECT_EQ(send(learner, query), 1);
  EXPECT_EQ(query->explains, explains);
}

TEST(Learner, FirstTriesThePlanWithoutNestedLoops) {
  for (const std::string arm : {"a=1", "b=1", "c=1"}) {
    Learner learner("test", hints());
    const SimulatedPtr query = simulated({{"default", 100}, {"a=1", 300}, {"b=1", 300}, {"c=1", 300}});
    query->withoutLoops = arm;
    query->seconds[arm] = 1;
    EXPECT_EQ(send(learner, query, 2), 101) << arm;
  }
}

TEST(Learner, KeepsItsBoundsOnRandomWorkloads) {
  for (uint64_t seed = 0; seed < 30; ++seed) {
    Draws draws(seed);
    Learner learner("test", hints());
    std::vector<SimulatedPtr> queries;
    // With the first seeds every arm is worse.
    const double bestLog = seed < 10 ? 0 : -3;
    for (uint64_t key = 100, end = 101 + draws.below(40); key < end; ++key) {
      const double byDefault = std::exp(6 * draws.uniform());
      queries.push_back(simulated({{"default", byDefault}}, key));
      for (const char* arm : {"a=1", "b=1", "c=1", "a=1, b=1", "b=1, c=1"})
        queries.back()->seconds[arm] = byDefault * std::exp(bestLog + 6 * draws.uniform());
    }
    double waited = 0;
    double byDefault = 0;
    for (int run = 0; run < 600; ++run) {
      const SimulatedPtr& query = queries[draws.below(queries.size())];
      const double seconds = send(learner, query);
      waited += seconds;
      byDefault += query->seconds["default"];
      ASSERT_LE(seconds, 2.2 * query->seconds["default"]) << seed;
      ASSERT_LE(waited + learner.totals().planning, 1.05 * byDefault) << seed;
    }
    if (bestLog < 0) EXPECT_LT(waited, byDefault) << seed;
  }
}

TEST(Learner, NeverServesOtherRowsOrAnArmsError) {
  Learner learner("test", hints());
  const SimulatedPtr query = simulated({{"default", 100}, {"a=1", 1}, {"b=1", 1}, {"reordered", 2}});
  query->wrong = "a=1";
  query->failing = "b=1";
  send(learner, query, 40);
  EXPECT_EQ(servedArm(learner, query), "reordered");
  EXPECT_LE(query->runs["a=1"], 2);
  EXPECT_LE(query->runs["b=1"], 2);
}

TEST(Learner, TriesARewriteBeforeItPlansAnyHint) {
  Learner learner("test", hints());
  const SimulatedPtr query = simulated({{"default", 100}, {"reordered", 90}, {"a=1", 1}});
  send(learner, query);
  EXPECT_EQ(query->explains, 0);
  EXPECT_EQ(learner.summary(query->query.key)->plans, 2U);
  send(learner, query, 40);
  EXPECT_EQ(servedArm(learner, query), "a=1");
}

TEST(Learner, LostTrialsWarnTheTemplatesThatComeNext) {
  HintSet impatient = *hints();
  impatient.horizon = 4;
  Learner learner("test", std::make_shared<HintSet>(impatient));
  std::vector<SimulatedPtr> queries{simulated({{"default", 10'000}, {"reordered", 1}})};
  while (queries.size() < 200)
    queries.push_back(simulated({{"default", 1}, {"reordered", 5}}, 100 + queries.size()));
  int trials = 0;
  for (int pass = 0; pass < 3; ++pass) {
    for (const SimulatedPtr& query : queries) send(learner, query);
  }
  for (const SimulatedPtr& query : queries) trials += query->runs["reordered"];
  EXPECT_GT(trials, 2);
  EXPECT_LT(trials, 100);
}

TEST(Learner, SlowPlanningLeavesTheBestTrialItsCutOff) {
  Learner learner("test", hints());
  std::vector<SimulatedPtr> queries{simulated({{"default", 64}, {"reordered", 1.5}})};
  while (queries.size() < 40) queries.push_back(simulated({{"default", 3}}, 100 + queries.size()));
  for (int pass = 0; pass < 5; ++pass) {
    for (const SimulatedPtr& query : queries) {
      query->planSeconds = 0.4;
      send(learner, query);
    }
  }
  EXPECT_EQ(servedArm(learner, queries[0]), "reordered");
}

TEST(Learner, PromotesAlthoughTheDataKeepsChanging) {
  Learner learner("test", hints());
  const SimulatedPtr query = simulated({{"default", 100}, {"a=1", 1}});
  for (int run = 0; run < 12; ++run, ++query->rows) send(learner, query);
  EXPECT_EQ(servedArm(learner, query), "a=1");
}

TEST(Learner, LeavesTheUsersSettingsAlone) {
  Learner learner("test", hints());
  const SimulatedPtr query = simulated({{"default", 100}, {"a=1", 1}, {"b=1", 2}});
  query->chosenByUser = "a";
  send(learner, query, 20);
  EXPECT_EQ(servedArm(learner, query), "b=1");
  EXPECT_FALSE(query->runs.contains("a=1"));
}

TEST(Learner, DemotesAnArmThatHasBecomeSlow) {
  Learner learner("test", hints());
  const SimulatedPtr query = simulated({{"default", 100}, {"a=1", 2}, {"b=1", 200}});
  send(learner, query, 10);
  ASSERT_EQ(servedArm(learner, query), "a=1");
  query->seconds = {{"default", 1000}, {"a=1", 50'000}, {"b=1", 20}};
  EXPECT_LE(send(learner, query), 1.2 * 1000);
  EXPECT_LE(send(learner, query, 30), 30 * 1000);
  EXPECT_EQ(servedArm(learner, query), "b=1");
}

TEST(Learner, NoticesThatTheDefaultHasBecomeFast) {
  Learner learner("test", hints());
  const SimulatedPtr query = simulated({{"default", 100}, {"a=1", 2}});
  send(learner, query, 10);
  query->seconds["default"] = 1;
  send(learner, query, 55);
  EXPECT_EQ(servedArm(learner, query), "default");
}

TEST(Learner, StartsAnewWhenTheTablesChangeInSize) {
  Learner learner("test", hints());
  const SimulatedPtr query = simulated({{"default", 100}, {"a=1", 2}});
  query->query.inputSize = 5;
  send(learner, query, 10);
  query->query.inputSize = 50;
  EXPECT_EQ(send(learner, query), 100);
}

TEST(Learner, IsNotMisledByAColdFirstRun) {
  Learner learner("test", hints());
  const SimulatedPtr query = simulated({{"default", 1000}, {"a=1", 12}});
  send(learner, query);
  query->seconds["default"] = 10;
  send(learner, query, 6);
  EXPECT_EQ(servedArm(learner, query), "default");
}

TEST(Learner, SteersNewQueriesOfAFamilyOnlyIfItsTimesAgree) {
  for (const bool steady : {true, false}) {
    Learner learner("test", hints());
    double last = 0;
    for (uint64_t key = 100; key <= 130; ++key) {
      const SimulatedPtr query = simulated({{"default", steady || key % 2 == 0 ? 100 : 1}, {"a=1", 2}}, key);
      query->query.family = 7;
      query->rows = key;
      last = send(learner, query);
    }
    EXPECT_EQ(last, steady ? 2 : 100);
  }
}

TEST(Learner, InIdleModeUsersGetOnlyVerifiedArms) {
  Learner learner("test", hints(), {.mode = Mode::kIdle, .idleDelay = {}});
  const SimulatedPtr query = simulated({{"default", 100}, {"a=1", 1}, {"b=1", 60}, {"c=1", 500}});
  query->wrong = "a=1";
  EXPECT_EQ(send(learner, query), 100);
  EXPECT_EQ(send(learner, query), 60);

  SimulatedPtr other = simulated({{"default", 100}, {"a=1", 1}}, 200);
  const auto makeTarget = [&] { return other; };
  const Decision running = learner.decide(query->query, makeTarget);
  learner.report(learner.decide(other->query, makeTarget), {End::kFinished, 100}, makeTarget);
  EXPECT_FALSE(learner.work({}));
}

TEST(Learner, MakesOneTrialOfATemplateAtATimeAndSurvivesLostReports) {
  Learner learner("test", hints());
  SimulatedPtr query = simulated({{"default", 100}, {"a=1", 1}});
  const auto decide = [&] { return learner.decide(query->query, [&] { return query; }); };
  send(learner, query);
  {
    const Decision trial = decide();
    EXPECT_EQ(trial.purpose, Purpose::kTrial);
    EXPECT_EQ(decide().purpose, Purpose::kDefault);
  }
  send(learner, query, 8);
  EXPECT_EQ(servedArm(learner, query), "a=1");
}

TEST(Learner, KeepsOnlyTheLatestSlowTemplates) {
  Learner learner("test", hints(), {.maxBytes = 100'000});
  for (uint64_t key = 100; key < 2000; ++key)
    send(learner, simulated({{"default", key % 2 == 0 ? 1 : 0.001}}, key));
  EXPECT_LT(learner.templates().size(), 150U);
  EXPECT_TRUE(learner.summary(1998));
  EXPECT_FALSE(learner.knows(1999));
}

TEST(Learner, GoesOnFromAStateFolderOfTheFirstFormat) {
  const std::string folder = testing::TempDir() + "steering-" + std::to_string(getpid());
  std::filesystem::create_directories(folder);
  const auto open = [&] { return state::Database(folder + "/state.db", std::chrono::seconds(10)); };
  {
    state::Database old = open();
    state::migrate(old, state::formatSteps().first(1));
    old.execute("INSERT INTO history_tables VALUES (1, 2, 3)");
  }
  const SimulatedPtr query = simulated({{"default", 100}, {"a=1", 2}});
  const auto inNewProcess = [&](int runs) {
    StateFolder state(folder);
    // A first read may be given up on while SQLite loads.
    while (!state.read([](state::Database&) {})) continue;
    Learner learner("test", hints(), {}, {.state = &state});
    const double waited = send(learner, query, runs);
    learner.flush();
    return waited;
  };
  for (int process = 0; process < 8; ++process) inNewProcess(1);
  EXPECT_EQ(inNewProcess(1), 2);
  EXPECT_EQ(open().integer("SELECT entries FROM history_tables"), 2);

  open().execute("UPDATE steering SET data = substr(data, 2)");
  EXPECT_EQ(inNewProcess(1), 100);
  std::filesystem::remove_all(folder);
}

TEST(ResultDigest, IgnoresOrderAndRoundingOnly) {
  const auto digestOf = [](const std::vector<std::pair<std::string, double>>& rows) {
    ResultDigest digest;
    for (const auto& [text, number] : rows) {
      digest.addText(text);
      digest.addFloating(number);
      digest.endRow();
    }
    return digest.value();
  };
  EXPECT_EQ(digestOf({{"a", 0.1 + 0.2}, {"b", 0.0}}), digestOf({{"b", -0.0}, {"a", 0.3}}));
  EXPECT_NE(digestOf({{"a", 1}, {"b", 2}}), digestOf({{"a", 2}, {"b", 1}}));
  EXPECT_NE(digestOf({{"a", 1}}), digestOf({{"a", 1.000001}}));
  EXPECT_NE(digestOf({{"a", 1}}), digestOf({{"a", 1}, {"a", 1}, {"a", 1}}));
}

TEST(TextQuery, AFamilyIgnoresLiteralsAndTheLengthsOfLists) {
  const Query query = queryOfText("SELECT a FROM t WHERE b IN (1, 2) AND c = 'x'");
  const Query other = queryOfText("SELECT a FROM t  WHERE b IN (3) AND c = 'y'");
  EXPECT_NE(query.key, other.key);
  EXPECT_EQ(query.family, other.family);
  EXPECT_NE(query.family, queryOfText("SELECT a FROM u WHERE b IN (3) AND c = 'y'").family);
}

}  // namespace
}  // namespace rubato::steer
