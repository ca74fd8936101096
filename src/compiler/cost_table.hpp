#pragma once

namespace clarify::compiler {

/// The numbers that the cost model uses for one instruction set. The unit is roughly the issue slot that one simple
/// instruction takes on one register.
struct CostTable {
  double vectorOperation;  ///< Multiplies the cost of arithmetic on a whole register, for which fewer ports exist.
  double mathCall;
  double division;
  double gatherPerLane;      ///< A load whose lanes have unrelated addresses.
  double scatterPerLane;     ///< A store whose lanes have unrelated addresses.
  double rowBlockPerLane;    ///< An access to a row that is moved in blocks and transposed.
  double laneLoopPerLane;    ///< An instruction that runs in a loop over the lanes.
  double localAtomic;        ///< An atomic update of local memory, which becomes a plain load and store.
  double divergentBranch;    ///< Computing its masks, and testing whether each side has any lanes.
  double integerLatency;     ///< The slots that pass while the next instruction waits for an integer result.
  double floatLatency;       ///< The same for a floating-point result.
  double spill;              ///< Storing and reloading a value that finds no register.
  double lanesAlongYFactor;  ///< Multiplies the cost of lanes along y, since the model knows nothing of caches.
};

}  // namespace clarify::compiler
