#pragma once

#include <set>

#include "rewrite/outline.hpp"

namespace clarify::rewrite {

/// What a function does, itself or through those that it calls.
struct Behaviour {
  bool hasBarrier = false;
  bool asksAboutGroup = false;
  bool asksAboutRange = false;
  bool watchesOthers = false;  ///< It uses an atomic's result, volatile memory or a fence, as one that waits must.
};

/// What one kernel reaches, and whether its work-items could tell if they were grouped in another way.
struct KernelSurvey {
  /// Throws Declined if its groups must stay as they are, since it uses what is not known to allow anything else.
  KernelSurvey(const Outline& outline, const Definition& kernel);

  const std::string& name() const { return outline.code[kernel.name].text; }
  /// Those that watch each other may rely on moving in lockstep, which only folding keeps.
  bool cooperates() const {
    return hasLocalMemory || functions.at(name()).hasBarrier || functions.at(name()).watchesOthers;
  }
  bool observesGroups() const { return functions.at(name()).asksAboutGroup; }
  /// Whether the definition is needed for this kernel.
  bool needs(const Definition& definition) const;
  /// The source with no functions but those.
  std::string source() const;

  const Outline& outline;
  const Definition& kernel;
  std::map<std::string, Behaviour, std::less<>> functions;
  bool hasLocalMemory = false;
  /// Where `const` qualifies a member or a typedef. Folding leaves it out, since it assigns what was initialised.
  std::set<size_t> constsOfTypes;
};

}  // namespace clarify::rewrite
