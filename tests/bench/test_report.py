import pytest
import report
from zoo_bench import results
from zoo_bench.zoo import ROOT, Operator, kernels_of, operator_names


@pytest.mark.parametrize("path", report.documents(), ids=lambda path: str(path.relative_to(ROOT)))
def test_every_table_is_the_one_that_the_results_give(path):
    assert path.read_text() == report.refreshed(path), "run bench/report.py"


@pytest.mark.parametrize("operator", operator_names())
def test_every_workload_and_variant_has_been_measured(operator):
    measured = {row["workload"] for row in results.read("peers") if row["operator"] == operator}
    assert measured == {workload.name for workload in Operator.read(operator).workloads}
    variants = report.grouped(results.read("variants"), "operator", "kernel", "variant")
    for kernel in kernels_of(operator):
        for name in kernel.settings.get("variants", {}).get("builds", {}):
            assert (operator, kernel.name, name) in variants


def test_a_run_replaces_only_its_own_operator_on_its_own_gpu(tmp_path, monkeypatch):
    monkeypatch.setattr(results, "RESULTS", tmp_path)
    old = [{"operator": o, "gpu": g, "run": 1} for o, g in ("ax", "bx", "ay")]
    results.merge("peers", old)
    results.merge("peers", [old[0] | {"run": 2}])
    assert [row["run"] for row in results.read("peers")] == [2, 1, 1]
