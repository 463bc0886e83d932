"""The names of the scores that a passing submission of tests gets."""

TRIED = "wrong_fixes_tried"
CAUGHT = "wrong_fixes_caught"
