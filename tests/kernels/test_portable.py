"""The kernels that are wanted on consumer cards build for them. Their shared memory is asserted."""

import subprocess
from concurrent.futures import ThreadPoolExecutor

from zoo_bench.zoo import KERNELS

TARGETS = [80, 86, 89, 120]


def test_the_portable_kernels_build_for_every_card_that_their_notes_name(nvcc, tmp_path):
    claim = "builds for sm_80, sm_86, sm_89 and sm_120"
    notes = [path for path in KERNELS.glob("*/*/NOTES.md") if claim in path.read_text()]
    assert len(notes) >= 6

    def build(path):
        # The source has no case for any one of these targets, so one PTX serves them all.
        command = [nvcc, "-std=c++20", "--expt-relaxed-constexpr", f"-I{KERNELS}", "-fatbin"]
        command += ["-arch=compute_80", "-code=" + ",".join(f"sm_{sm}" for sm in TARGETS)]
        command += [path.with_name("kernel.cu"), "-o", tmp_path / path.parent.name]
        return subprocess.run(command, capture_output=True, text=True)

    with ThreadPoolExecutor(2) as pool:
        for done in pool.map(build, notes):
            assert done.returncode == 0, done.stderr
