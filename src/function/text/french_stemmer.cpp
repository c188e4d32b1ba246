// An i, u or y that acts as a consonant is written in upper case on the way.
#include "function/text/stemmers.h"

namespace rubato {
namespace {

class FrenchWord : StemmedWord {
 public:
  explicit FrenchWord(std::u32string& text) : StemmedWord(text, U"aeiouyâàëéêèïîôûù") {}

  void stem() {
    markConsonants();
    markRegions();
    if (dropStandardSuffix() || dropSuffixOfIrVerb() || dropVerbSuffix()) {
      if (find(U"Y")) replace(0, U"i");
      if (find(U"ç")) replace(0, U"c");
    } else {
      dropResidue();
    }
    if (find(U"enn onn ett ell eill")) text_.pop_back();
    size_t vowel = text_.size() - 1;
    while (vowel > 0 && !isVowel(vowel)) --vowel;
    if (vowel + 1 < text_.size() && isOneOf(text_[vowel], U"éè")) text_[vowel] = U'e';
    for (char32_t& letter : text_) letter += isOneOf(letter, U"IUY") ? U'a' - U'A' : 0;
  }

 private:
  void markConsonants() {
    for (size_t i = 0; i < text_.size(); ++i) {
      const char32_t letter = text_[i];
      const bool afterVowel = i > 0 && isVowel(i - 1);
      if ((isOneOf(letter, U"ui") && afterVowel && isVowel(i + 1)) ||
          (letter == U'y' && (afterVowel || isVowel(i + 1))) ||
          (letter == U'u' && i > 0 && text_[i - 1] == U'q')) {
        text_[i] -= U'a' - U'A';
      }
    }
  }

  void markRegions() {
    verb_ = 1;
    while (verb_ < text_.size() && !isVowel(verb_)) ++verb_;
    ++verb_;
    if ((isVowel(0) && isVowel(1)) || text_.starts_with(U"par") || text_.starts_with(U"col") ||
        text_.starts_with(U"tap")) {
      verb_ = 3;
    }
    first_ = regionAfter(0);
    second_ = regionAfter(first_);
  }

  // After a suffix has gone, the one before it.
  void dropIc() {
    if (find(U"ic") && !replace(second_)) replace(0, U"iqU");
  }
  bool dropEuse() { return replace(second_) || replace(first_, U"eux"); }

  void dropBeforeEment() {
    if (find(U"iv")) {
      if (replace(second_) && find(U"at")) replace(second_);
    } else if (find(U"eus")) {
      dropEuse();
    } else if (find(U"abl iqU")) {
      replace(second_);
    } else if (find(U"ièr Ièr")) {
      replace(verb_, U"i");
    }
  }

  void dropBeforeIte() {
    if (find(U"abil")) {
      if (!replace(second_)) replace(0, U"abl");
    } else if (find(U"iv")) {
      replace(second_);
    } else {
      dropIc();
    }
  }

  // An adverb's ending goes too, but gives false, as a verb's may precede it.
  bool dropStandardSuffix() {
    enum {
      kPlain,
      kAtion,
      kLogie,
      kUtion,
      kEnce,
      kEment,
      kIte,
      kIf,
      kEaux,
      kAux,
      kEuse,
      kIssement,
      kAmment,
      kEmment,
      kMent
    };
    static constexpr Letters kSuffixes[] = {U"ance iqUe isme able iste eux ances iqUes ismes ables istes",
                                            U"atrice ateur ation atrices ateurs ations",
                                            U"logie logies",
                                            U"usion ution usions utions",
                                            U"ence ences",
                                            U"ement ements",
                                            U"ité ités",
                                            U"if ive ifs ives",
                                            U"eaux",
                                            U"aux",
                                            U"euse euses",
                                            U"issement issements",
                                            U"amment",
                                            U"emment",
                                            U"ment ments"};
    switch (findAmong(kSuffixes)) {
      case kPlain:
        return replace(second_);
      case kAtion:
        if (!replace(second_)) return false;
        dropIc();
        return true;
      case kLogie:
        return replace(second_, U"log");
      case kUtion:
        return replace(second_, U"u");
      case kEnce:
        return replace(second_, U"ent");
      case kEment:
        if (!replace(verb_)) return false;
        dropBeforeEment();
        return true;
      case kIte:
        if (!replace(second_)) return false;
        dropBeforeIte();
        return true;
      case kIf:
        if (!replace(second_)) return false;
        if (find(U"at") && replace(second_)) dropIc();
        return true;
      case kEaux:
        return replace(0, U"eau");
      case kAux:
        return replace(first_, U"al");
      case kEuse:
        return dropEuse();
      case kIssement:
        return !isVowel(start() - 1) && replace(first_);
      case kAmment:
        replace(verb_, U"ant");
        return false;
      case kEmment:
        replace(verb_, U"ent");
        return false;
      case kMent:
        if (isVowel(start() - 1)) replace(verb_ + 1);
        return false;
      default:
        return false;
    }
  }

  bool dropSuffixOfIrVerb() {
    return find(
               U"îmes ît îtes i ie ies ir ira irai iraIent irais irait iras irent irez iriez irions irons "
               U"iront is "
               U"issaIent issais issait issant issante issantes issants isse issent isses issez issiez "
               U"issions "
               U"issons it",
               verb_) &&
           !isVowel(start() - 1) && replace(verb_ + 1);
  }

  bool dropVerbSuffix() {
    static constexpr Letters kSuffixes[] = {
        U"ions",
        U"é ée ées és èrent er era erai eraIent erais erait eras erez eriez erions erons eront ez iez",
        U"âmes ât âtes a ai aIent ais ait ant ante antes ants as asse assent asses assiez assions"};
    const size_t rule = findAmong(kSuffixes, verb_);
    if (rule == std::size(kSuffixes) || !replace(rule == 0 ? second_ : verb_)) return false;
    if (rule == 2 && find(U"e")) replace(verb_);
    return true;
  }

  void dropResidue() {
    if (find(U"s", 1) && !follows(U"aiouès")) replace(0);
    if (find(U"ion", verb_)) {
      if (follows(U"st")) replace(std::max(second_, verb_ + 1));
    } else if (find(U"ier ière Ier Ière", verb_)) {
      replace(0, U"i");
    } else if (find(U"e", verb_)) {
      replace(0);
    } else if (find(U"guë", verb_)) {
      text_.pop_back();
    }
  }

  // Where the regions RV, R1 and R2 start.
  size_t verb_ = 0;
  size_t first_ = 0;
  size_t second_ = 0;
};

}  // namespace

void stemFrench(std::u32string& word) {
  if (!word.empty()) FrenchWord(word).stem();
}

}  // namespace rubato
