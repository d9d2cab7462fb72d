import os

import numpy as np
import pytest


def test_the_competitions_fits_run_on_a_cluster(tmp_path):
    pytest.importorskip("tabulate")
    distributed = pytest.importorskip("distributed")
    from competitions.common.workers import Fit, Workers

    def square(number):
        return {"square": np.array(number**2), "process": np.array(os.getpid())}

    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with distributed.Client(**options) as client, Workers(tmp_path, None, client.scheduler.address) as workers:
        done = workers.run("Squares", {number: Fit(square, (number,), []) for number in range(4)})
        assert [int(fit["square"]) for fit in done.values()] == [0, 1, 4, 9]
        assert {int(fit["process"]) for fit in done.values()} <= set(client.run(os.getpid).values())
