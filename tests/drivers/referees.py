"""Reads a port with someone else's driver, in that driver's environment, and prints JSON."""

import json
import sys
import time


def read_brainflow(board_id, port):
    from brainflow.board_shim import BoardShim, BrainFlowInputParams

    settings = BrainFlowInputParams()
    settings.serial_port = port
    board = BoardShim(board_id, settings)
    board.prepare_session()
    board.start_stream()
    while board.get_board_data_count() < 110:
        time.sleep(0.05)
    rows = board.get_board_data()
    board.release_session()
    return rows[board.get_eeg_channels(board_id) + board.get_accel_channels(board_id)].T.tolist()


def read_bitalino(port):
    from bitalino import BITalino

    board = BITalino(port)
    board.start(1000, list(range(6)))
    rows = board.read(500)
    board.stop()
    return rows[:, 5:].tolist()


def read_pyshimmer(port):
    from pyshimmer import EChannelType, ShimmerBluetooth
    from pyshimmer.dev.channels import ESensorGroup
    from serial import Serial

    packets = []
    with ShimmerBluetooth(Serial(port, 115200)) as shimmer:
        shimmer.set_sampling_rate(128)
        shimmer.set_sensors([ESensorGroup.GSR, ESensorGroup.CH_A13])
        shimmer.add_stream_callback(packets.append)
        shimmer.start_streaming()
        while len(packets) < 100:
            time.sleep(0.05)
        shimmer.stop_streaming()
    return [[p[EChannelType.INTERNAL_ADC_13], p[EChannelType.GSR_RAW]] for p in packets]


if __name__ == "__main__":
    readers = {
        "cyton": lambda port: read_brainflow(0, port),
        "cyton-daisy": lambda port: read_brainflow(2, port),
        "bitalino": read_bitalino,
        "shimmer3": read_pyshimmer,
    }
    print(json.dumps(readers[sys.argv[1]](sys.argv[2])))
