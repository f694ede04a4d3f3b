"""What a fuzzy rule can read: a source's features, its model's cues and its own decision."""

from hsdaemon.affect import AXES, EMOTIONS

CONTEXT = "context"

_MUSCLE = ("level_mean_norm", "bursts_per_min")
_EXPRESSION = (
    *("brow_down_left", "brow_down_right", "brow_inner_up", "eye_wide_left", "eye_wide_right"),
    *("mouth_smile_left", "mouth_smile_right", "mouth_frown_left", "mouth_frown_right", "jaw_open"),
)
READINGS: dict[str, tuple[str, ...]] = {
    "heart": (
        *("rate_rise", "heart_rate_bpm", "heart_rate_mean_bpm", "heart_rate_slope_bpm_per_s"),
        *("rmssd_ms", "sdnn_ms", "lf_hf_ratio", "arousal"),
    ),
    "eda": (
        *("surge", "high_level", "level_us", "level_mean_norm", "phasic_sd_norm"),
        *("responses_per_min", "arousal", "pleasure"),
    ),
    "rsp": ("rate_per_min", "rate_mean_per_min", "rate_sd_per_min", "arousal"),
    "emg": (*_MUSCLE, "arousal"),
    "brow": _MUSCLE,
    "cheek": _MUSCLE,
    "temp": ("level_c", "slope_c_per_min"),
    "eeg": (
        *(f"{band}_share" for band in ("delta", "theta", "alpha", "smr", "beta", "high_beta")),
        *("frontal_asymmetry_ln", "arousal", "pleasure"),
    ),
    "voice": ("pitch_hz", "pitch_spread_st", "energy_db", "syllables_per_s", *AXES),
    "words": AXES,
    "face": (
        *(f"{emotion}_probability" for emotion in EMOTIONS),
        *(f"{shape}_score" for shape in _EXPRESSION),
        *("eyes_open_share", "blink_rate_per_min", "nod_rate_per_min", "shake_rate_per_min", *AXES),
    ),
    "posture": (
        *("lean_pct", "head_lift_deg", "openness_ratio", "movement_share"),
        *("hand_raised_share", "hand_at_face_share", "arousal", "stance"),
    ),
    CONTEXT: (
        *("movement_g", "exertion", "speaking", "noise_dba", "noise_dbfs"),
        *("light_lux", "brightness", "room_temp_c"),
    ),
}
"""By source. ``heart`` is any of its sensors; ``brow`` and ``cheek`` are EMG at those sites."""
