"""The columns of the streams that pictures give, which is all that a recording keeps of them."""

from hsdaemon.affect import EMOTIONS

_SIDED = """brow_down brow_outer_up cheek_squint eye_blink eye_look_down eye_look_in eye_look_out
    eye_look_up eye_squint eye_wide jaw mouth mouth_dimple mouth_frown mouth_lower_down mouth_press
    mouth_smile mouth_stretch mouth_upper_up nose_sneer"""
_CENTRAL = """brow_inner_up cheek_puff jaw_forward jaw_open mouth_close mouth_funnel mouth_pucker
    mouth_roll_lower mouth_roll_upper mouth_shrug_lower mouth_shrug_upper"""
BLENDSHAPES = (
    "neutral",
    *sorted(
        _CENTRAL.split()
        + [f"{shape}_{side}" for shape in _SIDED.split() for side in ("left", "right")]
    ),
)
"""ARKit's names, in the order that MediaPipe scores them."""

SCENE_COLUMNS = ("wanted_hz", "unseated_faces", "brightness")
"""Known with or without a face. Brightness is the face's, or else the picture's, from 0 to 1."""
GEOMETRY_COLUMNS = ("x_px", "y_px", "size_px", "yaw_deg", "pitch_deg", "tilt_deg")
SHAPE_COLUMNS = tuple(f"{shape}_score" for shape in BLENDSHAPES)
EMOTION_COLUMNS = tuple(f"{emotion}_probability" for emotion in EMOTIONS)
FACE_COLUMNS = (
    *SCENE_COLUMNS,
    "quality",
    "speaking",
    *GEOMETRY_COLUMNS,
    *SHAPE_COLUMNS,
    *EMOTION_COLUMNS,
)
POSTURE_COLUMNS = (
    "quality",
    "face_size_px",
    "head_pitch_deg",
    "shoulder_tilt_deg",
    "openness_ratio",
    "movement_share",
    "hand_raised",
    "hand_at_face",
)
