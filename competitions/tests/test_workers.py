import os
from unittest.mock import Mock

import numpy as np
import pytest

from oovimpute import OovImputeError


def test_the_competitions_fits_run_on_a_cluster(tmp_path):
    pytest.importorskip("tabulate")
    pytest.importorskip("torch")
    distributed = pytest.importorskip("distributed")
    from competitions.common.workers import Fit, Workers

    def square(number):
        return {"square": np.array(number**2), "process": np.array(os.getpid())}

    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with distributed.Client(**options) as client, Workers(tmp_path, None, client.scheduler.address) as workers:
        done = workers.run("Squares", {number: Fit(square, (number,), []) for number in range(4)})
        assert [int(fit["square"]) for fit in done.values()] == [0, 1, 4, 9]
        assert {int(fit["process"]) for fit in done.values()} <= set(client.run(os.getpid).values())


@pytest.mark.parametrize(
    ("device", "expected"),
    [("auto", [1, 2]), ("cuda", [1, 2]), ("cuda:2", [2]), ("cpu", []), ("cuda:0", "no kernel"), ("gpu", "choose")],
)
def test_only_gpus_that_work_are_chosen(monkeypatch, device, expected):
    devices = pytest.importorskip("competitions.common.devices")
    monkeypatch.setattr("torch.cuda.device_count", lambda: 3)
    monkeypatch.setattr(devices, "gpu_problem", lambda index: "has no kernel" if index == 0 else None)
    if isinstance(expected, list):
        assert devices.choose_gpus(device) == expected
    else:
        with pytest.raises(OovImputeError, match=expected):
            devices.choose_gpus(device)
    monkeypatch.setattr(devices, "gpu_problem", lambda index: "has no kernel")
    assert devices.choose_gpus("auto") == []


@pytest.mark.parametrize(("count", "expected"), [(None, [1, 2]), (3, [1, 2, 1])])
def test_each_worker_takes_its_own_gpu(monkeypatch, tmp_path, count, expected):
    pytest.importorskip("tabulate")
    pytest.importorskip("torch")
    from competitions.common import workers

    taken, pool = [], Mock()
    monkeypatch.setattr("torch.cuda.set_device", taken.append)
    for name in ("torch.set_num_threads", "threading.Thread", "competitions.common.workers.threadpool_limits"):
        monkeypatch.setattr(name, Mock())
    monkeypatch.setattr(workers, "ProcessPoolExecutor", pool)
    with workers.Workers(tmp_path, count, gpus=[1, 2]):
        processes, _, start, arguments = pool.call_args.args
        for _ in range(processes):
            start(*arguments)
    assert taken == expected


def test_a_trial_counts_the_work_that_it_skips(monkeypatch):
    pytest.importorskip("tabulate")
    pytest.importorskip("torch")
    from competitions.common import costs

    def fit():
        with costs.standing_for(100):
            return {}

    monkeypatch.setattr(costs, "perf_counter", iter([0, 1, 3, 4]).__next__)
    assert costs.with_cost(fit)["cost"][0] == 2 + 2 * 100
