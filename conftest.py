"""Settings shared by the tests and the docstring examples."""

from contextlib import contextmanager

import joblib
import matplotlib
import pytest
from matplotlib import pyplot as plt

matplotlib.use("Agg")


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    plt.close("all")


@pytest.fixture
def on_dask():
    """Send joblib's work to a local cluster for a ``with`` block; give its client."""

    @contextmanager
    def cluster():
        from distributed import Client, LocalCluster, get_client

        with (
            LocalCluster(
                n_workers=1,
                threads_per_worker=2,
                host="127.0.0.1",
                dashboard_address=None,
                scheduler_kwargs={
                    "dashboard": False,
                    "dashboard_address": "127.0.0.1:0",
                },
            ) as local,
            Client(local) as client,
            joblib.parallel_config("dask"),
        ):
            # A worker's own client may fail to connect once results are flowing.
            client.submit(lambda: get_client().id).result()
            before = local.scheduler.n_tasks
            yield client
            assert local.scheduler.n_tasks > before

    return cluster
