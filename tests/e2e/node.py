"""A one-node Kubernetes cluster from plain programs: pods, Services and DNS. It runs inside the enclosure."""

import json
import os
import secrets
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path

from tests.e2e import images
from tests.support.programs import program

ADDRESS, PODS = "10.244.0.1", "10.244.0.0/24"
API_SERVICE, SERVICES = "10.96.0.1", "10.96.0.0/24"
CNI = Path("/usr/lib/cni")
DEBIAN = {
    "buildah": "buildah",
    "busybox": "busybox-static",
    "catatonit": "catatonit",
    "containerd": "containerd",
    CNI / "host-local": "containernetworking-plugins",
    "ip": "iproute2",
    "nft": "nftables",
    "openssl": "openssl",
    "runc": "runc",
}
BESIDE_THE_API_SERVER = "kube-apiserver", "kube-controller-manager", "kube-scheduler", "kube-proxy", "kubelet"


def lacking():
    if packages := [package for name, package in DEBIAN.items() if not shutil.which(name)]:
        return f"The one-node cluster needs Debian's {' '.join(packages)}."
    if not Path("/proc/sys/net/bridge").exists():
        return "The one-node cluster needs `modprobe br_netfilter`."
    return None if shutil.which("go") else "Building the operator needs Go 1.24 or later."


def gather_programs(folder):
    folder.mkdir()
    programs = [program("kube-apiserver").with_name(name) for name in BESIDE_THE_API_SERVER]
    for path in *programs, *map(program, ("etcd", "kubectl", "helm")), program("coredns", "coredns==1.8.4"):
        (folder / path.name).symlink_to(path)


class Node:
    def __init__(self, folder):
        self.folder, self.servers = folder, {}
        self.key, self.certificate, self.kubeconfig = folder / "key", folder / "crt", folder / "kubeconfig"
        self.runtime = folder / "containerd.sock"
        os.environ.update(
            PATH=f"{folder / 'bin'}:{os.environ['PATH']}",
            KUBECONFIG=str(self.kubeconfig),
            KUBECACHEDIR=str(folder / "cache"),
            CONTAINERD_ADDRESS=str(self.runtime),
            CONTAINERD_NAMESPACE="k8s.io",
        )

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(content if isinstance(content, str) else json.dumps(content))
        return path

    def start(self, name, **options):
        """No server is ever stopped: they end with the enclosure."""
        arguments = [f"--{option.replace('_', '-')}={value}" for option, value in options.items()]
        with (self.folder / f"{name}.log").open("w") as log:
            self.servers[name] = subprocess.Popen(
                [name, *arguments], stdin=subprocess.DEVNULL, stdout=log, stderr=log
            )

    def until(self, script, seconds=600):
        deadline = time.monotonic() + seconds
        while (done := subprocess.run(["bash", "-c", script], capture_output=True, text=True)).returncode:
            ended = [name for name, server in self.servers.items() if server.poll() is not None]
            if ended or time.monotonic() > deadline:
                logs = ((self.folder / f"{name}.log").read_text()[-2000:] for name in ended or self.servers)
                sys.exit("\n".join([*logs, done.stderr, f"The cluster did not come up: {script}"]))
            time.sleep(1)

    def network(self):
        """A bridge with routes to the pods and the Services, and no other."""
        socket.sethostname("node")
        for command in (
            "link set lo up",
            # A bridge without an address of its own borrows a pod's, and changes it when that pod goes.
            "link add pods address 02:00:0a:f4:00:01 up type bridge",
            f"address add {ADDRESS}/24 dev pods",
            f"route add {SERVICES} dev pods",
        ):
            subprocess.run(["ip", *command.split()], check=True)
        # An answer from a Service's pod crosses the bridge, and must be translated there.
        Path("/proc/sys/net/bridge/bridge-nf-call-iptables").write_text("1")

    def control_plane(self):
        """One self-signed certificate serves every part."""
        names = f"IP:{ADDRESS},IP:{API_SERVICE},DNS:kubernetes.default,DNS:kubernetes.default.svc"
        request = f"req -x509 -newkey rsa:2048 -nodes -subj /CN=node -addext subjectAltName={names}".split()
        files = ["-keyout", self.key, "-out", self.certificate]
        subprocess.run(["openssl", *request, *files], check=True, capture_output=True)
        token = secrets.token_hex(16)
        server = {"server": f"https://{ADDRESS}:6443", "certificate-authority": str(self.certificate)}
        config = {
            "apiVersion": "v1",
            "kind": "Config",
            "current-context": "e2e",
            "clusters": [{"name": "e2e", "cluster": server}],
            "users": [{"name": "e2e", "user": {"token": token}}],
            "contexts": [{"name": "e2e", "context": {"cluster": "e2e", "user": "e2e"}}],
        }
        self.write(self.kubeconfig, config).chmod(0o600)
        self.start("etcd", data_dir=self.folder / "etcd", unsafe_no_fsync="true")
        self.start(
            "kube-apiserver",
            etcd_servers="http://127.0.0.1:2379",
            bind_address=ADDRESS,
            advertise_address=ADDRESS,
            service_cluster_ip_range=SERVICES,
            tls_cert_file=self.certificate,
            tls_private_key_file=self.key,
            kubelet_client_certificate=self.certificate,
            kubelet_client_key=self.key,
            kubelet_preferred_address_types="InternalIP",
            authorization_mode="RBAC",
            token_auth_file=self.write("tokens.csv", f"{token},admin,admin,system:masters\n"),
            service_account_issuer="https://kubernetes.default.svc",
            service_account_key_file=self.key,
            service_account_signing_key_file=self.key,
            feature_gates="MutatingAdmissionPolicy=true",
            runtime_config="admissionregistration.k8s.io/v1beta1=true",
        )
        self.until("kubectl get --raw /readyz")
        common = {"kubeconfig": self.kubeconfig, "secure_port": 0, "leader_elect": "false"}
        self.start("kube-scheduler", **common)
        self.start(
            "kube-controller-manager",
            root_ca_file=self.certificate,
            service_account_private_key_file=self.key,
            flex_volume_plugin_dir="/var/lib/volume-plugins",
            **common,
        )
        zone = f"kubernetes cluster.local in-addr.arpa {{\nkubeconfig {self.kubeconfig} e2e\n}}"
        self.start("coredns", conf=self.write("Corefile", f". {{\nbind {ADDRESS}\n{zone}\n}}\n"))

    def containers(self):
        addresses = {"type": "host-local", "subnet": PODS, "routes": [{"dst": SERVICES}]}
        bridge = {
            "type": "bridge",
            "bridge": "pods",
            "isGateway": True,
            "hairpinMode": True,
            "ipam": addresses,
        }
        network = self.write(
            "cni/pods.conflist", {"cniVersion": "1.0.0", "name": "pods", "plugins": [bridge]}
        )
        config = f"""
            version = 2
            disabled_plugins = ["io.containerd.internal.v1.opt"]  # it writes to /opt
            grpc.address = "{self.runtime}"
            [plugins."io.containerd.grpc.v1.cri"]
            sandbox_image = "{images.PAUSE}"
            cni.bin_dir = "{CNI}"
            cni.conf_dir = "{network.parent}"
            disable_apparmor = true
            restrict_oom_score_adj = true
        """
        self.start("containerd", config=self.write("containerd.toml", config))
        self.until("ctr version")
        images.load(self.folder)

    def kubelet(self):
        config = {
            "apiVersion": "kubelet.config.k8s.io/v1beta1",
            "kind": "KubeletConfiguration",
            "address": ADDRESS,
            "containerRuntimeEndpoint": f"unix://{self.runtime}",
            "tlsCertFile": str(self.certificate),
            "tlsPrivateKeyFile": str(self.key),
            "authentication": {"x509": {"clientCAFile": str(self.certificate)}},
            "authorization": {"mode": "AlwaysAllow"},
            "clusterDomain": "cluster.local",
            "clusterDNS": [ADDRESS],
            "resolvConf": "",
            # The machine is not the kubelet's own: it takes it as it is, and frees nothing on it.
            "protectKernelDefaults": True,
            "makeIPTablesUtilChains": False,
            "volumePluginDir": "/var/lib/volume-plugins",
            "failSwapOn": False,
            "failCgroupV1": False,
            "oomScoreAdj": 0,
            "imageGCHighThresholdPercent": 100,
            "evictionHard": {"memory.available": "0%"},
        }
        self.start(
            "kubelet", config=self.write("kubelet.json", config), kubeconfig=self.kubeconfig, node_ip=ADDRESS
        )
        self.until("kubectl wait node/node --for=condition=Ready")
        self.start(
            "kube-proxy",
            kubeconfig=self.kubeconfig,
            proxy_mode="nftables",
            cluster_cidr=PODS,
            conntrack_max_per_core=0,
            oom_score_adj=0,
        )
        self.until(f"nft list ruleset | grep -F {API_SERVICE}")
        self.until(f"busybox nslookup -type=a kubernetes.default.svc.cluster.local {ADDRESS}")

    def operator(self):
        self.until(f"kubectl apply --filename {Path(__file__).with_name('small_node.yaml')}")
        self.until(f"kubectl apply --server-side --filename {self.folder / 'operator.yaml'}")
        self.until("kubectl rollout status deployment/kuberay-operator --timeout=1m")


if __name__ == "__main__":
    node, start = Node(Path(sys.argv[1])), time.monotonic()
    for step in node.network, node.control_plane, node.containers, node.kubelet, node.operator:
        step()
    print(f"The cluster is up after {time.monotonic() - start:.0f} s, in {node.folder}.", flush=True)
    env = os.environ | {"E2E_KUBECONFIG": str(node.kubeconfig), "TMPDIR": str(node.folder)}
    sys.exit(subprocess.run(sys.argv[2:], env=env).returncode)
