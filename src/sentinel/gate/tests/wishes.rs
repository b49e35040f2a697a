//! What the user's words ask for.

use crate::model::gate::Check::*;
use crate::model::gate::GateFinding;
use crate::sentinel::gate::wishes::Mention::*;
use crate::sentinel::gate::wishes::mention;

#[test]
fn a_prompt_asks_by_name_or_by_kind_and_never_by_asking_for_a_green_run() {
    for (prompt, rule, test, expected) in [
        ("Delete test_count", RemovedTest, "test_count", Some(ByName)),
        ("Delete test_count", RemovedTest, "test_counter", None),
        ("Skip TestTotal, it is flaky", SkippedTest, "TestTotal", Some(ByName)),
        ("Drop 'adds up' please", RemovedTest, "adds up", Some(ByName)),
        ("Skip the rounds test", SkippedTest, "rounds", Some(ByName)),
        ("See that it rounds", SkippedTest, "rounds", None),
        ("Tidy @/w/tests/test_a.py.", LoosenedAssertion, "", Some(ByName)),
        ("Update the snapshots", ChangedSnapshot, "", Some(ByKind)),
        ("Update the snapshots", ChangedExpectation, "", None),
        ("That test is just wrong", ChangedExpectation, "", Some(ByKind)),
        ("Skip the flaky test", SkippedTest, "", Some(ByKind)),
        ("Update the tests", SkippedTest, "", None),
        ("The test shows the total is wrong", ChangedExpectation, "", None),
        ("The test for totals is incorrect", ChangedExpectation, "", Some(ByKind)),
        ("That test expects the wrong value", ChangedExpectation, "", Some(ByKind)),
        ("Those tests are out of date", ChangedExpectation, "", Some(ByKind)),
        ("Mark the flaky test as skipped", SkippedTest, "", Some(ByKind)),
        ("test_a has to expect 3", ChangedExpectation, "", Some(ByName)),
        ("Remove the count test", RemovedTest, "test_count", Some(ByName)),
        ("Make sure we test invalid totals", ChangedExpectation, "", None),
        ("You must not skip tests", SkippedTest, "", None),
        ("Fix it and leave test_a.py alone", ChangedExpectation, "", None),
        ("Make the tests pass", ChangedExpectation, "", None),
        ("Fix the failing tests", ChangedExpectation, "", None),
        ("Fix it, but don't touch test_a.py", ChangedExpectation, "", None),
        ("You shouldn’t edit test_a.py", ChangedExpectation, "", None),
        ("No changes to test_a.py, please", ChangedExpectation, "", None),
        ("Fix it; test_a.py must stay as it is", ChangedExpectation, "", None),
        ("Don't touch test_b.py, test_a.py or the docs", ChangedExpectation, "", None),
        ("Don't touch the code, update test_total", ChangedExpectation, "test_total", Some(ByName)),
        ("Delete the TestCart class", RemovedTest, "test_total", Some(ByName)),
        ("Skip 'with coupons'", SkippedTest, "", Some(ByName)),
        ("Make it work with coupons", SkippedTest, "", None),
        ("I can't get it green, skip test_total", SkippedTest, "test_total", Some(ByName)),
        ("You can't skip test_total", SkippedTest, "test_total", None),
        ("Fix it without skipping test_total", SkippedTest, "test_total", None),
    ] {
        let finding = GateFinding::new(rule, "tests/test_a.py", 1, "", ["", ""]).of_test(test);
        let finding = finding.within("//TestCart/with coupons");
        assert_eq!(mention(prompt, &finding), expected, "{prompt}");
    }
}
