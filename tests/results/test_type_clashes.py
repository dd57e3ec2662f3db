"""The check that no name stands for two types."""

import sys
from pathlib import Path

from harness import ROOT, execute

SHARED = "namespace dcl {\n\nclass declared;\nstruct tally {\n};\n\n} // namespace dcl\n"
CLASHING = "namespace dcl {\nclass tally final : public base {\n};\n} // namespace dcl\n"
APART = """namespace dcl {
namespace {
struct tally {};
} // namespace
class declared {};
namespace inner {
enum class tally : int {};
} // namespace inner
} // namespace dcl
"""


def test_two_types_clash_only_if_their_whole_names_are_the_same():
    for name, text in {"shared.hpp": SHARED, "clashing.cpp": CLASHING, "apart.cpp": APART}.items():
        Path(name).write_text(text)
    check = [sys.executable, ROOT / "tools/type_clashes.py", "shared.hpp"]

    execute([*check, "apart.cpp"]).succeeded()
    outcome = execute([*check, "clashing.cpp"])

    assert outcome.code == 1
    assert outcome.stdout == "shared.hpp:4: error: dcl::tally is also defined at clashing.cpp:2\n"
