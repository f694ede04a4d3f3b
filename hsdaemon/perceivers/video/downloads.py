"""MediaPipe's model files, made by Google and under Apache-2.0. Light to import."""

from hsdaemon.models.store import Download, Model

_ASSETS = "https://storage.googleapis.com/mediapipe-assets"
_LIBRARIES = ("ai_edge_litert", "av", "cv2", "onnxruntime")


def _published(name: str, *downloads: Download) -> Model:
    return Model(name, "video", _LIBRARIES, downloads, tuple(each.name for each in downloads))


FACE = _published(
    "face",
    Download(
        "face_landmarker.task",
        "64184e229b263107bc2b804c6625db1341ff2bb731874b0bcc2fe6544e0bc9ff",
        "https://storage.googleapis.com/mediapipe-models/face_landmarker/face_landmarker"
        "/float16/1/face_landmarker.task",
    ),
    Download(
        "face_detection_full_range.tflite",
        "99bf9494d84f50acc6617d89873f71bf6635a841ea699c17cb3377f9507cfec3",
        f"{_ASSETS}/modules/face_detection/face_detection_full_range.tflite"
        "?generation=1782183493595806",
    ),
)
BODY = _published(
    "body",
    Download(
        "pose_landmark_lite.tflite",
        "f17bfbecadb61c3be1baa8b8d851cc6619c870a87167b32848ad20db306b9d61",
        f"{_ASSETS}/modules/pose_landmark/pose_landmark_lite.tflite?generation=1782183674047673",
    ),
    Download(
        "palm_detection_lite.tflite",
        "e9a4aaddf90dda56a87235303cf00e4c2d3fb28725f68fd88772997dac905c18",
        f"{_ASSETS}/modules/palm_detection/palm_detection_lite.tflite?generation=1782183643309056",
    ),
    Download(
        "hand_landmark_lite.tflite",
        "048edd3645c9bf7397d19a9f6e3a42957d6e414c9bea6598030a2e9b624156e6",
        f"{_ASSETS}/tasks/testdata/vision/hand_landmark_lite.tflite?generation=1782184783517240",
    ),
)
