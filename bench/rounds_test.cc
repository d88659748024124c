#include "rounds.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

namespace vecact::bench {
namespace {

using testing::DoubleEq;
using testing::ElementsAre;

TEST(Rounds, ASteadyMachineGivesItsOwnTimes) {
  EXPECT_THAT(typical_seconds({{2, 2}, {3, 3}}), ElementsAre(DoubleEq(2), DoubleEq(3)));
  EXPECT_THAT(typical_seconds({{2}, {3}}), ElementsAre(DoubleEq(2), DoubleEq(3)));
}

TEST(Rounds, AnInterruptedMeasurementIsIgnored) {
  EXPECT_THAT(typical_seconds({{1, 50, 1}, {2, 2, 2}, {4, 4, 4}}),
              ElementsAre(DoubleEq(1), DoubleEq(2), DoubleEq(4)));
}

// The machine slows by half within the middle round. Plain medians would give 1, 3 and 6.
TEST(Rounds, AChangeOfPaceLeavesTheRatios) {
  const auto seconds = typical_seconds({{1, 1, 1, 1.5, 1.5}, {2, 2, 3, 3, 3}, {4, 4, 6, 6, 6}});
  EXPECT_NEAR(seconds[1] / seconds[0], 2, 1e-9);
  EXPECT_NEAR(seconds[2] / seconds[0], 4, 1e-9);
}

}  // namespace
}  // namespace vecact::bench
