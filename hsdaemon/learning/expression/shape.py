"""The shape of the network on pixels, for both its training and its export."""

BLOCKS = [f"layer{stage}.{block}" for stage in (1, 2, 3) for block in (0, 1)]
INPUT_SIDE = 80
