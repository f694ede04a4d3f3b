"""The job on ezmsg, in one process, which is its fastest way. Run with ADDRESS."""

import sys

import ezmsg.core as ez
from ezmsg.lsl.inlet import LSLInfo, LSLInletSettings, LSLInletUnit
from ezmsg.util.messages.axisarray import AxisArray
from job import Job


class Estimator(ez.Unit):
    INPUT = ez.InputStream(AxisArray)

    async def initialize(self):
        self.job = Job(sys.argv[1])

    @ez.subscriber(INPUT)
    async def on_chunk(self, chunk):
        if len(chunk.data):
            self.job.add(chunk.data, chunk.axes["time"].value(len(chunk.data) - 1))


if __name__ == "__main__":
    # Without LSL's smoothing of stamps, the same chunk passes a tick for every system.
    settings = LSLInletSettings(LSLInfo(name="Bench1"), use_lsl_clock=True, processing_flags=0)
    inlet, estimator = LSLInletUnit(settings), Estimator()
    ez.run(
        components={"inlet": inlet, "estimator": estimator},
        connections=[(inlet.OUTPUT_SIGNAL, estimator.INPUT)],
        force_single_process=True,
    )
