"""Counting CPUs, workers and threads."""

import os

import pytest

import cluster
from cluster import machine
from cluster.resources import fit


@pytest.mark.parametrize(
    ("groups", "files", "cpus"),
    [
        ("0::/", {"cpu.max": "100000 100000"}, 1),
        ("0::/", {"cpu.max": "20000 100000"}, 1),
        ("0::/", {"cpu.max": "max 100000"}, 64),
        ("0::/a/b", {"a/cpu.max": "250000 100000", "a/b/cpu.max": "max 100000"}, 2),
        (
            "3:cpuset:/\n2:cpu,cpuacct:/docker/f0",
            {"cpu/cpu.cfs_quota_us": "150000", "cpu/cpu.cfs_period_us": "50000"},
            3,
        ),
        ("1:cpu:/\n0::/", {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, 64),
    ],
)
def test_a_cgroups_limit_caps_the_cpus(tmp_path, monkeypatch, groups, files, cpus):
    for name, text in ({"proc/self/cgroup": groups} | {f"sys/fs/cgroup/{k}": v for k, v in files.items()}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    monkeypatch.setattr(machine.cpu_quotas, "__defaults__", (tmp_path,))
    monkeypatch.setattr(os, "sched_getaffinity", lambda pid: range(128), raising=False)
    monkeypatch.setenv("SLURM_CPUS_PER_TASK", "64")
    assert cluster.cpu_count() == cpus


@pytest.mark.parametrize(
    ("node", "needs", "count"),
    [
        ({"CPU": 8, "GPU": 1}, {"CPU": 1, "GPU": 0.2}, 5),
        ({"CPU": 8, "GPU": 2}, {"CPU": 1, "GPU": 0.4}, 4),
        ({"CPU": 8, "GPU": 5}, {"CPU": 1, "GPU": 2}, 2),
        ({"CPU": 2}, {"CPU": 0.1}, 20),
        ({"CPU": 8}, {"CPU": 1, "licence": 1}, 0),
        ({"CPU": 8}, {}, 8),
    ],
)
def test_workers_fit_as_ray_places_them(node, needs, count):
    assert fit(node, needs) == count


def test_a_worker_has_a_thread_for_each_of_its_cpus(monkeypatch):
    def threads(_):
        import scipy.linalg  # noqa: F401  Its BLAS is loaded late.
        from threadpoolctl import threadpool_info

        return {each["num_threads"] for each in threadpool_info()}

    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    for cpus in (1, min(2, cluster.cpu_count()), 1):
        assert dict(cluster.fan_out(threads, [0], workers=1, resources={"CPU": cpus})) == {0: {cpus}}
