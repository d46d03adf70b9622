"""Ray's real autoscaler, with nodes that are processes on this machine."""

import json

import pytest

from tests.support.gated import assert_same_results, until
from tests.support.ray_cluster import RayCluster

pytestmark = pytest.mark.xdist_group("cluster")
HEAD = "f" * 51 + "00000"
CONFIG = {
    "cluster_name": "test",
    "max_workers": 3,
    "provider": {
        "type": "external",
        "module": "ray.autoscaler._private.fake_multi_node.node_provider.FakeMultiNodeProvider",
        "use_node_id_as_ip": True,
        "disable_node_updaters": True,
        "disable_launch_config_check": True,
        "launch_multiple": True,
        "head_node_id": HEAD,
    },
    "available_node_types": {
        "ray.head.default": {"resources": {"CPU": 0}, "node_config": {}, "max_workers": 0},
        "worker": {
            "resources": {"CPU": 1, "object_store_memory": 10**8},
            "node_config": {},
            "min_workers": 0,
            "max_workers": 3,
        },
    },
    "head_node_type": "ray.head.default",
    "upscaling_speed": 1.0,
    "idle_timeout_minutes": 0.1,
    **{key: {} for key in ("auth", "docker", "file_mounts")},
    **{f"{step}_commands": [] for step in ("initialization", "setup", "head_setup", "worker_setup")},
    **{key: [] for key in ("head_start_ray_commands", "worker_start_ray_commands", "cluster_synced_files")},
}
ENV = {
    "RAY_FAKE_CLUSTER": "1",
    "RAY_enable_autoscaler_v2": "1",
    "AUTOSCALER_UPDATE_INTERVAL_S": "1",
    "RAY_CLOUD_INSTANCE_ID": HEAD,
    "RAY_OVERRIDE_NODE_ID_FOR_TESTING": HEAD,
}


def test_one_session_takes_the_cluster_from_no_workers_to_three_and_back(
    s3, s3_url, study, undisturbed, monkeypatch
):
    config = study.folder / "autoscaler.json"
    cluster = RayCluster(workers=0, env=s3.env | ENV, head_options=[f"--autoscaling-config={config}"])
    provider = CONFIG["provider"] | {"gcs_address": cluster.gcs_address}
    config.write_text(json.dumps(CONFIG | {"provider": provider}))
    with cluster:
        for name, value in cluster.env.items():
            monkeypatch.setenv(name, value)
        assert len(cluster.nodes()) == 1
        submit = ["submit", study.config, "--address", cluster.address, "--out", s3_url, "--no-report"]
        with study.held(*submit, workers=3) as (laptop, _):
            assert len(cluster.nodes()) == 4
            study.release()
            laptop.ends()
        until(lambda: len(cluster.nodes()) == 1)
    assert_same_results(s3_url, undisturbed)
