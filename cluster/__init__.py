"""Where work runs: starts or joins Ray, hosts objects on actors, replaces the dead, and fans calls out.

Ray is imported only once it is needed, after the settings that keep it off the network are in place.
"""

from cluster.errors import ClusterError, Unsendable, WorkerLost, portable
from cluster.fanout import fan_out
from cluster.machine import cpu_count, end_descendants
from cluster.pool import Pool, Reply, Worker

__all__ = [
    "ClusterError",
    "Pool",
    "Reply",
    "Unsendable",
    "Worker",
    "WorkerLost",
    "cpu_count",
    "end_descendants",
    "fan_out",
    "portable",
]
