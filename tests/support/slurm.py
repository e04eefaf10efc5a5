"""A Slurm cluster of two nodes on loopback, in a network namespace of its own. Its GPUs exist only for Slurm."""

import os
import re
import shutil
import subprocess
from pathlib import Path

from harness import MPI_ENVIRONMENT, wait_until

PROGRAMS = ["slurmctld", "slurmd", "munged", "sbatch", "unshare", "nsenter", "ip"]

CONFIGURATION = """
ClusterName=hone
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=root
AuthType=auth/munge
AuthInfo=socket={folder}/munge.socket
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool-%n
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd-%n.pid
SlurmctldLogFile={folder}/slurmctld.log
SlurmdLogFile={folder}/slurmd-%n.log
TmpFS={folder}/spool-%n
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_Core
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_interval=1
ReturnToService=2
GresTypes=gpu
NodeName=n1 NodeHostname=n1 NodeAddr=127.0.0.1 Port=17001 CPUs=16 Gres=gpu:a100:8
NodeName=n2 NodeHostname=n2 NodeAddr=127.0.0.1 Port=17002 CPUs=16 Gres=gpu:a100:8
PartitionName=all Nodes=n1,n2 Default=YES State=UP
"""


def why_not():
    """What keeps a cluster from running here, or None."""
    missing = [name for name in PROGRAMS if not shutil.which(name)]
    if missing:
        return f"{', '.join(missing)} not installed"
    if os.geteuid() != 0 or subprocess.run(["unshare", "--net", "true"], capture_output=True).returncode:
        return "it needs root, and network namespaces"
    return None


class Cluster:
    def __init__(self, folder):
        self.folder = Path(folder)
        self.daemons = []
        self.hurried = set()
        self.environment = {
            **os.environ,
            **MPI_ENVIRONMENT,
            "SLURM_CONF": str(self.folder / "slurm.conf"),
            "OMPI_MCA_btl": "self,tcp",
            "OMPI_MCA_btl_tcp_if_include": "lo",
            "PMIX_MCA_gds": "hash",
        }

    def __enter__(self):
        try:
            self.start()
        except BaseException:
            self.stop()
            raise
        return self

    def __exit__(self, *_):
        try:
            self.run("scancel", "--partition=all")
            wait_until(lambda: not self.run("squeue", "--noheader"), timeout=60)
        finally:
            self.stop()

    def start(self):
        folder = self.folder
        for name in ("state", "spool-n1", "spool-n2"):
            (folder / name).mkdir()
        (folder / "slurm.conf").write_text(CONFIGURATION.format(folder=folder))
        for index in range(8):
            (folder / f"gpu{index}").symlink_to("/dev/null")
        (folder / "gres.conf").write_text(f"Name=gpu Type=a100 File={folder}/gpu[0-7]\n")
        (folder / "munge.key").write_bytes(os.urandom(128))
        (folder / "munge.key").chmod(0o600)
        # With no address but 127.0.0.1, getaddrinfo takes the machine to have no IPv4.
        setup = "hostname localhost && ip link set lo up && ip address add 127.0.0.2/8 dev lo && echo up && exec cat"
        holder = ["unshare", "--net", "--uts", "sh", "-c", setup]
        self.daemons.append(subprocess.Popen(holder, stdin=subprocess.PIPE, stdout=subprocess.PIPE))
        assert self.daemons[0].stdout.readline() == b"up\n"
        files = [f"--{kind}-file={folder}/munge.{kind}" for kind in ("key", "pid", "seed", "log")]
        self.spawn("munged", "--foreground", "--force", f"--socket={folder}/munge.socket", *files)
        wait_until((folder / "munge.socket").exists)
        self.spawn("slurmctld", "-D")
        for node in ("n1", "n2"):
            self.spawn("slurmd", "-D", "-N", node)
        wait_until(lambda: self.run("sinfo", "--noheader", "--format=%T %D", check=False) == "idle 2")

    def stop(self):
        for daemon in reversed(self.daemons):
            daemon.terminate()
            daemon.communicate()

    def inside(self, command):
        return ["nsenter", f"--target={self.daemons[0].pid}", "--net", "--uts", *map(str, command)]

    def spawn(self, *command):
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        self.daemons.append(subprocess.Popen(self.inside(command), env=self.environment, **quiet))

    def run(self, *command, check=True):
        done = subprocess.run(self.inside(command), env=self.environment, capture_output=True, text=True, timeout=60)
        assert done.returncode == 0 or not check, f"{command}: {done.stderr}"
        return done.stdout.strip()

    def jobs(self):
        """The fields of every job."""
        lines = self.run("scontrol", "--oneliner", "show", "job").splitlines()
        return [dict(re.findall(r"(\w+)=(\S*)", line)) for line in lines if "JobId=" in line]

    def all_ended(self):
        """Whether every job has ended. Slurm holds a requeued job back for minutes, which this cuts to the few
        seconds that its old steps need to go."""
        jobs = self.jobs()
        for job in jobs:
            run = job["JobId"], job["Restarts"]
            if job["JobState"] == "PENDING" and job["Restarts"] != "0" and run not in self.hurried:
                self.hurried.add(run)
                name = f"{job['ArrayJobId']}_{job['ArrayTaskId']}" if "ArrayJobId" in job else job["JobId"]
                self.run("scontrol", "update", f"JobId={name}", "StartTime=now+5")
        return all(job["JobState"] in ("COMPLETED", "FAILED", "CANCELLED", "TIMEOUT") for job in jobs)
