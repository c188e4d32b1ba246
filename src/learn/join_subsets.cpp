#include "learn/join_subsets.h"

#include <algorithm>
#include <bit>

namespace rubato {
namespace {

using KeyColumn = SubplanKey::KeyColumn;

class JoinSubsets final : public JoinHistory {
 public:
  JoinSubsets(SubplanKeys& keys, std::span<const JoinedRelation> relations,
              std::span<const ExprPtr> conjuncts) {
    for (const JoinedRelation& relation : relations) addRelation(keys.of(relation.plan), relation.attachment);
    addAttachments(relations);
    const SubplanKey apart = all_;
    for (const ExprPtr& conjunct : conjuncts) addConjunct(conjunct);
    addClasses(apart);
  }

  bool knowsAny() const { return std::popcount(unknown_) + 1 < std::ssize(relations_); }

  double rows(uint64_t subset, double estimate) const override {
    if ((subset & unknown_) != 0 || std::popcount(subset) < 2) return estimate;
    PlanHash key;
    const TableEra* largest = nullptr;
    for (uint64_t rest = subset; rest != 0; rest &= rest - 1) {
      const Relation& relation = relations_[std::countr_zero(rest)];
      key += relation.terms;
      if (relation.largest && isLarger(*relation.largest, largest)) largest = relation.largest;
    }
    if (!largest) return estimate;
    for (const Term& predicate : predicates_) {
      if ((predicate.relations & ~subset) == 0) key += predicate.hash;
    }
    for (const std::vector<Member>& members : classes_) key += termOf(members, subset);
    for (const Filter& filter : filters_) {
      if ((filter.relation & subset) != 0 && (filter.sources & subset) == 0) key += filter.term;
    }
    const std::optional<Observation> seen = largest->history->find(key.low);
    return seen ? seen->correct(estimate) : estimate;
  }

 private:
  struct Relation {
    PlanHash terms;
    const TableEra* largest = nullptr;
    std::vector<uint32_t> stages;
  };
  struct Term {
    uint64_t relations = 0;
    PlanHash hash;
  };
  // A column of a class, or several that are equal within one relation already.
  struct Member {
    uint64_t relation = 0;
    PlanHash sum;
    bool several = false;
  };
  struct Filter {
    uint64_t relation = 0;
    uint32_t stage = 0;
    PlanHash term;
    // The relations that read the stage.
    uint64_t sources = 0;
  };

  static PlanHash termOf(const std::vector<Member>& members, uint64_t subset) {
    PlanHash sum;
    int columns = 0;
    for (const Member& member : members) {
      if ((member.relation & subset) == 0) continue;
      sum += member.sum;
      columns += member.several ? 2 : 1;
    }
    return columns > 1 ? classTerm(sum) : PlanHash();
  }

  void addRelation(SubplanKey key, const Join* attachment) {
    const uint64_t bit = uint64_t{1} << relations_.size();
    if (!key.lasting || key.unseen) unknown_ |= bit;
    key.markColumns();
    if (attachment) {
      attached_ |= bit;
      key.terms = key.plain();
      key.classes.clear();
      for (KeyColumn& column : key.columns) column.equalClass = SubplanKey::kNoClass;
      if (attachment->kind == JoinKind::kMark) key.columns.push_back({attachment->mark.id});
    }
    for (const KeyColumn& column : key.columns) relationOf_[column.id] = bit;
    classRelations_.insert(classRelations_.end(), key.classes.size(), bit);
    for (const SubplanKey::RuntimeFilter& filter : key.filters)
      filters_.push_back({bit, filter.stage, filter.term});
    all_.include(key);
    relations_.push_back({key.terms, key.largest, std::move(key.stages)});
  }

  void addAttachments(std::span<const JoinedRelation> relations) {
    for (size_t i = 0; i < relations.size(); ++i) {
      for (Filter& filter : filters_) {
        if (std::ranges::count(relations_[i].stages, filter.stage) > 0) filter.sources |= uint64_t{1} << i;
      }
      const Join* join = relations[i].attachment;
      if (!join) continue;
      relations_[i].terms = attachmentTerm(orientationOf(join->kind).kind, *join, relations_[i].terms, all_);
      if (join->kind == JoinKind::kMark) {
        std::ranges::find(all_.columns, join->mark.id, &KeyColumn::id)->hash = relations_[i].terms;
      }
    }
  }

  void addConjunct(const ExprPtr& conjunct) {
    uint64_t relations = 0;
    forEachColumn(*conjunct, [&](const Column& column) { relations |= relationOf_[column.id]; });
    const bool withinRelation = std::popcount(relations) < 2 && (relations & attached_) == 0;
    if (withinRelation || conjunct->is(ExprKind::kInKeySet)) return;
    if (const auto equal = equatedColumns(*conjunct)) return all_.equate(equal->first, equal->second);
    ExprHasher hasher(HashDetail::kExact, [&](ColumnId id) { return all_.hashOf(id); });
    predicates_.push_back({relations, hasher.of(conjunct)});
  }

  // `apart` is as `all_` was before the conjuncts.
  void addClasses(const SubplanKey& apart) {
    classes_.resize(all_.classes.size());
    // A relation's own class may have no column left, and is then merged into no other.
    std::vector<size_t> mergedInto(apart.classes.size());
    for (size_t own = 0; own < mergedInto.size(); ++own) mergedInto[own] = own;
    for (size_t i = 0; i < apart.columns.size(); ++i) {
      const KeyColumn& column = all_.columns[i];
      if (apart.columns[i].equalClass != SubplanKey::kNoClass) {
        mergedInto[apart.columns[i].equalClass] = column.equalClass;
      } else if (column.equalClass != SubplanKey::kNoClass) {
        classes_[column.equalClass].push_back({relationOf_[column.id], column.hash});
      }
    }
    for (size_t own = 0; own < mergedInto.size(); ++own) {
      if (apart.classes[own] != PlanHash())
        classes_[mergedInto[own]].push_back({classRelations_[own], apart.classes[own], true});
    }
    std::erase_if(classes_, [](const std::vector<Member>& members) { return members.empty(); });
  }

  std::vector<Relation> relations_;
  std::vector<Term> predicates_;
  std::vector<std::vector<Member>> classes_;
  std::vector<Filter> filters_;
  uint64_t unknown_ = 0;
  uint64_t attached_ = 0;

  // The columns and classes of all the relations, and whose they are.
  SubplanKey all_;
  std::unordered_map<ColumnId, uint64_t> relationOf_;
  std::vector<uint64_t> classRelations_;
};

}  // namespace

std::unique_ptr<JoinHistory> makeJoinSubsets(SubplanKeys& keys, std::span<const JoinedRelation> relations,
                                             std::span<const ExprPtr> conjuncts) {
  if (relations.size() > JoinHistory::kMaxRelations) return nullptr;
  auto subsets = std::make_unique<JoinSubsets>(keys, relations, conjuncts);
  return subsets->knowsAny() ? std::move(subsets) : nullptr;
}

}  // namespace rubato
