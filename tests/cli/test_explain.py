"""`spotweld explain`."""

import pytest

SQUARES = "|v: vec[f64]| sum(map(v, |x| x * x))"


@pytest.mark.parametrize(
    ("options", "loops"), [("ir", 2), ("optimized", 1), ("optimized --passes cse,simplify", 2)]
)
def test_the_ir_stages_are_programs_that_run(cli, options, loops):
    text = cli.output("explain", "-e", SQUARES, "--stage", *options.split())
    assert text.count("for(") == loops
    assert cli.output("run", "-", "v=[1, 2, 3]", input=text) == "14.0\n"


def test_an_empty_list_of_passes_runs_none(cli):
    plain = cli.output("explain", "-e", SQUARES, "--stage", "ir")
    assert cli.output("explain", "-e", SQUARES, "--stage", "optimized", "--passes", "") == plain


def test_each_stage_is_its_own_and_the_default_is_the_plan(cli):
    file = cli.write_lines("squares.weld", [SQUARES])
    stages = ["ir", "optimized", "plan", "kernel", "llvm", "asm", "dot"]
    texts = {stage: cli.output("explain", file, "--stage", stage) for stage in stages}
    assert len(set(texts.values())) == len(stages)
    assert cli.output("explain", file) == texts["plan"]
    assert "fmul" in texts["llvm"]
    assert ".globl" in texts["asm"]
    assert texts["dot"].startswith("digraph ")


@pytest.mark.parametrize(
    ("stage", "message"),
    [
        ("cuda", "no CUDA back end"),
        ("ptx", "no CUDA back end"),
        ("x", "got 'x'"),
    ],
)
def test_other_stages_are_refused(cli, stage, message):
    error = cli.error(2, "explain", "-e", SQUARES, "--stage", stage)
    assert message in error
    assert "llvm, asm or dot" in error
