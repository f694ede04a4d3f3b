"""The job on Timeflux, polling a thousand times a second. Run with ADDRESS."""

import sys

from job import Job
from timeflux.core.manager import Manager
from timeflux.core.node import Node


class Estimator(Node):
    def __init__(self, address):
        self.job = Job(address)

    def update(self):
        if self.i.ready():
            self.job.add(self.i.data.to_numpy(), self.i.data.index[-1].value / 1e9)


if __name__ == "__main__":
    inlet = {"module": "timeflux.nodes.lsl", "class": "Receive"}
    estimator = {"module": "on_timeflux", "class": "Estimator"}
    nodes = [
        {"id": "inlet", **inlet, "params": {"value": "Bench1", "clocksync": False}},
        {"id": "estimator", **estimator, "params": {"address": sys.argv[1]}},
    ]
    graph = {"nodes": nodes, "edges": [{"source": "inlet", "target": "estimator"}], "rate": 1000}
    Manager({"graphs": [graph]}).run()
