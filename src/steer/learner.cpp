#include "steer/learner.h"

#include <algorithm>
#include <cmath>

#include "plan/canonical/plan_hash.h"

namespace rubato::steer {
namespace {

using End = Outcome::End;

// The bank looks back over one run of each template, but at least so many.
constexpr size_t kLeastWindow = 32;
constexpr double kSizeDrift = 2;
constexpr size_t kBytesPerTemplate = 512;

uint64_t familyKey(uint64_t family) { return scrambled(family + 1); }

bool sizeHasDrifted(double before, double now) {
  return before > 0 && now > 0 && std::max(before, now) > kSizeDrift * std::min(before, now);
}

TemplateSummary summaryOf(uint64_t key, const Evidence& evidence) {
  const auto ran = [](const Candidate& candidate) { return !candidate.isUntried(); };
  return {.key = key,
          .runs = evidence.runs,
          .arm = evidence.candidates[evidence.incumbent].arm,
          .seconds = evidence.incumbentSeconds(),
          .defaultSeconds = evidence.defaultTimes().typical(),
          .plans = evidence.candidates.size(),
          .triedPlans = static_cast<size_t>(std::ranges::count_if(evidence.candidates, ran))};
}

}  // namespace

Learner::Learner(std::string name, HintSetPtr hints, LearnerOptions options, Surroundings surroundings)
    : name_(std::move(name)),
      hints_(std::move(hints)),
      options_(options),
      surroundings_(std::move(surroundings)),
      store_(surroundings_.state, hashParts(name_, hints_->hash).low) {}

void Learner::open() {
  Store::Opening opening = store_.open();
  const Lock lock(mutex_);
  stored_.insert(opening.templates.begin(), opening.templates.end());
  if (opening.standing) standing_ = *opening.standing;
  if (opening.odds) odds_ = std::move(*opening.odds);
  if (opening.model && options_.usesPlanModel)
    model_ = std::make_shared<PlanModel>(std::move(*opening.model));
  // Processes that each run one query would otherwise hoard for ever.
  bank_.earn(standing_.balance * (1 - 1.0 / kLeastWindow));
}

Learner::Template* Learner::inMemory(uint64_t key) {
  const auto found = byKey_.find(key);
  return found == byKey_.end() ? nullptr : &*found->second;
}

Learner::Template* Learner::find(uint64_t key, Lock& lock) {
  if (!byKey_.contains(key) && stored_.erase(key) > 0) {
    lock.unlock();
    std::optional<Evidence> evidence = store_.read(key);
    lock.lock();
    if (evidence && !byKey_.contains(key)) refresh(add(key, std::move(*evidence)));
  }
  const auto found = byKey_.find(key);
  if (found == byKey_.end()) return nullptr;
  templates_.splice(templates_.begin(), templates_, found->second);
  return &templates_.front();
}

Learner::Template& Learner::add(uint64_t key, Evidence evidence) {
  // The latest may be in use.
  while (bytes_ > options_.maxBytes && templates_.size() > 1) {
    const Template& oldest = templates_.back();
    if (isSlow(oldest.evidence) && stored_.size() < Store::kMaxRows) stored_.insert(oldest.key);
    bytes_ -= oldest.bytes;
    families_ -= oldest.evidence.isFamily;
    waiting_.erase(oldest.key);
    unwritten_.erase(oldest.key);
    byKey_.erase(oldest.key);
    templates_.pop_back();
  }
  families_ += evidence.isFamily;
  templates_.push_front({.key = key, .evidence = std::move(evidence), .alarms = alarms_});
  byKey_[key] = templates_.begin();
  return templates_.front();
}

// A query that has come before has its own template. One that has not goes by its family's.
Learner::Template* Learner::templateFor(const Query& query, Lock& lock) {
  Template* known = find(query.key, lock);
  if (!known && query.family != 0) known = find(familyKey(query.family), lock);
  if (!known) return nullptr;
  Evidence& evidence = known->evidence;
  if (sizeHasDrifted(evidence.inputSize, query.inputSize)) evidence.forget();
  if (evidence.inputSize == 0) evidence.inputSize = query.inputSize;
  return known;
}

bool Learner::isSlow(const Evidence& evidence) const {
  return evidence.defaultTimes().size() > 0 && evidence.defaultTimes().typical() >= shortestSeconds();
}

bool Learner::knows(uint64_t key) {
  std::call_once(opened_, [&] { open(); });
  const Lock lock(mutex_);
  return byKey_.contains(key) || stored_.contains(key);
}

Decision Learner::decide(const Query& query, MakeTarget makeTarget) {
  std::call_once(opened_, [&] { open(); });
  Lock lock(mutex_);
  Template* known = templateFor(query, lock);
  Ticket ticket{.activity = activity_};
  if (known) {
    bank_.claim(known->turn, 0, 0);
    if (!known->evidence.isFamily || isSlow(known->evidence))
      known->turn = bank_.nextTurn(std::max(kLeastWindow, templates_.size() - families_ + 1));
    ticket.attempt = choose(*known);
    if (ticket.attempt.purpose == Purpose::kTrial && known->evidence.challenger == 0) {
      // Its prospects date from its last run. The trials of others may have shown since that they are poor.
      updateProspects(*known);
      ticket.attempt = choose(*known);
    }
  }
  Decision decision = issue(query, known, std::move(ticket));
  std::stop_source idleRun = idleRun_;
  if (known) offer(known->key, makeTarget, lock);
  lock.unlock();
  idleRun.request_stop();
  return decision;
}

Attempt Learner::choose(const Template& known) const {
  const Evidence& evidence = known.evidence;
  if (!evidence.isPredictable() || !isSlow(evidence) || known.alarms != alarms_) return {};
  if (options_.mode == Mode::kOnline && known.trial.expired() && evidence.surprises == 0) {
    if (const std::optional<Attempt> trial = chooseTrial(known)) return *trial;
  }
  return incumbentRun(evidence, evidence.incumbent == 0 ? Purpose::kDefault : Purpose::kSteered, 0);
}

std::optional<Attempt> Learner::chooseTrial(const Template& known) const {
  const Evidence& evidence = known.evidence;
  if (evidence.isAuditDue() && bank_.balance() >= evidence.auditCutOff())
    return Attempt{Purpose::kAudit, 0, evidence.auditCutOff()};
  if (evidence.challenger != 0) {
    if (bank_.balance() < evidence.challengerNeeds()) return std::nullopt;
    return Attempt{Purpose::kTrial, evidence.challenger,
                   std::min(evidence.confirmingCutOff(), bank_.balance())};
  }
  // While only short trials are allowed, one gains just a run on a full one that the bank can pay for.
  if (evidence.mayHaveRunCold() && evidence.incumbentSeconds() <= bank_.income()) return std::nullopt;
  const Prospect* best = nullptr;
  for (const Prospect& prospect : known.prospects) {
    if (prospect.worth() > (best ? best->worth() : 0) && prospect.cutOff <= evidence.longestTrial() &&
        prospect.cutOff <= bank_.available(Bank::priority(prospect.worth(), prospect.loss)))
      best = &prospect;
  }
  return best ? std::optional(Attempt{Purpose::kTrial, best->candidate, best->cutOff}) : std::nullopt;
}

Attempt Learner::incumbentRun(const Evidence& evidence, Purpose purpose, double spent) const {
  return {purpose, evidence.incumbent, evidence.servingCutOff(standing_.noise, spent)};
}

Decision Learner::issue(const Query& query, Template* known, Ticket ticket) {
  Decision decision{.purpose = ticket.attempt.purpose, .cutOff = ticket.attempt.cutOff, .query = query};
  if (known) {
    const Evidence& evidence = known->evidence;
    ticket.key = known->key;
    ticket.generation = evidence.generation;
    decision.arm = evidence.candidates[ticket.attempt.candidate].arm;
    decision.wantsDigest = isSlow(evidence) && !evidence.tooLarge;
  }
  decision.ticket = std::make_shared<Ticket>(std::move(ticket));
  if (known && decision.ticket->isPrepaid()) {
    bank_.spend(decision.cutOff);
    known->trial = decision.ticket;
  }
  return decision;
}

std::optional<Decision> Learner::report(const Decision& decision, Outcome outcome, MakeTarget makeTarget) {
  // Logarithms are taken of times.
  constexpr double kShortest = 1e-6;
  constexpr double kLongest = 1e7;
  outcome.seconds = outcome.seconds > kShortest ? std::min(outcome.seconds, kLongest) : kShortest;
  Lock lock(mutex_);
  if (std::exchange(decision.ticket->reported, true)) return std::nullopt;
  if (options_.mode == Mode::kIdle) lastActive_ = Clock::now();
  std::optional<Decision> next = settle(decision, outcome);
  if (next) return next;
  offer(decision.query.key, makeTarget, lock);
  if (decision.ticket->key && decision.ticket->key != decision.query.key)
    offer(*decision.ticket->key, makeTarget, lock);
  return std::nullopt;
}

std::optional<Decision> Learner::settle(const Decision& decision, const Outcome& outcome) {
  const Ticket& ticket = *decision.ticket;
  const Attempt& attempt = ticket.attempt;
  const bool finished = outcome.end == End::kFinished;
  const bool forUser = ticket.activity != nullptr;
  Template* known = ticket.key ? inMemory(*ticket.key) : nullptr;
  if (known && known->evidence.generation != ticket.generation) known = nullptr;

  const double credit =
      attempt.candidate == 0 || !known ? outcome.seconds : known->evidence.creditFor(outcome.seconds);
  // Without the evidence, the rows of a trial cannot be checked.
  bool stands = attempt.cutOff == 0 || outcome.end == End::kAbandoned ||
                (finished && attempt.purpose != Purpose::kTrial);
  log(decision, outcome, known);
  if (known) stands = learnFrom(*known, attempt, outcome).stands;
  if (!stands || !forUser) totals_.exploring += outcome.seconds;
  if (ticket.isPrepaid()) bank_.spend(-attempt.cutOff);
  if (forUser && stands && finished) bank_.earn((1 + Bank::kShare) * credit - outcome.seconds);
  if (forUser && attempt.cutOff > 0 && !(stands && finished)) bank_.spend(outcome.seconds);

  if (stands) {
    if (known && forUser) ++known->evidence.runs;
    if (forUser) noteFirstRun(decision.query, ticket, outcome);
    return std::nullopt;
  }
  Ticket next{
      .attempt = {Purpose::kFallback}, .spent = ticket.spent + outcome.seconds, .activity = ticket.activity};
  if (known && known->evidence.isPredictable()) {
    next.attempt = incumbentRun(known->evidence, Purpose::kFallback, next.spent);
    if (finished && attempt.purpose == Purpose::kTrial) {
      next.attempt.checked = attempt.candidate;
      next.attempt.checkedDigest = outcome.digest;
    }
  }
  return issue(decision.query, known, std::move(next));
}

Evidence::Verdict Learner::learnFrom(Template& known, const Attempt& attempt, const Outcome& outcome) {
  Evidence& evidence = known.evidence;
  const bool telling = outcome.end != End::kAbandoned && outcome.end != End::kTooLarge;
  if (telling && attempt.purpose == Purpose::kTrial && attempt.candidate != evidence.challenger) {
    odds_.learn(evidence, attempt, outcome);
    oddsUnwritten_ = true;
    ++newTrials_;
    newTrialSeconds_ += outcome.seconds;
  }
  // After an alarm, one surprise is enough.
  if (telling && attempt.candidate == 0 && std::exchange(known.alarms, alarms_) != alarms_)
    ++evidence.surprises;
  const bool wasSlow = isSlow(evidence);
  // A second run is often much faster than the first.
  const bool wasSettled = wasSlow && evidence.age > 1 && !evidence.isFamily;
  const bool wasSteered = evidence.incumbent != 0 || evidence.challenger != 0;
  // The times of short queries vary by more, and do not matter.
  Noise ignored = standing_.noise;
  const Evidence::Verdict verdict = evidence.record(attempt, outcome, wasSlow ? standing_.noise : ignored);
  recentDrifts_ *= 1 - 1.0 / static_cast<double>(std::max(kLeastWindow, templates_.size()));
  constexpr double kWeightOfSurprise = 0.15;
  if (verdict.drifted && wasSteered) {
    noteDrift(1);
  } else if (wasSettled && (verdict.drifted || evidence.surprises > 0)) {
    noteDrift(kWeightOfSurprise);
  }
  refresh(known);
  if (wasSlow || isSlow(evidence)) unwritten_.insert(known.key);
  return verdict;
}

// Gives a query that had no template one, and its family too.
void Learner::noteFirstRun(const Query& query, const Ticket& ticket, const Outcome& outcome) {
  const bool slow = outcome.seconds >= shortestSeconds();
  if (outcome.end != End::kFinished || (!slow && query.family == 0)) return;
  const auto start = [&](uint64_t key, bool isFamily) {
    if (byKey_.contains(key)) return;
    Template& fresh =
        add(key, {.family = query.family, .inputSize = query.inputSize, .runs = 1, .isFamily = isFamily});
    if (ticket.attempt.candidate == 0) fresh.evidence.record({}, outcome, standing_.noise);
    refresh(fresh);
    if (slow) unwritten_.insert(key);
    if (slow && !isFamily) odds_.noteDefault(outcome.seconds);
  };
  start(query.key, false);
  if (!ticket.key && query.family != 0) start(familyKey(query.family), true);
}

void Learner::noteDrift(double weight) {
  constexpr double kAlarmingShare = 0.02;
  constexpr double kMoreThanOne = 1.2;
  recentDrifts_ += weight;
  if (recentDrifts_ < std::max(kMoreThanOne, kAlarmingShare * static_cast<double>(templates_.size()))) return;
  recentDrifts_ = 0;
  ++alarms_;
}

void Learner::updateProspects(Template& known) {
  const Evidence& evidence = known.evidence;
  const bool open = evidence.isPredictable() && isSlow(evidence) && evidence.candidates.size() > 1;
  known.prospects =
      open ? odds_.prospects(evidence, horizonOf(evidence, hints_->horizon), draws_) : Prospects();
}

void Learner::refresh(Template& known) {
  const Evidence& evidence = known.evidence;
  bytes_ -= known.bytes;
  known.bytes = kBytesPerTemplate + evidence.bytes();
  bytes_ += known.bytes;
  updateProspects(known);
  // It claims the shortest trial with much of the worth. A claim that can never be met would starve the
  // others for nothing.
  Prospect wanted;
  for (const Prospect& prospect : known.prospects) {
    if (prospect.cutOff <= 0.9 * bank_.income() && prospect.worth() > 2 * wanted.worth()) wanted = prospect;
  }
  if (evidence.challenger != 0 && evidence.challengerNeeds() <= bank_.income()) {
    bank_.claim(known.turn, HUGE_VAL, evidence.challengerNeeds());
  } else {
    bank_.claim(known.turn, Bank::priority(wanted.worth(), wanted.loss), wanted.loss);
  }
}

void Learner::log(const Decision& decision, const Outcome& outcome, const Template* known) const {
  const bool slow = known && isSlow(known->evidence);
  if (!surroundings_.log || (!slow && outcome.seconds < shortestSeconds())) return;
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  surroundings_.log->add({.time = std::chrono::duration_cast<std::chrono::milliseconds>(now).count(),
                          .target = name_,
                          .queryId = decision.query.id,
                          .user = decision.query.user,
                          .templateKey = slow ? known->key : decision.query.key,
                          .purpose = decision.purpose,
                          .arm = decision.arm.name(),
                          .end = outcome.end,
                          .seconds = outcome.seconds,
                          .cutOff = decision.cutOff,
                          .defaultSeconds = slow ? known->evidence.defaultTimes().typical() : 0});
}

Outcome Learner::steer(const Query& query, MakeTarget makeTarget, FunctionRef<Outcome(const Decision&)> run) {
  Outcome outcome;
  for (std::optional<Decision> decision = decide(query, makeTarget); decision;) {
    outcome = run(*decision);
    decision = report(*decision, outcome, makeTarget);
  }
  return outcome;
}

void Learner::flush() {
  Store::News news;
  {
    const Lock lock(mutex_);
    if (unwritten_.empty() && !modelUnwritten_) return;
    for (const uint64_t key : std::exchange(unwritten_, {})) news.add(key, inMemory(key)->evidence);
    standing_.balance = bank_.balance();
    news.add(standing_);
    if (std::exchange(oddsUnwritten_, false) || odds_.weights.empty()) news.add(odds_);
    if (std::exchange(modelUnwritten_, false)) news.add(*model_);
  }
  store_.write(std::move(news));
}

std::vector<TemplateSummary> Learner::templates() const {
  const Lock lock(mutex_);
  std::vector<TemplateSummary> summaries;
  for (const Template& known : templates_) {
    if (isSlow(known.evidence) && (!known.evidence.isFamily || known.evidence.isPredictable()))
      summaries.push_back(summaryOf(known.key, known.evidence));
  }
  return summaries;
}

std::optional<Evidence> Learner::evidence(uint64_t key) const {
  const Lock lock(mutex_);
  const auto found = byKey_.find(key);
  return found == byKey_.end() ? std::nullopt : std::optional(found->second->evidence);
}

std::optional<TemplateSummary> Learner::summary(uint64_t key) const {
  const Lock lock(mutex_);
  const auto found = byKey_.find(key);
  if (found == byKey_.end() || found->second->evidence.defaultTimes().size() == 0) return std::nullopt;
  return summaryOf(key, found->second->evidence);
}

Totals Learner::totals() const {
  const Lock lock(mutex_);
  Totals totals = totals_;
  totals.balance = bank_.balance();
  totals.planModelWeight = odds_.planModelWeight();
  return totals;
}

}  // namespace rubato::steer
